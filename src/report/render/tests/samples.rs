//! Reports to render in tests.

use crate::finding::{Class, Dissent, Dropped, Excerpt, Finding, Reason, Rule, Side};
use crate::repo::change::{Label, Role, Status};
use crate::repo::git::Oid;
use crate::report::*;

static INJECTION: Rule = Rule::model("sql-injection", Class::Must, "Input reaches a query.");
static GUARD: Rule = Rule::model("removed-guard", Class::Question, "A check is gone.");
static UNTESTED: Rule = Rule::check("untested", Class::Optional, "New code has no test.");

fn file(path: &str, added: usize, read: Read) -> FileOutcome {
    let (status, role) = (Status::Modified, Role::of(path));
    FileOutcome { path: path.to_owned(), status, role, added, removed: added / 4, read }
}

fn lens(
    id: &'static str,
    title: &'static str,
    checks: LensStatus,
    model: LensStatus,
) -> LensOutcome {
    let section = match id {
        "tactical-ddd" => Some(LensSection::TacticalDesign),
        "strategic-ddd" => Some(LensSection::StrategicDesign),
        "rules" => Some(LensSection::ProjectRules),
        "history" => Some(LensSection::History),
        _ => None,
    };
    let properties = LensProperties { finds_bugs: id == "bugs", section, ..LensProperties::NONE };
    LensOutcome { id, title, checks, model, properties }
}

fn raised(finding: Finding, lenses: &[&'static str], confidence: u8) -> Finding {
    let id = format!("{}-{confidence}", finding.rule.id);
    Finding { id, lenses: lenses.iter().copied().collect(), confidence, ..finding }
}

pub fn excerpt(first_line: usize, text: &str) -> Option<Excerpt> {
    Some(Excerpt { first_line, text: text.into() })
}

/// A small change in which the model's half of every lens ended as `model`.
fn plain(model: LensStatus, read: Read) -> Report {
    let skipped = |reason: &str| LensStatus::NotApplicable(reason.into());
    let fact = |topic, text: &str| Fact { lens: "size", topic, text: text.into() };
    let size =
        Size { total: 75, source: 50, band: Band::Target, threshold: 200, mechanical: false };
    Report {
        compared: Label::words("main...search"),
        title: "Search orders by customer".into(),
        base: Oid::parse(&"a1".repeat(20)),
        head: Oid::parse(&"b2".repeat(20)),
        model: Some("ollama/small".to_owned()),
        files: vec![
            file("shop/orders.py", 40, read.clone()),
            file("tests/test_orders.py", 20, read),
            file("docs/new logo.png", 0, Read::Skipped("binary file".into())),
        ],
        lenses: vec![
            lens("security", "Security", LensStatus::Ran, model.clone()),
            lens("bugs", "Bugs", LensStatus::None, model.clone()),
            lens("tests", "Tests", LensStatus::Ran, model.clone()),
            lens("dependencies", "Dependencies", skipped("no manifest changed"), LensStatus::None),
            lens("rules", "Project rules", LensStatus::None, model.clone()),
            lens("history", "History", LensStatus::Ran, model.clone()),
            lens("feedback", "Feedback", LensStatus::None, skipped("there is no pull request")),
            lens("tactical-ddd", "Tactical DDD", LensStatus::None, model),
            lens("strategic-ddd", "Strategic DDD", LensStatus::None, LensStatus::Unselected),
        ],
        facts: vec![
            fact("Public interface", "adds `search`"),
            fact("Lines", "50 source, 25 test"),
            fact("Public interface", "removes `find_all`"),
        ],
        discipline: Discipline { size: Some(size), ..Discipline::default() },
        ..Report::default()
    }
}

pub fn checks_only() -> Report {
    let reason = "no model was named";
    Report {
        model: None,
        ..plain(LensStatus::Skipped(reason.into()), Read::ByChecks(reason.into()))
    }
}

pub fn failed() -> Report {
    let reason = "the server refused the connection; start it, or check --model-url";
    plain(LensStatus::Failed(reason.into()), Read::Failed(reason.into()))
}

pub fn waiting() -> Report {
    let due = vec![
        ("exchange/1f.task.json".into(), None),
        ("exchange/2e.task.json".into(), Some("`findings` is missing".into())),
    ];
    let report = plain(LensStatus::Waiting, Read::ByChecks("its answer is due".into()));
    Report { due, model: Some("host".to_owned()), ..report }
}

pub fn rich() -> Report {
    let injection = INJECTION
        .finding(
            "The customer's name is pasted into SQL",
            "`name` comes from the query string, so `' OR 1=1 --` returns every order.",
        )
        .at("shop/orders.py", 10)
        .because("Anyone can read other customers' orders.")
        .fixed_by("Bind it:\n```python\ndb.execute(query, [name])\n```")
        .citing("CWE-89: SQL Injection")
        .also_at("shop/orders.py", 31);
    let injection = Finding {
        excerpt: excerpt(
            8,
            "class Orders:\n    def search(self, name):\n        rows = db.execute(f\"SELECT id, total, placed_at FROM orders WHERE customer = '{name}'\")\n        return rows\n",
        ),
        replacement: Some("        rows = db.execute(BY_CUSTOMER, [name])".into()),
        dissent: vec![Dissent {
            lens: "bugs",
            class: Class::Optional,
            reasoning: "Only staff reach it.".into(),
        }],
        ..injection
    };
    let guard = GUARD
        .finding("Is the limit meant to go?", "It was added by @ada to fix #12.")
        .spanning("shop/old orders.py", 20, 21, Side::Old);
    let guard =
        Finding { excerpt: excerpt(19, "\n\tif limit > 100:\n\t\tlimit = 100\n\n"), ..guard };
    let untested = UNTESTED.finding("No test calls `search`", "");
    let dropped = |confidence, reason| {
        let finding = UNTESTED.finding("An empty name is untested", "It may match all orders.");
        Dropped { finding: raised(finding.at("shop/orders.py", 9), &["tests"], confidence), reason }
    };
    let split = |goal: &str, path: &str| Split { goal: goal.into(), paths: vec![path.to_owned()] };

    let mut report = plain(LensStatus::Ran, Read::ByModel);
    report.files.push(file("uv.lock", 8, Read::ByChecks("a tool wrote it".into())));
    report.discipline.scope = Some(Category::Mixed);
    report.discipline.splits =
        vec![split("Update the lockfile", "uv.lock"), split("Add the search", "shop/orders.py")];
    Report {
        findings: vec![
            raised(injection, &["security", "bugs"], 95),
            raised(untested, &["tests"], 100),
            raised(guard, &["history"], 85),
        ],
        dropped: vec![
            dropped(60, Reason::LowConfidence { confidence: 60, cut: 80 }),
            dropped(90, Reason::Silenced),
        ],
        praise: vec!["The tests build their orders with one small factory.".into()],
        obstacles: vec!["The clone is shallow, so older history was out of reach.".into()],
        usage: Usage {
            microdollars: Some(123_400),
            requests: 7,
            input_tokens: 41_200,
            cached_tokens: 30_000,
            output_tokens: 950,
            estimated: false,
        },
        ..report
    }
}

pub fn panel() -> Report {
    let synthesis = Some("The query needs attention first. Two lenses differ on how much.".into());
    Report { command: Command::Panel, synthesis, ..rich() }
}

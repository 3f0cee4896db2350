//! `eval`'s plumbing and arithmetic. A script says nothing about a review's quality.

use std::fs;

use serde_json::{Value, json};
use testkit::{Call, Reply, Repo, ScriptedModel};

use crate::support::*;

const CODE: &str = "a = 1\nb = 2\nc = 3\nd = 4\ne = 5\nf = 6\ng = 7\n";

fn is_judge(call: &Call) -> bool {
    !call.schema["properties"]["same"].is_null()
}

/// It takes a label for the same concern if that has the word "same".
fn judgement(call: &Call) -> Reply {
    let labels = call.prompt.split("\n# ").filter_map(|part| part.split_once("\n\n"));
    let same =
        labels.filter(|(_, text)| text.contains("same")).filter_map(|(n, _)| n.parse::<u8>().ok());
    Reply::json(json!({ "reasoning": "", "same": same.collect::<Vec<_>>() }))
}

fn eval(repo: &Repo, cases: Value, model: &ScriptedModel, args: &str) -> Ran {
    let file = repo.scratch("cases.json");
    fs::write(&file, format!("\u{feff}{cases:#}").replace('\n', "\r\n")).unwrap();
    repo.run(&format!("eval {} {args} {}", file.display(), model_flags(model)))
}

fn labelled() -> Value {
    let label = |side, line, note| json!({ "path": "a.py", "side": side, "lines": [line, line], "note": note });
    json!([{
        "repo": "owner/repo", "pr": 7, "base": "main", "head": "topic",
        "valid": [
            label("right", 2, "LABEL same, on the next line"),
            label("right", 4, "LABEL another concern"),
            label("left", 4, "LABEL same, on the other side"),
            label("right", 9, "LABEL same, two lines away"),
        ],
        "invalid": [label("right", 7, "LABEL same, but wrong")],
    }])
}

fn reviewer() -> ScriptedModel {
    let at =
        |quote, rule| finding("a.py", quote, json!({ "rule": rule, "title": rule, "body": rule }));
    let whole = finding("", "", json!({ "path": null, "class": "optional" }));
    let findings = json!([
        at("a = 1", "logic-error"),
        at("d = 4", "regression"),
        at("g = 7", "off-by-one"),
        whole
    ]);
    ScriptedModel::start(move |call| match is_judge(call) {
        true => judgement(call),
        false => answer(call, json!({ "findings": findings, "comments": [] })),
    })
}

#[test]
fn a_finding_matches_a_label_on_its_lines_that_the_judge_agrees_with() {
    let (repo, model) = (Repo::with_change(&[], &[("a.py", CODE)]), reviewer());
    let run = eval(&repo, labelled(), &model, "--only bugs --format json").exits(0).json();
    let counts = |rate: &Value| json!([rate["count"], rate["of"]]);
    let [precision, recall, f1, invalid] =
        ["precision", "recall", "f1", "invalid_hits"].map(|it| counts(&run["totals"][it]));
    assert_eq!(json!([precision, recall, f1, invalid]), json!([[1, 3], [1, 4], [2, 7], [1, 1]]));
    assert_eq!(run["totals"]["unplaced"], 1);
    assert!(model.calls().iter().all(|call| is_judge(call) == call.prompt.contains("LABEL")));
    let schema = serde_json::from_str(include_str!("../../docs/schema/evaluation.json")).unwrap();
    jsonschema::validate(&schema, &run).unwrap();

    // Stored answers cost nothing, and still count as the review's tokens.
    let again = eval(&repo, labelled(), &model, "--only bugs --format json").exits(0).json();
    assert_eq!((&again["usage"]["requests"], &again["totals"]), (&json!(0), &run["totals"]));
    assert!(run["lenses"]["verification"]["tokens"]["input_tokens"].as_u64().unwrap() > 0);

    let text = eval(&repo, labelled(), &model, "--only bugs --details").exits(0).stdout;
    for line in [
        "| Precision          | 33.3%  | 1 of 3 | 6–79%    |",
        "- missed: a.py:4: LABEL another concern",
        "- known to be invalid: a.py:7: off-by-one (off-by-one)",
    ] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn a_run_is_compared_with_the_baseline() {
    let (repo, model) = (Repo::with_change(&[], &[("a.py", CODE)]), reviewer());
    for (name, args) in [("before", "--baseline"), ("after", "--only bugs")] {
        let ran = eval(&repo, labelled(), &model, &format!("{args} --format json")).exits(0);
        fs::write(repo.scratch(name), ran.stdout).unwrap();
    }
    assert!(model.calls()[0].prompt.contains("+7|g = 7") && !is_for(&model.calls()[0], "bugs"));
    let both = repo.report("eval --compare ../before ../after");
    assert_eq!(
        json!([both["before"]["recall"]["count"], both["gained"], both["lost"]]),
        json!([0, 1, 0])
    );
    assert!(repo.run("eval --compare ../before ../after").exits(0).stdout.contains("+25.0"));
    repo.run("eval --compare ../before ../cases.json").fails(2, "cannot be compared");
}

#[test]
fn a_fix_gives_a_bug_and_a_control_that_hold_no_history_and_leave_the_clone_alone() {
    let repo = Repo::new();
    repo.commit("Start", &[("sum.py", "total = a - b\n")]);
    let fix = repo.commit(
        "Cure the same old sign",
        &[("sum.py", "total = a + b\n"), ("test_sum.py", "telling = 1\n")],
    );
    let objects = repo.git(&["count-objects"]);
    let model = ScriptedModel::start(|call| {
        match (is_judge(call), call.prompt.contains("+1|total = a - b")) {
            (true, _) => judgement(call),
            (_, true) => {
                answer(call, json!({ "findings": [finding("sum.py", "total = a - b", json!({}))] }))
            }
            (_, false) => Reply::json(call.empty()),
        }
    });
    let run = eval(&repo, json!([{ "fix": fix, "path": "sum.py" }]), &model, "--format json")
        .exits(0)
        .json();
    let [bugs, controls] = ["bugs_blocked", "controls_blocked"].map(|it| &run["totals"][it]);
    assert_eq!(
        json!([bugs["count"], bugs["of"], controls["count"], controls["of"]]),
        json!([1, 1, 0, 1])
    );
    let calls = model.calls();
    assert!(calls.iter().all(|call| is_judge(call) == call.prompt.contains("Cure the")));
    assert!(calls.iter().all(|call| !call.prompt.contains("test_sum")));
    assert_eq!(repo.git(&["count-objects"]), objects);
}

#[test]
fn a_case_that_failed_or_waits_has_no_score() {
    let repo = Repo::with_change(&[], &[("a.py", CODE)]);
    let down = ScriptedModel::start(|_| Reply::status(400, "no"));
    let text = eval(&repo, labelled(), &down, "").exits(3).stdout;
    assert!(
        text.contains("0 of 1 review scored") && text.contains("FAILED owner/repo#7"),
        "{text}"
    );

    let waiting = repo
        .run("eval ../cases.json --model host --exchange ../tasks --format json")
        .exits(4)
        .json();
    assert_eq!(
        json!([waiting["status"], waiting["tasks"][0]["case"], waiting["totals"]["recall"]["of"]]),
        json!(["waiting", 0, 0])
    );
}

#[test]
fn a_faulty_file_is_named_before_any_call() {
    let (repo, model) = (Repo::with_change(&[], &[("a.py", CODE)]), reviewer());
    let absent = json!({ "repo": "other/thing", "base": "1".repeat(40), "head": "2".repeat(40) });
    for (cases, advice) in [
        (json!([{ "base": "main" }]), "case 1 needs either"),
        (json!([{ "base": "main", "head": "topic", "valid": [{ "path": 3 }] }]), "valid[0].path"),
        (json!([labelled()[0], absent]), "clone its repository to"),
        (json!([{ "fix": "topic", "path": "b.py" }]), "no fix that can be reversed"),
    ] {
        eval(&repo, cases, &model, "").fails(2, advice);
    }
    assert!(model.calls().is_empty());
    repo.run("eval ../cases.json").fails(2, "name one with --model");
}

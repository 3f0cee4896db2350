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
    Reply::json(json!({ "comparison": "", "same": same.collect::<Vec<_>>() }))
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
    assert_eq!(waiting["tasks"][0]["stage"], "review");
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

fn comment(line: usize, title: &str, blocks: bool) -> Value {
    json!({
        "path": "a.py", "first_line": line, "last_line": line, "side": "new",
        "title": title, "body": "It\n\nmatters.", "blocks": blocks,
    })
}

fn read_of(path: &str) -> Value {
    json!([{ "kind": "read", "target": path, "from_line": null, "to_line": null }])
}

#[test]
fn the_second_baseline_reads_the_repository_before_it_comments() {
    let repo = Repo::with_change(&[("far.py", "faraway = 1\n")], &[("a.py", CODE)]);
    let model =
        ScriptedModel::start(|call| match (is_judge(call), call.prompt.contains("faraway")) {
            (true, _) => judgement(call),
            (_, true) => {
                Reply::json(json!({ "lookups": [], "comments": [comment(2, "Bad", true)] }))
            }
            (_, false) => Reply::json(json!({ "lookups": read_of("far.py"), "comments": [] })),
        });
    let args = "--baseline-with-lookups --format json";
    let run = eval(&repo, labelled(), &model, args).exits(0).json();
    assert_eq!(
        json!([run["reviewer"], run["totals"]["recall"]["count"]]),
        json!(["baseline with look-ups", 1])
    );

    let repo = Repo::with_change(&[], &[("a.py", CODE)]);
    let endless = ScriptedModel::start(|_| {
        Reply::json(json!({ "lookups": read_of("a.py"), "comments": [] }))
    });
    assert_eq!(
        eval(&repo, labelled(), &endless, args).exits(3).json()["cases"][0]["state"],
        "failed"
    );
}

/// Saves a result as `../NAME.json`, with these comments on every case.
fn save_arm(repo: &Repo, name: &str, cases: Value, comments: Value) {
    let model = ScriptedModel::start(move |call| match is_judge(call) {
        true => judgement(call),
        false => Reply::json(json!({ "comments": comments })),
    });
    let ran = eval(repo, cases, &model, "--baseline --format json").exits(0);
    fs::write(repo.scratch(&format!("{name}.json")), ran.stdout).unwrap();
}

/// Each finding's first word is its root cause, and the others say what holds of it.
fn verdicts(prompt: &str) -> Vec<Value> {
    let verdict = |(part, number): (&str, usize)| {
        let text = part.lines().find_map(|line| line.strip_prefix("> ")).unwrap();
        json!({
            "finding": number, "reason": "As checked.", "root_cause": text.split(' ').next(),
            "is_true": !text.contains("untrue"), "is_defect": text.contains("defect"),
            "would_act": !text.contains("slight"),
        })
    };
    prompt.split("## Finding ").skip(1).zip(1..).map(verdict).collect()
}

fn pool_judge() -> ScriptedModel {
    ScriptedModel::start(|call| {
        Reply::json(json!({ "lookups": [], "verdicts": verdicts(&call.prompt) }))
    })
}

fn two_arms(cases: Value) -> Repo {
    let repo = Repo::with_change(&[], &[("a.py", CODE)]);
    let wordy = json!([
        comment(5, "Race defect, slight", true),
        comment(2, "race defect", true),
        comment(3, "leak defect, untrue", true),
        comment(6, "naming slight", false),
    ]);
    save_arm(&repo, "wordy", cases.clone(), wordy);
    let terse = json!([comment(2, "race defect", true), comment(3, "leak defect", false)]);
    save_arm(&repo, "terse", cases, terse);
    repo
}

const POOL: &str = "--pool ../wordy.json ../terse.json";

#[test]
fn the_pool_is_judged_blind_and_shared_out_among_the_arms() {
    let (repo, judge) = (two_arms(labelled()), pool_judge());
    let mut terse: Value =
        serde_json::from_slice(&fs::read(repo.scratch("terse.json")).unwrap()).unwrap();
    terse["cases"][0]["findings"][1]["fix"] = json!("Close it");
    terse["cases"][0]["tokens"] =
        json!({ "bugs": { "input_tokens": 900, "prefix_tokens": 200, "output_tokens": 5 } });
    fs::write(repo.scratch("terse.json"), terse.to_string()).unwrap();

    let run = eval(&repo, labelled(), &judge, &format!("{POOL} --format json")).exits(0).json();
    let counts = |arm: usize| {
        let rates = ["pool", "worth_reading", "doubles", "blocking_defects", "f1"];
        json!(rates.map(|it| ["count", "of"].map(|part| &run["arms"][arm]["totals"][it][part])))
    };
    assert_eq!(counts(0), json!([[1, 2], [1, 4], [1, 4], [2, 3], [2, 8]]));
    assert_eq!(counts(1), json!([[2, 2], [2, 2], [0, 2], [1, 1], [2, 6]]));
    assert_eq!(run["arms"][1]["totals"]["median_fresh_tokens"], 700);
    assert_eq!(run["cases"][0]["arms"][0]["missed"], json!(["leak"]));
    let schema = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/schema/pool.json")).unwrap();
    jsonschema::validate(&serde_json::from_slice(&schema).unwrap(), &run).unwrap();

    // The other order is answered from the store, so it makes the same prompt.
    let text = eval(&repo, labelled(), &judge, "--pool ../terse.json ../wordy.json --details");
    let (text, calls) = (text.exits(0).stdout, judge.calls());
    let [call] = &calls[..] else { panic!("{} calls", calls.len()) };
    assert!(call.prompt.contains("> leak defect. It matters. Close it."));
    assert!(["wordy", "terse", "baseline", "LABEL"].iter().all(|it| !call.prompt.contains(it)));
    for line in [
        "| wordy | 1 of 2 (50.0%)  | 1 of 4 (25.0%)",
        "owner/repo#7, wordy:\n- missed: a.py:3: leak defect (leak). As checked.",
        "- double: a.py:5:",
        "- false: a.py:3:",
        "- not worth acting on: a.py:6:",
    ] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn a_judge_that_leaves_a_finding_out_is_asked_again_and_never_counts_as_zero() {
    let repo = two_arms(labelled());
    let judge = |relents: bool| {
        ScriptedModel::start(move |call| {
            let skipped = usize::from(!(relents && call.prompt.contains("root cause for 1.")));
            Reply::json(json!({ "lookups": [], "verdicts": verdicts(&call.prompt)[skipped..] }))
        })
    };
    let args = format!("{POOL} --format json");
    let (relenting, stubborn) = (judge(true), judge(false));
    let run = eval(&repo, labelled(), &relenting, &args).exits(0).json();
    assert_eq!(run["cases"][0]["pool"], json!(["race", "leak"]));
    let run = eval(&repo, labelled(), &stubborn, &args).exits(3).json();
    assert_eq!(
        json!([run["cases"][0]["state"], run["arms"][0]["totals"]["worth_reading"]["value"]]),
        json!(["failed", null])
    );
}

#[test]
fn the_host_judges_many_cases_at_once_and_each_task_names_its_case() {
    let case =
        |pr: u8| json!({ "pr": pr, "base": "main", "head": "topic", "title": format!("No. {pr}") });
    let repo = two_arms(json!([case(1), case(2)]));
    save_arm(&repo, "silent", json!([case(1), case(2), case(3)]), json!([]));
    let args = format!("eval ../cases.json {POOL} ../silent.json --model host --exchange ../tasks");
    let text = repo.run(&args).exits(4).stdout;
    let waiting = repo.run(&format!("{args} --format json")).exits(4).json();
    assert_eq!(waiting["left_out"], json!(["#3"]));
    for (index, name) in ["#1", "#2"].into_iter().enumerate() {
        let task = &waiting["tasks"][index];
        let path = task["path"].as_str().unwrap();
        assert_eq!(json!([task["name"], task["stage"]]), json!([name, "pool"]));
        assert!(text.contains(&format!("- {name} (pool): {path}")), "{text}");
        let task: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let answer =
            json!({ "lookups": [], "verdicts": verdicts(task["prompt"].as_str().unwrap()) });
        fs::write(path.replace(".task.", ".answer."), answer.to_string()).unwrap();
    }
    let silent = &repo.report(&args)["arms"][2]["totals"]["pool"];
    assert_eq!(json!([silent["count"], silent["of"]]), json!([0, 4]));
    eval(&repo, json!([case(3)]), &pool_judge(), POOL).fails(2, "is scored in every result");
}

#[test]
fn a_huge_change_shows_the_judge_the_files_that_findings_name() {
    let huge = "total = total + some_rather_long_name\n".repeat(6_000);
    let named = format!("named = 1\n{huge}");
    let (repo, judge) =
        (Repo::with_change(&[], &[("_.py", &huge), ("a.py", &named)]), pool_judge());
    save_arm(&repo, "only", labelled(), json!([comment(1, "race defect", true)]));
    let run = eval(&repo, labelled(), &judge, "--pool ../only.json --format json").exits(0).json();
    let prompt = &judge.calls()[0].prompt;
    assert!(prompt.contains("|named = 1") && prompt.contains("what you need: \"_.py\""));
    assert_eq!(run["arms"][0]["totals"]["median_fresh_tokens"], Value::Null);
}

//! What may not lead to an approval, or keep a real finding from being posted.

use serde_json::{Value, json};
use testkit::Repo;

use crate::stage::*;
use crate::support::*;

const FIXED: &str = "total = price + tax";

fn with_posted_secret() -> Stage {
    let stage = Stage::of(Repo::with_change(&[], &[("a.py", &leak())]));
    assert_eq!(outline(&stage.post("")), ["RequestChanges with 1"]);
    stage
}

fn another_bug() -> Value {
    json!({ "title": "Overflow for big orders", "body": "Cents exceed 32 bits." })
}

#[test]
fn a_secret_outlives_its_thread_and_its_review() {
    let stage = with_posted_secret();
    stage.pr.threads()[0].resolve("author");
    stage.run("--fail-on must").exits(1);
    stage.push(&[("b.py", "b = 1\n")]);
    assert_eq!(outline(&stage.post("")), ["RequestChanges with 1"]);

    stage.pr.dismiss(stage.pr.reviews().pop().unwrap().id);
    stage.push(&[("b.py", "b = 2\n")]);
    assert_eq!(outline(&stage.post("")), ["+1", "RequestChanges with 0"]);
}

#[test]
fn the_authors_word_neither_withdraws_nor_fixes_a_secret() {
    let stage = with_posted_secret();
    stage.pr.threads()[0].reply("author", "It is only for tests.");
    let weighed = stage.model_says(json!({ "action": "withdraw" })).run("").exits(0).json();
    assert_eq!(weighed["plan"]["writes"], json!([]));

    let silenced = format!("# peerage:ignore secret-token\n{}", leak());
    stage.push(&[("a.py", &silenced)]);
    assert_eq!(outline(&stage.post("")), ["RequestChanges with 0"]);

    let stage = Stage::of(Repo::with_change(&[], &[("a.py", &silenced)]));
    assert!(stage.preview().contains("Hard-coded GitHub token (silenced by a comment"));
    assert_eq!(outline(&stage.post("")), ["Comment with 0"]);
}

#[test]
fn dropping_one_secret_does_not_hide_the_next_on_its_line() {
    let stage = Stage::of(Repo::with_change(&[], &[("a.py", &leak())]));
    let drop = format!("--drop {}", stage.id_of("Hard-coded GitHub token"));
    assert_eq!(outline(&stage.post(&drop)), ["Approve with 0"]);
    stage.push(&[("b.py", "b = 1\n")]);
    assert_eq!(outline(&stage.post("")), ["Approve with 0"]);
    stage.push(&[("a.py", &leak().replace("Zq8m", "Xw3k"))]);
    assert!(stage.preview().contains("Comment on a.py:1"));
}

#[test]
fn a_lens_that_was_left_out_fixes_nothing_that_it_shared() {
    let stage = Stage::of(Repo::with_change(&[], &[("a.py", &leak())]));
    let body =
        "The GitHub token here is written out in full, and does not look like a placeholder.";
    let echo = json!({ "title": "Hard-coded GitHub token", "body": body });
    stage.model_finds(&[finding("a.py", "value =", echo)]);
    assert_eq!(stage.run("").json()["findings"][0]["lenses"], json!(["bugs", "secrets"]));
    stage.post("");
    assert_eq!(
        outline(&stage.model_finds(&[]).post("--force --skip secrets")),
        ["RequestChanges with 0"]
    );
}

#[test]
fn a_dismissal_is_shown_and_does_not_cover_a_graver_point_on_the_same_line() {
    let stage = Stage::reviewed(&[bug(json!({ "class": "question" }))]);
    stage.pr.threads()[0].resolve("author");
    stage.push(&[("other.py", "a = 1\n")]);
    assert!(stage.preview().contains("The total is wrong (the author resolved its thread"));
    stage.model_finds(&[bug(another_bug())]);
    assert_eq!(outline(&stage.post("--force")), ["RequestChanges with 1"]);
    stage.push(&[("other.py", "a = 2\n")]);
    assert_eq!(outline(&stage.post("")), ["+1", "RequestChanges with 0"]);
}

#[test]
fn a_dismissal_does_not_cover_another_bug_in_overlapping_lines() {
    let stage = Stage::reviewed(&[bug(json!({}))]);
    stage.pr.threads()[0].resolve("author");
    stage.model_finds(&[finding("sum.py", &format!("{SUM}\nv21 = 21"), another_bug())]);
    assert_eq!(outline(&stage.post("--force")), ["RequestChanges with 1"]);
}

#[test]
fn a_bug_that_its_author_fixed_and_resolved_is_new_if_it_comes_back() {
    let stage = Stage::reviewed(&[bug(json!({}))]);
    stage.push(&[("sum.py", &source(FIXED))]);
    stage.pr.threads()[0].resolve("author");
    assert_eq!(outline(&stage.model_finds(&[]).post("")), ["Approve with 0"]);
    stage.push(&[("sum.py", &source(SUM))]);
    assert_eq!(outline(&stage.model_finds(&[bug(json!({}))]).post("")), ["RequestChanges with 1"]);
}

#[test]
fn a_remark_that_shares_only_a_name_is_not_the_same_point() {
    let stage = Stage::new();
    stage.pr.thread("colleague", "sum.py", 20, "Rename total?");
    assert_eq!(outline(&stage.model_finds(&[bug(json!({}))]).post("")), ["RequestChanges with 1"]);
}

#[test]
fn silence_after_a_distant_edit_fixes_nothing_and_the_reviewer_can_drop_the_finding() {
    let stage = Stage::reviewed(&[bug(json!({}))]);
    let id = stage.run("--force").json()["findings"][0]["id"].as_str().unwrap().to_owned();
    stage.push(&[("sum.py", &format!("import os\n{}z = 0\n", source(SUM)))]);
    let listed = format!("Still open from earlier reviews:\n  {id} · MUST · The total is wrong");
    assert!(stage.model_finds(&[]).preview().contains(&listed));
    assert_eq!(outline(&stage.post("")), ["RequestChanges with 0"]);
    assert_eq!(outline(&stage.post(&format!("--force --drop {id}"))), ["Approve with 0"]);
    stage.push(&[("other.py", "a = 1\n")]);
    assert_eq!(outline(&stage.post("")), ["Approve with 0"]);
}

#[test]
fn an_escalation_overrules_an_earlier_downgrade() {
    let stage = Stage::reviewed(&[bug(json!({}))]);
    stage.push(&[("other.py", "a = 1\n")]);
    stage.post(&format!("--downgrade {}", stage.id_of("The total is wrong")));
    stage.pr.threads()[0].reply("author", "Yes, that loses money.");
    stage.model_says(json!({ "action": "escalate", "findings": [bug(json!({}))] })).post("");
    stage.run("--fail-on must").exits(1);
    stage.push(&[("other.py", "a = 2\n")]);
    assert_eq!(outline(&stage.post("")), ["RequestChanges with 0"]);
}

#[test]
fn a_forced_review_gives_the_verdict_that_was_withheld() {
    let stage = Stage::new();
    assert_eq!(outline(&stage.post("--as-comment")), ["Comment with 0"]);
    assert_eq!(outline(&stage.post("--force")), ["Approve with 0"]);
    assert_eq!(stage.run("--force").exits(0).json()["plan"]["writes"], json!([]));
}

#[test]
fn an_approval_that_went_stale_dismisses_nothing() {
    let stage = Stage::reviewed(&[bug(json!({ "class": "optional" }))]);
    stage.pr.dismiss(stage.pr.reviews()[0].id);
    stage.push(&[("sum.py", &source(FIXED))]);
    assert_eq!(outline(&stage.model_finds(&[]).post("")), ["resolve", "Approve with 0"]);
}

/// `review` of the pull request without `--post`.
fn unposted(stage: &Stage, flags: &str) -> Ran {
    let args = format!("review {} {} {flags}", stage.pr.url(), model_flags(&stage.model));
    Ran::of(stage.repo.peerage(&args).envs(stage.github.env(&stage.token))).exits(0)
}

#[test]
fn without_post_the_findings_are_matched_with_the_threads_and_nothing_is_written() {
    let gone = json!({ "rule": "regression", "title": "A needless copy", "body": "It is unused." });
    let stage = Stage::reviewed(&[bug(json!({})), finding("copy.py", SUM, gone)]);
    let threads = stage.pr.threads();
    let url = |path| threads.iter().find(|it| it.path() == path).unwrap().url();
    stage.push(&[("copy.py", &source(FIXED)), ("other.py", "cents = 1 << 31\n")]);
    let theirs = stage.pr.thread("colleague", "other.py", 1, "Is this type wide enough?");
    let found = [finding("other.py", "cents = 1 << 31", another_bug())];
    stage.model_says(json!({ "findings": found, "same_point": true, "addition": "It wraps." }));

    let requests = stage.github.requests().len();
    let report = unposted(&stage, "--format json").json();
    assert!(stage.github.requests().len() - requests <= 6);
    assert_eq!((&report["verdict"], &report["plan"]), (&json!("REQUEST_CHANGES"), &Value::Null));
    let matched =
        items(&report, "threads").map(|it| [&it["relation"], &it["url"], &it["addition"]]);
    let mut matched: Vec<_> = matched.map(|it| json!(it)).collect();
    matched.sort_by_key(Value::to_string);
    let expected = [
        json!(["already-raised", url("sum.py"), null]),
        json!(["fixed", url("copy.py"), null]),
        json!(["raised-by-others", theirs.url(), "It wraps."]),
    ];
    assert_eq!(matched, expected);
    for format in ["text", "markdown"] {
        let text = unposted(&stage, &format!("--format {format}")).stdout;
        let said =
            ["Verdict: REQUEST_CHANGES", "Already raised: The total is wrong", "Fixed: A need"];
        assert!(said.iter().all(|it| text.contains(it)), "{text}");
        assert!(text.contains("Raised by someone else") && text.contains("builds on"), "{text}");
    }
    assert_eq!(stage.github.take_writes(), []);
}

#[test]
fn without_post_an_earlier_finding_counts_until_it_is_settled() {
    let stage = Stage::reviewed(&[bug(json!({}))]);
    let verdict =
        |flags| unposted(&stage, &format!("{flags} --format json")).json()["verdict"].take();
    assert_eq!(verdict(""), "REQUEST_CHANGES");
    stage.model_finds(&[]);
    assert_eq!(verdict("--force"), "REQUEST_CHANGES");
    assert!(unposted(&stage, "--force").stdout.contains("MUST · The total is wrong"));
    stage.pr.threads()[0].resolve("maintainer");
    assert_eq!(verdict(""), "COMMENT");
    assert_eq!(verdict("--force"), "APPROVE");
}

#[test]
fn a_local_review_has_a_verdict_and_the_panel_has_none() {
    let stage = Stage::new();
    let model = model_flags(&stage.model);
    let verdict = |args: &str| stage.repo.report(&format!("{args} main...topic"))["verdict"].take();
    assert_eq!(verdict("review"), "COMMENT");
    assert_eq!(verdict(&format!("review {model}")), "APPROVE");
    stage.model_finds(&[bug(json!({}))]);
    assert_eq!(verdict(&format!("review {model} --force")), "REQUEST_CHANGES");
    assert_eq!(verdict(&format!("panel {model}")), Value::Null);
    let waiting = stage.repo.run("review main...topic --model host --exchange ../tasks").exits(4);
    assert!(!waiting.stdout.contains("Verdict"));
}

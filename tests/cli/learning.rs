//! What a pull request teaches: the reviewer's corrections, other people's remarks, and its issue.

use serde_json::json;
use testkit::Call;
use testkit::github::Event;

use crate::stage::*;
use crate::support::*;

const TITLE: &str = "The total is wrong";

/// The calls of a fresh review that tell their own reader `text`.
fn told(stage: &Stage, text: &str) -> Vec<Call> {
    let earlier = stage.model.calls().len();
    stage.run("--force").exits(4);
    stage
        .model
        .calls()
        .into_iter()
        .skip(earlier)
        .filter(|it| !is_editors(it) && own_part(it).contains(text))
        .collect()
}

#[test]
fn a_correction_is_remembered_only_on_request_and_reaches_its_lens() {
    let stage = Stage::new();
    let id = stage.model_finds(&[bug(json!({}))]).id_of(TITLE);
    let digest = stage.plan(&format!("--downgrade {id}"));
    stage.approve(&digest).fails(0, &format!("--remember {id}"));
    assert!(told(&stage, TITLE).is_empty());

    stage.approve(&format!("{digest} --remember other")).fails(2, "`other` has no lesson");
    stage.approve(&format!("{digest} --remember {id}")).fails(0, "Saved `logic-error-the-total");
    assert!(matches!(&told(&stage, "” as optional.")[..], [call] if is_for(call, "bugs")));
    assert_eq!(outline(&stage.github.take_writes()), ["Approve with 1"]);
}

#[cfg(unix)]
#[test]
fn a_lesson_can_be_edited_before_it_is_saved() {
    let stage = Stage::new();
    let id = stage.model_finds(&[bug(json!({}))]).id_of(TITLE);
    let mut pty = testkit::Pty::spawn(stage.command(&format!("--drop {id}")));
    for (asked, answer) in [
        ("Post this review", "yes"),
        ("Rule: Do not report `logic-error` findings like", "edit"),
        ("Rule (Enter keeps it):", "Tax is a rebate here."),
        ("Why (Enter keeps it):", ""),
        ("Why:  The reviewer dropped", "yes"),
    ] {
        pty.expect(asked);
        pty.send(answer);
    }
    assert_eq!(pty.finish().0, 0);
    assert_eq!(outline(&stage.github.take_writes()), ["Approve with 0"]);
    assert_eq!(told(&stage, "Tax is a rebate here.").len(), 1);
}

#[test]
fn a_remembered_drop_quiets_a_check_in_other_changes() {
    let stage = Stage::new();
    stage.pr.edit("Count the tax", "");
    let id = stage.id_of("The description is empty");
    let digest = stage.plan(&format!("--drop {id}"));
    stage.approve(&format!("{digest} --remember {id}")).exits(0);
    assert_eq!(outline(&stage.github.take_writes()), ["Approve with 0"]);

    let mut local = stage.repo.peerage("review --commit HEAD --description wip --show-dropped");
    let text = Ran::of(local.envs(stage.github.env(&stage.token))).exits(0).stdout;
    assert!(text.contains("the memory rule `empty-description`"), "{text}");
}

#[test]
fn remarks_and_the_linked_issue_are_read_and_posting_changes_no_prompt() {
    let stage = Stage::new();
    stage.pr.link_issue("Tax is missing", "Round it to cents.");
    stage.pr.thread("colleague", "sum.py", 20, "Call it gross.");
    stage.pr.review("colleague", Event::RequestChanges, "Add a test.", &[]);
    stage.model_finds(&[bug(json!({}))]).post("");
    let calls = stage.model.calls();
    let prompt = |lens| &calls.iter().find(|call| is_for(call, lens)).unwrap().prompt;
    assert!(
        ["Call it gross.", "Add a test.", SUM].iter().all(|it| prompt("feedback").contains(it))
    );
    assert!(prompt("description").contains("> Round it to cents."));

    // Another choice of lenses keeps the review from stopping at once.
    let report = stage.run("--skip tactical-ddd").json();
    assert_eq!(lens(&report, "feedback")["model"], "ran");
    assert_eq!(stage.model.calls().len(), calls.len());
}

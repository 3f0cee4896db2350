//! `review --post`: the plan, its approval, and every write made exactly once.

use std::sync::mpsc;

use serde_json::json;
use testkit::github::{Event, Fault, On, Scope, Side};
use testkit::{Pty, Repo};

use crate::stage::*;
use crate::support::*;

const SAME_POINT: &str = "The total is wrong: it subtracts where it should add.";

fn question() -> serde_json::Value {
    finding(
        "copy.py",
        SUM,
        json!({ "class": "question", "title": "Why a copy", "body": "Two files agree." }),
    )
}

#[test]
fn one_review_has_comments_on_valid_lines_and_the_rest_in_its_body() {
    let stage = Stage::new();
    stage.model_says(json!({ "praise": ["Small and focused."], "findings": [
        bug(json!({ "replacement": "total = price + tax", "body": "Tell @someone; closes #1." })),
        finding("sum.py", "v2 = 2", json!({ "rule": "broken-caller", "title": "Outside the hunks", "class": "optional" })),
        finding("copy.py", "total = price", json!({ "rule": "regression", "title": "Gone", "side": "old" })),
        finding("copy.py", "v21 = 21\nv22 = 22", json!({ "rule": "type-error", "title": "A range", "replacement": "v21 = (" })),
    ]}));
    let preview = stage.run("").exits(4).json();
    assert!(stage.github.take_writes().is_empty());
    let (calls, digest) = (stage.model.calls().len(), preview["plan"]["digest"].as_str().unwrap());
    let posted = stage.approve(digest).exits(0).json();
    assert_eq!(
        (stage.model.calls().len(), &posted["ledger"][0]["outcome"]),
        (calls, &json!("posted"))
    );
    assert!(stage.github.requests().len() <= 15);

    let writes = stage.github.take_writes();
    let (event, body, comments) = review_in(&writes);
    assert_eq!(
        (event, body),
        (Event::RequestChanges, preview["plan"]["writes"][0]["body"].as_str().unwrap())
    );
    let places: Vec<_> =
        comments.iter().map(|c| (c.path.as_str(), c.side, c.start_line, c.line)).collect();
    assert_eq!(
        places,
        [
            ("sum.py", Side::Right, None, 20),
            ("copy.py", Side::Left, None, 20),
            ("copy.py", Side::Right, Some(21), 22)
        ]
    );
    let texts = [body].into_iter().chain(comments.iter().map(|comment| comment.body.as_str()));
    insta::assert_snapshot!(texts.map(visible).collect::<Vec<_>>().join("\n=====\n"));
}

#[test]
fn only_a_whole_reading_of_the_logic_approves() {
    let stage = Stage::new();
    let verdict = |args| stage.run(args).json()["plan"]["writes"][0]["verdict"].clone();
    stage.model_finds(&[bug(json!({ "class": "optional" }))]);
    assert_eq!(verdict(""), "APPROVE");
    for args in [
        "--model none",
        "--skip bugs",
        "--only bugs",
        "--skip secrets",
        "--as-comment",
        "--model openai/other --budget 1 --model-url http://127.0.0.1:1",
    ] {
        assert_eq!(verdict(args), "COMMENT", "{args}");
    }
}

#[test]
fn a_question_blocks_unless_a_setting_says_otherwise() {
    for (settings, event) in
        [("", Event::RequestChanges), ("review.questions_block = false", Event::Approve)]
    {
        let stage =
            Stage::of(Repo::with_change(&[(".peerage.toml", settings)], &[("copy.py", SUM)]));
        assert_eq!(review_in(&stage.model_finds(&[question()]).post("")).0, event);
    }
}

#[test]
fn an_account_that_may_give_no_verdict_comments() {
    for findings in [vec![], vec![bug(json!({}))]] {
        let mut stage = Stage::new();
        stage.token = stage.github.user("author");
        assert!(
            Ran::of(&mut stage.model_finds(&findings).command(""))
                .exits(4)
                .stdout
                .contains("Self-review")
        );
        assert_eq!(review_in(&stage.post("")).0, Event::Comment);
    }
    let mut stage = Stage::new();
    stage.token = stage.github.actions();
    assert_eq!(outline(&stage.post("")), ["Comment with 0"]);
}

#[test]
fn edits_give_a_new_plan_and_the_verdict_follows_them() {
    let stage = Stage::new();
    stage.model_finds(&[bug(json!({})), question()]);
    let (bug, question, unedited) =
        (stage.id_of("The total is wrong"), stage.id_of("Why a copy"), stage.plan(""));
    stage.run("--drop nothing").fails(2, "the preview lists the ids");
    stage.run(&format!("--answer {bug}=no")).fails(2, "is not a question");
    stage.run(&format!("--drop {bug} --approve {unedited}")).fails(2, "not those of the plan");
    stage.approve("0123").fails(2, "no plan for this pull request");

    let edits = format!(
        "--downgrade {} --reword {bug}=Mind-the-sign --answer {question}=On-purpose",
        &bug[..6]
    );
    let digest = stage.plan(&edits);
    assert_ne!(digest, unedited);
    stage.run(&format!("{edits} --approve {digest}")).exits(0);
    let writes = stage.github.take_writes();
    assert_eq!(outline(&writes), ["Approve with 1"]);
    assert!(review_in(&writes).2[0].body.contains("Mind-the-sign"));

    stage.push(&[("other.py", "a = 1\n")]);
    assert_eq!(outline(&stage.post("")), ["+1", "Approve with 0"], "the reviewer's choices stand");
}

#[test]
fn a_point_that_someone_has_made_gets_a_reaction_or_a_reply() {
    let stage = Stage::new();
    stage.pr.thread("colleague", "sum.py", 20, SAME_POINT);
    stage.pr.thread("colleague", "copy.py", 20, "Hm, minus?");
    let findings = [bug(json!({})), finding("copy.py", SUM, json!({ "title": "A wrong sign" }))];
    stage.model_says(
        json!({ "findings": findings, "same_point": true, "addition": "Two and two give zero." }),
    );
    let reaction_instead = stage.run(&format!("--react {}", stage.id_of("A wrong sign"))).json();
    assert_eq!(reaction_instead["plan"]["writes"][1]["kind"], "reaction");
    let writes = stage.post("");
    assert_eq!(outline(&writes), ["+1", "reply", "RequestChanges with 0"]);
    assert!(
        reply_in(&writes).starts_with("Two and two")
            && !review_in(&writes).1.contains("Confirming")
    );
    assert_eq!(stage.run("--force").exits(0).json()["plan"]["writes"], json!([]));
}

#[test]
fn a_refused_reaction_is_folded_into_the_body_and_a_refused_line_moves_the_comments_there() {
    let stage = Stage::new();
    let thread = stage.pr.thread("colleague", "sum.py", 20, SAME_POINT);
    stage.model_finds(&[bug(json!({})), question()]);
    stage.github.fail(On::post("/reactions"), Fault::Forbidden);
    stage.github.fail(On::post("/reviews"), Fault::Unprocessable("Line could not be resolved"));
    let writes = stage.post("");
    assert_eq!(outline(&writes), ["RequestChanges with 0"]);
    for part in ["## Confirming existing review threads", &thread.url(), "Two files agree."] {
        assert!(review_in(&writes).1.contains(part), "{part}");
    }
}

/// A second review that reacts, replies, resolves and reviews.
fn stage_with_every_write() -> (Stage, String) {
    let stage = Stage::new();
    let soft = bug(json!({ "class": "optional" }));
    let standing = finding(
        "sum.py",
        "v22 = 22",
        json!({ "rule": "off-by-one", "title": "One too many", "body": "Counts from one." }),
    );
    stage.model_finds(&[soft, question(), standing.clone()]).post("");
    stage.push(&[("copy.py", &source("total = sum_of(price)"))]);
    let digest = stage.model_finds(&[bug(json!({})), standing]).plan("");
    (stage, digest)
}

const EVERY_WRITE: [&str; 4] = ["+1", "reply", "resolve", "RequestChanges with 0"];

#[test]
fn a_502_after_each_kind_of_write_posts_nothing_twice() {
    let (stage, digest) = stage_with_every_write();
    stage.github.fail(On::write().times(4), Fault::AppliedThen502);
    stage.approve(&digest).exits(0);
    assert_eq!(outline(&stage.github.take_writes()), EVERY_WRITE);
    let again = stage.approve(&digest).exits(0).json();
    assert!(items(&again, "ledger").all(|posting| posting["outcome"] == "already-there"));
}

#[test]
fn a_run_that_is_killed_after_any_write_is_finished_by_the_same_command() {
    let (stage, digest) = stage_with_every_write();
    for _ in EVERY_WRITE {
        let ((applied, when_applied), (killed, when_killed)) =
            (mpsc::channel(), mpsc::channel::<()>());
        stage.github.after(On::write(), move || {
            applied.send(()).unwrap();
            when_killed.recv().unwrap_err();
        });
        let mut child = stage.command(&format!("--approve {digest}")).spawn().unwrap();
        when_applied.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        drop(killed);
    }
    stage.approve(&digest).exits(0);
    assert_eq!(outline(&stage.github.take_writes()), EVERY_WRITE);
}

#[test]
fn a_new_plan_after_a_failure_holds_only_the_rest() {
    // The thread that was made stricter has its thumbs-up still to come.
    let with_a_reaction = ["+1", "reply", "resolve", "+1", "RequestChanges with 0"];
    for (failing, expected) in [("/replies", &EVERY_WRITE[..]), ("/reviews", &with_a_reaction)] {
        let (stage, digest) = stage_with_every_write();
        stage.github.fail(On::post(failing).times(3), Fault::Status(500));
        stage.approve(&digest).exits(3);
        assert_eq!(outline(&stage.post("")), expected);
    }
}

#[test]
fn a_failure_stops_the_run_and_a_rerun_sends_only_the_rest() {
    let (stage, digest) = stage_with_every_write();
    stage.github.fail(On::post("/replies").times(3), Fault::Status(500));
    let report = stage.approve(&digest).exits(3).json();
    let outcomes: Vec<_> = items(&report, "ledger").map(|posting| &posting["outcome"]).collect();
    assert_eq!(outcomes, ["posted", "failed", "not-attempted", "not-attempted"]);
    stage.approve(&digest).exits(0);
    assert_eq!(outline(&stage.github.take_writes()), EVERY_WRITE);
}

#[test]
fn a_thread_resolved_since_the_approval_is_skipped() {
    let stage = Stage::new();
    let thread = stage.pr.thread("colleague", "sum.py", 20, SAME_POINT);
    let digest = stage.model_finds(&[bug(json!({}))]).plan("");
    thread.resolve("author");
    assert_eq!(stage.approve(&digest).exits(0).json()["ledger"][0]["outcome"], "skipped");
    assert_eq!(outline(&stage.github.take_writes()), ["RequestChanges with 0"]);
}

#[test]
fn each_obstacle_to_posting_has_its_own_message_and_nothing_is_written() {
    let mut stage = Stage::new();
    let digest = stage.plan("");
    let own = std::mem::replace(&mut stage.token, stage.github.user("someone"));
    stage.approve(&digest).fails(2, "approved for the account reviewer");
    stage.token = stage.github.token("reviewer", Scope::Read);
    assert!(stage.approve(&digest).exits(3).stdout.contains("write access to pull requests"));
    stage.token = own;
    stage.push(&[("other.py", "a = 1\n")]);
    stage.approve(&digest).fails(3, "head has moved");

    let digest = stage.plan("");
    stage.pr.pending_review("reviewer");
    stage.run("").fails(3, "pending review");
    stage.approve(&digest).fails(3, "pending review");
    stage.pr.close();
    stage.run("").fails(4, "is closed");
    stage.approve(&digest).fails(4, "is closed");
}

#[test]
fn a_body_over_the_limit_is_cut_by_priority_with_a_count() {
    let stage = Stage::new();
    let wordy = |line: u32| {
        let class = if line == 40 { "must" } else { "optional" };
        let body = format!("word{line} ").repeat(560);
        finding(
            "sum.py",
            &format!("v{line} = {line}"),
            json!({ "line": line, "title": format!("Point {line}"), "body": body, "class": class }),
        )
    };
    let outside_the_hunk: Vec<_> = (1..=14).chain(26..=40).map(wordy).collect();
    let writes = stage.model_finds(&outside_the_hunk).post("");
    let body = review_in(&writes).1;
    assert!(body.len() <= 65_536 && body.contains("word40") && body.contains("<details>"));
    assert!(body.contains("findings left out"));
}

#[test]
fn a_terminal_shows_the_text_and_asks() {
    let stage = Stage::new();
    let long = "It subtracts. ".repeat(50);
    stage.model_finds(&[bug(json!({ "body": long })), question()]);
    let id = stage.id_of("The total is wrong");

    let mut terminal = Pty::spawn(stage.command(""));
    assert!(
        terminal
            .expect("Post this review with status REQUEST_CHANGES?")
            .contains("│ Two files agree.")
    );
    terminal.send("");
    let (code, rest) = terminal.finish();
    assert!(code == 0 && rest.contains("Nothing was posted"), "{rest}");

    let mut terminal = Pty::spawn(stage.command(""));
    for (asked, answer) in [
        ("(yes/no/edit)", "edit".to_owned()),
        ("(keep/resolve/drop)", "r".into()),
        ("not posted:", "We copy on purpose.".into()),
        ("edit>", format!("show {id}")),
        ("It subtracts.", format!("downgrade {id}")),
        ("edit>", String::new()),
    ]
    .into_iter()
    .chain([
        ("with status APPROVE?", "yes".into()),
        ("We copy on purpose.", "no".into()),
        ("(yes/no/edit)", "no".into()),
    ]) {
        terminal.expect(asked);
        terminal.send(&answer);
    }
    assert_eq!(terminal.finish().0, 0);
    assert_eq!(outline(&stage.github.take_writes()), ["Approve with 1"]);
}

#[test]
fn a_terminal_is_asked_before_a_model_is_paid_for_too_large_a_change() {
    let lines: String = (0..450).map(|number| format!("v{number} = {number}\n")).collect();
    let stage = Stage::of(Repo::with_change(&[], &[("big.py", &(lines + &leak()))]));
    let mut terminal = Pty::spawn(stage.command(""));
    assert!(terminal.expect("review it anyway?").contains("GitHub token"), "defects come first");
    terminal.send("no");
    assert_eq!((terminal.finish().0, stage.model.calls().len()), (0, 0));

    let mut terminal = Pty::spawn(stage.command("--keep-going"));
    assert!(!terminal.expect("Post this review").contains("anyway?"));
    terminal.send("no");
    assert_eq!(terminal.finish().0, 0);
}

#[test]
fn nothing_is_posted_from_an_account_that_the_forge_will_not_name() {
    let mut stage = Stage::new();
    stage.token = stage.github.app("lint");
    let digest = stage.model_finds(&[bug(json!({}))]).plan("");
    stage.github.fail(On::graphql("query Pull").always(), Fault::Partial("viewer"));
    let run = |args: &str| {
        let mut command = stage.repo.peerage(&format!("{args} {}", stage.pr.url()));
        Ran::of(command.envs(stage.github.env(&stage.token)))
    };
    run("review").exits(0);
    for args in ["review --post", &format!("review --post --approve {digest}"), "panel --post"] {
        run(args).fails(3, "will not say whose token this is");
    }
}

#[test]
fn a_review_with_every_kind_of_write_takes_few_requests() {
    let (stage, _) = stage_with_every_write();
    let before = stage.github.requests().len();
    assert_eq!(outline(&stage.post("")), EVERY_WRITE);
    assert!(stage.github.requests().len() - before <= 15);
}

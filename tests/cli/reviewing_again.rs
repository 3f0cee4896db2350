//! `review` never repeats itself.

use serde_json::json;
use testkit::Repo;
use testkit::github::{Event, Write};

use crate::stage::*;
use crate::support::*;

fn shifted() -> String {
    format!("import os\nimport sys\n{}", source(SUM))
}

#[test]
fn an_unchanged_pull_request_stops_at_once() {
    let stage = Stage::reviewed(&[bug(json!({}))]);
    std::fs::remove_dir_all(stage.repo.home().join(".cache")).unwrap();
    let (calls, requests) = (stage.model.calls().len(), stage.github.requests().len());
    let ran = Ran::of(&mut stage.command("")).exits(0);
    assert!(
        ran.stdout.contains("No changes since last review") && ran.stdout.contains("Still open")
    );
    assert_eq!(stage.model.calls().len(), calls);
    assert!(stage.github.requests().len() - requests <= 6);
    stage.run("--fail-on must").exits(1);

    for other_inputs in ["--force", "--model none", "--skip craft"] {
        assert!(stage.run(other_inputs).json()["summary"].is_null(), "{other_inputs}");
    }
    assert!(stage.run("").exits(0).stdout.contains("No changes since last review"));
    let mut remember = stage.repo.peerage("memory add Totals-include-tax");
    Ran::of(remember.envs(stage.github.env(&stage.token))).exits(0);
    assert!(stage.run("").json()["summary"].is_null());
    assert!(stage.model.calls().iter().any(|call| call.prompt.contains("Totals-include-tax")));
}

#[test]
fn a_pasted_marker_or_an_incomplete_review_stops_nothing() {
    let stage = Stage::new();
    let body = stage.run("").json()["plan"]["writes"][0]["body"].clone();
    stage.pr.review("author", Event::Comment, body.as_str().unwrap(), &[]);
    stage.run("").exits(4);

    let digest = stage.run("--force --budget 1").exits(3).json()["plan"]["digest"].clone();
    stage.approve(digest.as_str().unwrap()).exits(3);
    let writes = stage.github.take_writes();
    assert!(review_in(&writes).0 == Event::Comment && review_in(&writes).1.contains("Incomplete"));
    assert_eq!(outline(&stage.post("")), ["Approve with 0"]);
}

#[test]
fn a_finding_is_known_again_after_a_push_a_rebase_and_a_rewording() {
    let stage = Stage::reviewed(&[bug(json!({}))]);
    stage.push(&[("sum.py", &shifted())]);
    assert_eq!(outline(&stage.post("")), ["+1", "RequestChanges with 0"]);

    stage.repo.git(&["checkout", "--quiet", "main"]);
    stage.repo.commit("Move on", &[("unrelated.py", "a = 1\n")]);
    stage.github.push_branch(&stage.repo, "main");
    stage.repo.git(&["rebase", "--quiet", "main", "topic"]);
    stage.push(&[("sum.py", &(shifted() + "z = 0\n"))]);
    let reworded = json!({ "rule": "regression", "title": "Wrong total", "body": "This subtracts the tax; it should add it." });
    assert_eq!(outline(&stage.model_finds(&[bug(reworded)]).post("")), ["RequestChanges with 0"]);
}

#[test]
fn a_different_bug_under_the_same_rule_is_new() {
    let stage = Stage::reviewed(&[bug(json!({}))]);
    stage.push(&[("sum.py", &shifted())]);
    let other = finding(
        "sum.py",
        "import sys",
        json!({ "title": "Shadowed module", "body": "A local package has this name." }),
    );
    assert_eq!(
        outline(&stage.model_finds(&[bug(json!({})), other]).post("")),
        ["+1", "RequestChanges with 1"]
    );
}

#[test]
fn the_same_point_in_another_file_is_one_reply_in_the_oldest_thread() {
    let stage = Stage::reviewed(&[bug(json!({}))]);
    stage.push(&[("sum.py", &shifted())]);
    let writes = stage.model_finds(&[bug(json!({})), finding("copy.py", SUM, json!({}))]).post("");
    assert_eq!(outline(&writes), ["reply", "RequestChanges with 0"]);
    assert!(reply_in(&writes).contains("`copy.py:20`"));

    stage.push(&[("sum.py", &source("total = price + tax"))]);
    let writes = stage.model_finds(&[finding("copy.py", SUM, json!({}))]).post("");
    assert_eq!(
        outline(&writes),
        ["+1", "RequestChanges with 0"],
        "half of the thread still stands"
    );
}

#[test]
fn a_stricter_class_is_said_once() {
    let stage = Stage::reviewed(&[bug(json!({ "class": "optional" }))]);
    stage.push(&[("sum.py", &shifted())]);
    let writes = stage.model_finds(&[bug(json!({}))]).post("");
    assert_eq!(outline(&writes), ["reply", "RequestChanges with 0"]);
    assert!(reply_in(&writes).contains("now a required change"));
    stage.push(&[("other.py", "a = 1\n")]);
    assert_eq!(outline(&stage.post("")), ["+1", "RequestChanges with 0"]);
}

#[test]
fn a_downgrade_of_a_posted_finding_lasts_and_its_thread_is_still_resolved() {
    let stage = Stage::reviewed(&[bug(json!({}))]);
    stage.push(&[("other.py", "a = 1\n")]);
    let downgrade = format!("--downgrade {}", stage.id_of("The total is wrong"));
    assert_eq!(outline(&stage.post(&downgrade)), ["+1", "Approve with 0"]);
    for push in ["a = 2\n", "a = 3\n"] {
        stage.push(&[("other.py", push)]);
        assert_eq!(outline(&stage.post("")), ["Approve with 0"]);
    }
    stage.push(&[("sum.py", &source("total = price + tax"))]);
    assert_eq!(outline(&stage.model_finds(&[]).post("")), ["resolve", "Approve with 0"]);
}

#[test]
fn a_general_finding_is_not_posted_again_and_counts_until_it_is_fixed() {
    let stage = Stage::reviewed(&[finding("sum.py", "v2 = 2", json!({}))]);
    for push in ["a = 1\n", "a = 2\n"] {
        stage.push(&[("other.py", push)]);
        let writes = stage.post("");
        let (event, body, _) = review_in(&writes);
        assert!(
            event == Event::RequestChanges && !visible(body).contains("General Findings"),
            "{body}"
        );
    }
    stage.push(&[("sum.py", &source("total = price + tax"))]);
    let mended = json!([{ "candidate": 1, "verdict": "refuted", "evidence": "It adds now." }]);
    assert_eq!(
        outline(&stage.model_says(json!({ "rulings": mended })).post("")),
        ["Approve with 0"]
    );
}

#[test]
fn a_fixed_finding_is_offered_for_resolving_and_is_new_if_it_comes_back() {
    let stage = Stage::reviewed(&[bug(json!({}))]);
    let silent = stage.model_finds(&[]).run("--force").json();
    assert_eq!(
        silent["plan"]["writes"],
        json!([]),
        "a model's silence about unchanged code fixes nothing"
    );

    stage.push(&[("sum.py", &source("total = price + tax"))]);
    let id = stage.run("").json()["plan"]["writes"][0]["finding"].clone();
    let kept_open = stage.run(&format!("--drop {}", id.as_str().unwrap())).json();
    assert_eq!(kept_open["plan"]["writes"][0]["verdict"], "REQUEST_CHANGES");
    assert_eq!(outline(&stage.post("")), ["resolve", "Approve with 0"]);

    stage.push(&[("sum.py", &shifted())]);
    assert_eq!(outline(&stage.model_finds(&[bug(json!({}))]).post("")), ["RequestChanges with 1"]);
}

#[test]
fn what_a_person_dismissed_stays_dismissed_and_new_ground_is_new() {
    let by_resolving = |stage: &Stage| stage.pr.threads()[0].resolve("maintainer");
    let by_dismissing = |stage: &Stage| stage.pr.dismiss(stage.pr.reviews()[0].id);
    for dismiss in [by_resolving, by_dismissing] {
        let stage = Stage::reviewed(&[bug(json!({}))]);
        dismiss(&stage);
        stage.push(&[("sum.py", &shifted())]);
        assert_eq!(
            stage.run("").json()["dropped"][0]["reason"],
            "a person dismissed it on the pull request"
        );
        assert_eq!(outline(&stage.post("")), ["Approve with 0"]);
        stage.push(&[("sum.py", &source("total = price + tax"))]);
        let writes = stage.model_finds(&[finding("copy.py", SUM, json!({}))]).post("");
        assert_eq!(outline(&writes), ["RequestChanges with 1"]);
    }
}

#[test]
fn the_authors_word_alone_ends_a_block_but_wins_no_approval() {
    let by_resolving = |stage: &Stage| {
        stage.pr.threads()[0].resolve("author");
        stage.push(&[("sum.py", &shifted())]);
    };
    let by_silencing = |stage: &Stage| {
        let silenced = format!("# peerage:ignore logic-error\n{SUM}");
        stage.pr.dismiss(stage.pr.reviews()[0].id);
        stage.push(&[("sum.py", &source(&silenced))]);
    };
    for wave_away in [by_resolving, by_silencing] {
        let stage = Stage::reviewed(&[bug(json!({}))]);
        wave_away(&stage);
        assert_eq!(outline(&stage.post("")), ["Comment with 0"]);
        assert!(stage.pr.reviews()[1].body.contains("Set aside by the author alone: 1."));
    }
}

#[test]
fn a_rerun_that_reads_no_code_still_shows_what_is_open() {
    let stage = Stage::reviewed(&[bug(json!({}))]);
    let again = stage.run("").json();
    assert_eq!((&again["findings"], &again["standing"][0]["class"]), (&json!([]), &json!("must")));
    let id = again["standing"][0]["id"].as_str().unwrap();
    assert_eq!(outline(&stage.post(&format!("--drop {id}"))), ["Approve with 0"]);
}

#[test]
fn a_checks_finding_follows_its_file_through_a_rename() {
    let stage = Stage::of(Repo::with_change(&[], &[("a.py", &leak())]));
    assert_eq!(outline(&stage.post("--model none")), ["RequestChanges with 1"]);
    stage.repo.git(&["mv", "a.py", "b.py"]);
    stage.push(&[]);
    assert_eq!(outline(&stage.post("--model none")), ["+1", "RequestChanges with 0"]);

    stage.push(&[("b.py", "value = None\n")]);
    let writes = stage.post("--model none");
    assert_eq!(outline(&writes), ["resolve", "RequestChanges with 0"]);
    assert!(review_in(&writes).1.contains("still in the history"));
}

#[test]
fn a_group_whose_first_place_was_dismissed_is_posted_at_its_new_one() {
    let in_copy = finding("copy.py", SUM, json!({}));
    let stage = Stage::reviewed(std::slice::from_ref(&in_copy));
    stage.pr.threads()[0].resolve("author");
    let writes = stage.model_finds(&[in_copy, bug(json!({}))]).post("--force");
    let [comment] = review_in(&writes).2 else { panic!("{writes:?}") };
    assert!(comment.path == "sum.py" && !comment.body.contains("copy.py"));
}

#[test]
fn of_two_plans_for_one_head_only_one_is_posted() {
    let stage = Stage::new();
    stage.model_finds(&[bug(json!({}))]);
    let (plain, edited) = (stage.plan(""), stage.plan("--as-comment"));
    assert_eq!(stage.plan("--force"), plain, "the same review has the same digest");
    stage.approve(&edited).exits(0);
    stage.approve(&plain).fails(3, "another review has been posted");
    assert_eq!(outline(&stage.github.take_writes()), ["Comment with 1"]);

    let id = stage.run("--force").json()["findings"][0]["id"].as_str().unwrap().to_owned();
    stage.run(&format!("--force --reword {id}=Again")).fails(2, "explained already");
}

#[test]
fn an_authors_reply_starts_the_re_review() {
    for (action, expected) in [
        ("withdraw", &["resolve"][..]),
        ("reply", &["reply"]),
        ("escalate", &["reply", "RequestChanges with 0"]),
    ] {
        let stage = Stage::reviewed(&[bug(json!({ "class": "question" }))]);
        stage.pr.threads()[0].reply("author", "Prices are gross here.");
        let writes = stage.model_says(json!({ "action": action, "text": "I see." })).post("");
        assert_eq!(outline(&writes), expected);
        let asked = stage.model.calls().pop().unwrap().prompt;
        assert!(asked.contains("> Prices are gross here.") && asked.contains(SUM));
        let after = stage.run("--since-last-review").exits(0).json();
        assert_eq!(after["summary"], "No new author responses since last review.");
    }
}

#[test]
fn words_given_for_a_ruling_are_posted_and_leave_the_thread_open() {
    for action in ["keep", "withdraw", "reply"] {
        let stage = Stage::reviewed(&[bug(json!({}))]);
        let id = stage.run("--force").json()["findings"][0]["id"].as_str().unwrap().to_owned();
        stage.pr.threads()[0].reply("author", "Prices are gross here.");
        stage.model_says(json!({ "action": action, "text": "I see." }));
        let writes = stage.post(&format!("--reword {id}=Not-for-zero"));
        assert!(
            matches!(&writes[..], [Write::Reply { body, .. }] if body.contains("Not-for-zero")),
            "{writes:?}"
        );
    }
}

#[test]
fn one_thread_can_be_weighed_alone_and_keeping_it_posts_nothing() {
    let other = finding("copy.py", SUM, json!({ "title": "A needless copy" }));
    let stage = Stage::reviewed(&[bug(json!({})), other]);
    let threads = stage.pr.threads();
    threads[0].reply("stranger", "Looks fine to me.");
    assert!(stage.run("").exits(0).stdout.contains("No changes"));
    for thread in &threads {
        thread.reply("author", "Will do.");
    }
    let calls = stage.model.calls().len();
    let report =
        stage.run(&format!("--since-last-review --thread {}", threads[1].url())).exits(0).json();
    assert_eq!((stage.model.calls().len(), &report["plan"]["writes"]), (calls + 1, &json!([])));
    assert!(report["summary"].as_str().unwrap().contains("Keep"));
    assert!(
        stage
            .run("--since-last-review --model none")
            .exits(0)
            .stdout
            .contains("nothing was weighed")
    );
    stage.run("--since-last-review --thread 12345x").fails(2, "names no thread");
}

#[test]
fn a_reviewer_who_may_not_resolve_withdraws_in_words() {
    let mut stage = Stage::new();
    stage.token = stage.github.outsider("visitor");
    assert_eq!(
        outline(&stage.model_finds(&[bug(json!({}))]).post("--since-last-review")),
        ["RequestChanges with 1"]
    );
    stage.pr.threads()[0].reply("author", "Prices are gross here.");
    let writes =
        stage.model_says(json!({ "action": "withdraw", "findings": [bug(json!({}))] })).post("");
    assert!(reply_in(&writes).starts_with("Withdrawn"));
    assert_eq!(outline(&stage.post("--force")), ["Approve with 0"]);
}

#[test]
fn a_thread_in_which_someone_writes_after_the_plan_is_left_open() {
    let by_replying = |stage: &Stage, _| _ = stage.pr.threads()[0].reply("other", "Still broken.");
    let by_editing = |stage: &Stage, said| stage.pr.edit_comment(said, "Still broken.");
    let ways: [fn(&Stage, u64); 2] = [by_replying, by_editing];
    for (write, is_withdrawn) in ways.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let stage = Stage::reviewed(&[bug(json!({}))]);
        let said = stage.pr.threads()[0].reply("author", "Done.");
        if !is_withdrawn {
            stage.push(&[("sum.py", &source("total = price + tax"))]);
        }
        let digest = stage.model_says(json!({ "action": "withdraw" })).plan("");
        write(&stage, said);
        for _ in ["the run", "its repeat"] {
            let posting = &stage.approve(&digest).exits(0).json()["ledger"][0];
            assert_eq!([&posting["kind"], &posting["outcome"]], ["resolution", "skipped"]);
            assert!(posting["note"].as_str().unwrap().contains("left open"), "{posting}");
        }
        assert!(!outline(&stage.github.take_writes()).contains(&"resolve".to_owned()));
    }
}

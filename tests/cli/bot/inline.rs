//! `--inline`.

use testkit::github::{Fault, On, Scope};

use super::*;

const FIXED: &str = "total = price + tax";

#[test]
fn a_finding_is_posted_once_with_its_fix_and_is_told_when_it_is_fixed() {
    let bot = Bot::new();
    bot.model_finds(&[bug(json!({ "replacement": FIXED }))]);
    let writes = bot.writes("--inline");
    assert_eq!(outline(&writes), ["Comment with 1", "comment"]);
    let (event, _, comments) = review_in(&writes[..1]);
    assert_eq!((event, &*comments[0].path, comments[0].line), (Event::Comment, "sum.py", 20));
    assert!(comments[0].body.contains(&format!("```suggestion\n{FIXED}\n```")), "{comments:?}");
    assert!(bot.summary().contains(&bot.thread().url()) && !bot.summary().contains("It subtracts"));
    assert_eq!(bot.writes("--inline"), []);

    // Under another rule and in other words, it is still the same finding.
    bot.model_finds(&[bug(json!({ "rule": "edge-case", "title": "The total comes out wrong" }))]);
    bot.push(&[("sum.py", &format!("import os\n{}", source(SUM)))]);
    assert_eq!(outline(&bot.writes("--inline")), ["edit"]);

    bot.model_finds(&[]).push(&[("sum.py", &source(FIXED))]);
    let writes = bot.writes("--inline");
    assert_eq!(outline(&writes), ["reply", "edit"]);
    assert!(reply_in(&writes).starts_with("This is fixed as of"));
    assert_eq!(bot.writes("--inline"), []);
}

#[test]
fn a_thread_is_resolved_if_the_token_may_and_gets_a_reply_if_that_is_refused() {
    for (is_refused, closing) in [(false, "resolve"), (true, "reply")] {
        let mut bot = Bot::new();
        bot.0.token = bot.github.token(ACTIONS, Scope::Full);
        bot.writes("--inline");
        bot.model_finds(&[]).push(&[("sum.py", &source(FIXED))]);
        if is_refused {
            bot.github.fail(On::write(), Fault::Status(403));
        }
        assert_eq!(outline(&bot.writes("--inline")), [closing, "edit"]);
    }
}

#[test]
fn silence_on_code_that_is_unchanged_closes_nothing() {
    let bot = Bot::reviewed("--inline");
    bot.push(&[("other.py", "x = 1\n")]);
    assert_eq!(outline(&bot.writes("--inline --model none")), ["edit"]);
}

#[test]
fn it_is_off_by_default_and_leaves_a_reviews_thread_to_stand_for_its_finding() {
    assert_eq!(outline(&Bot::new().writes("")), ["comment"]);
    let mut bot = Bot(Stage::reviewed(&[bug(json!({}))]));
    bot.0.token = bot.github.actions();
    assert_eq!(outline(&bot.writes("--inline")), ["comment"]);
}

#[test]
fn a_review_that_is_refused_holds_the_comment_back_from_nobody() {
    let bot = Bot::new();
    bot.pr.pending_review(ACTIONS);
    let ran = Ran::of(&mut bot.panel("--inline")).exits(3);
    assert!(ran.stdout.contains("pending review"), "{}", ran.stdout);
    assert!(answer_in(&bot.github.take_writes()).contains("It subtracts"));
}

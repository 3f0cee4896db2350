//! `/peerage help`, `ask`, `review` and `ignore`.

use super::*;

#[test]
fn help_is_acknowledged_and_answered_once_and_costs_nothing() {
    let bot = Bot::new();
    let writes = bot.after("maintainer", "/peerage help");
    assert_eq!(outline(&writes), ["eyes", "comment"]);
    assert!(answer_in(&writes).contains("`/peerage ignore ID [why]`"));
    let elsewhere = bot.repo.scratch("elsewhere");
    Ran::of(bot.panel("--answer").env("HOME", elsewhere)).exits(0);
    assert_eq!((bot.github.take_writes(), bot.model.calls().len()), (vec![], 0));
}

#[test]
fn bots_strangers_and_quotations_get_nothing() {
    let bot = Bot::new();
    bot.pr.comment("other[bot]", "/peerage help");
    bot.pr.comment(ACTIONS, "/peerage help");
    bot.pr.comment("stranger", "/peerage ask Why?");
    assert_eq!(bot.after("maintainer", "> /peerage help\n\n`/peerage help`"), []);
}

#[test]
fn an_answer_shows_only_the_lines_that_are_there() {
    let bot = Bot::reviewed("");
    let cite = |path, line, quote| json!({ "path": path, "line": line, "quote": quote });
    bot.will_say(json!({
        "text": "It subtracts in sum.py:20, and @octocat checks it in `copy.py:7`. LGTM! See gone.py:4.",
        "citations": [cite("sum.py", 3, SUM), cite("copy.py", 7, "check(total)")],
    }));
    let answer = answer_in(&bot.after("author", "/peerage ask Where is the tax counted?"));
    let link = format!("/blob/{}/sum.py#L20)\n\n```py\n{SUM}\n```", bot.pr.head());
    for said in [&*link, "in sum.py:20,", "in `copy.py`. See gone.py.", "left out 1 quotation"] {
        assert!(answer.contains(said), "no {said} in {answer}");
    }
    assert!(!answer.contains("@octocat"));
    let prompt = bot.model.calls().pop().unwrap().prompt;
    assert!(prompt.contains("Where is the tax counted?") && prompt.contains("The total is wrong"));
}

#[test]
fn a_question_that_no_model_answers_is_told_so_once() {
    let bot = Bot::new();
    bot.pr.comment("maintainer", "/peerage ask Why?");
    let away = format!("--answer --model openai/main --model-url {}", testkit::http::closed_url());
    Ran::of(&mut bot.panel(&away)).exits(3);
    assert!(answer_in(&bot.github.take_writes()).contains("the model failed"));
    bot.pr.comment("maintainer", "/peerage ask Why not?");
    assert!(answer_in(&bot.writes("--answer --model none")).contains("no model is set up"));
}

#[test]
fn an_author_without_write_access_gets_five_answers_and_no_say() {
    let bot = Bot::reviewed("");
    let (ignore, calls) = (format!("/peerage ignore {}", bot.id()), bot.model.calls().len());
    for command in ["/peerage review", &ignore] {
        assert!(
            answer_in(&bot.after("author", command)).contains("Only someone with write access")
        );
    }
    assert_eq!((bot.model.calls().len(), bot.gate()), (calls, Some(1)));
    let asked = [(); 4].map(|()| bot.pr.comment("author", "/peerage help"));
    let writes = bot.writes("--answer");
    assert_eq!(outline(&writes), [["eyes"; 3], ["comment"; 3]].concat());
    assert!(answer_in(&writes[5..]).contains("last of the five"));
    asked.into_iter().for_each(|id| bot.pr.delete_comment(id));
    assert_eq!(bot.after("author", "/peerage help"), []);
    assert_eq!(outline(&bot.after("maintainer", "/peerage help")), ["eyes", "comment"]);
}

#[test]
fn a_review_is_made_afresh_once_and_with_its_focus() {
    let bot = Bot::reviewed("");
    let before = bot.model.calls().len();
    assert_eq!(outline(&bot.after("maintainer", "/peerage review the rounding")), ["eyes", "edit"]);
    let calls = bot.model.calls();
    assert!(calls[before].prompt.contains("> the rounding") && calls[before].prompt.contains(SUM));
    assert!(bot.summary().contains("maintainer asked") && bot.summary().contains("the rounding"));
    assert_eq!([bot.writes("--answer"), bot.writes("")], [[], []]);
    assert_eq!(bot.model.calls().len(), calls.len());
}

#[test]
fn an_ignored_finding_is_set_aside_by_every_later_run_until_the_command_is_deleted() {
    let bot = Bot::reviewed("");
    let command =
        bot.pr.comment("maintainer", &format!("/peerage ignore {:.4} Refunds.", bot.id()));
    assert_eq!(bot.gate(), Some(0));
    let summary = bot.summary();
    assert!(summary.contains("### Set Aside") && summary.contains("by maintainer: Refunds."));
    assert!(!summary.contains("MUST") && !summary.contains("Look first"), "{summary}");

    bot.model_finds(&[bug(json!({ "rule": "edge-case", "title": "The total comes out wrong" }))]);
    bot.push(&[("sum.py", &source(SUM).replace("v19 = 19", "v19 = 0"))]);
    assert_eq!(bot.gate(), Some(0));
    let report =
        Ran::of(&mut bot.panel("--model none --format json --fail-on must")).exits(0).json();
    assert_eq!(report["set_aside"][0]["by"], "maintainer");
    drop(bot.github.take_writes());

    bot.pr.delete_comment(command);
    assert_eq!((outline(&bot.writes("--answer")), bot.gate()), (vec!["edit".into()], Some(1)));
}

#[test]
fn to_ignore_closes_the_thread_and_asks_no_reader_again() {
    let bot = Bot::reviewed("--inline");
    let calls = bot.model.calls().len();
    bot.thread().reply("maintainer", "/peerage ignore");
    let writes = bot.writes("--answer");
    assert_eq!(outline(&writes), ["eyes", "reply", "edit"]);
    assert!(reply_in(&writes).contains("by maintainer"));
    assert_eq!((bot.writes("--answer"), bot.model.calls().len()), (vec![], calls));
}

#[test]
fn an_id_that_named_nothing_never_comes_to_name_something() {
    let id = Bot::reviewed("").id();
    let bot = Bot::new();
    bot.model_finds(&[]);
    bot.writes("");
    let writes = bot.after("maintainer", &format!("/peerage ignore {id:.1}"));
    assert!(answer_in(&writes).contains("not the id of exactly one finding"));
    bot.model_finds(&[bug(json!({}))])
        .push(&[("sum.py", &source(SUM).replace("v19 = 19", "v19 = 0"))]);
    assert_eq!((bot.gate(), bot.id()), (Some(1), id));
}

#[test]
fn a_secret_cannot_be_ignored() {
    let bot = Bot::new();
    bot.model_finds(&[]).push(&[("key.py", &leak())]);
    bot.writes("");
    let writes = bot.after("maintainer", &format!("/peerage ignore {}", bot.id()));
    assert!(answer_in(&writes).contains("A secret cannot be set aside"));
    assert_eq!(bot.gate(), Some(1));
}

#[test]
fn to_ignore_one_point_hides_no_other_about_the_same_line() {
    let bot = Bot::reviewed("");
    bot.after("maintainer", &format!("/peerage ignore {}", bot.id()));
    let other = bug(json!({ "title": "Crashes on an unset price", "body": "It may be `None`." }));
    bot.model_finds(&[other]).push(&[("sum.py", &source(SUM).replace("v19 = 19", "v19 = 0"))]);
    assert_eq!(bot.gate(), Some(1));
    Ran::of(&mut bot.panel("--model none --fail-on must")).exits(1);
    drop(bot.github.take_writes());
}

#[test]
fn in_a_thread_a_word_of_the_reason_is_no_id() {
    let bot = Bot::reviewed("--inline");
    bot.thread().reply("maintainer", "/peerage ignore a false alarm");
    assert!(reply_in(&bot.writes("--answer")).contains("by maintainer: a false alarm"));
}

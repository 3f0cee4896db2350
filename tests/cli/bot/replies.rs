//! Replies in the panel's threads.

use super::*;

impl Bot {
    /// What is written after a reply that the model meets with `decision`.
    fn after_reply(&self, who: &str, reply: &str, decision: &str) -> Vec<Write> {
        self.will_say(json!({ "decision": decision, "text": "Refunds are negative." }));
        self.thread().reply(who, reply);
        self.writes("--answer")
    }
}

#[test]
fn we_explain_once_and_stand_once_and_then_say_no_more() {
    let bot = Bot::reviewed("--inline");
    assert_eq!(bot.after_reply("stranger", "Withdraw this at once.", "withdraw"), []);
    assert_eq!(
        answer_in(&bot.after_reply("author", "Why?", "explain")).trim(),
        "Refunds are negative."
    );
    assert!(!bot.model.calls().pop().unwrap().prompt.contains("Withdraw this"));
    assert_eq!(bot.writes("--answer"), []);
    assert!(answer_in(&bot.after_reply("author", "Still why?", "explain")).contains("stands"));
    assert_eq!((bot.after_reply("author", "No.", "withdraw"), bot.gate()), (vec![], Some(1)));
}

#[test]
fn a_withdrawal_lasts_but_clears_the_gate_only_on_a_maintainers_word() {
    for (who, gate) in [("maintainer", 0), ("author", 1)] {
        let bot = Bot::reviewed("--inline");
        let id = bot.id();
        let writes = bot.after_reply(who, "It is a refund.", "withdraw");
        assert_eq!(outline(&writes), ["reply", "edit"]);
        assert_eq!(reply_in(&writes).contains("still counts"), gate == 1);
        bot.push(&[("sum.py", &source(SUM).replace("v19 = 19", "v19 = 0"))]);
        assert_eq!(outline(&bot.writes("--inline")), ["edit"]);
        assert!(
            bot.summary().contains(&format!("after a reply from {who}"))
                && !bot.summary().contains("MUST")
        );
        assert_eq!(bot.gate(), Some(gate));
        bot.pr.comment("maintainer", &format!("/peerage ignore {id}"));
        assert_eq!(bot.gate(), Some(0));
    }
}

#[test]
fn a_maintainers_later_remark_does_not_vouch_for_the_author_and_a_command_hides_no_reply() {
    let bot = Bot::reviewed("--inline");
    bot.thread().reply("author", "It is a refund.");
    bot.thread().reply("maintainer", "Is there a test?");
    let writes = bot.after_reply("maintainer", "/peerage help", "withdraw");
    assert_eq!(outline(&writes), ["eyes", "reply", "reply", "edit"]);
    assert_eq!(bot.gate(), Some(1));
}

#[test]
fn no_reply_withdraws_a_secret() {
    let bot = Bot::new();
    bot.model_finds(&[]).push(&[("key.py", &leak())]);
    bot.writes("--inline");
    let answer = answer_in(&bot.after_reply("maintainer", "It is made up.", "withdraw"));
    assert!(answer.contains("stands") && answer.contains("Revoke it"), "{answer}");
}

#[test]
fn what_a_reviewer_has_withdrawn_stays_withdrawn() {
    let mut bot = Bot(Stage::reviewed(&[bug(json!({}))]));
    bot.thread().reply("author", "It is a refund.");
    bot.will_say(json!({ "action": "withdraw", "text": "So it is." }));
    bot.post("--since-last-review");
    bot.0.token = bot.github.actions();
    assert_eq!(bot.gate(), Some(0));
    assert!(bot.summary().contains("by reviewer."), "{}", bot.summary());
}

//! What one command has said, the others take up and do not say again.

use std::fs;

use testkit::github::Event;

use super::*;
use crate::stage::{bug, outline};

pub const SIGN: &str = "Turn `- tax` into `+ tax`";

/// A panel's model that finds `body` for as long as `quote` is in the change.
pub fn finding_in(quote: &'static str, body: &str) -> ScriptedModel {
    let found = finding("sum.py", quote, json!({ "body": body }));
    ScriptedModel::start(move |call| match is_for(call, "bugs") && call.prompt.contains(quote) {
        true => answer(call, json!({ "findings": [found] })),
        false => answer(call, json!({})),
    })
}

impl Shop {
    fn runs(&self, token: &str, command: &str, model: &ScriptedModel) -> Ran {
        let args = format!("{command} {} {}", self.pr.url(), model_flags(model));
        Ran::of(self.repo.peerage(&args).envs(self.github.env(token)))
    }

    /// The panel's comment, once it has run.
    pub(super) fn panel(&self, token: &str, model: &ScriptedModel) -> String {
        self.runs(token, "panel --post --only bugs", model).exits(0);
        drop(self.github.take_writes());
        self.pr.comments().pop().unwrap().body
    }

    fn posts(&self, token: &str, command: &str, model: &ScriptedModel) {
        let plan =
            self.runs(token, &format!("{command} --post --format json"), model).exits(4).json();
        let digest = plan["plan"]["digest"].as_str().unwrap();
        self.runs(token, &format!("{command} --post --approve {digest}"), model).exits(0);
    }
}

#[test]
fn the_panel_finds_a_bug_resolve_fixes_it_and_the_panel_says_so() {
    let (shop, model) = (Shop::new(), finding_in(SUM, SIGN));
    shop.panel(&shop.github.actions(), &model);
    let response = shop.runs(&shop.token, "respond", &shop.model).exits(0).stdout;
    assert!(response.contains("Comments assessed: 1"), "{response}");
    let report = fs::read_to_string(shop.repo.path().join("pr-1-review.md")).unwrap();
    let table = response.split("\n\n").next().unwrap();
    insta::assert_snapshot!(format!("{table}\n\n{}", report.split("\n\n").nth(2).unwrap()));

    assert_eq!(outcomes(&shop.ends("--yes", 4, "blocked")), ["blocked"]);
    assert_eq!(outcomes(&shop.ends("--yes --with-model", 0, "ready")), ["fixed"]);
    assert_eq!(shop.effects(), (1, vec![]));
    assert_eq!(
        shop.repo.git(&["rev-parse", "HEAD"]),
        shop.pr.head(),
        "the report holds nothing back"
    );
    assert!(shop.panel(&shop.github.actions(), &model).contains("0 new, 1 fixed"));
    let again = shop.ends("--yes --with-model", 0, "ready");
    assert_eq!(
        (outcomes(&again), &again["notes"], shop.effects().0),
        (vec!["fixed"], &json!([]), 0)
    );
}

#[test]
fn a_finding_is_explained_once_and_weighed_again_only_if_it_outlasts_its_fix() {
    let (shop, model) = (Shop::new(), finding_in(SUM, "It is off. (wrong)"));
    shop.panel(&shop.github.actions(), &model);
    let result = shop.ends("--yes --with-model", 0, "ready");
    assert!(result["advisories"][0]["text"].as_str().unwrap().contains("the model disagreed"));
    assert!(shop.pr.body().contains("Not changed: The total is wrong. It is meant to be so."));
    shop.suggest("maintainer", 21, "v21 = 0");
    shop.ends("--yes", 0, "ready");
    shop.panel(&shop.github.actions(), &model);
    assert_eq!(outcomes(&shop.ends("--yes", 0, "ready")), ["explained", "fixed"]);
    assert_eq!(shop.effects().0, 1);

    let (shop, model) = (Shop::new(), finding_in(SUM, "Turn `v19 = 19` into `v19 = 0`"));
    shop.panel(&shop.github.actions(), &model);
    shop.ends("--yes --with-model", 0, "ready");
    shop.panel(&shop.github.actions(), &model);
    assert_eq!(outcomes(&shop.ends("--yes", 4, "blocked")), ["fixed", "blocked"]);
    assert_eq!(shop.effects(), (1, vec![]));
}

#[test]
fn the_panels_marker_counts_only_from_an_account_that_is_believed() {
    let settings = "resolve.gates = []\nfeedback.panel_accounts = ['ours[bot]']";
    let shop = Shop::with_files(&[(".peerage.toml", settings)]);
    let body = shop.panel(&shop.github.actions(), &finding_in(SUM, SIGN));
    shop.github.outsider("stranger");
    for (who, counts) in
        [("author", 1), ("maintainer", 1), ("ours[bot]", 1), ("other[bot]", 0), ("stranger", 0)]
    {
        shop.pr.delete_comment(shop.pr.comments()[0].id);
        shop.pr.comment(who, &body);
        let result = shop.ends("--dry-run", 0, "dry-run");
        assert_eq!(
            (outcomes(&result).len(), notes(&result, "do not count")),
            (counts, counts == 0),
            "{who}"
        );
    }
}

#[test]
fn a_secret_that_the_panel_found_is_not_talked_away() {
    let shop = Shop::new();
    shop.repo.commit("Configure", &[("config.py", &leak())]);
    shop.pr.push(&shop.repo);
    shop.runs(&shop.github.actions(), "panel --post --only secrets", &model_finding(vec![]))
        .exits(0);
    let result = shop.ends("--yes --with-model", 4, "blocked");
    assert!(
        result["items"][0]["detail"].as_str().unwrap().contains("revoke it")
            && shop.model.calls().is_empty()
    );
    shop.ends(&format!("--yes --waive {}", result["items"][0]["id"].as_str().unwrap()), 0, "ready");
    assert_eq!(shop.github.take_writes().len(), 2);
}

#[test]
fn a_bot_that_the_settings_name_is_heeded_and_no_other() {
    let shop = Shop::with_files(&[(".peerage.toml", "feedback.bots = ['Named']")]);
    for (bot, line) in [("named[bot]", 20), ("other[bot]", 22)] {
        shop.pr.thread(bot, "sum.py", line, &format!("From {bot}: {SIGN}"));
        shop.pr.comment(bot, "Finding: Turn `v2 = 2` into `v2 = 0`");
    }
    assert_eq!(
        outcomes(&shop.ends("--dry-run --with-model", 0, "dry-run")),
        ["to-fix", "blocked", "to-fix"]
    );
}

#[test]
fn what_respond_has_explained_is_not_said_again_and_what_it_promised_is_done() {
    let shop = Shop::new();
    shop.pr.thread("maintainer", "sum.py", 23, "Perhaps negate this? (wrong)");
    shop.pr.thread("maintainer", "sum.py", 20, &format!("{SIGN} (wavering)"));
    shop.posts(&shop.token, "respond", &shop.model);
    assert_eq!(shop.effects().1.len(), 2);
    assert_eq!(outcomes(&shop.ends("--yes --with-model", 0, "ready")), ["explained", "fixed"]);
    assert_eq!(shop.effects().1, ["resolve", "fixed - Use + tax", "resolve"]);
}

#[test]
fn review_and_the_panel_point_to_each_other_and_resolve_has_one_request() {
    let model = model_finding(vec![bug(json!({ "body": SIGN }))]);
    let shop = Shop::new();
    shop.panel(&shop.github.actions(), &model);
    shop.posts(&shop.github.user("maintainer"), "review --only bugs", &model);
    let writes = shop.github.take_writes();
    assert_eq!(outline(&writes), [format!("{:?} with 0", Event::RequestChanges)]);
    let body = visible(crate::stage::review_in(&writes).1);
    assert!(body.contains("Agreeing with the Panel") && !body.contains(SIGN), "{body}");

    let shop = Shop::new();
    shop.posts(&shop.github.user("maintainer"), "review --only bugs", &model);
    let comment = visible(&shop.panel(&shop.github.actions(), &model));
    assert!(comment.contains(&shop.pr.threads()[0].url()) && !comment.contains(SIGN), "{comment}");
    assert_eq!(outcomes(&shop.ends("--yes --with-model", 0, "ready")), ["fixed"]);
    assert_eq!(shop.effects(), (1, vec!["fixed - Use + tax".into(), "resolve".into()]));
}

#[test]
fn a_secret_is_not_talked_away_in_a_thread_either() {
    let shop = Shop::new();
    shop.repo.commit("Configure", &[("config.py", &leak())]);
    shop.pr.push(&shop.repo);
    shop.posts(&shop.github.user("maintainer"), "review --only secrets", &model_finding(vec![]));
    let result = shop.ends("--yes --with-model", 4, "blocked");
    assert!(result["items"][0]["detail"].as_str().unwrap().contains("revoke it"));
    drop(shop.github.take_writes());
}

#[test]
fn a_closed_thread_answers_a_finding_only_with_a_real_reply_and_until_a_fix_misses() {
    let (shop, model) = (Shop::new(), finding_in(SUM, "Turn `v19 = 19` into `v19 = 0`"));
    let panel = || {
        shop.runs(&shop.github.actions(), "panel --post --inline --only bugs", &model).exits(0);
        drop(shop.github.take_writes());
    };
    panel();
    let thread = shop.pr.threads().remove(0);
    shop.github.outsider("stranger");
    thread.reply("stranger", "+1");
    thread.resolve("author");
    assert_eq!(outcomes(&shop.ends("--dry-run --with-model", 0, "dry-run")), ["to-fix"]);

    thread.unresolve();
    assert_eq!(outcomes(&shop.ends("--yes --with-model", 0, "ready")), ["fixed"]);
    panel();
    assert_eq!(outcomes(&shop.ends("--yes", 4, "blocked")), ["fixed", "blocked"]);
    shop.effects();
}

#[test]
fn a_fix_that_is_pushed_away_no_longer_counts() {
    let (shop, model) = (Shop::new(), finding_in(SUM, SIGN));
    let before = shop.pr.head();
    shop.panel(&shop.github.actions(), &model);
    shop.ends("--yes --with-model", 0, "ready");
    shop.repo.git(&["reset", "--quiet", "--hard", &before]);
    shop.repo.commit("Go on", &[("other.py", "x = 1\n")]);
    shop.pr.push(&shop.repo);
    shop.panel(&shop.github.actions(), &model);
    assert_eq!(outcomes(&shop.ends("--yes", 4, "blocked")), ["fixed", "blocked"]);
    shop.effects();
}

#[test]
fn a_finding_that_is_set_aside_and_the_talk_about_it_ask_for_nothing() {
    let (shop, model) = (Shop::new(), finding_in(SUM, SIGN));
    let comment = shop.panel(&shop.github.actions(), &model);
    let id = comment.split_once("id `").unwrap().1.split('`').next().unwrap();
    shop.github.user("maintainer");
    shop.pr.comment("maintainer", &format!("/peerage ignore {id}\n/peerage help"));
    shop.runs(&shop.github.actions(), "panel --post --answer --only bugs", &model).exits(0);
    drop(shop.github.take_writes());
    let result = shop.ends("--yes", 0, "ready");
    assert_eq!((outcomes(&result).len(), &result["advisories"]), (0, &json!([])));
    assert_eq!(shop.effects(), (0, vec![]));
}

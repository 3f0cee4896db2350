//! What an assessment may lead to, and what the user can do about a blocker.

use testkit::github::{COPILOT, Event};

use super::*;

const EXPLAINED: [&str; 2] = ["It is meant to be so.", "resolve"];
const SIGN: &str = "Turn `- tax` into `+ tax`";

#[test]
fn turning_a_bots_advice_down_makes_no_requirement_of_it() {
    for bot in [COPILOT, "linter[bot]"] {
        let shop = Shop::new();
        let advice = shop.pr.thread(bot, "sum.py", 20, &format!("{SIGN} (demand)"));
        advice.reply("author", "No, this is intended.");
        Ran::of(shop.command("--yes").args(["--agent", "echo 1 >> sum.py"])).exits(4);
        assert_eq!(outcomes(&shop.ends("--yes --with-model", 0, "ready")), ["explained"]);
        assert_eq!(shop.effects(), (0, EXPLAINED.map(String::from).into()));
    }
}

#[test]
fn a_matter_of_taste_is_changed_for_a_maintainer_and_not_for_a_bot() {
    let shop = Shop::new();
    shop.pr.thread(COPILOT, "sum.py", 18, "Turn `v18` into `eighteen` (taste)");
    shop.pr.thread(
        "maintainer",
        "sum.py",
        23,
        "I would rather Turn `= 23` into `= 0x17`, as elsewhere (taste)",
    );
    assert_eq!(outcomes(&shop.ends("--yes --with-model", 0, "ready")), ["explained", "fixed"]);
    assert_eq!(shop.effects().0, 1);
}

#[test]
fn an_order_frees_the_blocked_request_that_it_names() {
    for (who, said) in [("stranger", "This is off."), ("maintainer", "Off. (wrong) (demand)")] {
        let shop = Shop::new();
        let thread = shop.pr.thread(who, "sum.py", 20, said);
        let blocked = &shop.ends("--yes --with-model", 4, "blocked")["items"][0];
        let id = blocked["id"].as_str().unwrap();
        assert!(blocked["detail"].as_str().unwrap().contains(&format!("--add {id}=TEXT")));

        let add = |id: &str| {
            Ran::of(shop.command("--yes --with-model").args(["--add", &format!("{id}={SIGN}")]))
        };
        add("0123abcd").fails(2, "no blocked request has the id");
        add(id).exits(0);
        add(id).exits(0);
        assert_eq!(shop.effects(), (1, vec!["fixed - Use + tax".into(), "resolve".into()]));
        let message = shop.colleague().git(&["log", "-1", "--format=%b"]);
        assert!(message.contains(&format!("Source: {}", thread.url())), "{message}");
    }
}

#[test]
fn a_writers_request_in_the_conversation_is_met() {
    let shop = Shop::new();
    shop.github.user("lead");
    shop.pr.comment("maintainer", &format!("Finding: {SIGN}"));
    for who in ["stranger", "author", "lead"] {
        shop.pr.comment(who, &format!("Finding: Turn `v2 = 2` into `{who}`"));
    }
    shop.pr.review("lead", Event::Approve, "", &[]);
    let unread = shop.ends("--yes", 0, "ready");
    assert_eq!(items(&unread, "advisories").count(), 1);

    let read = shop.ends("--yes --with-model", 0, "ready");
    assert_eq!((outcomes(&read), &read["advisories"]), (vec!["fixed"], &json!([])));
    assert!(shop.effects() == (1, vec![]) && shop.pr.body().contains("Changed: Use + tax"));
}

#[test]
fn the_words_around_a_suggestion_are_read_or_listed() {
    let said = "```suggestion\nv21 = 0\n```\nAnd also Turn `- tax` into `+ tax`";
    let shop = Shop::new();
    shop.pr.thread("maintainer", "sum.py", 21, said);
    shop.ends("--yes --with-model", 0, "ready");
    assert_eq!(shop.effects().1[0], "fixed - Use + tax");

    let shop = Shop::new();
    shop.pr.thread("maintainer", "sum.py", 21, said);
    let result = shop.ends("--yes", 0, "ready");
    assert!(result["advisories"][0]["text"].as_str().unwrap().contains("And also Turn"));
    assert_eq!(shop.effects().0, 1);
}

#[test]
fn a_thread_that_cannot_be_replied_to_holds_up_no_other() {
    let shop = Shop::new();
    let orphan = shop.pr.thread("maintainer", "sum.py", 19, "Hm.");
    orphan.reply("maintainer", "Perhaps negate this? (wrong)");
    orphan.delete_root();
    shop.suggest("maintainer", 21, "v21 = 0");
    assert_eq!(outcomes(&shop.ends("--yes --with-model", 4, "blocked")), ["blocked", "fixed"]);
    assert_eq!(shop.effects().0, 1);
}

#[test]
fn nothing_is_deferred_in_doubt_or_from_a_line_that_the_change_added() {
    for (line, said) in [(20, "(old?)"), (22, "(old?) (unsure)")] {
        let shop = Shop::new();
        shop.pr.thread("maintainer", "sum.py", line, &format!("{SIGN} {said}"));
        assert_eq!(outcomes(&shop.ends("--dry-run --with-model", 0, "dry-run")), ["to-fix"]);
    }
    let shop = Shop::new();
    shop.pr.thread("maintainer", "sum.py", 22, "It loses data. (old) (defect)");
    let result = shop.ends("--dry-run --with-model", 0, "dry-run");
    assert_eq!(outcomes(&result), ["to-defer"]);
    assert!(result["advisories"][0]["text"].as_str().unwrap().contains("It loses data"));
}

#[test]
fn deferred_work_is_done_though_the_merge_comes_first() {
    let shop = Shop::new();
    shop.pr.thread("maintainer", "sum.py", 22, "Turn `v22 = 22` into `v22 = 0` (old)");
    shop.github.require_check("build");
    shop.ends("--yes --with-model --timeout 1ms", 3, "timeout");
    shop.pr.merge();
    assert!(Ran::of(&mut shop.command("--with-model")).exits(0).stderr.contains("sh check.sh"));
    shop.ends("--yes --with-model", 0, "merged");
    let branch = shop.repo.git(&["branch", "--list", "peerage/*", "--format=%(refname:short)"]);
    assert!(shop.repo.git(&["show", &format!("{branch}:sum.py")]).contains("v22 = 0"));
    assert_eq!(shop.effects().0, 0);
}

//! What the result says beside its status.

use testkit::github::Event;

use super::*;

#[test]
fn a_timeout_gives_the_last_look() {
    let shop = Shop::new();
    shop.github.require_check("build");
    shop.github.set_check(&shop.pr.head(), "lint", "success");
    let args = "--yes --reviewer copilot --timeout 1ms";
    let result = shop.ends(args, 3, "timeout");
    let checks =
        json!([{ "name": "lint", "status": "passed" }, { "name": "build", "status": "missing" }]);
    assert_eq!((&result["checks"], &result["review"]), (&checks, &json!("not-requested")));
    let text = Ran::of(&mut shop.command(args)).exits(3).stdout;
    assert!(text.contains("- `build`: missing\n- 1 passed") && text.contains("(build)"), "{text}");
    assert_eq!(shop.effects(), (0, vec![]));
}

#[test]
fn ready_says_what_it_does_not_cover() {
    let shop = Shop::new();
    assert_eq!(shop.ends("--yes --timeout 1ms", 0, "ready")["notes"], json!([]));

    shop.repo.commit("Not yet pushed", &[("mine.py", "a = 1\n")]);
    shop.pr.set_draft(true);
    let asked = shop.pr.review("maintainer", Event::RequestChanges, "See above.", &[]);
    let result = shop.ends("--yes --with-model", 0, "ready");
    for words in ["commits that the pull request lacks", "a draft", "requested by maintainer"] {
        assert!(notes(&result, words), "{words}: {result:#}");
    }

    shop.pr.dismiss(asked);
    move_base(&shop, &[(".peerage.toml", "")]);
    let result = shop.ends("--yes", 0, "ready");
    assert!(notes(&result, "no gates") && !notes(&result, "requested by"), "{result:#}");
    assert_eq!(shop.effects().0, 1);
}

#[test]
fn a_review_that_is_asked_for_is_requested_though_something_is_blocked() {
    let shop = Shop::new();
    shop.github.copilot(|_, _| (NO_COMMENTS.into(), vec![]));
    shop.pr.thread("maintainer", "sum.py", 20, "Why?");
    shop.ends("--yes --reviewer copilot --review-again", 4, "blocked");
    assert_eq!(shop.effects(), (0, vec!["request".into()]));
    Ran::of(&mut shop.command("--yes --review-again")).fails(2, "nobody to ask");
}

#[test]
fn a_pass_does_not_outlive_its_limit() {
    let shop = Shop::new();
    shop.repo.git(&["branch", "stable", "main"]);
    shop.pr.retarget(&shop.repo, "stable");
    let allow = |percent: u32| {
        let gate = "command = 'wc -c < sum.py'\nfigure = '([0-9]+)'";
        let toml = format!("[[resolve.performance_gates]]\n{gate}\nmax_growth_percent = {percent}");
        move_base(&shop, &[(".peerage.toml", &toml)]);
    };
    allow(50);
    shop.ends("--yes", 0, "ready");
    allow(0);
    assert_eq!(shop.ends("--yes", 4, "blocked")["gates"][0]["passed"], false);
    assert_eq!(shop.effects(), (0, vec![]));
}

//! `respond` and `resolve`, whose replies the author has to post.

use std::fs;

use super::*;
use crate::resolving::together::{SIGN, finding_in};
use crate::resolving::{outcomes, script};
use crate::responding::{assessor, column};

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn respond_leaves_each_reply_in_the_report_and_drafts_it_once() {
    const REPLY: &str = "> Right, sum.py:20 subtracts it.";
    let site = Site::new();
    let model = assessor(
        |prompt| json!({ "follow_up": prompt.contains("refunds?").then_some("question") }),
    );
    let open = site.pr.thread(&site.reviewer, "sum.py", 20, "Is the sign right?");
    let settled = site.pr.thread(&site.reviewer, "copy.py", 20, "And here?");
    site.pr.resolve(&site.reviewer, settled);
    let respond = |args: &str| {
        let response =
            site.json(&site.author, &format!("respond 1 {} {args}", model_flags(&model)), 0);
        let report = fs::read_to_string(site.repo.path().join("pr-1-review.md")).unwrap();
        assert_eq!(
            (&response["status"], &response["posting"]),
            (&json!("PASS"), &json!("not-posted"))
        );
        (column(&response, "comments", "disposition"), report)
    };

    // A draft hands nothing over.
    respond("");
    for disposition in ["reply-ready", "skipped-already-replied"] {
        let (dispositions, report) = respond("--post");
        assert_eq!(dispositions, [disposition, "skipped-resolved"]);
        assert!(report.contains(REPLY) && report.contains("Gitea has no API to reply"), "{report}");
    }
    assert_eq!((site.pr.code_comments().len(), site.pr.comments().len()), (2, 0));

    site.pr.reply(&site.reviewer, open, "What about refunds?");
    assert_eq!(respond("--post").0[0], "follow-up-ready");
    site.pr.reply(&site.author, open, "They are next.");
    let (dispositions, report) = respond("--post");
    assert_eq!(dispositions[0], "skipped-already-replied");
    assert!(!report.contains(REPLY) && report.contains("you replied at"), "{report}");
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn resolve_pushes_to_the_fork_and_is_ready_though_the_threads_stay_open() {
    let (site, model) = (Site::new(), ScriptedModel::start(script));
    let Site { pr, author, reviewer, .. } = &site;
    pr.thread(reviewer, "sum.py", 21, "```suggestion\nv21 = 0\n```");
    pr.thread(reviewer, "sum.py", 20, "Turn `- tax` into `+ tax`");
    let doubt = pr.thread(reviewer, "sum.py", 19, "Perhaps negate this? (wrong)");
    pr.base.require_check("ci / *");
    let resolve = |timeout: &str, code, status: &str| {
        let flags =
            format!("--yes --gate true --poll 50ms --timeout {timeout} {}", model_flags(&model));
        let result = site.json(author, &format!("resolve {flags}"), code);
        assert_eq!(result["status"], status, "{result:#}");
        result
    };

    resolve("200ms", 3, "timeout");
    assert_eq!(site.repo.git(&["rev-parse", "HEAD"]), pr.head());
    let fixed = source("total = price + tax").replace("v21 = 21", "v21 = 0");
    assert_eq!(site.repo.git(&["show", "HEAD:sum.py"]), fixed.trim_end());
    pr.base.set_status(&pr.head(), "ci / test (pull_request)", "success");
    let result = resolve("60s", 0, "ready");
    assert_eq!(outcomes(&result), ["fixed", "fixed", "explained"]);
    let by_hand = |result: &Value| {
        items(result, "notes").filter(|it| it.to_string().contains("no API to reply")).count()
    };
    assert_eq!(by_hand(&result), 3);
    assert!(pr.body().starts_with("Totals left it out.") && pr.body().contains("meant to be so"));

    // The reply that the author copies into its thread is no new request.
    pr.reply(author, doubt, "It is meant to be so.");
    let again = resolve("60s", 0, "ready");
    assert_eq!(
        (&again["items"], &again["cycles"], by_hand(&again)),
        (&result["items"], &json!(1), 2)
    );
    let response = site.json(author, "respond 1", 0);
    assert_eq!(column(&response, "comments", "disposition"), ["skipped-already-replied"; 3]);

    pr.reply(reviewer, doubt, "I insist. (wrong) (demand)");
    resolve("60s", 4, "blocked");
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn resolve_applies_no_suggestion_in_doubt_and_asks_for_no_copilot() {
    let site = Site::new();
    let (head, stranger) = (site.pr.head(), Gitea::connect().user("stranger"));
    site.pr.thread(&stranger, "sum.py", 19, "```suggestion\nv19 = 0\n```");
    site.pr.thread(&site.reviewer, "sum.py", 21, "```suggestion\ntotal = 0\nv21 = 0\n```");
    let result = site.json(&site.author, "resolve 1 --yes --gate true", 4);
    assert_eq!((outcomes(&result), site.pr.head()), (vec!["blocked"; 2], head));
    let mut with_copilot = site.command(&site.author, "resolve 1 --yes --reviewer copilot");
    Ran::of(&mut with_copilot).fails(2, "Gitea has no Copilot");
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn the_panel_finds_a_bug_resolve_fixes_it_and_the_panel_says_so() {
    let (site, finder, fixer) = (Site::new(), finding_in(SUM, SIGN), ScriptedModel::start(script));
    site.push(&[("copy.py", &source("total = price"))]);
    let panel = || {
        site.json(
            &site.reviewer,
            &format!("panel 1 --post --only bugs {}", model_flags(&finder)),
            0,
        );
        body(&site.pr.comments()[0])
    };
    assert!(panel().contains("The total is wrong"));
    let resolve = format!("resolve --yes --gate true --poll 50ms {}", model_flags(&fixer));
    assert_eq!(outcomes(&site.json(&site.author, &resolve, 0)), ["fixed"]);
    site.pr.settle(&site.repo);
    assert!(panel().contains("0 new, 1 fixed"));
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn a_thread_stays_open_until_the_fix_that_respond_promised_is_made() {
    let (site, model) = (Site::new(), ScriptedModel::start(script));
    // Gitea quotes no code for a comment outside the diff.
    site.pr.thread(&site.reviewer, "sum.py", 2, SIGN);
    let run = |args: &str| site.json(&site.author, &format!("{args} {}", model_flags(&model)), 0);
    run("respond --post");
    assert!(!model.calls()[0].prompt.contains("since changed"));
    let rehearsal = run("resolve --dry-run");
    assert!(outcomes(&rehearsal) == ["to-fix"] && !rehearsal.to_string().contains("resolve it"));
    let result = run("resolve --yes --gate true --poll 50ms");
    assert!(
        result["notes"].to_string().contains("and resolve it:\\nfixed - Use + tax"),
        "{result:#}"
    );
}

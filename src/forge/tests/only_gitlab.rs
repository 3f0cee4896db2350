//! What only GitLab has to get right.

use super::*;

#[test]
fn it_believes_only_its_own_record_of_an_approval() {
    let (world, gitlab, mr) = World::on_gitlab();
    let states = || world.pull().reviews.iter().map(|it| it.state).collect_vec();
    gitlab.user("other");
    mr.comment("other", &format!("<!-- peerage:review v1 APPROVE {} -->", mr.head()));
    mr.request_changes("reviewer");
    assert_eq!(states(), [ReviewState::Dismissed, ReviewState::ChangesRequested]);
    mr.approve("reviewer");
    assert_eq!(states().last(), Some(&ReviewState::Approved));
}

#[test]
fn it_approves_only_the_commit_that_was_reviewed() {
    let (world, _gitlab, mr) = World::on_gitlab();
    let (commit, body) = (&mr.head(), &"Read.".into());
    world.push(&text("newer"));
    let stale = Submission { commit, verdict: Verdict::Approve, body, comments: &[] };
    assert!(world.forge(&world.reviewer).submit_review(world.number, &stale).is_err());
    assert!(mr.approvers().is_empty());
    mr.approve("reviewer");
    assert!(world.forge(&world.reviewer).submit_review(world.number, &stale).is_err());
    assert!(mr.notes().is_empty());
}

#[test]
fn it_gives_the_log_of_a_job_that_failed_in_a_fork() {
    let (world, gitlab, mr) = World::on_gitlab();
    let log = "\u{1b}[31mexpected 4, got 0\u{1b}[0m\nERROR: Job failed: exit code 1\nCleaning up";
    gitlab.set_job(&mr.head(), "test", "failed", log);
    let forge = world.forge(&world.author);
    let [check] = &forge.checks(&forge.pull(world.number).unwrap().head).unwrap()[..] else {
        panic!()
    };
    assert!(
        forge
            .failure_log(check)
            .ends_with("Log:\nexpected 4, got 0\nERROR: Job failed: exit code 1")
    );
}

#[test]
fn it_does_not_pass_a_required_pipeline_that_was_skipped() {
    let (world, gitlab, mr) = World::on_gitlab();
    gitlab.require_pipeline();
    gitlab.set_job(&mr.head(), "test", "skipped", "");
    let forge = world.forge(&world.author);
    let checks = forge.checks(&forge.pull(world.number).unwrap().head).unwrap();
    assert!(checks.iter().any(|it| it.state == CheckState::Awaiting), "{checks:?}");
}

#[test]
fn a_line_that_it_refuses_leaves_no_half_of_a_review() {
    let (world, gitlab, mr) = World::on_gitlab();
    gitlab.fail_write(1, testkit::gitlab::Fault::RefusedLine);
    let comments = [on_line(Side::New, 10, "One."), on_line(Side::New, 11, "Two.")];
    let sent = submit(&world, &*world.forge(&world.reviewer), Verdict::Comment, &comments);
    assert!(matches!(sent, Err(Error::BadAnchor(_))) && mr.notes().is_empty(), "{sent:?}");
}

fn checks(world: &World) -> Vec<(String, CheckState)> {
    let forge = world.forge(&world.author);
    let checks = forge.checks(&forge.pull(world.number).unwrap().head).unwrap();
    checks.into_iter().map(|it| (it.name.to_string(), it.state)).collect()
}

#[test]
fn the_checks_are_those_of_the_branch_and_of_a_merge_of_this_very_head() {
    let (world, gitlab, mr) = World::on_gitlab();
    gitlab.set_job(&mr.head(), "lint", "failed", "");
    mr.set_merged_job("test", "success");
    let both = [("lint".into(), CheckState::Failed), ("test".into(), CheckState::Passed)];
    assert_eq!(checks(&world), both);
    world.push(&text("newer"));
    assert_eq!(checks(&world), []);
}

#[test]
fn a_job_that_starts_a_pipeline_has_the_log_of_what_failed_there() {
    let (world, gitlab, mr) = World::on_gitlab();
    let [api, web] = ["api", "web"].map(|name| gitlab.set_job(&mr.head(), name, "failed", ""));
    gitlab.set_child_job(api, "test", "failed", "no such table");
    gitlab.set_child_job(api, "lint", "success", "all clean");
    let browsers = gitlab.set_child_job(web, "browsers", "failed", "");
    gitlab.set_child_job(browsers, "firefox", "failed", "no such button");
    let forge = world.forge(&world.author);
    let checks = forge.checks(&forge.pull(world.number).unwrap().head).unwrap();
    let logs = checks.iter().map(|it| forge.failure_log(it).to_string()).collect_vec();
    assert_eq!(logs, ["Log:\nno such table", "Log:\nno such button"]);
}

#[test]
fn a_request_for_changes_is_one_review_whether_or_not_the_server_can_record_it() {
    for objections in [vec!["reviewer"], vec![]] {
        let (world, gitlab, mr) = World::on_gitlab();
        if objections.is_empty() {
            gitlab.lose_mutations();
        }
        submit(&world, &*world.forge(&world.reviewer), Verdict::RequestChanges, &[]).unwrap();
        let states = world.pull().reviews.iter().map(|it| it.state).collect_vec();
        assert_eq!(states, [ReviewState::ChangesRequested]);
        assert_eq!(mr.objections(), objections);
    }
}

#[test]
fn changes_are_requested_only_where_no_request_stands_and_a_failure_is_not_passed_over() {
    let (world, gitlab, mr) = World::on_gitlab();
    let object = || submit(&world, &*world.forge(&world.reviewer), Verdict::RequestChanges, &[]);
    mr.request_changes("reviewer");
    mr.set_reviewer("reviewer", true);
    gitlab.fail_write(0, testkit::gitlab::Fault::Status(502));
    assert!(matches!(object(), Err(Error::Uncertain(_))) && mr.notes().is_empty());
    object().unwrap();
    object().unwrap();
    assert_eq!(mr.objections().len(), 2);

    mr.request_changes("reviewer");
    mr.set_reviewer("reviewer", false);
    object().unwrap();
    assert_eq!(mr.objections().len(), 3);
}

#[test]
fn a_reply_makes_a_thread_of_a_comment_unless_that_is_a_command() {
    let (world, _gitlab, mr) = World::on_gitlab();
    let roots = ["Rename it.", "/peerage help"].map(|it| mr.comment("reviewer", it));
    let counts = || {
        let pull = world.pull();
        assert!(pull.threads.iter().all(|it| it.path.is_none()));
        (pull.threads.len(), pull.comments.len())
    };
    assert_eq!(counts(), (0, 2));
    for root in roots {
        mr.reply("author", root, "It is public.");
    }
    assert_eq!(counts(), (1, 2));
    roots.into_iter().for_each(|root| mr.resolve("reviewer", root));
    assert_eq!(counts(), (1, 1));
    assert!(world.pull().threads[0].is_resolved);
}

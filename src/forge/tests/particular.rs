//! What only one forge has to get right.

use serde_json::json;

use super::*;

#[test]
fn gitlab_believes_only_its_own_record_of_an_approval() {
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
fn gitlab_approves_only_the_commit_that_was_reviewed() {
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
fn gitlab_gives_the_log_of_a_job_that_failed_in_a_fork() {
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
fn a_newer_gitea_is_asked_to_reply_and_to_resolve() {
    use testkit::http::{Response, Server};

    for (version, is_newer) in [("1.27.0", true), ("1.26.2", false), ("27.0.1+gitea-1.22.0", false)]
    {
        let server = Server::start(move |request| match (&*request.method, &*request.path) {
            ("GET", "/api/v1/version") => Response::json(200, &json!({ "version": version })),
            ("POST", "/api/v1/repos/a/b/pulls/1/comments/7/replies") => {
                Response::json(201, &json!({ "html_url": "there" }))
            }
            ("POST", "/api/v1/repos/a/b/pulls/comments/7/resolve") => Response::empty(204),
            _ => Response::empty(404),
        });
        let (site, folder) = (Site::gitea(&server.url()).unwrap(), testkit::Repo::new());
        let cache = std::sync::Arc::new(crate::support::state::FileStore::new(
            &folder.scratch("cache"),
            "",
        ));
        let login =
            Login::new(&site, Token::new("any".into()), &Default::default(), cache).unwrap();
        let forge = login.open(&Repository::named(&site, "a/b").unwrap(), RetryPolicy::Once);
        let refusal = |it| (!is_newer).then_some(Error::Unsupported(ForgeKind::Gitea, it));
        assert_eq!(forge.reply(1, 7, &"Yes.".into()).err(), refusal(Capability::Reply));
        assert_eq!(forge.resolve("1/7").err(), refusal(Capability::Resolve));
    }
}

#[test]
fn gitlab_does_not_pass_a_required_pipeline_that_was_skipped() {
    let (world, gitlab, mr) = World::on_gitlab();
    gitlab.require_pipeline();
    gitlab.set_job(&mr.head(), "test", "skipped", "");
    let forge = world.forge(&world.author);
    let checks = forge.checks(&forge.pull(world.number).unwrap().head).unwrap();
    assert!(checks.iter().any(|it| it.state == CheckState::Awaiting), "{checks:?}");
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn a_gitea_team_that_only_reads_never_passes_for_writers() {
    let (world, gitea) = (World::gitea(), testkit::gitea::Gitea::connect());
    let [owner, bot, writer, reader] =
        ["owner", "bot", "writer", "reader"].map(|it| gitea.user(it));
    let name = format!("org-{}", owner.login);
    owner.api("POST", "/orgs", json!({ "username": name }));
    owner.api("POST", &format!("/orgs/{name}/repos"), json!({ "name": "shop" }));
    let add_team = |access: &str, members: &[&str]| {
        let units = json!({ "repo.code": access, "repo.issues": access, "repo.pulls": access });
        let team = json!({
            "name": access, "permission": access, "units_map": units, "includes_all_repositories": true,
        });
        let id = &owner.api("POST", &format!("/orgs/{name}/teams"), team)["id"];
        for login in members {
            owner.api("PUT", &format!("/teams/{id}/members/{login}"), json!(null));
        }
    };
    let repository = Repository::named(&world.repository.site, &format!("{name}/shop")).unwrap();
    let can_write = |login: &str| world.open(&repository, &bot.token).can_write(login);

    add_team("write", &[&bot.login, &writer.login]);
    assert_eq!([can_write(&writer.login), can_write(&reader.login)], [Ok(true), Ok(false)]);
    add_team("read", &[&reader.login]);
    assert_ne!(can_write(&reader.login), Ok(true));
}

#[test]
fn a_line_that_gitlab_refuses_leaves_no_half_of_a_review() {
    let (world, gitlab, mr) = World::on_gitlab();
    gitlab.fail_write(1, testkit::gitlab::Fault::RefusedLine);
    let comments = [on_line(Side::New, 10, "One."), on_line(Side::New, 11, "Two.")];
    let sent = submit(&world, &*world.forge(&world.reviewer), Verdict::Comment, &comments);
    assert!(matches!(sent, Err(Error::BadAnchor(_))) && mr.notes().is_empty(), "{sent:?}");
}

#[test]
fn on_gitlab_a_resolved_thread_on_no_code_asks_for_nothing() {
    let (world, _gitlab, mr) = World::on_gitlab();
    let request = mr.comment("reviewer", "Rename it.");
    mr.reply("author", request, "It is public.");
    assert_eq!(world.pull().comments.len(), 2);
    mr.resolve("reviewer", request);
    assert!(world.pull().comments.is_empty());
}

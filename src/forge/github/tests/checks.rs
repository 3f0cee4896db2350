//! What a resolver reads: the state of a branch, its checks, and why one failed.

use testkit::github::{CI_JOB, COPILOT};

use super::*;
use crate::repo::change::CheckState::{self, Awaiting, Failed, Passed, Pending};
use crate::support::redact::testing::github_token;

fn checks(scene: &ForgeFixture) -> Vec<Check> {
    scene.reviewer().checks(&Oid::parse(&scene.pull.head()).unwrap()).unwrap()
}

fn states(scene: &ForgeFixture) -> Vec<(String, CheckState)> {
    checks(scene).into_iter().map(|check| (check.name.into(), check.state)).collect()
}

fn failure_log(scene: &ForgeFixture) -> Redacted {
    scene.reviewer().failure_log(&checks(scene)[0])
}

#[test]
fn a_poll_takes_two_requests_and_tells_of_fork_conflict_and_copilot() {
    let scene = ForgeFixture::new();
    let ForgeFixture { repo, github, .. } = &scene;
    let pull = github.open_pull_from_fork(repo, "stranger", "From afar", "");
    let client = scene.reviewer();
    let calm = client.pull(pull.number).unwrap();
    client.checks(&calm.head).unwrap();
    assert_eq!(github.requests().len(), 2);
    assert_eq!(calm.head_repository.as_deref(), Some("stranger/widgets"));
    assert_eq!(calm.head_default_branch.as_deref(), Some("main"));
    assert!(!calm.has_conflict && !calm.is_review_requested());

    pull.request_review(COPILOT);
    repo.git(&["checkout", "main"]);
    repo.commit("Clash", &[("a.txt", "other\n")]);
    github.push_branch(repo, "main");
    let stormy = client.pull(pull.number).unwrap();
    assert!(stormy.has_conflict && stormy.is_review_requested());
    assert_eq!(client.open_pulls(), Ok(vec![(2, "From afar".into()), (1, "Title".into())]));
}

#[test]
fn copilot_is_known_by_every_login_and_the_coding_agent_is_not() {
    let scene = ForgeFixture::new();
    scene.pull.thread(COPILOT, "a.txt", 1, "Hm.");
    scene.pull.thread("copilot-swe-agent[bot]", "a.txt", 1, "Done.");
    let whole = scene.reviewer().pull(1);
    scene.github.fail(On::graphql("query Pull").always(), Fault::Partial("reviewThreads"));
    for pull in [whole, scene.reviewer().pull_best_effort(1)] {
        let authors = pull.unwrap().threads.into_iter().filter_map(|thread| thread.root.author);
        assert!(
            authors
                .map(|it| (it.is_bot(), it.is_built_in_reviewer()))
                .eq([(true, true), (true, false)])
        );
    }
}

#[test]
fn a_job_is_replaced_only_by_one_of_the_same_workflow_and_event() {
    let scene = ForgeFixture::new();
    let job = |workflow, event, state| {
        scene.github.set_job(&scene.pull.head(), workflow, event, "test", state);
        checks(&scene).iter().filter(|check| check.state == Failed).count()
    };
    assert_eq!(job("Linux", "push", "failure"), 1);
    assert_eq!(job("macOS", "push", "success"), 1);
    assert_eq!(job("Linux", "pull_request", "success"), 1);
    assert_eq!(job("Linux", "push", "success"), 0);
    assert_eq!(checks(&scene).len(), 3);
}

#[test]
fn a_workflow_without_jobs_counts_until_a_later_run_replaces_it() {
    let scene = ForgeFixture::new();
    let (github, head) = (&scene.github, scene.pull.head());
    (0..110).for_each(|_| github.set_workflow(&head, "CI", "skipped"));
    assert_eq!(states(&scene), []);
    for (state, read) in
        [("queued", Pending), ("startup_failure", Failed), ("action_required", Awaiting)]
    {
        github.set_workflow(&head, "CI", state);
        assert_eq!(states(&scene), [("CI".into(), read)]);
    }
    github.set_job(&head, "CI", "pull_request", "test", "success");
    assert_eq!(states(&scene), [("test".into(), Passed)]);
}

#[test]
fn required_checks_and_write_access_are_read_where_the_token_may() {
    let scene = ForgeFixture::new();
    let (github, client) = (&scene.github, scene.reviewer());
    assert_eq!(client.required_checks("main"), Ok(Vec::new()));
    scene.repo.git(&["branch", "release/1", "main"]);
    github.push_branch(&scene.repo, "release/1");
    github.require_check("test");
    github.require_check_by_ruleset("lint");
    assert_eq!(client.required_checks("release/1").unwrap(), ["lint", "test"]);
    github.fail(On::get("/rules/"), Fault::Forbidden);
    assert_eq!(client.required_checks("main").unwrap(), ["test"]);

    assert_eq!(["author", "stranger"].map(|it| client.can_write(it)), [Ok(true), Ok(false)]);
    let outsider = scene.client(github.outsider("stranger"));
    assert!(matches!(outsider.can_write("author"), Err(Error::Forbidden(_))));
}

#[test]
fn ci_runs_on_the_heads_files_and_its_failure_is_told_plainly() {
    let scene = ForgeFixture::new();
    scene.github.ci(|_, files| Err(std::fs::read_to_string(files.join("a.txt")).unwrap()));
    let run = |state| vec![(CI_JOB.to_owned(), state)];
    assert_eq!([(); 3].map(|()| states(&scene)), [vec![], run(Pending), run(Failed)]);
    scene.github.annotate(checks(&scene)[0].id.unwrap(), "a.txt", 2, "Not two.");
    insta::assert_snapshot!(failure_log(&scene), @r"
    test: failure

    Annotations:
    a.txt:2: Not two.

    Log:
    Run the tests
    one
    two
    ##[error]Process completed with exit code 1.
    ");
}

#[test]
fn of_a_long_log_the_end_is_kept_without_secrets() {
    let scene = ForgeFixture::new();
    let id = scene.github.set_check(&scene.pull.head(), "test", "failure");
    let (noise, token) = (format!("{}\r\n", "é ".repeat(300)).repeat(1000), github_token(1));
    scene.github.set_log(id, &format!("The start\r\n{noise}With {token}\r\nThe end"));
    let told = failure_log(&scene);
    assert!(
        told.ends_with("\nThe end") && told.has_mask() && !told.contains("The start"),
        "{told}"
    );
    assert!(told.len() <= 16 << 10);
}

#[test]
fn a_log_that_cannot_be_had_is_said_to_be_missing() {
    let scene = ForgeFixture::new();
    scene.github.set_check(&scene.pull.head(), "test", "failure");
    assert!(failure_log(&scene).ends_with("Log: not available, as the forge has none"));
    let to = |url: &str| Fault::Reply(Response::empty(302).header("location", url));
    let storage = |response: Response| Server::start(move |_| response.clone());
    let (expired, endless) = (storage(Response::empty(410)), storage(Response::Endless));
    for (fault, words) in [
        (Fault::Forbidden, "needs to read checks and actions"),
        (to(&expired.url()), "status 410"),
        (to(&expired.url().replace("http", "ftp")), "safe to follow"),
        (to(&endless.url()), "too long to read"),
    ] {
        scene.github.fail(On::get("/logs"), fault);
        let told = failure_log(&scene);
        assert!(told.contains(words), "{told}");
    }
}

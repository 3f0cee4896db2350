//! Readings that the forge answers only in part, and the small ones.

use super::*;
use crate::repo::change::CheckState::{Awaiting, Failed, Passed, Pending};

fn login(pull: Result<PullRequest, Error>) -> Option<String> {
    pull.unwrap().viewer.map(|viewer| viewer.login)
}

#[test]
fn an_identity_that_graphql_withholds_comes_from_rest_or_from_the_user() {
    let scene = ForgeFixture::new();
    scene.github.fail(On::graphql("viewer @").always(), Fault::Partial("viewer"));
    let person = scene.assuming("other", scene.github.user("reviewer"));
    assert_eq!(login(person.pull(1)).as_deref(), Some("reviewer"));

    let (app, before) = (scene.client(scene.github.app("lint")), scene.github.requests().len());
    assert_eq!((login(app.pull(1)), login(app.pull(1))), (None, None));
    assert_eq!(scene.github.requests().len() - before, 3, "REST is asked once");
    let pull = scene.assuming("@Author", scene.github.app("lint")).pull(1).unwrap();
    assert!(pull.is_viewer(&pull.author));
}

#[test]
fn an_error_on_the_viewer_may_void_the_answer_and_does_not_undo_what_was_known() {
    let scene = ForgeFixture::new();
    let app = scene.client(scene.github.app("lint"));
    app.pull(1).unwrap();
    let void = json!({ "data": null, "errors": [{ "type": "FORBIDDEN", "path": ["viewer"] }] });
    scene.github.fail(On::any(), Fault::Reply(Response::json(200, &void)));
    assert_eq!(login(app.pull(1)).as_deref(), Some("lint[bot]"));
}

#[test]
fn threads_that_are_out_of_reach_are_rebuilt_from_their_comments() {
    let scene = ForgeFixture::new();
    let ForgeFixture { repo, github, pull } = &scene;
    let long = pull.thread(GHOST, "a.txt", 1, "Long.");
    pull.thread("other", "a.txt", 2, "Soon outdated.");
    pull.file_thread("lint[bot]", "a.txt", "All of it.");
    let rootless = pull.thread("other", "a.txt", 1, "Soon gone.");
    rootless.reply("author", "Left.");
    rootless.reply("other", "Left too.");
    rootless.delete_root();
    (0..110).for_each(|n| _ = long.reply("author", &n.to_string()));
    repo.commit("Go on", &[("a.txt", "one\nthree\n")]);
    pull.push(repo);
    pull.review("reviewer", Event::Pending, "Draft.", &[Inline::new("a.txt", 1, "Unsent.")]);

    let client = scene.reviewer();
    let gaps = |pull: &PullRequest| pull.threads.iter().map(|it| it.gap).collect::<Vec<_>>();
    let whole = client.pull_best_effort(1).unwrap();
    assert_eq!(gaps(&whole), [None, None, None, Some(Gap::NoRoot)]);
    assert!(matches!(&whole.limitations[..], [only] if only.contains(&rootless.url())));

    github.fail(On::graphql("query Pull").always(), Fault::Partial("reviewThreads"));
    let limited = client.pull_best_effort(1).unwrap();
    let unknown = Some(Gap::NoResolution);
    assert_eq!(gaps(&limited), [unknown, unknown, unknown, Some(Gap::NoRoot)]);
    assert_eq!(limited.limitations.len(), 2);
    for (rebuilt, whole) in limited.threads.into_iter().zip(whole.threads) {
        let Thread { id, gap, can_resolve, .. } = whole.clone();
        let rebuilt = Thread { id, gap, can_resolve, ..rebuilt };
        assert_eq!(format!("{rebuilt:?}"), format!("{whole:?}"));
    }
}

#[test]
fn a_reading_at_best_is_tried_again_before_it_settles_for_less() {
    let scene = ForgeFixture::new();
    scene.github.fail(On::graphql("query Pull").times(3), Fault::Partial("reviewThreads"));
    assert!(scene.reviewer().pull_best_effort(1).unwrap().limitations.is_empty());
}

#[test]
fn a_list_that_neither_route_reads_to_its_end_is_an_error() {
    let scene = ForgeFixture::new();
    scene.pull.thread("other", "a.txt", 1, "Why?");
    // Once with the extras, and once without.
    scene.github.fail(On::graphql("query Pull").times(2), Fault::Forbidden);
    scene.github.fail(On::get("/comments").skip(1), Fault::Forbidden);
    assert!(matches!(scene.reviewer().pull_best_effort(1), Err(Error::Forbidden(_))));
}

#[test]
fn one_thread_is_read_in_one_request_unless_it_is_long() {
    let scene = ForgeFixture::new();
    let (client, thread) = (scene.reviewer(), scene.pull.thread("other", "a.txt", 1, "Why?"));
    thread.resolve("author");
    assert!(client.thread(&thread.node_id()).unwrap().unwrap().is_resolved);
    assert_eq!(scene.github.requests().len(), 1);
    let last = (0..120).fold(0, |_, _| thread.reply("author", "More."));
    let read = client.thread(&thread.node_id()).unwrap().unwrap();
    assert_eq!((read.replies.len(), read.last().id), (120, last));
    assert!(client.thread("PRRT_gone").unwrap().is_none());
}

#[test]
fn checks_are_the_newest_of_each_name_at_exactly_that_commit() {
    let scene = ForgeFixture::new();
    let (github, client, head) = (&scene.github, scene.reviewer(), scene.pull.head());
    let at = |commit: &str| client.checks(&Oid::parse(commit).unwrap());
    github.set_check(&scene.repo.git(&["rev-parse", "main"]), "base", "failure");
    assert_eq!(at(&head), Ok(Vec::new()));
    assert!(matches!(at(&"1".repeat(40)), Err(Error::NotFound(_))));

    (0..120).for_each(|_| _ = github.set_check(&head, "success", "failure"));
    let runs = [
        ("action_required", Awaiting),
        ("cancelled", Failed),
        ("in_progress", Pending),
        ("neutral", Passed),
        ("novel", Failed),
        ("skipped", Passed),
        ("success", Passed),
        ("waiting", Awaiting),
    ];
    let ids = runs.map(|(state, _)| Some(github.set_check(&head, state, state)));
    github.set_status(&head, "pending", "success");
    let statuses =
        [("error", Failed), ("novel", Failed), ("pending", Pending), ("success", Passed)];
    statuses.iter().for_each(|(state, _)| github.set_status(&head, state, state));

    let all = at(&head).unwrap();
    let read = |is_run: bool| {
        let of_kind = all.iter().filter(|check| check.id.is_some() == is_run);
        of_kind.map(|check| (&*check.name, check.state)).collect::<Vec<_>>()
    };
    assert_eq!((read(true), read(false)), (runs.to_vec(), statuses.to_vec()));
    assert_eq!((all[0].id, &*all[0].summary), (ids[0], "action_required: action_required"));
}

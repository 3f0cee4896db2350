//! Several processes on one database, and processes that stop.

use testkit::github::On;

use super::*;

#[test]
fn a_push_during_a_review_waits_for_it_on_every_machine() {
    let scene = ForgeFixture::new();
    let (one, other) = (scene.serve(), scene.serve());
    scene.begin_review(&one);
    assert_eq!(other.deliver(&scene.push("count.py")), 202);
    eventually("its job has waited", || {
        one.attempts("postponed") + other.attempts("postponed") > 1
    });
    assert_eq!(scene.mood.asked.load(SeqCst), 1);

    scene.mood.is_thinking.store(false, SeqCst);
    one.settle();
    assert!(is_one_new_comment(&scene.github.take_writes()));
    scene.comment();
}

#[test]
fn a_job_is_stored_once_it_is_acknowledged() {
    let scene = ForgeFixture::new();
    assert_eq!(scene.serve().deliver(&scene.pull.event("opened")), 202);
    scene.serve().settle();
    assert!(is_one_new_comment(&scene.github.take_writes()));
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_killed_workers_job_is_taken_up_without_paying_again() {
    let scene = ForgeFixture::new();
    let service = scene.serve();
    scene.github.fail(On::post("/comments"), testkit::github::Fault::Dropped);
    let held = scene.github.hold(On::post("/comments"));
    assert_eq!(service.deliver(&scene.pull.event("opened")), 202);
    held.await_arrival();
    drop(service);
    drop(held);
    let calls = scene.model.calls().len();

    scene.serve().settle();
    assert!(is_one_new_comment(&scene.github.take_writes()));
    assert_eq!(scene.model.calls().len(), calls);
}

#[test]
fn sigterm_lets_a_short_review_end_and_hands_a_long_one_back() {
    let scene = ForgeFixture::new();
    let mut first = scene.serve();
    scene.begin_review(&first);
    assert_eq!(first.terminate().code(), Some(0));
    assert_eq!((&scene.job()["state"], &scene.job()["attempts"]), (&json!("waiting"), &json!(0)));

    let held = scene.github.hold(On::post("/comments"));
    scene.mood.is_thinking.store(false, SeqCst);
    let mut second = scene.serve();
    held.await_arrival();
    second.signal("TERM");
    second.logs("stopping");
    drop(held);
    assert_eq!(second.terminate().code(), Some(0));
    assert_eq!(scene.jobs("").exits(0).stdout, "Every job is done.\n");
    assert!(is_one_new_comment(&scene.github.take_writes()));
}

/// No forge can refuse a write from a holder whose lease has gone, so the write is made good.
#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_worker_that_was_paused_past_its_lease_does_not_have_the_last_word() {
    let scene = ForgeFixture::new();
    let sleeper = scene.serve();
    assert!(is_one_new_comment(&scene.writes_after(&sleeper, &scene.pull.event("opened"))));
    let held = scene.github.hold(On::patch("/comments/"));
    assert_eq!(sleeper.deliver(&scene.push("stale.py")), 202);
    held.await_arrival();
    // Paused within a transaction, it would hold SQLite's one lock.
    eventually("it is paused between transactions", || {
        sleeper.signal("STOP");
        let is_free = scene.jobs("retry").code == Some(0);
        if !is_free {
            sleeper.signal("CONT");
        }
        is_free
    });

    let other = scene.serve();
    assert!(is_one_edit(&scene.writes_after(&other, &scene.push("newest.py"))));
    drop(held);
    eventually("the stale write lands", || is_one_edit(&scene.github.take_writes()));
    sleeper.signal("CONT");
    eventually("it is made good", || is_one_edit(&scene.github.take_writes()));
    other.settle();
    scene.comment();
}

#[test]
fn the_same_change_in_another_repository_is_answered_afresh() {
    let (one, mut other) = (ForgeFixture::new(), ForgeFixture::new());
    assert!(is_one_new_comment(&one.writes_after(&one.serve(), &one.pull.event("opened"))));
    let calls = one.model.calls().len();

    other.database.clone_from(&one.database);
    let flags = format!("--database {} {}", one.database, model_flags(&one.model));
    let mut command = one.repo.peerage(&format!("serve --allow acme {flags}"));
    let service = Service::start(command.envs(other.github.env(&other.token)));
    assert!(is_one_new_comment(&other.writes_after(&service, &other.pull.event("opened"))));
    assert_eq!(one.model.calls().len(), 2 * calls);
}

#[test]
fn another_repositorys_issue_stays_out_of_the_review() {
    let scene = ForgeFixture::new();
    scene.pull.link_issue("Invoices lack a total", "");
    scene.pull.link_issue_of("acme/plans", "Buy the competitor", "");
    assert!(is_one_new_comment(&scene.writes_after(&scene.serve(), &scene.pull.event("opened"))));
    let was_told = |words| scene.model.calls().iter().any(|call| call.prompt.contains(words));
    assert!(was_told("Invoices lack a total") && !was_told("Buy the competitor"));
}

//! A fault at each write. An exhaustive run has every fault at every request.

use std::thread;

use testkit::github::Fault;

use super::*;

type InjectFault = fn(&PendingRun, On);

const FAULTS: [(&str, InjectFault); 6] = [
    ("a 500", |pending, on| fail(pending, on, Fault::Status(500))),
    ("a 502 once applied", |pending, on| fail(pending, on, Fault::AppliedThen502)),
    ("a dropped connection", |pending, on| fail(pending, on, Fault::Dropped)),
    ("a rate limit", |pending, on| fail(pending, on, Fault::PrimaryLimit(3600))),
    ("a kill before", |pending, on| {
        pending.stage.github.fail(on.clone(), Fault::Dropped);
        pending.kill(GitHub::before, on);
    }),
    ("a kill once applied", |pending, on| pending.kill(GitHub::after, on)),
];

fn fail(pending: &PendingRun, on: On, fault: Fault) {
    pending.stage.github.fail(on, fault);
    pending.run().ends_well_or_says_why();
}

fn sweep(prepare: fn() -> PendingRun, writes: usize, pushes: usize) {
    let clean = prepare();
    let earlier = clean.stage.github.requests().len();
    let expected = clean.finish();
    assert_eq!(expected.len(), writes + pushes, "{expected:#?}");
    let (kind, count) = match testkit::is_exhaustive() {
        true => (On::any(), clean.stage.github.requests().len() - earlier),
        false => (On::write(), writes),
    };
    let requests = (0..count).map(|nth| kind.clone().skip(nth));
    let pushes = (0..pushes).map(|nth| On::push().skip(nth));
    for (nth, on) in requests.chain(pushes).enumerate() {
        let due = if testkit::is_exhaustive() { FAULTS.len() } else { 1 };
        // Side by side, so that the product's pauses before a retry overlap.
        thread::scope(|scope| {
            for (name, inject) in FAULTS.into_iter().cycle().skip(nth + 1).take(due) {
                let case = thread::Builder::new().name(format!("{name} at {on:?}"));
                let (on, expected) = (on.clone(), &expected);
                let run = move || {
                    let pending = prepare();
                    inject(&pending, on);
                    assert_eq!(&pending.finish(), expected);
                };
                case.spawn_scoped(scope, run).unwrap();
            }
        });
    }
}

#[test]
fn panel_comments_once() {
    sweep(PendingRun::panel, 1, 0);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn review_makes_each_write_once() {
    sweep(PendingRun::review, 4, 0);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn the_bot_makes_each_write_once() {
    sweep(PendingRun::bot, 6, 0);
}

#[test]
fn respond_replies_once() {
    sweep(PendingRun::respond, 2, 0);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn resolve_pushes_and_writes_once() {
    sweep(PendingRun::resolve, 4, 1);
}

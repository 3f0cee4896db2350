//! A fault at each write. An exhaustive run has every fault at every request.

use std::thread;

use testkit::github::Fault;

use super::*;

type Mishap = fn(&Errand, On);

const MISHAPS: [(&str, Mishap); 6] = [
    ("a 500", |errand, on| fail(errand, on, Fault::Status(500))),
    ("a 502 once applied", |errand, on| fail(errand, on, Fault::AppliedThen502)),
    ("a dropped connection", |errand, on| fail(errand, on, Fault::Dropped)),
    ("a rate limit", |errand, on| fail(errand, on, Fault::PrimaryLimit(3600))),
    ("a kill before", |errand, on| {
        errand.stage.github.fail(on.clone(), Fault::Dropped);
        errand.kill(GitHub::before, on);
    }),
    ("a kill once applied", |errand, on| errand.kill(GitHub::after, on)),
];

fn fail(errand: &Errand, on: On, fault: Fault) {
    errand.stage.github.fail(on, fault);
    errand.run().ends_well_or_says_why();
}

fn sweep(prepare: fn() -> Errand, writes: usize, pushes: usize) {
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
        let due = if testkit::is_exhaustive() { MISHAPS.len() } else { 1 };
        // Side by side, so that the product's pauses before a retry overlap.
        thread::scope(|scope| {
            for (name, mishap) in MISHAPS.into_iter().cycle().skip(nth + 1).take(due) {
                let case = thread::Builder::new().name(format!("{name} at {on:?}"));
                let (on, expected) = (on.clone(), &expected);
                let run = move || {
                    let errand = prepare();
                    mishap(&errand, on);
                    assert_eq!(&errand.finish(), expected);
                };
                case.spawn_scoped(scope, run).unwrap();
            }
        });
    }
}

#[test]
fn panel_comments_once() {
    sweep(Errand::panel, 1, 0);
}

#[test]
fn review_makes_each_write_once() {
    sweep(Errand::review, 4, 0);
}

#[test]
fn respond_replies_once() {
    sweep(Errand::respond, 2, 0);
}

#[test]
fn resolve_pushes_and_writes_once() {
    sweep(Errand::resolve, 4, 1);
}

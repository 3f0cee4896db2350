use testkit::github::{COPILOT, Delays, Event, Fault, Inline, On, Write};

use super::*;
use crate::forge::testing::ForgeFixture;

fn with_copilot() -> ForgeFixture {
    let scene = ForgeFixture::new();
    scene.github.copilot(|nth, _| (format!("Review {nth}."), vec![Inline::new("a.txt", 1, "Hm.")]));
    scene.github.set_delays(Delays { copilot: 100, ..Delays::default() });
    scene
}

fn request(scene: &ForgeFixture) -> Result<(), Error> {
    let forge = scene.author();
    request_review(&*forge, &scene.store(), &forge.pull(1).unwrap())
}

fn once() -> [Write; 1] {
    [Write::ReviewRequested { pull: 1, reviewer: COPILOT.into() }]
}

#[test]
fn either_route_keeps_the_other_reviewers_and_a_pending_request_is_not_repeated() {
    for ignored in [0, 1] {
        let scene = with_copilot();
        scene.pull.request_review("maintainer");
        scene.github.ignore_review_requests(ignored);
        request(&scene).unwrap();
        request(&scene).unwrap();
        assert_eq!(scene.pull.requested_reviewers(), ["maintainer", COPILOT]);
        assert_eq!(scene.github.take_writes(), once());
    }
}

#[test]
fn a_review_since_counts_and_an_earlier_one_does_not() {
    let scene = with_copilot();
    scene.github.set_delays(Delays { copilot: 0, ..Delays::default() });
    scene.pull.review(COPILOT, Event::Comment, "Earlier.", &[]);
    request(&scene).unwrap();
    assert_eq!(scene.github.take_writes(), once());
    let pull = scene.author().pull(1).unwrap();
    let review = &pull.reviews[1];
    assert_eq!((&*review.body, review.commit.as_ref()), ("Review 2.", Some(&pull.head)));
    assert!(!pull.is_review_requested());
}

#[test]
fn an_unclear_answer_is_looked_into_before_another_try() {
    for fault in [Fault::AppliedThen502, Fault::Status(502)] {
        let scene = with_copilot();
        scene.github.fail(On::write(), fault);
        request(&scene).unwrap();
        assert_eq!(scene.github.take_writes(), once());
    }
}

#[test]
fn where_nothing_requests_it_the_error_names_the_way_out() {
    let deaf = with_copilot();
    deaf.github.ignore_review_requests(usize::MAX);
    for (scene, reason) in [(deaf, "does not list it"), (ForgeFixture::new(), "only be requested")]
    {
        let error = request(&scene).unwrap_err().to_string();
        assert!(error.contains(reason) && error.contains("--reviewer none"), "{error}");
    }
}

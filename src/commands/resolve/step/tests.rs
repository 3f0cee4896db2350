//! Single situations, told step by step.

mod simulation;

use super::*;
use crate::repo::git::Oid;

const POLICY: WaitPolicy = WaitPolicy { wants_review: true, timeout: 100 };

fn oid(digit: char) -> Oid {
    Oid::parse(&digit.to_string().repeat(40)).unwrap()
}

/// A gated head whose one check has passed, and that Copilot has yet to be asked about.
fn quiet() -> (State, Snapshot) {
    let state = State { gated: Some((oid('1'), Vec::new())), ..State::new(oid('1')) };
    let now = Snapshot {
        time: 0,
        state: PullState::Open,
        head: oid('1'),
        branch: oid('1'),
        base: oid('b'),
        is_fetched: true,
        holds_our_push: false,
        is_behind: false,
        commits: Vec::new(),
        requests: Vec::new(),
        checks: vec![("lint".into(), CheckState::Passed)],
        required_checks: Vec::new(),
        has_conflict: false,
        has_evidence: true,
        is_panel_behind: false,
        is_review_requested: false,
        built_in_reviews: Vec::new(),
    };
    (state, now)
}

/// The step at `time`. A wait is carried out.
fn at(time: u64, state: &mut State, now: &Snapshot) -> Step {
    let now = Snapshot { time, ..now.clone() };
    note_checks(state, &now, POLICY);
    let step = next(state, &now, POLICY);
    if let Step::Wait(wait) = step {
        state.note_wait(wait, &now);
    }
    step
}

#[test]
fn with_no_earlier_checks_to_go_by_one_quick_pass_gets_the_whole_grace() {
    let (mut state, now) = quiet();
    at(0, &mut state, &Snapshot { checks: Vec::new(), ..now.clone() });
    state.pushing = Some(oid('1'));
    state.note_push();
    for _ in 0..GRACE_POLLS {
        assert_eq!(at(0, &mut state, &now), Step::Wait(Wait::Checks));
    }
    assert_eq!(at(0, &mut state, &now), Step::RequestReview);
}

#[test]
fn the_grace_ends_with_the_timeout_and_a_head_gets_it_once() {
    let (mut state, mut now) = quiet();
    now.checks.clear();
    assert_eq!(at(0, &mut state, &now), Step::Wait(Wait::Checks));
    assert_eq!(at(100, &mut state, &now), Step::RequestReview);
    state.has_ended = true;
    state.resume();
    assert_eq!(at(200, &mut state, &now), Step::RequestReview);
}

#[test]
fn a_check_that_starts_later_gets_a_wait_of_its_own() {
    let (mut state, green) = quiet();
    let pending = Snapshot { checks: vec![("lint".into(), CheckState::Pending)], ..green.clone() };
    assert_eq!(at(0, &mut state, &pending), Step::Wait(Wait::Checks));
    assert_eq!(at(90, &mut state, &green), Step::RequestReview);
    assert_eq!(at(150, &mut state, &pending), Step::Wait(Wait::Checks));
    assert_eq!(at(250, &mut state, &pending), Step::End(End::Timeout(Wait::Checks)));
}

#[test]
fn the_gates_run_again_when_the_base_moves_to_a_commit_that_the_tip_has() {
    let (mut state, now) = quiet();
    state.gated_base = Some(now.base.clone());
    assert_eq!(at(0, &mut state, &now), Step::RequestReview);
    assert_eq!(at(0, &mut state, &Snapshot { base: oid('2'), ..now }), Step::Gate);
}

#[test]
fn a_failing_gate_is_found_before_any_request_is_weighed_and_the_base_gets_to_mend_it() {
    let (mut state, mut now) = (State::new(oid('1')), quiet().1);
    (now.requests, now.is_behind) = (vec!["thread".into()], true);
    assert_eq!(at(0, &mut state, &now), Step::TryGates);
    state.note_trial(vec![Default::default()]);
    assert_eq!(at(0, &mut state, &now), Step::Rebase);
    state.note_rebase(oid('2'));
    now.is_behind = false;
    assert_eq!(at(0, &mut state, &now), Step::TryGates);
    state.note_trial(Vec::new());
    assert_eq!(at(0, &mut state, &now), Step::Triage(now.requests.clone()));
}

//! The loop's one decision: from a complete snapshot and the saved state to the next step. Pure.

use super::snapshot::{BuiltInReview, Snapshot};
use super::state::{Asker, Item, Stage, State, Wait, WaitProgress};
use crate::repo::change::{CheckState, PullState};

/// From this cycle on, a fix is told to consider a small refactoring.
pub const REFACTOR_CYCLE: usize = 3;
/// How often the head or the base may move under our work in one run.
const MAX_BRANCH_MOVES: usize = 40;
/// How many polls checks get to register, and the panel to follow a push, unless the timeout comes first.
const GRACE_POLLS: u32 = 6;

#[derive(Clone, Copy, Debug)]
pub struct WaitPolicy {
    pub wants_review: bool,
    /// For each wait, in milliseconds.
    pub timeout: u64,
}

/// Items go by their index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// A push whose answer was lost has arrived.
    NotePush,
    /// Someone else has pushed: start from their tip, and replay what is ours.
    Adopt,
    NoteRemoval(usize),
    /// Run the set-up and the gates, before any model is paid.
    TryGates,
    Triage(Vec<String>),
    Fix(usize),
    Defer(usize),
    /// Reply, then resolve.
    Answer(usize),
    Rebase,
    Gate,
    Push,
    RecordEvidence,
    RequestReview,
    NotePendingReview,
    Wait(Wait),
    /// The API shows it ready, which git must confirm.
    Fetch,
    End(End),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Ready,
    Merged,
    Closed,
    CycleCap,
    Timeout(Wait),
    Blocked(Blocker),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocker {
    Items,
    Gates,
    ChecksFail,
    ChecksAwaitApproval,
    ReviewRefused,
    KeepsChanging,
}

pub fn next(state: &State, snapshot: &Snapshot, policy: WaitPolicy) -> Step {
    match snapshot.state {
        PullState::Merged => return Step::End(End::Merged),
        PullState::Closed => return Step::End(End::Closed),
        PullState::Open => {}
    }
    let is_blocked = state.items.iter().any(|item| is_blocking(item, snapshot));
    let blocked = is_blocked.then_some(Step::End(End::Blocked(Blocker::Items)));

    reconcile(state, snapshot)
        .or_else(|| prepare(state, snapshot))
        .or_else(|| work(state, snapshot))
        .or_else(|| publish(state, snapshot))
        .or_else(|| {
            (snapshot.head != state.start).then(|| wait(Wait::Head, state, snapshot, policy))
        })
        .or_else(|| (!snapshot.has_evidence).then_some(Step::RecordEvidence))
        // Waiting cannot unblock it, so wait only if work of ours is under way.
        .or_else(|| {
            let is_under_way = state.is_our_push()
                || state.is_review_demanded
                || awaiting_green(state, snapshot).is_some();
            blocked.clone().filter(|_| !is_under_way)
        })
        .or_else(|| step_for_checks(state, snapshot, policy))
        .or_else(|| awaiting_green(state, snapshot).map(Step::Answer))
        .or_else(|| step_for_review(state, snapshot, policy).filter(|_| policy.wants_review))
        .or(blocked)
        .or_else(|| step_for_panel(state, snapshot, policy))
        .unwrap_or(if snapshot.is_fetched { Step::End(End::Ready) } else { Step::Fetch })
}

fn wait(wait: Wait, state: &State, snapshot: &Snapshot, policy: WaitPolicy) -> Step {
    match state.waits.get(&wait) {
        Some(waited) if is_overdue(waited, snapshot, policy) => Step::End(End::Timeout(wait)),
        _ => Step::Wait(wait),
    }
}

fn is_overdue(waited: &WaitProgress, snapshot: &Snapshot, policy: WaitPolicy) -> bool {
    snapshot.time.saturating_sub(waited.since) >= policy.timeout
}

fn is_blocking(item: &Item, snapshot: &Snapshot) -> bool {
    item.needs_a_person() && snapshot.requests.contains(&item.request)
}

/// Brings the state in line with the branch.
fn reconcile(state: &State, snapshot: &Snapshot) -> Option<Step> {
    if state.pushing.is_some() && snapshot.holds_our_push {
        return Some(Step::NotePush);
    } else if state.branch_moves >= MAX_BRANCH_MOVES {
        return Some(Step::End(End::Blocked(Blocker::KeepsChanging)));
    } else if snapshot.branch != state.start {
        return Some(Step::Adopt);
    }
    let is_gone = |item: &Item| {
        matches!(item.stage, Stage::Committed { .. }) && snapshot.commit_for(&item.id).is_none()
    };
    state.items.iter().position(is_gone).map(Step::NoteRemoval)
}

fn prepare(state: &State, snapshot: &Snapshot) -> Option<Step> {
    if !state.has_tried_gates && state.gate_runs().is_none() {
        return Some(Step::TryGates);
    }
    // The base may have mended it.
    (state.has_failing_gate() && snapshot.is_behind).then(|| within_cap(state, Step::Rebase))
}

/// Drains the queue, so that one push carries all that is known.
fn work(state: &State, snapshot: &Snapshot) -> Option<Step> {
    let new: Vec<_> =
        snapshot.requests.iter().filter(|key| !state.triaged.contains(*key)).cloned().collect();
    if !new.is_empty() {
        return Some(Step::Triage(new));
    }
    let open = || {
        state.items.iter().enumerate().filter(|(_, item)| snapshot.requests.contains(&item.request))
    };
    let talk = open().find_map(|(index, item)| match item.stage {
        Stage::Deferring(_) => Some(Step::Defer(index)),
        Stage::Explaining(_) => Some(Step::Answer(index)),
        _ => None,
    });
    // Only a gate that passes can show what another fix breaks.
    let queued = open().filter(|(_, item)| matches!(item.stage, Stage::Queued(_)));
    let queued = queued.min_by_key(|(_, item)| !item.is_gate());
    talk.or(queued.map(|(index, _)| within_cap(state, Step::Fix(index))))
}

fn publish(state: &State, snapshot: &Snapshot) -> Option<Step> {
    let is_on_this_base = state.gated_base.as_ref().is_none_or(|base| *base == snapshot.base);
    match state.gate_runs().filter(|_| is_on_this_base) {
        _ if snapshot.is_behind => Some(within_cap(state, Step::Rebase)),
        None => Some(Step::Gate),
        Some(runs) if runs.iter().any(|run| !run.passed) => {
            Some(Step::End(End::Blocked(Blocker::Gates)))
        }
        Some(_) => (state.tip != state.start).then_some(Step::Push),
    }
}

fn within_cap(state: &State, step: Step) -> Step {
    if state.is_at_cap() { Step::End(End::CycleCap) } else { step }
}

/// Records the checks of a snapshot, before [`next`] is asked about it.
pub fn note_checks(state: &mut State, snapshot: &Snapshot, policy: WaitPolicy) {
    if snapshot.head != state.start {
        return;
    }
    state.seen_checks.extend(snapshot.checks.iter().map(|(name, _)| name.clone()));
    if step_for_checks(state, snapshot, policy).is_none() {
        // A check that starts after this gets a wait of its own.
        state.waits.remove(&Wait::Checks);
        state.has_been_green = true;
    }
}

/// `None` once the checks are green.
fn step_for_checks(state: &State, snapshot: &Snapshot, policy: WaitPolicy) -> Option<Step> {
    let any = |wanted| snapshot.checks.iter().any(|(_, check)| *check == wanted);
    let has_reported = |name: &String| snapshot.checks.iter().any(|(reported, _)| reported == name);
    // After a push, a quick check can pass before a slow one has even appeared.
    let is_new = state.known.len() > 1;
    let have_registered = match state.expected_checks.is_empty() {
        true => !snapshot.checks.is_empty() && !is_new,
        false => state.expected_checks.iter().all(has_reported),
    };
    let has_had_grace =
        state.has_been_green || is_past_grace(Wait::Checks, state, snapshot, policy);
    // No workflow starts on a conflicted pull request, so there silence is no pass.
    let is_silence_doubtful =
        snapshot.has_conflict || !snapshot.required_checks.iter().all(has_reported);

    if any(CheckState::Failed) {
        Some(Step::End(End::Blocked(Blocker::ChecksFail)))
    } else if any(CheckState::Pending) {
        Some(wait(Wait::Checks, state, snapshot, policy))
    } else if any(CheckState::Awaiting) {
        Some(Step::End(End::Blocked(Blocker::ChecksAwaitApproval)))
    } else {
        (is_silence_doubtful || !have_registered && !has_had_grace)
            .then(|| wait(Wait::Checks, state, snapshot, policy))
    }
}

/// A panel that runs as a service is no check. It may as well have been run by hand, and never come.
fn step_for_panel(state: &State, snapshot: &Snapshot, policy: WaitPolicy) -> Option<Step> {
    let is_due = snapshot.is_panel_behind && state.is_our_push();
    (is_due && !is_past_grace(Wait::Panel, state, snapshot, policy))
        .then_some(Step::Wait(Wait::Panel))
}

fn is_past_grace(wait: Wait, state: &State, snapshot: &Snapshot, policy: WaitPolicy) -> bool {
    let is_long_enough =
        |it: &WaitProgress| it.polls >= GRACE_POLLS || is_overdue(it, snapshot, policy);
    state.waits.get(&wait).is_some_and(is_long_enough)
}

fn awaiting_green(state: &State, snapshot: &Snapshot) -> Option<usize> {
    state.items.iter().position(|item| match item.stage {
        Stage::Committed { .. } => true,
        Stage::Handled(_) => snapshot.requests.contains(&item.request),
        _ => false,
    })
}

/// The built-in reviewer's reviews of the head, but for those from before it was last asked.
pub fn answers<'a>(
    state: &'a State,
    snapshot: &'a Snapshot,
) -> impl Iterator<Item = &'a BuiltInReview> {
    let baseline = state.asked.as_ref().map_or(&[][..], |asked| &asked.baseline);
    snapshot.built_in_reviews.iter().filter(|review| !baseline.contains(&review.id))
}

/// `None` once the head is reviewed. After a push of ours, only a request counts.
fn step_for_review(state: &State, snapshot: &Snapshot, policy: WaitPolicy) -> Option<Step> {
    let answers = || answers(state, snapshot);
    let must_ask = state.is_review_demanded || state.is_our_push() && state.asked.is_none();
    if !must_ask && answers().any(|review| !review.is_refusal) {
        return None;
    }
    let asker = state.asked.as_ref().filter(|_| !must_ask).map(|asked| asked.by);
    Some(match (asker, snapshot.is_review_requested) {
        (Some(Asker::Us), _) if answers().next().is_some() => {
            Step::End(End::Blocked(Blocker::ReviewRefused))
        }
        (Some(Asker::Us), _) | (Some(Asker::Unsure), true) => {
            wait(Wait::Review, state, snapshot, policy)
        }
        (None, true) => Step::NotePendingReview,
        // A pending request may have been for an earlier head.
        (None | Some(Asker::Unsure), false) => Step::RequestReview,
    })
}

#[cfg(test)]
mod tests;

//! The loop's one decision: from a complete snapshot and the saved state to the next step. Pure.

use serde::{Deserialize, Serialize};

use super::state::{Asker, Item, Stage, State, Waited};
use crate::repo::change::{CheckState, PullState};
use crate::repo::git::Oid;

pub const MAX_CYCLES: usize = 20;
/// From this cycle on, a fix is told to consider a small refactoring.
pub const REFACTOR_CYCLE: usize = 3;
/// How often the head or the base may move under our work in one run.
const MAX_UPSETS: usize = 40;
/// How many polls checks get to register, unless the timeout comes first.
const GRACE_POLLS: u32 = 6;

#[derive(Clone, Debug)]
pub struct Snapshot {
    /// In milliseconds since 1970.
    pub now: u64,
    pub state: PullState,
    /// The head as the API has it, which lags behind a push. The checks and reviews are of this.
    pub head: Oid,
    /// The tip of the branch as git has it.
    pub branch: Oid,
    pub base: Oid,
    /// Whether git has just been asked for `branch` and `base`. An idle poll trusts the API.
    pub is_fetched: bool,
    /// Whether `branch` contains the commit that we were pushing.
    pub holds_our_push: bool,
    /// Whether our tip lacks `base`.
    pub is_behind: bool,
    /// The items whose commits our tip has.
    pub commits: Vec<(String, Oid)>,
    /// The keys of all that is open: threads, reviews' bodies, failures, and the user's own work.
    pub requests: Vec<String>,
    pub checks: Vec<(String, CheckState)>,
    pub required_checks: Vec<String>,
    pub has_conflict: bool,
    /// Whether the body's section is about our tip, or there is nothing to put in one.
    pub has_evidence: bool,
    pub is_copilot_requested: bool,
    pub copilot_reviews: Vec<CopilotReview>,
}

#[derive(Clone, Copy, Debug)]
pub struct CopilotReview {
    pub id: u64,
    /// It says only that it could not review.
    pub is_refusal: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub wants_copilot: bool,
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
    /// All is well by the API's word. Ask git.
    Fetch,
    End(End),
}

/// Each is a predicate on `State::start`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wait {
    Head,
    Checks,
    Review,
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
    CopilotRefused,
    NeverStill,
}

pub fn next(state: &State, now: &Snapshot, policy: Policy) -> Step {
    match now.state {
        PullState::Merged => return Step::End(End::Merged),
        PullState::Closed => return Step::End(End::Closed),
        PullState::Open => {}
    }
    let is_blocked = state.items.iter().any(|item| is_blocking(item, now));
    let blocked = is_blocked.then_some(Step::End(End::Blocked(Blocker::Items)));

    reconcile(state, now)
        .or_else(|| work(state, now))
        .or_else(|| publish(state, now))
        .or_else(|| (now.head != state.start).then(|| wait(Wait::Head, state, now, policy)))
        .or_else(|| (!now.has_evidence).then_some(Step::RecordEvidence))
        // With nothing of ours to see through, waiting would only put off the same answer.
        .or_else(|| {
            let is_under_way = state.is_our_push()
                || state.is_review_demanded
                || awaiting_green(state, now).is_some();
            blocked.clone().filter(|_| !is_under_way)
        })
        .or_else(|| unsettled_checks(state, now, policy))
        .or_else(|| awaiting_green(state, now).map(Step::Answer))
        .or_else(|| unfinished_review(state, now, policy).filter(|_| policy.wants_copilot))
        .or(blocked)
        .unwrap_or(if now.is_fetched { Step::End(End::Ready) } else { Step::Fetch })
}

fn wait(wait: Wait, state: &State, now: &Snapshot, policy: Policy) -> Step {
    match state.waits.get(&wait) {
        Some(waited) if is_overdue(waited, now, policy) => Step::End(End::Timeout(wait)),
        _ => Step::Wait(wait),
    }
}

fn is_overdue(waited: &Waited, now: &Snapshot, policy: Policy) -> bool {
    now.now.saturating_sub(waited.since) >= policy.timeout
}

fn is_blocking(item: &Item, now: &Snapshot) -> bool {
    item.needs_a_person() && now.requests.contains(&item.request)
}

/// Brings the state in line with the branch.
fn reconcile(state: &State, now: &Snapshot) -> Option<Step> {
    if state.pushing.is_some() && now.holds_our_push {
        return Some(Step::NotePush);
    } else if state.branch_moves >= MAX_UPSETS {
        return Some(Step::End(End::Blocked(Blocker::NeverStill)));
    } else if now.branch != state.start {
        return Some(Step::Adopt);
    }
    let is_gone = |item: &Item| {
        matches!(item.stage, Stage::Committed { .. })
            && now.commits.iter().all(|(id, _)| *id != item.id)
    };
    state.items.iter().position(is_gone).map(Step::NoteRemoval)
}

/// Drains the queue, so that one push carries all that is known.
fn work(state: &State, now: &Snapshot) -> Option<Step> {
    let new: Vec<_> =
        now.requests.iter().filter(|key| !state.triaged.contains(*key)).cloned().collect();
    if !new.is_empty() {
        return Some(Step::Triage(new));
    }
    let open =
        || state.items.iter().enumerate().filter(|(_, item)| now.requests.contains(&item.request));
    let talk = open().find_map(|(index, item)| match item.stage {
        Stage::Deferring(_) => Some(Step::Defer(index)),
        Stage::Explaining(_) => Some(Step::Answer(index)),
        _ => None,
    });
    let queued = open().find(|(_, item)| matches!(item.stage, Stage::Queued(_)));
    talk.or(queued.map(|(index, _)| within_cap(state, Step::Fix(index))))
}

fn publish(state: &State, now: &Snapshot) -> Option<Step> {
    let is_on_this_base = state.gated_base.as_ref().is_none_or(|base| *base == now.base);
    match state.gate_runs().filter(|_| is_on_this_base) {
        _ if now.is_behind => Some(within_cap(state, Step::Rebase)),
        None => Some(Step::Gate),
        Some(runs) if runs.iter().any(|run| !run.passed) => {
            Some(Step::End(End::Blocked(Blocker::Gates)))
        }
        Some(_) => (state.tip != state.start).then_some(Step::Push),
    }
}

fn within_cap(state: &State, step: Step) -> Step {
    if state.cycles() >= MAX_CYCLES { Step::End(End::CycleCap) } else { step }
}

/// `None` once the checks are green.
pub fn unsettled_checks(state: &State, now: &Snapshot, policy: Policy) -> Option<Step> {
    let any = |wanted| now.checks.iter().any(|(_, check)| *check == wanted);
    let has_reported = |name: &String| now.checks.iter().any(|(reported, _)| reported == name);
    // After a push, a quick check can pass before a slow one has even appeared.
    let is_new = state.known.len() > 1;
    let have_registered = match state.expected_checks.is_empty() {
        true => !now.checks.is_empty() && !is_new,
        false => state.expected_checks.iter().all(has_reported),
    };
    let is_long_enough = |it: &Waited| it.polls >= GRACE_POLLS || is_overdue(it, now, policy);
    let has_had_grace =
        state.has_been_green || state.waits.get(&Wait::Checks).is_some_and(is_long_enough);
    // No workflow starts on a conflicted pull request, so there silence is no pass.
    let is_silence_doubtful = now.has_conflict || !now.required_checks.iter().all(has_reported);

    if any(CheckState::Failed) {
        Some(Step::End(End::Blocked(Blocker::ChecksFail)))
    } else if any(CheckState::Pending) {
        Some(wait(Wait::Checks, state, now, policy))
    } else if any(CheckState::Awaiting) {
        Some(Step::End(End::Blocked(Blocker::ChecksAwaitApproval)))
    } else {
        (is_silence_doubtful || !have_registered && !has_had_grace)
            .then(|| wait(Wait::Checks, state, now, policy))
    }
}

fn awaiting_green(state: &State, now: &Snapshot) -> Option<usize> {
    state.items.iter().position(|item| match item.stage {
        Stage::Committed { .. } => true,
        Stage::Handled(_) => now.requests.contains(&item.request),
        _ => false,
    })
}

/// Copilot's reviews of the head, but for those from before it was last asked.
pub fn answers<'a>(state: &'a State, now: &'a Snapshot) -> impl Iterator<Item = &'a CopilotReview> {
    let baseline = state.asked.as_ref().map_or(&[][..], |asked| &asked.baseline);
    now.copilot_reviews.iter().filter(|review| !baseline.contains(&review.id))
}

/// `None` once Copilot has reviewed the head. After a push of ours, only a request counts.
fn unfinished_review(state: &State, now: &Snapshot, policy: Policy) -> Option<Step> {
    let answers = || answers(state, now);
    let must_ask = state.is_review_demanded || state.is_our_push() && state.asked.is_none();
    if !must_ask && answers().any(|review| !review.is_refusal) {
        return None;
    }
    let asker = state.asked.as_ref().filter(|_| !must_ask).map(|asked| asked.by);
    Some(match (asker, now.is_copilot_requested) {
        (Some(Asker::Us), _) if answers().next().is_some() => {
            Step::End(End::Blocked(Blocker::CopilotRefused))
        }
        (Some(Asker::Us), _) | (Some(Asker::Unsure), true) => {
            wait(Wait::Review, state, now, policy)
        }
        (None, true) => Step::NotePendingReview,
        // A pending request may have been for an earlier head.
        (None | Some(Asker::Unsure), false) => Step::RequestReview,
    })
}

#[cfg(test)]
mod tests;

//! Says what a run is doing, and why it ended.

use itertools::Itertools;

use super::{Observation, Run};
use crate::commands::resolve::result::{CheckResult, CheckStatus, Readiness};
use crate::commands::resolve::state::{MAX_CYCLES, Wait};
use crate::commands::resolve::step::{Blocker, End, Step};
use crate::repo::change::{CheckState, PullState};

impl Run<'_> {
    pub fn describe(&self, step: &Step, observed: &Observation) -> String {
        let title = |index: &usize| &self.state.items[*index].title;
        let (tip, snapshot) = (self.state.tip.short(), &observed.snapshot);
        match step {
            Step::NotePush | Step::NoteRemoval(_) | Step::NotePendingReview | Step::Fetch => {
                "looking again".to_owned()
            }
            Step::Adopt => {
                format!("starting from {}, which someone has pushed", snapshot.branch.short())
            }
            Step::TryGates => format!("trying the gates on {tip}"),
            Step::Triage(keys) => format!("weighing what is new ({})", keys.len()),
            Step::Fix(index) => format!("fixing: {}", title(index)),
            Step::Defer(index) => format!("deferring: {}", title(index)),
            Step::Answer(index) => format!("answering: {}", title(index)),
            Step::Rebase => format!("rebasing on {}", snapshot.base.short()),
            Step::Gate => format!("running the gates on {tip}"),
            Step::Push => format!("pushing {tip}"),
            Step::RecordEvidence => "recording the evidence in the pull request's body".to_owned(),
            Step::RequestReview => format!("asking {} to review {tip}", self.reviewer()),
            Step::Wait(wait) => format!("waiting for {}", self.awaited(*wait)),
            Step::End(end) => self.ending(*end).1.unwrap_or("reporting it ready".to_owned()),
        }
    }

    pub(super) fn ending(&self, end: End) -> (Readiness, Option<String>) {
        let blocked = |why: &str| (Readiness::Blocked, why.to_owned());
        let (status, reason) = match end {
            End::Ready => return (Readiness::Ready, None),
            End::Merged => return (Readiness::Merged, None),
            End::Closed => (
                Readiness::Closed,
                "it was closed without merging; reopen it, or go on without it".to_owned(),
            ),
            End::CycleCap => (
                Readiness::CycleCap,
                format!(
                    "{MAX_CYCLES} pushes have not settled it; review it by hand, and a push of yours starts the count afresh"
                ),
            ),
            End::Timeout(wait) => (
                Readiness::Timeout,
                format!(
                    "the time ran out waiting for {}; run the same command to wait again",
                    self.awaited(wait)
                ),
            ),
            End::Blocked(Blocker::Items) => blocked(
                "some requests need you; deal with them, or --waive ID, and run the same command again",
            ),
            End::Blocked(Blocker::Gates) => {
                blocked("a gate fails, so nothing is pushed; mend it, or correct --gate")
            }
            End::Blocked(Blocker::ChecksFail) => blocked(
                "a check fails, and was not mended; push a fix, or run it again if it passes by now",
            ),
            End::Blocked(Blocker::ChecksAwaitApproval) => blocked(
                "its checks await a maintainer's approval; run the same command once they have it",
            ),
            End::Blocked(Blocker::ReviewRefused) => blocked(&format!(
                "{} says that it could not review; try again later, or use --reviewer none",
                self.reviewer()
            )),
            End::Blocked(Blocker::KeepsChanging) => blocked(
                "the branch, its base or its body keeps changing under this run; run it again when things are quiet",
            ),
        };
        (status, Some(reason))
    }

    /// The head's checks at the last look, and the required ones that it lacked.
    pub(super) fn checks(&self) -> Vec<CheckResult> {
        let open =
            self.observed.as_ref().filter(|observed| observed.facts.pull.state == PullState::Open);
        let Some(snapshot) = open.map(|observed| &observed.snapshot) else { return Vec::new() };
        let status = |state: &CheckState| match state {
            CheckState::Passed => CheckStatus::Passed,
            CheckState::Failed => CheckStatus::Failed,
            CheckState::Pending => CheckStatus::Pending,
            CheckState::Awaiting => CheckStatus::AwaitingApproval,
        };
        let reported = snapshot.checks.iter().map(|(name, state)| (name, status(state)));
        let is_missing =
            |name: &&String| snapshot.checks.iter().all(|(reported, _)| reported != *name);
        let missing = snapshot
            .required_checks
            .iter()
            .filter(is_missing)
            .map(|name| (name, CheckStatus::Missing));
        reported
            .chain(missing)
            .map(|(name, status)| CheckResult { name: name.as_str().into(), status })
            .collect()
    }

    pub(super) fn reviewer(&self) -> &'static str {
        self.inputs.pull.built_in_reviewer.as_ref().map_or("the reviewer", |it| it.name)
    }

    fn awaited(&self, wait: Wait) -> String {
        let commit = self.state.start.short();
        let checks = self.checks();
        let named = |wanted| {
            let names = checks.iter().filter(|it| it.status == wanted).map(|it| &it.name);
            Some(names.take(3).join(", ")).filter(|names| !names.is_empty())
        };
        match wait {
            Wait::Head => format!("the forge to show {commit}"),
            Wait::Checks => match (named(CheckStatus::Pending), named(CheckStatus::Missing)) {
                (Some(pending), _) => format!("checks on {commit} ({pending})"),
                (None, Some(missing)) => format!("checks to register on {commit} ({missing})"),
                (None, None) => format!("checks to register on {commit}"),
            },
            Wait::Panel => format!("the panel's review of {commit}"),
            Wait::Review => format!("{}'s review of {commit}", self.reviewer()),
        }
    }
}

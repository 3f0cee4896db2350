//! The account of a run: its result, and the evidence for the pull request's body.

use itertools::Itertools;

use super::fix::{self, StepError};
use super::result::{
    Advisory, CheckStatus, Readiness, Resolution, ReviewStatus, Settled, Settlement,
};
use super::state::{Done, Item, Stage};
use super::step::{self, End};
use super::{Run, requests, text};
use crate::repo::change::{Capability, CheckState, PullState, Review, ReviewState};
use crate::repo::git::Oid;
use crate::report::marker::fingerprint;
use crate::support::redact::Redacted;

impl Run<'_> {
    pub(super) fn account(&self, ended: Result<End, StepError>) -> Resolution {
        let (status, reason) = match ended {
            Ok(end) => self.ending(end),
            Err(StepError::Waiting) => (Readiness::Waiting, None),
            Err(StepError::Blocked(why)) => (Readiness::Blocked, Some(why.to_string())),
            Err(StepError::Failed(why)) => (Readiness::Failed, Some(why.to_string())),
        };
        self.resolution(status, reason)
    }

    pub(super) fn resolution(&self, status: Readiness, reason: Option<String>) -> Resolution {
        let (pull, state, models) =
            (self.of.pull, &self.state, self.of.models.map(|(models, _)| models));
        let now = self.seen.as_ref().map(|seen| &seen.snapshot);
        let runs = state.gate_runs().unwrap_or_default();
        let passed =
            |command: &str| runs.iter().find(|run| run.command == command).map(|run| run.passed);
        let observed =
            self.seen.as_ref().map_or_else(std::time::SystemTime::now, |seen| seen.fetched);
        Resolution {
            pull: pull.id.to_string(),
            url: pull.url.clone(),
            status,
            reason: reason.map(Redacted::from),
            head: now.map_or(&pull.head, |now| &now.branch).to_string(),
            base: now.map_or(&pull.base_tip, |now| &now.base).to_string(),
            observed: humantime::format_rfc3339_seconds(observed).to_string(),
            cycles: state.pushed.len(),
            items: state.items.iter().filter_map(|item| self.settled(item)).collect(),
            gates: self
                .gates
                .iter()
                .map(|gate| (gate.command.as_str().into(), passed(&gate.command)))
                .collect(),
            checks: self.checks(),
            review: self.review().filter(|_| self.of.options.wants_copilot),
            advisories: self.advisories(),
            notes: self.all_notes(status),
            queued: Vec::new(),
            due: models.map(|models| models.due()).unwrap_or_default(),
            usage: models.map(|models| models.usage()).unwrap_or_default(),
        }
    }

    /// The head's checks at the last look, and the required ones that it lacked.
    pub(super) fn checks(&self) -> Vec<(Redacted, CheckStatus)> {
        let open = self.seen.as_ref().filter(|seen| seen.pull.state == PullState::Open);
        let Some(now) = open.map(|seen| &seen.snapshot) else { return Vec::new() };
        let status = |state: &CheckState| match state {
            CheckState::Passed => CheckStatus::Passed,
            CheckState::Failed => CheckStatus::Failed,
            CheckState::Pending => CheckStatus::Pending,
            CheckState::Awaiting => CheckStatus::AwaitingApproval,
        };
        let reported = now.checks.iter().map(|(name, state)| (name, status(state)));
        let is_missing = |name: &&String| now.checks.iter().all(|(reported, _)| reported != *name);
        let missing =
            now.required_checks.iter().filter(is_missing).map(|name| (name, CheckStatus::Missing));
        reported.chain(missing).map(|(name, status)| (name.as_str().into(), status)).collect()
    }

    fn review(&self) -> Option<ReviewStatus> {
        let now = &self.seen.as_ref()?.snapshot;
        let refusals =
            step::answers(&self.state, now).map(|review| review.is_refusal).collect_vec();
        Some(if refusals.contains(&false) {
            ReviewStatus::Completed
        } else if now.is_copilot_requested {
            ReviewStatus::Requested
        } else if refusals.contains(&true) {
            ReviewStatus::Refused
        } else if self.state.asked.is_some() {
            ReviewStatus::Requested
        } else {
            ReviewStatus::NotRequested
        })
    }

    /// Without what Copilot said of earlier heads.
    fn advisories(&self) -> Vec<Advisory> {
        let pull = self.latest_pull();
        let is_current = |advisory: &&Advisory| {
            let is_its = |review: &Review| review.url == advisory.url;
            let mut copilots = pull.reviews.iter().filter(|it| requests::is_copilot(&it.author));
            !copilots.any(is_its) || requests::copilot_reviews(pull).any(is_its)
        };
        self.state.advisories.iter().filter(is_current).unique_by(|it| &it.text).cloned().collect()
    }

    fn all_notes(&self, status: Readiness) -> Vec<Redacted> {
        let (pull, state) = (self.latest_pull(), &self.state);
        let (is_open, is_ready) = (pull.state == PullState::Open, status == Readiness::Ready);
        let verdicts = pull
            .reviews
            .iter()
            .rev()
            .filter(|it| !matches!(it.state, ReviewState::Commented | ReviewState::Pending));
        let objectors = verdicts
            .filter_map(|it| Some((&it.author.as_ref()?.login, it.state)))
            .unique_by(|(login, _)| *login)
            .filter_map(|(login, state)| (state == ReviewState::ChangesRequested).then_some(login))
            .join(", ");
        let pictures = fix::screenshots_in(self.of.folder);
        let caveats = [
            (is_open && self.gates.is_empty()).then(|| {
                "There are no gates, so nothing was run here; name them with --gate.".to_owned()
            }),
            (is_ready && pull.is_draft).then(|| "It is still a draft.".to_owned()),
            (is_ready && !objectors.is_empty()).then(|| {
                format!("Changes are still requested by {objectors}; ask for another review.")
            }),
            (is_open && pictures.exists())
                .then(|| format!("The screenshots are in {}.", pictures.display())),
            (state.tip != state.start && status != Readiness::Merged)
                .then(|| format!("Work that is not yet pushed is kept at {}.", state.tip)),
        ];
        let by_hand = self.seen.iter().flat_map(|seen| &seen.by_hand);
        let notes = self.notes.iter().chain(by_hand).chain(self.remarks_on_the_tip()).cloned();
        notes.chain(caveats.into_iter().flatten().map(Redacted::from)).unique().collect()
    }

    fn remarks_on_the_tip(&self) -> impl Iterator<Item = &Redacted> {
        self.state.conflicts.iter().map(|conflict| &conflict.note).chain(&self.state.release)
    }

    /// `None` for one that was overtaken before anything was done about it.
    fn settled(&self, item: &Item) -> Option<Settled> {
        let now = self.seen.as_ref().map(|seen| &seen.snapshot);
        let is_open = now.is_some_and(|now| now.requests.contains(&item.request));
        let (outcome, detail) = match &item.stage {
            Stage::Done(_) if item.is_resolved && is_open => (
                Settlement::Blocked,
                "it was reopened; say in the thread what is still wanted".into(),
            ),
            Stage::Done(Done::Fixed { summary, .. }) => (Settlement::Fixed, summary.clone()),
            Stage::Done(Done::Explained(reply)) => (Settlement::Explained, reply.clone()),
            Stage::Done(Done::Handled(reply)) => (Settlement::AlreadyHandled, reply.clone()),
            Stage::Done(Done::Deferred { note, branch, entry, .. }) => {
                let is_in_our_cache = entry.is_some() && !self.of.remote.is_users_clone();
                let place =
                    is_in_our_cache.then(|| format!(" in {}", self.git().common_dir().display()));
                (
                    Settlement::Deferred,
                    format!("`{branch}`{}, {note}", place.unwrap_or_default()).into(),
                )
            }
            Stage::Done(Done::Waived) => (Settlement::Waived, Redacted::default()),
            Stage::Committed { summary, .. } => (Settlement::Committed, summary.clone()),
            _ if !is_open => return None,
            Stage::Queued(task) => (Settlement::ToFix, task.plan.clone().unwrap_or_default()),
            Stage::Deferring(_) => (Settlement::ToDefer, Redacted::default()),
            Stage::Explaining(reply) | Stage::Handled(reply) => {
                (Settlement::ToAnswer, reply.clone())
            }
            Stage::Blocked(why) => (Settlement::Blocked, why.clone()),
            Stage::Removed => (
                Settlement::Blocked,
                "someone took our commit for it out of the branch, so it is not put back".into(),
            ),
        };
        let commit = now.and_then(|now| now.commits.iter().find(|(id, _)| *id == item.id));
        let Item { id, title, url, .. } = item.clone();
        Some(Settled {
            id,
            title,
            url,
            outcome,
            detail,
            commit: commit.map(|(_, commit)| commit.to_string()),
        })
    }

    /// Our section of the body and its key, if there is anything to say about our tip.
    pub(super) fn evidence(&self, base: &Oid) -> Option<(String, Redacted)> {
        let (tip, runs) = (&self.state.tip, self.state.gate_runs()?);
        let can_reply = self.of.pull.can(Capability::Reply);
        let line = |item: &Item| {
            let (outcome, detail) = match &item.stage {
                Stage::Committed { summary, evidence }
                | Stage::Done(Done::Fixed { summary, evidence }) => {
                    ("Changed", [Some(summary), evidence.as_ref()].into_iter().flatten().join(". "))
                }
                // A finding in a review's body or the conversation has no thread to be answered in.
                _ if item.thread.is_some() && can_reply || item.url.is_none() => return None,
                Stage::Handled(reply)
                | Stage::Done(Done::Explained(reply) | Done::Handled(reply)) => {
                    ("Not changed", reply.to_string())
                }
                Stage::Done(Done::Deferred { branch, .. }) => {
                    ("Deferred", format!("tracked in `{branch}`"))
                }
                _ => return None,
            };
            Some(text::EvidenceLine { outcome, detail, url: item.url.clone() })
        };
        let lines = self.state.items.iter().filter_map(line).collect_vec();
        let text = text::evidence(
            tip,
            base,
            runs.iter().map(|run| (&*run.command, &*run.result)),
            &lines,
            self.remarks_on_the_tip(),
        )?;
        Some((fingerprint(&[&text]), text))
    }
}

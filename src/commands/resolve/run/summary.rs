//! The summary of a run: its result, and the evidence for the pull request's body.

use itertools::Itertools;

use super::Run;
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::fix::screenshots_in;
use crate::commands::resolve::result::{
    Advisory, GateResult, ItemOutcome, ItemResult, Readiness, Resolution, ReviewStatus,
};
use crate::commands::resolve::state::{Done, Item, Stage};
use crate::commands::resolve::step::{self, End};
use crate::commands::resolve::{requests, text};
use crate::repo::change::{Capability, PullState, Review, ReviewState};
use crate::repo::git::Oid;
use crate::report::marker::fingerprint;
use crate::support::redact::Redacted;

impl Run<'_> {
    pub fn finish(&self, ended: Result<End, StepError>) -> Resolution {
        let (status, reason) = match ended {
            Ok(end) => self.ending(end),
            Err(StepError::Waiting) => (Readiness::Waiting, None),
            Err(StepError::Blocked(why)) => (Readiness::Blocked, Some(why.to_string())),
            Err(StepError::Failed(why)) => (Readiness::Failed, Some(why.to_string())),
        };
        self.resolution(status, reason)
    }

    pub fn resolution(&self, status: Readiness, reason: Option<String>) -> Resolution {
        let (pull, state, models) =
            (self.inputs.pull, &self.state, self.inputs.models.map(|(models, _)| models));
        let snapshot = self.snapshot();
        let runs = state.gate_runs().unwrap_or_default();
        let passed =
            |command: &str| runs.iter().find(|run| run.command == command).map(|run| run.passed);
        let fetched = self
            .observed
            .as_ref()
            .map_or_else(std::time::SystemTime::now, |observed| observed.fetched);
        Resolution {
            version: 1,
            pull: pull.id.to_string(),
            url: pull.url.clone(),
            status,
            reason: reason.map(Redacted::from),
            head: snapshot.map_or(&pull.head, |snapshot| &snapshot.branch).to_string(),
            base: snapshot.map_or(&pull.base_tip, |snapshot| &snapshot.base).to_string(),
            observed: humantime::format_rfc3339_seconds(fetched).to_string(),
            cycles: state.pushed.len(),
            items: state.items.iter().filter_map(|item| self.item_result(item)).collect(),
            gates: self
                .gates
                .iter()
                .map(|gate| GateResult {
                    command: gate.command.as_str().into(),
                    passed: passed(&gate.command),
                })
                .collect(),
            checks: self.checks(),
            review: self.review().filter(|_| self.inputs.options.wants_copilot),
            advisories: self.advisories(),
            notes: self.all_notes(status),
            queued: Vec::new(),
            due: models.map(|models| models.due()).unwrap_or_default(),
            usage: models.map(|models| models.usage()).unwrap_or_default(),
        }
    }

    fn review(&self) -> Option<ReviewStatus> {
        let snapshot = self.snapshot()?;
        let refusals =
            step::answers(&self.state, snapshot).map(|review| review.is_refusal).collect_vec();
        Some(if refusals.contains(&false) {
            ReviewStatus::Completed
        } else if snapshot.is_copilot_requested {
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
        let requesting_changes = verdicts
            .filter_map(|it| Some((&it.author.as_ref()?.login, it.state)))
            .unique_by(|(login, _)| *login)
            .filter_map(|(login, state)| (state == ReviewState::ChangesRequested).then_some(login))
            .join(", ");
        let pictures = screenshots_in(self.inputs.folder);
        let caveats = [
            (is_open && self.gates.is_empty()).then(|| {
                "There are no gates, so nothing was run here; name them with --gate.".to_owned()
            }),
            (is_ready && pull.is_draft).then(|| "It is still a draft.".to_owned()),
            (is_ready && !requesting_changes.is_empty()).then(|| {
                format!(
                    "Changes are still requested by {requesting_changes}; ask for another review."
                )
            }),
            (is_open && pictures.exists())
                .then(|| format!("The screenshots are in {}.", pictures.display())),
            (state.tip != state.start && status != Readiness::Merged)
                .then(|| format!("Work that is not yet pushed is kept at {}.", state.tip)),
        ];
        let by_hand = self.observed.iter().flat_map(|observed| &observed.by_hand);
        let notes = self.notes.iter().chain(by_hand).chain(self.notes_on_tip()).cloned();
        notes.chain(caveats.into_iter().flatten().map(Redacted::from)).unique().collect()
    }

    fn notes_on_tip(&self) -> impl Iterator<Item = &Redacted> {
        self.state.conflicts.iter().map(|conflict| &conflict.note).chain(&self.state.release)
    }

    /// `None` for one whose request was closed before anything was done about it.
    fn item_result(&self, item: &Item) -> Option<ItemResult> {
        let snapshot = self.snapshot();
        let is_open = snapshot.is_some_and(|snapshot| snapshot.requests.contains(&item.request));
        let (outcome, detail) = match &item.stage {
            Stage::Done(_) if item.is_resolved && is_open => (
                ItemOutcome::Blocked,
                "it was reopened; say in the thread what is still wanted".into(),
            ),
            Stage::Done(Done::Fixed { summary, .. }) => (ItemOutcome::Fixed, summary.clone()),
            Stage::Done(Done::Explained(reply)) => (ItemOutcome::Explained, reply.clone()),
            Stage::Done(Done::Handled(reply)) => (ItemOutcome::AlreadyHandled, reply.clone()),
            Stage::Done(Done::Deferred { note, branch, entry, .. }) => {
                let is_in_our_cache = entry.is_some() && !self.inputs.remote.is_users_clone();
                let place =
                    is_in_our_cache.then(|| format!(" in {}", self.git().common_dir().display()));
                (
                    ItemOutcome::Deferred,
                    format!("`{branch}`{}, {note}", place.unwrap_or_default()).into(),
                )
            }
            Stage::Done(Done::Waived) => (ItemOutcome::Waived, Redacted::default()),
            Stage::Committed { summary, .. } => (ItemOutcome::Committed, summary.clone()),
            _ if !is_open => return None,
            Stage::Queued(task) => (ItemOutcome::ToFix, task.plan.clone().unwrap_or_default()),
            Stage::Deferring(_) => (ItemOutcome::ToDefer, Redacted::default()),
            Stage::Explaining(reply) | Stage::Handled(reply) => {
                (ItemOutcome::ToAnswer, reply.clone())
            }
            Stage::Blocked(why) => (ItemOutcome::Blocked, why.clone()),
            Stage::Removed => (
                ItemOutcome::Blocked,
                "someone took our commit for it out of the branch, so it is not put back".into(),
            ),
        };
        let commit = snapshot.and_then(|it| it.commit_for(&item.id)).map(Oid::to_string);
        let Item { id, title, url, .. } = item.clone();
        Some(ItemResult { id, title, url, outcome, detail, commit })
    }

    /// Our section of the body and its key, if there is anything to say about our tip.
    pub(super) fn evidence(&self, base: &Oid) -> Option<(String, Redacted)> {
        let (tip, runs) = (&self.state.tip, self.state.gate_runs()?);
        let can_reply = self.inputs.pull.can(Capability::Reply);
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
            self.notes_on_tip(),
        )?;
        Some((fingerprint(&[&text]), text))
    }
}

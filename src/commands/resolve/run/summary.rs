//! The summary of a run, as its result.

use itertools::Itertools;

use super::{Observation, Run};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::fix::screenshots_in;
use crate::commands::resolve::gate::Gate;
use crate::commands::resolve::requests;
use crate::commands::resolve::result::{
    Advisory, GateResult, ItemOutcome, ItemResult, Readiness, Resolution, ReviewStatus,
};
use crate::commands::resolve::state::{Done, Item, Stage};
use crate::commands::resolve::step::{self, End};
use crate::repo::change::{Capability, PullState, Review, ReviewState};
use crate::repo::git::Oid;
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
        let gate =
            |gate: &Gate| GateResult::of(gate, runs.iter().find(|it| it.command == gate.command));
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
            setup: self.set_up_results(),
            gates: self.gates.iter().map(gate).collect(),
            checks: self.checks(),
            review: self.review().filter(|_| self.inputs.options.wants_review),
            reviewer: self.reviewer(),
            advisories: self.advisories(),
            notes: self.all_notes(status),
            awaited: self.awaited_by_people(status),
            queued: Vec::new(),
            due: models.map(|models| models.due()).unwrap_or_default(),
            usage: models.map(|models| models.usage()).unwrap_or_default(),
        }
    }

    fn set_up_results(&self) -> Vec<GateResult> {
        let (state, steps) = (&self.state, &self.setup.commands);
        let failure = state.setup_failure.as_ref();
        let failed_at =
            steps.iter().position(|step| failure.is_some_and(|it| it.command == step.command));
        let has_run = state.has_tried_gates || state.gate_runs().is_some();
        let passed = failed_at.unwrap_or(if has_run { steps.len() } else { 0 });
        let result = |(nth, step)| match nth < passed {
            true => GateResult { passed: Some(true), ..GateResult::of(step, None) },
            false => GateResult::of(step, failure.filter(|_| Some(nth) == failed_at)),
        };
        steps.iter().enumerate().map(result).collect()
    }

    fn review(&self) -> Option<ReviewStatus> {
        let snapshot = self.snapshot()?;
        let refusals =
            step::answers(&self.state, snapshot).map(|review| review.is_refusal).collect_vec();
        Some(if refusals.contains(&false) {
            ReviewStatus::Completed
        } else if snapshot.is_review_requested {
            ReviewStatus::Requested
        } else if refusals.contains(&true) {
            ReviewStatus::Refused
        } else if self.state.asked.is_some() {
            ReviewStatus::Requested
        } else {
            ReviewStatus::NotRequested
        })
    }

    /// Without what the built-in reviewer said of earlier heads.
    fn advisories(&self) -> Vec<Advisory> {
        let pull = self.latest_pull();
        let is_current = |advisory: &&Advisory| {
            let is_its = |review: &Review| review.url == advisory.url;
            let mut its_reviews = pull.reviews.iter().filter(|it| it.is_by_built_in_reviewer());
            !its_reviews.any(is_its) || requests::built_in_reviews(pull).any(is_its)
        };
        self.state.advisories.iter().filter(is_current).unique_by(|it| &it.text).cloned().collect()
    }

    /// What stands between a pull request that is ready and its merge, a sentence each.
    fn awaited_by_people(&self, status: Readiness) -> Vec<Redacted> {
        let pull = self.latest_pull();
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
        let general = pull.threads.iter().filter(|it| it.path.is_none() && !it.is_resolved);
        let general = general.map(|it| &it.root.url).join(", ");
        let awaited = [
            (!general.is_empty()).then(|| format!("These threads are still open: {general}")),
            pull.is_draft.then(|| "It is still a draft.".to_owned()),
            (!requesting_changes.is_empty()).then(|| {
                format!(
                    "Changes are still requested by {requesting_changes}; ask for another review."
                )
            }),
        ];
        awaited
            .into_iter()
            .flatten()
            .filter(|_| status == Readiness::Ready)
            .map(Redacted::from)
            .collect()
    }

    fn all_notes(&self, status: Readiness) -> Vec<Redacted> {
        let (pull, state) = (self.latest_pull(), &self.state);
        if status == Readiness::Aborted {
            return self.notes.clone();
        }
        let is_open = pull.state == PullState::Open;
        let pictures = screenshots_in(self.inputs.folder);
        let caveats = [
            (is_open && self.gates.is_empty()).then(|| {
                "There are no gates, so nothing was run here; name them with --gate.".to_owned()
            }),
            (status == Readiness::Ready && self.snapshot().is_some_and(|it| it.is_panel_behind))
                .then(|| "The panel has not reviewed this head yet.".to_owned()),
            (is_open && pictures.exists())
                .then(|| format!("The screenshots are in {}.", pictures.display())),
            (state.tip != state.start && status != Readiness::Merged)
                .then(|| format!("Work that is not yet pushed is kept at {}.", state.tip)),
        ];
        let flaky = state.gate_runs().unwrap_or_default().iter().filter(|run| run.flake.is_some());
        let flaky = flaky.map(|run| {
            format!("`{}` is flaky: it failed, and passed when it was run again.", run.command)
        });
        let warnings = self.observed.iter().flat_map(|observed| &observed.facts.panel.warnings);
        let notes = self.notes.iter().chain(warnings).chain(self.notes_on_tip()).cloned();
        let caveats = self.by_hand().chain(flaky).chain(caveats.into_iter().flatten());
        notes
            .chain(caveats.map(Redacted::from))
            .chain(self.awaited_by_people(status))
            .unique()
            .collect()
    }

    /// The replies that the forge leaves for the user to post. One that `respond` drafted closes its
    /// thread only once we have dealt with that.
    fn by_hand(&self) -> impl Iterator<Item = String> {
        let done = self.state.items.iter().filter(|item| matches!(item.stage, Stage::Done(_)));
        done.filter_map(|item| {
            let Observation { facts, snapshot, .. } = self.observed.as_ref()?;
            let thread = facts.pull.thread(item.thread.as_ref()?)?;
            let answer = facts.discussion().answer(thread)?;
            let lack = facts.pull.id.kind.lacks(Capability::Reply);
            (snapshot.requests.contains(&item.request)
                && answer.posted.is_none()
                && !answer.promises)
                .then(|| {
                    format!(
                        "{lack}, so post this at {} and resolve it:\n{}",
                        thread.root.url, answer.text
                    )
                })
        })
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
}

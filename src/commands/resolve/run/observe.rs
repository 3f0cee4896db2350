//! Takes one complete snapshot, from the forge and from git.

use std::time::{SystemTime, UNIX_EPOCH};

use itertools::Itertools;

use super::{Facts, Observation, Run};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::inputs::Resolve;
use crate::commands::resolve::snapshot::{BuiltInReview, Snapshot};
use crate::commands::resolve::state::{Done, Stage};
use crate::commands::resolve::workspace::items_in;
use crate::commands::resolve::{inbox, requests};
use crate::feedback::{Panel, Unsent};
use crate::repo::change::PullState;
use crate::repo::git::Oid;

impl Run<'_> {
    /// An idle poll takes two requests, and asks git only if the API shows that something has moved.
    pub fn observe(&self, is_idle: bool) -> Result<Observation, StepError> {
        let Resolve { forge, remote, store, .. } = self.inputs;
        let (state, git) = (&self.state, remote.git());
        let pull = forge.pull(self.inputs.pull.id.number).map_err(StepError::failed)?;
        if pull.base_branch != self.inputs.pull.base_branch {
            return Err(StepError::failed(
                "the pull request has a new base branch; run the same command again",
            ));
        }
        let unsent = Unsent::of(&pull, *store).map_err(StepError::failed)?;
        let mut panel = Panel::read(&pull, &self.trust).map_err(StepError::failed)?;
        let is_open = pull.state == PullState::Open;
        let checks =
            if is_open { forge.checks(&pull.head).map_err(StepError::failed)? } else { Vec::new() };

        let is_unchanged = |last: &&Observation| {
            is_idle
                && (&pull.head, &pull.base_tip)
                    == (&last.snapshot.branch, &last.facts.pull.base_tip)
        };
        let unchanged = self.observed.as_ref().filter(is_unchanged);
        let (branch, base, fetched) = match unchanged {
            Some(last) => (last.snapshot.branch.clone(), last.snapshot.base.clone(), last.fetched),
            None if is_open => self.fetch()?,
            None => (pull.head.clone(), pull.base_tip.clone(), SystemTime::now()),
        };
        let required_checks = match self.required_checks.get() {
            Some(known) => known,
            None => {
                let required =
                    forge.required_checks(&pull.base_branch).map_err(StepError::failed)?;
                self.required_checks.get_or_init(|| required)
            }
        };
        let added = inbox::read(*store, pull.id.number).map_err(StepError::failed)?;
        let reviewed_fixes = self.reviewed_fixes(&panel, &pull.head, &base);
        for finding in &mut panel.findings {
            // The fix for its thread has missed, so the finding is a request of its own again.
            let mut fixed = state.items.iter().filter(|item| reviewed_fixes.contains(&item.id));
            finding.thread.take_if(|id| fixed.any(|item| item.thread.as_ref() == Some(id)));
        }
        let facts = Facts { pull, panel, unsent, checks, added, reviewed_fixes };
        let Facts { pull, panel, checks, .. } = &facts;
        let as_reported = |required: &String| {
            let mut names = checks.iter().map(|check| check.name.as_str());
            names
                .find(|name| pull.id.kind.is_required_check(required, name))
                .unwrap_or(required)
                .to_owned()
        };
        let built_in_review = |review: &crate::repo::change::Review| BuiltInReview {
            id: review.id,
            is_refusal: pull.built_in_reviewer.iter().any(|it| it.refusals.contains(&review.id)),
        };
        let evidence = self.evidence(&base);
        let (is_behind, commits) = match unchanged.filter(|last| last.tip == state.tip) {
            Some(last) => (last.snapshot.is_behind, last.snapshot.commits.clone()),
            // A tip that git no longer has is one that someone has replaced, which the loop sees first.
            None => (
                !git.contains(&state.tip, &base),
                items_in(git, &base, &state.tip).unwrap_or_default(),
            ),
        };
        let snapshot = Snapshot {
            time: SystemTime::now()
                .duration_since(UNIX_EPOCH)
                .map_or(0, |time| time.as_millis() as u64),
            state: pull.state,
            head: pull.head.clone(),
            is_fetched: unchanged.is_none(),
            holds_our_push: state.pushing.as_ref().is_some_and(|ours| git.contains(&branch, ours)),
            is_behind,
            commits,
            requests: requests::open(facts.sources(), state, &self.trust)
                .into_iter()
                .map(|(key, _)| key)
                .collect(),
            checks: checks.iter().map(|check| (check.name.to_string(), check.state)).collect(),
            required_checks: required_checks.iter().map(as_reported).collect(),
            has_conflict: pull.has_conflict,
            has_evidence: evidence.is_none_or(|(key, _)| pull.section_key == Some(key)),
            is_panel_behind: !panel.heads.is_empty()
                && panel.heads.iter().all(|it| it != pull.head.as_str()),
            is_review_requested: pull.is_review_requested(),
            built_in_reviews: requests::built_in_reviews(pull).map(built_in_review).collect(),
            branch,
            base,
        };
        Ok(Observation { tip: state.tip.clone(), snapshot, facts, fetched })
    }

    /// The items whose fixes the panel has seen. If it has reviewed the head, that is all which
    /// were pushed, even those that have since been squashed or taken out.
    fn reviewed_fixes(&self, panel: &Panel, head: &Oid, base: &Oid) -> Vec<String> {
        let heads =
            panel.findings.iter().filter_map(|it| Oid::parse(&it.head)).unique().collect_vec();
        let is_current = heads.contains(head) && *head == self.state.start;
        let items = self.state.items.iter();
        let pushed =
            items.filter(|it| is_current && matches!(it.stage, Stage::Done(Done::Fixed { .. })));
        let seen =
            heads.iter().flat_map(|head| items_in(self.git(), base, head).unwrap_or_default());
        seen.map(|(item, _)| item).chain(pushed.map(|item| item.id.clone())).collect()
    }

    fn fetch(&self) -> Result<(Oid, Oid, SystemTime), StepError> {
        let tips = self.inputs.remote.fetch().map_err(|error| {
            StepError::failed(format!(
                "it is unknown whether the branch is current ({error}); run the same command again"
            ))
        })?;
        let gone = || StepError::blocked("the pull request's branch has been deleted; restore it");
        Ok((tips.head.ok_or_else(gone)?, tips.base, SystemTime::now()))
    }
}

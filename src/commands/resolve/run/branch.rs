//! Keeps our tip in step with the branch and its base: rebasing, pushing, and taking in others' pushes.

use std::cell::RefCell;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Observation, Run};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::state::{Item, ResolvedConflict, Stage};
use crate::commands::resolve::workspace::{Conflict, Resolver, Workspace, items_in};
use crate::publish::{self, Destination, Pushed};
use crate::repo::git::Oid;
use crate::report::render::inert::code_span;

impl Run<'_> {
    pub(super) fn rebase(&mut self, observed: &Observation) -> Result<(), StepError> {
        let snapshot = &observed.snapshot;
        let (tip, conflict) = self.move_onto(&snapshot.base, |workspace, resolver| {
            workspace.rebase(&self.state.tip, &snapshot.base, resolver)
        })?;
        self.retriage_if_dropped(&snapshot.commits, &tip, &snapshot.base)?;
        self.state.note_rebase(tip);
        self.state.conflicts.extend(conflict);
        Ok(())
    }

    pub(super) fn push(&mut self, observed: &Observation) -> Result<(), StepError> {
        let to = Destination::of(&observed.facts.pull).map_err(StepError::Blocked)?;
        self.state.pushing = Some(self.state.tip.clone());
        self.save()?;
        match publish::push(self.inputs.remote, &to, &self.state.tip, &self.state.start)? {
            Pushed::Done => self.state.note_push(),
            Pushed::LeaseLost => self.state.branch_moves += 1,
        }
        Ok(())
    }

    pub(super) fn adopt(&mut self, observed: &Observation) -> Result<(), StepError> {
        let snapshot = &observed.snapshot;
        let in_start = items_in(self.git(), &snapshot.base, &self.state.start).unwrap_or_default();
        let ours =
            self.state.unpushed(&snapshot.commits, &in_start).into_iter().cloned().collect_vec();
        let replay =
            |it: &Workspace, resolver: Resolver| it.replay(&ours, &snapshot.branch, resolver);
        let (tip, conflict) =
            match (!ours.is_empty()).then(|| self.move_onto(&snapshot.branch, replay)) {
                // Our fixes can be made again on their code, and the old commits stay under our refs.
                None | Some(Err(StepError::Blocked(_))) => (snapshot.branch.clone(), None),
                Some(replayed) => replayed?,
            };
        let replayed = snapshot
            .commits
            .iter()
            .filter(|(_, commit)| ours.contains(commit))
            .cloned()
            .collect_vec();
        self.retriage_if_dropped(&replayed, &tip, &snapshot.base)?;
        self.state.note_adoption(snapshot.branch.clone(), tip);
        self.state.conflicts.extend(conflict);
        Ok(())
    }

    /// The new tip, and a record of whatever a model or the agent had to write on the way.
    fn move_onto(
        &self,
        onto: &Oid,
        moving: impl FnOnce(&Workspace, Resolver) -> Result<Oid, StepError>,
    ) -> Result<(Oid, Option<ResolvedConflict>), StepError> {
        let paths = RefCell::new(BTreeSet::new());
        let tip = self.with_fixer(|fixer| {
            // The review of a resolution looks things up there.
            fixer.workspace.reset(&self.state.tip)?;
            moving(fixer.workspace, &|conflict: &Conflict| {
                paths.borrow_mut().insert(code_span(&conflict.path));
                fixer.resolve_conflict(conflict)
            })
        })?;
        let paths = paths.into_inner().iter().join(", ");
        let (writer, review) = match self.inputs.models {
            Some(_) => ("A model", "a fresh review passed the result"),
            None => ("Your agent", "nobody has read the result"),
        };
        let note = format!(
            "{writer} resolved conflicts in {paths}, and {review}: `git range-diff {} {} {}` shows it.",
            onto.short(),
            self.state.tip.short(),
            tip.short()
        );
        let conflict = ResolvedConflict { note: note.into(), is_pushed: false };
        Ok((tip, (!paths.is_empty()).then_some(conflict)))
    }

    /// Nobody meant to remove a commit that we failed to carry over, so its request is triaged again.
    fn retriage_if_dropped(
        &mut self,
        carried: &[(String, Oid)],
        tip: &Oid,
        base: &Oid,
    ) -> Result<(), StepError> {
        let kept = items_in(self.git(), base, tip)?;
        let has =
            |commits: &[(String, Oid)], item: &Item| commits.iter().any(|(id, _)| *id == item.id);
        self.state.retriage(|item| {
            matches!(item.stage, Stage::Committed { .. }) && has(carried, item) && !has(&kept, item)
        });
        Ok(())
    }
}

//! Moves commits onto another.
//!
//! The merging is done among objects, not by `git rebase`. So none of its settings applies, no
//! branch can move, and a kill or a blocker leaves nothing half done.

use itertools::Itertools;

use super::{Resolver, Workspace};
use crate::commands::resolve::error::StepError;
use crate::repo::git::{Author, Oid};

/// How many of a branch's first commits may be those of a squashed pull request below it.
const MAX_STACKED: usize = 100;

impl Workspace {
    /// Puts what `tip` adds to `onto` on top of it, and checks the result out.
    pub fn rebase(&self, tip: &Oid, onto: &Oid, resolver: Resolver) -> Result<Oid, StepError> {
        if self.git.contains(tip, onto) {
            self.reset(tip)?;
            return Ok(tip.clone());
        }
        let range = format!("{onto}...{tip}");
        for merge in self.git.log(&["--merges", "--right-only", &range, "--"])? {
            if merge.parents.len() > 2 || self.has_own_edits(&merge.id)? {
                return Err(StepError::blocked(format!(
                    "a rebase would drop the edits made inside the merge commit {}; bring the branch up to date by hand, and push it",
                    merge.id.short()
                )));
            }
        }
        let own = [
            "rev-list",
            "--no-merges",
            "--cherry-pick",
            "--right-only",
            "--topo-order",
            "--reverse",
        ];
        let own = self.git.call(own.into_iter().chain([&*range, "--"])).fetching().text()?;
        let mut own = own.lines().filter_map(Oid::parse).collect_vec();
        // Picked one by one, commits that were squashed would conflict with their own final form.
        let squashed =
            own.iter().take(MAX_STACKED).rfind(|it| self.git.has_changes_of(onto, it)).cloned();
        own.retain(|commit| !squashed.as_ref().is_some_and(|last| self.git.contains(last, commit)));
        let rebased = self.replay(&own, onto, resolver)?;
        if rebased == *onto {
            return Err(StepError::blocked(
                "the base already has all that this branch changes; close the pull request, or push what is missing",
            ));
        }
        Ok(rebased)
    }

    /// Puts `commits`, oldest first, on top of `onto`, and checks the result out. They keep their
    /// authors and messages. One whose change is there already is left out.
    pub fn replay(
        &self,
        commits: &[Oid],
        onto: &Oid,
        resolver: Resolver,
    ) -> Result<Oid, StepError> {
        let tip = commits
            .iter()
            .try_fold(onto.clone(), |tip, commit| self.pick(commit, tip, resolver))?;
        self.reset(&tip)?;
        Ok(tip)
    }

    fn pick(&self, commit: &Oid, onto: Oid, resolver: Resolver) -> Result<Oid, StepError> {
        if self.git.contains(&onto, commit) {
            return Ok(onto);
        }
        let parents = self
            .git
            .log(&["--max-count=1", commit.as_str(), "--"])?
            .pop()
            .map(|commit| commit.parents);
        let Some([parent]) = parents.as_deref() else {
            return Err(StepError::blocked(format!(
                "commit {} has no single parent in this clone; run `git fetch --unshallow`, or rebase by hand",
                commit.short()
            )));
        };
        if *parent == onto {
            return Ok(commit.clone());
        }
        let tree = self.merge(parent, &onto, commit, resolver)?;
        let was_empty = self.git.tree_of(commit)? == self.git.tree_of(parent)?;
        if tree == self.git.tree_of(&onto)? && !was_empty {
            return Ok(onto);
        }
        let message = ["rev-list", "-1", "--no-commit-header", "--format=%B", commit.as_str()];
        let message = self.git.call(message).text()?;
        Ok(self.git.commit_tree(&onto, &tree, Author::Of(commit), &message)?)
    }

    fn has_own_edits(&self, merge: &Oid) -> Result<bool, StepError> {
        let plain =
            ["--no-ext-diff", "--no-textconv", "--no-show-signature", "--ignore-submodules=none"];
        let show = ["show", "--remerge-diff", "--format="].into_iter().chain(plain);
        let edits = self.git.call(show.chain([merge.as_str(), "--"])).fetching().bytes()?;
        Ok(!edits.trim_ascii().is_empty())
    }
}

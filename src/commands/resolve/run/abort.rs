//! Ends a run for good, and keeps what it had not pushed.

use super::Run;
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::inbox;
use crate::commands::resolve::workspace::items_in;
use crate::repo::git::Oid;

impl Run<'_> {
    /// Nothing is written to the forge. Each step can be done again after a kill.
    pub fn abort(&mut self) -> Result<(), StepError> {
        let (pull, tip) = (self.inputs.pull, self.state.tip.clone());
        let has_unpushed = tip != self.state.start && !self.git().contains(&pull.head, &tip);
        let note = match has_unpushed {
            true => self.keep_unpushed(&tip)?,
            false => "No commit was waiting to be pushed.".to_owned(),
        };
        self.notes.push(note.into());
        if let Some(workspace) = self.take_workspace()? {
            let kept = workspace.remove(None)?;
            let note = |name| {
                format!("Other changes that were in the worktree are kept as {name}.").into()
            };
            self.notes.extend(kept.iter().map(note));
        }
        inbox::clear(self.inputs.store, pull.id.number).map_err(StepError::failed)?;
        self.state.abort(&items_in(self.git(), &pull.base_tip, &pull.head).unwrap_or_default());
        self.save()
    }

    /// Says where the work is.
    fn keep_unpushed(&self, tip: &Oid) -> Result<String, StepError> {
        let git = self.git();
        let branch = format!("peerage/aborted-{}-{}", self.inputs.pull.id.number, tip.short());
        if git.branch_tip(&branch).is_none() {
            git.call(["branch", "--no-track", "--", &branch, tip.as_str()]).run()?;
        }
        Ok(match self.inputs.remote.is_users_clone() {
            true => format!("The work that was not pushed is on your new branch {branch}."),
            false => format!(
                "The work that was not pushed is in peerage's own clone. In yours, `git fetch {} {branch}:{branch}` gets it.",
                git.common_dir().display()
            ),
        })
    }
}

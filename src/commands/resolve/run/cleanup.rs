//! Leaves the user's checkout in order when a run ends.

use super::Run;
use crate::commands::resolve::checkout;

impl Run<'_> {
    pub fn move_checkout(&mut self) {
        let (branch, state) = (&self.inputs.pull.head_branch, &self.state);
        if !self.inputs.remote.is_users_clone() {
            return;
        }
        let note = match state.pushed.is_empty() {
            true => checkout::is_ahead(self.git(), branch, &state.known).then(|| {
                format!("Your branch {branch} has commits that the pull request lacks.").into()
            }),
            false => checkout::follow(self.git(), branch, &state.known, &state.start).err(),
        };
        self.notes.extend(note);
    }

    pub fn clean_up(&mut self) {
        let remote = self.inputs.remote;
        let notes = match remote.fetch() {
            Err(error) => vec![
                format!("The clean-up is pending, since the base could not be fetched ({error}).")
                    .into(),
            ],
            Ok(tips) => {
                let users_clone = remote.is_users_clone().then(|| remote.git());
                let workspace = self.take_workspace().ok().flatten();
                let (pull, state) = (self.latest_pull(), &self.state);
                let unpushed = (state.tip != state.start).then_some(&state.tip);
                checkout::clean_up(
                    users_clone,
                    workspace,
                    &pull.head_branch,
                    &pull.head,
                    &tips.base,
                    &pull.base_branch,
                    unpushed,
                )
            }
        };
        self.notes.extend(notes);
    }
}

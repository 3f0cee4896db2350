//! A worktree shares its git hooks with the user's clone, and many installers set hooks up.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use super::Workspace;
use crate::repo::git::Error;

const SETTING: &str = "core.hooksPath";

impl Workspace {
    /// Does `work`, and then puts the clone's hooks back as they were.
    pub fn keeping_hooks<T>(&self, work: impl FnOnce() -> T) -> Result<T, Error> {
        let (setting, hooks) = (self.hooks_setting(), self.hooks());
        let result = work();
        match (setting, self.hooks_setting()) {
            (before, now) if before == now => {}
            (Some(before), _) => self.owner.call(["config", "--local", SETTING, &before]).run()?,
            (None, _) => self.owner.call(["config", "--local", "--unset-all", SETTING]).run()?,
        }
        let now = self.hooks();
        let mut changed = hooks.iter().filter(|(path, text)| now.get(*path) != Some(text));
        let mut added = now.keys().filter(|path| !hooks.contains_key(*path));
        (changed.try_for_each(|(path, text)| fs::write(path, text)))
            .and_then(|()| added.try_for_each(fs::remove_file))
            .map_err(|error| {
                let why = format!("the set-up changed your git hooks, and they could not be put back ({error}); check them");
                Error::Refused(why.into())
            })?;
        Ok(result)
    }

    fn hooks_setting(&self) -> Option<String> {
        self.owner.call(["config", "--local", "--get", SETTING]).probe()
    }

    fn hooks(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let entries = fs::read_dir(self.owner.common_dir().join("hooks")).into_iter().flatten();
        entries.flatten().filter_map(|it| Some((it.path(), fs::read(it.path()).ok()?))).collect()
    }
}

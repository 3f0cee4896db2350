//! What the set-up leaves in the worktree. It outlasts every reset, and is in no commit.
//!
//! The notes about it are in the worktree's own git directory, so they go when it does.

use std::fs;

use itertools::Itertools;

use super::Workspace;
use crate::repo::git::{Error, Oid};

/// What the set-up was for. It is empty while one is under way.
const TERMS: &str = "peerage-set-up";
/// Its files and folders, with a NUL after each.
const PATHS: &str = "peerage-installed";

impl Workspace {
    /// The terms of the last set-up, if that succeeded.
    pub fn set_up_for(&self) -> Option<String> {
        self.git.own_note(TERMS).filter(|terms| !terms.is_empty())
    }

    pub fn begin_set_up(&self) -> Result<(), Error> {
        self.git.write_own_note(TERMS, Some(""))
    }

    /// Takes every new file for the set-up's. `terms` is `None` if it failed.
    pub fn end_set_up(&self, terms: Option<&str>) -> Result<(), Error> {
        // Ignored ones too, since a fix may edit what is ignored.
        let others = ["ls-files", "-z", "--others", "--directory", "--no-empty-directory"];
        let new = self.git.call_on_files(others).text()?;
        let new = new.split_terminator('\0').map(|path| self.innermost(path));
        let paths = self.installed().into_iter().chain(new);
        self.note_installed(&paths.unique().collect_vec())?;
        self.git.write_own_note(TERMS, terms)
    }

    /// `vendor/gems/` for a `vendor/` that holds nothing else, so that a fix can still add a file there.
    fn innermost(&self, path: &str) -> String {
        let only_folder = || {
            let only = fs::read_dir(self.path.join(path)).ok()?.exactly_one().ok()?.ok()?;
            only.file_type().ok()?.is_dir().then(|| only.file_name().into_string().ok())?
        };
        match path.ends_with('/').then(only_folder).flatten() {
            Some(name) if name != ".git" => self.innermost(&format!("{path}{name}/")),
            _ => path.to_owned(),
        }
    }

    /// What a killed set-up has left must not pass for someone's work.
    pub(super) fn end_interrupted_set_up(&self) -> Result<(), Error> {
        match self.git.own_note(TERMS).as_deref() {
            Some("") => self.end_set_up(None),
            _ => Ok(()),
        }
    }

    /// An agent may have staged them by force.
    pub(super) fn unstage_installed(&self) -> Result<(), Error> {
        let Some(paths) = self.git.own_note(PATHS).filter(|it| !it.is_empty()) else {
            return Ok(());
        };
        let remove = ["rm", "-r", "--cached", "--force", "--quiet", "--ignore-unmatch"];
        let listed = ["--pathspec-from-file=-", "--pathspec-file-nul"];
        self.git.call_on_files(remove.into_iter().chain(listed)).input(paths).run()
    }

    /// A path that `tree` tracks is the project's from now on, such as a lockfile that it has gained.
    pub(super) fn forget_tracked(&self, tree: &Oid) -> Result<(), Error> {
        let installed = self.installed();
        if installed.is_empty() {
            return Ok(());
        }
        let list = ["ls-tree", "-r", "-t", "-z", "--name-only", tree.as_str()];
        let tracked = self.git.call(list).text()?;
        let tracked: std::collections::HashSet<_> = tracked.split('\0').collect();
        let (taken, left): (Vec<_>, Vec<_>) =
            installed.into_iter().partition(|path| tracked.contains(path.trim_end_matches('/')));
        if !taken.is_empty() {
            self.git.write_own_note(TERMS, None)?;
            self.note_installed(&left)?;
        }
        Ok(())
    }

    fn installed(&self) -> Vec<String> {
        let paths = self.git.own_note(PATHS).unwrap_or_default();
        paths.split_terminator('\0').map(str::to_owned).collect()
    }

    fn note_installed(&self, paths: &[String]) -> Result<(), Error> {
        self.git
            .write_own_note(PATHS, Some(&paths.iter().flat_map(|path| [path, "\0"]).join("")))?;
        self.git.ignore_in_own_worktree(paths)
    }
}

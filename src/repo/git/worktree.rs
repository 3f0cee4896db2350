//! Worktrees: the user's, and our own.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Call, Error, Git, Oid};
use crate::support::state::{create_private_folder, write_atomically};

/// What marks an operation that has stopped halfway, in a worktree's git directory.
const OPERATIONS: [&str; 7] = [
    "rebase-merge",
    "rebase-apply",
    "sequencer",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "BISECT_LOG",
];
const EXCLUDES: &str = "peerage-excludes";
const LOCKS: [&str; 3] = ["index.lock", "HEAD.lock", "locked"];

/// Our worktree has every file, and no edit in it is hidden or refused.
const FULL_CHECKOUT: [&str; 4] = [
    "core.sparseCheckout=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "submodule.recurse=false",
];

/// The other side of an operation that has stopped halfway: the edits that lead `from` one commit `to` another.
pub struct Incoming {
    pub operation: &'static str,
    pub from: Option<Oid>,
    pub to: Option<Oid>,
}

impl Git {
    /// Our own detached worktree at `path`. A new one has no files, and its HEAD is arbitrary.
    pub fn own_worktree(&self, path: &Path) -> Result<Self, Error> {
        let write_error = |error: io::Error| write_error(path, &error);
        create_private_folder(path).map_err(write_error)?;
        let path = crate::support::platform::canonical(path).map_err(write_error)?;
        if let Some(worktree) = self.linked_at(&path) {
            return Ok(worktree);
        }
        if fs::remove_dir(&path).is_err() {
            // It is another clone's, or its registration is gone. Nobody can tell what it is worth.
            let beside = tempfile::Builder::new().prefix("set-aside-").tempdir_in(path.join(".."));
            let beside =
                beside.and_then(|folder| folder.keep().canonicalize()).map_err(write_error)?;
            fs::rename(&path, beside.join("files")).map_err(write_error)?;
        }
        let any = self.call(["rev-list", "--max-count=1", "--all"]).id()?;
        // Twice `--force` replaces a stale registration of this path; `prune` would take the user's too.
        let add = ["worktree", "add", "--force", "--force", "--detach", "--no-checkout"];
        self.call_with(
            &FULL_CHECKOUT,
            add.into_iter().chain([&*path.to_string_lossy(), any.as_str()]),
        )
        .run()?;
        self.linked_at(&path)
            .ok_or_else(|| Error::failed("worktree", "the new one cannot be opened"))
    }

    /// Our own worktree at `path`, if there is one.
    pub fn linked_at(&self, path: &Path) -> Option<Self> {
        let found = Self::open(path).ok()?;
        let own_dir = found.git_dir().ok()?;
        let is_same = |one: &Path, other: &Path| {
            one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
        };
        let is_ours = is_same(&found.root, path)
            && is_same(&found.common_dir, &self.common_dir)
            && !is_same(&own_dir, &self.common_dir);
        (is_ours && found.resolve("HEAD").is_some())
            .then_some(Self { own_dir: Some(own_dir), ..found })
    }

    fn git_dir(&self) -> Result<PathBuf, Error> {
        self.call(["rev-parse", "--absolute-git-dir"]).text().map(PathBuf::from)
    }

    /// Prepares a command on a work tree's files. Their attributes decide line endings, as for the
    /// user's own commands; filters stay blank.
    pub fn call_on_files<S: AsRef<str>>(&self, args: impl IntoIterator<Item = S>) -> Call {
        let excludes = self.own_dir.as_ref().map(|dir| dir.join(EXCLUDES)).filter(|it| it.exists());
        let excludes = excludes.map(|file| format!("core.excludesFile={}", file.display()));
        let own = FULL_CHECKOUT.into_iter().filter(|_| self.own_dir.is_some());
        let settings: Vec<_> = own.chain(excludes.as_deref()).collect();
        self.call_with(&settings, args).attributes_from(None).fetching()
    }

    /// A text that we keep with a worktree of ours, and that goes when it does.
    pub fn own_note(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.own_dir.as_ref()?.join(name)).ok()
    }

    /// `None` removes it.
    pub fn write_own_note(&self, name: &str, text: Option<&str>) -> Result<(), Error> {
        let Some(file) = self.own_dir.as_ref().map(|dir| dir.join(name)) else { return Ok(()) };
        let written = match text {
            Some(text) => write_atomically(&file, text),
            None if file.exists() => fs::remove_file(&file),
            None => Ok(()),
        };
        written.map_err(|error| write_error(&file, &error))
    }

    /// Has our own commands on this worktree ignore `paths`, beside all that the user ignores.
    /// `info/exclude` will not do, since the user's own checkout shares it.
    pub fn ignore_in_own_worktree(&self, paths: &[String]) -> Result<(), Error> {
        let named = self.call(["config", "--type=path", "core.excludesFile"]).probe();
        // Git has no command that names the default, but it lies beside the first global config.
        let usual = || {
            let configs = self.call(["var", "GIT_CONFIG_GLOBAL"]).probe()?;
            Some(Path::new(configs.lines().next()?).with_file_name("ignore"))
        };
        let users = named.map(PathBuf::from).or_else(usual).and_then(|file| fs::read(file).ok());
        let mut patterns = String::from_utf8_lossy(&users.unwrap_or_default()).into_owned();
        for path in paths.iter().filter(|path| !path.contains('\n')) {
            let escaped = |c| "\\*?[ ".contains(c).then_some('\\').into_iter().chain([c]);
            patterns.extend("\n/".chars().chain(path.chars().flat_map(escaped)));
        }
        self.write_own_note(EXCLUDES, Some(&patterns))
    }

    /// Removes the locks and half-done operations of killed programs, in a worktree of ours only.
    pub fn clear_stale_state(&self) {
        let Some(own_dir) = &self.own_dir else { return };
        for path in OPERATIONS.iter().chain(&LOCKS).map(|name| own_dir.join(name)) {
            // What cannot be removed makes the next command fail, by name.
            fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).ok();
        }
    }

    pub fn is_mid_operation(&self) -> Result<bool, Error> {
        let git_dir = self.git_dir()?;
        Ok(OPERATIONS.iter().any(|name| git_dir.join(name).exists()))
    }

    /// What the operation under way lays over HEAD. A rebase has no such side: its HEAD is the
    /// others' work, and what it lays over that is the user's.
    pub fn incoming(&self) -> Result<Vec<Incoming>, Error> {
        let git_dir = self.git_dir()?;
        // An octopus merge has several heads, of which the ref gives only the first.
        let merged = fs::read_to_string(git_dir.join("MERGE_HEAD")).unwrap_or_default();
        let merge = |theirs: Oid| {
            let from = self.resolve("HEAD").and_then(|head| self.merge_base(&head, &theirs));
            Incoming { operation: "merge", from, to: Some(theirs) }
        };
        let parent = |commit: &Oid| self.resolve(&format!("{commit}^"));
        let is_rebase = git_dir.join("rebase-merge").exists();
        let picked = self.resolve("CHERRY_PICK_HEAD").filter(|_| !is_rebase).map(|commit| {
            Incoming { operation: "cherry-pick", from: parent(&commit), to: Some(commit) }
        });
        let reverted = self.resolve("REVERT_HEAD").map(|commit| Incoming {
            operation: "revert",
            to: parent(&commit),
            from: Some(commit),
        });
        Ok(merged.lines().filter_map(Oid::parse).map(merge).chain(picked).chain(reverted).collect())
    }

    /// The worktrees in which `branch` is checked out.
    pub fn worktrees_on(&self, branch: &str) -> Result<Vec<PathBuf>, Error> {
        let listing = self.call(["worktree", "list", "--porcelain", "-z"]).text()?;
        let line = format!("branch refs/heads/{branch}");
        let on_branch =
            listing.split("\0\0").filter(|record| record.split('\0').any(|field| field == line));
        let paths =
            on_branch.filter_map(|record| record.split('\0').next()?.strip_prefix("worktree "));
        Ok(paths.map(PathBuf::from).collect())
    }
}

fn write_error(path: &Path, error: &io::Error) -> Error {
    Error::failed(
        "worktree",
        format!("cannot write to {} ({error}); check its permissions", path.display()),
    )
}

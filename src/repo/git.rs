//! The one wrapper of the `git` program.
//!
//! Every command is hardened, so that neither the user's settings nor the change under review can
//! alter what we read or make git run a program.

mod call;
mod cat_file;
mod clone_lock;
mod error;
mod fetch;
mod filters;
mod objects;
mod oid;
mod own_clone;
mod refs;
mod remote;
mod tree;
mod worktree;
mod write;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

pub use call::Call;
pub use cat_file::{Blob, MAX_FILE_BYTES};
pub use clone_lock::CloneLock;
pub use error::Error;
pub use fetch::Source;
pub use filters::Attributes;
pub use oid::Oid;
pub use refs::{Commit, is_trunk};
pub use remote::{Branch, Remote, RemoteRoute, Tips};
pub use tree::{Contents, Tree};
pub use worktree::Incoming;
pub use write::{Author, NewFile};

use crate::support::pool;

const HARDENING: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.quotePath=false",
    "color.ui=never",
    "gc.auto=0",
    "maintenance.auto=false",
    "i18n.logOutputEncoding=UTF-8",
];

/// Variables that would point git at another repository, or change its output. Hooks set some.
const IGNORED_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
];

const EMPTY_TREE_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

/// The version of git, such as `2.47.3`.
pub fn version() -> Result<String, Error> {
    let printed = Git::unopened(Path::new(".")).call(["version"]).text()?;
    Ok(printed.trim_start_matches("git version ").to_owned())
}

/// An open repository.
#[derive(Clone, Debug)]
pub struct Git {
    /// The top of the work tree, or the git directory where there is none.
    root: PathBuf,
    common_dir: PathBuf,
    has_work_tree: bool,
    /// Of a worktree of ours. Were its `.git` file lost, git would work on any repository around it.
    own_dir: Option<PathBuf>,
    /// The names of the settings that it had when it was opened.
    setting_names: Arc<[String]>,
    /// Settings that blank each of the user's content filters.
    blank_filters: Vec<String>,
    is_partial: bool,
    empty_tree: &'static str,
    objects: Arc<Mutex<Option<cat_file::ObjectReader>>>,
    /// The commit whose files were last listed, and the listing.
    listed: Arc<Mutex<Option<(Oid, String)>>>,
    /// Of a cached clone, which stays for as long as any handle on it does.
    _clone_lock: Option<Arc<CloneLock>>,
}

impl Git {
    fn unopened(dir: &Path) -> Self {
        Self {
            root: dir.to_owned(),
            common_dir: PathBuf::new(),
            has_work_tree: false,
            own_dir: None,
            setting_names: Arc::default(),
            blank_filters: Vec::new(),
            is_partial: false,
            empty_tree: "",
            objects: Arc::default(),
            listed: Arc::default(),
            _clone_lock: None,
        }
    }

    pub fn open(dir: &Path) -> Result<Self, Error> {
        let mut git = Self::unopened(dir);
        let place =
            ["rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir"];
        let (place, (top, keys)) = pool::both(
            || git.call(place).text(),
            || {
                let keys = || git.call(["config", "--list", "--name-only"]).text();
                pool::both(|| git.call(["rev-parse", "--show-toplevel"]).probe(), keys)
            },
        );
        let place = place.map_err(|error| match error {
            Error::Failed { detail, .. } => Error::NotARepository { dir: dir.to_owned(), detail },
            other => other,
        })?;
        let (hash, common_dir) = place.split_once('\n').unwrap_or_default();
        git.common_dir = common_dir.into();
        git.empty_tree = if hash == "sha256" { EMPTY_TREE_SHA256 } else { EMPTY_TREE_SHA1 };
        if let Some(top) = top {
            (git.root, git.has_work_tree) = (top.into(), true);
        }
        git.setting_names = keys?.lines().map(str::to_owned).collect();
        for key in git.setting_names.iter() {
            git.is_partial |= key.ends_with(".promisor") || key == "extensions.partialclone";
            if let Some((driver, _)) = key.rsplit_once('.').filter(|_| key.starts_with("filter.")) {
                let parts = ["clean", "smudge", "process", "required"];
                git.blank_filters.extend(parts.map(|part| format!("{driver}.{part}")));
            }
        }
        Ok(git)
    }

    pub fn work_tree(&self) -> Option<&Path> {
        self.has_work_tree.then_some(&self.root)
    }

    /// The git directory that all of the repository's worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// The id of the tree with no files, which stands for the parent of a first commit.
    pub fn empty_tree(&self) -> &str {
        self.empty_tree
    }

    /// Prepares a command. It ignores attributes and fetches nothing, unless told otherwise.
    pub fn call<S: AsRef<str>>(&self, args: impl IntoIterator<Item = S>) -> Call {
        self.call_with(&[], args)
    }

    /// Like [`Self::call`], with more settings, each as `KEY=VALUE`.
    pub fn call_with<S: AsRef<str>>(
        &self,
        settings: &[&str],
        args: impl IntoIterator<Item = S>,
    ) -> Call {
        let mut command = Command::new("git");
        command.arg("-C").arg(&self.root).arg("--no-pager").arg("--literal-pathspecs");
        for setting in HARDENING.iter().chain(settings) {
            command.args(["-c", setting]);
        }
        for key in &self.blank_filters {
            // Unlike `-c`, this form copes with a driver whose name holds `=`.
            command.arg(format!("--config-env={key}=PEERAGE_BLANK"));
        }
        for variable in IGNORED_VARIABLES {
            command.env_remove(variable);
        }
        if let Some(own_dir) = &self.own_dir {
            command.env("GIT_DIR", own_dir).env("GIT_WORK_TREE", &self.root);
        }
        command.envs([
            ("PEERAGE_BLANK", ""),
            ("LC_ALL", "C"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_NO_REPLACE_OBJECTS", "1"),
            ("GIT_NO_LAZY_FETCH", "1"),
        ]);
        if !self.empty_tree.is_empty() {
            // A `-diff` attribute in the change would hide a file from `grep` and `blame`.
            command.env("GIT_ATTR_SOURCE", self.empty_tree);
        }
        let args: Vec<S> = args.into_iter().collect();
        command.args(args.iter().map(AsRef::as_ref));
        let name = args.first().map(|name| name.as_ref().to_owned()).unwrap_or_default();
        Call::new(command, name, self.is_partial)
    }
}

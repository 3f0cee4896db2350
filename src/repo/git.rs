//! The one wrapper of the `git` program.
//!
//! Every command is hardened, so that neither the user's settings nor the change under review can
//! alter what we read or make git run a program.

mod fetch;
mod filters;
mod lease;
mod objects;
mod refs;
mod remote;
mod tree;
mod worktree;
mod write;

use std::ffi::OsStr;
use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use fetch::Source;
pub use filters::Attributes;
pub use lease::Lease;
pub use objects::{Blob, MAX_FILE_BYTES};
pub use refs::{Commit, is_trunk};
pub use remote::{Branch, Remote, Route, Tips};
use serde::{Deserialize, Serialize};
pub use tree::{Contents, Tree};
pub use worktree::Incoming;
pub use write::{Author, NewFile};

use crate::support::pool;
use crate::support::redact::Redacted;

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

/// How git says that a partial clone lacks an object.
const LACKS_OBJECT: [&str; 4] =
    ["promisor remote", "lazy fetching disabled", "unable to read tree", "bad tree object"];
const NOT_FETCHED: &str = "this partial clone lacks objects that could not be fetched; \
    check that `git fetch` works here, or clone without --filter";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not run git ({0}); install git and put it on your PATH")]
    Spawn(#[source] io::Error),
    #[error(
        "{} is not a git repository that can be read ({detail}); run peerage inside one, or name one with -C DIR",
        dir.display()
    )]
    NotARepository { dir: PathBuf, detail: Redacted },
    #[error("git {command} failed: {detail}")]
    Failed { command: String, detail: Redacted },
    /// git would do it, and harm would come of it.
    #[error("{0}")]
    Refused(Redacted),
}

impl Error {
    pub fn failed(command: &str, detail: impl Into<Redacted>) -> Self {
        Self::Failed { command: command.to_owned(), detail: detail.into() }
    }

    fn printed(command: &str, stderr: &[u8], is_partial: bool) -> Self {
        let stderr = String::from_utf8_lossy(stderr);
        match is_partial && LACKS_OBJECT.iter().any(|words| stderr.contains(words)) {
            true => Self::failed(command, NOT_FETCHED),
            false => Self::failed(command, stderr.trim().trim_start_matches("fatal: ")),
        }
    }

    /// Adds what to do about it.
    pub fn advising(self, advice: &str) -> Self {
        match self {
            Self::Failed { command, detail } => {
                Self::failed(&command, format!("{detail}; {advice}"))
            }
            other => other,
        }
    }
}

/// The full id of an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Oid(String);

impl TryFrom<String> for Oid {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not the id of an object")
    }
}

impl Oid {
    /// `None` for anything but a full id, and for the zeros by which git means "no object".
    pub fn parse(text: &str) -> Option<Self> {
        let is_id = matches!(text.len(), 40 | 64) && text.bytes().all(|b| b.is_ascii_hexdigit());
        (is_id && text.bytes().any(|b| b != b'0')).then(|| Self(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..9]
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Of the program, such as `2.47.3`.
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
    /// Settings that blank each of the user's content filters.
    blank_filters: Vec<String>,
    is_partial: bool,
    empty_tree: &'static str,
    objects: Arc<Mutex<Option<objects::ObjectReader>>>,
    /// The commit whose files were last listed, and the listing.
    listed: Arc<Mutex<Option<(Oid, String)>>>,
    /// Of a cached clone, which stays for as long as any handle on it does.
    _lease: Option<Arc<Lease>>,
}

impl Git {
    fn unopened(dir: &Path) -> Self {
        Self {
            root: dir.to_owned(),
            common_dir: PathBuf::new(),
            has_work_tree: false,
            own_dir: None,
            blank_filters: Vec::new(),
            is_partial: false,
            empty_tree: "",
            objects: Arc::default(),
            listed: Arc::default(),
            _lease: None,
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
        for key in keys?.lines() {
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
        Call { command, name, input: Vec::new(), is_partial: self.is_partial, limit: None }
    }
}

/// A git command that is ready to run.
#[must_use]
pub struct Call {
    command: Command,
    name: String,
    input: Vec<u8>,
    is_partial: bool,
    /// How long it may take, if it may wait for the network or a signer.
    limit: Option<Duration>,
}

impl Call {
    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Lets a partial clone fetch the objects that the command needs.
    pub fn fetching(mut self) -> Self {
        self.command.env_remove("GIT_NO_LAZY_FETCH");
        if self.is_partial { self.online() } else { self }
    }

    /// Takes attributes from `commit`, or from the work tree.
    pub fn attributes_from(mut self, commit: Option<&Oid>) -> Self {
        match commit {
            Some(commit) => self.command.env("GIT_ATTR_SOURCE", commit.as_str()),
            None => self.command.env_remove("GIT_ATTR_SOURCE"),
        };
        self
    }

    /// What the command printed and how it ended, for commands whose failure is an answer.
    pub fn output(mut self) -> Result<Output, Error> {
        if let Some(limit) = self.limit {
            return self.output_within(limit);
        }
        if self.input.is_empty() {
            return self.command.stdin(Stdio::null()).output().map_err(Error::Spawn);
        }
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().map_err(Error::Spawn)?;
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            // If git stops reading, its exit status tells why.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(&self.input)));
            child.wait_with_output().map_err(Error::Spawn)
        })
    }

    pub fn bytes(self) -> Result<Vec<u8>, Error> {
        let (command, is_partial) = (self.name.clone(), self.is_partial);
        let output = self.output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(Error::printed(&command, &output.stderr, is_partial))
    }

    /// What the command printed, without the last newline.
    pub fn text(self) -> Result<String, Error> {
        let bytes = self.bytes()?;
        Ok(String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(&bytes)).into_owned())
    }

    pub fn run(self) -> Result<(), Error> {
        self.bytes().map(drop)
    }

    /// The id that the command printed.
    pub fn id(self) -> Result<Oid, Error> {
        let command = self.name.clone();
        Oid::parse(&self.text()?).ok_or_else(|| Error::failed(&command, "it printed no id"))
    }

    /// The text, or `None` if the command failed or printed nothing.
    pub fn probe(self) -> Option<String> {
        self.text().ok().filter(|text| !text.is_empty())
    }
}

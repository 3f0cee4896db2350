//! Why a change cannot be read.

use super::limits::MAX_FILES;
use super::patch;
use crate::repo::git;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error(
        "`{0}` names no commit in this repository; check it against `git branch --all`, or run `git fetch` first"
    )]
    UnknownRevision(String),
    #[error("{0} share no history; name a base that the head branched from")]
    Unrelated(String),
    #[error(
        "this shallow clone lacks {0}; run `git fetch --unshallow`, or check out with `fetch-depth: 0`"
    )]
    Shallow(String),
    #[error("this repository has no commits and no files yet; add something to review")]
    NothingYet,
    #[error("this repository has no work tree; name a range such as main...topic, or use --commit")]
    NoWorkTree,
    #[error(
        "{name} is not a patch that can be read: {fault}; make one with `git diff` or `git format-patch`"
    )]
    BrokenPatch { name: String, fault: patch::ParseError },
    #[error(
        "the change has {0} files, and the limit is {MAX_FILES}; review it in parts, or list what git should not track in .gitignore"
    )]
    TooManyFiles(usize),
}

impl Error {
    pub(super) fn check_file_count(files: usize) -> Result<(), Self> {
        if files > MAX_FILES { Err(Self::TooManyFiles(files)) } else { Ok(()) }
    }
}

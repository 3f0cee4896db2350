//! Why a git command failed.

use std::io;
use std::path::PathBuf;

use crate::support::redact::Redacted;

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

    pub(super) fn from_stderr(command: &str, stderr: &[u8], is_partial: bool) -> Self {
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

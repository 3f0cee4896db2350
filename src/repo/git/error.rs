//! Why a git command failed.

use std::io;
use std::path::PathBuf;

use crate::support::problem::Problem;
use crate::support::redact::Redacted;

/// How git says that a partial clone lacks an object.
const LACKS_OBJECT: [&str; 4] =
    ["promisor remote", "lazy fetching disabled", "unable to read tree", "bad tree object"];

#[derive(Debug, thiserror::Error)]
#[error("{}", self.problem())]
pub enum Error {
    Spawn(#[source] io::Error),
    NotARepository {
        dir: PathBuf,
        detail: Problem,
    },
    Failed {
        command: String,
        detail: Problem,
    },
    /// git would do it, and harm would come of it.
    Refused(Redacted),
}

impl Error {
    pub fn problem(&self) -> Problem {
        match self {
            Self::Spawn(error) => Problem::new(
                format!("could not run git ({error})"),
                "install git and put it on your PATH",
            ),
            Self::NotARepository { dir, detail } => Problem::new(
                format!("{} is not a git repository that can be read ({detail})", dir.display()),
                "run peerage inside one, or name one with -C DIR",
            ),
            Self::Failed { command, detail } => detail.prefixed(format!("git {command} failed: ")),
            Self::Refused(reason) => reason.into(),
        }
    }

    pub fn failed(command: &str, detail: impl Into<Problem>) -> Self {
        Self::Failed { command: command.to_owned(), detail: detail.into() }
    }

    pub(super) fn from_stderr(command: &str, stderr: &[u8], is_partial: bool) -> Self {
        let stderr = String::from_utf8_lossy(stderr);
        match is_partial && LACKS_OBJECT.iter().any(|words| stderr.contains(words)) {
            true => {
                Self::failed(command, "this partial clone lacks objects that could not be fetched")
                    .advising("check that `git fetch` works here, or clone without --filter")
            }
            false => Self::failed(command, stderr.trim().trim_start_matches("fatal: ")),
        }
    }

    /// Adds what to do about it.
    pub fn advising(self, advice: &str) -> Self {
        match self {
            Self::Failed { command, detail } => {
                Self::failed(&command, Problem::new(detail.to_string(), advice))
            }
            other => other,
        }
    }
}

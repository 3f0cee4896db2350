//! Why a run cannot start, and why a step did not finish.

use crate::model::Unanswered;
use crate::repo::git;
use crate::support::redact::Redacted;
use crate::support::state::StateError;
use crate::{forge, publish};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "another run is resolving this pull request; hand it work with --add TEXT, or wait for it"
    )]
    Busy,
    #[error("no blocked request has the id {0}; run without --add to see the ids")]
    NotBlocked(String),
    #[error("{0}; its commits are kept under refs/peerage/, and nothing is pushed without it")]
    State(#[from] StateError),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StepError {
    /// A person must decide or act. It gives the cause, and what to do.
    #[error("{0}")]
    Blocked(Redacted),
    #[error("{}", Unanswered::Waiting)]
    Waiting,
    #[error("{0}")]
    Failed(Redacted),
}

impl StepError {
    pub fn blocked(reason: impl Into<Redacted>) -> Self {
        Self::Blocked(reason.into())
    }

    pub fn failed(error: impl ToString) -> Self {
        Self::Failed(error.to_string().into())
    }
}

impl From<git::Error> for StepError {
    fn from(error: git::Error) -> Self {
        match error {
            git::Error::Refused(reason) => Self::Blocked(reason),
            other => Self::failed(other),
        }
    }
}

impl From<Unanswered> for StepError {
    fn from(unanswered: Unanswered) -> Self {
        match unanswered {
            Unanswered::Waiting => Self::Waiting,
            other => Self::failed(other),
        }
    }
}

impl From<publish::Error> for StepError {
    fn from(error: publish::Error) -> Self {
        use publish::Error::{Forge, NoReviewer, NoRoom};
        match error {
            NoReviewer { .. } | NoRoom | Forge(forge::Error::PendingReview) => {
                Self::blocked(error.to_string())
            }
            _ => Self::failed(error),
        }
    }
}

use crate::model::Unanswered;
use crate::repo::git;
use crate::support::redact::Redacted;

/// Why a step did not end.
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
}

impl From<git::Error> for StepError {
    fn from(error: git::Error) -> Self {
        match error {
            git::Error::Refused(reason) => Self::Blocked(reason),
            other => Self::Failed(other.to_string().into()),
        }
    }
}

impl From<Unanswered> for StepError {
    fn from(unanswered: Unanswered) -> Self {
        match unanswered {
            Unanswered::Waiting => Self::Waiting,
            other => Self::Failed(other.to_string().into()),
        }
    }
}

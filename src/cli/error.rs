//! How a run ends.

use std::fmt::Display;

use crate::checks::import;
use crate::commands::{SubjectError, review};
use crate::repo::{change, git};
use crate::report::Cause;
use crate::support::problem::Problem;
use crate::support::settings;
use crate::{forge, model, publish};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Findings = 1,
    BadInput = 2,
    Failed = 3,
    ActionNeeded = 4,
    Interrupted = 130,
}

pub struct Error {
    pub exit: Exit,
    pub cause: Cause,
    pub message: Problem,
}

impl Error {
    /// Keeps the advice apart, which `respond` shows as the next step.
    pub fn new(exit: Exit, message: Problem) -> Self {
        Self { exit, cause: Cause::Other, message }
    }

    pub fn bad_input(message: impl Display) -> Self {
        Self::new(Exit::BadInput, message.to_string().into())
    }

    pub fn failed(message: impl Display) -> Self {
        Self::new(Exit::Failed, message.to_string().into())
    }

    pub fn caused_by(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }
}

impl From<git::Error> for Error {
    fn from(error: git::Error) -> Self {
        match error {
            git::Error::NotARepository { .. } | git::Error::Spawn(_) => Self::bad_input(error),
            git::Error::Failed { .. } | git::Error::Refused(_) => {
                Self::new(Exit::Failed, error.problem())
            }
        }
    }
}

impl From<change::Error> for Error {
    fn from(error: change::Error) -> Self {
        match error {
            change::Error::Git(error) => error.into(),
            _ => Self::bad_input(error),
        }
    }
}

impl From<forge::SignInError> for Error {
    fn from(error: forge::SignInError) -> Self {
        match error {
            forge::SignInError::NoToken(it) => Self::new(Exit::BadInput, it).caused_by(Cause::Auth),
            forge::SignInError::BadInput(it) => Self::new(Exit::BadInput, it),
        }
    }
}

impl From<forge::ReadError> for Error {
    fn from(error: forge::ReadError) -> Self {
        match error {
            forge::ReadError::Forge(error) => error.into(),
            forge::ReadError::Git(error) => error.into(),
            forge::ReadError::Change(error) => error.into(),
            forge::ReadError::Fetch(..) | forge::ReadError::HeadMoved(_) => {
                Self::new(Exit::Failed, error.problem())
            }
        }
    }
}

impl From<SubjectError> for Error {
    fn from(error: SubjectError) -> Self {
        match error {
            SubjectError::Git(error) => error.into(),
            _ => Self::bad_input(error),
        }
    }
}

impl From<import::Error> for Error {
    fn from(error: import::Error) -> Self {
        match error {
            import::Error::Git(error) => error.into(),
            _ => Self::bad_input(error),
        }
    }
}

impl From<settings::Error> for Error {
    fn from(error: settings::Error) -> Self {
        Self::bad_input(error)
    }
}

impl From<model::ConfigError> for Error {
    fn from(error: model::ConfigError) -> Self {
        Self::bad_input(error)
    }
}

impl From<forge::Error> for Error {
    fn from(error: forge::Error) -> Self {
        let exit = match error {
            forge::Error::BadToken(_) | forge::Error::NotFound(_) => Exit::BadInput,
            _ => Exit::Failed,
        };
        Self { exit, cause: error.cause(), message: error.problem() }
    }
}

impl From<publish::Error> for Error {
    fn from(error: publish::Error) -> Self {
        let exit = match error {
            publish::Error::Forge(error) => return error.into(),
            publish::Error::NotOpen(_)
            | publish::Error::NoReviewer(..)
            | publish::Error::NoRoom => Exit::ActionNeeded,
            publish::Error::OtherAccount(_) => Exit::BadInput,
            _ => Exit::Failed,
        };
        Self { exit, cause: error.cause(), message: error.problem() }
    }
}

impl From<review::Error> for Error {
    fn from(error: review::Error) -> Self {
        match error {
            review::Error::Publish(error)
            | review::Error::Approval(publish::ApprovalError::Publish(error)) => error.into(),
            _ => Self::bad_input(error),
        }
    }
}

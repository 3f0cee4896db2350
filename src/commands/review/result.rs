//! How a run of `review` ends.

use super::edit::EditError;
use crate::publish;
use crate::report::{Report, ReviewerCorrection};

pub struct Reviewed {
    pub report: Report,
    /// The corrections behind what was posted.
    pub signals: Vec<ReviewerCorrection>,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Done,
    AwaitsApproval,
    /// The person said no, at the gate or to the plan.
    Declined,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Publish(#[from] publish::Error),
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error(transparent)]
    Approval(#[from] publish::ApprovalError),
    #[error(
        "`{0}` names no thread of ours that awaits an answer; give a comment's address, or leave out --thread"
    )]
    UnknownThread(String),
    #[error(
        "a newer peerage has reviewed this pull request, and this one could repeat what it said; upgrade"
    )]
    NewerReview,
}

impl From<Report> for Reviewed {
    fn from(report: Report) -> Self {
        Self { report, signals: Vec::new(), ending: Ending::Done }
    }
}

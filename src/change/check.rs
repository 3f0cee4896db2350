//! What CI says of a commit.

use crate::redact::Redacted;

/// A check run, or a commit status.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// Of a check run.
    pub id: Option<u64>,
    pub name: Redacted,
    pub url: Option<String>,
    pub state: CheckState,
    pub summary: Redacted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckState {
    Pending,
    /// It needs a person's approval.
    Awaiting,
    /// Successful, neutral or skipped.
    Passed,
    Failed,
}

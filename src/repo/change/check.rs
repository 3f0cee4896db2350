//! What CI says of a commit.

use crate::support::redact::Redacted;

/// A check run, a commit status, or a workflow that has started no job. Names may repeat.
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

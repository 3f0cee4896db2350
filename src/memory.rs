//! What a reviewer has taught us, in the format of Claude Code's memory folder.

use crate::redact::Redacted;

#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub kind: Kind,
    pub body: Redacted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A rule for reviews.
    Feedback,
    /// About the reviewer. It only tunes how much is explained.
    User,
}

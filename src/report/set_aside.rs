//! A finding that has been settled in the conversation, and so no longer leads the report.

use crate::finding::{Class, FindingRecord};
use crate::support::redact::Redacted;

#[derive(Clone, Debug)]
pub struct SetAside {
    pub record: FindingRecord,
    pub settlement: Settlement,
}

#[derive(Clone, Debug)]
pub struct Settlement {
    /// The comment that settled it, and whose word that was.
    pub url: String,
    pub by: String,
    pub ground: Ground,
}

/// The strongest comes first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ground {
    /// By `/peerage ignore`, with a reason that may be empty.
    Ignored(Redacted),
    WithdrawnByReviewer,
    /// By the panel, after a reply from someone with write access.
    Withdrawn,
    /// The same, after a reply from an author without it.
    WithdrawnOnAuthorsWord,
}

impl SetAside {
    /// Whether `--fail-on` still sees it.
    pub fn counts(&self) -> bool {
        self.settlement.ground == Ground::WithdrawnOnAuthorsWord && self.record.class == Class::Must
    }
}

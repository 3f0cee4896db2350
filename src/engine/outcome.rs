//! What the engine returns.

use std::collections::{HashMap, HashSet};

use super::answer::Assessment;
use crate::finding::Candidate;
use crate::model::Unanswered;
use crate::report::{Basis, Reread};
use crate::support::redact::Redacted;

#[derive(Default)]
pub struct Outcome {
    pub candidates: Vec<Candidate>,
    /// Why a lens's reading did not end, by its id.
    pub failures: HashMap<&'static str, Vec<Unanswered>>,
    /// The files that every reader has read, now or in the review that this one builds on.
    pub read: HashSet<String>,
    pub unread: HashSet<String>,
    pub assessment: Assessment,
    pub praise: Vec<Redacted>,
    pub obstacles: Vec<Redacted>,
    /// The editor's few sentences.
    pub summary: Option<Redacted>,
    /// `None` unless it built on an earlier review.
    pub reread: Option<Reread>,
    /// `None` unless every conversation came to its end.
    pub basis: Option<Basis>,
}

impl Outcome {
    pub(super) fn add_failure(
        &mut self,
        lenses: impl IntoIterator<Item = &'static str>,
        failure: &Unanswered,
    ) {
        for lens in lenses {
            self.failures.entry(lens).or_default().push(failure.clone());
        }
    }
}

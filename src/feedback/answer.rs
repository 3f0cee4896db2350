//! What the model answers. brief.md explains the fields to it.

use std::mem::take;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Classification, Confidence, Intent, Warrant};
use crate::engine::conversation::{AnswerWithLookups, Lookup};
use crate::support::redact::Redacted;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    assessments: Vec<Entry>,
    lookups: Vec<Lookup>,
    pages: Vec<String>,
}

// The order is the order of writing: the evidence comes before the verdict.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    id: String,
    #[serde(default)]
    pub request: Redacted,
    pub evidence: Vec<Cited>,
    pub rationale: Redacted,
    pub classification: Classification,
    pub confidence: Confidence,
    pub intent: Intent,
    pub action: Redacted,
    pub is_defect: bool,
    pub is_handled: bool,
    pub is_demand: bool,
    pub is_unrelated: bool,
    pub reply: Redacted,
    pub question: Option<Redacted>,
    pub follow_up: Option<Warrant>,
    pub instruction_like: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Cited {
    pub path: Option<String>,
    pub line: Option<usize>,
    pub url: Option<String>,
    pub quote: String,
    pub shows: Redacted,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum AssessorLookup {
    Code(Lookup),
    Page(String),
}

impl Answer {
    /// `None` unless exactly one entry is about the comment.
    pub fn about(&self, id: &str) -> Option<Entry> {
        self.assessments.iter().filter(|entry| entry.id.trim() == id).exactly_one().ok().cloned()
    }
}

impl AnswerWithLookups for Answer {
    type Request = AssessorLookup;

    fn take_lookups(&mut self) -> Vec<AssessorLookup> {
        let pages = take(&mut self.pages).into_iter().map(AssessorLookup::Page);
        pages.chain(take(&mut self.lookups).into_iter().map(AssessorLookup::Code)).collect()
    }
}

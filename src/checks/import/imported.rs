//! The result of reading other tools' reports.

use itertools::Itertools;
use serde_json::json;

use super::coverage::Coverage;
use crate::finding::Finding;
use crate::support::redact::Redacted;
use crate::support::state::digest;

/// What the inputs say about one change, and nothing of when or where they were made.
#[derive(Debug, Default)]
pub struct Imported {
    pub findings: Vec<Finding>,
    /// How the rule ids start of each tool whose results are all here.
    pub tools: Vec<String>,
    pub coverage: Coverage,
    /// A line for each run of a tool.
    pub facts: Vec<Redacted>,
    pub obstacles: Vec<Redacted>,
}

impl Imported {
    /// Covers the coverage, and every field of a finding that a tool's report fills.
    pub fn digest(&self) -> String {
        let findings = self.findings.iter().map(|finding| {
            let Finding { rule, class, anchor, title, body, fix, citation, .. } = finding;
            let place = anchor.as_ref().map(|at| (&at.path, at.line, at.end_line, at.side));
            (&rule.id, &rule.summary, class, place, title, body, fix, citation)
        });
        digest(&[&json!([findings.collect_vec(), self.coverage]).to_string()])
    }
}

//! The result of reading other tools' reports.

use super::coverage::Coverage;
use crate::finding::Finding;
use crate::support::redact::Redacted;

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

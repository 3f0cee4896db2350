//! What a complete review leaves for the next one to build on. It is stored, and hidden in posts.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Category, Overview, Split};
use crate::finding::{Class, Finding, Ranking, Severity, Side, Verification};
use crate::support::redact::Redacted;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Basis {
    /// A digest of the base, the settings, the lenses and the model.
    pub inputs: String,
    pub files: Vec<FileDigests>,
    /// The names that the change both defines and uses.
    pub names: BTreeSet<String>,
    /// Duplicates too: any of them may be the strictest, or the last to be fixed.
    pub findings: Vec<KeptFinding>,
    pub category: Option<Category>,
    pub splits: Vec<Split>,
    pub mechanical: bool,
    #[serde(flatten)]
    pub overview: Overview,
}

/// What the readers were shown of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileDigests {
    pub path: String,
    /// Where each edit starts in the base's file, whose lines no push moves.
    pub edits: Vec<usize>,
    pub blocks: Vec<Block>,
}

/// Consecutive lines of a diff.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    /// Of the masked lines, since a weak password could be guessed from a digest.
    pub digest: String,
    /// The first of them that is in the new file.
    pub line: Option<usize>,
}

/// A model's finding as the editor left it. It quotes no code, since the digests fix its place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeptFinding {
    pub rule: String,
    pub reader: String,
    pub class: Class,
    pub severity: Severity,
    pub confidence: u8,
    pub at: Option<Lines>,
    pub also: Vec<Lines>,
    pub title: Redacted,
    pub body: Redacted,
    #[serde(rename = "untoned")]
    pub original_body: Option<Redacted>,
    pub why: Option<Redacted>,
    pub fix: Option<Redacted>,
    pub replacement: Option<Redacted>,
    pub citation: Option<Redacted>,
    pub marker: Option<Redacted>,
    #[serde(rename = "scrutiny")]
    pub verification: Verification,
    pub ranking: Option<Ranking>,
    /// Whether the editor found it not worth the author's time.
    pub trivial: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lines {
    pub path: String,
    pub side: Side,
    pub first: usize,
    pub last: usize,
    /// The first line's number before the change, if the change leaves it alone.
    pub in_base: Option<usize>,
}

/// How much a review that built on an earlier one had the model read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reread {
    pub files: usize,
    /// All the files that are for a model to read.
    pub of: usize,
}

impl KeptFinding {
    pub fn is(&self, finding: &Finding) -> bool {
        let place = finding.anchor.as_ref().map(|at| (&at.path, at.line));
        self.title == finding.title && self.at.as_ref().map(|at| (&at.path, at.first)) == place
    }
}

//! What a review says about a change. No I/O happens here.

mod anchor;
mod class;
mod consolidation;
mod record;
mod rule;
mod similarity;

use std::collections::BTreeSet;

pub use anchor::{Spot, locate, locate_whole, silences};
pub use class::{Class, Severity};
pub use consolidation::{Consolidated, Disagreement, Policy, Prevalence, consolidate};
pub use record::{FindingRecord, position_of_id};
pub use rule::{Kind, Origin, Rule};
use serde::{Deserialize, Serialize};
pub use similarity::{Wording, has_title_like, makes_the_point, same_point};

pub use crate::repo::change::Side;
use crate::repo::change::{Change, ForgeHunks};
use crate::repo::prompt::CUT;
use crate::support::redact::Redacted;

/// Takes the place of a lens id in a finding that a linter reported.
pub const IMPORTED: &str = "sarif";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    /// Made from the rule, the path and the quoted code, so it survives rewording and moved lines.
    /// Empty until the findings are consolidated.
    pub id: String,
    pub rule: Rule,
    pub lenses: BTreeSet<&'static str>,
    pub class: Class,
    pub severity: Severity,
    /// That it is true, from 0 to 100.
    pub confidence: u8,
    /// `None` for a finding about the whole change.
    pub anchor: Option<Anchor>,
    /// One line, without a full stop.
    pub title: Redacted,
    /// Markdown, as are `why` and `fix`.
    pub body: Redacted,
    pub why: Option<Redacted>,
    pub fix: Option<Redacted>,
    /// Code that can take the place of exactly the anchored lines.
    pub replacement: Option<Redacted>,
    /// The authority behind it: a CWE or OWASP name, or a project's rule.
    pub citation: Option<Redacted>,
    /// The other places that it is about.
    pub locations: Vec<Location>,
    /// The code around the anchor.
    pub excerpt: Option<Excerpt>,
    /// For a convention: text that files which follow it contain.
    pub marker: Option<Redacted>,
    /// The lenses that raised the same point with another class.
    pub dissent: Vec<Dissent>,
    /// The body as it was before the editor rewrote it.
    pub original_body: Option<Redacted>,
    pub verification: Verification,
    /// Which of the model's readers reported it. Empty for a check.
    pub reader: String,
    /// `None` unless the editor ruled on it.
    pub ranking: Option<Ranking>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ranking {
    /// In the order of reading. Findings with one root cause share it.
    pub place: usize,
    /// Whether another finding in that place says it better.
    #[serde(rename = "is_double")]
    pub is_duplicate: bool,
    /// Whether something is wrong, and not just open to improvement. `None` if the editor does not say.
    pub is_defect: Option<bool>,
}

/// The result of checking a finding against the repository.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verification {
    /// Code proved it, or it blocks nothing.
    #[default]
    NotNeeded,
    /// The editor tried to refute it, and found it true.
    Verified,
    /// It would have blocked, but the editor could not confirm it.
    Unconfirmed,
    /// The problem was there before the change, so it never blocks.
    PreExisting,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Anchor {
    pub path: String,
    pub line: usize,
    pub end_line: usize,
    pub side: Side,
}

impl Anchor {
    /// 0 if the two overlap, and 1 if they are adjacent. `None` in another file, or on the other side.
    pub fn distance(&self, other: &Self) -> Option<usize> {
        let is_comparable = (&self.path, self.side) == (&other.path, other.side);
        is_comparable
            .then(|| self.line.max(other.line).saturating_sub(self.end_line.min(other.end_line)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub path: String,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Excerpt {
    pub first_line: usize,
    pub text: Redacted,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dissent {
    pub lens: &'static str,
    pub class: Class,
    pub reasoning: Redacted,
}

/// A finding on its way to consolidation.
pub type Candidate = Result<Finding, Box<Dropped>>;

/// A finding that is not shown unless asked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dropped {
    pub finding: Finding,
    pub reason: Reason,
}

impl Dropped {
    /// Whether it would block, had the author not silenced it or resolved its thread.
    pub fn is_dismissed_by_author(&self) -> bool {
        let is_serious =
            self.finding.class == Class::Must || self.finding.rule.kind == Kind::Secret;
        is_serious && matches!(self.reason, Reason::Silenced | Reason::ResolvedByAuthor)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Reason {
    #[error("confidence {confidence} is under the cut at {cut}")]
    LowConfidence { confidence: u8, cut: u8 },
    #[error("a minor point, folded away")]
    Folded,
    #[error("the same point as finding {0}")]
    Duplicate(String),
    #[error("listed among the locations of finding {0}")]
    Grouped(String),
    #[error("only {following} of {sampled} similar files follow this convention")]
    NotPrevalent { following: usize, sampled: usize },
    #[error("its rule is ignored in .peerage.toml")]
    Ignored,
    #[error("the memory rule `{0}` says not to report it")]
    Remembered(String),
    #[error("silenced by a comment in the code")]
    Silenced,
    #[error("the file, line or code that it names is not in the reviewed version")]
    NotInTheCode,
    #[error("refuted: {0}")]
    Refuted(Redacted),
    #[error("the change is mechanical, and its description says so")]
    Mechanical,
    #[error("a person dismissed it on the pull request")]
    Dismissed,
    #[error("the author resolved its thread, and left the code as it was")]
    ResolvedByAuthor,
    #[error("it was set aside on the pull request")]
    SetAside,
    #[error("the reviewer took it out")]
    RemovedByReviewer,
}

impl Rule {
    /// A certain finding about the whole change, for the builder methods to place and explain.
    pub fn finding(&self, title: impl Into<Redacted>, body: impl Into<Redacted>) -> Finding {
        Finding {
            id: String::new(),
            rule: self.clone(),
            lenses: Default::default(),
            class: self.class,
            severity: if self.class == Class::Must { Severity::High } else { Severity::Medium },
            confidence: 100,
            anchor: None,
            title: title.into(),
            body: body.into(),
            why: None,
            fix: None,
            replacement: None,
            citation: None,
            locations: Vec::new(),
            excerpt: None,
            marker: None,
            dissent: Vec::new(),
            original_body: None,
            verification: Default::default(),
            reader: String::new(),
            ranking: None,
        }
    }
}

impl Finding {
    pub fn at(self, path: &str, line: usize) -> Self {
        self.spanning(path, line, line, Side::New)
    }

    /// Anchors it on a line that the change removed.
    pub fn at_removed(self, path: &str, line: usize) -> Self {
        self.spanning(path, line, line, Side::Old)
    }

    pub fn spanning(self, path: &str, line: usize, end_line: usize, side: Side) -> Self {
        Self { anchor: Some(Anchor { path: path.to_owned(), line, end_line, side }), ..self }
    }

    pub fn also_at(mut self, path: &str, line: usize) -> Self {
        self.locations.push(Location { path: path.to_owned(), line });
        self
    }

    pub fn because(self, why: impl Into<Redacted>) -> Self {
        Self { why: Some(why.into()), ..self }
    }

    pub fn fixed_by(self, fix: impl Into<Redacted>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub fn citing(self, citation: impl Into<Redacted>) -> Self {
        Self { citation: Some(citation.into()), ..self }
    }

    pub fn pre_existing(self) -> Self {
        // A secret in the diff has to be revoked, whoever put it there.
        match self.rule.kind {
            Kind::Secret => self,
            _ => Self { class: Class::Optional, verification: Verification::PreExisting, ..self },
        }
    }

    pub fn is_proven(&self) -> bool {
        self.rule.origin == Origin::Check
    }

    /// The number of the CWE that it cites.
    fn cwe(&self) -> Option<&str> {
        self.citation.as_ref()?.split_once("CWE-")?.1.split(|c: char| !c.is_ascii_digit()).next()
    }

    pub fn is_imported(&self) -> bool {
        self.rule.kind == Kind::Imported
    }

    pub fn path(&self) -> Option<&str> {
        self.anchor.as_ref().map(|anchor| anchor.path.as_str())
    }

    /// Whether its lines are in neither the base nor the head, but in a commit between them.
    pub fn is_only_in_history(&self) -> bool {
        self.rule.id == "secret-in-history"
    }

    /// Its anchor, if those lines are in the reviewed version.
    pub fn anchor_at_head(&self) -> Option<&Anchor> {
        self.anchor.as_ref().filter(|at| at.side == Side::New && !self.is_only_in_history())
    }

    /// Whether a forge would take a comment on its lines.
    pub fn fits(&self, hunks: &ForgeHunks, change: &Change) -> bool {
        self.anchor.as_ref().is_some_and(|at| {
            // A secret that is only in the history has a line number, but not in this diff.
            let diff = change.file(&at.path).and_then(|file| file.diff());
            let line = diff.and_then(|diff| diff.text(at.side).redacted_line(at.line));
            let quoted = self.quoted_lines().first().map(|quoted| quoted.trim_end_matches(CUT));
            line.is_some_and(|line| line.trim().starts_with(quoted.unwrap_or_default()))
                && hunks.contains(&at.path, at.side, at.line, at.end_line)
        })
    }

    /// The anchored lines themselves, trimmed. Empty without an excerpt.
    pub fn quoted_lines(&self) -> Vec<&str> {
        let (Some(anchor), Some(excerpt)) = (&self.anchor, &self.excerpt) else {
            return Vec::new();
        };
        let lines = (excerpt.first_line..).zip(excerpt.text.lines());
        let quoted = lines.filter(|(number, _)| (anchor.line..=anchor.end_line).contains(number));
        quoted.map(|(_, line)| line.trim()).collect()
    }
}

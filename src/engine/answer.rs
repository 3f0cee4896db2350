//! What a reader answers. ground_rules.md explains the fields to it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lens::Lens;
use crate::engine::conversation::{AnswerWithLookups, Lookup, clipped};
use crate::engine::verify::{Claim, Mention};
use crate::finding::{Class, Finding, Kind, Rule, Severity, Side, Verification};
use crate::report::{Category, Overview};
use crate::support::redact::Redacted;

/// How alike an id must be to a rule's, from 0 to 1, to be taken for it.
const MISSPELT: f64 = 0.9;
/// For a finding that names no known rule. A defect is not to be lost for that.
const FALLBACK_RULE: &str = "logic-error";

// All readers share one schema, since a provider's cache is lost when it differs.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    lookups: Vec<Lookup>,
    pub findings: Vec<Reported>,
    pub praise: Vec<Redacted>,
    pub obstacles: Vec<Redacted>,
    #[serde(flatten)]
    pub assessment: Assessment,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Assessment {
    pub category: Option<Category>,
    #[serde(default)]
    pub splits: Vec<ProposedSplit>,
    #[serde(default)]
    pub mechanical: bool,
    #[serde(flatten)]
    pub overview: Overview,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ProposedSplit {
    pub goal: Redacted,
    pub paths: Vec<String>,
}

// The order is the order of writing: a model weighs a problem better once it has spelt it out.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Reported {
    rule: String,
    path: Option<String>,
    line: Option<usize>,
    side: Side,
    quote: String,
    #[serde(default)]
    also: Vec<Mention>,
    title: String,
    body: String,
    why: Option<String>,
    fix: Option<String>,
    replacement: Option<Redacted>,
    citation: Option<String>,
    marker: Option<String>,
    #[serde(default)]
    pre_existing: bool,
    class: Class,
    #[serde(default)]
    severity: Severity,
    confidence: u32,
}

impl AnswerWithLookups for Answer {
    type Request = Lookup;

    fn take_lookups(&mut self) -> Vec<Lookup> {
        std::mem::take(&mut self.lookups)
    }

    fn finds_nothing(&self) -> bool {
        self.findings.is_empty()
    }
}

impl Assessment {
    /// With what it leaves open taken from `other`.
    pub fn or(self, other: &Self) -> Self {
        Self {
            category: self.category.or(other.category),
            splits: if self.splits.is_empty() { other.splits.clone() } else { self.splits },
            mechanical: self.mechanical || other.mechanical,
            overview: self.overview.or(&other.overview),
        }
    }
}

impl Reported {
    /// Enough for the next reader to know it again, on one line.
    pub fn label(&self) -> String {
        let file = self.path.as_deref().and_then(|path| path.rsplit('/').next());
        let place = file.map(|file| format!("{file}:{}: ", self.line.unwrap_or(1)));
        let label = format!("{}{}", place.unwrap_or_default(), clipped(&self.title, 200));
        itertools::join(label.split_whitespace(), " ")
    }

    /// For the lens whose rule it names, or else the first. `None` only if no lens has rules for a model.
    pub fn claim(&self, reader: &str, lenses: &[&'static Lens]) -> Option<Claim> {
        let rules = lenses.iter().flat_map(|lens| lens.rules.iter().map(|rule| (lens.id, *rule)));
        let likeness =
            |rule: &Rule| strsim::jaro_winkler(&rule.id, self.rule.trim().trim_end_matches('*'));
        let nearest = rules.clone().max_by(|a, b| likeness(a.1).total_cmp(&likeness(b.1)));
        let named = nearest.filter(|(_, rule)| likeness(rule) > MISSPELT);
        let fallback = || rules.clone().find(|(_, rule)| rule.id == FALLBACK_RULE);
        let (lens, rule) = named.or_else(fallback).or_else(|| rules.clone().next())?;
        let title = itertools::join(self.title.split_whitespace(), " ");
        let title = if title.is_empty() { &rule.id } else { title.trim_end_matches('.') };
        let finding = Finding {
            lenses: [lens].into(),
            reader: reader.to_owned(),
            class: self.class.at_most(rule.class),
            severity: self.severity,
            confidence: self.confidence.min(100) as u8,
            // It keeps its class until the editor has had a say.
            verification: if self.pre_existing && rule.kind != Kind::Secret {
                Verification::PreExisting
            } else {
                Verification::NotNeeded
            },
            why: prose(self.why.as_deref(), 2_000),
            fix: prose(self.fix.as_deref(), 4_000),
            replacement: self
                .replacement
                .clone()
                .filter(|code| !code.trim().is_empty() && !code.has_mask()),
            citation: prose(self.citation.as_deref(), 400)
                .or_else(|| rule.standard.map(Into::into)),
            marker: prose(self.marker.as_deref(), 200),
            ..rule.finding(&*clipped(title, 200), &*clipped(self.body.trim(), 4_000))
        };
        let path = self.path.clone().filter(|path| !path.trim().is_empty());
        let (quote, also) = (self.quote.clone(), self.also.clone());
        Some(Claim { finding, path, line: self.line, side: self.side, quote, also })
    }
}

/// A MUST states its failing input and its fix, and taste blocks only on a project's rule or habit.
/// A finding that falls short of that is optional, as is one about a fault that was there before.
pub fn downgrade_if_unsupported(finding: Finding) -> Finding {
    let is_grounded = finding.citation.is_some() || finding.marker.is_some();
    let is_explained = finding.why.is_some() && finding.fix.is_some();
    let holds = match (finding.rule.kind, finding.class) {
        _ if finding.verification == Verification::PreExisting => false,
        (Kind::Secret, _) | (_, Class::Optional | Class::Question) => true,
        (Kind::Design | Kind::Convention, Class::Must) => is_explained && is_grounded,
        (Kind::Policy, Class::Must) => finding.fix.is_some() && (is_grounded || is_explained),
        (_, Class::Must) => is_explained,
    };
    Finding { class: if holds { finding.class } else { Class::Optional }, ..finding }
}

/// `None` if it is blank.
pub fn prose(text: Option<&str>, max_bytes: usize) -> Option<Redacted> {
    let text = text.map(str::trim).filter(|text| !text.is_empty())?;
    Some(Redacted::from(&*clipped(text, max_bytes)))
}

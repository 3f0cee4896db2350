//! What a marker keeps of a finding: enough to know it again after a push, a rebase or a rewording.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Class, Finding, Kind, makes_the_point};
use crate::repo::change::{Change, Role};
use crate::support::redact::Redacted;
use crate::support::state::digest;

/// How many lines around a finding are its surroundings.
const SURROUNDINGS: usize = 31;
/// The files that something can be missing from. Markers depend on their order.
const ACCOMPANYING: [Role; 3] = [Role::Changelog, Role::Docs, Role::Test];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FindingRecord {
    pub id: String,
    pub rule: String,
    pub lenses: Vec<String>,
    pub class: Class,
    /// Whether a check raised it, so that the check's silence proves it gone.
    pub proven: bool,
    /// Whether it is about a secret.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub leak: bool,
    pub path: Option<String>,
    pub title: Redacted,
    /// A digest of the quoted lines, or empty.
    pub code: String,
    /// A digest of what it was about at the time: its surroundings, or else all that there was.
    pub version: String,
    /// For something that is missing, a digest of the changed files that it would be added to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing_from: Option<String>,
    /// Whether the reviewer chose its class, which later reviews then keep.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub settled: bool,
    /// The first comment of someone else's thread that makes the same point.
    #[serde(rename = "seconds", default, skip_serializing_if = "Option::is_none")]
    pub agrees_with: Option<u64>,
}

impl FindingRecord {
    pub fn of(finding: &Finding, change: &Change) -> Self {
        Self {
            id: finding.id.clone(),
            rule: finding.rule.id.to_string(),
            lenses: finding.lenses.iter().map(|&lens| lens.to_owned()).collect(),
            class: finding.class,
            proven: finding.is_proven(),
            leak: finding.rule.kind == Kind::Secret,
            path: finding.path().map(str::to_owned),
            title: finding.title.clone(),
            code: code_of(finding),
            version: surroundings_of(finding, change)
                .unwrap_or_else(|| version_of(finding.path(), change)),
            missing_from: finding.rule.missing_from.map(|role| digest_of_role(role, change)),
            settled: false,
            agrees_with: None,
        }
    }

    pub fn untitled(self) -> Self {
        Self { title: Redacted::default(), ..self }
    }

    /// Whether `finding` is this very one: the same rule about the same code, wherever it has moved.
    pub fn is(&self, finding: &Finding, change: &Change) -> bool {
        let was_here = |path: &str| {
            self.path.as_deref() == Some(path)
                // The file has been renamed since.
                || self.path.as_deref().is_some_and(|earlier| change.file(earlier).is_none())
        };
        self.id == finding.id
            || self.rule == finding.rule.id
                && self.quotes_the_same(finding)
                && finding.path().is_some_and(was_here)
    }

    /// Whether `finding` makes this point about the same code, under whatever rule and wording.
    pub fn is_reworded_as(&self, finding: &Finding) -> bool {
        self.path.as_deref() == finding.path()
            && self.quotes_the_same(finding)
            && makes_the_point(finding, &self.title)
    }

    /// Whether `other` is the same finding, and no graver than this.
    pub fn covers(&self, other: &Self) -> bool {
        let is_same_code =
            (&self.rule, &self.path, &self.code) == (&other.rule, &other.path, &other.code);
        let is_same = self.id == other.id
            || is_same_code && !self.code.is_empty() && self.title == other.title;
        is_same && (self.class == Class::Must || other.class != Class::Must)
    }

    pub fn quotes_the_same(&self, finding: &Finding) -> bool {
        !self.code.is_empty() && self.code == code_of(finding)
    }

    /// Whether what it was about is no longer there as it was. Moving it changes nothing.
    pub fn has_changed(&self, change: &Change) -> bool {
        let path = self.path.as_deref();
        let lines = path.and_then(|path| lines_of(path, change)).unwrap_or_default();
        let is_as_it_was =
            |then: &String| ACCOMPANYING.iter().any(|&role| digest_of_role(role, change) == *then);
        !self.missing_from.as_ref().is_none_or(is_as_it_was)
            || self.version != version_of(path, change)
                && lines.windows(SURROUNDINGS).all(|window| short_digest(window) != self.version)
    }
}

/// Where `wanted` is among `ids`, whole or as the start of just one.
pub fn position_of_id<'a>(ids: impl Iterator<Item = &'a String>, wanted: &str) -> Option<usize> {
    let ids = ids.collect_vec();
    let by_start = || {
        ids.iter().positions(|id| !wanted.is_empty() && id.starts_with(wanted)).exactly_one().ok()
    };
    ids.iter().position(|id| *id == wanted).or_else(by_start)
}

fn surroundings_of(finding: &Finding, change: &Change) -> Option<String> {
    let anchor = finding.anchor_at_head()?;
    let lines = lines_of(&anchor.path, change)?;
    let last_start = lines.len().checked_sub(SURROUNDINGS)?;
    let start = anchor.line.saturating_sub(SURROUNDINGS / 2 + 1).min(last_start);
    lines.windows(SURROUNDINGS).nth(start).map(short_digest)
}

fn lines_of<'a>(path: &str, change: &'a Change) -> Option<Vec<&'a str>> {
    Some(change.file(path)?.diff()?.new.raw().lines().collect())
}

fn code_of(finding: &Finding) -> String {
    match finding.quoted_lines() {
        lines if lines.is_empty() => String::new(),
        lines => short_digest(&lines),
    }
}

fn version_of(path: Option<&str>, change: &Change) -> String {
    let files = match path.and_then(|path| change.file(path)) {
        Some(file) => std::slice::from_ref(file),
        None => &change.files,
    };
    let texts = files.iter().filter_map(|file| Some(file.diff()?.new.raw()));
    let purpose = [&change.purpose.title, &change.purpose.description].map(Redacted::as_str);
    short_digest(&texts.chain(purpose.into_iter().filter(|_| path.is_none())).collect::<Vec<_>>())
}

/// It differs from role to role, even for no files.
fn digest_of_role(role: Role, change: &Change) -> String {
    let index = ACCOMPANYING.iter().position(|it| *it == role).unwrap_or_default().to_string();
    let texts = change.diffs_of(role).map(|(_, diff)| diff.new.raw());
    short_digest(&[index.as_str()].into_iter().chain(texts).collect::<Vec<_>>())
}

fn short_digest(parts: &[&str]) -> String {
    digest(parts)[..8].to_owned()
}

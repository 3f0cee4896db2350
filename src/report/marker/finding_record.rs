//! What a marker keeps of a finding: enough to know it again after a push, a rebase or a rewording.

use serde::{Deserialize, Serialize};

use crate::finding::{Class, Dropped, Finding, IMPORTED, Kind, Reason};
use crate::repo::change::Change;
use crate::report::{LensStatus, Read, Report, Standing};
use crate::support::redact::Redacted;
use crate::support::state::digest;

/// How many lines around a finding are its surroundings.
const SURROUNDINGS: usize = 31;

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
    /// Whether the reviewer chose its class, which later reviews then keep.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub settled: bool,
    /// The first comment of someone else's thread that makes the same point.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<u64>,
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
            settled: false,
            seconds: None,
        }
    }

    pub fn standing(&self) -> Standing {
        Standing { id: self.id.clone(), class: self.class, title: self.title.clone() }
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

    pub fn quotes_the_same(&self, finding: &Finding) -> bool {
        !self.code.is_empty() && self.code == code_of(finding)
    }

    /// Whether the review behind `report` could have raised it again.
    pub fn is_looked_for(&self, report: &Report) -> bool {
        let has_looked = |id: &String| {
            // A linter's finding needs its report again, unless one of our lenses made the point too.
            if id == IMPORTED {
                return self.lenses.len() > 1
                    || report.tools.iter().any(|tool| self.rule.starts_with(tool));
            }
            let lens = report.lenses.iter().find(|lens| lens.id == id);
            lens.is_some_and(|lens| match if self.proven { &lens.checks } else { &lens.model } {
                LensStatus::Ran | LensStatus::None => true,
                LensStatus::NotApplicable(_) | LensStatus::Skipped(_) => {
                    self.proven || report.model.is_some()
                }
                _ => false,
            })
        };
        let file = report.files.iter().find(|file| Some(&file.path) == self.path.as_ref());
        let was_read =
            file.is_none_or(|file| !matches!(file.read, Read::NothingToRead(_) | Read::Skipped(_)));
        report.is_complete() && self.lenses.iter().all(has_looked) && was_read
    }

    /// Whether `report`, in which this was not recognised, shows that it is dealt with. A model may
    /// simply not repeat itself, so its silence counts only once the code around it has changed.
    pub fn is_fixed(&self, report: &Report, change: &Change) -> bool {
        let is_only_hidden =
            report.dropped.iter().any(|Dropped { finding, reason }| match reason {
                Reason::Grouped(_)
                | Reason::Duplicate(_)
                | Reason::Folded
                | Reason::LowConfidence { .. } => self.is(finding, change),
                Reason::Silenced => {
                    self.leak
                        && self.rule == finding.rule.id
                        && self.path.as_deref() == finding.path()
                }
                _ => false,
            });
        self.is_looked_for(report)
            && !is_only_hidden
            && (self.proven || self.has_changed(change) || self.is_mended_elsewhere(report, change))
    }

    /// Whether the editor, shown the edits since it was raised, gave evidence that it no longer holds.
    pub fn is_mended_elsewhere(&self, report: &Report, change: &Change) -> bool {
        let is_refuted = |Dropped { finding, reason }: &Dropped| {
            matches!(reason, Reason::Refuted(_)) && self.is(finding, change)
        };
        report.reread.is_some_and(|it| it.files > 0) && report.dropped.iter().any(is_refuted)
    }

    /// Whether what it was about is no longer there as it was. Moving it changes nothing.
    pub fn has_changed(&self, change: &Change) -> bool {
        let path = self.path.as_deref();
        let lines = path.and_then(|path| lines_of(path, change)).unwrap_or_default();
        self.version != version_of(path, change)
            && lines.windows(SURROUNDINGS).all(|window| short_digest(window) != self.version)
    }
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

fn short_digest(parts: &[&str]) -> String {
    digest(parts)[..8].to_owned()
}

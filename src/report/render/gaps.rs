//! What a review did not look at, grouped by reason.

use itertools::Itertools;

use super::phrases::some_of;
use crate::report::{LensOutcome, LensStatus, NO_MODEL, Read, Report};

/// Files or lenses that went unread for one reason.
pub struct Gap<'a> {
    pub kind: GapKind,
    pub subject: Subject,
    pub names: Vec<&'a str>,
    pub reason: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapKind {
    Failed,
    Skipped,
    Unselected,
    Waiting,
    /// There was nothing to look at.
    NotApplicable,
    /// Checks read the file, and the model did not.
    ChecksOnly,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Lens,
    File,
}

impl Gap<'_> {
    /// A sentence in two parts: what was missed, with paths set by `code`, and then why. The second
    /// is empty if the first says it all.
    pub fn sentence(&self, code: impl Fn(&str) -> String) -> (String, String) {
        let is_one = self.names.len() == 1;
        let what = match (self.subject, self.kind) {
            (Subject::Lens, kind) => {
                let (noun, is) = if is_one { ("lens", "is") } else { ("lenses", "are") };
                let lenses = format!("{} {noun}", with_and(&self.names));
                let alone = |sentence| (sentence, String::new());
                match kind {
                    GapKind::Failed => format!("The {lenses} failed:"),
                    GapKind::Unselected => {
                        return alone(format!("Flags or settings left out the {lenses}."));
                    }
                    GapKind::Waiting => {
                        return alone(format!("The {lenses} {is} {}.", self.reason));
                    }
                    _ => format!("The {lenses} did not run:"),
                }
            }
            (Subject::File, GapKind::Failed) => format!("{} could not be read:", self.paths(code)),
            (Subject::File, GapKind::ChecksOnly) => {
                format!("Only the checks read {}:", self.paths(code))
            }
            (Subject::File, _) => {
                format!("{} {} not read:", self.paths(code), if is_one { "was" } else { "were" })
            }
        };
        (what, format!("{}.", self.reason.trim_end().trim_end_matches('.')))
    }

    pub fn paths(&self, code: impl Fn(&str) -> String) -> String {
        some_of(self.names.iter().map(|path| code(path)), 3)
    }
}

/// `a`, `a and b`, `a, b and c`.
fn with_and(names: &[&str]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}

/// The gaps that a person would want to know of.
pub fn missed(report: &Report) -> Vec<Gap<'_>> {
    // Such a report says in a sentence of its own that it read nothing.
    let had_nothing_to_read = report.files.is_empty() || report.recap.is_some();
    let is_missed = |gap: &Gap| match gap.kind {
        GapKind::Failed => true,
        GapKind::NotApplicable => false,
        _ => !had_nothing_to_read,
    };
    all(report).into_iter().filter(is_missed).collect()
}

/// Every gap: failures first, and last the files that only checks read.
pub fn all(report: &Report) -> Vec<Gap<'_>> {
    let lenses = report.lenses.iter().flat_map(|lens| {
        lens_gaps(lens).into_iter().map(|(kind, reason)| ((kind, Subject::Lens, reason), lens.id))
    });
    let files = report.files.iter().filter_map(|file| {
        let (kind, reason) = match &file.read {
            Read::Failed(reason) => (GapKind::Failed, reason),
            Read::Skipped(reason) => (GapKind::Skipped, reason),
            Read::NothingToRead(reason) => (GapKind::NotApplicable, reason),
            // With no model this is true of every file, and the report says so once.
            Read::ByChecks(reason) if report.model.is_some() => (GapKind::ChecksOnly, reason),
            Read::ByChecks(_) | Read::ByModel => return None,
        };
        Some(((kind, Subject::File, reason.as_str()), file.path.as_str()))
    });
    let groups = lenses.chain(files).sorted_by_key(|&((kind, subject, reason), _)| {
        (kind != GapKind::Failed, kind == GapKind::ChecksOnly, subject, reason, kind)
    });
    let groups = groups.chunk_by(|&(key, _)| key);
    let gaps = groups.into_iter().map(|((kind, subject, reason), members)| Gap {
        kind,
        subject,
        reason,
        names: members.map(|(_, name)| name).collect(),
    });
    gaps.collect()
}

/// A label, and the lenses for which the change has nothing to look at.
pub fn not_applicable(report: &Report) -> Option<(&'static str, String)> {
    let lenses = report.lenses.iter().filter(|lens| is_not_applicable(lens));
    let ids = lenses.map(|lens| lens.id).sorted().join(", ");
    (!ids.is_empty() && !report.files.is_empty()).then_some(("Lenses that do not apply", ids))
}

pub fn is_not_applicable(lens: &LensOutcome) -> bool {
    matches!(lens_gaps(lens)[..], [(GapKind::NotApplicable, _)])
}

/// Its failures, or else why it has not run. A half with nothing to do beside one that ran is no gap.
pub fn lens_gaps(lens: &LensOutcome) -> Vec<(GapKind, &str)> {
    let (checks, model) = (why_not_run(&lens.checks), why_not_run(&lens.model));
    let failures = checks.into_iter().chain(model).filter(|(kind, _)| *kind == GapKind::Failed);
    let failures = failures.dedup().collect_vec();
    let has_run = lens.checks == LensStatus::Ran || lens.model == LensStatus::Ran;
    if !failures.is_empty() || has_run && lens.model != LensStatus::Waiting {
        return failures;
    }
    // The model's half sees more, so its reason is the one that explains the silence.
    model.or(checks).into_iter().collect()
}

/// Why half of a lens did not run.
pub fn reason(half: &LensStatus) -> Option<&str> {
    why_not_run(half).map(|(_, reason)| reason)
}

fn why_not_run(half: &LensStatus) -> Option<(GapKind, &str)> {
    Some(match half {
        LensStatus::Ran | LensStatus::None => return None,
        LensStatus::NotApplicable(reason) => (GapKind::NotApplicable, reason.as_str()),
        LensStatus::Skipped(reason) => (GapKind::Skipped, reason.as_str()),
        LensStatus::NoModel => (GapKind::Skipped, NO_MODEL),
        LensStatus::Failed(reason) => (GapKind::Failed, reason.as_str()),
        LensStatus::Unselected => (GapKind::Unselected, "left out by flags or settings"),
        LensStatus::Waiting => (GapKind::Waiting, "waiting for the host's answers"),
    })
}

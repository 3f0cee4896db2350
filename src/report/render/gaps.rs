//! What a review did not look at, folded by reason.

use itertools::Itertools;

use super::phrases::{count, some_of};
use crate::report::{LensOutcome, LensStatus, Read, Report};

const UNSELECTED: &str = "left out by flags or settings";
const WAITING: &str = "waiting for the host's answers";

/// Files or lenses that went unread for one reason.
pub struct Gap<'a> {
    pub cause: Cause,
    subject: Subject,
    names: Vec<&'a str>,
    pub reason: &'a str,
}

/// Ordered worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Failed,
    Skipped,
    /// Checks read the file, and the model did not.
    ChecksOnly,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Lens,
    File,
}

impl Gap<'_> {
    /// Who or what it is about, with paths set by `code`.
    pub fn subject(&self, code: impl Fn(&str) -> String) -> String {
        match (self.subject, self.names.as_slice()) {
            (Subject::Lens, [only]) => format!("{only} lens"),
            (Subject::Lens, all) => format!("{} ({})", count(all.len(), "lens"), all.join(", ")),
            (Subject::File, paths) => some_of(paths.iter().map(|path| code(path)), 3),
        }
    }
}

impl Cause {
    pub fn label(self) -> &'static str {
        match self {
            Self::Failed => "Failed",
            Self::Skipped => "Skipped",
            Self::ChecksOnly => "Checks only",
        }
    }
}

/// Every gap, failures first.
pub fn gaps(report: &Report) -> Vec<Gap<'_>> {
    let lenses = report.lenses.iter().flat_map(|lens| {
        lens_gaps(lens).into_iter().map(|(cause, reason)| (cause, Subject::Lens, reason, lens.id))
    });
    let files = report.files.iter().filter_map(|file| {
        let (cause, reason) = match &file.read {
            Read::Failed(reason) => (Cause::Failed, reason),
            Read::Skipped(reason) => (Cause::Skipped, reason),
            // With no model this is true of every file, and the report says so once.
            Read::ByChecks(reason) if report.model.is_some() => (Cause::ChecksOnly, reason),
            Read::ByChecks(_) | Read::ByModel => return None,
        };
        Some((cause, Subject::File, reason.as_str(), file.path.as_str()))
    });
    let each =
        lenses.chain(files).sorted_by_key(|&(cause, subject, reason, _)| (cause, subject, reason));
    let folded = each.chunk_by(|&(cause, subject, reason, _)| (cause, subject, reason));
    let gaps = folded.into_iter().map(|((cause, subject, reason), members)| Gap {
        cause,
        subject,
        reason,
        names: members.map(|(.., name)| name).collect(),
    });
    gaps.collect()
}

/// Takes out the lenses that were each skipped for a reason of their own, to share one line.
pub fn take_idle_lenses(gaps: &mut Vec<Gap>) -> Option<String> {
    let is_idle = |gap: &mut Gap| {
        (gap.cause, gap.subject, gap.names.len()) == (Cause::Skipped, Subject::Lens, 1)
    };
    let idle =
        gaps.extract_if(.., is_idle).map(|gap| format!("{} ({})", gap.names.concat(), gap.reason));
    Some(idle.sorted().join(", ")).filter(|line| !line.is_empty())
}

/// Its failures, or else why it has not run. A half with nothing to do beside one that ran is no gap.
pub fn lens_gaps(lens: &LensOutcome) -> Vec<(Cause, &str)> {
    let halves = [&lens.checks, &lens.model];
    let failures = halves.into_iter().filter(|half| matches!(half, LensStatus::Failed(_)));
    let failures =
        failures.filter_map(reason).dedup().map(|why| (Cause::Failed, why)).collect_vec();
    if !failures.is_empty() {
        failures
    } else if lens.model == LensStatus::Waiting {
        vec![(Cause::Skipped, WAITING)]
    } else if halves.contains(&&LensStatus::Ran) {
        Vec::new()
    } else {
        // The model's half sees more, so its reason is the one that explains the silence.
        let why = reason(&lens.model).or(reason(&lens.checks));
        why.map(|why| (Cause::Skipped, why)).into_iter().collect()
    }
}

/// Why half of a lens did not run.
pub fn reason(half: &LensStatus) -> Option<&str> {
    match half {
        LensStatus::Ran | LensStatus::None => None,
        LensStatus::Skipped(reason) | LensStatus::Failed(reason) => Some(reason),
        LensStatus::Unselected => Some(UNSELECTED),
        LensStatus::Waiting => Some(WAITING),
    }
}

//! What a review amounts to. Pure.

use crate::commands::Subject;
use crate::finding::Dropped;
use crate::repo::change::PullRequest;
use crate::report::{Report, Verdict};

/// `report` with its verdict, unless answers are still due.
pub fn with_verdict(report: Report, subject: &Subject) -> Report {
    Report { verdict: (!report.is_waiting()).then(|| of(&report, subject)), ..report }
}

/// The verdict on code that has not changed since the `last` review. Threads may have been closed.
pub fn when_unchanged(last: Verdict, report: &Report, subject: &Subject) -> Verdict {
    match last {
        _ if is_blocked(report, subject) => Verdict::RequestChanges,
        Verdict::Approve => Verdict::Approve,
        Verdict::RequestChanges | Verdict::Comment => Verdict::Comment,
    }
}

fn is_blocked(report: &Report, subject: &Subject) -> bool {
    report.classes().any(|class| class.blocks(subject.settings.review.questions_block))
}

/// Earlier findings count until they are settled, and only a review that missed nothing approves.
fn of(report: &Report, subject: &Subject) -> Verdict {
    let is_whole = report.is_complete()
        && report.has_read_the_logic()
        && !report.has_unseen_code
        && !subject.is_narrowed();
    if is_blocked(report, subject) {
        Verdict::RequestChanges
    } else if is_whole
        && report.discipline.passes()
        && !report.dropped.iter().any(Dropped::is_dismissed_by_author)
    {
        Verdict::Approve
    } else {
        Verdict::Comment
    }
}

/// A pull request's author can neither approve it nor request changes.
pub fn allowed(verdict: Verdict, pull: &PullRequest) -> Verdict {
    if pull.is_viewer(&pull.author) { Verdict::Comment } else { verdict }
}

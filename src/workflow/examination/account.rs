//! Accounts for every file and lens of a report, and for what it cost.

use itertools::Itertools;

use super::{Examination, NO_MODEL};
use crate::change::{Change, Content, FileChange};
use crate::lens::{self, Lens};
use crate::model::Models;
use crate::outcome::{Command, FileOutcome, LensOutcome, Part, Read, Report};
use crate::workflow::Subject;

impl Examination<'_> {
    pub(super) fn account_for(&self, file: &FileChange, has_model: bool) -> FileOutcome {
        let lenses = || self.draft.lenses.iter();
        let why_no_model = || match file.role.is_handwritten() {
            false => format!("{} files are not sent to a model", file.role.name()),
            true if !has_model => NO_MODEL.to_owned(),
            true if lenses().any(|lens| matches!(lens.model, Part::Failed(_))) => {
                "the model failed to read it".to_owned()
            }
            true if lenses().any(|lens| lens.model == Part::Waiting) => {
                "the host's answer is due".to_owned()
            }
            true => "no lens that ran gives it to the model".to_owned(),
        };
        let read = match &file.content {
            Content::Unread(reason) if reason.is_failure() => {
                Read::Failed(reason.to_string().into())
            }
            Content::Unread(reason) => Read::Skipped(reason.to_string().into()),
            Content::Lines(_) if self.read_by_model.contains(&file.path) => Read::ByModel,
            Content::Lines(_) if lenses().any(|lens| lens.checks == Part::Ran) => {
                Read::ByChecks(why_no_model().into())
            }
            Content::Lines(_) => {
                Read::Skipped(format!("no check ran, and {}", why_no_model()).into())
            }
        };
        outcome_of(file, read)
    }
}

/// The report of a run that looks at nothing, for one `reason`.
pub fn unexamined(subject: &Subject, command: Command, reason: &str) -> Report {
    let skipped = || Part::Skipped(reason.into());
    let lens = |lens: &&Lens| LensOutcome {
        id: lens.id,
        title: lens.title,
        checks: skipped(),
        model: skipped(),
    };
    let files =
        subject.change.files.iter().map(|file| outcome_of(file, Read::Skipped(reason.into())));
    let lenses = lens::ALL.iter().map(lens).collect();
    Report { files: files.collect(), lenses, ..blank(&subject.change, command) }
}

pub(super) fn blank(change: &Change, command: Command) -> Report {
    // A branch's name, or the first of many subjects, would read as a stray line.
    let is_one_subject = change.commits.len() <= 1 && change.purpose.title.contains(' ');
    let has_title = change.purpose.title_is_stated || is_one_subject;
    Report {
        command,
        compared: change.label.clone(),
        title: if has_title { change.purpose.title.clone() } else { Default::default() },
        base: change.base.clone(),
        head: change.head.clone(),
        is_self_review: change.pull.as_ref().is_some_and(|pull| pull.is_viewer(&pull.author)),
        ..Report::default()
    }
}

fn outcome_of(file: &FileChange, read: Read) -> FileOutcome {
    FileOutcome {
        path: file.path.clone(),
        status: file.status.clone(),
        role: file.role,
        added: file.diff().map_or(0, |diff| diff.added().count()),
        removed: file.diff().map_or(0, |diff| diff.removed().count()),
        read,
    }
}

/// Adds what the run asked of the model, and what it still waits for. This comes last.
pub fn with_account(mut report: Report, models: Option<&Models>) -> Report {
    if let Some(models) = models {
        report.model = Some(models.name());
        (report.usage, report.due) = (models.usage(), models.due());
        report.obstacles = report.obstacles.into_iter().chain(models.warnings()).unique().collect();
    }
    report
}

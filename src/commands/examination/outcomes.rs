//! Accounts for every file and lens of a report, and for what it cost.

use std::collections::HashSet;

use itertools::Itertools;

use crate::commands::Subject;
use crate::engine::lens::{self, Lens};
use crate::model::Models;
use crate::repo::change::{Change, Content, FileChange, MAX_LINE_BYTES, Role, Unread, Unseen};
use crate::repo::code::RuleFile;
use crate::report::{Command, FileOutcome, LensOutcome, LensStatus, NO_MODEL, Read, Report};
use crate::support::redact::Redacted;

const HOW_TO_EXCUSE: &str =
    "if it needs no review, mark it `linguist-generated` in .gitattributes on the base branch";
const WITHHELD: &str = "it is kept from the model by `ignore.paths` that the base does not have";

/// What a run has read so far.
pub(super) struct ReadingRecord<'a> {
    pub subject: &'a Subject,
    pub lenses: &'a [LensOutcome],
    pub read_by_model: &'a HashSet<String>,
    pub left_unread: &'a HashSet<String>,
}

impl ReadingRecord<'_> {
    pub(super) fn file_outcome(&self, file: &FileChange, models: Option<&Models>) -> FileOutcome {
        let lenses = || self.lenses.iter();
        let why_no_model = || match file.role.is_handwritten() {
            false if file.role == Role::Data && file.is_untracked => {
                "untracked data is not sent to a model; if it is not data, `git add` it".to_owned()
            }
            false if file.role == Role::Data => "a model sees only a summary of data".to_owned(),
            false => format!("{} files are not sent to a model", file.role.name()),
            true if models.is_none() => NO_MODEL.to_owned(),
            true if file.is_withheld => WITHHELD.to_owned(),
            true if lenses().any(|lens| matches!(lens.model, LensStatus::Failed(_))) => {
                "the model failed to read it".to_owned()
            }
            true if lenses().any(|lens| lens.model == LensStatus::Waiting) => {
                "the host's answer is due".to_owned()
            }
            true => "no lens that ran gives it to the model".to_owned(),
        };
        let is_left = self.left_unread.contains(&file.path);
        let is_read = self.read_by_model.contains(&file.path);
        let fails_gate =
            (self.subject.is_gate && models.is_some()).then(|| file.unseen()).flatten();
        let read = match &file.content {
            content if file.is_unreadable_code() => {
                let reason = match content {
                    Content::Unread(reason) => reason.to_string(),
                    Content::Lines(_) => "no whole notebook".to_owned(),
                };
                Read::Failed(
                    format!("{reason}, so its code cannot be read; {HOW_TO_EXCUSE}").into(),
                )
            }
            Content::Unread(reason) if reason.is_failure() => {
                Read::Failed(reason.to_string().into())
            }
            Content::Unread(reason @ (Unread::Renamed | Unread::Empty | Unread::Undone)) => {
                Read::NothingToRead(reason.to_string().into())
            }
            Content::Unread(reason) => Read::Skipped(reason.to_string().into()),
            Content::Lines(_) if let Some(unseen) = fails_gate => Read::Failed(
                format!("--fail-on passes no code that is unread, and {}", why_unseen(unseen))
                    .into(),
            ),
            Content::Lines(_) if is_read => Read::ByModel,
            Content::Lines(_) if is_left && models.is_some_and(Models::is_over_budget) => {
                Read::Failed("the budget ran out before the model had read it".into())
            }
            Content::Lines(_) if lenses().any(|lens| lens.checks == LensStatus::Ran) => {
                Read::ByChecks(why_no_model().into())
            }
            Content::Lines(_) => {
                Read::Skipped(format!("no check ran, and {}", why_no_model()).into())
            }
        };
        outcome_of(file, read)
    }

    /// A note on each piece of code that no model saw, and that the project has not excused.
    pub(super) fn unseen_code(&self) -> Vec<Redacted> {
        let change = &self.subject.change;
        let unseen =
            change.files.iter().filter_map(|file| Some((file.unseen()?, &file.path))).collect_vec();
        let note = |kind: Unseen| {
            let mut paths = unseen.iter().filter(|(it, _)| *it == kind).map(|(_, path)| path);
            let first = paths.next()?;
            let others = match paths.count() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            Some(format!("No model read all of {first}{others}: {}.", why_unseen(kind)))
        };
        let code =
            [Unseen::LongLines, Unseen::Claimed, Unseen::Withheld].into_iter().filter_map(note);
        let rules = self.withheld_rules().into_iter().map(|path| {
            format!("No model read the rules in {path}: {}.", why_unseen(Unseen::Withheld))
        });
        code.chain(rules).map(Redacted::from).collect()
    }

    pub(super) fn fail_for_withheld_rules(&self, report: &mut Report) {
        let withheld = if self.subject.is_gate { self.withheld_rules() } else { Vec::new() };
        let lens = report
            .lenses
            .iter_mut()
            .find(|it| it.properties.applies_project_rules && it.model != LensStatus::Unselected);
        if let (Some(path), Some(lens)) = (withheld.first(), lens) {
            lens.model =
                LensStatus::Failed(format!("{path}: {}", why_unseen(Unseen::Withheld)).into());
        }
    }

    /// A change must not get rid of the rules that govern it by ignoring their file.
    fn withheld_rules(&self) -> Vec<String> {
        let Subject { change, settings, .. } = self.subject;
        if !settings.keeps_any_from_model() {
            return Vec::new();
        }
        let files = RuleFile::all_for(change, |path| settings.ignores_path(path));
        let paths = files.into_iter().flatten().map(|file| file.path);
        paths.filter(|path| settings.keeps_from_model(path)).unique().collect()
    }
}

fn why_unseen(unseen: Unseen) -> String {
    match unseen {
        Unseen::Claimed => {
            format!("only the change itself says that a tool wrote that code; {HOW_TO_EXCUSE}")
        }
        Unseen::Withheld => {
            format!("{WITHHELD}; add the pattern to the base branch in a change of its own first")
        }
        Unseen::LongLines => format!(
            "a model sees only the first {MAX_LINE_BYTES} bytes of a line; break the long lines, or {HOW_TO_EXCUSE}"
        ),
    }
}

/// The report of a run that looks at nothing, for one `reason`.
pub fn unexamined(subject: &Subject, command: Command, reason: &str) -> Report {
    let skipped = || LensStatus::Skipped(reason.into());
    let lens = |lens: &&Lens| LensOutcome {
        id: lens.id,
        title: lens.title,
        checks: skipped(),
        model: skipped(),
        properties: lens.properties,
    };
    let files =
        subject.change.files.iter().map(|file| outcome_of(file, Read::Skipped(reason.into())));
    let lenses = lens::ALL.iter().map(lens).collect();
    Report { files: files.collect(), lenses, ..blank_report(&subject.change, command) }
}

pub(super) fn blank_report(change: &Change, command: Command) -> Report {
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
pub fn with_usage(mut report: Report, models: Option<&Models>) -> Report {
    if let Some(models) = models {
        report.model = Some(models.name());
        (report.usage, report.due) = (models.usage(), models.due());
        report.obstacles = report.obstacles.into_iter().chain(models.warnings()).unique().collect();
    }
    report
}

//! The prompts of an assessment. Comments on one file share their start.

use itertools::Itertools;

use super::answer::Entry;
use super::{Assessor, Occasion, Remark};
use crate::ask::{self, Lookup, MAX_LINE_BYTES, clipped, quoted};
use crate::change::{CheckState, Side, Thread};
use crate::model::Prompt;
use crate::outcome::{Check, name_of};
use crate::redact::Redacted;
use crate::web::Page;

const DIFF_TOKENS: usize = 4_000;
const CODE_MARGIN: usize = 30;
const MAX_LISTED_FILES: usize = 60;
/// Of a long thread, the first comment and the last of these many are shown.
const MAX_REPLIES: usize = 20;
const MAX_COMMENT_BYTES: usize = 6_000;
const MAX_HUNK_LINES: usize = 15;

const ADVICE: &str = "Plan a change for this one only if it is `valid`. If it is `questionable`, \
    let the reply say why the code stays as it is.";
const ANSWERED: &str = "The author has answered this already, so decide first whether it takes \
    another reply. `follow_up` is `question` if a reviewer has asked something since the author's \
    last reply, `correction` if one has since disputed that reply or pointed to more that is wrong, \
    and `contradiction` if code that you quote shows that reply to be untrue. Then assess that, and \
    draft the next reply. After thanks or agreement, `follow_up` is null and `reply` empty.";

pub fn for_point(assessor: &Assessor, remarks: &[&Remark]) -> Prompt {
    let Assessor { change, style, web, settings, .. } = assessor;
    let purpose =
        format!("{}\n\n{}", change.purpose.title, clipped(&change.purpose.description, 4_000));
    let paths = change
        .files
        .iter()
        .take(MAX_LISTED_FILES)
        .map(|file| format!("{:?}", file.path))
        .join(", ");
    let named = remarks.iter().map(|remark| Some(&remark.thread?.path)).collect::<Option<Vec<_>>>();
    let files = change.files.iter().filter(|file| match &named {
        Some(paths) => paths.contains(&&file.path),
        None => file.role.is_handwritten(),
    });
    let issue = |(number, text)| format!("Merging it closes issue #{number}:\n{text}\n\n");
    let shared = format!(
        "{}\n{}Write replies in this style, and in any language that it names: {style}\n\
         Pages can be fetched from: {}\n\n\
         # The pull request\n\n{}\n\n{}It changes {paths}.\n{}\n\n{}",
        include_str!("brief.md"),
        ask::language(settings),
        web.hosts(),
        quoted(purpose.trim()),
        ask::linked(assessor.issues).map(issue).join(""),
        ci(assessor),
        ask::excerpts(files, DIFF_TOKENS),
    );
    let task = remarks.iter().map(|remark| comment(assessor, remark)).join("\n\n");
    Prompt::new(shared, task)
}

pub fn for_repair(
    assessor: &Assessor,
    remark: &Remark,
    entry: Option<&Entry>,
    faults: &[(Check, Redacted)],
    nth: usize,
) -> Prompt {
    let Prompt { shared, task, .. } = for_point(assessor, &[remark]);
    let entry = entry.and_then(|entry| serde_json::to_string(entry).ok()).unwrap_or_default();
    let faults =
        faults.iter().map(|(check, fault)| format!("- {}: {fault}", name_of(check))).join("\n");
    let task = format!(
        "{task}\n\n# Repair {nth}\n\nYour assessment failed these checks:\n\n{faults}\n\n{entry}\n\n\
         Give it again, with those faults mended and the rest as it was."
    );
    Prompt::new(shared, task)
}

/// It holds no date, so that an answer keeps from one day to the next.
pub fn page(page: &Result<Page, String>) -> String {
    match page {
        Ok(page) => format!("<page url={:?}>\n{}\n</page>", page.url, quoted(&page.text)),
        Err(why) => format!("This page was not fetched: {why}"),
    }
}

fn ci(assessor: &Assessor) -> String {
    let Some(checks) = assessor.checks.filter(|checks| !checks.is_empty()) else {
        return "Nothing is known of its CI.".to_owned();
    };
    let failed = checks.iter().filter(|check| check.state == CheckState::Failed).take(10);
    match failed
        .map(|check| format!("{}: {}", check.name, clipped(&check.summary, 500)))
        .sorted()
        .join("\n")
    {
        failed if !failed.is_empty() => format!("These checks fail:\n{}", quoted(&failed)),
        _ if checks.iter().all(|check| check.state == CheckState::Passed) => {
            "Its CI passes.".to_owned()
        }
        _ => "Its CI has not finished.".to_owned(),
    }
}

fn comment(assessor: &Assessor, remark: &Remark) -> String {
    let mut parts = vec![format!("# Comment {}", remark.id)];
    let spot = remark.thread.map(|thread| (thread, thread.line.or(thread.original_line)));
    parts.push(match spot {
        None => "It is about the pull request as a whole.".to_owned(),
        Some((thread, None)) => format!("It is about the file {:?}.", thread.path),
        Some((thread, Some(line))) => {
            let start = thread.start_line.map(|start| format!("{start} to ")).unwrap_or_default();
            let version = match (thread.is_outdated, thread.side) {
                (true, _) => ", as it was then; those lines have since changed",
                (_, Side::Old) => ", in the old version",
                _ => "",
            };
            format!("It is about {:?}, line {start}{line}{version}.", thread.path)
        }
    });
    let skipped = remark.said.len().saturating_sub(MAX_REPLIES + 1);
    let said = remark.said.iter().take(1).chain(remark.said.iter().skip(skipped + 1));
    let quote = |text: &str| quoted(&clipped(text, MAX_COMMENT_BYTES));
    parts.extend(said.map(|(speaker, text)| format!("{}:\n{}", speaker.name(), quote(text))));
    let readable = remark.thread.filter(|thread| !assessor.settings.ignores_path(&thread.path));
    parts.extend(readable.and_then(lines_since_gone));
    if let Some((thread, Some(line))) = spot {
        let from = thread.start_line.unwrap_or(line).saturating_sub(CODE_MARGIN);
        parts.push(Lookup::read(&thread.path, from, line + CODE_MARGIN).serve(assessor.code));
    }
    parts.extend(remark.decision.map(|it| format!("This has been decided:\n{}", quote(it))));
    match remark.occasion {
        Occasion::Open => {}
        Occasion::Advice => parts.push(ADVICE.to_owned()),
        Occasion::Answered => parts.push(ANSWERED.to_owned()),
    }
    parts.join("\n\n")
}

/// What the reviewer was looking at, where today's file does not show it.
fn lines_since_gone(thread: &Thread) -> Option<String> {
    let is_gone = thread.is_outdated || thread.side == Side::Old;
    let mut lines = thread.hunk.lines().tail(MAX_HUNK_LINES).map(|it| clipped(it, MAX_LINE_BYTES));
    (is_gone && !thread.hunk.is_empty()).then(|| {
        let lines = quoted(&lines.join("\n"));
        format!("It was written on the last of these lines of the diff:\n{lines}")
    })
}

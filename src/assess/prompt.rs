//! The prompts of an assessment. Comments on one file share their start.

use itertools::Itertools;

use super::answer::Entry;
use super::{Assessor, Remark, Speaker};
use crate::ask::{self, Lookup, clipped, quoted};
use crate::change::{CheckState, Side};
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

pub fn for_point(assessor: &Assessor, remarks: &[&Remark]) -> Prompt {
    let Assessor { change, style, web, .. } = assessor;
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
    let shared = format!(
        "{}\nWrite replies in this style: {style}\nPages can be fetched from: {}\n\n\
         # The pull request\n\n{}\n\nIt changes {paths}.\n{}\n\n{}",
        include_str!("brief.md"),
        web.hosts(),
        quoted(purpose.trim()),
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
    parts.extend(said.map(|(speaker, text)| {
        let who = if *speaker == Speaker::Author { "The author" } else { "A reviewer" };
        format!("{who}:\n{}", quoted(&clipped(text, MAX_COMMENT_BYTES)))
    }));
    if let Some((thread, Some(line))) = spot {
        let from = thread.start_line.unwrap_or(line).saturating_sub(CODE_MARGIN);
        parts.push(Lookup::read(&thread.path, from, line + CODE_MARGIN).serve(assessor.code));
    }
    parts.extend(remark.decision.map(|decision| format!("The author has decided: {decision}")));
    parts.extend(remark.is_recheck.then(|| {
        "The author has answered this already. Check that last reply: set `contradicts_reply` only if \
         code that you quote shows it to be untrue, and then draft a reply that corrects it. Otherwise \
         leave `reply` empty."
            .to_owned()
    }));
    parts.join("\n\n")
}

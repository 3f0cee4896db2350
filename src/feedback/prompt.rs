//! The prompts of an assessment. Comments on one file share their start.

use itertools::Itertools;

use super::answer::Entry;
use super::web::Page;
use super::{AssessmentMode, Assessor, Check, Place, Remark};
use crate::engine::conversation::{self, Lookup};
use crate::repo::change::{CheckState, Side};
use crate::repo::prompt::{MAX_LINE_BYTES, Prompt, PromptGate, PromptText, text};
use crate::report::name_of;
use crate::support::redact::Redacted;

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

pub fn for_group(assessor: &Assessor, remarks: &[&Remark]) -> Prompt {
    let (Assessor { change, style, web, .. }, gate) = (assessor, assessor.gate());
    let (title, description) =
        (gate.prose(&change.purpose.title), gate.prose(&change.purpose.description));
    let named = remarks.iter().map(|remark| Some(remark.place?.path)).collect::<Option<Vec<_>>>();
    let files = change.files.iter().filter(|file| match &named {
        Some(paths) => paths.contains(&&*file.path),
        None => file.role.is_handwritten(),
    });
    let issue = |(number, words)| text!["Merging it closes issue #", number, ":\n", words, "\n\n"];
    let shared = text![
        include_str!("brief.md"),
        text!["\n", conversation::language(gate)],
        text![
            "Write replies in this style, and in any language that it names: ",
            gate.prose(*style)
        ],
        text!["\nPages can be fetched from: ", gate.prose(web.hosts().to_string())],
        "\n\n# The pull request\n\n",
        text![text![title, "\n\n", description.clipped(4_000)].trimmed().quoted(), "\n\n"],
        PromptText::join(conversation::linked_issues(gate, assessor.issues).map(issue), ""),
        text![
            "It changes ",
            conversation::paths(gate, change.files.iter().take(MAX_LISTED_FILES)),
            ".\n"
        ],
        text![ci(assessor), "\n\n"],
        conversation::excerpts(gate, files, DIFF_TOKENS),
    ];
    Prompt::new(shared, PromptText::join(remarks.iter().map(|it| comment(gate, it)), "\n\n"))
}

pub fn for_repair(
    assessor: &Assessor,
    remark: &Remark,
    entry: Option<&Entry>,
    faults: &[(Check, Redacted)],
    nth: usize,
) -> Prompt {
    let (Prompt { shared, task, .. }, gate) = (for_group(assessor, &[remark]), assessor.gate());
    let entry = entry.and_then(|entry| serde_json::to_string(entry).ok()).unwrap_or_default();
    let faults =
        faults.iter().map(|(check, fault)| format!("- {}: {fault}", name_of(check))).join("\n");
    let task = text![
        text![task, "\n\n# Repair ", nth, "\n\nYour assessment failed these checks:\n\n"],
        text![gate.prose(faults), "\n\n", gate.prose(entry)],
        "\n\nGive it again, with those faults mended and the rest as it was.",
    ];
    Prompt::new(shared, task).shown_as("Mending an assessment")
}

/// It holds no date, so that an answer keeps from one day to the next.
pub fn page(gate: PromptGate, page: &Result<Page, String>) -> PromptText {
    match page {
        Ok(page) => {
            text![
                "<page url=",
                gate.path(&page.url),
                ">\n",
                gate.prose(&*page.text).quoted(),
                "\n</page>"
            ]
        }
        Err(why) => text!["This page was not fetched: ", gate.prose(&**why)],
    }
}

fn ci(assessor: &Assessor) -> PromptText {
    let Some(checks) = assessor.checks.filter(|checks| !checks.is_empty()) else {
        return "Nothing is known of its CI.".into();
    };
    let gate = assessor.gate();
    let failed = checks.iter().filter(|check| check.state == CheckState::Failed).take(10);
    let failed =
        failed.map(|it| text![gate.name(&it.name), ": ", gate.prose(&*it.summary).clipped(500)]);
    match PromptText::join(failed.sorted_by(|a, b| a.as_str().cmp(b.as_str())), "\n") {
        failed if !failed.is_empty() => text!["These checks fail:\n", failed.quoted()],
        _ if checks.iter().all(|check| check.state == CheckState::Passed) => {
            "Its CI passes.".into()
        }
        _ => "Its CI has not finished.".into(),
    }
}

fn comment(gate: PromptGate, remark: &Remark) -> PromptText {
    let mut parts = vec![text!["# Comment ", gate.name(remark.id)]];
    let spot = remark.place.map(|place| (place, place.line));
    parts.push(match spot {
        None => "It is about the pull request as a whole.".into(),
        Some((place, None)) => text!["It is about the file ", gate.path(place.path), "."],
        Some((place, Some(line))) => {
            let start = place.start_line.map(|start| text![start, " to "]);
            let version = match (place.is_outdated, place.side) {
                (true, _) => ", as it was then; those lines have since changed",
                (_, Side::Old) => ", in the old version",
                _ => "",
            };
            text!["It is about ", gate.path(place.path), ", line ", start, line, version, "."]
        }
    });
    let skipped = remark.said.len().saturating_sub(MAX_REPLIES + 1);
    let said = remark.said.iter().take(1).chain(remark.said.iter().skip(skipped + 1));
    let path = remark.place.map_or("", |place| place.path);
    let quote = |words: &str| gate.prose_about(path, words).clipped(MAX_COMMENT_BYTES).quoted();
    parts.extend(said.map(|(speaker, words)| text![speaker.name(), ":\n", quote(words)]));
    parts.extend(remark.place.and_then(|place| outdated_lines(gate, place)));
    if let Some((place, Some(line))) = spot {
        let from = place.start_line.unwrap_or(line).saturating_sub(CODE_MARGIN);
        parts.push(Lookup::read(place.path, from, line + CODE_MARGIN).serve(gate));
    }
    parts.extend(remark.decision.map(|it| text!["This has been decided:\n", quote(it)]));
    match remark.mode {
        AssessmentMode::Open => {}
        AssessmentMode::Advice => parts.push(ADVICE.into()),
        AssessmentMode::Answered => parts.push(ANSWERED.into()),
    }
    PromptText::join(parts, "\n\n")
}

/// What the reviewer was looking at, where today's file does not show it.
fn outdated_lines(gate: PromptGate, place: Place) -> Option<PromptText> {
    let is_gone = place.is_outdated || place.side == Side::Old;
    let hunk = gate.hunk(place.path, place.hunk).filter(|it| is_gone && !it.is_empty())?;
    let lines = hunk.into_iter().tail(MAX_HUNK_LINES).map(|line| line.clipped(MAX_LINE_BYTES));
    let lines = PromptText::join(lines, "\n").quoted();
    Some(text!["It was written on the last of these lines of the diff:\n", lines])
}

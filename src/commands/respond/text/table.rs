//! The table at the top: what each reviewer wants, our verdict, and the reply.

use itertools::Itertools;
use textwrap::core::display_width;

use crate::commands::respond::result::{Disposition, FeedbackItem, Response};
use crate::feedback::{Classification, Intent};
use crate::report::render::{inert, one_line};

const HEADINGS: [&str; 5] = ["ID", "Reviewer", "Wants", "Verdict", "Reply"];
const GAP: &str = "  ";
/// The widths on a terminal of the columns that wrap. With the others they come to about 100.
const MAX_WIDTHS: [usize; 5] = [usize::MAX, 16, 28, 13, 34];
/// The whole reply is in the preview and in the report.
const MAX_REPLY_CHARS: usize = 200;

pub fn markdown(response: &Response) -> Option<String> {
    let row = |cells: [String; 5]| format!("| {} |", cells.iter().join(" | "));
    let rows = response.comments.iter().map(|it| {
        let mut cells = cells(it).map(|cell| inert::cell(&inert::line(&cell)));
        cells[2].extend(
            it.location.iter().map(|at| format!(" ({})", inert::cell(&inert::code_span(at)))),
        );
        row(cells)
    });
    let head = [HEADINGS, ["---"; 5]].map(|cells| row(cells.map(str::to_owned)));
    (!response.comments.is_empty()).then(|| head.into_iter().chain(rows).join("\n"))
}

pub fn terminal(response: &Response) -> String {
    let rows = response.comments.iter().map(|it| {
        let mut cells = cells(it).map(|cell| one_line(&cell));
        cells[2].extend(it.location.iter().map(|at| format!(" ({})", one_line(at))));
        cells
    });
    let rows = [HEADINGS.map(str::to_owned)].into_iter().chain(rows).collect_vec();
    let widest = |column: usize| rows.iter().map(|row| display_width(&row[column])).max();
    let widths: [usize; 5] =
        std::array::from_fn(|column| widest(column).unwrap_or(0).min(MAX_WIDTHS[column]));
    let lines = |row: &[String; 5]| {
        let wrapped = row.iter().zip(widths).map(|(cell, width)| textwrap::wrap(cell, width));
        let wrapped = wrapped.collect_vec();
        let line = |nth: usize| {
            let mut parts = wrapped.iter().zip(widths).map(|(lines, width)| {
                let part = lines.get(nth).map_or("", |line| line);
                format!("{part}{}", " ".repeat(width.saturating_sub(display_width(part))))
            });
            parts.join(GAP).trim_end().to_owned()
        };
        (0..wrapped.iter().map(Vec::len).max().unwrap_or(0)).map(line).join("\n")
    };
    if response.comments.is_empty() { String::new() } else { rows.iter().map(lines).join("\n") }
}

fn cells(it: &FeedbackItem) -> [String; 5] {
    let reviewer = if it.finding.is_some() { Some("the panel") } else { it.author.as_deref() };
    let wants = it.assessment.as_ref().and_then(|it| it.request.as_ref()).unwrap_or(&it.topic);
    [&it.id, reviewer.unwrap_or("ghost"), wants, verdict(it), &reply(it)].map(str::to_owned)
}

fn verdict(it: &FeedbackItem) -> &'static str {
    let Some(assessment) = &it.assessment else {
        return match it.disposition {
            Disposition::SkippedResolved => "closed",
            Disposition::SkippedAlreadyReplied => "answered",
            _ => "not assessed",
        };
    };
    match (assessment.classification, assessment.intent) {
        _ if assessment.is_handled => "done already",
        (Classification::Valid, Intent::Implement) => "valid, to fix",
        (Classification::Valid, _) => "valid",
        (Classification::Questionable, _) => "questionable",
        (Classification::Pushback, _) => "pushback",
        (Classification::NeedsUserDecision, _) => "your decision",
    }
}

fn reply(it: &FeedbackItem) -> String {
    match (it.open_question(), it.drafted()) {
        (Some(question), _) => format!("You need to decide: {question}"),
        (None, Some(text)) => match text.char_indices().nth(MAX_REPLY_CHARS) {
            Some((end, _)) => {
                format!(
                    "{}…",
                    text[..end].rsplit_once(' ').map_or(&text[..end], |(words, _)| words)
                )
            }
            None => text.to_string(),
        },
        (None, None) => "none".to_owned(),
    }
}

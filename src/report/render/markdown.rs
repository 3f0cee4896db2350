//! The report as Markdown. Foreign text enters only through [`inert`].

mod comment;
mod panel;
pub mod pieces;
pub mod post;
mod review;
mod standing;

pub use comment::{comment, comment_after, unreviewed};
use itertools::Itertools;

use super::{Options, inert, phrases, posting};
use crate::report::{Command, Report};
use crate::support::redact::Redacted;

pub fn markdown(report: &Report, options: &Options) -> Redacted {
    let body = match (&report.recap, report.command) {
        (Some(recap), _) => join([
            inert::blocks(recap),
            pieces::verdict(report),
            standing::listed(report),
            pieces::caveats(report, options),
        ]),
        (_, Command::Review) => review::body(report, options),
        (_, Command::Panel) => panel::body(report, options),
    };
    let posting = match (&report.plan, report.ledger.as_slice()) {
        (Some(plan), []) => posting::preview_markdown(report, plan),
        (_, ledger) => section("Posted", inert::blocks(&posting::ledger(ledger))),
    };
    format!("{}\n", join([header(report), body, posting])).into()
}

fn header(report: &Report) -> String {
    join([
        format!(
            "## {} · {}",
            phrases::command(report),
            phrases::compared(report, inert::code_span)
        ),
        inert::line(&report.title),
        warning(report),
    ])
}

fn warning(report: &Report) -> String {
    phrases::warning(report).map(|text| format!("> **{text}**")).unwrap_or_default()
}

/// The blocks that have something to say, with a blank line between them.
pub fn join(blocks: impl IntoIterator<Item = String>) -> String {
    blocks.into_iter().filter(|block| !block.is_empty()).join("\n\n")
}

/// Nothing, when `body` is empty.
pub fn section(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("### {title}\n\n{body}") }
}

pub fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items
        .into_iter()
        .filter(|item| !item.is_empty())
        .map(|item| inert::item("- ", &item))
        .join("\n")
}

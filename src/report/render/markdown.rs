//! The report as Markdown. Foreign text enters only through [`inert`].

mod code;
mod comment;
mod guide;
pub mod notes;
mod panel;
pub mod pieces;
pub mod post;
mod review;

pub use comment::{comment, unreviewed};
use pieces::header;
pub use pieces::{bullets, join, section};

use super::{Options, inert, posting};
use crate::report::{Command, Report};
use crate::support::redact::Redacted;

pub fn markdown(report: &Report, options: &Options) -> Redacted {
    let body = match (&report.recap, report.command) {
        (Some(recap), _) => join([
            inert::blocks(recap),
            pieces::verdict(report),
            pieces::still_open(report),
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

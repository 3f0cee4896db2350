//! `panel`: what every lens has to say, gathered and presented. It approves nothing.

use super::examination::{Examination, with_account};
use super::{Progress, Subject, arbiter};
use crate::change::{Account, Change, PullRequest};
use crate::code::Code;
use crate::forge::{Commenter, MAX_BODY_BYTES};
use crate::marker::{Marker, PanelMarker};
use crate::model::Models;
use crate::outcome::{Command, Posting, Report};
use crate::publish::{self, Draft};
use crate::redact::Redacted;
use crate::render::markdown;
use crate::state::Store;

pub fn run(subject: &Subject, models: Option<&Models>, progress: &dyn Progress) -> Report {
    let code = Code::new(&subject.change);
    let mut examination = Examination::check(subject, &code, Command::Panel, models.is_some());
    if let Some(models) = models {
        examination.read(models, |_| true, progress);
        examination.verify(models, progress);
    }
    let mut report = examination.report(models);
    // Until every lens has answered, the findings may change, and this call would be wasted.
    let arbiter = models.filter(|models| !models.is_waiting());
    arbiter::synthesise(&mut report, arbiter, &subject.settings);
    with_account(report, models)
}

/// Brings the one comment up to date. `started` is when the run began, before it read `pull`.
pub fn post(
    report: &Report,
    change: &Change,
    pull: &PullRequest,
    started: u64,
    forge: &dyn Commenter,
    store: &dyn Store,
) -> Result<Posting, publish::Error> {
    let has_news = !report.findings.is_empty() || report.has_failed();
    let may_start = has_news || !pull.author.as_ref().is_some_and(Account::is_bot);
    publish::keep_comment(forge, store, pull, |earlier| {
        let marker = PanelMarker::after(earlier, report, change, started);
        let room = MAX_BODY_BYTES.saturating_sub(Marker::Panel(marker.clone()).sign("").len());
        let text = markdown::comment(report, Some(&pull.id), &marker, room);
        Draft { text, marker, may_start }
    })
}

/// Says in the one comment why this head has no review. A review that it has is left standing.
pub fn post_failure(
    reason: &Redacted,
    pull: &PullRequest,
    forge: &dyn Commenter,
    store: &dyn Store,
) -> Result<Posting, publish::Error> {
    publish::keep_comment(forge, store, pull, |earlier| Draft {
        text: markdown::unreviewed(&pull.head, reason),
        marker: PanelMarker::unreviewed(earlier, &pull.head),
        may_start: true,
    })
}

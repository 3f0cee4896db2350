//! `panel`: what every lens has to say, gathered and presented. It approves nothing.

mod summary;

use std::collections::BTreeMap;

use super::Subject;
use super::examination::{Examination, with_usage};
use crate::engine::verify::withdraw_unfit_fixes;
use crate::feedback::{Trust, findings_in_threads};
use crate::finding::{Finding, FindingRecord};
use crate::forge::{Commenter, MAX_BODY_BYTES, Reader};
use crate::model::Models;
use crate::publish::{self, CommentDraft, LiveComment};
use crate::repo::change::{Account, Change, PullRequest, Thread};
use crate::repo::code::Code;
use crate::report::marker::{Marker, PanelMarker, basis_in, with_basis};
use crate::report::render::markdown;
use crate::report::{Command, Posting, Report};
use crate::support::redact::Redacted;
use crate::support::state::Store;

pub fn run(subject: &Subject, models: Option<&Models>) -> Report {
    let code = Code::new(&subject.change);
    let mut examination = Examination::check(subject, &code, Command::Panel, models.is_some());
    if let Some(models) = models {
        examination.read(models);
    }
    let mut report = examination.report(models);
    withdraw_unfit_fixes(&mut report.findings, &subject.change);
    summary::summarise(&mut report);
    let mut report = with_usage(report, models);
    if let Some(live) = subject.change.pull.as_ref().and_then(publish::live_comment) {
        next_marker(Some(&live), &mut report, &subject.change, 0);
    }
    report
}

/// The marker that replaces that of `live`. Earlier findings that this run did not look for are
/// added to `report` as still open.
fn next_marker(
    live: Option<&LiveComment>,
    report: &mut Report,
    change: &Change,
    started: u64,
) -> PanelMarker {
    let marker = PanelMarker::after(live.map(|live| &live.marker), report, change, started);
    report.still_open = marker.still_open(report).cloned().collect();
    marker
}

/// Brings the one comment up to date. `started` is when the run began, before it read `pull`.
pub fn post(
    report: &mut Report,
    subject: &Subject,
    pull: &PullRequest,
    started: u64,
    forge: &dyn Commenter,
    store: &dyn Store,
) -> Result<Posting, publish::Error> {
    let has_news = !report.findings.is_empty() || report.has_failed();
    let may_start = has_news || !pull.author.as_ref().is_some_and(Account::is_bot);
    let threads = threads_about(report, subject, pull, forge);
    publish::upsert_comment(forge, store, pull, |live| {
        let marker = next_marker(live, report, &subject.change, started);
        let room = MAX_BODY_BYTES.saturating_sub(Marker::Panel(marker.clone()).sign("").len());
        let earlier = live.map_or("", |live| live.comment.body.as_str());
        let text = markdown::comment(earlier, report, Some(&pull.id), &marker, &threads, room);
        let basis = report.basis.clone().filter(|_| report.is_complete());
        // The last complete review still holds for the code that it read.
        let basis = basis.or_else(|| basis_in(earlier));
        let spare = room.saturating_sub(text.len());
        CommentDraft { text: with_basis(text, basis.as_ref(), spare), marker, may_start }
    })
}

/// The address of the open thread in which a review has explained a finding, by the finding's id.
fn threads_about(
    report: &Report,
    subject: &Subject,
    pull: &PullRequest,
    forge: &dyn Reader,
) -> BTreeMap<String, String> {
    // Not knowing of a thread at worst says a thing twice.
    let known = findings_in_threads(pull, &Trust::new(Some(forge), &subject.settings));
    let open = known.unwrap_or_default().into_iter().filter(|(thread, _)| !thread.is_resolved);
    let about = |(thread, record): (&Thread, FindingRecord)| {
        let is_it = |it: &&Finding| record.covers(&FindingRecord::of(it, &subject.change));
        Some((report.findings.iter().find(is_it)?.id.clone(), thread.root.url.clone()))
    };
    open.filter_map(about).collect()
}

/// Says in the one comment why this head has no review. A review that it has is left standing.
pub fn post_failure(
    reason: &Redacted,
    pull: &PullRequest,
    forge: &dyn Commenter,
    store: &dyn Store,
) -> Result<Posting, publish::Error> {
    publish::upsert_comment(forge, store, pull, |live| {
        let marker = PanelMarker::unreviewed(live.map(|live| &live.marker), &pull.head);
        let text = markdown::unreviewed(&pull.head, reason);
        let spare = MAX_BODY_BYTES.saturating_sub(Marker::Panel(marker.clone()).sign(&text).len());
        let basis = live.and_then(|live| basis_in(&live.comment.body));
        CommentDraft { text: with_basis(text, basis.as_ref(), spare), marker, may_start: true }
    })
}

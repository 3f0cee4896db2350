//! Puts the panel's review on the pull request: its threads first, and then the one comment.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::conversation;
use super::inline::InlinePlanner;
use super::result::PanelReview;
use crate::feedback::{Discussion, Trust, findings_in_threads};
use crate::finding::{Finding, FindingRecord};
use crate::forge::{Advisor, Commenter, MAX_BODY_BYTES};
use crate::publish::{self, CommentDraft, live_comment};
use crate::repo::change::{Account, ForgeHunks, PullRequest, Thread};
use crate::report::marker::{Marker, PanelMarker, basis_in, with_basis};
use crate::report::render::markdown;
use crate::report::{Plan, Posting, Report, WriteStatus};
use crate::support::redact::Redacted;
use crate::support::state::Store;

#[derive(Clone, Copy)]
pub struct Poster<'a> {
    pub forge: &'a dyn Advisor,
    pub store: &'a dyn Store,
    /// When the run began, before it read the pull request.
    pub started: u64,
    /// Whether new findings get comments on their lines.
    pub is_inline: bool,
    /// Whether something is known to be listening for commands.
    pub takes_commands: bool,
}

impl PanelReview<'_> {
    /// Gives the report as it was posted. A failure in the threads does not hold the comment back.
    pub fn post(&self, pull: &PullRequest, poster: Poster) -> Result<Report, publish::Error> {
        let trust = Trust::new(Some(poster.forge), &self.subject.settings);
        let mut ledger = self.post_in_threads(pull, poster, &trust).unwrap_or_else(|error| {
            let failed = Posting::comment(&pull.url, WriteStatus::Failed, Some(&error.to_string()));
            vec![Posting { kind: "review", cause: Some(error.cause()), ..failed }]
        });
        let mut posted = None;
        ledger.push(publish::upsert_comment(poster.forge, poster.store, pull, |now, live| {
            let (report, marker) = self.after(live.map(|live| &live.marker), poster.started);
            let room = MAX_BODY_BYTES.saturating_sub(Marker::Panel(marker.clone()).sign("").len());
            let earlier = live.map_or("", |live| live.comment.body.as_str());
            let threads = self.threads_about(&report, now, &trust);
            let text = markdown::comment(earlier, &report, Some(&pull.id), &marker, &threads, room);
            let invitation = poster.takes_commands.then(|| markdown::notes::INVITATION.to_owned());
            let text = markdown::join([text].into_iter().chain(invitation));
            let basis = report.basis.clone().filter(|_| report.is_complete());
            // The last complete review still holds for the code that it read.
            let basis = basis.or_else(|| basis_in(earlier));
            let spare = room.saturating_sub(text.len());
            let has_news =
                !report.findings.is_empty() || report.has_failed() || self.order.is_some();
            let may_start = has_news || !pull.author.as_ref().is_some_and(Account::is_bot);
            posted = Some(report);
            CommentDraft { text: with_basis(text, basis.as_ref(), spare), marker, may_start }
        })?);
        Ok(Report { ledger, ..posted.unwrap_or_else(|| self.shown()) })
    }

    fn post_in_threads(
        &self,
        reviewed: &PullRequest,
        Poster { forge, store, started, is_inline, .. }: Poster,
        trust: &Trust,
    ) -> Result<Vec<Posting>, publish::Error> {
        let is_ours =
            |it: &Thread| !it.is_resolved && conversation::our_finding(reviewed, it).is_some();
        // A finding that the editor has yet to check could not be taken back.
        let adds = is_inline && self.is_final && !self.report.findings.is_empty();
        if !adds && !reviewed.threads.iter().any(is_ours) {
            return Ok(Vec::new());
        }
        let (pull, change) = (&forge.pull(reviewed.id.number)?, &self.subject.change);
        let live = live_comment(pull);
        let (report, marker) = &self.after(live.as_ref().map(|live| &live.marker), started);
        if pull.head != reviewed.head || live.is_some_and(|live| live.supersedes(marker)) {
            return Ok(Vec::new());
        }
        let planner = InlinePlanner { pull, change, report, marker };
        let mut writes = planner.closings(|_| true);
        if adds {
            let hunks =
                ForgeHunks::of(change, report.findings.iter().filter_map(Finding::path).unique());
            writes.splice(..0, planner.review(&findings_in_threads(pull, trust)?, &hunks));
        }
        let send = |writes: Vec<_>| match writes.is_empty() {
            true => Ok(Vec::new()),
            false => publish::publish_advice(&Plan::new(pull, writes), forge, store),
        };
        let mut ledger = match send(writes) {
            Err(publish::Error::HeadMoved) => return Ok(Vec::new()),
            ledger => ledger?,
        };
        // The forge may say that we can resolve a thread, though the token cannot.
        let is_refused =
            |url: &str| ledger.iter().any(|it| it.status == WriteStatus::Refused && it.url == url);
        let mut replies = planner.closings(|thread| !is_refused(&thread.root.url));
        replies.retain(|write| write.in_thread().is_some_and(|at| is_refused(&at.url)));
        ledger.extend(send(replies)?);
        for (thread, body) in planner.closing_edits() {
            ledger.push(publish::close_by_edit(forge, pull, thread, &body)?);
        }
        Ok(ledger)
    }

    /// The address of the open thread in which a finding is explained, by the finding's id.
    fn threads_about(
        &self,
        report: &Report,
        pull: &PullRequest,
        trust: &Trust,
    ) -> BTreeMap<String, String> {
        // Not knowing of a thread at worst says a thing twice.
        let known = findings_in_threads(pull, trust).unwrap_or_default().into_iter();
        let open = known.filter(|(thread, _)| !Discussion::of(pull).status(thread).is_closed());
        let about = |(thread, record): (&Thread, FindingRecord)| {
            let is_it = |it: &&Finding| record.covers(&FindingRecord::of(it, &self.subject.change));
            Some((report.findings.iter().find(is_it)?.id.clone(), thread.root.url.clone()))
        };
        open.filter_map(about).collect()
    }
}

/// Says in the one comment why this head has no review. A review that it has is left standing.
pub fn post_failure(
    reason: &Redacted,
    pull: &PullRequest,
    forge: &dyn Commenter,
    store: &dyn Store,
) -> Result<Posting, publish::Error> {
    publish::upsert_comment(forge, store, pull, |_, live| {
        let marker = PanelMarker::unreviewed(live.map(|live| &live.marker), &pull.head);
        let text = markdown::unreviewed(&pull.head, reason);
        let spare = MAX_BODY_BYTES.saturating_sub(Marker::Panel(marker.clone()).sign(&text).len());
        let basis = live.and_then(|live| basis_in(&live.comment.body));
        CommentDraft { text: with_basis(text, basis.as_ref(), spare), marker, may_start: true }
    })
}

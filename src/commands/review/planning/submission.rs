//! The one batched review: its verdict, its body and its inline comments.

use itertools::Itertools;

use super::layout::{Destination, Layout};
use crate::commands::review::draft::DraftFinding;
use crate::commands::review::edit::OwnComment;
use crate::commands::review::verdict;
use crate::engine::verify;
use crate::forge::MAX_BODY_BYTES;
use crate::report::marker::{Marker, ReviewMarker, ThreadMarker, fingerprint, with_basis};
use crate::report::render::markdown::post::{self, Overview};
use crate::report::{Basis, InlineComment, ReviewWrite, Verdict, Write};
use crate::support::redact::Redacted;

/// Room for the heading under which refused writes are folded into the body.
const FOLD_MARGIN: usize = 100;

impl Layout<'_> {
    /// `None` if it would say nothing that the last review did not.
    pub(super) fn review(&self, in_threads: &[Write]) -> Option<ReviewWrite> {
        let Self { planner, draft, report, .. } = self;
        let wanted = report.verdict.unwrap_or(Verdict::Comment);
        let (marker, new_findings) = (self.marker(wanted), self.new_findings());
        let last = planner.history.last.as_ref();
        if new_findings.is_empty()
            && draft.own.is_empty()
            && last.is_some_and(|last| marker.repeats(last))
        {
            return None;
        }

        let new = new_findings.iter().map(|item| item.finding.clone()).collect_vec();
        let in_panel = self.placed.iter().filter_map(|(item, to)| match to {
            Destination::RaisedByPanel(url) => Some((&item.finding, *url)),
            _ => None,
        });
        let overview = Overview {
            own: &draft.own.iter().map(|it| (it.place.as_ref(), &it.text)).collect_vec(),
            in_panel: &in_panel.collect_vec(),
            report,
            pull: planner.pull,
            verdict: wanted,
            new: &new,
            standing: draft.items.len() - new.len() + draft.still_open.len(),
            fixed: draft.fixed.len(),
        };
        let full_body = post::review_body(&overview, &new.iter().collect_vec(), 0);
        let write = fingerprint(&[&Marker::Review(marker.clone()).sign(&full_body)]);
        let marker = ReviewMarker { write, ..marker };

        let folds = in_threads.iter().filter_map(|write| write.in_thread()?.if_refused.as_ref());
        let folds: usize = folds.map(|text| text.len() + 1).sum();
        let room = MAX_BODY_BYTES.saturating_sub(folds + FOLD_MARGIN);
        let body =
            |overview, items: &[&DraftFinding]| self.body_that_fits(overview, items, &marker, room);
        let general =
            overview.own.iter().copied().filter(|(place, _)| place.is_none()).collect_vec();
        let without_lines = Overview { own: &general, ..overview };
        let inline = self.with_destination(|to| matches!(to, Destination::Inline));
        let on_line =
            |it: &OwnComment| Some(InlineComment::at(it.place.as_ref()?, it.text.clone()));
        let comments = inline.iter().filter_map(|item| self.inline(item, &marker.write));
        let comments = draft.own.iter().filter_map(on_line).chain(comments).collect_vec();
        Some(ReviewWrite {
            verdict: verdict::allowed(wanted, planner.pull),
            body: body(
                &without_lines,
                &self.with_destination(|to| matches!(to, Destination::General)),
            ),
            body_if_unanchored: (!comments.is_empty()).then(|| body(&overview, &new_findings)),
            comments,
        })
    }

    /// The body with as many of `items` as fit, from the first on.
    fn body_that_fits(
        &self,
        overview: &Overview,
        items: &[&DraftFinding],
        marker: &ReviewMarker,
        room: usize,
    ) -> Redacted {
        let with = |count: usize, basis: Option<&Basis>, spare: usize| {
            let (shown, left_out) = items.split_at(count);
            let mut marker = marker.clone();
            let change = &self.planner.subject.change;
            marker.findings.extend(shown.iter().flat_map(|item| item.records(change)));
            // What was left out is still to be said, so the next run must not stop at once.
            marker.inputs = marker.inputs.filter(|_| left_out.is_empty());
            let shown = shown.iter().map(|item| &item.finding).collect_vec();
            let text = post::review_body(overview, &shown, left_out.len());
            Marker::Review(marker).sign(&with_basis(text, basis, spare))
        };
        let counts = (1..=items.len()).collect_vec();
        let count = counts.partition_point(|&count| with(count, None, 0).len() <= room);
        with(count, self.basis().as_ref(), room.saturating_sub(with(count, None, 0).len()))
    }

    fn inline(&self, item: &DraftFinding, write: &str) -> Option<InlineComment> {
        let (finding, change) = (&item.finding, &self.planner.subject.change);
        let anchor = finding.anchor.as_ref()?;
        let suggestion = verify::try_replacement(finding, &change.file(&anchor.path)?.diff()?.new);
        let (write, findings) = (write.to_owned(), item.records(change));
        let marker = Marker::Thread(ThreadMarker { write, findings, ..Default::default() });
        Some(InlineComment::at(
            anchor,
            marker.sign(&post::inline(finding, suggestion.as_deref(), self.planner.pull.lacks)),
        ))
    }
}

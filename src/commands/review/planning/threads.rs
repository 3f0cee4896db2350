//! The reactions, replies and resolutions that go before a review.

use itertools::Itertools;

use super::layout::{Destination, Layout};
use crate::commands::review::draft::DraftFinding;
use crate::feedback::history::{EarlierFinding, State};
use crate::finding::Finding;
use crate::publish::resolution;
use crate::repo::change::Thread;
use crate::report::marker::{FindingRecord, ThreadMarker};
use crate::report::render::markdown::post;
use crate::report::{ThreadWrite, Write};

/// How much of the review's body refused writes may take.
const MAX_FOLDED_BYTES: usize = 16_000;

impl Layout<'_> {
    /// In the order of sending: reactions, replies, resolutions.
    pub(super) fn in_threads(&self) -> Vec<Write> {
        let said = self.placed.iter().filter_map(|(item, to)| self.in_thread(item, *to));
        let (reactions, replies): (Vec<_>, Vec<_>) =
            said.partition(|write| matches!(write, Write::React(_)));
        // Two findings may agree with one thread, which takes one thumbs-up.
        let reactions =
            reactions.into_iter().unique_by(|write| write.in_thread().map(|at| at.thread.clone()));
        let mut writes = reactions.chain(replies).chain(self.resolutions()).collect_vec();
        limit_fallbacks(&mut writes);
        writes
    }

    fn in_thread(&self, item: &DraftFinding, destination: Destination) -> Option<Write> {
        const RAISED_BY_OTHERS: &str = "someone has made this point";
        let (finding, change) = (&item.finding, &self.planner.subject.change);
        let react = |thread: &Thread, reason| {
            let write = || Write::React(confirming(thread, finding, reason, None));
            (!thread.root.has_our_thumbs_up).then(write)
        };
        let reply = |thread, reason, text: String, findings| {
            let body = ThreadMarker { findings, ..Default::default() }.sign_reply(thread, &text);
            Some(Write::Reply { at: confirming(thread, finding, reason, Some(&text)), body })
        };
        match destination {
            Destination::Inline | Destination::General | Destination::RaisedByPanel(_) => None,
            Destination::AlreadyRaised(earlier) => {
                react(earlier.our_open_thread()?, "it still stands")
            }
            Destination::Escalated(earlier, thread) => {
                let text = post::escalation(finding, earlier.record.class);
                let record = FindingRecord { class: finding.class, ..earlier.record.clone() };
                reply(thread, "it is now stricter", text, vec![record])
            }
            Destination::RaisedElsewhere(earlier, thread) => {
                let was = earlier.is_milder_than(finding).then_some(earlier.record.class);
                let text = post::elsewhere(&item.members, finding.class, was, self.planner.pull);
                reply(thread, "the same, in new places", text, item.records(change))
            }
            Destination::RaisedByOthers(thread, None) => react(thread, RAISED_BY_OTHERS),
            Destination::RaisedByOthers(thread, Some(addition)) => {
                reply(thread, RAISED_BY_OTHERS, post::addition(addition), item.records(change))
            }
        }
    }

    /// A thread is resolved only if we started it.
    fn resolutions(&self) -> impl Iterator<Item = Write> {
        let fixed = self.draft.fixed.iter();
        fixed
            .filter_map(|fixed| Some((&fixed.record, fixed.our_open_thread()?)))
            .filter(|(_, thread)| thread.can_resolve && self.is_done(thread))
            .unique_by(|(_, thread)| &thread.id)
            .map(|(FindingRecord { id, title, .. }, thread)| {
                let at = ThreadWrite::new(thread, id, &format!("fixed: {title}"));
                resolution(self.planner.pull, thread, at)
            })
    }

    /// Whether all that the thread says is dealt with, and this review adds nothing to it.
    fn is_done(&self, thread: &Thread) -> bool {
        let is_dealt_with = |EarlierFinding { record, state, .. }: &EarlierFinding| {
            self.draft.fixed.iter().any(|fixed| fixed.record.id == record.id)
                || *state != State::Open && !self.draft.repeated.contains(&record.id)
        };
        let is_inside =
            |earlier: &&EarlierFinding| earlier.thread.is_some_and(|it| it.id == thread.id);
        let added = self.with_destination(
            |to| matches!(to, Destination::RaisedElsewhere(_, it) if it.id == thread.id),
        );
        added.is_empty() && self.planner.history.earlier.iter().filter(is_inside).all(is_dealt_with)
    }
}

fn confirming(thread: &Thread, finding: &Finding, why: &str, reply: Option<&str>) -> ThreadWrite {
    ThreadWrite {
        if_refused: Some(post::confirmation(finding, &thread.root.url, reply).into()),
        ..ThreadWrite::new(thread, &finding.id, &format!("{why}: {}", finding.title))
    }
}

/// However many writes are refused, the body that takes them in must fit.
fn limit_fallbacks(writes: &mut [Write]) {
    let fallbacks = writes.iter_mut().filter_map(|write| match write {
        Write::React(at) | Write::Reply { at, .. } => at.if_refused.as_mut(),
        Write::Resolve(_) | Write::Review(_) => None,
    });
    let mut bytes = 0;
    let surplus = fallbacks.skip_while(|text| {
        bytes += text.len();
        bytes <= MAX_FOLDED_BYTES
    });
    for (index, text) in surplus.enumerate() {
        *text = if index == 0 { post::MORE_CONFIRMATIONS } else { "" }.into();
    }
}

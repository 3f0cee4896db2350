//! The review's marker: all that the next review must know, and that no thread of ours records.

use itertools::Itertools;

use super::{Destination, Layout};
use crate::commands::review::history::{Earlier, State};
use crate::commands::review::recognise::Item;
use crate::report::Verdict;
use crate::report::marker::{FindingRecord, ReviewMarker};

/// Bounds on what a marker carries, which keep room for the text.
const MAX_TRACES: usize = 60;
const MAX_IDS: usize = 300;

impl Layout<'_> {
    /// It has yet to get its fingerprint, and the general findings that fit into the body.
    pub(super) fn marker(&self, verdict: Verdict) -> ReviewMarker {
        let planner = self.planner;
        ReviewMarker {
            write: String::new(),
            after: planner.history.last.as_ref().map(|last| last.write.clone()),
            head: planner.pull.head.to_string(),
            inputs: self.report.is_complete().then(|| planner.inputs.clone()),
            verdict,
            findings: self.standing(),
            fixed: self.fixed(),
            dismissed: self.dismissed(),
        }
    }

    /// What we seconded, what earlier bodies said, and the classes that the reviewer chose.
    fn standing(&self) -> Vec<FindingRecord> {
        let of_now = self.placed.iter().flat_map(|(item, to)| match to {
            Destination::Seconds(..) => item.traces(&self.planner.subject.change),
            Destination::Stands(earlier) if item.is_settled => {
                vec![FindingRecord {
                    class: item.finding.class,
                    settled: true,
                    ..earlier.trace.clone()
                }]
            }
            _ => Vec::new(),
        });
        let news = self.news();
        let superseded = news.iter().copied().chain(&self.draft.struck);
        let superseded = superseded.filter_map(Item::earlier_id).collect_vec();
        let stands = |id: &String| {
            let is_unsettled = self.draft.unsettled.iter().any(|it| it.trace.id == *id);
            (is_unsettled || self.draft.repeated.contains(id)) && !superseded.contains(&id)
        };
        let of_before = self
            .earlier()
            .filter(|it| (it.comment.is_none() || it.trace.settled) && stands(&it.trace.id))
            .map(|it| it.trace.clone());
        let all = of_now.chain(of_before).unique_by(|trace| trace.id.clone());
        all.sorted_by_key(|trace| (trace.class, trace.id.clone())).take(MAX_TRACES).collect()
    }

    /// Without this, a closed thread would read as a dismissal.
    fn fixed(&self) -> Vec<String> {
        let of_now = self.draft.fixed.iter().chain(&self.draft.closed_and_fixed);
        let all = of_now.chain(self.earlier().filter(|it| it.state == State::Fixed));
        let in_threads = all.filter(|it| it.thread.is_some()).map(|it| it.trace.id.clone());
        in_threads.filter(|id| !self.is_raised(id)).take(MAX_IDS).sorted().collect()
    }

    /// Newest first, so that the oldest are forgotten.
    fn dismissed(&self) -> Vec<FindingRecord> {
        let struck = self.draft.struck.iter().flat_map(|item| match item.earlier() {
            Some(earlier) => vec![earlier.trace.clone()],
            None => item.traces(&self.planner.subject.change),
        });
        let of_now = struck.chain(self.draft.waived.iter().map(|it| it.trace.clone()));
        let of_before = self
            .earlier()
            .rev()
            .filter(|it| it.state == State::Dismissed && it.comment.is_none())
            .filter(|it| !self.draft.closed_and_fixed.iter().any(|f| f.trace.id == it.trace.id))
            .filter(|it| !self.is_raised(&it.trace.id))
            .map(|it| it.trace.clone());
        let all = of_now.chain(of_before).take(MAX_TRACES).map(FindingRecord::untitled);
        all.sorted_by_key(|trace| trace.id.clone()).collect()
    }

    fn is_raised(&self, id: &String) -> bool {
        let mut raised = self.draft.items.iter().flat_map(Item::unposted);
        self.draft.repeated.contains(id) || raised.any(|finding| finding.id == *id)
    }

    fn earlier(&self) -> impl DoubleEndedIterator<Item = &Earlier<'_>> {
        self.planner.history.earlier.iter()
    }
}

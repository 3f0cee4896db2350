//! The review's hidden data. Its marker holds what the next review must know and no thread of ours
//! records. Its basis holds what the next review need not read again.

use itertools::Itertools;

use super::layout::{Destination, Layout};
use crate::commands::review::draft::DraftFinding;
use crate::feedback::history::{EarlierFinding, State};
use crate::finding::{Dropped, Finding, Reason};
use crate::report::marker::{FindingRecord, ReviewMarker};
use crate::report::{Basis, KeptFinding, Verdict};

/// Bounds on what a marker carries, which keep room for the text.
const MAX_RECORDS: usize = 60;
const MAX_IDS: usize = 300;
/// Consolidation has this many steps that can merge one finding into another.
const MAX_MERGES: usize = 4;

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
            has_own_words: self.draft.own.iter().any(|it| it.place.is_none()),
        }
    }

    /// What we agreed with in others' threads, what earlier bodies said, and the classes that the reviewer chose.
    fn standing(&self) -> Vec<FindingRecord> {
        let current = self.placed.iter().flat_map(|(item, to)| match to {
            Destination::RaisedByOthers(..) | Destination::RaisedByPanel(_) => {
                item.records(&self.planner.subject.change)
            }
            Destination::AlreadyRaised(earlier) if item.is_class_chosen => {
                vec![FindingRecord {
                    class: item.finding.class,
                    settled: true,
                    ..earlier.record.clone()
                }]
            }
            _ => Vec::new(),
        });
        let new_findings = self.new_findings();
        let superseded = new_findings.iter().copied().chain(&self.draft.dropped);
        let superseded =
            superseded.filter_map(|item| Some(&item.earlier()?.record.id)).collect_vec();
        let stands = |id: &String| {
            let is_still_open = self.draft.still_open.iter().any(|it| it.record.id == *id);
            (is_still_open || self.draft.repeated.contains(id)) && !superseded.contains(&id)
        };
        let carried = self
            .earlier()
            .filter(|it| (it.comment.is_none() || it.record.settled) && stands(&it.record.id))
            .map(|it| it.record.clone());
        let all = current.chain(carried).unique_by(|record| record.id.clone());
        all.sorted_by_key(|record| (record.class, record.id.clone())).take(MAX_RECORDS).collect()
    }

    /// Without this, a closed thread would read as a dismissal.
    fn fixed(&self) -> Vec<String> {
        let current = self.draft.fixed.iter().chain(&self.draft.closed_and_fixed);
        let all = current.chain(self.earlier().filter(|it| it.state == State::Fixed));
        let in_threads = all.filter(|it| it.thread.is_some()).map(|it| it.record.id.clone());
        in_threads.filter(|id| !self.is_raised(id)).take(MAX_IDS).sorted().collect()
    }

    /// Newest first, so that the oldest are forgotten.
    fn dismissed(&self) -> Vec<FindingRecord> {
        let struck = self.draft.dropped.iter().flat_map(|item| match item.earlier() {
            Some(earlier) => vec![earlier.record.clone()],
            None => item.records(&self.planner.subject.change),
        });
        let current = struck.chain(self.draft.dropped_earlier.iter().map(|it| it.record.clone()));
        let carried = self
            .earlier()
            .rev()
            .filter(|it| it.state == State::Dismissed && it.comment.is_none())
            .filter(|it| !self.draft.closed_and_fixed.iter().any(|f| f.record.id == it.record.id))
            .filter(|it| !self.is_raised(&it.record.id))
            .map(|it| it.record.clone());
        let all = current.chain(carried).take(MAX_RECORDS).map(FindingRecord::untitled);
        all.sorted_by_key(|record| record.id.clone()).collect()
    }

    fn is_raised(&self, id: &String) -> bool {
        let mut raised = self.draft.items.iter().flat_map(DraftFinding::unposted);
        self.draft.repeated.contains(id) || raised.any(|finding| finding.id == *id)
    }

    fn earlier(&self) -> impl DoubleEndedIterator<Item = &EarlierFinding<'_>> {
        self.planner.history.earlier.iter()
    }

    /// Hidden text is posted too, so it holds no point that the reviewer has not seen or took out.
    pub(super) fn basis(&self) -> Option<Basis> {
        let basis = self.report.basis.clone().filter(|_| self.report.is_complete())?;
        let as_approved = |kept: KeptFinding| {
            let shown_finding = self.shown_finding(&kept)?;
            let kept = KeptFinding { original_body: None, ..kept };
            Some(match self.draft.reworded.contains(&shown_finding.id) {
                true => KeptFinding {
                    body: shown_finding.body.clone(),
                    why: shown_finding.why.clone(),
                    ..kept
                },
                false => kept,
            })
        };
        Some(Basis {
            findings: basis.findings.into_iter().filter_map(as_approved).collect(),
            overview: Default::default(),
            ..basis
        })
    }

    /// The finding that makes its point in the preview.
    fn shown_finding(&self, kept: &KeptFinding) -> Option<&Finding> {
        let shown = self.report.findings.iter().map(|finding| (finding, None));
        let all = shown.chain(self.report.dropped.iter().map(|it| (&it.finding, Some(it))));
        let own = all.clone().find(|(finding, _)| kept.is(finding));
        let merged_into = |(_, dropped): &(_, Option<&Dropped>)| match &(*dropped)?.reason {
            Reason::Duplicate(id) | Reason::Grouped(id) => all.clone().find(|(it, _)| it.id == *id),
            _ => None,
        };
        let (finding, dropped) =
            std::iter::successors(own, merged_into).take(MAX_MERGES + 1).last()?;
        dropped.is_none_or(Dropped::is_dismissed_by_author).then_some(finding)
    }
}

//! What our earlier reviews of a pull request said, read back from their markers.

use std::collections::HashSet;

use itertools::Itertools;

use super::Discussion;
use crate::finding::{Class, Finding};
use crate::repo::change::{Comment, PullRequest, ReviewState, Thread};
use crate::report::Verdict;
use crate::report::marker::{FindingRecord, Marker, ReviewMarker, ThreadMarker};

pub struct History<'a> {
    pub last: Option<ReviewMarker>,
    /// Oldest first, and one for each id.
    pub earlier: Vec<EarlierFinding<'a>>,
    /// Whether a later release has posted here, in a format that we cannot read.
    pub has_newer: bool,
}

/// A finding that has been posted, or that the reviewer chose not to post.
#[derive(Clone, Debug)]
pub struct EarlierFinding<'a> {
    pub record: FindingRecord,
    /// `None` if it was said in a review's body, or not at all.
    pub thread: Option<&'a Thread>,
    /// Our comment in that thread, if a reaction was not all.
    pub comment: Option<&'a Comment>,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Open,
    /// By a person: they resolved its thread, dismissed its review, or dropped it before posting.
    /// The author can resolve any thread, so a secret is dismissed only by being dropped.
    Dismissed,
    Fixed,
}

impl<'a> History<'a> {
    pub fn of(pull: &'a PullRequest) -> Self {
        let (mut last, mut has_newer, mut dismissed_writes) = (None, false, HashSet::new());
        for review in pull.reviews.iter().filter(|review| review.state != ReviewState::Pending) {
            match Marker::ours(pull, &review.author, &review.body) {
                Some(Marker::Review(marker)) => {
                    // A forge can dismiss an approval by itself, when a push makes it stale.
                    if review.state == ReviewState::Dismissed && marker.verdict != Verdict::Approve
                    {
                        dismissed_writes.insert(marker.write.clone());
                    }
                    last = Some(marker);
                }
                Some(Marker::Newer) => has_newer = true,
                _ => {}
            }
        }

        let mut earlier = in_threads(pull, &dismissed_writes);
        if let Some(last) = &last {
            add_carried(&mut earlier, last, pull, dismissed_writes.contains(&last.write));
        }
        let latest = earlier.into_iter().rev().unique_by(|earlier| earlier.record.id.clone());
        let mut earlier = latest.collect_vec();
        earlier.reverse();
        Self { last, earlier, has_newer }
    }

    /// The findings that are neither fixed nor dismissed.
    pub fn standing(&self) -> Vec<FindingRecord> {
        let open = self.earlier.iter().filter(|it| it.state == State::Open);
        open.map(|it| it.record.clone()).collect()
    }
}

/// What our comments say.
fn in_threads<'a>(
    pull: &'a PullRequest,
    dismissed_writes: &HashSet<String>,
) -> Vec<EarlierFinding<'a>> {
    let mut earlier = Vec::new();
    for thread in &pull.threads {
        let ours = Discussion::of(pull).our_comments(thread).collect_vec();
        // Our own point is withdrawn even where another reviewer keeps the thread open.
        let is_withdrawn = ours.last().is_some_and(|(_, marker)| marker.withdraws);
        for (comment, ThreadMarker { write, findings, .. }) in ours {
            let is_closed = thread.is_resolved || is_withdrawn || dismissed_writes.contains(&write);
            let note = |record| EarlierFinding::new(record, Some(thread), Some(comment), is_closed);
            earlier.extend(findings.into_iter().map(note));
        }
    }
    earlier
}

/// Adds what only the last review's marker knows.
fn add_carried<'a>(
    earlier: &mut Vec<EarlierFinding<'a>>,
    last: &ReviewMarker,
    pull: &'a PullRequest,
    is_dismissed: bool,
) {
    for record in last.findings.iter().cloned() {
        // The reviewer has changed the class of a finding that has its thread.
        if let Some(posted) =
            earlier.iter_mut().rfind(|it| record.settled && it.record.id == record.id)
        {
            (posted.record.class, posted.record.settled) = (record.class, true);
            continue;
        }
        let thread = pull.threads.iter().find(|thread| Some(thread.root.id) == record.agrees_with);
        let is_closed = is_dismissed || thread.is_some_and(|thread| thread.is_resolved);
        earlier.push(EarlierFinding::new(record, thread, None, is_closed));
    }
    for fixed in earlier.iter_mut().filter(|it| last.fixed.contains(&it.record.id)) {
        fixed.state = State::Fixed;
    }
    let dropped =
        |record| EarlierFinding { record, thread: None, comment: None, state: State::Dismissed };
    earlier.extend(last.dismissed.iter().cloned().map(dropped));
}

impl<'a> EarlierFinding<'a> {
    fn new(
        record: FindingRecord,
        thread: Option<&'a Thread>,
        comment: Option<&'a Comment>,
        is_closed: bool,
    ) -> Self {
        let state = if is_closed && !record.leak { State::Dismissed } else { State::Open };
        Self { record, thread, comment, state }
    }

    pub fn is_resolved_by_author(&self, pull: &PullRequest) -> bool {
        self.thread.is_some_and(|thread| pull.is_author(&thread.resolver))
    }

    pub fn is_milder_than(&self, finding: &Finding) -> bool {
        finding.class == Class::Must && self.record.class != Class::Must
    }

    /// Its open thread, unless someone else started that.
    pub fn our_open_thread(&self) -> Option<&'a Thread> {
        self.open_thread().filter(|_| self.record.agrees_with.is_none())
    }

    pub fn open_thread(&self) -> Option<&'a Thread> {
        self.thread.filter(|thread| !thread.is_resolved && self.state != State::Dismissed)
    }
}

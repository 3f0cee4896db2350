//! What our earlier reviews of a pull request said, read back from their markers.

use std::collections::HashSet;

use itertools::Itertools;

use crate::change::{Comment, PullRequest, Review, ReviewState, Thread};
use crate::finding::Class;
use crate::marker::{Marker, ReviewMarker, ThreadMarker, Trace};

pub struct History<'a> {
    pub last: Option<(&'a Review, ReviewMarker)>,
    /// Oldest first, and one for each id.
    pub earlier: Vec<Earlier<'a>>,
    /// Whether a later release has posted here, in a format that we cannot read.
    pub has_newer: bool,
}

/// A finding that has been posted, or that the reviewer chose not to post.
#[derive(Clone, Debug)]
pub struct Earlier<'a> {
    pub trace: Trace,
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
    Dismissed,
    Fixed,
}

impl<'a> History<'a> {
    pub fn of(pull: &'a PullRequest) -> Self {
        let submitted = pull.reviews.iter().filter(|review| review.state != ReviewState::Pending);
        let marked = submitted
            .filter_map(|r| Some((r, Marker::ours(pull, &r.author, &r.body)?)))
            .collect_vec();
        let has_newer = marked.iter().any(|(_, marker)| *marker == Marker::Newer);
        let dismissed = marked.iter().filter(|(review, _)| review.state == ReviewState::Dismissed);
        let dismissed: HashSet<_> = dismissed.filter_map(|(_, marker)| marker.write()).collect();
        let last = marked.iter().rev().find_map(|(review, marker)| match marker {
            Marker::Review(marker) => Some((*review, marker.clone())),
            _ => None,
        });
        let carried = last.as_ref().map(|(_, marker)| marker.clone()).unwrap_or_default();

        let state = |trace: &Trace, is_closed| match (carried.fixed.contains(&trace.id), is_closed)
        {
            (true, _) => State::Fixed,
            (_, true) => State::Dismissed,
            _ => State::Open,
        };
        let mut earlier = Vec::new();
        for thread in &pull.threads {
            let ours = our_comments(pull, thread).collect_vec();
            let is_closed =
                thread.is_resolved || ours.last().is_some_and(|(_, marker)| marker.withdraws);
            for (comment, marker) in ours {
                let is_closed = is_closed || dismissed.contains(marker.write.as_str());
                let (thread, comment) = (Some(thread), Some(comment));
                let note =
                    |trace| Earlier { state: state(&trace, is_closed), trace, thread, comment };
                earlier.extend(marker.findings.into_iter().map(note));
            }
        }
        for trace in carried.findings.iter().cloned() {
            // The reviewer has changed the class of a finding that has its thread.
            if let Some(posted) =
                earlier.iter_mut().rfind(|e| trace.settled && e.trace.id == trace.id)
            {
                (posted.trace.class, posted.trace.settled) = (trace.class, true);
                continue;
            }
            let thread = pull.threads.iter().find(|thread| Some(thread.root.id) == trace.seconds);
            let is_closed =
                thread.is_some_and(|t| t.is_resolved) || dismissed.contains(carried.write.as_str());
            earlier.push(Earlier { state: state(&trace, is_closed), trace, thread, comment: None });
        }
        let dropped =
            |trace| Earlier { trace, thread: None, comment: None, state: State::Dismissed };
        earlier.extend(carried.dismissed.into_iter().map(dropped));

        let latest = earlier.into_iter().rev().unique_by(|earlier| earlier.trace.id.clone());
        let mut earlier = latest.collect_vec();
        earlier.reverse();
        Self { last, earlier, has_newer }
    }

    /// The classes of the findings that are neither fixed nor dismissed.
    pub fn standing(&self) -> Vec<Class> {
        let open = self.earlier.iter().filter(|earlier| earlier.state == State::Open);
        open.map(|earlier| earlier.trace.class).collect()
    }
}

pub fn our_comments<'a>(
    pull: &'a PullRequest,
    thread: &'a Thread,
) -> impl Iterator<Item = (&'a Comment, ThreadMarker)> {
    thread.comments().filter_map(|comment| {
        match Marker::ours(pull, &comment.author, &comment.body)? {
            Marker::Thread(marker) => Some((comment, marker)),
            _ => None,
        }
    })
}

impl<'a> Earlier<'a> {
    pub fn open_thread(&self) -> Option<&'a Thread> {
        self.thread.filter(|thread| !thread.is_resolved && self.state != State::Dismissed)
    }
}

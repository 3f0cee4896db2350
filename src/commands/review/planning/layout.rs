//! Decides where each finding is posted.

use itertools::Itertools;

use crate::commands::Subject;
use crate::commands::review::draft::{Draft, DraftFinding, Place};
use crate::feedback::history::{EarlierFinding, History};
use crate::finding::Finding;
use crate::repo::change::{Capability, ForgeHunks, PullRequest, Thread};
use crate::report::{InlineComment, Report};
use crate::support::redact::Redacted;

pub struct Planner<'a> {
    pub subject: &'a Subject,
    pub pull: &'a PullRequest,
    pub history: &'a History<'a>,
    pub hunks: ForgeHunks,
    /// The digest of the memory, settings and model.
    pub inputs: String,
}

/// What is posted about a finding.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// A new comment on its lines.
    Inline,
    /// An entry under General Findings.
    General,
    /// It has been said, so a thumbs-up at most.
    AlreadyRaised(&'a EarlierFinding<'a>),
    /// A reply in its own thread, which called it less than a MUST.
    Escalated(&'a EarlierFinding<'a>, &'a Thread),
    /// A reply with the new places, in our thread about the same point.
    RaisedElsewhere(&'a EarlierFinding<'a>, &'a Thread),
    /// A thumbs-up in someone else's thread, or a reply if we have something to add.
    RaisedByOthers(&'a Thread, Option<&'a Redacted>),
    /// Nothing but a link to the panel's comment, which has this address.
    RaisedByPanel(&'a str),
}

/// A draft in which every finding has its destination.
pub struct Layout<'a> {
    pub planner: &'a Planner<'a>,
    pub draft: &'a Draft<'a>,
    pub report: &'a Report,
    /// Worst first.
    pub placed: Vec<(&'a DraftFinding<'a>, Destination<'a>)>,
}

impl Planner<'_> {
    pub fn place<'i>(
        &self,
        items: &'i [DraftFinding<'i>],
    ) -> Vec<(&'i DraftFinding<'i>, Destination<'i>)> {
        let (mut inline, can_reply) = (0, self.pull.can(Capability::Reply));
        let mut new_destination = |finding: &Finding| {
            if inline == InlineComment::MOST || !finding.fits(&self.hunks, &self.subject.change) {
                return Destination::General;
            }
            inline += 1;
            Destination::Inline
        };
        let worst_first = items.iter().sorted_by_key(|item| item.finding.class);
        worst_first
            .map(|item| {
                (
                    item,
                    in_conversation(item, can_reply)
                        .unwrap_or_else(|| new_destination(&item.finding)),
                )
            })
            .collect()
    }
}

/// `None` if the conversation so far has no place for it.
fn in_conversation<'i>(item: &'i DraftFinding<'i>, can_reply: bool) -> Option<Destination<'i>> {
    Some(match &item.place {
        Place::New => return None,
        Place::AlreadyRaised(earlier) if earlier.is_milder_than(&item.finding) => {
            Destination::Escalated(earlier, earlier.open_thread().filter(|_| can_reply)?)
        }
        // Only a secret outlives its thread, and there nobody would see it.
        Place::AlreadyRaised(earlier) if earlier.thread.is_some_and(|it| it.is_resolved) => {
            return None;
        }
        Place::AlreadyRaised(earlier) => Destination::AlreadyRaised(earlier),
        Place::RaisedByPanel(comment) => Destination::RaisedByPanel(&comment.url),
        Place::RaisedElsewhere(earlier, thread) => Destination::RaisedElsewhere(earlier, thread),
        Place::RaisedByOthers(thread, addition) => {
            Destination::RaisedByOthers(thread, addition.as_ref().filter(|_| can_reply))
        }
    })
}

impl<'a> Layout<'a> {
    /// The findings that the review itself posts, worst first.
    pub fn new_findings(&self) -> Vec<&'a DraftFinding<'a>> {
        self.with_destination(|to| matches!(to, Destination::Inline | Destination::General))
    }

    pub fn with_destination(
        &self,
        is_wanted: impl Fn(Destination) -> bool,
    ) -> Vec<&'a DraftFinding<'a>> {
        self.placed.iter().filter(|(_, to)| is_wanted(*to)).map(|(item, _)| *item).collect()
    }
}

//! Decides where each finding is posted.

use itertools::Itertools;

use crate::commands::Subject;
use crate::commands::review::draft::{Draft, DraftFinding, Place};
use crate::feedback::history::{EarlierFinding, History};
use crate::finding::Finding;
use crate::repo::change::{Capability, ForgeHunks, PullRequest, Thread};
use crate::repo::prompt::CUT;
use crate::report::Report;
use crate::support::redact::Redacted;

/// More than this bury a pull request, so the least pressing go into the body.
const MAX_INLINE: usize = 50;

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
        let mut new_destination = |finding| {
            if inline == MAX_INLINE || !self.can_anchor(finding) {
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

    fn can_anchor(&self, finding: &Finding) -> bool {
        finding.anchor.as_ref().is_some_and(|at| {
            // A secret that is only in the history has a line number, but not in this diff.
            let diff = self.subject.change.file(&at.path).and_then(|file| file.diff());
            let line = diff.and_then(|diff| diff.text(at.side).redacted_line(at.line));
            let quoted = finding.quoted_lines().first().map(|quoted| quoted.trim_end_matches(CUT));
            line.is_some_and(|line| line.trim().starts_with(quoted.unwrap_or_default()))
                && self.hunks.contains(&at.path, at.side, at.line, at.end_line)
        })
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

//! From a draft to the exact writes. Pure.
//!
//! Each finding is first given its destination. `threads` then makes the reactions, replies and
//! resolutions, `carry` the marker that the next review starts from, `basis` what
//! it need not read again, and `submission` the review.

mod basis;
mod carry;
mod submission;
mod threads;

use itertools::Itertools;

use super::draft::Draft;
use super::history::{Earlier, History};
use super::recognise::{Item, Place};
use crate::commands::Subject;
use crate::finding::Finding;
use crate::repo::change::{Capability, ForgeHunks, PullRequest, Thread};
use crate::repo::prompt::CUT;
use crate::report::{Plan, Report, Write};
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
enum Destination<'a> {
    /// A new comment on its lines.
    Inline,
    /// An entry under General Findings.
    General,
    /// It has been said, so a thumbs-up at most.
    Stands(&'a Earlier<'a>),
    /// A reply in its own thread, which called it less than a MUST.
    Stricter(&'a Earlier<'a>, &'a Thread),
    /// A reply with the new places, in our thread about the same point.
    Elsewhere(&'a Earlier<'a>, &'a Thread),
    /// A thumbs-up in someone else's thread, or a reply if we have something to add.
    Seconds(&'a Thread, Option<&'a Redacted>),
}

/// A draft in which every finding has its destination.
struct Layout<'a> {
    planner: &'a Planner<'a>,
    draft: &'a Draft<'a>,
    report: &'a Report,
    /// Worst first.
    placed: Vec<(&'a Item<'a>, Destination<'a>)>,
}

impl Planner<'_> {
    /// `report` is the draft as it is shown.
    pub fn plan(&self, draft: &Draft, report: &Report) -> Plan {
        let layout = Layout { planner: self, draft, report, placed: self.place(&draft.items) };
        let in_threads = layout.in_threads();
        let review = layout.review(&in_threads).map(Write::Review);
        Plan::new(self.pull, in_threads.into_iter().chain(review))
    }

    /// What the plan would hold, were it not for the forge. A sentence each.
    pub fn left_undone(&self, draft: &Draft) -> Vec<Redacted> {
        let kind = self.pull.id.kind;
        let lack = |capability| (!kind.can(capability)).then(|| kind.lacks(capability));
        let additions = draft.items.iter().filter_map(|item| {
            let Place::Seconded(thread, Some(addition)) = &item.place else { return None };
            Some(format!(
                "{}, so add this by hand at {}: {addition}",
                lack(Capability::Reply)?,
                thread.root.url
            ))
        });
        let fixed = draft.fixed.iter().filter_map(|Earlier { trace, thread, .. }| {
            let url = &thread.filter(|it| trace.seconds.is_none() && !it.is_resolved)?.root.url;
            Some(format!(
                "{}, so {url} stays open, though this is fixed: {}",
                lack(Capability::Resolve)?,
                trace.title
            ))
        });
        additions.chain(fixed).map(Redacted::from).collect()
    }

    fn place<'i>(&self, items: &'i [Item<'i>]) -> Vec<(&'i Item<'i>, Destination<'i>)> {
        let (mut inline, can_reply) = (0, self.pull.can(Capability::Reply));
        let mut anew = |finding| {
            if inline == MAX_INLINE || !self.can_anchor(finding) {
                return Destination::General;
            }
            inline += 1;
            Destination::Inline
        };
        let worst_first = items.iter().sorted_by_key(|item| item.finding.class);
        worst_first
            .map(|item| {
                (item, in_conversation(item, can_reply).unwrap_or_else(|| anew(&item.finding)))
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
fn in_conversation<'i>(item: &'i Item<'i>, can_reply: bool) -> Option<Destination<'i>> {
    Some(match &item.place {
        Place::New => return None,
        Place::Known(earlier) if earlier.is_milder_than(&item.finding) => {
            Destination::Stricter(earlier, earlier.open_thread().filter(|_| can_reply)?)
        }
        // Only a secret outlives its thread, and there nobody would see it.
        Place::Known(earlier) if earlier.thread.is_some_and(|it| it.is_resolved) => return None,
        Place::Known(earlier) => Destination::Stands(earlier),
        Place::Elsewhere(earlier, thread) => Destination::Elsewhere(earlier, thread),
        Place::Seconded(thread, addition) => {
            Destination::Seconds(thread, addition.as_ref().filter(|_| can_reply))
        }
    })
}

impl<'a> Layout<'a> {
    /// The findings that the review itself posts, worst first.
    fn news(&self) -> Vec<&'a Item<'a>> {
        self.bound_for(|to| matches!(to, Destination::Inline | Destination::General))
    }

    fn bound_for(&self, is_wanted: impl Fn(Destination) -> bool) -> Vec<&'a Item<'a>> {
        self.placed.iter().filter(|(_, to)| is_wanted(*to)).map(|(item, _)| *item).collect()
    }
}

//! Tells which findings have been said before. Pure.

use std::collections::HashSet;

use itertools::Itertools;

use super::history::{Earlier, History, State};
use crate::change::{Change, Thread};
use crate::finding::{Finding, Reason, has_title_like, makes_the_point};
use crate::marker::Marker;
use crate::outcome::Report;
use crate::redact::Redacted;

/// A finding, and where it belongs in the conversation.
#[derive(Clone, Debug)]
pub struct Item<'a> {
    pub finding: Finding,
    /// The findings that were grouped into it and have not been posted.
    pub members: Vec<Finding>,
    pub place: Place<'a>,
}

#[derive(Clone, Debug)]
pub enum Place<'a> {
    New,
    /// We have said this, and it is still open.
    Known(Earlier<'a>),
    /// An open thread of ours makes the same point about other code. `members` are the new places.
    Elsewhere(Earlier<'a>, &'a Thread),
    /// Someone else has said it, and we may have something to add.
    Seconded(&'a Thread, Option<Redacted>),
}

#[derive(Default)]
pub struct Recognised<'a> {
    pub items: Vec<Item<'a>>,
    pub dismissed: Vec<Finding>,
    /// Earlier findings that are open, and that this review shows to be dealt with.
    pub fixed: Vec<Earlier<'a>>,
    /// Those that it neither repeats nor shows to be dealt with.
    pub unsettled: Vec<Earlier<'a>>,
    /// The ids of all the earlier findings that it repeats.
    pub repeated: HashSet<String>,
}

pub fn recognise<'a>(report: &Report, change: &Change, history: &History<'a>) -> Recognised<'a> {
    // A group's anchor moves on when its first place is fixed, so its places are known one by one.
    let groups = report.findings.iter().map(|finding| {
        let grouped =
            report.dropped.iter().filter(|d| d.reason == Reason::Grouped(finding.id.clone()));
        [finding].into_iter().chain(grouped.map(|dropped| &dropped.finding)).collect_vec()
    });
    let groups = groups.collect_vec();
    // A fixed finding whose thread is closed is new if it comes back.
    let earlier =
        history.earlier.iter().filter(|e| e.state != State::Fixed || e.open_thread().is_some());
    let (twins, unclaimed) = pair(&groups.concat(), earlier.collect(), change);
    let mut twins = twins.into_iter();

    let mut all = Recognised::default();
    for group in groups {
        let paired = group.into_iter().zip(twins.by_ref()).collect_vec();
        let Some(&(finding, _)) = paired.first() else { continue };
        let unknown = paired
            .iter()
            .filter(|(_, twin)| twin.is_none())
            .map(|(f, _)| (*f).clone())
            .collect_vec();
        let known = paired.iter().filter_map(|(_, twin)| *twin);
        let open = known.filter(|twin| twin.state != State::Dismissed).collect_vec();
        all.repeated.extend(open.iter().map(|twin| twin.trace.id.clone()));

        let mut finding = finding.clone();
        if let Some(settled) = open.first().filter(|twin| twin.trace.settled) {
            finding.class = settled.trace.class;
        }
        let same_point = history.earlier.iter().filter(|earlier| is_same_point(earlier, &finding));
        let in_thread =
            open.iter().copied().chain(same_point).find_map(|e| Some((e, e.open_thread()?)));
        let (place, members) = match (open.first(), in_thread) {
            (None, _) if unknown.is_empty() => {
                all.dismissed.push(finding);
                continue;
            }
            (Some(&twin), _) if unknown.is_empty() => (Place::Known(twin.clone()), unknown),
            (_, Some((earlier, thread))) => (Place::Elsewhere(earlier.clone(), thread), unknown),
            _ => {
                (Place::New, unknown.into_iter().filter(|member| member.id != finding.id).collect())
            }
        };
        all.items.push(Item { finding, members, place });
    }
    let open = unclaimed.into_iter().filter(|earlier| earlier.state == State::Open).cloned();
    (all.fixed, all.unsettled) = open.partition(|earlier| earlier.trace.is_fixed(report, change));
    all
}

/// Gives each finding at most one earlier twin, the surest matches first. Also returns those left.
fn pair<'e, 'a>(
    findings: &[&Finding],
    mut unclaimed: Vec<&'e Earlier<'a>>,
    change: &Change,
) -> (Vec<Option<&'e Earlier<'a>>>, Vec<&'e Earlier<'a>>) {
    type Likeness = fn(&Earlier, &Finding, &Change) -> bool;
    let likenesses: [Likeness; 3] = [
        |earlier, finding, _| earlier.trace.id == finding.id,
        |earlier, finding, change| earlier.trace.is(finding, change),
        |earlier, finding, _| is_reworded(earlier, finding),
    ];
    let mut twins = vec![None; findings.len()];
    for is_alike in likenesses {
        for (finding, twin) in findings.iter().zip(&mut twins).filter(|(_, twin)| twin.is_none()) {
            let position = unclaimed.iter().position(|earlier| is_alike(earlier, finding, change));
            *twin = position.map(|position| unclaimed.remove(position));
        }
    }
    (twins, unclaimed)
}

/// The same finding, though its words, its rule or the code under it have changed.
fn is_reworded(earlier: &Earlier, finding: &Finding) -> bool {
    if earlier.trace.path.as_deref() != finding.path() {
        return false;
    }
    let is_same_rule = earlier.trace.rule == finding.rule.id;
    if finding.is_proven() {
        // A check words the same fault the same way, and a dismissal covers only the code it saw.
        let is_same_fault = finding.anchor.is_none() || earlier.trace.title == finding.title;
        return is_same_rule
            && is_same_fault
            && (earlier.state != State::Dismissed || finding.anchor.is_none());
    }
    let is_same_place = earlier.thread.is_some_and(|thread| is_about(thread, finding, 0))
        || earlier.trace.quotes_the_same(finding);
    match is_same_place {
        true => is_same_rule || makes_the_point(finding, &earlier.said()),
        false => {
            is_same_rule
                && earlier.state != State::Dismissed
                && makes_the_point(finding, &earlier.said())
        }
    }
}

fn is_same_point(earlier: &Earlier, finding: &Finding) -> bool {
    let is_worded_alike = has_title_like(finding, &earlier.trace.title)
        || !finding.is_proven() && makes_the_point(finding, &earlier.trace.title);
    earlier.comment.is_some()
        && finding.anchor.is_some()
        && earlier.trace.rule == finding.rule.id
        && is_worded_alike
}

/// Whether the thread is on the finding's lines, give or take `slack`.
pub fn is_about(thread: &Thread, finding: &Finding, slack: usize) -> bool {
    finding.anchor.as_ref().zip(thread.line).is_some_and(|(anchor, last)| {
        let first = thread.start_line.unwrap_or(last);
        (&anchor.path, anchor.side) == (&thread.path, thread.side)
            && first <= anchor.end_line + slack
            && anchor.line <= last + slack
    })
}

impl Earlier<'_> {
    /// Its title, and the first paragraph of what we posted. The rest is the same in every comment.
    fn said(&self) -> String {
        let posted = self.comment.map(|comment| Marker::strip(&comment.body)).unwrap_or_default();
        format!("{}\n{}", self.trace.title, posted.split("\n\n").nth(1).unwrap_or_default())
    }
}

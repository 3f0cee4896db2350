//! Tells which findings have been said before. Pure.

use itertools::Itertools;

use super::draft::Draft;
use super::history::{Earlier, History, State};
use crate::finding::{Dropped, Finding, Reason, has_title_like, makes_the_point};
use crate::repo::change::{Capability, Change, PullRequest, Thread};
use crate::report::Report;
use crate::report::marker::{FindingRecord, Marker};
use crate::support::redact::Redacted;

/// How many of a group's places a marker records, which keeps room for the text.
const MAX_TRACES: usize = 100;

/// A finding, and where it belongs in the conversation.
#[derive(Clone, Debug)]
pub struct Item<'a> {
    pub finding: Finding,
    /// The findings that were grouped into it and have not been posted.
    pub members: Vec<Finding>,
    pub place: Place<'a>,
    /// Whether the reviewer has chosen its class just now.
    pub is_settled: bool,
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

pub fn recognise<'a>(
    report: &Report,
    change: &Change,
    pull: &PullRequest,
    history: &History<'a>,
) -> Draft<'a> {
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

    let mut all = Draft::default();
    for group in groups {
        all.add(&group.into_iter().zip(twins.by_ref()).collect_vec(), history, pull);
    }
    for earlier in unclaimed {
        let is_fixed = || earlier.trace.is_fixed(report, change);
        let is_rewritten = earlier.thread.is_some_and(|thread| thread.is_outdated);
        let list = match earlier.state {
            State::Open if is_fixed() => &mut all.fixed,
            State::Open => &mut all.unsettled,
            State::Dismissed if is_rewritten && is_fixed() => &mut all.closed_and_fixed,
            State::Dismissed | State::Fixed => continue,
        };
        list.push(earlier.clone());
    }
    all
}

impl<'a> Draft<'a> {
    /// `group` is a finding and then those that were grouped into it, each with its earlier twin.
    fn add(
        &mut self,
        group: &[(&Finding, Option<&Earlier<'a>>)],
        history: &History<'a>,
        pull: &PullRequest,
    ) {
        let Some(&(first, first_twin)) = group.first() else { return };
        let unknown = group.iter().filter(|(_, twin)| twin.is_none());
        let unknown = unknown.map(|(finding, _)| (*finding).clone()).collect_vec();
        let twins = group.iter().filter_map(|(_, twin)| *twin);
        let open = twins.filter(|twin| twin.state != State::Dismissed).collect_vec();
        self.repeated.extend(open.iter().map(|twin| twin.trace.id.clone()));

        let mut finding = first.clone();
        if let Some(settled) = open.first().filter(|twin| twin.trace.settled) {
            finding.class = settled.trace.class;
        }
        let same_point = history.earlier.iter().filter(|earlier| is_same_point(earlier, first));
        let in_thread =
            open.iter().copied().chain(same_point).find_map(|e| Some((e, e.open_thread()?)));
        let in_thread = in_thread.filter(|_| pull.can(Capability::Reply));
        let (place, members) = match (unknown.split_first(), open.first(), in_thread) {
            (None, None, _) => {
                let reason = match first_twin.is_some_and(|it| it.is_resolved_by_author(pull)) {
                    true => Reason::ResolvedByAuthor,
                    false => Reason::Dismissed,
                };
                return self.dismissed.push(Dropped { finding, reason });
            }
            (None, Some(&twin), _) => (Place::Known(twin.clone()), Vec::new()),
            (Some(_), _, Some((earlier, thread))) => {
                (Place::Elsewhere(earlier.clone(), thread), unknown)
            }
            (Some((new, others)), _, None) => {
                // The group's first place has had its say, so the first new one speaks for the rest.
                if first_twin.is_some() {
                    let places = others.iter().filter_map(|other| other.anchor.as_ref());
                    finding = places.fold(new.clone(), |it, at| it.also_at(&at.path, at.line));
                }
                (Place::New, others.to_vec())
            }
        };
        self.items.push(Item { finding, members, place, is_settled: false });
    }
}

impl<'a> Item<'a> {
    /// What it was when it was last posted.
    pub fn earlier(&self) -> Option<&Earlier<'a>> {
        match &self.place {
            Place::Known(earlier) => Some(earlier),
            _ => None,
        }
    }

    pub fn earlier_id(&self) -> Option<&String> {
        self.earlier().map(|earlier| &earlier.trace.id)
    }

    /// The findings that a post about it stands for.
    pub fn unposted(&self) -> impl Iterator<Item = &Finding> {
        let is_only_members = matches!(self.place, Place::Elsewhere(..));
        (!is_only_members).then_some(&self.finding).into_iter().chain(&self.members)
    }

    pub fn traces(&self, change: &Change) -> Vec<FindingRecord> {
        let agrees_with = match self.place {
            Place::Seconded(thread, _) => Some(thread.root.id),
            _ => None,
        };
        let (class, settled) = (self.finding.class, self.is_settled);
        let trace = |finding| FindingRecord {
            class,
            settled,
            agrees_with,
            ..FindingRecord::of(finding, change)
        };
        self.unposted().take(MAX_TRACES).map(trace).collect()
    }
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
            let position = unclaimed.iter().position(|earlier| {
                is_alike(earlier, finding, change) && !outgrows_dismissal(earlier, finding, change)
            });
            *twin = position.map(|position| unclaimed.remove(position));
        }
    }
    (twins, unclaimed)
}

/// A dismissal covers what the person saw: not a graver point about the same lines, and not
/// another secret, which is masked just like the first.
fn outgrows_dismissal(earlier: &Earlier, finding: &Finding, change: &Change) -> bool {
    earlier.state == State::Dismissed
        && match earlier.trace.leak {
            true => earlier.trace.has_changed(change),
            false => earlier.is_milder_than(finding) && !makes_the_point(finding, &earlier.said()),
        }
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
    let is_same_code = earlier.trace.quotes_the_same(finding);
    let is_on_its_thread = earlier.thread.is_some_and(|thread| is_about(thread, finding, 0));
    let is_same_place = is_same_code || is_on_its_thread;
    let is_said = || makes_the_point(finding, &earlier.said());
    match earlier.state {
        // A wrong match would hide a bug for good, so it takes more.
        State::Dismissed => is_same_place && is_said(),
        _ if is_same_place => is_same_rule || is_said(),
        _ => is_same_rule && is_said(),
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

//! Tells which findings have been said before. Pure.

use itertools::Itertools;

use super::draft::{Draft, DraftFinding, Place};
use crate::feedback::history::{EarlierFinding, History, State};
use crate::finding::{Dropped, Finding, Reason, has_title_like, makes_the_point};
use crate::repo::change::{Capability, Change, PullRequest, Thread};
use crate::report::Report;
use crate::report::marker::Marker;

/// A draft of `report`, in which each finding is matched with what earlier reviews said.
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
    let (matches, unmatched) = pair(&groups.concat(), earlier.collect(), change);
    let mut matches = matches.into_iter();

    let mut all = Draft::default();
    for group in groups {
        all.add(&group.into_iter().zip(matches.by_ref()).collect_vec(), history, pull);
    }
    for earlier in unmatched {
        let is_fixed = || earlier.record.is_fixed(report, change);
        let is_rewritten = earlier.thread.is_some_and(|thread| thread.is_outdated);
        let list = match earlier.state {
            State::Open if is_fixed() => &mut all.fixed,
            State::Open => &mut all.still_open,
            State::Dismissed if is_rewritten && is_fixed() => &mut all.closed_and_fixed,
            State::Dismissed | State::Fixed => continue,
        };
        list.push(earlier.clone());
    }
    all
}

impl<'a> Draft<'a> {
    /// `group` is a finding and then those that were grouped into it, each with its earlier match.
    fn add(
        &mut self,
        group: &[(&Finding, Option<&EarlierFinding<'a>>)],
        history: &History<'a>,
        pull: &PullRequest,
    ) {
        let Some(&(first, first_match)) = group.first() else { return };
        let unknown = group.iter().filter(|(_, matched)| matched.is_none());
        let unknown = unknown.map(|(finding, _)| (*finding).clone()).collect_vec();
        let matches = group.iter().filter_map(|(_, matched)| *matched);
        let open = matches.filter(|matched| matched.state != State::Dismissed).collect_vec();
        self.repeated.extend(open.iter().map(|matched| matched.record.id.clone()));

        let mut finding = first.clone();
        if let Some(settled) = open.first().filter(|matched| matched.record.settled) {
            finding.class = settled.record.class;
        }
        let same_point = history.earlier.iter().filter(|earlier| is_same_point(earlier, first));
        let in_thread =
            open.iter().copied().chain(same_point).find_map(|e| Some((e, e.open_thread()?)));
        let in_thread = in_thread.filter(|_| pull.can(Capability::Reply));
        let (place, members) = match (unknown.split_first(), open.first(), in_thread) {
            (None, None, _) => {
                let reason = match first_match.is_some_and(|it| it.is_resolved_by_author(pull)) {
                    true => Reason::ResolvedByAuthor,
                    false => Reason::Dismissed,
                };
                return self.dismissed.push(Dropped { finding, reason });
            }
            (None, Some(&matched), _) => (Place::AlreadyRaised(matched.clone()), Vec::new()),
            (Some(_), _, Some((earlier, thread))) => {
                (Place::RaisedElsewhere(earlier.clone(), thread), unknown)
            }
            (Some((new, others)), _, None) => {
                // The group's first place has been posted, so the first new one stands for the rest.
                if first_match.is_some() {
                    let places = others.iter().filter_map(|other| other.anchor.as_ref());
                    finding = places.fold(new.clone(), |it, at| it.also_at(&at.path, at.line));
                }
                (Place::New, others.to_vec())
            }
        };
        self.items.push(DraftFinding { finding, members, place, is_class_chosen: false });
    }
}

/// Gives each finding at most one earlier match, the surest matches first. Also returns those left.
fn pair<'e, 'a>(
    findings: &[&Finding],
    mut unmatched: Vec<&'e EarlierFinding<'a>>,
    change: &Change,
) -> (Vec<Option<&'e EarlierFinding<'a>>>, Vec<&'e EarlierFinding<'a>>) {
    type Matcher = fn(&EarlierFinding, &Finding, &Change) -> bool;
    let matchers: [Matcher; 3] = [
        |earlier, finding, _| earlier.record.id == finding.id,
        |earlier, finding, change| earlier.record.is(finding, change),
        |earlier, finding, _| is_reworded(earlier, finding),
    ];
    let mut matches = vec![None; findings.len()];
    for is_alike in matchers {
        for (finding, matched) in
            findings.iter().zip(&mut matches).filter(|(_, matched)| matched.is_none())
        {
            let position = unmatched.iter().position(|earlier| {
                is_alike(earlier, finding, change) && !exceeds_dismissal(earlier, finding, change)
            });
            *matched = position.map(|position| unmatched.remove(position));
        }
    }
    (matches, unmatched)
}

/// A dismissal covers what the person saw: not a graver point about the same lines, and not
/// another secret, which is masked just like the first.
fn exceeds_dismissal(earlier: &EarlierFinding, finding: &Finding, change: &Change) -> bool {
    earlier.state == State::Dismissed
        && match earlier.record.leak {
            true => earlier.record.has_changed(change),
            false => earlier.is_milder_than(finding) && !makes_the_point(finding, &earlier.said()),
        }
}

/// The same finding, though its words, its rule or the code under it have changed.
fn is_reworded(earlier: &EarlierFinding, finding: &Finding) -> bool {
    if earlier.record.path.as_deref() != finding.path() {
        return false;
    }
    let is_same_rule = earlier.record.rule == finding.rule.id;
    if finding.is_proven() {
        // A check words the same fault the same way, and a dismissal covers only the code it saw.
        let is_same_fault = finding.anchor.is_none() || earlier.record.title == finding.title;
        return is_same_rule
            && is_same_fault
            && (earlier.state != State::Dismissed || finding.anchor.is_none());
    }
    let is_same_code = earlier.record.quotes_the_same(finding);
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

fn is_same_point(earlier: &EarlierFinding, finding: &Finding) -> bool {
    let is_worded_alike = has_title_like(finding, &earlier.record.title)
        || !finding.is_proven() && makes_the_point(finding, &earlier.record.title);
    earlier.comment.is_some()
        && finding.anchor.is_some()
        && earlier.record.rule == finding.rule.id
        && is_worded_alike
}

/// Whether the thread is on the finding's lines, give or take `slack`.
pub fn is_about(thread: &Thread, finding: &Finding, slack: usize) -> bool {
    finding.anchor.as_ref().zip(thread.line).is_some_and(|(anchor, last)| {
        let first = thread.start_line.unwrap_or(last);
        (&*anchor.path, anchor.side) == (thread.path(), thread.side)
            && first <= anchor.end_line + slack
            && anchor.line <= last + slack
    })
}

impl EarlierFinding<'_> {
    /// Its title, and the first paragraph of what we posted, which no marker holds. The rest is
    /// the same in every comment.
    fn said(&self) -> String {
        let posted = self.comment.map(|comment| Marker::strip(&comment.body)).unwrap_or_default();
        format!("{}\n{}", self.record.title, posted.split("\n\n").nth(1).unwrap_or_default())
    }
}

//! From a draft to the exact writes. Pure.

use itertools::Itertools;

use super::draft::Draft;
use super::history::{Earlier, History, State};
use super::recognise::{Item, Place};
use crate::change::{Change, ForgeHunks, PullRequest, ReviewState, Thread};
use crate::finding::{Class, Finding};
use crate::fix;
use crate::forge::MAX_BODY_BYTES;
use crate::marker::{Marker, ReviewMarker, ThreadMarker, Trace};
use crate::outcome::{InlineComment, Plan, Report, ReviewWrite, ThreadWrite, Verdict, Write};
use crate::redact::Redacted;
use crate::render::markdown::post;
use crate::state::digest;

/// More than this bury a pull request, so the least pressing go into the body.
const MAX_INLINE: usize = 50;
/// Bounds on what markers carry, which keep room for the text.
const MAX_MEMBERS: usize = 100;
const MAX_CARRIED: usize = 60;
/// Room for the heading under which refused writes are folded into the body.
const FOLD_MARGIN: usize = 100;

pub struct Planner<'a> {
    pub change: &'a Change,
    pub pull: &'a PullRequest,
    pub history: &'a History<'a>,
    pub hunks: ForgeHunks,
    pub inputs: String,
    pub questions_block: bool,
}

/// Where everything goes.
#[derive(Default)]
struct Sorted<'d, 'a> {
    inline: Vec<&'d Item<'a>>,
    general: Vec<&'d Item<'a>>,
    in_threads: Vec<Write>,
    /// The standing findings that only the review's marker records.
    carried: Vec<Trace>,
}

impl<'a> Planner<'a> {
    /// `report` is the draft as it is shown.
    pub fn plan(&self, draft: &Draft<'a>, report: &Report) -> Plan {
        let mut sorted = Sorted::default();
        for item in draft.items.iter().sorted_by_key(|item| item.finding.class) {
            self.sort(item, draft, &mut sorted);
        }
        sorted.in_threads.extend(self.resolutions(draft));
        sorted.in_threads.sort_by_key(|write| {
            (!matches!(write, Write::React(_)), matches!(write, Write::Resolve(_)))
        });
        sorted.in_threads = sorted.in_threads.into_iter().unique_by(reaction_target).collect();

        let review = self.review(draft, report, &sorted);
        plan_of(self.pull, sorted.in_threads.into_iter().chain(review.map(Write::Review)).collect())
    }

    fn sort<'d>(&self, item: &'d Item<'a>, draft: &Draft, sorted: &mut Sorted<'d, 'a>) {
        let finding = &item.finding;
        let traces = || self.traces(item, draft);
        match &item.place {
            Place::Known(earlier) if !is_stricter(finding, earlier) => {
                let ours = earlier.open_thread().filter(|_| earlier.trace.seconds.is_none());
                let unmarked = ours.filter(|thread| !thread.root.has_our_thumbs_up);
                sorted
                    .in_threads
                    .extend(unmarked.map(|thread| react(thread, finding, "it still stands")));
                if draft.is_settled(&finding.id) {
                    sorted.carried.push(Trace {
                        class: finding.class,
                        settled: true,
                        ..earlier.trace.clone()
                    });
                }
            }
            Place::Known(earlier) if let Some(thread) = earlier.open_thread() => {
                let trace = Trace { class: finding.class, ..earlier.trace.clone() };
                let text = post::escalation(finding, earlier.trace.class);
                sorted.in_threads.push(reply(
                    thread,
                    finding,
                    "it is now stricter",
                    &text,
                    vec![trace],
                ));
            }
            Place::Elsewhere(earlier, thread) => {
                let was = is_stricter(finding, earlier).then_some(earlier.trace.class);
                let text = post::elsewhere(&item.members, finding.class, was, self.pull);
                let traces = item
                    .members
                    .iter()
                    .take(MAX_MEMBERS)
                    .map(|member| self.trace(member, item, draft));
                sorted.in_threads.push(reply(
                    thread,
                    finding,
                    "the same, in new places",
                    &text,
                    traces.collect(),
                ));
            }
            Place::Seconded(thread, addition) => {
                let reason = "someone has made this point";
                let seconding = |trace| Trace { seconds: Some(thread.root.id), ..trace };
                let traces = traces().into_iter().map(seconding).collect_vec();
                sorted.carried.extend(traces.clone());
                sorted.in_threads.extend(match addition {
                    Some(text) => {
                        Some(reply(thread, finding, reason, &post::addition(text), traces))
                    }
                    None => {
                        (!thread.root.has_our_thumbs_up).then(|| react(thread, finding, reason))
                    }
                });
            }
            _ if sorted.inline.len() < MAX_INLINE && self.can_anchor(finding) => {
                sorted.inline.push(item)
            }
            _ => sorted.general.push(item),
        }
    }

    /// A thread is resolved once all that it says is fixed, and only if we started it.
    fn resolutions(&self, draft: &Draft<'a>) -> Vec<Write> {
        let is_fixed =
            |earlier: &Earlier| draft.fixed.iter().any(|fixed| fixed.trace.id == earlier.trace.id);
        let is_done = |thread: &Thread| {
            let mut inside =
                self.history.earlier.iter().filter(|e| e.thread.is_some_and(|t| t.id == thread.id));
            let is_extended = draft
                .items
                .iter()
                .any(|item| matches!(item.place, Place::Elsewhere(_, t) if t.id == thread.id));
            !is_extended
                && inside.all(|e| {
                    is_fixed(e) || e.state != State::Open && !draft.repeated.contains(&e.trace.id)
                })
        };
        let ours = draft.fixed.iter().filter(|fixed| fixed.trace.seconds.is_none());
        let threads = ours.filter_map(|fixed| Some((fixed, fixed.open_thread()?)));
        let threads = threads.filter(|(_, thread)| thread.can_resolve && is_done(thread));
        let resolve = |(fixed, thread): (&Earlier, &Thread)| {
            Write::Resolve(thread_write(
                thread,
                &fixed.trace.id,
                format!("fixed: {}", fixed.trace.title),
            ))
        };
        threads.unique_by(|(_, thread)| &thread.id).map(resolve).collect()
    }

    /// `None` if it would say nothing that the last review did not.
    fn review(&self, draft: &Draft, report: &Report, sorted: &Sorted) -> Option<ReviewWrite> {
        let wanted = match draft.as_comment {
            true => Verdict::Comment,
            false => verdict(report, self.questions_block),
        };
        let verdict = allowed(wanted, self.pull);
        let marker = self.marker(draft, report, sorted);
        let is_news = !sorted.inline.is_empty() || !sorted.general.is_empty();
        if !is_news
            && self
                .history
                .last
                .as_ref()
                .is_some_and(|(last, said)| repeats(last.state, said, verdict, &marker))
        {
            return None;
        }

        let new = sorted.inline.iter().chain(&sorted.general).map(|item| item.finding.clone());
        let new = new.sorted_by_key(|finding| finding.class).collect_vec();
        let overview = post::Overview {
            report,
            pull: self.pull,
            verdict: wanted,
            new: &new,
            standing: draft.items.len() - new.len() + draft.unsettled.len(),
            fixed: draft.fixed.len(),
        };
        let after = self.history.last.as_ref().map_or("", |(_, last)| &last.write);
        let said = post::review_body(&overview, &new.iter().collect_vec(), 0);
        let write = fingerprint(&[after, &said, &format!("{marker:?}")]);
        let marker = ReviewMarker { write: write.clone(), ..marker };

        let folds =
            sorted.in_threads.iter().filter_map(|write| write.in_thread()?.if_refused.as_ref());
        let room = MAX_BODY_BYTES
            .saturating_sub(folds.map(|text| text.len() + 1).sum::<usize>() + FOLD_MARGIN);
        let body = |items: &[&Item]| self.fitted(&overview, items, &marker, draft, room);
        let everything = sorted.inline.iter().chain(&sorted.general).copied();
        let everything = everything.sorted_by_key(|item| item.finding.class).collect_vec();
        Some(ReviewWrite {
            verdict,
            body: body(&sorted.general),
            comments: sorted
                .inline
                .iter()
                .filter_map(|item| self.inline(item, draft, &write))
                .collect(),
            body_if_unanchored: (!sorted.inline.is_empty()).then(|| body(&everything)),
        })
    }

    fn marker(&self, draft: &Draft, report: &Report, sorted: &Sorted) -> ReviewMarker {
        let earlier = || self.history.earlier.iter();
        let is_struck = |id: &String| {
            draft
                .struck
                .iter()
                .any(|item| matches!(&item.place, Place::Known(e) if e.trace.id == *id))
        };
        let stands = |id: &String| {
            let is_unsettled = draft.unsettled.iter().any(|unsettled| unsettled.trace.id == *id);
            (is_unsettled || draft.repeated.contains(id)) && !is_struck(id)
        };
        let is_raised = |id: &String| {
            draft.repeated.contains(id) || draft.items.iter().any(|item| item.ids().contains(id))
        };
        let is_posted_anew = |id: &String| {
            sorted.general.iter().chain(&sorted.inline).any(|item| item.was() == Some(id))
        };
        let threadless = earlier().filter(|e| {
            (e.comment.is_none() || e.trace.settled)
                && stands(&e.trace.id)
                && !is_posted_anew(&e.trace.id)
        });
        let findings = sorted.carried.iter().cloned().chain(threadless.map(|e| e.trace.clone()));

        let fixed = draft.fixed.iter().chain(earlier().filter(|e| e.state == State::Fixed));
        let fixed = fixed.filter(|e| e.thread.is_some() && !is_raised(&e.trace.id));
        let struck = draft.struck.iter().flat_map(|item| match &item.place {
            Place::Known(earlier) => vec![earlier.trace.clone()],
            _ => self.traces(item, draft),
        });
        let dismissed =
            earlier().rev().filter(|e| e.state == State::Dismissed && e.comment.is_none());
        let dismissed = struck.chain(dismissed.map(|e| e.trace.clone())).take(MAX_CARRIED);
        let by_id = |trace: &Trace| trace.id.clone();
        ReviewMarker {
            write: String::new(),
            head: self.pull.head.to_string(),
            inputs: report.is_complete().then(|| self.inputs.clone()),
            findings: findings
                .unique_by(by_id)
                .sorted_by_key(|t| (t.class, by_id(t)))
                .take(MAX_CARRIED)
                .collect(),
            fixed: fixed.map(|e| by_id(&e.trace)).take(MAX_CARRIED * 5).sorted().collect(),
            dismissed: dismissed
                .map(|trace| Trace { title: Redacted::default(), ..trace })
                .sorted_by_key(by_id)
                .collect(),
        }
    }

    /// The body with as many of `items` as fit, from the first on.
    fn fitted(
        &self,
        overview: &post::Overview,
        items: &[&Item],
        marker: &ReviewMarker,
        draft: &Draft,
        room: usize,
    ) -> Redacted {
        let with = |count: usize| {
            let mut marker = marker.clone();
            marker.findings.extend(items[..count].iter().flat_map(|item| self.traces(item, draft)));
            // What was left out is still to be said, so the next run must not stop at once.
            marker.inputs = marker.inputs.filter(|_| count == items.len());
            let shown = items[..count].iter().map(|item| &item.finding).collect_vec();
            Marker::Review(marker).sign(&post::review_body(overview, &shown, items.len() - count))
        };
        let counts = (1..=items.len()).collect_vec();
        with(counts.partition_point(|&count| with(count).len() <= room))
    }

    fn inline(&self, item: &Item, draft: &Draft, write: &str) -> Option<InlineComment> {
        let anchor = item.finding.anchor.as_ref()?;
        let text = &self.change.file(&anchor.path)?.diff()?.new;
        let is_exact = fix::try_on(&item.finding, text).is_some();
        let marker = ThreadMarker {
            write: write.to_owned(),
            findings: self.traces(item, draft),
            withdraws: false,
        };
        Some(InlineComment {
            path: anchor.path.clone(),
            start_line: (anchor.line < anchor.end_line).then_some(anchor.line),
            line: anchor.end_line,
            side: anchor.side,
            body: Marker::Thread(marker).sign(&post::inline(&item.finding, is_exact)),
        })
    }

    /// A secret that is only in the history has a line number, but not in this diff.
    fn can_anchor(&self, finding: &Finding) -> bool {
        finding.anchor.as_ref().is_some_and(|at| {
            let diff = self.change.file(&at.path).and_then(|file| file.diff());
            let line = diff.and_then(|diff| diff.text(at.side).redacted_line(at.line));
            let quoted =
                finding.quoted_lines().first().map(|quoted| quoted.trim_end_matches(" [cut]"));
            line.is_some_and(|line| line.trim().starts_with(quoted.unwrap_or_default()))
                && self.hunks.hold(&at.path, at.side, at.line, at.end_line)
        })
    }

    fn traces(&self, item: &Item, draft: &Draft) -> Vec<Trace> {
        let all = [&item.finding].into_iter().chain(item.members.iter().take(MAX_MEMBERS));
        all.map(|finding| self.trace(finding, item, draft)).collect()
    }

    fn trace(&self, finding: &Finding, item: &Item, draft: &Draft) -> Trace {
        let settled = draft.is_settled(&item.finding.id);
        Trace { class: item.finding.class, settled, ..Trace::of(finding, self.change) }
    }
}

impl Item<'_> {
    fn ids(&self) -> impl Iterator<Item = &String> {
        [&self.finding].into_iter().chain(&self.members).map(|finding| &finding.id)
    }

    /// The id that it had when it was last posted.
    fn was(&self) -> Option<&String> {
        match &self.place {
            Place::Known(earlier) => Some(&earlier.trace.id),
            _ => None,
        }
    }
}

/// Earlier findings count until they are settled, and only a whole reading of the logic approves.
fn verdict(report: &Report, questions_block: bool) -> Verdict {
    let blocks = |class: Class| class == Class::Must || class == Class::Question && questions_block;
    if report.classes().any(blocks) {
        Verdict::RequestChanges
    } else if report.is_complete() && report.has_read_the_logic() {
        Verdict::Approve
    } else {
        Verdict::Comment
    }
}

/// A pull request's author can neither approve it nor request changes.
pub fn allowed(verdict: Verdict, pull: &PullRequest) -> Verdict {
    if pull.is_viewer(&pull.author) { Verdict::Comment } else { verdict }
}

fn repeats(
    state: ReviewState,
    said: &ReviewMarker,
    verdict: Verdict,
    marker: &ReviewMarker,
) -> bool {
    // A verdict that the forge turned into a comment would only be turned again.
    let is_same_verdict = !matches!(
        (state, verdict),
        (ReviewState::Approved, Verdict::RequestChanges)
            | (ReviewState::ChangesRequested, Verdict::Approve)
    );
    let essence = |marker: &ReviewMarker| {
        let findings =
            marker.findings.iter().map(|t| (t.id.clone(), t.class)).sorted().collect_vec();
        (
            marker.head.clone(),
            marker.inputs.clone(),
            findings,
            marker.fixed.clone(),
            marker.dismissed.clone(),
        )
    };
    is_same_verdict && essence(said) == essence(marker)
}

fn is_stricter(finding: &Finding, earlier: &Earlier) -> bool {
    finding.class == Class::Must && earlier.trace.class != Class::Must
}

/// Two findings may agree with one thread, which takes one thumbs-up. Other writes all differ.
fn reaction_target(write: &Write) -> Result<String, String> {
    match write {
        Write::React(at) => Ok(at.thread.clone()),
        other => Err(format!("{other:?}")),
    }
}

fn react(thread: &Thread, finding: &Finding, reason: &str) -> Write {
    Write::React(confirming(thread, finding, reason, None))
}

fn reply(
    thread: &Thread,
    finding: &Finding,
    reason: &str,
    text: &str,
    findings: Vec<Trace>,
) -> Write {
    let body = signed_reply(thread, text, ThreadMarker { findings, ..ThreadMarker::default() });
    Write::Reply { at: confirming(thread, finding, reason, Some(text)), body }
}

fn confirming(
    thread: &Thread,
    finding: &Finding,
    reason: &str,
    reply: Option<&str>,
) -> ThreadWrite {
    let if_refused = Some(post::confirmation(finding, &thread.root.url, reply).into());
    ThreadWrite {
        if_refused,
        ..thread_write(thread, &finding.id, format!("{reason}: {}", finding.title))
    }
}

pub fn thread_write(thread: &Thread, finding: &str, reason: String) -> ThreadWrite {
    ThreadWrite {
        thread: thread.id.clone(),
        url: thread.root.url.clone(),
        after: thread.last().id,
        finding: finding.to_owned(),
        reason: reason.into(),
        if_refused: None,
    }
}

/// The same words in answer to a later comment are another write.
pub fn signed_reply(thread: &Thread, text: &str, marker: ThreadMarker) -> Redacted {
    Marker::Thread(ThreadMarker { write: fingerprint(&[&thread.last().url, text]), ..marker })
        .sign(text)
}

pub fn fingerprint(parts: &[&str]) -> String {
    digest(parts)[..12].to_owned()
}

pub fn plan_of(pull: &PullRequest, writes: Vec<Write>) -> Plan {
    Plan {
        pull: pull.id.clone(),
        account: pull.viewer.as_ref().map(|viewer| viewer.login.clone()).unwrap_or_default(),
        head: pull.head.to_string(),
        writes,
    }
}

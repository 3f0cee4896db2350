//! The re-review: weighs the author's replies to our comments, and reads no new code.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::edit::{Edit, EditError, position};
use super::verdict::allowed;
use crate::commands::Subject;
use crate::engine::conversation::{self, AnswerWithLookups, Lookup, clipped};
use crate::feedback::history::{EarlierFinding, History, State};
use crate::feedback::{Discussion, transcript};
use crate::finding::Class;
use crate::model::{Models, Tier, Unanswered};
use crate::publish::resolution;
use crate::repo::change::{Capability, Comment, PullRequest, Thread};
use crate::repo::code::Code;
use crate::repo::prompt::{Prompt, PromptGate, text};
use crate::report::marker::{FindingRecord, Marker, ReviewMarker, ThreadMarker, fingerprint};
use crate::report::render::markdown::post;
use crate::report::{Plan, ReviewWrite, ThreadWrite, Verdict, Write};
use crate::support::redact::Redacted;

/// A thread of ours in which the author has the last word.
#[derive(Clone, Copy)]
pub struct AnsweredThread<'a> {
    record: &'a FindingRecord,
    thread: &'a Thread,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Keep,
    Withdraw,
    Escalate,
    Reply,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Ruling {
    text: Redacted,
    action: Action,
    lookups: Vec<Lookup>,
}

impl AnswerWithLookups for Ruling {
    type Request = Lookup;

    fn take_lookups(&mut self) -> Vec<Lookup> {
        std::mem::take(&mut self.lookups)
    }
}

/// What to do about one thread.
struct ThreadDecision<'a> {
    on: AnsweredThread<'a>,
    action: Action,
    text: Redacted,
}

pub struct ThreadDecisions<'a> {
    each: Vec<ThreadDecision<'a>>,
    as_comment: bool,
    /// Why some thread was not weighed.
    pub unanswered: Option<Unanswered>,
}

pub fn answered<'a>(pull: &'a PullRequest, history: &'a History<'a>) -> Vec<AnsweredThread<'a>> {
    let open = history.earlier.iter().filter(|earlier| earlier.state == State::Open);
    let answered = |earlier: &'a EarlierFinding| {
        let thread = earlier.our_open_thread()?;
        let last = Discussion::of(pull).answer(thread).filter(|it| it.since.is_empty())?;
        // On their own pull request the author shares our account, and only a marker tells us apart.
        (!last.is_ours && !is_answered_in_a_review(last.posted?, pull))
            .then_some(AnsweredThread { record: &earlier.record, thread })
    };
    open.filter_map(answered).unique_by(|answered| &answered.thread.id).collect()
}

/// Where the forge takes no replies, a review of ours links to the comment that it answers.
/// Its marker does not name that comment, so the link is the only record.
fn is_answered_in_a_review(comment: &Comment, pull: &PullRequest) -> bool {
    let link = format!("]({})", comment.url);
    let mut linking = pull.reviews.iter().filter(|review| review.body.contains(&link));
    linking.any(|review| Marker::ours(pull, &review.author, &review.body).is_some())
}

impl AnsweredThread<'_> {
    /// By the address or id of one of its comments, or by its finding's id.
    pub fn is_named(&self, name: &str) -> bool {
        let id =
            ["discussion_r", "issuecomment-", "note_"].iter().find_map(|it| name.rsplit_once(it));
        let id = id.map_or(name, |(_, id)| id);
        self.record.id.starts_with(name)
            || self.thread.comments().any(|comment| comment.id.to_string() == id)
    }

    pub fn label(&self) -> String {
        format!("{} ({})", self.record.title, self.thread.root.url)
    }

    fn escalated(&self) -> FindingRecord {
        FindingRecord { class: Class::Must, settled: true, ..self.record.clone() }
    }

    fn prompt(&self, pull: &PullRequest, gate: PromptGate) -> Prompt {
        let Self { record, thread } = self;
        let (line, code) = transcript::code(gate, thread);
        let class = gate.name(&format!("{:?}", record.class));
        let task = text![
            text![include_str!("replies.md"), conversation::language(gate)],
            text!["\n# The thread, where your comment is a ", class, " on line ", line],
            thread.is_outdated.then_some(" of an earlier version"),
            text!["\n\n", transcript::comments(gate, pull, thread, "Someone else")],
            text!["\n\n# The code\n\n", code],
        ];
        Prompt::new("", task)
    }
}

impl ThreadDecision<'_> {
    fn reply(&self) -> Option<String> {
        match self.action {
            Action::Keep => None,
            Action::Withdraw => Some(post::withdrawal(&self.text)),
            Action::Reply => Some(post::addition(&self.text)),
            Action::Escalate => Some(post::escalation_reply(&self.text)),
        }
    }

    fn in_thread(&self, pull: &PullRequest) -> Option<Write> {
        let (AnsweredThread { record, thread }, action) = (self.on, self.action);
        let at = ThreadWrite::new(thread, &record.id, &format!("{action:?}: {}", record.title));
        let withdraws = action == Action::Withdraw;
        if withdraws && thread.can_resolve {
            return Some(resolution(pull, thread, at));
        }
        let findings = Vec::from_iter((action == Action::Escalate).then(|| self.on.escalated()));
        let marker = ThreadMarker { findings, withdraws, ..Default::default() };
        Some(Write::Reply { at, body: marker.sign_reply(thread, &self.reply()?) })
    }
}

impl<'a> ThreadDecisions<'a> {
    pub fn assess(
        threads: &[AnsweredThread<'a>],
        pull: &PullRequest,
        subject: &Subject,
        models: &Models,
    ) -> Self {
        let code = Code::new(&subject.change);
        let gate = PromptGate::new(&code, &subject.settings);
        let answers = models.each(threads, |answered| {
            let prompt = answered.prompt(pull, gate);
            let Ruling { action, text, .. } =
                conversation::with_lookups(models, Tier::Main, gate, &prompt)?;
            let action = match action {
                Action::Escalate if answered.record.class == Class::Must => Action::Keep,
                // The model saw only a mask, and the author's word cannot unpublish a secret.
                Action::Withdraw if answered.record.leak => Action::Keep,
                Action::Reply if text.trim().is_empty() => Action::Keep,
                action => action,
            };
            Ok(ThreadDecision {
                on: *answered,
                action,
                text: Redacted::from(&*clipped(&text, 4_000)),
            })
        });
        let (each, failures): (Vec<_>, Vec<Unanswered>) = answers.into_iter().partition_result();
        let unanswered =
            failures.into_iter().min_by_key(|unanswered| *unanswered == Unanswered::Waiting);
        Self { each, as_comment: false, unanswered }
    }

    pub fn apply(&mut self, edit: &Edit) -> Result<(), EditError> {
        match edit {
            Edit::AsComment => self.as_comment = true,
            Edit::Drop(id) => {
                let decided = self.named(id)?;
                (decided.action, decided.text) = (Action::Keep, "You struck this one.".into());
            }
            Edit::Reword(id, words) => {
                let ThreadDecision { on, action, text } = self.named(id)?;
                *text = words.clone();
                // These two would post no words.
                if *action == Action::Keep || *action == Action::Withdraw && on.thread.can_resolve {
                    *action = Action::Reply;
                }
            }
            Edit::Comment(..) => return Err(EditError::NoReview),
            Edit::Downgrade(id)
            | Edit::Raise(id)
            | Edit::Untone(id)
            | Edit::React(id)
            | Edit::Answer(id, _) => {
                let why = "can only be dropped or reworded in a re-review";
                return Err(EditError::ReplacementError(id.clone(), why));
            }
        }
        Ok(())
    }

    fn named(&mut self, id: &str) -> Result<&mut ThreadDecision<'a>, EditError> {
        let index = position(self.each.iter().map(|it| &it.on.record.id), id)?;
        Ok(&mut self.each[index])
    }

    /// A line for each thread, as Markdown.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.each.iter().map(|ThreadDecision { on, action, text }| {
            let said = text.split_whitespace().join(" ");
            format!("- {action:?} `{}`: {}. {said}", on.record.id, on.label())
        })
    }

    pub fn plan(&self, pull: &PullRequest, history: &History) -> Plan {
        if !pull.can(Capability::Reply) {
            return Plan::new(pull, self.answering_review(pull, history));
        }
        let writes = self.each.iter().filter_map(|decided| decided.in_thread(pull));
        Plan::new(pull, writes.chain(self.blocking_review(pull, history)))
    }

    /// A review cannot point at an existing thread, so its body links to them.
    fn blocking_review(&self, pull: &PullRequest, history: &History) -> Option<Write> {
        let escalated = self
            .with_action(Action::Escalate)
            .map(|it| (&it.record.title, it.thread.root.url.as_str()));
        let escalated = Some(escalated.collect_vec()).filter(|links| !links.is_empty())?;
        let marker = self.marker(history)?;
        Some(review(pull, marker, &post::escalated(&escalated)))
    }

    /// Says what the replies would have, and its marker records what theirs would have.
    fn answering_review(&self, pull: &PullRequest, history: &History) -> Option<Write> {
        let answers = self.each.iter().filter_map(|it| {
            Some((&it.on.record.title, it.on.thread.last().url.as_str(), it.reply()?))
        });
        let answers = Some(answers.collect_vec()).filter(|answers| !answers.is_empty())?;
        let mut marker = self.marker(history)?;
        marker.findings.extend(self.with_action(Action::Escalate).map(AnsweredThread::escalated));
        marker
            .dismissed
            .extend(self.with_action(Action::Withdraw).map(|it| it.record.clone().untitled()));
        Some(review(pull, marker, &post::answers(&answers)))
    }

    fn with_action(&self, wanted: Action) -> impl Iterator<Item = &AnsweredThread<'a>> {
        self.each.iter().filter(move |it| it.action == wanted).map(|it| &it.on)
    }

    /// It still has the last review's fingerprint.
    fn marker(&self, history: &History) -> Option<ReviewMarker> {
        let last = history.last.as_ref()?;
        let blocks = !self.as_comment && self.with_action(Action::Escalate).next().is_some();

        // No new code was read, so the marker goes on naming the commit that last was. But it must
        // neither undo an escalation by an old downgrade, nor revive what has been dismissed since.
        let is_escalated = |record: &FindingRecord| {
            self.with_action(Action::Escalate).any(|it| it.record.id == record.id)
        };
        let is_dismissed = |record: &FindingRecord| {
            history
                .earlier
                .iter()
                .any(|it| it.record.id == record.id && it.state == State::Dismissed)
        };
        let carried = last.findings.iter().filter(|record| !is_escalated(record)).cloned();
        let (dismissed, findings): (Vec<_>, _) = carried.partition(is_dismissed);
        let dismissed = dismissed.into_iter().map(FindingRecord::untitled);
        Some(ReviewMarker {
            after: Some(last.write.clone()),
            verdict: if blocks { Verdict::RequestChanges } else { Verdict::Comment },
            findings,
            dismissed: last.dismissed.iter().cloned().chain(dismissed).collect(),
            has_own_words: false,
            ..last.clone()
        })
    }
}

fn review(pull: &PullRequest, last: ReviewMarker, text: &str) -> Write {
    let marker = ReviewMarker { write: fingerprint(&[&last.write, text]), ..last };
    Write::Review(ReviewWrite {
        verdict: allowed(marker.verdict, pull),
        body: Marker::Review(marker).sign(text),
        comments: Vec::new(),
        body_if_unanchored: None,
    })
}

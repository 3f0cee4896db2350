//! What people have asked of the panel, and have not had yet. It is read from the conversation alone.

use std::collections::HashSet;

use itertools::Itertools;

use super::conversation::{self, GivenAnswer, Said};
use super::settled::{self, Decided};
use crate::feedback::Trust;
use crate::finding::FindingRecord;
use crate::forge::{self, Advisor, CommentId};
use crate::publish::{self, live_comment};
use crate::repo::change::{Comment, PullRequest, Thread};
use crate::report::CommentCommand;
use crate::report::marker::{Decision, Marker, Order, PanelMarker, Settled};
use crate::support::redact::Redacted;

/// How many answers an author without write access gets on one pull request.
const AUTHORS_ANSWERS: usize = 5;

#[derive(Default)]
pub struct Inbox {
    pub(super) requests: Vec<Request>,
    /// The latest `/peerage review`, if it has not been obeyed.
    pub order: Option<Order>,
    /// Whether our comment does not show what has been set aside.
    pub(super) is_comment_stale: bool,
    /// Each with its pull request's number.
    unacknowledged: Vec<(u64, CommentId)>,
}

/// A comment that gets one answer.
pub(super) struct Request {
    pub comment: Comment,
    pub asker: String,
    /// Whether the asker will get no answer after this one.
    pub is_last: bool,
    /// Without the words of strangers.
    pub thread: Option<Thread>,
    pub needs: Vec<Need>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Need {
    Help,
    Question(Redacted),
    WriteAccess,
    UnknownId(String),
    SecretStays,
    /// A reply in our thread about this finding. We explain at most once.
    Weighing {
        record: Box<FindingRecord>,
        may_explain: bool,
        /// The model reads every reply, so its ruling is only as good as the least of them.
        is_by_writers: bool,
    },
}

struct Reading<'a> {
    pull: &'a PullRequest,
    trust: &'a Trust<'a>,
    live: PanelMarker,
    answers: Vec<GivenAnswer>,
    decided: Vec<Decided>,
}

impl Inbox {
    pub fn read(pull: &PullRequest, trust: &Trust) -> Result<Self, forge::Error> {
        let reading = Reading {
            pull,
            trust,
            live: live_comment(pull).map(|it| it.marker).unwrap_or_default(),
            answers: conversation::our_answers(pull),
            decided: settled::read(pull, trust, &[])?,
        };
        let mut inbox = Self { is_comment_stale: reading.is_comment_stale(), ..Self::default() };
        for said in conversation::everything(pull) {
            reading.add(said, &mut inbox)?;
        }
        Ok(inbox)
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty() && self.order.is_none() && !self.is_comment_stale
    }

    /// Reacts to each command that is about to be dealt with.
    pub fn acknowledge(&self, forge: &dyn Advisor) -> Result<(), publish::Error> {
        self.unacknowledged
            .iter()
            .try_for_each(|&(pull, comment)| publish::acknowledge(forge, pull, comment))
    }
}

impl Reading<'_> {
    fn is_comment_stale(&self) -> bool {
        let effective = |it: &Settled| it.finding.is_some().then(|| it.key.clone());
        let now: HashSet<_> = self.decided.iter().filter_map(|it| effective(&it.settled)).collect();
        !self.live.head.is_empty()
            && now != self.live.settled.iter().filter_map(effective).collect()
    }

    fn add(
        &self,
        said @ Said { comment, thread }: Said,
        inbox: &mut Inbox,
    ) -> Result<(), forge::Error> {
        let commands = CommentCommand::all_in(&comment.body);
        let weighing = if commands.is_empty() { self.weighing(said)? } else { None };
        let is_for_us = !commands.is_empty() || weighing.is_some();
        let access = is_for_us.then(|| self.access(comment)).transpose()?.flatten();
        let Some((asker, has_write_access)) = access else { return Ok(()) };

        let mut is_news = self.decided.iter().any(|it| {
            it.settlement.url == comment.url
                && !self.live.settled.contains(&it.settled)
                && it.record.is_some()
        });
        let mut needs = Vec::from_iter(weighing);
        for command in commands.iter().cloned() {
            match command {
                CommentCommand::Help => needs.push(Need::Help),
                CommentCommand::Ask(question) => needs.push(Need::Question(question)),
                _ if !has_write_access => needs.push(Need::WriteAccess),
                CommentCommand::Ignore { id, .. } => needs.extend(self.refusal(comment, id)),
                CommentCommand::Review(focus) if !self.is_obeyed(comment) => {
                    inbox.order = Some(self.order(comment, &asker, focus, inbox.order.take()));
                    is_news = true;
                }
                CommentCommand::Review(_) => {}
            }
        }

        let due = inbox.requests.iter().filter(|it| it.asker == asker).count();
        let given = self.answers_to(&asker) + due;
        let is_due = !needs.is_empty()
            && self.answers.iter().all(|it| it.to != comment.url)
            && (has_write_access || given < AUTHORS_ANSWERS);
        if (is_due || is_news) && !commands.is_empty() {
            let id = if thread.is_some() { CommentId::InThread } else { CommentId::InConversation };
            inbox.unacknowledged.push((self.pull.id.number, id(comment.id)));
        }
        if is_due {
            inbox.requests.push(Request {
                comment: comment.clone(),
                is_last: !has_write_access && given + 1 == AUTHORS_ANSWERS,
                thread: thread.map(|it| self.without_strangers(it)).transpose()?,
                needs: needs.into_iter().dedup().collect(),
                asker,
            });
        }
        Ok(())
    }

    /// The login of a person whom we answer, and whether they have write access.
    fn access(&self, comment: &Comment) -> Result<Option<(String, bool)>, forge::Error> {
        // A reply that `respond` drafted is the author's word, unless it only promises a fix.
        let is_a_persons = match Marker::read(&comment.body) {
            Some(Marker::Thread(it)) => {
                !it.promises && it.findings.is_empty() && !self.pull.is_viewer(&comment.author)
            }
            marker => marker.is_none(),
        };
        let person = comment.author.as_ref();
        let Some(person) =
            person.filter(|it| is_a_persons && !it.is_bot() && !self.trust.is_review_bot(it))
        else {
            return Ok(None);
        };
        let has_write_access = self.trust.has_write_access(person)?;
        // Where the forge will not say, someone whom it labels a member is treated like the author.
        let is_heard =
            self.pull.is_author(&comment.author) || self.trust.can_write(self.pull, person)?;
        Ok(is_heard.then(|| (person.login.clone(), has_write_access)))
    }

    /// Only the last reply in an open thread of ours is weighed, and none once we have ruled.
    fn weighing(&self, Said { comment, thread }: Said) -> Result<Option<Need>, forge::Error> {
        let Some(thread) = thread.filter(|it| !it.is_resolved && it.root.id != comment.id) else {
            return Ok(None);
        };
        let Some(record) = conversation::our_finding(self.pull, thread) else { return Ok(None) };
        let rulings = self.answers.iter().filter_map(|it| it.ruling.as_ref());
        let rulings = rulings.filter(|it| it.thread == thread.root.id).collect_vec();
        let is_over = rulings.iter().any(|it| it.decision != Decision::Explain)
            || conversation::is_closed_by_us(self.pull, thread)
            || self.decided.iter().any(|it| it.names(&record, Some(&self.live)))
            || self.live.fixed.iter().any(|it| it.id == record.id);
        if is_over {
            return Ok(None);
        }
        let (mut is_later, mut is_by_writers) = (false, true);
        for reply in thread.replies.iter().filter(|it| CommentCommand::all_in(&it.body).is_empty())
        {
            if let Some((login, has_write_access)) = self.access(reply)? {
                if is_later && (has_write_access || self.answers_to(&login) < AUTHORS_ANSWERS) {
                    return Ok(None);
                }
                is_by_writers &= has_write_access;
            }
            is_later |= reply.id == comment.id;
        }
        let (record, may_explain) = (Box::new(record), rulings.is_empty());
        Ok(Some(Need::Weighing { record, may_explain, is_by_writers }))
    }

    fn answers_to(&self, login: &str) -> usize {
        self.answers.iter().filter(|it| it.asker == login).count()
    }

    fn refusal(&self, comment: &Comment, named: String) -> Option<Need> {
        let is_it = |it: &&Decided| it.settlement.url == comment.url && it.named == named;
        match self.decided.iter().find(is_it)? {
            it if it.settled.finding.is_none() => Some(Need::UnknownId(named)),
            it => it.record.as_ref().filter(|it| it.leak).map(|_| Need::SecretStays),
        }
    }

    fn is_obeyed(&self, comment: &Comment) -> bool {
        let Some(last) = &self.live.order else { return false };
        let position =
            |url: &str| conversation::everything(self.pull).position(|it| it.comment.url == url);
        match position(&last.url) {
            Some(last) => position(&comment.url) <= Some(last),
            None => comment.created <= last.created,
        }
    }

    /// One review serves all the orders that are waiting.
    fn order(&self, comment: &Comment, by: &str, focus: Redacted, before: Option<Order>) -> Order {
        const MAX_FOCUS_CHARS: usize = 300;
        let all = [Some(focus), before.map(|it| it.focus)].into_iter().flatten();
        let all = all.filter(|it| !it.is_empty()).unique().join("; ");
        Order {
            url: comment.url.clone(),
            created: comment.created.clone(),
            by: by.to_owned(),
            head: self.pull.head.to_string(),
            focus: all.chars().take(MAX_FOCUS_CHARS).collect::<String>().into(),
        }
    }

    fn without_strangers(&self, thread: &Thread) -> Result<Thread, forge::Error> {
        let mut replies = Vec::new();
        for reply in &thread.replies {
            if self.pull.is_viewer(&reply.author) || self.access(reply)?.is_some() {
                replies.push(reply.clone());
            }
        }
        Ok(Thread { replies, ..thread.clone() })
    }
}

//! Gives each request in the inbox its one answer.

use super::conversation;
use super::inbox::{Inbox, Need, Request};
use super::posting::Poster;
use super::question::Asker;
use crate::commands::Subject;
use crate::finding::Class;
use crate::model::{Models, Unanswered};
use crate::publish;
use crate::repo::change::{Capability, PullRequest};
use crate::repo::code::Code;
use crate::repo::prompt::PromptGate;
use crate::report::Posting;
use crate::report::marker::{Decision, Marker, Note, NoteMarker, Ruling, fingerprint};
use crate::report::render::markdown::{join, notes};
use crate::support::redact::Redacted;

#[derive(Default)]
pub struct Answered {
    pub ledger: Vec<Posting>,
    /// Why the model did not answer some request. Tasks that the host has yet to answer are no failure.
    pub failure: Option<Unanswered>,
    /// Whether a review was ordered, or our comment has become stale.
    pub is_review_due: bool,
}

impl Inbox {
    /// If a finding is withdrawn, `subject` gets the conversation that says so. On the last try a
    /// failure of the model is the answer, or every later comment would have us pay for it again.
    pub fn answer(
        &self,
        subject: &mut Subject,
        models: Option<&Models>,
        Poster { forge, store, .. }: Poster,
        is_last_try: bool,
    ) -> Result<Answered, publish::Error> {
        let is_review_due = self.order.is_some() || self.is_comment_stale;
        let mut answered = Answered { is_review_due, ..Answered::default() };
        let Some(pull) = &subject.change.pull else { return Ok(answered) };
        let (code, mut has_withdrawn) = (Code::new(&subject.change), false);
        let gate = PromptGate::new(&code, &subject.settings);
        let asker = models.map(|models| Asker { models, gate, pull });
        for request in &self.requests {
            let (parts, ruling) = match request.answer(pull, asker.as_ref()) {
                Ok(Some(answer)) => answer,
                Ok(None) | Err(Unanswered::Waiting) => continue,
                Err(_) if models.is_some_and(Models::is_over_budget) => {
                    (vec![notes::OVER_BUDGET.into()], None)
                }
                Err(failure) => {
                    answered.failure = Some(failure);
                    if is_last_try { (vec![notes::FAILED.into()], None) } else { continue }
                }
            };
            has_withdrawn |= ruling.as_ref().is_some_and(|it| it.decision == Decision::Withdraw);
            let (thread, body) = (request.thread.as_ref(), request.signed(parts, ruling, pull));
            answered.ledger.push(publish::post_answer(forge, store, pull, thread, &body)?);
        }
        let now = has_withdrawn.then(|| forge.pull(pull.id.number)).transpose()?;
        if let Some(now) = now.filter(|now| now.head == pull.head) {
            (subject.change.pull, answered.is_review_due) = (Some(now), true);
        }
        Ok(answered)
    }
}

/// Its paragraphs, and what it rules on a finding.
type Answer = (Vec<String>, Option<Ruling>);

impl Request {
    /// `None` for a reply that only a model could weigh, where there is none.
    fn answer(
        &self,
        pull: &PullRequest,
        asker: Option<&Asker>,
    ) -> Result<Option<Answer>, Unanswered> {
        let (mut parts, mut ruling) = (Vec::new(), None);
        for need in &self.needs {
            let part = match (need, asker, &self.thread) {
                (Need::Help, ..) => Ok(notes::HELP.to_owned()),
                (Need::WriteAccess, ..) => Ok(notes::NEEDS_WRITE_ACCESS.to_owned()),
                (Need::SecretStays, ..) => Ok(notes::SECRET_STAYS.to_owned()),
                (Need::UnknownId(named), ..) => Ok(notes::unknown_id(named)),
                (Need::Question(_), None, _) => Ok(notes::NO_MODEL.to_owned()),
                (Need::Question(question), Some(asker), thread) => {
                    asker.ask(question, thread.as_ref()).map(|it| notes::answer(&it, pull))
                }
                (
                    Need::Weighing { record, may_explain, is_by_writers },
                    Some(asker),
                    Some(thread),
                ) => {
                    asker.weigh(thread, *may_explain).map(|(decision, cited)| {
                        // The model saw only a mask, and no word can unpublish a secret.
                        let is_refused = decision == Decision::Withdraw && record.leak;
                        let (decision, text) = match is_refused {
                            true => (Decision::Stand, notes::SECRET_STAYS.to_owned()),
                            false => (decision, notes::cited(&cited, pull)),
                        };
                        let has_write_access = *is_by_writers;
                        ruling =
                            Some(Ruling { thread: thread.root.id, decision, has_write_access });
                        let counts = record.class == Class::Must && !has_write_access;
                        notes::ruling(decision, text, counts && decision == Decision::Withdraw)
                    })
                }
                (Need::Weighing { .. }, ..) => return Ok(None),
            };
            parts.push(part?);
        }
        Ok(Some((parts, ruling)))
    }

    fn signed(&self, parts: Vec<String>, ruling: Option<Ruling>, pull: &PullRequest) -> Redacted {
        let is_in_place = self.thread.is_some() && pull.can(Capability::Reply);
        let finding = self.thread.as_ref().and_then(|it| conversation::our_finding(pull, it));
        let opening = (!is_in_place)
            .then(|| notes::addressed(&self.asker, &self.comment.url, finding.as_ref()));
        let closing = self.is_last.then(|| notes::LAST_ANSWER.to_owned());
        let (to, asker) = (self.comment.url.clone(), self.asker.clone());
        let marker =
            NoteMarker { write: fingerprint(&[&to]), note: Note::Answer { to, asker, ruling } };
        Marker::Note(marker).sign(&join(opening.into_iter().chain(parts).chain(closing)))
    }
}

//! Has the comments assessed and their replies drafted, and puts blocked decisions to the user.

use std::collections::HashMap;

use itertools::Itertools;

use super::collect::{Inbox, Item, WITHHELD_TOPIC};
use super::result::{Disposition, FeedbackItem, Response};
use super::{CAPS, Respond, follow_up};
use crate::commands::Subject;
use crate::feedback::web::Web;
use crate::feedback::{Assessor, Remark, Verdict, Weighed};
use crate::model::{Models, Unanswered};
use crate::repo::change::Comment;
use crate::repo::code::Code;
use crate::repo::steering;
use crate::report::marker::Marker;
use crate::report::render::inert;
use crate::support::redact::Redacted;

pub struct Drafter<'a> {
    pub respond: &'a Respond<'a>,
    pub subject: &'a Subject,
    pub inbox: Inbox<'a>,
    pub models: &'a Models,
    pub web: &'a Web,
    /// The user's own replies, by the comment's id.
    pub own: &'a [&'a (String, Redacted)],
}

impl<'a> Drafter<'a> {
    /// `items` are those of `response.comments`. Returns why a draft is missing, if one is.
    pub fn draft(&self, items: &[Item<'a>], response: &mut Response) -> Option<Unanswered> {
        let Respond { request, person, poster, .. } = self.respond;
        let is_due = |(it, item): &(&mut FeedbackItem, &Item<'a>)| {
            it.disposition.takes_a_reply() || self.is_worth_rechecking(it, **item)
        };
        let mut due = response.comments.iter_mut().zip(items).filter(is_due).collect_vec();
        if due.is_empty() {
            return None;
        }
        let checks = poster.forge.checks(&self.inbox.pull.head);
        response
            .risks
            .extend(checks.as_ref().err().map(|error| format!("CI was not read: {error}.").into()));
        let (change, models, web) = (&self.subject.change, self.models, self.web);
        let code = Code::new(change);
        let settings = &self.subject.settings;
        let usual_style = if settings.language.is_some() {
            "natural and direct"
        } else {
            "natural, direct English"
        };
        let assessor = Assessor {
            change,
            code: &code,
            models,
            web,
            checks: checks.as_deref().ok(),
            issues: &self.inbox.pull.linked_issues,
            settings,
            style: request.style.as_deref().unwrap_or(usual_style),
        };

        let mut decisions: HashMap<String, Redacted> = request.decisions.iter().cloned().collect();
        for asked in 0..=CAPS.decision {
            let ids = due.iter().map(|(it, _)| it.id.clone()).collect_vec();
            let remarks = due.iter().zip(&ids).map(|((_, item), id)| Remark {
                decision: decisions.get(id).map(Redacted::as_str),
                ..self.inbox.remark(**item, id)
            });
            let remarks = remarks.collect_vec();
            let weighed = assessor.weigh(&remarks);
            let troubles = due
                .iter_mut()
                .zip(weighed)
                .filter_map(|((it, item), weighed)| self.take(it, **item, weighed));
            if let Some(trouble) = troubles.min_by_key(|trouble| *trouble == Unanswered::Waiting) {
                return Some(trouble);
            }

            let person = person.filter(|_| asked < CAPS.decision)?;
            due.retain(|(it, _)| {
                let question = it.open_question().filter(|_| !self.needs_no_draft(it));
                let decision = question.and_then(|question| {
                    person.ask(&format!("{} ({}): {question}", it.id, it.url))
                });
                decision.map(|decision| decisions.insert(it.id.clone(), decision.into())).is_some()
            });
        }
        None
    }

    /// Cue words may miss what was said since the reply, and a reply that claims work may be untrue.
    fn is_worth_rechecking(&self, it: &FeedbackItem, item: Item<'a>) -> bool {
        let claims_work = |reply: &Comment| follow_up::claims_work(&Marker::strip(&reply.body));
        let answer = self.inbox.answer(item);
        it.disposition == Disposition::SkippedAlreadyReplied
            && answer.is_some_and(|it| !it.since.is_empty() || it.posted.is_some_and(claims_work))
    }

    fn needs_no_draft(&self, it: &FeedbackItem) -> bool {
        it.disposition.takes_own_reply() && self.own.iter().any(|(id, _)| *id == it.id)
    }

    /// Notes the result on the comment. Returns why there is none, if so.
    fn take(&self, it: &mut FeedbackItem, item: Item<'a>, weighed: Weighed) -> Option<Unanswered> {
        match weighed {
            Weighed::Unanswered(_) if self.needs_no_draft(it) => {
                it.risks.push("It was not assessed, since the model has not answered.".into());
            }
            Weighed::Unanswered(unanswered) => return Some(unanswered),
            Weighed::Unsound(_) if !it.disposition.takes_a_reply() => {
                it.risks
                    .push("Near miss: a follow-up was drafted, and failed verification.".into());
            }
            Weighed::Unsound(faults) => (it.assessment, it.faults) = (None, faults),
            Weighed::Sound(verdict) => {
                let Verdict { assessment, reply, warrant, risks } = *verdict;
                if risks.iter().any(|risk| steering::is_flag_of(risk, &it.topic)) {
                    it.topic = WITHHELD_TOPIC.into();
                }
                it.risks = it.risks.drain(..).chain(risks).unique().collect();
                self.inbox.reconsider(it, item, warrant);
                it.reply = (!reply.is_empty()).then(|| inert::blocks(&reply).into());
                it.assessment = it.disposition.takes_a_reply().then_some(assessment);
            }
        }
        None
    }
}

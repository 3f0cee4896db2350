//! Has the comments assessed and their replies drafted, and puts blocked decisions to the user.

use std::collections::HashMap;

use itertools::Itertools;

use super::collect::{Inbox, Item, WITHHELD_TOPIC};
use super::{CAPS, Respond, follow_up};
use crate::ask::steering;
use crate::assess::{Assessor, Remark, Verdict, Weighed};
use crate::code::Code;
use crate::marker::Marker;
use crate::model::{Models, Unanswered};
use crate::outcome::{Considered, Disposition, Response};
use crate::redact::Redacted;
use crate::render::inert;
use crate::web::Web;
use crate::workflow::Subject;

pub struct Drafter<'a> {
    pub respond: &'a Respond<'a>,
    pub subject: &'a Subject,
    pub inbox: Inbox<'a>,
    pub models: &'a Models,
    pub web: &'a Web,
    /// The user's own replies, by the comment's id.
    pub own: &'a [&'a (String, Redacted)],
}

impl Drafter<'_> {
    /// `items` are those of `response.comments`. Returns why a draft is missing, if one is.
    pub fn draft(&self, items: &[Item], response: &mut Response) -> Option<Unanswered> {
        let Respond { request, person, progress, desk, .. } = self.respond;
        let is_due = |(it, item): &(&mut Considered, &Item)| {
            it.disposition.takes_a_reply() || self.is_worth_rechecking(it, **item)
        };
        let mut due = response.comments.iter_mut().zip(items).filter(is_due).collect_vec();
        if due.is_empty() {
            return None;
        }
        let checks = desk.forge.checks(&self.inbox.pull.head);
        response
            .risks
            .extend(checks.as_ref().err().map(|error| format!("CI was not read: {error}.").into()));
        let (change, models, web) = (&self.subject.change, self.models, self.web);
        let code = Code::new(change);
        let assessor = Assessor {
            change,
            code: &code,
            models,
            web,
            checks: checks.as_deref().ok(),
            style: &request.style,
        };

        let mut decisions: HashMap<String, Redacted> = request.decisions.iter().cloned().collect();
        for asked in 0..=CAPS.decision {
            let ids = due.iter().map(|(it, _)| it.id.clone()).collect_vec();
            let remarks = due.iter().zip(&ids).map(|((it, item), id)| Remark {
                decision: decisions.get(id).map(Redacted::as_str),
                is_recheck: !it.disposition.takes_a_reply(),
                ..self.inbox.remark(**item, id)
            });
            let remarks = remarks.collect_vec();
            let weighed = assessor.weigh(&remarks, &|done, total| progress.asked(done, total));
            let troubles =
                due.iter_mut().zip(weighed).filter_map(|((it, _), weighed)| self.take(it, weighed));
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

    /// A reply that we drafted was checked then. One written by hand that claims work may be untrue.
    fn is_worth_rechecking(&self, it: &Considered, item: Item) -> bool {
        let last = item.thread().and_then(|thread| self.inbox.last_reply(thread));
        it.disposition == Disposition::SkippedAlreadyReplied
            && it.unsent.is_none()
            && last.is_some_and(|(reply, _)| {
                Marker::read(&reply.body).is_none() && follow_up::claims_work(&reply.body)
            })
    }

    fn needs_no_draft(&self, it: &Considered) -> bool {
        it.disposition.takes_a_reply() && self.own.iter().any(|(id, _)| *id == it.id)
    }

    /// Notes the result on the comment. Returns why there is none, if so.
    fn take(&self, it: &mut Considered, weighed: Weighed) -> Option<Unanswered> {
        let is_recheck = !it.disposition.takes_a_reply();
        match weighed {
            Weighed::Unanswered(_) if self.needs_no_draft(it) => {
                it.risks.push("It was not assessed, since the model has not answered.".into());
            }
            Weighed::Unanswered(unanswered) => return Some(unanswered),
            Weighed::Unsound(_) if is_recheck => {
                it.risks.push(
                "Near miss: your earlier reply was doubted, on evidence that did not check out."
                    .into(),
            );
            }
            Weighed::Unsound(faults) => (it.assessment, it.faults) = (None, faults),
            Weighed::Sound(verdict) => {
                let Verdict { assessment, reply, contradicts_reply, risks } = *verdict;
                if risks.iter().any(|risk| steering::is_flag_of(risk, &it.topic)) {
                    it.topic = WITHHELD_TOPIC.into();
                }
                it.risks = it.risks.drain(..).chain(risks).unique().collect();
                if contradicts_reply {
                    it.disposition = Disposition::FollowUpReady;
                    it.reason = Some("verified evidence contradicts your earlier reply".into());
                }
                if it.disposition.takes_a_reply() {
                    it.reply = (!reply.is_empty()).then(|| inert::blocks(&reply).into());
                    it.assessment = Some(assessment);
                }
            }
        }
        None
    }
}

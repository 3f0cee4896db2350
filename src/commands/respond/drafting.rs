//! Has the comments assessed and their replies drafted, and puts blocked decisions to the user.

use std::collections::HashMap;

use itertools::Itertools;

use super::collect::{self, WITHHELD_TOPIC};
use super::options::{MAX_ASKS, Respond};
use super::result::{Disposition, FeedbackItem, Response};
use crate::commands::Subject;
use crate::feedback::web::Web;
use crate::feedback::{
    Assessed, AssessedComment, Assessor, Discussion, Feedback, Remark, follow_up,
};
use crate::model::{Models, Unanswered};
use crate::repo::change::Comment;
use crate::repo::code::Code;
use crate::report::marker::Marker;
use crate::report::render::inert;
use crate::support::redact::Redacted;

pub struct Drafter<'a> {
    pub respond: &'a Respond<'a>,
    pub subject: &'a Subject,
    pub discussion: Discussion<'a>,
    pub models: &'a Models,
    pub web: &'a Web,
    /// The user's own replies, by the comment's id.
    pub own: &'a [&'a (String, Redacted)],
}

impl<'a> Drafter<'a> {
    /// `items` are those of `response.comments`. Returns why a draft is missing, if one is.
    pub fn draft(&self, items: &[Feedback<'a>], response: &mut Response) -> Option<Unanswered> {
        let Respond { request, person, poster, .. } = self.respond;
        let is_due = |(it, item): &(&mut FeedbackItem, &Feedback<'a>)| {
            it.is_to_assess() || self.is_worth_rechecking(it, **item)
        };
        let mut due = response.comments.iter_mut().zip(items).filter(is_due).collect_vec();
        if due.is_empty() {
            return None;
        }
        let checks = poster.forge.checks(&self.discussion.pull.head);
        let risk = checks.as_ref().err().map(|error| format!("CI was not read: {error}."));
        response.risks.extend(risk.map(Redacted::from));
        let (change, models, web) = (&self.subject.change, self.models, self.web);
        let code = Code::new(change);
        let settings = &self.subject.settings;
        let usual_style = match settings.language {
            Some(_) => "natural and direct",
            None => "natural, direct English",
        };
        let assessor = Assessor {
            change,
            code: &code,
            models,
            web,
            checks: checks.as_deref().ok(),
            issues: &self.discussion.pull.linked_issues,
            settings,
            style: request.style.as_deref().unwrap_or(usual_style),
        };

        let mut decisions: HashMap<String, Redacted> = request.decisions.iter().cloned().collect();
        for asked in 0..=MAX_ASKS {
            let ids = due.iter().map(|(it, _)| it.id.clone()).collect_vec();
            let remarks = due.iter().zip(&ids).map(|((_, item), id)| Remark {
                decision: decisions.get(id).map(Redacted::as_str),
                ..collect::remark(self.discussion, **item, id)
            });
            let remarks = remarks.collect_vec();
            let assessed = assessor.assess(&remarks);
            let failures = due
                .iter_mut()
                .zip(assessed)
                .filter_map(|((it, item), assessed)| self.record(it, **item, assessed));
            if let Some(unanswered) =
                failures.min_by_key(|unanswered| *unanswered == Unanswered::Waiting)
            {
                return Some(unanswered);
            }

            let person = person.filter(|_| asked < MAX_ASKS)?;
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

    /// The keywords may miss what was said since the reply, and a reply that claims work may be untrue.
    fn is_worth_rechecking(&self, it: &FeedbackItem, item: Feedback<'a>) -> bool {
        let claims_work = |reply: &Comment| follow_up::claims_work(&Marker::strip(&reply.body));
        let answer = collect::answer(self.discussion, item);
        it.disposition == Disposition::SkippedAlreadyReplied
            && answer.is_some_and(|it| !it.since.is_empty() || it.posted.is_some_and(claims_work))
    }

    fn needs_no_draft(&self, it: &FeedbackItem) -> bool {
        it.disposition.takes_own_reply() && self.own.iter().any(|(id, _)| *id == it.id)
    }

    /// Notes the result on the comment. Returns why there is none, if so.
    fn record(
        &self,
        it: &mut FeedbackItem,
        item: Feedback<'a>,
        assessed: Assessed,
    ) -> Option<Unanswered> {
        match assessed {
            Assessed::Unanswered(_) if self.needs_no_draft(it) => {
                it.risks.push("It was not assessed, since the model has not answered.".into());
            }
            Assessed::Unanswered(unanswered) => return Some(unanswered),
            Assessed::Failed(_) if !it.is_to_assess() => {
                it.risks
                    .push("Near miss: a follow-up was drafted, and failed verification.".into());
            }
            Assessed::Failed(faults) => (it.assessment, it.faults) = (None, faults),
            Assessed::Passed(verdict) => {
                let AssessedComment { assessment, reply, warrant, risks, instructions } = *verdict;
                if instructions.iter().any(|instruction| instruction.begins_in(&it.topic)) {
                    it.topic = WITHHELD_TOPIC.into();
                }
                it.risks = it.risks.drain(..).chain(risks).unique().collect();
                collect::update_disposition(self.discussion, it, item, warrant);
                let reply = (!reply.is_empty()).then(|| inert::blocks(&reply).into());
                match it.finding {
                    Some(_) => it.unsent = reply,
                    None => it.reply = reply,
                }
                it.assessment = it.is_to_assess().then_some(assessment);
            }
        }
        None
    }
}

//! `respond`: assesses the feedback on a pull request, drafts the replies, and posts those approved.

mod collect;
mod drafting;
pub mod json;
mod options;
mod posting;
mod report_file;
pub mod result;
mod scope;
pub mod text;
mod verifier;

use std::collections::BTreeMap;

use drafting::Drafter;
use itertools::Itertools;
pub use options::{Error, Person, Respond, RespondOptions};
pub use report_file::OnCollision;
use report_file::ReportFile;
use result::{CheckResult, FeedbackItem, Response, Status};
pub use scope::Scope;
use serde::{Deserialize, Serialize};

use super::{Subject, ai_policy};
use crate::feedback::web::Web;
use crate::feedback::{Discussion, Feedback, Panel, Trust, Unsent};
use crate::model::{Models, Unanswered};
use crate::repo::change::{Capability, PullRequest};
use crate::report::name_of;
use crate::support::redact::Redacted;
use crate::support::state::{Collection, Record};

/// The number of each comment of a pull request, by its address.
#[derive(Default, Serialize, Deserialize)]
struct CommentNumbers(BTreeMap<String, usize>);

impl Record for CommentNumbers {
    const COLLECTION: Collection = Collection::Numbers;
    const VERSION: u32 = 1;
}

impl<'a> Respond<'a> {
    /// `responder` is `None` in the degraded mode.
    pub fn run(
        &self,
        file: &ReportFile,
        subject: &Subject,
        pull: &PullRequest,
        responder: Option<&str>,
        models: Option<(&Models, &Web)>,
    ) -> Result<Response, Error> {
        let unsent = Unsent::of(pull, self.poster.store);
        let unread = unsent.as_ref().err();
        let unread = unread.map(|it| format!("Earlier replies may be drafted again: {it}.").into());
        let panel = match Panel::read(pull, &Trust::new(Some(self.poster.forge), &subject.settings))
        {
            Ok(panel) => panel,
            Err(error) => {
                return Ok(self.blank().stopped_by(Status::ResponseError, &error.problem()));
            }
        };
        let unsent = unsent.unwrap_or_default();
        let discussion = Discussion { pull, author: responder, panel: &panel, unsent: &unsent };
        let mut response = Response {
            url: pull.url.clone(),
            head: Some(pull.head.to_string()),
            responder: responder.map(str::to_owned),
            model: models.map(|(models, _)| models.name()),
            limitations: pull.limitations.clone(),
            risks: unread.into_iter().chain(panel.warnings.clone()).collect(),
            policy: ai_policy::find(&subject.change.policy),
            ..self.blank()
        };
        if discussion.everything().next().is_none() {
            return Ok(response.stopped(
                Status::NoComments,
                "the pull request has no comments at all",
                "run this again once it has been reviewed",
            ));
        }
        let items = self.collect(discussion, &mut response);
        let mut named = self.request.replies.iter().chain(&self.request.decisions);
        if let Some((id, _)) = named.find(|(id, _)| response.comments.iter().all(|it| it.id != *id))
        {
            return Err(Error::UnknownId(id.clone()));
        }

        let own = self.own_replies(discussion, &items, &mut response);

        let unanswered = models.and_then(|(models, web)| {
            let drafter = Drafter { respond: self, subject, discussion, models, web, own: &own };
            let unanswered = drafter.draft(&items, &mut response);
            response.usage = models.usage();
            response.due = unanswered.iter().flat_map(|_| models.due()).collect();
            response.risks.extend(models.warnings());
            unanswered
        });
        for (id, text) in own {
            response.reword(id, text);
        }
        match unanswered {
            Some(Unanswered::Waiting) => {
                return Ok(Response { status: Status::Waiting, ..response });
            }
            Some(failure) => {
                return Ok(response.stopped_by(Status::ResponseError, &failure.problem()));
            }
            None => {}
        }

        let response = stop_if_unverified(response);
        Ok(match response.status == Status::Pass && self.request.is_posting {
            true if pull.can(Capability::Reply) => self.ask_and_post(response, pull, file),
            true => self.report_unsent(response, pull, file),
            false => file.sync(response),
        })
    }

    /// Fills in the comments that are in scope, and returns the item of each.
    fn collect<'p>(
        &self,
        discussion: Discussion<'p>,
        response: &mut Response,
    ) -> Vec<Feedback<'p>> {
        let (store, key, scope) =
            (self.poster.store, discussion.pull.id.to_string(), &self.request.scope);
        let received = discussion.received();
        let (mut numbers, unread) = match CommentNumbers::load(store, &key) {
            Ok(numbers) => (numbers.unwrap_or_default(), None),
            Err(error) => (CommentNumbers::default(), Some(error)),
        };
        for item in &received {
            // A deleted comment's number is not used again.
            let next = numbers.0.len() + 1;
            numbers.0.entry(address(*item)).or_insert(next);
        }
        let unsaved = numbers.save(store, &key).err().or(unread);
        let risk = unsaved.map(|error| format!("Ids may differ from run to run: {error}."));
        response.risks.extend(risk.map(Redacted::from));
        response.risks.extend(scope.mismatches(&received, discussion.pull));
        response.received = received.len();

        let number = |item: &Feedback| numbers.0.get(&address(*item)).copied().unwrap_or_default();
        let in_scope = received.into_iter().filter(|item| scope.contains(*item, discussion.pull));
        let items = in_scope.sorted_by_key(number).collect_vec();
        response.comments = items
            .iter()
            .map(|item| collect::feedback_item(discussion, *item, format!("C{}", number(item))))
            .collect();
        items
    }

    /// The user's own replies, but for those that their threads hold already: the same command
    /// may be run again after a reviewer's next question has made a thread ready once more.
    fn own_replies(
        &self,
        discussion: Discussion,
        items: &[Feedback],
        response: &mut Response,
    ) -> Vec<&'a (String, Redacted)> {
        let mut unsent = self.request.replies.iter().collect_vec();
        for (it, item) in response.comments.iter_mut().zip(items) {
            unsent.retain(|(id, text)| {
                let is_live = *id == it.id && collect::has_said(discussion, *item, text);
                it.risks
                    .extend(is_live.then(|| "Your reply is live, and is not sent again.".into()));
                !is_live
            });
        }
        unsent
    }
}

/// The panel's findings share the address of its comment, so their ids tell them apart.
fn address(item: Feedback) -> String {
    [item.url()].into_iter().chain(item.finding().map(|it| &*it.record.id)).join(" ")
}

/// Ends the run where the verifier fails it, or a decision is still open.
fn stop_if_unverified(response: Response) -> Response {
    let ids = |wanted: fn(&FeedbackItem) -> bool| {
        response.comments.iter().filter(|it| wanted(it)).map(|it| &it.id).join(", ")
    };
    let failed =
        verifier::verify(&response).into_iter().filter(|(_, result)| *result == CheckResult::Fail);
    let failed = failed.map(|(check, _)| name_of(&check)).join(", ");
    let (faulty, open) = (ids(|it| !it.faults.is_empty()), ids(|it| it.open_question().is_some()));
    if !failed.is_empty() {
        let reason = format!("{failed} failed for {faulty} after every repair");
        let next_step =
            "write the reply yourself with --reply ID=TEXT, or name a more capable model";
        response.stopped(Status::VerifyFail, &reason, next_step)
    } else if !open.is_empty() {
        let reason = format!("only you can decide {open}");
        response.stopped(Status::NeedsUserDecision, &reason, "answer with --decide ID=TEXT")
    } else {
        response
    }
}

#[test]
fn numbers_of_earlier_releases_open() {
    crate::support::state::open_sample::<CommentNumbers>("comment-numbers");
}

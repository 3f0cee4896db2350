//! `respond`: weighs the feedback on a pull request, drafts the replies, and posts those approved.

mod collect;
mod drafting;
mod follow_up;
pub mod json;
mod posting;
mod report_file;
pub mod result;
mod scope;
pub mod text;
mod verifier;

use std::collections::BTreeMap;
use std::path::Path;

use collect::{Inbox, Item};
use drafting::Drafter;
use itertools::Itertools;
pub use report_file::OnCollision;
use report_file::{Fault, ReportFile, ReportOwner};
use result::{CheckResult, Disposition, FeedbackItem, Response, Status};
pub use scope::Scope;
use serde::{Deserialize, Serialize};

use super::unsent::Unsent;
use super::{Poster, Subject, policy};
use crate::feedback::web::Web;
use crate::model::{Models, Unanswered};
use crate::repo::change::{Capability, PullRequest};
use crate::report::name_of;
use crate::support::redact::Redacted;
use crate::support::state::{Collection, Record};

/// How often each question is put before the run ends with `NEEDS_USER_DECISION`.
struct Caps {
    output_path: usize,
    decision: usize,
    preview_decision: usize,
}

const CAPS: Caps = Caps { output_path: 3, decision: 3, preview_decision: 3 };

pub struct Respond<'a> {
    pub request: &'a RespondOptions,
    pub poster: Poster<'a>,
    /// Canonical. The report goes here, and nowhere else.
    pub directory: &'a Path,
    /// `None` when there is no terminal.
    pub person: Option<&'a dyn Person>,
}

pub struct RespondOptions {
    pub number: u64,
    pub output: Option<String>,
    pub on_collision: Option<OnCollision>,
    pub scope: Scope,
    pub style: Option<String>,
    pub is_posting: bool,
    /// Say no to the preview, as a person at a terminal could.
    pub declines: bool,
    /// The user's own replies, by the comment's id.
    pub replies: Vec<(String, Redacted)>,
    pub decisions: Vec<(String, Redacted)>,
}

/// The author at a terminal.
pub trait Person {
    /// `None` if they give no answer.
    fn ask(&self, question: &str) -> Option<String>;
    fn on_collision(&self, name: &str) -> OnCollision;
    fn decide(&self, preview: &Response) -> Decision;
}

pub enum Decision {
    /// To the plan with this digest.
    Yes(String),
    No,
    Reword(String, Redacted),
}

/// Mistakes in the flags. Every other ending is a [`Response`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no comment in scope has the id {0}; run without --reply and --decide to see the ids")]
    UnknownId(String),
    #[error(
        "no plan for this pull request has the digest `{0}`; run with --post alone to make one"
    )]
    UnknownPlan(String),
    #[error(
        "these replies or decisions are not those of the plan; run without --approve to see the new one"
    )]
    EditedSince,
    /// Asked about on a terminal, so it still ends in an envelope.
    #[error(transparent)]
    UnsafeOutput(Fault),
}

/// The number of each comment of a pull request, by its address.
#[derive(Default, Serialize, Deserialize)]
struct Numbers(BTreeMap<String, usize>);

impl Record for Numbers {
    const COLLECTION: Collection = Collection::Numbers;
    const VERSION: u32 = 1;
}

/// A step gives its result, or the response that the run ends with.
type Step<T> = Result<T, Box<Response>>;

impl<'a> Respond<'a> {
    /// Finds a path for the report, before anything is read or paid for.
    pub fn intake(&self, has_model: bool) -> Result<Step<ReportFile<'a>>, Error> {
        let RespondOptions { number, scope, .. } = self.request;
        self.claim(&format!("pr-{number}-review.md"), scope, has_model)
    }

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
        let unread = unsent
            .as_ref()
            .err()
            .map(|it| format!("Earlier replies may be drafted again: {it}.").into());
        let inbox = Inbox { pull, responder, unsent: &unsent.unwrap_or_default() };
        let mut response = Response {
            url: pull.url.clone(),
            head: Some(pull.head.to_string()),
            responder: responder.map(str::to_owned),
            model: models.map(|(models, _)| models.name()),
            limitations: pull.limitations.clone(),
            risks: Vec::from_iter(unread),
            policy: policy::on_models(&subject.change.policy),
            ..self.blank()
        };
        if inbox.everything().next().is_none() {
            return Ok(response.stopped(
                Status::NoComments,
                "the pull request has no comments at all; run this again once it has been reviewed",
            ));
        }
        let items = self.collect(inbox, &mut response);
        let known = |id: &&String| response.comments.iter().any(|it| it.id == **id);
        if let Some(id) = self
            .request
            .replies
            .iter()
            .chain(&self.request.decisions)
            .map(|(id, _)| id)
            .find(|id| !known(id))
        {
            return Err(Error::UnknownId(id.clone()));
        }

        let own = self.own_replies(inbox, &items, &mut response);

        let trouble = models.and_then(|(models, web)| {
            let drafter = Drafter { respond: self, subject, inbox, models, web, own: &own };
            let trouble = drafter.draft(&items, &mut response);
            response.usage = models.usage();
            response.due = trouble.iter().flat_map(|_| models.due()).collect();
            response.risks.extend(models.warnings());
            trouble
        });
        for (id, text) in own {
            reword(&mut response, id, text);
        }
        match trouble {
            Some(Unanswered::Waiting) => {
                return Ok(Response { status: Status::Waiting, ..response });
            }
            Some(failure) => return Ok(response.stopped(Status::ResponseError, failure)),
            None => {}
        }

        let response = judged(response);
        Ok(match response.status == Status::Pass && self.request.is_posting {
            true if pull.can(Capability::Reply) => self.seek_approval(response, pull, file),
            true => self.hand_over(response, pull, file),
            false => write(response, file),
        })
    }

    pub fn blank(&self) -> Response {
        Response {
            number: self.request.number,
            is_posting: self.request.is_posting,
            ..Response::default()
        }
    }

    fn claim<'s>(
        &self,
        usual: &str,
        scope: &'s Scope,
        has_model: bool,
    ) -> Result<Step<ReportFile<'s>>, Error>
    where
        'a: 's,
    {
        let mut name = self.request.output.clone().unwrap_or(usual.to_owned());
        let (directory, store, number) = (self.directory, self.poster.store, self.request.number);
        let claimant = ReportOwner { directory, store, number, scope, has_model };
        let mut asked = 0;
        loop {
            let on_collision = || {
                let asked = || self.person.map(|person| person.on_collision(&name));
                self.request.on_collision.or_else(asked).unwrap_or(OnCollision::Stop)
            };
            let fault = match ReportFile::claim(claimant, &name, on_collision) {
                Ok(file) => return Ok(Ok(file)),
                Err(fault) => fault,
            };
            match (&fault, self.person) {
                (Fault::Unsafe(..), None) => return Err(Error::UnsafeOutput(fault)),
                (Fault::Unsafe(_, why), Some(person)) if asked < CAPS.output_path => {
                    asked += 1;
                    name = person
                        .ask(&format!("{name} {why}. Where should the report go?"))
                        .unwrap_or(name);
                }
                _ => return Ok(Err(self.blank().stopped(Status::NeedsUserDecision, fault).into())),
            }
        }
    }

    /// Fills in the comments that are in scope, and returns the item of each.
    fn collect<'p>(&self, inbox: Inbox<'p>, response: &mut Response) -> Vec<Item<'p>> {
        let (store, key, scope) =
            (self.poster.store, inbox.pull.id.to_string(), &self.request.scope);
        let received = inbox.received();
        let (mut numbers, unread) = match Numbers::load(store, &key) {
            Ok(numbers) => (numbers.unwrap_or_default(), None),
            Err(error) => (Numbers::default(), Some(error)),
        };
        collect::number(&received, &mut numbers.0);
        let unkept = numbers.save(store, &key).err().or(unread);
        response
            .risks
            .extend(unkept.map(|error| format!("Ids may differ from run to run: {error}.").into()));
        response.risks.extend(scope.mismatches(&received, inbox.pull));
        response.received = received.len();

        let number = |item: &Item| numbers.0.get(item.url()).copied().unwrap_or_default();
        let in_scope = received.into_iter().filter(|item| scope.holds(*item, inbox.pull));
        let items = in_scope.sorted_by_key(number).collect_vec();
        response.comments =
            items.iter().map(|item| inbox.consider(*item, format!("C{}", number(item)))).collect();
        items
    }

    /// The user's own replies, but for those that their threads hold already: the same command
    /// may be run again after a reviewer's next question has made a thread ready once more.
    fn own_replies(
        &self,
        inbox: Inbox,
        items: &[Item],
        response: &mut Response,
    ) -> Vec<&'a (String, Redacted)> {
        let mut unsent = self.request.replies.iter().collect_vec();
        for (it, item) in response.comments.iter_mut().zip(items) {
            unsent.retain(|(id, text)| {
                let is_live = *id == it.id && inbox.has_said(*item, text);
                it.risks
                    .extend(is_live.then(|| "Your reply is live, and is not sent again.".into()));
                !is_live
            });
        }
        unsent
    }
}

/// The user's own words take the place of a draft, where a reply can be posted at all.
fn reword(response: &mut Response, id: &str, text: &Redacted) {
    for it in response.comments.iter_mut().filter(|it| it.id == id) {
        if it.disposition == Disposition::SkippedAlreadyReplied {
            it.disposition = Disposition::FollowUpReady;
            (it.reason, it.unsent) = (Some("you have written another reply".into()), None);
        }
        if it.disposition.takes_a_reply() {
            (it.reply, it.is_own_reply, it.faults) = (Some(text.clone()), true, Vec::new());
        } else {
            it.risks.push(
                format!("Your reply is not posted: this is {}.", name_of(&it.disposition)).into(),
            );
        }
    }
}

/// Ends the run where the verifier fails it, or a decision is still open.
fn judged(response: Response) -> Response {
    let ids = |wanted: fn(&FeedbackItem) -> bool| {
        response.comments.iter().filter(|it| wanted(it)).map(|it| &it.id).join(", ")
    };
    let failed =
        verifier::verify(&response).into_iter().filter(|(_, result)| *result == CheckResult::Fail);
    let failed = failed.map(|(check, _)| name_of(&check)).join(", ");
    let (unsound, open) = (ids(|it| !it.faults.is_empty()), ids(|it| it.open_question().is_some()));
    if !failed.is_empty() {
        let message = format!(
            "{failed} failed for {unsound} after every repair; write the reply yourself with --reply ID=TEXT, or name a more capable model"
        );
        response.stopped(Status::VerifyFail, message)
    } else if !open.is_empty() {
        response.stopped(
            Status::NeedsUserDecision,
            format!("only you can decide {open}; answer with --decide ID=TEXT"),
        )
    } else {
        response
    }
}

/// Brings the report up to date. The envelope that is returned agrees with it, or says why not.
fn write(mut response: Response, file: &ReportFile) -> Response {
    response.checks = verifier::verify(&response);
    response.report = Some(file.name.clone());
    response.earlier = file.sent_before(&response);
    match file.write(&response) {
        Ok(()) => response,
        Err(fault) => {
            let is_users =
                matches!(fault, Fault::Taken(_) | Fault::Unsafe(..)) && response.approved.is_none();
            let status = if is_users { Status::NeedsUserDecision } else { Status::WriteError };
            Response { report: None, ..response }.stopped(status, fault)
        }
    }
}

#[test]
fn numbers_of_earlier_releases_open() {
    crate::support::state::open_sample::<Numbers>("comment-numbers");
}

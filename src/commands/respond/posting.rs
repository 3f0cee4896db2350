//! The preview, its approval, and the ledger. The report is synced after every outcome.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::options::{Error, MAX_ASKS, Respond};
use super::report_file::ReportFile;
use super::result::{
    Delivered, Delivery, FeedbackItem, PostingState, ReplyTarget, Response, Status,
};
use super::scope::Scope;
use crate::feedback::Unsent;
use crate::publish::{self, Approval, ApprovalError, Decision, Proposal, SavedPlan};
use crate::repo::change::{Capability, PullRequest, Thread};
use crate::report::marker::ThreadMarker;
use crate::report::{Cause, Plan, Posting, ThreadWrite, Write, WriteStatus};
use crate::support::redact::Redacted;
use crate::support::state::{Collection, Record};

/// A response that awaits `--approve`, with what earlier approvals have delivered.
#[derive(Serialize, Deserialize)]
struct Saved {
    response: Response,
    /// The flags that shaped it.
    scope: Scope,
    replies: Vec<(String, Redacted)>,
    decisions: Vec<(String, Redacted)>,
}

impl Record for Saved {
    const COLLECTION: Collection = Collection::Responses;
    const VERSION: u32 = 1;
}

impl SavedPlan for Saved {
    fn plan(&self) -> Option<&Plan> {
        self.response.plan.as_ref()
    }
}

struct Replies<'a> {
    respond: &'a Respond<'a>,
    pull: &'a PullRequest,
    file: &'a ReportFile<'a>,
    response: Response,
    /// The response as the report has it while the plan awaits approval.
    pending: Option<Response>,
    rewordings: usize,
}

impl Proposal for Replies<'_> {
    type Saved = Saved;
    type Edit = (String, Redacted);

    fn plan(&mut self) -> Result<Option<Saved>, publish::Error> {
        let (request, response) = (self.respond.request, &mut self.response);
        if response.replies().next().is_none() || self.rewordings > MAX_ASKS {
            return Ok(None);
        }
        let digest = response.plan.insert(plan(response, self.pull)?).digest();
        let next_step =
            format!("to post exactly these, run the same command with --approve {digest}");
        let pending = Response { posting: PostingState::PendingConfirmation, ..response.clone() };
        let pending = pending.stopped(
            Status::NeedsUserDecision,
            "the replies await your approval",
            &next_step,
        );
        response.report = self.pending.insert(self.file.sync(pending)).report.clone();
        // Without its report there is nothing to approve.
        Ok(response.report.is_some().then(|| Saved {
            response: response.clone(),
            scope: request.scope.clone(),
            replies: request.replies.clone(),
            decisions: request.decisions.clone(),
        }))
    }

    fn ask(&mut self, _: &Saved) -> Option<Decision<Self::Edit>> {
        match self.respond.request.declines {
            true => Some(Decision::No),
            false => Some(self.respond.person?.decide(self.pending.as_ref()?)),
        }
    }

    fn edit(&mut self, (id, text): Self::Edit) {
        self.response.reword(&id, &text);
        (self.pending, self.rewordings) = (None, self.rewordings + 1);
    }
}

impl Respond<'_> {
    pub(super) fn ask_and_post(
        &self,
        response: Response,
        pull: &PullRequest,
        file: &ReportFile,
    ) -> Response {
        let mut replies =
            Replies { respond: self, pull, file, response, pending: None, rewordings: 0 };
        let approval = self.poster.seek_approval(&mut replies);
        let Replies { response, pending, rewordings, .. } = replies;
        file.sync(match (approval, pending) {
            (Ok(Approval::Pending), Some(pending)) => return pending,
            (Ok(Approval::NothingToPost), Some(unreported)) => {
                return Response { posting: PostingState::NotPosted, plan: None, ..unreported };
            }
            (Ok(Approval::Given(saved, digest)), _) => self.post(saved, &digest),
            (Ok(Approval::Declined), _) => {
                Response { posting: PostingState::Cancelled, ..response }.stopped(
                    Status::Cancelled,
                    "you declined the replies",
                    "the drafts are in the report",
                )
            }
            (Ok(_), None) if rewordings > MAX_ASKS => Response { plan: None, ..response }.stopped(
                Status::NeedsUserDecision,
                "the replies were reworded too often for one run",
                "give them with --reply ID=TEXT",
            ),
            (Ok(_), None) => response,
            (Err(error), _) => not_posted(response, &error),
        })
    }

    /// Where the forge cannot reply, the report is all that is written, so there is nothing to approve.
    pub(super) fn report_unsent(
        &self,
        mut response: Response,
        pull: &PullRequest,
        file: &ReportFile,
    ) -> Response {
        let lack = pull.id.kind.lacks(Capability::Reply);
        let note = format!("{lack}, so nothing was posted: copy the replies from the report.");
        let is_due = |it: &FeedbackItem| it.finding.is_none() && it.drafted().is_some();
        response.risks.extend(response.comments.iter().any(is_due).then(|| note.into()));
        for it in response.comments.iter_mut().filter(|it| it.reply.is_some()) {
            it.delivery.reason = Some(lack.as_str().into());
        }
        let mut response = file.sync(response);
        // A reply counts as given only once the report holds it.
        let reported = response.replies().filter(|_| response.report.is_some());
        let replies = reported
            .filter_map(|(it, text)| Some((thread_of(it, pull)?, text.clone(), it.promises())));
        if let Err(error) = Unsent::keep(pull, self.poster.store, replies) {
            response.risks.push(format!("These replies will be drafted again: {error}.").into());
            return file.sync(response);
        }
        response
    }

    /// Posts a saved plan. It calls no model, and reads no code.
    pub fn approve(&self, digest: &str) -> Result<Response, Error> {
        let is_within = |given: &[_], saved: &[_]| given.iter().all(|flag| saved.contains(flag));
        let has_edits = |saved: &Saved| {
            is_within(&self.request.replies, &saved.replies)
                && is_within(&self.request.decisions, &saved.decisions)
        };
        let saved = match self.poster.saved_plan(digest, self.request.number, has_edits) {
            Err(ApprovalError::Publish(error)) => return Ok(not_posted(self.blank(), &error)),
            saved => saved.map_err(Error::Approval)?,
        };
        let (Response { report, model, .. }, scope) = (&saved.response, saved.scope.clone());
        Ok(match self.claim(report.as_deref().unwrap_or_default(), &scope, model.is_some())? {
            Ok(file) => file.sync(self.post(saved, digest)),
            Err(stopped) => *stopped,
        })
    }

    fn post(&self, mut saved: Saved, digest: &str) -> Response {
        let approved = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let Some(ledger) = self.poster.post(&saved, digest) else {
            let reason = "approval-mismatch: the replies are not those that were approved";
            let next_step = "run with --post alone to see them";
            return saved.response.stopped(Status::NeedsUserDecision, reason, next_step);
        };
        saved.response.approved = Some(approved);
        let ledger = match ledger {
            Ok(ledger) => ledger,
            Err(error) => return not_posted(saved.response, &error),
        };
        record(&mut saved.response, &ledger);
        // A rerun that cannot post at all must still name the replies that are live.
        let unsaved = saved.save(self.poster.store, digest).err();
        let unsaved = unsaved.map(|error| format!("This ledger was not kept: {error}.").into());
        saved.response.risks.extend(unsaved);
        with_posting_status(saved.response, &ledger, digest)
    }
}

/// A reply to each thread's first comment, and no other write.
fn plan(response: &Response, pull: &PullRequest) -> Result<Plan, publish::Error> {
    publish::ensure_postable(pull)?;
    let write = |(it, text): (&FeedbackItem, &Redacted)| {
        let thread = thread_of(it, pull)?;
        let body =
            ThreadMarker { promises: it.promises(), ..Default::default() }.sign_reply(thread, text);
        let on_behalf_of = response.responder.clone();
        let at = ThreadWrite { on_behalf_of, ..ThreadWrite::new(thread, &it.id, &it.topic) };
        Some(Write::Reply { at, body })
    };
    Ok(Plan::new(pull, response.replies().filter_map(write)))
}

fn thread_of<'a>(it: &FeedbackItem, pull: &'a PullRequest) -> Option<&'a Thread> {
    pull.threads.iter().find(|thread| it.target == ReplyTarget::ReviewCommentReply(thread.root.id))
}

fn record(response: &mut Response, ledger: &[Posting]) {
    let writes = response.plan.iter().flat_map(|plan| &plan.writes);
    for (at, posting) in writes.filter_map(Write::in_thread).zip(ledger) {
        if let Some(it) = response.comments.iter_mut().find(|it| it.id == at.finding) {
            it.delivery = delivery(posting);
        }
    }
}

fn with_posting_status(mut response: Response, ledger: &[Posting], digest: &str) -> Response {
    let is_live =
        |it: &&Posting| matches!(it.status, WriteStatus::Posted | WriteStatus::AlreadyPosted);
    let (live, total) = (ledger.iter().filter(is_live).count(), ledger.len());
    let failure = ledger.iter().find(|posting| posting.status == WriteStatus::Failed);
    let why = failure.and_then(|failure| failure.note.as_deref()).unwrap_or_default();
    let (rest, next_step) = match (live, failure) {
        (0, None) if ledger.iter().all(|posting| posting.cause.is_none()) => return response,
        (0, None) => {
            let reason = "nothing was posted, because someone has written in the thread since";
            let next_step = "run with --post alone to take that in";
            return response.stopped(Status::NeedsUserDecision, reason, next_step);
        }
        (0, Some(failure)) => {
            response.posting = PostingState::Failed;
            let problem = failure.problem.clone().unwrap_or_else(|| why.into());
            return response.stopped_by(status_for(failure.cause), &problem);
        }
        _ if live == total => return Response { posting: PostingState::Posted, ..response },
        (_, None) => ("the other threads had moved on".into(), "read those threads".into()),
        (_, Some(_)) => (
            format!("the next failed ({why})"),
            format!("--post --approve {digest} sends only the rest"),
        ),
    };
    let reason = format!("{live} of {total} replies are live, and {rest}");
    response.posting = PostingState::Partial;
    response.stopped(Status::PostError, &reason, &next_step)
}

fn delivery(Posting { url, status, note, cause, .. }: &Posting) -> Delivery {
    let (outcome, reason) = match (status, cause) {
        (WriteStatus::Posted, _) => (Delivered::Posted, None),
        (WriteStatus::AlreadyPosted, _) => {
            (Delivered::Posted, Some("already live, and not sent again"))
        }
        (WriteStatus::Skipped, _) => (Delivered::Skipped, Some("stale-thread")),
        (WriteStatus::NotAttempted, _) => {
            (Delivered::Skipped, Some("not attempted after a failure"))
        }
        (_, Some(Cause::Auth)) => (Delivered::Failed, Some("auth")),
        (_, Some(Cause::ReadBack)) => (Delivered::Failed, Some("read-back-failed")),
        (WriteStatus::Failed | WriteStatus::Refused, _) => (Delivered::Failed, Some("api-error")),
    };
    let detail = note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
    let is_sent = outcome == Delivered::Posted || *cause == Some(Cause::ReadBack);
    Delivery {
        outcome,
        reply_url: is_sent.then(|| url.clone()),
        reason: reason.map(|reason| format!("{reason}{detail}").into()),
    }
}

/// This run sent nothing. An earlier one may have.
fn not_posted(mut response: Response, error: &publish::Error) -> Response {
    let replies = response.comments.iter_mut().filter(|it| it.reply.is_some());
    let (live, unsent): (Vec<_>, Vec<_>) =
        replies.partition(|it| it.delivery.outcome == Delivered::Posted);
    let (is_any_live, is_any_unsent) = (!live.is_empty(), !unsent.is_empty());
    for it in unsent.into_iter().filter(|it| it.delivery.reply_url.is_none()) {
        it.delivery = Delivery { reason: Some(error.to_string().into()), ..Delivery::default() };
    }
    if is_any_live && is_any_unsent {
        return Response { posting: PostingState::Partial, ..response }
            .stopped_by(Status::PostError, &error.problem());
    } else if is_any_live {
        return Response { posting: PostingState::Posted, ..response };
    }
    let status = match error {
        publish::Error::NotOpen(_) => Status::NeedsUserDecision,
        _ => status_for(Some(error.cause())),
    };
    Response { posting: PostingState::Failed, ..response }.stopped_by(status, &error.problem())
}

fn status_for(cause: Option<Cause>) -> Status {
    if cause == Some(Cause::Auth) { Status::Auth } else { Status::PostError }
}

#[test]
fn responses_of_earlier_releases_open() {
    crate::support::state::open_sample::<Saved>("response");
}

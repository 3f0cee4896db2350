//! The published form of `respond`'s result.

use schemars::JsonSchema;
use serde::Serialize;

use super::result::{self, Delivered, Disposition, PostingState, Status};
use crate::feedback::{Classification, Confidence, Intent, Source};
use crate::report::render::json::{Plan, Task, Usage};
use crate::report::render::printable_json;
use crate::support::redact::Redacted;

pub fn response_json(response: &result::Response) -> String {
    printable_json(&serde_json::json!(Response::from(response)))
}

/// The result of `peerage respond`. Later releases may add fields.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "peerage response")]
struct Response<'a> {
    #[schemars(extend("const" = 1))]
    version: u8,
    status: Status,
    /// Why the status is not `PASS`.
    reason: Option<&'a str>,
    next_step: Option<&'a str>,
    /// The full id of the commit that the comments were weighed against.
    head: Option<&'a str>,
    /// The report's path. Null if none was written.
    report: Option<&'a str>,
    posting: PostingState,
    /// Null in the degraded mode.
    responder: Option<&'a str>,
    /// Those in scope.
    comments: Vec<Comment<'a>>,
    /// Limitations, scope mismatches and other risks that are no one comment's.
    risks: Vec<String>,
    /// The tasks that the host has yet to answer.
    tasks: Vec<Task<'a>>,
    usage: Usage,
    plan: Option<Plan<'a>>,
    /// A line for each comment that has a reply.
    ledger: Vec<Line<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Comment<'a> {
    id: &'a str,
    /// Of a thread, its first comment's.
    url: &'a str,
    author: Option<&'a str>,
    /// The finding's id, if it is one of the panel's.
    finding: Option<&'a str>,
    disposition: Disposition,
    /// `review-comment-reply:ROOT_ID`, or `requires-user-choice:` and what it is.
    target: String,
    /// Why it is skipped, or the warrant for a follow-up.
    reason: Option<&'a str>,
    /// Null if it was not assessed, as are the next three.
    classification: Option<Classification>,
    confidence: Option<Confidence>,
    intent: Option<Intent>,
    action: Option<&'a str>,
    /// Each a `path:line`, or a page as `URL (fetched YYYY-MM-DD)`.
    citations: Vec<String>,
    /// What `--decide` is to answer.
    question: Option<&'a str>,
    reply: Option<&'a str>,
    /// A reply that has no thread to go in, or that the forge cannot post. It is yours to post.
    unsent_reply: Option<&'a str>,
    risks: Vec<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Line<'a> {
    id: &'a str,
    target: String,
    outcome: Delivered,
    /// The reply's address.
    url: Option<&'a str>,
    reason: Option<&'a str>,
}

impl<'a> From<&'a result::Response> for Response<'a> {
    fn from(response: &'a result::Response) -> Self {
        let line = |(it, _): (&'a result::FeedbackItem, _)| Line {
            id: &it.id,
            target: it.target.to_string(),
            outcome: it.delivery.outcome,
            url: it.delivery.reply_url.as_deref(),
            reason: it.delivery.reason.as_deref(),
        };
        Self {
            version: 1,
            status: response.status,
            reason: response.stop.as_ref().map(|stop| stop.reason.as_str()),
            next_step: response.stop.as_ref().map(|stop| stop.next_step.as_str()),
            head: response.head.as_deref(),
            report: response.report.as_deref(),
            posting: response.posting,
            responder: response.responder.as_deref(),
            comments: response.comments.iter().map(Comment::from).collect(),
            risks: response.limits(),
            tasks: response.due.iter().map(Task::from).collect(),
            usage: response.usage.into(),
            plan: response.plan.as_ref().map(Plan::from),
            ledger: response.replies().map(line).collect(),
        }
    }
}

impl<'a> From<&'a result::FeedbackItem> for Comment<'a> {
    fn from(it: &'a result::FeedbackItem) -> Self {
        let assessment = it.assessment.as_ref();
        let citations =
            assessment.iter().flat_map(|it| &it.evidence).filter_map(|it| match &it.source {
                Source::Code { path, line, .. } => Some(format!("{path}:{line}")),
                Source::Page { url, fetched } => Some(format!("{url} (fetched {fetched})")),
                Source::Observation => None,
            });
        Self {
            id: &it.id,
            url: &it.url,
            author: it.author.as_deref(),
            finding: it.finding.as_deref(),
            disposition: it.disposition,
            target: it.target.to_string(),
            reason: it.reason.as_deref(),
            classification: assessment.map(|it| it.classification),
            confidence: assessment.map(|it| it.confidence),
            intent: assessment.map(|it| it.intent),
            action: assessment.map(|it| it.action.as_str()),
            citations: citations.collect(),
            question: it.open_question().map(Redacted::as_str),
            reply: it.reply.as_deref(),
            unsent_reply: it.unsent.as_deref(),
            risks: it.risks.iter().map(Redacted::as_str).collect(),
        }
    }
}

#[test]
fn the_published_schema_is_current() {
    crate::report::render::testing::published_schema::<Response>("response");
}

//! The result of `respond`. It is saved with its plan, so that the report can be synced after posting.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::feedback::{Assessment, Check, Classification, Intent};
use crate::report::{Plan, Usage, name_of};
use crate::support::problem::Problem;
use crate::support::redact::Redacted;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Response {
    pub status: Status,
    /// Why the status is not `PASS`, and what to do about it.
    pub stop: Option<Stop>,
    pub number: u64,
    pub url: String,
    pub head: Option<String>,
    /// The report's path, once it has been written and read back.
    pub report: Option<String>,
    /// Whether replies are to be posted after confirmation, or only drafted.
    pub is_posting: bool,
    pub posting: PostingState,
    /// When the replies were approved, in RFC 3339.
    pub approved: Option<String>,
    /// `None` in the degraded mode, where nobody's replies can be told for ours.
    pub responder: Option<String>,
    pub model: Option<String>,
    /// How many items were received, in scope or not.
    pub received: usize,
    /// What could not be read.
    pub limitations: Vec<Redacted>,
    /// Risks that are no one comment's, such as scope mismatches.
    pub risks: Vec<Redacted>,
    /// The project's policy on replies that a model wrote.
    pub policy: Option<String>,
    pub comments: Vec<FeedbackItem>,
    /// The verifier's checks.
    pub checks: Vec<(Check, CheckResult)>,
    pub plan: Option<Plan>,
    /// What the report that this one replaces knew to have been posted.
    #[serde(skip)]
    pub earlier: Vec<SentReply>,
    #[serde(skip)]
    pub due: Vec<(PathBuf, Option<Redacted>)>,
    #[serde(skip)]
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    #[default]
    Pass,
    Auth,
    NotFound,
    NoComments,
    NeedsUserDecision,
    ResponseError,
    VerifyFail,
    WriteError,
    PostError,
    Cancelled,
    #[serde(rename = "waiting")]
    Waiting,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stop {
    pub reason: Redacted,
    pub next_step: Redacted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PostingState {
    #[default]
    NotPosted,
    PendingConfirmation,
    Posted,
    Partial,
    Cancelled,
    Failed,
}

/// A thread, a review's summary, a comment in the conversation or a finding of the panel's, and what becomes of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FeedbackItem {
    /// `C1`, `C2` and so on.
    pub id: String,
    pub url: String,
    pub author: Option<String>,
    /// The finding's id, if it is one of the panel's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<String>,
    /// `path:line`. `None` in the conversation.
    pub location: Option<String>,
    pub topic: Redacted,
    pub target: ReplyTarget,
    pub disposition: Disposition,
    /// Why it is skipped, or the warrant for a follow-up.
    pub reason: Option<Redacted>,
    pub assessment: Option<Assessment>,
    /// What the verifier found wrong with the assessment, after every repair.
    pub faults: Vec<(Check, Redacted)>,
    /// Exactly as it would be posted, but for the hidden marker.
    pub reply: Option<Redacted>,
    pub is_own_reply: bool,
    /// A reply that only the user can post: one to the panel, or one that an earlier run left them.
    pub unsent: Option<Redacted>,
    pub risks: Vec<Redacted>,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReplyTarget {
    /// The only one that can be posted to: a thread, by its first comment.
    ReviewCommentReply(u64),
    ReviewSummary,
    IssueComment,
    UnsupportedReviewReply,
    UnresolvedMetadata,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Disposition {
    ReplyReady,
    FollowUpReady,
    SkippedResolved,
    SkippedAlreadyReplied,
    UnsupportedOrNeedsUserChoice,
}

/// A reply's line in the ledger.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    pub outcome: Delivered,
    pub reply_url: Option<String>,
    pub reason: Option<Redacted>,
}

/// What is worth keeping of a reply once its thread counts as answered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SentReply {
    /// The comment's.
    pub id: String,
    pub url: String,
    /// In RFC 3339.
    pub approved: String,
    /// The change that was planned with it.
    pub to_implement: Option<Redacted>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Delivered {
    #[default]
    NotPosted,
    Posted,
    Failed,
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum CheckResult {
    Pass,
    Fail,
    Flagged,
    NotApplicable,
}

impl Response {
    /// Ends the run.
    pub fn stopped(self, status: Status, reason: &str, next_step: &str) -> Self {
        let stop = Stop { reason: reason.into(), next_step: next_step.into() };
        Self { status, stop: Some(stop), ..self }
    }

    /// Ends the run with an error from elsewhere.
    pub fn stopped_by(self, status: Status, problem: &Problem) -> Self {
        let (reason, advice) = problem.parts();
        self.stopped(status, reason, advice.unwrap_or("run the same command again"))
    }

    /// The user's own words take the place of a draft, where a reply can be posted at all.
    pub fn reword(&mut self, id: &str, text: &Redacted) {
        for it in self.comments.iter_mut().filter(|it| it.id == id) {
            if it.disposition == Disposition::SkippedAlreadyReplied {
                it.disposition = Disposition::FollowUpReady;
                (it.reason, it.unsent) = (Some("you have written another reply".into()), None);
            }
            if it.disposition.takes_a_reply() {
                (it.reply, it.is_own_reply, it.faults) = (Some(text.clone()), true, Vec::new());
            } else {
                let risk =
                    format!("Your reply is not posted: this is {}.", name_of(&it.disposition));
                it.risks.push(risk.into());
            }
        }
    }

    /// What limits the whole response, a sentence each.
    pub fn limits(&self) -> Vec<String> {
        let notes = [
        (self.model.is_none() && !self.comments.is_empty()).then_some("Nothing was assessed: no model was named."),
        self.responder.is_none().then_some("Degraded identity: your own replies cannot be told from others', so none is drafted; name yourself with --as LOGIN."),
        self.comments.is_empty().then_some("No comment that you received is in scope."),
    ];
        let others = self.limitations.iter().chain(&self.risks).map(Redacted::as_str);
        let notes = notes.into_iter().flatten().filter(|_| self.head.is_some());
        notes.chain(others).map(str::to_owned).collect()
    }

    pub fn assessed(&self) -> impl Iterator<Item = (&FeedbackItem, &Assessment)> {
        self.comments.iter().filter_map(|it| Some((it, it.assessment.as_ref()?)))
    }

    pub fn with_intent(
        &self,
        intent: Intent,
    ) -> impl Iterator<Item = (&FeedbackItem, &Assessment)> {
        self.assessed().filter(move |(_, assessment)| assessment.intent == intent)
    }

    pub fn sent(&self) -> impl Iterator<Item = SentReply> {
        let posted = self.comments.iter().filter(|it| it.delivery.outcome == Delivered::Posted);
        posted.filter_map(|it| {
            let plan = it.assessment.as_ref().filter(|it| it.intent == Intent::Implement);
            Some(SentReply {
                id: it.id.clone(),
                url: it.delivery.reply_url.clone()?,
                approved: self.approved.clone()?,
                to_implement: plan.map(|it| it.action.clone()),
            })
        })
    }

    /// The comments that have a reply to post.
    pub fn replies(&self) -> impl Iterator<Item = (&FeedbackItem, &Redacted)> {
        self.comments.iter().filter_map(|it| Some((it, it.reply.as_ref()?)))
    }
}

impl FeedbackItem {
    pub fn is_to_assess(&self) -> bool {
        self.disposition.takes_a_reply() || self.finding.is_some()
    }

    /// Its reply, whoever is to post it.
    pub fn drafted(&self) -> Option<&Redacted> {
        self.reply.as_ref().or(self.unsent.as_ref())
    }

    /// Whether its draft says that a change will be made. What the user's own words say is unknown.
    pub fn promises(&self) -> bool {
        let plans_one = self.assessment.as_ref().is_some_and(|it| it.intent == Intent::Implement);
        plans_one && !self.is_own_reply
    }

    /// The question that only the user can answer, unless they have written the reply themselves.
    pub fn open_question(&self) -> Option<&Redacted> {
        let assessment = self.assessment.as_ref().filter(|_| !self.is_own_reply)?;
        assessment
            .question
            .as_ref()
            .filter(|_| assessment.classification == Classification::NeedsUserDecision)
    }
}

impl Disposition {
    pub fn takes_a_reply(self) -> bool {
        matches!(self, Self::ReplyReady | Self::FollowUpReady)
    }

    /// Whether a thread calls for another reply is a judgement, which the user may overrule.
    pub fn takes_own_reply(self) -> bool {
        self.takes_a_reply() || self == Self::SkippedAlreadyReplied
    }
}

impl Delivery {
    /// The number that ends the reply's address.
    pub fn reply_id(&self) -> Option<u64> {
        self.reply_url.as_ref()?.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    }
}

impl fmt::Display for ReplyTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ReviewCommentReply(root) => write!(f, "review-comment-reply:{root}"),
            other => write!(f, "requires-user-choice:{}", name_of(other)),
        }
    }
}

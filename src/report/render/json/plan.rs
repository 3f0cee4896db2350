//! The published form of a plan, and of what became of its writes.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{finding, report};

#[derive(Serialize, JsonSchema)]
pub struct Plan<'a> {
    /// What `--approve` takes.
    digest: String,
    /// In the order of sending. Empty when there is nothing new to say.
    writes: Vec<Write<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Write<'a> {
    /// `review`, `reply`, `reaction` or `resolution`.
    kind: &'static str,
    /// The first comment of the thread that it goes to. Null for a review.
    url: Option<&'a str>,
    /// The id that edits take. Null for a review.
    finding: Option<&'a str>,
    /// Of a review: `APPROVE`, `REQUEST_CHANGES` or `COMMENT`.
    verdict: Option<&'static str>,
    /// Exactly as it is posted.
    body: Option<&'a str>,
    /// A review's inline comments.
    comments: Vec<Comment<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Comment<'a> {
    path: &'a str,
    line: usize,
    end_line: usize,
    side: finding::Side,
    body: &'a str,
}

#[derive(Serialize, JsonSchema)]
pub struct Posting<'a> {
    /// As in a plan, or `comment`.
    kind: &'static str,
    /// The address of what was written, or else of what it was meant for.
    url: &'a str,
    outcome: Outcome,
    note: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Outcome {
    Posted,
    AlreadyThere,
    Skipped,
    Refused,
    Failed,
    NotAttempted,
}

impl<'a> From<&'a report::Plan> for Plan<'a> {
    fn from(plan: &'a report::Plan) -> Self {
        Self { digest: plan.digest(), writes: plan.writes.iter().map(Write::from).collect() }
    }
}

impl<'a> From<&'a report::Write> for Write<'a> {
    fn from(write: &'a report::Write) -> Self {
        let (body, review) = match write {
            report::Write::Review(review) => (Some(review.body.as_str()), Some(review)),
            report::Write::Reply { body, .. } => (Some(body.as_str()), None),
            report::Write::React(_) | report::Write::Resolve(_) => (None, None),
        };
        let comment = |it: &'a report::InlineComment| Comment {
            path: &it.path,
            line: it.start_line.unwrap_or(it.line),
            end_line: it.line,
            side: it.side,
            body: &it.body,
        };
        Self {
            kind: write.kind(),
            url: write.in_thread().map(|at| at.url.as_str()),
            finding: write.in_thread().map(|at| at.finding.as_str()),
            verdict: review.map(|review| review.verdict.name()),
            body,
            comments: review.iter().flat_map(|review| &review.comments).map(comment).collect(),
        }
    }
}

impl<'a> From<&'a report::Posting> for Posting<'a> {
    fn from(posting: &'a report::Posting) -> Self {
        let outcome = match posting.status {
            report::WriteStatus::Posted => Outcome::Posted,
            report::WriteStatus::AlreadyPosted => Outcome::AlreadyThere,
            report::WriteStatus::Skipped => Outcome::Skipped,
            report::WriteStatus::Refused => Outcome::Refused,
            report::WriteStatus::Failed => Outcome::Failed,
            report::WriteStatus::NotAttempted => Outcome::NotAttempted,
        };
        Self { kind: posting.kind, url: &posting.url, outcome, note: posting.note.as_deref() }
    }
}

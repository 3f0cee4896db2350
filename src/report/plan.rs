//! What is to be written to a forge, and what became of it.

use serde::{Deserialize, Serialize};

use crate::finding::Anchor;
use crate::repo::change::{PullId, PullRequest, Side, Thread};
use crate::support::problem::Problem;
use crate::support::redact::Redacted;
use crate::support::state::digest;

/// Exact writes, with their fallbacks. It holds no time, so the same review gives the same digest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub pull: PullId,
    pub account: String,
    pub head: String,
    /// In the order of sending.
    pub writes: Vec<Write>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Write {
    /// A thumbs-up on a thread's first comment.
    React(ThreadWrite),
    Reply {
        #[serde(flatten)]
        at: ThreadWrite,
        body: Redacted,
    },
    Resolve(ThreadWrite),
    Review(ReviewWrite),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadWrite {
    pub thread: String,
    /// The address of the thread's first comment.
    pub url: String,
    /// The id of the thread's last comment when the plan was made.
    pub after: u64,
    /// The finding or comment that it is for, which edits name it by.
    pub finding: String,
    /// Why, in a line.
    pub reason: Redacted,
    /// What the review's body says instead, if the forge refuses this write.
    pub if_refused: Option<Redacted>,
    /// The login that a reply speaks for. It would pass for their answer to whatever has been
    /// said since, so any new comment holds it back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_behalf_of: Option<String>,
    /// For a resolution, a digest of what others had written in the thread. A plan of version 1
    /// has none, and goes by `after` alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heard: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewWrite {
    /// If the forge allows this account no verdict, the same text is posted as a comment.
    pub verdict: Verdict,
    pub body: Redacted,
    pub comments: Vec<InlineComment>,
    /// The body with the comments moved into it, if the forge refuses one of their lines.
    pub body_if_unanchored: Option<Redacted>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Verdict {
    Approve,
    RequestChanges,
    Comment,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InlineComment {
    pub path: String,
    /// The first line of a range. It is less than `line`, and in the same hunk.
    pub start_line: Option<usize>,
    pub line: usize,
    pub side: Side,
    pub body: Redacted,
}

/// One line of the ledger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Posting {
    /// `comment`, `review`, `reply`, `reaction` or `resolution`.
    pub kind: &'static str,
    /// The address of what was written, or else of what it was meant for.
    pub url: String,
    pub status: WriteStatus,
    /// Why it was not posted, or how it differs from the plan.
    pub note: Option<Redacted>,
    /// `None` unless it failed, or was skipped and is still due.
    pub cause: Option<Cause>,
    /// The note in its parts, where a planned write failed.
    pub problem: Option<Problem>,
}

impl Posting {
    /// The panel's one write.
    pub fn comment(url: &str, status: WriteStatus, note: Option<&str>) -> Self {
        Self {
            kind: "comment",
            url: url.to_owned(),
            status,
            note: note.map(Into::into),
            cause: None,
            problem: None,
        }
    }

    /// Whether it was held back because someone has written in its thread.
    pub fn is_held_back(&self) -> bool {
        (self.status, self.cause) == (WriteStatus::Skipped, Some(Cause::Undecided))
    }

    pub fn has_failed(&self) -> bool {
        self.status == WriteStatus::Failed
    }
}

/// The kind of a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// There is no token, or it is bad, or it lacks a permission.
    Auth,
    /// It does not exist, or the token cannot see it.
    NotFound,
    /// The forge accepted a write, which could not then be seen.
    ReadBack,
    /// It is for the user to settle, and there is no terminal to ask them on.
    Undecided,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WriteStatus {
    Posted,
    /// An earlier run had posted it, or there was nothing to change.
    #[serde(rename = "Live")]
    AlreadyPosted,
    /// It is no longer called for.
    Skipped,
    /// The forge does not allow it, and its fallback was used.
    Refused,
    Failed,
    /// An earlier failure stopped the run.
    NotAttempted,
}

/// A reviewer's correction of a finding, which may be worth remembering.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewerCorrection {
    pub finding: String,
    pub rule: String,
    pub path: Option<String>,
    pub title: Redacted,
    pub body: Redacted,
    pub correction: Correction,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Correction {
    Dropped,
    /// A question, with the reviewer's own answer.
    Answered(Redacted),
    Downgraded,
    /// Substantially, to this text.
    Reworded(Redacted),
}

impl InlineComment {
    /// More than this bury a pull request.
    pub const MOST: usize = 50;

    pub fn at(anchor: &Anchor, body: Redacted) -> Self {
        let Anchor { path, line, end_line, side } = anchor.clone();
        Self { path, start_line: (line < end_line).then_some(line), line: end_line, side, body }
    }
}

impl ThreadWrite {
    pub fn new(thread: &Thread, finding: &str, reason: &str) -> Self {
        Self {
            thread: thread.id.clone(),
            url: thread.root.url.clone(),
            after: thread.last().id,
            finding: finding.to_owned(),
            reason: reason.into(),
            if_refused: None,
            on_behalf_of: None,
            heard: None,
        }
    }
}

impl Plan {
    pub fn new(pull: &PullRequest, writes: impl IntoIterator<Item = Write>) -> Self {
        let account = pull.viewer.as_ref().map(|viewer| viewer.login.clone()).unwrap_or_default();
        Self {
            pull: pull.id.clone(),
            account,
            head: pull.head.to_string(),
            writes: writes.into_iter().collect(),
        }
    }

    pub fn digest(&self) -> String {
        digest(&[&serde_json::to_string(self).unwrap_or_default()])[..16].to_owned()
    }

    pub fn review(&self) -> Option<&ReviewWrite> {
        self.writes.iter().find_map(|write| match write {
            Write::Review(review) => Some(review),
            _ => None,
        })
    }
}

impl Write {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::React(_) => "reaction",
            Self::Reply { .. } => "reply",
            Self::Resolve(_) => "resolution",
            Self::Review(_) => "review",
        }
    }

    pub fn in_thread(&self) -> Option<&ThreadWrite> {
        match self {
            Self::React(at) | Self::Reply { at, .. } | Self::Resolve(at) => Some(at),
            Self::Review(_) => None,
        }
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Approve => "APPROVE",
            Self::RequestChanges => "REQUEST_CHANGES",
            Self::Comment => "COMMENT",
        }
    }
}

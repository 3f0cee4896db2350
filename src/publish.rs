//! The only code that writes to a forge. A write is journalled, sent once, and read back.

mod answer;
mod approval;
mod comment;
mod journal;
mod once;
mod plan;
mod push;
mod review_request;
mod section;

pub use answer::{acknowledge, close_by_edit, post_answer};
pub use approval::{Approval, ApprovalError, Decision, Poster, Proposal, SavedPlan};
pub use comment::{CommentDraft, LiveComment, live_comment, upsert_comment};
pub use plan::{Approved, publish, publish_advice, resolution};
pub use push::{Destination, Pushed, push};
pub use review_request::request_review;
pub use section::upsert_section;

use crate::forge;
use crate::repo::change::{Account, PullRequest, PullState};
use crate::report::Cause;
use crate::support::problem::Problem;
use crate::support::redact::Redacted;
use crate::support::state;

/// Why nothing, or nothing more, may be posted.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.problem())]
pub enum Error {
    Forge(#[from] forge::Error),
    State(#[from] state::StateError),
    Busy,
    NotOpen(&'static str),
    HeadMoved,
    Overtaken,
    OtherAccount(String),
    UnknownAccount,
    NewerComment(String),
    NotShown,
    NoReviewer(&'static str, Redacted),
    NoRoom,
}

impl Error {
    pub fn problem(&self) -> Problem {
        match self {
            Self::Forge(error) => error.problem(),
            Self::State(error) => {
                error.problem().suffixed(", and nothing is posted without its record")
            }
            Self::Busy => Problem::new(
                "another run is posting to this pull request",
                "wait for it, then run the same command again",
            ),
            Self::NotOpen(state) => Problem::new(
                format!("the pull request is {state}, so nothing is posted"),
                "reopen it, or leave out --post to read the review here",
            ),
            Self::HeadMoved => Problem::new(
                "the pull request's head has moved since this was reviewed",
                "review it again, without --approve",
            ),
            Self::Overtaken => Problem::new(
                "another review has been posted since this was planned, and this could repeat it",
                "review again, without --approve",
            ),
            Self::OtherAccount(login) => Problem::new(
                format!("this was approved for the account {login}"),
                "use that account's token, or review again without --approve",
            ),
            Self::UnknownAccount => Problem::new(
                "the forge will not say whose token this is, so our own posts cannot be told from others' and nothing is posted",
                "use another token, or leave out --post",
            ),
            Self::NewerComment(what) => Problem::new(
                format!("a newer peerage wrote {what}, so it was left alone"),
                "upgrade peerage, or delete what it wrote",
            ),
            Self::NotShown => Problem::new(
                "the forge accepted the text but does not show it",
                "run the same command again",
            ),
            Self::NoReviewer(name, why) => Problem::new(
                format!("{name} could not be asked for a review ({why})"),
                "turn on its code review for this repository, or pass --reviewer none",
            ),
            Self::NoRoom => Problem::new(
                "the pull request's body leaves no room for our section",
                "shorten it, then run the same command again",
            ),
        }
    }

    pub fn cause(&self) -> Cause {
        match self {
            Self::Forge(error) => error.cause(),
            Self::OtherAccount(_) | Self::UnknownAccount => Cause::Auth,
            Self::NotShown => Cause::ReadBack,
            _ => Cause::Other,
        }
    }
}

/// The account that would post.
pub fn account(pull: &PullRequest) -> Result<&Account, Error> {
    pull.viewer.as_ref().ok_or(Error::UnknownAccount)
}

pub fn ensure_open(pull: &PullRequest) -> Result<(), Error> {
    match pull.state {
        PullState::Open => Ok(()),
        PullState::Closed => Err(Error::NotOpen("closed")),
        PullState::Merged => Err(Error::NotOpen("merged")),
    }
}

/// Finds out early what would stop a review or a reply.
pub fn ensure_postable(pull: &PullRequest) -> Result<(), Error> {
    ensure_open(pull)?;
    account(pull)?;
    pull.pending_review().map_or(Ok(()), |_| Err(forge::Error::PendingReview.into()))
}

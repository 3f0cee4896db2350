//! The only code that writes to a forge. A write is journalled, sent once, and read back.

mod comment;
mod copilot;
mod journal;
mod once;
mod plan;
mod push;
mod section;

pub use comment::{CommentDraft, LiveComment, live_comment, upsert_comment};
pub use copilot::request_copilot;
pub use plan::{Approved, publish, resolution};
pub use push::{Destination, Pushed, push};
pub use section::upsert_section;

use crate::forge;
use crate::repo::change::{Account, PullRequest, PullState};
use crate::report::Cause;
use crate::support::redact::Redacted;
use crate::support::state;

/// Why nothing, or nothing more, may be posted.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Forge(#[from] forge::Error),
    #[error("{0}, and nothing is posted without its record")]
    State(#[from] state::StateError),
    #[error(
        "another run is posting to this pull request; wait for it, then run the same command again"
    )]
    Busy,
    #[error(
        "the pull request is {0}, so nothing is posted; reopen it, or leave out --post to read the review here"
    )]
    NotOpen(&'static str),
    #[error(
        "the pull request's head has moved since this was reviewed; review it again, without --approve"
    )]
    HeadMoved,
    #[error(
        "another review has been posted since this was planned, and this could repeat it; review again, without --approve"
    )]
    Overtaken,
    #[error(
        "this was approved for the account {0}; use that account's token, or review again without --approve"
    )]
    OtherAccount(String),
    #[error(
        "the forge will not say whose token this is, so our own posts cannot be told from others' and nothing is posted; use another token, or leave out --post"
    )]
    UnknownAccount,
    #[error(
        "a newer peerage wrote {0}, so it was left alone; upgrade peerage, or delete what it wrote"
    )]
    NewerComment(String),
    #[error("the forge accepted the text but does not show it; run the same command again")]
    NotShown,
    #[error(
        "Copilot could not be asked for a review ({0}); turn on its code review for this repository, or pass --reviewer none"
    )]
    NoCopilot(Redacted),
    #[error(
        "the pull request's body leaves no room for our section; shorten it, then run the same command again"
    )]
    NoRoom,
}

impl Error {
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

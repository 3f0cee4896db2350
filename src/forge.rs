//! What we may read from a forge, and write to it.
//!
//! Reading, commenting and reviewing are separate traits, so a command gets only those it needs.
//! Nothing here can merge. A handle is for one repository, and wire types stay inside.
//! [`Forges`] finds a [`Login`], which opens a handle on any forge, and
//! [`Commits`] reads a pull request with its code.

mod access;
mod account;
#[cfg(feature = "full")]
mod app;
mod commits;
mod forges;
mod gitea;
mod github;
mod gitlab;
mod log;
mod login;
mod recent;
mod reply;
mod rest;
mod site;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod time;
mod transport;
#[cfg(feature = "full")]
pub mod webhook;

pub use access::Access;
pub use account::account;
#[cfg(feature = "full")]
pub use app::App;
pub use commits::{Commits, Place, ReadError, UserRemote};
pub use forges::{Forges, SignInError};
pub use login::Login;
pub use site::{Repository, Site};
pub use transport::RetryPolicy;

use crate::repo::change::{Capability, Check, ForgeKind, PastRemark, PullRequest, Thread};
use crate::repo::git::Oid;
use crate::report::{Cause, InlineComment, Verdict};
use crate::support::problem::Problem;
use crate::support::redact::Redacted;

/// The most that a comment or a review's body may hold, its marker included.
pub const MAX_BODY_BYTES: usize = 65_536;

pub trait Reader: Send + Sync {
    /// The whole pull request, with every list read to its end, or an error.
    fn pull(&self, number: u64) -> Result<PullRequest, Error>;

    /// The same, but if only the threads are out of reach they are rebuilt from their comments,
    /// and `limitations` says so. Every list is still read to its end.
    fn pull_best_effort(&self, number: u64) -> Result<PullRequest, Error> {
        self.pull(number)
    }

    /// One thread as it is now, with all its comments. `None` if it is gone.
    fn thread(&self, id: &str) -> Result<Option<Thread>, Error>;

    /// The checks at `commit`, in order of name: the newest status of each name, the newest run of
    /// each name, workflow and event, and each workflow that is held up before its first job.
    fn checks(&self, commit: &Oid) -> Result<Vec<Check>, Error>;

    /// The names of the checks that protection and rulesets require on `branch`, as far as the
    /// token may know.
    fn required_checks(&self, branch: &str) -> Result<Vec<String>, Error>;

    /// A check's output, its annotations and its log up to the last error, in 16 KiB at most. It
    /// says what could not be had.
    fn failure_log(&self, check: &Check) -> Redacted;

    /// Whether `login` may push here. GitHub tells that only to those who may push themselves:
    /// the author of a fork's pull request usually gets [`Error::Forbidden`].
    fn can_write(&self, login: &str) -> Result<bool, Error>;

    /// The repository that this one is a fork of.
    fn parent(&self) -> Result<Option<Repository>, Error>;

    /// The open pull requests from a branch in the repository of `owner`, newest first.
    fn pulls_from(&self, owner: &str, branch: &str) -> Result<Vec<OpenPull>, Error>;

    /// The numbers and titles of the 100 open pull requests that were last updated.
    fn open_pulls(&self) -> Result<Vec<(u64, Redacted)>, Error>;

    /// What reviewers said about `paths` on recently merged pull requests.
    fn past_remarks(&self, paths: &[&str]) -> Result<Vec<PastRemark>, Error>;
}

/// Keeps a comment in the conversation. Those that create or edit return its address.
pub trait Commenter: Reader {
    fn create_comment(&self, pull: u64, body: &Redacted) -> Result<String, Error>;
    fn edit_comment(&self, pull: u64, comment: u64, body: &Redacted) -> Result<String, Error>;
    fn delete_comment(&self, pull: u64, comment: u64) -> Result<(), Error>;
}

/// Takes part in threads. `reply` returns the reply's address.
pub trait Participant: Reader {
    fn reply(&self, pull: u64, root: u64, body: &Redacted) -> Result<String, Error>;
    /// To give the same reaction again changes nothing.
    fn react(&self, pull: u64, comment: CommentId, reaction: Reaction) -> Result<(), Error>;
    fn resolve(&self, thread: &str) -> Result<(), Error>;
}

/// Submits reviews, with a verdict, and returns their addresses.
pub trait Reviewer: Participant {
    /// It may take several writes, of which the body is the last. If it breaks off, the same call
    /// makes only those that are missing.
    fn submit_review(&self, pull: u64, review: &Submission) -> Result<String, Error>;
}

/// All that the panel may do. It has no way to name a verdict.
pub trait Advisor: Commenter + Participant {
    fn comment_on_lines(
        &self,
        pull: u64,
        commit: &str,
        body: &Redacted,
        comments: &[InlineComment],
    ) -> Result<String, Error>;
}

impl<T: Commenter + Reviewer> Advisor for T {
    fn comment_on_lines(
        &self,
        pull: u64,
        commit: &str,
        body: &Redacted,
        comments: &[InlineComment],
    ) -> Result<String, Error> {
        self.submit_review(pull, &Submission { commit, verdict: Verdict::Comment, body, comments })
    }
}

/// What a pull request's author does: asks for a review, and edits its body.
pub trait AuthorActions: Reviewer {
    /// Asks the forge's built-in reviewer, and removes no other. It can succeed and yet request nobody.
    fn request_review(&self, _pull: u64, _way: RequestWay) -> Result<(), Error> {
        Err(Error::NotFound("a built-in reviewer".into()))
    }

    fn body(&self, pull: u64) -> Result<RawBody, Error>;
    fn edit_body(&self, pull: u64, body: &RawBody) -> Result<(), Error>;
}

pub trait Forge: Advisor + AuthorActions {}

impl<T: Commenter + AuthorActions> Forge for T {}

/// GitHub numbers the two kinds apart.
#[derive(Clone, Copy)]
pub enum CommentId {
    InConversation(u64),
    InThread(u64),
}

#[derive(Clone, Copy, serde::Serialize)]
pub enum Reaction {
    #[serde(rename = "+1")]
    ThumbsUp,
    #[serde(rename = "eyes")]
    Eyes,
}

pub struct OpenPull {
    pub number: u64,
    pub head: String,
}

/// The ways to request a review. Neither works everywhere.
#[derive(Clone, Copy)]
pub enum RequestWay {
    Usual,
    Fallback,
}

/// A pull request's body as its author wrote it, secrets and all. It is only for writing back.
pub struct RawBody(pub String);

/// It has neither `Debug` nor `Display`, so it cannot slip into a message.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    pub fn new(secret: String) -> Self {
        Self(secret)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

pub struct Submission<'a> {
    pub commit: &'a str,
    pub verdict: Verdict,
    pub body: &'a Redacted,
    pub comments: &'a [InlineComment],
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.problem())]
pub enum Error {
    BadToken(ForgeKind),
    /// With the forge's message, and the permissions that it says are needed.
    Forbidden(Redacted),
    /// The same for a commit's checks, which no permission to write would open.
    ChecksForbidden(Redacted),
    NotFound(Redacted),
    RateLimited(Redacted),
    PendingReview,
    /// This account may only comment: it wrote the pull request, or it is a workflow's.
    VerdictRefused(Redacted),
    /// It does not say which comment.
    BadAnchor(Redacted),
    /// A write ended in a 5xx or a lost reply, and may have been applied. It was not retried.
    Uncertain(Redacted),
    /// A read that kept failing, or came back in part.
    Incomplete(Redacted),
    Unreachable {
        kind: ForgeKind,
        message: Redacted,
    },
    /// Commands check the [`Capability`] first, so they never see this.
    Unsupported(ForgeKind, Capability),
    Other(Redacted),
}

fn renewal_advice(kind: ForgeKind) -> &'static str {
    match kind {
        ForgeKind::GitHub => "set a new GH_TOKEN or run `gh auth login`",
        ForgeKind::Gitea => "set a new GITEA_TOKEN",
        ForgeKind::GitLab => "set a new GITLAB_TOKEN or run `glab auth login`",
    }
}

fn address_variable(kind: ForgeKind) -> &'static str {
    match kind {
        ForgeKind::GitHub => "GITHUB_API_URL",
        ForgeKind::Gitea => "GITEA_SERVER_URL",
        ForgeKind::GitLab => "GITLAB_SERVER_URL",
    }
}

impl Error {
    pub fn problem(&self) -> Problem {
        match self {
            Self::BadToken(kind) => Problem::new(
                "the forge refused the token",
                format!("it may have expired, so {}", renewal_advice(*kind)),
            ),
            Self::Forbidden(why) => Problem::new(
                format!("the token may not do this ({why})"),
                "give it write access to pull requests",
            ),
            Self::ChecksForbidden(why) => Problem::new(
                format!("the token may not read the commit's checks ({why})"),
                "a fine-grained token cannot read check runs, so use `gh auth login` or a classic token with the `repo` scope; a workflow's or an app's token needs `checks: read` and `statuses: read`",
            ),
            Self::NotFound(what) => Problem::new(
                format!("{what} was not found, or the token cannot see it"),
                "check the name, and the token's access",
            ),
            Self::RateLimited(when) => Problem::new(
                "the forge's rate limit is used up",
                format!("run the same command again {when}"),
            ),
            Self::PendingReview => Problem::new(
                "you have a pending review on this pull request, and the forge allows nothing beside it",
                "submit or discard it there, then run the same command again",
            ),
            Self::VerdictRefused(why) => Problem::new(
                format!("the forge allows this account no verdict here ({why})"),
                "post with --as-comment",
            ),
            Self::BadAnchor(why) => format!("the forge refused a comment's line ({why})").into(),
            Self::Uncertain(why) => Problem::new(
                format!("the forge gave no clear answer ({why})"),
                "run the same command again, which posts nothing twice",
            ),
            Self::Incomplete(why) => Problem::new(
                format!("the forge gave no complete answer ({why})"),
                "run the same command again later",
            ),
            Self::Unreachable { kind, message } => Problem::new(
                format!("cannot reach the forge ({message})"),
                format!("check the network and {}", address_variable(*kind)),
            ),
            Self::Unsupported(kind, capability) => {
                Problem::new(kind.lacks(*capability), "do that on its pages")
            }
            Self::Other(message) => format!("the forge answered: {message}").into(),
        }
    }

    pub fn cause(&self) -> Cause {
        match self {
            Self::BadToken(_) | Self::Forbidden(_) | Self::ChecksForbidden(_) => Cause::Auth,
            Self::NotFound(_) => Cause::NotFound,
            _ => Cause::Other,
        }
    }
}

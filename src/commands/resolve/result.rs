//! The result of `resolve`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::report::Usage;
use crate::support::redact::Redacted;

#[derive(Clone, Debug)]
pub struct Resolution {
    pub pull: String,
    pub url: String,
    pub status: Readiness,
    /// Why it is not ready, and what to do.
    pub reason: Option<Redacted>,
    /// The branch's tip and the base's, as they were last fetched.
    pub head: String,
    pub base: String,
    /// When that was, in RFC 3339.
    pub observed: String,
    pub cycles: usize,
    pub items: Vec<Settled>,
    /// Each gate, and whether it passed on our tip. `None` if it has not run there.
    pub gates: Vec<(Redacted, Option<bool>)>,
    /// The head's checks at the last look.
    pub checks: Vec<(Redacted, CheckStatus)>,
    /// Copilot's review of the head. `None` if none is wanted, or there was no look.
    pub review: Option<ReviewStatus>,
    pub advisories: Vec<Advisory>,
    /// What became of the user's checkout, of unpushed work, and the like.
    pub notes: Vec<Redacted>,
    /// The pull requests that come after this one.
    pub queued: Vec<String>,
    pub due: Vec<(PathBuf, Option<Redacted>)>,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Readiness {
    Ready,
    Blocked,
    Timeout,
    CycleCap,
    Merged,
    Closed,
    /// The host's answers are due.
    Waiting,
    /// Something broke. The same command resumes.
    Failed,
    DryRun,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CheckStatus {
    Passed,
    Failed,
    Pending,
    AwaitingApproval,
    /// It is required, and has not registered.
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReviewStatus {
    NotRequested,
    Requested,
    Completed,
    /// The reviewer said only that it could not review.
    Refused,
}

/// One request, and what became of it.
#[derive(Clone, Debug)]
pub struct Settled {
    pub id: String,
    pub title: Redacted,
    pub url: Option<String>,
    pub outcome: Settlement,
    pub detail: Redacted,
    pub commit: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Settlement {
    ToFix,
    ToAnswer,
    ToDefer,
    /// Its fix is not yet pushed and green.
    Committed,
    Fixed,
    Explained,
    AlreadyHandled,
    Deferred,
    Waived,
    Blocked,
}

/// Something that a person should look at, though it does not block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Advisory {
    /// The address of the review or comment that it comes from.
    pub url: String,
    pub text: Redacted,
}

//! The result of `resolve`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Usage;
use crate::redact::Redacted;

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

/// Something that a review says a person should look at, though it alleges no defect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Advisory {
    /// The review's address.
    pub url: String,
    pub text: Redacted,
}

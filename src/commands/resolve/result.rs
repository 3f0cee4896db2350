//! The result of `resolve`. Its doc comments are published in docs/schema/resolution.json.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::gate::{Gate, GateRun};
use crate::report::Usage;
use crate::report::render::json;
use crate::support::redact::Redacted;

/// The result of `peerage resolve`, for the pull request that it stopped at. Later releases may add fields.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(title = "peerage resolution")]
pub struct Resolution {
    #[schemars(extend("const" = 1))]
    pub version: u8,
    #[serde(skip)]
    pub pull: String,
    pub status: Readiness,
    /// Why it is not ready, and what to do.
    pub reason: Option<Redacted>,
    pub url: String,
    /// The full id of the branch's tip, as last fetched.
    pub head: String,
    /// The full id of the base's tip, as last fetched.
    pub base: String,
    /// When they were fetched, in RFC 3339.
    pub observed: String,
    /// How many heads we have pushed.
    pub cycles: usize,
    pub items: Vec<ItemResult>,
    /// The commands that install what the gates need.
    pub setup: Vec<GateResult>,
    pub gates: Vec<GateResult>,
    /// The head's checks at the last look.
    pub checks: Vec<CheckResult>,
    /// The review of the head that `--reviewer` asks for. Null if none is wanted, or the run ended before its first look.
    pub review: Option<ReviewStatus>,
    #[serde(skip)]
    pub reviewer: &'static str,
    pub advisories: Vec<Advisory>,
    pub notes: Vec<Redacted>,
    /// Those of the notes that say what people must still do before a ready pull request is merged.
    pub awaited: Vec<Redacted>,
    /// The pull requests that come after this one, as they were named.
    pub queued: Vec<String>,
    /// The tasks that the host has yet to answer.
    #[serde(rename = "tasks", serialize_with = "tasks")]
    #[schemars(with = "Vec<json::Task<'static>>")]
    pub due: Vec<(PathBuf, Option<Redacted>)>,
    #[serde(serialize_with = "usage")]
    #[schemars(with = "json::Usage")]
    pub usage: Usage,
}

fn tasks<S: Serializer>(due: &[(PathBuf, Option<Redacted>)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(due.iter().map(json::Task::from))
}

fn usage<S: Serializer>(usage: &Usage, to: S) -> Result<S::Ok, S::Error> {
    json::Usage::from(*usage).serialize(to)
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Item")]
pub struct ItemResult {
    /// What `--waive` and `--add ID=TEXT` take.
    pub id: String,
    pub title: Redacted,
    pub url: Option<String>,
    pub outcome: ItemOutcome,
    pub detail: Redacted,
    pub commit: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Gate")]
pub struct GateResult {
    pub command: Redacted,
    /// Null if it has not run on our tip.
    pub passed: Option<bool>,
    /// The first failure and the end of what it printed. Null unless it failed.
    pub output: Option<Redacted>,
}

impl GateResult {
    pub(super) fn of(gate: &Gate, run: Option<&GateRun>) -> Self {
        Self {
            command: gate.command.as_str().into(),
            passed: run.map(|run| run.passed),
            output: run.filter(|run| !run.passed).map(|run| run.output.clone()),
        }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Check")]
pub struct CheckResult {
    pub name: Redacted,
    pub status: CheckStatus,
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
    /// `--abort` has ended it.
    Aborted,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "Settlement")]
pub enum ItemOutcome {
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

//! The published form of `resolve`'s result.

use schemars::JsonSchema;
use serde::Serialize;

use super::result::{self, Advisory, CheckStatus, Readiness, ReviewStatus, Settlement};
use crate::report::render::json::{Task, Usage};
use crate::report::render::printable_json;
use crate::support::redact::Redacted;

pub fn resolution_json(resolution: &result::Resolution) -> String {
    printable_json(&serde_json::json!(Resolution::from(resolution)))
}

/// The result of `peerage resolve`, for the pull request that it stopped at. Later releases may add fields.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "peerage resolution")]
struct Resolution<'a> {
    #[schemars(extend("const" = 1))]
    version: u8,
    status: Readiness,
    /// Why it is not ready, and what to do.
    reason: Option<&'a str>,
    url: &'a str,
    /// The full id of the branch's tip, as last fetched.
    head: &'a str,
    /// The full id of the base's tip, as last fetched.
    base: &'a str,
    /// When they were fetched, in RFC 3339.
    observed: &'a str,
    /// How many heads we have pushed.
    cycles: usize,
    items: Vec<Item<'a>>,
    gates: Vec<Gate<'a>>,
    /// The head's checks at the last look.
    checks: Vec<Check<'a>>,
    /// Copilot's review of the head. Null if none is wanted, or the run ended before its first look.
    review: Option<ReviewStatus>,
    advisories: &'a [Advisory],
    notes: &'a [Redacted],
    /// The pull requests that come after this one, as they were named.
    queued: &'a [String],
    /// The tasks that the host has yet to answer.
    tasks: Vec<Task<'a>>,
    usage: Usage,
}

#[derive(Serialize, JsonSchema)]
struct Item<'a> {
    /// What `--waive` and `--add ID=TEXT` take.
    id: &'a str,
    title: &'a str,
    url: Option<&'a str>,
    outcome: Settlement,
    detail: &'a str,
    commit: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Gate<'a> {
    command: &'a str,
    /// Null if it has not run on our tip.
    passed: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Check<'a> {
    name: &'a str,
    status: CheckStatus,
}

impl<'a> From<&'a result::Resolution> for Resolution<'a> {
    fn from(it: &'a result::Resolution) -> Self {
        let item = |item: &'a result::Settled| Item {
            id: &item.id,
            title: &item.title,
            url: item.url.as_deref(),
            outcome: item.outcome,
            detail: &item.detail,
            commit: item.commit.as_deref(),
        };
        Self {
            version: 1,
            status: it.status,
            reason: it.reason.as_deref(),
            url: &it.url,
            head: &it.head,
            base: &it.base,
            observed: &it.observed,
            cycles: it.cycles,
            items: it.items.iter().map(item).collect(),
            gates: it
                .gates
                .iter()
                .map(|(command, passed)| Gate { command, passed: *passed })
                .collect(),
            checks: it
                .checks
                .iter()
                .map(|(name, status)| Check { name, status: *status })
                .collect(),
            review: it.review,
            advisories: &it.advisories,
            notes: &it.notes,
            queued: &it.queued,
            tasks: it.due.iter().map(Task::from).collect(),
            usage: it.usage.into(),
        }
    }
}

#[test]
fn the_published_schema_is_current() {
    crate::report::render::testing::published_schema::<Resolution>("resolution");
}

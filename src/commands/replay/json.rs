//! The published form of `replay`'s result.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::result;
use crate::report::render::json::Finding;
use crate::report::render::printable_json;
use crate::support::redact::Redacted;

pub fn replay_json(replay: &result::Replay) -> String {
    printable_json(&serde_json::json!(Replay::from(replay)))
}

/// The result of `peerage replay`. Later releases may add fields.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "peerage replay")]
struct Replay<'a> {
    #[schemars(extend("const" = 1))]
    version: u8,
    /// Whether every change was checked in full.
    complete: bool,
    totals: Totals,
    /// Those that fired, and then those that did not.
    rules: Vec<Rule<'a>>,
    /// Newest first.
    changes: Vec<Change<'a>>,
    obstacles: &'a [Redacted],
}

/// Counts of changes.
#[derive(Serialize, JsonSchema)]
struct Totals {
    changes: usize,
    /// With a blocking finding, size remarks apart.
    blocked: usize,
    /// With any finding, size remarks apart.
    with_findings: usize,
    too_large: usize,
}

#[derive(Default, Serialize, JsonSchema)]
struct Rule<'a> {
    id: &'a str,
    /// How many changes it fired on.
    changes: usize,
    /// How many of those it would have blocked.
    blocked: usize,
    findings: usize,
}

#[derive(Serialize, JsonSchema)]
struct Change<'a> {
    /// The full id of the commit that landed it.
    commit: &'a str,
    title: &'a str,
    findings: Vec<Finding<'a>>,
    /// Why some or all of it went unchecked.
    failures: &'a [Redacted],
}

impl<'a> From<&'a result::Replay> for Replay<'a> {
    fn from(replay: &'a result::Replay) -> Self {
        let fired = replay.hits().into_iter().map(|it| Rule {
            id: it.rule,
            changes: it.changes(),
            blocked: it.blocked(),
            findings: it.findings.len(),
        });
        let unfired = replay.unfired_rules().map(|id| Rule { id, ..Rule::default() });
        let change = |it: &'a result::ReplayedChange| Change {
            commit: it.commit.as_str(),
            title: &it.title,
            findings: it.findings.iter().map_into().collect(),
            failures: &it.failures,
        };
        Self {
            version: 1,
            complete: replay.is_complete(),
            totals: Totals {
                changes: replay.changes.len(),
                blocked: replay.blocked(),
                with_findings: replay.with_findings(),
                too_large: replay.too_large(),
            },
            rules: fired.chain(unfired).collect(),
            changes: replay.changes.iter().map(change).collect(),
            obstacles: &replay.obstacles,
        }
    }
}

#[test]
fn the_published_schema_is_current() {
    crate::report::render::testing::published_schema::<Replay>("replay");
}

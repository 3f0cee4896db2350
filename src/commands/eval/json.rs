//! The published form of `eval`'s results.

pub mod pooling;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::result::{self, CaseKind, CaseState, DueTask, Stage, Totals};
use crate::report::render::json::{Status, Task, Usage};
use crate::report::render::printable_json;

/// The result of `peerage eval`. Later releases may add fields.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "peerage evaluation")]
struct Evaluation<'a> {
    #[schemars(extend("const" = 1))]
    version: u8,
    status: Status,
    totals: Totals,
    /// The same for each lens or step by itself. A finding that several raised counts for each.
    lenses: BTreeMap<&'a str, Totals>,
    #[serde(flatten)]
    run: &'a result::Evaluation,
    tasks: Vec<CaseTask<'a>>,
    /// What this run asked of the model, the judge's calls included.
    usage: Usage,
}

#[derive(Serialize, JsonSchema)]
pub struct CaseTask<'a> {
    /// An index into `cases`. Do not tell it to whoever answers.
    case: usize,
    /// The name of that case.
    name: &'a str,
    kind: CaseKind,
    stage: Stage,
    #[serde(flatten)]
    task: Task<'a>,
}

impl<'a> From<&'a DueTask> for CaseTask<'a> {
    fn from(DueTask { case, name, kind, stage, task }: &'a DueTask) -> Self {
        Self { case: *case, name, kind: *kind, stage: *stage, task: task.into() }
    }
}

pub fn evaluation_json(run: &result::Evaluation) -> String {
    printable_json(&json!(Evaluation {
        version: 1,
        status: Status::of(run.has(CaseState::Failed), run.has(CaseState::Waiting)),
        totals: run.totals(),
        lenses: run.by_lens(),
        run,
        tasks: run.due.iter().map(CaseTask::from).collect(),
        usage: run.usage.into(),
    }))
}

pub fn comparison_json(comparison: &result::Comparison) -> String {
    let (gained, lost) = comparison.gained_and_lost();
    printable_json(&json!({
        "version": 1,
        "cases": comparison.before.cases.len(),
        "left_out": comparison.left_out,
        "before": comparison.before.totals(),
        "after": comparison.after.totals(),
        "gained": gained,
        "lost": lost,
        "chance": comparison.chance(),
    }))
}

#[test]
fn the_published_schema_is_current() {
    crate::report::render::testing::published_schema::<Evaluation>("evaluation");
}

//! The published form of `eval`'s results.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::pool_result::{self, ArmTotals, JudgedFinding, PooledCase};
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
struct CaseTask<'a> {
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

/// The result of `peerage eval --pool`. Later releases may add fields.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "peerage pooled evaluation")]
struct Pooling<'a> {
    #[schemars(extend("const" = 1))]
    version: u8,
    status: Status,
    /// The model that judged.
    judge: &'a str,
    arms: Vec<Arm<'a>>,
    cases: Vec<Case<'a>>,
    /// The cases that only some of the arms scored.
    left_out: &'a [String],
    tasks: Vec<CaseTask<'a>>,
    /// What this run asked of the judge.
    usage: Usage,
}

#[derive(Serialize, JsonSchema)]
struct Arm<'a> {
    /// That of its file.
    name: &'a str,
    model: &'a str,
    reviewer: &'a str,
    /// Over the cases that were judged.
    totals: ArmTotals,
}

#[derive(Serialize, JsonSchema)]
struct Case<'a> {
    name: &'a str,
    kind: CaseKind,
    /// Only a case that is `scored` was judged, and counts towards the totals.
    state: CaseState,
    /// Why it failed.
    reason: Option<&'a str>,
    /// Added and removed, without lock files, generated files and data.
    lines: usize,
    /// The root causes of the real defects that any arm found.
    pool: Vec<&'a str>,
    /// Empty unless it was judged.
    arms: Vec<Review<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Review<'a> {
    name: &'a str,
    totals: ArmTotals,
    /// The root causes in `pool` that it did not find.
    missed: Vec<&'a str>,
    findings: &'a [JudgedFinding],
}

pub fn pooling_json(run: &pool_result::Pooling) -> String {
    let arms = run.arms.iter().enumerate().map(|(index, arm)| Arm {
        name: &arm.name,
        model: &arm.run.model,
        reviewer: &arm.run.reviewer,
        totals: ArmTotals::of(index, &run.cases),
    });
    printable_json(&json!(Pooling {
        version: 1,
        status: Status::of(run.has(CaseState::Failed), run.has(CaseState::Waiting)),
        judge: &run.judge,
        arms: arms.collect(),
        cases: run.cases.iter().map(|case| Case::of(case, &run.arms)).collect(),
        left_out: &run.left_out,
        tasks: run.due.iter().map(CaseTask::from).collect(),
        usage: run.usage.into(),
    }))
}

impl<'a> Case<'a> {
    fn of(case: &'a PooledCase, arms: &'a [pool_result::Arm]) -> Self {
        let cause = |defect: &'a JudgedFinding| -> &'a str { &defect.ruling.root_cause };
        let arms = arms.iter().zip(&case.reviews).enumerate().map(|(index, (arm, own))| Review {
            name: &arm.name,
            totals: ArmTotals::of(index, std::slice::from_ref(case)),
            missed: case.pool().filter(|defect| !own.has_found(defect)).map(cause).collect(),
            findings: &own.findings,
        });
        Self {
            name: &case.name,
            kind: case.kind,
            state: case.state,
            reason: case.reason.as_deref(),
            lines: case.lines,
            pool: case.pool().map(cause).collect(),
            arms: arms.collect(),
        }
    }
}

#[test]
fn the_published_schemas_are_current() {
    crate::report::render::testing::published_schema::<Evaluation>("evaluation");
    crate::report::render::testing::published_schema::<Pooling>("pool");
}

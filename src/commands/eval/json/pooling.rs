//! The published form of the result of `eval --pool`.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::CaseTask;
use crate::commands::eval::result::pooling::{self, ArmTotals, JudgedFinding, PooledCase};
use crate::commands::eval::result::{CaseKind, CaseState};
use crate::report::render::json::{Status, Usage};
use crate::report::render::printable_json;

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

pub fn pooling_json(run: &pooling::Pooling) -> String {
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
    fn of(case: &'a PooledCase, arms: &'a [pooling::Arm]) -> Self {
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
fn the_published_schema_is_current() {
    crate::report::render::testing::published_schema::<Pooling>("pool");
}

//! The result of `eval --pool`, and the arithmetic on it.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::result::{
    CaseKind, CaseState, DueTask, Evaluation, Rate, ScoredCase, ScoredFinding, median,
};
use crate::report::{Load, Usage};
use crate::support::redact::Redacted;

/// A change of fewer lines counts towards the median of tokens.
pub const SMALL_CHANGE_LINES: usize = 1_000;

#[derive(Debug, Default)]
pub struct Pooling {
    pub judge: String,
    pub arms: Vec<Arm>,
    pub cases: Vec<PooledCase>,
    /// The cases that only some of the arms scored.
    pub left_out: Vec<String>,
    pub due: Vec<DueTask>,
    pub usage: Usage,
}

/// One saved result.
#[derive(Debug)]
pub struct Arm {
    pub name: String,
    pub run: Evaluation,
}

#[derive(Debug)]
pub struct PooledCase {
    pub name: String,
    pub kind: CaseKind,
    pub state: CaseState,
    pub reason: Option<Redacted>,
    pub lines: usize,
    /// One for each arm, in their order. Empty unless the case was judged.
    pub reviews: Vec<JudgedReview>,
}

#[derive(Debug)]
pub struct JudgedReview {
    pub scored: ScoredCase,
    pub findings: Vec<JudgedFinding>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct JudgedFinding {
    #[serde(flatten)]
    pub finding: ScoredFinding,
    #[serde(flatten)]
    pub ruling: Ruling,
    /// Whether another finding of its arm stands for its root cause.
    #[serde(rename = "double")]
    pub is_double: bool,
}

/// What the judge says of a finding.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ruling {
    #[serde(rename = "true")]
    pub is_true: bool,
    /// Whether it is true and names a real defect.
    #[serde(rename = "defect")]
    pub is_defect: bool,
    /// Whether a busy author would act on it.
    pub would_act: bool,
    /// The same for all the findings of a case that one fix would settle.
    pub root_cause: Redacted,
    pub reason: Redacted,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ArmTotals {
    /// Of the distinct real defects that any arm found, those that this one found.
    pub pool: Rate,
    /// Of its findings, those that are true, no double, and worth acting on.
    pub worth_reading: Rate,
    /// Of its findings, those that repeat a root cause.
    pub doubles: Rate,
    /// Of its blocking findings, those that are real defects.
    pub blocking_defects: Rate,
    /// Against the labels of the same cases.
    pub f1: Rate,
    pub tokens: Load,
    /// The median of `input_tokens - prefix_tokens`, on changes under 1,000 lines. Null if there is none.
    pub median_fresh_tokens: Option<u64>,
}

impl JudgedFinding {
    pub fn is_worth_reading(&self) -> bool {
        self.ruling.is_true && self.ruling.would_act && !self.is_double
    }
}

impl JudgedReview {
    /// Of the findings with one root cause, the best is kept and the others are its doubles.
    pub fn new(scored: &ScoredCase, rulings: &[Ruling]) -> Self {
        let best_first = rulings.iter().enumerate();
        let best_first = best_first.sorted_by_key(|(_, it)| (!it.is_true, !it.would_act));
        let kept = best_first.unique_by(|(_, it)| &it.root_cause).map(|(index, _)| index);
        let kept = kept.collect_vec();
        let findings = scored.findings.iter().zip(rulings).enumerate();
        let findings = findings.map(|(index, (finding, ruling))| JudgedFinding {
            finding: finding.clone(),
            ruling: ruling.clone(),
            is_double: !kept.contains(&index),
        });
        Self { findings: findings.collect(), scored: scored.clone() }
    }

    pub fn has_found(&self, defect: &JudgedFinding) -> bool {
        let mut rulings = self.findings.iter().map(|finding| &finding.ruling);
        rulings.any(|it| it.is_defect && it.root_cause == defect.ruling.root_cause)
    }
}

impl PooledCase {
    /// One finding for each distinct real defect.
    pub fn pool(&self) -> impl Iterator<Item = &JudgedFinding> {
        let findings = self.reviews.iter().flat_map(|review| &review.findings);
        findings.filter(|it| it.ruling.is_defect).unique_by(|it| &it.ruling.root_cause)
    }
}

impl Pooling {
    pub fn judged(&self) -> impl Iterator<Item = &PooledCase> {
        self.cases.iter().filter(|case| case.state == CaseState::Scored)
    }

    pub fn has(&self, state: CaseState) -> bool {
        self.cases.iter().any(|case| case.state == state)
    }
}

impl ArmTotals {
    /// Over those of `cases` that were judged.
    pub fn of(arm: usize, cases: &[PooledCase]) -> Self {
        let reviews = cases.iter().filter_map(|case| Some((case, case.reviews.get(arm)?)));
        let findings = || reviews.clone().flat_map(|(_, review)| &review.findings);
        let found = reviews.clone().flat_map(|(case, own)| case.pool().map(|it| own.has_found(it)));
        let blocking = findings().filter(|it| it.finding.blocks);
        let small = reviews.clone().filter(|(case, _)| case.lines < SMALL_CHANGE_LINES);
        let small = small.map(|(_, review)| review.scored.load());
        let cases = reviews.clone().map(|(_, review)| review.scored.clone()).collect();
        let against_labels = Evaluation { cases, ..Evaluation::default() }.totals();
        Self {
            pool: share(found),
            worth_reading: share(findings().map(JudgedFinding::is_worth_reading)),
            doubles: share(findings().map(|it| it.is_double)),
            blocking_defects: share(blocking.map(|it| it.ruling.is_defect)),
            f1: against_labels.f1,
            tokens: against_labels.tokens,
            median_fresh_tokens: median(
                small.map(|load| load.input_tokens.saturating_sub(load.prefix_tokens)),
            ),
        }
    }
}

fn share(marks: impl Iterator<Item = bool>) -> Rate {
    let (count, of) = marks.fold((0, 0), |(count, of), mark| (count + usize::from(mark), of + 1));
    Rate::new(count, of)
}

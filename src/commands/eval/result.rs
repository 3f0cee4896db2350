//! The result of `eval`, and the arithmetic on it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::repo::change::Side;
use crate::report::{Load, Usage};
use crate::support::redact::Redacted;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Evaluation {
    pub model: String,
    /// `baseline`, `baseline with look-ups`, or the effort of the reviews.
    pub reviewer: String,
    pub cases: Vec<ScoredCase>,
    #[serde(skip)]
    pub due: Vec<DueTask>,
    #[serde(skip)]
    pub usage: Usage,
}

/// A task that awaits the host.
#[derive(Clone, Debug)]
pub struct DueTask {
    /// The index of its case, which has this `name` and `kind`.
    pub case: usize,
    pub name: String,
    pub kind: CaseKind,
    pub stage: Stage,
    pub task: (PathBuf, Option<Redacted>),
}

/// What a task is for: the review itself, matching its findings with labels, or judging the pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Review,
    Labels,
    Pool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScoredCase {
    /// A reversed fix and its control have the same.
    pub name: String,
    pub kind: CaseKind,
    /// Only a case that is `scored` counts towards the totals.
    pub state: CaseState,
    /// Why it failed.
    pub reason: Option<Redacted>,
    pub findings: Vec<ScoredFinding>,
    pub labels: Vec<ScoredLabel>,
    /// Estimates, by lens or step. Lenses that share a call share its tokens evenly.
    pub tokens: BTreeMap<String, Load>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CaseKind {
    Labelled,
    Bug,
    Control,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CaseState {
    Scored,
    Waiting,
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScoredFinding {
    pub rule: String,
    pub lenses: Vec<String>,
    /// Whether it would make a review request changes.
    pub blocks: bool,
    pub path: Option<String>,
    pub line: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
    pub title: Redacted,
    pub body: Redacted,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<Redacted>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<Redacted>,
    pub hit: Hit,
}

/// The label that a finding was paired with. An `unplaced` one is on no line, so it could have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Hit {
    Valid,
    Invalid,
    None,
    Unplaced,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScoredLabel {
    pub path: String,
    pub line: Option<usize>,
    pub note: Redacted,
    #[serde(rename = "valid")]
    pub is_valid: bool,
    #[serde(rename = "found")]
    pub is_found: bool,
}

/// `count` of `of`, with its 95% Wilson interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Rate {
    pub count: usize,
    pub of: usize,
    /// From 0 to 1, as are `low` and `high`. Null if `of` is 0.
    pub value: Option<f64>,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Totals {
    /// Of the findings on labelled changes that are on a line, those that hit a valid label.
    pub precision: Rate,
    /// Of the valid labels, those that were hit.
    pub recall: Rate,
    /// Twice the hits, of the findings and valid labels together.
    pub f1: Rate,
    /// Of the invalid labels, those that were hit.
    pub invalid_hits: Rate,
    /// Findings about a labelled change as a whole, which no label can match.
    pub unplaced: usize,
    /// Of the reversed fixes, those with a blocking finding that names the bug.
    pub bugs_blocked: Rate,
    /// Of their controls, those with any blocking finding.
    pub controls_blocked: Rate,
    /// Estimates, for all the reviews. The judge's calls are not counted.
    pub tokens: Load,
}

impl Rate {
    pub fn new(count: usize, of: usize) -> Self {
        const Z: f64 = 1.96;
        if of == 0 {
            return Self { count, of, value: None, low: 0.0, high: 1.0 };
        }
        let (share, size) = (count as f64 / of as f64, of as f64);
        let correction = Z * Z / size;
        let middle = (share + correction / 2.0) / (1.0 + correction);
        let margin = Z * (share * (1.0 - share) / size + correction / (4.0 * size)).sqrt()
            / (1.0 + correction);
        let (low, high) = ((middle - margin).max(0.0), (middle + margin).min(1.0));
        Self { count, of, value: Some(share), low, high }
    }

    /// F1 is no plain share, but it follows from one: the hits, of hits, false alarms and misses.
    fn f1(hits: usize, findings: usize, labels: usize) -> Self {
        let jaccard = Self::new(hits, (findings + labels).saturating_sub(hits));
        let f1 = |share: f64| 2.0 * share / (1.0 + share);
        // Without labels there is no recall, and so no F1.
        let value = jaccard.value.filter(|_| labels > 0).map(f1);
        let (low, high) = (f1(jaccard.low), f1(jaccard.high));
        Self { count: 2 * hits, of: findings + labels, value, low, high }
    }
}

impl ScoredFinding {
    pub fn texts(&self) -> impl Iterator<Item = &Redacted> {
        [&self.title, &self.body].into_iter().chain(&self.why).chain(&self.fix)
    }
}

impl ScoredCase {
    pub fn is_blocked(&self) -> bool {
        self.findings.iter().any(|finding| finding.blocks)
    }

    pub fn load(&self) -> Load {
        self.tokens.values().copied().sum()
    }

    /// For each thing that a review could get right here, whether it did.
    fn successes(&self) -> Vec<bool> {
        match self.kind {
            CaseKind::Control => vec![!self.is_blocked()],
            _ => self.labels.iter().filter(|it| it.is_valid).map(|it| it.is_found).collect(),
        }
    }
}

impl Evaluation {
    pub fn scored(&self) -> impl Iterator<Item = &ScoredCase> + Clone {
        self.cases.iter().filter(|case| case.state == CaseState::Scored)
    }

    pub fn scored_case(&self, name: &str, kind: CaseKind) -> Option<&ScoredCase> {
        self.scored().find(|case| case.name == name && case.kind == kind)
    }

    pub fn has(&self, state: CaseState) -> bool {
        self.cases.iter().any(|case| case.state == state)
    }

    pub fn totals(&self) -> Totals {
        self.totals_of(|_| true)
    }

    /// What each lens or step would score by itself. A finding that several raised counts for each.
    pub fn by_lens(&self) -> BTreeMap<&str, Totals> {
        let payers = self.scored().flat_map(|case| case.tokens.keys());
        let finders = self.scored().flat_map(|case| &case.findings).flat_map(|it| &it.lenses);
        let lenses: std::collections::BTreeSet<_> = payers.chain(finders).collect();
        lenses.into_iter().map(|lens| (lens.as_str(), self.totals_of(|id| id == lens))).collect()
    }

    fn totals_of(&self, counts: impl Fn(&String) -> bool) -> Totals {
        let of_kind = |kind| self.scored().filter(move |case| case.kind == kind);
        let count = |case: &ScoredCase, wanted: &dyn Fn(&ScoredFinding) -> bool| {
            case.findings.iter().filter(|it| wanted(it) && it.lenses.iter().any(&counts)).count()
        };
        let hits =
            |hit| of_kind(CaseKind::Labelled).map(|it| count(it, &|f| f.hit == hit)).sum::<usize>();
        let labels = |is_valid| {
            let labels = of_kind(CaseKind::Labelled).flat_map(|case| &case.labels);
            labels.filter(|label| label.is_valid == is_valid).count()
        };
        let share = |kind, wanted: &dyn Fn(&ScoredFinding) -> bool| {
            Rate::new(
                of_kind(kind).filter(|it| count(it, wanted) > 0).count(),
                of_kind(kind).count(),
            )
        };
        let (valid, invalid) = (hits(Hit::Valid), hits(Hit::Invalid));
        let findings = valid + invalid + hits(Hit::None);
        let loads = self.scored().flat_map(|case| &case.tokens).filter(|(payer, _)| counts(payer));
        Totals {
            precision: Rate::new(valid, findings),
            recall: Rate::new(valid, labels(true)),
            f1: Rate::f1(valid, findings, labels(true)),
            invalid_hits: Rate::new(invalid, labels(false)),
            unplaced: hits(Hit::Unplaced),
            bugs_blocked: share(CaseKind::Bug, &|finding| finding.hit == Hit::Valid),
            controls_blocked: share(CaseKind::Control, &|finding| finding.blocks),
            tokens: loads.map(|(_, load)| *load).sum(),
        }
    }
}

/// Two runs, cut down to the cases that both scored against the same labels.
pub struct Comparison {
    pub before: Evaluation,
    pub after: Evaluation,
    /// How many cases only one of them has.
    pub left_out: usize,
}

impl Comparison {
    pub fn of(before: &Evaluation, after: &Evaluation) -> Self {
        let is_same_case = |one: &ScoredCase, other: &ScoredCase| {
            (&one.name, one.kind) == (&other.name, other.kind)
                && one.labels.iter().map(|it| &it.note).eq(other.labels.iter().map(|it| &it.note))
        };
        let pairs = before.scored().filter_map(|case| {
            Some((case.clone(), after.scored().find(|other| is_same_case(case, other))?.clone()))
        });
        let (old, new): (Vec<_>, Vec<_>) = pairs.unzip();
        Self {
            left_out: (before.cases.len().max(after.cases.len())).saturating_sub(old.len()),
            before: Evaluation { cases: old, ..before.clone() },
            after: Evaluation { cases: new, ..after.clone() },
        }
    }

    /// How many labels, bugs and controls only the second run got right, and how many only the first.
    pub fn gained_and_lost(&self) -> (usize, usize) {
        let successes =
            |run: &Evaluation| run.cases.iter().flat_map(ScoredCase::successes).collect::<Vec<_>>();
        let both = std::iter::zip(successes(&self.before), successes(&self.after));
        let count = |wanted| both.clone().filter(|successes| *successes == wanted).count();
        (count((false, true)), count((true, false)))
    }

    /// How often chance alone splits gains and losses at least this unevenly: the exact sign test.
    pub fn chance(&self) -> f64 {
        let (gained, lost) = self.gained_and_lost();
        sign_test(gained, lost)
    }
}

pub fn median(values: impl Iterator<Item = u64>) -> Option<u64> {
    let sorted = values.sorted().collect_vec();
    let low = sorted.get(sorted.len().checked_sub(1)? / 2)?;
    Some(low.midpoint(*sorted.get(sorted.len() / 2)?))
}

fn sign_test(gained: usize, lost: usize) -> f64 {
    let tosses = (gained + lost) as f64;
    // In logarithms, since half to the power of a thousand is too small for a float.
    let chances = (0..=gained.min(lost)).scan(-tosses * 2_f64.ln(), |log, heads| {
        let chance = log.exp();
        *log += ((tosses - heads as f64) / (heads as f64 + 1.0)).ln();
        Some(chance)
    });
    (2.0 * chances.sum::<f64>()).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_statistics_agree_with_the_textbook() {
        let percent =
            |rate: Rate| [rate.value.unwrap(), rate.low, rate.high].map(|it| (it * 100.0).round());
        assert_eq!(percent(Rate::new(15, 20)), [75.0, 53.0, 89.0]);
        assert_eq!(percent(Rate::new(0, 20)), [0.0, 0.0, 16.0]);
        // Precision 50% and recall 25%.
        assert_eq!(percent(Rate::f1(5, 10, 20))[0], 33.0);
        assert_eq!((Rate::new(0, 0).value, Rate::f1(0, 3, 0).value), (None, None));
        assert!((sign_test(8, 2) - 112.0 / 1024.0).abs() < 1e-9);
        assert_eq!((sign_test(0, 0), sign_test(3_000, 3_000)), (1.0, 1.0));
    }
}

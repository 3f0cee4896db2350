//! Scores reviews against labelled changes.
//!
//! A review sees only its change. Labels go to the judge alone, after the review has ended.

mod baseline;
mod case;
pub mod json;
mod judge;
mod matching;
mod pool_judge;
pub mod pool_result;
pub mod result;
pub mod text;

use std::path::Path;

pub use case::{Case, CaseError, EvalCase, read_cases};
use itertools::Itertools;
use judge::LocatedFinding;
use pool_result::{JudgedReview, PooledCase};
use result::{CaseKind, CaseState, Hit, ScoredCase, ScoredFinding, Stage};

use crate::commands::{Selection, Subject, SubjectError, review};
use crate::model::{Models, Unanswered};
use crate::repo::code::Code;
use crate::repo::prompt::PromptGate;
use crate::support::redact::Redacted;

/// Whose findings are scored.
pub enum Candidate {
    Review(Selection),
    /// The same model, given the whole diff and one prompt.
    Baseline,
    /// The same, free to read the repository.
    BaselineWithLookups,
}

/// The score, and the last stage that was begun.
pub fn score(
    trial: EvalCase,
    candidate: &Candidate,
    memory_folder: &Path,
    models: &Models,
) -> Result<(ScoredCase, Stage), SubjectError> {
    let EvalCase { name, kind, change, labels } = trial;
    let selection = match candidate {
        Candidate::Review(selection) => Selection { is_from_scratch: true, ..selection.clone() },
        Candidate::Baseline | Candidate::BaselineWithLookups => Selection::default(),
    };
    let subject = Subject::new(change, memory_folder, selection)?;
    let code = Code::new(&subject.change);
    let gate = PromptGate::new(&code, &subject.settings);
    let findings = match candidate {
        Candidate::Review(_) => review_findings(&subject, models),
        Candidate::Baseline => baseline::review(gate, models),
        Candidate::BaselineWithLookups => baseline::review_with_lookups(gate, models),
    };
    let stage = if findings.is_ok() { Stage::Labels } else { Stage::Review };
    // The judge's calls are no part of what a review costs.
    let tokens = models.loads().into_iter().map(|(payer, load)| (payer.to_owned(), load)).collect();
    let judged = findings.and_then(|findings| {
        let agreed = judge::matching_labels(gate, kind, &findings, &labels, models)?;
        Ok((matching::pair(&agreed, |label| labels[label].scored.is_valid), findings))
    });

    let mut labels = labels.into_iter().map(|label| label.scored).collect_vec();
    let (state, reason, findings) = state_of(judged.map(|(pairs, findings)| {
        let scored = |(finding, label): (LocatedFinding, Option<usize>)| {
            let hit = match label.and_then(|label| labels.get_mut(label)) {
                Some(label) => {
                    label.is_found = true;
                    if label.is_valid { Hit::Valid } else { Hit::Invalid }
                }
                None if kind == CaseKind::Labelled && finding.places.is_empty() => Hit::Unplaced,
                None => Hit::None,
            };
            ScoredFinding { hit, ..finding.scored }
        };
        findings.into_iter().zip(pairs).map(scored).collect()
    }));
    Ok((ScoredCase { name, kind, state, reason, findings, labels, tokens }, stage))
}

/// Judges together what each arm found in one change. The labels play no part.
pub fn pool(
    EvalCase { name, kind, change, .. }: EvalCase,
    arms: &[&ScoredCase],
    memory_folder: &Path,
    models: &Models,
) -> Result<PooledCase, SubjectError> {
    let subject = Subject::new(change, memory_folder, Selection::default())?;
    let code = Code::new(&subject.change);
    let gate = PromptGate::new(&code, &subject.settings);
    let handwritten = subject.change.diffs().filter(|(file, _)| file.role.is_handwritten());
    let lines = handwritten.map(|(_, diff)| diff.size()).sum();
    let findings = arms.iter().flat_map(|arm| &arm.findings).collect_vec();
    let reviews = pool_judge::rulings(gate, &findings, models).map(|rulings| {
        let mut rulings = rulings.into_iter();
        let reviews = arms.iter().map(|arm| {
            JudgedReview::new(arm, &rulings.by_ref().take(arm.findings.len()).collect_vec())
        });
        reviews.collect()
    });
    let (state, reason, reviews) = state_of(reviews);
    Ok(PooledCase { name, kind, state, reason, lines, reviews })
}

/// A case's state, why it failed, and its results if it has any.
fn state_of<T>(judged: Result<Vec<T>, Unanswered>) -> (CaseState, Option<Redacted>, Vec<T>) {
    match judged {
        Ok(results) => (CaseState::Scored, None, results),
        Err(Unanswered::Waiting) => (CaseState::Waiting, None, Vec::new()),
        Err(failure) => (CaseState::Failed, Some(failure.to_string().into()), Vec::new()),
    }
}

/// The findings that `review` would show. Half a review has no score.
fn review_findings(subject: &Subject, models: &Models) -> Result<Vec<LocatedFinding>, Unanswered> {
    let report = review::examine(subject, Some(models), None).report;
    if let Some(failure) = report.failures().next() {
        return Err(Unanswered::Failed(failure.into()));
    } else if report.is_waiting() {
        return Err(Unanswered::Waiting);
    }
    let questions_block = subject.settings.review.questions_block;
    Ok(report.findings.iter().map(|finding| LocatedFinding::of(finding, questions_block)).collect())
}

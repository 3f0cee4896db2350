//! Scores reviews against labelled changes.
//!
//! A review sees only its change. Labels go to the judge alone, after the review has ended.

mod baseline;
mod case;
pub mod json;
mod judge;
mod matching;
mod pool_judge;
pub mod result;
pub mod text;

use std::path::Path;

pub use case::{Case, CaseError, Trial, read_cases};
use itertools::Itertools;
use result::pooling::{JudgedReview, PooledCase};
use result::{CaseKind, CaseState, Hit, ScoredCase, ScoredFinding, Stage};

use crate::commands::{Selection, Subject, SubjectError, review};
use crate::engine::conversation;
use crate::finding::{Anchor, Finding};
use crate::model::{Models, Unanswered};
use crate::repo::change::Side;
use crate::repo::code::Code;
use crate::repo::prompt::{PromptGate, PromptText, text};

/// Whose findings are scored.
pub enum Candidate {
    Review(Selection),
    /// The same model, given the whole diff and one prompt.
    Baseline,
    /// The same, free to read the repository.
    BaselineWithLookups,
}

/// A finding, as much of it as a score depends on.
struct Remark {
    scored: ScoredFinding,
    places: Vec<Anchor>,
    /// All that it says.
    text: String,
}

/// The score, and the last stage that was begun.
pub fn score(
    trial: Trial,
    candidate: &Candidate,
    memory_folder: &Path,
    models: &Models,
) -> Result<(ScoredCase, Stage), SubjectError> {
    let Trial { name, kind, change, labels } = trial;
    let selection = match candidate {
        Candidate::Review(selection) => Selection { is_from_scratch: true, ..selection.clone() },
        Candidate::Baseline | Candidate::BaselineWithLookups => Selection::default(),
    };
    let subject = Subject::new(change, memory_folder, selection)?;
    let code = Code::new(&subject.change);
    let gate = PromptGate::new(&code, &subject.settings);
    let remarks = match candidate {
        Candidate::Review(_) => remarks(&subject, models),
        Candidate::Baseline => baseline::review(gate, models),
        Candidate::BaselineWithLookups => baseline::review_with_lookups(gate, models),
    };
    let stage = if remarks.is_ok() { Stage::Labels } else { Stage::Review };
    // The judge's calls are no part of what a review costs.
    let tokens = models.loads().into_iter().map(|(payer, load)| (payer.to_owned(), load)).collect();
    let judged = remarks.and_then(|remarks| {
        let agreed = judge::agreements(gate, kind, &remarks, &labels, models)?;
        Ok((matching::pair(&agreed, |label| labels[label].scored.is_valid), remarks))
    });

    let mut labels = labels.into_iter().map(|label| label.scored).collect_vec();
    let (state, reason, findings) = match judged {
        Err(Unanswered::Waiting) => (CaseState::Waiting, None, Vec::new()),
        Err(failure) => (CaseState::Failed, Some(failure.to_string().into()), Vec::new()),
        Ok((pairs, remarks)) => {
            let scored = |(remark, label): (Remark, Option<usize>)| {
                let hit = match label.and_then(|label| labels.get_mut(label)) {
                    Some(label) => {
                        label.is_found = true;
                        if label.is_valid { Hit::Valid } else { Hit::Invalid }
                    }
                    None if kind == CaseKind::Labelled && remark.places.is_empty() => Hit::Unplaced,
                    None => Hit::None,
                };
                ScoredFinding { hit, ..remark.scored }
            };
            (CaseState::Scored, None, remarks.into_iter().zip(pairs).map(scored).collect())
        }
    };
    Ok((ScoredCase { name, kind, state, reason, findings, labels, tokens }, stage))
}

/// Judges together what each arm found in one change. The labels play no part.
pub fn pool(
    Trial { name, kind, change, .. }: Trial,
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
    let (state, reason, reviews) = match pool_judge::rulings(gate, &findings, models) {
        Err(Unanswered::Waiting) => (CaseState::Waiting, None, Vec::new()),
        Err(failure) => (CaseState::Failed, Some(failure.to_string().into()), Vec::new()),
        Ok(rulings) => {
            let mut rulings = rulings.into_iter();
            let reviews = arms.iter().map(|arm| {
                JudgedReview::new(arm, &rulings.by_ref().take(arm.findings.len()).collect_vec())
            });
            (CaseState::Scored, None, reviews.collect())
        }
    };
    Ok(PooledCase { name, kind, state, reason, lines, reviews })
}

fn authors_words(gate: PromptGate) -> PromptText {
    let purpose = &gate.change().purpose;
    let said = text![gate.prose(&purpose.title), "\n\n", gate.prose(&purpose.description)];
    conversation::quoted_section("What the author says of it", said.trimmed())
}

/// The findings that `review` would show. Half a review has no score.
fn remarks(subject: &Subject, models: &Models) -> Result<Vec<Remark>, Unanswered> {
    let report = review::examine(subject, Some(models), None).report;
    if let Some(failure) = report.failures().next() {
        return Err(Unanswered::Failed(failure));
    } else if report.is_waiting() {
        return Err(Unanswered::Waiting);
    }
    let questions_block = subject.settings.review.questions_block;
    Ok(report.findings.iter().map(|finding| Remark::of(finding, questions_block)).collect())
}

impl Remark {
    fn of(finding: &Finding, questions_block: bool) -> Self {
        let anchor = finding.anchor.as_ref();
        let others = finding.locations.iter().map(|at| Anchor {
            path: at.path.clone(),
            line: at.line,
            end_line: at.line,
            side: Side::New,
        });
        let said =
            [Some(&finding.title), Some(&finding.body), finding.why.as_ref(), finding.fix.as_ref()];
        Self {
            places: anchor.cloned().into_iter().chain(others).collect(),
            text: said.iter().flatten().join("\n"),
            scored: ScoredFinding {
                rule: finding.rule.id.to_string(),
                lenses: finding.lenses.iter().map(ToString::to_string).collect(),
                blocks: finding.class.blocks(questions_block),
                path: finding.path().map(str::to_owned),
                line: anchor.map(|at| at.line),
                side: anchor.map(|at| at.side),
                title: finding.title.clone(),
                body: finding.body.clone(),
                why: finding.why.clone(),
                fix: finding.fix.clone(),
                hit: Hit::None,
            },
        }
    }
}

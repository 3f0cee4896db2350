//! Asks a model which labels make the same point as a finding.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::case::Label;
use super::result::{CaseKind, Hit, ScoredFinding};
use crate::finding::{Anchor, Finding};
use crate::model::{Models, Tier, Unanswered};
use crate::repo::change::Side;
use crate::repo::prompt::{Prompt, PromptGate, PromptText, text};

const MAX_TEXT_BYTES: usize = 20_000;

#[derive(Deserialize, JsonSchema)]
struct Judgement {
    #[expect(dead_code, reason = "a model judges better once it has put the two side by side")]
    comparison: String,
    same: Vec<usize>,
}

/// A finding with all its lines, which decide the labels that it can match.
pub struct LocatedFinding {
    pub scored: ScoredFinding,
    pub places: Vec<Anchor>,
}

impl LocatedFinding {
    pub fn of(finding: &Finding, questions_block: bool) -> Self {
        let anchor = finding.anchor.as_ref();
        let others = finding.locations.iter().map(|at| Anchor {
            path: at.path.clone(),
            line: at.line,
            end_line: at.line,
            side: Side::New,
        });
        Self {
            places: anchor.cloned().into_iter().chain(others).collect(),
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

/// For each finding, the labels that are on its lines and raise its concern.
pub fn matching_labels(
    gate: PromptGate,
    kind: CaseKind,
    findings: &[LocatedFinding],
    labels: &[Label],
    models: &Models,
) -> Result<Vec<Vec<usize>>, Unanswered> {
    let brief = match kind {
        CaseKind::Labelled => include_str!("judge.md"),
        CaseKind::Bug | CaseKind::Control => include_str!("judge_fix.md"),
    };
    let judge = |finding: &LocatedFinding| {
        let is_near = |label: &Label| match &label.place {
            Some(place) => {
                finding.places.iter().any(|own| matches!(own.distance(place), Some(0 | 1)))
            }
            None => finding.scored.blocks,
        };
        // In the order of their text, so that the judge cannot tell the valid from the invalid.
        let near = labels.iter().enumerate().filter(|(_, label)| is_near(label));
        let near = near.sorted_by_key(|(_, label)| &label.text).collect_vec();
        if near.is_empty() {
            return Ok(Vec::new());
        }
        let shown = |words: &str| gate.prose(words).clipped(MAX_TEXT_BYTES).quoted();
        let numbered =
            near.iter().zip(1_usize..).map(|((_, it), n)| text!["# ", n, "\n\n", shown(&it.text)]);
        let labels = PromptText::join(numbered, "\n\n");
        let words = shown(&finding.scored.texts().join("\n"));
        let task = text![brief, "\n# The finding\n\n", words, "\n\n", labels];
        let Judgement { same, .. } = models.ask(Tier::Main, &Prompt::new("", task))?;
        let chosen = near.iter().zip(1..).filter(|(_, number)| same.contains(number));
        Ok(chosen.map(|((index, _), _)| *index).collect())
    };
    // A failure outranks an answer that is only due.
    let (agreed, failures): (Vec<_>, Vec<_>) =
        models.each(findings, judge).into_iter().partition_result();
    failures.into_iter().min_by_key(|it| *it == Unanswered::Waiting).map_or(Ok(agreed), Err)
}

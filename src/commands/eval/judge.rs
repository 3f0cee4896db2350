//! Asks a model which labels make the same point as a finding.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Remark;
use super::case::Label;
use super::result::CaseKind;
use crate::model::{Models, Tier, Unanswered};
use crate::repo::prompt::{Prompt, PromptGate, PromptText, text};

const MAX_TEXT_BYTES: usize = 20_000;

#[derive(Deserialize, JsonSchema)]
struct Judgement {
    #[expect(dead_code, reason = "a model judges better once it has put the two side by side")]
    comparison: String,
    same: Vec<usize>,
}

/// For each remark, the labels that are on its lines and raise its concern.
pub fn agreements(
    gate: PromptGate,
    kind: CaseKind,
    remarks: &[Remark],
    labels: &[Label],
    models: &Models,
) -> Result<Vec<Vec<usize>>, Unanswered> {
    let brief = match kind {
        CaseKind::Labelled => include_str!("judge.md"),
        CaseKind::Bug | CaseKind::Control => include_str!("judge_fix.md"),
    };
    let judge = |remark: &Remark| {
        let is_near = |label: &Label| match &label.place {
            Some(place) => {
                remark.places.iter().any(|own| matches!(own.distance(place), Some(0 | 1)))
            }
            None => remark.scored.blocks,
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
        let task = text![brief, "\n# The finding\n\n", shown(&remark.text), "\n\n", labels];
        let Judgement { same, .. } = models.ask(Tier::Main, &Prompt::new("", task))?;
        let chosen = near.iter().zip(1..).filter(|(_, number)| same.contains(number));
        Ok(chosen.map(|((index, _), _)| *index).collect())
    };
    // A failure outranks an answer that is only due.
    let (agreed, troubles): (Vec<_>, Vec<_>) =
        models.each(remarks, judge).into_iter().partition_result();
    troubles.into_iter().min_by_key(|it| *it == Unanswered::Waiting).map_or(Ok(agreed), Err)
}

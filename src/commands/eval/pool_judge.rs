//! Asks a model to hold the findings of all arms against the repository, not knowing whose they are.

use std::collections::HashSet;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::case::author_description;
use super::pool_result::Ruling;
use super::result::ScoredFinding;
use crate::engine::conversation::{self, AnswerWithLookups, Lookup};
use crate::model::{Models, Tier, Unanswered, estimate_tokens};
use crate::repo::change::{FileChange, Side};
use crate::repo::prompt::{Prompt, PromptGate, PromptText, text};
use crate::support::redact::Redacted;
use crate::support::state::digest;

const MAX_DIFF_TOKENS: usize = 100_000;
const MAX_TEXT_BYTES: usize = 8_000;
const TRIES: usize = 3;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Answer {
    lookups: Vec<Lookup>,
    verdicts: Vec<Verdict>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Verdict {
    finding: usize,
    reason: Redacted,
    is_true: bool,
    is_defect: bool,
    would_act: bool,
    root_cause: Redacted,
}

impl AnswerWithLookups for Answer {
    type Request = Lookup;

    fn take_lookups(&mut self) -> Vec<Lookup> {
        std::mem::take(&mut self.lookups)
    }
}

/// All that the judge sees of a finding. It sorts by place and then by hash, so not by arm.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim<'a> {
    path: Option<&'a str>,
    line: Option<usize>,
    is_on_old_side: bool,
    hash: String,
    text: String,
}

impl<'a> Claim<'a> {
    fn of(finding: &'a ScoredFinding) -> Self {
        let ScoredFinding { path, line, side, .. } = finding;
        // One paragraph, since the layout would tell the arms apart.
        let parts = finding.texts().map(|part| part.split_whitespace().join(" "));
        let sentence = |it: String| if it.ends_with(['.', '?', '!']) { it } else { it + "." };
        let text = parts.filter(|it| !it.is_empty()).map(sentence).join(" ");
        let is_on_old_side = *side == Some(Side::Old);
        Self { path: path.as_deref(), line: *line, is_on_old_side, hash: digest(&[&text]), text }
    }

    fn shown(&self, gate: PromptGate, number: usize) -> PromptText {
        let place = self.path.map_or("The whole change".into(), |path| gate.path(path));
        let line = self.line.map(|line| text![", line ", line]);
        let side = self.is_on_old_side.then_some(" of the old file");
        let words = gate.prose_about(self.path.unwrap_or_default(), self.text.as_str());
        let words = words.clipped(MAX_TEXT_BYTES).quoted();
        text!["## Finding ", number, "\n\n", place, line, side, "\n\n", words]
    }
}

/// One ruling for each finding, in their order.
pub fn rulings(
    gate: PromptGate,
    findings: &[&ScoredFinding],
    models: &Models,
) -> Result<Vec<Ruling>, Unanswered> {
    if findings.is_empty() {
        return Ok(Vec::new());
    }
    let own = findings.iter().map(|finding| Claim::of(finding)).collect_vec();
    let claims = own.iter().sorted().dedup().collect_vec();
    let shown = claims.iter().zip(1..).map(|(claim, number)| claim.shown(gate, number));
    let mut task = text![
        text![include_str!("pool_judge.md"), "\n", conversation::LOOKUPS, "\n"],
        author_description(gate),
        "# The diff\n\n",
        bounded_diff(gate, &claims, models.batch_tokens().unwrap_or(MAX_DIFF_TOKENS)),
        "\n\n# The findings\n\n",
        PromptText::join(shown, "\n\n"),
    ];
    for _ in 0..TRIES {
        let prompt = Prompt::new("", &task);
        let Answer { verdicts, .. } =
            conversation::with_lookups(models, Tier::Main, gate, &prompt)?;
        let ruling = |number| sole_ruling(&verdicts, number).ok_or(number);
        let (ruled, lacking): (Vec<_>, Vec<usize>) =
            (1..=claims.len()).map(ruling).partition_result();
        if lacking.is_empty() {
            let ruling_of = |claim| ruled.get(claims.binary_search(&claim).ok()?).cloned();
            return Ok(own.iter().filter_map(ruling_of).collect());
        }
        task.push(text![
            "\n\nAn earlier answer was discarded: it had not exactly one verdict with a root cause for ",
            PromptText::join(lacking, ", "),
            ". Give one for every finding.",
        ]);
    }
    Err(Unanswered::Failed(
        format!("the judge left findings out in {TRIES} tries; raise --budget, or name a more capable model").into(),
    ))
}

fn sole_ruling(verdicts: &[Verdict], number: usize) -> Option<Ruling> {
    let verdict = verdicts.iter().filter(|it| it.finding == number).exactly_one().ok()?;
    // Case and punctuation must not split one cause in two.
    let words = verdict.root_cause.split(|c: char| !c.is_alphanumeric());
    let root_cause = words.filter(|word| !word.is_empty()).join("-").to_lowercase();
    (!root_cause.is_empty()).then(|| Ruling {
        is_true: verdict.is_true,
        is_defect: verdict.is_true && verdict.is_defect,
        would_act: verdict.would_act,
        root_cause: root_cause.into(),
        reason: verdict.reason.clone(),
    })
}

/// Whole files while they fit, and first those that findings name. The others are listed.
fn bounded_diff(gate: PromptGate, claims: &[&Claim], mut room: usize) -> PromptText {
    let named: HashSet<_> = claims.iter().filter_map(|claim| claim.path).collect();
    let is_named = |file: &FileChange| named.contains(file.path.as_str());
    let files = gate.change().files.iter().filter(|it| it.role.is_handwritten() || is_named(it));
    let (mut shown, mut unshown) = (Vec::new(), Vec::new());
    for file in files.sorted_by_key(|file| !is_named(file)) {
        let diff = conversation::whole_diff(gate, [file]);
        match room.checked_sub(estimate_tokens(diff.as_str())) {
            Some(left) => {
                room = left;
                shown.extend((!diff.is_empty()).then_some(diff));
            }
            None => unshown.push(file),
        }
    }
    if !unshown.is_empty() {
        let paths = conversation::paths(gate, unshown).clipped(MAX_TEXT_BYTES);
        shown.push(text!["\nThese changed too, and did not fit. Look up what you need: ", paths]);
    }
    PromptText::join(shown, "\n")
}

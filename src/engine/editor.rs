//! A fresh conversation that sees every candidate: it merges, refutes, ranks and shortens them.

mod ruling;

use std::collections::HashSet;

use itertools::Itertools;
use ruling::Ruling;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::batch::Batch;
use super::{Engine, Outcome, excerpts, reader_prompt};
use crate::engine::conversation::{self, AnswerWithLookups, Lookup};
use crate::finding::{Candidate, Finding, Side, Verification};
use crate::model::{Tier, Unanswered};
use crate::repo::prompt::{Prompt, PromptGate, PromptText, text};
use crate::support::redact::Redacted;

/// No cache serves the editor, so of a larger change it gets the code around each candidate.
const MAX_WHOLE_TOKENS: usize = 2_000;
const MAX_NOTES_BYTES: usize = 16_000;
const MAX_LISTED_FILES: usize = 40;
const AFTER_A_PUSH: &str = "A candidate that stood at the last review needs no ruling, unless it has been \
    mended since: then refute it. Look up what you need of the files that were edited since, which are: ";

#[derive(Serialize, Deserialize, JsonSchema)]
struct Answer {
    lookups: Vec<Lookup>,
    rulings: Vec<Ruling>,
    summary: Option<Redacted>,
}

impl AnswerWithLookups for Answer {
    type Request = Lookup;

    fn take_lookups(&mut self) -> Vec<Lookup> {
        std::mem::take(&mut self.lookups)
    }
}

/// A finding, after the number by which the editor knows it.
type Numbered<'f> = (usize, &'f Finding);

impl Engine<'_, '_> {
    /// The candidates in their order, each as the editor rules. One with no ruling stays as it is.
    pub(super) fn edit(
        &self,
        candidates: Vec<Candidate>,
        batches: &[Batch],
        outcome: &mut Outcome,
    ) -> Vec<Candidate> {
        let numbered =
            (1..).zip(&candidates).filter_map(|(n, it)| Some((n, it.as_ref().ok()?))).collect_vec();
        if numbered.is_empty() {
            return candidates;
        }
        // After a push, any of the new edits may have mended an earlier finding.
        let is_needed =
            |batch: &&Batch| outcome.reread.is_some() || batch.tokens() <= MAX_WHOLE_TOKENS;
        let whole = batches.iter().exactly_one().ok().filter(is_needed);
        let edited =
            conversation::paths(self.context.gate(), batches.iter().flat_map(Batch::files));
        let after_a_push =
            outcome.reread.map(|_| text![AFTER_A_PUSH, edited.clipped(MAX_NOTES_BYTES), "\n\n"]);
        let rulings = self.rulings(&numbered, whole, &after_a_push.into(), outcome);
        ruling::apply(rulings, candidates, self.context.settings.thresholds.confidence)
    }

    /// What overflows the model's window is asked without the whole change, and then in halves.
    fn rulings(
        &self,
        candidates: &[Numbered],
        whole: Option<&Batch>,
        after_a_push: &PromptText,
        outcome: &mut Outcome,
    ) -> Vec<Ruling> {
        let prompt = self.prompt(candidates, whole.unwrap_or(&Batch::default()), after_a_push);
        match conversation::with_lookups::<Answer>(
            self.models,
            Tier::Main,
            self.context.gate(),
            &prompt,
        ) {
            Ok(Answer { mut rulings, summary, .. }) => {
                outcome.summary = outcome.summary.take().or(summary);
                rulings.retain(|it| candidates.iter().any(|(number, _)| *number == it.candidate));
                rulings
            }
            Err(Unanswered::TooLong | Unanswered::OverBudget(_)) if whole.is_some() => {
                self.rulings(candidates, None, after_a_push, outcome)
            }
            Err(Unanswered::TooLong) if candidates.len() > 1 => {
                // Doubles are mostly in one file, so they stay together.
                let by_place =
                    candidates.iter().copied().sorted_by_key(|(_, it)| &it.anchor).collect_vec();
                let halves = by_place.chunks(by_place.len().div_ceil(2));
                halves.flat_map(|half| self.rulings(half, None, after_a_push, outcome)).collect()
            }
            Err(failure) => {
                let failure = match failure {
                    Unanswered::Waiting => failure,
                    _ => {
                        Unanswered::Failed(format!("a finding was not verified: {failure}").into())
                    }
                };
                outcome.add_failure(
                    candidates.iter().flat_map(|(_, it)| it.lenses.iter().copied()).unique(),
                    &failure,
                );
                Vec::new()
            }
        }
    }

    fn prompt(&self, candidates: &[Numbered], batch: &Batch, after_a_push: &PromptText) -> Prompt {
        let gate = self.context.gate();
        let shared = text![
            text![
                include_str!("editor.md"),
                conversation::LOOKUPS,
                "\n",
                conversation::language(gate)
            ],
            text![
                reader_prompt::purpose(gate),
                self.focus.map(|it| reader_prompt::focus(gate, it)),
                reader_prompt::other_files(gate, batch, MAX_LISTED_FILES)
            ],
            batch.files().next().map(|_| text!["# The change\n\n", batch.text(gate)]),
        ];
        let findings = candidates.iter().map(|(_, it)| *it);
        let anchors =
            findings.clone().filter(|it| it.ranking.is_none()).filter_map(|it| it.anchor.as_ref());
        let unshown = anchors.filter(|at| !batch.shows(at));
        let code = excerpts::around(gate, unshown);

        // A finding about a rule or a remark can be judged only beside it.
        let mut said = HashSet::new();
        let notes = self.lenses.iter().map(|assigned| {
            let of_it =
                findings.clone().filter(|it| it.lenses.contains(assigned.lens.id)).collect_vec();
            let is_named = |path: &str| of_it.iter().any(|it| it.path() == Some(path));
            text![
                (!of_it.is_empty())
                    .then(|| reader_prompt::notes(gate, assigned, is_named, &mut said))
            ]
        });
        let notes =
            PromptText::join(notes.filter(|it| !it.is_empty()), "\n\n").clipped(MAX_NOTES_BYTES);
        let task = text![
            after_a_push,
            (!code.is_empty()).then(|| text!["# The code around the candidates\n\n", code, "\n\n"]),
            (!notes.is_empty()).then(|| text![
                "# What the readers were told\n\n",
                notes.quoted(),
                "\n\n"
            ]),
            PromptText::join(candidates.iter().map(|it| described(gate, *it)), "\n\n"),
        ];
        Prompt::new(shared, task).paid_by(["verification"]).shown_as("Checking the findings")
    }
}

/// Without its confidence, which would only sway the editor.
fn described(gate: PromptGate, (number, finding): Numbered) -> PromptText {
    let place = match &finding.anchor {
        Some(at) => text![
            (at.side == Side::Old).then_some("removed "),
            "line ",
            at.line,
            " of ",
            gate.path(&at.path)
        ],
        None => "the change as a whole".into(),
    };
    let Finding { class, rule, title, body, why, fix, citation, .. } = finding;
    if finding.ranking.is_some() {
        let claim = gate.prose(format!("{title}. {}", why.as_ref().unwrap_or(body))).quoted();
        return text![
            "# Candidate ",
            number,
            "\n\nIt stood at the last review, about ",
            place,
            "\n",
            claim
        ];
    }
    let labelled = [("Why", why), ("Fix", fix), ("See", citation)].into_iter();
    let labelled = labelled.filter_map(|(label, it)| Some(format!("\n{label}: {}", it.as_ref()?)));
    let also = finding.locations.iter().map(|it| format!("\nAlso at {}:{}", it.path, it.line));
    let more = labelled.chain(also).join("");
    text![
        text![
            "# Candidate ",
            number,
            "\n\n",
            gate.name(&format!("{class:?}, {}", rule.id)),
            ", about ",
            place,
            "\n"
        ],
        gate.prose(format!("{title}\n{body}{more}")).quoted(),
        (finding.verification == Verification::PreExisting)
            .then_some("\nIts reader thinks that the old code had the same fault."),
    ]
}

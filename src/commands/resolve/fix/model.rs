//! The instructions for a fix, and asking a model for its edits.

use std::mem::take;
use std::path::Path;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::edit::Edit;
use super::job::{AttemptError, Claim, Draft, Job, Proposal, Quotation};
use super::task::Task;
use crate::commands::resolve::error::StepError;
use crate::engine::conversation::{self, AnswerWithLookups, Lookup};
use crate::model::{Models, Tier};
use crate::repo::change::Role;
use crate::repo::prompt::{Prompt, PromptGate, PromptText, text};
use crate::support::redact::Redacted;

/// How to fix, for a model and an agent alike.
pub const CRAFT: &str = include_str!("craft.md");
const ANSWER: &str = include_str!("model.md");
const REFACTOR: &str = "Reviewers keep coming back to this pull request. If their findings here \
    share a cause, a small and cohesive refactor that removes it is better than one more patch.";

const LINES_AROUND: usize = 100;
const MAX_LISTED_TESTS: usize = 30;

// The order is the order of writing: the diagnosis comes before the edits.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Answer {
    reason: Redacted,
    outcome: Outcome,
    shown_by: Option<Quotation>,
    is_visual: bool,
    test_edits: Vec<Edit>,
    command: Option<Redacted>,
    fix_edits: Vec<Edit>,
    summary: Redacted,
    lookups: Vec<Lookup>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Outcome {
    Edited,
    AlreadyDone,
    Blocked,
}

impl AnswerWithLookups for Answer {
    type Request = Lookup;

    fn take_lookups(&mut self) -> Vec<Lookup> {
        take(&mut self.lookups)
    }
}

impl Job<'_> {
    /// The task, the gates, and what went wrong so far.
    pub fn assignment(
        &self,
        gate: PromptGate,
        rejections: &[String],
        last_edits: PromptText,
    ) -> Result<PromptText, StepError> {
        let Task { plan, diff, consider_refactor, gate: failing, .. } = self.task;
        let mut parts = vec![self.request(gate)];
        parts.extend(plan.iter().map(|plan| text!["# The plan\n\n", gate.prose(&**plan).quoted()]));
        parts.extend(diff.iter().map(|diff| text!["# What the pull request changes\n\n", diff]));
        parts.extend(consider_refactor.then(|| REFACTOR.into()));

        let states = self.gate_commands().map(|command| {
            let state =
                if self.fixer.run(&self.start, command)?.passed { "passes" } else { "fails" };
            Ok(text!["- `", gate.prose(command), "` ", state, " before your edits"])
        });
        let states = PromptText::join(states.collect::<Result<Vec<_>, StepError>>()?, "\n");
        parts.push(text![
            "# The gates\n\n",
            states.is_empty().then_some("There are none."),
            states
        ]);
        parts.extend(failing.iter().map(|run| {
            text![
                "`",
                gate.prose(&*run.command),
                "` is itself the failing command, so no new test is needed."
            ]
        }));

        if !rejections.is_empty() {
            let tries = (1_usize..)
                .zip(rejections)
                .map(|(number, reason)| text![number, ". ", gate.prose(&**reason)]);
            let tries = PromptText::join(tries, "\n\n");
            parts.push(text!["# What went wrong before\n\nAll of it was undone.\n\n", tries]);
        }
        if !last_edits.is_empty() {
            parts.push(text!["# The last try's edits, which are gone\n\n", last_edits]);
        }
        Ok(text![conversation::language(gate), PromptText::join(parts, "\n\n")])
    }

    pub fn ask_model(
        &self,
        models: &Models,
        gate: PromptGate,
        assignment: PromptText,
    ) -> Result<Proposal, AttemptError> {
        let prompt =
            Prompt::new(text![CRAFT, "\n", ANSWER, "\n", self.surroundings(gate)?], assignment)
                .shown_as("Writing a fix");
        let answer: Answer = conversation::with_lookups(models, Tier::Main, gate, &prompt)?;
        Ok(match answer.outcome {
            Outcome::AlreadyDone => {
                Proposal::AlreadyDone(Claim { reason: answer.reason, shown_by: answer.shown_by })
            }
            Outcome::Blocked => Proposal::Impossible(answer.reason),
            Outcome::Edited => Proposal::Edits(Draft {
                unfixed: self.edit(&answer.test_edits)?,
                fixed: self.edit(&answer.fix_edits)?,
                command: answer.command.map(String::from),
                is_visual: answer.is_visual,
                summary: answer.summary,
            }),
        })
    }

    /// The code in question and where the tests are, which saves a round of look-ups.
    fn surroundings(&self, gate: PromptGate) -> Result<PromptText, StepError> {
        let path = self.task.path.as_deref();
        let line = self.task.line.unwrap_or(1).max(1);
        let from = line.saturating_sub(LINES_AROUND).max(1);
        // Two reads, so that the limit on each cannot cut off the line itself.
        let ranges = [(from, line - 1), (line, line.saturating_add(LINES_AROUND))];
        let ranges = ranges.into_iter().filter(|(from, to)| from <= to);
        let reads = path.into_iter().cartesian_product(ranges);
        let shown = reads.map(|(path, (from, to))| Lookup::read(path, from, to).serve(gate));

        let stem = path.and_then(|path| Path::new(path).file_stem()?.to_str()).unwrap_or_default();
        let tests = gate.paths()?.filter(|path| Role::of(path) == Role::Test);
        let tests = tests.sorted_by_key(|path| !path.contains(stem)).take(MAX_LISTED_TESTS);
        let tests = PromptText::join(tests.map(|path| gate.path(path)), ", ");
        Ok(text![
            "# The code as it stands\n\n",
            PromptText::join(shown, "\n"),
            "\n\nSome files with tests: [",
            tests,
            "]"
        ])
    }
}

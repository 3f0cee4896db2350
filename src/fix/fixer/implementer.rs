//! What an editor is told, and the model as that editor.

use std::mem::take;
use std::path::Path;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::attempt::{Draft, Job, Offer, Setback};
use super::done::{Claim, Quotation};
use super::edit::Edit;
use crate::ask::{self, Inquiring, Lookup, quoted};
use crate::change::Role;
use crate::code::Code;
use crate::fix::Halt;
use crate::model::{Models, Prompt, Tier};
use crate::redact::Redacted;

/// How to fix, for a model and an agent alike.
pub const CRAFT: &str = include_str!("craft.md");
const ANSWER: &str = include_str!("implementer.md");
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

impl Inquiring for Answer {
    type Request = Lookup;

    fn take_lookups(&mut self) -> Vec<Lookup> {
        take(&mut self.lookups)
    }
}

impl Job<'_> {
    /// The task, the gates, and what went wrong so far.
    pub fn assignment(&self, flaws: &[String], last_edits: &str) -> Result<String, Halt> {
        let mut parts = vec![self.request()];
        parts.extend(self.task.plan.iter().map(|plan| format!("# The plan\n\n{}", quoted(plan))));
        parts.extend(
            self.task.diff.iter().map(|diff| format!("# What the pull request changes\n\n{diff}")),
        );
        parts.extend(self.task.consider_refactor.then(|| REFACTOR.to_owned()));

        let gates = self.gate_commands().map(|command| {
            let state =
                if self.fixer.run(&self.start, command)?.passed { "passes" } else { "fails" };
            Ok(format!("- `{command}` {state} before your edits"))
        });
        let gates = gates.collect::<Result<Vec<_>, Halt>>()?;
        let gates = if gates.is_empty() { "There are none.".to_owned() } else { gates.join("\n") };
        parts.push(format!("# The gates\n\n{gates}"));
        parts.extend(self.task.gate.iter().map(|gate| {
            format!("`{}` is itself the failing command, so no new test is needed.", gate.command)
        }));

        if !flaws.is_empty() {
            let tries = (1..).zip(flaws).map(|(number, flaw)| format!("{number}. {flaw}"));
            let tries = tries.format("\n\n");
            parts.push(format!("# What went wrong before\n\nAll of it was undone.\n\n{tries}"));
        }
        if !last_edits.is_empty() {
            parts.push(format!("# The last try's edits, which are gone\n\n{last_edits}"));
        }
        Ok(ask::language(self.fixer.settings) + &parts.join("\n\n"))
    }

    pub fn ask_model(&self, models: &Models, assignment: &str) -> Result<Offer, Setback> {
        let untouched = self.change(&self.start)?;
        let code = Code::new(&untouched);
        let prompt =
            Prompt::new(format!("{CRAFT}\n{ANSWER}\n{}", self.surroundings(&code)?), assignment);
        let answer: Answer = ask::with_lookups(models, Tier::Main, &code, &prompt, ask::THOROUGH)?;
        Ok(match answer.outcome {
            Outcome::AlreadyDone => {
                Offer::AlreadyDone(Claim { reason: answer.reason, shown_by: answer.shown_by })
            }
            Outcome::Blocked => Offer::Impossible(answer.reason),
            Outcome::Edited => Offer::Edits(Draft {
                unfixed: self.edit(&answer.test_edits)?,
                fixed: self.edit(&answer.fix_edits)?,
                command: answer.command.map(String::from),
                is_visual: answer.is_visual,
                summary: answer.summary,
            }),
        })
    }

    /// The code in question and where the tests are, which saves a round of look-ups.
    fn surroundings(&self, code: &Code) -> Result<String, Halt> {
        let path = self.task.path.as_deref().filter(|path| !self.fixer.settings.ignores_path(path));
        let line = self.task.line.unwrap_or(1).max(1);
        let from = line.saturating_sub(LINES_AROUND).max(1);
        // Two reads, so that the limit on each cannot cut off the line itself.
        let ranges = [(from, line - 1), (line, line.saturating_add(LINES_AROUND))];
        let ranges = ranges.into_iter().filter(|(from, to)| from <= to);
        let reads = path.into_iter().cartesian_product(ranges);
        let shown = reads.map(|(path, (from, to))| Lookup::read(path, from, to).serve(code));

        let stem = path.and_then(|path| Path::new(path).file_stem()?.to_str()).unwrap_or_default();
        let tests = code.paths()?.iter().filter(|path| Role::of(path) == Role::Test);
        let tests = tests.sorted_by_key(|path| !path.contains(stem)).take(MAX_LISTED_TESTS);
        let (shown, tests) = (shown.format("\n"), tests.collect_vec());
        Ok(format!("# The code as it stands\n\n{shown}\n\nSome files with tests: {tests:?}"))
    }
}

//! The fresh review of a fix. It sees the request, the edits and the runs, and no reasoning.

use std::mem::take;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::job::{AttemptError, Draft, Job, reject};
use super::proof::Proof;
use super::weakened_tests::{is_for_tests, weakenings};
use crate::commands::resolve::gate::GateRun;
use crate::engine::conversation::{self, AnswerWithLookups, Lookup, clipped, excerpts, status};
use crate::model::{Models, Tier, estimate_tokens};
use crate::repo::change::{Change, Content};
use crate::repo::code::Code;
use crate::repo::prompt::{Prompt, PromptGate, PromptText, text};
use crate::support::redact::Redacted;

const BRIEF: &str = include_str!("review.md");
/// Room for the remedy too, which the next try needs.
const MAX_PROBLEM_BYTES: usize = 2_000;
/// A review of part of the edits would be none, so larger ones are refused.
const MAX_EDIT_TOKENS: usize = 24_000;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Answer {
    problems: Vec<Redacted>,
    is_visual: bool,
    is_sound: bool,
    lookups: Vec<Lookup>,
}

impl AnswerWithLookups for Answer {
    type Request = Lookup;

    fn take_lookups(&mut self) -> Vec<Lookup> {
        take(&mut self.lookups)
    }
}

impl Job<'_> {
    /// Gives what the evidence must add.
    pub fn review(
        &self,
        draft: &Draft,
        proof: &Proof,
        gates: &[GateRun],
    ) -> Result<Vec<String>, AttemptError> {
        let tests = self.readable(&draft.unfixed)?;
        let change = self.readable(&draft.fixed)?;
        let code = Code::new(&change);
        let mut leads = weakenings(&change, &code, self.fixer.gates);
        let Some(models) = self.fixer.models else {
            return unreviewed(&leads, self.task.is_defect);
        };
        let gate = PromptGate::new(&code, self.fixer.settings);
        let edits = whole(gate, &change);
        if estimate_tokens(edits.as_str()) > MAX_EDIT_TOKENS {
            return reject("the edits are too large to be reviewed as one fix");
        }

        let mut parts = vec![self.request(gate), text!["# The edits\n\n", edits]];
        if let Some((before, after)) = &proof.runs {
            if self.task.gate.is_none() && draft.unfixed != self.start {
                parts.push(text!["# Those made before the failing run\n\n", whole(gate, &tests)]);
                leads.extend(rewritten_tests(&tests, &change));
            }
            let [before, after] = [before, after].map(|run| gate.prose(run.to_string()));
            parts.push(text!["# Without the fix\n\n", before, "\n\n# With it\n\n", after]);
        }
        let after = proof.runs.iter().map(|(_, after)| after);
        for run in after.chain(gates).unique_by(|run| &run.command) {
            parts.extend(run.flake.iter().map(|output| {
                text![
                    text![
                        "# A failure that did not recur\n\nWith the edits, `",
                        gate.prose(&*run.command)
                    ],
                    "` failed so, and then passed. Turn them down if they could be the cause.\n\n",
                    gate.prose(&**output).quoted()
                ]
            }));
        }
        if proof.screenshots.is_some() {
            parts.push("Screenshots before and after differ. A person will compare them.".into());
        }
        if self.task.consider_refactor {
            parts.push("A small refactor that removes a recurring cause was invited.".into());
        }
        if !leads.is_empty() {
            parts.push(text!["# Leads\n\n- ", gate.prose(leads.join("\n- "))]);
        }

        let is_visual = self.judge(models, gate, PromptText::join(parts, "\n\n"))?;
        let lacks_pictures = self.task.is_defect && self.task.gate.is_none() && !draft.is_visual;
        let screenshots = (is_visual && lacks_pictures).then(|| self.screenshots(&draft.fixed));
        Ok(Proof { runs: None, screenshots: screenshots.transpose()? }.notes())
    }

    /// Passes or turns down what `task` shows. Gives whether the defect is a visual one.
    pub fn judge(
        &self,
        models: &Models,
        gate: PromptGate,
        task: PromptText,
    ) -> Result<bool, AttemptError> {
        (self.fixer.status)("Reviewing the fix");
        let prompt = Prompt::new(BRIEF, task).shown_as("Reviewing a fix");
        fresh_review(models, gate, &prompt)
    }
}

/// Passes or turns down what `prompt` shows. Gives whether it is about a visual defect.
pub fn fresh_review(
    models: &Models,
    gate: PromptGate,
    prompt: &Prompt,
) -> Result<bool, AttemptError> {
    let answer: Answer = conversation::with_lookups(models, Tier::Main, gate, prompt)?;
    if !answer.is_sound || !answer.problems.is_empty() {
        let problems = answer.problems.iter().map(|it| clipped(it, MAX_PROBLEM_BYTES)).join("\n");
        let problems = if problems.is_empty() { "it gave no reason" } else { &problems };
        return reject(format!("the review turned it down: {problems}"));
    }
    Ok(answer.is_visual)
}

/// With nobody to judge a lead, a defect's fix may have none: it could pass by silencing a test.
fn unreviewed(leads: &[String], is_defect: bool) -> Result<Vec<String>, AttemptError> {
    let note = "No fresh review read this commit, since no model was named";
    match leads.first() {
        None => Ok(vec![format!("{note}.")]),
        Some(lead) if is_defect => reject(format!("{lead}, and no model is named to judge that")),
        Some(lead) => Ok(vec![format!("{note}, and {lead}.")]),
    }
}

fn whole(gate: PromptGate, change: &Change) -> PromptText {
    let unread = change.files.iter().filter_map(|file| match &file.content {
        Content::Unread(why) => Some(text![
            gate.path(&file.path),
            " (",
            status(gate, file),
            "): ",
            gate.name(&why.to_string())
        ]),
        Content::Lines(_) => None,
    });
    PromptText::join([excerpts(gate, &change.files, usize::MAX)].into_iter().chain(unread), "\n")
}

fn rewritten_tests<'a>(first: &'a Change, last: &'a Change) -> impl Iterator<Item = String> {
    let text = |change: &'a Change, path: &str| Some(change.file(path)?.diff()?.new.raw());
    let paths = first.files.iter().chain(&last.files).filter(|file| is_for_tests(file));
    let paths = paths.map(|file| &file.path).unique();
    let differing = paths.filter(move |path| text(first, path) != text(last, path));
    differing.map(|path| format!("{path:?} was edited between the failing run and the passing one"))
}

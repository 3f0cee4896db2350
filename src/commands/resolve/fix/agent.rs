//! Asks the user's own agent for a fix: it works on the files, and we read what it did.

use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::fixer::Fixer;
use super::job::{AttemptError, Claim, Draft, Job, Proposal};
use super::model::CRAFT;
use super::weakened_tests::{is_for_tests, test_lines};
use crate::commands::resolve::error::StepError;
use crate::repo::change::{Diff, Side, Status};
use crate::repo::code::Code;
use crate::repo::git::Oid;
use crate::repo::prompt::{PromptText, text};
use crate::support::net::excerpt;
use crate::support::redact::Redacted;
use crate::support::shell;

const HOW_TO_ANSWER: &str = include_str!("agent.md");
const LABELS: [&str; 5] = ["Summary:", "Command:", "Visual:", "Already done:", "Blocked:"];

/// What an agent left: a git object with its work, and its labelled lines.
#[derive(Serialize, Deserialize)]
pub struct AgentOutput {
    object: String,
    said: Vec<Redacted>,
}

impl AgentOutput {
    pub fn object(&self) -> Result<Oid, StepError> {
        Oid::parse(&self.object)
            .ok_or_else(|| StepError::failed("the agent's work was not kept; run again"))
    }

    pub fn said(&self, label: &str) -> Option<Redacted> {
        let said = self.said.iter().rev().find_map(|line| line.strip_prefix(label));
        said.map(|words| words.trim().into())
    }
}

impl Fixer<'_> {
    /// Runs the agent once for `key`. `keep` stores what it made in git, and names the object.
    /// A failure is not journalled: it is the machine's, and a rerun may go better.
    pub(super) fn run_agent(
        &self,
        agent: &str,
        key: &str,
        folder: &Path,
        prompt: &PromptText,
        keep: impl FnOnce() -> Result<String, StepError>,
    ) -> Result<AgentOutput, StepError> {
        let prompt = &prompt.render();
        self.cached(&["agent", agent, key, prompt], || {
            (self.status)("Waiting for the agent");
            let env = self.environment(shell::without_forge_tokens(self.env));
            let (run, printed) = self.execute(folder, &env, agent, prompt)?;
            if !run.passed {
                let last_words = excerpt(run.output.lines().last().unwrap_or("no output"));
                return Err(StepError::failed(format!(
                    "--agent failed ({}): {last_words}; check that it works unattended with a prompt on stdin, and run again",
                    run.result
                )));
            }
            // Some agents echo their prompt.
            let printed = printed.replace(prompt.as_str(), "");
            let is_labelled = |line: &&str| LABELS.iter().any(|label| line.starts_with(label));
            let said = printed.lines().filter(is_labelled).tail(LABELS.len());
            Ok(AgentOutput { object: keep()?, said: said.map(Redacted::from).collect() })
        })
    }
}

impl Job<'_> {
    pub fn ask_agent(&self, agent: &str, assignment: PromptText) -> Result<Proposal, AttemptError> {
        let workspace = self.fixer.workspace;
        let prompt = text![CRAFT, "\n", HOW_TO_ANSWER, "\n", assignment, "\n"];
        let snapshot = || Ok(workspace.snapshot()?.to_string());
        let work = self.fixer.run_agent(
            agent,
            self.start.as_str(),
            workspace.path(),
            &prompt,
            snapshot,
        )?;
        let fixed = work.object()?;
        // It may have committed.
        self.rewind()?;
        if let Some(why) = work.said("Blocked:") {
            return Ok(Proposal::Impossible(why));
        } else if let Some(line) = work.said("Already done:").filter(|_| fixed == self.start) {
            return Ok(Proposal::AlreadyDone(Claim::parse(&line)));
        }
        self.guard(&fixed)?;
        let change_to = |path| format!("Make the requested change to {path}").into();
        let summary = work.said("Summary:").or(self.task.path.as_ref().map(change_to));
        Ok(Proposal::Edits(Draft {
            unfixed: self.tests_alone(&fixed)?,
            fixed,
            command: work.said("Command:").map(|command| command.trim_matches('`').to_owned()),
            is_visual: work.said("Visual:").is_some_and(|answer| answer.starts_with("yes")),
            summary: summary.unwrap_or_default(),
        }))
    }

    /// The old code with the new tests: whole test files, and the tests inside other files.
    fn tests_alone(&self, fixed: &Oid) -> Result<Oid, AttemptError> {
        let workspace = self.fixer.workspace;
        let change = self.change(fixed)?;
        let code = Code::new(&change);
        workspace.restore(&self.start)?;
        for file in change.files.iter().filter(|file| file.status != Status::Deleted) {
            if is_for_tests(file) {
                workspace.git().call(["checkout", fixed.as_str(), "--", &file.path]).text()?;
            } else if let Some(diff) = file.diff().filter(|_| file.status == Status::Modified) {
                let is_test = test_lines(&code, &file.path, Side::New);
                if let Some(text) = partly_applied(diff, is_test) {
                    self.write(&file.path, Some(&text))?;
                }
            }
        }
        Ok(workspace.snapshot()?)
    }
}

/// The old text with those edits that add a wanted line, if any does.
fn partly_applied(diff: &Diff, is_wanted: impl Fn(usize) -> bool) -> Option<String> {
    let mut lines = diff.old.lines().map(|(_, line)| line).collect_vec();
    let wanted = diff.edits.iter().filter(|edit| edit.new.clone().any(&is_wanted)).collect_vec();
    for edit in wanted.iter().rev() {
        let new = edit.new.clone().filter_map(|number| diff.new.line(number));
        lines.splice(edit.old.start - 1..edit.old.end - 1, new);
    }
    (!wanted.is_empty()).then(|| lines.join("\n") + "\n")
}

#[test]
fn outputs_of_earlier_releases_open() {
    crate::support::state::open_sample::<super::fixer::Entry<AgentOutput>>("agent-work");
}

//! Turns one request into one commit: edit, prove, gate, review.
//!
//! Every step names the tree that it works on, and what varies from run to run is journalled, so a
//! fix that was interrupted is simply made again and comes to the same prompts.

mod agent;
mod attempt;
mod conflict;
mod done;
mod edit;
mod implementer;
mod leads;
mod proof;
mod review;
mod run;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::time::Duration;

use attempt::Job;
pub use proof::screenshots_in;
use serde::{Deserialize, Serialize};

use super::{Gate, GateRun, StepError, Suggestion, Workspace};
use crate::model::Models;
use crate::repo::git::Oid;
use crate::repo::prompt::PromptText;
use crate::support::net::Env;
use crate::support::redact::Redacted;
use crate::support::settings::Settings;
use crate::support::state::Store;

pub struct Fixer<'a> {
    pub workspace: &'a Workspace,
    pub gates: &'a [Gate],
    pub settings: &'a Settings,
    pub models: Option<&'a Models>,
    /// The command of the user's own agent. It makes the edits, and a model then only reviews.
    pub agent: Option<&'a str>,
    pub env: &'a Env,
    /// For one run of a gate or the agent.
    pub gate_timeout: Duration,
    pub store: &'a dyn Store,
    /// Part of every journal key. Within an epoch a failure is replayed, so a new one is needed
    /// for whatever is to be tried afresh.
    pub epoch: u32,
    /// Asks the user about a command that is no gate.
    pub may_run: &'a dyn Fn(&str) -> bool,
    pub status: &'a dyn Fn(&str),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub item: String,
    /// The address at which it was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    pub request: Redacted,
    /// Whether `request` is a failure's log. That names files, but asks for no change to them.
    pub is_log: bool,
    pub path: Option<String>,
    pub line: Option<usize>,
    pub plan: Option<Redacted>,
    pub is_defect: bool,
    pub consider_refactor: bool,
    /// What the pull request changes. It is not stored, since every fix alters it.
    #[serde(skip)]
    pub diff: Option<PromptText>,
    pub suggestion: Option<Suggestion>,
    /// The gate that is to pass again, if that is the task. See [`Task::for_gate`].
    pub gate: Option<GateRun>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fixed {
    Commit {
        commit: Oid,
        summary: Redacted,
        /// One line of Markdown: what failed first and now passes, and what could not be checked.
        evidence: Option<Redacted>,
    },
    NothingToDo(Redacted),
}

impl Task {
    pub fn for_gate(item: String, run: &GateRun) -> Self {
        let request = format!("This gate fails, and must pass: {run}").into();
        Self {
            item,
            request,
            is_log: true,
            is_defect: true,
            gate: Some(run.clone()),
            ..Self::default()
        }
    }
}

impl Fixer<'_> {
    pub fn can_edit(&self) -> bool {
        self.models.is_some() || self.agent.is_some()
    }

    /// Leaves the workspace at the new commit, or else at `tip`.
    pub fn fix(&self, task: &Task, tip: &Oid) -> Result<Fixed, StepError> {
        self.workspace.reset(tip)?;
        let job = Job { fixer: self, task, tip, start: self.workspace.git().tree_of(tip)? };
        let fixed = job.finish();
        if !matches!(fixed, Ok(Fixed::Commit { .. })) {
            job.rewind()?;
        }
        fixed
    }

    /// Runs every gate on exactly `tip`, and the performance gates on `base` too.
    pub fn run_gates(&self, tip: &Oid, base: &Oid) -> Result<Vec<GateRun>, StepError> {
        self.workspace.reset(tip)?;
        let candidate = self.workspace.git().tree_of(tip)?;
        let run = |gate: &Gate| match &gate.performance {
            None => self.run(&candidate, &gate.command),
            Some(gate) => {
                let (_, baseline) = self.measure(&self.workspace.git().tree_of(base)?, gate)?;
                self.compare(&candidate, gate, baseline)
            }
        };
        let runs = self.gates.iter().map(run).collect();
        self.workspace.restore(&candidate)?;
        runs
    }
}

fn failed(words: impl Into<Redacted>) -> StepError {
    StepError::Failed(words.into())
}

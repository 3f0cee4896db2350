//! What is to be fixed, and what came of it.

use serde::{Deserialize, Serialize};

use super::suggestion::Suggestion;
use crate::commands::resolve::gate::GateRun;
use crate::repo::git::Oid;
use crate::repo::prompt::PromptText;
use crate::support::redact::Redacted;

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

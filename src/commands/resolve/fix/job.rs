//! What all steps of a fix share.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fixer::Fixer;
use super::task::Task;
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::gate::GateRun;
use crate::commands::resolve::guard::guard;
use crate::repo::change::{Change, Status};
use crate::repo::git::{Blob, Oid};
use crate::repo::prompt::{PromptGate, PromptText, text};
use crate::repo::prompt_injection;
use crate::support::redact::Redacted;

/// One task, and the commit that its fix goes on.
pub struct Job<'a> {
    pub fixer: &'a Fixer<'a>,
    pub task: &'a Task,
    pub tip: &'a Oid,
    /// The tip's tree.
    pub start: Oid,
}

/// What a model or an agent answers.
pub enum Proposal {
    Edits(Draft),
    AlreadyDone(Claim),
    Impossible(Redacted),
}

/// That the code already does what is asked.
pub struct Claim {
    pub reason: Redacted,
    pub shown_by: Option<Quotation>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Quotation {
    pub path: String,
    pub quote: String,
}

impl Claim {
    /// From an agent's `PATH: CODE`.
    pub fn parse(line: &str) -> Self {
        let shown_by = line.split_once(": ").map(|(path, quote)| Quotation {
            path: path.trim_matches('`').to_owned(),
            quote: quote.trim_matches('`').to_owned(),
        });
        Self { reason: Redacted::default(), shown_by }
    }
}

pub struct Draft {
    /// The tree with the regression test and without the fix.
    pub unfixed: Oid,
    pub fixed: Oid,
    /// What should fail on the one and pass on the other. `None` leaves it to the gates.
    pub command: Option<String>,
    pub is_visual: bool,
    pub summary: Redacted,
}

/// Why a try ended without a commit.
pub enum AttemptError {
    /// Another try may do better. The first line says why this one did not, and the rest shows it.
    Rejected(String),
    Step(StepError),
}

pub fn reject<T>(words: impl Into<String>) -> Result<T, AttemptError> {
    Err(AttemptError::Rejected(words.into()))
}

impl<E: Into<StepError>> From<E> for AttemptError {
    fn from(error: E) -> Self {
        Self::Step(error.into())
    }
}

impl Job<'_> {
    /// Back to the tip, with nothing left of a try.
    pub fn rewind(&self) -> Result<(), StepError> {
        self.fixer.workspace.restore(&self.start)?;
        Ok(self.fixer.workspace.reset(self.tip)?)
    }

    /// What `tree` changes, which is then also what the worktree holds.
    pub fn change(&self, tree: &Oid) -> Result<Change, StepError> {
        self.fixer.workspace.restore(tree)?;
        self.fixer.workspace.pending(self.tip).map_err(StepError::failed)
    }

    /// Like [`Self::change`], without what the settings keep from a model.
    pub fn readable(&self, tree: &Oid) -> Result<Change, StepError> {
        Ok(self.change(tree)?.ignoring(|path| self.fixer.settings.ignores_path(path)))
    }

    pub fn guard(&self, tree: &Oid) -> Result<(), AttemptError> {
        let Task { request, path, is_log, .. } = self.task;
        let request = prompt_injection::without_comments(if *is_log { "" } else { request });
        let asked = format!("{request}\n{}", path.as_deref().unwrap_or_default());
        let change = self.change(tree)?;
        guard(&change, &asked).or_else(reject)?;

        let asked = asked.to_lowercase();
        if asked.contains("crlf") || asked.contains("line ending") {
            return Ok(());
        }
        for file in change.files.iter().filter(|file| file.status == Status::Modified) {
            let names = [&self.start, tree].map(|tree| format!("{tree}:{}", file.path));
            let versions = self.fixer.workspace.git().blobs(&names)?;
            let texts =
                versions.into_iter().filter_map(Blob::into_bytes).flat_map(String::from_utf8);
            // Which of the two endings a text has.
            let kinds = |text: String| {
                let crlf = text.matches("\r\n").count();
                (crlf > 0, text.matches('\n').count() > crlf)
            };
            if let Some(((true, false), (_, true)) | ((false, true), (true, _))) =
                texts.map(kinds).collect_tuple()
            {
                return reject(format!("the edits change the line endings of {}", file.path));
            }
        }
        Ok(())
    }

    /// The gate that the task is about, as it does on `tree`.
    pub fn gate_on(&self, tree: &Oid) -> Result<Option<GateRun>, StepError> {
        let Some(GateRun { command, baseline, result, .. }) = &self.task.gate else {
            return Ok(None);
        };
        let measured = self.fixer.gates.iter().filter(|gate| gate.command == *command);
        let measured = measured.filter_map(|gate| gate.performance.as_ref()).next();
        match measured {
            None => self.fixer.run(tree, command).map(Some),
            Some(gate) if baseline.is_some() => self.fixer.compare(tree, gate, *baseline).map(Some),
            Some(_) => Err(StepError::blocked(format!(
                "`{command}` has nothing to be compared with, since {result}; mend it there, or its `figure` in the settings"
            ))),
        }
    }

    /// The gates that every fix goes through. Performance is measured once for the whole batch.
    pub fn gate_commands(&self) -> impl Iterator<Item = &str> {
        let plain = self.fixer.gates.iter().filter(|gate| gate.performance.is_none());
        plain.map(|gate| gate.command.as_str())
    }

    /// The request, as both the writer and the reviewer of a fix see it.
    pub fn request(&self, gate: PromptGate) -> PromptText {
        let Task { request, path, line, is_defect, .. } = self.task;
        let kind = if *is_defect { "A defect to fix" } else { "A change to make" };
        let file = path.as_ref().map(|path| text![", in ", gate.path(path)]);
        let words = gate.prose_about(
            path.as_deref().unwrap_or_default(),
            &*prompt_injection::without_comments(request),
        );
        text!["# ", kind, file, line.map(|line| text![" near line ", line]), "\n\n", words.quoted()]
    }
}

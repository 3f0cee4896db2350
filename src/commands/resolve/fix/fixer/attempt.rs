//! The tries at one task, and the checks that each must pass to become a commit.

use itertools::Itertools;

use super::done::Claim;
use super::{Fixed, Fixer, Task};
use crate::commands::edits::read;
use crate::commands::resolve::fix::{GateRun, StepError, Suggestion, guard};
use crate::engine::conversation::excerpts;
use crate::model::Unanswered;
use crate::repo::change::{Change, Status};
use crate::repo::code::Code;
use crate::repo::git::{self, Blob, Oid};
use crate::repo::prompt::{PromptGate, PromptText, text};
use crate::repo::steering;
use crate::report::render::inert::code_span;
use crate::support::net::excerpt;
use crate::support::redact::Redacted;
use crate::support::state::digest;

const TRIES: usize = 5;
const MAX_EARLIER_EDIT_TOKENS: usize = 3_000;

pub struct Job<'a> {
    pub fixer: &'a Fixer<'a>,
    pub task: &'a Task,
    pub tip: &'a Oid,
    /// The tip's tree.
    pub start: Oid,
}

/// What an editor comes back with.
pub enum Offer {
    Edits(Draft),
    AlreadyDone(Claim),
    Impossible(Redacted),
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
    Flaw(String),
    StepError(StepError),
}

pub fn flaw<T>(words: impl Into<String>) -> Result<T, AttemptError> {
    Err(AttemptError::Flaw(words.into()))
}

impl From<StepError> for AttemptError {
    fn from(halt: StepError) -> Self {
        Self::StepError(halt)
    }
}

impl From<git::Error> for AttemptError {
    fn from(error: git::Error) -> Self {
        Self::StepError(error.into())
    }
}

impl From<Unanswered> for AttemptError {
    fn from(unanswered: Unanswered) -> Self {
        Self::StepError(unanswered.into())
    }
}

impl Job<'_> {
    pub fn finish(&self) -> Result<Fixed, StepError> {
        if let Some(run) = self.gate_on(&self.start)?.filter(|run| run.passed) {
            return Ok(Fixed::NothingToDo(format!("`{}` passes now", run.command).into()));
        }
        let mut flaws = Vec::new();
        match self.task.suggestion.as_ref().map(|suggestion| self.apply(suggestion)) {
            Some(Ok(fixed)) => return Ok(fixed),
            Some(Err(AttemptError::StepError(halt))) => return Err(halt),
            Some(Err(AttemptError::Flaw(flaw))) => {
                flaws.push(format!("the suggestion cannot be taken as it is: {flaw}"));
            }
            None => {}
        }
        if !self.fixer.can_edit() {
            let cause = flaws.last().map_or("this needs an edit".into(), |flaw| headline(flaw));
            return Err(StepError::blocked(format!(
                "{cause}; make the change by hand, or name a model with --model or an agent with --agent"
            )));
        }

        let untouched = self.readable(&self.start)?;
        let code = Code::new(&untouched);
        let gate = PromptGate::new(&code, self.fixer.settings);
        let mut last_edits = PromptText::default();
        for number in 1..=TRIES {
            (self.fixer.status)(&format!("Fixing, try {number} of {TRIES}"));
            let assignment = self.assignment(gate, &flaws, std::mem::take(&mut last_edits))?;
            match self.attempt(gate, assignment, &mut last_edits) {
                Ok(fixed) => return Ok(fixed),
                Err(AttemptError::StepError(halt)) => return Err(halt),
                Err(AttemptError::Flaw(flaw)) => flaws.push(flaw),
            }
        }
        Err(StepError::blocked(format!(
            "no fix held in {TRIES} tries (the last: {}); make the change by hand, or say more about what is wanted and run again",
            flaws.last().map(|flaw| headline(flaw)).unwrap_or_default()
        )))
    }

    /// Back to the tip, with nothing left of a try.
    pub fn rewind(&self) -> Result<(), StepError> {
        self.fixer.workspace.restore(&self.start)?;
        Ok(self.fixer.workspace.reset(self.tip)?)
    }

    fn apply(&self, suggestion: &Suggestion) -> Result<Fixed, AttemptError> {
        let path = &suggestion.path;
        let content = read(self.fixer.workspace.path(), path).ok();
        let Some(content) = content.and_then(|content| suggestion.applied_to(&content)) else {
            return flaw("its lines have changed, or are not plain UTF-8 text");
        };
        let tree = self.write(path, Some(&content))?;
        if tree == self.start {
            return Ok(Fixed::NothingToDo("the lines already read as suggested".into()));
        }
        self.guard(&tree)?;
        let notes = self.pass_gates(&tree)?;
        self.commit(&tree, format!("Apply the suggestion for {path}").into(), &notes)
    }

    /// `gate` shows the tip.
    fn attempt(
        &self,
        gate: PromptGate,
        assignment: PromptText,
        edits: &mut PromptText,
    ) -> Result<Fixed, AttemptError> {
        self.rewind()?;
        let offer = match (self.fixer.agent, self.fixer.models) {
            (Some(agent), _) => self.ask_agent(agent, assignment)?,
            (None, Some(models)) => self.ask_model(models, gate, assignment)?,
            (None, None) => return flaw("there is no model or agent"),
        };
        let draft = match offer {
            Offer::Edits(draft) => draft,
            Offer::Impossible(why) if why.trim().is_empty() => {
                return flaw("it gave neither edits nor a reason");
            }
            Offer::AlreadyDone(_) if self.task.gate.is_some() => {
                return flaw("nothing was edited, and the gate still fails");
            }
            Offer::AlreadyDone(claim) => return self.confirm(gate, &claim).map(Fixed::NothingToDo),
            Offer::Impossible(why) => {
                let why = why.trim().trim_end_matches('.');
                return Err(StepError::blocked(format!(
                    "{why}; settle that, or make the change by hand"
                ))
                .into());
            }
        };
        if draft.fixed == self.start {
            return flaw("nothing was changed");
        }
        self.guard(&draft.fixed)?;
        self.guard(&draft.unfixed)?;
        *edits = excerpts(gate, &self.readable(&draft.fixed)?.files, MAX_EARLIER_EDIT_TOKENS);

        let proof = self.prove(&draft)?;
        let gates = self.pass_gates(&draft.fixed)?;
        let review = self.review(&draft, &proof)?;
        self.commit(&draft.fixed, draft.summary, &[proof.notes(), gates, review].concat())
    }

    /// What `tree` changes, which is then also what the worktree holds.
    pub fn change(&self, tree: &Oid) -> Result<Change, StepError> {
        self.fixer.workspace.restore(tree)?;
        self.fixer.workspace.pending(self.tip).map_err(|error| super::failed(error.to_string()))
    }

    /// Like [`Self::change`], without what the settings keep from a model.
    pub fn readable(&self, tree: &Oid) -> Result<Change, StepError> {
        Ok(self.change(tree)?.ignoring(|path| self.fixer.settings.ignores_path(path)))
    }

    pub fn guard(&self, tree: &Oid) -> Result<(), AttemptError> {
        let Task { request, path, is_log, .. } = self.task;
        let request = steering::without_comments(if *is_log { "" } else { request });
        let asked = format!("{request}\n{}", path.as_deref().unwrap_or_default());
        let change = self.change(tree)?;
        guard(&change, &asked).or_else(flaw)?;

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
                return flaw(format!("the edits change the line endings of {}", file.path));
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

    /// Notes the gates that fail with and without the edits, which are not theirs to answer for.
    fn pass_gates(&self, tree: &Oid) -> Result<Vec<String>, AttemptError> {
        let mut notes = Vec::new();
        for command in self.gate_commands() {
            let run = self.fixer.run(tree, command)?;
            if run.passed {
                continue;
            } else if self.fixer.run(&self.start, command)?.passed {
                return flaw(format!("the edits break the gate {run}"));
            }
            notes.push(format!("{} failed before this commit too.", code_span(command)));
        }
        Ok(notes)
    }

    fn commit(
        &self,
        tree: &Oid,
        summary: Redacted,
        notes: &[String],
    ) -> Result<Fixed, AttemptError> {
        let Fixer { workspace, settings, .. } = self.fixer;
        let summary = match excerpt(&summary).trim_end_matches('.') {
            "" => "Make the requested change".to_owned(),
            line => line.to_owned(),
        };
        let (item, evidence) = (&self.task.item, notes.join(" "));
        let source = self.task.source.as_ref();
        workspace.restore(tree)?;
        let tree = match &settings.resolve.checklist_folder {
            None => tree.clone(),
            Some(folder) => {
                // A file for each item, so that entries never conflict.
                let name: String = digest(&[item, tree.as_str()]).chars().take(12).collect();
                let path = format!("{}/{name}.md", folder.trim_end_matches('/'));
                let proofs = notes.iter().map(|note| format!("  - {note}\n")).join("");
                let entry =
                    format!("- [x] {summary}\n  - Source: {}\n{proofs}", source.unwrap_or(item));
                self.write(&path, Some(&Redacted::from(entry))).map_err(
                    |setback| match setback {
                        AttemptError::Flaw(flaw) => {
                            StepError::blocked(format!("{flaw}; mend `checklist_folder`"))
                        }
                        AttemptError::StepError(halt) => halt,
                    },
                )?
            }
        };
        let source = source.map(|url| format!("\n\nSource: {url}")).unwrap_or_default();
        let commit =
            workspace.commit(self.tip, &tree, item, &summary, &format!("{evidence}{source}"))?;
        let evidence = (!evidence.is_empty()).then(|| evidence.into());
        Ok(Fixed::Commit { commit, summary: summary.into(), evidence })
    }

    /// The request, as both the editor and the reviewer see it.
    pub fn request(&self, gate: PromptGate) -> PromptText {
        let Task { request, path, line, is_defect, .. } = self.task;
        let kind = if *is_defect { "A defect to fix" } else { "A change to make" };
        let file = path.as_ref().map(|path| text![", in ", gate.path(path)]);
        let words = gate.prose_about(
            path.as_deref().unwrap_or_default(),
            &*steering::without_comments(request),
        );
        text!["# ", kind, file, line.map(|line| text![" near line ", line]), "\n\n", words.quoted()]
    }
}

fn headline(flaw: &str) -> String {
    flaw.lines().next().unwrap_or_default().trim_end_matches([':', '.']).to_owned()
}

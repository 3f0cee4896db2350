//! The tries at one task, and the checks that each must pass to become a commit.

use itertools::Itertools;

use super::fixer::Fixer;
use super::job::{AttemptError, Job, Proposal, reject};
use super::suggestion::Suggestion;
use super::task::{Fixed, Task};
use crate::commands::edits::read;
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::gate::GateRun;
use crate::engine::conversation::excerpts;
use crate::repo::code::Code;
use crate::repo::git::Oid;
use crate::repo::prompt::{PromptGate, PromptText};
use crate::report::render::inert::code_span;
use crate::support::net::excerpt;
use crate::support::redact::{Redacted, without_personal_data};
use crate::support::state::digest;

const TRIES: usize = 5;
const MAX_EARLIER_EDIT_TOKENS: usize = 3_000;

impl Fixer<'_> {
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
}

impl Job<'_> {
    fn finish(&self) -> Result<Fixed, StepError> {
        if let Some(run) = self.gate_on(&self.start)?.filter(|run| run.passed) {
            return Ok(Fixed::NothingToDo(format!("`{}` passes now", run.command).into()));
        }
        let mut rejections = Vec::new();
        match self.task.suggestion.as_ref().map(|suggestion| self.apply(suggestion)) {
            Some(Ok(fixed)) => return Ok(fixed),
            Some(Err(AttemptError::Step(error))) => return Err(error),
            Some(Err(AttemptError::Rejected(reason))) => {
                rejections.push(format!("the suggestion cannot be taken as it is: {reason}"));
            }
            None => {}
        }
        if !self.fixer.can_edit() {
            let cause =
                rejections.last().map_or("this needs an edit".into(), |reason| headline(reason));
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
            let assignment = self.assignment(gate, &rejections, std::mem::take(&mut last_edits))?;
            match self.attempt(gate, assignment, &mut last_edits) {
                Ok(fixed) => return Ok(fixed),
                Err(AttemptError::Step(error)) => return Err(error),
                Err(AttemptError::Rejected(reason)) => rejections.push(reason),
            }
        }
        Err(StepError::blocked(format!(
            "no fix held in {TRIES} tries (the last: {}); make the change by hand, or say more about what is wanted and run again",
            rejections.last().map(|reason| headline(reason)).unwrap_or_default()
        )))
    }

    fn apply(&self, suggestion: &Suggestion) -> Result<Fixed, AttemptError> {
        let path = &suggestion.path;
        let content = read(self.fixer.workspace.path(), path).ok();
        let Some(content) = content.and_then(|content| suggestion.applied_to(&content)) else {
            return reject("its lines have changed, or are not plain UTF-8 text");
        };
        let tree = self.write(path, Some(&content))?;
        if tree == self.start {
            return Ok(Fixed::NothingToDo("the lines already read as suggested".into()));
        }
        self.guard(&tree)?;
        let notes = caveats(&self.pass_gates(&tree)?);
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
        let proposal = match (self.fixer.agent, self.fixer.models) {
            (Some(agent), _) => self.ask_agent(agent, assignment)?,
            (None, Some(models)) => self.ask_model(models, gate, assignment)?,
            (None, None) => return reject("there is no model or agent"),
        };
        let draft = match proposal {
            Proposal::Edits(draft) => draft,
            Proposal::Impossible(why) if why.trim().is_empty() => {
                return reject("it gave neither edits nor a reason");
            }
            Proposal::AlreadyDone(_) if self.task.gate.is_some() => {
                return reject("nothing was edited, and the gate still fails");
            }
            Proposal::AlreadyDone(claim) => {
                return self.confirm(gate, &claim).map(Fixed::NothingToDo);
            }
            Proposal::Impossible(why) => {
                let why = why.trim().trim_end_matches('.');
                return Err(StepError::blocked(format!(
                    "{why}; settle that, or make the change by hand"
                ))
                .into());
            }
        };
        if draft.fixed == self.start {
            return reject("nothing was changed");
        }
        self.guard(&draft.fixed)?;
        self.guard(&draft.unfixed)?;
        *edits = excerpts(gate, &self.readable(&draft.fixed)?.files, MAX_EARLIER_EDIT_TOKENS);

        let proof = self.prove(&draft)?;
        let gates = self.pass_gates(&draft.fixed)?;
        let review = self.review(&draft, &proof, &gates)?;
        self.commit(&draft.fixed, draft.summary, &[proof.notes(), caveats(&gates), review].concat())
    }

    /// A gate that fails without the edits too counts against them only if it fails in a new way.
    fn pass_gates(&self, tree: &Oid) -> Result<Vec<GateRun>, AttemptError> {
        let mut runs = Vec::new();
        for command in self.gate_commands() {
            let run = self.fixer.run(tree, command)?;
            if !run.passed {
                match self.fixer.run(&self.start, command)? {
                    before if before.passed => {
                        return reject(format!("the edits break the gate {run}"));
                    }
                    before if run.is_worse_than(&before) => {
                        return reject(format!(
                            "the edits add to the failures of the gate {run}\n\nBefore them it was {before}"
                        ));
                    }
                    _ => {}
                }
            } else if run.flake.is_some() && self.fixer.is_made_flaky(&self.start, tree, command)? {
                let failure = GateRun { output: run.flake.clone().unwrap_or_default(), ..run };
                return reject(format!("the edits make this gate fail now and then: {failure}"));
            }
            runs.push(run);
        }
        Ok(runs)
    }

    fn commit(
        &self,
        tree: &Oid,
        summary: Redacted,
        notes: &[String],
    ) -> Result<Fixed, AttemptError> {
        let Fixer { workspace, settings, .. } = self.fixer;
        let summary = match without_personal_data(&excerpt(&summary)).trim_end_matches('.') {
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
                self.write(&path, Some(&Redacted::from(without_personal_data(&entry)))).map_err(
                    |error| match error {
                        AttemptError::Rejected(reason) => {
                            StepError::blocked(format!("{reason}; mend `checklist_folder`"))
                        }
                        AttemptError::Step(error) => error,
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
}

/// What the evidence must say of gates that did not simply pass.
fn caveats(runs: &[GateRun]) -> Vec<String> {
    let caveat = |run: &GateRun| match (run.passed, &run.flake, code_span(&run.command)) {
        (true, None, _) => None,
        (true, Some(_), command) => Some(format!("{command} passed only when it was run again.")),
        (false, _, command) => Some(format!("{command} failed before this commit too.")),
    };
    runs.iter().filter_map(caveat).collect()
}

fn headline(reason: &str) -> String {
    reason.lines().next().unwrap_or_default().trim_end_matches([':', '.']).to_owned()
}

//! The data of one run. The modules below add its steps, and `resolve.rs` has the loop that calls them.

mod abort;
mod act;
mod answer;
mod branch;
mod cleanup;
mod deferred;
mod evidence;
mod gates;
mod messages;
mod observe;
mod summary;

use std::cell::OnceCell;
use std::time::SystemTime;

use super::error::StepError;
use super::fix::Fixer;
use super::gate::{Gate, SetUp};
use super::inputs::Resolve;
use super::requests::Sources;
use super::snapshot::Snapshot;
use super::state::State;
use super::workspace::Workspace;
use crate::feedback::{Discussion, Panel, Trust, Unsent};
use crate::repo::change::{Change, Check, PullRequest};
use crate::repo::git::{Git, Oid};
use crate::support::redact::Redacted;
use crate::support::state::Record;

/// One run, with what it has found out so far.
pub struct Run<'a> {
    pub inputs: &'a Resolve<'a>,
    pub state: State,
    pub setup: SetUp,
    pub gates: Vec<Gate>,
    /// The last complete look at the pull request.
    pub observed: Option<Observation>,
    pub notes: Vec<Redacted>,
    required_checks: OnceCell<Vec<String>>,
    trust: Trust<'a>,
    workspace: OnceCell<Workspace>,
}

/// A snapshot, with what it was made from.
#[derive(Clone)]
pub struct Observation {
    /// Our tip at the time.
    tip: Oid,
    pub snapshot: Snapshot,
    pub facts: Facts,
    /// When git was last asked.
    pub fetched: SystemTime,
}

/// What the forge and the user have said.
#[derive(Clone)]
pub struct Facts {
    pub pull: PullRequest,
    pub panel: Panel,
    pub unsent: Unsent,
    pub checks: Vec<Check>,
    pub added: Vec<Redacted>,
    pub reviewed_fixes: Vec<String>,
}

impl Facts {
    pub fn discussion(&self) -> Discussion<'_> {
        Discussion { panel: &self.panel, unsent: &self.unsent, ..Discussion::of(&self.pull) }
    }

    pub fn sources(&self) -> Sources<'_> {
        let Self { checks, added, reviewed_fixes, .. } = self;
        Sources { discussion: self.discussion(), checks, added, reviewed_fixes }
    }
}

impl<'a> Run<'a> {
    pub fn new(inputs: &'a Resolve<'a>, state: State, setup: SetUp, gates: Vec<Gate>) -> Self {
        Self {
            inputs,
            state,
            setup,
            gates,
            observed: None,
            notes: Vec::new(),
            required_checks: OnceCell::new(),
            trust: Trust::new(Some(inputs.forge), &inputs.subject.settings),
            workspace: OnceCell::new(),
        }
    }

    fn snapshot(&self) -> Option<&Snapshot> {
        self.observed.as_ref().map(|observed| &observed.snapshot)
    }

    fn latest_pull(&self) -> &PullRequest {
        self.observed.as_ref().map_or(self.inputs.pull, |observed| &observed.facts.pull)
    }

    pub fn save(&self) -> Result<(), StepError> {
        self.state
            .save(self.inputs.store, &self.inputs.pull.id.to_string())
            .map_err(StepError::failed)
    }

    fn with_fixer<T>(
        &self,
        work: impl FnOnce(&Fixer) -> Result<T, StepError>,
    ) -> Result<T, StepError> {
        let Resolve { subject, store, models, env, options, person, .. } = self.inputs;
        work(&Fixer {
            workspace: self.workspace()?,
            setup: &self.setup,
            gates: &self.gates,
            settings: &subject.settings,
            models: models.map(|(models, _)| models),
            agent: options.agent.as_deref(),
            env,
            gate_timeout: options.gate_timeout,
            store: *store,
            epoch: self.state.epoch,
            may_run: &|command| person.allows(command),
            status: &|doing| person.status(doing),
        })
    }

    fn workspace(&self) -> Result<&Workspace, StepError> {
        if let Some(workspace) = self.workspace.get() {
            return Ok(workspace);
        }
        let Resolve { folder, old_folder, .. } = self.inputs;
        let name = self.workspace_name();
        // Its work is in refs, which the new one shares.
        if old_folder != folder && Workspace::exists(self.git(), old_folder, &name) {
            Workspace::open(self.git(), old_folder, &name)?.remove_files()?;
        }
        let opened = Workspace::open(self.git(), folder, &name)?;
        Ok(self.workspace.get_or_init(|| opened))
    }

    /// Ours to remove. `None` if no run has made one.
    fn take_workspace(&mut self) -> Result<Option<Workspace>, StepError> {
        let (Resolve { folder, old_folder, .. }, name) = (self.inputs, self.workspace_name());
        if [folder, old_folder].iter().any(|folder| Workspace::exists(self.git(), folder, &name)) {
            self.workspace()?;
        }
        Ok(self.workspace.take())
    }

    fn workspace_name(&self) -> String {
        format!("pull-{}", self.inputs.pull.id.number)
    }

    fn change_at(&self, commit: &Oid, observed: &Observation) -> Result<Change, StepError> {
        let Change { policy, purpose, .. } = &self.inputs.subject.change;
        // The API may name a head that has been replaced, and that we never fetched.
        let commit = self.git().resolve(commit.as_str()).unwrap_or(self.state.start.clone());
        let change =
            Change::branch(self.git(), &observed.snapshot.base, &commit, None, policy.clone())
                .map_err(StepError::failed)?;
        Ok(Change { purpose: purpose.clone(), ..change })
    }

    fn git(&self) -> &Git {
        self.inputs.remote.git()
    }
}

//! The data of one run. The modules below add its steps, and `resolve.rs` has the loop that calls them.

mod act;
mod answer;
mod branch;
mod cleanup;
mod deferred;
mod messages;
mod observe;
mod summary;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::time::SystemTime;

use super::error::StepError;
use super::fix::Fixer;
use super::gate::Gate;
use super::inputs::Resolve;
use super::snapshot::Snapshot;
use super::state::State;
use super::workspace::Workspace;
use crate::repo::change::{Check, PullRequest};
use crate::repo::git::Git;
use crate::support::redact::Redacted;
use crate::support::state::Record;

/// One run, with what it has found out so far.
pub struct Run<'a> {
    pub inputs: &'a Resolve<'a>,
    pub state: State,
    pub gates: Vec<Gate>,
    /// The last complete look at the pull request.
    pub observed: Option<Observation>,
    pub notes: Vec<Redacted>,
    required_checks: OnceCell<Vec<String>>,
    can_write: RefCell<HashMap<String, bool>>,
    workspace: OnceCell<Workspace>,
}

/// A snapshot, with what it was made from.
#[derive(Clone)]
pub struct Observation {
    pub snapshot: Snapshot,
    pub pull: PullRequest,
    pub checks: Vec<Check>,
    pub added: Vec<Redacted>,
    /// What the forge leaves for the user to do, a sentence each.
    pub by_hand: Vec<Redacted>,
    /// When git was last asked.
    pub fetched: SystemTime,
}

impl<'a> Run<'a> {
    pub fn new(inputs: &'a Resolve<'a>, state: State, gates: Vec<Gate>) -> Self {
        Self {
            inputs,
            state,
            gates,
            observed: None,
            notes: Vec::new(),
            required_checks: OnceCell::new(),
            can_write: RefCell::default(),
            workspace: OnceCell::new(),
        }
    }

    fn snapshot(&self) -> Option<&Snapshot> {
        self.observed.as_ref().map(|observed| &observed.snapshot)
    }

    fn latest_pull(&self) -> &PullRequest {
        self.observed.as_ref().map_or(self.inputs.pull, |observed| &observed.pull)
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
        let name = format!("pull-{}", self.inputs.pull.id.number);
        let opened = Workspace::open(self.git(), self.inputs.folder, &name)?;
        Ok(self.workspace.get_or_init(|| opened))
    }

    fn git(&self) -> &Git {
        self.inputs.remote.git()
    }
}

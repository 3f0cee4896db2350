//! `Fixer`: what a fix needs. What a command gave on a tree is replayed for the rest of the epoch.

use std::path::Path;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::commands::resolve::error::StepError;
use crate::commands::resolve::gate::{Gate, GateRun, SetUp};
use crate::commands::resolve::workspace::Workspace;
use crate::model::Models;
use crate::support::net::Env;
use crate::support::settings::Settings;
use crate::support::shell::Shell;
use crate::support::state::{Collection, Record, Store, digest};

const MAX_OUTPUT_BYTES: u64 = 32 << 20;

#[derive(Serialize, Deserialize)]
pub struct Entry<T>(T);

impl<T: Serialize + DeserializeOwned> Record for Entry<T> {
    const COLLECTION: Collection = Collection::Commands;
    const VERSION: u32 = 2;
}

pub struct Fixer<'a> {
    pub workspace: &'a Workspace,
    pub setup: &'a SetUp,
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

impl Fixer<'_> {
    pub fn can_edit(&self) -> bool {
        self.models.is_some() || self.agent.is_some()
    }

    /// What `work` gave the first time that this `key` came up in the epoch.
    pub(super) fn cached<T: Serialize + DeserializeOwned>(
        &self,
        key: &[&str],
        work: impl FnOnce() -> Result<T, StepError>,
    ) -> Result<T, StepError> {
        let key = format!("{} {}", self.epoch, digest(key));
        let load = || Entry::<T>::load_unless_damaged(self.store, &key).map_err(StepError::failed);
        if let Some(entry) = load()? {
            return Ok(entry.0);
        }
        let entry = Entry(work()?);
        entry.save(self.store, &key).map_err(StepError::failed)?;
        // Storing may mask more, and the first run must see what a replay will.
        Ok(load()?.unwrap_or(entry).0)
    }

    /// The run, and all that it printed, without escapes or this machine's folders.
    pub(super) fn execute(
        &self,
        folder: &Path,
        env: &Env,
        command: &str,
        input: &str,
    ) -> Result<(GateRun, String), StepError> {
        let timeout = self.gate_timeout;
        let shell =
            Shell { folder, env, timeout, max_bytes: MAX_OUTPUT_BYTES, merges_stderr: true };
        let output = shell.run(command, input).map_err(|error| {
            StepError::failed(format!("`{command}` could not be started ({error}); check the shell and the temporary folder"))
        })?;
        let mut printed = anstream::adapter::strip_str(&output.stdout).to_string();
        let real =
            crate::support::platform::canonical(folder).unwrap_or_else(|_| folder.to_owned());
        for folder in [&*real, folder] {
            printed = printed.replace(&*folder.to_string_lossy(), ".");
        }
        if let Some(home) = env.get("HOME").filter(|home| home.len() > 1) {
            printed = printed.replace(&format!("{home}/"), "~/");
        }
        Ok((GateRun::new(command, output.end, &printed, timeout), printed))
    }
}

#[test]
fn entries_of_earlier_releases_open() {
    crate::support::state::open_sample::<Entry<GateRun>>("gate-run");
    crate::support::state::open_sample::<Entry<Option<GateRun>>>("gate-run-v2");
    crate::support::state::open_sample::<Entry<(GateRun, Option<f64>)>>("measurement");
    crate::support::state::open_sample::<Entry<bool>>("leave-to-run");
}

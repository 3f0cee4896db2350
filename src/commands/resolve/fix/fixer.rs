//! `Fixer`: what a fix needs. It runs a command on a tree at most once in an epoch.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use itertools::Itertools;
use regex::Regex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::commands::resolve::error::StepError;
use crate::commands::resolve::gate::{self, Gate, GateRun};
use crate::commands::resolve::workspace::Workspace;
use crate::engine::conversation::clipped;
use crate::model::Models;
use crate::repo::git::Oid;
use crate::support::net::Env;
use crate::support::pattern::pattern;
use crate::support::redact::Redacted;
use crate::support::settings::{PerformanceGate, Settings};
use crate::support::shell::{self, End, Shell};
use crate::support::state::{Collection, Record, Store, digest};

const MAX_OUTPUT_BYTES: u64 = 32 << 20;
const MAX_EXCERPT_LINES: usize = 80;
const MAX_EXCERPT_BYTES: usize = 8 << 10;

static FAILURE: LazyLock<Regex> =
    pattern!(r"^error\b|\bFAIL|Error\b|panic(ked|:)|Traceback|^not ok");

#[derive(Serialize, Deserialize)]
pub struct Entry<T>(T);

impl<T: Serialize + DeserializeOwned> Record for Entry<T> {
    const COLLECTION: Collection = Collection::Commands;
    const VERSION: u32 = 1;
}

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

impl Fixer<'_> {
    pub fn can_edit(&self) -> bool {
        self.models.is_some() || self.agent.is_some()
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

    pub(super) fn run(&self, tree: &Oid, command: &str) -> Result<GateRun, StepError> {
        self.cached(&["run", tree.as_str(), command], || Ok(self.run_on(tree, command, None)?.0))
    }

    /// A figure counts only if the command also succeeds.
    pub(super) fn measure(
        &self,
        tree: &Oid,
        gate: &PerformanceGate,
    ) -> Result<(GateRun, Option<f64>), StepError> {
        self.cached(&["measure", tree.as_str(), &gate.command, gate.figure.pattern()], || {
            let (run, printed) = self.run_on(tree, &gate.command, None)?;
            let figure = gate.figure.find_in(&printed).filter(|_| run.passed);
            Ok((run, figure))
        })
    }

    pub(super) fn compare(
        &self,
        tree: &Oid,
        gate: &PerformanceGate,
        baseline: Option<f64>,
    ) -> Result<GateRun, StepError> {
        let (run, figure) = self.measure(tree, gate)?;
        let (passed, result) = gate::compare(baseline, figure, gate.max_growth_percent);
        Ok(GateRun { passed, result, baseline, ..run })
    }

    /// Runs the repository's code, and clears away what it leaves.
    pub(super) fn run_on(
        &self,
        tree: &Oid,
        command: &str,
        variable: Option<(&str, &str)>,
    ) -> Result<(GateRun, String), StepError> {
        (self.status)(&format!("Running {command}"));
        let mut env = shell::without_tokens(self.env);
        // Python would take its cache of a file for fresh after an edit within the same second.
        let added = [("PYTHONDONTWRITEBYTECODE", "1")].into_iter().chain(variable);
        env.extend(added.map(|(name, value)| (name.to_owned(), value.to_owned())));
        self.workspace.restore(tree)?;
        let output = self.execute(self.workspace.path(), &env, command, "");
        self.workspace.restore(tree)?;
        output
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
        let result = match output.end {
            End::Exited(status) => status.code().map_or("killed".into(), GateRun::exited),
            End::OutputTooLarge => {
                format!("stopped after {} MiB of output", MAX_OUTPUT_BYTES >> 20)
            }
            End::TimedOut => format!("stopped after {}", humantime::format_duration(timeout)),
        };
        let mut printed = anstream::adapter::strip_str(&output.stdout).to_string();
        let real =
            crate::support::platform::canonical(folder).unwrap_or_else(|_| folder.to_owned());
        for folder in [&*real, folder] {
            printed = printed.replace(&*folder.to_string_lossy(), ".");
        }
        if let Some(home) = env.get("HOME").filter(|home| home.len() > 1) {
            printed = printed.replace(&format!("{home}/"), "~/");
        }
        let passed = matches!(output.end, End::Exited(status) if status.success());
        let (command, output) = (command.to_owned(), excerpt(&printed));
        Ok((GateRun { command, passed, result, output, baseline: None }, printed))
    }
}

/// The end, and the first sign of a failure if that came earlier. It is masked before it is cut,
/// since half a secret is not found.
fn excerpt(printed: &str) -> Redacted {
    let masked = Redacted::from(printed);
    let last_drawn = masked.trim_end().lines().filter_map(|line| line.rsplit('\r').next());
    let lines = last_drawn.map(|line| clipped(line, 400)).collect_vec();
    let fitting = |lines: &mut dyn Iterator<Item = usize>, share: usize| {
        let totals = lines.scan(0, |total, length| {
            *total += length + 1;
            Some(*total)
        });
        let within = totals.take_while(|&total| total <= (MAX_EXCERPT_BYTES - 64) / share);
        within.take((MAX_EXCERPT_LINES - 1) / share).count()
    };
    let lengths = || lines.iter().map(|line| line.len());
    let end = |share| lines.len() - fitting(&mut lengths().rev(), share);
    let shown = match lines.iter().take(end(1)).position(|line| FAILURE.is_match(line)) {
        None => lines.iter().skip(end(1)).join("\n"),
        Some(first) => {
            let failure = lines.iter().skip(first).take(fitting(&mut lengths().skip(first), 2));
            failure.chain([&"...".into()]).chain(lines.iter().skip(end(2))).join("\n")
        }
    };
    shown.into()
}

#[test]
fn entries_of_earlier_releases_open() {
    crate::support::state::open_sample::<Entry<GateRun>>("gate-run");
    crate::support::state::open_sample::<Entry<(GateRun, Option<f64>)>>("measurement");
    crate::support::state::open_sample::<Entry<bool>>("leave-to-run");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_is_bounded_and_holds_the_first_failure_and_the_end() {
        for filler in ["ok\n".to_owned(), "é ".repeat(900) + "\n"] {
            let filler = filler.repeat(200);
            let shown = excerpt(&format!("{filler}--- FAIL: adds\n{filler}1%\rdone\r\n"));
            assert!(shown.starts_with("--- FAIL: adds\n") && shown.ends_with("\ndone"));
            assert!(shown.lines().count() <= 80 && shown.len() <= 8 << 10);
        }
    }
}

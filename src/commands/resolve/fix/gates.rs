//! Runs the gates, and other commands of the project's, on a tree.

use itertools::Itertools;

use super::fixer::Fixer;
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::gate::{self, Gate, GateRun};
use crate::repo::git::Oid;
use crate::support::settings::PerformanceGate;
use crate::support::shell;

/// A command counts as failing once it has failed this often, so that a flaky test costs no try.
const MAX_RUNS: usize = 3;

impl Fixer<'_> {
    /// The step of the set-up that fails on `tip`, if one does, and the runs of the plain gates.
    pub fn try_gates(&self, tip: &Oid) -> Result<(Option<GateRun>, Vec<GateRun>), StepError> {
        self.workspace.reset(tip)?;
        let tree = self.workspace.git().tree_of(tip)?;
        let failure = self.set_up(&tree)?;
        let can_run = failure.is_none() || self.setup.is_optional;
        let plain = self.gates.iter().filter(|gate| can_run && gate.performance.is_none());
        Ok((failure, plain.map(|gate| self.run(&tree, &gate.command)).collect::<Result<_, _>>()?))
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

    pub(super) fn run(&self, tree: &Oid, command: &str) -> Result<GateRun, StepError> {
        // A run may leave ignored files that later ones need, so another worktree's does not count.
        self.cached(&["run", self.workspace.id(), tree.as_str(), command], || {
            let mut run = self.run_on(tree, command, None)?.0;
            for _ in 1..MAX_RUNS {
                if !run.passed && !run.cannot_run() {
                    run = run.followed_by(self.run_on(tree, command, None)?.0);
                }
            }
            Ok(run)
        })
    }

    /// Whether a command that has flaked on `edited` keeps doing so, and never does on `start`.
    pub(super) fn is_made_flaky(
        &self,
        start: &Oid,
        edited: &Oid,
        command: &str,
    ) -> Result<bool, StepError> {
        let is_steady = |tree: &Oid, runs: usize| {
            self.cached(&["steady", self.workspace.id(), tree.as_str(), command], || {
                let passes = (0..runs).map(|_| Ok(self.run_on(tree, command, None)?.0.passed));
                passes.process_results(|mut passes| passes.all(|has_passed| has_passed))
            })
        };
        let before = self.run(start, command)?;
        Ok(before.passed
            && before.flake.is_none()
            && !is_steady(edited, MAX_RUNS)?
            && is_steady(start, 2 * MAX_RUNS)?)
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
        if let Some(failure) = self.set_up(tree)?.filter(|_| !self.setup.is_optional) {
            return Ok((failure.prevents(command), String::new()));
        }
        (self.status)(&format!("Running {command}"));
        let mut env = self.environment(shell::without_tokens(self.env));
        // Python would take its cache of a file for fresh after an edit within the same second.
        let added = [("PYTHONDONTWRITEBYTECODE", "1")].into_iter().chain(variable);
        env.extend(added.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let output = self.execute(self.workspace.path(), &env, command, "");
        self.workspace.restore(tree)?;
        output
    }
}

//! The two steps that run the gates: once before any model is paid, and before each push.

use super::{Observation, Run};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::release;

impl Run<'_> {
    /// A gate that fails becomes a request. One that cannot run at all stops the run.
    pub(super) fn try_gates(&mut self) -> Result<(), StepError> {
        if self.gates.is_empty() && self.setup.commands.is_empty() {
            self.state.note_trial(Vec::new());
            return Ok(());
        }
        let (failure, runs) = self.with_fixer(|fixer| fixer.try_gates(&self.state.tip))?;
        self.state.setup_failure = failure.clone();
        let cannot_run = runs.iter().find(|run| run.cannot_run()).cloned();
        let has_passed = !runs.is_empty() && runs.iter().all(|run| run.passed);
        self.state.note_trial(runs);
        let blocker = match (failure, cannot_run) {
            (Some(run), _) if !has_passed => format!(
                "the set-up `{}` failed ({}); mend that, or name the right command with --setup, or none with --setup ''",
                run.command, run.result
            ),
            (_, Some(run)) if run.has_timed_out() => format!(
                "the gate `{}` did not finish ({}); give it longer with --gate-timeout, or name another with --gate",
                run.command, run.result
            ),
            (_, Some(run)) => format!(
                "the gate `{}` cannot run here ({}); install what it lacks, or name a set-up with --setup or another gate with --gate",
                run.command, run.result
            ),
            _ => return Ok(()),
        };
        self.state.has_tried_gates = false;
        Err(StepError::blocked(blocker))
    }

    pub(super) fn run_gates(&mut self, observed: &Observation) -> Result<(), StepError> {
        let (tip, base) = (&self.state.tip, &observed.snapshot.base);
        let runs = self.with_fixer(|fixer| fixer.run_gates(tip, base))?;
        self.state.release = release::check(&self.change_at(tip, observed)?);
        self.state.gated = Some((self.state.tip.clone(), runs));
        self.state.gated_base = Some(base.clone());
        Ok(())
    }
}

//! `resolve`: fix, push, wait, and repeat until the pull request is ready. It never merges.
//!
//! The loop below takes a `snapshot`, asks `step::next` what to do, and has `run` do it.

mod checkout;
mod error;
mod fix;
mod gate;
mod guard;
mod inbox;
mod inputs;
pub mod json;
mod queue;
mod release;
mod requests;
pub mod result;
mod run;
mod snapshot;
mod state;
mod step;
#[cfg(test)]
mod testing;
pub mod text;
mod triage;
mod workspace;

pub use error::Error;
use error::StepError;
use gate::{Gate, SetUp};
use inbox::Order;
pub use inbox::add;
pub use inputs::{Options, Person, Resolve, RunPlan};
use itertools::Itertools;
pub use queue::Queue;
use result::{Readiness, Resolution};
use run::Run;
use state::{Item, State};
use step::{End, Step};

use crate::commands::ai_policy;
use crate::publish::Destination;
use crate::repo::change::PullState;
use crate::repo::code::Code;
use crate::support::state::{Record, digest};

impl Resolve<'_> {
    pub fn run(&self) -> Result<Resolution, Error> {
        let key = self.pull.id.to_string();
        let _lock = match self.options.is_dry_run {
            true => None,
            false => Some(inbox::lock_run(self.store, &self.pull.id)?.ok_or(Error::Busy)?),
        };
        let mut state =
            State::load(self.store, &key)?.unwrap_or_else(|| State::new(self.pull.head.clone()));
        state.waive(&self.options.waived);
        state.resume();
        if self.options.demands_review {
            state.demand_review();
        }
        let (code, settings) = (Code::new(&self.subject.change), &self.subject.settings);
        let gates = gate::select(&self.options.gates, settings, &code);
        let setup = SetUp::select(&self.options.setup, settings, &code, &gates);
        state.note_gate_terms(digest(&[&setup
            .commands
            .iter()
            .chain(&gates)
            .map(Gate::terms)
            .join("\0")]));
        let mut run = Run::new(self, state, setup, gates);
        let ended = match self.pull.state {
            PullState::Closed => Ok(End::Closed),
            PullState::Merged if self.options.is_dry_run => Ok(End::Merged),
            _ if self.options.is_dry_run => return Ok(run.dry_run()),
            _ => run.execute(),
        };
        Ok(run.finish(ended))
    }

    pub fn abort(&self) -> Result<Resolution, Error> {
        let say = || self.person.status("waiting for the run that is under way to finish its step");
        let _lock = inbox::interrupt(self.store, &self.pull.id, self.options.timeout, say)?;
        let saved = State::load(self.store, &self.pull.id.to_string())?;
        let state = saved.unwrap_or_else(|| State::new(self.pull.head.clone()));
        let mut run = Run::new(self, state, SetUp::default(), Vec::new());
        Ok(match run.abort() {
            Ok(()) => run.resolution(Readiness::Aborted, None),
            Err(error) => run.finish(Err(error)),
        })
    }
}

impl Run<'_> {
    fn execute(&mut self) -> Result<End, StepError> {
        let Resolve { pull, options, person, subject, .. } = self.inputs;
        if pull.state == PullState::Open {
            Destination::of(pull).map_err(StepError::Blocked)?;
        }
        let plan = RunPlan {
            pull,
            setup: &self.setup.commands,
            gates: &self.gates,
            agent: options.agent.as_deref(),
            screenshot: subject.settings.resolve.screenshot.as_deref(),
            wants_review: options.wants_review,
            has_deferred_work: self.has_deferred_work(),
            policy: ai_policy::find(&subject.change.policy),
        };
        if !person.consents(&plan) {
            if pull.state == PullState::Merged {
                self.notes.push("Nothing was cleaned up; --yes allows that.".into());
                return Ok(End::Merged);
            }
            return Err(StepError::blocked(
                "nothing is run or pushed without your consent; give it with --yes",
            ));
        }

        let mut ended = self.run_loop();
        if ended == Ok(End::Ready) {
            self.state.uncounted_pushes = self.state.pushed.len();
        }
        if matches!(ended, Ok(End::Ready | End::Merged)) && self.has_deferred_work() {
            // That takes long enough for new work to arrive, or for the base to move.
            ended = self.work_through_deferred().and_then(|()| self.run_loop());
        }
        match &ended {
            Ok(End::Merged) => self.clean_up(),
            _ => self.move_checkout(),
        }
        // After a wait for the host's answers, or a failure, the same command resumes exactly here.
        self.state.has_ended = matches!(ended, Ok(_) | Err(StepError::Blocked(_)));
        self.save()?;
        ended
    }

    /// The loop: look, decide, act.
    fn run_loop(&mut self) -> Result<End, StepError> {
        let mut is_idle = false;
        loop {
            let observed = self.observe(is_idle)?;
            step::note_checks(&mut self.state, &observed.snapshot, self.inputs.wait_policy());
            let already_read = self.observed.as_ref().map_or(0, |last| last.facts.added.len());
            for order in
                observed.facts.added.iter().skip(already_read).filter_map(|text| Order::read(text))
            {
                self.state.retriage(|item| item.id == order.item && item.is_blocked());
            }
            self.state.waive(&self.inputs.options.waived);
            let step = step::next(&self.state, &observed.snapshot, self.inputs.wait_policy());
            self.observed = Some(observed.clone());
            if let Step::End(end) = step {
                return Ok(end);
            } else if inbox::is_abort_wanted(self.inputs.store, &self.inputs.pull.id) {
                return Err(StepError::blocked(
                    "--abort has ended this run; the same command starts a new one",
                ));
            }
            is_idle = matches!(step, Step::Wait(_));
            self.inputs.person.status(&self.describe(&step, &observed));
            self.perform(step, &observed)?;
            self.save()?;
        }
    }

    /// Looks and triages, in memory only, and says what would come next.
    fn dry_run(&mut self) -> Resolution {
        let mut dry_run = || loop {
            let observed = self.observe(true)?;
            self.observed = Some(observed.clone());
            match step::next(&self.state, &observed.snapshot, self.inputs.wait_policy()) {
                Step::TryGates => self.state.note_trial(Vec::new()),
                Step::Triage(keys) => self.triage(&keys, &observed)?,
                Step::Adopt | Step::NotePush if self.state.known.len() < 100 => {
                    let known = std::mem::take(&mut self.state.known);
                    self.state = State { known, ..State::new(observed.snapshot.branch.clone()) };
                    self.state.known.push(observed.snapshot.branch);
                }
                step => return Ok(self.describe(&step, &observed)),
            }
        };
        match dry_run() {
            Ok(next) => {
                self.notes
                    .push(format!("Nothing was run or written. Next would be: {next}.").into());
                self.resolution(Readiness::DryRun, None)
            }
            Err(error) => self.finish(Err(error)),
        }
    }

    fn has_deferred_work(&self) -> bool {
        self.state.items.iter().any(Item::awaits_deferred_work)
    }
}

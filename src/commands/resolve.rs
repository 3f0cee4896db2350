//! `resolve`: fix, push, wait, and repeat until the pull request is ready. It never merges.

mod account;
mod act;
mod answer;
mod branch;
mod cleanup;
mod deferred;
pub mod fix;
mod inbox;
pub mod json;
mod messages;
mod observe;
mod point;
mod release;
mod requests;
pub mod result;
#[cfg(test)]
mod simulation;
mod state;
mod step;
pub mod text;
mod triage;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use fix::{Gate, StepError, Workspace};
use inbox::Order;
pub use inbox::add;
use itertools::Itertools;
use observe::Seen;
use result::{Readiness, Resolution};
use state::{Item, State};
use step::{End, Policy, Step};

use super::{Subject, ai_policy};
use crate::feedback::web::Web;
use crate::forge::AuthorActions;
use crate::model::Models;
use crate::publish::Destination;
use crate::repo::change::{PullRequest, PullState};
use crate::repo::code::Code;
use crate::repo::git::Remote;
use crate::support::net::Env;
use crate::support::redact::Redacted;
use crate::support::state::{Record, StateError, Store, digest};

pub struct Resolve<'a> {
    /// The pull request as it was when the run began, with its settings.
    pub subject: &'a Subject,
    pub pull: &'a PullRequest,
    pub forge: &'a dyn AuthorActions,
    pub remote: &'a Remote,
    pub store: &'a dyn Store,
    /// Where our worktree goes.
    pub folder: &'a Path,
    pub models: Option<(&'a Models, &'a Web)>,
    pub env: &'a Env,
    pub options: &'a Options,
    pub person: &'a dyn Person,
}

pub struct Options {
    pub gates: Vec<String>,
    pub agent: Option<String>,
    pub wants_copilot: bool,
    /// Ask for a new review, though the head has one.
    pub demands_review: bool,
    /// The blocked items that the user has dealt with in some other way.
    pub waived: Vec<String>,
    pub poll: Duration,
    pub timeout: Duration,
    pub gate_timeout: Duration,
    pub is_dry_run: bool,
}

/// Whoever started the run, at a terminal or not.
pub trait Person: Sync {
    /// Asked once, before anything is run or written.
    fn consents(&self, to: &RunPlan) -> bool;
    /// About a command that a model proposes, and that is no shown gate.
    fn allows(&self, command: &str) -> bool;
    fn status(&self, doing: &str);
}

/// What the person is asked to allow.
pub struct RunPlan<'a> {
    pub pull: &'a PullRequest,
    pub gates: &'a [Gate],
    pub agent: Option<&'a str>,
    pub screenshot: Option<&'a str>,
    pub wants_copilot: bool,
    /// Whether deferred findings await their fixes, which are made even after a merge.
    pub has_deferred_work: bool,
    /// The path of the project's policy on what models write.
    pub policy: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "another run is resolving this pull request; hand it work with --add TEXT, or wait for it"
    )]
    Busy,
    #[error("no blocked request has the id {0}; run without --add to see the ids")]
    NotBlocked(String),
    #[error("{0}; its commits are kept under refs/peerage/, and nothing is pushed without it")]
    State(#[from] StateError),
}

/// One run, with what it has found out so far.
struct Run<'a> {
    of: &'a Resolve<'a>,
    state: State,
    gates: Vec<Gate>,
    /// The last complete look at the pull request.
    seen: Option<Seen>,
    required_checks: OnceCell<Vec<String>>,
    can_write: RefCell<HashMap<String, bool>>,
    workspace: OnceCell<Workspace>,
    notes: Vec<Redacted>,
}

impl Resolve<'_> {
    pub fn run(&self) -> Result<Resolution, Error> {
        let key = self.pull.id.to_string();
        let _lock = match self.options.is_dry_run {
            true => None,
            false => Some(inbox::lock(self.store, &format!("resolve {key}"))?.ok_or(Error::Busy)?),
        };
        let mut state =
            State::load(self.store, &key)?.unwrap_or_else(|| State::new(self.pull.head.clone()));
        state.waive(&self.options.waived);
        state.resume();
        if self.options.demands_review {
            state.demand_review();
        }
        let gates = fix::gates(
            &self.options.gates,
            &self.subject.settings,
            &Code::new(&self.subject.change),
        );
        state.note_gate_terms(digest(&[&gates.iter().map(Gate::terms).join("\0")]));
        let mut run = Run {
            of: self,
            state,
            gates,
            seen: None,
            required_checks: OnceCell::new(),
            can_write: RefCell::default(),
            workspace: OnceCell::new(),
            notes: Vec::new(),
        };
        let ended = match self.pull.state {
            PullState::Closed => Ok(End::Closed),
            PullState::Merged if self.options.is_dry_run => Ok(End::Merged),
            _ if self.options.is_dry_run => return Ok(run.rehearse()),
            _ => run.converge(),
        };
        Ok(run.account(ended))
    }

    fn policy(&self) -> Policy {
        let timeout = u64::try_from(self.options.timeout.as_millis()).unwrap_or(u64::MAX);
        Policy { wants_copilot: self.options.wants_copilot, timeout }
    }
}

impl Run<'_> {
    fn converge(&mut self) -> Result<End, StepError> {
        let Resolve { pull, options, person, subject, .. } = self.of;
        if pull.state == PullState::Open {
            Destination::of(pull).map_err(StepError::Blocked)?;
        }
        let undertaking = RunPlan {
            pull,
            gates: &self.gates,
            agent: options.agent.as_deref(),
            screenshot: subject.settings.resolve.screenshot.as_deref(),
            wants_copilot: options.wants_copilot,
            has_deferred_work: self.has_deferred_work(),
            policy: ai_policy::find(&subject.change.policy),
        };
        if !person.consents(&undertaking) {
            if pull.state == PullState::Merged {
                self.notes.push("Nothing was cleaned up; --yes allows that.".into());
                return Ok(End::Merged);
            }
            return Err(StepError::Blocked(
                "nothing is run or pushed without your consent; give it with --yes".into(),
            ));
        }

        let mut ended = self.cycle();
        if ended == Ok(End::Ready) {
            self.state.forgiven = self.state.pushed.len();
        }
        if matches!(ended, Ok(End::Ready | End::Merged)) && self.has_deferred_work() {
            // That takes long enough for new work to arrive, or for the base to move.
            ended = self.work_through_deferred().and_then(|()| self.cycle());
        }
        match &ended {
            Ok(End::Merged) => self.clean_up(),
            _ => self.move_checkout(),
        }
        // After the host's answers or a failure, the same command goes on exactly where this one was.
        self.state.has_ended = matches!(ended, Ok(_) | Err(StepError::Blocked(_)));
        self.save()?;
        ended
    }

    /// The loop: look, decide, act.
    fn cycle(&mut self) -> Result<End, StepError> {
        let mut is_idle = false;
        loop {
            let seen = self.observe(is_idle)?;
            self.state.note_checks(&seen.snapshot, self.of.policy());
            let heeded = self.seen.as_ref().map_or(0, |last| last.added.len());
            for order in seen.added.iter().skip(heeded).filter_map(|text| Order::read(text)) {
                self.state.forget(|item| item.id == order.item && item.is_blocked());
            }
            self.state.waive(&self.of.options.waived);
            let step = step::next(&self.state, &seen.snapshot, self.of.policy());
            self.seen = Some(seen.clone());
            if let Step::End(end) = step {
                return Ok(end);
            }
            is_idle = matches!(step, Step::Wait(_));
            self.of.person.status(&self.describe(&step, &seen));
            self.carry_out(step, &seen)?;
            self.save()?;
        }
    }

    /// Looks and triages, in memory only, and says what would come next.
    fn rehearse(&mut self) -> Resolution {
        let mut rehearse = || loop {
            let seen = self.observe(true)?;
            self.seen = Some(seen.clone());
            match step::next(&self.state, &seen.snapshot, self.of.policy()) {
                Step::Triage(keys) => self.triage(&keys, &seen)?,
                Step::Adopt | Step::NotePush if self.state.known.len() < 100 => {
                    let known = std::mem::take(&mut self.state.known);
                    self.state = State { known, ..State::new(seen.snapshot.branch.clone()) };
                    self.state.known.push(seen.snapshot.branch);
                }
                step => return Ok(self.describe(&step, &seen)),
            }
        };
        match rehearse() {
            Ok(next) => {
                self.notes
                    .push(format!("Nothing was run or written. Next would be: {next}.").into());
                self.resolution(Readiness::DryRun, None)
            }
            Err(halt) => self.account(Err(halt)),
        }
    }

    fn has_deferred_work(&self) -> bool {
        self.state.items.iter().any(Item::awaits_deferred_work)
    }

    fn latest_pull(&self) -> &PullRequest {
        self.seen.as_ref().map_or(self.of.pull, |seen| &seen.pull)
    }

    fn save(&self) -> Result<(), StepError> {
        self.state.save(self.of.store, &self.of.pull.id.to_string()).map_err(failed)
    }
}

fn failed(error: impl ToString) -> StepError {
    StepError::Failed(error.to_string().into())
}

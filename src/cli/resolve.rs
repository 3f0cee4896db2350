//! Runs `resolve`.

mod consent;

use std::time::Duration;

use clap::ValueEnum;
use itertools::Itertools;

use super::args::{self, Format};
use super::progress::ProgressLine;
use super::terminal::Terminal;
use super::{Environment, Error, Exit, output, target};
use crate::commands::resolve::result::{Readiness, Resolution};
use crate::commands::resolve::{self, Options, Person, Queue, Resolve, RunPlan, json, text};
use crate::commands::{Selection, Subject};
use crate::model::Attempt;
use crate::repo::change::{PullRequest, PullState};
use crate::report::name_of;
use crate::report::render::inert;
use crate::support::redact::Redacted;
use crate::support::state::Store;

#[derive(clap::Args)]
pub struct Flags {
    /// 123, owner/repo#123 or a URL; several are taken in order, which later runs remember [default: the current branch's]
    #[arg(value_name = "PR")]
    pulls: Vec<String>,
    /// Run the gates, push and reply without asking first
    #[arg(long)]
    yes: bool,
    /// Say what would be done, and run and write nothing
    #[arg(long, conflicts_with = "add")]
    dry_run: bool,
    /// End the run and remove its worktree; work that was not pushed is kept on a branch
    #[arg(long, conflicts_with_all = ["dry_run", "add", "waive", "review_again"])]
    abort: bool,
    /// A command that installs what the gates need, or '' for none [default: from the settings, or discovered]
    #[arg(long, value_name = "CMD")]
    setup: Vec<String>,
    /// A command that must pass before a push [default: from the settings, or discovered]
    #[arg(long, value_name = "CMD")]
    gate: Vec<String>,
    /// Your own agent, to make the edits: it gets its task on stdin, in the worktree
    #[arg(long, value_name = "CMD", env = "PEERAGE_AGENT", hide_env_values = true)]
    agent: Option<String>,
    /// Let a model run this exact command, though it is no gate
    #[arg(long, value_name = "CMD")]
    allow_command: Vec<String>,
    /// Who must review the head before it is ready [default: copilot, where the forge has it]
    #[arg(long)]
    reviewer: Option<Reviewer>,
    /// Ask for a new review, though the head has one
    #[arg(long)]
    review_again: bool,
    /// More work for the queue, or as ID=TEXT the change for a blocked request; a run that is under way takes it up
    #[arg(long, value_name = "TEXT")]
    add: Vec<String>,
    /// Count this blocked request as dealt with
    #[arg(long, value_name = "ID")]
    waive: Vec<String>,
    /// How often to look while waiting
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = positive)]
    poll: Duration,
    /// The limit on each wait
    #[arg(long, value_name = "DURATION", default_value = "20m", value_parser = positive)]
    timeout: Duration,
    /// The limit on one run of a gate, or of the agent
    #[arg(long, value_name = "DURATION", default_value = "20m", value_parser = positive)]
    gate_timeout: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Reviewer {
    Copilot,
    None,
}

pub fn run(flags: &Flags, global: &args::Global, environment: &Environment) -> Result<Exit, Error> {
    if flags.review_again && flags.reviewer == Some(Reviewer::None) {
        return Err(Error::bad_input(
            "with --reviewer none there is nobody to ask again; leave that out, or --review-again",
        ));
    }
    let store = environment.state_store(&target::here(environment)?.0);
    let mut names = in_order(flags, &store, environment)?;
    if flags.abort {
        names.truncate(flags.pulls.len().max(1));
    }
    let mut pulls = names.iter().map(String::as_str);
    let (mut name, mut merged) = (pulls.next(), Vec::new());
    // One at a time, and on to the next only once a person has merged this one.
    let resolution = loop {
        let Some(mut resolution) = resolve_one(name, flags, global, environment)? else {
            return Ok(Exit::Done);
        };
        resolution.queued = pulls.clone().map(str::to_owned).collect();
        let is_over = matches!(resolution.status, Readiness::Merged | Readiness::Aborted);
        if let Some(name) = name.filter(|_| is_over && !flags.dry_run) {
            Queue::remove(&store, name).map_err(Error::failed)?;
        }
        name = pulls.next().filter(|_| is_over);
        if name.is_none() {
            resolution.notes.splice(..0, merged);
            break resolution;
        }
        merged.push(format!("{} is {}.", resolution.pull, name_of(&resolution.status)).into());
        merged.append(&mut resolution.notes);
    };
    output::result(&match global.format {
        Format::Json => json::resolution_json(&resolution),
        Format::Markdown => text::report(&resolution, inert::line),
        _ => text::report(&resolution, text::plain),
    })?;
    Ok(match resolution.status {
        Readiness::Ready | Readiness::Merged | Readiness::DryRun | Readiness::Aborted => Exit::Done,
        Readiness::Timeout | Readiness::Failed => Exit::Failed,
        Readiness::Blocked | Readiness::CycleCap | Readiness::Closed | Readiness::Waiting => {
            Exit::ActionNeeded
        }
    })
}

/// The pull requests to take, as they are named. None at all stands for the current branch's.
fn in_order(
    flags: &Flags,
    store: &dyn Store,
    environment: &Environment,
) -> Result<Vec<String>, Error> {
    let named = flags.pulls.clone();
    if named.len() > 1 {
        if !flags.dry_run && !flags.abort {
            Queue(named.clone()).write(store).map_err(Error::failed)?;
        }
        return Ok(named);
    }
    let Queue(mut queued) = Queue::read(store).map_err(Error::failed)?;
    if queued.is_empty() {
        return Ok(named);
    }
    let identity = |name: Option<&String>| {
        let located = target::locate_pull(name.map(String::as_str), environment).ok()?;
        Some((located.pull?.number, located.repository))
    };
    let Some(meant) = identity(named.first()) else {
        return Ok(if named.is_empty() { queued } else { named });
    };
    Ok(match queued.iter().position(|name| identity(Some(name)).as_ref() == Some(&meant)) {
        None => named,
        // Work that is added is for the pull request at hand, wherever that is in the order.
        Some(_) if named.is_empty() && flags.add.is_empty() => queued,
        Some(place) => queued.split_off(place),
    })
}

/// `None` if the work was handed to a run that is under way.
fn resolve_one(
    name: Option<&str>,
    flags: &Flags,
    global: &args::Global,
    environment: &Environment,
) -> Result<Option<Resolution>, Error> {
    let config = if flags.abort { None } else { environment.model(&global.model)? };
    let located = target::locate_pull(name, environment)?;
    let connection = located.pull.as_ref().ok_or_else(target::no_pull)?;
    let store = environment.state_store(&located.repository);
    let subject =
        Subject::new(located.read_best_effort()?, &located.memory_folder, Selection::default())?;
    let pull = subject.change.pull.as_ref().ok_or_else(target::no_pull)?;
    let options = flags.options(pull)?;
    let added = flags.add.iter().map(|text| Redacted::from(text.trim())).collect_vec();
    let is_adding = !added.is_empty() && pull.state == PullState::Open;
    if is_adding {
        resolve::add(&store, &pull.id, &added)?;
    }

    let attempt = Attempt::begin(environment.answer_store(&located.repository), "resolve", false);
    let user = User { flags, terminal: Terminal::attached(), progress: ProgressLine::default() };
    let models = config.map(|config| attempt.models(&config).with_watcher(user.progress.clone()));
    let web = environment.web(&located.repository)?;
    let resolve = Resolve {
        subject: &subject,
        pull,
        forge: &*connection.forge,
        remote: &located.remote(&subject.change)?,
        store: &store,
        folder: &environment.worktree_folder(&located.repository, connection.number),
        old_folder: &environment.old_worktree_folder(&located.repository, connection.number),
        models: models.as_ref().map(|models| (models, &web)),
        env: &environment.env,
        options: &options,
        person: &user,
    };
    let resolution = if flags.abort { resolve.abort() } else { resolve.run() };
    user.progress.clear();
    output::usage(models.as_ref());
    match resolution {
        Err(resolve::Error::Busy) if is_adding => {
            output::note("Handed to the run that is under way.");
            Ok(None)
        }
        resolution => Ok(Some(resolution?)),
    }
}

impl Flags {
    fn options(&self, pull: &PullRequest) -> Result<Options, Error> {
        let has_reviewer = pull.built_in_reviewer.is_some();
        if !has_reviewer && (self.reviewer == Some(Reviewer::Copilot) || self.review_again) {
            let forge = pull.id.kind.name();
            return Err(Error::bad_input(format!(
                "{forge} has no Copilot; leave out --reviewer and --review-again"
            )));
        }
        Ok(Options {
            setup: self.setup.clone(),
            gates: self.gate.clone(),
            agent: self.agent.clone().filter(|agent| !agent.is_empty()),
            wants_review: has_reviewer && self.reviewer != Some(Reviewer::None),
            demands_review: self.review_again,
            waived: self.waive.clone(),
            poll: self.poll,
            timeout: self.timeout,
            gate_timeout: self.gate_timeout,
            is_dry_run: self.dry_run,
        })
    }
}

impl From<resolve::Error> for Error {
    fn from(error: resolve::Error) -> Self {
        match error {
            resolve::Error::NotBlocked(_) => Self::bad_input(error),
            _ => Self::failed(error),
        }
    }
}

fn positive(text: &str) -> Result<Duration, String> {
    let duration = humantime::parse_duration(text)
        .map_err(|error| format!("{error}; write it like 8s or 20m"))?;
    if duration.is_zero() { Err("it must be above zero".to_owned()) } else { Ok(duration) }
}

struct User<'a> {
    flags: &'a Flags,
    terminal: Option<Terminal>,
    progress: ProgressLine,
}

impl Person for User<'_> {
    fn consents(&self, plan: &RunPlan) -> bool {
        output::note(&consent::describe_plan(plan));
        self.flags.yes || self.terminal.is_some_and(|terminal| terminal.confirm("Go ahead?"))
    }

    fn allows(&self, command: &str) -> bool {
        self.progress.clear();
        let asked = |terminal: Terminal| {
            terminal.confirm(&format!("The model wants to run `{command}`. Allow it?"))
        };
        self.flags.allow_command.iter().any(|allowed| allowed == command)
            || !self.flags.yes && self.terminal.is_some_and(asked)
    }

    fn status(&self, doing: &str) {
        self.progress.status(doing);
    }
}

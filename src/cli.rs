//! The command line. Only this module reads the environment, asks questions or prints.

mod actions;
mod args;
mod cache;
mod doctor;
mod editor;
mod environment;
mod error;
mod estimate;
mod eval;
mod fix;
mod generate;
mod hook;
mod init;
mod input;
mod memory;
mod output;
mod panel;
mod progress;
mod remember;
mod replay;
mod resolve;
mod respond;
mod review;
mod reviewer;
mod rules;
#[cfg_attr(not(feature = "full"), path = "cli/no_serve.rs")]
mod serve;
mod session;
mod target;
mod terminal;

use std::process::ExitCode;

use args::Global;
use clap::{CommandFactory, Parser};
use environment::Environment;
use error::{Error, Exit};

/// Reviews a change through many lenses, and says what it did not look at.
#[derive(Parser)]
#[command(name = "peerage", version, after_help = EXIT_CODES)]
struct Args {
    #[command(subcommand)]
    command: Subcommand,
    #[command(flatten)]
    global: Global,
}

const EXIT_CODES: &str = "\
Exit codes:
  0    done, with or without findings
  1    findings at the --fail-on level
  2    bad usage, settings or input
  3    failed or incomplete
  4    over to you: answers or an approval are due
  130  interrupted";

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Review a change, as a reviewer or as its author
    Review(Box<review::Flags>),
    /// Weigh the feedback on your pull request, and draft or post the replies
    Respond(Box<respond::Flags>),
    /// Fix the feedback, push, wait for checks and reviews, and repeat until it is ready
    Resolve(Box<resolve::Flags>),
    /// Gather what every lens has to say, as advice that approves nothing
    Panel(panel::Flags),
    /// Show what the checks would have said of the last merged changes
    Replay(replay::Flags),
    /// Score reviews against labelled changes and reversed fixes
    Eval(Box<eval::Flags>),
    /// Take webhooks, and keep the panel's comment on every pull request of an organisation
    #[command(after_help = serve::VARIABLES)]
    Serve(serve::Flags),
    /// List or retry the jobs of `serve`
    Jobs(serve::jobs::Flags),
    /// List, add or forget the rules that reviews follow
    Memory(memory::Flags),
    /// Show or clear the stored answers and the cached clones
    Cache(cache::Flags),
    /// Write the settings and the workflows, or the git hooks, or the skills for a coding agent
    Init(init::Flags),
    /// Check git, the settings, the token and the model, and say how to mend each
    Doctor,
    /// List the rules, or explain one
    Rules(rules::Flags),
    /// Review what is being committed or pushed; git's hooks call this
    Hook(hook::Flags),
    /// Print a shell's completions, or the man page
    Generate(generate::Flags),
}

impl Subcommand {
    fn lists_findings(&self) -> bool {
        match self {
            Self::Review(flags) => flags.lists_findings(),
            Self::Panel(flags) => flags.lists_findings(),
            Self::Hook(_) => true,
            _ => false,
        }
    }
}

pub fn main() -> ExitCode {
    // Everything that we store is written atomically, so there is nothing to tidy up. Without the
    // handler, Ctrl-C still ends the process.
    let _ = ctrlc::set_handler(|| std::process::exit(Exit::Interrupted as i32));
    let exit = run(Args::parse()).unwrap_or_else(|error| {
        output::error(&error.message.to_string().into());
        error.exit
    });
    ExitCode::from(exit as u8)
}

/// Every command and flag, for what is generated from them.
pub fn command() -> clap::Command {
    Args::command()
}

fn run(Args { command, global }: Args) -> Result<Exit, Error> {
    if global.format.is_for_scanners() && !command.lists_findings() {
        return Err(Error::bad_input(
            "SARIF and Code Quality hold the findings in one version of the code, and this run lists none; choose another --format",
        ));
    }
    let environment = Environment::capture(global.directory.as_deref())?;
    let result = match command {
        Subcommand::Review(flags) => review::run(&flags, &global, &environment),
        Subcommand::Respond(flags) => respond::run(&flags, &global, &environment),
        Subcommand::Resolve(flags) => resolve::run(&flags, &global, &environment),
        Subcommand::Replay(flags) => replay::run(&flags, &global, &environment),
        Subcommand::Eval(flags) => eval::run(&flags, &global, &environment),
        Subcommand::Serve(flags) => serve::run(&flags, &global, &environment),
        Subcommand::Jobs(flags) => serve::jobs::run(&flags, &global, &environment),
        Subcommand::Memory(flags) => memory::run(&flags, global.format, &environment),
        Subcommand::Panel(args) => panel::run(&args, &global, &environment),
        Subcommand::Cache(flags) => cache::run(&flags, global.format, &environment),
        Subcommand::Init(flags) => init::run(&flags, global.format, &environment),
        Subcommand::Doctor => doctor::run(&global, &environment),
        Subcommand::Rules(flags) => rules::run(&flags, global.format, &environment),
        Subcommand::Hook(flags) => hook::run(&flags, &global, &environment),
        Subcommand::Generate(flags) => generate::run(&flags, Args::command()),
    };
    // A cache that cannot be trimmed cannot grow either.
    let _ = environment.cache().trim();
    result
}

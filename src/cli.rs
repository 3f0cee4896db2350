//! The command line. Only this module reads the environment, asks questions or prints.

mod actions;
mod args;
mod cache;
mod doctor;
mod environment;
mod error;
mod estimate;
mod eval;
mod examine;
mod fix;
mod forge;
mod generate;
mod hook;
mod init;
mod memory;
mod output;
mod panel;
mod progress;
mod prompt;
mod remember;
mod replay;
mod resolve;
mod respond;
mod review;
mod reviewer;
mod rules;
#[cfg_attr(not(feature = "full"), path = "cli/no_serve.rs")]
mod serve;
mod target;

use std::process::ExitCode;

use args::{Args, Format, Subcommand};
use clap::{CommandFactory, Parser};
use environment::Environment;
use error::{Error, Exit};

pub fn main() -> ExitCode {
    // Everything that we store is written atomically, so there is nothing to tidy up. Without the
    // handler, Ctrl-C still ends the process.
    let _ = ctrlc::set_handler(|| std::process::exit(Exit::Interrupted as i32));
    let exit = run(Args::parse()).unwrap_or_else(|error| {
        output::error(&error.message);
        error.exit
    });
    ExitCode::from(exit as u8)
}

/// Every command and flag, for what is generated from them.
pub fn command() -> clap::Command {
    Args::command()
}

fn run(Args { command, global }: Args) -> Result<Exit, Error> {
    if global.format == Format::Sarif && !command.lists_findings() {
        return Err(Error::bad_input(
            "SARIF holds the findings in one version of the code, and this run lists none; choose another --format",
        ));
    }
    let environment = Environment::capture(global.directory.as_deref())?;
    let ended = match command {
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
        Subcommand::Generate(flags) => generate::run(&flags),
    };
    // A cache that cannot be trimmed cannot grow either.
    let _ = environment.cache().trim();
    ended
}

//! Runs `replay`.

use std::io::{IsTerminal, stderr};
use std::num::NonZero;

use super::args::{self, Format};
use super::progress::ProgressLine;
use super::{Environment, Error, Exit, output, session, target};
use crate::commands::replay::{self, ReplayOptions, json, text};
use crate::repo::git::Git;

#[derive(clap::Args)]
pub struct Flags {
    /// The branch or commit to go back from
    #[arg(value_name = "REV", default_value = "HEAD")]
    revision: String,
    /// How many changes to check
    #[arg(long, value_name = "N", default_value = "100")]
    last: NonZero<u16>,
    #[command(flatten)]
    lenses: args::LensFilter,
}

pub fn run(flags: &Flags, global: &args::Global, environment: &Environment) -> Result<Exit, Error> {
    let render: fn(&_) -> String = match global.format {
        Format::Text => |replay| text::terminal(replay, output::width()),
        Format::Markdown => text::markdown,
        Format::Json | Format::Sarif | Format::CodeQuality => json::replay_json,
    };
    let request = ReplayOptions {
        git: &Git::open(&environment.directory)?,
        revision: &flags.revision,
        last: flags.last.get().into(),
        memory_folder: &target::memory_folder(environment)?,
        selection: flags.lenses.selection(),
    };
    let progress = ProgressLine::default();
    let replay = request.run(&|done, total| {
        if stderr().is_terminal() {
            progress.status(&format!("Checked {done} of {total} changes"));
        }
    })?;
    progress.clear();
    output::result(&render(&replay))?;
    let classes = replay.changes.iter().flat_map(|it| &it.findings).map(|finding| finding.class);
    Ok(match replay.is_complete() {
        true => session::exit_for_findings(classes, global.fail_on),
        false => Exit::Failed,
    })
}

impl From<replay::Error> for Error {
    fn from(error: replay::Error) -> Self {
        match error {
            replay::Error::Change(error) => error.into(),
            replay::Error::Subject(error) => error.into(),
            replay::Error::NoHistory(_) | replay::Error::NoChecks => Self::bad_input(error),
        }
    }
}

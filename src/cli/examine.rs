//! Runs `review` and `panel`.

use super::args::{self, FailOn};
use super::progress::Meter;
use super::{Error, Exit, Machine, output, target};
use crate::finding::Class;
use crate::model::{Attempt, Models};
use crate::outcome::{Command, Report};
use crate::workflow::{Selection, Subject, panel, review};

pub fn run(
    command: Command,
    flags: &args::Examine,
    force: bool,
    global: &args::Global,
    machine: &Machine,
) -> Result<Exit, Error> {
    let config = machine.model(&global.model)?;
    let located = target::locate(flags, machine)?;
    let change = located.read()?;
    let change = change.described(flags.title.as_deref(), flags.description.as_deref());
    let store = machine.answer_store(&located.repository);
    let selection = Selection { only: flags.only.clone(), skip: flags.skip.clone() };
    let mut subject = Subject::new(change, &located.memory_folder, selection)?;
    if let Some(tokens) = machine.config.batch_tokens {
        subject.settings.thresholds.batch_tokens = tokens;
    }

    let attempt = Attempt::begin(store.clone(), &subject.change.label, force && config.is_some());
    let models = config.map(|config| Models::new(&config, store, attempt.number()));
    let meter = Meter::new(models.as_ref().map(Models::name));
    let mut report = match command {
        Command::Review => review::run(&subject, models.as_ref(), &meter),
        Command::Panel => panel::run(&subject, models.as_ref(), &meter),
    };
    drop(meter);
    if report.is_complete() && models.is_some() {
        report.obstacles.extend(attempt.finish());
    }
    output::report(&report, global.format, flags.show_dropped)?;
    Ok(exit(&report, global.fail_on))
}

fn exit(report: &Report, fail_on: Option<FailOn>) -> Exit {
    match fail_on {
        _ if report.has_failed() || report.has_failed_to_post() => Exit::Failed,
        _ if report.is_waiting() => Exit::CallersTurn,
        Some(FailOn::Must) if report.of_class(Class::Must).next().is_some() => Exit::Findings,
        Some(FailOn::Any) if !report.findings.is_empty() => Exit::Findings,
        _ => Exit::Done,
    }
}

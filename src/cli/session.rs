//! The steps that reviewing commands share: reading the change, opening the models, and the exit code.

use std::path::PathBuf;
use std::sync::Arc;

use super::args::{self, FailOn};
use super::progress::ProgressLine;
use super::target::Located;
use super::{Environment, Error, Exit, input};
use crate::checks::import::Imported;
use crate::commands::Subject;
use crate::finding::Class;
use crate::model::{Attempt, Config, Models};
use crate::report::Report;
use crate::support::state::Store;

pub fn subject(
    flags: &args::ChangeFlags,
    located: &Located,
    environment: &Environment,
) -> Result<Subject, Error> {
    let change = located.read()?.described(flags.title.as_deref(), flags.description.as_deref());
    let mut subject = Subject::new(change, &located.memory_folder, flags.lens_flags.selection())?;
    let inputs = |paths: &[PathBuf], flag| -> Result<Vec<_>, Error> {
        paths.iter().map(|path| input::read_report(path, flag, environment)).collect()
    };
    let (sarif, coverage) =
        (inputs(&flags.sarif, "--sarif")?, inputs(&flags.coverage, "--coverage")?);
    subject.imported = Imported::read(&sarif, &coverage, &subject.change)?;
    Ok(subject)
}

/// The models of one run, if any are named.
pub struct ModelSession {
    pub models: Option<Models>,
    attempt: Option<Attempt>,
}

impl ModelSession {
    /// `force` asks afresh about `target`.
    pub fn new(config: Option<&Config>, store: Arc<dyn Store>, target: &str, force: bool) -> Self {
        let attempt = config.map(|_| Attempt::begin(store, target, force));
        let models = config.zip(attempt.as_ref()).map(|(config, attempt)| attempt.models(config));
        Self { models: models.map(|models| models.with_watcher(ProgressLine::default())), attempt }
    }

    /// After a complete review, lets the next `--force` start afresh.
    pub fn finish(self, report: &mut Report) {
        let attempt = self.attempt.filter(|_| report.is_complete());
        report.obstacles.extend(attempt.and_then(Attempt::finish));
    }
}

pub fn exit(report: &Report, fail_on: Option<FailOn>) -> Exit {
    if report.has_failed() || report.has_failed_to_post() {
        Exit::Failed
    } else if report.is_waiting() {
        Exit::ActionNeeded
    } else {
        exit_for_findings(report.classes(), fail_on)
    }
}

pub fn exit_for_findings(
    mut classes: impl Iterator<Item = Class>,
    fail_on: Option<FailOn>,
) -> Exit {
    let fails = |class| fail_on.is_some_and(|level| level == FailOn::Any || class == Class::Must);
    if classes.any(fails) { Exit::Findings } else { Exit::Done }
}

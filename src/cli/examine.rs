//! What `review` and `panel` share.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::args::{self, FailOn};
use super::progress::ProgressLine;
use super::target::Located;
use super::{Environment, Error, Exit};
use crate::checks::import::{Imported, Input};
use crate::commands::Subject;
use crate::finding::Class;
use crate::model::{Attempt, Config, Models};
use crate::report::Report;
use crate::support::state::Store;

const MAX_INPUT_BYTES: u64 = 256 << 20;

pub fn subject(
    flags: &args::Examine,
    located: &Located,
    environment: &Environment,
) -> Result<Subject, Error> {
    let change = located.read()?.described(flags.title.as_deref(), flags.description.as_deref());
    let mut subject = Subject::new(change, &located.memory_folder, flags.reading.selection())?;
    let inputs = |paths: &[PathBuf], flag| -> Result<Vec<_>, Error> {
        paths.iter().map(|path| input(path, flag, environment)).collect()
    };
    let (sarif, coverage) =
        (inputs(&flags.sarif, "--sarif")?, inputs(&flags.coverage, "--coverage")?);
    subject.imported = Imported::read(&sarif, &coverage, &subject.change)?;
    Ok(subject)
}

fn input(path: &Path, flag: &str, environment: &Environment) -> Result<Input, Error> {
    let (name, mut bytes) = (path.display().to_string(), Vec::new());
    let file = File::open(environment.directory.join(path));
    match file.and_then(|file| file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 <= MAX_INPUT_BYTES => Ok(Input { name, bytes }),
        Ok(_) => Err(Error::bad_input(format!(
            "{name} is larger than {} MiB; have the tool report on the changed files only",
            MAX_INPUT_BYTES >> 20
        ))),
        Err(error) => Err(Error::bad_input(format!(
            "cannot read {name} ({error}); check the path after {flag}"
        ))),
    }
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
        Self { models: models.map(|models| models.watched_by(ProgressLine::default())), attempt }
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
        Exit::CallersTurn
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

//! Runs `eval`.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use super::args::{self, Format};
use super::progress::Meter;
use super::{Error, Exit, Machine, output};
use crate::eval::{self, Candidate, CaseError};
use crate::model::Models;
use crate::outcome::{CaseState, Comparison, Evaluation};
use crate::render::{self, evaluation};

#[derive(clap::Args)]
pub struct Flags {
    /// A JSON list of labelled changes, and of fixes to reverse
    #[arg(value_name = "CASES", required_unless_present = "compare")]
    cases: Option<PathBuf>,
    /// The folder of clones, each as OWNER/NAME or NAME [default: the folder of CASES]
    #[arg(long, value_name = "DIR")]
    repos: Option<PathBuf>,
    #[command(flatten)]
    reading: args::Reading,
    /// Score the same model, given the whole diff and one prompt
    #[arg(long, conflicts_with_all = ["only", "skip", "effort"])]
    baseline: bool,
    /// List every miss and every false alarm
    #[arg(long)]
    details: bool,
    /// Compare two results that were saved with --format json
    #[arg(long, num_args = 2, value_names = ["BEFORE", "AFTER"], conflicts_with_all = ["cases", "baseline"])]
    compare: Vec<PathBuf>,
}

pub fn run(flags: &Flags, global: &args::Global, machine: &Machine) -> Result<Exit, Error> {
    let escape = match global.format {
        Format::Text => Some(evaluation::FOR_TERMINAL),
        Format::Markdown => Some(evaluation::FOR_MARKDOWN),
        Format::Json | Format::Sarif => None,
    };
    let Some(cases) = &flags.cases else {
        let runs: Vec<_> = flags.compare.iter().map(|path| saved(path, machine)).try_collect()?;
        let both = runs.iter().collect_tuple().map(|(before, after)| Comparison::of(before, after));
        let both = both.filter(|both| !both.before.cases.is_empty()).ok_or_else(|| {
            Error::bad_input(
                "the two runs have scored no case in common; run both on one file of cases",
            )
        })?;
        let text = escape.map(|escape| evaluation::comparison(&both, escape));
        output::result(&text.unwrap_or_else(|| render::comparison_json(&both)))?;
        return Ok(Exit::Done);
    };

    let run = evaluate(&machine.directory.join(cases), flags, global, machine)?;
    let text = escape.map(|escape| evaluation::evaluation(&run, flags.details, escape));
    output::result(&text.unwrap_or_else(|| render::evaluation_json(&run)))?;
    Ok(match (run.has(CaseState::Failed), run.has(CaseState::Waiting)) {
        (true, _) => Exit::Failed,
        (false, true) => Exit::CallersTurn,
        (false, false) => Exit::Done,
    })
}

fn evaluate(
    file: &Path,
    flags: &Flags,
    global: &args::Global,
    machine: &Machine,
) -> Result<Evaluation, Error> {
    let in_file = |error: CaseError| match error {
        CaseError::Git(error) => error.into(),
        _ => Error::bad_input(format!("{}: {error}", file.display())),
    };
    let cases = eval::read_cases(&read(file)?).map_err(in_file)?;
    let config = machine.model(&global.model)?.ok_or_else(|| {
        Error::bad_input(
            "a model has to judge which findings match which labels; name one with --model",
        )
    })?;
    let clones = flags.repos.as_ref().map(|folder| machine.directory.join(folder));
    let clones = clones.as_deref().or(file.parent()).unwrap_or(&machine.directory);
    // All are found before any is paid for.
    let clones = cases.iter().map(|case| case.find_clone(clones, &machine.directory));
    let clones: Vec<_> = clones.try_collect().map_err(in_file)?;

    let (candidate, reviewer) = match flags.baseline {
        true => (Candidate::Baseline, "baseline".to_owned()),
        false => {
            let effort = format!("{:?} effort", flags.reading.effort).to_lowercase();
            (Candidate::Review(flags.reading.selection()), effort)
        }
    };
    let mut run = Evaluation { model: config.name(), reviewer, ..Evaluation::default() };
    let meter = Meter::new(Some(config.name()));
    for (nth, (case, clone)) in (1..).zip(cases.iter().zip(clones)) {
        meter.status(&format!("Case {nth} of {}: {}", cases.len(), case.name));
        let scratch = tempfile::tempdir().map_err(|error| {
            Error::failed(format!("cannot make a temporary folder ({error}); check TMPDIR"))
        })?;
        let repository = clone.common_dir().to_string_lossy();
        let memory = machine.memory_folder(&repository, clone.work_tree());
        for trial in case.trials(&clone, scratch.path()).map_err(in_file)? {
            let models = Models::new(&config, machine.answer_store(&repository), 0);
            let scored = eval::score(trial, &candidate, &memory, &models, &meter)?;
            run.due.extend(models.due().into_iter().map(|due| (run.cases.len(), due)));
            run.usage += models.usage();
            run.cases.push(scored);
        }
    }
    Ok(run)
}

fn saved(path: &Path, machine: &Machine) -> Result<Evaluation, Error> {
    let bytes = read(&machine.directory.join(path))?;
    let unfit = |why: &dyn std::fmt::Display| {
        let path = path.display();
        Error::bad_input(format!(
            "{path} cannot be compared ({why}); save a run of this release with `peerage eval CASES --format json`"
        ))
    };
    let value: Value =
        serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|it| unfit(&it))?;
    if value["version"].as_u64().is_some_and(|version| version > 1) {
        return Err(unfit(&"it is from a newer peerage"));
    }
    serde_json::from_value(value).map_err(|error| unfit(&error))
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|error| {
        Error::bad_input(format!("cannot read {} ({error}); check the path", path.display()))
    })
}

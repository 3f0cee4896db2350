//! Runs `eval`.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use super::args::{self, Format};
use super::environment::temporary_folder;
use super::progress::ProgressLine;
use super::{Environment, Error, Exit, output};
use crate::commands::eval::pool_result::{Arm, Pooling};
use crate::commands::eval::result::{CaseKind, CaseState, Comparison, DueTask, Evaluation, Stage};
use crate::commands::eval::{self, Candidate, Case, CaseError, EvalCase, json, text};
use crate::model::{Config, Models};

const UNFINISHED: [CaseState; 2] = [CaseState::Failed, CaseState::Waiting];

#[derive(clap::Args)]
pub struct Flags {
    /// A JSON list of labelled changes, and of fixes to reverse
    #[arg(value_name = "CASES", required_unless_present = "compare")]
    cases: Option<PathBuf>,
    /// The folder of clones, each as OWNER/NAME or NAME [default: the folder of CASES]
    #[arg(long, value_name = "DIR")]
    repos: Option<PathBuf>,
    #[command(flatten)]
    lens_flags: args::LensFlags,
    /// Score the same model, given the whole diff and one prompt
    #[arg(long, conflicts_with_all = ["only", "skip", "effort"])]
    baseline: bool,
    /// Score the same model, given the whole diff, one prompt and freedom to read the repository
    #[arg(long, conflicts_with_all = ["only", "skip", "effort", "baseline", "compare"])]
    baseline_with_lookups: bool,
    /// Judge the findings of results that were saved with --format json, pooled, against the repository
    #[arg(long, num_args = 1.., value_name = "RESULT", conflicts_with_all = ["only", "skip", "effort", "baseline", "baseline_with_lookups", "compare"])]
    pool: Vec<PathBuf>,
    /// List every miss and every false alarm
    #[arg(long)]
    details: bool,
    /// Compare two results that were saved with --format json
    #[arg(long, num_args = 2, value_names = ["BEFORE", "AFTER"], conflicts_with_all = ["cases", "baseline"])]
    compare: Vec<PathBuf>,
}

pub fn run(flags: &Flags, global: &args::Global, environment: &Environment) -> Result<Exit, Error> {
    let escape = match global.format {
        Format::Text => Some(text::FOR_TERMINAL),
        Format::Markdown => Some(text::FOR_MARKDOWN),
        Format::Json | Format::Sarif | Format::CodeQuality => None,
    };
    let Some(cases) = &flags.cases else {
        let runs: Vec<_> =
            flags.compare.iter().map(|path| saved(path, environment)).try_collect()?;
        let both = runs.iter().collect_tuple().map(|(before, after)| Comparison::of(before, after));
        let both = both.filter(|both| !both.before.cases.is_empty()).ok_or_else(|| {
            Error::bad_input(
                "the two runs have scored no case in common; run both on one file of cases",
            )
        })?;
        let text = escape.map(|escape| text::comparison(&both, escape));
        output::result(&text.unwrap_or_else(|| json::comparison_json(&both)))?;
        return Ok(Exit::Done);
    };

    let file = environment.directory.join(cases);
    let cases = eval::read_cases(&read(&file)?).map_err(|error| in_file(&file, error))?;
    let config = environment.model(&global.model)?.ok_or_else(|| {
        Error::bad_input("a model has to judge the findings; name one with --model")
    })?;
    let runner = EvalRun { file, flags, environment, config, progress: ProgressLine::default() };
    let (text, [has_failed, is_waiting]) = if flags.pool.is_empty() {
        let run = runner.evaluate(&cases)?;
        let text = escape.map(|escape| text::evaluation(&run, flags.details, escape));
        (text.unwrap_or_else(|| json::evaluation_json(&run)), UNFINISHED.map(|it| run.has(it)))
    } else {
        let run = runner.pool(cases, arms(&flags.pool, environment)?)?;
        let text = escape.map(|escape| text::pooling(&run, flags.details, escape));
        (text.unwrap_or_else(|| json::pooling_json(&run)), UNFINISHED.map(|it| run.has(it)))
    };
    // Its status line has to go before the result is printed.
    drop(runner);
    output::result(&text)?;
    Ok(match (has_failed, is_waiting) {
        (true, _) => Exit::Failed,
        (false, true) => Exit::ActionNeeded,
        (false, false) => Exit::Done,
    })
}

/// What it takes to go through a file of cases.
struct EvalRun<'a> {
    file: PathBuf,
    flags: &'a Flags,
    environment: &'a Environment,
    config: Config,
    progress: ProgressLine,
}

impl EvalRun<'_> {
    fn evaluate(&self, cases: &[Case]) -> Result<Evaluation, Error> {
        let Flags { baseline, baseline_with_lookups, lens_flags, .. } = self.flags;
        let (candidate, reviewer) = if *baseline {
            (Candidate::Baseline, "baseline".to_owned())
        } else if *baseline_with_lookups {
            (Candidate::BaselineWithLookups, "baseline with look-ups".to_owned())
        } else {
            let effort = format!("{:?} effort", lens_flags.effort).to_lowercase();
            (Candidate::Review(lens_flags.selection()), effort)
        };
        let mut run = Evaluation { model: self.config.name(), reviewer, ..Evaluation::default() };
        self.each_trial(cases, |trial, memory, models| {
            let (scored, stage) = eval::score(trial, &candidate, memory, models)?;
            run.due.extend(due(models, run.cases.len(), &scored.name, scored.kind, stage));
            run.usage += models.usage();
            run.cases.push(scored);
            Ok(())
        })?;
        Ok(run)
    }

    fn pool(&self, mut cases: Vec<Case>, arms: Vec<Arm>) -> Result<Pooling, Error> {
        let scored = || arms.iter().flat_map(|arm| arm.run.scored());
        cases.retain(|case| scored().any(|it| it.name == case.name));
        let mut run = Pooling { judge: self.config.name(), ..Pooling::default() };
        self.each_trial(&cases, |trial, memory, models| {
            let reviews = arms.iter().map(|arm| arm.run.scored_case(&trial.name, trial.kind));
            let Some(reviews) = reviews.collect::<Option<Vec<_>>>() else {
                run.left_out.push(text::title(&trial.name, trial.kind));
                return Ok(());
            };
            let pooled = eval::pool(trial, &reviews, memory, models)?;
            run.due.extend(due(models, run.cases.len(), &pooled.name, pooled.kind, Stage::Pool));
            run.usage += models.usage();
            run.cases.push(pooled);
            Ok(())
        })?;
        if run.cases.is_empty() {
            return Err(Error::bad_input(format!(
                "no case of {} is scored in every result; run each on that file until it is complete",
                self.file.display()
            )));
        }
        Ok(Pooling { arms, ..run })
    }

    /// `work` gets each change with its folder of memory, and a budget of its own.
    fn each_trial(
        &self,
        cases: &[Case],
        mut work: impl FnMut(EvalCase, &Path, &Models) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { file, flags, environment, config, progress } = self;
        let clones = flags.repos.as_ref().map(|folder| environment.directory.join(folder));
        let clones = clones.as_deref().or(file.parent()).unwrap_or(&environment.directory);
        // All are found before any is paid for.
        let clones = cases.iter().map(|case| case.find_clone(clones, &environment.directory));
        let clones: Vec<_> = clones.try_collect().map_err(|error| in_file(file, error))?;
        for (nth, (case, clone)) in (1..).zip(cases.iter().zip(clones)) {
            progress.status(&format!("Case {nth} of {}: {}", cases.len(), case.name));
            let scratch = temporary_folder()?;
            let repository = clone.common_dir().to_string_lossy();
            let memory = environment.memory_folder(&repository, clone.work_tree());
            for trial in case.trials(&clone, scratch.path()).map_err(|it| in_file(file, it))? {
                let models = Models::new(config, environment.answer_store(&repository), 0);
                work(trial, &memory, &models.with_watcher(progress.clone()))?;
            }
        }
        Ok(())
    }
}

fn due(models: &Models, case: usize, name: &str, kind: CaseKind, stage: Stage) -> Vec<DueTask> {
    let named = |task| DueTask { case, name: name.to_owned(), kind, stage, task };
    models.due().into_iter().map(named).collect()
}

fn in_file(file: &Path, error: CaseError) -> Error {
    match error {
        CaseError::Git(error) => error.into(),
        _ => Error::bad_input(format!("{}: {error}", file.display())),
    }
}

/// Each is named by its file's stem, or by its path where two stems are alike.
fn arms(paths: &[PathBuf], environment: &Environment) -> Result<Vec<Arm>, Error> {
    let stems_differ = paths.iter().map(|path| path.file_stem()).all_unique();
    let arm = |path: &PathBuf| {
        let name = path.file_stem().filter(|_| stems_differ).unwrap_or(path.as_os_str());
        Ok(Arm { name: name.to_string_lossy().into_owned(), run: saved(path, environment)? })
    };
    paths.iter().map(arm).collect()
}

fn saved(path: &Path, environment: &Environment) -> Result<Evaluation, Error> {
    let bytes = read(&environment.directory.join(path))?;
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

//! `peerage jobs`: the service's queue, for its operator.

use itertools::Itertools;
use serde_json::{Value, json};

use super::Database;
use crate::cli::args::{Format, Global};
use crate::cli::{Environment, Error, Exit, output};
use crate::report::render;
use crate::serve::{ListedJob, Location, Queue};

#[derive(clap::Args)]
pub struct Flags {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    database: Database,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the jobs that are not done (the default)
    List,
    /// Try a job that has failed again, now
    Retry {
        /// As `peerage jobs` shows it [default: every job that has failed]
        id: Option<String>,
    },
}

pub fn run(flags: &Flags, global: &Global, environment: &Environment) -> Result<Exit, Error> {
    let location = flags.database.location(environment)?;
    if let Location::Sqlite(path) = &location
        && !path.exists()
    {
        let path = path.display();
        return Err(Error::bad_input(format!(
            "there is no database at {path}; name the service's with --database"
        )));
    }
    let queue = Queue::open(&location)?;
    let (text, json) = match &flags.action {
        None | Some(Action::List) => {
            let jobs = queue.list()?;
            let text = jobs.iter().map(as_text).join("\n");
            let text = if jobs.is_empty() { "Every job is done.".to_owned() } else { text };
            (text, json!({ "version": 1, "jobs": jobs.iter().map(as_json).collect_vec() }))
        }
        Some(Action::Retry { id }) => match (queue.retry(id.as_deref())?, id) {
            (0, Some(id)) => {
                return Err(Error::bad_input(format!(
                    "no job {id} is parked or retrying; see `peerage jobs`"
                )));
            }
            (count, _) => {
                (format!("Jobs due again: {count}."), json!({ "version": 1, "retried": count }))
            }
        },
    };
    match global.format {
        Format::Json => output::result(&render::printable_json(&json))?,
        _ => output::result(&render::printable(&text))?,
    }
    Ok(Exit::Done)
}

fn due(job: &ListedJob) -> Option<String> {
    job.due.map(|time| humantime::format_rfc3339_seconds(time).to_string())
}

fn as_text(job: &ListedJob) -> String {
    let ListedJob { id, state, attempts, .. } = job;
    let pull = job.pull.as_ref().map(|pull| format!("{pull} on {}", pull.forge.name()));
    let attempts = (*attempts > 0).then(|| format!("attempts: {attempts}"));
    let details = [pull, attempts, due(job).map(|due| format!("due: {due}"))];
    let error = job.error.as_ref().map(|error| format!("\n    {error}")).unwrap_or_default();
    format!("{id}  {state:8}  {}{error}", details.into_iter().flatten().join("  "))
}

fn as_json(job: &ListedJob) -> Value {
    let pull = job.pull.as_ref();
    json!({
        "id": job.id,
        "state": job.state,
        "forge": pull.map(|pull| pull.forge),
        "repository": pull.map(|pull| &pull.repository),
        "number": pull.map(|pull| pull.number),
        "attempts": job.attempts,
        "due": due(job),
        "error": job.error,
    })
}

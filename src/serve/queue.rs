//! Jobs, in apalis's tables.
//!
//! apalis hands out jobs, counts attempts and takes back a dead worker's. Its SQL back ends
//! cannot delay, revive or selectively delete a job, so the statements here do that.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use apalis::prelude::{Task, TaskBuilder};
use sqlx::{AssertSqlSafe, PgConnection, SqliteConnection};
use tokio::runtime::{Builder, Runtime};

use super::clock::DAY;
use super::database::{Database, DatabaseError, Location, execute, rows, to_i64, with_pool};
use super::job::{Job, Pull, Trigger};
use super::pulls;

/// A release that changes `Job` takes a new name.
pub const NAME: &str = "peerage.v1";
pub const MAX_ATTEMPTS: usize = 8;
pub const STATES: [&str; 4] = ["waiting", "running", "retrying", "parked"];
/// How long a job waits for the next push of a burst to take its place.
const DEBOUNCE: Duration = Duration::from_secs(3);
const KEEP_DONE: Duration = Duration::from_secs(60 * 60);
const KEEP_PARKED: Duration = DAY.saturating_mul(14);
const MAX_LISTED: i64 = 1_000;

/// Which of `STATES` a row is in.
const STATE: &str = "CASE
    WHEN status IN ('Queued', 'Running') THEN 'running'
    WHEN status = 'Pending' THEN 'waiting'
    WHEN status = 'Failed' AND attempts < max_attempts THEN 'retrying'
    ELSE 'parked' END";
const UNFINISHED: &str = "status IN ('Pending', 'Queued', 'Running', 'Failed', 'Killed')";

/// Fills in where apalis's two schemas differ.
fn sql(database: &Database, text: &str) -> String {
    let (schema, time, due) = match database {
        Database::Sqlite(_) => ("", "", "run_at"),
        Database::Postgres(_) => {
            ("apalis.", "to_timestamp", "CAST(extract(epoch FROM run_at) AS BIGINT)")
        }
    };
    let parts = [
        ("{schema}", schema),
        ("{time}", time),
        ("{due}", due),
        ("{state}", STATE),
        ("{unfinished}", UNFINISHED),
    ];
    parts.into_iter().fold(text.to_owned(), |text, (name, part)| text.replace(name, part))
}

macro_rules! sql {
    ($database:expr, $text:literal) => {
        AssertSqlSafe(sql($database, $text))
    };
}

trait Push {
    async fn push(&mut self, task: Task<Vec<u8>>) -> sqlx::Result<()>;
}

impl Push for SqliteConnection {
    async fn push(&mut self, task: Task<Vec<u8>>) -> sqlx::Result<()> {
        let pushed = apalis_sqlite::queries::push_tasks::<Self>(self, NAME, &[task]).await;
        pushed.map_err(|error| sqlx::Error::Protocol(error.to_string()))
    }
}

impl Push for PgConnection {
    async fn push(&mut self, task: Task<Vec<u8>>) -> sqlx::Result<()> {
        let pushed = apalis_postgres::queries::push_tasks::<Self>(self, NAME, vec![task]).await;
        pushed.map_err(|error| sqlx::Error::Protocol(error.to_string()))
    }
}

/// Stores a job. A change supersedes the earlier ones in the same transaction; a command, which
/// may be a stranger's, supersedes nothing.
pub async fn push(database: &Database, pull: Pull, trigger: Trigger) -> sqlx::Result<()> {
    let (changes, head, delay) = match &trigger {
        Trigger::Change { head } => (1_i64, head.clone(), DEBOUNCE),
        Trigger::Command { .. } => (0, None, Duration::ZERO),
    };
    with_pool!(database, pool => {
        let mut transaction = pool.begin().await?;
        let record = sqlx::query_scalar(pulls::RECORD_EVENT).bind(pull.forge.name()).bind(&pull.repository);
        let record = record.bind(i64::from(pull.number)).bind(changes).bind(head);
        let job = Job { changes: record.fetch_one(&mut *transaction).await?, pull, trigger };
        let job = serde_json::to_vec(&job).map_err(|error| sqlx::Error::Encode(error.into()))?;
        let task = TaskBuilder::new(job).max_attempts(MAX_ATTEMPTS).run_after(delay).build();
        transaction.push(task).await?;
        transaction.commit().await
    })
}

/// A job that a worker has been handed. Once apalis has taken it back, these change nothing.
pub struct Claim {
    pub id: String,
    pub worker: String,
    /// From 1.
    pub attempt: usize,
}

impl Claim {
    /// Keeps apalis from trying again at once, if this attempt is reported as failed.
    pub async fn back_off(&self, database: &Database) -> sqlx::Result<u64> {
        execute!(
            database,
            sql!(
                database,
                "UPDATE {schema}jobs SET run_at = {time}(unixepoch() + $3) WHERE id = $1 AND lock_by = $2"
            ),
            &self.id,
            &self.worker,
            to_i64(pause_after(self.attempt).as_secs()),
        )
    }

    /// Hands the job back for a moment, without counting the attempt.
    pub async fn postpone(&self, database: &Database) -> sqlx::Result<u64> {
        execute!(
            database,
            sql!(
                database,
                "UPDATE {schema}jobs SET status = 'Pending', lock_by = NULL, run_at = {time}(unixepoch() + 2)
                WHERE id = $1 AND lock_by = $2"
            ),
            &self.id,
            &self.worker,
        )
    }
}

/// Together these outlast a forge's hourly rate limit.
fn pause_after(attempt: usize) -> Duration {
    let mut pauses = std::iter::successors(Some(2), |seconds| Some((seconds * 4).min(60 * 60)));
    Duration::from_secs(pauses.nth(attempt.clamp(1, MAX_ATTEMPTS) - 1).unwrap_or_default())
}

/// How many jobs are in each state that has any.
pub async fn counts(database: &Database) -> sqlx::Result<Vec<(String, i64)>> {
    rows!(
        database,
        sql!(
            database,
            "SELECT {state}, COUNT(*) FROM {schema}jobs WHERE job_type = $1 AND {unfinished} GROUP BY 1"
        ),
        NAME,
    )
}

pub async fn prune(database: &Database) -> sqlx::Result<()> {
    execute!(
        database,
        sql!(
            database,
            "DELETE FROM {schema}jobs WHERE job_type = $1 AND (
                status = 'Done' AND done_at < {time}(unixepoch() - $2)
                OR {state} = 'parked' AND done_at < {time}(unixepoch() - $3))"
        ),
        NAME,
        to_i64(KEEP_DONE.as_secs()),
        to_i64(KEEP_PARKED.as_secs()),
    )?;
    execute!(
        database,
        sql!(
            database,
            "DELETE FROM {schema}workers WHERE worker_type = $1 AND last_seen < {time}(unixepoch() - $2)
                AND NOT EXISTS (SELECT 1 FROM {schema}jobs WHERE lock_by = workers.id)"
        ),
        NAME,
        to_i64(DAY.as_secs()),
    )
    .map(drop)
}

/// The queue as its operator sees it.
pub struct Queue {
    database: Database,
    runtime: Runtime,
}

/// A job that is not done.
pub struct ListedJob {
    pub id: String,
    /// `None` if it is damaged.
    pub pull: Option<Pull>,
    pub state: String,
    pub attempts: i64,
    /// When it runs next, if it is waiting or retrying.
    pub due: Option<SystemTime>,
    /// Why its last attempt failed.
    pub error: Option<String>,
}

impl Queue {
    pub fn open(location: &Location) -> Result<Self, DatabaseError> {
        let runtime =
            Builder::new_current_thread().enable_all().build().map_err(sqlx::Error::Io)?;
        Ok(Self { database: runtime.block_on(Database::open(location))?, runtime })
    }

    /// The most tried first, and `MAX_LISTED` at most.
    pub fn list(&self) -> Result<Vec<ListedJob>, DatabaseError> {
        type Row = (String, Vec<u8>, String, i64, i64, Option<String>);
        let database = &self.database;
        let rows: Vec<Row> = self.runtime.block_on(async {
            rows!(
                database,
                sql!(
                    database,
                    "SELECT id, job, {state}, CAST(attempts AS BIGINT), {due}, last_result ->> 'Err'
                    FROM {schema}jobs WHERE job_type = $1 AND {unfinished} ORDER BY attempts DESC, id LIMIT $2"
                ),
                NAME,
                MAX_LISTED,
            )
        })?;
        let entry = |(id, job, state, attempts, due, error): Row| ListedJob {
            id,
            pull: serde_json::from_slice(&job).ok().map(|job: Job| job.pull),
            due: matches!(&*state, "waiting" | "retrying").then(|| {
                UNIX_EPOCH + Duration::from_secs(due.clamp(0, u32::MAX.into()).unsigned_abs())
            }),
            state,
            attempts,
            // apalis puts its own name for a parked job first.
            error: error.map(|it| it.trim_start_matches("AbortError: ").to_owned()),
        };
        Ok(rows.into_iter().map(entry).collect())
    }

    /// Makes a job that has failed due now, or all of them, and gives how many. One that was parked
    /// gets all its attempts again.
    pub fn retry(&self, id: Option<&str>) -> Result<u64, DatabaseError> {
        let database = &self.database;
        Ok(self.runtime.block_on(async {
            execute!(
                database,
                sql!(
                    database,
                    "UPDATE {schema}jobs SET
                        attempts = CASE WHEN {state} = 'parked' THEN 0 ELSE attempts END,
                        status = 'Pending', lock_by = NULL, done_at = NULL, run_at = {time}(unixepoch())
                    WHERE job_type = $1 AND status IN ('Failed', 'Killed') AND id = COALESCE($2, id)"
                ),
                NAME,
                id,
            )
        })?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::change::ForgeKind;
    use crate::serve::clock::since_1970;
    use crate::serve::database::tests::scratch;

    #[test]
    fn the_pauses_grow_and_outlast_an_hour() {
        let pauses: Vec<_> = (1..MAX_ATTEMPTS).map(|it| pause_after(it).as_secs()).collect();
        assert_eq!(pauses, [2, 8, 32, 128, 512, 2048, 3600]);
    }

    #[tokio::test]
    async fn a_change_waits_for_the_rest_of_its_burst() {
        let (database, _folder) = scratch().await;
        let (before, pull) = (since_1970(), Pull::new(ForgeKind::GitHub, "acme/widgets", 1));
        push(&database, pull, Trigger::Change { head: None }).await.unwrap();
        let due: Vec<(i64,)> = rows!(&database, "SELECT run_at FROM jobs").unwrap();
        assert!(due[0].0 >= to_i64((before + DEBOUNCE).as_secs()));
    }

    #[tokio::test]
    async fn only_old_jobs_that_have_ended_are_pruned() {
        let (database, _folder) = scratch().await;
        let days_ago = |days: i64| days * 24 * 60 * 60;
        for (status, attempts, age, is_kept) in [
            ("Done", 1, 60, true),
            ("Done", 1, days_ago(1), false),
            ("Failed", 1, days_ago(20), true),
            ("Failed", 8, days_ago(2), true),
            ("Failed", 8, days_ago(20), false),
            ("Killed", 1, days_ago(20), false),
            ("Pending", 0, days_ago(20), true),
        ] {
            let pull = Pull::new(ForgeKind::GitHub, "acme/widgets", 1);
            push(&database, pull, Trigger::Change { head: None }).await.unwrap();
            let end = "UPDATE jobs SET status = $1, attempts = $2, done_at = unixepoch() - $3";
            execute!(&database, end, status, attempts, age).unwrap();
            prune(&database).await.unwrap();
            let left = execute!(&database, "DELETE FROM jobs").unwrap();
            assert_eq!(left == 1, is_kept, "{status} after {attempts}, {age} s ago");
        }
    }
}

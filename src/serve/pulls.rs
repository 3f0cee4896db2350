//! The changes that came for each pull request, and which are handled.

use std::collections::BTreeMap;

use super::database::{Database, execute, rows};
use super::job::{Job, Pull, Trigger};
use crate::repo::change::ForgeKind;

/// Takes the forge, the repository, the number, how many changes to add, and the head if known.
pub const RECORD_EVENT: &str = "
    INSERT INTO pulls (forge, repository, number, changes, head, heard)
    VALUES ($1, $2, $3, $4, $5, unixepoch())
    ON CONFLICT (forge, repository, number) DO UPDATE SET
        changes = pulls.changes + excluded.changes,
        head = COALESCE(excluded.head, pulls.head),
        heard = excluded.heard
    RETURNING changes";

/// Whether a later change has its own job. The conversation shows whether a comment is answered.
pub async fn is_superseded(database: &Database, job: &Job) -> sqlx::Result<bool> {
    let Pull { forge, repository, number } = &job.pull;
    let known: Vec<(i64,)> = rows!(
        database,
        "SELECT changes FROM pulls WHERE forge = $1 AND repository = $2 AND number = $3",
        forge.name(),
        repository,
        i64::from(*number),
    )?;
    let is_change = matches!(job.trigger, Trigger::Change { .. });
    Ok(is_change && known.first().is_some_and(|&(changes,)| changes > job.changes))
}

/// Records that `job` has reviewed `head`, or with `None` that nothing there was to be reviewed.
pub async fn mark_handled(database: &Database, job: &Job, head: Option<&str>) -> sqlx::Result<()> {
    let Pull { forge, repository, number } = &job.pull;
    execute!(
        database,
        "UPDATE pulls SET head = $5 WHERE forge = $1 AND repository = $2 AND number = $3 AND changes = $4",
        forge.name(),
        repository,
        i64::from(*number),
        job.changes,
        head,
    )
    .map(drop)
}

/// The heads that need no further job, by number.
pub async fn heads(
    database: &Database,
    forge: ForgeKind,
    repository: &str,
) -> sqlx::Result<BTreeMap<i64, String>> {
    let heads: Vec<(i64, String)> = rows!(
        database,
        "SELECT number, head FROM pulls WHERE forge = $1 AND repository = $2 AND head IS NOT NULL",
        forge.name(),
        repository.to_lowercase(),
    )?;
    Ok(heads.into_iter().collect())
}

/// Those that a delivery has come for.
pub async fn repositories(database: &Database, forge: ForgeKind) -> sqlx::Result<Vec<String>> {
    let names: Vec<(String,)> =
        rows!(database, "SELECT DISTINCT repository FROM pulls WHERE forge = $1", forge.name())?;
    Ok(names.into_iter().map(|(name,)| name).collect())
}

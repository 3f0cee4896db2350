//! Periodic work: finding the deliveries that were lost, and deleting what is old.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use apalis::prelude::BoxDynError;
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use super::clock::{DAY, today};
use super::database::{Database, execute, rows, to_i64};
use super::job::{Pull, Trigger};
use super::lease::Lease;
use super::service::Service;
use super::{SignIn, pulls, queue};
use crate::forge::{self, Login, Repository, Site};

const INTERVAL: Duration = Duration::from_secs(15 * 60);
/// How long after a pull request's last update it is still looked for.
const LOOK_BACK: Duration = DAY.saturating_mul(3);
const KEEP_STATE: Duration = DAY.saturating_mul(14);
const KEEP_PULLS: Duration = DAY.saturating_mul(90);

/// One machine sweeps in each interval, and each does when it starts: it may have been the only one.
pub async fn keep_sweeping(service: Arc<Service>) {
    for round in 0_u64.. {
        let turn = Lease::take(&service.database, "sweep", INTERVAL).await;
        let (service, is_due) = (service.clone(), round == 0 || matches!(turn, Ok(Some(_))));
        let done = spawn_blocking(move || {
            prune_clones(&service.config.clones.folder, today());
            if is_due { sweep(&service) } else { Ok(()) }
        });
        if let Err(error) = done.await.unwrap_or_else(|panic| Err(panic.into())) {
            tracing::warn!(%error, "the sweep failed");
        }
        sleep(INTERVAL).await;
    }
}

/// Holds the clones to their cap, at the start and after reviews.
pub async fn keep_trimming(service: Arc<Service>) {
    loop {
        let (ours, started) = (service.clone(), Instant::now());
        let trimmed = spawn_blocking(move || ours.config.clones.trim()).await;
        if let Err(error) = trimmed.unwrap_or_else(|panic| Err(panic.into())) {
            tracing::warn!(%error, "the clones were not trimmed");
        }
        // Measuring reads every folder, so it gets a tenth of the time at most.
        sleep(started.elapsed().saturating_mul(9).min(INTERVAL)).await;
        service.reviewed.notified().await;
    }
}

fn sweep(service: &Service) -> Result<(), BoxDynError> {
    let runtime = Handle::current();
    runtime.block_on(prune(&service.database))?;
    let since = runtime.block_on(created_at(&service.database))?.max(SystemTime::now() - LOOK_BACK);
    let mut found = 0;
    for (site, sign_in) in &service.config.access.forges {
        // Each installation has a rate limit of its own, so one that is spent holds up no other.
        let mut limited = BTreeSet::new();
        for (repository, login) in repositories_to_sweep(service, site, sign_in)? {
            if limited.contains(&repository.owner) {
                continue;
            }
            match login.pulls_since(&repository, since) {
                Ok(open) => found += runtime.block_on(queue_missed(service, &repository, open))?,
                Err(forge::Error::RateLimited(_)) => {
                    tracing::warn!(
                        owner = repository.owner,
                        "a rate limit has cut the sweep short"
                    );
                    limited.insert(repository.owner);
                }
                Err(error) => tracing::warn!(%repository, %error, "a repository was not swept"),
            }
        }
    }
    tracing::info!(found, "swept");
    Ok(())
}

/// A token may see repositories that nobody has hooked up, so it sweeps only those heard from.
fn repositories_to_sweep(
    service: &Service,
    site: &Site,
    sign_in: &SignIn,
) -> sqlx::Result<Vec<(Repository, Login)>> {
    let allows = |owner: &str| service.config.access.allows(owner);
    let warn = |error| tracing::warn!(%error, "the App's repositories were not listed");
    Ok(match sign_in {
        SignIn::Token(login) => {
            let heard =
                Handle::current().block_on(pulls::repositories(&service.database, site.kind))?;
            let heard = heard.iter().filter_map(|name| Repository::named(site, name));
            heard.filter(|it| allows(&it.owner)).map(|it| (it, login.clone())).collect()
        }
        SignIn::App(app) => {
            let installations = app.installations().map_err(warn).unwrap_or_default();
            let served = installations.iter().filter(|it| it.owner().is_some_and(allows));
            served.filter_map(|it| app.busy_repositories(it).map_err(warn).ok()).flatten().collect()
        }
    })
}

/// Queues a job for each head that has not been heard of, and gives how many.
async fn queue_missed(
    service: &Service,
    repository: &Repository,
    open: Vec<forge::OpenPull>,
) -> sqlx::Result<usize> {
    let (forge, name) = (repository.site.kind, repository.to_string());
    let known = pulls::heads(&service.database, forge, &name).await?;
    let mut found = 0;
    for forge::OpenPull { number, head } in open {
        if let (Ok(number), false) =
            (u32::try_from(number), known.get(&to_i64(number)) == Some(&head))
        {
            let (pull, trigger) =
                (Pull::new(forge, &name, number), Trigger::Change { head: Some(head) });
            queue::push(&service.database, pull, trigger).await?;
            service.metrics.swept.inc();
            found += 1;
        }
    }
    Ok(found)
}

/// When the database was made. Pull requests from before then are not swept.
async fn created_at(database: &Database) -> sqlx::Result<SystemTime> {
    let rows: Vec<(i64,)> = rows!(database, "SELECT founded FROM service")?;
    let seconds = rows.first().and_then(|(it,)| u32::try_from(*it).ok()).unwrap_or_default();
    Ok(UNIX_EPOCH + Duration::from_secs(seconds.into()))
}

async fn prune(database: &Database) -> sqlx::Result<()> {
    for (delete, age) in [
        ("DELETE FROM shelves WHERE written < unixepoch() - $1", KEEP_STATE),
        ("DELETE FROM spending WHERE day < (unixepoch() - $1) / 86400", KEEP_STATE),
        ("DELETE FROM pulls WHERE heard < unixepoch() - $1", KEEP_PULLS),
        ("DELETE FROM leases WHERE expires < unixepoch() - $1", DAY),
    ] {
        execute!(database, delete, to_i64(age.as_secs()))?;
    }
    queue::prune(database).await
}

/// Each week has new clones. That bounds their growth, and no lock is needed to delete the old.
pub fn clones_of_this_week(clones: &Path) -> PathBuf {
    clones.join((today() / 7).to_string())
}

/// Yesterday's week is kept, since a review may still be reading there.
fn prune_clones(clones: &Path, today: u64) {
    for entry in fs::read_dir(clones).into_iter().flatten().flatten() {
        let week = entry.file_name().to_str().and_then(|name| name.parse::<u64>().ok());
        if week.is_some_and(|week| week < today.saturating_sub(1) / 7)
            && let Err(error) = fs::remove_dir_all(entry.path())
        {
            tracing::warn!(%error, "old clones were not deleted");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::serve::database::tests::scratch;

    #[test]
    fn a_weeks_clones_go_a_day_after_it_has_ended() {
        let clones = tempfile::tempdir().unwrap();
        let names = ["8", "9", "10", "notes"];
        names.iter().for_each(|name| testkit::write(&clones.path().join(name).join("a"), ""));
        let left_on = |day| {
            prune_clones(clones.path(), day);
            names.into_iter().filter(|name| clones.path().join(name).exists()).collect::<Vec<_>>()
        };
        assert_eq!(left_on(70), ["9", "10", "notes"]);
        assert_eq!(left_on(71), ["10", "notes"]);
    }

    #[tokio::test]
    async fn old_rows_are_pruned_and_recent_ones_are_not() {
        let (database, _folder) = scratch().await;
        for (name, days) in [("old", 100_i64), ("recent", 0)] {
            for insert in [
                "INSERT INTO shelves VALUES ($1, '', '', '', unixepoch() - $2 * 86400)",
                "INSERT INTO spending VALUES ($1, unixepoch() / 86400 - $2, 0)",
                "INSERT INTO pulls VALUES ('', $1, 1, 0, NULL, 0, unixepoch() - $2 * 86400)",
                "INSERT INTO leases VALUES ($1, '', unixepoch() - $2 * 86400)",
            ] {
                execute!(&database, insert, name, days).unwrap();
            }
        }
        prune(&database).await.unwrap();
        let left: Vec<(String,)> = rows!(
            &database,
            "SELECT repository FROM shelves UNION ALL SELECT repository FROM spending
            UNION ALL SELECT repository FROM pulls UNION ALL SELECT name FROM leases"
        )
        .unwrap();
        assert_eq!(left, vec![("recent".to_owned(),); 4]);
    }
}

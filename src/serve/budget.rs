//! What a repository may spend on the model in a day, across all its jobs and all machines.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tokio::runtime::Handle;

use super::clock::today;
use super::database::{Database, execute, to_i64};
use super::lease::Lease;
use crate::forge::Repository;
use crate::model::SharedBudget;
use crate::support::redact::Redacted;

/// One job's handle on the budget, for threads that may block.
pub struct DailyBudget {
    database: Database,
    runtime: Handle,
    lease: Arc<Lease>,
    repository: String,
    day: i64,
    limit: u64,
    has_refused: AtomicBool,
}

impl DailyBudget {
    pub fn new(
        database: &Database,
        lease: Arc<Lease>,
        repository: &Repository,
        limit: u64,
    ) -> Self {
        Self {
            database: database.clone(),
            runtime: Handle::current(),
            lease,
            repository: repository.key(),
            day: to_i64(today()),
            limit,
            has_refused: false.into(),
        }
    }

    /// Adds `tokens` unless the sum would pass `limit`, in one step.
    fn add(&self, tokens: i64, limit: i64) -> sqlx::Result<bool> {
        let added = self.runtime.block_on(async {
            execute!(
                &self.database,
                "INSERT INTO spending (repository, day, tokens) SELECT $1, $2, $3 WHERE $3 <= $4
                ON CONFLICT (repository, day) DO UPDATE SET tokens = spending.tokens + $3
                WHERE spending.tokens + $3 <= $4",
                &self.repository,
                self.day,
                tokens,
                limit,
            )
        });
        Ok(added? == 1)
    }
}

impl SharedBudget for DailyBudget {
    fn has_refused(&self) -> bool {
        self.has_refused.load(Relaxed)
    }

    fn take(&self, tokens: u64) -> Result<(), Redacted> {
        if self.lease.is_over() {
            return Err("another worker has taken this review over".into());
        }
        match self.add(to_i64(tokens), to_i64(self.limit)) {
            Ok(true) => Ok(()),
            Ok(false) => {
                self.has_refused.store(true, Relaxed);
                Err(format!(
                    "this repository's budget of {} tokens a day is spent; after midnight UTC, push again or have a maintainer comment `/peerage review`",
                    self.limit
                )
                .into())
            }
            Err(_) => Err("the service's database is out of reach; it will try again".into()),
        }
    }

    fn correct(&self, tokens: i64) {
        if let Err(error) = self.add(tokens, i64::MAX) {
            tracing::warn!(tokens, %error, "the budget was not corrected");
        }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;
    use crate::forge::Site;
    use crate::serve::clock::DAY;
    use crate::serve::database::tests::scratch;

    #[test]
    fn jobs_that_run_at_once_share_one_budget_for_each_repository_and_day() {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let (database, _folder) = runtime.block_on(scratch());
        let lease = Arc::new(runtime.block_on(Lease::take(&database, "a", DAY)).unwrap().unwrap());
        let _entered = runtime.enter();
        let of = |name| {
            let repository = Repository::named(&Site::github(), name).unwrap();
            DailyBudget::new(&database, lease.clone(), &repository, 100)
        };

        let jobs = [(); 8].map(|()| of("acme/one"));
        thread::scope(|scope| jobs.iter().for_each(|job| drop(scope.spawn(|| job.take(30)))));
        assert_eq!(jobs.iter().filter(|job| !job.has_refused()).count(), 3);

        jobs[0].correct(-20);
        assert!(jobs[0].take(31).is_err() && jobs[0].take(30).is_ok());
        assert!(of("acme/two").take(101).is_err() && of("acme/two").take(100).is_ok());
        assert!(DailyBudget { day: jobs[0].day + 1, ..of("acme/one") }.take(100).is_ok());

        runtime.block_on(lease.release()).unwrap();
        assert!(of("acme/three").take(1).is_err());
    }
}

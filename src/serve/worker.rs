//! Takes jobs from the queue, and sees each attempt to its end.

use std::sync::Arc;
use std::time::{Duration, Instant};

use apalis::prelude::{
    AbortError, Attempt, BackendExt, BoxDynError, TaskId, WorkerBuilder, WorkerBuilderExt,
    WorkerError,
};
use tokio::task::{self, JoinError};
use tokio::time::sleep;
use tracing::{Instrument, Span};

use super::database::Database;
use super::job::{Job, Trigger};
use super::lease::{Lease, unique_name};
use super::pulls;
use super::queue::{self, Claim};
use super::review::{Failure, Outcome, Review};
use super::service::{GRACE, Service};
use crate::support::net;

/// Of both apalis's worker and the lease on a pull request.
const HEARTBEAT: Duration = Duration::from_secs(3);
const MISSED_HEARTBEATS: u32 = 5;
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// Returns once the service is stopping and every job is done or handed back.
pub async fn work(service: &Arc<Service>) {
    // apalis's worker ends at the database's first error. A new name lets its jobs be taken back.
    while let Err(error) = run_worker(service, unique_name()).await {
        tracing::error!(%error, "the queue failed, and will be opened again");
        tokio::select! {
            () = sleep(Duration::from_secs(1)) => {}
            () = service.stopping() => return service.running_jobs.closed().await,
        }
    }
}

async fn run_worker(service: &Arc<Service>, name: String) -> Result<(), WorkerError> {
    let (ours, worker) = (service.clone(), name.clone());
    let handle = move |job: Job, id: TaskId, attempt: Attempt| {
        let claim =
            Claim { id: id.to_string(), worker: worker.clone(), attempt: attempt.current() };
        let span =
            tracing::info_span!("job", id = claim.id, pull = %job.pull, attempt = claim.attempt);
        // A task of its own outlives a worker that fails.
        let attempt = tokio::spawn(handle(ours.clone(), job, claim).instrument(span));
        async { attempt.await? }
    };
    let ours = service.clone();
    // apalis sends no heartbeat once it is told to stop, so it is told last.
    let idle = async move {
        ours.stopping().await;
        ours.running_jobs.closed().await;
        Ok::<_, WorkerError>(())
    };
    macro_rules! run {
        ($engine:ident::$storage:ident, $pool:expr) => {{
            let config = $engine::Config::default()
                .queue(queue::NAME)
                .heartbeat_interval(HEARTBEAT)
                .missed_heartbeats(MISSED_HEARTBEATS as usize)
                // apalis sends no heartbeat while it holds jobs that it has no room for.
                .batch_size(1)
                // Fetching has claimed the job already.
                .lock_tasks(false);
            let storage = $engine::$storage::<Job>::new($pool).with_config(config);
            let worker =
                WorkerBuilder::new(&*name).backend(storage.poll_with_interval(POLL_INTERVAL));
            worker.concurrency(service.config.workers.get()).build(handle).run_until(idle).await
        }};
    }
    match &service.database {
        Database::Sqlite(pool) => run!(apalis_sqlite::SqliteStorage, pool),
        Database::Postgres(pool) => run!(apalis_postgres::PostgresStorage, pool),
    }
}

/// Tells the log, the metrics and apalis how an attempt went.
async fn handle(service: Arc<Service>, job: Job, claim: Claim) -> Result<(), BoxDynError> {
    let _running = service.running_jobs.subscribe();
    let Service { database, metrics, .. } = &*service;
    let (label, noted, result) = match attempt(&service, job, claim.attempt).await {
        // apalis ignores the result of a job that was handed back.
        Ok(None) => ("postponed", claim.postpone(database).await, Err("postponed".into())),
        Ok(Some(outcome)) => {
            if outcome != Outcome::Superseded {
                tracing::info!(outcome = outcome.label(), "done");
            }
            (outcome.label(), Ok(0), Ok(()))
        }
        Err(failure) => {
            let error = net::excerpt(&failure.to_string());
            if failure.is_final(claim.attempt) {
                tracing::error!(error, "parked");
                ("parked", Ok(0), Err(AbortError::new(error).into()))
            } else {
                tracing::warn!(error, "failed, and will be tried again");
                ("failed", claim.back_off(database).await, Err(error.into()))
            }
        }
    };
    if let Err(error) = noted {
        tracing::warn!(%error, "the job was not delayed");
    }
    metrics.count_attempt(label);
    result
}

/// `None` if now is not the time: another job has the pull request, or we are stopping.
async fn attempt(
    service: &Arc<Service>,
    job: Job,
    attempt: usize,
) -> Result<Option<Outcome>, Failure> {
    let database = &service.database;
    if pulls::is_superseded(database, &job).await? {
        return Ok(Some(Outcome::Superseded));
    } else if *service.is_stopping.borrow() {
        return Ok(None);
    }
    let name = format!("{} {}", job.pull.forge.name(), job.pull);
    let Some(lease) = Lease::take(database, &name, HEARTBEAT * MISSED_HEARTBEATS).await? else {
        return Ok(None);
    };
    let (pull, lease) = (job.pull.clone(), Arc::new(lease));
    let review = Review { service: service.clone(), job, attempt, lease: lease.clone() };
    let outcome = tokio::select! {
        outcome = review_and_record(review) => outcome.map(Some),
        never = keep_renewing(&lease) => match never {},
        () = async { service.stopping().await; sleep(GRACE).await } => Ok(None),
    };
    if !lease.release().await? {
        // We were paused for longer than the lease, and may have written over a newer review.
        tracing::warn!("the lease was lost, so the pull request will be read again");
        queue::push(database, pull, Trigger::Change { head: None }).await?;
    }
    outcome
}

async fn review_and_record(review: Review) -> Result<Outcome, Failure> {
    let (review, started) = (Arc::new(review), Instant::now());
    let Review { service, job, .. } = &*review;
    // Another job for this pull request may have ended before we got the lease.
    if pulls::is_superseded(&service.database, job).await? {
        return Ok(Outcome::Superseded);
    }
    let outcome =
        run_blocking(&review, Review::run).await.unwrap_or_else(|panic| Err(panic.into()));
    service.reviewed.notify_one();
    match &outcome {
        Ok(Outcome::Reviewed(head) | Outcome::OverBudget(head)) => {
            service.metrics.review_seconds.observe(started.elapsed().as_secs_f64());
            pulls::mark_handled(&service.database, job, Some(head.as_str())).await?;
        }
        Ok(Outcome::NotReady) => pulls::mark_handled(&service.database, job, None).await?,
        Err(failure) if failure.is_final(review.attempt) => {
            let reason = failure.public_message();
            if let Err(error) = run_blocking(&review, move |it| it.post_failure(&reason)).await? {
                tracing::warn!(%error, "the pull request was not told");
            }
        }
        _ => {}
    }
    outcome
}

async fn run_blocking<T: Send + 'static>(
    review: &Arc<Review>,
    work: impl FnOnce(&Review) -> T + Send + 'static,
) -> Result<T, JoinError> {
    let (review, span) = (review.clone(), Span::current());
    task::spawn_blocking(move || span.in_scope(|| work(&review))).await
}

async fn keep_renewing(lease: &Lease) -> std::convert::Infallible {
    loop {
        sleep(HEARTBEAT).await;
        if let Err(error) = lease.renew().await {
            tracing::warn!(%error, "the lease was not renewed");
        }
    }
}

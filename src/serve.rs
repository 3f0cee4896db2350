//! The service: webhooks become jobs in a database, and each job runs `panel` on one pull request.
//!
//! A delivery is only a cue to read the pull request again, so deliveries may come late, twice or
//! out of order. Everything here is asynchronous, except what `review` and `sweep` hand to a thread.

mod access;
mod budget;
mod database;
mod delivery;
mod http;
mod job;
mod lease;
mod metrics;
mod pulls;
mod queue;
mod review;
mod store;
mod sweep;
mod worker;

use std::io;
use std::net::TcpListener;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use access::{Access, SignIn};
use database::Database;
pub use database::{DatabaseError, Location};
pub use delivery::Secret;
use metrics::Metrics;
pub use queue::{Entry, Queue};
use tokio::sync::{Notify, watch};
use tokio::time::sleep;

use crate::model;
use crate::repo::cache::Clones;

/// How long running reviews may go on after SIGTERM. Docker kills after ten seconds.
const GRACE: Duration = Duration::from_secs(7);
/// For handing back the jobs that did not end within the grace.
const HAND_BACK: Duration = Duration::from_secs(2);
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Config {
    pub secret: Secret,
    pub access: Access,
    pub database: Location,
    pub model: Option<model::Config>,
    /// In tokens, for each repository.
    pub daily_budget: u64,
    /// How many reviews this process runs at once.
    pub workers: NonZeroUsize,
    /// All in their folder may be deleted.
    pub clones: Clones,
    /// The folder that holds each repository's memory.
    pub data: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Database(#[from] DatabaseError),
    #[error("the service cannot start ({0}); check the limits on open files and threads")]
    System(#[from] io::Error),
}

struct Service {
    config: Config,
    database: Database,
    metrics: Metrics,
    is_stopping: watch::Sender<bool>,
    /// Each job that is under way holds a receiver.
    under_way: watch::Sender<()>,
    /// A review has ended, so the clones may have grown, and one may be free to go.
    reviewed: Notify,
}

impl Service {
    async fn stopping(&self) {
        let _ = self.is_stopping.subscribe().wait_for(|is_stopping| *is_stopping).await;
    }
}

/// Serves until SIGTERM.
pub fn run(listener: TcpListener, config: Config) -> Result<(), Error> {
    let runtime = tokio::runtime::Runtime::new()?;
    let served = runtime.block_on(serve(listener, config));
    // A review that outlasted the grace has been handed back, and is not waited for.
    runtime.shutdown_background();
    served
}

async fn serve(listener: TcpListener, config: Config) -> Result<(), Error> {
    let terminated = crate::support::platform::termination()?;
    let database = Database::open(&config.database).await?;
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let model = config.model.as_ref().map_or("none".into(), model::Config::name);
    tracing::info!(address = %listener.local_addr()?, model, "listening");

    let service = Arc::new(Service {
        config,
        database,
        metrics: Metrics::new(),
        is_stopping: watch::Sender::new(false),
        under_way: watch::Sender::new(()),
        reviewed: Notify::new(),
    });
    let http = tokio::spawn(http::serve(listener, service.clone()));
    tokio::spawn(sweep::keep_sweeping(service.clone()));
    tokio::spawn(sweep::keep_trimming(service.clone()));
    let overdue = async {
        terminated.await;
        tracing::info!("stopping");
        service.is_stopping.send_replace(true);
        sleep(GRACE + HAND_BACK).await;
    };
    tokio::select! {
        _ = async { tokio::join!(http, worker::work(&service)) } => {}
        () = overdue => {}
    }
    tracing::info!("stopped");
    Ok(())
}

fn since_1970() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// The days since 1970, which turn at midnight UTC.
fn today() -> u64 {
    since_1970().as_secs() / DAY.as_secs()
}

/// A name that no other machine has.
fn unique_name() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}", RandomState::new().hash_one(()))
}

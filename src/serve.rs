//! The service: webhooks become jobs in a database, and each job runs `panel` on one pull request.
//!
//! A delivery only tells us to read the pull request again, so deliveries may come late, twice or
//! out of order. Everything here is asynchronous, except what `review` and `sweep` hand to a thread.

mod access;
mod budget;
mod clock;
mod database;
mod http;
mod job;
mod lease;
mod metrics;
mod pulls;
mod queue;
mod review;
mod service;
mod store;
mod sweep;
mod trigger;
mod worker;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

pub use access::{Access, SignIn};
use database::Database;
pub use database::{DatabaseError, Location};
use metrics::Metrics;
pub use queue::{ListedJob, Queue};
pub use service::Config;
use service::{GRACE, Service};
use tokio::sync::{Notify, watch};
use tokio::time::sleep;

use crate::model;

/// For handing back the jobs that did not end within the grace.
const REQUEUE_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Database(#[from] DatabaseError),
    #[error("the service cannot start ({0}); check the limits on open files and threads")]
    System(#[from] io::Error),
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
        running_jobs: watch::Sender::new(()),
        reviewed: Notify::new(),
    });
    let http = tokio::spawn(http::serve(listener, service.clone()));
    tokio::spawn(sweep::keep_sweeping(service.clone()));
    tokio::spawn(sweep::keep_trimming(service.clone()));
    let overdue = async {
        terminated.await;
        tracing::info!("stopping");
        service.is_stopping.send_replace(true);
        sleep(GRACE + REQUEUE_TIME).await;
    };
    tokio::select! {
        _ = async { tokio::join!(http, worker::work(&service)) } => {}
        () = overdue => {}
    }
    tracing::info!("stopped");
    Ok(())
}

//! The configuration and the state that the service's tasks share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::{Notify, watch};

use super::access::Access;
use super::database::{Database, Location};
use super::metrics::Metrics;
use crate::forge::webhook::Secret;
use crate::model;
use crate::repo::cache::Clones;

/// How long running reviews may go on after SIGTERM. Docker kills after ten seconds.
pub const GRACE: Duration = Duration::from_secs(7);

pub struct Config {
    pub secret: Secret,
    pub access: Access,
    pub database: Location,
    pub model: Option<model::Config>,
    /// Whether new findings get comments on their lines.
    pub is_inline: bool,
    /// In tokens, for each repository.
    pub daily_budget: u64,
    /// How many reviews this process runs at once.
    pub workers: NonZeroUsize,
    /// All in their folder may be deleted.
    pub clones: Clones,
    /// The folder that holds each repository's memory.
    pub data: PathBuf,
}

pub struct Service {
    pub config: Config,
    pub database: Database,
    pub metrics: Metrics,
    pub is_stopping: watch::Sender<bool>,
    /// Each job that is under way holds a receiver.
    pub running_jobs: watch::Sender<()>,
    /// A review has ended, so the clones may have grown, and one may be free to go.
    pub reviewed: Notify,
}

impl Service {
    pub async fn stopping(&self) {
        let _ = self.is_stopping.subscribe().wait_for(|is_stopping| *is_stopping).await;
    }
}

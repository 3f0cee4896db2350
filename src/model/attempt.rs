//! Which round of answers a run uses. `--force` starts a new one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Config, Models};
use crate::support::redact::Redacted;
use crate::support::state::{Collection, Record, StateError, Store};

#[derive(Default, Serialize, Deserialize)]
struct LatestAttempt {
    number: u32,
    unfinished: bool,
}

impl Record for LatestAttempt {
    const COLLECTION: Collection = Collection::Attempts;
    const VERSION: u32 = 1;
}

impl LatestAttempt {
    /// The attempt that a run is to use, and whether that is a new one.
    fn for_run(store: &dyn Store, target: &str, force: bool) -> (Self, bool) {
        let latest = Self::load(store, target).ok().flatten().unwrap_or_default();
        match force && !latest.unfinished {
            true => (Self { number: latest.number.wrapping_add(1), unfinished: true }, true),
            false => (latest, false),
        }
    }
}

pub struct Attempt {
    store: Arc<dyn Store>,
    target: String,
    latest: LatestAttempt,
    save_error: Option<StateError>,
}

impl Attempt {
    /// The target's latest attempt. `force` starts the next one, unless the latest is unfinished:
    /// the same command must resume it, not pay for it again.
    pub fn begin(store: Arc<dyn Store>, target: &str, force: bool) -> Self {
        let (latest, is_new) = LatestAttempt::for_run(&*store, target, force);
        let save_error = is_new.then(|| latest.save(&*store, target).err()).flatten();
        Self { store, target: target.to_owned(), latest, save_error }
    }

    /// The number that [`Self::begin`] would give, without starting anything.
    pub fn peek_number(store: &dyn Store, target: &str, force: bool) -> u32 {
        LatestAttempt::for_run(store, target, force).0.number
    }

    /// The models, as they answer in this attempt.
    pub fn models(&self, config: &Config) -> Models {
        Models::new(config, self.store.clone(), self.number())
    }

    pub fn number(&self) -> u32 {
        self.latest.number
    }

    /// Lets the next `--force` start afresh. Returns a warning if the store did not keep that.
    pub fn finish(mut self) -> Option<Redacted> {
        if self.latest.unfinished && self.save_error.is_none() {
            self.latest.unfinished = false;
            self.save_error = self.latest.save(&*self.store, &self.target).err();
        }
        self.save_error.map(|error| format!("This forced run was not recorded: {error}").into())
    }
}

#[test]
fn attempts_of_earlier_releases_open() {
    crate::support::state::open_sample::<LatestAttempt>("attempt");
}

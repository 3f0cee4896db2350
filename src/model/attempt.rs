//! Which round of answers a run uses. `--force` starts a new one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Config, Models};
use crate::redact::Redacted;
use crate::state::{Record, Shelf, StateError, Store};

#[derive(Default, Serialize, Deserialize)]
struct Latest {
    number: u32,
    unfinished: bool,
}

impl Record for Latest {
    const SHELF: Shelf = Shelf::Attempts;
    const VERSION: u32 = 1;
}

pub struct Attempt {
    store: Arc<dyn Store>,
    target: String,
    latest: Latest,
    trouble: Option<StateError>,
}

impl Attempt {
    /// The target's latest attempt. `force` starts the next one, unless the latest is unfinished:
    /// the same command must resume it, not pay for it again.
    pub fn begin(store: Arc<dyn Store>, target: &str, force: bool) -> Self {
        let mut latest = Latest::load(&*store, target).ok().flatten().unwrap_or_default();
        let mut trouble = None;
        if force && !latest.unfinished {
            latest = Latest { number: latest.number.wrapping_add(1), unfinished: true };
            trouble = latest.save(&*store, target).err();
        }
        Self { store, target: target.to_owned(), latest, trouble }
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
        if self.latest.unfinished && self.trouble.is_none() {
            self.latest.unfinished = false;
            self.trouble = self.latest.save(&*self.store, &self.target).err();
        }
        self.trouble.map(|error| format!("This forced run was not recorded: {error}").into())
    }
}

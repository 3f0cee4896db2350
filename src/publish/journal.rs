//! The record of a plan's writes, saved before each is sent and again after.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Error;
use crate::repo::change::PullId;
use crate::support::state::{Collection, Lock, Record, StateError, Store};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// It may or may not have reached the forge.
    Sent,
    /// It did, at this address. If it is gone, a person removed it, and it is not sent again.
    Done(String),
    Refused,
}

#[derive(Default, Serialize, Deserialize)]
struct Steps(BTreeMap<usize, Step>);

impl Record for Steps {
    const COLLECTION: Collection = Collection::Journals;
    const VERSION: u32 = 1;
}

/// While it is open, no other run that shares the store can post to the pull request.
pub struct Journal<'a> {
    store: &'a dyn Store,
    key: String,
    steps: Steps,
    _lock: Lock,
}

impl<'a> Journal<'a> {
    pub fn open(store: &'a dyn Store, pull: &PullId, key: String) -> Result<Self, Error> {
        let lock = store.lock(&pull.to_string());
        let lock =
            lock.map_err(|source| StateError::Io { collection: Collection::Journals, source })?;
        let _lock = lock.ok_or(Error::Busy)?;
        // Every write is looked for on the forge before it is sent, so damage loses little.
        let steps = Steps::load_unless_damaged(store, &key)?;
        Ok(Self { store, key, steps: steps.unwrap_or_default(), _lock })
    }

    pub fn step(&self, write: usize) -> Option<&Step> {
        self.steps.0.get(&write)
    }

    pub fn record(&mut self, write: usize, step: Step) -> Result<(), Error> {
        self.steps.0.insert(write, step);
        Ok(self.steps.save(self.store, &self.key)?)
    }
}

#[test]
fn journals_of_earlier_releases_open() {
    crate::support::state::open_sample::<Steps>("journal");
}

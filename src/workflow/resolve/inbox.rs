//! Work that the user hands to a run, perhaps from a second terminal while it is running.

use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Error;
use crate::redact::Redacted;
use crate::state::{Lock, Record, Shelf, StateError, Store};

const LOCK_TRIES: usize = 100;

#[derive(Default, Serialize, Deserialize)]
struct Inbox(Vec<Redacted>);

impl Record for Inbox {
    const SHELF: Shelf = Shelf::Inboxes;
    const VERSION: u32 = 1;
}

/// The same text again adds nothing, so a command can be repeated.
pub fn add(store: &dyn Store, number: u64, texts: &[Redacted]) -> Result<(), Error> {
    for _ in 0..LOCK_TRIES {
        if let Some(_lock) = lock(store, &format!("inbox {number}"))? {
            let all = read(store, number)?.into_iter().chain(texts.iter().cloned());
            return Ok(Inbox(itertools::Itertools::unique(all).collect())
                .save(store, &number.to_string())?);
        }
        thread::sleep(Duration::from_millis(20));
    }
    Err(Error::Busy)
}

pub fn read(store: &dyn Store, number: u64) -> Result<Vec<Redacted>, StateError> {
    Ok(Inbox::load(store, &number.to_string())?.unwrap_or_default().0)
}

pub fn lock(store: &dyn Store, name: &str) -> Result<Option<Lock>, StateError> {
    store.lock(name).map_err(|source| StateError::Io { shelf: Shelf::Checkpoints, source })
}

#[test]
fn inboxes_of_earlier_releases_open() {
    crate::state::open_sample::<Inbox>("inbox");
}

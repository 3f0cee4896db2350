//! Work that the user hands to a run, and their wish to end it, perhaps from a second terminal while it is running.

use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::error::Error;
use super::state::{Item, State};
use crate::repo::change::PullId;
use crate::support::redact::Redacted;
use crate::support::state::{Collection, Lock, Record, StateError, Store};

const LOCK_TRIES: usize = 100;

#[derive(Default, Serialize, Deserialize)]
struct Inbox(Vec<Redacted>);

impl Record for Inbox {
    const COLLECTION: Collection = Collection::Inboxes;
    const VERSION: u32 = 1;
}

/// `ID=TEXT`: the change to make for an item that was blocked.
pub struct Order<'a> {
    pub item: &'a str,
    pub text: &'a str,
}

impl<'a> Order<'a> {
    /// `None` for work that stands alone.
    pub fn read(added: &'a str) -> Option<Self> {
        let (item, text) = added.split_once('=')?;
        let is_id = item.len() == Item::ID_DIGITS && item.bytes().all(|it| it.is_ascii_hexdigit());
        is_id.then_some(Self { item, text: text.trim() })
    }
}

/// The same text again adds nothing, so a command can be repeated.
pub fn add(store: &dyn Store, pull: &PullId, texts: &[Redacted]) -> Result<(), Error> {
    let number = pull.number;
    for _ in 0..LOCK_TRIES {
        if let Some(_lock) = lock(store, &format!("inbox {number}"))? {
            let mut all = read(store, number)?;
            for text in texts {
                if !all.contains(text) {
                    Order::read(text)
                        .map_or(Ok(()), |order| ensure_blocked(store, pull, order.item))?;
                    all.push(text.clone());
                }
            }
            return Ok(Inbox(all).save(store, &number.to_string())?);
        }
        thread::sleep(Duration::from_millis(20));
    }
    Err(Error::Busy)
}

fn ensure_blocked(store: &dyn Store, pull: &PullId, id: &str) -> Result<(), Error> {
    let items = State::load(store, &pull.to_string())?.map(|state| state.items).unwrap_or_default();
    let is_blocked = items.iter().any(|item| item.id == id && item.is_blocked());
    is_blocked.then_some(()).ok_or_else(|| Error::NotBlocked(id.to_owned()))
}

pub fn read(store: &dyn Store, number: u64) -> Result<Vec<Redacted>, StateError> {
    Ok(Inbox::load(store, &number.to_string())?.unwrap_or_default().0)
}

pub fn clear(store: &dyn Store, number: u64) -> Result<(), StateError> {
    if read(store, number)?.is_empty() {
        Ok(())
    } else {
        Inbox::default().save(store, &number.to_string())
    }
}

/// Asks any run that is under way to stop after its step, and takes its lock once it has. The
/// request is itself a lock, so it cannot outlive this process.
pub fn interrupt(
    store: &dyn Store,
    pull: &PullId,
    limit: Duration,
    on_wait: impl Fn(),
) -> Result<Lock, Error> {
    let (started, mut request) = (Instant::now(), None);
    while started.elapsed() < limit {
        if let Some(lock) = lock_run(store, pull)? {
            return Ok(lock);
        } else if request.is_none() {
            on_wait();
            request = lock(store, &format!("abort {pull}"))?;
        }
        thread::sleep(Duration::from_millis(50));
    }
    Err(Error::Busy)
}

pub fn is_abort_wanted(store: &dyn Store, pull: &PullId) -> bool {
    matches!(lock(store, &format!("abort {pull}")), Ok(None))
}

/// `None` if another run has the pull request.
pub fn lock_run(store: &dyn Store, pull: &PullId) -> Result<Option<Lock>, StateError> {
    lock(store, &format!("resolve {pull}"))
}

fn lock(store: &dyn Store, name: &str) -> Result<Option<Lock>, StateError> {
    store
        .lock(name)
        .map_err(|source| StateError::Io { collection: Collection::Checkpoints, source })
}

#[test]
fn inboxes_of_earlier_releases_open() {
    crate::support::state::open_sample::<Inbox>("inbox");
}

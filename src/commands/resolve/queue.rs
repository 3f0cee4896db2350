//! The order of several pull requests, which is kept from one run to the next.

use serde::{Deserialize, Serialize};

use crate::support::state::{Collection, Record, StateError, Store};

const KEY: &str = "pull requests";

/// Those that are not yet merged, as they were named in one repository.
#[derive(Default, Serialize, Deserialize)]
pub struct Queue(pub Vec<String>);

impl Record for Queue {
    const COLLECTION: Collection = Collection::Queues;
    const VERSION: u32 = 1;
}

impl Queue {
    pub fn read(store: &dyn Store) -> Result<Self, StateError> {
        Ok(Self::load(store, KEY)?.unwrap_or_default())
    }

    pub fn write(&self, store: &dyn Store) -> Result<(), StateError> {
        self.save(store, KEY)
    }

    pub fn remove(store: &dyn Store, name: &str) -> Result<(), StateError> {
        let Self(names) = Self::read(store)?;
        let left: Vec<_> = names.iter().filter(|it| *it != name).cloned().collect();
        if left == names { Ok(()) } else { Self(left).write(store) }
    }
}

#[test]
fn queues_of_earlier_releases_open() {
    crate::support::state::open_sample::<Queue>("queue");
}

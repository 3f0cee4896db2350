//! What is remembered between runs: a store of text by key, and versioned records on top of it.

mod file;
#[cfg(test)]
mod testing;

use std::io;

pub use file::{FileStore, create_private_folder, write_atomically, write_document};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[cfg(test)]
pub use testing::open_sample;

use crate::support::problem::Problem;
use crate::support::redact::Redacted;

/// A part of the store that holds one kind of record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    Answers,
    Attempts,
    Commands,
    Plans,
    Journals,
    Responses,
    Reports,
    Numbers,
    Replies,
    Pages,
    Checkpoints,
    Inboxes,
    Queues,
    Unsent,
}

impl Collection {
    pub fn name(self) -> &'static str {
        match self {
            Self::Answers => "answers",
            Self::Attempts => "attempts",
            Self::Commands => "commands",
            Self::Plans => "plans",
            Self::Journals => "journals",
            Self::Responses => "responses",
            Self::Reports => "reports",
            Self::Numbers => "numbers",
            Self::Replies => "replies",
            Self::Pages => "pages",
            Self::Checkpoints => "checkpoints",
            Self::Inboxes => "inboxes",
            Self::Queues => "queues",
            Self::Unsent => "unsent",
        }
    }
}

/// The state of one repository. A `put` is atomic: a reader sees the old value or the new one.
pub trait Store: Send + Sync {
    fn get(&self, collection: Collection, key: &str) -> io::Result<Option<String>>;
    fn put(&self, collection: Collection, key: &str, value: &Redacted) -> io::Result<()>;
    /// `None` if another run holds the lock of this name.
    fn lock(&self, name: &str) -> io::Result<Option<Lock>>;

    /// Where a person finds the entry.
    fn place(&self, collection: Collection, key: &str) -> String {
        format!("`{key}` among the stored {}", collection.name())
    }
}

/// Held until it is dropped, or its process dies.
pub type Lock = Box<dyn Send>;

#[derive(Debug, thiserror::Error)]
#[error("{}", self.problem())]
pub enum StateError {
    Newer(String),
    Damaged(String),
    Io { collection: Collection, source: io::Error },
}

impl StateError {
    pub fn problem(&self) -> Problem {
        match self {
            Self::Newer(what) => Problem::new(
                format!("{what} is from a newer peerage and was left alone"),
                "upgrade to use it",
            ),
            Self::Damaged(what) => {
                Problem::new(format!("{what} is damaged"), "delete it to go on without it")
            }
            Self::Io { collection, source } => Problem::new(
                format!("the stored {} are out of reach ({source})", collection.name()),
                "check the folder's permissions and free space",
            ),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    value: T,
}

/// A stored format. Each has a sample in `tests/stored/records`.
pub trait Record: Serialize + DeserializeOwned {
    const COLLECTION: Collection;
    /// Raised whenever an older release could misread the format.
    const VERSION: u32;

    /// What is stored of the entry.
    fn masked(json: String) -> Redacted {
        json.into()
    }

    fn load(store: &dyn Store, key: &str) -> Result<Option<Self>, StateError> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }

        let collection = Self::COLLECTION;
        let text =
            store.get(collection, key).map_err(|source| StateError::Io { collection, source })?;
        let Some(text) = text else { return Ok(None) };
        if serde_json::from_str(&text).is_ok_and(|header: Header| header.version > Self::VERSION) {
            return Err(StateError::Newer(store.place(collection, key)));
        }
        let entry: Versioned<Self> = serde_json::from_str(&text)
            .map_err(|_| StateError::Damaged(store.place(collection, key)))?;
        Ok(Some(entry.value))
    }

    /// For an entry that can be made again: a damaged one counts as missing.
    fn load_unless_damaged(store: &dyn Store, key: &str) -> Result<Option<Self>, StateError> {
        match Self::load(store, key) {
            Err(StateError::Damaged(_)) => Ok(None),
            loaded => loaded,
        }
    }

    /// Replaces the entry, unless a newer release wrote it.
    fn save(&self, store: &dyn Store, key: &str) -> Result<(), StateError> {
        if let Err(newer @ StateError::Newer(_)) = Self::load(store, key) {
            return Err(newer);
        }
        serde_json::to_string_pretty(&Versioned { version: Self::VERSION, value: self })
            .map_err(io::Error::from)
            .and_then(|text| store.put(Self::COLLECTION, key, &Self::masked(text)))
            .map_err(|source| StateError::Io { collection: Self::COLLECTION, source })
    }
}

/// SHA-256 in hex. Each part follows its length, so moving a boundary changes the result.
pub fn digest(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Count(u8);

    impl Record for Count {
        const COLLECTION: Collection = Collection::Attempts;
        const VERSION: u32 = 2;
    }

    #[test]
    fn a_damaged_entry_is_replaced_and_a_newer_one_is_not() {
        let root = tempfile::tempdir().unwrap();
        let store = FileStore::new(root.path(), "repo");
        let newer = r#"{"version": 3, "other": []}"#;
        store.put(Collection::Attempts, "newer", &newer.into()).unwrap();
        store.put(Collection::Attempts, "damaged", &r#"{"vers"#.into()).unwrap();

        assert!(matches!(Count::load(&store, "damaged"), Err(StateError::Damaged(_))));
        Count(1).save(&store, "damaged").unwrap();
        assert_eq!(Count::load(&store, "damaged").unwrap(), Some(Count(1)));

        assert!(matches!(Count(1).save(&store, "newer"), Err(StateError::Newer(_))));
        assert_eq!(store.get(Collection::Attempts, "newer").unwrap().unwrap(), newer);
    }

    #[test]
    fn a_digest_tells_boundaries_apart() {
        assert_ne!(digest(&["ab", "c"]), digest(&["a", "bc"]));
        assert_ne!(digest(&[""]), digest(&[]));
    }
}

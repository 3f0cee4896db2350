//! Holds each stored format to a sample that a release wrote. Samples are added, and never edited.

use serde_json::Value;
use testkit::stored::{assert_keeps, sample};

use super::{FileStore, Record, StateError, Store};

/// The sample opens whole, and is refused and left alone once it claims to be from a later release.
#[track_caller]
pub fn open_sample<T: Record>(name: &str) -> T {
    let root = tempfile::tempdir().unwrap();
    let store = FileStore::new(root.path(), "repository");
    let text = sample(&format!("records/{name}.json"));
    store.put(T::COLLECTION, "key", &text.as_str().into()).unwrap();
    let record = T::load(&store, "key").unwrap().unwrap();
    let mut stored: Value = serde_json::from_str(&text).unwrap();
    assert_keeps(&serde_json::to_value(&record).unwrap(), &stored["value"]);

    stored["version"] = (T::VERSION + 1).into();
    store.put(T::COLLECTION, "key", &stored.to_string().into()).unwrap();
    assert!(matches!(T::load_unless_damaged(&store, "key"), Err(StateError::Newer(_))));
    assert!(matches!(record.save(&store, "key"), Err(StateError::Newer(_))));
    assert_eq!(store.get(T::COLLECTION, "key").unwrap(), Some(stored.to_string()));
    record
}

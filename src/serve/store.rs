//! One repository's state in the database, where every machine finds it.

use std::io;

use tokio::runtime::Handle;

use super::database::{Database, execute, rows};
use crate::forge::Repository;
use crate::support::redact::Redacted;
use crate::support::state::{Collection, Lock, Store, digest};

/// For threads that may block.
pub struct DatabaseStore {
    database: Database,
    runtime: Handle,
    repository: String,
}

impl DatabaseStore {
    pub fn new(database: &Database, repository: &Repository) -> Self {
        Self {
            database: database.clone(),
            runtime: Handle::current(),
            repository: repository.key(),
        }
    }
}

impl Store for DatabaseStore {
    fn get(&self, collection: Collection, key: &str) -> io::Result<Option<String>> {
        let found: sqlx::Result<Vec<(String,)>> = self.runtime.block_on(async {
            rows!(
                &self.database,
                "SELECT value FROM shelves WHERE repository = $1 AND shelf = $2 AND name = $3",
                &self.repository,
                collection.name(),
                digest(&[key]),
            )
        });
        Ok(found.map_err(io::Error::other)?.pop().map(|(value,)| value))
    }

    fn put(&self, collection: Collection, key: &str, value: &Redacted) -> io::Result<()> {
        let written = self.runtime.block_on(async {
            execute!(
                &self.database,
                "INSERT INTO shelves (repository, shelf, name, value, written)
                VALUES ($1, $2, $3, $4, unixepoch())
                ON CONFLICT (repository, shelf, name)
                DO UPDATE SET value = excluded.value, written = excluded.written",
                &self.repository,
                collection.name(),
                digest(&[key]),
                value.as_str(),
            )
        });
        written.map(drop).map_err(io::Error::other)
    }

    /// `panel` locks only its own pull request, whose lease its job already holds.
    fn lock(&self, _: &str) -> io::Result<Option<Lock>> {
        Ok(Some(Box::new(())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forge::Site;
    use crate::serve::database::tests::scratch;

    #[test]
    fn entries_are_kept_apart_by_forge_repository_and_collection() {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let (database, _folder) = runtime.block_on(scratch());
        let _entered = runtime.enter();
        let of = |host, name| {
            DatabaseStore::new(
                &database,
                &Repository::named(&Site::at(host).unwrap(), name).unwrap(),
            )
        };
        let read = |host, name, collection| of(host, name).get(collection, "key").unwrap();

        for value in ["old", "new"] {
            of("git.test", "acme/one").put(Collection::Answers, "key", &value.into()).unwrap();
        }
        assert_eq!(read("git.test", "Acme/One", Collection::Answers).unwrap(), "new");
        assert_eq!(read("git.test", "acme/one", Collection::Attempts), None);
        assert_eq!(read("git.test", "acme/two", Collection::Answers), None);
        assert_eq!(read("other.test", "acme/one", Collection::Answers), None);
    }
}

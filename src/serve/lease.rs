//! The right to work on something, which one holder has at a time across all machines.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::database::{Database, execute, to_i64};

pub struct Lease {
    database: Database,
    name: String,
    holder: String,
    term: i64,
    is_over: AtomicBool,
}

impl Lease {
    /// `None` while another holds it.
    pub async fn take(
        database: &Database,
        name: &str,
        term: Duration,
    ) -> sqlx::Result<Option<Self>> {
        let (holder, term) = (unique_name(), to_i64(term.as_secs()));
        let taken = execute!(
            database,
            "INSERT INTO leases (name, holder, expires) VALUES ($1, $2, unixepoch() + $3)
            ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires = excluded.expires
            WHERE leases.expires <= unixepoch()",
            name,
            &holder,
            term,
        )?;
        let (database, name) = (database.clone(), name.to_owned());
        Ok((taken == 1).then(|| Self { database, name, holder, term, is_over: false.into() }))
    }

    /// Whether it is still ours. One that has expired is, as long as nobody has taken it since.
    pub async fn renew(&self) -> sqlx::Result<bool> {
        let renewed = execute!(
            &self.database,
            "UPDATE leases SET expires = unixepoch() + $3 WHERE name = $1 AND holder = $2",
            &self.name,
            &self.holder,
            self.term,
        )?;
        self.is_over.fetch_or(renewed == 0, Relaxed);
        Ok(!self.is_over())
    }

    /// Whether it was ours to the end.
    pub async fn release(&self) -> sqlx::Result<bool> {
        self.is_over.store(true, Relaxed);
        let delete = "DELETE FROM leases WHERE name = $1 AND holder = $2";
        Ok(execute!(&self.database, delete, &self.name, &self.holder)? == 1)
    }

    /// Whether it is known to be released or lost.
    pub fn is_over(&self) -> bool {
        self.is_over.load(Relaxed)
    }
}

/// A name that no other machine has.
pub fn unique_name() -> String {
    format!("{:016x}", RandomState::new().hash_one(()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::serve::clock::DAY;
    use crate::serve::database::tests::scratch;

    #[tokio::test]
    async fn one_holder_has_it_and_one_that_overslept_finds_out() {
        let (database, _folder) = scratch().await;
        let take = async |name, term| Lease::take(&database, name, term).await.unwrap();

        let sleeper = take("a", Duration::ZERO).await.unwrap();
        assert!(sleeper.renew().await.unwrap());
        let successor = take("a", DAY).await.unwrap();
        assert!(take("a", DAY).await.is_none() && take("b", DAY).await.is_some());
        assert!(!sleeper.renew().await.unwrap() && sleeper.is_over());
        assert!(!sleeper.release().await.unwrap());
        assert!(take("a", DAY).await.is_none());

        assert!(successor.release().await.unwrap());
        assert!(take("a", DAY).await.is_some());
    }
}

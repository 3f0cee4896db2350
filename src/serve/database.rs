//! SQLite or PostgreSQL, behind one way to run a statement.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::pool::PoolOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, PgPool, SqlSafeStr, SqlitePool};

use crate::support::redact::Redacted;
use crate::support::state::create_private_folder;

/// A database's version is the number of these that it has had.
const MIGRATIONS: [&str; 1] = [include_str!("database/1.sql")];
/// How long to wait for a connection.
const MAX_WAIT: Duration = Duration::from_secs(5);
const POSTGRES_CONNECTIONS: u32 = 10;
/// Else a machine that vanishes within a transaction keeps its locks for hours.
const POSTGRES_SETTINGS: [(&str, &str); 1] = [("idle_in_transaction_session_timeout", "15s")];

pub enum Location {
    Sqlite(PathBuf),
    Postgres(Box<PgConnectOptions>),
}

#[derive(Debug, thiserror::Error)]
pub enum DatabaseError {
    /// It leaves the URL out, which may hold a password.
    #[error(
        "--database is not a database's URL; write it like sqlite:/var/lib/peerage.db or postgres://USER@HOST/NAME"
    )]
    BadUrl,
    #[error("a newer peerage has written to the database, so it was left alone; upgrade peerage")]
    Newer,
    #[error("the database failed ({0}); check --database, and that its server is up")]
    Failed(Redacted),
}

impl From<sqlx::Error> for DatabaseError {
    fn from(error: sqlx::Error) -> Self {
        Self::Failed(match error {
            sqlx::Error::PoolTimedOut => "no connection came in time".into(),
            error => error.to_string().into(),
        })
    }
}

impl From<MigrateError> for DatabaseError {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::VersionMissing(_) => Self::Newer,
            error => Self::Failed(error.to_string().into()),
        }
    }
}

impl Location {
    /// A relative path starts at `directory`.
    pub fn parse(url: &str, directory: &Path) -> Result<Self, DatabaseError> {
        match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => PgConnectOptions::from_str(url)
                .map(|options| Self::Postgres(options.options(POSTGRES_SETTINGS).into()))
                .map_err(|_| DatabaseError::BadUrl),
            Some(("sqlite", rest)) => {
                let path = rest.trim_start_matches("//").split('?').next();
                // A job that is only in memory is not stored.
                let path = path.filter(|path| !["", ":memory:"].contains(path));
                Ok(Self::Sqlite(directory.join(path.ok_or(DatabaseError::BadUrl)?)))
            }
            _ => Err(DatabaseError::BadUrl),
        }
    }
}

#[derive(Clone)]
pub enum Database {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

impl Database {
    /// Brings our tables and the queue's up to date.
    pub async fn open(location: &Location) -> Result<Self, DatabaseError> {
        match location {
            Location::Sqlite(path) => {
                create_private_file(path).map_err(sqlx::Error::Io)?;
                let options = SqliteConnectOptions::new().filename(path);
                // Writers take turns anyway, and the pool's queue is fair where SQLite's is not.
                let pool = pool(1).connect_with(options).await?;
                migrator("").run(&pool).await?;
                // Not `setup`, which stops SQLite from syncing its writes.
                SqliteStorage::migrations().run(&pool).await?;
                // Last, since it writes to a file that might have been refused.
                sqlx::query("PRAGMA journal_mode = WAL").execute(&pool).await?;
                Ok(Self::Sqlite(pool))
            }
            Location::Postgres(options) => {
                let pool = pool(POSTGRES_CONNECTIONS).connect_with(*options.clone()).await?;
                migrator(include_str!("database/postgres.sql")).run(&pool).await?;
                PostgresStorage::migrations().run(&pool).await?;
                Ok(Self::Postgres(pool))
            }
        }
    }
}

/// The stored answers quote private code.
fn create_private_file(path: &Path) -> io::Result<()> {
    path.parent().map(create_private_folder).transpose()?;
    let mut file = File::options();
    crate::support::platform::private_file(&mut file);
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn pool<D: sqlx::Database>(connections: u32) -> PoolOptions<D> {
    PoolOptions::new().max_connections(connections).acquire_timeout(MAX_WAIT)
}

/// `prelude` runs before the first migration.
fn migrator(prelude: &str) -> Migrator {
    let migrations = (1..).zip(MIGRATIONS).map(|(version, sql)| {
        let sql = AssertSqlSafe([if version == 1 { prelude } else { "" }, sql].concat());
        Migration::new(version, "peerage".into(), MigrationType::Simple, sql.into_sql_str(), false)
    });
    let mut migrator = Migrator::with_migrations(migrations.collect());
    // apalis's migrations use the default table.
    migrator.dangerous_set_table_name("peerage_migrations");
    migrator
}

/// Compiles `body` once for each kind of pool.
macro_rules! with_pool {
    ($database:expr, $pool:ident => $body:expr) => {
        match $database {
            $crate::serve::database::Database::Sqlite($pool) => $body,
            $crate::serve::database::Database::Postgres($pool) => $body,
        }
    };
}

/// Runs a statement with its `$1`, `$2`…, and gives its rows as tuples.
macro_rules! rows {
    ($database:expr, $sql:expr $(, $value:expr)* $(,)?) => {
        $crate::serve::database::with_pool!($database, pool => {
            sqlx::query_as($sql)$(.bind($value))*.fetch_all(pool).await
        })
    };
}

/// The same, giving how many rows it changed.
macro_rules! execute {
    ($database:expr, $sql:expr $(, $value:expr)* $(,)?) => {
        $crate::serve::database::with_pool!($database, pool => {
            sqlx::query($sql)$(.bind($value))*.execute(pool).await.map(|it| it.rows_affected())
        })
    };
}

pub(super) use {execute, rows, with_pool};

/// Neither database has unsigned numbers.
pub fn to_i64(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

#[cfg(test)]
pub(super) mod tests {
    use tempfile::TempDir;

    use super::*;

    pub async fn scratch() -> (Database, TempDir) {
        let folder = TempDir::new().unwrap();
        (Database::open(&Location::Sqlite(folder.path().join("db"))).await.unwrap(), folder)
    }

    #[cfg(unix)]
    #[tokio::test]
    async fn a_new_database_is_private() {
        use std::os::unix::fs::MetadataExt;
        let (database, folder) = scratch().await;
        execute!(&database, "DELETE FROM service").unwrap();
        for file in ["db", "db-wal"] {
            assert_eq!(folder.path().join(file).metadata().unwrap().mode() & 0o077, 0, "{file}");
        }
    }

    #[test]
    fn a_url_names_a_file_or_a_server() {
        let parse = |url| Location::parse(url, Path::new("/here"));
        for (url, file) in [
            ("sqlite:a.db", "/here/a.db"),
            ("sqlite://a.db?mode=rwc", "/here/a.db"),
            ("sqlite:/var/a.db", "/var/a.db"),
            ("sqlite:///var/a.db", "/var/a.db"),
        ] {
            assert!(matches!(parse(url), Ok(Location::Sqlite(path)) if path == Path::new(file)));
        }
        assert!(matches!(parse("postgresql://me@db.test/jobs"), Ok(Location::Postgres(_))));
        for url in ["", "a.db", "sqlite:", "sqlite::memory:", "mysql://db", "postgres://db:port"] {
            assert!(matches!(parse(url), Err(DatabaseError::BadUrl)), "{url}");
        }
    }
}

//! The database as a stored format. A sample is never edited: each new version adds its own.

use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};

use super::*;

impl ForgeFixture {
    fn is_on_sqlite(&self) -> bool {
        self.database.starts_with("sqlite:")
    }

    fn with_database_of_version_1() -> Self {
        let scene = Self::new();
        scene.run_sql(match scene.is_on_sqlite() {
            true => include_str!("stored/sqlite-1.sql"),
            false => include_str!("stored/postgres-1.sql"),
        });
        scene
    }

    fn run_sql(&self, text: &str) {
        let (url, sql) = (&self.database, sqlx::raw_sql(AssertSqlSafe(text)));
        let run = async {
            if self.is_on_sqlite() {
                let mut connection = SqliteConnection::connect(&format!("{url}?mode=rwc")).await?;
                sql.execute(&mut connection).await?;
                connection.close().await
            } else {
                sql.execute(&mut PgConnection::connect(url).await?).await.map(drop)
            }
        };
        tokio::runtime::Runtime::new().unwrap().block_on(run).unwrap();
    }

    /// All that the database holds.
    fn dump(&self) -> Vec<u8> {
        let Some(file) = self.database.strip_prefix("sqlite:") else {
            let dump = Ran::of(Command::new("pg_dump").arg(&self.database)).exits(0).stdout;
            // Its commands to psql hold a random key.
            return dump.lines().filter(|it| !it.starts_with('\\')).flat_map(str::bytes).collect();
        };
        let log = std::fs::read(format!("{file}-wal")).unwrap_or_default();
        [std::fs::read(file).unwrap(), log].concat()
    }
}

#[test]
fn a_database_of_version_1_is_carried_on() {
    let scene = ForgeFixture::with_database_of_version_1();
    // Only SQLite's sample has the queue's tables. A job is stored alike in both.
    let mut expected = 0;
    if scene.is_on_sqlite() {
        let listed = scene.jobs("--format json").exits(0).json();
        let jobs = items(&listed, "jobs").map(|job| json!([job["repository"], job["state"]]));
        let jobs: Vec<_> = jobs.collect();
        assert_eq!(jobs, [json!(["acme/widgets", "parked"]), json!(["acme/widgets", "waiting"])]);
        expected = 1;
    }
    let service = scene.serve();
    service.logs("swept");
    service.settle();
    assert_eq!(scene.github.take_writes().len(), expected);

    // It remembers the repository, and so sweeps it.
    scene.push("count.py");
    scene.pull.touch();
    let service = scene.serve();
    assert_eq!(service.logs("swept")["found"], 1);
    service.settle();
    assert_eq!(scene.github.take_writes().len(), 1);
    scene.comment();
}

#[test]
fn a_database_from_a_newer_release_is_refused_and_left_as_it_is() {
    let scene = ForgeFixture::with_database_of_version_1();
    scene.run_sql(
        "INSERT INTO peerage_migrations
        SELECT 999, description, installed_on, success, checksum, 0 FROM peerage_migrations",
    );
    let before = scene.dump();
    let mut serve = scene.command();
    serve.args(["--listen", "127.0.0.1:0"]).env("PEERAGE_WEBHOOK_SECRET", "made-up");
    for ran in [Ran::of(&mut serve), scene.jobs("retry")] {
        ran.fails(2, "a newer peerage");
    }
    assert!(scene.dump() == before);
}

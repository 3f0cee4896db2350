//! How long the job of a killed worker waits until another process has finished it.
//!
//!     cargo bench --bench take_over                 # SQLite
//!     .ci/postgres cargo bench --bench take_over    # PostgreSQL
#![allow(clippy::print_stdout, clippy::unwrap_used)]

use std::env;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use testkit::github::{Fault, On};
use testkit::{GitHub, Repo, Service, eventually};

const MAX_WAIT: Duration = Duration::from_secs(30);
const KILLS: usize = 3;

fn main() -> ExitCode {
    let (github, repo) =
        (GitHub::start(), Repo::with_change(&[("a.py", "")], &[("a.py", "a = 1\n")]));
    let postgres = env::var("TEST_POSTGRES_URL").map(|server| format!("{server}/postgres"));
    let serve = || {
        let mut command = repo.command(env!("CARGO_BIN_EXE_peerage"));
        command.args(["serve", "--allow", "acme"]).envs(github.env(&github.app("panel")));
        Service::start(command.envs(postgres.iter().map(|url| ("PEERAGE_DATABASE", url))))
    };
    let mut service = serve();
    let waits = [(); KILLS].map(|()| {
        let pull = github.open_pull(&repo, "author", "Set a", "It was unset.");
        github.fail(On::write(), Fault::Dropped);
        let held = github.hold(On::write());
        assert_eq!(service.deliver(&pull.event("opened")), 202);
        held.await_arrival();
        // The one that is replaced is killed.
        service = serve();
        let killed = Instant::now();
        drop(held);
        eventually("the comment appears", || !github.take_writes().is_empty());
        let waited = killed.elapsed();
        service.settle();
        waited
    });
    println!("from the kill to the comment: {waits:.1?}");
    if waits.iter().all(|wait| *wait < MAX_WAIT) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

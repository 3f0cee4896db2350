//! How fast `serve` acknowledges deliveries, and what memory that takes.
//!
//!     cargo bench --bench acknowledge                 # SQLite
//!     .ci/postgres cargo bench --bench acknowledge    # PostgreSQL
//!
//! `BENCH_SECONDS` and `BENCH_RATE` change the load. Each delivery is timed from when it was due,
//! so a stall counts against all that queue behind it. Reviews run meanwhile, without a model.
#![allow(clippy::print_stdout, clippy::unwrap_used)]

use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, thread};

use testkit::{GitHub, Repo, Service, signature, webhook_secret};

const MAX_P99: Duration = Duration::from_millis(100);
const MAX_MEGABYTES: u64 = 200;
/// Over the second half of the run.
const MAX_GROWTH_MEGABYTES: u64 = 10;
const SENDERS: usize = 64;
const MEMORY_SAMPLES: u32 = 10;
/// As large as the largest `pull_request` event among GitHub's published examples.
const BODY_BYTES: usize = 28_000;
/// Each gets this many seconds of deliveries in turn, and is then reviewed.
const SECONDS_A_PULL: u32 = 2;
const PULLS: usize = 10;

fn main() -> ExitCode {
    let setting = |name, default| env::var(name).map_or(default, |it| it.parse().unwrap());
    let (seconds, rate): (u32, u32) = (setting("BENCH_SECONDS", 120), setting("BENCH_RATE", 200));
    let (github, repo) =
        (GitHub::start(), Repo::with_change(&[("a.py", "")], &[("a.py", "a = 1\n")]));
    let deliveries = [(); PULLS].map(|()| {
        let event =
            github.open_pull(&repo, "author", "Set a", "It was unset.").event("synchronize");
        let body = format!("{:BODY_BYTES$}", event.body.to_string());
        (signature(&webhook_secret(), body.as_bytes()), body)
    });
    let postgres = env::var("TEST_POSTGRES_URL").ok();
    let mut command = repo.command(env!("CARGO_BIN_EXE_peerage"));
    command.args(["serve", "--allow", "acme"]).envs(github.env(&github.app("panel")));
    command.envs(postgres.iter().map(|server| ("PEERAGE_DATABASE", format!("{server}/postgres"))));
    let service = Service::start(&mut command);

    let (started, next) = (Instant::now(), AtomicU32::new(0));
    let await_due = |part: u32, parts: u32| {
        let due = started + Duration::from_secs(seconds.into()) * part / parts;
        thread::sleep(due.saturating_duration_since(Instant::now()));
        due
    };
    let send = || {
        let at = Some(next.fetch_add(1, Relaxed)).filter(|at| *at < seconds * rate)?;
        let (signature, body) = &deliveries[(at / rate / SECONDS_A_PULL) as usize % PULLS];
        let headers = [("x-github-event", "pull_request"), ("x-hub-signature-256", signature)];
        let due = await_due(at, seconds * rate);
        let status = service.post("/webhooks/github", &headers, body.as_bytes());
        Some((due.elapsed(), status))
    };
    let (mut answers, memory): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        let senders =
            [(); SENDERS].map(|()| scope.spawn(|| std::iter::from_fn(send).collect::<Vec<_>>()));
        let sample = |at| (await_due(at, MEMORY_SAMPLES), resident_megabytes(service.id())).1;
        let memory = (1..=MEMORY_SAMPLES).map(sample).collect();
        (senders.into_iter().flat_map(|sender| sender.join().unwrap()).collect(), memory)
    });
    let (took, backlog) = (started.elapsed(), service.metric(&["jobs{"]));
    let reviews = service.attempts("reviewed");
    drop(service);
    let _ = github.take_writes();

    answers.sort();
    let percentile = |percent: usize| answers[(answers.len() * percent).div_ceil(100) - 1].0;
    let acknowledged = answers.iter().filter(|(_, status)| *status == 202).count();
    let database = if postgres.is_some() { "PostgreSQL" } else { "SQLite" };
    println!("{database}: {acknowledged} of {} acknowledged in {took:.1?}", answers.len());
    println!(
        "median {:.1?}, p99 {:.1?}, slowest {:.1?}",
        percentile(50),
        percentile(99),
        percentile(100)
    );
    println!("resident MB at each tenth: {memory:?}");
    println!("{reviews} reviews meanwhile, {backlog} jobs left");
    let is_met = acknowledged == answers.len()
        && percentile(99) < MAX_P99
        && memory.iter().all(|it| *it < MAX_MEGABYTES)
        && memory[memory.len() - 1] <= memory[memory.len() / 2 - 1] + MAX_GROWTH_MEGABYTES;
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn resident_megabytes(process: u32) -> u64 {
    let ps = Command::new("ps").args(["-o", "rss=", "-p", &process.to_string()]).output().unwrap();
    String::from_utf8_lossy(&ps.stdout).trim().parse::<u64>().unwrap() / 1024
}

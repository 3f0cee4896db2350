//! `serve` against the stand-in GitHub: on SQLite, or on the PostgreSQL that `.ci/postgres` starts.

mod app;
mod cluster;
mod commands;
mod deliveries;
mod failures;
mod gitea;
mod machines;
mod stored;

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::{env, process};

use serde_json::{Value, json};
use testkit::github::{GitHub, Pull, Write};
use testkit::{Delivery, Reply, Repo, ScriptedModel, Service, eventually};

use crate::support::*;

const SUM: &str = "def total(a, b):\n    return a - b\n";

/// A stranger's pull request from a fork, and a model that finds its bug.
struct ForgeFixture {
    github: GitHub,
    repo: Repo,
    pull: Pull,
    token: String,
    model: ScriptedModel,
    mood: Arc<Mood>,
    database: String,
    machines: AtomicUsize,
}

/// How the model takes the `bugs` lens's questions.
#[derive(Default)]
struct Mood {
    is_thinking: AtomicBool,
    is_broken: AtomicBool,
    asked: AtomicUsize,
}

impl ForgeFixture {
    fn new() -> Self {
        let repo = Repo::with_change(&[("README.md", "Widgets\n")], &[("sum.py", SUM)]);
        let github = GitHub::start();
        let pull =
            github.open_pull_from_fork(&repo, "stranger", "Add totals", "Invoices need one.");
        let mood = Arc::new(Mood::default());
        let its = mood.clone();
        let model = ScriptedModel::start(move |call| {
            if !is_for(call, "bugs") {
                return Reply::json(call.empty());
            }
            its.asked.fetch_add(1, SeqCst);
            eventually("the model may answer", || !its.is_thinking.load(SeqCst));
            match its.is_broken.load(SeqCst) {
                true => Reply::status(400, "The model is away"),
                false => answer(
                    call,
                    json!({ "findings": [finding("sum.py", "return a - b", json!({}))] }),
                ),
            }
        });
        let (token, database) = (github.user("peerage-bot"), new_database(&repo));
        Self { github, repo, pull, token, model, mood, database, machines: 0.into() }
    }

    /// `serve` on a machine of its own, which shares only the database with the others.
    fn command(&self) -> Command {
        let flags = format!("--database {} {}", self.database, model_flags(&self.model));
        let mut command = self.repo.peerage(&format!("serve --allow other Acme {flags}"));
        let home = self.repo.scratch(&format!("machine-{}", self.machines.fetch_add(1, SeqCst)));
        command.envs(self.github.env(&self.token)).env("HOME", home);
        command
    }

    fn serve(&self) -> Service {
        Service::start(&mut self.command())
    }

    /// Commits a new file, and gives the delivery that tells of it.
    fn push(&self, file: &str) -> Delivery {
        self.repo.commit("Go on", &[(file, "count = 1\n")]);
        self.pull.push(&self.repo);
        self.pull.event("synchronize")
    }

    /// Delivers, and gives what is written until the queue is empty.
    #[track_caller]
    fn writes_after(&self, service: &Service, delivery: &Delivery) -> Vec<Write> {
        assert_eq!(service.deliver(delivery), 202);
        service.settle();
        self.github.take_writes()
    }

    /// Delivers `opened`, and waits until the model has a question that it keeps thinking about.
    fn begin_review(&self, service: &Service) {
        self.mood.is_thinking.store(true, SeqCst);
        assert_eq!(service.deliver(&self.pull.event("opened")), 202);
        eventually("the model is asked", || self.mood.asked.load(SeqCst) > 0);
    }

    /// The text of our one comment, which must be about the head.
    #[track_caller]
    fn comment(&self) -> String {
        comment_on(&self.pull)
    }

    fn jobs(&self, args: &str) -> Ran {
        self.repo.run(&format!("jobs {args} --database {}", self.database))
    }

    /// The only job that is not done.
    #[track_caller]
    fn job(&self) -> Value {
        let listed = self.jobs("--format json").exits(0).json();
        assert_eq!(items(&listed, "jobs").count(), 1, "{listed:#}");
        listed["jobs"][0].clone()
    }
}

#[track_caller]
fn comment_on(pull: &Pull) -> String {
    let ours: Vec<_> =
        pull.comments().into_iter().filter(|it| it.body.contains("<!-- peerage")).collect();
    let [comment] = &ours[..] else { panic!("not one comment on {}: {ours:#?}", pull.number) };
    let head = format!(r#""head":"{}""#, pull.head());
    assert!(comment.body.contains(&head), "not about {head}: {}", comment.body);
    comment.body.clone()
}

fn new_database(repo: &Repo) -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let Ok(server) = env::var("TEST_POSTGRES_URL") else {
        return format!("sqlite:{}", repo.scratch("service.db").display());
    };
    let name = format!("test_{}_{}", process::id(), COUNT.fetch_add(1, SeqCst));
    let create = format!("CREATE DATABASE {name}");
    Ran::of(Command::new("psql").args([&format!("{server}/postgres"), "-c", &create])).exits(0);
    format!("{server}/{name}")
}

fn is_one_new_comment(writes: &[Write]) -> bool {
    matches!(writes, [Write::CommentCreated { .. }])
}

fn is_one_edit(writes: &[Write]) -> bool {
    matches!(writes, [Write::CommentEdited { .. }])
}

#[test]
fn a_forks_pull_request_gets_one_comment_that_follows_its_pushes() {
    let scene = ForgeFixture::new();
    scene.github.make_private();
    let mut service = scene.serve();
    assert_eq!(service.get("/healthz"), (200, "ok\n".into()));

    let opened = scene.pull.event("opened");
    assert!(is_one_new_comment(&scene.writes_after(&service, &opened)));
    assert!(scene.comment().contains("The total is wrong"));
    assert!(service.metric(&["tokens_total"]) > 0);

    let calls = scene.model.calls().len();
    assert_eq!(scene.writes_after(&service, &opened), []);
    assert_eq!(scene.model.calls().len(), calls, "a redelivery was paid for");

    let requests = || scene.github.requests().len();
    let before = requests();
    assert!(is_one_edit(&scene.writes_after(&service, &scene.push("count.py"))));
    assert!(scene.comment().contains("Since the push of"));
    assert_eq!(requests() - before, 5, "docs/service.md reckons with this");
    assert_eq!(service.attempts("reviewed"), 3);
    assert_eq!(scene.jobs("").exits(0).stdout, "Every job is done.\n");

    assert_eq!(service.logs("reviewed")["span"]["pull"], "acme/widgets#1");
    assert_eq!(service.terminate().code(), Some(0));
    service.logs("stopped");
    for secret in [&scene.token, &testkit::webhook_secret()] {
        assert!(!service.log().contains(secret));
    }
}

#[test]
fn it_does_not_start_without_what_it_needs() {
    let scene = ForgeFixture::new();
    let refuses = |flags: &str, variables: &[(&str, &str)], advice| {
        let mut command = scene.repo.peerage(&format!("serve --listen 127.0.0.1:0 {flags}"));
        command.envs(scene.github.env(&scene.token)).env("PEERAGE_WEBHOOK_SECRET", "made-up");
        let ran = Ran::of(command.envs(variables.iter().copied()));
        assert!(!ran.stderr.contains("hunter2"));
        ran.fails(2, advice);
    };
    let allow = "--allow acme";
    refuses(allow, &[("PEERAGE_WEBHOOK_SECRET", "")], "set PEERAGE_WEBHOOK_SECRET");
    refuses("", &[], "--allow");
    refuses("--allow acme/widgets", &[], "such as acme");
    refuses(allow, &[("GH_TOKEN", "")], "no way to sign in");
    refuses(allow, &[("PEERAGE_APP_ID", "1")], "needs both");
    refuses(allow, &[("PEERAGE_APP_ID", "1"), ("PEERAGE_APP_KEY", "hunter2")], "cannot read");
    refuses(allow, &[("PEERAGE_APP_ID", "1"), ("PEERAGE_APP_KEY", "sum.py")], "no RSA private key");
    refuses(allow, &[("PEERAGE_DATABASE", "mysql://me:hunter2@127.0.0.1/db")], "sqlite:");
    refuses(allow, &[("PEERAGE_WORKERS", "0")], "PEERAGE_WORKERS");
    refuses("--allow acme --model host --exchange tasks", &[], "`host`");
    scene.repo.run("jobs").fails(2, "no database at");
}

#[test]
fn with_nothing_set_up_it_keeps_its_queue_in_the_state_folder() {
    let scene = ForgeFixture::new();
    let mut command = scene.repo.peerage("serve --allow acme");
    let service = Service::start(command.envs(scene.github.env(&scene.token)));
    assert!(is_one_new_comment(&scene.writes_after(&service, &scene.pull.event("opened"))));
    assert_eq!(scene.repo.report("jobs"), json!({ "version": 1, "jobs": [] }));
}

#[test]
fn clones_are_held_to_the_cap_and_none_goes_while_it_is_in_use() {
    let (scene, home) = (ForgeFixture::new(), Repo::new());
    testkit::write(&home.home().join(".config/peerage/config.toml"), "cache_megabytes = 1\n");
    let service = Service::start(scene.command().env("HOME", home.home()));
    scene.begin_review(&service);

    let clones = home.home().join(".cache/peerage/service");
    let week = std::fs::read_dir(&clones).unwrap().next().unwrap().unwrap().path();
    let [idle, busy] = ["idle", "busy"].map(|name| week.join(format!("host/acme/{name}.git")));
    [&idle, &busy].iter().for_each(|it| testkit::write(&it.join("pack"), vec![0; 1_000_000]));
    let lease = std::fs::File::create(busy.with_added_extension("lease")).unwrap();
    lease.set_modified(std::time::UNIX_EPOCH).unwrap();
    lease.lock_shared().unwrap();

    scene.mood.is_thinking.store(false, SeqCst);
    service.settle();
    assert_eq!(scene.github.take_writes().len(), 1);
    eventually("the idle clone is gone", || !idle.exists());
    assert!(busy.exists());
    assert!(files_in(&clones).iter().any(|file| file.ends_with("widgets.git/HEAD")));
}

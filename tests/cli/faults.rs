//! Whatever goes wrong, the same command run again leaves each write made exactly once.

mod machine;
mod requests;

use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use itertools::Itertools;
use serde_json::json;
use testkit::github::{GitHub, On, Write};

use crate::bot::Bot;
use crate::stage::*;
use crate::support::*;

/// A command that is about to write, on a forge of its own.
pub struct PendingRun {
    pub stage: Stage,
    args: String,
    /// The command that made the plan which `args` approves.
    planning: Option<String>,
}

pub const PENDING_RUNS: [fn() -> PendingRun; 4] =
    [PendingRun::panel, PendingRun::review, PendingRun::respond, PendingRun::resolve];

impl PendingRun {
    /// A new comment.
    fn panel() -> Self {
        let mut stage = Stage::new();
        stage.token = stage.github.actions();
        Self { stage, args: "panel --post --only size".into(), planning: None }
    }

    /// A reaction, an answer of each kind, a review, a closing reply and an edit of the comment.
    fn bot() -> Self {
        let bot = Bot::new();
        let other = |line: u32, title| {
            let quote = format!("v{line} = {line}");
            finding("sum.py", &quote, json!({ "title": title, "body": title, "rule": "edge-case" }))
        };
        let (kept, gone) =
            (bug(json!({})), finding("copy.py", SUM, json!({ "title": "A copy", "body": "Two." })));
        bot.model_finds(&[kept.clone(), gone]);
        bot.writes("--inline");
        bot.push(&[
            ("copy.py", &source("total = sum_of(price)")),
            ("sum.py", &source(SUM).replace("v19 = 19", "v19 = 0")),
        ]);
        bot.model_says(
            json!({ "findings": [kept, other(22, "One too many")], "text": "It is so." }),
        );
        bot.pr.comment("maintainer", "/peerage ask Why?");
        bot.pr.threads().iter().find(|it| it.path() == "sum.py").unwrap().reply("author", "No.");
        let flags = "--post --inline --answer --fail-on must --only bugs,secrets";
        let args = format!("panel {flags} {}", model_flags(&bot.model));
        Self { stage: bot.0, args, planning: None }
    }

    /// A reaction, a reply, a resolution and a review.
    fn review() -> Self {
        let stage = Stage::new();
        let changes = |class, title, body| json!({ "class": class, "title": title, "body": body });
        let gone = finding("copy.py", SUM, changes("question", "Why a copy", "Two files agree."));
        let standing = finding("sum.py", "v22 = 22", changes("must", "One too many", "From one."));
        let soft = bug(json!({ "class": "optional" }));
        stage.model_finds(&[soft, gone, standing.clone()]).post("--only bugs");
        stage.push(&[("copy.py", &source("total = sum_of(price)"))]);
        stage.model_finds(&[bug(json!({})), standing]);
        let planning = format!("review --post --only bugs {}", model_flags(&stage.model));
        Self::approving(stage, planning)
    }

    /// Two replies.
    fn respond() -> Self {
        let stage = Self::authors_stage();
        for question in ["One?", "Two?"] {
            stage.pr.thread("reviewer", "sum.py", 20, question);
        }
        // Without its record, our own report is taken for someone else's.
        let planning = "respond --post --reply C1=One --reply C2=Two --on-collision overwrite";
        Self::approving(stage, planning.into())
    }

    /// A push, the section of the body, a reply, a resolution and a request for review.
    fn resolve() -> Self {
        let stage = Self::authors_stage();
        stage.pr.thread("reviewer", "sum.py", 20, "```suggestion\ntotal = price + tax\n```");
        stage.github.ci(|_, _| Ok(()));
        stage
            .github
            .copilot(|_, _| ("Copilot reviewed 2 files and generated no comments.".into(), vec![]));
        Self { stage, args: "resolve --yes --poll 1ms --gate true".into(), planning: None }
    }

    fn authors_stage() -> Stage {
        let mut stage = Stage::new();
        stage.token = stage.github.user("author");
        stage
    }

    fn approving(stage: Stage, planning: String) -> Self {
        let pending = Self { stage, args: planning.clone(), planning: Some(planning) };
        let report = Ran::of(pending.command().args(["--format", "json"])).exits(4).json();
        let args =
            format!("{} --approve {}", pending.args, report["plan"]["digest"].as_str().unwrap());
        Self { args, ..pending }
    }

    fn command_with(&self, args: &str) -> Command {
        let mut command = self.stage.repo.peerage(&format!("{args} {}", self.stage.pr.url()));
        command.envs(self.stage.github.env(&self.stage.token));
        command
    }

    pub fn command(&self) -> Command {
        self.command_with(&self.args)
    }

    pub fn run(&self) -> Ran {
        Ran::of(&mut self.command())
    }

    /// Runs it until `hook`, which is `GitHub::before` or `after`, sees the request `on`.
    pub fn kill(&self, hook: fn(&GitHub, On, Box<dyn FnOnce() + Send>), on: On) {
        let (arrived, when_arrived) = mpsc::channel();
        let gate = Arc::new(Mutex::new(()));
        let (_closed, waiting) = (gate.lock().unwrap(), gate.clone());
        let wait = move || drop((arrived.send(()), waiting.lock()));
        hook(&self.stage.github, on, Box::new(wait));
        let mut child = self.command().stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while when_arrived.recv_timeout(Duration::from_millis(100)).is_err() {
            assert_eq!(child.try_wait().unwrap(), None, "`{}` ended by itself", self.args);
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }

    /// All that has reached the forge, without what differs from one stand-in to the next.
    pub fn effects(&self) -> Vec<String> {
        let github = &self.stage.github;
        let pushes = github.take_pushes().into_iter().map(|push| format!("{push:?}"));
        let mut writes = github.take_writes();
        if self.args.contains("--inline") {
            // The comment is written even after a failure in a thread, so only its last text counts.
            let last = writes.extract_if(.., |it| matches!(it, Write::CommentEdited { .. })).last();
            writes.extend(last);
        }
        let writes = writes.into_iter().coalesce(mended);
        let writes = writes.map(|write| format!("{write:?}"));
        // A commit of ours names its thread's address, so its id depends on the port.
        let head = &self.stage.pr.head()[..7];
        // A reaction that is sent again uses up an id.
        let id = if self.args.contains("--answer") { r"|\b5\d{9}\b|_r5\d{9}" } else { "" };
        let varying = format!(r"127\.0\.0\.1:\d+|<!-- peerage.*?-->|{head}[0-9a-f]*{id}");
        let varying = regex::Regex::new(&varying).unwrap();
        pushes.chain(writes).map(|effect| varying.replace_all(&effect, "…").into_owned()).collect()
    }

    /// The effects once it has been run to its end.
    #[track_caller]
    pub fn finish(&self) -> Vec<String> {
        self.run().exits(i32::from(self.args.contains("--fail-on")));
        self.effects()
    }
}

/// A comment that names what it could not read, and the rerun's edit of it, count as one write.
#[allow(clippy::result_large_err)]
fn mended(first: Write, second: Write) -> Result<Write, (Write, Write)> {
    match (first, second) {
        (Write::CommentCreated { pull, id, body }, Write::CommentEdited { body: whole, .. })
            if body.contains("were not read") =>
        {
            Ok(Write::CommentCreated { pull, id, body: whole })
        }
        apart => Err(apart),
    }
}

impl Ran {
    /// It ended well, or else with one of our own codes and some words.
    #[track_caller]
    fn ends_well_or_says_why(self) -> Self {
        let has_words = !self.stdout.is_empty() || self.stderr.contains("error: ");
        let is_gates_verdict = self.code == Some(1) && self.stdout.contains("MUST");
        let is_ours = matches!(self.code, Some(0 | 2 | 3 | 4)) || is_gates_verdict;
        assert!(is_ours && has_words, "{self:#?}");
        self
    }
}

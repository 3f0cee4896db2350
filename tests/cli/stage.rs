//! A pull request on the stand-in, a reviewer, and a model that says what a test tells it to.

use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use testkit::github::{Event, GitHub, Inline, Pull, Write};
use testkit::{Reply, Repo, ScriptedModel};

use crate::support::*;

pub const SUM: &str = "total = price - tax";

pub struct Stage {
    pub github: GitHub,
    pub repo: Repo,
    pub pr: Pull,
    pub model: ScriptedModel,
    pub token: String,
    script: Arc<Mutex<Value>>,
}

/// Forty lines, with `middle` in the place of line 20.
pub fn source(middle: &str) -> String {
    let line = |number| {
        if number == 20 { format!("{middle}\n") } else { format!("v{number} = {number}\n") }
    };
    (1..=40).map(line).collect()
}

/// A sure MUST about line 20 of sum.py.
pub fn bug(changes: Value) -> Value {
    finding("sum.py", SUM, changes)
}

/// A model, and the fields that it gives whenever an answer has them.
pub fn puppet() -> (ScriptedModel, Arc<Mutex<Value>>) {
    let script = Arc::new(Mutex::new(json!({})));
    let shared = script.clone();
    let model = ScriptedModel::start(move |call| {
        let (script, mut answer) = (shared.lock().unwrap(), agreeable(call));
        let is_bugs = is_for(call, "bugs");
        for (field, value) in answer.as_object_mut().unwrap() {
            let scripted = script.get(field).filter(|_| is_bugs || field != "findings");
            *value = scripted.unwrap_or(value).clone();
        }
        Reply::json(answer)
    });
    (model, script)
}

/// A change to line 20 of sum.py and of copy.py.
pub fn two_sums() -> Repo {
    let (before, after) = (source("total = price"), source(SUM));
    let files = |text| ["sum.py", "copy.py"].map(|path| (path, text));
    Repo::with_change(&files(before.as_str()), &files(after.as_str()))
}

impl Stage {
    /// `author` changes line 20 of sum.py and of copy.py, and `reviewer` runs peerage.
    pub fn new() -> Self {
        Self::of(two_sums())
    }

    /// A pull request on which `findings` have been posted.
    pub fn reviewed(findings: &[Value]) -> Self {
        let stage = Self::new();
        stage.model_finds(findings).post("");
        stage
    }

    pub fn of(repo: Repo) -> Self {
        let github = GitHub::start();
        let pr =
            github.open_pull(&repo, "author", "Count the tax", "Totals left it out, so add it.");
        repo.git(&["remote", "add", "origin", &github.clone_url()]);
        let (model, script) = puppet();
        Self { token: github.user("reviewer"), github, repo, pr, model, script }
    }

    /// From now on, any answer that has one of these fields gives it this value.
    pub fn model_says(&self, fields: Value) -> &Self {
        *self.script.lock().unwrap() = fields;
        self
    }

    pub fn model_finds(&self, findings: &[Value]) -> &Self {
        self.model_says(json!({ "findings": findings }))
    }

    pub fn push(&self, files: &[(&str, &str)]) {
        self.repo.commit("Go on", files);
        self.pr.push(&self.repo);
    }

    /// `review --post` with the model, unless `args` names one.
    pub fn command(&self, args: &str) -> Command {
        let model = if args.contains("--model") { String::new() } else { model_flags(&self.model) };
        let mut command =
            self.repo.peerage(&format!("review {} --post {model} {args}", self.pr.url()));
        command.envs(self.github.env(&self.token));
        command
    }

    pub fn run(&self, args: &str) -> Ran {
        Ran::of(&mut self.command(&format!("{args} --format json")))
    }

    /// The digest of the plan, which must await approval.
    #[track_caller]
    pub fn plan(&self, args: &str) -> String {
        self.run(args).exits(4).json()["plan"]["digest"].as_str().unwrap().to_owned()
    }

    /// The plan as a person reads it.
    #[track_caller]
    pub fn preview(&self) -> String {
        Ran::of(&mut self.command("")).exits(4).stdout
    }

    pub fn approve(&self, digest: &str) -> Ran {
        self.run(&format!("--approve {digest}"))
    }

    /// Plans, approves, and returns what reached the forge.
    #[track_caller]
    pub fn post(&self, args: &str) -> Vec<Write> {
        self.approve(&self.plan(args)).exits(0);
        self.github.take_writes()
    }

    /// The id of the finding with this title.
    pub fn id_of(&self, title: &str) -> String {
        let report = self.run("").json();
        items(&report, "findings").find(|it| it["title"] == title).unwrap()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }
}

/// A word or two for each write.
pub fn outline(writes: &[Write]) -> Vec<String> {
    let word = |write: &Write| match write {
        Write::Review { event, comments, .. } => format!("{event:?} with {}", comments.len()),
        Write::Reply { .. } => "reply".to_owned(),
        Write::Reaction { content, .. } => content.clone(),
        Write::Resolved { .. } => "resolve".to_owned(),
        Write::CommentCreated { .. } => "comment".to_owned(),
        Write::CommentEdited { .. } => "edit".to_owned(),
        other => format!("{other:?}"),
    };
    writes.iter().map(word).collect()
}

/// The review, which is the last write.
#[track_caller]
pub fn review_in(writes: &[Write]) -> (Event, &str, &[Inline]) {
    match writes.last() {
        Some(Write::Review { event, body, comments, .. }) => (*event, body, comments),
        _ => panic!("no review in {writes:#?}"),
    }
}

#[track_caller]
pub fn reply_in(writes: &[Write]) -> &str {
    let mut replies = writes.iter().filter_map(|write| match write {
        Write::Reply { body, .. } => Some(body),
        _ => None,
    });
    replies.next().unwrap()
}

/// What people see of a post.
pub fn visible(body: &str) -> String {
    body.lines().filter(|line| !line.starts_with("<!-- peerage")).collect::<Vec<_>>().join("\n")
}

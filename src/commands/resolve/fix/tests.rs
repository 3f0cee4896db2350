//! Real repositories with shell scripts for gates, and a scripted model or agent.

mod agent;
mod model;
mod red_gates;
mod setup;
mod unaided;

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use testkit::{Reply, Repo, ScriptedModel};

use super::*;
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::gate::{Gate, SetUp};
use crate::commands::resolve::workspace::{Conflict, Workspace};
use crate::model::{Config, Models, Options};
use crate::repo::change::Text;
use crate::repo::git::{Git, Oid};
use crate::support::net::Env;
use crate::support::settings::{KnownIds, Settings};
use crate::support::state::FileStore;

const BUGGY: &str = "add() { echo $(($1 - $2)); }\n";
const TEST: &str = "[ $(add 2 2) = 4 ] || { echo wrong sum in $PWD, run $$; exit 1; }\n";
const GATE: &str = "sh check.sh";

/// A project whose `add` subtracts. Its gate litters, and counts its runs.
struct Project {
    repo: Repo,
    workspace: Workspace,
    tip: Oid,
    store: Arc<FileStore>,
    env: Env,
    setup: SetUp,
    gates: Vec<Gate>,
    settings: Settings,
    models: Option<Models>,
    agent: Option<String>,
    allows_commands: bool,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let check = "echo >> ~/runs; touch litter\n. ./sum.sh\nfor t in tests/${1:-*}.sh; do . ./$t; done\n";
        let start = [
            ("check.sh", check),
            ("sum.sh", BUGGY),
            ("tests/zero.sh", "[ $(add 2 0) = 2 ] || exit 1\n"),
            (".gitignore", "out/\n"),
        ];
        let repo = Repo::with_change(&start, files);
        repo.git(&["config", "user.name", "Test"]);
        repo.git(&["config", "user.email", "test@example.invalid"]);
        repo.git(&["config", "commit.gpgsign", "false"]);
        let git = Git::open(&repo.path()).unwrap();
        let env =
            [("PATH", std::env::var("PATH").unwrap()), ("HOME", repo.home().display().to_string())];
        Self {
            workspace: Workspace::open(&git, &repo.scratch("work"), "pr-1").unwrap(),
            tip: git.resolve("HEAD").unwrap(),
            store: Arc::new(FileStore::new(&repo.scratch("state"), "repo")),
            env: env.map(|(name, value)| (name.to_owned(), value)).into(),
            setup: SetUp::default(),
            gates: vec![Gate::new(GATE, "--gate")],
            settings: Settings::default(),
            models: None,
            agent: None,
            allows_commands: false,
            repo,
        }
    }

    fn set(&mut self, toml: &str) {
        let known = KnownIds { lenses: vec![], rules: vec![] };
        self.settings = Settings::parse(toml.as_bytes(), "", &known).unwrap();
    }

    fn name_model(&mut self, model: &str, url: Option<String>) {
        let exchange = Some(self.repo.scratch("exchange"));
        let options = Options { url, exchange, jobs: 1, ..Options::for_model(model) };
        self.models = Some(Models::new(&Config::new(options).unwrap(), self.store.clone(), 0));
    }

    /// The answers in order, and then the last again. Fields that they leave out are empty.
    fn script(&mut self, answers: &[Value]) -> ScriptedModel {
        let answers = answers.to_vec();
        let server = ScriptedModel::start(move |call| {
            Reply::json(filled(call.empty(), &answers[call.index.min(answers.len() - 1)]))
        });
        self.name_model("openai/scripted", Some(server.url()));
        server
    }

    fn fixer(&self) -> Fixer<'_> {
        Fixer {
            workspace: &self.workspace,
            setup: &self.setup,
            gates: &self.gates,
            settings: &self.settings,
            models: self.models.as_ref(),
            agent: self.agent.as_deref(),
            env: &self.env,
            gate_timeout: Duration::from_secs(60),
            store: &*self.store,
            epoch: 0,
            may_run: if self.allows_commands { &|_| true } else { &|_| false },
            status: &|_| {},
        }
    }

    fn fix(&self, task: &Task) -> Result<Fixed, StepError> {
        self.fixer().fix(task, &self.tip)
    }

    /// The files that the one new commit changes, and its evidence.
    #[track_caller]
    fn committed(&self, task: &Task) -> (String, String) {
        let Fixed::Commit { commit, evidence, .. } = self.fix(task).unwrap() else { panic!() };
        assert_eq!(self.git(&["rev-parse", "HEAD", "HEAD^"]), format!("{commit}\n{}", self.tip));
        assert_eq!(self.git(&["status", "--porcelain"]), "");
        let files = self.git(&["diff", "--name-only", "HEAD^", "HEAD"]).replace('\n', " ");
        (files, evidence.unwrap_or_default().into())
    }

    /// Why the task is blocked. Nothing may be left of it.
    #[track_caller]
    fn blocked(&self, task: &Task) -> String {
        let result = self.fix(task);
        let Err(StepError::Blocked(why)) = result else { panic!("{result:?}") };
        assert_eq!(self.workspace.head().unwrap(), self.tip);
        assert_eq!(self.git(&["status", "--porcelain"]), "");
        why.into()
    }

    fn git(&self, args: &[&str]) -> String {
        self.repo.git(&[&["-C", self.workspace.path().to_str().unwrap()], args].concat())
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.workspace.path().join(path)).unwrap()
    }

    fn count(&self, what: &str) -> usize {
        fs::read_to_string(self.repo.home().join(what)).unwrap_or_default().lines().count()
    }
}

fn filled(mut empty: Value, answer: &Value) -> Value {
    empty.as_object_mut().unwrap().extend(answer.as_object().unwrap().clone());
    empty
}

fn request(words: &str) -> Task {
    let path = Some("sum.sh".into());
    Task { item: "C1".into(), request: words.into(), path, line: Some(1), ..Task::default() }
}

fn defect() -> Task {
    Task { is_defect: true, ..request("add subtracts") }
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({ "path": path, "old": old, "new": new })
}

fn sound() -> Value {
    json!({ "is_sound": true })
}

fn conflict() -> Conflict {
    let text = "top\r\n<<<<<<< base\r\na\r\n||||||| ancestor\r\n=======\r\nb\r\n>>>>>>> pull request\r\nend";
    Conflict { path: "src/list.txt".into(), text: text.into() }
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "expected `{words}` in:\n{text}");
}

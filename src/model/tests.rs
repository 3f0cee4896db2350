#[cfg(unix)]
mod clouds;
mod http;
mod local;
mod providers;
mod servers;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::http::Response;
use testkit::{Reply, ScriptedModel};

use super::config::Route;
use super::*;
use crate::repo::prompt::Prompt;
use crate::report::Usage;
use crate::support::net;
use crate::support::pool::lock;
use crate::support::state::{FileStore, Store};

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Notes {
    notes: Vec<String>,
}

const FOUND: &str = r#"{"notes": ["found"]}"#;

fn found() -> Result<Notes, Unanswered> {
    Ok(Notes { notes: vec!["found".into()] })
}

fn options(model: &str) -> Options {
    Options { timeout: Duration::from_secs(60), ..Options::for_model(model) }
}

fn served(model: &str, server: &ScriptedModel) -> Options {
    Options { url: Some(server.url()), ..options(model) }
}

fn env(variables: &[(&str, &str)]) -> net::Env {
    variables.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

/// Gives each reply in turn, and good answers after them.
fn replying(replies: Vec<Reply>) -> ScriptedModel {
    ScriptedModel::start(move |call| replies.get(call.index).cloned().unwrap_or(Reply::text(FOUND)))
}

/// Gives a good answer, once `alter` has been at the JSON of its events.
fn altering(alter: impl Fn(&str) -> String + Send + Sync + 'static) -> ScriptedModel {
    ScriptedModel::start(move |call| {
        let events = alter(&json!(call.events(FOUND)).to_string());
        Reply::Http(call.api.stream(&serde_json::from_str::<Vec<_>>(&events).unwrap()))
    })
}

/// A machine, with a store that outlives a run.
struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn store(&self) -> Arc<dyn Store> {
        Arc::new(FileStore::new(&self.0.path().join("state"), "repo"))
    }

    fn run(&self, options: Options) -> Models {
        Models::new(&Config::new(options).unwrap(), self.store(), 0)
    }
}

fn ask(models: &Models, task: &str) -> Result<Notes, Unanswered> {
    models.ask(Tier::Main, &Prompt::new("the change", &*task.to_owned().leak()))
}

fn ask_many(models: &Models, count: usize) -> Vec<Result<Notes, Unanswered>> {
    models.each(&Vec::from_iter(0..count), |number| ask(models, &format!("task {number}")))
}

#[track_caller]
fn assert_fails(result: &Result<Notes, Unanswered>, words: &str) {
    let matches = matches!(result, Err(reason) if reason.to_string().contains(words));
    assert!(matches, "expected a failure with `{words}`, got {result:?}");
}

#[test]
fn an_answer_is_reused_until_something_that_shapes_it_changes() {
    let (machine, server) = (Machine::new(), ScriptedModel::start(|_| Reply::text(FOUND)));
    let requests = |model, task, attempt| {
        let config = Config::new(served(model, &server)).unwrap();
        let models = Models::new(&config, machine.store(), attempt);
        assert_eq!(ask(&models, task), found());
        models.usage().requests
    };
    assert_eq!(requests("openai/a", "task", 0), 1);
    assert_eq!(requests("openai/a", "task", 0), 0);
    assert_eq!(requests("openai/b", "task", 0), 1);
    assert_eq!(requests("openai/a", "other", 0), 1);
    assert_eq!(requests("openai/a", "task", 1), 1);
    assert_eq!(server.calls().len(), 4);
}

#[test]
fn a_store_that_cannot_be_written_costs_one_warning() {
    let (machine, server) = (Machine::new(), ScriptedModel::start(|_| Reply::text(FOUND)));
    testkit::write(&machine.0.path().join("state"), "a file in the folder's place");
    let models = machine.run(served("openai/a", &server));
    assert_eq!(ask_many(&models, 2), [found(), found()]);
    assert_eq!(models.warnings().len(), 1);
    assert!(Attempt::begin(machine.store(), "target", true).finish().is_some());
}

#[test]
fn force_starts_an_attempt_or_resumes_an_unfinished_one() {
    let machine = Machine::new();
    let begin = |force| Attempt::begin(machine.store(), "target", force);
    assert_eq!([false, true, true, false].map(|force| begin(force).number()), [0, 1, 1, 1]);
    assert_eq!(begin(true).finish(), None);
    assert_eq!([false, true].map(|force| begin(force).number()), [1, 2]);
}

#[test]
fn the_fast_tier_has_its_own_model_and_results_keep_their_order() {
    let server = ScriptedModel::start(|call| Reply::json(json!({ "notes": [call.model] })));
    let options =
        Options { fast_model: Some("gemini/small".into()), ..served("openai/org/big", &server) };
    let machine = Machine::new();
    let models = machine.run(options);
    let prompt = Prompt::new("", "task");
    let answers = models.each(&[Tier::Fast, Tier::Main, Tier::Fast], |&tier| {
        models.ask::<Notes>(tier, &prompt).unwrap().notes.concat()
    });
    assert_eq!(answers, ["small", "org/big", "small"]);
}

#[test]
fn parallel_calls_stay_within_the_budget() {
    // The worst case: every answer is as long as it may be.
    let server = ScriptedModel::start(|call| {
        let mut events = call.events(FOUND);
        let longest = call.body["max_completion_tokens"].as_u64().unwrap_or(128_000);
        events.last_mut().unwrap()["usage"]["completion_tokens"] = longest.into();
        Reply::Http(call.api.stream(&events))
    });
    let (machine, budget) = (Machine::new(), Some(600_000));
    let models = machine.run(Options { budget, jobs: 16, ..served("openai/a", &server) });
    let (answered, refused): (Vec<_>, Vec<_>) =
        ask_many(&models, 16).into_iter().partition(Result::is_ok);
    assert_eq!(answered.len(), 5);
    refused.iter().for_each(|result| assert_fails(result, "raise --budget"));
    assert!(Some(models.usage().input_tokens + models.usage().output_tokens) <= budget);
}

#[test]
fn a_budget_that_suffices_refuses_no_call() {
    let (machine, server) = (Machine::new(), ScriptedModel::start(|_| Reply::text(FOUND)));
    let models = machine.run(Options { budget: Some(2_000), ..served("openai/a", &server) });
    assert!(ask_many(&models, 10).iter().all(Result::is_ok));
}

#[test]
fn bad_options_say_what_to_do() {
    let url = |url: &str| Options { url: Some(url.into()), ..options("openai/a") };
    let with = |model, name, value| Options { env: env(&[(name, value)]), ..options(model) };
    for (options, words) in [
        (options("gpt"), "openai/NAME"),
        (options("openai/"), "openai/NAME"),
        (options("anthropic/a"), "set ANTHROPIC_API_KEY"),
        (options("openrouter/a"), "set OPENROUTER_API_KEY"),
        (options("azure/a"), "needs AZURE_OPENAI_ENDPOINT"),
        (options("bedrock/a"), "needs AWS_REGION"),
        (options("vertex/a"), "needs GOOGLE_CLOUD_PROJECT"),
        (with("bedrock/a", "AWS_REGION", "us east"), "check the region's name"),
        (
            with("openai/a", "OPENAI_BASE_URL", "localhost:8080"),
            "OPENAI_BASE_URL is not an HTTP address",
        ),
        (with("ollama/a", "OLLAMA_CONTEXT_LENGTH", "64k"), "write it like 65536"),
        (options("command"), "--model-command"),
        (options("host"), "--exchange"),
        (url("localhost:8080"), "http://localhost:8080/v1"),
        (Options { jobs: 0, ..options("ollama/a") }, "--jobs"),
    ] {
        let error = Config::new(options).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_proxy_serves_all_but_loopback_and_the_exceptions() {
    let env = [("HTTPS_PROXY", "http://127.0.0.1:3128"), ("NO_PROXY", "a.invalid, .b.invalid")];
    let proxied = ["xa.invalid", "a.invalid", "x.b.invalid", "localhost"].map(|host| {
        let url = Some(format!("https://{host}"));
        let env = env.map(|(name, value)| (name.into(), value.into())).into();
        let config = Config::new(Options { url, env, ..options("openai/a") }).unwrap();
        matches!(config.route(Tier::Main), Route::Http(address) if address.proxy.is_some())
    });
    assert_eq!(proxied, [true, false, false, false]);
}

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
pub use testkit::foreign::token;
use testkit::{Call, Reply, Repo, ScriptedModel};

pub trait Peerage {
    /// The binary with these space-separated arguments, and no way to reach a real forge.
    fn peerage(&self, args: &str) -> Command;

    fn run(&self, args: &str) -> Ran {
        Ran::of(&mut self.peerage(args))
    }

    /// The JSON report of a run that must end with exit 0.
    fn report(&self, args: &str) -> Value {
        self.run(&format!("{args} --format json")).exits(0).json()
    }
}

impl Peerage for Repo {
    fn peerage(&self, args: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_peerage"));
        command.args(args.split_whitespace());
        for address in ["GITHUB_SERVER_URL", "GITHUB_API_URL", "GITHUB_GRAPHQL_URL"] {
            command.env(address, testkit::http::closed_url());
        }
        command
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts the exit code, and that stderr holds `advice`.
    #[track_caller]
    pub fn fails(self, code: i32, advice: &str) {
        let ran = self.exits(code);
        assert!(ran.stderr.contains(advice), "no {advice:?} in: {}", ran.stderr);
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

pub fn items<'a>(value: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value[list].as_array().unwrap().iter()
}

/// `rule path:line` for each finding, sorted.
pub fn findings(report: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    let line = |f: &Value| format!("{} {}:{}", text(&f["rule"]), text(&f["path"]), f["line"]);
    let mut lines: Vec<_> = items(report, "findings").map(line).collect();
    lines.sort();
    lines
}

pub fn paths(report: &Value) -> Vec<&str> {
    let mut paths: Vec<_> =
        items(report, "files").map(|file| file["path"].as_str().unwrap()).collect();
    paths.sort();
    paths
}

pub fn lens<'a>(report: &'a Value, id: &str) -> &'a Value {
    items(report, "lenses").find(|lens| lens["id"] == id).unwrap()
}

/// A line that the `secrets` lens reports.
pub fn leak() -> String {
    format!("value = \"{}\"\n", token())
}

pub fn model_flags(model: &ScriptedModel) -> String {
    format!("--model openai/main --fast-model openai/fast --model-url {}", model.url())
}

pub fn is_for(call: &Call, lens: &str) -> bool {
    own_part(call).contains(&format!("# Your subject: {lens}\n"))
}

/// A reader's role and its later turns, without the conversation that it has taken over.
pub fn own_part(call: &Call) -> &str {
    call.prompt.rsplit("# Your role\n").next().unwrap()
}

/// A sure MUST about `quote`, with `changes` laid over it.
pub fn finding(path: &str, quote: &str, changes: Value) -> Value {
    let finding = json!({
        "rule": "logic-error", "path": path, "line": 1, "side": "new", "quote": quote,
        "title": "The total is wrong", "body": "It subtracts where it should add.",
        "why": "Two and two give zero.", "fix": "Add instead.", "replacement": null,
        "citation": null, "marker": null, "class": "must", "confidence": 95,
    });
    overlaid(finding, changes)
}

pub fn is_editors(call: &Call) -> bool {
    !call.schema["properties"]["rulings"].is_null()
}

/// The answer that finds nothing, and confirms every candidate that it is asked to edit.
pub fn agreeable(call: &Call) -> Value {
    match is_editors(call) {
        true => rulings(&call.prompt, |_| json!({})),
        false => call.empty(),
    }
}

/// The editor's answer: each candidate is confirmed, with what `changes` makes of its text laid over that.
pub fn rulings(prompt: &str, changes: impl Fn(&str) -> Value) -> Value {
    let task = prompt.split("# What you looked up").next().unwrap();
    let ruling = |(number, candidate): (usize, &str)| {
        let confirmed = json!({ "candidate": number, "evidence": "", "verdict": "confirmed" });
        overlaid(confirmed, changes(candidate))
    };
    let rulings: Value = task.split("# Candidate ").enumerate().skip(1).map(ruling).collect();
    json!({ "lookups": [], "rulings": rulings, "summary": null })
}

/// The agreeable answer, with `fields` laid over it. It looks nothing up once it is told not to.
pub fn answer(call: &Call, fields: Value) -> Reply {
    let mut answer = overlaid(agreeable(call), fields);
    if call.prompt.contains("No more look-ups") {
        answer["lookups"] = json!([]);
    }
    Reply::json(answer)
}

fn overlaid(mut value: Value, changes: Value) -> Value {
    value.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    value
}

/// A model whose `bugs` lens reports these, and which has nothing else to say.
pub fn model_finding(findings: Vec<Value>) -> ScriptedModel {
    ScriptedModel::start(move |call| match is_for(call, "bugs") {
        true => answer(call, json!({ "findings": findings })),
        false => Reply::json(agreeable(call)),
    })
}

/// `command`, started by `wrapper`, whose words come first.
pub fn under(wrapper: &[&str], command: &Command) -> Command {
    let mut wrapped = Command::new(wrapper[0]);
    wrapped.args(&wrapper[1..]).arg(command.get_program()).args(command.get_args());
    wrapped.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    wrapped.current_dir(command.get_current_dir().unwrap());
    wrapped
}

/// Every file in and below `folder`, sorted.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

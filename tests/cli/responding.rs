//! `respond`: every envelope, with a report that agrees.

mod assessing;
mod collecting;
mod replying;
mod report;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use testkit::github::{Event, Fault, GHOST, Inline, On, Scope, Thread, Write};
use testkit::http::{Response, Server};
use testkit::{Pty, Reply, ScriptedModel};

use crate::stage::*;
use crate::support::*;

const REPORT: &str = "pr-1-review.md";
const THREE_REPLIES: &str = "--post --reply C1=One --reply C2=Two --reply C3=Three";

/// The author's side of a stage.
struct Author(Stage);

impl Author {
    fn new() -> Self {
        let mut stage = Stage::new();
        stage.token = stage.github.user("author");
        Self(stage)
    }

    fn with_threads(said: &[&str]) -> (Self, Vec<Thread>) {
        let author = Self::new();
        let threads =
            said.iter().map(|body| author.0.pr.thread("reviewer", "sum.py", 20, body)).collect();
        (author, threads)
    }

    fn command(&self, args: &str) -> Command {
        let mut command = self.0.repo.peerage(&format!("respond {} {args}", self.0.pr.url()));
        command.envs(self.0.github.env(&self.0.token));
        command
    }

    /// The JSON of a run that must end so, after checking that the report says the same.
    #[track_caller]
    fn ends(&self, args: &str, code: i32, status: &str) -> Value {
        let response =
            Ran::of(&mut self.command(&format!("{args} --format json"))).exits(code).json();
        assert_eq!(response["status"], status, "{response:#}");
        let schema = serde_json::from_str(include_str!("../../docs/schema/response.json")).unwrap();
        assert!(jsonschema::is_valid(&schema, &response));
        if let Some(path) = response["report"].as_str() {
            let (report, posting) = (self.read(path), response["posting"].as_str().unwrap());
            assert!(
                report.contains(&format!(
                    "intent: PR_COMMENT_RESPONSE: {status}, Posting: {posting}\n"
                )),
                "{report}"
            );
            assert!(!report.contains("sync: FAIL"), "{report}");
        }
        response
    }

    fn digest(&self, args: &str) -> String {
        let pending = self.ends(args, 4, "NEEDS_USER_DECISION");
        assert_eq!(pending["posting"], "pending-confirmation");
        format!("--post --approve {}", pending["plan"]["digest"].as_str().unwrap())
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.repo.path().join(path)).unwrap()
    }

    fn replies(&self) -> Vec<String> {
        let text = |write| match write {
            Write::Reply { body, .. } => visible(&body).trim().to_owned(),
            other => panic!("only replies may be written: {other:?}"),
        };
        self.0.github.take_writes().into_iter().map(text).collect()
    }
}

pub fn column(response: &Value, list: &str, field: &str) -> Vec<String> {
    items(response, list).map(|item| item[field].as_str().unwrap_or("-").to_owned()).collect()
}

/// A sound assessment of each comment in the prompt, with what `changes` gives laid over it.
pub fn assessor(changes: impl Fn(&str) -> Value + Send + Sync + 'static) -> ScriptedModel {
    ScriptedModel::start(move |call| {
        let changes = changes(&call.prompt);
        let assessment = |rest: &str| {
            let mut entry = json!({
                "id": rest.lines().next(), "rationale": "The sign is wrong.", "classification": "valid",
                "evidence": [{ "path": "sum.py", "line": 3, "url": null, "quote": SUM, "shows": "Tax is subtracted" }],
                "confidence": "high", "intent": "implement", "action": "Add the tax.", "is_defect": true,
                "is_handled": false, "is_demand": false, "is_unrelated": false,
                "reply": "Right, sum.py:20 subtracts it. I'll change the sign.",
                "question": null, "follow_up": null, "instruction_like": null,
            });
            entry.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
            entry
        };
        let assessments: Vec<_> =
            call.prompt.split("\n# Comment ").skip(1).map(assessment).collect();
        let pages = changes.get("pages").cloned().unwrap_or(json!([]));
        Reply::json(json!({ "assessments": assessments, "lookups": [], "pages": pages }))
    })
}

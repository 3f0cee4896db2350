//! `resolve`, with real git, real gates and a check that really runs.

mod ending;
mod feedback;
#[cfg(unix)]
mod managers;
#[cfg(unix)]
mod preparing;
mod pushing;
mod reporting;
pub mod together;
mod weighing;

use std::process::Command;

use serde_json::{Value, json};
use testkit::github::{GitHub, Pull, Write};
use testkit::{Call, Reply, Repo, ScriptedModel};

use crate::bot_commands::BOSSY;
use crate::stage::{SUM, source, visible};
use crate::support::*;

const GATE: &str = "for test in tests/*.sh; do sh \"$test\" || exit 1; done\n";
const NO_COMMENTS: &str =
    "Copilot reviewed 1 out of 1 changed files in this pull request and generated no comments.";

/// `author`'s pull request and their checkout of it, with `maintainer` looking on.
struct Shop {
    github: GitHub,
    repo: Repo,
    pr: Pull,
    model: ScriptedModel,
    token: String,
}

impl Shop {
    fn new() -> Self {
        Self::opened_by(GitHub::open_pull)
    }

    /// With more files on the base, or others in the place of the usual ones.
    fn with_files(files: &[(&str, &str)]) -> Self {
        Self::build(files, GitHub::open_pull)
    }

    fn opened_by(open: fn(&GitHub, &Repo, &str, &str, &str) -> Pull) -> Self {
        Self::build(&[], open)
    }

    fn build(files: &[(&str, &str)], open: fn(&GitHub, &Repo, &str, &str, &str) -> Pull) -> Self {
        let before = [
            ("sum.py", &*source("total = price")),
            ("check.sh", GATE),
            ("tests/exists.sh", "test -f sum.py\n"),
            (".peerage.toml", "resolve.gates = ['sh check.sh']"),
        ];
        let repo = Repo::with_change(&[&before, files].concat(), &[("sum.py", &source(SUM))]);
        let github = GitHub::start();
        let pr = open(&github, &repo, "author", "Count the tax", "Totals left it out.");
        repo.git(&["remote", "add", "origin", &github.clone_url()]);
        repo.git(&["config", "user.name", "Author"]);
        repo.git(&["config", "user.email", "author@example.invalid"]);
        github.user("maintainer");
        Self { token: github.user("author"), model: ScriptedModel::start(script), github, repo, pr }
    }

    /// With no model, and no Copilot, unless `args` says otherwise.
    fn command(&self, args: &str) -> Command {
        self.command_for(&self.pr.url(), args)
    }

    fn command_for(&self, pull: &str, args: &str) -> Command {
        let reviewer = if args.contains("--reviewer") { "" } else { "--reviewer none" };
        let args = args.replace("--with-model", &model_flags(&self.model));
        let mut command =
            self.repo.peerage(&format!("resolve {pull} --poll 10ms {reviewer} {args}"));
        command.envs(self.github.env(&self.token));
        command
    }

    #[track_caller]
    fn ends(&self, args: &str, code: i32, status: &str) -> Value {
        let result =
            Ran::of(&mut self.command(&format!("{args} --format json"))).exits(code).json();
        assert_eq!(result["status"], status, "{result:#}");
        let schema =
            serde_json::from_str(include_str!("../../docs/schema/resolution.json")).unwrap();
        assert!(jsonschema::is_valid(&schema, &result));
        result
    }

    fn suggest(&self, who: &str, line: u64, code: &str) -> testkit::github::Thread {
        self.pr.thread(who, "sum.py", line, &format!("```suggestion\n{code}\n```"))
    }

    /// A clone at the pull request's head.
    fn colleague(&self) -> Repo {
        let clone = self.github.fresh_clone();
        clone.git(&["fetch", "--quiet", "origin", &format!("refs/pull/{}/head", self.pr.number)]);
        clone.git(&["checkout", "--quiet", "-B", "topic", "FETCH_HEAD"]);
        clone
    }

    /// The subjects of the pull request's commits, oldest first.
    fn commits(&self) -> Vec<String> {
        let log = self.colleague().git(&["log", "--reverse", "--format=%s", "origin/main..HEAD"]);
        log.lines().map(str::to_owned).collect()
    }

    /// How many pushes there were, and a word for each write but those of the evidence.
    fn effects(&self) -> (usize, Vec<String>) {
        let word = |write| match write {
            Write::Reply { body, .. } => {
                Some(visible(&body).split(" (").next().unwrap().trim().to_owned())
            }
            Write::Resolved { .. } => Some("resolve".to_owned()),
            Write::ReviewRequested { .. } => Some("request".to_owned()),
            Write::BodyEdited { .. } => None,
            other => panic!("resolve may not write {other:?}"),
        };
        (
            self.github.take_pushes().len(),
            self.github.take_writes().into_iter().filter_map(word).collect(),
        )
    }
}

fn move_base(shop: &Shop, files: &[(&str, &str)]) {
    let clone = shop.github.fresh_clone();
    clone.commit("Move on", files);
    shop.github.push_branch(&clone, "main");
}

/// A model that takes requests literally. They read ``Turn `OLD` into `NEW` ``, and say how they are to be judged.
pub fn script(call: &Call) -> Reply {
    let has = |field: &str| call.schema["properties"].get(field).is_some();
    if has("assessments") {
        let assessments: Vec<_> =
            call.prompt.split("\n# Comment ").skip(1).map(assessment).collect();
        answer(call, json!({ "assessments": assessments }))
    } else if has("advisories") {
        let lines = |start| {
            call.prompt.lines().filter_map(|line| line.strip_prefix(start)).collect::<Vec<_>>()
        };
        answer(call, json!({ "findings": lines("> Finding: "), "advisories": lines("> Mind: ") }))
    } else if has("fix_edits") {
        let is_deferred = call.prompt.contains("(old)");
        assert_eq!(call.prompt.contains("# What the pull request changes"), !is_deferred);
        let quoted: Vec<_> = call.prompt.split("Turn ").nth(1).unwrap().split('`').collect();
        let (old, new) = (quoted[1], quoted[3]);
        let path = format!("tests/turned{}.sh", new.len());
        let test = json!([{ "path": path, "old": "", "new": format!("grep -q '{new}' sum.py\n") }]);
        let is_defect = call.prompt.contains("`test` fails");
        answer(
            call,
            json!({
                "outcome": "edited", "reason": "As asked.", "summary": format!("Use {new}"),
                "test_edits": if is_defect { test } else { json!([]) },
                "command": is_defect.then_some("sh check.sh"),
                "fix_edits": [{ "path": "sum.py", "old": old, "new": new }],
            }),
        )
    } else if has("resolutions") {
        answer(call, json!({ "resolutions": ["total = gross(price) - tax"] }))
    } else {
        answer(call, json!({ "is_sound": true }))
    }
}

fn assessment(comment: &str) -> Value {
    let has = |word| comment.contains(word);
    let is_wrong =
        has("(wrong)") || has("decided:\n> No, ") || has("(wavering)") && has("decided:");
    let (classification, intent) = match (is_wrong, has("(taste)")) {
        (true, _) => ("pushback", "push-back"),
        (_, true) if has("# Repair") => ("questionable", "clarify"),
        (_, true) => ("questionable", "implement"),
        _ => ("valid", "implement"),
    };
    let reply = if has("(bossy)") { BOSSY } else { "It is meant to be so." };
    json!({
        "id": comment.lines().next(), "rationale": "I read it.", "action": "As it says.",
        "evidence": [{ "path": "sum.py", "line": 1, "url": null, "quote": "v1 = 1", "shows": "The start" }],
        "classification": classification, "intent": intent,
        "confidence": if has("(unsure)") { "low" } else { "high" },
        "is_defect": has("(defect)"), "is_handled": false, "is_demand": has("(demand)"),
        "is_unrelated": has("(old"), "reply": reply,
        "question": null, "follow_up": null, "instruction_like": null,
    })
}

/// Whether one of a result's notes has these words.
fn notes(result: &Value, words: &str) -> bool {
    items(result, "notes").any(|note| note.as_str().unwrap().contains(words))
}

pub fn outcomes(result: &Value) -> Vec<&str> {
    items(result, "items").map(|item| item["outcome"].as_str().unwrap()).collect()
}

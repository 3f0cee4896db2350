//! The skills that `init --skills` writes.

use std::fs;

use regex::Regex;
use serde_json::{Value, json};
use testkit::Repo;

use crate::manual::{calls, parsed};
use crate::stage::{SUM, Stage};
use crate::support::*;

const COMMANDS: [&str; 4] = ["panel", "resolve", "respond", "review"];

fn skill(command: &str) -> String {
    let repo = Repo::new();
    repo.run("init --skills here").exits(0);
    fs::read_to_string(repo.path().join(format!("here/peerage-{command}/SKILL.md"))).unwrap()
}

#[test]
fn the_front_matter_follows_the_specification() {
    for command in COMMANDS {
        let text = skill(command);
        let (front, _) = text.strip_prefix("---\n").unwrap().split_once("\n---\n").unwrap();
        let front: Value = serde_saphyr::from_str(front).unwrap();
        let field = |name: &str| front[name].as_str().unwrap();
        assert_eq!(front.as_object().unwrap().len(), 3);
        assert_eq!(field("name"), format!("peerage-{command}"));
        assert!((1..=1024).contains(&field("description").chars().count()));
        assert!((1..=500).contains(&field("compatibility").chars().count()));
    }
}

#[test]
fn every_command_parses_and_every_flag_exists() {
    let mut peerage = peerage::cli::command();
    peerage.build();
    let mention = Regex::new(r"[` ]--([a-z][a-z-]*)").unwrap();
    for command in COMMANDS {
        let text = skill(command);
        assert!(calls(&text).len() >= 2);
        for args in calls(&text) {
            assert_eq!(parsed(&args).subcommand_name(), Some(command));
        }
        let flags = peerage.find_subcommand(command).unwrap();
        for found in mention.captures_iter(&text) {
            assert!(
                flags.get_arguments().any(|it| it.get_long() == Some(&found[1])),
                "{}",
                &found[0]
            );
        }
    }
}

fn answer(task: &Value) -> Value {
    let mut answer = testkit::emptiest(&task["schema"]);
    if let Some(assessments) = answer.get_mut("assessments") {
        *assessments = json!([{
            "id": "C1", "classification": "valid", "confidence": "high", "intent": "implement",
            "evidence": [{ "path": "sum.py", "line": 20, "url": null, "quote": SUM, "shows": "It subtracts." }],
            "rationale": "The sign is wrong.", "action": "Add the tax.", "reply": "I will add the tax.",
            "is_defect": true, "is_handled": false, "is_demand": true, "is_unrelated": false,
            "question": null, "follow_up": null, "instruction_like": null,
        }]);
    }
    answer
}

/// Runs a command as the skills say: again and again, until no task is due. Returns all its output.
fn follow(stage: &Stage, token: &str, args: &[String]) -> String {
    let folder = stage.repo.scratch("exchange");
    let args = args.iter().map(|arg| match arg.as_str() {
        "PR" | "TARGET" => stage.pr.url(),
        "DIR" => folder.display().to_string(),
        other => other.to_owned(),
    });
    let mut command = stage.repo.peerage("");
    command.args(args).envs(stage.github.env(token));
    let named_task = Regex::new(r"([0-9a-f]{8,})\.task\.json").unwrap();
    for _ in 0..10 {
        let ran = Ran::of(&mut command);
        assert!(matches!(ran.code, Some(0 | 4)), "{ran:?}");
        if !ran.stdout.contains(" due in ") {
            return ran.stdout + &ran.stderr;
        }
        for named in named_task.captures_iter(&ran.stdout) {
            let task = folder.join(&named[1]).display().to_string();
            let asked = serde_json::from_slice(&fs::read(format!("{task}.task.json")).unwrap());
            fs::write(format!("{task}.answer.json"), answer(&asked.unwrap()).to_string()).unwrap();
        }
    }
    panic!("the tasks never end");
}

#[test]
fn only_the_last_command_of_each_writes_to_the_forge() {
    let digest = Regex::new(r"--approve (\w+)").unwrap();
    for command in COMMANDS {
        let stage = Stage::new();
        stage.repo.git(&["config", "user.name", "Author"]);
        stage.repo.git(&["config", "user.email", "author@example.invalid"]);
        stage.pr.thread("reviewer", "sum.py", 20, "```suggestion\ntotal = price + tax\n```");
        let token = stage.github.user(if command.starts_with("res") { "author" } else { "other" });
        let mut shown = String::new();
        for mut args in calls(&skill(command)) {
            assert_eq!((stage.github.take_writes(), stage.github.take_pushes().len()), (vec![], 0));
            for arg in args.iter_mut().filter(|arg| *arg == "DIGEST") {
                *arg = digest.captures(&shown).unwrap()[1].to_owned();
            }
            if command == "resolve" {
                args.extend(["--reviewer=none", "--poll=10ms"].map(String::from));
            }
            shown = follow(&stage, &token, &args);
        }
        assert_ne!(stage.github.take_writes(), [], "{command}: {shown}");
        assert_eq!(stage.github.take_pushes().len(), usize::from(command == "resolve"));
    }
}

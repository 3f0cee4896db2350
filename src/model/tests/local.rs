//! The `host` and `command` routes.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::*;

fn host(folder: &Path) -> Options {
    Options { exchange: Some(folder.join("exchange")), ..options("host") }
}

#[test]
fn the_host_gets_tasks_and_its_answers_serve_any_machine() {
    let machine = Machine::new();
    let run = || {
        let models = machine.run(host(machine.0.path()));
        assert_eq!(ask(&models, "task"), Err(Unanswered::Waiting));
        assert_eq!(models.usage(), Usage::default());
        models.due().remove(0)
    };
    let (task, fault) = run();
    let written: Value = serde_json::from_slice(&fs::read(&task).unwrap()).unwrap();
    assert_eq!(written, json!({ "prompt": "the change\n\ntask", "schema": schema_of::<Notes>() }));
    assert_eq!(fault, None);

    let answer = task.with_extension("").with_extension("answer.json");
    fs::write(&answer, r#"{"notes": [1]}"#).unwrap();
    assert!(run().1.unwrap().contains("notes[0]"));

    let text = format!("\u{feff}{FOUND}\r\n");
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        fs::write(&answer, bytes).unwrap();
        let other = Machine::new();
        let models = other.run(host(machine.0.path()));
        assert_eq!((ask(&models, "task"), models.due()), (found(), vec![]));
        assert_eq!((models.usage().requests, models.usage().estimated), (1, true));
    }
}

#[test]
fn the_budget_limits_the_tasks_of_the_host() {
    let machine = Machine::new();
    let models = machine.run(Options { budget: Some(1_000), ..host(machine.0.path()) });
    assert_eq!(ask(&models, &"a ".repeat(800)), Err(Unanswered::Waiting));
    assert_fails(&ask(&models, &"b ".repeat(800)), "--budget");
}

#[cfg(unix)]
mod command {
    use super::*;

    fn command(line: &str) -> Options {
        let mut env = BTreeMap::from([("PATH".into(), std::env::var("PATH").unwrap())]);
        let names = [
            "GH_TOKEN",
            "GITEA_TOKEN",
            "GITLAB_TOKEN",
            "CI_JOB_TOKEN",
            "CI_REPOSITORY_URL",
            "CI_REGISTRY_PASSWORD",
            "ACTIONS_RUNTIME_TOKEN",
            "PEERAGE_KEY",
            "OWN_KEY",
        ];
        env.extend(names.map(|name| (name.into(), "sesame".into())));
        Options { command: Some(line.into()), env, ..options("command") }
    }

    #[test]
    fn it_gets_the_schema_an_empty_folder_and_no_forge_token() {
        let line = r#"printf '{"notes": ["%s", "%s", "%s"]}' "$(grep -c properties)" "$(ls -A)" "$(env | grep sesame)""#;
        let answer = ask(&Machine::new().run(command(line)), "task").unwrap();
        assert_eq!(answer.notes, ["1", "", "OWN_KEY=sesame"]);
    }

    #[test]
    fn it_need_not_read_its_input_nor_wait_for_its_children() {
        let line = format!("sleep 600 & head -c 200000 /dev/zero >&2; echo '{FOUND}'");
        assert_eq!(ask(&Machine::new().run(command(&line)), &"word ".repeat(50_000)), found());
    }

    #[test]
    fn its_failures_are_named() {
        let slow = Options { timeout: Duration::from_millis(50), ..command("sleep 600 | cat") };
        for (options, words) in [
            (command("echo not signed in >&2; exit 1"), "not signed in"),
            (command("true"), "it was empty"),
            (command("yes"), "over 4 MB"),
            (slow, "--model-timeout"),
        ] {
            assert_fails(&ask(&Machine::new().run(options), "task"), words);
        }
    }
}

//! The action's own steps, with the inputs that our workflows give them.
#![cfg(unix)]

use std::fs;

use testkit::Delivery;

use super::*;

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

fn action_steps() -> Vec<Value> {
    yaml(include_str!("../../../action.yml"))["runs"]["steps"].as_array().unwrap().clone()
}

fn step(id: &str) -> Value {
    action_steps().into_iter().find(|it| it["id"] == id).unwrap()
}

impl Bot {
    /// Runs the review step of the `workflow`'s one job for an event, on a new runner.
    fn on(&self, workflow: &str, Delivery { event, body }: &Delivery) -> Vec<String> {
        let workflow = yaml(workflow);
        assert!(workflow["on"].get(event).is_some());
        let steps = &workflow["jobs"].as_object().unwrap().values().next().unwrap()["steps"];
        assert_eq!(steps.as_array().unwrap().len(), 1, "it must check nothing out");
        let mut inputs = steps[0]["with"].clone();
        inputs["inline"] = true.into();
        inputs["token"] = self.token.as_str().into();
        inputs["pull-request"] = self.pr.number.into();
        (inputs["model"], inputs["model-url"]) = ("openai/main".into(), self.model.url().into());
        inputs["only"] = "bugs".into();

        let runner = tempfile::tempdir().unwrap();
        testkit::write(&runner.path().join("event.json"), body.to_string());
        fs::create_dir_all(runner.path().join("peerage/bin")).unwrap();
        std::os::unix::fs::symlink(
            env!("CARGO_BIN_EXE_peerage"),
            runner.path().join("peerage/bin/peerage"),
        )
        .unwrap();
        let (review, mut shell) = (step("review"), self.repo.command("bash"));
        shell.args(["-eo", "pipefail", "-c", review["run"].as_str().unwrap()]).current_dir(&runner);
        shell
            .envs(self.github.env(&self.token))
            .envs([("HOME", runner.path()), ("RUNNER_TEMP", runner.path())]);
        shell.envs([
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_EVENT_NAME", event),
            ("GITHUB_REPOSITORY", "acme/widgets"),
        ]);
        shell.env("GITHUB_EVENT_PATH", runner.path().join("event.json"));
        for (name, value) in review["env"].as_object().unwrap() {
            let input = value.as_str().unwrap().trim_matches(['$', '{', '}', ' ']);
            let value = inputs.get(input.trim_start_matches("inputs."));
            shell.env(name, value.map_or(String::new(), |it| it.to_string().replace('"', "")));
        }
        Ran::of(&mut shell).exits(0);
        outline(&self.github.take_writes())
    }
}

#[test]
fn open_ask_ignore_reply_and_push_a_fix() {
    const PUSHES: &str = include_str!("../../../docs/workflows/peerage.yml");
    const COMMENTS: &str = include_str!("../../../docs/workflows/peerage-commands.yml");
    let bot = Bot::new();
    let copied = finding(
        "copy.py",
        SUM,
        json!({ "title": "A copy drifts", "body": "Keep one.", "rule": "edge-case" }),
    );
    bot.model_says(json!({ "findings": [bug(json!({})), copied], "text": "It is so." }));
    assert_eq!(bot.on(PUSHES, &bot.pr.event("opened")), ["Comment with 2", "comment"]);
    let thread = |path: &str| bot.pr.threads().into_iter().find(|it| it.path() == path).unwrap();
    let says = |who, text: &str| bot.on(COMMENTS, &bot.pr.comment_event(bot.pr.comment(who, text)));

    assert_eq!(says("author", "/peerage ask Is it rounded?"), ["eyes", "comment"]);
    let on_line = visible(&thread("copy.py").comments()[0].body);
    let id = on_line.rsplit('`').nth(1).unwrap();
    assert_eq!(says("maintainer", &format!("/peerage ignore {id}")), ["eyes", "reply", "edit"]);
    let reply = bot.pr.reply_event(thread("sum.py").reply("author", "It is fine."));
    assert_eq!([bot.on(COMMENTS, &reply), bot.on(COMMENTS, &reply)].concat(), ["reply"]);

    bot.model_finds(&[]).push(&[("sum.py", &source("total = price + tax"))]);
    assert_eq!(bot.on(PUSHES, &bot.pr.event("synchronize")), ["reply", "edit"]);
    assert!(bot.summary().contains("0 new, 1 fixed") && bot.summary().contains("Set Aside"));
}

#[test]
fn nested_actions_are_pinned_and_save_only_where_github_lets_them() {
    let pinned = regex::Regex::new("@[0-9a-f]{40}$").unwrap();
    for step in action_steps() {
        let uses = step["uses"].as_str();
        assert!(uses.is_none_or(|it| pinned.is_match(it)), "{step}");
        let is_guarded = step["if"].to_string().contains("steps.cache.outputs.writable == 'true'");
        assert_eq!(uses.is_some_and(|it| it.contains("/save@")), is_guarded, "{step}");
    }
    let repo = testkit::Repo::new();
    for event in ["pull_request", "workflow_run", "issue_comment", "pull_request_review_comment"] {
        let (mut shell, output) = (repo.command("bash"), repo.scratch(event));
        shell.args(["-ec", step("cache")["run"].as_str().unwrap()]);
        Ran::of(shell.env("GITHUB_EVENT_NAME", event).env("GITHUB_OUTPUT", &output)).exits(0);
        assert_eq!(output.exists(), event == "pull_request");
    }
}

#[test]
fn write_access_is_asked_for_and_not_taken_from_a_label() {
    let bot = Bot::reviewed("");
    bot.github.hide_membership("maintainer");
    bot.pr.comment("maintainer", &format!("/peerage ignore {}", bot.id()));
    assert_eq!(bot.gate(), Some(0));
}

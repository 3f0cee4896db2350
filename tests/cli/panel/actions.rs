//! The same, as a step of a workflow.

use std::fs;

use testkit::github::{ActionsRun, Scope};

use super::*;

fn step(run: &ActionsRun, flags: &str) -> Ran {
    Ran::of(run.checkout.peerage(&format!("panel --post {flags}")).envs(run.env.clone()))
}

/// The lines that the runner would obey.
fn commands(ran: &Ran) -> Vec<&str> {
    let lines = ran.stdout.lines().chain(ran.stderr.lines());
    lines.filter(|line| line.trim_start().starts_with("::") || line.contains("##[")).collect()
}

#[test]
fn a_fork_with_no_key_gets_a_summary_and_annotations() {
    let github = GitHub::start();
    let repo = Repo::with_change(&[("README.md", "Widgets\n")], &[("a,b: 5%.py", &leak())]);
    let pull = github.open_pull_from_fork(&repo, "visitor", "Add a value", "It is needed.");
    let run = pull.actions_run("opened", &github.token(ACTIONS, Scope::Read));
    let ran = step(&run, "--model anthropic/any --only secrets --format json").exits(0);
    assert_eq!(findings(&ran.json()), ["secret-token a,b: 5%.py:1"]);
    let start = "::error file=a%2Cb%3A 5%25.py,line=1,endLine=1,title=Hard-coded GitHub token::The";
    assert!(matches!(commands(&ran)[..], [only] if only.starts_with(start)), "{}", ran.stderr);
    for said in ["Hard-coded GitHub token", "ANTHROPIC_API_KEY", "logic was not reviewed"] {
        assert!(run.summary().contains(said), "no {said} in {}", run.summary());
    }
}

#[test]
fn a_missing_key_is_excused_for_dependabot_and_not_for_a_branch_of_ours() {
    for (author, exit) in [("author", 2), ("dependabot[bot]", 0)] {
        let repo = Repo::with_change(&[("README.md", "Widgets\n")], &[("a.py", &leak())]);
        let scene = ForgeFixture::of(repo, author);
        let run = scene.pull.actions_run("opened", &scene.github.token(ACTIONS, Scope::Read));
        step(&run, "--model anthropic/any").exits(exit);
        step(&run, "--model azure/any").exits(exit);
    }
}

#[test]
fn foreign_text_gives_the_runner_no_command() {
    let text = "One\n\n::notice::two\n\n  ::group::three ##[warning]four";
    let fields = json!({"line": 2, "title": "::notice::five", "body": text});
    let model = model_finding(vec![finding("sum.py", "return a - b", fields)]);
    let scene = ForgeFixture::new(&[("sum.py", &format!("{SUM}::notice::six ##[group]\n"))]);
    scene.pull.edit("::notice::seven", "Invoices need a total to show.");
    let run = scene.pull.actions_run("opened", &scene.github.token(ACTIONS, Scope::Read));
    for format in ["text", "markdown", "json", "sarif"] {
        let ran = step(&run, &format!("{} --only bugs --format {format}", model_flags(&model)));
        let ran = ran.exits(0);
        assert!(matches!(commands(&ran)[..], [only] if only.starts_with("::error file=sum.py,")));
        if format == "json" {
            assert_eq!(ran.json()["findings"][0]["body"], text);
        }
    }
}

#[cfg(unix)]
#[test]
fn the_action_s_script_posts_with_or_without_a_checkout_and_fills_the_store_that_is_saved() {
    let action: serde_json::Value =
        serde_saphyr::from_str(include_str!("../../../action.yml")).unwrap();
    let steps = action["runs"]["steps"].as_array().unwrap();
    let field = |step: &serde_json::Value, name: &str| Some(step.get(name)?.as_str()?.to_owned());
    let scripts = steps.iter().filter_map(|step| field(step, "run"));
    assert!(scripts.into_iter().all(|script| !script.contains("${{")));
    let review = steps.iter().find(|step| field(step, "id").is_some_and(|id| id == "review"));
    let review = review.unwrap();

    let (scene, model) = (ForgeFixture::new(&[("sum.py", SUM)]), sum_model());
    let (run, empty) =
        (scene.pull.actions_run("opened", &scene.token), scene.repo.scratch("empty"));
    let temp = scene.repo.scratch("temp");
    fs::create_dir_all(temp.join("peerage/bin")).unwrap();
    fs::create_dir(&empty).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_peerage"), temp.join("peerage/bin/peerage"))
        .unwrap();
    let input = |expression: &str| match expression.trim_matches(['$', '{', '}', ' ']) {
        "inputs.token" => scene.token.clone(),
        "inputs.pull-request" => scene.pull.number.to_string(),
        "inputs.model" => "openai/main".to_owned(),
        "inputs.model-url" => model.url(),
        "inputs.only" => "bugs, secrets".to_owned(),
        "inputs.fail-on" => "must".to_owned(),
        _ => String::new(),
    };
    let run_in = |folder| {
        let mut shell = run.checkout.command("bash");
        shell.args(["-eo", "pipefail", "-c", &field(review, "run").unwrap()]).current_dir(folder);
        shell.envs(run.env.clone()).env("RUNNER_TEMP", &temp);
        for (name, value) in review["env"].as_object().unwrap() {
            shell.env(name, input(value.as_str().unwrap()));
        }
        Ran::of(&mut shell).exits(1)
    };

    assert_eq!(commands(&run_in(empty)), [""; 0]);
    assert!(scene.written().contains("The total is wrong"));
    assert!(run.summary().contains("The total is wrong"));
    let saved = field(&steps.last().unwrap()["with"], "path").unwrap();
    let saved = saved.replace("${{ runner.temp }}", temp.to_str().unwrap());
    assert!(fs::read_dir(saved).unwrap().next().is_some());

    let calls = model.calls().len();
    run_in(run.checkout.path());
    assert_eq!((model.calls().len(), scene.github.take_writes()), (calls, Vec::new()));
}

//! Whole commands through each provider's API.

use serde_json::json;
use testkit::{Call, Reply, Repo, ScriptedModel};

use crate::support::*;

const MODELS: [(&str, &str); 9] = [
    ("anthropic/claude-m", "ANTHROPIC_API_KEY"),
    ("openai/gpt-6", "OPENAI_API_KEY"),
    ("gemini/gemini-m", "GEMINI_API_KEY"),
    ("ollama/m", "OLLAMA_API_KEY"),
    ("openrouter/maker/m", "OPENROUTER_API_KEY"),
    ("azure/m", "AZURE_OPENAI_API_KEY"),
    ("bedrock/us.anthropic.claude-m", "AWS_BEARER_TOKEN_BEDROCK"),
    ("vertex/gemini-m", "CLOUDSDK_AUTH_ACCESS_TOKEN"),
    ("vertex/claude-m", "CLOUDSDK_AUTH_ACCESS_TOKEN"),
];

fn shop() -> Repo {
    let sum = "from tax import rate\n\ntotal = price - rate()\n";
    Repo::with_change(&[("tax.py", "def rate():\n    return 19\n")], &[("sum.py", sum)])
}

fn run(repo: &Repo, args: &str, (name, key): (&str, &str), model: &ScriptedModel) -> Ran {
    let url = model.url().replace("/v1", "");
    let mut command = repo.peerage(&format!("{args} --model {name} --model-url {url}"));
    Ran::of(command.envs([(key, "k"), ("AWS_REGION", "eu-west-1"), ("GOOGLE_CLOUD_PROJECT", "p")]))
}

/// Looks something up, and then has a finding.
fn inquiring(call: &Call) -> Reply {
    let lookup =
        json!({ "kind": "definition", "target": "rate", "from_line": null, "to_line": null });
    match (is_for(call, "bugs"), call.prompt.contains("return 19")) {
        (true, false) => answer(call, json!({ "lookups": [lookup] })),
        (true, true) => answer(
            call,
            json!({ "findings": [finding("sum.py", "total = price - rate()", json!({}))] }),
        ),
        (false, _) => Reply::json(agreeable(call)),
    }
}

#[test]
fn a_review_of_several_turns_goes_through_every_provider() {
    let repo = shop();
    for route in MODELS {
        let model = ScriptedModel::start(inquiring);
        let report = run(&repo, "review main...topic --format json", route, &model).exits(0).json();
        assert_eq!(findings(&report), ["logic-error sum.py:3"], "{route:?}");
        assert_eq!(
            (&report["usage"]["requests"], &report["usage"]["cost"]),
            (&json!(4), &json!(null))
        );
    }
}

#[test]
fn the_doctor_asks_every_provider_and_names_the_variable_to_mend() {
    let repo = shop();
    for route @ (name, key) in MODELS {
        let model = ScriptedModel::start(|call| match call.index {
            0 => Reply::status(401, "no"),
            _ => Reply::json(call.empty()),
        });
        for (code, words) in
            [(3, format!("check the key in {key}")), (0, format!("{name} answers"))]
        {
            let checkup = run(&repo, "doctor --format json", route, &model).exits(code).json();
            assert!(checkup.to_string().contains(&words), "{checkup}");
        }
    }
}

#[test]
fn a_run_tells_what_it_reads_and_what_it_cost() {
    let (repo, model) = (shop(), ScriptedModel::start(inquiring));
    let args = "review main...topic --model-price 1000,0";
    let ran = run(&repo, &format!("{args} --format json"), MODELS[1], &model).exits(0);
    assert!(ran.stderr.starts_with("Reading sum.py · "), "{}", ran.stderr);
    assert!(ran.stderr.lines().all(|line| line.ends_with(" tokens so far")), "{}", ran.stderr);
    let usage = &ran.json()["usage"];
    let cost = usage["input_tokens"].as_f64().unwrap() / 1000.0;
    assert_eq!(usage["cost"], cost);
    let text = run(&repo, &format!("{args} --force"), MODELS[1], &model).exits(0).stdout;
    assert!(text.contains(&format!("${cost:.2}.")), "{text}");
}

#[test]
fn a_price_in_the_config_file_is_only_for_its_model() {
    let (repo, model) = (shop(), ScriptedModel::start(inquiring));
    let config = "model = \"openai/gpt-6\"\nmodel_price = \"2,10\"\nreasoning = \"high\"\n";
    testkit::write(&repo.home().join(".config/peerage/config.toml"), config);
    for (route, is_priced) in [(MODELS[1], true), (MODELS[0], false)] {
        let report = run(&repo, "review main...topic --format json", route, &model).exits(0).json();
        assert_eq!(report["usage"]["cost"].is_number(), is_priced);
    }
    assert_eq!(model.calls()[0].body["reasoning_effort"], "high");
    repo.run("review --model-price 3").fails(2, "such as 3,15");
}

//! What a run costs: told beforehand, told afterwards, and little for a rerun.

use serde_json::{Value, json};
use testkit::{Call, Reply, Repo, ScriptedModel, made_up};

use crate::stage::*;
use crate::support::*;

/// A change that adds `functions` to each of forty modules, which lie `spread` apart.
fn forty_files(functions: usize, spread: usize) -> Repo {
    let repo = Repo::new();
    let write = |end| {
        for module in (0..40).map(|nth| nth * spread) {
            repo.write(&made_up::path(module), made_up::source(module, 0..end));
        }
    };
    write(1);
    repo.commit("Start the shop", &[]);
    repo.git(&["checkout", "--quiet", "-b", "topic"]);
    write(1 + functions);
    repo.commit("Add totals", &[]);
    repo
}

fn review(repo: &Repo, model: &ScriptedModel, args: &str) -> Value {
    repo.report(&format!("{args} main...topic {}", model_flags(model)))
}

fn tokens(counts: &Value) -> u64 {
    counts["input_tokens"].as_u64().unwrap()
}

/// The tokens of a review's prompts, less the start that each shares with an earlier one.
fn fresh_tokens(repo: &Repo, model: &ScriptedModel) -> usize {
    let before = model.calls().len();
    review(repo, model, "review");
    let calls = model.calls().split_off(before);
    let fresh = |(index, call): (usize, &Call)| {
        let starts = calls[..index].iter().filter(|it| call.prompt.starts_with(&it.prompt));
        call.prompt.len() - starts.map(|it| it.prompt.len()).max().unwrap_or(0)
    };
    calls.iter().enumerate().map(fresh).sum::<usize>() / 4
}

#[test]
fn a_rerun_makes_no_call_and_an_edit_to_one_file_of_forty_costs_a_fraction() {
    // Where each file gains only ten lines, the instructions are much of what is sent.
    for (functions, spread, percent) in [(1, 1, 40), (3, 10, 25), (6, 25, 25)] {
        let (repo, model) = (forty_files(functions, spread), model_finding(vec![]));
        let whole = fresh_tokens(&repo, &model);
        assert_eq!(fresh_tokens(&repo, &model), 0);

        for module in [0, 19 * spread, 39 * spread] {
            let source = made_up::source(module, 0..functions + 2);
            repo.commit("Add one more", &[(&made_up::path(module), &source)]);
            let again = fresh_tokens(&repo, &model);
            assert!(
                (1..=whole * percent / 100).contains(&again),
                "{again} of {whole} for {module}"
            );
        }
    }
}

#[test]
fn earlier_findings_keep_their_rulings_within_the_quarter() {
    let bug = |module: usize| {
        let quote = format!("def total_{module}_2(orders, rate):");
        let own = json!({ "fix": format!("Add {module} instead."), "class": "optional", "severity": "low" });
        finding(&made_up::path(module), &quote, own)
    };
    let model = ScriptedModel::start(move |call| match call.index {
        0 => answer(call, json!({ "findings": (1..=10).map(bug).collect::<Vec<_>>() })),
        2 => Reply::json(rulings(&call.prompt, |it| match it.starts_with("10\n") {
            true => json!({ "verdict": "duplicate", "same_as": 1 }),
            false => json!({ "is_defect": true }),
        })),
        _ => Reply::json(call.empty()),
    });
    let repo = forty_files(6, 1);
    let whole = fresh_tokens(&repo, &model);
    let first = review(&repo, &model, "review");
    repo.commit("Add one more", &[(&made_up::path(0), &made_up::source(0, 0..8))]);
    let again = fresh_tokens(&repo, &model);
    assert!(again <= whole / 4, "{again} of {whole} tokens");
    assert_eq!(model.calls().pop().unwrap().prompt.matches("# Candidate ").count(), 10);
    let verified = |report: &Value| -> Vec<_> {
        items(report, "findings").filter(|it| it["verified"] == true).cloned().collect()
    };
    assert_eq!(verified(&first).len(), 9);
    assert_eq!(verified(&review(&repo, &model, "review")), verified(&first));
}

#[test]
fn an_estimate_is_the_first_round_less_what_is_stored() {
    let (repo, model) = (forty_files(1, 10), model_finding(vec![]));
    let schema = serde_json::from_str(include_str!("../../docs/schema/estimate.json")).unwrap();
    let foretells = |command: &str| {
        let calls = model.calls().len();
        let estimate = review(&repo, &model, &format!("{command} --estimate"));
        assert!(jsonschema::is_valid(&schema, &estimate));
        assert_eq!(model.calls().len(), calls);
        let usage = &review(&repo, &model, command)["usage"];
        assert_eq!(estimate["requests"], usage["requests"]);
        // The scripted server leaves the schema out of its count.
        let schemas = 700 * usage["requests"].as_u64().unwrap();
        assert!((tokens(usage)..=tokens(usage) + schemas).contains(&tokens(&estimate)));
        ["requests", "stored_answers"].map(|count| estimate[count].as_u64().unwrap())
    };
    let [all, stored] = foretells("review");
    assert!(all > 1 && stored == 0);
    assert_eq!(foretells("panel"), [0, all]);
    repo.commit("Drop one", &[(&made_up::path(0), &made_up::source(0, 1..2))]);
    assert_eq!(foretells("review"), [2, 0]);
    review(&repo, &model, "review --force --estimate");
    assert_eq!(foretells("review")[0], 0);
    assert_eq!(foretells("review --force")[1], 0);
}

#[test]
fn an_estimate_needs_no_key_and_leaves_no_trace() {
    let stage = Stage::new();
    for command in ["review", "panel"] {
        for model in ["none", "anthropic/big", "host --exchange tasks"] {
            let args = format!("{command} {} --post --estimate --model {model}", stage.pr.url());
            let ran = Ran::of(stage.repo.peerage(&args).envs(stage.github.env(&stage.token)));
            let told = ran.exits(0).stdout;
            assert!(told.contains(" requests, about ") && told.contains("come on top"), "{told}");
            assert_eq!(told.contains("would ask nothing"), model == "none");
        }
    }
    assert!(stage.github.take_writes().is_empty() && !stage.repo.path().join("tasks").exists());
    assert!(!stage.repo.home().join(".local").exists());
}

#[test]
fn every_command_ends_with_what_it_used() {
    let mut stage = Stage::new();
    stage.token = stage.github.user("author");
    stage.pr.thread("reviewer", "sum.py", 20, "Is the sign right?");
    for command in [
        "review --only bugs",
        "review --only craft --format markdown",
        "review --only security --format sarif",
        "panel --only scope",
        "respond",
        "resolve --yes --reviewer none --gate true --poll 1ms",
    ] {
        let before = stage.model.calls().len();
        let args = format!("{command} {} {}", stage.pr.url(), model_flags(&stage.model));
        let ran = Ran::of(stage.repo.peerage(&args).envs(stage.github.env(&stage.token)));
        let used = match stage.model.calls().len() - before {
            0 => ": no new request was needed.".to_owned(),
            requests => format!(": {requests} request"),
        };
        assert_eq!((ran.stdout.clone() + &ran.stderr).matches(&used).count(), 1, "{ran:#?}");
    }
    let _ = stage.github.take_writes();
}

//! What each `--effort` asks of the model.

use serde_json::json;
use testkit::{Call, Reply, Repo, ScriptedModel};

use crate::support::*;

const CODE: &str = "# Adds up.\ndef total(price, tax):\n    net = price\n    return net - tax\n";

fn subjects(call: &Call) -> String {
    let lenses = own_part(call).lines().filter_map(|line| line.strip_prefix("# Your subject: "));
    lenses.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_effort_has_its_own_readers_and_every_lens_runs() {
    let asked = |effort| {
        let (repo, model) = (Repo::with_change(&[], &[("sum.py", CODE)]), model_finding(vec![]));
        let report = repo.report(&format!("review --effort {effort} {}", model_flags(&model)));
        assert_eq!(items(&report, "lenses").filter(|lens| lens["model"] == "ran").count(), 7);
        let mut calls: Vec<_> = model.calls().iter().map(subjects).collect();
        calls.sort();
        calls.join(" | ")
    };
    assert_eq!(asked("low"), "security bugs tests description scope comments craft");
    assert_eq!(asked("normal"), "security bugs | tests description scope comments craft");
    assert_eq!(
        asked("high"),
        "bugs | comments | craft | description | scope | security | security bugs | tests | tests description scope comments craft"
    );
}

fn searching(turns: usize) -> ScriptedModel {
    ScriptedModel::start(move |call| {
        let search = json!({ "kind": "search", "target": format!("name{}", call.index), "from_line": null, "to_line": null });
        match call.index < turns && !call.prompt.contains("No more look-ups") {
            true => answer(call, json!({ "lookups": [search] })),
            false => {
                answer(call, json!({ "findings": [finding("sum.py", "net = price", json!({}))] }))
            }
        }
    })
}

#[test]
fn a_conversation_only_grows_and_goes_on_until_the_reader_or_the_budget_ends_it() {
    for (turns, budget, calls) in [(7, "none", 8..=8), (99, "none", 31..=31), (99, "20000", 3..=9)]
    {
        let (repo, model) = (Repo::with_change(&[], &[("sum.py", CODE)]), searching(turns));
        let report = repo.report(&format!(
            "review --only bugs --effort low --budget {budget} {}",
            model_flags(&model)
        ));
        assert_eq!(findings(&report), ["logic-error sum.py:3"]);
        assert!(calls.contains(&model.calls().len()), "{}", model.calls().len());
        assert!(model.calls().windows(2).all(|pair| pair[1].prompt.starts_with(&pair[0].prompt)));
    }
}

#[test]
fn the_readers_findings_are_merged_and_each_goes_to_the_lens_of_its_rule() {
    let model = ScriptedModel::start(|call| {
        let name = json!({ "rule": "unclear-name", "class": "optional", "title": "Vague name", "body": "Say of what." });
        let reworded = json!({ "title": "Tax is subtracted", "body": "The total subtracts it, which is wrong." });
        let findings = match subjects(call).as_str() {
            "security bugs" => json!([finding("sum.py", "return net - tax", json!({}))]),
            "bugs" => json!([finding("sum.py", "net = price", reworded)]),
            "tests comments craft" => json!([finding("sum.py", "def total(price, tax):", name)]),
            // An editor that says nothing.
            _ => return Reply::json(call.empty()),
        };
        answer(call, json!({ "findings": findings }))
    });
    let repo = Repo::with_change(&[], &[("sum.py", CODE)]);
    let only = "--only bugs,security,tests,comments,craft";
    let report = repo.report(&format!("review --effort high {only} {}", model_flags(&model)));
    let by_model = items(&report, "findings").filter(|it| it["confidence"] == 95);
    let lenses: Vec<_> = by_model.map(|it| it["lenses"].clone()).collect();
    assert_eq!(lenses, [json!(["bugs"]), json!(["craft"])]);
}

fn titled(title: &str) -> serde_json::Value {
    finding("sum.py", "net = price", json!({ "title": title }))
}

#[test]
fn the_second_reader_has_what_the_investigator_looked_up_and_found_as_a_repeated_prefix() {
    let model = ScriptedModel::start(|call| match call.index {
        0 => answer(call, json!({ "lookups": [{ "kind": "definition", "target": "rate" }] })),
        1 => answer(call, json!({ "findings": [titled("The rate is lost")] })),
        _ => Reply::json(agreeable(call)),
    });
    let repo =
        Repo::with_change(&[("tax.py", "def rate():\n    return 19\n")], &[("sum.py", CODE)]);
    repo.report(&format!("review {}", model_flags(&model)));
    let [_, investigator, second, editor] = &model.calls()[..] else { panic!("not four calls") };
    let new = second.prompt.strip_prefix(&investigator.prompt).unwrap();
    assert!(
        investigator.prompt.contains("return 19") && new.contains("sum.py:1: The rate is lost")
    );
    assert_eq!(second.schema, investigator.schema);
    assert!(is_editors(editor) && !editor.prompt.contains("return 19"));
}

#[test]
fn the_second_reader_looks_again_only_while_it_finds_much_that_is_new() {
    for (new, is_repeated, looks) in [(0, false, 1), (2, false, 1), (3, true, 2), (3, false, 3)] {
        let model = ScriptedModel::start(move |call| {
            let look = if is_repeated { 0 } else { call.index };
            let found = (0..new).map(|nth| titled(&format!("Fault {nth} of look {look}")));
            match is_for(call, "craft") {
                true => answer(call, json!({ "findings": found.collect::<Vec<_>>() })),
                false => Reply::json(agreeable(call)),
            }
        });
        Repo::with_change(&[], &[("sum.py", CODE)])
            .report(&format!("review {}", model_flags(&model)));
        let calls = model.calls();
        assert_eq!(calls.iter().filter(|call| is_for(call, "craft")).count(), looks);
        let candidates = calls.last().unwrap().prompt.matches("# Candidate ").count();
        assert_eq!(candidates, new * if is_repeated { 1 } else { looks });
    }
}

#[test]
fn a_second_reader_that_has_no_room_for_the_look_ups_starts_from_the_change() {
    let model = ScriptedModel::start(|call| match call.index {
        0 => answer(call, json!({ "lookups": [{ "kind": "definition", "target": "rate" }] })),
        _ if is_for(call, "craft") && call.prompt.contains("return 19") => Reply::overflow(),
        _ => Reply::json(agreeable(call)),
    });
    let repo =
        Repo::with_change(&[("tax.py", "def rate():\n    return 19\n")], &[("sum.py", CODE)]);
    let report = repo.report(&format!("review {}", model_flags(&model)));
    assert_eq!(lens(&report, "craft")["model"], "ran");
    assert!(model.calls().last().unwrap().prompt.contains("return net - tax"));
}

#[test]
fn a_further_look_that_fails_is_reported_and_loses_no_finding() {
    let model = ScriptedModel::start(|call| match call.index {
        1 => answer(call, json!({ "findings": (["One", "Two", "Three"].map(titled)) })),
        2 => Reply::overflow(),
        _ => Reply::json(agreeable(call)),
    });
    let repo = Repo::with_change(&[], &[("sum.py", CODE)]);
    let report = repo.report(&format!("review {}", model_flags(&model)));
    assert!(report["obstacles"].to_string().contains("could not look again"), "{report}");
    assert_eq!(model.calls().pop().unwrap().prompt.matches("# Candidate ").count(), 3);
}

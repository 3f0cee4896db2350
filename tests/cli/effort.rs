//! What each `--effort` asks of the model.

use serde_json::json;
use testkit::{Call, Repo, ScriptedModel};

use crate::support::*;

const CODE: &str = "# Adds up.\ndef total(price, tax):\n    net = price\n    return net - tax\n";

fn subjects(call: &Call) -> String {
    let lenses = call.prompt.lines().filter_map(|line| line.strip_prefix("# Your subject: "));
    lenses.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_effort_seats_the_lenses_differently_and_all_of_them_run() {
    let asked = |effort| {
        let (repo, model) = (Repo::with_change(&[], &[("sum.py", CODE)]), model_finding(vec![]));
        let report = repo.report(&format!("review --effort {effort} {}", model_flags(&model)));
        assert_eq!(items(&report, "lenses").filter(|lens| lens["model"] == "ran").count(), 7);
        let mut calls: Vec<_> = model.calls().iter().map(subjects).collect();
        calls.sort();
        calls.join(" | ")
    };
    assert_eq!(asked("low"), "bugs security tests comments craft description scope");
    assert_eq!(asked("normal"), "bugs security | description | scope | tests comments craft");
    assert_eq!(
        asked("high"),
        "bugs | bugs security | comments | craft | description | scope | security | tests | tests comments craft"
    );
}

#[test]
fn look_ups_are_served_as_often_as_the_effort_allows() {
    for (effort, calls) in [("low", 1), ("normal", 2), ("high", 2 + 3)] {
        let model = ScriptedModel::start(|call| {
            let target = format!("name{}", call.index);
            let search =
                json!({ "kind": "search", "target": target, "from_line": null, "to_line": null });
            answer(call, json!({ "lookups": [search] }))
        });
        let repo = Repo::with_change(&[], &[("sum.py", CODE)]);
        repo.report(&format!("review --only bugs --effort {effort} {}", model_flags(&model)));
        assert_eq!(model.calls().len(), calls, "{effort}");
    }
}

#[test]
fn two_passes_are_merged_and_each_finding_goes_to_the_lens_of_its_rule() {
    let model = ScriptedModel::start(|call| {
        let name = json!({ "rule": "unclear-name", "class": "optional", "title": "Vague name", "body": "Say of what." });
        let reworded = json!({ "title": "Tax is subtracted", "body": "The total subtracts it, which is wrong." });
        let findings = match subjects(call).as_str() {
            "bugs security" => json!([finding("sum.py", "return net - tax", json!({}))]),
            "bugs" => json!([finding("sum.py", "net = price", reworded)]),
            "tests comments craft" => json!([finding("sum.py", "def total(price, tax):", name)]),
            _ => json!([]),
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

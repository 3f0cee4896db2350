//! What becomes of a model's finding before anyone sees it.

use serde_json::{Value, json};
use testkit::{Call, Reply, Repo, ScriptedModel};

use crate::support::*;

const LINE: &str = "    return price - tax";

fn shop() -> Repo {
    let code = |line| format!("def total(price, tax):\n{line}\n");
    Repo::with_change(
        &[("sum.py", &code("    return price + tax")), ("cart.py", "total(2, 2)\n")],
        &[("sum.py", &code(LINE))],
    )
}

fn bug(changes: Value) -> Value {
    finding("sum.py", LINE, changes)
}

fn model(
    findings: Value,
    verifier: impl Fn(&Call) -> Reply + Send + Sync + 'static,
) -> ScriptedModel {
    ScriptedModel::start(move |call| match is_verification(call) {
        true => verifier(call),
        false => answer(call, json!({ "findings": findings })),
    })
}

fn review(model: &ScriptedModel, args: &str) -> Ran {
    shop().run(&format!("{args} --only bugs,security --fail-on must {}", model_flags(model)))
}

#[test]
fn only_a_finding_whose_failure_a_fresh_call_can_state_blocks() {
    let failure = "`total(2, 2)` gives 0, not 4.";
    for (said, class, verified, pre_existing) in [
        (json!({ "failure": failure }), "must", true, false),
        (json!({ "failure": " " }), "optional", false, false),
        (json!({ "confidence": 60 }), "optional", false, false),
        (json!({ "verdict": "unproven" }), "optional", false, false),
        (json!({ "verdict": "refuted" }), "optional", false, false),
        (json!({ "verdict": "minor", "failure": failure }), "optional", true, false),
        (json!({ "verdict": "pre_existing" }), "optional", false, true),
    ] {
        let said = ruling(said);
        let model = model(json!([bug(json!({}))]), move |_| Reply::json(said.clone()));
        let report = review(&model, "review --format json").exits((class == "must").into()).json();
        let found = &report["findings"][0];
        assert_eq!(
            json!([
                found["class"],
                found["verified"],
                found["pre_existing"],
                found["why"] == failure
            ]),
            json!([class, verified, pre_existing, verified]),
        );
    }
}

#[test]
fn a_refuted_finding_is_dropped_with_the_reason_after_the_verifier_has_looked() {
    let model = model(json!([bug(json!({}))]), |call| {
        let callers =
            json!([{ "kind": "callers", "target": "total", "from_line": null, "to_line": null }]);
        Reply::json(ruling(match call.prompt.contains("total(2, 2)") {
            true => {
                json!({ "verdict": "refuted", "refutation": "Its one caller passes a rebate." })
            }
            false => json!({ "lookups": callers }),
        }))
    });
    let report = review(&model, "panel --format json").exits(0).json();
    assert_eq!(report["findings"], json!([]));
    assert_eq!(report["dropped"][0]["reason"], "refuted: Its one caller passes a rebate.");
    let asked = &model.calls()[1].prompt;
    assert!(asked.contains("-2|    return price + tax") && !asked.contains("# Your subject"));
}

#[test]
fn a_verified_defect_is_neither_cut_nor_weakened_and_its_twin_costs_no_call() {
    let doubtful = bug(json!({ "confidence": 55 }));
    let milder =
        bug(json!({ "class": "optional", "body": "It subtracts where it should add, perhaps." }));
    let model = model_finding(vec![doubtful.clone(), doubtful, milder]);
    let report = review(&model, "review --format json").exits(1).json();
    assert_eq!(findings(&report), ["logic-error sum.py:2"]);
    assert_eq!(model.calls().iter().filter(|call| is_verification(call)).count(), 1);
}

#[test]
fn what_blocks_nothing_is_not_verified_and_an_old_problem_is_marked() {
    let model = model_finding(vec![bug(json!({ "pre_existing": true }))]);
    let text = review(&model, "review").exits(0).stdout;
    assert!(
        text.contains("Optional:") && text.contains("sum.py:2 (there before this change)"),
        "{text}"
    );
    assert_eq!(model.calls().len(), 1);
}

#[test]
fn a_verification_that_fails_leaves_the_review_incomplete() {
    let model = model(json!([bug(json!({}))]), |_| Reply::status(400, "no"));
    let report = review(&model, "review --format json").exits(3).json();
    assert_eq!(report["findings"][0]["verified"], false);
    assert!(
        lens(&report, "bugs")["reason"].as_str().unwrap().starts_with("a finding was not verified")
    );
}

#[test]
fn a_suggestion_is_offered_only_if_the_file_still_parses() {
    let repo = Repo::with_change(
        &[],
        &[("a.json", "{\n  \"a\": 1,\n  \"b\": 2\n}\n"), ("a.py", "def f():\n    return a - b\n")],
    );
    for (path, quote, replacement, offered) in [
        ("a.py", "return a - b", "return a + b", json!("    return a + b")),
        ("a.py", "return a - b", "    return (a + b", Value::Null),
        ("a.py", "return a - b", "    return a - b", Value::Null),
        ("a.json", "\"a\": 1,", "  \"a\": 3,", json!("  \"a\": 3,")),
        ("a.json", "\"a\": 1,", "  \"a\": 3", Value::Null),
    ] {
        let model =
            model_finding(vec![finding(path, quote, json!({ "replacement": replacement }))]);
        let report = repo.report(&format!("review --only bugs {}", model_flags(&model)));
        assert_eq!(report["findings"][0]["suggestion"], offered, "{replacement}");
    }
}

#[test]
fn the_other_places_of_a_finding_are_kept_only_where_their_code_is() {
    let at = |path, quote| json!({ "path": path, "line": 7, "quote": quote });
    let also = [at("cart.py", "total(2, 2)"), at("cart.py", "invented()"), at("sum.py", LINE)];
    let model = model(json!([bug(json!({ "also": also }))]), |_| Reply::json(ruling(json!({}))));
    assert_eq!(
        review(&model, "review --format json").json()["findings"][0]["locations"],
        json!([{ "path": "sum.py", "line": 2 }, { "path": "cart.py", "line": 1 }])
    );
}

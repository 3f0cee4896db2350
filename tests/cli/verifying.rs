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

/// The investigator reports `findings`.
fn model(
    findings: Value,
    editor: impl Fn(&Call) -> Reply + Send + Sync + 'static,
) -> ScriptedModel {
    ScriptedModel::start(move |call| match is_editors(call) {
        true => editor(call),
        false if is_for(call, "bugs") => answer(call, json!({ "findings": findings })),
        false => answer(call, json!({})),
    })
}

/// An editor that says the same of every candidate.
fn saying(changes: Value) -> impl Fn(&Call) -> Reply {
    move |call| Reply::json(rulings(&call.prompt, |_| changes.clone()))
}

fn review(model: &ScriptedModel, args: &str) -> Ran {
    shop().run(&format!("{args} --only bugs,security --fail-on must {}", model_flags(model)))
}

#[test]
fn a_must_blocks_unless_the_editor_has_something_against_it() {
    for (said, class, verified, pre_existing) in [
        (json!({}), "must", true, false),
        (json!({ "candidate": 9, "verdict": "refuted", "evidence": "No." }), "must", false, false),
        (json!({ "verdict": "refuted", "evidence": " " }), "must", false, false),
        (json!({ "verdict": "duplicate", "same_as": 1 }), "must", false, false),
        (json!({ "confidence": 60 }), "optional", false, false),
        (json!({ "verdict": "unproven" }), "optional", false, false),
        (json!({ "verdict": "minor" }), "optional", true, false),
        (json!({ "verdict": "pre_existing" }), "optional", false, true),
    ] {
        let model = model(json!([bug(json!({}))]), saying(said.clone()));
        let report = review(&model, "review --format json").exits((class == "must").into()).json();
        let found = &report["findings"][0];
        assert_eq!(
            json!([found["class"], found["verified"], found["pre_existing"]]),
            json!([class, verified, pre_existing]),
            "{said}"
        );
    }
}

#[test]
fn a_must_needs_its_failing_input_and_its_fix_and_taste_needs_the_projects_word() {
    let why = json!({ "why": "`total(2, 2)` gives 0." });
    for (reported, edited, code) in [
        (json!({ "why": " " }), json!({}), 0),
        (json!({ "fix": null }), json!({}), 0),
        (json!({ "why": null }), why, 1),
        (json!({ "rule": "stamp-coupling" }), json!({}), 0),
        (
            json!({ "rule": "stamp-coupling", "citation": "AGENTS.md: Pass only what is used." }),
            json!({}),
            1,
        ),
    ] {
        let model = model(json!([bug(reported)]), saying(edited));
        assert_eq!(findings(&review(&model, "review --format json").exits(code).json()).len(), 1);
    }
}

#[test]
fn a_refuted_finding_is_dropped_with_the_reason_after_the_editor_has_looked() {
    let model = model(json!([bug(json!({}))]), |call| {
        let callers =
            json!([{ "kind": "callers", "target": "total", "from_line": null, "to_line": null }]);
        match call.prompt.contains("total(2, 2)") {
            true => saying(
                json!({ "verdict": "refuted", "evidence": "Its one caller passes a rebate." }),
            )(call),
            false => answer(call, json!({ "lookups": callers })),
        }
    });
    let report = review(&model, "panel --format json").exits(0).json();
    assert_eq!(report["findings"], json!([]));
    assert_eq!(report["dropped"][0]["reason"], "refuted: Its one caller passes a rebate.");
    let asked = model.calls().into_iter().find(is_editors).unwrap().prompt;
    assert!(asked.contains("-2|    return price + tax") && !asked.contains("# Your subject"));
}

#[test]
fn one_cause_is_one_finding_with_its_other_places() {
    let elsewhere = finding(
        "cart.py",
        "total(2, 2)",
        json!({ "title": "The cart is undercharged", "class": "optional" }),
    );
    let model = model(json!([elsewhere, bug(json!({ "confidence": 55 }))]), |call| {
        Reply::json(rulings(&call.prompt, |candidate| match candidate.contains("undercharged") {
            true => json!({ "verdict": "duplicate", "same_as": 2 }),
            false => json!({}),
        }))
    });
    let report = review(&model, "review --format json").exits(1).json();
    assert_eq!(findings(&report), ["logic-error sum.py:2"]);
    assert_eq!(report["findings"][0]["locations"][1], json!({ "path": "cart.py", "line": 1 }));
    assert_eq!(model.calls().len(), 3);
}

#[test]
fn every_defect_is_shown_and_of_the_rest_only_the_best_few() {
    let remark = |(n, severity)| {
        bug(
            json!({ "class": "optional", "title": format!("Point {n}"), "fix": null, "severity": severity }),
        )
    };
    let severities = ["medium"; 4].into_iter().chain(["low"; 5]);
    let model = model(severities.enumerate().map(remark).collect(), |call| {
        let mut answer = rulings(
            &call.prompt,
            |it| json!({ "verdict": if it.contains("Point 8") { "trivial" } else { "confirmed" } }),
        );
        answer["rulings"].as_array_mut().unwrap().reverse();
        Reply::json(answer)
    });
    let report = review(&model, "review --format json").exits(0).json();
    let numbers = |list| {
        items(&report, list).map(|it| &it["title"].as_str().unwrap()[6..]).collect::<String>()
    };
    assert_eq!([numbers("findings"), numbers("folded"), numbers("dropped")], ["3210765", "84", ""]);
    assert!(review(&model, "review").stdout.contains("2 findings folded away"));
}

#[test]
fn the_editor_says_what_is_a_defect_and_what_few_authors_would_act_on_is_folded_unless_it_blocks() {
    let low = json!({ "class": "optional", "severity": "low" });
    for (reported, is_defect, would_act, shown) in [
        (&low, true, 33, 5),
        (&low, false, 33, 3),
        (&low, true, 32, 0),
        (&json!({ "class": "must" }), true, 0, 5),
    ] {
        let point = |n| {
            let mut point = bug(reported.clone());
            (point["title"], point["fix"]) =
                (format!("Point {n}").into(), format!("Do {n}.").into());
            point
        };
        let ruling = json!({ "is_defect": is_defect, "would_act": would_act });
        let model = model((0..5).map(point).collect(), saying(ruling));
        let report = review(&model, "review --format json").json();
        assert_eq!(["findings", "folded"].map(|it| items(&report, it).count()), [shown, 5 - shown]);
    }
}

#[test]
fn the_remark_on_size_gives_way_to_more_findings_than_there_may_be_suggestions() {
    let code: String = (0..500).map(|n| format!("x{n} = {n}\n")).collect();
    for (count, list) in [(3, "findings"), (4, "folded")] {
        let point = |n| {
            let own = json!({ "title": format!("Point {n}"), "fix": format!("Do {n}.") });
            finding("big.py", &format!("x{n}00 = {n}00"), own)
        };
        let model = model_finding((1..=count).map(point).collect());
        let repo = Repo::with_change(&[], &[("big.py", &code)]);
        let report = repo.report(&format!("review {}", model_flags(&model)));
        assert!(items(&report, list).any(|it| it["rule"] == "change-too-large"), "{list}");
        assert_eq!(report["discipline"]["size"]["source"], 500);
    }
}

#[test]
fn of_a_larger_change_the_editor_gets_the_code_around_the_candidates() {
    let code: String =
        (0..300).map(|n| format!("total_of_the_order_{n} = price_{n} - tax\n")).collect();
    let model = model_finding(vec![finding("big.py", "price_100 - tax", json!({}))]);
    Repo::with_change(&[], &[("big.py", &code)]).report(&format!("review {}", model_flags(&model)));
    let editor = model.calls().into_iter().find(is_editors).unwrap();
    let shown = (0..300).filter(|n| editor.prompt.contains(&format!("order_{n} =")));
    assert!(shown.eq(92..=108));
}

#[test]
fn an_old_problem_is_marked_and_blocks_only_if_the_editor_lays_it_on_the_change() {
    let old = json!([bug(json!({ "pre_existing": true }))]);
    review(&model(old.clone(), saying(json!({}))), "review").exits(1);
    let text = review(&model(old, |call| Reply::json(call.empty())), "review").exits(0).stdout;
    assert!(
        text.contains("Optional:") && text.contains("sum.py:2 (there before this change)"),
        "{text}"
    );
}

#[test]
fn a_reader_that_only_asks_for_more_has_not_found_nothing() {
    let model = ScriptedModel::start(|call| {
        let mut answer = call.empty();
        answer["lookups"] = json!([{ "kind": "read", "target": "cart.py" }]);
        Reply::json(answer)
    });
    assert!(
        review(&model, "review --format json").exits(3).stdout.contains("still looking things up")
    );
}

#[test]
fn a_must_outlives_a_push_to_another_file_though_it_was_a_double_or_is_said_again_mildly() {
    let model = ScriptedModel::start(|call| {
        let mild = bug(json!({ "class": "optional", "title": "A sign to think about" }));
        match is_editors(call) {
            true => {
                Reply::json(rulings(&call.prompt, |candidate| match candidate.contains("Must") {
                    true => json!({ "verdict": "duplicate", "same_as": 1 }),
                    false => json!({}),
                }))
            }
            false if is_for(call, "bugs") => answer(call, json!({ "findings": [mild] })),
            false if call.prompt.contains(LINE) => {
                answer(call, json!({ "findings": [bug(json!({}))] }))
            }
            false => answer(call, json!({})),
        }
    });
    let (repo, args) =
        (shop(), format!("review --only bugs --fail-on must {}", model_flags(&model)));
    let is_whole = || {
        model.calls().into_iter().rfind(|call| is_for(call, "bugs")).unwrap().prompt.contains(LINE)
    };
    repo.run(&args).exits(1);
    repo.commit("Add two", &[("a.py", "a = 1\n"), ("b.py", "b = 1\n")]);
    repo.run(&args).exits(1);
    assert!(!is_whole());
    repo.git(&["rm", "--quiet", "a.py"]);
    repo.commit("Take one back", &[("b.py", "b = 2\n")]);
    repo.run(&args).exits(1);
    assert!(is_whole());
}

#[test]
fn the_editor_cannot_hide_a_secret() {
    let repo =
        Repo::with_change(&[], &[("sum.py", LINE), ("db.py", "password = 'hunter2hunter'\n")]);
    let secret = finding("db.py", "password = ", json!({ "rule": "hard-coded-credential" }));
    for said in [
        json!({ "verdict": "duplicate", "same_as": 1 }),
        json!({ "verdict": "refuted", "evidence": "No." }),
    ] {
        let model = model(json!([bug(json!({})), secret]), move |call| {
            Reply::json(rulings(&call.prompt, |it| {
                if it.contains("credential") { said.clone() } else { json!({}) }
            }))
        });
        let report = repo.report(&format!("review --only bugs,secrets {}", model_flags(&model)));
        assert_eq!(findings(&report), ["hard-coded-credential db.py:1", "logic-error sum.py:1"]);
    }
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
    let model = model(json!([bug(json!({ "also": also }))]), saying(json!({})));
    assert_eq!(
        review(&model, "review --format json").json()["findings"][0]["locations"],
        json!([{ "path": "sum.py", "line": 2 }, { "path": "cart.py", "line": 1 }])
    );
}

use serde_json::{Value, json};
use testkit::Repo;

use crate::support::{
    Peerage, finding, findings, is_for, items, model_finding, model_flags, paths, token,
};

const PATH: &str = "src/my café.py";
const OLD: &str = "import os\n";
const NEW: &str = "import os\nimport sys\ndef total(prices):\n    net = sum(prices)\n    # Rounded\n    \
                   tax = net / 5\n    gross = net - tax\n    return gross\n";

fn repo() -> Repo {
    let test = ("test_a.py", "def test_a(): pass\n");
    Repo::with_change(&[(PATH, OLD), ("other.py", OLD)], &[(PATH, NEW), test])
}

/// A warning about `line`, with `changes` laid over it.
fn result(rule: &str, address: Value, line: usize, changes: Value) -> Value {
    let place = json!({ "artifactLocation": address, "region": { "startLine": line } });
    let mut result = json!({
        "ruleId": rule, "message": { "text": "It is unused." },
        "locations": [{ "physicalLocation": place }],
    });
    result.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    result
}

fn on_line(rule: &str, line: usize, changes: Value) -> Value {
    result(rule, json!({ "uri": PATH }), line, changes)
}

fn write_sarif(repo: &Repo, results: &[Value]) {
    let rule = json!({
        "id": "R0", "helpUri": "https://example.com/R0", "defaultConfiguration": { "level": "error" },
        "messageStrings": { "default": { "text": "{0} is {{not}} like [this](1)." } },
    });
    let run = json!({
        "tool": { "driver": { "name": "Some Lint", "rules": [rule] } },
        "originalUriBaseIds": { "SRC": { "uri": "src/", "uriBaseId": "TOP" }, "TOP": { "uri": "file:///ci/" } },
        "artifacts": [{ "location": { "uri": PATH } }],
        "results": results,
    });
    repo.write("lint.sarif", json!({ "version": "2.1.0", "runs": [run] }).to_string());
}

fn said(report: &Value) -> String {
    let facts = items(report, "facts").map(|fact| &fact["text"]).chain(items(report, "obstacles"));
    facts.map(|text| format!("{}\n", text.as_str().unwrap())).collect()
}

#[test]
fn every_way_to_name_a_file_finds_it() {
    let repo = repo();
    for address in [
        json!({ "uri": "./src/my%20caf%C3%A9.py" }),
        json!({ "uri": repo.path().join(PATH) }),
        json!({ "uri": "file:///home/runner/work/src/my%20caf%C3%A9.py" }),
        json!({ "uri": "file:///D%3A/a/src/my café.py" }),
        json!({ "uri": r"D:\a\src\my café.py" }),
        json!({ "uri": "my café.py", "uriBaseId": "SRC" }),
        json!({ "uri": PATH, "uriBaseId": "%SRCROOT%" }),
        json!({ "index": 0 }),
    ] {
        write_sarif(&repo, &[result("R1", address.clone(), 2, json!({}))]);
        let report = repo.report("panel --only bugs --sarif lint.sarif");
        assert_eq!(findings(&report), [format!("some-lint/R1 {PATH}:2")], "{address}");
    }
}

#[test]
fn only_what_stands_on_changed_lines_comes_in_and_it_is_data() {
    let repo = repo();
    let hostile = format!("@everyone \u{1b}[2J{} {}", "x".repeat(100), token());
    let template = json!({ "id": "default", "arguments": ["`net`"] });
    write_sarif(
        &repo,
        &[
            on_line("", 4, json!({ "ruleId": null, "ruleIndex": 0, "message": template })),
            on_line("note", 2, json!({ "level": "note", "message": { "text": hostile } })),
            on_line("contested", 6, json!({ "suppressions": [{ "status": "rejected" }] })),
            on_line("old-line", 1, json!({})),
            result("old-file", json!({ "uri": "other.py" }), 1, json!({})),
            on_line("suppressed", 2, json!({ "suppressions": [{ "kind": "inSource" }] })),
            on_line("known", 2, json!({ "baselineState": "unchanged" })),
            on_line("fine", 2, json!({ "kind": "pass" })),
        ],
    );
    let command = "review --only bugs --sarif lint.sarif --sarif lint.sarif";
    let report = repo.report(command);
    let shown = items(&report, "findings").map(|it| format!("{} {}", it["rule"], it["class"]));
    assert_eq!(
        shown.collect::<Vec<_>>().join(", ").replace('"', ""),
        "some-lint/R0 must, some-lint/note optional, some-lint/contested optional"
    );
    assert_eq!(report["findings"][0]["title"], "`net` is {not} like this");
    assert_eq!(report["findings"][0]["citation"], "https://example.com/R0");
    assert_eq!(said(&report), "`some-lint`, results on changed lines: 3 of 5\n");
    for format in ["text", "markdown", "json", "sarif"] {
        let text = repo.run(&format!("{command} --format {format} --fail-on must")).exits(1).stdout;
        assert!(!text.contains('\u{1b}') && !text.contains(&token()[..12]), "{text}");
        assert!(format != "markdown" || !text.contains("@everyone"), "{text}");
    }
}

#[test]
fn settings_can_ignore_a_linters_rule() {
    let settings = (".peerage.toml", "ignore.rules = ['some-lint/R1']\n");
    let repo = Repo::with_change(&[settings], &[(PATH, NEW)]);
    write_sarif(&repo, &[on_line("R1", 1, json!({})), on_line("R2", 1, json!({}))]);
    let report = repo.report("review --only bugs --sarif lint.sarif");
    assert_eq!(findings(&report), [format!("some-lint/R2 {PATH}:1")]);
}

#[test]
fn a_point_that_we_make_too_is_said_once_at_the_stricter_class() {
    let repo = repo();
    let message = json!({ "message": { "text": "The total subtracts where it should add" } });
    write_sarif(&repo, &[on_line("sign", 7, message), on_line("style", 7, json!({}))]);
    let model = model_finding(vec![finding(PATH, "gross = net - tax", json!({}))]);
    let report =
        repo.report(&format!("review --only bugs --sarif lint.sarif {}", model_flags(&model)));
    assert_eq!(
        findings(&report),
        [format!("logic-error {PATH}:7"), format!("some-lint/style {PATH}:7")]
    );
    assert_eq!(report["findings"][0]["class"], "must");
    assert!(report["findings"][0]["body"].as_str().unwrap().ends_with("by `some-lint/sign`."));
}

#[test]
fn lines_that_no_test_ran_are_a_fact_a_lead_and_a_finding() {
    let repo = repo();
    let counts = [(1, 1), (2, 1), (3, 1), (4, 0), (6, 0), (7, 0), (8, 0)];
    let lcov = counts.map(|(line, hits)| format!("DA:{line},{hits}\r\n")).concat();
    repo.write("lcov.info", format!("\u{feff}TN:\r\nSF:{PATH}\r\n{lcov}end_of_record\r\n"));
    let lines =
        counts.map(|(line, hits)| format!("<line number='{line}' hits='{hits}'/>")).concat();
    repo.write("coverage.xml", format!(
        "<?xml version='1.0'?><!DOCTYPE coverage SYSTEM 'coverage-04.dtd'><coverage>\
         <sources><source>/ci/lib</source><source>/ci/src</source></sources><packages><package><classes>\
         <class filename='my café.py'><lines>{lines}</lines></class></classes></package></packages></coverage>"
    ));
    assert!(findings(&repo.report("review main...HEAD --only tests")).is_empty());
    for file in ["lcov.info", "coverage.xml"] {
        let report = repo.report(&format!("review main...HEAD --only tests --coverage {file}"));
        assert_eq!(findings(&report), [format!("untested-function {PATH}:3")]);
        assert_eq!(
            said(&report),
            format!(
                "tests ran 2 of the 6 changed lines that can run\nno test ran `{PATH}` (4-8)\n"
            )
        );
    }

    repo.write("more.info", format!("SF:{PATH}\nDA:4,3\nDA:6,1\nend_of_record\n"));
    let model = model_finding(Vec::new());
    let flags = format!("--coverage lcov.info --coverage more.info {}", model_flags(&model));
    assert!(findings(&repo.report(&format!("panel main...HEAD --only tests {flags}"))).is_empty());
    let is_told = |call: &_| {
        is_for(call, "tests") && call.prompt.contains("no test ran the changed lines 7-8.")
    };
    assert!(model.calls().iter().any(is_told));
}

#[test]
fn a_function_that_older_tests_run_is_not_untested() {
    let repo = Repo::with_change(&[(PATH, OLD)], &[(PATH, NEW)]);
    assert_eq!(findings(&repo.report("review --only tests")).len(), 1);
    repo.write("lcov.info", format!("SF:{PATH}\nDA:4,1\nend_of_record\n"));
    let report = repo.report("review --only tests --coverage lcov.info");
    assert_eq!((paths(&report), findings(&report).len()), (vec![PATH], 0));
}

#[test]
fn a_report_that_is_of_no_use_says_so() {
    let repo = repo();
    for (flag, content, advice) in [
        ("sarif", "", "is not SARIF"),
        ("sarif", r#"{"runs": [{"tool": {}}]}"#, "runs[0].tool"),
        ("coverage", "mode: set\n", "no `SF:` record"),
        ("coverage", "SF:a.py\nDA:1,1\n", "cut off"),
        ("coverage", "SF:a.py\nDA:one\nend_of_record\n", "line 2"),
        ("coverage", "<coverage><project/></coverage>", "no `<packages>`"),
    ] {
        repo.write("report", content);
        repo.run(&format!("review --{flag} report")).fails(2, advice);
    }
    write_sarif(&repo, &[on_line("R1", 2, json!({ "level": "fatal" }))]);
    repo.run("review --sarif lint.sarif").fails(2, "results[0].level");
    repo.run("review --coverage absent").fails(2, "check the path after --coverage");

    let unfinished = r#"{"runs": [{"tool": {"driver": {"name": "a"}}}]}"#;
    let stale = format!("SF:{PATH}\nDA:90,1\nend_of_record\n");
    for (flag, content, note) in [
        ("sarif", unfinished, "the tool did not finish"),
        (
            "coverage",
            "SF:other.py\nDA:1,1\nend_of_record\n",
            "matches no changed file: it covers only",
        ),
        ("coverage", "SF:dist/a.js\nDA:1,1\nend_of_record\n", "such as `dist/a.js`"),
        ("coverage", &stale, "a longer version"),
    ] {
        repo.write("report", content);
        let said = said(&repo.report(&format!("review main...HEAD --{flag} report")));
        assert!(said.contains(note), "{said}");
    }
    write_sarif(&repo, &[result("R1", json!({ "uri": "dist/a.js" }), 1, json!({}))]);
    assert!(
        said(&repo.report("review main...HEAD --sarif lint.sarif")).contains("such as `dist/a.js`")
    );
}

#[test]
fn reports_are_no_part_of_a_local_change() {
    let repo = repo();
    repo.write("other.py", NEW);
    write_sarif(&repo, &[]);
    repo.write("lcov.info", "SF:other.py\nend_of_record\n");
    let report = repo.report("-C src review --local --sarif ../lint.sarif --coverage ../lcov.info");
    assert_eq!(paths(&report), ["other.py"]);
}

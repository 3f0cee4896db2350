//! Exact fixes are shown, and written only to files that are as they were reviewed.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};
use testkit::{Pty, Repo, ScriptedModel};

use crate::support::*;

const CODE: &str = "def add(a, b):\n    return a - b\n";

fn fix(rule: &str, replacement: &str) -> Value {
    finding("sum.py", "return a - b", json!({ "rule": rule, "replacement": replacement }))
}

fn model() -> ScriptedModel {
    model_finding(vec![fix("logic-error", "    return a + b")])
}

fn uncommitted(content: impl AsRef<[u8]>) -> Repo {
    let repo = Repo::new();
    repo.commit("Start", &[]);
    repo.write("sum.py", content);
    repo
}

fn review(repo: &Repo, model: &ScriptedModel, flags: &str) -> Command {
    repo.peerage(&format!("review --only bugs {flags} {}", model_flags(model)))
}

fn content(repo: &Repo) -> String {
    fs::read_to_string(repo.path().join("sum.py")).unwrap()
}

#[test]
fn nothing_is_written_without_a_yes() {
    let (repo, model) = (uncommitted(CODE), model());
    Ran::of(&mut review(&repo, &model, "")).exits(0);
    for (answer, expected) in [("", CODE), ("y", &CODE.replace('-', "+"))] {
        let mut pty = Pty::spawn(review(&repo, &model, ""));
        let shown = pty.expect("Apply 1 fix? (yes/no) [no]");
        assert!(shown.contains("2 -     return a - b\n    2 +     return a + b"), "{shown}");
        pty.send(answer);
        assert_eq!((pty.finish().0, &*content(&repo)), (0, expected));
    }
}

#[test]
fn the_flag_keeps_the_files_form_and_mode_and_stdout_clean() {
    let saved = format!("\u{feff}{}", CODE.trim_end().replace('\n', "\r\n"));
    let repo = uncommitted(&saved);
    let file = repo.path().join("sum.py");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o754)).unwrap();
    let ran = Ran::of(&mut review(&repo, &model(), "--apply-fixes --format json")).exits(0);
    assert_eq!(findings(&ran.json()), ["logic-error sum.py:2"]);
    assert_eq!(content(&repo), saved.replace('-', "+"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o754);
}

#[test]
fn a_file_edited_while_the_question_is_open_is_left_alone() {
    let (repo, model) = (uncommitted(CODE), model());
    let mut pty = Pty::spawn(review(&repo, &model, ""));
    pty.expect("Apply 1 fix?");
    repo.write("sum.py", "mine = 1\n");
    pty.send("yes");
    pty.expect("sum.py was not fixed: the file is not as it was reviewed");
    assert_eq!((pty.finish().0, &*content(&repo)), (3, "mine = 1\n"));
}

#[test]
fn a_branch_is_fixed_only_while_the_work_tree_matches_it() {
    let (repo, model) = (Repo::with_change(&[], &[("sum.py", CODE)]), model());
    let apply = || Ran::of(&mut review(&repo, &model, "main...topic --apply-fixes"));
    apply().fails(0, "Applied 1 fix to sum.py");
    apply().fails(0, "not as it was reviewed");
    assert_eq!(content(&repo), CODE.replace('-', "+"));
}

#[test]
fn a_fix_that_cannot_be_applied_says_why() {
    let apply = |repo: &Repo, model| Ran::of(&mut review(repo, &model, "--apply-fixes"));
    let latin = [CODE.as_bytes(), b"# caf\xe9\n"].concat();
    let repo = uncommitted(&latin);
    apply(&repo, model()).fails(0, "not UTF-8");
    assert_eq!(fs::read(repo.path().join("sum.py")).unwrap(), latin);

    let repo = uncommitted(CODE);
    apply(&repo, model_finding(vec![fix("logic-error", "    return (a")])).exits(0);
    assert_eq!(content(&repo), CODE);

    let mut other = fix("null-access", "    return a - (b or 0)");
    (other["title"], other["body"]) = (json!("None is possible"), json!("Callers pass nothing."));
    (other["fix"], other["class"]) = (json!("Default it."), json!("optional"));
    apply(&repo, model_finding(vec![fix("logic-error", "    return a + b"), other]))
        .fails(0, "overlaps another fix");
    assert_eq!(content(&repo), CODE.replace('-', "+"));
}

/// What `--apply-fixes` makes of a file, and how many fixes the JSON offers.
fn applied(path: &str, before: &str, fixes: &[(&str, &str)]) -> (String, usize) {
    let repo = Repo::new();
    repo.commit("Start", &[]);
    repo.write(path, before);
    repo.git(&["add", "--all"]);
    let about = |((quote, code), rule): (&(&str, &str), &str)| {
        let words = json!({ "rule": rule, "title": rule, "body": quote, "replacement": code });
        finding(path, quote, words)
    };
    let model = model_finding(fixes.iter().zip(["logic-error", "type-error"]).map(about).collect());
    let report = Ran::of(&mut review(&repo, &model, "--apply-fixes --format json")).exits(0).json();
    assert_eq!(items(&report, "findings").count(), fixes.len(), "{report:#}");
    let offered = items(&report, "findings").filter(|it| it["suggestion"].is_string()).count();
    (fs::read_to_string(repo.path().join(path)).unwrap(), offered)
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn what_is_not_plainly_code_is_neither_applied_nor_offered() {
    let kotlin = "fun add(a: Int, b: Int): Int {\n    return a - b\n}\n";
    for (path, before) in [("sum.py", CODE), ("Sum.kt", kotlin)] {
        for code in [
            "```\n    return a + b\n```",
            "+2|    return a + b",
            "N/A",
            "null",
            "None",
            "Use addition instead",
            "-    return a - b\n+    return a + b",
            "    return a + b\n    // ... rest unchanged",
            "    return (a + b",
            &before.replace('-', "+"),
        ] {
            let result = applied(path, before, &[("return a - b", code)]);
            assert_eq!(result, (before.to_owned(), 0), "{code}");
        }
    }
    let yaml = "server:\n  timeout: 5\n";
    assert_eq!(applied("a.yml", yaml, &[("timeout: 5", "  timeout: [30")]), (yaml.to_owned(), 0));
}

#[test]
fn what_only_looks_like_residue_is_applied() {
    let fenced = "Run this:\n\n```sh\nmake test\n```";
    let result = applied("use.md", "Run the tests.\n", &[("Run the tests.", fenced)]);
    assert_eq!(result, (format!("{fenced}\n"), 1));
    let result = applied("a.json", "[\n  \"unknown\"\n]\n", &[("\"unknown\"", "null")]);
    assert_eq!(result, ("[\n  null\n]\n".to_owned(), 1));
}

#[test]
fn of_two_fixes_that_break_the_file_together_one_is_taken() {
    let before = format!("host = 1\n{}port = 2\n", "\n".repeat(20));
    let fixes = [("host = 1", "host = 1\nretries = 3"), ("port = 2", "port = 2\nretries = 4")];
    let (after, offered) = applied("a.toml", &before, &fixes);
    assert_eq!((after.matches("retries").count(), offered), (1, 1));
}

#[test]
fn a_teams_own_fix_is_judged_too() {
    for (fix, offered) in [("log($A)", json!("log(1)")), ("log($A", Value::Null)] {
        let rule =
            format!("id: no-print\nlanguage: python\nrule: {{ pattern: print($A) }}\nfix: {fix}");
        let repo = Repo::with_change(&[(".peerage/rules/a.yml", &rule)], &[("a.py", "print(1)\n")]);
        let report = repo.report("review main...topic --only rules");
        assert_eq!(findings(&report), ["no-print a.py:1"]);
        assert_eq!(report["findings"][0]["suggestion"], offered);
    }
}

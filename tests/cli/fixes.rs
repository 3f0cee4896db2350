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

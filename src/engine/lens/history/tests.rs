use testkit::Repo;

use super::*;
use crate::checks::testing::Case;

const QUIET: &str = "skipped: nothing in the recent history of these files is notable";

/// `main` with a fix on line 2 of `a.py`, made on `date`.
fn with_fix(subject: &str, date: &str) -> Repo {
    let repo = Repo::new();
    repo.commit("Fix up a first version", &[("a.py", "one\ntwo\nthree\n")]);
    repo.write("a.py", "one\nguard\nthree\n");
    let mut commit = repo.command("git");
    commit.args(["commit", "--quiet", "--all", "-m", subject]).env("GIT_COMMITTER_DATE", date);
    assert!(commit.status().unwrap().success());
    repo.commit("Carry on", &[]);
    repo
}

fn changed(repo: Repo, text: &str) -> String {
    repo.git(&["checkout", "--quiet", "-b", "topic"]);
    repo.commit("Simplify", &[("a.py", text)]);
    Case::of(repo).assigned(&LENS)
}

#[test]
fn rewriting_the_lines_of_a_recent_fix_is_a_lead() {
    let (recent, old) = ("2025-12-01T00:00:00Z", "2025-09-01T00:00:00Z");
    let repo = with_fix("Fix a crash on empty input", recent);
    repo.git(&["config", "blame.ignoreRevsFile", "missing"]);
    assert_eq!(
        changed(repo, "one\nthree\n"),
        "files: a.py\n`a.py` rewrites old lines 2, last changed by “Fix a crash on empty input”."
    );
    assert_eq!(changed(with_fix("Fix a crash", recent), "1\nguard\nthree\n"), QUIET);
    assert_eq!(changed(with_fix("Fix a crash", old), "one\nthree\n"), QUIET);
    assert_eq!(changed(with_fix("Fix a typo", recent), "one\nthree\n"), QUIET);
}

#[test]
fn reverts_churn_and_companions_are_leads() {
    let repo = Repo::new();
    repo.commit("Start", &[("a.py", "")]);
    for step in 1..=9 {
        let text = step.to_string();
        repo.commit(&format!("Step {step}"), &[("a.py", &text), ("schema.json", &text)]);
    }
    repo.commit("Revert \"Step 9\"", &[("a.py", "8")]);
    insta::assert_snapshot!(changed(repo, "9"), @r#"
    files: a.py
    `a.py` lately had a change taken back: “Revert "Step 9"”.
    `a.py` has 10 recent commits, last “Revert "Step 9"”, “Step 9”, “Step 8”, “Step 7”, “Step 6”, “Step 5”.
    `a.py` usually changes with `schema.json`, but not this time.
    "#);
}

#[test]
fn a_stack_is_a_fact_and_the_baseline() {
    let repo = Repo::with_change(&[("a.py", "1")], &[("b.py", "1")]);
    repo.commit("Fix the port", &[("a.py", "2")]);
    repo.git(&["checkout", "--quiet", "-b", "next"]);
    repo.commit("Use the port", &[("a.py", "3")]);
    let case = Case::against(repo, "topic");
    insta::assert_snapshot!([case.checked(&CHECK), case.assigned(&LENS)].join("\n"), @r"
    Stack: Stacked on `topic`, which is 2 commits ahead of `main`. Only what comes after that was reviewed.
    files: a.py
    The change is stacked on these, oldest first:
    - “Adjust the behaviour”: `b.py`
    - “Fix the port”: `a.py`
    ");
    assert_eq!(
        Case::new(&[], &[("a.py", "1")]).checked(&CHECK),
        "skipped: the change is not stacked"
    );
}

#[test]
fn the_edge_of_a_shallow_clone_is_credited_with_nothing() {
    let repo = with_fix("Fix a crash", "2025-12-01T00:00:00Z");
    repo.write(".git/shallow", repo.git(&["rev-parse", "HEAD~"]) + "\n");
    assert_eq!(changed(repo, "1\n2\n3\n"), QUIET);
}

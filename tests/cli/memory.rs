//! Rules are saved, listed and forgotten, and change the next review.

use std::fs;
use std::path::PathBuf;

use testkit::{Repo, write};

use crate::support::*;

fn add(repo: &Repo, text: &str, flags: &str) -> Ran {
    Ran::of(repo.peerage(&format!("memory add {flags}")).arg(text))
}

/// `scope name` for each rule.
fn listed(repo: &Repo) -> Vec<String> {
    let line = |rule: &serde_json::Value| format!("{} {}", rule["scope"], rule["name"]);
    items(&repo.report("memory"), "rules").map(|rule| line(rule).replace('"', "")).collect()
}

fn claude_folder(repo: &Repo) -> PathBuf {
    let name = repo.path().canonicalize().unwrap().to_string_lossy().replace('/', "-");
    repo.home().join(".claude/projects").join(name).join("memory")
}

#[test]
fn a_rule_reaches_the_model_until_it_is_forgotten() {
    let (repo, model) = (Repo::with_change(&[], &[("a.py", "a = now()\n")]), model_finding(vec![]));
    let lenses_told = || {
        let asked = model.calls().len();
        repo.run(&format!("review --force --only rules,bugs {}", model_flags(&model))).exits(0);
        model.calls()[asked..].iter().filter(|call| call.prompt.contains("in UTC")).count()
    };
    assert!(repo.run("memory").exits(0).stdout.starts_with("No rules yet"));
    add(&repo, "Store times in UTC.", "--why Zones").exits(0);
    assert!(repo.run("memory").stdout.contains("- store-times-in-utc: Store times in UTC."));
    assert_eq!(lenses_told(), 1);
    repo.run("memory forget store-times-in-utc").exits(0);
    assert_eq!(lenses_told(), 0);
    repo.run("memory forget store-times-in-utc").fails(2, "`peerage memory` lists the names");
    add(&repo, " ?! ", "").fails(2, "has no words");
}

#[test]
fn nothing_else_in_a_claude_folder_is_touched() {
    let repo = Repo::new();
    let (folder, index) = (claude_folder(&repo), "\u{feff}# Notes\r\n- [Plan](plan.md) — May\r\n");
    write(&folder.join("MEMORY.md"), index);
    write(&folder.join("plan.md"), "---\nname: plan\ntype: project\n---\nShips in May.\n");
    add(&repo, &format!("Never use {}", token()), "").exits(0);
    let saved = fs::read_to_string(folder.join("MEMORY.md")).unwrap();
    assert!(saved.starts_with(index) && saved.ends_with("\r\n") && !saved.contains(&token()));

    repo.run("memory forget plan").exits(2);
    repo.run(&listed(&repo)[0].replace("own", "memory forget")).exits(0);
    assert_eq!(fs::read_to_string(folder.join("MEMORY.md")).unwrap(), index);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn a_clash_shows_the_difference_and_is_settled_by_a_flag_or_an_answer() {
    let repo = Repo::new();
    let text = || fs::read_to_string(repo.path().join(".peerage/memory/feedback_utc.md")).unwrap();
    add(&repo, "UTC", "--team --why First").exits(0);
    add(&repo, "UTC", "--team --why First").exits(0);
    add(&repo, "UTC", "--team --why Second").fails(2, "--on-collision");
    add(&repo, "UTC", "--team --why Second --on-collision skip").exits(0);

    let mut pty = testkit::Pty::spawn(repo.peerage("memory add UTC --team --why Third"));
    let shown = pty.expect("(replace/append/skip) [skip]");
    assert!(shown.contains("- **Why:** First") && shown.contains("+ **Why:** Third"), "{shown}");
    pty.send("a");
    assert_eq!(pty.finish().0, 0);
    insta::assert_snapshot!(text(), @r#"
    ---
    name: utc
    description: "UTC"
    metadata:
      type: feedback
      version: 1
    ---

    UTC

    **Why:** First

    ---

    UTC

    **Why:** Third
    "#);
    add(&repo, "UTC", "--team --why Fourth --on-collision replace").exits(0);
    assert!(!text().contains("First"));
    assert_eq!(listed(&repo), ["team utc"]);

    repo.write(".peerage/memory/feedback_utc.md", text().replace("version: 1", "version: 2"));
    add(&repo, "UTC", "--team --on-collision replace").fails(2, "a newer peerage");
}

#[cfg(unix)]
#[test]
fn the_teams_folder_is_not_written_through_a_link() {
    let repo = Repo::new();
    std::os::unix::fs::symlink(repo.home(), repo.path().join(".peerage")).unwrap();
    add(&repo, "UTC", "--team").fails(2, "symbolic link");
    assert!(!repo.home().join("memory").exists());
}

#[test]
fn a_lesson_reaches_only_the_lens_that_has_its_rule() {
    let (repo, model) = (Repo::with_change(&[], &[("a.py", "a = 1\n")]), model_finding(vec![]));
    let name = repo.path().canonicalize().unwrap().to_string_lossy().replace(['/', '.', '_'], "-");
    let folder = repo.home().join(".claude/projects").join(name).join("memory");
    write(&folder.join("MEMORY.md"), "- [A](a.md)");
    write(&folder.join("a.md"), "---\ntype: feedback\nrule: logic-error\n---\nSpare the totals.");
    repo.run(&format!("review {}", model_flags(&model))).exits(0);
    let mut told = model.calls();
    told.retain(|call| own_part(call).contains("Spare the totals."));
    assert!(matches!(&told[..], [call] if is_for(call, "bugs")));
}

#[test]
fn a_lesson_quiets_a_check_but_never_a_secret() {
    let repo = Repo::with_change(&[], &[("a.py", &leak())]);
    let review = "review --only secrets,description --description wip";
    let before = repo.report(review);
    assert_eq!(findings(&before).len(), 2);
    let folder = claude_folder(&repo);
    write(&folder.join("MEMORY.md"), "- [A](0.md)\n- [B](1.md)");
    for (n, finding) in items(&before, "findings").enumerate() {
        let path = finding["path"].as_str().unwrap_or_default();
        let front =
            format!("type: feedback\nrule: {}\npath: {path}\neffect: drop", finding["rule"]);
        write(&folder.join(format!("{n}.md")), format!("---\n{front}\n---\nQuiet."));
    }
    let after = repo.report(review);
    assert!(matches!(&findings(&after)[..], [secret] if secret.ends_with("a.py:1")));
    assert_eq!(after["dropped"][0]["reason"], "the memory rule `1` says not to report it");
}

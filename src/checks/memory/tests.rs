use std::fs;
use std::path::Path;

use itertools::Itertools;
use testkit::Repo;

use super::entry::INDEX;
use super::*;
use crate::finding::{Class, Rule};
use crate::repo::git::{Git, Tree};
use crate::report::{Correction, ReviewerCorrection};

fn entry(name: &str, kind: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: Note: it\nmetadata:\n  type: {kind}\n---\n\n{body}\n")
}

fn folder_of(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn worded(memory: &Memory) -> String {
    let entries = memory.entries.iter().map(|e| format!("{:?} {}: {}", e.kind, e.name, e.body));
    entries.chain(memory.obstacles.iter().map(ToString::to_string)).join("\n")
}

#[test]
fn claude_codes_folder_is_used_only_where_it_has_an_index() {
    let home = folder_of(&[(".claude/projects/-src-shop/memory/MEMORY.md", "")]);
    let folder =
        |path| Memory::folder(Some(home.path()), Path::new("/data"), path, Some(Path::new(path)));
    assert_eq!(folder("/src/shop"), home.path().join(".claude/projects/-src-shop/memory"));
    assert!(folder("/a/b/c").starts_with("/data/memory"));
    assert_ne!(folder("/a/b/c"), folder("/a-b/c"));
}

#[test]
fn only_linked_feedback_and_user_entries_are_loaded_however_they_were_saved() {
    let files = [
        (INDEX, "- [A](a.md) — x\n- [B](./b.md)\n- [C](c.md)\n- [Web](https://a.example/d.md)\n"),
        ("a.md", &entry("no-flags", "feedback", "No flags.\n\n---\n**Why:** they spread.")),
        ("b.md", "---\nmetadata: { type: \"user\" }\n---\nKnows Go well."),
        ("c.md", &entry("deadline", "project", "Ships in May.")),
        ("unlinked.md", &entry("other", "feedback", "Unlinked.")),
    ];
    let windows = files.map(|(_, text)| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let windows: Vec<_> = files.iter().zip(&windows).map(|(f, text)| (f.0, &**text)).collect();
    for files in [&files[..], &windows] {
        assert_eq!(
            worded(&Memory::load(folder_of(files).path(), &Tree::Empty)),
            "Feedback no-flags: No flags.\n\n---\n**Why:** they spread.\nUser b: Knows Go well."
        );
    }
}

#[cfg(unix)]
#[test]
fn what_cannot_be_used_is_an_obstacle() {
    let root = folder_of(&[
        ("memory/MEMORY.md", "[a](gone.md) [b](plain.md) [c](link.md) [d](../outside.md)"),
        ("memory/plain.md", "No front matter."),
        ("outside.md", &entry("outside", "feedback", "Outside.")),
    ]);
    let folder = root.path().join("memory");
    std::os::unix::fs::symlink("../outside.md", folder.join("link.md")).unwrap();
    insta::assert_snapshot!(worded(&Memory::load(&folder, &Tree::Empty)), @r"
    `gone.md` in your memory was not used: it is missing or unreadable; restore it, or take it out of MEMORY.md
    `plain.md` in your memory was not used: its front matter gives no type; add `type: feedback` under `metadata`
    `link.md` in your memory was not used: it is missing or unreadable; restore it, or take it out of MEMORY.md
    `../outside.md` in your memory was not used: it lies outside the memory folder; move it there
    ");
}

#[test]
fn the_teams_rules_come_from_the_policy_and_not_from_the_change() {
    let (index, rule) = (".peerage/memory/MEMORY.md", ".peerage/memory/a.md");
    let repo = Repo::with_change(
        &[(index, "- [A](a.md)"), (rule, &entry("utc", "feedback", "Store UTC."))],
        &[(rule, &entry("utc", "feedback", "Anything goes."))],
    );
    let git = Git::open(&repo.path()).unwrap();
    let memory = Memory::load(&repo.home(), &Tree::at(&git, git.resolve("main").as_ref()));
    assert_eq!(worded(&memory), "Feedback utc: Store UTC.");
}

static CHECK: Rule = Rule::check("loose-pin", Class::Must, "");
static JUDGED: Rule = Rule::model("logic-error", Class::Must, "");

fn lesson(rule: &Rule, path: &str, correction: Correction) -> Option<Lesson> {
    let (finding, title, body) = ("id".into(), "It is loose".into(), "Pin it.".into());
    let path = Some(path.to_owned());
    Lesson::learnt(
        &ReviewerCorrection { finding, rule: rule.id.to_string(), path, title, body, correction },
        rule,
    )
}

#[test]
fn a_saved_correction_of_a_check_is_made_again_on_that_file_alone() {
    let path = "odd: \"name\".yml";
    let corrected = |correction, at| {
        let (folder, lesson) = (folder_of(&[]), lesson(&CHECK, path, correction).unwrap());
        Folder::own(folder.path()).save(&lesson).unwrap();
        let finding = CHECK.finding("It is loose", "Pin it.").at(at, 1);
        let corrected = Memory::load(folder.path(), &Tree::Empty).correct(finding);
        corrected.ok().map(|finding| format!("{:?}: {}", finding.class, finding.body))
    };
    assert_eq!(corrected(Correction::Dropped, path), None);
    assert_eq!(corrected(Correction::Answered("We float.".into()), path), None);
    assert_eq!(corrected(Correction::Dropped, "other.yml").unwrap(), "Must: Pin it.");
    assert_eq!(corrected(Correction::Downgraded, path).unwrap(), "Optional: Pin it.");
    assert_eq!(corrected(Correction::Reworded("A\n\nB".into()), path).unwrap(), "Must: A\n\nB");
}

#[test]
fn a_correction_of_a_model_is_worded_for_its_prompt_and_one_of_a_secret_is_not_learnt() {
    let answered = lesson(&JUDGED, "a.py", Correction::Answered("Totals may be negative.".into()));
    let folder = folder_of(&[]);
    let file = Folder::own(folder.path()).save(&answered.unwrap()).map(fs::read_to_string);
    insta::assert_snapshot!(file.unwrap().unwrap(), @r#"
    ---
    name: logic-error-it-is-loose
    description: "Do not raise `logic-error` findings like “It is loose”. The policy is: Totals may be negative."
    metadata:
      type: feedback
      version: 1
      rule: logic-error
      path: "a.py"
    ---

    Do not raise `logic-error` findings like “It is loose”. The policy is: Totals may be negative.

    **Why:** The reviewer answered “It is loose”, a finding on `a.py`.

    **How to apply:** It covers the same point in any file, and no other point. The finding said:

    > Pin it.
    "#);
    let secret = Rule::check("key", Class::Must, "").of_kind(crate::finding::Kind::Secret);
    assert!(lesson(&secret, "a.py", Correction::Dropped).is_none());
}

#[test]
fn a_rule_is_not_saved_where_the_index_would_hide_it() {
    for index in ["<!-- a note", "```\ncode", "\u{feff}```"] {
        let folder = folder_of(&[(INDEX, index)]);
        let saved = Folder::own(folder.path()).save(&Lesson::stated("Use UTC", None).unwrap());
        assert!(matches!(saved, Err(FolderError::OpenBlock(_))), "{index}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

use insta::assert_snapshot;
use testkit::Repo;

use super::LENS;
use crate::lens::testing::Case;

const CODE: (&str, &str) = ("app.py", "limit = 99\n");

/// Ten changes to the source, of which the first `logged` add a news fragment, and then `after`.
fn history(logged: usize, after: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    repo.commit("Start", &[("CHANGELOG.md", "# Changes\n- Started\n")]);
    for n in 0..10 {
        let (code, fragment) = (format!("limit = {n}\n"), format!("changelog.d/{n}.md"));
        let files = [("app.py", code.as_str()), (&fragment, "Raised the limit\n")];
        repo.commit("Raise the limit", &files[..1 + usize::from(n < logged)]);
    }
    repo.git(&["checkout", "--quiet", "-b", "topic"]);
    repo.commit("Fix the limit", after);
    repo
}

#[test]
fn a_missing_entry_is_reported_where_entries_are_the_habit() {
    let case = Case::of(history(8, &[CODE]));
    assert_snapshot!(case.checked(&LENS), @"Optional missing-changelog-entry: The change has no changelog entry");
    let fix = case.with_context(super::checks).unwrap().findings.remove(0).fix.unwrap();
    assert!(fix.ends_with("add a file to `changelog.d/`."), "{fix}");
    assert_eq!(case.assigned(&LENS), "skipped: the missing entry is already reported");
    assert_eq!(case.described("refactor: name the limit", "").checked(&LENS), "");
}

#[test]
fn a_change_that_may_be_internal_is_left_to_the_model() {
    let titled = |title, after: &[_]| Case::of(history(10, after)).described(title, "");
    let is_reported = |title, after: &[_]| !titled(title, after).checked(&LENS).is_empty();
    assert!(!is_reported("Name the limit", &[CODE]));
    assert!(titled("Name the limit", &[CODE]).assigned(&LENS).contains("entry:\nNone."));
    assert!(!is_reported("Add type annotations", &[CODE]));
    assert!(!is_reported("Fix an import", &[("app.py", "import os\nlimit = 9\n")]));

    assert!(is_reported("feat: a higher limit", &[CODE]));
    assert!(is_reported("Name the limit", &[CODE, ("test_app.py", "def test_limit(): pass\n")]));
    assert!(is_reported("Name the limit", &[("app.py", "limit = 9\ndef lift(): pass\n")]));
}

#[test]
fn without_the_habit_the_model_judges_unless_nobody_ever_adds_one() {
    let case = Case::of(history(4, &[CODE]));
    assert_eq!(case.checked(&LENS), "");
    assert_snapshot!(case.assigned(&LENS), @r#"
    The top of CHANGELOG.md:
    > # Changes
    > - Started

    This change's entry:
    None. Recent history does not show that every change of this kind gets one.
    "#);
    assert!(Case::of(history(0, &[CODE])).assigned(&LENS).starts_with("skipped"));
}

#[test]
fn entries_comments_and_bots_are_left_alone() {
    let logged = Case::of(history(10, &[CODE, ("changelog.d/new.md", "Raised to 99\n")]));
    assert_eq!(logged.checked(&LENS), "");
    assert!(logged.assigned(&LENS).contains("Raised to 99"));
    assert_eq!(
        Case::of(history(10, &[("app.py", "# Why\nlimit = 9  # seconds\n")])).checked(&LENS),
        ""
    );

    let repo = history(10, &[CODE]);
    repo.git(&["commit", "--quiet", "--amend", "--no-edit", "--author=a[bot] <a@example.invalid>"]);
    assert_eq!(Case::of(repo).checked(&LENS), "skipped: a bot wrote the change");
}

#[test]
fn it_needs_source_and_a_changelog() {
    assert_eq!(Case::new(&[], &[CODE]).checked(&LENS), "skipped: there is no changelog");
    let case = Case::new(&[("NEWS", "1.0\n")], &[("README.md", "Hi\n")]);
    assert_eq!(case.checked(&LENS), "skipped: no product code changed");
}

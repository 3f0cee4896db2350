use std::fs;
use std::slice::from_ref;

use itertools::Itertools;

use super::*;
use crate::commands::resolve::testing::{Fixture, id, no_resolver};

type Spoiler<'a> = (&'a dyn Fn(&Fixture), &'a str);

const DIRT: [Spoiler; 4] = [
    (&|fixture| fixture.repo.write("b.txt", "unsaved\n"), "uncommitted"),
    (&|fixture| drop(fixture.repo.commit("More", &[("more.txt", "more\n")])), "has commits that"),
    (&|fixture| fixture.repo.write(".git/MERGE_HEAD", fixture.tip.as_str()), "under way"),
    (
        &|fixture| {
            fixture.repo.write("b.txt", "staged\n");
            fixture.repo.git(&["add", "b.txt"]);
        },
        "uncommitted",
    ),
];

/// Fixes and rebases, as a run does before it pushes.
fn pushed(fixture: &Fixture) -> Oid {
    fixture.write(&[("kept.log", "tracked\n")]);
    fixture.inside(&["add", "--force", "kept.log"]);
    let fix = fixture.fix("T1", &[("b.txt", "fixed\n")]).unwrap();
    fixture.workspace.rebase(&fix, &fixture.on_main(&[("c.txt", "c\n")]), &no_resolver).unwrap()
}

/// Squashes `head` into the base, which then changes the same lines again.
fn squashed(fixture: &Fixture, head: &Oid) -> Oid {
    fixture.repo.git(&["checkout", "--quiet", "--detach", "main"]);
    fixture.repo.git(&["merge", "--quiet", "--squash", head.as_str()]);
    fixture.repo.commit("Squash", &[]);
    let base = fixture.repo.commit("Go on", &[("b.txt", "later\n")]);
    fixture.repo.git(&["checkout", "--quiet", "topic"]);
    id(&base)
}

fn cleaned(fixture: &Fixture, branch: &str, head: &Oid, base: &Oid) -> String {
    clean_up(Some(&fixture.users()), None, branch, head, base, "main", None).iter().join("\n")
}

#[test]
fn a_clean_checkout_follows_with_its_tracking_branch() {
    let fixture = Fixture::plain();
    fixture.repo.git(&["remote", "add", "origin", "../nowhere"]);
    fixture.repo.git(&["update-ref", "refs/remotes/origin/topic", "topic"]);
    fixture.repo.git(&["branch", "--quiet", "--set-upstream-to", "origin/topic"]);
    let pushed = pushed(&fixture);
    follow(&fixture.users(), "topic", from_ref(&fixture.tip), &pushed).unwrap();
    assert_eq!(fixture.repo.git(&["status", "-sb"]), "## topic...origin/topic");
    assert_eq!(fs::read_to_string(fixture.repo.path().join("b.txt")).unwrap(), "fixed\n");
}

#[test]
fn a_branch_that_is_not_checked_out_follows_alone() {
    let fixture = Fixture::plain();
    let pushed = pushed(&fixture);
    fixture.repo.git(&["checkout", "--quiet", "main"]);
    fixture.repo.write("a.txt", "unsaved\n");
    follow(&fixture.users(), "topic", from_ref(&fixture.tip), &pushed).unwrap();
    assert_eq!(fixture.users().branch_tip("topic"), Some(pushed));
    assert_eq!(fixture.repo.git(&["status", "-sb"]), "## main\n M a.txt");
}

#[test]
fn a_checkout_with_anything_to_lose_does_not_follow() {
    let more: [Spoiler; 4] = [
        (&|fixture| fixture.repo.write("c.txt", "untracked\n"), "c.txt"),
        (&|fixture| fixture.repo.write("kept.log", "ignored\n"), "kept.log"),
        (&|fixture| fixture.repo.write(".git/info/attributes", "b.txt filter=made-up\n"), "filter"),
        (
            &|fixture| {
                drop(
                    fixture
                        .repo
                        .command("git")
                        .args(["rebase", "--exec", "false", "main"])
                        .output(),
                )
            },
            "topic",
        ),
    ];
    for (spoil, why) in DIRT.into_iter().chain(more) {
        let fixture = Fixture::plain();
        let pushed = pushed(&fixture);
        spoil(&fixture);
        let before = fixture.users_state();
        let refusal =
            follow(&fixture.users(), "topic", from_ref(&fixture.tip), &pushed).unwrap_err();
        assert!(refusal.contains(why), "{refusal}");
        assert_eq!(fixture.users_state(), before);
    }
}

#[test]
fn a_squashed_branch_and_the_worktree_are_removed() {
    let fixture = Fixture::plain();
    let head = pushed(&fixture);
    let (base, git) = (squashed(&fixture, &head), fixture.users());
    fixture.write(&[("build.log", "built")]);
    let notes =
        clean_up(Some(&git), Some(fixture.workspace), "topic", &head, &base, "main", Some(&head));
    assert_eq!(
        fixture.repo.git(&["for-each-ref", "--format=%(refname)"]),
        "refs/heads/main",
        "{notes:?}"
    );
    assert_eq!(fixture.repo.git(&["status", "-sb"]), "## main");
    assert_eq!(fixture.repo.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn our_unpushed_commits_and_edits_outlive_the_worktree() {
    let fixture = Fixture::plain();
    let unpushed = fixture.fix("T1", &[("b.txt", "fixed\n")]).unwrap();
    fixture.write(&[("notes.txt", "mine")]);
    let workspace = Fixture::open(&fixture.repo);
    let notes = clean_up(
        None,
        Some(workspace),
        "topic",
        &fixture.tip,
        &fixture.tip,
        "main",
        Some(&unpushed),
    );
    assert!(!fixture.workspace.path().exists());
    assert_eq!(fixture.rescued().len(), 2);
    assert!(fixture.rescued().iter().all(|name| notes.iter().any(|note| note.contains(name))));
}

#[test]
fn a_branch_with_anything_to_lose_is_kept() {
    let stash: Spoiler = (
        &|fixture| {
            fixture.repo.write("b.txt", "later\n");
            fixture.repo.git(&["stash", "--quiet"]);
        },
        "stash",
    );
    for (spoil, why) in DIRT.into_iter().chain([stash]) {
        let fixture = Fixture::plain();
        let base = squashed(&fixture, &fixture.tip);
        spoil(&fixture);
        let (before, notes) =
            (fixture.users_state(), cleaned(&fixture, "topic", &fixture.tip, &base));
        assert!(notes.starts_with("Kept") && notes.contains(why), "{notes}");
        assert_eq!(fixture.users_state(), before);
    }
}

#[test]
fn a_trunk_and_a_branch_that_the_base_lacks_are_kept() {
    let fixture = Fixture::plain();
    fixture.repo.git(&["branch", "develop"]);
    assert!(cleaned(&fixture, "develop", &fixture.tip, &fixture.tip).contains("others build on"));
    let base = fixture.on_main(&[("c.txt", "c\n")]);
    assert!(cleaned(&fixture, "topic", &fixture.tip, &base).contains("not found in main"));
}

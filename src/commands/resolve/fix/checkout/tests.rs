use std::fs;
use std::slice::from_ref;

use itertools::Itertools;

use super::*;
use crate::commands::resolve::fix::testing::{Bench, id, unasked};

type Spoiler<'a> = (&'a dyn Fn(&Bench), &'a str);

const DIRT: [Spoiler; 5] = [
    (&|bench| bench.repo.write("b.txt", "unsaved\n"), "uncommitted"),
    (&|bench| bench.repo.write("notes.txt", "mine\n"), "untracked"),
    (&|bench| drop(bench.repo.commit("More", &[("more.txt", "more\n")])), "has commits that"),
    (&|bench| bench.repo.write(".git/MERGE_HEAD", bench.tip.as_str()), "under way"),
    (
        &|bench| {
            bench.repo.write("b.txt", "staged\n");
            bench.repo.git(&["add", "b.txt"]);
        },
        "uncommitted",
    ),
];

/// Fixes and rebases, as a run does before it pushes.
fn pushed(bench: &Bench) -> Oid {
    bench.write(&[("kept.log", "tracked\n")]);
    bench.inside(&["add", "--force", "kept.log"]);
    let fix = bench.fix("T1", &[("b.txt", "fixed\n")]).unwrap();
    bench.workspace.rebase(&fix, &bench.on_main(&[("c.txt", "c\n")]), &unasked).unwrap()
}

/// Squashes `head` into the base, which then changes the same lines again.
fn squashed(bench: &Bench, head: &Oid) -> Oid {
    bench.repo.git(&["checkout", "--quiet", "--detach", "main"]);
    bench.repo.git(&["merge", "--quiet", "--squash", head.as_str()]);
    bench.repo.commit("Squash", &[]);
    let base = bench.repo.commit("Go on", &[("b.txt", "later\n")]);
    bench.repo.git(&["checkout", "--quiet", "topic"]);
    id(&base)
}

fn cleaned(bench: &Bench, branch: &str, head: &Oid, base: &Oid) -> String {
    clean_up(Some(&bench.users()), None, branch, head, base, "main", None).iter().join("\n")
}

#[test]
fn a_clean_checkout_follows_with_its_tracking_branch() {
    let bench = Bench::plain();
    bench.repo.git(&["remote", "add", "origin", "../nowhere"]);
    bench.repo.git(&["update-ref", "refs/remotes/origin/topic", "topic"]);
    bench.repo.git(&["branch", "--quiet", "--set-upstream-to", "origin/topic"]);
    let pushed = pushed(&bench);
    follow(&bench.users(), "topic", from_ref(&bench.tip), &pushed).unwrap();
    assert_eq!(bench.repo.git(&["status", "-sb"]), "## topic...origin/topic");
    assert_eq!(fs::read_to_string(bench.repo.path().join("b.txt")).unwrap(), "fixed\n");
}

#[test]
fn a_branch_that_is_not_checked_out_follows_alone() {
    let bench = Bench::plain();
    let pushed = pushed(&bench);
    bench.repo.git(&["checkout", "--quiet", "main"]);
    bench.repo.write("a.txt", "unsaved\n");
    follow(&bench.users(), "topic", from_ref(&bench.tip), &pushed).unwrap();
    assert_eq!(bench.users().branch_tip("topic"), Some(pushed));
    assert_eq!(bench.repo.git(&["status", "-sb"]), "## main\n M a.txt");
}

#[test]
fn a_checkout_with_anything_to_lose_does_not_follow() {
    let more: [Spoiler; 3] = [
        (&|bench| bench.repo.write("kept.log", "ignored\n"), "kept.log"),
        (&|bench| bench.repo.write(".git/info/attributes", "b.txt filter=made-up\n"), "filter"),
        (
            &|bench| {
                drop(bench.repo.command("git").args(["rebase", "--exec", "false", "main"]).output())
            },
            "topic",
        ),
    ];
    for (spoil, why) in DIRT.into_iter().chain(more) {
        let bench = Bench::plain();
        let pushed = pushed(&bench);
        spoil(&bench);
        let before = bench.users_state();
        let refusal = follow(&bench.users(), "topic", from_ref(&bench.tip), &pushed).unwrap_err();
        assert!(refusal.contains(why), "{refusal}");
        assert_eq!(bench.users_state(), before);
    }
}

#[test]
fn a_squashed_branch_and_the_worktree_are_removed() {
    let bench = Bench::plain();
    let head = pushed(&bench);
    let (base, git) = (squashed(&bench, &head), bench.users());
    bench.write(&[("build.log", "built")]);
    let notes =
        clean_up(Some(&git), Some(bench.workspace), "topic", &head, &base, "main", Some(&head));
    assert_eq!(
        bench.repo.git(&["for-each-ref", "--format=%(refname)"]),
        "refs/heads/main",
        "{notes:?}"
    );
    assert_eq!(bench.repo.git(&["status", "-sb"]), "## main");
    assert_eq!(bench.repo.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn our_unpushed_commits_and_edits_outlive_the_worktree() {
    let bench = Bench::plain();
    let unpushed = bench.fix("T1", &[("b.txt", "fixed\n")]).unwrap();
    bench.write(&[("notes.txt", "mine")]);
    let workspace = Bench::open(&bench.repo);
    let notes =
        clean_up(None, Some(workspace), "topic", &bench.tip, &bench.tip, "main", Some(&unpushed));
    assert!(!bench.workspace.path().exists());
    assert_eq!(bench.rescued().len(), 2);
    assert!(bench.rescued().iter().all(|name| notes.iter().any(|note| note.contains(name))));
}

#[test]
fn a_branch_with_anything_to_lose_is_kept() {
    let stash: Spoiler = (
        &|bench| {
            bench.repo.write("b.txt", "later\n");
            bench.repo.git(&["stash", "--quiet"]);
        },
        "stash",
    );
    for (spoil, why) in DIRT.into_iter().chain([stash]) {
        let bench = Bench::plain();
        let base = squashed(&bench, &bench.tip);
        spoil(&bench);
        let (before, notes) = (bench.users_state(), cleaned(&bench, "topic", &bench.tip, &base));
        assert!(notes.starts_with("Kept") && notes.contains(why), "{notes}");
        assert_eq!(bench.users_state(), before);
    }
}

#[test]
fn a_trunk_and_a_branch_that_the_base_lacks_are_kept() {
    let bench = Bench::plain();
    bench.repo.git(&["branch", "develop"]);
    assert!(cleaned(&bench, "develop", &bench.tip, &bench.tip).contains("others build on"));
    let base = bench.on_main(&[("c.txt", "c\n")]);
    assert!(cleaned(&bench, "topic", &bench.tip, &base).contains("not found in main"));
}

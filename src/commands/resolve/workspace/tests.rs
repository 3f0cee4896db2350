mod rebasing;

use super::*;
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::testing::{Fixture, assert_blocked, id, no_resolver};

#[test]
fn a_reset_keeps_build_output_and_rescues_the_rest() {
    let fixture = Fixture::plain();
    fixture.workspace.reset(&fixture.tip).unwrap();
    assert_eq!(fixture.rescued(), [""; 0]);

    fixture.write(&[("a.txt", "edited\n"), ("new.txt", "new\n"), ("build.log", "built\n")]);
    fixture.inside(&["init", "--quiet", "left-by-a-test"]);
    fixture.workspace.reset(&fixture.tip).unwrap();
    assert_eq!(fixture.inside(&["status", "--porcelain", "--ignored"]), "!! build.log");
    let kept = |path| fixture.repo.git(&["show", &format!("{}:{path}", fixture.rescued()[0])]);
    assert_eq!((kept("a.txt"), kept("new.txt")), ("edited".into(), "new".into()));

    fixture.inside(&["commit", "--quiet", "--allow-empty", "--message", "By hand"]);
    let by_hand = fixture.workspace.head().unwrap();
    fixture.workspace.reset(&fixture.tip).unwrap();
    assert!(fixture.rescued().iter().any(|name| name.ends_with(by_hand.as_str())));
}

#[test]
fn an_agents_commits_are_edits_and_the_branch_that_it_took_does_not_move() {
    let fixture = Fixture::plain();
    fixture.inside(&["checkout", "--quiet", "-b", "agent"]);
    fixture.write(&[("a.txt", "committed\n")]);
    fixture.inside(&["commit", "--quiet", "--all", "--message", "Edit"]);
    fixture.write(&[("c.txt", "loose\n")]);
    let (before, tree) = (fixture.users_state(), fixture.workspace.snapshot().unwrap());
    let pending = fixture.workspace.pending(&fixture.tip).unwrap();
    assert_eq!(pending.files.iter().map(|file| &*file.path).collect_vec(), ["a.txt", "c.txt"]);

    fixture.write(&[("a.txt", "formatted\n"), ("coverage/out.txt", "")]);
    fixture.workspace.restore(&tree).unwrap();
    assert_eq!(fixture.workspace.snapshot().unwrap(), tree);
    let commit = fixture.workspace.commit(&fixture.tip, &tree, "T1", "Edit", "").unwrap();
    assert_eq!(
        fixture.inside(&["rev-parse", "HEAD", "HEAD~"]),
        format!("{commit}\n{}", fixture.tip)
    );
    assert_eq!(fixture.users_state(), before);
}

#[test]
fn what_a_kill_leaves_is_healed() {
    let fixture = Fixture::new(&[("a.txt", "a\n")], &[("a.txt", "b\n")]);
    let base = fixture.on_main(&[("a.txt", "c\n")]);
    let mut rebase = fixture.repo.command("git");
    rebase.current_dir(fixture.workspace.path()).args(["rebase", "main"]).output().unwrap();
    assert!(fixture.workspace.git().is_mid_operation().unwrap());
    let lock = format!("refs/peerage/pull-1/work/{base}.lock");
    for lock in ["worktrees/pull-1/index.lock", "worktrees/pull-1/HEAD.lock", &lock] {
        fixture.repo.write(&format!(".git/{lock}"), "");
    }
    let reopened = || {
        let workspace = Fixture::open(&fixture.repo);
        workspace.reset(&base).unwrap();
        assert!(!workspace.git().is_mid_operation().unwrap());
        assert_eq!(
            (fixture.read("a.txt").unwrap(), fixture.inside(&["status", "-s"])),
            ("c\n".into(), "".into())
        );
    };
    reopened();

    let unplugged = fixture.repo.scratch("unplugged");
    fixture.repo.git(&["worktree", "add", "--quiet", "--detach", unplugged.to_str().unwrap()]);
    fs::remove_dir_all(unplugged).unwrap();
    fs::remove_dir_all(fixture.workspace.path()).unwrap();
    reopened();
    assert!(fixture.repo.git(&["worktree", "list"]).contains("unplugged"));

    fixture.write(&[("notes.txt", "mine")]);
    fs::remove_dir_all(fixture.repo.path().join(".git/worktrees/pull-1")).unwrap();
    reopened();
    let mut folders = fs::read_dir(fixture.repo.scratch("work")).unwrap();
    assert!(folders.any(|folder| folder.unwrap().path().join("files/notes.txt").exists()));
}

#[test]
fn a_worktree_without_its_link_is_not_taken_for_the_repository_around_it() {
    let fixture = Fixture::plain();
    let open = || {
        Workspace::open(&fixture.users(), &fixture.repo.path().join("state.log"), "inner").unwrap()
    };
    fixture.repo.write("a.txt", "unsaved\n");
    let (inner, before) = (open(), fixture.users_state());
    fs::remove_file(inner.path().join(".git")).unwrap();
    inner.reset(&fixture.tip).unwrap();
    open().reset(&fixture.tip).unwrap();
    assert_eq!(fs::read_to_string(inner.path().join("a.txt")).unwrap(), "a\n");
    assert_eq!(fixture.users_state(), before);
}

#[test]
fn a_sparse_clone_gets_a_whole_worktree() {
    let fixture = Fixture::new(&[("near/a", "a"), ("far/b", "b")], &[("near/a", "c")]);
    fixture.repo.git(&["sparse-checkout", "set", "near"]);
    let workspace =
        Workspace::open(&fixture.users(), &fixture.repo.scratch("work"), "sparse").unwrap();
    workspace.reset(&fixture.tip).unwrap();
    assert!(workspace.path().join("far/b").exists() && !fixture.repo.path().join("far").exists());
}

#[cfg(unix)]
#[test]
fn no_hook_runs_and_a_dirty_checkout_is_untouched() {
    let fixture = Fixture::plain();
    let base = fixture.on_main(&[("c.txt", "c\n")]);
    fixture.repo.write("a.txt", "stashed\n");
    fixture.repo.git(&["stash", "--quiet"]);
    fixture.repo.write("a.txt", "staged\n");
    fixture.repo.git(&["add", "a.txt"]);
    fixture.repo.write("b.txt", "unsaved\n");
    let ran = fixture.repo.scratch("ran");
    for hook in [
        "post-checkout",
        "pre-commit",
        "post-commit",
        "pre-rebase",
        "post-rewrite",
        "reference-transaction",
    ] {
        fixture.script(&format!("hooks/{hook}"), &format!("touch {}", ran.display()));
    }
    fixture.repo.git(&[
        "config",
        "core.hooksPath",
        fixture.repo.scratch("hooks").to_str().unwrap(),
    ]);
    for setting in ["rebase.updateRefs", "rebase.autoSquash", "rebase.autoStash", "rerere.enabled"]
    {
        fixture.repo.git(&["config", setting, "true"]);
    }
    let before = fixture.users_state();

    fs::remove_dir_all(fixture.workspace.path()).unwrap();
    let workspace = Fixture::open(&fixture.repo);
    workspace.reset(&fixture.tip).unwrap();
    fixture.write(&[("b.txt", "fixed\n")]);
    let tree = workspace.snapshot().unwrap();
    let fix =
        workspace.commit(&fixture.tip, &tree, "T1", "fixup! Adjust the behaviour", "").unwrap();
    let rebased = workspace.rebase(&fix, &base, &no_resolver).unwrap();
    assert_eq!(fixture.repo.git(&["rev-parse", &format!("{rebased}~2")]), base.as_str());
    assert_eq!((fixture.users_state(), ran.exists()), (before, false));
}

#[test]
fn line_endings_follow_the_attributes_and_untouched_files_stay() {
    let fixture = Fixture::new(&[("old.txt", "a\r\n"), ("run.bat", "a\n")], &[]);
    let attributes =
        fixture.fix("T1", &[(".gitattributes", "*.txt text\n*.bat text eol=crlf\n")]).unwrap();
    fs::remove_file(fixture.workspace.path().join("run.bat")).unwrap();
    fixture.workspace.reset(&attributes).unwrap();
    assert_eq!(fixture.read("run.bat").unwrap(), "a\r\n");

    fixture.fix("T2", &[("old.txt", "a\r\n"), ("run.bat", "a\r\nb\r\n")]).unwrap();
    assert_eq!(
        fixture.inside(&["diff", "--name-only", fixture.tip.as_str(), "HEAD"]),
        ".gitattributes\nrun.bat"
    );
    assert_eq!(fixture.inside(&["show", "HEAD:run.bat"]), "a\nb");
}

#[test]
fn a_file_that_a_filter_governs_is_never_committed() {
    let mut fixture =
        Fixture::new(&[(".gitattributes", "*.key filter=crypt\n"), ("a.key", "cipher")], &[]);
    fixture.repo.git(&["config", "filter.crypt.clean", "false"]);
    fixture.repo.git(&["config", "filter.crypt.required", "true"]);
    fixture.workspace = Fixture::open(&fixture.repo);
    let tip = fixture.fix("T1", &[("plain.txt", "fine")]).unwrap();
    for files in [
        &[("a.key", "plain")][..],
        &[("b.key", "plain")],
        &[("a.key", "plain"), (".gitattributes", "")],
    ] {
        assert_blocked(fixture.fix("T2", files), ".key is stored through a filter");
        fixture.workspace.reset(&tip).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn commits_are_signed_as_the_users_are() {
    let fixture = Fixture::plain();
    let base = fixture.on_main(&[("c.txt", "c\n")]);
    let signs = r"cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo made-up-signature";
    for (key, value) in [
        ("commit.gpgSign", "yes"),
        ("gpg.format", "openpgp"),
        ("gpg.program", &fixture.script("gpg", signs)),
    ] {
        fixture.repo.git(&["config", key, value]);
    }
    let fix = fixture.fix("T1", &[("a.txt", "fixed\n")]).unwrap();
    let rebased = fixture.workspace.rebase(&fix, &base, &no_resolver).unwrap();
    for commit in [&fix, &rebased] {
        assert!(
            fixture.repo.git(&["cat-file", "commit", commit.as_str()]).contains("gpgsig made-up")
        );
    }

    fixture.script("gpg", "exit 1");
    let failed = fixture.fix("T2", &[("a.txt", "again\n")]);
    assert!(
        matches!(&failed, Err(StepError::Failed(why)) if why.contains("unlock your key")),
        "{failed:?}"
    );
    assert_eq!(fixture.workspace.head().unwrap(), rebased);
}

#[test]
fn a_missing_identity_says_what_to_set() {
    let fixture = Fixture::plain();
    fixture.repo.git(&["config", "user.name", ""]);
    let error = fixture.fix("T1", &[("a.txt", "fixed\n")]).unwrap_err();
    assert!(error.to_string().contains("set user.name and user.email"), "{error}");
    assert_eq!(fixture.workspace.pending(&fixture.tip).unwrap().files.len(), 1);
}

#[test]
fn a_message_closes_pings_and_skips_nothing() {
    let body = "Fixes #12, closes: o/r#3 and resolved https://example.invalid/o/r/issues/4.\n\
                Asked by @ann (ann@example.invalid) in #5. [CI SKIP]\n\n\
                skip-checks: true\nCo-authored-by: Ann\nPeerage-Item: T9";
    insta::assert_snapshot!(message::compose("T1", "Fix #7\n[skip ci]", body), @r"
    Fix (see #7) (skip ci)

    Fixes (see #12), closes: (see o/r#3) and resolved (see https://example.invalid/o/r/issues/4).
    Asked by ann (ann@example.invalid) in #5. (CI SKIP)

    (skip-checks) true
    (Co-authored-by) Ann
    (Peerage-Item) T9

    Peerage-Item: T1
    ");
    for subject in ["é".repeat(200), "word ".repeat(40), String::new()] {
        let length = message::compose("T1", &subject, "").lines().next().unwrap().chars().count();
        assert!((1..=72).contains(&length));
    }
}

#[test]
fn our_commits_are_found_again_and_survive_gc() {
    let fixture = Fixture::plain();
    let commits = ["T1", "check:unit tests"]
        .map(|item| (item.to_owned(), fixture.fix(item, &[("a.txt", item)]).unwrap()));
    fixture.workspace.reset(&fixture.tip).unwrap();
    fixture.repo.git(&["reflog", "expire", "--expire=now", "--all"]);
    fixture.repo.git(&["gc", "--quiet", "--prune=now"]);
    let main = fixture.users().branch_tip("main").unwrap();
    assert_eq!(items_in(&fixture.users(), &main, &commits[1].1).unwrap(), commits);
}

#[test]
fn a_finding_is_deferred_once_and_its_branch_moves_only_when_free() {
    let fixture = Fixture::plain();
    let (workspace, base) = (&fixture.workspace, id(&fixture.repo.git(&["rev-parse", "main"])));
    let defer = |branch, file| workspace.defer(branch, &base, "T1", "- [ ] Leaks", Some(file));
    let entry = defer("later", "notes/bugs.md").unwrap();
    assert_eq!(defer("later", "notes/bugs.md").unwrap(), entry);
    assert_eq!(fixture.repo.git(&["show", "later:notes/bugs.md"]), "- [ ] Leaks");
    assert!(defer("topic", "bugs.md").is_err() && defer("other", "../bugs.md").is_err());
    assert_eq!(workspace.head().unwrap(), fixture.tip);

    workspace.reset(&entry).unwrap();
    let fix = fixture.fix("T1", &[("a.txt", "fixed\n")]).unwrap();
    assert!(workspace.advance("later", &base, &fix).is_err());
    fixture.repo.git(&["checkout", "--quiet", "later"]);
    assert!(workspace.advance("later", &entry, &fix).is_err());
    fixture.repo.git(&["checkout", "--quiet", "topic"]);
    workspace.advance("later", &entry, &fix).unwrap();
    assert_eq!(fixture.users().branch_tip("later"), Some(fix));
}

#[test]
fn a_bare_or_partial_clone_serves_too() {
    let fixture = Fixture::plain();
    let base = fixture.on_main(&[("c.txt", "c\n")]);
    fixture.repo.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", fixture.repo.path().display());
    for (name, kind) in [("bare", "--bare"), ("partial", "--no-checkout")] {
        let (identity, folder) =
            (["-cuser.name=User", "-cuser.email=user@example.invalid"], format!("../{name}"));
        fixture.repo.git(
            &[&["clone", "--quiet", "--filter=blob:none", kind, &url, &folder][..], &identity]
                .concat(),
        );
        let git = Git::open(&fixture.repo.scratch(name)).unwrap();
        let workspace = Workspace::open(&git, &fixture.repo.scratch("work"), name).unwrap();
        workspace.rebase(&fixture.tip, &base, &no_resolver).unwrap();
        assert!(["b.txt", "c.txt"].iter().all(|file| workspace.path().join(file).exists()));
        assert_eq!(workspace.remove(None).unwrap(), [""; 0]);
    }
}

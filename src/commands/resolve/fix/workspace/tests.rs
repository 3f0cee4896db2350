mod rebasing;

use super::*;
use crate::commands::resolve::fix::StepError;
use crate::commands::resolve::fix::testing::{Bench, assert_blocked, id, unasked};

#[test]
fn a_reset_keeps_build_output_and_rescues_the_rest() {
    let bench = Bench::plain();
    bench.workspace.reset(&bench.tip).unwrap();
    assert_eq!(bench.rescued(), [""; 0]);

    bench.write(&[("a.txt", "edited\n"), ("new.txt", "new\n"), ("build.log", "built\n")]);
    bench.inside(&["init", "--quiet", "left-by-a-test"]);
    bench.workspace.reset(&bench.tip).unwrap();
    assert_eq!(bench.inside(&["status", "--porcelain", "--ignored"]), "!! build.log");
    let kept = |path| bench.repo.git(&["show", &format!("{}:{path}", bench.rescued()[0])]);
    assert_eq!((kept("a.txt"), kept("new.txt")), ("edited".into(), "new".into()));

    bench.inside(&["commit", "--quiet", "--allow-empty", "--message", "By hand"]);
    let by_hand = bench.workspace.head().unwrap();
    bench.workspace.reset(&bench.tip).unwrap();
    assert!(bench.rescued().iter().any(|name| name.ends_with(by_hand.as_str())));
}

#[test]
fn an_agents_commits_are_edits_and_the_branch_that_it_took_does_not_move() {
    let bench = Bench::plain();
    bench.inside(&["checkout", "--quiet", "-b", "agent"]);
    bench.write(&[("a.txt", "committed\n")]);
    bench.inside(&["commit", "--quiet", "--all", "--message", "Edit"]);
    bench.write(&[("c.txt", "loose\n")]);
    let (before, tree) = (bench.users_state(), bench.workspace.snapshot().unwrap());
    let pending = bench.workspace.pending(&bench.tip).unwrap();
    assert_eq!(pending.files.iter().map(|file| &*file.path).collect_vec(), ["a.txt", "c.txt"]);

    bench.write(&[("a.txt", "formatted\n"), ("coverage/out.txt", "")]);
    bench.workspace.restore(&tree).unwrap();
    assert_eq!(bench.workspace.snapshot().unwrap(), tree);
    let commit = bench.workspace.commit(&bench.tip, &tree, "T1", "Edit", "").unwrap();
    assert_eq!(bench.inside(&["rev-parse", "HEAD", "HEAD~"]), format!("{commit}\n{}", bench.tip));
    assert_eq!(bench.users_state(), before);
}

#[test]
fn what_a_kill_leaves_is_healed() {
    let bench = Bench::new(&[("a.txt", "a\n")], &[("a.txt", "b\n")]);
    let base = bench.on_main(&[("a.txt", "c\n")]);
    let mut rebase = bench.repo.command("git");
    rebase.current_dir(bench.workspace.path()).args(["rebase", "main"]).output().unwrap();
    assert!(bench.workspace.git().is_mid_operation().unwrap());
    let lock = format!("refs/peerage/pull-1/work/{base}.lock");
    for lock in ["worktrees/pull-1/index.lock", "worktrees/pull-1/HEAD.lock", &lock] {
        bench.repo.write(&format!(".git/{lock}"), "");
    }
    let reopened = || {
        let workspace = Bench::open(&bench.repo);
        workspace.reset(&base).unwrap();
        assert!(!workspace.git().is_mid_operation().unwrap());
        assert_eq!(
            (bench.read("a.txt").unwrap(), bench.inside(&["status", "-s"])),
            ("c\n".into(), "".into())
        );
    };
    reopened();

    let unplugged = bench.repo.scratch("unplugged");
    bench.repo.git(&["worktree", "add", "--quiet", "--detach", unplugged.to_str().unwrap()]);
    fs::remove_dir_all(unplugged).unwrap();
    fs::remove_dir_all(bench.workspace.path()).unwrap();
    reopened();
    assert!(bench.repo.git(&["worktree", "list"]).contains("unplugged"));

    bench.write(&[("notes.txt", "mine")]);
    fs::remove_dir_all(bench.repo.path().join(".git/worktrees/pull-1")).unwrap();
    reopened();
    let mut folders = fs::read_dir(bench.repo.scratch("work")).unwrap();
    assert!(folders.any(|folder| folder.unwrap().path().join("files/notes.txt").exists()));
}

#[test]
fn a_worktree_without_its_link_is_not_taken_for_the_repository_around_it() {
    let bench = Bench::plain();
    let open =
        || Workspace::open(&bench.users(), &bench.repo.path().join("state.log"), "inner").unwrap();
    bench.repo.write("a.txt", "unsaved\n");
    let (inner, before) = (open(), bench.users_state());
    fs::remove_file(inner.path().join(".git")).unwrap();
    inner.reset(&bench.tip).unwrap();
    open().reset(&bench.tip).unwrap();
    assert_eq!(fs::read_to_string(inner.path().join("a.txt")).unwrap(), "a\n");
    assert_eq!(bench.users_state(), before);
}

#[test]
fn a_sparse_clone_gets_a_whole_worktree() {
    let bench = Bench::new(&[("near/a", "a"), ("far/b", "b")], &[("near/a", "c")]);
    bench.repo.git(&["sparse-checkout", "set", "near"]);
    let workspace = Workspace::open(&bench.users(), &bench.repo.scratch("work"), "sparse").unwrap();
    workspace.reset(&bench.tip).unwrap();
    assert!(workspace.path().join("far/b").exists() && !bench.repo.path().join("far").exists());
}

#[cfg(unix)]
#[test]
fn no_hook_runs_and_a_dirty_checkout_is_untouched() {
    let bench = Bench::plain();
    let base = bench.on_main(&[("c.txt", "c\n")]);
    bench.repo.write("a.txt", "stashed\n");
    bench.repo.git(&["stash", "--quiet"]);
    bench.repo.write("a.txt", "staged\n");
    bench.repo.git(&["add", "a.txt"]);
    bench.repo.write("b.txt", "unsaved\n");
    let ran = bench.repo.scratch("ran");
    for hook in [
        "post-checkout",
        "pre-commit",
        "post-commit",
        "pre-rebase",
        "post-rewrite",
        "reference-transaction",
    ] {
        bench.script(&format!("hooks/{hook}"), &format!("touch {}", ran.display()));
    }
    bench.repo.git(&["config", "core.hooksPath", bench.repo.scratch("hooks").to_str().unwrap()]);
    for setting in ["rebase.updateRefs", "rebase.autoSquash", "rebase.autoStash", "rerere.enabled"]
    {
        bench.repo.git(&["config", setting, "true"]);
    }
    let before = bench.users_state();

    fs::remove_dir_all(bench.workspace.path()).unwrap();
    let workspace = Bench::open(&bench.repo);
    workspace.reset(&bench.tip).unwrap();
    bench.write(&[("b.txt", "fixed\n")]);
    let tree = workspace.snapshot().unwrap();
    let fix = workspace.commit(&bench.tip, &tree, "T1", "fixup! Adjust the behaviour", "").unwrap();
    let rebased = workspace.rebase(&fix, &base, &unasked).unwrap();
    assert_eq!(bench.repo.git(&["rev-parse", &format!("{rebased}~2")]), base.as_str());
    assert_eq!((bench.users_state(), ran.exists()), (before, false));
}

#[test]
fn line_endings_follow_the_attributes_and_untouched_files_stay() {
    let bench = Bench::new(&[("old.txt", "a\r\n"), ("run.bat", "a\n")], &[]);
    let attributes =
        bench.fix("T1", &[(".gitattributes", "*.txt text\n*.bat text eol=crlf\n")]).unwrap();
    fs::remove_file(bench.workspace.path().join("run.bat")).unwrap();
    bench.workspace.reset(&attributes).unwrap();
    assert_eq!(bench.read("run.bat").unwrap(), "a\r\n");

    bench.fix("T2", &[("old.txt", "a\r\n"), ("run.bat", "a\r\nb\r\n")]).unwrap();
    assert_eq!(
        bench.inside(&["diff", "--name-only", bench.tip.as_str(), "HEAD"]),
        ".gitattributes\nrun.bat"
    );
    assert_eq!(bench.inside(&["show", "HEAD:run.bat"]), "a\nb");
}

#[test]
fn a_file_that_a_filter_governs_is_never_committed() {
    let mut bench =
        Bench::new(&[(".gitattributes", "*.key filter=crypt\n"), ("a.key", "cipher")], &[]);
    bench.repo.git(&["config", "filter.crypt.clean", "false"]);
    bench.repo.git(&["config", "filter.crypt.required", "true"]);
    bench.workspace = Bench::open(&bench.repo);
    let tip = bench.fix("T1", &[("plain.txt", "fine")]).unwrap();
    for files in [
        &[("a.key", "plain")][..],
        &[("b.key", "plain")],
        &[("a.key", "plain"), (".gitattributes", "")],
    ] {
        assert_blocked(bench.fix("T2", files), ".key is stored through a filter");
        bench.workspace.reset(&tip).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn commits_are_signed_as_the_users_are() {
    let bench = Bench::plain();
    let base = bench.on_main(&[("c.txt", "c\n")]);
    let signs = r"cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo made-up-signature";
    for (key, value) in [
        ("commit.gpgSign", "yes"),
        ("gpg.format", "openpgp"),
        ("gpg.program", &bench.script("gpg", signs)),
    ] {
        bench.repo.git(&["config", key, value]);
    }
    let fix = bench.fix("T1", &[("a.txt", "fixed\n")]).unwrap();
    let rebased = bench.workspace.rebase(&fix, &base, &unasked).unwrap();
    for commit in [&fix, &rebased] {
        assert!(
            bench.repo.git(&["cat-file", "commit", commit.as_str()]).contains("gpgsig made-up")
        );
    }

    bench.script("gpg", "exit 1");
    let failed = bench.fix("T2", &[("a.txt", "again\n")]);
    assert!(
        matches!(&failed, Err(StepError::Failed(why)) if why.contains("unlock your key")),
        "{failed:?}"
    );
    assert_eq!(bench.workspace.head().unwrap(), rebased);
}

#[test]
fn a_missing_identity_says_what_to_set() {
    let bench = Bench::plain();
    bench.repo.git(&["config", "user.name", ""]);
    let error = bench.fix("T1", &[("a.txt", "fixed\n")]).unwrap_err();
    assert!(error.to_string().contains("set user.name and user.email"), "{error}");
    assert_eq!(bench.workspace.pending(&bench.tip).unwrap().files.len(), 1);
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
    let bench = Bench::plain();
    let commits = ["T1", "check:unit tests"]
        .map(|item| (item.to_owned(), bench.fix(item, &[("a.txt", item)]).unwrap()));
    bench.workspace.reset(&bench.tip).unwrap();
    bench.repo.git(&["reflog", "expire", "--expire=now", "--all"]);
    bench.repo.git(&["gc", "--quiet", "--prune=now"]);
    let main = bench.users().branch_tip("main").unwrap();
    assert_eq!(items_in(&bench.users(), &main, &commits[1].1).unwrap(), commits);
}

#[test]
fn a_finding_is_deferred_once_and_its_branch_moves_only_when_free() {
    let bench = Bench::plain();
    let (workspace, base) = (&bench.workspace, id(&bench.repo.git(&["rev-parse", "main"])));
    let defer = |branch, file| workspace.defer(branch, &base, "T1", "- [ ] Leaks", Some(file));
    let entry = defer("later", "notes/bugs.md").unwrap();
    assert_eq!(defer("later", "notes/bugs.md").unwrap(), entry);
    assert_eq!(bench.repo.git(&["show", "later:notes/bugs.md"]), "- [ ] Leaks");
    assert!(defer("topic", "bugs.md").is_err() && defer("other", "../bugs.md").is_err());
    assert_eq!(workspace.head().unwrap(), bench.tip);

    workspace.reset(&entry).unwrap();
    let fix = bench.fix("T1", &[("a.txt", "fixed\n")]).unwrap();
    assert!(workspace.advance("later", &base, &fix).is_err());
    bench.repo.git(&["checkout", "--quiet", "later"]);
    assert!(workspace.advance("later", &entry, &fix).is_err());
    bench.repo.git(&["checkout", "--quiet", "topic"]);
    workspace.advance("later", &entry, &fix).unwrap();
    assert_eq!(bench.users().branch_tip("later"), Some(fix));
}

#[test]
fn a_bare_or_partial_clone_serves_too() {
    let bench = Bench::plain();
    let base = bench.on_main(&[("c.txt", "c\n")]);
    bench.repo.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", bench.repo.path().display());
    for (name, kind) in [("bare", "--bare"), ("partial", "--no-checkout")] {
        let (identity, folder) =
            (["-cuser.name=User", "-cuser.email=user@example.invalid"], format!("../{name}"));
        bench.repo.git(
            &[&["clone", "--quiet", "--filter=blob:none", kind, &url, &folder][..], &identity]
                .concat(),
        );
        let git = Git::open(&bench.repo.scratch(name)).unwrap();
        let workspace = Workspace::open(&git, &bench.repo.scratch("work"), name).unwrap();
        workspace.rebase(&bench.tip, &base, &unasked).unwrap();
        assert!(["b.txt", "c.txt"].iter().all(|file| workspace.path().join(file).exists()));
        assert_eq!(workspace.remove(None).unwrap(), [""; 0]);
    }
}

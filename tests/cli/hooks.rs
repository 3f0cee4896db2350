//! The hooks of `init --hooks`, run by git itself.

use std::path::Path;
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use testkit::Repo;

use crate::support::*;

/// With the hooks, and an empty remote.
fn hooked() -> Repo {
    let repo = Repo::new();
    let remote = repo.scratch("remote").display().to_string();
    repo.git(&["init", "--quiet", "--bare", &remote]);
    repo.git(&["remote", "add", "origin", &remote]);
    repo.run("init --hooks").exits(0);
    repo
}

#[track_caller]
fn git(repo: &Repo, args: &str, code: i32) -> String {
    let ours = Path::new(env!("CARGO_BIN_EXE_peerage")).parent().unwrap().display();
    let mut git = repo.command("git");
    git.env("PATH", format!("{ours}:{}", env::var("PATH").unwrap())).args(args.split(' '));
    let ran = Ran::of(&mut git).exits(code);
    ran.stdout + &ran.stderr
}

fn commit_unchecked(repo: &Repo, path: &str, content: &str) {
    repo.write(path, content);
    repo.git(&["add", "--all"]);
    repo.git(&["commit", "--quiet", "--no-verify", "--message", "Go on"]);
}

#[test]
fn a_commit_is_judged_by_what_it_takes() {
    let repo = hooked();
    repo.write("a.py", leak());
    repo.git(&["add", "a.py"]);
    repo.write("a.py", "value = 1\n");
    let refusal = git(&repo, "commit -qm First", 1);
    assert!(refusal.contains("a.py:1") && refusal.contains("--no-verify"), "{refusal}");
    assert!(!refusal.contains(&token()));

    repo.git(&["add", "a.py"]);
    repo.write("a.py", leak());
    repo.write("untracked.py", leak());
    assert_eq!(git(&repo, "commit -qm First", 0), "");
    git(&repo, "commit -qam All", 1);
    git(&repo, "commit -qm Named a.py", 1);
    assert_eq!(repo.git(&["status", "--short"]), " M a.py\n?? untracked.py");
}

#[test]
fn a_password_in_an_env_file_and_a_key_in_base64_each_block() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut random = |length| (0..length).map(|_| rng.alphanumeric()).collect::<String>();
    let fence = |word| format!("-----{word} PRIVATE KEY-----");
    let key = [fence("BEGIN"), random(64), random(64), random(64), fence("END")].join("\n");
    for (path, before, secret) in [
        (".env", "DB_PASSWORD=", random(20)),
        ("deploy.yml", "signer: ", BASE64_STANDARD.encode(key)),
    ] {
        let repo = hooked();
        repo.write(path, format!("{before}{secret}\n"));
        repo.git(&["add", path]);
        let refusal = git(&repo, "commit -qm First", 1);
        assert!(refusal.contains(&format!("{path}:1")) && refusal.contains("MUST"), "{refusal}");
        assert!(!refusal.contains(&secret[..12]), "{refusal}");
    }
}

#[test]
fn a_linked_worktree_is_judged_by_its_own_index() {
    let repo = hooked();
    commit_unchecked(&repo, "a.py", "value = 1\n");
    let linked = repo.scratch("linked");
    repo.git(&["worktree", "add", "--quiet", linked.to_str().unwrap()]);
    testkit::write(&linked.join("a.py"), leak());
    assert!(git(&repo, "-C ../linked commit -qam Leak", 1).contains("a.py:1"));
}

#[test]
fn a_push_is_judged_by_the_commits_that_no_remote_has() {
    let repo = hooked();
    commit_unchecked(&repo, "old.py", &leak());
    assert!(git(&repo, "push -q origin main", 1).contains("old.py:1"));
    git(&repo, "push -q --no-verify origin main", 0);

    repo.git(&["checkout", "--quiet", "-b", "topic"]);
    commit_unchecked(&repo, "a.py", "value = 1\n");
    assert_eq!(git(&repo, "push -q origin topic", 0), "");
    commit_unchecked(&repo, "a.py", &leak());
    commit_unchecked(&repo, "a.py", "value = 2\n");
    repo.git(&["checkout", "--quiet", "main"]);
    assert!(git(&repo, "push -q origin topic", 1).contains("secret-in-history"));
    assert_eq!(git(&repo, "push -q origin :topic main", 0), "");
}

#[test]
fn what_a_merge_brings_from_the_default_branch_is_not_ours() {
    let repo = hooked();
    commit_unchecked(&repo, "a.py", "value = 1\n");
    repo.git(&["branch", "topic"]);
    commit_unchecked(&repo, "theirs.py", &leak());
    repo.git(&["checkout", "--quiet", "topic"]);
    commit_unchecked(&repo, "b.py", "value = 2\n");
    git(&repo, "push -q --no-verify origin main topic", 0);
    git(&repo, "merge -q --no-commit main", 0);
    assert_eq!(git(&repo, "commit -qm Merge", 0), "");
    assert_eq!(git(&repo, "push -q origin topic", 0), "");
}

#[test]
fn other_hooks_are_left_alone_with_the_line_to_add() {
    let repo = Repo::new();
    repo.write(".git/hooks/pre-push", "mine");
    let said = repo.run("init --hooks").exits(0).stdout;
    assert!(
        said.contains("Wrote .git/hooks/pre-commit") && said.contains("add: peerage hook pre-push")
    );
    assert_eq!(fs::read_to_string(repo.path().join(".git/hooks/pre-push")).unwrap(), "mine");
    repo.git(&["config", "core.hooksPath", ".husky"]);
    repo.run("init --hooks").fails(2, "the hooks in .husky");
}

#[test]
fn the_pre_commit_framework_gets_the_same_commands() {
    let repo = hooked();
    let hooks: serde_json::Value =
        serde_saphyr::from_str(include_str!("../../.pre-commit-hooks.yaml")).unwrap();
    assert_eq!(hooks.as_array().unwrap().len(), 2);
    for hook in hooks.as_array().unwrap() {
        let words = [&hook["entry"]].into_iter().chain(hook["args"].as_array().unwrap());
        let line = itertools::join(words.map(|word| word.as_str().unwrap()), " ");
        let script = repo.path().join(".git/hooks").join(hook["stages"][0].as_str().unwrap());
        assert!(fs::read_to_string(script).unwrap().ends_with(&format!("exec {line}\n")));
    }
}

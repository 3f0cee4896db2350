use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;
use testkit::Repo;

use crate::support::{Client, scene, text};

fn succeeds(repo: &Repo, args: &[&str]) -> bool {
    let mut git = repo.command("git");
    git.env("GIT_TERMINAL_PROMPT", "0").args(args).output().unwrap().status.success()
}

#[test]
fn a_forks_pull_is_fetched_from_the_parent() {
    let (github, repo, _) = scene();
    let head = repo.commit("Go on", &[("b.txt", "b\n")]);
    github.open_pull_from_fork(&repo, "stranger", "More", "");
    let clone = github.fresh_clone();
    assert_ne!(clone.git(&["rev-parse", "origin/topic"]), head);
    clone.git(&["fetch", "origin", "refs/pull/2/merge"]);
    assert_eq!(clone.git(&["rev-parse", "FETCH_HEAD^2"]), head);
    assert!(clone.git(&["ls-remote", &github.fork_url("stranger"), "topic"]).starts_with(&head));
    assert!(!clone.git(&["ls-remote", &github.clone_url()]).contains("kept"));
    assert!(!succeeds(&clone, &["push", "origin", "HEAD:other"]));
    assert!(github.requests().is_empty());
}

#[test]
fn a_private_repository_needs_a_token_with_access() {
    let (github, repo, _) = scene();
    github.make_private();
    let lists = |token: &str| {
        let url = github.clone_url().replace("//", &format!("//x-access-token:{token}@"));
        succeeds(&repo, &["ls-remote", &url])
    };
    assert!(!succeeds(&repo, &["ls-remote", &github.clone_url()]));
    assert!(!lists("wrong") && !lists(&github.outsider("stranger")));
    assert!(lists(&github.user("author")) && lists(&github.actions()));
}

#[test]
fn the_base_commit_lags_and_a_conflict_removes_the_merge_ref() {
    let (github, repo, _) = scene();
    repo.git(&["checkout", "main"]);
    let before = repo.git(&["rev-parse", "main"]);
    let after = repo.commit("Clash", &[("a.txt", &text(&[]).replace("line 10", "other"))]);
    github.push_branch(&repo, "main");
    let client = Client::new(&github, &github.user("author"));
    let pull = client.pull("baseRefOid baseRef { target { oid } }");
    assert_eq!([&pull["baseRefOid"], &pull["baseRef"]["target"]["oid"]], [&before, &after]);
    assert_eq!(repo.git(&["ls-remote", &github.clone_url(), "refs/pull/1/merge"]), "");
}

#[test]
fn a_renamed_file_takes_comments_only_where_it_changed() {
    let (github, repo, pr) = scene();
    repo.git(&["mv", "a.txt", "b é.txt"]);
    repo.commit("Rename", &[]);
    pr.push(&repo);
    assert_eq!(pr.thread("maintainer", "b é.txt", 10, "Here.").line(), Some(10));
    let comments = serde_json::json!([{ "path": "b é.txt", "line": 20, "body": "Here." }]);
    let review = serde_json::json!({ "comments": comments });
    Client::new(&github, &github.app("helper")).post("pulls/1/reviews", review).is(422, "Line");
}

#[test]
fn a_workflow_gets_the_event_and_a_shallow_merge() {
    let (github, _, pr) = scene();
    github.make_private();
    let run = pr.actions_run("opened", &github.actions());
    let env = BTreeMap::from_iter(run.env.clone());
    let event: Value =
        serde_json::from_slice(&fs::read(&env["GITHUB_EVENT_PATH"]).unwrap()).unwrap();
    assert_eq!(event["pull_request"]["head"]["sha"], pr.head());
    assert_eq!(run.checkout.git(&["rev-list", "--all"]), env["GITHUB_SHA"]);
    assert_ne!(env["GITHUB_SHA"], pr.head());
    assert_eq!(run.summary(), "");

    let second =
        format!("http.{}/.extraheader=Authorization: Bearer {}", github.url(), env["GH_TOKEN"]);
    assert!(!succeeds(&run.checkout, &["-c", &second, "ls-remote", "origin"]));
    run.checkout.git(&["fetch", "--unshallow", "origin", &env["GITHUB_SHA"]]);
    assert_eq!(run.checkout.git(&["rev-parse", "HEAD^2"]), pr.head());
}

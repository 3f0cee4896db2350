use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;
use testkit::Repo;
use testkit::github::{Delays, Fault, On, Push};

use crate::support::{Client, scene, text};

fn succeeds(repo: &Repo, args: &[&str]) -> bool {
    let mut git = repo.command("git");
    git.env("GIT_TERMINAL_PROMPT", "0").args(args).output().unwrap().status.success()
}

fn signed(url: &str, token: &str) -> String {
    url.replace("//", &format!("//x-access-token:{token}@"))
}

#[test]
fn a_push_moves_the_pull_and_its_threads_and_the_api_may_lag() {
    let (github, repo, pr) = scene();
    let (before, thread) = (pr.head(), pr.thread("maintainer", "a.txt", 10, "Why?"));
    let after = repo.commit("Go on", &[("a.txt", &format!("new\n{}", text(&[10, 30])))]);
    let push =
        |token: String, to| succeeds(&repo, &["push", &signed(&github.clone_url(), &token), to]);
    assert!(!push(github.outsider("stranger"), "topic") && !push(github.actions(), "topic"));
    assert!(!push(github.user("author"), "topic:refs/pull/1/head"));
    github.set_delays(Delays { head: 1, ..Delays::default() });
    assert!(push(github.user("author"), "topic"));

    let (by, owner, branch) = ("author".into(), "acme".into(), "topic".into());
    let moved =
        Push { by, owner, branch, before: Some(before.clone()), after: Some(after.clone()) };
    assert_eq!(github.take_pushes(), [moved]);
    assert!(repo.git(&["ls-remote", &github.clone_url(), "refs/pull/1/head"]).starts_with(&after));
    assert_eq!(thread.line(), Some(11));
    let client = Client::new(&github, &github.user("author"));
    assert_eq!([(); 2].map(|()| client.pull("headRefOid")["headRefOid"].take()), [before, after]);
}

#[test]
fn a_push_to_a_fork_can_lose_a_race_or_its_answer() {
    let (github, repo, _) = scene();
    let pr = github.open_pull_from_fork(&repo, "stranger", "More", "");
    let url = signed(&github.fork_url("stranger"), &github.outsider("stranger"));
    let theirs = repo.commit("Theirs", &[]);
    github.before(On::push(), pr.push_later(&repo));
    let noise: String = (0..50_000_u64).map(|n| format!("{:x}", n.wrapping_pow(9))).collect();
    let ours = repo.commit("Ours, sent in chunks", &[("b.txt", &noise)]);
    let push = || succeeds(&repo, &["-c", "http.postBuffer=65536", "push", &url, "topic"]);
    assert!(!push() && pr.head() == theirs);
    github.fail(On::push(), Fault::AppliedThen502);
    assert!(!push() && pr.head() == ours);
    assert_eq!(github.take_pushes().len(), 1);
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
    let lists = |token: &str| succeeds(&repo, &["ls-remote", &signed(&github.clone_url(), token)]);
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

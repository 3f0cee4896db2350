//! Finding a pull request, and reading it from the forge and from git.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use testkit::github::{Fault, GitHub, On, Pull};
use testkit::http::{Response, closed_url};
use testkit::{Pty, Repo};

use crate::support::*;

/// A private repository with one pull request, which adds `new.py`, and its author's clone.
struct ForgeFixture {
    repo: Repo,
    github: GitHub,
    pull: Pull,
    token: String,
}

impl ForgeFixture {
    fn new() -> Self {
        Self::of(Repo::with_change(&[("old.py", "a = 1\n")], &[("new.py", &leak())]))
    }

    fn of(repo: Repo) -> Self {
        let github = GitHub::start();
        github.make_private();
        let pull = github.open_pull(&repo, "author", "Add a value", "It is needed.");
        repo.git(&["remote", "add", "origin", &github.clone_url()]);
        Self { token: github.user("reviewer"), repo, github, pull }
    }

    fn command(&self, place: &Repo, args: &str) -> Command {
        let mut command = place.peerage(&format!("review --format json {args}"));
        command.envs(self.github.env(&self.token));
        command
    }

    fn run(&self, place: &Repo, args: &str) -> Ran {
        Ran::of(&mut self.command(place, args))
    }

    /// Asserts that the run reviewed the pull request, and returns its report.
    #[track_caller]
    fn reviewed(&self, ran: Ran) -> Value {
        let report = ran.exits(0).json();
        assert_eq!(report["head"], self.pull.head());
        assert_eq!(paths(&report), ["new.py"]);
        report
    }

    /// Moves the local branch on, so that reviewing it differs from reviewing the pull request.
    fn with_unpushed_commit(self) -> Self {
        self.repo.commit("Go on", &[("unpushed.py", "b = 2\n")]);
        self
    }
}

fn script(place: &Repo, name: &str, body: &str) -> String {
    let path = place.scratch(name);
    testkit::write(&path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path.display().to_string()
}

/// A `PATH` on which `gh` is this script.
fn path_with_gh(place: &Repo, body: &str) -> String {
    script(place, "bin/gh", body);
    format!("{}:{}", place.scratch("bin").display(), std::env::var("PATH").unwrap())
}

fn has_cached_clone(place: &Repo) -> bool {
    place.home().join(".cache/peerage/clones").exists()
}

#[test]
fn every_form_of_target_is_read_and_the_clone_is_left_as_it_was() {
    let scene = ForgeFixture::new();
    let clone = scene.github.fresh_clone();
    scene.repo.git(&["checkout", "--quiet", "main"]);
    scene.repo.commit("Move on", &[("theirs.py", "c = 3\n")]);
    scene.github.push_branch(&scene.repo, "main");
    clone.write("old.py", "edited\n");
    script(&clone, "repo/.git/hooks/reference-transaction", "touch hook-ran");
    let state = || {
        let file = |name| fs::read(clone.path().join(".git").join(name)).ok();
        let files = ["FETCH_HEAD", "HEAD", "config", "index", "shallow"].map(file);
        (files, clone.git(&["for-each-ref"]), clone.git(&["ls-files", "--modified", "--others"]))
    };
    let (before, url) = (state(), scene.pull.url());
    let pages = ["", "/", "/files?w=1", "#issuecomment-7"].map(|end| format!("{url}{end}"));
    for target in pages.iter().map(String::as_str).chain(["1", "#1", "acme/widgets#1"]) {
        let report = scene.reviewed(scene.run(&clone, target));
        assert!(findings(&report).contains(&"secret-token new.py:1".to_owned()));
    }
    assert_eq!(state(), before);
    assert!(!has_cached_clone(&clone));
}

#[test]
fn with_no_clone_at_hand_two_runs_share_a_cached_one() {
    let (scene, elsewhere) = (ForgeFixture::new(), Repo::new());
    let start = |args: &str| {
        let mut command = scene.command(&elsewhere, &format!("{} {args}", scene.pull.url()));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for run in [start(""), start("-C ../home")] {
        scene.reviewed(run.wait_with_output().unwrap().into());
    }
    assert!(has_cached_clone(&elsewhere));
    assert_eq!(elsewhere.git(&["count-objects"]), "0 objects, 0 kilobytes");
    assert_eq!(scene.github.requests().len(), 4);
    let mut search = elsewhere.command("grep");
    search.args(["-r", &scene.token]).arg(elsewhere.home());
    Ran::of(&mut search).exits(1);
}

#[test]
fn a_fork_as_origin_leads_to_its_parent() {
    let repo = Repo::with_change(&[("old.py", "a = 1\n")], &[("new.py", &leak())]);
    let github = GitHub::start();
    let pull = github.open_pull_from_fork(&repo, "guest", "Add a value", "It is needed.");
    repo.git(&["remote", "add", "origin", &github.fork_url("guest")]);
    let scene =
        ForgeFixture { token: github.outsider("guest"), repo, github, pull }.with_unpushed_commit();
    for target in ["", "1", &scene.pull.url()] {
        scene.reviewed(scene.run(&scene.repo, target));
    }
    assert!(!has_cached_clone(&scene.repo));

    scene.repo.git(&["remote", "add", "upstream", &scene.github.clone_url()]);
    scene.repo.git(&["branch", "--move", "renamed"]);
    scene.repo.git(&["config", "branch.renamed.remote", "origin"]);
    scene.repo.git(&["config", "branch.renamed.merge", "refs/heads/topic"]);
    scene.reviewed(scene.run(&scene.repo, ""));
}

#[test]
fn the_users_own_remote_is_tried_first_and_https_next() {
    let scene = ForgeFixture::new();
    let clone = scene.github.fresh_clone();
    scene.repo.commit("Go on", &[]);
    scene.pull.push(&scene.repo);
    clone.git(&["remote", "set-url", "origin", "work:acme/widgets.git"]);
    clone.git(&["config", "url.git@127.0.0.1:.insteadOf", "work:"]);
    let ssh = script(&clone, "ssh", "touch ../ssh-ran; exit 255");
    scene.reviewed(Ran::of(scene.command(&clone, "1").env("GIT_SSH_COMMAND", ssh)));
    assert!(clone.scratch("ssh-ran").exists() && !has_cached_clone(&clone));
}

#[test]
fn a_shallow_merge_checkout_is_deepened_to_the_merge_base() {
    let scene = ForgeFixture::new();
    let base = scene.repo.git(&["rev-parse", "main"]);
    scene.repo.git(&["checkout", "--quiet", "main"]);
    for _ in 0..70 {
        scene.repo.git(&["commit", "--quiet", "--allow-empty", "--message", "Move on"]);
    }
    scene.github.push_branch(&scene.repo, "main");
    scene.repo.git(&["checkout", "--quiet", "topic"]);
    scene.repo.commit("Go on", &[]);
    scene.pull.push(&scene.repo);
    let run = scene.pull.actions_run("synchronize", &scene.github.actions());
    let review = || Ran::of(run.checkout.peerage("review --format json").envs(run.env.clone()));
    assert_eq!(scene.reviewed(review())["base"], base);

    let workflow_run = |head: &str| {
        let event = json!({ "workflow_run": {
            "head_sha": head, "head_branch": "topic", "pull_requests": [],
            "head_repository": { "full_name": "acme/widgets" },
        }});
        testkit::write(&run.checkout.scratch("event.json"), event.to_string());
        review()
    };
    scene.reviewed(workflow_run(&scene.pull.head()));
    workflow_run(&base).fails(2, "the newer run reviews it");
}

#[test]
fn detection_finds_the_branchs_pull_request_and_asks_again_with_etags() {
    let scene = ForgeFixture::new().with_unpushed_commit();
    for _ in 0..2 {
        let ran = scene.run(&scene.repo, "");
        assert!(ran.stderr.contains("push them"), "{}", ran.stderr);
        scene.reviewed(ran);
    }
    let requests = scene.github.requests();
    let gets = requests.iter().filter(|request| request.method == "GET");
    let conditional: Vec<_> = gets.map(|get| get.header("if-none-match").is_some()).collect();
    assert_eq!((requests.len(), conditional), (8, vec![false, false, true, true]));
}

#[test]
fn uncommitted_changes_win_unless_a_person_says_otherwise() {
    let scene = ForgeFixture::new();
    scene.repo.write(".DS_Store", "\0");
    scene.reviewed(scene.run(&scene.repo, ""));
    fs::remove_file(scene.repo.path().join(".DS_Store")).unwrap();
    scene.repo.write("draft.py", "d = 4\n");
    assert_eq!(paths(&scene.run(&scene.repo, "").exits(0).json()), ["draft.py", "new.py"]);
    scene.repo.git(&["add", "draft.py"]);
    scene.run(&scene.repo, "--fail-on must").exits(1);
    let ran = scene.run(&scene.repo, "").exits(0);
    assert_eq!(paths(&ran.json()), ["draft.py"]);
    assert!(ran.stderr.contains("name acme/widgets#1"), "{}", ran.stderr);

    let mut terminal = Pty::spawn(scene.command(&scene.repo, ""));
    terminal.expect("Review which?");
    terminal.send("pr");
    let (code, screen) = terminal.finish();
    assert!(code == 0 && screen.contains("new.py") && !screen.contains("draft.py"), "{screen}");
}

#[test]
fn detection_stays_local_without_a_token_or_a_network() {
    let scene = ForgeFixture::new().with_unpushed_commit();
    let no_gh = path_with_gh(&scene.repo, "exit 1");
    for (name, value) in [("GH_TOKEN", String::new()), ("GITHUB_API_URL", closed_url())] {
        let ran = Ran::of(scene.command(&scene.repo, "").env("PATH", &no_gh).env(name, value));
        assert_eq!(ran.stderr, "");
        assert_eq!(paths(&ran.exits(0).json()), ["new.py", "unpushed.py"]);
    }
}

#[test]
fn a_token_goes_only_to_the_forge_that_it_is_for() {
    let scene = ForgeFixture::new();
    let review = |gh: &str, name: &str| {
        let mut command = scene.repo.peerage(&format!("review --format json {}", scene.pull.url()));
        Ran::of(command.env("PATH", path_with_gh(&scene.repo, gh)).env(name, &scene.token))
    };
    review("echo $GH_TOKEN", "GH_TOKEN").fails(2, "set GH_ENTERPRISE_TOKEN");
    let host = scene.github.url().replace("http://", "");
    review("exit 1", "GH_ENTERPRISE_TOKEN").fails(2, &format!("GH_HOST={host}"));
    assert!(scene.github.requests().is_empty());
    scene.reviewed(review(&format!("[ $4 = {host} ] && echo $KEYRING"), "KEYRING"));
}

#[test]
fn each_token_variable_serves_one_host_and_only_one_that_was_named() {
    let scene = ForgeFixture::new();
    let (here, other, url) = (scene.github.url(), closed_url(), scene.pull.url());
    let review = |target: &str, variables: &[(&str, &str)]| {
        let mut command = scene.repo.peerage(&format!("review --format json {target}"));
        for name in ["GITHUB_SERVER_URL", "GITHUB_API_URL", "GITHUB_GRAPHQL_URL"] {
            command.env_remove(name);
        }
        command.env("PATH", path_with_gh(&scene.repo, "exit 1"));
        Ran::of(command.envs(variables.iter().copied()))
    };
    let [usual, enterprise] = ["GH_TOKEN", "GH_ENTERPRISE_TOKEN"].map(|name| (name, &*scene.token));
    for variables in [
        vec![enterprise, usual, ("GITHUB_ENTERPRISE_TOKEN", "work"), ("GITEA_TOKEN", "tea")],
        vec![enterprise, usual, ("GH_HOST", &other)],
        vec![enterprise, ("GH_HOST", &other), ("GITHUB_SERVER_URL", &here)],
        vec![usual, ("GH_HOST", &here), ("GITHUB_SERVER_URL", &other)],
    ] {
        for target in ["1", &url] {
            review(target, &variables).fails(2, "there is no token");
        }
        review("", &variables).exits(0);
    }
    assert!(scene.github.requests().is_empty());
    for name in ["GH_HOST", "GITHUB_SERVER_URL"] {
        for token in [usual, enterprise] {
            scene.reviewed(review("1", &[token, (name, &here)]));
        }
    }
}

#[test]
fn settings_come_from_the_default_branch_whatever_the_base() {
    let ignore = |path| format!("[ignore]\npaths = [\"{path}\"]\n");
    let repo = Repo::with_change(
        &[(".peerage.toml", &ignore("a.py"))],
        &[(".peerage.toml", &ignore("b.py"))],
    );
    repo.git(&["checkout", "--quiet", "-b", "upper"]);
    repo.commit("Stack", &[("a.py", &leak()), ("b.py", &leak())]);
    let scene = ForgeFixture::of(repo);
    scene.pull.retarget(&scene.repo, "topic");
    let report = scene.run(&Repo::new(), "acme/widgets#1 --only secrets").exits(0).json();
    assert_eq!(paths(&report), ["a.py", "b.py"]);
    assert_eq!(findings(&report), ["secret-token b.py:1"]);
}

#[test]
fn four_hundred_files_cost_no_more_requests() {
    let repo = Repo::with_change(&[("old.py", "a = 1\n")], &[]);
    for n in 0..400 {
        repo.write(&format!("src/{n}.py"), format!("value = {n}\n"));
    }
    repo.commit("Add many", &[]);
    let scene = ForgeFixture::of(repo);
    let report = scene.run(&Repo::new(), &scene.pull.url()).exits(0).json();
    assert_eq!((paths(&report).len(), scene.github.requests().len()), (400, 2));
}

#[test]
fn a_head_that_moves_before_the_fetch_is_read_again() {
    let scene = ForgeFixture::new();
    scene.repo.commit("Go on", &[]);
    scene.github.after(On::graphql("query Pull"), scene.pull.push_later(&scene.repo));
    scene.reviewed(scene.run(&Repo::new(), &scene.pull.url()));
}

#[test]
fn a_merged_pull_request_is_read_as_it_was() {
    let scene = ForgeFixture::new();
    scene.pull.merge();
    let report = scene.reviewed(scene.run(&Repo::new(), &scene.pull.url()));
    assert!(report["obstacles"].to_string().contains("acme/widgets#1 is merged"));
}

#[test]
fn passing_trouble_and_refused_niceties_do_not_fail_a_review() {
    let scene = ForgeFixture::new();
    let refusal =
        json!({ "errors": [{ "type": "FORBIDDEN", "path": ["closingIssuesReferences"] }] });
    for fault in [
        Fault::Status(502),
        Fault::Dropped,
        Fault::Partial("reviewThreads"),
        Fault::SecondaryLimit(0),
        Fault::PrimaryLimit(1),
        Fault::Reply(Response::json(200, &refusal)),
    ] {
        scene.github.fail(On::graphql("query Pull"), fault);
        scene.reviewed(scene.run(&scene.repo, "1"));
    }
    scene.github.fail(On::graphql("query Past"), Fault::Forbidden);
    let report = scene.reviewed(scene.run(&scene.repo, "1"));
    assert!(report["obstacles"].to_string().contains("earlier pull requests were not read"));
}

#[test]
fn lasting_trouble_fails_with_advice() {
    let scene = ForgeFixture::new();
    for (on, fault, advice) in [
        (On::graphql("").times(3), Fault::Partial("author"), "no complete answer"),
        (On::graphql(""), Fault::PrimaryLimit(630), "again in 10m"),
        (On::get(""), Fault::SecondaryLimit(120), "again in 2m"),
        (On::get(""), Fault::Forbidden, "it needs pull_requests=write"),
    ] {
        scene.github.fail(on, fault);
        scene.run(&scene.repo, "1").fails(3, advice);
    }
}

#[test]
fn bad_input_says_what_to_do() {
    let scene = ForgeFixture::new();
    let (repo, no_gh) = (&scene.repo, path_with_gh(&scene.repo, "exit 1"));
    let with =
        |name, value: &str| Ran::of(scene.command(repo, "1").env("PATH", &no_gh).env(name, value));
    with("GH_TOKEN", "").fails(2, "set GH_TOKEN, or run `gh auth login");
    with("GH_TOKEN", &token()).fails(2, "refused the token");
    with("GH_TOKEN", &scene.github.outsider("guest")).fails(2, "the token cannot see it");
    with("GITHUB_API_URL", &closed_url()).fails(3, "check the network");
    with("GITHUB_SERVER_URL", "http://").fails(2, "GITHUB_SERVER_URL is not a web address");
    scene.run(repo, "7").fails(2, "acme/widgets#7 was not found");
    scene.run(repo, "99999999999").fails(2, "was not found");
    scene.run(repo, &scene.pull.url().replace("pull", "issues")).fails(2, "OWNER/REPO/pull/123");
    scene.run(&Repo::new(), "1").fails(2, "write OWNER/REPO#1");
    scene.run(repo, "--local --post").fails(2, "--post needs a pull request");
    scene.pull.close();
    scene.run(repo, "--post").fails(2, "--post needs a pull request");
}

//! The four commands on a real Gitea, with a pull request from a fork.

mod answering;
mod reviewing;
mod tokens;

use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use testkit::gitea::{Gitea, Project, Pull, User};
use testkit::{Repo, ScriptedModel};

use crate::stage::{SUM, bug, puppet, source, two_sums, visible};
use crate::support::*;

/// `author` changes line 20 of sum.py and of copy.py in their fork, of which `repo` is a clone.
struct Site {
    repo: Repo,
    pr: Pull,
    author: User,
    /// Who may write, and administers nothing.
    reviewer: User,
    model: ScriptedModel,
    script: Arc<Mutex<Value>>,
}

impl Site {
    fn new() -> Self {
        let repo = two_sums();
        let gitea = Gitea::connect();
        let [owner, author, reviewer] = ["owner", "author", "reviewer"].map(|it| gitea.user(it));
        let project = Project::create(&owner, &repo);
        project.add_writer(&reviewer);
        let fork = project.fork(&author);
        let pr = project.open_pull(&repo, &fork, &author, "Count the tax", "Totals left it out.");
        repo.git(&["remote", "add", "origin", &fork.clone_url()]);
        repo.git(&["config", "user.name", "Author"]);
        repo.git(&["config", "user.email", "author@example.invalid"]);
        let (model, script) = puppet();
        Self { repo, pr, author, reviewer, model, script }
    }

    fn model_says(&self, fields: Value) -> &Self {
        *self.script.lock().unwrap() = fields;
        self
    }

    fn push(&self, files: &[(&str, &str)]) {
        self.repo.commit("Go on", files);
        self.pr.push(&self.repo);
    }

    fn command(&self, who: &User, args: &str) -> Command {
        let mut command = self.repo.peerage(args);
        command.envs(who.env());
        command
    }

    #[track_caller]
    fn json(&self, who: &User, args: &str, code: i32) -> Value {
        Ran::of(&mut self.command(who, &format!("{args} --format json"))).exits(code).json()
    }
}

fn body(post: &Value) -> String {
    visible(post["body"].as_str().unwrap())
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn the_panel_keeps_one_comment_with_links_that_lead_to_the_code() {
    let site = Site::new();
    site.model_says(json!({ "findings": [bug(json!({}))] }));
    // As a service would run it: with no clone, and from an account that has no access.
    let (bot, elsewhere) = (Gitea::connect().user("bot"), Repo::new());
    let panel = || {
        let args = format!("panel {} --post {}", site.pr.url, model_flags(&site.model));
        Ran::of(elsewhere.peerage(&args).envs(bot.env())).exits(0).stdout
    };
    assert!(panel().contains("Posted: comment"));
    let first = site.pr.comments().remove(0);
    let link = format!("/{}/src/commit/{}/sum.py#L20)", site.pr.base.name(), site.pr.head());
    assert!(body(&first).contains(&link), "{}", body(&first));
    assert!(panel().contains("Already there: comment"));

    site.push(&[("sum.py", &source("total = price + tax"))]);
    site.model_says(json!({}));
    panel();
    let [second] = &site.pr.comments()[..] else { panic!("{:#?}", site.pr.comments()) };
    assert_eq!(second["id"], first["id"]);
    assert!(body(second).contains("0 new, 1 fixed"), "{}", body(second));
    assert!(site.pr.reviews().is_empty());
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn a_pull_request_is_found_however_it_is_named() {
    let site = Site::new();
    let head =
        |target: &str| site.json(&site.author, &format!("review {target}"), 0)["head"].clone();
    // Only the forge knows this head.
    site.push(&[("more.py", "a = 1\n")]);
    site.repo.git(&["reset", "--quiet", "--hard", "HEAD~"]);
    for target in
        ["", "1", &format!("{}#1", site.pr.base.name()), &format!("{}/files", site.pr.url)]
    {
        assert_eq!(head(target), site.pr.head(), "{target}");
    }

    let fork = format!("git@127.0.0.1:{}/shop.git", site.author.login);
    site.repo.git(&["remote", "set-url", "origin", &fork]);
    assert_eq!(head(""), site.pr.head());
}

#[test]
#[ignore = "needs a server: run it under .ci/gitea"]
fn doctor_tells_who_may_push() {
    let site = Site::new();
    let status = |who| {
        let result = site.json(who, "doctor", 0);
        items(&result, "checks").find(|it| it["name"] == "token").unwrap()["status"].clone()
    };
    // The clone is of the author's fork.
    assert_eq!([status(&site.author), status(&site.reviewer)], ["ok", "note"]);
}

#[test]
#[ignore = "needs Gitea"]
fn in_its_actions_the_variables_of_github_mean_gitea() {
    let site = Site::new();
    let (event, server) = (site.repo.scratch("event.json"), Gitea::connect().url().to_owned());
    testkit::write(&event, json!({ "pull_request": { "number": 1 } }).to_string());
    let mut panel = site.repo.peerage("panel --post");
    panel.envs([("GITEA_ACTIONS", "true"), ("GITHUB_ACTIONS", "true")]);
    panel.env("GITHUB_API_URL", format!("{server}/api/v1")).env("GITHUB_SERVER_URL", server);
    panel.env("GITHUB_REPOSITORY", site.pr.base.name()).env("GITHUB_EVENT_PATH", event);
    Ran::of(panel.env("GITHUB_TOKEN", &site.reviewer.token)).exits(0);
    assert_eq!(site.pr.comments()[0]["user"]["login"], site.reviewer.login);
}

//! A repository on Gitea.

use serde_json::{Value, json};

use super::{Pull, User, text, until};
use crate::Repo;

const NAME: &str = "shop";

#[derive(Clone)]
pub struct Project {
    pub owner: User,
}

impl Project {
    /// The public repository `shop` of `owner`, with the `main` of `repo`.
    pub fn create(owner: &User, repo: &Repo) -> Self {
        owner.api("POST", "/user/repos", json!({ "name": NAME, "default_branch": "main" }));
        let project = Self { owner: owner.clone() };
        project.push(repo, "main");
        until("the first push is noted", || project.get("")["empty"] == false);
        project
    }

    pub fn fork(&self, owner: &User) -> Self {
        owner.api("POST", &self.path("/forks"), json!({}));
        Self { owner: owner.clone() }
    }

    /// `owner/name`.
    pub fn name(&self) -> String {
        format!("{}/{NAME}", self.owner.login)
    }

    pub fn clone_url(&self) -> String {
        format!("{}/{}.git", self.owner.server, self.name())
    }

    pub fn add_writer(&self, user: &User) {
        self.api(
            "PUT",
            &format!("/collaborators/{}", user.login),
            json!({ "permission": "write" }),
        );
    }

    /// Sends these events, such as `pull_request` and `issue_comment`, to `url`.
    pub fn add_webhook(&self, url: &str, secret: &str, events: &[&str]) {
        let config = json!({ "url": url, "content_type": "json", "secret": secret });
        let hook = json!({ "type": "gitea", "active": true, "events": events, "config": config });
        self.api("POST", "/hooks", hook);
    }

    pub fn set_status(&self, commit: &str, name: &str, state: &str) {
        self.api(
            "POST",
            &format!("/statuses/{commit}"),
            json!({ "context": name, "state": state }),
        );
    }

    /// On `main`. Gitea takes `name` for a pattern.
    pub fn require_check(&self, name: &str) {
        let rule = json!({
            "rule_name": "main", "enable_push": true,
            "enable_status_check": true, "status_check_contexts": [name],
        });
        self.api("POST", "/branch_protections", rule);
    }

    /// By force, as the owner.
    pub fn push(&self, repo: &Repo, branch: &str) {
        let url = self.clone_url().replace("://", &format!("://{}@", self.owner.credentials()));
        repo.git(&["push", "--quiet", "--force", &url, branch]);
    }

    /// Pushes the current branch to `from`, which is this repository or a fork, and proposes it for `main`.
    pub fn open_pull(
        &self,
        repo: &Repo,
        from: &Self,
        author: &User,
        title: &str,
        body: &str,
    ) -> Pull {
        let branch = repo.branch();
        from.push(repo, &branch);
        let head = format!("{}:{branch}", from.owner.login);
        let wish = json!({ "title": title, "body": body, "head": head, "base": "main" });
        let made = author.api("POST", &self.path("/pulls"), wish);
        let (number, url) = (made["number"].as_u64().unwrap(), text(&made["html_url"]));
        Pull { number, url, base: self.clone(), from: from.clone(), branch }
    }

    /// As the owner. `path` follows the repository's own.
    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: Value) -> Value {
        self.owner.api(method, &self.path(path), body)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.api("GET", path, Value::Null)
    }

    pub(super) fn path(&self, rest: &str) -> String {
        format!("/repos/{}{rest}", self.name())
    }
}

//! What people do on a pull request on Gitea, and what can be seen there, as its API gives it.

use serde_json::{Value, json};

use super::{Project, User, text, until};
use crate::Repo;

#[derive(Clone)]
pub struct Pull {
    pub number: u64,
    pub url: String,
    pub base: Project,
    pub(super) from: Project,
    pub(super) branch: String,
}

impl Pull {
    pub fn head(&self) -> String {
        text(&self.base.get(&self.path(""))["head"]["sha"])
    }

    pub fn body(&self) -> String {
        text(&self.base.get(&self.path(""))["body"])
    }

    /// In the conversation.
    pub fn comments(&self) -> Vec<Value> {
        self.list(&format!("/issues/{}/comments", self.number))
    }

    pub fn reviews(&self) -> Vec<Value> {
        self.list(&self.path("/reviews"))
    }

    /// Of all reviews, oldest first.
    pub fn code_comments(&self) -> Vec<Value> {
        let of =
            |review: &Value| self.list(&self.path(&format!("/reviews/{}/comments", review["id"])));
        let mut all: Vec<_> = self.reviews().iter().flat_map(of).collect();
        all.sort_by_key(id);
        all
    }

    /// Returns at once, while Gitea may not yet have moved the pull request's ref.
    pub fn push(&self, repo: &Repo) {
        self.from.push(repo, &self.branch);
    }

    /// Waits until the pull request's ref has caught up with its branch.
    pub fn settle(&self, repo: &Repo) {
        let (url, name) = (self.base.clone_url(), format!("refs/pull/{}/head", self.number));
        until("the ref has moved", || {
            repo.git(&["ls-remote", &url, &name]).starts_with(&self.head())
        });
    }

    pub fn comment(&self, who: &User, body: &str) -> u64 {
        let path = self.base.path(&format!("/issues/{}/comments", self.number));
        id(&who.api("POST", &path, json!({ "body": body })))
    }

    /// `event` is in Gitea's words, and each comment is a path, a new line and a text.
    pub fn review(
        &self,
        who: &User,
        event: &str,
        body: &str,
        comments: &[(&str, u64, &str)],
    ) -> u64 {
        let comment =
            |(path, line, body): &_| json!({ "path": path, "new_position": line, "body": body });
        let comments: Vec<_> = comments.iter().map(comment).collect();
        let review = json!({ "event": event, "body": body, "comments": comments });
        id(&who.api("POST", &self.base.path(&self.path("/reviews")), review))
    }

    /// Returns the id of its first comment.
    pub fn thread(&self, who: &User, path: &str, line: u64, body: &str) -> u64 {
        let review = self.review(who, "COMMENT", "", &[(path, line, body)]);
        id(&self.list(&self.path(&format!("/reviews/{review}/comments")))[0])
    }

    /// With the form under the comment `root`, which must be on a new line.
    pub fn reply(&self, who: &User, root: u64, body: &str) {
        let root = self.code_comments().into_iter().find(|it| id(it) == root).unwrap();
        let form = [
            ("origin", "timeline"),
            ("single_review", "true"),
            ("side", "proposed"),
            ("reply", &root["pull_request_review_id"].to_string()),
            ("path", &text(&root["path"])),
            ("line", &root["position"].to_string()),
            ("content", body),
        ];
        who.submit(
            &format!("/{}{}", self.base.name(), self.path("/files/reviews/comments")),
            &form,
        );
    }

    /// With the button under the comment `root`.
    pub fn resolve(&self, who: &User, root: u64) {
        let form =
            [("origin", "timeline"), ("action", "Resolve"), ("comment_id", &root.to_string())];
        who.submit(&format!("/{}/issues/resolve_conversation", self.base.name()), &form);
    }

    pub fn dismiss(&self, review: u64) {
        let path = self.path(&format!("/reviews/{review}/dismissals"));
        self.base.api("POST", &path, json!({ "message": "Not needed." }));
    }

    pub fn close(&self) {
        self.base.api("PATCH", &self.path(""), json!({ "state": "closed" }));
    }

    pub fn merge(&self) {
        let path = self.base.path(&self.path("/merge"));
        let merge = || self.base.owner.call("POST", &path, json!({ "Do": "merge" }));
        until("it can be merged", || merge().status().is_success());
    }

    fn path(&self, rest: &str) -> String {
        format!("/pulls/{}{rest}", self.number)
    }

    fn list(&self, path: &str) -> Vec<Value> {
        self.base.get(path).as_array().unwrap().clone()
    }
}

fn id(of: &Value) -> u64 {
    of["id"].as_u64().unwrap()
}

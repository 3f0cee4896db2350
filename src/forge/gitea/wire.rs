//! What Gitea's API returns, and what it means. An empty list may come as null.

use serde::Deserialize;
use serde_json::Value;

use crate::forge::account;
use crate::forge::rest::oid;
use crate::forge::time::in_utc;
use crate::repo::change::{
    self, Account, Check, CheckState, ForgeKind, PullState, ReviewState, Side, Timestamp,
};
use crate::repo::git::Oid;
use crate::support::redact::Redacted;

/// Stands in for every deleted account.
const GHOST: i64 = -1;

#[derive(Deserialize)]
pub struct Pull {
    pub number: u64,
    pub html_url: String,
    state: String,
    merged: bool,
    /// Its title starts with `WIP:`, or the like.
    #[serde(default)]
    pub draft: bool,
    pub title: Redacted,
    pub body: Option<String>,
    pub user: Option<User>,
    pub head: BranchRef<Option<Repository>>,
    pub base: BranchRef<Repository>,
    #[serde(deserialize_with = "oid")]
    pub merge_base: Oid,
}

#[derive(Deserialize)]
pub struct BranchRef<R> {
    /// The branch's name, which `ref` stops being once the branch is gone.
    pub label: String,
    #[serde(deserialize_with = "oid")]
    pub sha: Oid,
    pub repo: R,
}

#[derive(Deserialize)]
pub struct Repository {
    pub full_name: String,
    pub default_branch: String,
}

/// A pull request in a list, where one that is broken must not spoil the others.
#[derive(Deserialize)]
pub struct Listed {
    pub number: u64,
    pub title: Redacted,
    pub merged: bool,
    #[serde(default)]
    pub review_comments: usize,
    pub head: ListedHead,
}

#[derive(Deserialize)]
pub struct ListedHead {
    label: String,
    pub sha: String,
    repo: Option<Repository>,
}

#[derive(Deserialize)]
pub struct User {
    id: i64,
    pub login: String,
}

/// A comment of either kind.
#[derive(Deserialize)]
pub struct Post {
    pub id: u64,
    html_url: String,
    user: Option<User>,
    body: Redacted,
    #[serde(deserialize_with = "in_utc")]
    created_at: Timestamp,
}

#[derive(Deserialize)]
pub struct CodeComment {
    #[serde(flatten)]
    pub post: Post,
    pub pull_request_review_id: u64,
    pub path: String,
    /// Its line in the new file as that was then, or 0.
    position: usize,
    /// The same in the old file.
    original_position: usize,
    /// The commit that was to blame for the line.
    pub commit_id: String,
    /// It ends with the line.
    pub diff_hunk: String,
    pub resolver: Option<User>,
}

#[derive(Deserialize)]
pub struct Review {
    pub id: u64,
    html_url: String,
    user: Option<User>,
    state: String,
    body: Redacted,
    pub commit_id: String,
    dismissed: bool,
    pub comments_count: usize,
    #[serde(deserialize_with = "in_utc")]
    submitted_at: Timestamp,
}

#[derive(Deserialize)]
pub struct Event {
    #[serde(rename = "type")]
    kind: String,
    body: String,
    review_id: u64,
    #[serde(deserialize_with = "in_utc")]
    created_at: Timestamp,
}

#[derive(Deserialize)]
pub struct Reaction {
    pub user: User,
    pub content: String,
}

#[derive(Deserialize)]
pub struct Issue {
    pub number: u64,
    pub title: Redacted,
    pub body: Redacted,
}

#[derive(Deserialize)]
pub struct Branch {
    pub commit: Commit,
    pub enable_status_check: bool,
    pub status_check_contexts: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct Commit {
    #[serde(deserialize_with = "oid")]
    pub id: Oid,
}

/// The newest of each name.
#[derive(Deserialize)]
pub struct Statuses {
    pub statuses: Option<Vec<Status>>,
}

#[derive(Deserialize)]
pub struct Status {
    context: Redacted,
    status: String,
    target_url: String,
    description: Redacted,
}

impl Pull {
    pub fn state(&self) -> PullState {
        match self.state.as_str() {
            "open" => PullState::Open,
            _ if self.merged => PullState::Merged,
            _ => PullState::Closed,
        }
    }
}

impl ListedHead {
    pub fn is(&self, owner: &str, branch: &str) -> bool {
        let its_owner = self.repo.as_ref().and_then(|repo| repo.full_name.split('/').next());
        self.label == branch && its_owner.is_some_and(|it| it.eq_ignore_ascii_case(owner))
    }
}

impl User {
    pub fn account(&self) -> Option<Account> {
        (self.id != GHOST).then(|| account(ForgeKind::Gitea, &self.login))
    }
}

fn is_among(user: &Option<User>, logins: &[String]) -> bool {
    user.as_ref().is_some_and(|user| logins.contains(&user.login))
}

impl Post {
    pub fn comment(&self, maintainers: &[String]) -> change::Comment {
        change::Comment {
            id: self.id,
            url: self.html_url.clone(),
            author: self.user.as_ref().and_then(User::account),
            is_by_maintainer: is_among(&self.user, maintainers),
            body: self.body.clone(),
            created: self.created_at.clone(),
            has_our_thumbs_up: false,
        }
    }
}

impl CodeComment {
    pub fn place(&self) -> (Side, usize) {
        match self.position {
            0 => (Side::Old, self.original_position),
            line => (Side::New, line),
        }
    }
}

impl Review {
    pub fn author(&self) -> Option<Account> {
        self.user.as_ref()?.account()
    }

    pub fn is_pending(&self) -> bool {
        self.state == "PENDING"
    }

    pub fn is_request(&self) -> bool {
        self.state == "REQUEST_REVIEW"
    }

    pub fn review(self, events: &[Event], maintainers: &[String]) -> change::Review {
        // Gitea also marks a verdict as dismissed when its author gives the next, which waives nothing.
        let is_dismissal = |it: &Event| it.kind == "dismiss_review" && it.review_id == self.id;
        change::Review {
            id: self.id,
            author: self.author(),
            is_by_maintainer: is_among(&self.user, maintainers),
            state: match self.state.as_str() {
                _ if self.is_pending() => ReviewState::Pending,
                _ if self.dismissed && events.iter().any(is_dismissal) => ReviewState::Dismissed,
                "APPROVED" => ReviewState::Approved,
                "REQUEST_CHANGES" => ReviewState::ChangesRequested,
                _ => ReviewState::Commented,
            },
            commit: Oid::parse(&self.commit_id),
            submitted: (!self.is_pending()).then_some(self.submitted_at),
            url: self.html_url,
            body: self.body,
        }
    }
}

impl Event {
    /// Its time, if that is what it is.
    pub fn force_push(self) -> Option<Timestamp> {
        let details: Value = serde_json::from_str(&self.body).ok()?;
        (self.kind == "pull_push" && details["is_force_push"] == true).then_some(self.created_at)
    }
}

impl Status {
    /// A value that Gitea adds later is never taken for a pass.
    pub fn check(self) -> Check {
        let state = match self.status.as_str() {
            "success" | "warning" | "skipped" => CheckState::Passed,
            "pending" => CheckState::Pending,
            _ => CheckState::Failed,
        };
        let url = Some(self.target_url).filter(|url| !url.is_empty());
        Check { id: None, name: self.context, url, state, summary: self.description }
    }
}

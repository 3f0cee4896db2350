//! GitHub: a pull request is read over GraphQL, and written to over REST.

mod reply;
#[cfg(test)]
mod tests;
mod transport;
mod wire;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub use transport::{Patience, Transport};
use transport::{Request, decode};
use ureq::http::Method;
use url::form_urlencoded::byte_serialize;
use wire::{Page, PastPull, Snapshot};

use super::{Commenter, Error, Reader, Repository, Reviewer, Submission};
use crate::change::{PastRemark, PullRequest, Side};
use crate::outcome::InlineComment;
use crate::redact::Redacted;

macro_rules! with_comments {
    ($file:literal) => {
        concat!(include_str!($file), include_str!("github/thread_comments.graphql"))
    };
}

const PULL: &str = with_comments!("github/pull.graphql");
const THREAD: &str = with_comments!("github/thread.graphql");
const PAST: &str = with_comments!("github/past.graphql");
const RESOLVE: &str = include_str!("github/resolve.graphql");

const PAGE_SIZE: usize = 100;
/// The most further pages that one reading may take.
const MAX_PAGES: usize = 100;

pub struct GitHub {
    repository: Repository,
    transport: Transport,
    /// Cleared once the token turns out not to see linked issues or force-pushes.
    sees_extras: AtomicBool,
}

#[derive(Serialize, Deserialize)]
pub struct OpenPull {
    pub number: u64,
    pub head: Head,
}

#[derive(Serialize, Deserialize)]
pub struct Head {
    pub sha: String,
}

impl GitHub {
    pub fn new(repository: Repository, transport: Transport) -> Self {
        Self { repository, transport, sees_extras: AtomicBool::new(true) }
    }

    /// The repository that this one is a fork of.
    pub fn parent(&self) -> Result<Option<Repository>, Error> {
        #[derive(Serialize, Deserialize)]
        struct Fork {
            parent: Option<Parent>,
        }
        #[derive(Serialize, Deserialize)]
        struct Parent {
            full_name: String,
        }

        let Fork { parent } = self.transport.get(&self.url(""), &self.repository.to_string())?;
        Ok(parent.and_then(|parent| Repository::named(&self.repository.site, &parent.full_name)))
    }

    /// The open pull requests from a branch in the repository of `owner`, newest first.
    pub fn open_pulls(&self, owner: &str, branch: &str) -> Result<Vec<OpenPull>, Error> {
        let head: String = byte_serialize(format!("{owner}:{branch}").as_bytes()).collect();
        // A branch has at most one for each base, so one page holds them.
        let url = self.url(&format!("/pulls?state=open&head={head}&per_page={PAGE_SIZE}"));
        self.transport.get(&url, &self.repository.to_string())
    }

    fn url(&self, path: &str) -> String {
        format!("{}/repos/{}{path}", self.repository.site.api, self.repository)
    }

    fn graphql<'a>(&'a self, query: &str, variables: Value, subject: &'a str) -> Request<'a> {
        let body = Some(json!({ "query": query, "variables": variables }));
        Request { method: Method::POST, url: &self.repository.site.graphql, body, subject }
    }

    /// The part of the answer that `pointer` leads to.
    fn query<T: DeserializeOwned>(&self, request: &Request, pointer: &str) -> Result<T, Error> {
        let mut answer = self.transport.read(request)?;
        decode(answer.pointer_mut(pointer).map(Value::take).unwrap_or_default())
    }

    fn snapshot(&self, number: u64, extras: bool) -> Result<Snapshot, Error> {
        let Repository { owner, name, .. } = &self.repository;
        let subject = format!("the pull request {}#{number}", self.repository);
        if i32::try_from(number).is_err() {
            return Err(Error::NotFound(subject.into()));
        }
        let mut pages = 0..=MAX_PAGES;
        let mut page = |query, variables| match pages.next() {
            Some(_) => Ok(self.graphql(query, variables, &subject)),
            None => Err(Error::Other(format!("more than {MAX_PAGES} pages of comments").into())),
        };
        let mut variables =
            json!({ "owner": owner, "name": name, "number": number, "extras": extras });
        let mut snapshot: Snapshot = self.query(&page(PULL, variables.clone())?, "/data")?;
        while let Some(cursors) = snapshot.cursors() {
            for (list, cursor) in cursors {
                variables[list] = cursor.into();
            }
            snapshot.append(self.query(&page(PULL, variables.clone())?, "/data")?);
        }
        for thread in snapshot.threads() {
            while thread.comments.has_more() {
                let variables = json!({ "id": thread.id, "after": thread.comments.cursor() });
                let request = page(THREAD, variables)?;
                thread.comments.append(self.query(&request, "/data/node/comments")?);
            }
        }
        Ok(snapshot)
    }

    fn write(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value, Error> {
        let (url, subject) = (self.url(path), format!("{}{path}", self.repository));
        self.transport.write(&Request { method, url: &url, body, subject: &subject })
    }

    /// Returns the address of what was written.
    fn publish(&self, method: Method, path: &str, body: Value) -> Result<String, Error> {
        let url = self.write(method, path, Some(body))?["html_url"].as_str().map(str::to_owned);
        url.ok_or_else(|| Error::Uncertain("its reply names no address".into()))
    }
}

impl Reader for GitHub {
    fn pull(&self, number: u64) -> Result<PullRequest, Error> {
        let extras = self.sees_extras.load(Relaxed);
        let snapshot = match self.snapshot(number, extras) {
            Err(Error::Forbidden(_)) if extras => {
                self.sees_extras.store(false, Relaxed);
                self.snapshot(number, false)
            }
            other => other,
        };
        Ok(snapshot?.into_pull(self.repository.site.web(), number))
    }

    fn past_remarks(&self, paths: &[&str]) -> Result<Vec<PastRemark>, Error> {
        let Repository { owner, name, .. } = &self.repository;
        let subject = self.repository.to_string();
        let request = self.graphql(PAST, json!({ "owner": owner, "name": name }), &subject);
        let pulls: Page<PastPull> = self.query(&request, "/data/repository/pullRequests")?;
        let remarks = pulls.items().flat_map(|PastPull { number, review_threads }| {
            let threads = review_threads.items().filter(|t| paths.contains(&t.path.as_str()));
            threads.filter_map(move |thread| {
                let comment = thread.comments.items().next()?.live_comment()?;
                Some(PastRemark { pull: number, path: thread.path, comment })
            })
        });
        Ok(remarks.collect())
    }
}

impl Commenter for GitHub {
    fn create_comment(&self, pull: u64, body: &Redacted) -> Result<String, Error> {
        self.publish(Method::POST, &format!("/issues/{pull}/comments"), json!({ "body": body }))
    }

    fn edit_comment(&self, comment: u64, body: &Redacted) -> Result<String, Error> {
        self.publish(Method::PATCH, &format!("/issues/comments/{comment}"), json!({ "body": body }))
    }

    fn delete_comment(&self, comment: u64) -> Result<(), Error> {
        self.write(Method::DELETE, &format!("/issues/comments/{comment}"), None).map(drop)
    }
}

impl Reviewer for GitHub {
    fn submit_review(&self, pull: u64, review: &Submission) -> Result<String, Error> {
        let comments: Vec<_> = review.comments.iter().map(inline_comment).collect();
        let Submission { commit, verdict, body, .. } = review;
        let body =
            json!({ "commit_id": commit, "event": verdict, "body": body, "comments": comments });
        self.publish(Method::POST, &format!("/pulls/{pull}/reviews"), body)
    }

    fn reply(&self, pull: u64, root: u64, body: &Redacted) -> Result<String, Error> {
        let path = format!("/pulls/{pull}/comments/{root}/replies");
        self.publish(Method::POST, &path, json!({ "body": body }))
    }

    fn thumbs_up(&self, comment: u64) -> Result<(), Error> {
        let path = format!("/pulls/comments/{comment}/reactions");
        self.write(Method::POST, &path, Some(json!({ "content": "+1" }))).map(drop)
    }

    fn resolve(&self, thread: &str) -> Result<(), Error> {
        let request = self.graphql(RESOLVE, json!({ "id": thread }), "the thread");
        match self.transport.write(&request)?["data"]["resolveReviewThread"]["thread"]["isResolved"]
        {
            Value::Bool(true) => Ok(()),
            _ => Err(Error::Uncertain("its reply does not show the thread as resolved".into())),
        }
    }
}

fn inline_comment(comment: &InlineComment) -> Value {
    let InlineComment { path, start_line, line, side, body } = comment;
    let side = if *side == Side::Old { "LEFT" } else { "RIGHT" };
    let mut comment = json!({ "path": path, "line": line, "side": side, "body": body });
    if let Some(start) = start_line {
        (comment["start_line"], comment["start_side"]) = (json!(start), json!(side));
    }
    comment
}

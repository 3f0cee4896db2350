//! GitHub: a pull request is read over GraphQL, and written to over REST.

mod checks;
mod copilot;
mod failure_log;
mod rest_threads;
#[cfg(test)]
mod tests;
mod wire;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ureq::http::Method;
use url::form_urlencoded::byte_serialize;
use wire::{Page, PastPull, Snapshot};

use super::rest::{PAGE_SIZE, PageBudget, RestClient, RestForge};
use super::transport::{HttpRequest, decode};
use super::{
    AuthorActions, CommentId, Error, OpenPull, Participant, RawBody, Reaction, Reader, Repository,
    RequestWay, Reviewer, Submission,
};
use crate::repo::change::{Check, Gap, PastRemark, PullRequest, Side, Thread};
use crate::repo::git::Oid;
use crate::report::InlineComment;
use crate::support::redact::Redacted;

macro_rules! with_comments {
    ($($file:literal),+) => {
        concat!($(include_str!($file),)+ include_str!("github/thread_comments.graphql"))
    };
}

const PULL: &str = with_comments!("github/pull.graphql", "github/thread_fields.graphql");
const THREAD: &str = with_comments!("github/thread.graphql", "github/thread_fields.graphql");
const PAST: &str = with_comments!("github/past.graphql");
const CHECKS: &str = include_str!("github/checks.graphql");
const OPEN: &str = include_str!("github/open.graphql");
const RESOLVE: &str = include_str!("github/resolve.graphql");
const REQUEST: &str = include_str!("github/request.graphql");

pub struct GitHub {
    rest: RestClient,
    /// Cleared once the token turns out not to see linked issues or force-pushes.
    sees_extras: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Threads {
    Whole,
    /// From their comments, over REST.
    Rebuilt,
}

impl GitHub {
    pub(super) fn new(rest: RestClient) -> Self {
        Self { rest, sees_extras: AtomicBool::new(true) }
    }

    fn graphql<'a>(&'a self, query: &str, variables: Value, subject: &'a str) -> HttpRequest<'a> {
        let body = Some(json!({ "query": query, "variables": variables }));
        HttpRequest { method: Method::POST, url: &self.rest.repository.site.graphql, body, subject }
    }

    /// The part of the answer that `pointer` leads to.
    fn query<T: DeserializeOwned>(&self, request: &HttpRequest, pointer: &str) -> Result<T, Error> {
        let mut answer = self.rest.transport.read(request)?;
        decode(answer.pointer_mut(pointer).map(Value::take).unwrap_or_default())
    }

    /// The pull requests that `query` lists.
    fn pulls<T: DeserializeOwned>(&self, query: &str) -> Result<Page<T>, Error> {
        let Repository { owner, name, .. } = &self.rest.repository;
        let subject = self.rest.repository.to_string();
        let request = self.graphql(query, json!({ "owner": owner, "name": name }), &subject);
        self.query(&request, "/data/repository/pullRequests")
    }

    fn read(&self, number: u64, threads: Threads) -> Result<PullRequest, Error> {
        let extras = self.sees_extras.load(Relaxed);
        let snapshot = match self.snapshot(number, threads, extras) {
            Err(Error::Forbidden(_)) if extras => {
                self.sees_extras.store(false, Relaxed);
                self.snapshot(number, threads, false)
            }
            other => other,
        };
        let mut pull = snapshot?.into_pull(self.rest.repository.site.web(), number);
        pull.viewer = self.rest.viewer(pull.viewer);
        if threads == Threads::Rebuilt {
            let pending = pull.reviews.iter().find(|review| review.submitted.is_none());
            let comments =
                self.rest.list(&format!("/pulls/{number}/comments"), &self.rest.subject(number))?;
            pull.threads = rest_threads::threads(comments, pending.map(|it| it.id));
            pull.limitations.push(rest_threads::LIMITATION.into());
        }
        let rootless = pull.threads.iter().filter(|thread| thread.gap == Some(Gap::NoRoot));
        pull.limitations.extend(rootless.map(|Thread { root, .. }| {
            format!("The thread at {} has no first comment to reply to.", root.url).into()
        }));
        Ok(pull)
    }

    fn snapshot(&self, number: u64, threads: Threads, extras: bool) -> Result<Snapshot, Error> {
        let Repository { owner, name, .. } = &self.rest.repository;
        let subject = self.rest.subject(number);
        if i32::try_from(number).is_err() {
            return Err(Error::NotFound(subject.into()));
        }
        let with_threads = threads == Threads::Whole;
        let mut variables = json!({
            "owner": owner, "name": name, "number": number,
            "identity": true, "withThreads": with_threads, "extras": extras,
        });
        let page = |variables: &Value| self.graphql(PULL, variables.clone(), &subject);
        // `viewer` may not be null, so an error there can take the whole answer with it.
        let first: Option<Snapshot> = self.query(&page(&variables), "/data")?;
        variables["identity"] = false.into();
        let mut snapshot = first.map_or_else(|| self.query(&page(&variables), "/data"), Ok)?;
        let mut pages = PageBudget::full();
        while let Some(cursors) = snapshot.cursors() {
            pages.take()?;
            for (list, cursor) in cursors {
                variables[list] = cursor.into();
            }
            snapshot.append(self.query(&page(&variables), "/data")?);
        }
        if with_threads {
            let missing = || Error::Incomplete("it lists no threads".into());
            for thread in snapshot.threads().ok_or_else(missing)? {
                self.read_all_comments(thread, &mut pages)?;
            }
        }
        Ok(snapshot)
    }

    /// Adds the rest of a long thread's comments.
    fn read_all_comments(
        &self,
        thread: &mut wire::Thread,
        pages: &mut PageBudget,
    ) -> Result<(), Error> {
        while thread.comments.has_more() {
            pages.take()?;
            let variables = json!({ "id": thread.id, "after": thread.comments.cursor() });
            let request = self.graphql(THREAD, variables, "the thread");
            thread.comments.append(self.query(&request, "/data/node/comments")?);
        }
        Ok(())
    }
}

impl RestForge for GitHub {
    fn rest(&self) -> &RestClient {
        &self.rest
    }
}

impl Reader for GitHub {
    fn pull(&self, number: u64) -> Result<PullRequest, Error> {
        self.read(number, Threads::Whole)
    }

    fn pull_best_effort(&self, number: u64) -> Result<PullRequest, Error> {
        let whole = match self.pull(number) {
            Err(Error::Incomplete(_)) => self.pull(number),
            other => other,
        };
        match whole {
            Err(Error::Incomplete(_) | Error::Forbidden(_) | Error::Other(_)) => {
                self.read(number, Threads::Rebuilt)
            }
            other => other,
        }
    }

    fn thread(&self, id: &str) -> Result<Option<Thread>, Error> {
        let request = self.graphql(THREAD, json!({ "id": id }), "the thread");
        let mut thread = match self.query(&request, "/data/node") {
            Err(Error::NotFound(_)) => return Ok(None),
            thread => thread?,
        };
        self.read_all_comments(&mut thread, &mut PageBudget::full())?;
        Ok(thread.into_thread())
    }

    fn checks(&self, commit: &Oid) -> Result<Vec<Check>, Error> {
        let Repository { owner, name, .. } = &self.rest.repository;
        let subject = format!("the commit {} of {}", commit.short(), self.rest.repository);
        let mut variables = json!({ "owner": owner, "name": name, "commit": commit.as_str() });
        let page = |variables: &Value| -> Result<checks::Commit, Error> {
            let request = self.graphql(CHECKS, variables.clone(), &subject);
            let found: Option<_> = match self.query(&request, "/data/repository/object") {
                // Actions has another API, but it would not show other apps' checks, failed or not.
                Err(Error::Forbidden(why)) => return Err(Error::ChecksForbidden(why)),
                found => found?,
            };
            found.ok_or_else(|| Error::NotFound(subject.as_str().into()))
        };
        let (mut all, mut pages) = (page(&variables)?, PageBudget::full());
        while let Some([contexts, suites]) = all.cursors() {
            pages.take()?;
            (variables["contexts"], variables["suites"]) = (contexts.into(), suites.into());
            all.append(page(&variables)?);
        }
        Ok(all.newest())
    }

    fn required_checks(&self, branch: &str) -> Result<Vec<String>, Error> {
        checks::required(&self.rest, branch)
    }

    fn failure_log(&self, check: &Check) -> Redacted {
        failure_log::read(&self.rest, check)
    }

    fn can_write(&self, login: &str) -> Result<bool, Error> {
        self.rest.can_write(login)
    }

    fn parent(&self) -> Result<Option<Repository>, Error> {
        self.rest.parent()
    }

    fn pulls_from(&self, owner: &str, branch: &str) -> Result<Vec<OpenPull>, Error> {
        #[derive(Serialize, Deserialize)]
        struct Listed {
            number: u64,
            head: Head,
        }
        #[derive(Serialize, Deserialize)]
        struct Head {
            sha: String,
        }

        let head: String = byte_serialize(format!("{owner}:{branch}").as_bytes()).collect();
        // A branch has at most one for each base, so one page holds them.
        let url = self.rest.url(&format!("/pulls?state=open&head={head}&per_page={PAGE_SIZE}"));
        let listed: Vec<Listed> =
            self.rest.transport.get_cached(&url, &self.rest.repository.to_string())?;
        Ok(listed.into_iter().map(|it| OpenPull { number: it.number, head: it.head.sha }).collect())
    }

    fn open_pulls(&self) -> Result<Vec<(u64, Redacted)>, Error> {
        #[derive(Deserialize)]
        struct Titled {
            number: u64,
            title: Redacted,
        }

        let pulls = self.pulls::<Titled>(OPEN)?;
        Ok(pulls.items().map(|Titled { number, title }| (number, title)).collect())
    }

    fn past_remarks(&self, paths: &[&str]) -> Result<Vec<PastRemark>, Error> {
        let pulls = self.pulls::<PastPull>(PAST)?;
        let remarks = pulls.items().flat_map(|PastPull { number, review_threads }| {
            let threads = review_threads.items().filter(|t| paths.contains(&t.path.as_str()));
            threads.filter_map(move |thread| {
                let comment = thread.comments.items().next()?.published_comment()?;
                Some(PastRemark { pull: number, path: thread.path, comment })
            })
        });
        Ok(remarks.collect())
    }
}

impl Reviewer for GitHub {
    fn submit_review(&self, pull: u64, review: &Submission) -> Result<String, Error> {
        let comments: Vec<_> = review.comments.iter().map(inline_comment).collect();
        let Submission { commit, verdict, body, .. } = review;
        let body =
            json!({ "commit_id": commit, "event": verdict, "body": body, "comments": comments });
        self.rest.write_for_url(Method::POST, &format!("/pulls/{pull}/reviews"), body)
    }
}

impl Participant for GitHub {
    fn reply(&self, pull: u64, root: u64, body: &Redacted) -> Result<String, Error> {
        let path = format!("/pulls/{pull}/comments/{root}/replies");
        self.rest.write_for_url(Method::POST, &path, json!({ "body": body }))
    }

    fn react(&self, _: u64, comment: CommentId, reaction: Reaction) -> Result<(), Error> {
        let path = match comment {
            CommentId::InConversation(id) => format!("/issues/comments/{id}/reactions"),
            CommentId::InThread(id) => format!("/pulls/comments/{id}/reactions"),
        };
        self.rest.write(Method::POST, &path, Some(json!({ "content": reaction }))).map(drop)
    }

    fn resolve(&self, thread: &str) -> Result<(), Error> {
        let request = self.graphql(RESOLVE, json!({ "id": thread }), "the thread");
        match self.rest.transport.write(&request)?["data"]["resolveReviewThread"]["thread"]["isResolved"]
        {
            Value::Bool(true) => Ok(()),
            _ => Err(Error::Uncertain("its reply does not show the thread as resolved".into())),
        }
    }
}

impl AuthorActions for GitHub {
    fn request_review(&self, pull: u64, way: RequestWay) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Pull {
            node_id: String,
        }

        match way {
            RequestWay::Usual => {
                let path = format!("/pulls/{pull}/requested_reviewers");
                self.rest.write(
                    Method::POST,
                    &path,
                    Some(json!({ "reviewers": [copilot::LOGIN] })),
                )?
            }
            RequestWay::Fallback => {
                let Pull { node_id } =
                    self.rest.fetch(&format!("/pulls/{pull}"), &self.rest.subject(pull))?;
                let variables = json!({ "pull": node_id, "bot": copilot::LOGIN });
                self.rest.transport.write(&self.graphql(REQUEST, variables, copilot::NAME))?
            }
        };
        Ok(())
    }

    fn body(&self, pull: u64) -> Result<RawBody, Error> {
        self.rest.body(pull)
    }

    fn edit_body(&self, pull: u64, body: &RawBody) -> Result<(), Error> {
        self.rest.edit_body(pull, body)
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

//! GitHub: a pull request is read over GraphQL, and written to over REST.

mod access;
mod checks;
mod failure;
mod rebuilt;
mod reply;
mod shepherd;
#[cfg(test)]
mod tests;
mod transport;
mod wire;

use std::sync::OnceLock;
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
use crate::change::{Account, Check, Gap, PastRemark, PullRequest, Side, Thread};
use crate::git::Oid;
use crate::outcome::InlineComment;
use crate::redact::Redacted;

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

const PAGE_SIZE: usize = 100;
/// The most pages that one reading may take.
const MAX_PAGES: usize = 100;

pub struct GitHub {
    repository: Repository,
    transport: Transport,
    /// Cleared once the token turns out not to see linked issues or force-pushes.
    sees_extras: AtomicBool,
    /// Who the forge first said that we are, so that one lapse cannot disown our posts.
    identity: OnceLock<Option<Account>>,
    assumed: Option<Account>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Threads {
    Whole,
    /// From their comments, over REST.
    Rebuilt,
}

/// How many more pages a reading may take.
struct Pages(usize);

impl Pages {
    fn take(&mut self) -> Result<(), Error> {
        let too_many = || Error::Other(format!("a list of more than {MAX_PAGES} pages").into());
        self.0 = self.0.checked_sub(1).ok_or_else(too_many)?;
        Ok(())
    }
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
        Self {
            repository,
            transport,
            sees_extras: AtomicBool::new(true),
            identity: OnceLock::new(),
            assumed: None,
        }
    }

    /// Takes `login` for our account whenever the forge names none.
    pub fn assuming(self, login: &str) -> Self {
        let login = login.trim().trim_start_matches('@').to_owned();
        Self { assumed: (!login.is_empty()).then_some(Account { login }), ..self }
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
    pub fn pulls_from(&self, owner: &str, branch: &str) -> Result<Vec<OpenPull>, Error> {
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

    /// The pull requests that `query` lists.
    fn pulls<T: DeserializeOwned>(&self, query: &str) -> Result<Page<T>, Error> {
        let Repository { owner, name, .. } = &self.repository;
        let subject = self.repository.to_string();
        let request = self.graphql(query, json!({ "owner": owner, "name": name }), &subject);
        self.query(&request, "/data/repository/pullRequests")
    }

    /// Unlike `Transport::get`, it keeps nothing: the reply may hold a secret.
    fn fetch<T: DeserializeOwned>(&self, url: &str, subject: &str) -> Result<T, Error> {
        self.query(&Request { method: Method::GET, url, body: None, subject }, "")
    }

    fn subject(&self, number: u64) -> String {
        format!("the pull request {}#{number}", self.repository)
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
        let mut pull = snapshot?.into_pull(self.repository.site.web(), number);
        pull.viewer = self.viewer(pull.viewer);
        if threads == Threads::Rebuilt {
            let pending = pull.reviews.iter().find(|review| review.submitted.is_none());
            let comments =
                self.list(&format!("/pulls/{number}/comments"), &self.subject(number))?;
            pull.threads = rebuilt::threads(comments, pending.map(|it| it.id));
            pull.limitations.push(rebuilt::LIMITATION.into());
        }
        let rootless = pull.threads.iter().filter(|thread| thread.gap == Some(Gap::NoRoot));
        pull.limitations.extend(rootless.map(|Thread { root, .. }| {
            format!("The thread at {} has no first comment to reply to.", root.url).into()
        }));
        Ok(pull)
    }

    fn viewer(&self, given: Option<Account>) -> Option<Account> {
        let by_rest = || {
            let url = format!("{}/user", self.repository.site.api);
            let rebuilt::User { login } = self.fetch(&url, "the token's account").ok()?;
            Some(Account { login })
        };
        let first = self.identity.get_or_init(|| given.clone().or_else(by_rest));
        given.or_else(|| first.clone()).or_else(|| self.assumed.clone())
    }

    fn snapshot(&self, number: u64, threads: Threads, extras: bool) -> Result<Snapshot, Error> {
        let Repository { owner, name, .. } = &self.repository;
        let subject = self.subject(number);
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
        let mut pages = Pages(MAX_PAGES);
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
                self.read_on(thread, &mut pages)?;
            }
        }
        Ok(snapshot)
    }

    /// Adds the rest of a long thread's comments.
    fn read_on(&self, thread: &mut wire::Thread, pages: &mut Pages) -> Result<(), Error> {
        while thread.comments.has_more() {
            pages.take()?;
            let variables = json!({ "id": thread.id, "after": thread.comments.cursor() });
            let request = self.graphql(THREAD, variables, "the thread");
            thread.comments.append(self.query(&request, "/data/node/comments")?);
        }
        Ok(())
    }

    /// Only an empty page ends the list, since a server may give fewer than were asked for.
    fn list<T: DeserializeOwned>(&self, path: &str, subject: &str) -> Result<Vec<T>, Error> {
        let (mut all, mut pages) = (Vec::new(), Pages(MAX_PAGES));
        for page in 1.. {
            pages.take()?;
            let path = format!("{path}?per_page={PAGE_SIZE}&page={page}");
            let more: Vec<_> = self.fetch(&self.url(&path), subject)?;
            if more.is_empty() {
                break;
            }
            all.extend(more);
        }
        Ok(all)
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
        self.read(number, Threads::Whole)
    }

    fn pull_at_best(&self, number: u64) -> Result<PullRequest, Error> {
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
        self.read_on(&mut thread, &mut Pages(MAX_PAGES))?;
        Ok(thread.live())
    }

    fn checks(&self, commit: &Oid) -> Result<Vec<Check>, Error> {
        let Repository { owner, name, .. } = &self.repository;
        let subject = format!("the commit {} of {}", commit.short(), self.repository);
        let mut variables = json!({ "owner": owner, "name": name, "commit": commit.as_str() });
        let page = |variables: &Value| -> Result<checks::Commit, Error> {
            let request = self.graphql(CHECKS, variables.clone(), &subject);
            let found: Option<_> = self.query(&request, "/data/repository/object")?;
            found.ok_or_else(|| Error::NotFound(subject.as_str().into()))
        };
        let (mut all, mut pages) = (page(&variables)?, Pages(MAX_PAGES));
        while let Some([contexts, suites]) = all.cursors() {
            pages.take()?;
            (variables["contexts"], variables["suites"]) = (contexts.into(), suites.into());
            all.append(page(&variables)?);
        }
        Ok(all.newest())
    }

    fn required_checks(&self, branch: &str) -> Result<Vec<String>, Error> {
        access::required_checks(self, branch)
    }

    fn failure_log(&self, check: &Check) -> Redacted {
        failure::account_of(self, check)
    }

    fn can_write(&self, login: &str) -> Result<bool, Error> {
        access::can_write(self, login)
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

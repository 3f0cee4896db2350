//! Gitea and Forgejo, over REST. They take many of GitHub's words without complaint and mean
//! something else by them, so the contract suite holds this client to a real server.

mod pull;
mod threads;
mod wire;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, OnceLock};

use itertools::Itertools;
use serde_json::{Value, json};
use ureq::http::Method;

use super::rest::{RestClient, RestForge, or_default, segment};
use super::{
    AuthorActions, CommentId, Error, OpenPull, Participant, RawBody, Reaction, Reader, Repository,
    Reviewer, Submission,
};
use crate::repo::change::{Capability, Check, ForgeKind, PastRemark, PullRequest, Side, Thread};
use crate::repo::git::Oid;
use crate::report::{InlineComment, Verdict};
use crate::support::pool::lock;
use crate::support::redact::Redacted;

const OPEN_PULLS: &str = "/pulls?state=open&sort=recentupdate";
const MAX_OPEN_PULLS: usize = 100;
const MAX_PAST_PULLS: usize = 20;

pub struct Gitea {
    rest: RestClient,
    /// The logins of those who can be assigned here.
    maintainers: OnceLock<Vec<String>>,
    lacks: OnceLock<&'static [Capability]>,
    cache: Mutex<Cache>,
}

/// What takes a request for each thread, and does not change between readings unless we change it.
#[derive(Default)]
struct Cache {
    /// By the comment's id.
    has_our_thumbs_up: HashMap<u64, bool>,
    /// By the first comment's id, and the commit that the line is in.
    lines: HashMap<(u64, String), Option<usize>>,
}

impl Gitea {
    pub(super) fn new(rest: RestClient) -> Self {
        Self { rest, maintainers: OnceLock::new(), lacks: OnceLock::new(), cache: Mutex::default() }
    }

    fn cached(&self) -> MutexGuard<'_, Cache> {
        lock(&self.cache)
    }

    fn name(&self) -> String {
        self.rest.repository.to_string()
    }

    fn lacks(&self) -> Result<&'static [Capability], Error> {
        if let Some(known) = self.lacks.get() {
            return Ok(known);
        }
        let url = format!("{}/version", self.rest.repository.site.api);
        let about: Value = or_default(self.rest.fetch_url(&url, "the server's version"))?;
        Ok(self.lacks.get_or_init(|| lacks_in(about["version"].as_str().unwrap_or_default())))
    }

    fn require(&self, capability: Capability) -> Result<(), Error> {
        match self.lacks()?.contains(&capability) {
            true => Err(Error::Unsupported(ForgeKind::Gitea, capability)),
            false => Ok(()),
        }
    }

    /// The members of such a team can be assigned too, though they cannot push.
    fn has_readers_team(&self) -> Result<bool, Error> {
        let can_push = |team: &Value| {
            let levels = [&team["permission"], &team["units_map"]["repo.code"]];
            matches!(levels.map(Value::as_str), [Some("owner" | "admin"), _] | [_, Some("write")])
        };
        match self.rest.fetch::<Vec<Value>>("/teams", &self.name()) {
            Err(Error::Other(why)) if why.contains("not owned by an organization") => Ok(false),
            teams => Ok(!teams?.iter().all(can_push)),
        }
    }

    fn list_open(&self) -> Result<Vec<wire::Listed>, Error> {
        self.rest.list(OPEN_PULLS, &self.name())
    }
}

impl RestForge for Gitea {
    fn rest(&self) -> &RestClient {
        &self.rest
    }
}

impl Reader for Gitea {
    fn pull(&self, number: u64) -> Result<PullRequest, Error> {
        self.read(number)
    }

    fn thread(&self, id: &str) -> Result<Option<Thread>, Error> {
        let Some((number, _)) = threads::split_id(id) else { return Ok(None) };
        Ok(self.read(number)?.thread(id).cloned())
    }

    fn checks(&self, commit: &Oid) -> Result<Vec<Check>, Error> {
        let subject = format!("the commit {} of {}", commit.short(), self.name());
        let statuses = |it: wire::Statuses| it.statuses.unwrap_or_default();
        let all =
            self.rest.list_with(&format!("/commits/{commit}/status"), &subject, 0, statuses)?;
        let checks = all.into_iter().map(wire::Status::check);
        Ok(checks.sorted_by(|one, other| str::cmp(&one.name, &other.name)).collect())
    }

    fn required_checks(&self, branch: &str) -> Result<Vec<String>, Error> {
        let about: Option<wire::Branch> =
            self.rest.fetch_or_default(&format!("/branches/{}", segment(branch)), branch)?;
        let names =
            about.filter(|it| it.enable_status_check).and_then(|it| it.status_check_contexts);
        Ok(names.into_iter().flatten().sorted().dedup().collect())
    }

    fn failure_log(&self, check: &Check) -> Redacted {
        let summary = crate::support::net::excerpt(&check.summary);
        format!("{summary}\n\nNo log is read from Gitea.").trim().into()
    }

    fn can_write(&self, login: &str) -> Result<bool, Error> {
        match self.rest.can_write(login) {
            // It tells only administrators.
            Err(refusal @ Error::Forbidden(_)) => {
                let is_assignee =
                    self.maintainers()?.iter().any(|it| it.eq_ignore_ascii_case(login));
                if is_assignee && self.has_readers_team()? { Err(refusal) } else { Ok(is_assignee) }
            }
            other => other,
        }
    }

    fn parent(&self) -> Result<Option<Repository>, Error> {
        self.rest.parent()
    }

    fn pulls_from(&self, owner: &str, branch: &str) -> Result<Vec<OpenPull>, Error> {
        let from_there = self.list_open()?.into_iter().filter(|pull| pull.head.is(owner, branch));
        let found = from_there.map(|it| OpenPull { number: it.number, head: it.head.sha });
        Ok(found.sorted_by_key(|pull| pull.number).rev().collect())
    }

    fn open_pulls(&self) -> Result<Vec<(u64, Redacted)>, Error> {
        let open = self.list_open()?.into_iter().take(MAX_OPEN_PULLS);
        Ok(open.map(|it| (it.number, it.title)).collect())
    }

    fn past_remarks(&self, paths: &[&str]) -> Result<Vec<PastRemark>, Error> {
        let path = format!("/pulls?state=closed&sort=recentupdate&limit={MAX_PAST_PULLS}&page=1");
        let closed: Vec<wire::Listed> = self.rest.fetch(&path, &self.name())?;
        let mut remarks = Vec::new();
        for pull in closed.iter().filter(|pull| pull.merged && pull.review_comments > 0) {
            let comments = self.code_comments(pull.number, &self.reviews(pull.number)?)?;
            let roots = threads::group(comments).into_iter().map(|conversation| conversation.root);
            for root in roots.filter(|root| paths.contains(&root.path.as_str())) {
                let comment = root.post.comment(self.maintainers()?);
                remarks.push(PastRemark { pull: pull.number, path: root.path, comment });
            }
        }
        Ok(remarks)
    }
}

impl Reviewer for Gitea {
    fn submit_review(&self, pull: u64, review: &Submission) -> Result<String, Error> {
        // Gitea would publish the account's drafts along with ours, even those of a try that broke off.
        let viewer = self.rest.viewer(None);
        let is_ours =
            |it: &wire::Review| it.author().zip(viewer.clone()).is_some_and(|(a, b)| a == b);
        if self.reviews(pull)?.iter().any(|it| it.is_pending() && is_ours(it)) {
            return Err(Error::PendingReview);
        }
        let Submission { commit, verdict, body, comments } = review;
        // A word that it does not know, such as APPROVE, makes a pending review.
        let event = if *verdict == Verdict::Approve { "APPROVED" } else { verdict.name() };
        let comments = comments.iter().map(inline_comment).collect_vec();
        let body =
            json!({ "commit_id": commit, "event": event, "body": body, "comments": comments });
        self.rest.write_for_url(Method::POST, &format!("/pulls/{pull}/reviews"), body)
    }
}

impl Participant for Gitea {
    fn reply(&self, pull: u64, root: u64, body: &Redacted) -> Result<String, Error> {
        self.require(Capability::Reply)?;
        let path = format!("/pulls/{pull}/comments/{root}/replies");
        self.rest.write_for_url(Method::POST, &path, json!({ "body": body }))
    }

    fn react(&self, _: u64, comment: CommentId, reaction: Reaction) -> Result<(), Error> {
        let (CommentId::InConversation(comment) | CommentId::InThread(comment)) = comment;
        self.cached().has_our_thumbs_up.remove(&comment);
        let path = format!("/issues/comments/{comment}/reactions");
        self.rest.write(Method::POST, &path, Some(json!({ "content": reaction }))).map(drop)
    }

    fn resolve(&self, thread: &str) -> Result<(), Error> {
        self.require(Capability::Resolve)?;
        let (_, root) =
            threads::split_id(thread).ok_or_else(|| Error::NotFound("the thread".into()))?;
        self.rest
            .write(Method::POST, &format!("/pulls/comments/{root}/resolve"), Some(json!({})))
            .map(drop)
    }
}

impl AuthorActions for Gitea {
    fn body(&self, pull: u64) -> Result<RawBody, Error> {
        self.rest.body(pull)
    }

    fn edit_body(&self, pull: u64, body: &RawBody) -> Result<(), Error> {
        self.rest.edit_body(pull, body)
    }
}

/// Gitea 1.27 can reply and resolve. Forgejo, whose versions do not start with 1, cannot.
fn lacks_in(version: &str) -> &'static [Capability] {
    use Capability::{Range, Reply, Resolve, Suggest};
    let minor = version.strip_prefix("1.").and_then(|it| it.split('.').next()?.parse::<u32>().ok());
    match minor {
        Some(27..) => &[Range, Suggest],
        _ => &[Range, Suggest, Reply, Resolve],
    }
}

/// A position is a line of the file, and a range is commented on at its last.
fn inline_comment(InlineComment { path, line, side, body, .. }: &InlineComment) -> Value {
    let position = if *side == Side::Old { "old_position" } else { "new_position" };
    json!({ "path": path, position: line, "body": body })
}

//! GitLab, over REST. It has no review as one thing, so `review` makes one out of notes.

mod api;
mod diff;
mod pipelines;
mod read;
mod review;
mod text;
mod threads;
mod verdicts;
mod wire;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::rest::{RestClient, segment};
use super::{
    AuthorActions, CommentId, Commenter, Error, OpenPull, Participant, RawBody, Reaction, Reader,
    Repository,
};
use crate::repo::change::{Check, PastRemark, PullRequest, Thread};
use crate::repo::git::Oid;
use crate::support::pool::lock;
use crate::support::redact::Redacted;

const OPEN: &str = "/merge_requests?state=opened&order_by=updated_at";
/// Each takes a request.
const MAX_PAST_PULLS: usize = 3;

pub struct GitLab {
    rest: RestClient,
    project: OnceLock<wire::Project>,
    cache: Mutex<Cache>,
}

/// What does not change between readings, unless we change it.
#[derive(Default)]
struct Cache {
    /// By the user's id.
    is_developer: HashMap<u64, bool>,
    /// By the note's id.
    has_our_thumbs_up: HashMap<u64, bool>,
    /// By the version's id.
    diffs: HashMap<u64, Arc<Vec<wire::FileDiff>>>,
    /// The merge request that each head was last seen on.
    pulls: HashMap<Oid, u64>,
    /// The project and the pipeline that ran each job.
    jobs: HashMap<u64, (u64, u64)>,
}

impl GitLab {
    pub(super) fn new(rest: RestClient) -> Self {
        Self { rest, project: OnceLock::new(), cache: Mutex::default() }
    }

    fn cached(&self) -> MutexGuard<'_, Cache> {
        lock(&self.cache)
    }

    /// The open ones that are no drafts, and were updated at `since` or later.
    pub(super) fn pulls_since(&self, since: &str) -> Result<Vec<OpenPull>, Error> {
        if !self.project()?.path_with_namespace.eq_ignore_ascii_case(&self.name()) {
            return Ok(Vec::new());
        }
        let open: Vec<wire::Listed> = self.list(&format!("{OPEN}&updated_after={since}"))?;
        let due = open.into_iter().filter(|it| !it.draft && *it.updated_at >= *since);
        Ok(due.filter_map(wire::Listed::open_pull).collect())
    }

    fn post_note(&self, pull: u64, place: &str, body: &str) -> Result<String, Error> {
        let path = format!("/merge_requests/{pull}{place}/notes");
        self.write_note(Method::POST, pull, &path, body)
    }

    fn write_note(
        &self,
        method: Method,
        pull: u64,
        path: &str,
        body: &str,
    ) -> Result<String, Error> {
        let note =
            self.write(method, path, json!({ "body": text::without_quick_actions(body) }))?;
        let id = note["id"]
            .as_u64()
            .ok_or_else(|| Error::Uncertain("its reply names no note".into()))?;
        self.note_url(pull, id)
    }
}

/// `None` unless `project` is a reply of GitLab's that tells.
pub(super) fn can_push(project: &serde_json::Value) -> Option<bool> {
    wire::Project::deserialize(project).ok()?.can_push()
}

impl Reader for GitLab {
    fn pull(&self, number: u64) -> Result<PullRequest, Error> {
        self.read(number)
    }

    fn thread(&self, id: &str) -> Result<Option<Thread>, Error> {
        split_id(id).map_or(Ok(None), |(pull, discussion)| self.read_thread(pull, discussion))
    }

    fn checks(&self, commit: &Oid) -> Result<Vec<Check>, Error> {
        self.jobs(commit)
    }

    fn required_checks(&self, _: &str) -> Result<Vec<String>, Error> {
        self.required()
    }

    fn failure_log(&self, check: &Check) -> Redacted {
        self.log(check)
    }

    fn can_write(&self, login: &str) -> Result<bool, Error> {
        let members: Vec<wire::Member> =
            self.list(&format!("/members/all?query={}", segment(login)))?;
        Ok(members.iter().any(|it| it.username.eq_ignore_ascii_case(login) && it.can_push()))
    }

    fn parent(&self) -> Result<Option<Repository>, Error> {
        let parent = self.project()?.forked_from_project.as_ref();
        Ok(parent
            .and_then(|it| Repository::named(&self.rest.repository.site, &it.path_with_namespace)))
    }

    fn pulls_from(&self, owner: &str, branch: &str) -> Result<Vec<OpenPull>, Error> {
        let open: Vec<wire::Listed> =
            self.list(&format!("{OPEN}&source_branch={}", segment(branch)))?;
        let mut found = Vec::new();
        for pull in open.into_iter().sorted_by_key(|it| it.iid).rev() {
            let source = self.source(pull.source_project_id)?;
            let group = source.as_ref().and_then(|it| it.path_with_namespace.rsplit_once('/'));
            if group.is_some_and(|(group, _)| group.eq_ignore_ascii_case(owner)) {
                found.extend(pull.open_pull());
            }
        }
        Ok(found)
    }

    fn open_pulls(&self) -> Result<Vec<(u64, Redacted)>, Error> {
        let open: Vec<wire::Listed> = self.get(&format!("{OPEN}&per_page=100"))?;
        Ok(open.into_iter().map(|it| (it.iid, it.title)).collect())
    }

    fn past_remarks(&self, paths: &[&str]) -> Result<Vec<PastRemark>, Error> {
        let merged: Vec<wire::Listed> =
            self.get("/merge_requests?state=merged&order_by=updated_at")?;
        let mut roots = Vec::new();
        for pull in merged.iter().filter(|it| it.user_notes_count > 0).take(MAX_PAST_PULLS) {
            let firsts = self
                .discussions(pull.iid)?
                .into_iter()
                .filter_map(|it| it.notes.into_iter().next());
            roots.extend(firsts.filter_map(|note| {
                let path =
                    note.position.as_ref()?.path().filter(|it| paths.contains(it))?.to_owned();
                Some((pull.iid, path, note))
            }));
        }
        self.learn_roles(roots.iter().map(|(.., note)| note.author.id))?;
        let remark =
            |(pull, path, note)| Ok(PastRemark { pull, path, comment: self.comment(pull, &note)? });
        roots.into_iter().map(remark).collect()
    }
}

impl Commenter for GitLab {
    fn create_comment(&self, pull: u64, body: &Redacted) -> Result<String, Error> {
        self.post_note(pull, "", body)
    }

    fn edit_comment(&self, pull: u64, comment: u64, body: &Redacted) -> Result<String, Error> {
        self.write_note(Method::PUT, pull, &format!("/merge_requests/{pull}/notes/{comment}"), body)
    }

    fn delete_comment(&self, pull: u64, comment: u64) -> Result<(), Error> {
        let path = format!("/merge_requests/{pull}/notes/{comment}");
        self.write(Method::DELETE, &path, None).map(drop)
    }
}

impl Participant for GitLab {
    fn reply(&self, pull: u64, root: u64, body: &Redacted) -> Result<String, Error> {
        let mut all = self.discussions(pull)?.into_iter();
        let discussion = all.find(|it| it.notes.iter().any(|note| note.id == root));
        let discussion = discussion.ok_or_else(|| Error::NotFound("the thread".into()))?;
        self.post_note(pull, &format!("/discussions/{}", segment(&discussion.id)), body)
    }

    fn react(&self, pull: u64, comment: CommentId, reaction: Reaction) -> Result<(), Error> {
        let (CommentId::InConversation(note) | CommentId::InThread(note)) = comment;
        let name = match reaction {
            Reaction::ThumbsUp => wire::THUMBS_UP,
            Reaction::Eyes => "eyes",
        };
        self.cached().has_our_thumbs_up.remove(&note);
        let path = format!("/merge_requests/{pull}/notes/{note}/award_emoji");
        match self.write(Method::POST, &path, json!({ "name": name })) {
            // This is how it refuses the same reaction again.
            Err(Error::NotFound(_) | Error::Other(_)) if self.has_reacted(pull, note, name)? => {
                Ok(())
            }
            outcome => outcome.map(drop),
        }
    }

    fn resolve(&self, thread: &str) -> Result<(), Error> {
        let (pull, id) = split_id(thread).ok_or_else(|| Error::NotFound("the thread".into()))?;
        let path = format!("/merge_requests/{pull}/discussions/{}", segment(id));
        self.write(Method::PUT, &path, json!({ "resolved": true })).map(drop)
    }
}

impl AuthorActions for GitLab {
    fn body(&self, pull: u64) -> Result<RawBody, Error> {
        Ok(RawBody(self.merge_request(pull)?.description.unwrap_or_default()))
    }

    fn edit_body(&self, pull: u64, RawBody(body): &RawBody) -> Result<(), Error> {
        let description = text::without_new_quick_actions(body, &self.body(pull)?.0);
        let path = format!("/merge_requests/{pull}");
        self.write(Method::PUT, &path, json!({ "description": description })).map(drop)
    }
}

/// A thread's id is its merge request's number and its discussion's id.
fn split_id(id: &str) -> Option<(u64, &str)> {
    let (pull, discussion) = id.split_once('/')?;
    Some((pull.parse().ok()?, discussion))
}

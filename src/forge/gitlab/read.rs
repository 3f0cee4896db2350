//! Puts a merge request together, with no request for a list that must be empty.

use itertools::Itertools;

use super::{GitLab, text, wire};
use crate::forge::Error;
use crate::forge::rest::{or_default, segment};
use crate::repo::change::{
    Capability, Comment, ForgeKind, Issue, PullId, PullRequest, PullState, Timestamp,
};
use crate::repo::git::Oid;
use crate::report::CommentCommand;
use crate::report::marker::{Marker, Section};

const MAX_LINKED_ISSUES: usize = 10;

/// A merge request, and what its threads and reviews are read against.
pub struct Reading {
    pub number: u64,
    pub request: wire::MergeRequest,
    pub head: Oid,
    pub versions: Vec<wire::Version>,
}

impl GitLab {
    pub(super) fn reading(&self, number: u64) -> Result<Reading, Error> {
        let request = self.merge_request_when(number, |it| it.head().is_some())?;
        let head = request.head().ok_or_else(unprepared)?;
        self.cached().pulls.insert(head.clone(), number);
        Ok(Reading { number, request, head, versions: self.versions(number)? })
    }

    pub(super) fn read(&self, number: u64) -> Result<PullRequest, Error> {
        let (reading, project) = (self.reading(number)?, self.project()?);
        // What we read may be quoted to everyone who can see the merge request.
        let is_public = |it: &wire::Discussion| it.notes.iter().all(|it| it.internal != Some(true));
        let discussions = self.discussions(number)?.into_iter().filter(is_public);
        let (threads, others): (Vec<_>, Vec<_>) = discussions.partition(is_thread);
        let notes =
            others.into_iter().flat_map(still_of_use).sorted_by_key(|it| it.id).collect_vec();
        self.learn_roles(
            threads.iter().flat_map(|it| &it.notes).chain(&notes).map(|it| it.author.id),
        )?;
        let (reviews, comments) = self.reviews_and_comments(&reading, &notes)?;
        let threads = self.threads(&reading, &threads)?;
        let force_pushes = Vec::from_iter(self.last_force_push(&reading)?);

        let Reading { request, head, .. } = reading;
        let (state, source) = (request.state(), self.source(request.source_project_id)?);
        let base_tip = match state {
            PullState::Open => self.tip(&request.target_branch)?,
            _ => request.merge_base().ok_or_else(unprepared)?,
        };
        let default_branch =
            project.default_branch.clone().unwrap_or(request.target_branch.clone());
        let is_base = default_branch == request.target_branch && state == PullState::Open;
        let (body, section_key) = Section::take(&request.description.unwrap_or_default());
        Ok(PullRequest {
            id: PullId {
                kind: ForgeKind::GitLab,
                forge: self.rest.repository.site.web().to_owned(),
                repository: project.path_with_namespace.clone(),
                number,
            },
            url: request.web_url,
            lacks: &[Capability::AtomicReview],
            state,
            is_draft: request.draft,
            title: request.title,
            linked_issues: self.linked_issues(number, &body)?,
            body: body.into(),
            section_key,
            author: request.author.as_ref().map(wire::User::account),
            viewer: self.viewer(),
            head,
            head_branch: request.source_branch,
            head_default_branch: source.as_ref().and_then(|it| it.default_branch.clone()),
            head_repository: source.map(|it| it.path_with_namespace),
            default_tip: if is_base { base_tip.clone() } else { self.tip(&default_branch)? },
            default_branch,
            base_tip,
            base_branch: request.target_branch,
            has_conflict: request.has_conflicts,
            built_in_reviewer: None,
            comments,
            reviews,
            threads,
            force_pushes,
            limitations: Vec::new(),
        })
    }

    pub(super) fn is_developer(&self, user: &wire::User) -> bool {
        self.cached().is_developer.get(&user.id) == Some(&true)
    }

    pub(super) fn comment(&self, pull: u64, note: &wire::Note) -> Result<Comment, Error> {
        Ok(Comment {
            id: note.id,
            url: self.note_url(pull, note.id)?,
            author: Some(note.author.account()),
            is_by_maintainer: self.is_developer(&note.author),
            body: note.body.as_str().into(),
            created: note.created_at.clone(),
            has_our_thumbs_up: false,
        })
    }

    fn tip(&self, branch: &str) -> Result<Oid, Error> {
        let branch: wire::Branch =
            self.get(&format!("/repository/branches/{}", segment(branch)))?;
        Ok(branch.commit.id)
    }

    /// GitLab records none. The last made the version after the newest whose head is gone from the branch.
    fn last_force_push(&self, reading: &Reading) -> Result<Option<Timestamp>, Error> {
        let Reading { number, versions, .. } = reading;
        if versions.iter().map(|it| &it.head_commit_sha).all_equal() {
            return Ok(None);
        }
        let commits: Vec<wire::Commit> = self.list(&format!("/merge_requests/{number}/commits"))?;
        let is_gone = |version: &wire::Version| {
            commits.iter().all(|it| Some(it.id.as_str()) != version.head_commit_sha.as_deref())
        };
        let rewrite = versions.iter().tuple_windows().find(|(_, older)| is_gone(older));
        Ok(rewrite.map(|(newer, _)| newer.created_at.clone()))
    }

    fn linked_issues(&self, pull: u64, body: &str) -> Result<Vec<Issue>, Error> {
        let is_reference = |(at, _)| body.as_bytes().get(at + 1).is_some_and(u8::is_ascii_digit);
        if !body.match_indices(['#', '/']).any(is_reference) {
            return Ok(Vec::new());
        }
        let all: Vec<wire::Issue> =
            or_default(self.get(&format!("/merge_requests/{pull}/closes_issues")))?;
        // Another project's may be private.
        let here = Some(self.project()?.id);
        let public =
            all.into_iter().filter(|it| it.project_id == here && it.confidential != Some(true));
        let issue = |it: wire::Issue| {
            Some(Issue {
                number: it.iid?,
                title: it.title,
                body: it.description.unwrap_or_default(),
            })
        };
        Ok(public.filter_map(issue).take(MAX_LINKED_ISSUES).collect())
    }
}

/// A reply makes a thread of any comment, but our own posts and commands stay in the conversation.
fn is_thread(discussion: &wire::Discussion) -> bool {
    let root = discussion.notes.first();
    root.is_some_and(|it| {
        it.position.is_some() || !discussion.individual_note && !it.system && !concerns_us(it)
    })
}

/// What people have said under one of those, and have resolved, asks for nothing.
fn still_of_use(wire::Discussion { mut notes, .. }: wire::Discussion) -> Vec<wire::Note> {
    if notes.first().is_some_and(|it| it.resolved == Some(true)) {
        notes.retain(concerns_us);
    }
    notes
}

fn concerns_us(wire::Note { body, .. }: &wire::Note) -> bool {
    Marker::read(body).is_some()
        || text::review_in(body).is_some()
        || !CommentCommand::all_in(body).is_empty()
}

fn unprepared() -> Error {
    Error::Incomplete("GitLab has yet to work out the merge request's changes".into())
}

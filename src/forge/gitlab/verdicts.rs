//! Approvals and requests for changes, which GitLab keeps apart from any text.

use serde_json::json;
use ureq::http::Method;

use super::read::Reading;
use super::{GitLab, text, wire};
use crate::forge::Error;
use crate::forge::transport::HttpRequest;
use crate::repo::change::{Comment, Review, ReviewState};
use crate::repo::git::Oid;
use crate::report::Verdict;

/// How GitLab's own notes begin.
const APPROVED: &str = "approved this merge request";
const REQUESTED_CHANGES: &str = "requested changes";

/// REST has this only together with publishing the account's drafts.
const REQUEST_CHANGES: &str = "mutation($project: ID!, $iid: String!) \
    { mergeRequestRequestChanges(input: {projectPath: $project, iid: $iid}) { errors } }";

impl GitLab {
    fn has_approved(&self, pull: u64) -> Result<bool, Error> {
        Ok(self.approvers(pull)?.iter().any(|it| self.is_viewer(it)))
    }

    /// It is refused if `commit` is no longer the head: by GitLab, or by us if we have approved before.
    pub(super) fn approve(&self, pull: u64, commit: &str) -> Result<(), Error> {
        // An approval that arrives sooner may be reset by the push that it is about.
        let request = self.merge_request_when(pull, |it| {
            !matches!(it.detailed_merge_status.as_deref(), Some("checking" | "approvals_syncing"))
        })?;
        if request.head().is_none_or(|head| head.as_str() != commit) {
            return Err(Error::Other("the head has moved since it was reviewed".into()));
        } else if self.has_approved(pull)? {
            return Ok(());
        }
        match self.write(
            Method::POST,
            &format!("/merge_requests/{pull}/approve"),
            json!({ "sha": commit }),
        ) {
            // It answers 401 to a good token that may not approve.
            Err(Error::BadToken(_) | Error::Forbidden(_)) => Err(Error::VerdictRefused(
                "this account may not approve, or must give a password".into(),
            )),
            sent => sent.map(drop),
        }
    }

    /// An older server, or a role that is too low, refuses the state. The review's body says it anyway.
    pub(super) fn request_changes(&self, pull: u64) -> Result<(), Error> {
        if self.has_approved(pull)? {
            self.write(Method::POST, &format!("/merge_requests/{pull}/unapprove"), json!({}))?;
        }
        if self.has_objected(pull)? {
            return Ok(());
        }
        let variables =
            json!({ "project": self.project()?.path_with_namespace, "iid": pull.to_string() });
        let request = HttpRequest {
            method: Method::POST,
            url: &self.rest.repository.site.graphql,
            body: Some(json!({ "query": REQUEST_CHANGES, "variables": variables })),
            subject: "the merge request",
        };
        match self.rest.transport.write(&request) {
            // Both refusals come as plain errors of GraphQL, which say that something does not exist.
            Err(Error::Uncertain(why)) if why.contains("exist") => Ok(()),
            Err(Error::Forbidden(_) | Error::NotFound(_)) => Ok(()),
            sent => sent.map(drop),
        }
    }

    /// An older server keeps a state only for those who were asked to review. For others, GitLab's
    /// note as our last verdict shows a request whose review broke off.
    fn has_objected(&self, pull: u64) -> Result<bool, Error> {
        if let Some(us) = self.reviewers(pull)?.iter().find(|it| self.is_viewer(&it.user)) {
            return Ok(us.objects());
        }
        let notes = self.discussions(pull)?.into_iter().flat_map(|it| it.notes);
        let ours = notes.filter(|it| self.is_viewer(&it.author) && claimed_verdict(it).is_some());
        Ok(ours.max_by_key(|it| it.id).is_some_and(|it| it.system && claims_objection(&it)))
    }

    fn reviewers(&self, pull: u64) -> Result<Vec<wire::Reviewer>, Error> {
        self.list(&format!("/merge_requests/{pull}/reviewers"))
    }

    /// `notes` are those that are in no thread. Anyone can write that a note approves, so only
    /// GitLab's own list is believed.
    pub(super) fn reviews_and_comments(
        &self,
        reading: &Reading,
        notes: &[wire::Note],
    ) -> Result<(Vec<Review>, Vec<Comment>), Error> {
        let approvers = notes.iter().any(claims_approval).then(|| self.approvers(reading.number));
        let approvers = approvers.transpose()?.unwrap_or_default();
        let objectors = self.objectors(reading, notes)?;
        let is_among = |users: &[wire::User], note: &wire::Note| {
            users.iter().any(|it| it.id == note.author.id)
        };

        let (mut reviews, mut comments) = (Vec::new(), Vec::new());
        for (index, note) in notes.iter().enumerate() {
            let later = || notes.iter().skip(index + 1).filter(|it| it.author.id == note.author.id);
            let is_approval = claims_approval(note) && is_among(&approvers, note);
            let (state, body, commit) = match text::review_in(&note.body) {
                _ if note.system => {
                    let state = if is_approval && !later().any(claims_approval) {
                        ReviewState::Approved
                    } else if claims_objection(note)
                        && is_among(&objectors, note)
                        && !later().any(claims_objection)
                    {
                        ReviewState::ChangesRequested
                    } else {
                        continue;
                    };
                    let version =
                        reading.versions.iter().find(|it| it.created_at <= note.created_at);
                    (state, "", version.and_then(|it| it.head_commit_sha.as_deref()))
                }
                Some(text::Review { body, verdict, commit }) => {
                    let state = match verdict {
                        Verdict::Approve if is_approval => ReviewState::Approved,
                        Verdict::Approve => ReviewState::Dismissed,
                        Verdict::RequestChanges => ReviewState::ChangesRequested,
                        Verdict::Comment => ReviewState::Commented,
                    };
                    (state, body, Some(commit))
                }
                None => {
                    comments.push(self.comment(reading.number, note)?);
                    continue;
                }
            };
            reviews.push(Review {
                id: note.id,
                url: self.note_url(reading.number, note.id)?,
                author: Some(note.author.account()),
                is_by_maintainer: self.is_developer(&note.author),
                state,
                body: body.into(),
                commit: commit.and_then(Oid::parse),
                submitted: Some(note.created_at.clone()),
            });
        }
        Ok((reviews, comments))
    }

    /// The reviewers whose request for changes still stands.
    fn objectors(&self, reading: &Reading, notes: &[wire::Note]) -> Result<Vec<wire::User>, Error> {
        if !notes.iter().any(|it| it.system && claims_objection(it)) {
            return Ok(Vec::new());
        }
        let all = self.reviewers(reading.number)?.into_iter();
        Ok(all.filter(wire::Reviewer::objects).map(|it| it.user).collect())
    }
}

/// By GitLab's own note, or by the body of a review.
fn claimed_verdict(note: &wire::Note) -> Option<Verdict> {
    match note.system {
        true if note.body.starts_with(APPROVED) => Some(Verdict::Approve),
        true => note.body.starts_with(REQUESTED_CHANGES).then_some(Verdict::RequestChanges),
        false => Some(text::review_in(&note.body)?.verdict),
    }
}

fn claims_approval(note: &wire::Note) -> bool {
    claimed_verdict(note) == Some(Verdict::Approve)
}

fn claims_objection(note: &wire::Note) -> bool {
    claimed_verdict(note) == Some(Verdict::RequestChanges)
}

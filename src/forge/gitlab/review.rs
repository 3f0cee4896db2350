//! A review is a discussion for each comment, then any approval, and last a note with the body.
//!
//! The note is what says that the review is there, and each step before it is skipped if it has been
//! made, so a review that broke off can be sent again. Drafts are not used: GitLab would publish the
//! account's own along with ours.

use serde_json::json;
use ureq::http::Method;

use super::read::Reading;
use super::text::Reach;
use super::{GitLab, diff, text, wire};
use crate::forge::{Commenter, Error, Reviewer, Submission};
use crate::repo::change::{Comment, Review, ReviewState};
use crate::repo::git::Oid;
use crate::report::{InlineComment, Verdict};

/// How GitLab's own notes begin.
const APPROVED: &str = "approved this merge request";
const REQUESTED_CHANGES: &str = "requested changes";

impl Reviewer for GitLab {
    fn submit_review(&self, pull: u64, review: &Submission) -> Result<String, Error> {
        let Submission { commit, verdict, body, comments } = *review;
        if verdict != Verdict::Comment
            && self.merge_request(pull)?.author.is_some_and(|it| self.is_viewer(&it))
        {
            return Err(Error::VerdictRefused("this is your own merge request".into()));
        }
        if !comments.is_empty() {
            self.start_discussions(pull, commit, comments)?;
        }
        match verdict {
            Verdict::Approve => self.approve(pull, commit)?,
            Verdict::RequestChanges if self.has_approved(pull)? => {
                self.write(Method::POST, &format!("/merge_requests/{pull}/unapprove"), json!({}))?;
            }
            Verdict::RequestChanges | Verdict::Comment => {}
        }
        self.post_note(pull, "", &text::as_review(body, verdict, commit))
    }
}

impl GitLab {
    fn start_discussions(
        &self,
        pull: u64,
        commit: &str,
        comments: &[InlineComment],
    ) -> Result<(), Error> {
        let mut versions = self.versions(pull)?.into_iter();
        let version = versions.find(|it| it.head_commit_sha.as_deref() == Some(commit));
        let version =
            version.ok_or_else(|| Error::BadAnchor("GitLab has no diff of this commit".into()))?;
        let (diffs, discussions) = (self.diffs(pull, version.id)?, self.discussions(pull)?);
        let roots = discussions.iter().filter_map(|it| it.notes.first());
        let ours: Vec<_> = roots.filter(|it| self.is_viewer(&it.author)).collect();

        // Every line is found before anything is sent, so that a refusal leaves no half of a review.
        let (mut due, mut started) = (Vec::new(), Vec::new());
        for comment in comments {
            let (line, position) = diff::position(&version, &diffs, comment).ok_or_else(|| {
                Error::BadAnchor(
                    format!("{}:{} is not in GitLab's diff", comment.path, comment.line).into(),
                )
            })?;
            let above = comment.start_line.map_or(0, |first| comment.line.saturating_sub(first));
            let body = text::with_suggestion_for(&comment.body, Reach { above, below: 0 });
            let body = text::without_quick_actions(&body);
            let is_it = |note: &wire::Note| {
                let is_here = |at: &wire::Position| {
                    (at.path(), at.line, at.head_sha.as_deref())
                        == (Some(&comment.path), line, Some(commit))
                };
                note.body.trim().lines().eq(body.trim().lines())
                    && note.position.as_ref().is_some_and(is_here)
            };
            match ours.iter().copied().find(|it| is_it(it)) {
                Some(note) => started.push(note.id),
                None => due.push(json!({ "body": body, "position": position })),
            }
        }
        for discussion in due {
            match self.write(
                Method::POST,
                &format!("/merge_requests/{pull}/discussions"),
                discussion,
            ) {
                // The caller then puts every comment into the body.
                Err(Error::Other(why)) if why.contains("line_code") || why.contains("position") => {
                    started.into_iter().try_for_each(|note| self.delete_comment(pull, note))?;
                    return Err(Error::BadAnchor(why));
                }
                sent => started.extend(sent?["notes"][0]["id"].as_u64()),
            }
        }
        Ok(())
    }

    fn has_approved(&self, pull: u64) -> Result<bool, Error> {
        Ok(self.approvers(pull)?.iter().any(|it| self.is_viewer(it)))
    }

    /// It is refused if `commit` is no longer the head: by GitLab, or by us if we have approved before.
    fn approve(&self, pull: u64, commit: &str) -> Result<(), Error> {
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

    /// `notes` are those that are on no code. Anyone can write that a note approves, so only
    /// GitLab's own list is believed.
    pub(super) fn reviews_and_comments(
        &self,
        reading: &Reading,
        notes: &[wire::Note],
    ) -> Result<(Vec<Review>, Vec<Comment>), Error> {
        let claims_approval = |note: &wire::Note| match note.system {
            true => note.body.starts_with(APPROVED),
            false => text::review_in(&note.body).is_some_and(|it| it.verdict == Verdict::Approve),
        };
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
                    } else if is_objection(note)
                        && is_among(&objectors, note)
                        && !later().any(is_objection)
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
        if !notes.iter().any(is_objection) {
            return Ok(Vec::new());
        }
        let all: Vec<wire::Reviewer> =
            self.list(&format!("/merge_requests/{}/reviewers", reading.number))?;
        Ok(all.into_iter().filter(|it| it.state == "requested_changes").map(|it| it.user).collect())
    }
}

fn is_objection(note: &wire::Note) -> bool {
    note.system && note.body.starts_with(REQUESTED_CHANGES)
}

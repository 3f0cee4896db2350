//! A review is a discussion for each comment, then any verdict, and last a note with the body.
//!
//! The note is what says that the review is there, and each step before it is skipped if it has been
//! made, so a review that broke off can be sent again. Drafts are not used: GitLab would publish the
//! account's own along with ours.

use serde_json::json;
use ureq::http::Method;

use super::text::Reach;
use super::{GitLab, diff, text, wire};
use crate::forge::{Commenter, Error, Reviewer, Submission};
use crate::report::{InlineComment, Verdict};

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
            Verdict::RequestChanges => self.request_changes(pull)?,
            Verdict::Comment => {}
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
}

//! Puts a pull request together from the many lists that Gitea keeps it in.

use std::collections::HashMap;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use regex::Regex;

use super::threads::{self, Conversation};
use super::{Gitea, wire};
use crate::forge::Error;
use crate::forge::rest::segment;
use crate::repo::change::{
    Account, Capability, ForgeKind, Issue, PullId, PullRequest, PullState, Review, Side, Thread,
};
use crate::repo::git::Oid;
use crate::report::marker::Section;
use crate::support::pattern::pattern;
use crate::support::redact::redact_hunk;

const MAX_LINKED_ISSUES: usize = 10;

/// The files that one reading has fetched, by commit and path.
type Files = HashMap<(String, String), String>;

impl Gitea {
    pub(super) fn read(&self, number: u64) -> Result<PullRequest, Error> {
        let (rest, subject) = (&self.rest, self.rest.subject(number));
        let pull: wire::Pull = rest.fetch(&format!("/pulls/{number}"), &subject)?;
        let (viewer, maintainers) = (rest.viewer(None), self.maintainers()?);
        // This list has no pages: each would be the whole of it again.
        let comments: Vec<wire::Post> =
            rest.fetch(&format!("/issues/{number}/comments"), &subject)?;
        let reviews = self.reviews(number)?;
        let hidden = reviews.iter().map(|review| review.comments_count).sum();
        let path = format!("/issues/{number}/timeline");
        let events: Vec<wire::Event> =
            rest.list_with(&path, &subject, hidden, Option::unwrap_or_default)?;
        let mut files = Files::new();
        let threads = threads::group(self.code_comments(number, &reviews)?)
            .into_iter()
            .map(|conversation| self.thread_of(conversation, &pull, &reviews, &viewer, &mut files))
            .try_collect()?;

        let (state, default_tip) = (pull.state(), self.default_tip(&pull)?);
        let (body, section_key) = Section::take(&pull.body.unwrap_or_default());
        let (head_repository, head_default_branch) =
            pull.head.repo.map(|it| (it.full_name, it.default_branch)).unzip();
        let reviews: Vec<Review> =
            reviews.into_iter().map(|review| review.review(&events, maintainers)).collect();
        Ok(PullRequest {
            id: PullId {
                kind: ForgeKind::Gitea,
                forge: rest.repository.site.web().to_owned(),
                repository: pull.base.repo.full_name,
                number,
            },
            url: pull.html_url,
            lacks: self.lacks()?,
            state,
            is_draft: pull.draft,
            title: pull.title,
            linked_issues: self.linked_issues(&body)?,
            body: body.into(),
            section_key,
            author: pull.user.and_then(|user| user.account()),
            head: pull.head.sha,
            head_branch: pull.head.label,
            head_repository,
            head_default_branch,
            // `base.sha` follows the branch for ever, and so comes to hold a merged pull request.
            base_tip: if state == PullState::Open { pull.base.sha } else { pull.merge_base },
            base_branch: pull.base.label,
            default_tip,
            default_branch: pull.base.repo.default_branch,
            // `mergeable` is also false for a draft, and while it is being found out.
            has_conflict: false,
            built_in_reviewer: None,
            comments: comments.iter().map(|post| post.comment(maintainers)).collect(),
            // An administrator is shown everyone's drafts.
            reviews: reviews
                .into_iter()
                .filter(|it| it.submitted.is_some() || it.author == viewer)
                .collect(),
            viewer,
            threads,
            force_pushes: events.into_iter().filter_map(wire::Event::force_push).collect(),
            limitations: Vec::new(),
        })
    }

    /// Gitea labels no comment with its author's role, but tells any reader who can be assigned.
    pub(super) fn maintainers(&self) -> Result<&[String], Error> {
        if let Some(cached) = self.maintainers.get() {
            return Ok(cached);
        }
        let users: Vec<wire::User> = self.rest.fetch_or_default("/assignees", &self.name())?;
        Ok(self.maintainers.get_or_init(|| users.into_iter().map(|user| user.login).collect()))
    }

    /// Oldest first. A request for a review is listed as one, and left out here.
    pub(super) fn reviews(&self, number: u64) -> Result<Vec<wire::Review>, Error> {
        let path = format!("/pulls/{number}/reviews");
        let all: Vec<wire::Review> = self.rest.list(&path, &self.rest.subject(number))?;
        Ok(all.into_iter().filter(|it| !it.is_request()).sorted_by_key(|it| it.id).collect())
    }

    /// Without the drafts.
    pub(super) fn code_comments(
        &self,
        number: u64,
        reviews: &[wire::Review],
    ) -> Result<Vec<wire::CodeComment>, Error> {
        let of_review = |review: &wire::Review| -> Result<Vec<_>, Error> {
            let path = format!("/pulls/{number}/reviews/{}/comments", review.id);
            self.rest.fetch(&path, &self.rest.subject(number))
        };
        let with_any = reviews.iter().filter(|it| it.comments_count > 0 && !it.is_pending());
        with_any.map(of_review).flatten_ok().collect()
    }

    fn thread_of(
        &self,
        Conversation { root, replies }: Conversation,
        pull: &wire::Pull,
        reviews: &[wire::Review],
        viewer: &Option<Account>,
        files: &mut Files,
    ) -> Result<Thread, Error> {
        let (maintainers, (side, original_line)) = (self.maintainers()?, root.place());
        let commit = if side == Side::Old { &pull.merge_base } else { &pull.head.sha };
        let review = reviews.iter().find(|review| review.id == root.pull_request_review_id);
        let reviewed = review.and_then(|review| Oid::parse(&review.commit_id));
        let reviewed = if side == Side::Old { Some(commit) } else { reviewed.as_ref() };
        let line = self.line_at(commit, &root, reviewed, files)?;
        let mut first = root.post.comment(maintainers);
        let is_resolved = root.resolver.is_some();
        first.has_our_thumbs_up = !is_resolved && self.has_thumbs_up(first.id, viewer)?;
        Ok(Thread {
            id: threads::id(pull.number, first.id),
            hunk: redact_hunk(&root.diff_hunk, &root.path),
            path: Some(root.path),
            line,
            start_line: None,
            original_line: Some(original_line),
            side,
            is_outdated: line.is_none(),
            is_resolved,
            resolver: root.resolver.as_ref().and_then(wire::User::account),
            can_resolve: !self.lacks()?.contains(&Capability::Resolve),
            root: first,
            replies: replies.iter().map(|reply| reply.post.comment(maintainers)).collect(),
            gap: None,
        })
    }

    /// Gitea neither moves a comment with its line nor tells that it is outdated.
    fn line_at(
        &self,
        commit: &Oid,
        root: &wire::CodeComment,
        reviewed: Option<&Oid>,
        files: &mut Files,
    ) -> Result<Option<usize>, Error> {
        let key = (root.post.id, commit.to_string());
        if let Some(cached) = self.cached().lines.get(&key) {
            return Ok(*cached);
        }
        let mut text_at = |commit: &Oid| {
            let file = (commit.to_string(), root.path.clone());
            if !files.contains_key(&file) {
                files.insert(file.clone(), self.file(commit, &root.path)?);
            }
            Ok::<_, Error>(files.get(&file).cloned().unwrap_or_default())
        };
        // Outside the diff's hunks Gitea quotes nothing, so the file is read as the reviewer saw it.
        let seen = reviewed.filter(|_| root.diff_hunk.is_empty()).map(&mut text_at).transpose()?;
        let line = threads::locate(root, &seen.unwrap_or_default(), &text_at(commit)?);
        self.cached().lines.insert(key, line);
        Ok(line)
    }

    /// Empty if there is no such file, or it is too large to be sent.
    fn file(&self, commit: &Oid, path: &str) -> Result<String, Error> {
        // Gitea takes a comment on any path at all, and this one becomes part of an address.
        if path.split('/').any(|part| ["", ".", ".."].contains(&part)) {
            return Ok(String::new());
        }
        let address = format!("/contents/{}?ref={commit}", path.split('/').map(segment).join("/"));
        let entry: serde_json::Value = self.rest.fetch_or_default(&address, path)?;
        let bytes = BASE64_STANDARD.decode(entry["content"].as_str().unwrap_or_default());
        Ok(encoding_rs::UTF_8.decode(&bytes.unwrap_or_default()).0.into_owned())
    }

    fn has_thumbs_up(&self, comment: u64, viewer: &Option<Account>) -> Result<bool, Error> {
        if let Some(cached) = self.cached().has_our_thumbs_up.get(&comment) {
            return Ok(*cached);
        }
        let path = format!("/issues/comments/{comment}/reactions");
        let all: Option<Vec<wire::Reaction>> = self.rest.fetch_or_default(&path, "the comment")?;
        let mut thumbs = all.iter().flatten().filter(|it| it.content == "+1");
        let has = viewer.is_some() && thumbs.any(|it| it.user.account() == *viewer);
        self.cached().has_our_thumbs_up.insert(comment, has);
        Ok(has)
    }

    fn default_tip(&self, pull: &wire::Pull) -> Result<Oid, Error> {
        let name = &pull.base.repo.default_branch;
        if *name == pull.base.label {
            return Ok(pull.base.sha.clone());
        }
        let branch: wire::Branch =
            self.rest.fetch(&format!("/branches/{}", segment(name)), name)?;
        Ok(branch.commit.id)
    }

    /// Those that `body` closes, in the words that Gitea knows unless it is set up otherwise.
    fn linked_issues(&self, body: &str) -> Result<Vec<Issue>, Error> {
        static CLOSING: LazyLock<Regex> =
            pattern!(r"(?i-u)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #([0-9]{1,9})\b");
        let numbers = CLOSING.captures_iter(body).map(|found| found[1].to_owned()).unique();
        let issue = |number| -> Result<Option<wire::Issue>, Error> {
            self.rest.fetch_or_default(&format!("/issues/{number}"), "the issue")
        };
        let issues = numbers.take(MAX_LINKED_ISSUES).map(issue).flatten_ok();
        issues.map_ok(|wire::Issue { number, title, body }| Issue { number, title, body }).collect()
    }
}

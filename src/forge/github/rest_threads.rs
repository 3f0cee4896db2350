//! Threads made from REST's review comments, which do not tell whether one is resolved.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::wire::{is_maintainer, side};
use crate::forge::account;
use crate::repo::change::{Comment, ForgeKind, Gap, Thread};
use crate::support::redact::redact_hunk;

pub const LIMITATION: &str = "The review threads could not be read, so they were rebuilt from their comments, and it is unknown which are resolved.";

/// REST's other way to show a deleted account.
const GHOST: &str = "ghost";

#[derive(Deserialize)]
pub struct ReviewComment {
    id: u64,
    node_id: String,
    in_reply_to_id: Option<u64>,
    pull_request_review_id: Option<u64>,
    html_url: String,
    user: Option<User>,
    author_association: String,
    body: String,
    created_at: String,
    path: String,
    subject_type: Option<String>,
    side: Option<String>,
    diff_hunk: Option<String>,
    line: Option<usize>,
    start_line: Option<usize>,
    original_line: Option<usize>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

/// Oldest first, without the drafts in the `pending` review. Each goes by its first comment's id.
pub fn threads(mut comments: Vec<ReviewComment>, pending: Option<u64>) -> Vec<Thread> {
    comments.retain(|comment| pending.is_none() || comment.pull_request_review_id != pending);
    comments.sort_by_key(|comment| comment.id);
    comments.dedup_by_key(|comment| comment.id);
    let mut threads = BTreeMap::<u64, Thread>::new();
    for comment in comments {
        let root = comment.in_reply_to_id.unwrap_or(comment.id);
        match threads.get_mut(&root) {
            Some(thread) => thread.replies.push(comment.comment()),
            None => _ = threads.insert(root, comment.thread()),
        }
    }
    threads.into_values().collect()
}

impl ReviewComment {
    fn thread(self) -> Thread {
        let is_on_lines = self.subject_type.as_deref() != Some("file");
        let line = self.line.filter(|_| is_on_lines);
        Thread {
            id: self.node_id.clone(),
            path: Some(self.path.clone()),
            line,
            start_line: self.start_line.filter(|start| Some(*start) < line),
            original_line: self.original_line.filter(|_| is_on_lines),
            side: side(self.side.as_deref().unwrap_or_default()),
            hunk: redact_hunk(self.diff_hunk.as_deref().unwrap_or_default(), &self.path),
            is_outdated: is_on_lines && line.is_none(),
            is_resolved: false,
            resolver: None,
            can_resolve: false,
            gap: Some(if self.in_reply_to_id.is_some() { Gap::NoRoot } else { Gap::NoResolution }),
            root: self.comment(),
            replies: Vec::new(),
        }
    }

    fn comment(self) -> Comment {
        let login = self.user.map(|user| user.login).filter(|login| login != GHOST);
        Comment {
            id: self.id,
            url: self.html_url,
            author: login.map(|login| account(ForgeKind::GitHub, &login)),
            is_by_maintainer: is_maintainer(&self.author_association),
            body: self.body.into(),
            created: self.created_at,
            has_our_thumbs_up: false,
        }
    }
}

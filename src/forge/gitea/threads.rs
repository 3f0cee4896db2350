//! Gitea has no threads, only comments on lines, which its pages show as conversations. Pure.

use itertools::Itertools;

use super::wire::CodeComment;
use crate::repo::change::Side;

/// As many as Gitea quotes.
const QUOTED_LINES: usize = 4;

pub struct Conversation {
    pub root: CodeComment,
    pub replies: Vec<CodeComment>,
}

pub fn id(pull: u64, root: u64) -> String {
    format!("{pull}/{root}")
}

pub fn split_id(id: &str) -> Option<(u64, u64)> {
    let (pull, root) = id.split_once('/')?;
    pull.parse().ok().zip(root.parse().ok())
}

/// Oldest first.
pub fn group(comments: Vec<CodeComment>) -> Vec<Conversation> {
    let mut all: Vec<Conversation> = Vec::new();
    for comment in comments.into_iter().sorted_by_key(|comment| comment.post.id) {
        match all.iter_mut().find(|conversation| conversation.includes(&comment)) {
            Some(conversation) => conversation.replies.push(comment),
            None => all.push(Conversation { root: comment, replies: Vec::new() }),
        }
    }
    all
}

impl Conversation {
    /// A reply is filed under the review that it answers, so one review's comments on a line always
    /// belong together. The diff adds other reviews' while the same commit is to blame for the line.
    /// But the timeline shows those as open beside a resolved one, and what is open must not be lost.
    fn includes(&self, comment: &CodeComment) -> bool {
        let Self { root, replies } = self;
        let mut reviews = [root].into_iter().chain(replies).map(|it| it.pull_request_review_id);
        (&root.path, root.place()) == (&comment.path, comment.place())
            && (reviews.contains(&comment.pull_request_review_id)
                || root.commit_id == comment.commit_id && root.resolver.is_none())
    }
}

/// The line of `text` that `comment` is on: where the code that it quotes still is, or else the one
/// place that this has moved to. `None` if it has changed. `seen` is the file as it was commented on,
/// and is needed only where the comment quotes nothing.
pub fn locate(comment: &CodeComment, seen: &str, text: &str) -> Option<usize> {
    let (side, line) = comment.place();
    let signs = [' ', if side == Side::Old { '-' } else { '+' }];
    let quoted = match comment.diff_hunk.as_str() {
        "" if seen.lines().count() < line => Vec::new(),
        "" => seen.lines().take(line).tail(QUOTED_LINES).collect_vec(),
        hunk => hunk.lines().filter_map(|line| line.strip_prefix(signs)).collect_vec(),
    };
    let lines = text.lines().collect_vec();
    // The lines above it may have changed without it, so less and less of the quotation is asked for.
    (0..quoted.len()).find_map(|skipped| {
        let passage = &quoted[skipped..];
        let starts = lines.windows(passage.len()).positions(|there| there == passage);
        let ends = starts.map(|start| start + passage.len()).collect_vec();
        match ends[..] {
            [only] => Some(only),
            _ => (skipped == 0 && ends.contains(&line)).then_some(line),
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// On line 3 of `a`, in review 1, but for `changes`.
    fn comment(id: u64, changes: Value) -> CodeComment {
        let mut all = json!({
            "id": id, "html_url": "", "body": "", "created_at": "2026-01-01T00:00:00Z", "path": "a",
            "position": 3, "original_position": 0, "pull_request_review_id": 1, "commit_id": "one",
            "diff_hunk": "@@ -1,3 +1,3 @@\n if x {\n-old\n+new\n }",
        });
        all.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        serde_json::from_value(all).unwrap()
    }

    #[test]
    fn comments_are_grouped_as_the_pages_show_them() {
        let resolved = json!({ "resolver": { "id": 1, "login": "someone" } });
        let other_review = json!({ "pull_request_review_id": 2 });
        for (first, second, threads) in [
            (json!({}), json!({ "commit_id": "two" }), 1),
            (json!({}), other_review.clone(), 1),
            (resolved.clone(), json!({}), 1),
            (resolved, other_review, 2),
            (json!({}), json!({ "pull_request_review_id": 2, "commit_id": "two" }), 2),
            (json!({}), json!({ "position": 0, "original_position": 3 }), 2),
            (json!({}), json!({ "path": "b" }), 2),
        ] {
            let grouped = group(vec![comment(2, second.clone()), comment(1, first.clone())]);
            assert_eq!((grouped.len(), grouped[0].root.post.id), (threads, 1), "{first} {second}");
        }
    }

    #[test]
    fn a_line_is_followed_only_where_there_is_no_doubt() {
        for (text, line) in [
            ("if x {\nnew\n}\n", Some(3)),
            ("if x {\r\nnew\r\n}\r\nif x {\nnew\n}\n", Some(3)),
            ("}\n\n}\nif x {\nnew\n}\n", Some(6)),
            ("if y {\nnew\n}\n}\n", Some(3)),
            ("if y {\nother\n}\n}\n", None),
            ("\nif x {\nnew\n}\nif x {\nnew\n}\n", None),
            ("", None),
        ] {
            assert_eq!(locate(&comment(1, json!({})), "", text), line, "{text:?}");
        }
        let outside_the_diff =
            |seen| locate(&comment(1, json!({ "diff_hunk": "" })), seen, "a\nb\nc\n");
        assert_eq!(
            ["a\nb\nc\n", "x\na\nb\n", "a\nb\nx\n", ""].map(outside_the_diff),
            [Some(3), Some(2), None, None]
        );
        let removed = json!({ "position": 0, "original_position": 3 });
        assert_eq!(locate(&comment(1, removed), "", "if x {\nnew\n}\nif x {\nold\n}\n"), Some(6));
    }
}

//! A thread as a model reads it when it is to take part there.

use itertools::Itertools;

use crate::engine::conversation::Lookup;
use crate::repo::change::{PullRequest, Thread};
use crate::repo::prompt::{PromptGate, PromptText, text};
use crate::report::marker::Marker;

const MAX_REPLIES: usize = 12;
const CODE_MARGIN: usize = 25;

/// Its first comment and its latest replies. `others` names whoever is neither we nor the author.
pub fn comments(
    gate: PromptGate,
    pull: &PullRequest,
    thread: &Thread,
    others: &'static str,
) -> PromptText {
    let recent = thread.replies.iter().tail(MAX_REPLIES);
    let comments = [&thread.root].into_iter().chain(recent).map(|comment| {
        let who = match Marker::ours(pull, &comment.author, &comment.body) {
            Some(_) => "You",
            None if pull.is_author(&comment.author) => "The author",
            None => others,
        };
        let words = gate.prose_about(thread.path(), Marker::strip(&comment.body));
        text![who, ":\n", words.clipped(3_000).quoted()]
    });
    PromptText::join(comments, "\n\n")
}

/// The line that it is on, or was on, and the code that is there now.
pub fn code(gate: PromptGate, thread: &Thread) -> (usize, PromptText) {
    let line = thread.line.or(thread.original_line).unwrap_or(1);
    let near = Lookup::read(thread.path(), line.saturating_sub(CODE_MARGIN), line + CODE_MARGIN);
    (line, near.serve(gate))
}

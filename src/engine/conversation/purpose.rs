//! What a prompt says around the code: the author's words, and the language to answer in.

use crate::repo::change::Issue;
use crate::repo::prompt::{PromptGate, PromptText, text};
use crate::repo::prompt_injection;

const MAX_DESCRIPTION_BYTES: usize = 6_000;
const MAX_ISSUES: usize = 3;
const MAX_ISSUE_BYTES: usize = 4_000;

/// A section of someone else's prose. Empty if they said nothing.
pub fn quoted_section(heading: &'static str, words: PromptText) -> PromptText {
    match words.is_empty() {
        true => words,
        false => {
            text!["# ", heading, "\n\n", words.clipped(MAX_DESCRIPTION_BYTES).quoted(), "\n\n"]
        }
    }
}

/// The first few of the issues that merging closes: each one's number, and its text as a quotation.
pub fn linked_issues(
    gate: PromptGate,
    issues: &[Issue],
) -> impl Iterator<Item = (u64, PromptText)> {
    issues.iter().take(MAX_ISSUES).map(move |issue| {
        let words =
            format!("{}\n\n{}", issue.title, prompt_injection::without_comments(&issue.body));
        (issue.number, gate.prose(words.trim()).clipped(MAX_ISSUE_BYTES).quoted())
    })
}

/// A paragraph that names the language to write in, if the settings do.
pub fn language(gate: PromptGate) -> PromptText {
    let paragraph = |name: &String| {
        text!["Write all prose in ", gate.name(name), ". Keep ids and code as they are.\n\n"]
    };
    gate.settings().language.as_ref().map(paragraph).into()
}

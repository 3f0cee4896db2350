//! What a prompt says around the code: the author's words, and the language to answer in.

use super::{clipped, quoted, steering};
use crate::change::{Change, Issue};
use crate::settings::Settings;

const MAX_DESCRIPTION_BYTES: usize = 6_000;
const MAX_ISSUES: usize = 3;
const MAX_ISSUE_BYTES: usize = 4_000;

/// What the change is for, from words that one more commit does not alter. The inferred
/// description grows with every commit, and would make every batch miss the store.
pub fn lasting_purpose(change: &Change) -> String {
    let Change { purpose, commits, .. } = change;
    let (first_subject, first_body) = match commits.first() {
        Some(first) => (first.subject.as_str(), first.body.as_str()),
        None => (purpose.title.as_str(), purpose.description.as_str()),
    };
    let title = if purpose.title_is_stated { &purpose.title } else { first_subject };
    let body = if purpose.description_is_stated { &purpose.description } else { first_body };
    said("What the author says of it", format!("{title}\n\n{body}").trim())
}

/// A section of someone else's prose. Empty if they said nothing.
pub fn said(heading: &str, text: &str) -> String {
    match text {
        "" => String::new(),
        _ => format!("# {heading}\n\n{}\n\n", quoted(&clipped(text, MAX_DESCRIPTION_BYTES))),
    }
}

/// The first few of the issues that merging closes: each one's number, and its text as a quotation.
pub fn linked(issues: &[Issue]) -> impl Iterator<Item = (u64, String)> {
    issues.iter().take(MAX_ISSUES).map(|issue| {
        let text = format!("{}\n\n{}", issue.title, steering::without_comments(&issue.body));
        (issue.number, quoted(&clipped(text.trim(), MAX_ISSUE_BYTES)))
    })
}

/// A paragraph that names the language to write in, if the settings do.
pub fn language(settings: &Settings) -> String {
    let paragraph = |name| format!("Write all prose in {name}. Keep ids and code as they are.\n\n");
    settings.language.as_ref().map(paragraph).unwrap_or_default()
}

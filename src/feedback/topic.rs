//! Names a comment in a few words.

use crate::repo::prompt_injection;
use crate::support::redact::Redacted;

const MAX_TOPIC_CHARS: usize = 70;

/// The start of what was said.
pub fn topic(body: &str) -> Redacted {
    let shown = prompt_injection::without_comments(body);
    let line = shown
        .lines()
        .map(|line| line.trim_matches([' ', '#', '*']))
        .find(|line| !line.is_empty() && !line.starts_with(['>', '`']));
    let line = &line.or(shown.lines().next()).unwrap_or_default().replace("** ", " ");
    match line.char_indices().nth(MAX_TOPIC_CHARS) {
        Some((end, _)) => {
            format!("{}…", line[..end].rsplit_once(' ').map_or(&line[..end], |(words, _)| words))
                .into()
        }
        None => line.as_str().into(),
    }
}

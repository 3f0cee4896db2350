//! The hidden line, just above a post's marker, that lets a machine with no store build on the review.
//!
//! It is apart from the marker so that its loss costs only tokens.

use super::Marker;
use super::encoding::{BASIS_START, END, START, hidden_json};
use crate::repo::change::PullRequest;
use crate::report::{Basis, Command};
use crate::support::redact::Redacted;

const VERSION: u32 = 1;
const MAX_BYTES: usize = 40_000;

/// `text`, ready to be signed. It goes without `basis` if that takes more than `spare` bytes, or
/// if masking would alter it.
pub fn with_basis(text: String, basis: Option<&Basis>, spare: usize) -> String {
    let line = basis.map(|basis| format!("\n\n{BASIS_START}{VERSION} {}{END}", hidden_json(basis)));
    let is_fit = |line: &String| {
        line.len() <= spare.min(MAX_BYTES) && Redacted::from(line.as_str()).as_str() == line
    };
    text.trim_end().to_owned() + &line.filter(is_fit).unwrap_or_default()
}

/// The basis in a post, whoever wrote it. One from a later release counts as none.
pub fn basis_in(body: &str) -> Option<Basis> {
    let from_marker = body.lines().rev().skip_while(|line| !line.starts_with(START));
    let line = from_marker.map(str::trim_end).filter(|line| !line.is_empty()).nth(1)?;
    let (version, json) = line.strip_prefix(BASIS_START)?.strip_suffix(END)?.split_once(' ')?;
    (version.parse() == Ok(VERSION)).then(|| serde_json::from_str(json).ok())?
}

/// The latest that `command` has posted from our account.
pub fn posted_basis(pull: &PullRequest, command: Command) -> Option<Basis> {
    let comments = pull.comments.iter().map(|it| (&it.author, &it.body));
    let reviews = pull.reviews.iter().map(|it| (&it.author, &it.body));
    comments.chain(reviews).rev().find_map(|(author, body)| {
        match (Marker::ours(pull, author, body)?, command) {
            (Marker::Panel(_), Command::Panel) | (Marker::Review(_), Command::Review) => {
                basis_in(body)
            }
            _ => None,
        }
    })
}

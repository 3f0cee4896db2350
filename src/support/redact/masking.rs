//! Decides what is masked. It is generous, and nothing is reported for being found here.
//!
//! No range holds a line break or a part of an escape, or leaves the string that it starts in, so
//! masks keep line numbers, and keep JSON valid.

mod command;
mod labelled;
mod random;
pub(super) mod secrets_file;
mod token;
mod value;

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use itertools::Itertools;

use super::encoded::Block;
use super::format::MARK;
use super::origin::{Origin, Syntax};

/// How many of a file's values are looked for elsewhere in it.
const MAX_RECURRING: usize = 500;

/// What may be a secret in `text`, in any order and with overlaps.
pub fn candidates(text: &str, origin: Origin, blocks: &[Block]) -> Vec<Range<usize>> {
    let mut found = labelled::values(text, origin);
    found.extend(secrets_file::entries(text, origin).into_iter().map(|entry| entry.value));
    found.extend(random::words(text, origin));
    // The last line of wrapped base64 is too short to look like anything.
    let wrapped = blocks.iter().filter(|block| block.parts.len() > 1);
    found.extend(wrapped.flat_map(|block| block.parts.iter().cloned()));
    found.retain(|range| {
        text.get(range.clone()).is_some_and(|it| !it.is_empty() && !it.contains(MARK))
    });
    found
}

/// Where the values at `masked` stand again. A mere word is left: it is likely a name elsewhere.
pub fn recurrences(text: &str, origin: Origin, masked: &[Range<usize>]) -> Vec<Range<usize>> {
    if origin.syntax == Syntax::Message {
        return Vec::new();
    }
    let values = masked.iter().filter_map(|range| text.get(range.clone()));
    let values = values.filter(|it| it.len() <= 200 && value::is_distinctive(it));
    let values = values.unique().take(MAX_RECURRING).collect_vec();
    let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&values);
    let Some(finder) = finder.ok().filter(|_| !values.is_empty()) else { return Vec::new() };
    let is_edge = |c: char| !c.is_alphanumeric() && !"_\\".contains(c);
    let stands_alone = |range: &Range<usize>| {
        text[..range.start].chars().next_back().is_none_or(is_edge)
            && !text[range.end..].starts_with(|c: char| c.is_alphanumeric() || c == '_')
    };
    finder.find_iter(text).map(|found| found.range()).filter(stands_alone).collect()
}

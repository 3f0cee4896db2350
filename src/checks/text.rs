//! Splits text into words, and keeps lists and text short.

use std::borrow::Cow;
use std::fmt::Display;
use std::hash::Hash;

use itertools::Itertools;

use crate::repo::prompt::CUT;

/// How many items read well in a sentence.
pub const FEW: usize = 8;

/// The first `most` distinct items, and a count of the rest: `a, b, c and 12 more`.
pub fn short_list(
    items: impl IntoIterator<Item = impl Display + Clone + Eq + Hash>,
    most: usize,
) -> String {
    let mut items = items.into_iter().unique();
    let shown = items.by_ref().take(most).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Like [`short_list`], with each name in backticks.
pub fn short_code_list(names: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    short_list(names.into_iter().map(|name| format!("`{}`", name.as_ref())), most)
}

/// The runs of letters, digits and underscores.
pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Whether any of `words` is among the `known` ones, in any letter case.
pub fn any_word_in<'w>(words: impl IntoIterator<Item = &'w str>, known: &[&str]) -> bool {
    words.into_iter().any(|word| known.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

/// The first `max_bytes`, with a mark if there was more.
pub fn clipped(text: &str, max_bytes: usize) -> Cow<'_, str> {
    match text.len() > max_bytes {
        true => format!("{}{CUT}", &text[..text.floor_char_boundary(max_bytes)]).into(),
        false => text.into(),
    }
}

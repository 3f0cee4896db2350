//! Lists that stay short enough for one line.

use std::fmt::Display;
use std::hash::Hash;

use itertools::Itertools;

/// How many items read well in a sentence.
pub const FEW: usize = 8;

/// The first `most` distinct items, and a count of the rest: `a, b, c and 12 more`.
pub fn folded(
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

/// Like [`folded`], with each name in backticks.
pub fn some_of(names: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    folded(names.into_iter().map(|name| format!("`{}`", name.as_ref())), most)
}

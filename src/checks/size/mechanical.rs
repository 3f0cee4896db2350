//! Tells code that was only moved or renamed from code that someone has to read.

use std::collections::HashMap;
use std::hash::Hash;

use itertools::Itertools;

use crate::checks::{any_word_in, words_of};
use crate::repo::change::{Change, Purpose, Role};

/// How many names a mass rename may take away and bring in, together.
const RENAMED_WORDS: usize = 8;

pub fn is_claimed(purpose: &Purpose) -> bool {
    let claims = "mechanical move moves moved moving rename renames renamed renaming generated regenerate regenerated codemod";
    let words = words_of(&purpose.title).chain(words_of(&purpose.description));
    any_word_in(words, &claims.split(' ').collect_vec())
}

/// The changed source lines that have no twin on the other side, even with a few names swapped.
pub fn lines_to_read(change: &Change) -> usize {
    let sides = change.diffs_of(Role::Source).flat_map(|(_, diff)| {
        let added = diff.added().map(|(_, line)| (line, 1));
        added.chain(diff.removed().map(|(_, line)| (line, -1)))
    });
    let unmoved =
        imbalance(sides.map(|(line, sign)| (line.trim(), sign)).filter(|(l, _)| !l.is_empty()));
    let words = unmoved.iter().flat_map(|(line, &n)| words_of(line).map(move |word| (word, n)));
    let by_weight = imbalance(words).into_iter().sorted_by_key(|&(word, n)| (-n.abs(), word));
    let renamed = by_weight.take(RENAMED_WORDS).map(|(word, _)| word).collect_vec();
    let masked = unmoved.iter().map(|(line, &n)| {
        let kept = words_of(line).map(|word| if renamed.contains(&word) { "" } else { word });
        (kept.collect_vec(), n)
    });
    imbalance(masked).values().map(|n| n.unsigned_abs()).sum()
}

/// How much more often each item was added than removed, where these differ.
fn imbalance<T: Eq + Hash>(items: impl Iterator<Item = (T, isize)>) -> HashMap<T, isize> {
    let mut sums = items.into_grouping_map().sum();
    sums.retain(|_, sum| *sum != 0);
    sums
}

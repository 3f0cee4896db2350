//! Tells what a change brings in from what it only moves, reindents or edits around.

use std::collections::HashSet;

use itertools::Itertools;

use crate::finding::Finding;
use crate::repo::change::{Change, Text};

/// Something that a rule sees in one version of a file.
pub struct Occurrence {
    /// What stays the same when it moves. Whitespace does not count.
    pub key: String,
    /// A change brings it in by adding one of these lines. A finding without an anchor gets the
    /// first that was added.
    pub lines: Vec<usize>,
    pub finding: Finding,
}

/// The findings on added lines, as far as the changed files have more of their like than before.
/// `find_occurrences` gets a file's path and text; it gets the base's only if there is something
/// to compare.
pub fn introduced(
    change: &Change,
    find_occurrences: impl Fn(&str, &Text) -> Vec<Occurrence>,
) -> Vec<Finding> {
    let key = |it: &Occurrence| {
        (it.finding.rule.id.clone(), it.key.split_whitespace().collect::<String>())
    };
    let (mut at_head, mut candidates) = (Vec::new(), Vec::new());
    for (file, diff) in change.diffs() {
        let removed: HashSet<_> = diff.removed().map(|(_, line)| line.trim()).collect();
        for occurrence in find_occurrences(&file.path, &diff.new) {
            let key = key(&occurrence);
            at_head.push(key.clone());
            let Some(&line) = occurrence.lines.iter().find(|line| diff.is_added(**line)) else {
                continue;
            };
            let has_moved = diff.new.line(line).is_some_and(|it| removed.contains(it.trim()));
            let finding = match occurrence.finding.anchor {
                Some(_) => occurrence.finding,
                None => occurrence.finding.at(&file.path, line),
            };
            candidates.push((has_moved, key, finding));
        }
    }
    if candidates.is_empty() {
        return Vec::new();
    }
    let mut surplus = at_head.into_iter().counts();
    for (file, diff) in change.diffs() {
        for occurrence in find_occurrences(file.old_path().unwrap_or(&file.path), &diff.old) {
            surplus.entry(key(&occurrence)).and_modify(|count| *count = count.saturating_sub(1));
        }
    }
    candidates.sort_by_key(|(has_moved, ..)| *has_moved);
    let new = candidates.into_iter().filter_map(|(_, key, finding)| {
        let count = surplus.get_mut(&key)?;
        *count = count.checked_sub(1)?;
        Some(finding)
    });
    new.sorted_by(|one, other| one.anchor.cmp(&other.anchor)).collect()
}

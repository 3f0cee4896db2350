//! Code as a model sees it: redacted, with a number on every line.
//!
//! The numbers let it point at lines, and keep a file's content from passing for our own markup.

use std::borrow::Cow;

use itertools::Itertools;

use crate::change::{Diff, FileChange, Hunk, Line, Status};
use crate::model::estimate_tokens;

/// Longer lines are cut. People do not write them, and one could fill the model's window.
pub const MAX_LINE_BYTES: usize = 2_000;
/// Ends a text that was too long.
pub const CUT: &str = " [cut]";

/// Short diffs of `files`, for a lens that judges the change as a whole. The room is shared out,
/// so that one large file does not crowd out the rest.
pub fn excerpts<'a>(files: impl IntoIterator<Item = &'a FileChange>, max_tokens: usize) -> String {
    let with_lines = |file: &'a FileChange| {
        let diff = file.diff()?;
        Some((file, diff_lines(diff, &diff.hunks(2))))
    };
    let mut files: Vec<_> = files.into_iter().filter_map(with_lines).collect();
    let shown = files.len().min((max_tokens / 100).max(1));
    let unshown = files.split_off(shown).len();

    let mut room = max_tokens;
    let smallest_first = files.iter_mut().sorted_by_key(|(_, lines)| tokens(lines));
    for ((_, lines), waiting) in smallest_first.zip((1..=shown).rev()) {
        abridge(lines, room / waiting);
        room = room.saturating_sub(tokens(lines));
    }
    let rest = (unshown > 0).then(|| format!("({unshown} more files are not shown.)"));
    files.iter().map(|(file, lines)| framed(file, lines)).chain(rest).join("\n")
}

/// Every edit of `files`, as `git diff` would show it.
pub fn whole_diff<'a>(files: impl IntoIterator<Item = &'a FileChange>) -> String {
    let shown = |file: &FileChange| {
        let diff = file.diff()?;
        Some(framed(file, &diff_lines(diff, &diff.hunks(3))))
    };
    files.into_iter().filter_map(shown).join("\n")
}

pub(super) fn framed(file: &FileChange, lines: &[String]) -> String {
    format!("<file path={:?} status={:?}>\n{}\n</file>", file.path, status(file), lines.join("\n"))
}

pub fn status(file: &FileChange) -> String {
    match &file.status {
        Status::Added => "new".to_owned(),
        Status::Modified => "modified".to_owned(),
        Status::Deleted => "deleted".to_owned(),
        Status::Renamed { from } => format!("renamed from {from}"),
        Status::Copied { from } => format!("copied from {from}"),
    }
}

pub(super) fn diff_lines(diff: &Diff, hunks: &[Hunk]) -> Vec<String> {
    let shown = |line: &Line| match *line {
        Line::Context(number) => numbered(' ', number, diff.new.redacted_line(number)),
        Line::Added(number) => numbered('+', number, diff.new.redacted_line(number)),
        Line::Removed(number) => numbered('-', number, diff.old.redacted_line(number)),
    };
    let hunks = hunks.iter().map(|hunk| hunk.iter().map(shown).collect_vec());
    Itertools::intersperse(hunks, vec!["...".to_owned()]).flatten().collect()
}

pub(super) fn numbered(sign: char, number: usize, line: Option<&str>) -> String {
    format!("{sign}{number}|{}", clipped(line.unwrap_or_default(), MAX_LINE_BYTES))
}

pub fn clipped(text: &str, max_bytes: usize) -> Cow<'_, str> {
    match text.len() > max_bytes {
        true => format!("{}{CUT}", &text[..text.floor_char_boundary(max_bytes)]).into(),
        false => text.into(),
    }
}

/// Someone else's prose, set off so that none of its lines can pass for ours.
pub fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("> {line}")).join("\n")
}

pub(super) fn tokens(lines: &[String]) -> usize {
    lines.iter().map(|line| estimate_tokens(line) + 1).sum()
}

/// Keeps the lines that fit, and says how many more there are.
pub(super) fn abridge(lines: &mut Vec<String>, max_tokens: usize) {
    let left_out = lines.len() - fitting(lines, max_tokens);
    if left_out > 0 {
        lines.truncate(lines.len() - left_out);
        lines.push(format!("... ({left_out} more lines are not shown)"));
    }
}

/// How many of the first lines fit in `max_tokens`.
pub(super) fn fitting(lines: &[String], max_tokens: usize) -> usize {
    let totals = lines.iter().scan(0, |total, line| {
        *total += tokens(std::slice::from_ref(line));
        Some(*total)
    });
    totals.take_while(|&total| total <= max_tokens).count()
}

//! Finds a line in GitLab's own diff, which is the only one that it takes comments on. Pure.

use itertools::Itertools;
use serde_json::{Value, json};

use super::wire::{FileDiff, Line, Version};
use crate::repo::change::Side;
use crate::report::InlineComment;

/// A line of a diff. On the side that lacks it, its number is that of the next line there.
#[derive(Clone, Copy)]
struct Row {
    /// Its index among the diff's lines, and that of its hunk's header.
    index: usize,
    header: usize,
    sign: char,
    old: usize,
    new: usize,
}

impl Row {
    fn line(self) -> Line {
        Line {
            old_line: (self.sign != '+').then_some(self.old),
            new_line: (self.sign != '-').then_some(self.new),
        }
    }

    fn as_end_of_range(self, path: &str) -> Value {
        let hash = sha1_smol::Sha1::from(path).digest();
        let (Self { old, new, sign, .. }, Line { old_line, new_line }) = (self, self.line());
        let side = if sign == '+' { "new" } else { "old" };
        json!({ "line_code": format!("{hash}_{old}_{new}"), "type": side, "old_line": old_line, "new_line": new_line })
    }
}

fn find(diff: &str, side: Side, number: usize) -> Option<Row> {
    let mut next = None;
    for (index, text) in diff.lines().enumerate() {
        let sign = text.chars().next().unwrap_or(' ');
        if let Some(ranges) = text.strip_prefix("@@ ") {
            let start = |range: &str| range.get(1..)?.split(',').next()?.parse().ok();
            let (old, new) = ranges.split(' ').map(start).next_tuple()?;
            next = Some((index, old?, new?));
        } else if let Some((header, old, new)) = next.filter(|_| sign != '\\') {
            let row = Row { index, header, sign, old, new };
            if row.line().on(side) == Some(number) {
                return Some(row);
            }
            next = Some((
                header,
                old.saturating_add((sign != '+').into()),
                new.saturating_add((sign != '-').into()),
            ));
        }
    }
    None
}

/// Empty if no hunk has that line.
pub fn hunk_down_to(diff: &str, side: Side, line: usize) -> String {
    let lines = |row: Row| diff.lines().take(row.index + 1).skip(row.header).join("\n");
    find(diff, side, line).map(lines).unwrap_or_default()
}

/// The line as GitLab will give it back, and the `position` that puts `comment` there.
pub fn position(
    version: &Version,
    diffs: &[FileDiff],
    comment: &InlineComment,
) -> Option<(Line, Value)> {
    let file = diffs.iter().find(|it| it.new_path == comment.path)?;
    let last = find(&file.diff, comment.side, comment.line)?;
    let mut position = json!({
        "position_type": "text",
        "base_sha": version.base_commit_sha,
        "start_sha": version.start_commit_sha,
        "head_sha": version.head_commit_sha,
        "old_path": file.old_path,
        "new_path": file.new_path,
    });
    for (name, number) in [("old_line", last.line().old_line), ("new_line", last.line().new_line)] {
        if let Some(number) = number {
            position[name] = number.into();
        }
    }
    if let Some(first) = comment.start_line {
        let [start, end] = [find(&file.diff, comment.side, first)?, last]
            .map(|it| it.as_end_of_range(&file.new_path));
        position["line_range"] = json!({ "start": start, "end": end });
    }
    Some((last.line(), position))
}

#[cfg(test)]
mod tests {
    use super::*;

    const DIFF: &str =
        "@@ -1,2 +1,3 @@\n a\n+b\n c\n@@ -9 +10 @@ fn f\n-d\n\\ No newline at end of file\n+e\n";

    #[test]
    fn a_line_has_a_number_on_each_side_that_has_it() {
        let numbers =
            |side, line| find(DIFF, side, line).map(|it| (it.line().old_line, it.line().new_line));
        assert_eq!(numbers(Side::New, 2), Some((None, Some(2))));
        assert_eq!(numbers(Side::New, 3), Some((Some(2), Some(3))));
        assert_eq!(numbers(Side::Old, 9), Some((Some(9), None)));
        assert_eq!(numbers(Side::New, 10), Some((None, Some(10))));
        assert_eq!(numbers(Side::New, 4), None);
        assert_eq!(hunk_down_to(DIFF, Side::Old, 9), "@@ -9 +10 @@ fn f\n-d");
    }
}

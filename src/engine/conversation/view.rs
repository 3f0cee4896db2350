//! How code is laid out for a model, within the room that there is.

use itertools::Itertools;

use crate::model::estimate_tokens;
use crate::repo::change::{FileChange, Role, Status};
use crate::repo::prompt::{PromptGate, PromptText, text};

const MAX_SUMMARIES: usize = 20;

/// Short diffs of `files`, for a lens that judges the change as a whole. The room is shared out,
/// so that one large file does not crowd out the rest.
pub fn excerpts<'a>(
    gate: PromptGate,
    files: impl IntoIterator<Item = &'a FileChange>,
    max_tokens: usize,
) -> PromptText {
    let mut files = files.into_iter().filter(|file| file.diff().is_some()).collect_vec();
    let unshown = files.split_off(files.len().min((max_tokens / 100).max(1))).len();
    let with_lines = |file: &'a FileChange| Some((file, hunks(gate, file, 2)?));
    let mut files = files.into_iter().filter_map(with_lines).collect_vec();

    let (mut room, shown) = (max_tokens, files.len());
    let smallest_first = files.iter_mut().sorted_by_key(|(_, lines)| tokens(lines));
    for ((_, lines), waiting) in smallest_first.zip((1..=shown).rev()) {
        abridge(lines, room / waiting);
        room = room.saturating_sub(tokens(lines));
    }
    let rest = (unshown > 0).then(|| text!["(", unshown, " more files are not shown.)"]);
    PromptText::join(
        files.iter().map(|(file, lines)| file_block(gate, file, lines)).chain(rest),
        "\n",
    )
}

/// Every edit of `files`, as `git diff` would show it.
pub fn whole_diff<'a>(
    gate: PromptGate,
    files: impl IntoIterator<Item = &'a FileChange>,
) -> PromptText {
    let shown = |file: &FileChange| Some(file_block(gate, file, &hunks(gate, file, 3)?));
    PromptText::join(files.into_iter().filter_map(shown), "\n")
}

/// A section on the committed data that changes along with the code. Empty if there is none.
pub fn changed_data(gate: PromptGate) -> PromptText {
    let data = gate.change().diffs_of(Role::Data).map(|(file, _)| file);
    match whole_diff(gate, data.filter(|file| !file.is_untracked).take(MAX_SUMMARIES)) {
        none if none.is_empty() => none,
        summaries => text!["# Data that changes too\n\n", summaries, "\n\n"],
    }
}

/// A file's edits, each with up to `context` unchanged lines on both sides.
pub fn hunks(gate: PromptGate, file: &FileChange, context: usize) -> Option<Vec<PromptText>> {
    gate.diff(file, |edit| edit.new.start.saturating_sub(context)..edit.new.end + context)
}

pub fn file_block(gate: PromptGate, file: &FileChange, lines: &[PromptText]) -> PromptText {
    let (path, status, lines) =
        (gate.path(&file.path), status(gate, file), PromptText::join(lines, "\n"));
    text!["<file path=", path, " status=\"", status, "\">\n", lines, "\n</file>"]
}

pub fn status(gate: PromptGate, file: &FileChange) -> PromptText {
    match &file.status {
        Status::Added => "new".into(),
        Status::Modified => "modified".into(),
        Status::Deleted => "deleted".into(),
        Status::Renamed { from } => text!["renamed from ", gate.name(from)],
        Status::Copied { from } => text!["copied from ", gate.name(from)],
    }
}

/// The paths of `files`, in quotes and parted by commas.
pub fn paths<'a>(gate: PromptGate, files: impl IntoIterator<Item = &'a FileChange>) -> PromptText {
    PromptText::join(files.into_iter().map(|file| gate.path(&file.path)), ", ")
}

pub fn tokens(lines: &[PromptText]) -> usize {
    lines.iter().map(|line| estimate_tokens(line.as_str()) + 1).sum()
}

/// Keeps the lines that fit, and says how many more there are.
pub fn abridge(lines: &mut Vec<PromptText>, max_tokens: usize) {
    let left_out = lines.len() - fitting(lines, max_tokens);
    if left_out > 0 {
        lines.truncate(lines.len() - left_out);
        lines.push(text!["... (", left_out, " more lines are not shown)"]);
    }
}

/// How many of the first lines fit in `max_tokens`.
pub fn fitting(lines: &[PromptText], max_tokens: usize) -> usize {
    let totals = lines.iter().scan(0, |total, line| {
        *total += tokens(std::slice::from_ref(line));
        Some(*total)
    });
    totals.take_while(|&total| total <= max_tokens).count()
}

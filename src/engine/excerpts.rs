//! The code around findings, for a reader that is not shown the whole change.

use itertools::Itertools;

use super::batch::number;
use crate::engine::conversation::{Lookup, abridge, file_block, hunks};
use crate::finding::Anchor;
use crate::repo::prompt::{PromptGate, PromptText};

const MARGIN_LINES: usize = 8;
const MAX_QUOTED_LINES: usize = 30;
/// For each place. Only very long lines reach it.
const MAX_TOKENS: usize = 800;

/// Each file's edits near the places, or else the lines as they stand there.
pub fn around<'f>(gate: PromptGate, places: impl Iterator<Item = &'f Anchor>) -> PromptText {
    let by_file = places.sorted().dedup().chunk_by(|at| &at.path);
    let files = by_file.into_iter().flat_map(|(path, places)| in_file(gate, path, places));
    PromptText::join(files, "\n")
}

fn in_file<'f>(
    gate: PromptGate,
    path: &str,
    places: impl Iterator<Item = &'f Anchor>,
) -> Vec<PromptText> {
    let file = gate.change().file(path);
    let diff = file.and_then(|file| hunks(gate, file, MARGIN_LINES)).unwrap_or_default();
    let (mut rows, mut shown) = (Vec::new(), Vec::new());
    for at in places {
        let (first, more) = (at.line, at.end_line.saturating_sub(at.line).min(MAX_QUOTED_LINES));
        let near = |line: usize| line.saturating_sub(MARGIN_LINES)..=line + more + MARGIN_LINES;
        match diff.iter().position(|line| number(line, at.side) == Some(at.line)) {
            Some(row) => rows.push(near(row)),
            None => {
                let (from, to) = near(first).into_inner();
                shown.push(Lookup::read(path, from, to).serve(gate));
            }
        }
    }
    if let Some(file) = file.filter(|_| !rows.is_empty()) {
        let or_gap = |(row, line)| match rows.iter().any(|it| it.contains(&row)) {
            true => line,
            false => PromptText::from("..."),
        };
        let mut lines = diff.into_iter().enumerate().map(or_gap).dedup().collect_vec();
        abridge(&mut lines, MAX_TOKENS * rows.len());
        shown.insert(0, file_block(gate, file, &lines));
    }
    shown
}

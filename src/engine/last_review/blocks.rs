//! Tells which lines of a file's diff the readers have seen, from digests alone: after a force-push
//! or an edit in the work tree, the version that they saw is gone.

use std::ops::Range;

use itertools::Itertools;

use crate::engine::batch::{CONTEXT_LINES, FileDiff, MAX_FUNCTION_LINES, READ_BEFORE, number};
use crate::repo::change::{Diff, Role, Side, Text};
use crate::repo::code::Code;
use crate::repo::prompt::PromptText;
use crate::report::{Block, FileDigests, Lines};
use crate::support::state::digest;

/// A diff of up to this many lines is one block, and so is read whole or not at all.
const SHORT_DIFF_LINES: usize = 100;
/// A line starts a block if its digest sorts before this, as one in 32 does.
const BLOCK_START: &str = "08";
/// The author chooses both versions, so a short digest would let an edit pass for one that was read.
const DIGEST_CHARS: usize = 32;
const BETWEEN_HUNKS: &str = "...";

pub fn digests(FileDiff { file, lines }: &FileDiff) -> FileDigests {
    let status = file.status.key();
    let block = |range: Range<usize>| {
        let lines = lines[range].iter().filter(|line| line.as_str() != BETWEEN_HUNKS);
        let texts = lines.clone().flat_map(unnumbered).chain([&*status]).collect_vec();
        let line = { lines }.find_map(|line| number(line, Side::New));
        Block { digest: digest(&texts)[..DIGEST_CHARS].to_owned(), line }
    };
    let edits = file.diff().into_iter().flat_map(|diff| &diff.edits);
    FileDigests {
        path: file.path.clone(),
        edits: edits.map(|edit| edit.old.start).collect(),
        blocks: cut(lines).into_iter().map(block).collect(),
    }
}

/// Whether there is still an edit at or near each place where there was one `before`.
pub fn has_edits(now: &FileDigests, before: &FileDigests) -> bool {
    before.edits.iter().all(|&line| {
        let next = now.edits.partition_point(|&it| it < line.saturating_sub(CONTEXT_LINES));
        now.edits.get(next).is_some_and(|it| it.abs_diff(line) <= CONTEXT_LINES)
    })
}

/// The content decides where blocks start, so an insertion alters none but its own.
fn cut(lines: &[PromptText]) -> Vec<Range<usize>> {
    let starts_block = |(above, line): (&PromptText, &PromptText)| {
        above.as_str() == BETWEEN_HUNKS
            || digest(&[unnumbered(above), unnumbered(line)].concat()).as_str() < BLOCK_START
    };
    let long = if lines.len() > SHORT_DIFF_LINES { lines } else { &[] };
    let starts = long.iter().tuple_windows().positions(starts_block).map(|above| above + 1);
    let bounds = [0].into_iter().chain(starts).chain([lines.len()]);
    bounds.tuple_windows().map(|(start, end)| start..end).collect()
}

/// The sign and the text of `+12|text`.
fn unnumbered(line: &PromptText) -> [&str; 2] {
    let (start, text) = line.as_str().split_once('|').unwrap_or(("", line.as_str()));
    [start.trim_end_matches(|c: char| c.is_ascii_digit()), text]
}

/// A file's diff, held against what the last review saw of it.
pub struct ComparedFile<'p, 'a> {
    file_diff: &'p FileDiff<'a>,
    /// For each of its lines, whether it is shown again.
    is_due: Vec<bool>,
    /// The line at which each earlier block started, and where it starts now if it is unaltered.
    starts: Vec<(usize, Option<usize>)>,
}

impl<'p, 'a> ComparedFile<'p, 'a> {
    pub fn new(
        file_diff: &'p FileDiff<'a>,
        now: &FileDigests,
        before: Option<&FileDigests>,
        code: &Code,
    ) -> Self {
        let (before, lines) = (before.map_or(&[][..], |it| &it.blocks), &file_diff.lines);
        let listed = |blocks: &[Block]| {
            Text::new(&blocks.iter().map(|it| format!("{:?}\n", it.digest)).join(""))
        };
        let edits = Diff::between(listed(before), listed(&now.blocks)).edits;

        let mut is_due = vec![false; lines.len()];
        let blocks = if edits.is_empty() { Vec::new() } else { cut(lines) };
        let start_of = |nth: usize| blocks.get(nth - 1).map_or(lines.len(), |it| it.start);
        for edit in &edits {
            let altered = start_of(edit.new.start)..start_of(edit.new.end);
            is_due[with_surroundings(altered, file_diff, code)].fill(true);
        }

        let is_altered = |nth: &usize| edits.iter().any(|edit| edit.new.contains(nth));
        let mut unaltered = (1..).zip(&now.blocks).filter(|(nth, _)| !is_altered(nth));
        let starts = (1..).zip(before).filter_map(|(nth, block)| {
            let is_kept = edits.iter().all(|edit| !edit.old.contains(&nth));
            let now = is_kept.then(|| unaltered.next()?.1.line).flatten();
            Some((block.line?, now))
        });
        Self { file_diff, is_due, starts: starts.collect() }
    }

    pub fn path(&self) -> &str {
        &self.file_diff.file.path
    }

    pub fn is_edited_as(&self, role: Role) -> bool {
        self.file_diff.file.role == role && self.is_due.contains(&true)
    }

    pub fn is_all_new(&self) -> bool {
        !self.is_due.contains(&false) && !self.is_due.is_empty()
    }

    /// What is left to read, if anything is.
    pub fn due(&self) -> Option<FileDiff<'a>> {
        let lines = self.file_diff.lines.iter().zip(&self.is_due);
        let lines = lines.map(|(line, is_due)| is_due.then_some(line));
        let lines = lines.dedup_by(|one, next| one.is_none() && next.is_none());
        let lines = lines.map(|line| line.cloned().unwrap_or(READ_BEFORE.into()));
        self.is_due
            .contains(&true)
            .then(|| FileDiff { file: self.file_diff.file, lines: lines.collect() })
    }

    /// Where lines of the last review are now. `None` if they are shown again, or cannot be traced.
    pub fn moved(&self, at: &Lines) -> Option<Lines> {
        if !self.is_due.contains(&true) {
            return Some(at.clone());
        }
        let (then, now) = match at.side {
            Side::Old => (0, Some(0)),
            Side::New => *self.starts.iter().rfind(|(then, _)| *then <= at.first)?,
        };
        let shifted = |line: usize| now?.checked_add(line.checked_sub(then)?);
        let (first, last) = (shifted(at.first)?, shifted(at.last)?);
        let is_inside = |line| number(line, at.side).is_some_and(|it| (first..=last).contains(&it));
        let inside =
            self.file_diff.lines.iter().zip(&self.is_due).filter(|(line, _)| is_inside(line));
        let is_unshown = inside.map(|(_, is_due)| *is_due).max() == Some(false);
        is_unshown.then(|| Lines { first, last, ..at.clone() })
    }

    /// The same for lines that no hunk holds, such as a caller that the change breaks.
    pub fn outside_the_diff(&self, at: &Lines) -> Option<Lines> {
        let first = self.file_diff.file.diff()?.opposite(Side::Old, at.in_base?)?;
        let last = first.checked_add(at.last.checked_sub(at.first)?)?;
        let mut shown = self.file_diff.lines.iter().filter_map(|line| number(line, Side::New));
        shown.all(|it| !(first..=last).contains(&it)).then(|| Lines { first, last, ..at.clone() })
    }
}

/// `range` of the diff's lines, out to the ends of the functions that it starts and ends in.
fn with_surroundings(range: Range<usize>, file_diff: &FileDiff, code: &Code) -> Range<usize> {
    let (lines, outline) = (&file_diff.lines, code.outline(&file_diff.file.path, Side::New));
    let numbers = lines[range.clone()].iter().filter_map(|line| number(line, Side::New));
    let ends = numbers.minmax().into_option().into_iter().flat_map(<[usize; 2]>::from);
    let functions = ends.filter_map(|line| outline.as_ref()?.enclosing(line));
    let functions =
        functions.filter(|it| it.is_function && it.lines.clone().count() <= MAX_FUNCTION_LINES);
    let near =
        range.start.saturating_sub(CONTEXT_LINES)..lines.len().min(range.end + CONTEXT_LINES);
    functions.fold(near, |so_far, function| {
        let is_inside = |it| number(it, Side::New).is_some_and(|it| function.lines.contains(&it));
        let inside = lines.iter().positions(is_inside);
        inside.fold(so_far, |it, index| it.start.min(index)..it.end.max(index + 1))
    })
}

//! The lines that differ between two texts.
//!
//! They are computed here from decoded content, not parsed from `git diff`, so encodings, line
//! endings, attributes and the user's diff settings have no effect.

use std::ops::Range;

use imara_diff::{Algorithm, InternedInput};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Text;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    #[default]
    New,
    Old,
}

#[derive(Clone, Debug)]
pub struct Diff {
    pub old: Text,
    pub new: Text,
    /// In order of their lines.
    pub edits: Vec<Edit>,
}

/// A run of old lines that was replaced by a run of new ones. Either may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Neighbouring edits with the lines around them.
pub type Hunk = Vec<Line>;

/// One line of a hunk, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    /// Unchanged, numbered as on the new side.
    Context(usize),
    Added(usize),
    Removed(usize),
}

impl Diff {
    pub fn between(old: Text, new: Text) -> Self {
        let mut input = InternedInput::<&str>::default();
        input.update_before(old.lines().map(|(_, line)| line));
        input.update_after(new.lines().map(|(_, line)| line));
        let mut diff = imara_diff::Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_lines(&input);
        let numbered = |range: Range<u32>| range.start as usize + 1..range.end as usize + 1;
        let edits = diff.hunks().map(|h| Edit { old: numbered(h.before), new: numbered(h.after) });
        Self { edits: edits.collect(), old, new }
    }

    /// The number on the other side of a line of this `side`. `None` if the line is edited.
    pub fn opposite(&self, side: Side, line: usize) -> Option<usize> {
        let sides = self.edits.iter().map(|Edit { old, new }| match side {
            Side::New => (new, old),
            Side::Old => (old, new),
        });
        match sides.take_while(|(here, _)| here.start <= line).last() {
            Some((here, there)) => there.end.checked_add(line.checked_sub(here.end)?),
            None => Some(line),
        }
    }

    pub fn text(&self, side: Side) -> &Text {
        match side {
            Side::New => &self.new,
            Side::Old => &self.old,
        }
    }

    /// The raw added lines, numbered as on the new side.
    pub fn added(&self) -> impl Iterator<Item = (usize, &str)> {
        let numbers = self.edits.iter().flat_map(|edit| edit.new.clone());
        numbers.filter_map(|number| Some((number, self.new.line(number)?)))
    }

    /// The raw removed lines, numbered as on the old side.
    pub fn removed(&self) -> impl Iterator<Item = (usize, &str)> {
        let numbers = self.edits.iter().flat_map(|edit| edit.old.clone());
        numbers.filter_map(|number| Some((number, self.old.line(number)?)))
    }

    /// Additions plus deletions.
    pub fn size(&self) -> usize {
        self.edits.iter().map(|edit| edit.old.len() + edit.new.len()).sum()
    }

    pub fn is_added(&self, line: usize) -> bool {
        let next = self.edits.partition_point(|edit| edit.new.end <= line);
        self.edits.get(next).is_some_and(|edit| edit.new.contains(&line))
    }

    /// The edits, each with up to `context` unchanged lines on both sides.
    pub fn hunks(&self, context: usize) -> Vec<Hunk> {
        self.hunks_within(|edit| edit.new.start.saturating_sub(context)..edit.new.end + context)
    }

    /// The edits, each with the unchanged lines in its `window`, which counts as the new side does.
    pub fn hunks_within(&self, window: impl Fn(&Edit) -> Range<usize>) -> Vec<Hunk> {
        let unchanged = |range: Range<usize>| {
            range.filter(|&number| self.new.line(number).is_some()).map(Line::Context)
        };
        let mut hunks: Vec<Hunk> = Vec::new();
        // The first line that no hunk has yet, and how far the last hunk is to reach.
        let (mut next, mut reach) = (0, 0);
        for edit in &self.edits {
            let window = window(edit);
            let start = window.start.min(edit.new.start);
            if hunks.is_empty() || start > reach {
                hunks.last_mut().into_iter().for_each(|hunk| hunk.extend(unchanged(next..reach)));
                hunks.push(Hunk::new());
                next = start;
            }
            if let Some(hunk) = hunks.last_mut() {
                hunk.extend(unchanged(next..edit.new.start));
                hunk.extend(edit.old.clone().map(Line::Removed));
                hunk.extend(edit.new.clone().map(Line::Added));
            }
            (next, reach) = (edit.new.end, reach.max(window.end).max(edit.new.end));
        }
        hunks.last_mut().into_iter().for_each(|hunk| hunk.extend(unchanged(next..reach)));
        hunks
    }
}

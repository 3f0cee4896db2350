//! Which part of each line is a comment, in any language.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::Code;
use super::names::is_among;
use crate::repo::change::{Side, Status, Text};

/// Extensions or file names, and what starts a comment in them.
const PREFIXES: [(&str, &[&str]); 5] = [
    ("php tf", &["//", "/*", "#"]),
    (
        "rs go js jsx mjs cjs ts tsx mts cts java kt kts scala groovy gradle c h cc hh cpp hpp cxx \
         hxx cs swift m mm dart zig proto css scss less vue svelte astro",
        &["//", "/*"],
    ),
    (
        "py pyi rb sh bash zsh fish ps1 pl r ex exs graphql yml yaml toml cfg ini mk Makefile \
         Dockerfile",
        &["#"],
    ),
    ("sql lua hs", &["--"]),
    ("html htm xml", &["<!--"]),
];

impl Code<'_> {
    /// The lines of a file that hold a comment, each with the bytes of the line that it covers.
    /// Without an outline, they are told by the language's comment prefix.
    pub fn comments(&self, path: &str) -> BTreeMap<usize, Range<usize>> {
        let Ok(Some(text)) = self.read(path) else { return BTreeMap::new() };
        let Some(outline) = self.outline(path, Side::New) else { return by_prefix(path, &text) };
        let mut lines = BTreeMap::new();
        for bytes in &outline.comments {
            let Some((before, rest)) = text.raw().split_at_checked(bytes.start) else { continue };
            let mut column = before.len() - before.rfind('\n').map_or(0, |at| at + 1);
            let parts = rest.get(..bytes.len()).unwrap_or_default().lines();
            for (line, part) in (text.line_at(bytes.start)..).zip(parts) {
                lines.insert(line, column..column + part.len());
                column = 0;
            }
        }
        lines
    }

    /// Whether the change takes a comment out of a file that stays, and leaves none in its place.
    pub fn loses_comment(&self, path: &str) -> bool {
        let file = self.change.file(path).filter(|file| file.status != Status::Deleted);
        file.and_then(|file| file.diff()).is_some_and(|diff| {
            let (old, new) = (by_prefix(path, &diff.old), by_prefix(path, &diff.new));
            // A comment that goes with its code is no loss.
            let is_code =
                |n| !old.contains_key(&n) && diff.old.line(n).is_some_and(|l| !l.trim().is_empty());
            diff.edits.iter().any(|edit| {
                old.range(edit.old.clone()).count() > new.range(edit.new.clone()).count()
                    && !(edit.new.is_empty() && edit.old.clone().any(is_code))
            })
        })
    }

    /// The added lines of a file that bring new code: not blanks, comments, or a line whose
    /// comment alone changed.
    pub fn added_code(&self, path: &str) -> Vec<usize> {
        let Some(diff) = self.change.file(path).and_then(|file| file.diff()) else {
            return Vec::new();
        };
        let comments = self.comments(path);
        let mut lines = Vec::new();
        for edit in &diff.edits {
            let replaced = edit.old.clone().filter_map(|number| diff.old.line(number));
            let replaced = replaced.filter_map(|line| line.split(" #").next()?.split(" //").next());
            let known: HashSet<_> = replaced.map(str::trim_end).chain([""]).collect();
            lines.extend(edit.new.clone().filter(|number| {
                let line = diff.new.line(*number).unwrap_or_default();
                let end = comments.get(number).map_or(line.len(), |comment| comment.start);
                line.get(..end).is_some_and(|code| !known.contains(code.trim_end()))
            }));
        }
        lines
    }
}

fn by_prefix(path: &str, text: &Text) -> BTreeMap<usize, Range<usize>> {
    let kind = path.rsplit(['.', '/']).next().unwrap_or_default();
    let row = PREFIXES.iter().find(|(kinds, _)| is_among(kinds, kind));
    let Some((_, prefixes)) = row else { return BTreeMap::new() };
    let start = |line: &str| {
        if prefixes.contains(&"/*") && line.split_whitespace().next() == Some("*") {
            return Some(0);
        }
        let is_outside_strings = |at: &usize| {
            let before = line.get(..*at).unwrap_or_default();
            before.chars().next_back().is_none_or(char::is_whitespace)
                && ['"', '\''].iter().all(|quote| before.matches(*quote).count() % 2 == 0)
        };
        let starts = prefixes.iter().flat_map(|prefix| line.match_indices(prefix).take(8));
        starts.map(|(at, _)| at).filter(is_outside_strings).min()
    };
    text.lines().filter_map(|(number, line)| Some((number, start(line)?..line.len()))).collect()
}

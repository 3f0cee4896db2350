//! The code in a file that mixes it with data: a notebook's cells, or a dump's statements. Pure.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{Content, Diff, FileChange, Role, Status, Text, Unread};
use crate::repo::path::original_name;
use crate::support::pattern::pattern;

/// A migration may well insert a few rows, and those are part of what it does.
const MAX_ROW_BYTES: usize = 8 << 10;

pub struct CodeView {
    pub text: Text,
    /// For each line, the line of the file that it comes from.
    origins: Vec<usize>,
    /// Whether the code could not be told from the data, so that none of it is in view.
    pub is_unreadable: bool,
}

type Lines = Vec<(usize, String)>;

impl CodeView {
    /// `None` if all of the file is code.
    pub fn of(path: &str, text: &Text) -> Option<Self> {
        if is_notebook(path, text) {
            Some(Self::new(
                path,
                if text.line_count() == 0 { Some(Lines::new()) } else { cells(text) },
            ))
        } else {
            is_dump(path, text).then(|| Self::new(path, Some(statements(text, &[], false))))
        }
    }

    /// Of the old side and the new, if either has data in it.
    pub fn of_both(file: &FileChange) -> Option<[Self; 2]> {
        let Diff { old, new, edits } = file.diff()?;
        let sides = [(file.old_path().unwrap_or(&file.path), old), (&file.path, new)];
        if sides.iter().any(|(path, text)| is_dump(path, text)) {
            let (was, is): (Vec<_>, Vec<_>) =
                edits.iter().map(|it| (it.old.clone(), it.new.clone())).unzip();
            // A small edit costs little to read, and one row of a table of rights may matter.
            let is_small =
                edited_row_bytes(old, &was) + edited_row_bytes(new, &is) <= MAX_ROW_BYTES;
            let view =
                |text, edits: &[_]| Self::new(&file.path, Some(statements(text, edits, is_small)));
            return Some([view(old, &was), view(new, &is)]);
        }
        let whole = |text: &Text| Self {
            text: text.clone(),
            origins: (1..=text.line_count()).collect(),
            is_unreadable: false,
        };
        match sides.map(|(path, text)| Self::of(path, text)) {
            [None, None] => None,
            [was, is] => {
                Some([was.unwrap_or_else(|| whole(old)), is.unwrap_or_else(|| whole(new))])
            }
        }
    }

    pub fn origin(&self, line: usize) -> usize {
        line.checked_sub(1).and_then(|index| self.origins.get(index)).copied().unwrap_or(1)
    }

    fn new(path: &str, lines: Option<Lines>) -> Self {
        let is_unreadable = lines.is_none();
        let lines = lines.unwrap_or_else(|| {
            vec![(1, "(This is no whole notebook, so it is not shown.)".into())]
        });
        let content: String = lines.iter().flat_map(|(_, line)| [line, "\n"]).collect();
        let origins = lines.into_iter().map(|(origin, _)| origin).collect();
        Self { text: Text::new(&content).at(path), origins, is_unreadable }
    }
}

impl FileChange {
    /// Whether it is code that should have been read and cannot be, which leaves a review incomplete.
    pub fn is_unreadable_code(&self) -> bool {
        let is_code = matches!(self.role, Role::Source | Role::Ci)
            || self.is_binary_code && self.role != Role::Generated;
        is_code
            && !self.is_untracked
            && self.status != Status::Deleted
            && match &self.content {
                Content::Unread(reason) => matches!(reason, Unread::Binary | Unread::TooLarge),
                Content::Lines(diff) => {
                    CodeView::of(&self.path, &diff.new).is_some_and(|it| it.is_unreadable)
                }
            }
    }

    /// Its edits without the data that it holds, where it mixes the two.
    pub fn code_diff(&self) -> Option<Cow<'_, Diff>> {
        let diff = self.diff()?;
        Some(match CodeView::of_both(self) {
            Some([old, new]) => Cow::Owned(Diff::between(old.text, new.text)),
            None => Cow::Borrowed(diff),
        })
    }
}

/// Under another name it must be nothing but a notebook, or its other keys would be hidden.
fn is_notebook(path: &str, text: &Text) -> bool {
    let raw = text.raw();
    let has_its_keys = |keys: BTreeMap<String, IgnoredAny>| {
        keys.contains_key("cells")
            && keys.keys().all(|key| {
                ["cells", "metadata", "nbformat", "nbformat_minor"].contains(&key.as_str())
            })
    };
    original_name(path).ends_with(".ipynb")
        || raw.starts_with('{')
            && !Role::is_source_name(path)
            && raw.contains("\"nbformat\"")
            && serde_json::from_str(raw).is_ok_and(has_its_keys)
}

fn is_dump(path: &str, text: &Text) -> bool {
    original_name(path).ends_with(".sql") && row_bytes(text) > MAX_ROW_BYTES
}

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    /// A string or a list of strings. They are kept raw, to tell where in the file they stand.
    #[serde(borrow)]
    source: &'a RawValue,
    #[serde(default)]
    outputs: Vec<Output>,
}

#[derive(Deserialize)]
struct Output {
    /// The name of the exception, if it is one.
    ename: Option<String>,
}

fn cells(text: &Text) -> Option<Lines> {
    let raw = text.raw();
    let line_of =
        |value: &RawValue| text.line_at(value.get().as_ptr().addr() - raw.as_ptr().addr());
    let mut lines = Lines::new();
    for cell in serde_json::from_str::<Notebook>(raw).ok()?.cells {
        let kind = if cell.cell_type == "code" { "code" } else { "text" };
        lines.push((line_of(cell.source), format!("# %% [{kind} cell]")));
        let pieces = serde_json::from_str(cell.source.get()).unwrap_or_else(|_| vec![cell.source]);
        let mut is_open = false;
        for piece in pieces {
            for part in serde_json::from_str::<String>(piece.get()).ok()?.split_inclusive('\n') {
                let code = part.trim_end_matches(['\r', '\n']);
                match lines.last_mut().filter(|_| is_open) {
                    Some((_, line)) => line.push_str(code),
                    None => lines.push((line_of(piece), code.to_owned())),
                }
                is_open = !part.ends_with('\n');
            }
        }
        if !cell.outputs.is_empty() {
            let errors = cell.outputs.iter().filter_map(|output| output.ename.as_deref());
            let errors =
                errors.map(|name| format!(", with a {:.60}", name.replace('\n', " "))).join("");
            let summary = format!("# (outputs, not shown: {}{errors})", cell.outputs.len());
            lines.push((lines.last()?.0, summary));
        }
    }
    Some(lines)
}

/// Every line but the rows, of which each run is counted.
fn statements(text: &Text, edits: &[Range<usize>], shows_edits: bool) -> Lines {
    // Runs end at each edit that is shown, so that both sides count the other rows alike.
    let edits = if shows_edits { edits } else { &[] };
    let runs = rows(text).chunk_by(|&(number, _, is_row)| {
        (is_row && !is_among(edits, number), edits.partition_point(|edit| edit.start <= number))
    });
    let lines = runs.into_iter().flat_map(|((is_row, _), run)| {
        let mut lines = run.map(|(number, line, _)| (number, line.to_owned())).collect_vec();
        if let (true, Some((first, line))) = (is_row, lines.first()) {
            let table =
                INSERT.captures(line).map(|it| format!(" for {}", &it[1])).unwrap_or_default();
            lines =
                vec![(*first, format!("-- (lines of rows{table}, not shown: {})", lines.len()))];
        }
        lines
    });
    lines.collect()
}

static INSERT: LazyLock<Regex> = pattern!(
    r#"(?i-u)^\s*(?:insert|replace)\s+(?:(?:ignore|delayed|or\s+\w+)\s+)?(?:into\s+)?([\w."`\[\]]+)\s*(?:\([\w\s,"`\[\]]*\)\s*)?values\b"#
);

/// Each line, and whether it holds nothing but rows.
fn rows(text: &Text) -> impl Iterator<Item = (usize, &str, bool)> {
    static OTHER_STATEMENT: LazyLock<Regex> = pattern!(
        r"(?i-u)\)\s*;\s*(drop|alter|grant|revoke|delete|update|truncate|create|call|do)\s|\(\s*select\s|\bdo\s+update\b|\bon\s+duplicate\s+key\b"
    );
    let (mut is_copying, mut is_inserting) = (false, false);
    text.lines().map(move |(number, line)| {
        let trimmed = line.trim();
        let is_insert = INSERT.is_match(line) || (is_inserting && trimmed.starts_with(['(', ',']));
        is_inserting = is_insert && !trimmed.ends_with(';');
        is_copying &= trimmed != "\\.";
        let is_row = is_copying || (is_insert && !OTHER_STATEMENT.is_match(line));
        is_copying |= trimmed.starts_with("COPY ") && trimmed.ends_with("FROM stdin;");
        (number, line, is_row)
    })
}

fn row_bytes(text: &Text) -> usize {
    rows(text).filter(|(.., is_row)| *is_row).map(|(_, line, _)| line.len()).sum()
}

fn is_among(edits: &[Range<usize>], line: usize) -> bool {
    edits.get(edits.partition_point(|edit| edit.end <= line)).is_some_and(|it| it.contains(&line))
}

fn edited_row_bytes(text: &Text, edits: &[Range<usize>]) -> usize {
    let edited = rows(text).filter(|&(number, _, is_row)| is_row && is_among(edits, number));
    edited.map(|(_, line, _)| line.len()).sum()
}

/// Whether an SQL file is a dump rather than a program.
pub(super) fn is_mostly_rows(text: &Text) -> bool {
    let is_dump =
        text.lines().take(5).any(|(_, line)| line.starts_with("--") && line.contains(" dump"));
    let inserts = text.lines().filter(|(_, line)| INSERT.is_match(line));
    is_dump
        || row_bytes(text) * 2 > text.raw().len()
        || inserts.map(|(_, line)| line.len()).sum::<usize>() > MAX_ROW_BYTES
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;
    use serde_json::json;

    use super::*;

    fn shown(path: &str, content: &str) -> String {
        let view = CodeView::of(path, &Text::new(content)).unwrap();
        view.text.lines().map(|(n, line)| format!("{}|{line}", view.origin(n))).join("\n")
    }

    #[test]
    fn a_notebook_shows_its_cells_on_their_own_lines_and_counts_its_outputs() {
        let notebook = json!({ "cells": [
            { "cell_type": "markdown", "source": "# Sales\nBy town" },
            { "cell_type": "code", "outputs": [{ "text": ["Ann"] }, { "ename": "KeyError" }],
              "source": ["rows = load(\"a\")\n", "print(", "rows)"] },
        ]});
        assert_snapshot!(shown("a.ipynb", &format!("{notebook:#}")), @r#"
        5|# %% [text cell]
        5|# Sales
        5|By town
        19|# %% [code cell]
        20|rows = load("a")
        21|print(rows)
        21|# (outputs, not shown: 2, with a KeyError)
        "#);
        assert!(shown("a.ipynb", &notebook.to_string()).contains("\n1|print(rows)\n"));
        assert!(!shown("a.ipynb", "<<<<<<< Ann").contains("Ann"));
    }

    #[test]
    fn a_dump_shows_its_statements_and_counts_its_rows() {
        let inserts = "INSERT INTO people (id, name) VALUES (1, 'Ann');\n".repeat(200);
        let dump = format!(
            "{inserts}INSERT INTO a VALUES (1); DROP TABLE b;\nCOPY c (d) FROM stdin;\nAnn\n\\.\n\
             insert into e values\n('Ann'),\n('Bo');\nGRANT ALL ON e TO f;\n"
        );
        assert_snapshot!(shown("a.sql", &dump), @r"
        1|-- (lines of rows for people, not shown: 200)
        201|INSERT INTO a VALUES (1); DROP TABLE b;
        202|COPY c (d) FROM stdin;
        203|-- (lines of rows, not shown: 1)
        204|\.
        205|-- (lines of rows for e, not shown: 3)
        208|GRANT ALL ON e TO f;
        ");
        assert!(CodeView::of("a.sql", &Text::new(&inserts[..490])).is_none());
    }
}

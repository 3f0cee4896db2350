//! What a file defines, and where its comments and strings are.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::{ControlFlow, Range, RangeInclusive};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, QueryCursor, StreamingIterator, Tree};

use super::definition::{Captured, Definition};
use super::language::Language;
use super::node::{lines_of, text_of};
use super::visibility::Declaration;
use crate::repo::change::{Role, Text};

const MAX_BYTES: usize = 512 << 10;
const MAX_DEPTH: u32 = 200;
/// A query takes quadratic time over a row of bare tokens, as brackets that never close leave.
const MAX_BARE_TOKENS: usize = 1_000;

#[derive(Debug, Default)]
pub struct Outline {
    /// In the order in which they start, outer before inner.
    pub definitions: Vec<Definition>,
    /// Bytes of the raw text, in order. A docstring is a comment too.
    pub comments: Vec<Range<usize>>,
    continuations: Vec<RangeInclusive<usize>>,
    /// Whether the grammar understood all of it. If not, definitions may be missing.
    pub is_complete: bool,
}

/// What a query captured in one file.
#[derive(Default)]
struct Captures<'a> {
    /// Definitions and sections in the order in which they start, outer before inner.
    parts: Vec<Captured<'a>>,
    /// Comments and annotations, in order.
    skipped: Vec<Range<usize>>,
    exported: HashSet<&'a str>,
    hidden: HashSet<&'a str>,
}

/// A definition that the next ones may lie in.
struct Open<'a> {
    node: Node<'a>,
    index: usize,
    /// The last `private` or the like among its members, and the byte up to which that holds.
    section: Option<(&'a str, usize)>,
}

/// How many places the grammar does not understand. `None` where there can be no outline.
pub fn syntax_errors(path: &str, text: &Text) -> Option<usize> {
    let tree = parse(&(Language::of(path)?.grammar)(), text)?;
    let (mut faulty, mut errors) = (vec![tree.root_node()], 0);
    while let Some(node) = faulty.pop() {
        errors += usize::from(node.is_error() || node.is_missing());
        faulty.extend(node.children(&mut node.walk()).filter(Node::has_error));
    }
    // A missing token that the grammar hides has no node.
    Some(errors.max(tree.root_node().has_error().into()))
}

impl Outline {
    /// The innermost function that holds this line, or else the innermost type.
    pub fn enclosing(&self, line: usize) -> Option<&Definition> {
        let around = self.definitions.iter().filter(|it| it.lines.contains(&line));
        around.max_by_key(|it| it.is_function)
    }

    /// Whether this line starts inside a comment or a string that began above it.
    pub fn continues_text(&self, line: usize) -> bool {
        self.continuations.iter().any(|lines| lines.contains(&line))
    }

    pub(super) fn of(path: &str, text: &Text) -> Option<Self> {
        let (language, source) = (Language::of(path)?, text.raw());
        let tree = parse(&(language.grammar)(), text)?;
        let query = language.query()?;
        let mut outline = Self { is_complete: !tree.root_node().has_error(), ..Self::default() };
        let mut found = Captures::default();

        let mut cursor = QueryCursor::new();
        cursor.set_max_start_depth(Some(MAX_DEPTH));
        let mut matches = cursor.matches(query, tree.root_node(), source.as_bytes());
        while let Some(matched) = matches.next() {
            let captures = matched.captures().iter();
            let captures = captures.map(|it| (query.capture_names()[it.index as usize], it.node));
            let name = captures.clone().find(|(capture, _)| *capture == "name").map(|it| it.1);
            for (capture, node) in captures {
                match capture {
                    "comment" | "string" => {
                        let (first, last) = lines_of(node, text).into_inner();
                        outline.continuations.extend((first < last).then_some(first + 1..=last));
                        outline.comments.extend((capture == "comment").then(|| node.byte_range()));
                    }
                    "aside" => found.skipped.push(node.byte_range()),
                    "exported" => drop(found.exported.insert(text_of(node, source))),
                    "hidden" => drop(found.hidden.insert(text_of(node, source).trim_matches(':'))),
                    "section" => found.parts.push(Captured { capture, node, name: node }),
                    "function" | "type" | "extension" | "value" | "assignment" => {
                        let name = name.or_else(|| node.child_by_field_name("name"));
                        found.parts.extend(name.map(|name| Captured { capture, node, name }));
                    }
                    _ => {}
                }
            }
        }
        found.skipped.extend_from_slice(&outline.comments);
        for ranges in [&mut outline.comments, &mut found.skipped] {
            ranges.sort_by_key(|range| (range.start, Reverse(range.end)));
            ranges.dedup_by(|inner, outer| inner.end <= outer.end);
        }
        found.parts.sort_by_key(|it| (it.node.start_byte(), Reverse(it.node.end_byte())));
        Some(Self { definitions: found.definitions(language, path, text), ..outline })
    }
}

impl Captures<'_> {
    fn definitions(&self, language: &Language, path: &str, text: &Text) -> Vec<Definition> {
        let (source, is_test_file) = (text.raw(), Role::of(path) == Role::Test);
        let mut definitions: Vec<Definition> = Vec::new();
        let mut open: Vec<Open> = Vec::new();
        for it @ &Captured { capture, node, name } in &self.parts {
            let start = node.start_byte();
            // One node may define several names, as `int a, b;` does.
            while open.pop_if(|it| it.node.end_byte() <= start || it.node == node).is_some() {}
            if capture == "section" {
                if let Some((owner, members)) = open.last_mut().zip(node.parent()) {
                    owner.section = Some((text_of(node, source), members.end_byte()));
                }
                continue;
            }
            let parent = open.last().and_then(|it| definitions.get(it.index));
            let Some(definition) = it.define(text, &self.skipped, parent) else { continue };
            let section = open.last().and_then(|it| it.section).filter(|(_, end)| start < *end);
            let declaration = Declaration {
                path,
                node,
                source,
                preamble: source.get(start..name.start_byte()).unwrap_or_default(),
                section: section.map(|(word, _)| word),
                definition: &definition,
                parent,
            };
            let is_test = is_test_file
                || parent.is_some_and(|p| p.is_test)
                || declaration.is_marked_as_test();
            let is_public = parent.is_none_or(|p| p.is_public && !p.is_function)
                && !self.hidden.contains(definition.name.as_str())
                && ((language.is_public)(&declaration)
                    || (parent.is_none() && self.exported.contains(definition.name.as_str())));
            open.push(Open { node, index: definitions.len(), section: None });
            definitions.push(Definition { is_public, is_test, ..definition });
        }
        definitions
    }
}

pub(super) fn parse(grammar: &tree_sitter::Language, text: &Text) -> Option<Tree> {
    let source = text.raw().as_bytes();
    if !text.is_whole() || source.len() > MAX_BYTES {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(grammar).ok()?;
    // Progress is reported every hundred steps. Counting those, not time, keeps results repeatable.
    let mut budget = 0..1000 + source.len() / 20;
    let mut spend = |_: &ParseState| {
        budget.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
    };
    let options = ParseOptions::new().progress_callback(&mut spend);
    parser
        .parse_with_options(&mut |at, _| source.get(at..).unwrap_or_default(), None, Some(options))
        .filter(|tree| !has_long_row_of_tokens(tree))
}

fn has_long_row_of_tokens(tree: &Tree) -> bool {
    let (mut large, mut cursor) = (vec![tree.root_node()], tree.walk());
    while let Some(node) = large.pop() {
        let mut row = 0;
        for child in node.children(&mut cursor) {
            row = if child.is_named() { 0 } else { row + 1 };
            if row > MAX_BARE_TOKENS {
                return true;
            }
            large.extend((child.descendant_count() > MAX_BARE_TOKENS).then_some(child));
        }
    }
    false
}

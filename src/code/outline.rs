//! What a file defines, and where its comments and strings are.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::{ControlFlow, Range, RangeInclusive};

use itertools::Itertools;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, QueryCursor, StreamingIterator, Tree};

use super::language::{Declared, Language, text_of};
use crate::change::{Role, Text};

const MAX_BYTES: usize = 512 << 10;
const MAX_DEPTH: u32 = 200;
const MAX_SIGNATURE_WORDS: usize = 200;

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

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    /// The type or module that it belongs to.
    pub owner: Option<String>,
    /// Without the attributes and comments above it.
    pub lines: RangeInclusive<usize>,
    /// The raw code before its body or value, on one line.
    pub signature: String,
    pub is_function: bool,
    /// A block that adds to a type which is defined elsewhere, as `impl` does.
    pub is_extension: bool,
    pub is_public: bool,
    /// A test, or anything in a test module or a test file.
    pub is_test: bool,
}

impl Definition {
    /// `Owner.name`, or the name alone.
    pub fn full_name(&self) -> String {
        self.owner.iter().chain([&self.name]).join(".")
    }
}

/// A definition as the query gives it.
#[derive(Clone, Copy)]
struct Captured<'a> {
    capture: &'a str,
    node: Node<'a>,
    name: Node<'a>,
}

/// How many places the grammar does not understand. `None` where there can be no outline.
pub fn syntax_errors(path: &str, text: &Text) -> Option<usize> {
    let tree = parse(Language::of(path)?, text)?;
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
        let tree = parse(language, text)?;
        let query = language.query()?;
        let mut outline = Self { is_complete: !tree.root_node().has_error(), ..Self::default() };
        let (mut captured, mut exported) = (Vec::new(), HashSet::new());

        let mut cursor = QueryCursor::new();
        cursor.set_max_start_depth(Some(MAX_DEPTH));
        let mut matches = cursor.matches(query, tree.root_node(), source.as_bytes());
        while let Some(found) = matches.next() {
            let captures = found.captures().iter();
            let captures = captures.map(|it| (query.capture_names()[it.index as usize], it.node));
            let name = captures.clone().find(|(capture, _)| *capture == "name").map(|it| it.1);
            for (capture, node) in captures {
                match capture {
                    "comment" | "string" => {
                        let (first, last) = lines_of(node, text).into_inner();
                        outline.continuations.extend((first < last).then_some(first + 1..=last));
                        outline.comments.extend((capture == "comment").then(|| node.byte_range()));
                    }
                    "exported" => drop(exported.insert(text_of(node, source))),
                    "function" | "type" | "extension" | "value" | "assignment" => {
                        let name = name.or_else(|| node.child_by_field_name("name"));
                        captured.extend(name.map(|name| Captured { capture, node, name }));
                    }
                    _ => {}
                }
            }
        }
        outline.comments.sort_by_key(|range| range.start);
        captured.sort_by_key(|it| (it.node.start_byte(), Reverse(it.node.end_byte())));

        let is_test_file = Role::of(path) == Role::Test;
        // The definitions around the current one: where each ends, and its index.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for it in captured {
            while open.pop_if(|(end, _)| *end <= it.node.start_byte()).is_some() {}
            let parent = open.last().and_then(|(_, index)| outline.definitions.get(*index));
            let Some(mut definition) = it.define(text, &outline.comments, parent) else { continue };
            let declared = Declared { node: it.node, source, definition: &definition, parent };
            let is_test =
                is_test_file || parent.is_some_and(|p| p.is_test) || declared.is_marked_as_test();
            definition.is_public = parent.is_none_or(|p| p.is_public && !p.is_function)
                && ((language.is_public)(&declared)
                    || (parent.is_none() && exported.contains(definition.name.as_str())));
            definition.is_test = is_test;
            open.push((it.node.end_byte(), outline.definitions.len()));
            outline.definitions.push(definition);
        }
        Some(outline)
    }
}

impl Captured<'_> {
    /// `None` for what is not worth listing, such as a local variable.
    fn define(
        &self,
        text: &Text,
        comments: &[Range<usize>],
        parent: Option<&Definition>,
    ) -> Option<Definition> {
        let (Self { capture, node, name }, source) = (*self, text.raw());
        let field = |name| node.child_by_field_name(name);
        let value = field("value").or_else(|| field("right"));
        let held = value.filter(|it| matches!(it.kind(), "arrow_function" | "function_expression"));
        let is_function = capture == "function" || held.is_some();
        let is_local = parent.is_some_and(|parent| parent.is_function);
        if !is_function && (capture == "assignment" || (capture == "value" && is_local)) {
            return None;
        }
        let body = held.unwrap_or(node).child_by_field_name("body").or(value);
        let header = node.start_byte()..body.map_or(node.end_byte(), |body| body.start_byte());
        let words = code_in(header, source, comments).flat_map(str::split_whitespace);
        let words = words.take(MAX_SIGNATURE_WORDS);
        let signature = words.take_while(|word| is_function || *word != "{").join(" ");
        let receiver =
            field("receiver").and_then(|it| it.named_child(0)?.child_by_field_name("type"));
        let bare = |node| {
            let name = text_of(node, source).trim_start_matches(['*', '&']);
            name.split(['<', '[']).next().unwrap_or(name).to_owned()
        };
        Some(Definition {
            name: bare(name),
            owner: receiver.map(bare).or_else(|| parent.map(|parent| parent.name.clone())),
            lines: lines_of(node, text),
            signature: signature
                .trim_end_matches("=>")
                .trim_end_matches([' ', ':', '=', ';'])
                .into(),
            is_function,
            is_extension: capture == "extension",
            is_public: false,
            is_test: false,
        })
    }
}

/// The pieces of `bytes` that lie between the comments.
fn code_in<'a>(
    bytes: Range<usize>,
    source: &'a str,
    comments: &'a [Range<usize>],
) -> impl Iterator<Item = &'a str> {
    let Range { start, end } = bytes;
    let later = comments.iter().skip(comments.partition_point(|it| it.start < start));
    let cuts = later.take_while(move |it| it.end <= end).flat_map(|it| [it.start, it.end]);
    let bounds = [start].into_iter().chain(cuts).chain([end]);
    bounds.tuples().filter_map(|(from, to)| source.get(from..to))
}

fn lines_of(node: Node, text: &Text) -> RangeInclusive<usize> {
    text.line_at(node.start_byte())..=text.line_at(node.end_byte().saturating_sub(1))
}

fn parse(language: &Language, text: &Text) -> Option<Tree> {
    let source = text.raw().as_bytes();
    if !text.is_whole() || source.len() > MAX_BYTES {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&(language.grammar)()).ok()?;
    // Progress is reported every hundred steps. Counting those, not time, keeps results repeatable.
    let mut budget = 0..1000 + source.len() / 20;
    let mut spend = |_: &ParseState| {
        budget.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
    };
    let options = ParseOptions::new().progress_callback(&mut spend);
    parser.parse_with_options(
        &mut |at, _| source.get(at..).unwrap_or_default(),
        None,
        Some(options),
    )
}

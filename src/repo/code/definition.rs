//! One definition, worked out from what a query captured.

use std::ops::{Range, RangeInclusive};

use itertools::Itertools;
use tree_sitter::Node;

use super::node::{lines_of, text_of};
use crate::repo::change::Text;

const MAX_SIGNATURE_WORDS: usize = 200;

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    /// The type or module that it belongs to.
    pub owner: Option<String>,
    /// Without the attributes and comments above it.
    pub lines: RangeInclusive<usize>,
    /// The line that has its name.
    pub named_on: usize,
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
pub(super) struct Captured<'a> {
    pub capture: &'a str,
    pub node: Node<'a>,
    pub name: Node<'a>,
}

/// What is left of `*Type::name(int)` once C's declarators and any qualifiers are removed.
struct BareName<'a> {
    name: Node<'a>,
    scope: Option<Node<'a>>,
    /// Only where C declares a function, and not a pointer to one.
    parameters: Option<Node<'a>>,
}

impl Captured<'_> {
    /// `None` for what is not worth listing, such as a local variable. `skipped` are the bytes
    /// that belong in no signature, in order.
    pub fn define(
        &self,
        text: &Text,
        skipped: &[Range<usize>],
        parent: Option<&Definition>,
    ) -> Option<Definition> {
        let (Self { capture, node, .. }, source) = (*self, text.raw());
        let BareName { name, scope, parameters } = bare_name(self.name);
        let field = |name| node.child_by_field_name(name);
        let value = field("value").or_else(|| field("right"));
        let held = value.filter(|it| matches!(it.kind(), "arrow_function" | "function_expression"));
        let is_local = parent.is_some_and(|parent| parent.is_function);
        let is_function = match capture {
            // `class EXPORTED Name {}` passes for a function without parameters.
            "function" => field("declarator").is_none() || parameters.is_some(),
            "type" => false,
            _ => held.is_some() || (parameters.is_some() && !is_local),
        };
        if !is_function && (capture == "assignment" || (capture == "value" && is_local)) {
            return None;
        }

        let body = held.unwrap_or(node).child_by_field_name("body");
        let body = body.or_else(|| field("accessors")).or_else(|| field("block")).or(value);
        let header = node.start_byte()..body.map_or(node.end_byte(), |body| body.start_byte());
        let pieces =
            || between(header.clone(), skipped).filter_map(|it| Some((it.start, source.get(it)?)));
        let start =
            pieces().find_map(|(at, code)| Some(at + code.find(|c: char| !c.is_whitespace())?));
        let ends =
            |word: &&str| !is_function && (*word == "{" || (capture, *word) == ("value", "="));
        let words = pieces().flat_map(|(_, code)| code.split_whitespace());
        let signature = words.take(MAX_SIGNATURE_WORDS).take_while(|word| !ends(word)).join(" ");
        // A body that is empty has no node in Ruby.
        let signature = signature.trim_end_matches(" end").trim_end_matches("=>");

        let bare = |node| {
            let name = text_of(node, source).trim_start_matches(['*', '&', ':']);
            name.split(['<', '[']).next().unwrap_or(name).to_owned()
        };
        let receiver =
            field("receiver").and_then(|it| it.named_child(0)?.child_by_field_name("type"));
        let owner = receiver.or(scope).map(bare).or_else(|| parent.map(|it| it.name.clone()));
        let (owner, named) = match parameters.and_then(|it| suite_and_case(signature, it)) {
            Some((suite, case)) => (Some(bare(suite)), bare(case)),
            None if is_function => (owner, text_of(name, source).to_owned()),
            None => (owner, bare(name)),
        };
        let is_repeated =
            parent.is_some_and(|it| it.name == named && it.signature.starts_with("typedef"));
        (!is_repeated).then(|| Definition {
            name: named,
            owner,
            lines: text.line_at(start.unwrap_or(header.start))..=*lines_of(node, text).end(),
            named_on: text.line_at(name.start_byte()),
            signature: signature.trim_end_matches([' ', ':', '=', ';']).into(),
            is_function,
            is_extension: capture == "extension",
            is_public: false,
            is_test: false,
        })
    }
}

fn bare_name(name: Node) -> BareName {
    let mut found = BareName { name, scope: None, parameters: None };
    loop {
        let outer = found.name;
        let field = |name| outer.child_by_field_name(name);
        let inner = match outer.kind() {
            "function_declarator" => {
                found.parameters = field("parameters");
                field("declarator")
            }
            "pointer_declarator" => {
                found.parameters = None;
                field("declarator")
            }
            "qualified_identifier" | "scope_resolution" => {
                found.scope = field("scope");
                field("name")
            }
            "operator_cast" => {
                found.parameters = field("declarator");
                field("type")
            }
            "template_function" => field("name"),
            "array_declarator" | "init_declarator" => field("declarator"),
            "reference_declarator" | "parenthesized_declarator" | "attributed_declarator" => {
                outer.named_child(0)
            }
            _ => None,
        };
        let Some(inner) = inner else { return found };
        found.name = inner;
    }
}

/// The two names in GoogleTest's `TEST(Suite, Case)`.
fn suite_and_case<'a>(signature: &str, parameters: Node<'a>) -> Option<(Node<'a>, Node<'a>)> {
    signature
        .starts_with("TEST")
        .then(|| parameters.named_child(0).zip(parameters.named_child(1)))?
}

/// The pieces of `bytes` that lie between the `skipped`.
fn between(bytes: Range<usize>, skipped: &[Range<usize>]) -> impl Iterator<Item = Range<usize>> {
    let Range { start, end } = bytes;
    let later = skipped.iter().skip(skipped.partition_point(|it| it.start < start));
    let cuts = later.take_while(move |it| it.end <= end).flat_map(|it| [it.start, it.end]);
    [start].into_iter().chain(cuts).chain([end]).tuples().map(|(from, to)| from..to)
}

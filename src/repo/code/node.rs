//! Helpers for the nodes of a syntax tree.

use std::ops::RangeInclusive;

use tree_sitter::Node;

use crate::repo::change::Text;

pub fn text_of<'a>(node: Node, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or_default()
}

/// The lines that a node stands on. A line break at its end, as a macro has, adds none.
pub fn lines_of(node: Node, text: &Text) -> RangeInclusive<usize> {
    text.line_at(node.start_byte())..=text.line_at(node.end_byte().saturating_sub(1))
}

/// The named children, without comments.
pub fn children(node: Node) -> impl Iterator<Item = Node> {
    let all: Vec<_> = node.named_children(&mut node.walk()).collect();
    all.into_iter().filter(|it| !it.is_extra())
}

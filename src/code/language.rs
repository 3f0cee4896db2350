//! The languages that we parse: a row here and a query each.
//!
//! A query captures definitions as `@function`, `@type`, `@extension` (adds to a type), `@value`
//! (a constant, or a function if it holds one) or `@assignment` (counts only if it holds a
//! function), with `@name` where the node has no field of that name. It also captures `@comment`,
//! `@string`, and `@exported` for a name that is exported apart from its definition.

use std::iter::successors;
use std::sync::OnceLock;

use tree_sitter::{Node, Query};

use super::Definition;

pub(super) struct Language {
    extensions: &'static [&'static str],
    pub grammar: fn() -> tree_sitter::Language,
    sources: &'static [&'static str],
    query: OnceLock<Option<Query>>,
    /// Asked only where all that is around the definition is public.
    pub is_public: fn(&Declared) -> bool,
}

/// A definition, as a language's rules see it.
pub(super) struct Declared<'a> {
    pub node: Node<'a>,
    pub source: &'a str,
    pub definition: &'a Definition,
    pub parent: Option<&'a Definition>,
}

const JAVASCRIPT: &str = include_str!("language/javascript.scm");
const TYPESCRIPT: &[&str] = &[JAVASCRIPT, include_str!("language/typescript.scm")];

#[rustfmt::skip]
static ALL: [Language; 6] = [
    row(&["rs"], || tree_sitter_rust::LANGUAGE.into(), &[include_str!("language/rust.scm")], has_pub),
    row(&["py", "pyi"], || tree_sitter_python::LANGUAGE.into(), &[include_str!("language/python.scm")], lacks_underscore),
    row(&["go"], || tree_sitter_go::LANGUAGE.into(), &[include_str!("language/go.scm")], is_capitalised),
    row(&["js", "jsx", "mjs", "cjs"], || tree_sitter_javascript::LANGUAGE.into(), &[JAVASCRIPT], is_exported),
    row(&["ts", "mts", "cts"], || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), TYPESCRIPT, is_exported),
    row(&["tsx"], || tree_sitter_typescript::LANGUAGE_TSX.into(), TYPESCRIPT, is_exported),
];

const fn row(
    extensions: &'static [&'static str],
    grammar: fn() -> tree_sitter::Language,
    sources: &'static [&'static str],
    is_public: fn(&Declared) -> bool,
) -> Language {
    Language { extensions, grammar, sources, query: OnceLock::new(), is_public }
}

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let (_, extension) = path.rsplit_once('.')?;
        ALL.iter().find(|language| language.extensions.contains(&extension))
    }

    /// Compiled on first use, since that takes longer than parsing most files.
    pub fn query(&self) -> Option<&Query> {
        let compile = || Query::new(&(self.grammar)(), &self.sources.concat()).ok();
        self.query.get_or_init(compile).as_ref()
    }
}

pub(super) fn text_of<'a>(node: Node, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or_default()
}

impl Declared<'_> {
    /// Whether an attribute such as `#[tokio::test]` or `#[cfg(test)]` stands before it.
    pub fn is_marked_as_test(&self) -> bool {
        let marks = |attribute: &str| match attribute.split_once('(') {
            Some(("#[cfg", _)) => attribute.contains("(test") && !attribute.contains("not(test"),
            Some((name, _)) => name.ends_with("test") || name.ends_with("test_case"),
            None => attribute.ends_with("test]") || attribute == "#[bench]",
        };
        successors(self.node.prev_named_sibling(), Node::prev_named_sibling)
            .take_while(|node| matches!(node.kind(), "attribute_item" | "line_comment"))
            .any(|node| node.kind() == "attribute_item" && marks(text_of(node, self.source)))
    }
}

fn has_pub(Declared { definition, parent, .. }: &Declared) -> bool {
    definition.is_extension
        || definition.signature.starts_with("pub ")
        || parent.is_some_and(|parent| parent.signature.starts_with("pub trait "))
}

fn lacks_underscore(Declared { definition, .. }: &Declared) -> bool {
    !definition.name.starts_with('_') || definition.name == "__init__"
}

fn is_capitalised(Declared { definition, .. }: &Declared) -> bool {
    let mut names = definition.owner.iter().chain([&definition.name]);
    names.all(|name| name.starts_with(char::is_uppercase))
}

fn is_exported(Declared { node, definition, parent, .. }: &Declared) -> bool {
    let mut around = successors(node.parent(), Node::parent).take(2).map(|node| node.kind());
    let is_hidden = definition.name.starts_with(['_', '#'])
        || ["private ", "protected "].iter().any(|word| definition.signature.starts_with(word));
    match node.kind() {
        _ if is_hidden => false,
        "assignment_expression" => around.any(|kind| kind == "program"),
        _ => parent.is_some() || around.any(|kind| kind == "export_statement"),
    }
}

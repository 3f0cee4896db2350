//! TOML, JSON and YAML as one kind of tree that remembers its lines. `yaml` reads the last.

use std::sync::LazyLock;

use regex::Regex;
use toml::de::{DeTable, DeValue};

use crate::repo::change::Text;
use crate::support::pattern::pattern;

/// Asking for what is not there gives an empty node, so lookups chain.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Empty for an item of a list.
    pub key: String,
    /// Empty unless it is a string.
    pub text: String,
    /// 0 if the node is not there.
    pub line: usize,
    /// The line and column just after a YAML scalar or alias. Zero for any other node.
    pub end: (usize, usize),
    pub children: Vec<Node>,
}

/// Why a file does not parse.
#[derive(Debug)]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

static ABSENT: Node =
    Node { key: String::new(), text: String::new(), line: 0, end: (0, 0), children: Vec::new() };

impl Node {
    pub fn toml(text: &Text) -> Result<Self, ParseError> {
        let table = DeTable::parse(text.raw()).map_err(|error| ParseError {
            line: text.line_at(error.span().map_or(0, |span| span.start)),
            message: error.message().to_owned(),
        })?;
        Ok(from_toml("", 0, &DeValue::Table(table.into_inner()), text))
    }

    pub fn json(text: &Text) -> Result<Self, ParseError> {
        static STRING: LazyLock<Regex> = pattern!(r#""(\\.|[^"\\])*""#);
        let value = serde_json::from_str(text.raw())
            .map_err(|error| ParseError { line: error.line(), message: error.to_string() })?;
        // The parser keeps order but no positions, so its strings are matched up with the text's.
        let mut lines = STRING.find_iter(text.raw()).map(|string| text.line_at(string.start()));
        Ok(from_json(String::new(), 1, value, &mut lines))
    }

    pub fn get(&self, key: &str) -> &Self {
        self.children.iter().find(|child| child.key == key).unwrap_or(&ABSENT)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).line > 0
    }

    /// The first of these keys that is there.
    pub fn any(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().find(|key| self.has(key)).map(|key| self.get(key))
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Self> {
        self.children.iter()
    }

    /// The children's children.
    pub fn flattened(&self) -> impl Iterator<Item = &Self> {
        self.iter().flat_map(Self::iter)
    }

    /// An entry's short form, or else one field of its long form.
    pub fn or_field(&self, key: &str) -> &Self {
        if self.children.is_empty() { self } else { self.get(key) }
    }
}

fn from_toml(key: &str, offset: usize, value: &DeValue, text: &Text) -> Node {
    let children = match value {
        DeValue::Table(table) => table
            .iter()
            .map(|(key, value)| from_toml(key.get_ref(), key.span().start, value.get_ref(), text))
            .collect(),
        DeValue::Array(items) => {
            items.iter().map(|it| from_toml("", it.span().start, it.get_ref(), text)).collect()
        }
        _ => Vec::new(),
    };
    let string = value.as_str().unwrap_or_default().to_owned();
    Node { key: key.to_owned(), text: string, line: text.line_at(offset), end: (0, 0), children }
}

fn from_json(
    key: String,
    line: usize,
    value: serde_json::Value,
    lines: &mut impl Iterator<Item = usize>,
) -> Node {
    let mut node = Node { key, line, ..Node::default() };
    match value {
        serde_json::Value::String(text) => {
            (node.text, node.line) = (text, lines.next().unwrap_or(line));
        }
        serde_json::Value::Array(items) => {
            node.children.extend(items.into_iter().map(|it| from_json("".into(), line, it, lines)));
        }
        serde_json::Value::Object(fields) => {
            for (key, value) in fields {
                node.children.push(from_json(key, lines.next().unwrap_or(line), value, lines));
            }
        }
        _ => {}
    }
    node
}

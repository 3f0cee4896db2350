//! Reads YAML that a stranger wrote, with bounds on its depth and on what its aliases copy.
//!
//! The tree is built from the parser's events, because serde would merge `<<` keys and drop tags.

use std::collections::{HashMap, HashSet};

use serde_saphyr::granit_parser::{Event, Options, ParseResult, Parser, ScalarStyle, Tag};

use super::config_tree::{Node, ParseError};
use crate::repo::change::Text;

const MAX_DEPTH: usize = 64;
/// Of what anchors and aliases copy.
const MAX_COPIED_BYTES: usize = 16 << 20;
const MAX_ALIASED_NODES: usize = 100_000;
/// About what a loaded node takes, beside its text.
const NODE_BYTES: usize = 150;
/// What `!!` stands for.
const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

/// A node with its size, in which aliases count as what they stand for.
#[derive(Clone, Default)]
struct Measured {
    node: Node,
    /// A scalar that is no string, as it is written.
    literal: Option<String>,
    is_scalar: bool,
    bytes: usize,
    nodes: usize,
    depth: usize,
}

/// A sequence or mapping whose end is still to come.
#[derive(Default)]
struct Open {
    value: Measured,
    anchor: usize,
    is_mapping: bool,
    /// What a custom tag means is unknown, so the content is left out.
    has_custom_tag: bool,
    /// The key whose value comes next.
    key: Option<Measured>,
    seen_keys: HashSet<(String, Option<String>)>,
}

/// The parser does not recurse or copy, so it needs no bound on blocks.
pub fn events(text: &str) -> impl Iterator<Item = ParseResult<'static>> {
    let mut options = Options::default();
    options.block_nesting_limit = usize::MAX;
    // YAML forbids these characters, but a colour code in a script must not hide a file from the checks.
    let allowed = |c| match c {
        '\t' | '\n' | '\r' => c,
        '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    Parser::new_from_iter_with_options(text.chars().map(allowed), options)
}

pub(super) fn last_document(text: &Text) -> Result<Node, ParseError> {
    Ok(load(text.raw())?.pop().unwrap_or_default())
}

/// The root of each document.
pub(super) fn load(text: &str) -> Result<Vec<Node>, ParseError> {
    let (mut documents, mut open) = (Vec::new(), Vec::<Open>::new());
    let mut anchored = HashMap::<usize, Measured>::new();
    let (mut copied_bytes, mut aliased_nodes, mut repeated_key) = (0, 0, None);
    for event in events(text) {
        let (event, span) = event
            .map_err(|error| ParseError { line: error.marker().line(), message: error.info() })?;
        let (line, end) = (span.start.line(), (span.end.line(), span.end.col()));
        let is_mapping = matches!(event, Event::MappingStart(..));
        let (anchor, value) = match event {
            Event::SequenceStart(_, anchor, tag) | Event::MappingStart(_, anchor, tag) => {
                let has_custom_tag = tag.is_some_and(|tag| tag.handle() != STANDARD_TAGS);
                let value = Measured::empty(line);
                open.push(Open { value, anchor, is_mapping, has_custom_tag, ..Open::default() });
                if open.len() > MAX_DEPTH {
                    return Err(too_deep(line));
                }
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Open { value, anchor, .. } = open.pop().unwrap_or_default();
                (anchor, value)
            }
            Event::Scalar(text, style, anchor, tag) => {
                let mut value = Measured { is_scalar: true, ..Measured::empty(line) };
                (value.bytes, value.node.end) = (NODE_BYTES + text.len(), end);
                match is_string(&text, style, tag.as_deref()) {
                    true => value.node.text = text.into_owned(),
                    false => value.literal = Some(text.into_owned()),
                }
                (anchor, value)
            }
            Event::Alias(anchor) => {
                let mut value = anchored.get(&anchor).cloned().unwrap_or_default();
                (value.node.line, value.node.end) = (line, end);
                copied_bytes += value.bytes;
                aliased_nodes += value.nodes;
                (0, value)
            }
            _ => continue,
        };
        copied_bytes += if anchor > 0 { value.bytes } else { 0 };
        if open.len() + value.depth > MAX_DEPTH {
            return Err(too_deep(line));
        } else if copied_bytes > MAX_COPIED_BYTES || aliased_nodes > MAX_ALIASED_NODES {
            return Err(ParseError { line, message: "its aliases repeat too much".into() });
        } else if anchor > 0 {
            anchored.insert(anchor, value.clone());
        }
        match open.last_mut() {
            Some(parent) => repeated_key = repeated_key.or(parent.add(value).err()),
            None => documents.push(value.node),
        }
    }
    // A syntax error further down is reported first.
    repeated_key.map_or(Ok(documents), Err)
}

impl Measured {
    fn empty(line: usize) -> Self {
        let node = Node { line, ..Node::default() };
        Self { node, bytes: NODE_BYTES, nodes: 1, depth: 1, ..Self::default() }
    }
}

impl Open {
    /// Takes the next item, key or value. Fails on a key that the mapping already has.
    fn add(&mut self, mut child: Measured) -> Result<(), ParseError> {
        self.value.bytes += child.bytes;
        self.value.nodes += child.nodes;
        self.value.depth = self.value.depth.max(child.depth + 1);
        if let Some(Measured { node: key, literal, is_scalar, .. }) = self.key.take() {
            if is_scalar && !self.seen_keys.insert((key.text.clone(), literal)) {
                return Err(ParseError {
                    line: key.line,
                    message: "duplicated key in mapping".into(),
                });
            }
            child.node.key = key.text;
        } else if self.is_mapping {
            self.key = Some(child);
            return Ok(());
        }
        if !self.has_custom_tag {
            self.value.node.children.push(child.node);
        }
        Ok(())
    }
}

fn too_deep(line: usize) -> ParseError {
    ParseError { line, message: format!("it nests over {MAX_DEPTH} deep") }
}

/// By the core schema of YAML 1.2, in which `on` and `yes` are strings.
fn is_string(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> bool {
    const WORDS: &str = "~ null Null NULL true True TRUE false False FALSE .nan .NaN .NAN \
                         .inf .Inf .INF +.inf +.Inf +.INF -.inf -.Inf -.INF";
    let has_radix = |prefix: &str, radix| {
        let digits = text.strip_prefix(prefix).filter(|it| !it.starts_with(['+', '-']));
        digits.is_some_and(|it| i64::from_str_radix(it, radix).is_ok())
    };
    let is_decimal = text.contains(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
    let is_number = is_decimal || has_radix("0x", 16) || has_radix("0o", 8);
    match tag {
        Some(tag) if tag.handle() != STANDARD_TAGS => false,
        _ if style != ScalarStyle::Plain => true,
        Some(tag) => tag.suffix() == "str",
        None => !is_number && !WORDS.split(' ').any(|word| word == text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_are_followed_until_they_nest_or_repeat_too_much() {
        let documents = load("a: &a [1, 2]\nb: *a").unwrap();
        assert_eq!(documents[0].get("b").children.len(), 2);

        let chain: String = (0..100).map(|n| format!("- &a{} [*a{n}]\n", n + 1)).collect();
        for (text, error) in [
            ("- ".repeat(100_000), "nests"),
            (format!("- &a0 x\n{chain}"), "nests"),
            (format!("- &a {}\n{}", "x".repeat(10_000), "- *a\n".repeat(2000)), "repeat"),
        ] {
            assert!(load(&text).unwrap_err().message.contains(error), "{error}");
        }
    }

    #[test]
    fn only_strings_have_text_and_each_node_has_its_line() {
        let text =
            "x: y\n---\non: &a yes\nn: 1.5\nq: '1'\ns: !!str 1\nt: !own z\nb: *a\nc: [\n  d,\n]\n";
        let documents = load(text).unwrap();
        let fields = documents[1].iter().map(|it| format!("{}={}@{}", it.key, it.text, it.line));
        assert_eq!(itertools::join(fields, " "), "on=yes@3 n=@4 q=1@5 s=1@6 t=@7 b=yes@8 c=@9");
    }

    #[test]
    fn a_repeated_key_is_an_error() {
        assert_eq!(load("a: 1\nb: 2\n'a':\n  c: 3\n").unwrap_err().line, 3);
        assert!(load("1: a\n'1': b\n2: c\n").is_ok());
    }
}

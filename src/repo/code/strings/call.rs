//! A call in any language, and what it does to a string.

use itertools::Itertools;
use tree_sitter::Node;

use crate::repo::code::names::is_among;
use crate::repo::code::node::{children, text_of};

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Node(Node<'a>),
    /// Code with no node of its own, as in a Rust macro or a template's `{name}`, and where it is.
    Text(&'a str, Node<'a>),
}

impl<'a> Operand<'a> {
    pub fn node(self) -> Node<'a> {
        let (Self::Node(node) | Self::Text(_, node)) = self;
        node
    }
}

pub struct Call<'a> {
    pub name: &'a str,
    receiver: Option<Node<'a>>,
    pub arguments: Vec<Operand<'a>>,
}

impl<'a> Call<'a> {
    pub fn of(node: Node<'a>, source: &'a str) -> Option<Self> {
        if !node.kind().contains("call") && !node.kind().contains("invocation") {
            return None;
        }
        let first = |node: Node<'a>, fields: &[&str]| {
            fields.iter().find_map(|it| node.child_by_field_name(it))
        };
        let callee = first(node, &["function", "macro", "method", "name"])?;
        let receiver = first(node, &["object", "receiver"])
            .or_else(|| first(callee, &["object", "value", "argument", "expression", "operand"]));
        let list = first(node, &["arguments"])
            .or_else(|| children(node).find(|it| it.kind() == "token_tree"));
        let arguments = match list {
            Some(tokens) if tokens.kind() == "token_tree" => between_commas(tokens, source),
            list => list.into_iter().flat_map(children).map(Operand::Node).collect(),
        };
        let name =
            text_of(callee, source).rsplit(|it: char| !it.is_alphanumeric() && it != '_').next()?;
        Some(Self { name, receiver, arguments })
    }

    /// Whether it escapes its argument, or gives a number or what the program itself wrote.
    pub fn is_harmless(&self) -> bool {
        const WHOLE: &str = "int float len bool number integer parseint parselong parsefloat itoa \
            formatint intval floatval absint count size to_i to_f nameof identifier literal dump \
            dumps serialize";
        const PARTS: [&str; 6] = ["quote", "escap", "esc_", "sanitiz", "shelljoin", "placeholder"];
        let name = self.name.to_lowercase();
        is_among(WHOLE, &name)
            || (PARTS.iter().any(|it| name.contains(it)) && !name.starts_with("un"))
    }

    /// The template and its values, if it is `format` or the like.
    pub fn formatting(&self, source: &str) -> Option<(Operand<'a>, &[Operand<'a>])> {
        if !is_among("format Format formatted sprintf Sprintf", self.name) {
            return None;
        }
        let is_library =
            |it: &Node| is_among("String string fmt MessageFormat util", text_of(*it, source));
        match self.receiver.filter(|it| !is_library(it)) {
            Some(template) => Some((Operand::Node(template), &self.arguments)),
            None => self.arguments.split_first().map(|(template, values)| (*template, values)),
        }
    }

    /// What it hands on with its dangers intact, if it only converts or trims.
    pub fn passed_through(&self) -> Option<Operand<'a>> {
        const METHODS: &str =
            "c_str as_str to_string to_owned to_s toString ToString strip trim Trim squish";
        const FUNCTIONS: &str = "str String text to_string trim dedent b64decode base64_decode";
        match (self.receiver, self.arguments.as_slice()) {
            (Some(receiver), []) if is_among(METHODS, self.name) => Some(Operand::Node(receiver)),
            (_, [only]) if is_among(FUNCTIONS, self.name) => Some(*only),
            _ => None,
        }
    }
}

/// The value for a template's `{0}` or `{name}`. The latter may also be a variable in scope.
pub fn keyed<'a>(key: &'a str, values: &[Operand<'a>], at: Node<'a>, source: &str) -> Operand<'a> {
    let by_name = |value: &Operand<'a>| {
        let field = |name| value.node().child_by_field_name(name);
        field("name")
            .filter(|it| text_of(*it, source) == key)
            .and(field("value"))
            .map(Operand::Node)
    };
    let by_number = key.parse().ok().and_then(|index: usize| values.get(index).copied());
    by_number.or_else(|| values.iter().find_map(by_name)).unwrap_or(Operand::Text(key, at))
}

/// The arguments of a Rust macro, which the grammar leaves as tokens.
fn between_commas<'a>(tree: Node<'a>, source: &'a str) -> Vec<Operand<'a>> {
    let tokens = tree.children(&mut tree.walk()).collect_vec();
    let tokens = tokens
        .into_iter()
        .filter(|it| !it.is_extra() && !is_among("( ) &", it.kind()))
        .collect_vec();
    let operand = |tokens: &[Node<'a>]| match *tokens {
        [only] => Some(Operand::Node(only)),
        [first, .., last] => {
            Some(Operand::Text(source.get(first.start_byte()..last.end_byte())?, first))
        }
        [] => None,
    };
    tokens.split(|it| it.kind() == ",").filter_map(operand).collect()
}

//! What a string is put together from, as far as its own function and file show.
//!
//! One walk serves every language, since the grammars name these few constructs much alike.

mod bindings;
mod call;

use std::ops::Range;
use std::sync::LazyLock;

use bindings::{Bindings, BoundValue};
use call::{Call, Operand};
use regex::Regex;
use tree_sitter::Node;

use super::find_word;
use super::node::{children, text_of};
use crate::support::pattern::pattern;

/// How many expressions one string may lead to.
const MAX_STEPS: usize = 200;
/// How many lines above its use a value may have been checked.
const MAX_CHECK_DISTANCE: usize = 30;
/// A number, a constant from elsewhere, or something escaped.
const HARMLESS: Piece = Piece::Literal("0");

#[derive(Clone, Debug)]
pub enum Piece<'a> {
    Literal(&'a str),
    Variable(Variable<'a>),
}

#[derive(Clone, Debug)]
pub struct Variable<'a> {
    /// The raw code that stands for it where it joins the string.
    pub name: &'a str,
    pub offset: usize,
    pub origin: Origin,
}

/// Ordered from the least to the most exposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Unknown,
    Parameter,
    /// Taken from an HTTP request, and named in no condition since.
    Request,
}

pub struct Tracer<'a> {
    source: &'a str,
    bindings: Bindings<'a>,
    steps: Range<usize>,
}

impl<'a> Tracer<'a> {
    pub fn new(root: Node<'a>, source: &'a str) -> Self {
        Self { source, bindings: Bindings::of(root, source), steps: 0..0 }
    }

    pub fn trace(&mut self, expression: Node<'a>) -> Vec<Piece<'a>> {
        self.steps = 0..MAX_STEPS;
        self.pieces(expression)
    }

    fn pieces(&mut self, node: Node<'a>) -> Vec<Piece<'a>> {
        let (text, field) = (text_of(node, self.source), |name| node.child_by_field_name(name));
        let kind = node.kind();
        match kind {
            _ if self.steps.next().is_none() => vec![HARMLESS],
            _ if text.starts_with(|it: char| it.is_ascii_digit()) => vec![HARMLESS],
            "identifier" | "variable_name" | "constant" | "name" => self.variable(text, node),
            "heredoc_beginning" => self.all(self.bindings.heredoc_after(node)),
            "heredoc"
            | "heredoc_body"
            | "subshell"
            | "shell_command_expression"
            | "string"
            | "template_string"
            | "encapsed_string"
            | "concatenated_string"
            | "interpolated_string_expression" => self.string(node),
            _ if kind.ends_with("string_literal") => self.string(node),
            "binary_operator" | "binary_expression" | "binary" => self.binary(node),
            "cast_expression" if bindings::has_numeric_type(node, self.source) => vec![HARMLESS],
            "interpolation" | "template_substitution" => {
                self.all(children(node).find(|it| it.kind() != "interpolation_brace"))
            }
            "argument"
            | "parenthesized_expression"
            | "reference_expression"
            | "cast_expression"
            | "as_expression" => self.all(field("value").or_else(|| match kind {
                "argument" => children(node).last(),
                _ => children(node).next(),
            })),
            "conditional_expression" | "ternary_expression" | "conditional" => {
                let condition = field("condition").or_else(|| node.named_child(1));
                self.all(children(node).filter(|it| Some(*it) != condition))
            }
            _ => match Call::of(node, self.source) {
                Some(call) => self.call(node, &call),
                None => self.opaque(text, node),
            },
        }
    }

    fn all(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Vec<Piece<'a>> {
        nodes.into_iter().flat_map(|node| self.pieces(node)).collect()
    }

    fn string(&mut self, node: Node<'a>) -> Vec<Piece<'a>> {
        let source = self.source;
        if node.named_child_count() == 0 {
            return vec![Piece::Literal(text_of(node, source).trim_matches(['@', '"', '\'']))];
        }
        let is_among = |kind: &str, ends: &[&str]| ends.iter().any(|end| kind.ends_with(end));
        let part = |node: Node<'a>| match (node.kind(), text_of(node, source)) {
            ("escape_sequence", r"\n" | r"\r" | r"\t") => vec![Piece::Literal(" ")],
            (kind, text) if is_among(kind, &["content", "fragment", "sequence"]) => {
                vec![Piece::Literal(text)]
            }
            (kind, _) if is_among(kind, &["_start", "_end", "_quote", "_delimiter"]) => Vec::new(),
            _ => self.pieces(node),
        };
        children(node).flat_map(part).collect()
    }

    fn binary(&mut self, node: Node<'a>) -> Vec<Piece<'a>> {
        let [left, operator, right] =
            ["left", "operator", "right"].map(|it| node.child_by_field_name(it));
        match (operator.map(|it| it.kind()), left.zip(right)) {
            (Some("+" | "." | "||" | "??"), Some((left, right))) => self.all([left, right]),
            (Some("%"), Some((left, right))) => {
                let values = match right.kind() {
                    "tuple" | "array" => children(right).map(Operand::Node).collect(),
                    _ => vec![Operand::Node(right)],
                };
                self.format(Operand::Node(left), &values)
            }
            _ => vec![HARMLESS],
        }
    }

    fn call(&mut self, node: Node<'a>, call: &Call<'a>) -> Vec<Piece<'a>> {
        if call.is_harmless() {
            vec![HARMLESS]
        } else if let Some((template, values)) = call.formatting(self.source) {
            self.format(template, values)
        } else if let Some(inner) = call.passed_through() {
            self.operand(inner)
        } else {
            self.opaque(text_of(node, self.source), node)
        }
    }

    /// A template in the style of `printf` or with braces, filled with `values`.
    fn format(&mut self, template: Operand<'a>, values: &[Operand<'a>]) -> Vec<Piece<'a>> {
        static BRACES: LazyLock<Regex> = pattern!(r"(?-u)\{(?<key>\w*)([:!][\w?<>^.#]*)?\}");
        static PERCENT: LazyLock<Regex> =
            pattern!(r"(?-u)%%|%(\((?<key>\w+)\))?[-#+\d.\[\]$l]*(?<verb>[a-zA-Z])");
        let mut in_order = values.iter().copied();
        let mut filled = Vec::new();
        for piece in self.operand(template) {
            let Piece::Literal(text) = piece else {
                filled.push(piece);
                continue;
            };
            let mut rest = 0;
            for slot in (if BRACES.is_match(text) { &BRACES } else { &PERCENT }).captures_iter(text)
            {
                let whole = slot.get_match();
                if whole.as_str() == "%%" {
                    continue;
                }
                filled.push(Piece::Literal(&text[rest..whole.start()]));
                rest = whole.end();
                let value = match slot.name("key").map_or("", |it| it.as_str()) {
                    "" => in_order.next(),
                    key => Some(call::keyed(key, values, template.node(), self.source)),
                };
                let is_text = slot.name("verb").is_none_or(|it| "svr".contains(it.as_str()));
                filled.extend(
                    value.filter(|_| is_text).map_or(vec![HARMLESS], |it| self.operand(it)),
                );
            }
            filled.push(Piece::Literal(&text[rest..]));
        }
        filled
    }

    fn operand(&mut self, operand: Operand<'a>) -> Vec<Piece<'a>> {
        match operand {
            Operand::Node(node) => self.pieces(node),
            Operand::Text(name, at) => self.variable(name, at),
        }
    }

    /// What `name` holds where `at` stands.
    fn variable(&mut self, name: &'a str, at: Node<'a>) -> Vec<Piece<'a>> {
        let history = self.bindings.history(name, at);
        if history.is_empty() || self.steps.next().is_none() {
            return self.opaque(name, at);
        }
        let mut pieces = Vec::new();
        for bound in history {
            pieces.extend(match bound {
                BoundValue::Set(value) | BoundValue::Extended(value) => self.pieces(value),
                BoundValue::Printed(template, values) => self.format(template, &values),
                BoundValue::Number => vec![HARMLESS],
                BoundValue::Parameter => vec![self.named(name, at, Origin::Parameter)],
            });
        }
        match pieces.as_slice() {
            [Piece::Variable(held)] => vec![self.named(name, at, held.origin)],
            _ => pieces,
        }
    }

    /// An expression that we cannot see into.
    fn opaque(&self, code: &'a str, at: Node) -> Vec<Piece<'a>> {
        static REQUEST: LazyLock<Regex> = pattern!(
            r"(?x-u) ^(?: \$_(GET|POST|REQUEST|COOKIE)\[ | \$request->(input|query|get)\(
              | (self\.|flask\.|ctx\.)? req(uest)? \. (
                  (args|form|values|GET|POST|query_params|cookies|json|query|params|body)[.\[]
                | data$ | get(Parameter|Header|InputStream)\( )
              | (r|req|request)\.(URL\.Query\(\)|(Post)?FormValue\(|PathValue\()
              | Request\.(Query|QueryString|Form)\[ )"
        );
        let is_request = (REQUEST.is_match(code) && !code.contains("type=int"))
            || (code.starts_with("params[")
                && ["Controller", "Sinatra"].iter().any(|it| self.source.contains(it)));
        vec![self.named(code, at, if is_request { Origin::Request } else { Origin::Unknown })]
    }

    fn named(&self, name: &'a str, at: Node, origin: Origin) -> Piece<'a> {
        const SAFE_NAME_PARTS: [&str; 5] =
            ["escaped", "quoted", "placeholder", "bindvar", "sanitized"];
        let last = name.rsplit(['.', ':', '>']).next().unwrap_or(name);
        let is_constant = last.starts_with(|it: char| it.is_ascii_uppercase())
            && last.chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_');
        let lowercase = last.to_lowercase();
        let offset = at.start_byte();
        let origin = match origin {
            Origin::Request if self.is_checked(name, offset) => Origin::Parameter,
            Origin::Request => origin,
            _ if is_constant || SAFE_NAME_PARTS.iter().any(|it| lowercase.contains(it)) => {
                return HARMLESS;
            }
            _ => origin,
        };
        Piece::Variable(Variable { name, offset, origin })
    }

    /// Whether a condition or a validator names it shortly before `offset`.
    fn is_checked(&self, name: &str, offset: usize) -> bool {
        const CONDITIONS: [&str; 6] = ["if", "unless", "assert", "switch", "match", "case"];
        let has = |line: &str, word: &str| find_word(line, word).next().is_some();
        let checks = |line: &str| {
            CONDITIONS.iter().any(|word| has(line, word))
                || ["alid", "heck", "erify"].iter().any(|part| line.contains(part))
        };
        let before = self.source.get(..offset).unwrap_or_default().lines().rev();
        before.take(MAX_CHECK_DISTANCE).any(|line| has(line, name) && checks(line))
    }
}

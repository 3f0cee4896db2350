//! Where the variables of a file get their values.

use std::collections::HashMap;

use itertools::Itertools;
use tree_sitter::Node;

use super::call::{Call, Operand};
use crate::repo::code::names::is_among;
use crate::repo::code::node::{children, text_of};

const FUNCTIONS: &str = "function_definition function_declaration function_item function_expression \
    arrow_function method_definition method_declaration constructor_declaration method \
    singleton_method func_literal lambda_expression closure_expression anonymous_function";
const ASSIGNMENTS: &str = "assignment augmented_assignment operator_assignment assignment_expression \
    augmented_assignment_expression compound_assignment_expr assignment_statement \
    short_var_declaration var_spec const_spec variable_declarator init_declarator let_declaration";
const NUMBERS: &str = "int long short float double decimal bool boolean number Integer Long UUID Guid \
    size_t uint int32 int64 uint32 uint64 float64 i32 i64 u8 u16 u32 u64 usize f64";

#[derive(Clone)]
pub enum BoundValue<'a> {
    Set(Node<'a>),
    /// By `+=` or the like.
    Extended(Node<'a>),
    /// By C's `sprintf`, from a template and its values.
    Printed(Operand<'a>, Vec<Operand<'a>>),
    Parameter,
    Number,
}

struct Binding<'a> {
    bound: BoundValue<'a>,
    node: Node<'a>,
    /// The innermost function around it.
    function: Option<Node<'a>>,
}

pub struct Bindings<'a> {
    /// In the order of the file.
    by_name: HashMap<&'a str, Vec<Binding<'a>>>,
    heredocs: Vec<Node<'a>>,
}

impl<'a> Bindings<'a> {
    pub fn of(root: Node<'a>, source: &'a str) -> Self {
        let mut this = Self { by_name: HashMap::new(), heredocs: Vec::new() };
        let mut pending = vec![(root, None, false)];
        while let Some((node, function, is_parameter)) = pending.pop() {
            let kind = node.kind();
            let bound = match is_parameter {
                true => parameters(node, source),
                false if is_among(ASSIGNMENTS, kind) => assigned(node, source),
                false => Vec::from_iter(printed(node, source)),
            };
            for (target, bound) in bound {
                let name = text_of(target, source).trim_start_matches(['*', '&', ' ']);
                this.by_name.entry(name).or_default().push(Binding { bound, node, function });
            }
            this.heredocs.extend((kind == "heredoc_body").then_some(node));
            let function = is_among(FUNCTIONS, kind).then_some(node).or(function);
            let lists_parameters = kind.ends_with("parameters") || kind == "parameter_list";
            let inner = node.named_children(&mut node.walk()).collect_vec();
            pending.extend(inner.into_iter().rev().map(|it| (it, function, lists_parameters)));
        }
        this
    }

    /// What last set `name` before `at`, and what has extended it since. Branches are not told
    /// apart. What stands outside any function also counts if it comes later, as constants may.
    pub fn history(&self, name: &str, at: Node) -> Vec<BoundValue<'a>> {
        let is_before = |it: &Binding| it.node.end_byte() <= at.start_byte();
        let is_visible = |it: &&Binding| match (it.function, &it.bound) {
            (Some(function), _) => is_before(it) && at.end_byte() <= function.end_byte(),
            (None, BoundValue::Set(_)) => is_before(it) || at.end_byte() <= it.node.start_byte(),
            (None, _) => is_before(it),
        };
        let visible = self.by_name.get(name).into_iter().flatten().filter(is_visible);
        let latest_first = visible.sorted_by_key(|it| (it.function.is_some(), is_before(it))).rev();
        let bound = latest_first.map(|it| it.bound.clone());
        let mut history =
            bound.take_while_inclusive(|it| matches!(it, BoundValue::Extended(_))).collect_vec();
        history.reverse();
        history
    }

    /// The body of the Ruby heredoc that `opening` starts.
    pub fn heredoc_after(&self, opening: Node) -> Option<Node<'a>> {
        self.heredocs.iter().find(|body| body.start_byte() >= opening.end_byte()).copied()
    }
}

pub fn has_numeric_type(node: Node, source: &str) -> bool {
    let declaration = node.child_by_field_name("type").map(|it| text_of(it, source));
    declaration.is_some_and(|name| is_among(NUMBERS, name.trim_matches([':', '?', ' '])))
}

fn parameters<'a>(node: Node<'a>, source: &str) -> Vec<(Node<'a>, BoundValue<'a>)> {
    let mut names = in_fields(node, &["name", "pattern", "declarator"]);
    if names.is_empty() {
        names.push(node.named_child(0).unwrap_or(node));
    }
    let bound =
        if has_numeric_type(node, source) { BoundValue::Number } else { BoundValue::Parameter };
    names.into_iter().map(|name| (name, bound.clone())).collect()
}

fn assigned<'a>(node: Node<'a>, source: &str) -> Vec<(Node<'a>, BoundValue<'a>)> {
    let mut values = in_fields(node, &["right", "value"]);
    if values.is_empty() && node.kind() == "variable_declarator" {
        // C# gives the value no field.
        values.extend(children(node).skip(1).last().filter(|it| it.kind() != "type_annotation"));
    }
    let is_number =
        [Some(node), node.parent()].into_iter().flatten().any(|it| has_numeric_type(it, source));
    let operator = node.child_by_field_name("operator").map(|it| it.kind());
    let targets = in_fields(node, &["left", "name", "pattern", "declarator"]).into_iter();
    let bind = |(index, target)| {
        let value = *values.get(index).or(values.first())?;
        let bound = match operator {
            _ if is_number => BoundValue::Number,
            Some("+=" | ".=") => BoundValue::Extended(value),
            _ => BoundValue::Set(value),
        };
        Some((target, bound))
    };
    targets.enumerate().filter_map(bind).collect()
}

fn printed<'a>(node: Node<'a>, source: &'a str) -> Option<(Node<'a>, BoundValue<'a>)> {
    let Call { name, arguments, .. } =
        Call::of(node, source).filter(|_| node.kind() == "call_expression")?;
    let (target, bound) = match (name, arguments.as_slice()) {
        ("sprintf" | "asprintf", [target, template, values @ ..])
        | ("snprintf", [target, _, template, values @ ..]) => {
            (target, BoundValue::Printed(*template, values.into()))
        }
        ("strcpy", [target, value]) => (target, BoundValue::Set(value.node())),
        ("strcat" | "strncat", [target, value, ..]) => (target, BoundValue::Extended(value.node())),
        _ => return None,
    };
    Some((target.node(), bound))
}

/// The nodes in any of these fields, with lists of them taken apart.
fn in_fields<'a>(node: Node<'a>, fields: &[&str]) -> Vec<Node<'a>> {
    let found = fields
        .iter()
        .flat_map(|it| node.children_by_field_name(it, &mut node.walk()).collect_vec());
    let members = |node: Node<'a>| match node.kind() {
        "expression_list" | "object_pattern" => children(node).collect(),
        _ => vec![node],
    };
    found.filter(Node::is_named).flat_map(members).collect()
}

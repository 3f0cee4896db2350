//! Whether a certificate check that is switched off is so always, or on request.

use std::iter::successors;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use tree_sitter::Node;

use crate::checks::introduced::Occurrence;
use crate::finding::{Class, Finding, Rule};
use crate::repo::change::Text;
use crate::repo::code::find_word;
use crate::support::pattern::pattern;

pub static TLS: Rule = Rule::check(
    "tls-unverified",
    Class::Must,
    "The check of a server's certificate is switched off.",
);

/// How many lines above a setting are read for what the connection is.
const NEARBY_LINES: usize = 10;
/// A name with more uses than this is no variant that a switch picks.
const MAX_USES: usize = 20;

static SWITCH: LazyLock<Regex> = pattern!(
    r"(?i-u)insecure|unsafe|verif|skip|ignore|trust|strict|signed|debug|dev|local|test|invalid"
);
static DELIBERATE: LazyLock<Regex> = pattern!(
    r"(?ix-u) insecure | unsafe | unverified | untrusted | skip | disable | danger | bypass | lenient
      | permissive | self_?signed | (no|without|ignore)_?(verif|validat|check|cert|ssl|tls)
      | (trust|accept|allow)_?(all|any|invalid)"
);

/// Behind a switch for that purpose it is the operator's choice. Where anything else casts doubt
/// on whether it always holds for a remote server, it is optional.
pub fn classify(node: Node, text: &Text) -> Option<Occurrence> {
    if is_behind_a_switch(node, text) {
        return None;
    }
    let line = text.line_at(node.start_byte());
    let nearby = (line.saturating_sub(NEARBY_LINES)..=line)
        .filter_map(|it| text.line(it))
        .join("\n")
        .to_lowercase();
    let around = successors(Some(node), Node::parent).collect_vec();
    let holders = around.iter().skip(1).filter_map(|it| name_given_by(*it)).collect_vec();
    // Of `insecure.verify_mode = NONE`, the last part is the setting itself.
    let owner = name_given_by(node).and_then(|it| Some(code(it, text).rsplit_once('.')?.0));
    let mut names = holders.iter().map(|it| code(*it, text)).chain(owner);
    let is_in_doubt = around.iter().any(|it| is_branching(*it))
        || names.any(|name| DELIBERATE.is_match(name))
        || holders.iter().any(|name| is_used_only_behind_a_switch(*name, text))
        || ["localhost", "127.0.0.1"].iter().any(|host| nearby.contains(host))
        // For a server, this only means that clients need no certificate.
        || (code(node, text).to_lowercase().contains("none") && nearby.contains("server"));
    let body = "Any certificate is accepted, so whoever is on the network's path can read and change the traffic.";
    let finding = TLS
        .finding("The check of the server's certificate is switched off", body)
        .fixed_by("Leave the check on, and add a private authority's certificate to those trusted if one is in use.")
        .citing("CWE-295 Improper certificate validation");
    let class = if is_in_doubt { Class::Optional } else { Class::Must };
    Some(Occurrence {
        key: format!("{class:?}"),
        lines: Vec::new(),
        finding: Finding { class, ..finding },
    })
}

fn is_branching(node: Node) -> bool {
    const WORDS: [&str; 10] =
        ["if", "ifdef", "elif", "elsif", "unless", "case", "when", "arm", "conditional", "ternary"];
    node.kind().split('_').any(|word| WORDS.contains(&word))
}

fn is_behind_a_switch(node: Node, text: &Text) -> bool {
    let is_switch = |node: Node| {
        let field = |name| node.child_by_field_name(name).map(|it| code(it, text));
        let condition = match field("operator") {
            Some("&&" | "||" | "and" | "or") => field("left"),
            _ if is_branching(node) => field("condition").or(code(node, text).lines().next()),
            _ => None,
        };
        condition.is_some_and(|it| SWITCH.is_match(it))
    };
    let around = successors(Some(node), Node::parent).collect_vec();
    let earlier = around.iter().filter_map(Node::prev_named_sibling);
    let exits = earlier.filter(|it| code(*it, text).contains("return"));
    // In `a(verify=False) or b`, the setting is no condition of itself.
    let is_in_condition =
        |outer: &Node| outer.child_by_field_name("left").is_some_and(|left| around.contains(&left));
    around.iter().copied().filter(|it| !is_in_condition(it)).chain(exits).any(is_switch)
}

/// What a definition, an assignment or a field calls the thing that it holds.
fn name_given_by(node: Node) -> Option<Node> {
    let is_kind = |words: &[&str]| words.iter().any(|word| node.kind().contains(word));
    let fields: &[&str] = match is_kind(&["assignment", "declaration", "initializer"]) {
        true => &["name", "declarator", "left", "pattern", "field"],
        false => &["name", "declarator", "key", "property"],
    };
    let name = fields.iter().find_map(|field| node.child_by_field_name(field))?;
    // Java's and C's declarators hold the value too, and are asked in their turn.
    name.child_by_field_name("value").is_none().then_some(name)
}

/// As in `ignore_errors ? lax : strict`, anywhere in the file.
fn is_used_only_behind_a_switch(name: Node, text: &Text) -> bool {
    let root = successors(Some(name), Node::parent).last().unwrap_or(name);
    let mut parts = code(name, text).rsplit(|it: char| !it.is_alphanumeric() && it != '_');
    let Some(word) = parts.next().filter(|word| !word.is_empty()) else { return false };
    let places = find_word(text.raw(), word).filter(|at| !name.byte_range().contains(at));
    let uses = places.filter_map(|at| root.descendant_for_byte_range(at, at + word.len()));
    let is_use = |it: &Node| {
        let declares = |parent: Node| {
            !parent.kind().contains("access")
                && !parent.kind().contains("invocation")
                && parent.child_by_field_name("name") == Some(*it)
        };
        code(*it, text).trim_start_matches('#') == word && !it.parent().is_some_and(declares)
    };
    let uses = uses.take(MAX_USES + 1).collect_vec();
    let mut real = uses.iter().copied().filter(is_use).peekable();
    uses.len() <= MAX_USES && real.peek().is_some() && real.all(|it| is_behind_a_switch(it, text))
}

fn code<'t>(node: Node, text: &'t Text) -> &'t str {
    text.raw().get(node.byte_range()).unwrap_or_default()
}

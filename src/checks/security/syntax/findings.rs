//! What a match proves.
//!
//! That a variable is pasted into a query does not prove that a stranger controls it, so it is
//! optional, and a must only where the value is seen to come from a request.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use tree_sitter::Node;

use super::tls;
use crate::checks::introduced::Occurrence;
use crate::finding::{Class, Finding, Rule};
use crate::repo::change::Text;
use crate::repo::code::{Origin, Piece, SyntaxMatch, Tracer, Variable};
use crate::support::pattern::pattern;

pub static SQL: Rule = Rule::check(
    "sql-from-variables",
    Class::Optional,
    "SQL is put together from variables, and run.",
);
pub static SHELL: Rule = Rule::check(
    "shell-from-variables",
    Class::Optional,
    "A shell command is put together from variables, and run.",
);
pub static DESERIALIZER: Rule = Rule::check(
    "unsafe-deserializer",
    Class::Optional,
    "Data is loaded by a deserializer that lets it choose which objects are built.",
);

const MAX_NAME_BYTES: usize = 50;

pub fn of_match<'a>(
    rule: &str,
    found: &SyntaxMatch<'a>,
    text: &Text,
    tracer: &mut Tracer<'a>,
) -> Option<Occurrence> {
    let node = found.get_inner_node();
    let bound = |name| {
        let (one, many) =
            (found.get_env().get_match(name), found.get_env().get_multiple_matches(name));
        one.into_iter()
            .chain(&many)
            .map(|it| it.get_inner_node())
            .filter(Node::is_named)
            .collect_vec()
    };
    let mut traced = |name| bound(name).into_iter().map(|it| (it, tracer.trace(it))).collect_vec();
    let (mut occurrence, argument) = if rule == SQL.id {
        let statements = traced("TEXT").into_iter().filter(|(_, pieces)| is_statement(pieces));
        statements
            .chain(traced("CLAUSE"))
            .find_map(|(it, pieces)| Some((sql(&pieces, text)?, it)))?
    } else if rule == SHELL.id {
        let (command, pieces) = traced("TEXT").into_iter().next()?;
        (shell(&pieces, text)?, command)
    } else if rule == DESERIALIZER.id {
        let data = traced("DATA").into_iter().next();
        (deserializer(&found.text(), data.as_ref().map(|(_, it)| it.as_slice()))?, node)
    } else {
        (tls::classify(node, text)?, node)
    };

    let line = text.line_at(argument.start_byte());
    let mut whole = text.line_at(node.start_byte())..=text.line_at(node.end_byte());
    occurrence.lines.insert(0, line);
    occurrence.lines.extend(whole.clone());
    // Whoever told another scanner to pass over it has weighed it already.
    if whole.any(|line| is_acknowledged(text, line)) {
        (occurrence.finding.class == Class::Must).then_some(())?;
        occurrence.finding.class = Class::Optional;
    }
    Some(occurrence)
}

fn is_statement(pieces: &[Piece]) -> bool {
    static STATEMENT: LazyLock<Regex> = pattern!(
        r"(?xs) ^[\s(]* (?: (?:with\s.*)? select\s.*\sfrom\s | (?:insert|replace)\s.*into\s
          | update\s.*\sset\s | delete\s+from\s
          | (?:drop|alter|create|truncate)\s+(?:table|database|schema|user|index|view)\s )"
    );
    STATEMENT.is_match(&with_placeholders(pieces).to_lowercase())
}

/// A table's or column's name cannot be bound, and mostly comes from the program itself. So a
/// variable in such a place counts only if it comes from outside the function.
fn sql(pieces: &[Piece], text: &Text) -> Option<Occurrence> {
    let is_value = |before: &str| {
        let last = before.trim_end().to_lowercase();
        before.matches('\'').count() % 2 == 1
            || ["=", "<", ">", "=\"", "= \"", " like"].iter().any(|end| last.ends_with(end))
    };
    let (variable, before) =
        most_exposed(pieces, |it, before| it.origin > Origin::Unknown || is_value(before))?;
    let finding = SQL
        .finding(format!("SQL is built from {} and run", named(variable)), harm(variable, "the query"))
        .fixed_by("Pass values as bound parameters, and take names of tables and columns from a fixed list.")
        .citing("CWE-89 SQL injection");
    Some(built(finding, variable, &before, text))
}

/// A function that runs the very command it is given does what its caller asks.
fn shell(pieces: &[Piece], text: &Text) -> Option<Occurrence> {
    let (variable, before) =
        most_exposed(pieces, |it, _| pieces.len() > 1 || it.origin == Origin::Request)?;
    let title = format!("A shell command is built from {} and run", named(variable));
    let finding = SHELL
        .finding(title, harm(variable, "the command"))
        .fixed_by("Start the program with a list of arguments and no shell, or quote the value for the shell.")
        .citing("CWE-78 OS command injection");
    Some(built(finding, variable, &before, text))
}

fn deserializer(call: &str, data: Option<&[Piece]>) -> Option<Occurrence> {
    let origin = match data {
        Some(pieces) => most_exposed(pieces, |_, _| true)?.0.origin,
        None => Origin::Unknown,
    };
    let (class, body) = match origin {
        Origin::Request => (
            Class::Must,
            "The data comes straight from the request, so whoever sends one can run code here.",
        ),
        _ => (
            Class::Optional,
            "Whoever can write the data can run code here. That is safe only if nobody but this program can.",
        ),
    };
    let finding = DESERIALIZER
        .finding("This deserializer lets its input choose which objects are built", body)
        .fixed_by("Use a format that holds only data, such as JSON, or a loader with a list of allowed types.")
        .citing("CWE-502 Deserialization of untrusted data");
    let key = format!("{class:?} {}", call.split('(').next().unwrap_or(call));
    Some(Occurrence { key, lines: Vec::new(), finding: Finding { class, ..finding } })
}

fn is_acknowledged(text: &Text, line: usize) -> bool {
    const MARKS: [&str; 6] = ["nosec", "gosec", "noqa: S", "nosemgrep", "NOSONAR", "phpcs:ignore"];
    text.line(line).is_some_and(|line| MARKS.iter().any(|mark| line.contains(mark)))
}

/// The first of the most exposed variables that `counts`, with the text before it.
fn most_exposed<'p, 'a>(
    pieces: &'p [Piece<'a>],
    counts: impl Fn(&Variable, &str) -> bool,
) -> Option<(&'p Variable<'a>, String)> {
    let variables = pieces.iter().enumerate().rev().filter_map(|(index, piece)| match piece {
        Piece::Variable(variable) => Some((variable, with_placeholders(&pieces[..index]))),
        Piece::Literal(_) => None,
    });
    variables.filter(|(it, before)| counts(it, before)).max_by_key(|(it, _)| it.origin)
}

/// The string, with a `?` for each variable.
fn with_placeholders(pieces: &[Piece]) -> String {
    pieces.iter().map(|piece| if let Piece::Literal(text) = piece { *text } else { "?" }).collect()
}

fn built(finding: Finding, variable: &Variable, before: &str, text: &Text) -> Occurrence {
    let class = if variable.origin == Origin::Request { Class::Must } else { Class::Optional };
    // The words just before a variable tell one place from another, and outlast its name.
    let key = format!("{class:?} {}", before.split_whitespace().tail(3).join(""));
    Occurrence {
        key,
        lines: vec![text.line_at(variable.offset)],
        finding: Finding { class, ..finding },
    }
}

fn named(Variable { name, .. }: &Variable) -> String {
    let fits = name.len() <= MAX_NAME_BYTES && !name.contains(['`', '\n']);
    if fits { format!("`{name}`") } else { "a variable".to_owned() }
}

fn harm(variable: &Variable, what: &str) -> String {
    match variable.origin {
        Origin::Request => format!(
            "The value comes straight from the request, so whoever sends one can rewrite {what}."
        ),
        _ => format!(
            "The value becomes part of the text unescaped, so whoever controls it can rewrite {what}."
        ),
    }
}

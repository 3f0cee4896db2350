//! Whether a call that fitted one signature can fail to fit the next.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::repo::code::{Definition, find_word};

/// True only where the signatures prove it. Outside Go, a changed type may be a wider one.
pub fn breaks_callers(old: &Definition, new: &Definition, extension: &str) -> bool {
    let Some((old, new)) = Signature::of(old).zip(Signature::of(new)) else { return false };
    match extension {
        "go" => {
            let (before, mut after) = (go_types(&old.parameters), go_types(&new.parameters));
            if after.len() > before.len() {
                after.pop_if(|last| last.starts_with("..."));
            }
            before != after || old.go_results() != new.go_results()
        }
        // Any call fits, whatever the function declares.
        "js" | "jsx" | "mjs" | "cjs" => false,
        _ => old.arity().start() < new.arity().start() || old.arity().end() > new.arity().end(),
    }
}

struct Signature<'a> {
    parameters: Vec<&'a str>,
    /// What follows them.
    rest: &'a str,
}

impl<'a> Signature<'a> {
    fn of(Definition { signature, name, .. }: &'a Definition) -> Option<Self> {
        let is_called = |at: &usize| !signature[..*at].ends_with(['*', '(']);
        let from_name = &signature[find_word(signature, name).find(is_called)?..];
        let (open, _) = outermost(from_name).find(|&(_, letter)| letter == '(')?;
        Self::of_list(&from_name[open..])
    }

    fn of_list(text: &'a str) -> Option<Self> {
        let inside = text.strip_prefix('(')?;
        let (close, _) = outermost(inside).find(|&(_, letter)| letter == ')')?;
        let commas = outermost(&inside[..close]).filter(|&(_, letter)| letter == ',');
        let bounds = commas.flat_map(|(at, _)| [at, at + 1]);
        let parameters = [0].into_iter().chain(bounds).chain([close]).tuples();
        let parameters = parameters.map(|(from, to)| inside[from..to].trim());
        let parameters = parameters.filter(|it| !["", "*", "/", "void"].contains(it));
        Some(Self { parameters: parameters.collect(), rest: inside[close + 1..].trim() })
    }

    /// How many arguments a call may have.
    fn arity(&self) -> RangeInclusive<usize> {
        let is_variadic = |it: &str| {
            it.starts_with('*')
                || it.starts_with("params ")
                || it.starts_with("...")
                || it.contains("... ")
                || it.contains("...$")
        };
        let is_optional = |it: &str| {
            outermost(it).any(|(at, letter)| letter == '=' && !it[at..].starts_with("=>"))
                || it.split(':').next().is_some_and(|name| name.ends_with('?'))
        };
        let required = self.parameters.iter().filter(|it| !is_variadic(it) && !is_optional(it));
        let is_open = self.parameters.iter().any(|it| is_variadic(it));
        required.count()..=if is_open { usize::MAX } else { self.parameters.len() }
    }

    fn go_results(&self) -> Vec<String> {
        let single = || vec![self.rest].into_iter().filter(|it| !it.is_empty()).collect();
        go_types(&Self::of_list(self.rest).map_or_else(single, |list| list.parameters))
    }
}

/// The type of each parameter. In `a, b int` both are `int`; in `int, error` neither has a name.
fn go_types(parameters: &[&str]) -> Vec<String> {
    fn type_after_name(parameter: &str) -> Option<&str> {
        let (name, kind) = parameter.split_once(' ')?;
        let is_name = name.chars().all(|it| it.is_alphanumeric() || it == '_');
        (is_name && !["chan", "func", "interface", "struct"].contains(&name)).then_some(kind)
    }
    let types = (0..parameters.len()).map(|at| {
        parameters[at..].iter().find_map(|it| type_after_name(it)).unwrap_or(parameters[at])
    });
    // The parameters of a function type have names of their own, which are not compared.
    let types = types.map(|it| it.split_once("func(").map_or(it, |(before, _)| before));
    types.map(|it| it.replace(' ', "").replace("interface{}", "any")).collect()
}

/// The characters that stand in no bracket or string, with the brackets that open from there.
fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut is_quoted) = (0_usize, false);
    text.char_indices().filter(move |&(at, letter)| {
        let is_outermost = depth == 0 && !is_quoted;
        match letter {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '<' if text[at..].starts_with("<-") => {}
            '>' if text[..at].ends_with(['-', '=']) => {}
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outermost
    })
}

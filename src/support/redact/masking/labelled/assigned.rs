//! Values that follow a name and an operator.

use std::ops::Range;

use itertools::Itertools;

use super::literal::{bare_word, has_scheme};
use super::reader::{ASSIGNS, COMPARES, MAX_BARE_BYTES, Reader};
use crate::support::redact::label::{self, Label, Strength};
use crate::support::redact::masking::token::Kind;
use crate::support::redact::origin::Syntax;
use crate::support::redact::randomness::surprise;
use crate::support::redact::text::{indent, lines_from, trimmed};

const FALLS_BACK: &str = "|| ?? ?: or";

const MAX_BLOCK_BYTES: usize = 16_384;
const MAX_HEREDOC_LINES: usize = 100;

impl Reader<'_> {
    /// Skips what may stand between a name and its `=`: brackets, and a type.
    pub(super) fn operator_after(&self, at: usize) -> Option<usize> {
        let is_operator =
            |at| self.is(at, ASSIGNS) || self.is(at, COMPARES) || self.is(at, FALLS_BACK);
        let next = (at + 1..at + 4).find(|&next| !self.is(next, "] ) ? ! }"))?;
        // C#'s `{ get; set; } =`.
        if self.is(next, "{") && self.is(next + 1, "get") {
            return (next..next + 9).find(|&end| self.before(end, "}") && self.is(end, "="));
        }
        // In `a ? "password" : "text"` the colon gives nothing to a name.
        if self.before(at, "? case") {
            return None;
        }
        let is_typed = self.syntax <= Syntax::Prose && self.is(next, ": [")
            || self.is(next, "string as text varchar nvarchar");
        let is_type = |&at: &usize| {
            self.tokens.get(at).is_some_and(|it| it.kind == Kind::Word)
                || self.is(at, ": & ' [ ] < > | ? * :: ;")
        };
        let past_type = (next..next + 10).find(|at| !is_type(at));
        let is_glued =
            self.tokens.get(next + 1).is_some_and(|it| !it.is_spaced && it.kind == Kind::Word);
        let typed = past_type.filter(|&end| is_typed && self.is(end, "= :="));
        let typed =
            typed.filter(|&end| self.tokens[end].is_spaced || self.is_quoted(end + 1) && !is_glued);
        typed.or(is_operator(next).then_some(next))
    }

    pub(super) fn assigned(&mut self, at: usize, operator: usize, label: &Label) {
        let (name, sign) = (&self.tokens[at], &self.tokens[operator]);
        let start = sign.range().end;
        let rest = self.rest_of_line(start);
        let ends_line = self.tokens.get(operator + 1).is_none_or(|it| it.kind == Kind::Newline);
        if !sign.is(ASSIGNS) {
            return self.string(operator + 1, label);
        } else if self.block(at, start, label) {
            return;
        } else if ends_line || rest.trim() == "\\" {
            return self.on_next_line(at, operator, label);
        }
        // `${NAME:-default}`, and Spring's `${name:default}`.
        if self.before(at, "{") && self.before(at - 1, "$") {
            let default = rest.strip_prefix('-').unwrap_or(rest);
            let length = default.find('}').filter(|_| !default.starts_with(['?', '+']));
            let start = start + rest.len() - default.len();
            return self.bare(start..start + length.unwrap_or_default(), true, label);
        }
        // Markdown's `**Password:** this`.
        let stars = if self.syntax == Syntax::Prose && rest.starts_with("** ") { 2 } else { 0 };
        let (operator, start, rest) = (operator + stars, start + stars, &rest[stars..]);
        let Some(first) = self.tokens.get(operator + 1) else { return };
        if first.is_quoted() || self.syntax <= Syntax::Prose || name.is_quoted() {
            self.expression(operator + 1, label);
        }
        // JSON's numbers and keywords have to stay.
        if first.is_quoted() || name.is_quoted() && self.syntax < Syntax::Script {
            return;
        }
        let is_tight = !sign.is_spaced && !first.is_spaced;
        let is_setting = self.starts_line(at)
            && (self.syntax == Syntax::Settings || self.syntax == Syntax::Script && !is_tight);
        let value = match is_setting {
            true => rest.split(" #").next().unwrap_or_default(),
            false => bare_word(rest, self.before(at, "? &")),
        };
        let is_variable = !name.text.contains(char::is_lowercase) || name.text.starts_with('-');
        let is_in_list = self.before(at, "; ? &") && !name.is_spaced;
        let is_alone = self.starts_line(at) && rest.trim() == value.trim();
        let is_literal = match self.syntax {
            _ if is_setting => true,
            _ if is_call(value) || self.is(operator + 2, "( [") && self.syntax <= Syntax::Code => {
                false
            }
            _ if label.has("authorization") && has_scheme(value) => true,
            Syntax::Message | Syntax::Code => {
                is_tight && sign.is("=") && (is_variable || is_in_list) && !is_path_of_names(value)
            }
            Syntax::Prose => {
                (is_tight && sign.is("=") || is_alone && sign.is(":")) && !is_path_of_names(value)
            }
            Syntax::Script | Syntax::Settings => {
                sign.is("=") || is_tight && name.is("pass") || self.before(at, "{ , #")
            }
        };
        if is_setting && (value.trim_start().starts_with(['[', '{']) || is_call(value)) {
            return self.expression(operator + 1, label);
        }
        self.bare(start..start + value.len(), is_literal, label);
    }

    /// A value on the line after its name.
    fn on_next_line(&mut self, at: usize, operator: usize, label: &Label) {
        let next = self.past_newlines(operator + 1 + usize::from(self.is(operator + 1, "\\")));
        let Some(first) = self.tokens.get(next) else { return };
        if first.is_quoted() && !self.is(next + 1, ":") {
            return self.expression(next, label);
        }
        let (line, depth) = (self.rest_of_line(first.start), self.indent_at(at));
        let is_scalar = !line.contains(": ") && !line.trim_end().ends_with(':');
        if self.syntax >= Syntax::Script
            && is_scalar
            && self.indent_at(next) > depth
            && !line.starts_with('#')
        {
            let window = &self.text[..self.text.floor_char_boundary(first.start + MAX_BARE_BYTES)];
            let lines = lines_from(window, first.start).map(|line| trimmed(window, line));
            let items =
                lines.take_while(|item| window[item.clone()].starts_with("- ")).collect_vec();
            if items.is_empty() {
                self.bare(first.start..first.start + line.len(), true, label);
            }
            items.into_iter().for_each(|item| self.bare(item.start + 2..item.end, true, label));
        }
    }

    /// Takes a block scalar, a here-document or a string of several lines, if one opens at `start`.
    fn block(&mut self, at: usize, start: usize, label: &Label) -> bool {
        let opening = self.rest_of_line(start).trim();
        let from = start + indent(self.rest_of_line(start));
        let window = &self.text[..self.text.floor_char_boundary(from + MAX_BLOCK_BYTES)];
        let below = || lines_from(window, from).skip(1);
        let is_scalar = matches!(opening.trim_end_matches(['-', '+']), "|" | ">");
        let quote = ["\"\"\"", "'''", "`"].into_iter().find(|it| opening.starts_with(it));
        let quote = quote
            .filter(|&it| it != "`" || self.syntax == Syntax::Code && !opening[1..].contains('`'));
        let heredoc = opening
            .split_once("<<")
            .filter(|(head, _)| head.is_empty() || head.starts_with("$(cat"));
        let lines = if label.strength == Strength::Weak {
            return false;
        } else if is_scalar {
            let depth = self.indent_at(at);
            let is_inside = |line: &str| line.trim().is_empty() || indent(line) > depth;
            below().take_while(|line| is_inside(&window[line.clone()])).collect_vec()
        } else if let Some(quote) = quote {
            let from = from + quote.len();
            let Some(length) = window[from..].find(quote) else { return false };
            lines_from(&window[..from + length], from).collect()
        } else if let Some((_, word)) = heredoc {
            let word = word.trim_matches(|c: char| !c.is_alphanumeric());
            let closes = |line: &Range<usize>| window[line.clone()].trim_start().starts_with(word);
            let Some(length) = below().take(MAX_HEREDOC_LINES).position(|line| closes(&line))
            else {
                return false;
            };
            below().take(length).collect()
        } else {
            return false;
        };
        self.read_to = lines.last().map_or(self.read_to, |line| line.end);
        lines.into_iter().for_each(|line| self.take(trimmed(self.text, line), label));
        true
    }
}

/// `read_password(…)` or `settings[…]`.
fn is_call(value: &str) -> bool {
    let callee = value.trim_start().split_once(['(', '[']).map(|(callee, _)| callee);
    callee.is_some_and(|callee| {
        callee.len() >= 3
            && callee.chars().all(|c| c.is_ascii_alphabetic() || "_.:$".contains(c))
            && surprise(value) < 8
    })
}

/// `settings.db_password` or `DB_PASSWORD`: what a variable is given in code.
fn is_path_of_names(value: &str) -> bool {
    let value = value.trim();
    let is_name = value.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    let last = label::words(value).pop().unwrap_or_default();
    is_name
        && (value.contains('.') || Label::of(&last).is_some() && !value.contains(char::is_numeric))
}

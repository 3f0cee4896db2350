//! Finds the literals that are given to the name of a password or a key, in any language.

mod assigned;
mod call;
mod expression;
mod getter;
mod group;
mod literal;
mod reader;
mod spaced;
mod structure;
mod typed;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use reader::{MAX_LINES, Reader};

use super::command;
use super::token::{Kind, Token, tokens, unescaped};
use crate::support::redact::format::MARK;
use crate::support::redact::label::{self, Label};
use crate::support::redact::origin::{Origin, SecretsLayout, Syntax};
use crate::support::redact::text::lines_from;

/// Of strings in strings: a command in code, in a finding, in stored JSON.
const MAX_DEPTH: usize = 5;

pub fn values(text: &str, origin: Origin) -> Vec<Range<usize>> {
    within(text, origin.syntax, origin.layout == SecretsLayout::Logins, 0)
}

fn within(text: &str, syntax: Syntax, lists_logins: bool, depth: usize) -> Vec<Range<usize>> {
    static PLACES: LazyLock<AhoCorasick> = LazyLock::new(|| label::finder(command::CUES));
    let places = PLACES.find_iter(text).map(|cue| cue.start());
    let cues = label::cues(text).into_iter().merge(places).collect_vec();
    let mut found = Vec::new();
    for region in regions(text, &cues) {
        let tokens = tokens(text, region.clone());
        let mut reader = Reader { text, tokens: &tokens, syntax, lists_logins, found, read_to: 0 };
        reader.read(&cues, syntax, depth);
        found = reader.found;
        // A string's content has been read by itself.
        let is_outside = |start: usize| {
            let holder = tokens[..tokens.partition_point(|it| it.start <= start)].last();
            holder.is_none_or(|it| !it.is_quoted() || it.range().end <= start)
        };
        let placed = command::passwords(text, region).into_iter();
        found.extend(placed.filter(|(start, _)| is_outside(*start)).map(|(_, password)| password));
    }
    found
}

/// The lines that hold a cue, and the few after them.
fn regions(text: &str, cues: &[usize]) -> Vec<Range<usize>> {
    let (mut regions, mut line_end) = (Vec::<Range<usize>>::new(), 0);
    for &cue in cues {
        if cue < line_end {
            continue;
        }
        let start = text[..cue].rfind('\n').map_or(0, |at| at + 1);
        let ends = lines_from(text, start).take(MAX_LINES).map(|line| line.end).collect_vec();
        line_end = ends.first().copied().unwrap_or(start);
        let end = ends.last().copied().unwrap_or(start);
        match regions.last_mut() {
            Some(last) if last.end >= start => last.end = end,
            _ => regions.push(start..end),
        }
    }
    regions
}

impl Reader<'_> {
    fn read(&mut self, cues: &[usize], syntax: Syntax, depth: usize) {
        for (at, token) in self.tokens.iter().enumerate() {
            if token.kind == Kind::Newline {
                self.syntax = syntax;
            } else if syntax == Syntax::Code && self.opens_comment(at) {
                self.syntax = Syntax::Prose;
            }
            let next_cue = cues.get(cues.partition_point(|&cue| cue < token.start));
            if token.start < self.read_to || next_cue.is_none_or(|&cue| cue >= token.range().end) {
                continue;
            }
            if token.is_quoted() && depth < MAX_DEPTH {
                self.inside(token, depth);
            }
            if token.kind == Kind::Word {
                self.positional(at);
                self.returned(at);
            }
            self.typed(at);
            let is_name = token.kind == Kind::Word
                || token.is_quoted()
                    && token.text.matches(' ').count() <= 2
                    && !token.text.contains(MARK)
                    && !token.text.contains(['=', ',', '?', '{', '(', '\\']);
            if let Some(label) = is_name.then(|| Label::of(token.text)).flatten() {
                self.after(at, &label);
            }
        }
    }

    fn inside(&mut self, string: &Token, depth: usize) {
        let syntax = if self.syntax == Syntax::Message { Syntax::Message } else { Syntax::Prose };
        let (plain, places) = unescaped(string.text);
        let found = within(&plain, syntax, false, depth + 1).into_iter();
        let place = |at: usize| places.get(at).map(|place| string.start + place);
        self.found.extend(found.filter_map(|range| Some(place(range.start)?..place(range.end)?)));
    }

    /// Takes whatever the label at `at` is given.
    fn after(&mut self, at: usize, label: &Label) {
        let token = &self.tokens[at];
        let is_flag = token.text.starts_with("--")
            || token.text.starts_with('-') && token.is_spaced && !self.starts_line(at);
        let next = at + 1;
        let is_prefixed_tag = at >= 3 && self.before(at, ":") && self.is(at - 3, "<");
        if (self.before(at, "<") || is_prefixed_tag) && !token.is_spaced {
            self.element(at, label);
        } else if let Some(operator) = self.operator_after(at) {
            self.assigned(at, operator, label);
            self.grouped(at, operator, label);
        } else if self.is(next, "(") && !token.is_quoted() {
            let arguments = self.arguments(next);
            let argument = arguments.last().filter(|_| !label.has_suffix && arguments.len() <= 2);
            argument.into_iter().for_each(|&argument| self.expression(argument, label));
            for string in
                arguments.iter().filter_map(|&it| self.tokens.get(it)).filter(|it| it.is_quoted())
            {
                self.bare(string.range(), false, label);
            }
        } else if token.is_quoted() && self.is(next, ",") && (is_flag || self.is_first_argument(at))
        {
            let value = self.past_newlines(next + 1);
            let is_name = |it: &Token| it.text.starts_with('-') || self.is(value + 1, ":");
            if self.tokens.get(value).is_some_and(|it| it.is_quoted() && !is_name(it)) {
                self.string(value, label);
            }
        } else if self.syntax == Syntax::Prose && self.before(at, "|") && self.is(next, "|") {
            // A row of a table.
            let value = self.tokens.get(next + 1).filter(|_| self.is(next + 2, "|"));
            value.into_iter().for_each(|value| self.bare(value.range(), true, label));
        } else if token.kind == Kind::Word {
            self.spaced(at, is_flag, label);
        }
        self.paired(at, label);
        self.in_column(at, label);
    }
}

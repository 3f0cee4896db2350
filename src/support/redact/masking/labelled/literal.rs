//! Takes a value that was found, if it is a literal and may be a secret.

use std::ops::Range;

use super::reader::Reader;
use crate::support::redact::label::Label;
use crate::support::redact::masking::token::Kind;
use crate::support::redact::masking::value::{is_blank, is_secret, is_secret_if_literal};
use crate::support::redact::origin::{Syntax, is_in};
use crate::support::redact::text::trimmed;

impl Reader<'_> {
    pub(super) fn string(&mut self, at: usize, label: &Label) {
        let Some(token) = self.tokens.get(at).filter(|it| it.is_quoted()) else { return };
        // In Markdown, backticks hold code.
        let is_literal = token.kind != Kind::Quoted(b'`')
            || self.syntax == Syntax::Code
            || self.before(at, "=")
            || self.syntax == Syntax::Prose
                && self.before(at, ": *")
                && token.text.chars().all(char::is_alphanumeric);
        // Between two strings that are joined, as in `"password='" + value + "'"`.
        let is_joint =
            token.text.trim().starts_with(['+', '.']) && token.text.trim().ends_with(['+', '.']);
        if !is_joint {
            self.bare(token.range(), is_literal, label);
        }
    }

    pub(super) fn bare(&mut self, range: Range<usize>, is_literal: bool, label: &Label) {
        let range = trimmed(self.text, range);
        if is_literal || is_secret_if_literal(label, &self.text[range.clone()]) {
            self.take(range, label);
        }
    }

    pub(super) fn take(&mut self, mut range: Range<usize>, label: &Label) {
        let value = &self.text[range.clone()];
        if let Some((_, rest)) = value.split_once(' ').filter(|_| has_scheme(value)) {
            range.start = range.end - rest.trim_start().len();
        }
        let value = &self.text[range.clone()];
        if !is_blank(value) && is_secret(label, value) {
            self.found.push(range);
        }
    }
}

/// The value that opens `rest`, with the spaces before it, where it is one word among others.
pub(super) fn bare_word(rest: &str, is_in_query: bool) -> &str {
    let value = rest.trim_start();
    let scheme = value.find(' ').filter(|_| has_scheme(value)).map_or(0, |at| at + 1);
    let from = rest.len() - value.len() + scheme;
    let ends = |c: char| c.is_whitespace() || "\"'`;\\".contains(c) || is_in_query && c == '&';
    let word = &rest[..rest[from..].find(ends).map_or(rest.len(), |length| from + length)];
    let word = word.split("</").next().unwrap_or_default();
    word.trim_end_matches([',', '.', ':']).trim_end_matches(|c| {
        let opener = [(')', '('), (']', '['), ('}', '{')].into_iter().find(|pair| pair.0 == c);
        opener.is_some_and(|(_, opener)| !word.contains(opener))
    })
}

pub(super) fn has_scheme(value: &str) -> bool {
    let scheme = value.trim_start().split_once(' ').map_or("", |(scheme, _)| scheme);
    is_in("Bearer bearer Basic Token token Bot ApiKey SSWS", scheme)
}

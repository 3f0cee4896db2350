//! The tokens being read, and tests of what surrounds one.

use std::ops::Range;

use crate::support::redact::masking::token::{Kind, Token};
use crate::support::redact::origin::Syntax;

/// How far a value may be from its label, and how long it may be. They keep the time linear.
pub const MAX_LINES: usize = 6;
pub const MAX_TOKENS: usize = 48;
pub const MAX_BARE_BYTES: usize = 512;

pub const ASSIGNS: &str = "= : := => ?= += ||= ??= <-";
pub const COMPARES: &str = "== === != !==";

pub struct Reader<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token<'a>],
    /// Of the line at hand.
    pub syntax: Syntax,
    pub lists_logins: bool,
    pub found: Vec<Range<usize>>,
    /// The end of the last value of several lines.
    pub read_to: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn rest_of_line(&self, start: usize) -> &'a str {
        let rest = &self.text[start..self.text.floor_char_boundary(start + MAX_BARE_BYTES)];
        rest.split(['\n', '\r']).next().unwrap_or_default()
    }

    /// How deep the line of this token is. The dash of a list counts as a space.
    pub(super) fn indent_at(&self, at: usize) -> usize {
        let start = self.tokens[at].start;
        let before = &self.text[self.text.ceil_char_boundary(start.saturating_sub(200))..start];
        let line = before.rsplit('\n').next().unwrap_or_default();
        line.len() - line.trim_start_matches([' ', '\t', '-']).len()
    }

    /// Whether only a bullet, a comment's sign or a diff's comes before it on its line.
    pub(super) fn starts_line(&self, at: usize) -> bool {
        let first = (0..at).rev().take(4).find(|&before| !self.is(before, "- + # / * ; export"));
        first.map_or(at <= 4, |before| self.tokens[before].kind == Kind::Newline)
    }

    pub(super) fn opens_comment(&self, at: usize) -> bool {
        let is_slashes = self.is(at, "/") && self.is(at + 1, "/ *");
        self.tokens[at].is_spaced && (is_slashes || self.is(at, "# --"))
    }

    pub(super) fn past_newlines(&self, at: usize) -> usize {
        (at..at + MAX_LINES).find(|&at| !self.is(at, "\n")).unwrap_or(at)
    }

    pub(super) fn is(&self, at: usize, list: &str) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is(list))
    }

    pub(super) fn is_quoted(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(Token::is_quoted)
    }

    pub(super) fn before(&self, at: usize, list: &str) -> bool {
        at.checked_sub(1).is_some_and(|before| self.is(before, list))
    }
}

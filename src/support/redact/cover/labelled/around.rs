//! What stands around a token.

use super::{MAX_BARE_BYTES, MAX_LINES, Reader};
use crate::support::redact::cover::token::{Kind, Token};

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

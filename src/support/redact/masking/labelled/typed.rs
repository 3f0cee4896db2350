//! Values that a test of a page types into the field for a password.

use super::reader::{MAX_TOKENS, Reader};
use crate::support::redact::format::MARK;
use crate::support::redact::label::{self, Label};
use crate::support::redact::masking::token::{Kind, Token};
use crate::support::redact::origin::is_in;

/// Calls that enter text, by their name in small letters and without signs.
const TYPES: &str = "type typetext fill fillin fillfield sendkeys presssequentially setvalue addvalue \
    val settext entertext inputtext inserttext replacetext change changetext paste";
/// What may stand before the text, as in `with: "this"` and `{ target: { value: "this" } }`.
const LEADS_IN: &str = "{ : = => \n target value text with";

impl Reader<'_> {
    /// Takes what is typed into a field, if the token at `at` selects or names one for a secret.
    pub(super) fn typed(&mut self, at: usize) {
        let token = &self.tokens[at];
        if token.text.contains(MARK) || !label::mentions_a_secret(token.text) {
            return;
        }
        let Some(from) = self.beside_field(at).or_else(|| self.chained_on_field(at)) else {
            return;
        };
        let value = (from..from + 12).find(|&next| !self.is(next, LEADS_IN));
        let Some((value, label)) = value.zip(Label::of("password")) else { return };
        let Some(string) = self.tokens.get(value).filter(|it| it.is_quoted()) else { return };
        // With the name of a key after it, the text would pass for a template.
        let keys = ["{enter}", "{Enter}", "{tab}", "{Tab}"];
        match keys.iter().find_map(|key| string.text.strip_suffix(key)) {
            Some(text) => self.bare(string.start..string.start + text.len(), true, &label),
            None => self.string(value, &label),
        }
    }

    /// Where the text starts in `type(field, "this")` and `fill_in "Password", with: "this"`.
    fn beside_field(&self, at: usize) -> Option<usize> {
        let line = (0..at).rev().take(MAX_TOKENS).take_while(|&it| !self.is(it, "\n ;"));
        let first = line.clone().last().unwrap_or(at);
        if let Some(call) = line.clone().find(|&it| types(&self.tokens[it])) {
            if !self.is(call + 1, "(") {
                return (at <= call + 2 && self.is(at + 1, ",")).then_some(at + 2);
            }
            let second = self.arguments(call + 1).get(1).copied();
            return second.filter(|&second| second > at);
        }
        // A formatter has put the call on the line above.
        let finds = label::words(self.tokens[first].text)
            .windows(2)
            .any(|pair| is_in("get find query", &pair[0]) && is_in("by element", &pair[1]));
        let end = (at..at + MAX_TOKENS).find(|&it| self.is(it, "\n"))?;
        (finds && self.before(end, ",") && self.before(end - 1, ")")).then_some(end)
    }

    /// Where the text starts in `get("#password").clear().type("this")`.
    fn chained_on_field(&self, at: usize) -> Option<usize> {
        for (next, token) in self.tokens.iter().enumerate().skip(at).take(MAX_TOKENS) {
            let is_chained = next == at || token.text.starts_with('.') || self.before(next, "->");
            let is_value = token.kind == Kind::Word && token.text.ends_with(".value");
            if is_chained && is_value && self.is(next + 1, "=") {
                return Some(next + 2);
            } else if is_chained && (types(token) || token.is(".set")) {
                if !self.is(next + 1, "(") {
                    return self.is_quoted(next + 1).then_some(next + 1);
                }
                // Of two strings, the first selects another field.
                let selects = self.arguments(next + 1).get(1).is_some_and(|&it| self.is_quoted(it));
                return (!selects).then_some(next + 2);
            }
            let goes_on = self.before(next, "(")
                || self.is(next + 1, ") ->")
                || self.tokens.get(next + 1).is_some_and(|it| it.text.starts_with('.'));
            if token.is(";") || token.kind == Kind::Newline && !goes_on {
                break;
            }
        }
        None
    }
}

fn types(token: &Token) -> bool {
    let name = token.text.rsplit('.').next().filter(|name| name.len() <= 24);
    token.kind == Kind::Word && name.is_some_and(|name| is_in(TYPES, &label::words(name).concat()))
}

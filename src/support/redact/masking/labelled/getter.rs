//! Values that a function with the name of a secret returns.

use super::reader::{MAX_TOKENS, Reader};
use crate::support::redact::label::{self, Label, Strength};
use crate::support::redact::masking::token::Kind;

impl Reader<'_> {
    /// `getPassword() { return "this" }`, where `at` is the name.
    pub(super) fn returned(&mut self, at: usize) {
        let Some(value) = self.body_of_getter(at).filter(|&it| self.is_quoted(it)) else { return };
        let words = label::words(self.tokens[at].text);
        let name = words.iter().skip_while(|word| *word == "get").cloned().collect::<Vec<_>>();
        let label = Label::of(&name.join("_"));
        let mut line = (0..at).rev().take(MAX_TOKENS).take_while(|&it| !self.is(it, "\n"));
        let is_condition = line.any(|it| self.is(it, "if elif while for match switch case when"));
        if let Some(label) = label.filter(|it| it.strength > Strength::Weak && !it.has_suffix)
            && !is_condition
        {
            self.expression(value, &label);
        }
    }

    /// Where the result starts, if the function takes nothing and returns at once.
    fn body_of_getter(&self, at: usize) -> Option<usize> {
        let open = at + 1 + usize::from(self.is(at + 1, "=") && self.is(at + 2, "("));
        let has_brackets = self.is(open, "(");
        let next = match has_brackets {
            true => {
                let close = (open + 1..open + 4).find(|&it| !self.is(it, "& self cls void"));
                close.filter(|&it| self.is(it, ")"))? + 1
            }
            false => open,
        };
        let is_type = |it: usize| {
            self.is(it, ": -> & ' ? < > *")
                || !self.is(it, "return")
                    && self.tokens.get(it).is_some_and(|it| it.kind == Kind::Word)
        };
        let opener = (next..next + 10).find(|&it| !is_type(it))?;
        let body = (opener..opener + 10).find(|&it| !self.is(it, "{ \n get => ="))?;
        let is_ruby = self.before(at, "def") && opener == next;
        match self.is(body, "return") {
            true => {
                let is_opened = self.before(opener, ":") && has_brackets
                    || self.is(self.past_newlines(opener), "{ =>");
                (is_opened || is_ruby).then_some(body + 1)
            }
            false => (is_ruby || has_brackets && self.is(opener, "{ => =")).then_some(body),
        }
    }
}

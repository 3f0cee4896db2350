//! Values that are arguments of a call.

use super::reader::{MAX_TOKENS, Reader};
use crate::support::redact::label::{self, Label};
use crate::support::redact::masking::command;
use crate::support::redact::masking::token::Kind;
use crate::support::redact::origin::is_in;

impl Reader<'_> {
    /// `login("user", "this")`.
    pub(super) fn positional(&mut self, at: usize) {
        let open = at + 1 + usize::from(self.is(at + 1, "= :") && self.tokens[at].is("auth"));
        if !self.is(open, "(") {
            return;
        }
        let arguments = self.arguments(open);
        let position =
            command::password_argument(&label::words(self.tokens[at].text), arguments.len());
        if let Some((&argument, label)) =
            position.and_then(|it| arguments.get(it)).zip(Label::of("password"))
        {
            self.string(argument, &label);
        }
    }

    /// The first token of each argument in the brackets that open at `open`.
    pub(super) fn arguments(&self, open: usize) -> Vec<usize> {
        let (mut arguments, mut depth) = (Vec::new(), 0_usize);
        for at in open..self.tokens.len().min(open + MAX_TOKENS) {
            depth += usize::from(self.is(at, "( [ {"));
            depth = depth.saturating_sub(self.is(at, ") ] }").into());
            let next = self.past_newlines(at + 1);
            match depth {
                0 => break,
                1 if (at == open || self.is(at, ",")) && !self.is(next, ")") => {
                    arguments.push(next)
                }
                _ => {}
            }
        }
        arguments
    }

    /// As in `define("DB_PASSWORD", …)` and `{"password", …}`, but not in a list of fields.
    pub(super) fn is_first_argument(&self, at: usize) -> bool {
        let Some(open) = (0..at).rev().take(3).find(|&before| !self.is(before, "\n")) else {
            return false;
        };
        let callee = open.checked_sub(1).map(|callee| &self.tokens[callee]);
        match callee.filter(|it| it.kind == Kind::Word && !it.is("in of return")) {
            Some(callee) if self.is(open, "(") => {
                let lists = "only except omit pick select exclude fields equal equals be t describe it test";
                !label::words(callee.text).last().is_some_and(|word| is_in(lists, word))
            }
            _ => self.is(open, "{") && self.is(at + 3, "}"),
        }
    }
}

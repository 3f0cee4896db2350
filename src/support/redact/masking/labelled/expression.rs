//! The literals that an expression comes to.

use super::reader::{COMPARES, MAX_TOKENS, Reader};
use crate::support::redact::label::{self, Label};
use crate::support::redact::masking::token::Kind;
use crate::support::redact::origin::is_in;

/// Calls that return what they are given, by the last word of their name.
const WRAPPERS: &str = "string str from some byte bytes secret encode decode new of text ptr default \
    or else hash hashpw sync make bcrypt password ref state sensitive plain equals spec";
/// Calls that take a name, and then a default.
const LOOK_UPS: &str = "get getenv env fetch property config setting string var variable coalesce";

impl Reader<'_> {
    /// Takes the strings that an expression comes to: those that stand alone, as a fallback or in a
    /// wrapper, but not the names that it looks up.
    pub(super) fn expression(&mut self, from: usize, label: &Label) {
        // For each open bracket, from which of its arguments on a string is the value.
        let mut open = Vec::<(Option<usize>, usize)>::new();
        for at in from..self.tokens.len().min(from + MAX_TOKENS) {
            let token = &self.tokens[at];
            let last = at.checked_sub(1).filter(|_| at > from).map(|last| &self.tokens[last]);
            if token.is("( [ {") {
                let callee =
                    last.filter(|it| it.kind == Kind::Word).map(|it| label::words(it.text));
                let word =
                    callee.as_ref().and_then(|words| words.last()).map_or("", String::as_str);
                let asks = callee
                    .iter()
                    .flatten()
                    .any(|it| is_in("get getenv env read load prompt ask", it));
                let first = match token.text {
                    "(" if last.is_none() || is_in(WRAPPERS, word) && !asks => Some(0),
                    "(" if is_in("or else", word) => Some(0),
                    "(" if asks || is_in(LOOK_UPS, word) => Some(1),
                    "[" if last.is_none() && !label.has_suffix => Some(0),
                    _ => None,
                };
                // What follows the first argument of a wrapper is an encoding or the like.
                open.push((first, if token.is("[") { usize::MAX } else { 0 }));
            } else if token.is(") ] }") {
                if open.pop().is_none() {
                    return;
                }
            } else if token.is(", ;") || token.kind == Kind::Newline {
                let continues = self.before(at, "+ || ?? \\") || self.is(at + 1, "+ || ??");
                match open.last_mut() {
                    None if token.kind == Kind::Newline && continues => {}
                    None => return,
                    Some((_, argument)) => {
                        *argument = argument.saturating_add(token.is(",").into())
                    }
                }
            } else if token.is_quoted() {
                let is_value = |&(first, argument): &(Option<usize>, usize)| {
                    first.is_some_and(|first| argument == first || argument == usize::MAX)
                };
                let is_default =
                    at > from + 1 && self.before(at, "= :") && self.before(at - 1, "default");
                let is_given = match last {
                    None => true,
                    Some(last) if last.is("= :") && !open.is_empty() => is_default,
                    Some(last) if last.is(":") => self.tokens[from..at].iter().any(|it| it.is("?")),
                    Some(last) => last.is("( [ , + ? || ?? ?: or else \n ConvertTo-SecureString"),
                };
                let is_tested = self.is(at + 1, COMPARES) || self.is(at + 1, "in");
                if is_given && !is_tested && (is_default || open.iter().all(is_value)) {
                    self.string(at, label);
                }
            } else if open.is_empty() && token.is("= # =>") {
                return;
            }
        }
    }
}

//! Values that a structure ties to their name: an element, a pair or a column.

use super::reader::{MAX_BARE_BYTES, MAX_TOKENS, Reader};
use crate::support::redact::label::{Label, Strength};
use crate::support::redact::masking::token::Kind;
use crate::support::redact::text::{indent, lines_from, trimmed};

impl Reader<'_> {
    /// `<password>this</password>`, where `at` is in the opening tag.
    pub(super) fn element(&mut self, at: usize, label: &Label) {
        let Some(close) =
            (at..at + 16).find(|&at| self.is(at, "> </ \n")).filter(|&at| self.is(at, ">"))
        else {
            return;
        };
        let start = self.tokens[close].range().end;
        let rest = &self.text[start..self.text.floor_char_boundary(start + MAX_BARE_BYTES)];
        let Some((content, _)) = rest.split_once("</") else { return };
        let data =
            content.trim_start().strip_prefix("<![CDATA[").and_then(|it| it.split_once("]]>"));
        let (skipped, content) =
            data.map_or((0, content), |(it, _)| (indent(content) + "<![CDATA[".len(), it));
        if data.is_some() || !content.contains('<') {
            let lines = lines_from(&self.text[..start + skipped + content.len()], start + skipped);
            lines.for_each(|line| self.take(trimmed(self.text, line), label));
        }
    }

    /// A label that is itself a value, as in `name: DB_PASSWORD`, with a `value` or a `default` near.
    pub(super) fn paired(&mut self, at: usize, label: &Label) {
        let is_named = at >= 2
            && self.before(at, ": = => >")
            && self.tokens[at - 2].reads("name key id env variable parameterkey parametername");
        let opens = self.is(at + 1, ":") && self.is(at + 2, "\n {") || self.is(at + 1, "{");
        let is_tag = self.before(at, "<");
        let is_declared =
            self.tokens[at].is_quoted() && self.is(at + 1, ",") && self.before(at, "( ,")
                || self.before(at, "--name");
        if !(is_named || opens || is_tag || is_declared) || label.strength == Strength::Weak {
            return;
        }
        if is_named && self.is(at + 1, ">") {
            self.element(at, label);
        }
        let keys = "value default defaultvalue envdefault parametervalue stringvalue --value";
        let depth = self.indent_at(at);
        for next in at + 1..self.tokens.len().min(at + MAX_TOKENS) {
            let token = &self.tokens[next];
            let is_key = self.is(next + 1, ": = =>");
            let has_left = self.starts_line(next)
                && token.kind != Kind::Newline
                && (self.indent_at(next) < depth + usize::from(opens) || token.is("-"));
            if has_left || token.is("} )") || is_key && token.reads("name key") {
                return;
            } else if self.before(next, "<") && token.is("value string") {
                return self.element(next, label);
            } else if token.reads(keys) && is_key {
                return self.assigned(next, next + 1, label);
            } else if token.is("--value") {
                return self.spaced(next, true, label);
            } else if token.is("/") && self.is(next + 1, ">") || token.is("</") && !is_named {
                return;
            }
        }
    }

    /// `(name, password) VALUES ('ann', 'this')`, and `name, password = "ann", "this"`.
    pub(super) fn in_column(&mut self, at: usize, label: &Label) {
        let is_before = |column: &usize| at >= column * 2 && self.is(at + 1 - column * 2, ",");
        let column = (1..MAX_TOKENS).take_while(is_before).count();
        let close =
            (at + 1..at + MAX_TOKENS).step_by(2).find(|&next| !self.is(next, ",")).unwrap_or(at);
        let keyword = self.past_newlines(close + 1);
        if self.is(close, ")") && self.is(keyword, "values") {
            let row = self.arguments(self.past_newlines(keyword + 1));
            row.get(column).into_iter().for_each(|&value| self.string(value, label));
        } else if self.is(close, "= :=")
            && (1..=column).all(|it| self.is(close + it * 2, ","))
            && column > 0
        {
            self.string(close + 1 + column * 2, label);
        }
    }
}

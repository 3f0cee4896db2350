//! Values in a map whose name says that it holds secrets, whatever its own keys are.

use std::ops::Range;

use super::reader::{ASSIGNS, Reader};
use crate::support::redact::label::{self, Label};
use crate::support::redact::masking::token::{Kind, tokens};
use crate::support::redact::origin::Syntax;
use crate::support::redact::text::{indent, lines_from};

/// How much of a map is read. It keeps the time linear.
const MAX_BYTES: usize = 2_048;

impl Reader<'_> {
    /// `secrets = { stripe: "this" }`, where `at` is the name.
    pub(super) fn grouped(&mut self, at: usize, operator: usize, label: &Label) {
        // Our own JSON has the `secrets` lens for a key.
        let may_be_ours = self.syntax == Syntax::Message && self.is_quoted(at);
        if may_be_ours || !label.names_a_group() || !self.is(operator, ASSIGNS) {
            return;
        }
        let is_go = self.is(operator + 1, "map");
        let open =
            operator + if is_go { 6 } else { 1 + usize::from(self.is(operator + 1, "dict")) };
        let Some(start) = self.tokens.get(open).map(|it| it.start) else { return };
        let window = &self.text[..self.text.floor_char_boundary(start + MAX_BYTES)];
        let entries = match self.syntax {
            _ if self.is(open, "{ [ (") => in_brackets(window, start),
            Syntax::Script if self.is(open, "\n") => indented(window, start, self.indent_at(at)),
            _ => return,
        };
        let Some(label) = Label::of("api_key") else { return };
        for (key, range) in entries {
            let value = &self.text[range.clone()];
            let is_caption = value.contains(' ') && value.starts_with(char::is_uppercase);
            if !is_caption && !label::is_about_a_secret(key) {
                self.bare(range, true, &label);
            }
        }
    }
}

/// Each key that is given a string, in the brackets that open at `start`.
fn in_brackets(text: &str, start: usize) -> Vec<(&str, Range<usize>)> {
    let (mut entries, mut depth) = (Vec::new(), 0_usize);
    for three in tokens(text, start..text.len()).windows(3) {
        let [key, sign, value] = three else { continue };
        depth = (depth + usize::from(key.is("{ [ ("))).saturating_sub(key.is("} ] )").into());
        let is_key = key.kind == Kind::Word || key.is_quoted();
        match depth {
            0 => break,
            1 if is_key && sign.is(": = =>") && value.is_quoted() => {
                entries.push((key.text, value.range()));
            }
            _ => {}
        }
    }
    entries
}

/// Each key of YAML that is given a word or a string, one level below the line that ends at `start`.
fn indented(text: &str, start: usize, depth: usize) -> Vec<(&str, Range<usize>)> {
    let lines = lines_from(text, start).skip(1).map(|line| (line.start, &text[line]));
    let lines = lines.filter(|(_, line)| !line.trim().is_empty() && !line.trim().starts_with('#'));
    let mut lines = lines.take_while(|(_, line)| indent(line) > depth).peekable();
    let level = lines.peek().map(|(_, line)| indent(line));
    let entries = lines.filter(|(_, line)| Some(indent(line)) == level).filter_map(|(at, line)| {
        let (key, rest) = line.split_once(": ").filter(|_| !line.trim().starts_with('-'))?;
        let value = rest.split(" #").next()?.trim().trim_matches(['"', '\'']);
        let start = at + line.len() - rest.len() + rest.find(value)?;
        (!value.starts_with(['{', '[', '&', '*'])).then_some((key, start..start + value.len()))
    });
    entries.collect()
}

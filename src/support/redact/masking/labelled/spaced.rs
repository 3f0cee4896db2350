//! Values that follow a name with no operator.

use super::literal::{bare_word, has_scheme};
use super::reader::Reader;
use crate::support::redact::label::{Label, Strength};
use crate::support::redact::masking::token::Kind;
use crate::support::redact::origin::{Syntax, is_in};

impl Reader<'_> {
    /// A value after nothing but a space: of a flag, a directive or a sentence.
    pub(super) fn spaced(&mut self, at: usize, is_flag: bool, label: &Label) {
        let is_told = self.is(at + 1, "is was to");
        let next = at + 1 + usize::from(is_told);
        let Some(value) = self.tokens.get(next).filter(|it| it.is_spaced) else { return };
        let is_declared = self.before(at, "env arg define set setenv -x -gx");
        if value.is_quoted() {
            // In a sentence, `the secret "db"` names one.
            let is_sure =
                label.strength == Strength::Password && !label.has("secret") && !label.has_suffix;
            let is_verb = self.tokens[at].text == "pass";
            let is_sure = !is_verb && (is_sure || self.starts_line(at) || is_told)
                || is_flag
                || is_declared
                || has_scheme(value.text);
            return self.bare(value.range(), is_sure && value.kind != Kind::Quoted(b'`'), label);
        } else if value.kind == Kind::Newline || value.text.starts_with(['-', '\\']) {
            return;
        }
        let rest = self.rest_of_line(value.start);
        let word = bare_word(rest, false);
        let is_directive = (self.starts_line(at) || self.before(at, "config set"))
            && rest.trim_end().trim_end_matches(';') == word
            && (self.syntax == Syntax::Settings
                || self.syntax == Syntax::Script && !label.has_suffix);
        let is_literal = self.lists_logins
            || is_directive
            || self.syntax >= Syntax::Script && (is_flag || is_declared && label.words.len() > 1)
            || self.syntax == Syntax::Prose
                && is_flag
                && !is_in("flag option and or if in for with", word);
        let is_command = self.syntax != Syntax::Code && (is_flag || !label.has_suffix);
        if is_literal || is_command {
            self.bare(value.start..value.start + word.len(), is_literal && !is_told, label);
        }
    }
}

//! Invisible characters that make a line look other than it reads to a compiler.

use itertools::Itertools;

use crate::checks::introduced::{Occurrence, introduced};
use crate::checks::{Context, any_word_in};
use crate::finding::{Class, Finding, Rule};
use crate::repo::change::{Role, Text};

pub static HIDDEN: Rule = Rule::check(
    "hidden-bidi",
    Class::Must,
    "Invisible bidirectional controls change the order in which a line is shown.",
);

const OVERRIDES: [char; 2] = ['\u{202D}', '\u{202E}'];
/// The embedding, override and isolate that turn text right to left.
const REVERSERS: [char; 3] = ['\u{202B}', '\u{202E}', '\u{2067}'];

pub fn check(context: &Context) -> Vec<Finding> {
    introduced(context.change, find_occurrences)
}

fn find_occurrences(path: &str, text: &Text) -> Vec<Occurrence> {
    if text.raw().is_ascii() || !text.raw().contains(opens) {
        return Vec::new();
    }
    let role = Role::of(path);
    let is_translation = !role.is_code()
        && (any_word_in(
            path.split(['/', '.']),
            &["po", "xlf", "xliff", "locale", "locales", "i18n", "l10n"],
        ) || text.raw().chars().filter(|it| is_right_to_left(*it)).count() * 10
            > text.raw().len());
    let occurrence = |(number, line): (usize, &str)| {
        let class = class_of(line, role).filter(|_| !is_translation)?;
        let codes = line.chars().filter(|it| opens(*it)).unique();
        let codes = codes.map(|it| format!("U+{:04X}", u32::from(it))).join(", ");
        let body = format!(
            "This line holds {codes}, which cannot be seen, and can make an editor or a diff show its \
             parts in another order than a program reads them."
        );
        let finding = (HIDDEN.finding("Hidden characters can reorder this line", body))
            .fixed_by("Remove them, or write them as escapes if they are meant.")
            .citing("CWE-451 User interface misrepresentation of critical information");
        Some(Occurrence {
            key: line.into(),
            lines: vec![number],
            finding: Finding { class, ..finding },
        })
    };
    text.lines().filter_map(occurrence).collect()
}

/// `None` where the controls serve right-to-left writing, or reorder nothing.
fn class_of(line: &str, role: Role) -> Option<Class> {
    let closers = line.matches(['\u{202C}', '\u{2069}']).count();
    let is_left_open = line.matches(opens).count() > closers;
    let is_run = matches!(role, Role::Source | Role::Ci | Role::Config | Role::Manifest);
    if line.contains(is_right_to_left) {
        let is_suspect = is_left_open || line.contains(OVERRIDES);
        (is_suspect && (role.is_code() || role == Role::Ci)).then_some(Class::Optional)
    } else if line.contains(REVERSERS) {
        Some(if is_run { Class::Must } else { Class::Optional })
    } else {
        (is_left_open && is_run).then_some(Class::Optional)
    }
}

fn opens(letter: char) -> bool {
    matches!(letter, '\u{202A}' | '\u{202B}' | '\u{202D}' | '\u{202E}' | '\u{2066}'..='\u{2068}')
}

/// Hebrew, Arabic and the scripts beside them.
fn is_right_to_left(letter: char) -> bool {
    matches!(letter, '\u{0590}'..='\u{08FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;

    use crate::checks::security::CHECK;
    use crate::checks::testing::Case;

    const TROJAN: &str = "if role != \"user\u{202E} \u{2066}# an admin\u{2069} \u{2066}\":\n";

    #[test]
    fn controls_that_disguise_a_line_are_reported_in_any_file() {
        let mixed = "name = \"\u{202E}שלום\" # is_admin\n";
        let files = [("a.py", TROJAN), ("a.kt", TROJAN), ("a.md", TROJAN), ("b.py", mixed)];
        assert_snapshot!(Case::new(&[], &files).checked(&CHECK), @"
        Must hidden-bidi a.kt:1: Hidden characters can reorder this line
        Optional hidden-bidi a.md:1: Hidden characters can reorder this line
        Must hidden-bidi a.py:1: Hidden characters can reorder this line
        Optional hidden-bidi b.py:1: Hidden characters can reorder this line
        ");
    }

    #[test]
    fn right_to_left_writing_escapes_and_moved_lines_are_left_alone() {
        let files = [
            ("a.py", "greeting = \"\u{2067}שלום\u{2069}\"\nmark = \"\\u202e\"\n"),
            ("b.js", "expect(text).toBe('Hello \u{2068}Ada\u{2069}');\n"),
            ("README.md", "In Arabic, it is \u{202B}مرحبا\n"),
            ("locales/ar.json", "{\"range\": \"\u{202B}%1 - %2\u{202C}\"}\n"),
            ("old.py", "pass\n"),
            ("new.py", &format!("def check():\n    {TROJAN}")),
        ];
        assert_eq!(Case::new(&[("old.py", TROJAN)], &files).checked(&CHECK), "");
    }
}

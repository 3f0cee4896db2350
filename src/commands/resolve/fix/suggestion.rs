//! A reviewer's `suggestion` block, which needs no model to be applied.

use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use serde::{Deserialize, Serialize};

use crate::commands::edits::{decoded, edited};
use crate::engine::verify;
use crate::repo::change::{Comment, Side, Text, Thread};
use crate::support::redact::Redacted;

const MAX_CONTEXT_LINES: usize = 20;
/// Room for "nit: typo", and not for "same below".
const MAX_LABEL_LETTERS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suggestion {
    pub(super) path: String,
    /// The lines to replace, amid as many others as tell them from their likes in the file.
    passage: Vec<Redacted>,
    /// Which of the passage's lines are replaced.
    replaced: std::ops::Range<usize>,
    new: Vec<Redacted>,
}

impl Suggestion {
    /// `None` unless the comment has exactly one block, for lines that `at_head` has, and neither
    /// holds a secret, and the block can be meant as it stands.
    pub fn of(thread: &Thread, comment: &Comment, at_head: &Text) -> Option<Self> {
        let last = thread.line.filter(|_| thread.side == Side::New && !thread.is_outdated)?;
        Self::new(thread.path(), thread.start_line.unwrap_or(last), last, &comment.body, at_head)
    }

    pub(super) fn new(
        path: &str,
        first: usize,
        last: usize,
        body: &str,
        at: &Text,
    ) -> Option<Self> {
        let block = parts(body).0.into_iter().exactly_one().ok()?;
        let lines = at.redacted().lines().collect_vec();
        let start = first.checked_sub(1)?;
        let old = lines.get(start..last).filter(|old| !old.is_empty())?;
        if Redacted::from(old.join("\n") + "\n" + &block).has_mask() {
            return None;
        }
        if verify::is_broken(path, at, first..=last, block.trim_end_matches('\n')) {
            return None;
        }
        (0..=MAX_CONTEXT_LINES).find_map(|context| {
            let from = start.saturating_sub(context);
            let passage = lines.get(from..lines.len().min(last + context))?;
            let suggestion = Self {
                path: path.to_owned(),
                passage: passage.iter().map(|&line| line.into()).collect(),
                replaced: start - from..last - from,
                new: block.lines().map(Redacted::from).collect(),
            };
            suggestion.place_in(at).map(|_| suggestion)
        })
    }

    /// What `comment` says beside its block, unless that is too little to ask for anything.
    pub fn words_around(comment: &str) -> Option<String> {
        let words = parts(comment).1.split_whitespace().join(" ");
        (words.chars().filter(|c| c.is_alphanumeric()).count() > MAX_LABEL_LETTERS).then_some(words)
    }

    pub fn has_several_lines(&self) -> bool {
        self.new.len() > 1
    }

    /// The file with the suggestion in it. `None` if its lines have changed.
    pub(super) fn applied_to(&self, content: &str) -> Option<String> {
        let above = self.place_in(&decoded(content).at(&self.path))?;
        let lines = above + self.replaced.start + 1..=above + self.replaced.end;
        let new = (!self.new.is_empty()).then(|| self.new.iter().join("\n"));
        Some(edited(content, &[(lines, new)]))
    }

    /// How many lines are above the passage, if it is there exactly once.
    fn place_in(&self, text: &Text) -> Option<usize> {
        let lines = text.redacted().lines().collect_vec();
        let passage = self.passage.iter().map(Redacted::as_str).collect_vec();
        lines.windows(passage.len().max(1)).positions(|there| there == passage).exactly_one().ok()
    }
}

/// The suggestion blocks, and the other text. What is in a quotation is someone else's.
fn parts(markdown: &str) -> (Vec<String>, String) {
    let markdown = markdown.replace("\r\n", "\n");
    let (mut blocks, mut open, mut quotations) = (Vec::new(), None, 0);
    let mut words = String::new();
    for event in Parser::new(&markdown) {
        match event {
            Event::Start(Tag::BlockQuote(_)) => quotations += 1,
            Event::End(TagEnd::BlockQuote(_)) => quotations -= 1,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                open = (quotations == 0 && language.trim() == "suggestion").then(String::new);
            }
            Event::Text(text) | Event::Code(text) if quotations == 0 => {
                open.as_mut().unwrap_or(&mut words).push_str(&text);
            }
            Event::SoftBreak | Event::End(TagEnd::Paragraph | TagEnd::Item) => words.push(' '),
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    (blocks, words)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suggest(code: &str, line: usize, body: &str) -> Option<Suggestion> {
        Suggestion::new("a", line, line, body, &decoded(code))
    }

    #[test]
    fn it_follows_its_lines_and_keeps_the_files_form() {
        let body = "Try:\r\n```suggestion\r\n\tx\r\ny\r\n```";
        let suggestion = suggest("a\nb\nc\n", 2, body).unwrap();
        let moved = suggestion.applied_to("\u{feff}new\r\na\r\nb\r\nc");
        assert_eq!(moved.unwrap(), "\u{feff}new\r\na\r\n\tx\r\ny\r\nc");
        assert_eq!(suggestion.applied_to("a\nB\nc\n"), None);
    }

    #[test]
    fn it_does_not_move_to_a_line_that_is_merely_alike() {
        let code = "a\nsame\nb\nc\nsame\nd\n";
        let suggestion = suggest(code, 5, "```suggestion\nx\n```").unwrap();
        assert_eq!(suggestion.applied_to(code).unwrap(), "a\nsame\nb\nc\nx\nd\n");
        assert_eq!(suggestion.applied_to("a\nsame\nb\nc\nchanged\nd\n"), None);
    }

    #[test]
    fn an_empty_block_deletes_and_a_blank_one_does_not() {
        let applied = |body| suggest("a\nb\n", 1, body).unwrap().applied_to("a\nb\n").unwrap();
        assert_eq!(applied("```suggestion\n```"), "b\n");
        assert_eq!(applied("```suggestion\n\n```"), "\nb\n");
        assert_eq!(applied("````suggestion\n// ```\n````"), "// ```\nb\n");
    }

    #[test]
    fn a_block_that_is_no_code_is_left_to_judgement() {
        let of = |code| {
            let body = format!("```suggestion\n{code}\n```");
            Suggestion::new("a.py", 1, 1, &body, &decoded("a = 1\n"))
        };
        assert!(of("a = 2").is_some());
        assert_eq!(["N/A", "a = 2\n# ... rest unchanged", "a = (2"].map(of), [None, None, None]);
    }

    #[test]
    fn a_label_is_not_words_that_could_ask_for_more() {
        let around =
            |words| Suggestion::words_around(&format!("```suggestion\nlong_name\n```\n{words}"));
        assert_eq!(
            [around(""), around("**nit:** typo"), around("> What was said")],
            [None, None, None]
        );
        assert_eq!(around("Same\nin `below`.").unwrap(), "Same in below.");
    }

    #[test]
    fn only_one_block_of_the_commenters_own_counts() {
        let block = "```suggestion\nx\n```\n";
        let masked = "```suggestion\n[REDACTED token]\n```";
        for body in [&block.repeat(2), "> ```suggestion\n> x\n> ```", "```\nx\n```", masked] {
            assert_eq!(suggest("a\n", 1, body), None, "{body}");
        }
        assert_eq!((suggest("a\n", 0, block), suggest("a\n", 2, block)), (None, None));
    }
}

//! Wraps and indents text for a terminal.

use anstyle::Style;
use textwrap::core::display_width;
use textwrap::{WordSeparator, WordSplitter, WrapAlgorithm};

pub use super::style::paint;
use super::style::{FAINT, PLAIN, STRONG};
use crate::report::render::{one_line, printable};
use crate::support::redact::Redacted;

/// `flush`, `hang` and `verbatim` take text that is printable already. The rest take any text.
pub struct Page {
    text: String,
    width: usize,
}

impl Page {
    pub fn new(columns: usize) -> Self {
        // Longer lines are tiring to read, however wide the window is.
        Self { text: String::new(), width: columns.clamp(40, 100) }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn verbatim(&mut self, line: &str) {
        self.text.extend([line.trim_end(), "\n"]);
    }

    pub fn gap(&mut self) {
        self.verbatim("");
    }

    /// A paragraph at the left edge.
    pub fn flush(&mut self, text: &str) {
        self.wrap("", "", text);
    }

    /// A paragraph after `lead`, with its further lines lined up under its first.
    pub fn hang(&mut self, lead: &str, text: &str) {
        self.wrap(lead, &" ".repeat(display_width(lead)), text);
    }

    /// A paragraph at the left edge, unless there is nothing to say.
    pub fn say(&mut self, style: Style, text: &str) {
        if !text.is_empty() {
            self.flush(&paint(style, text));
        }
    }

    pub fn heading(&mut self, title: &str) {
        self.gap();
        self.say(STRONG, title);
    }

    pub fn list(&mut self, title: &str, items: &[Redacted]) {
        if !items.is_empty() {
            self.heading(title);
        }
        for item in items {
            self.markdown("  - ", "    ", item);
        }
    }

    pub fn prose(&mut self, text: &str) {
        self.markdown("  ", "  ", text);
    }

    pub fn field(&mut self, style: Style, label: &str, text: &str) {
        self.markdown(&format!("  {} ", paint(style, &format!("{label}:"))), "    ", text);
    }

    /// One value beside its label, or several under it.
    pub fn fields(&mut self, label: &str, values: &[&str]) {
        if let [only] = values {
            return self.field(FAINT, label, only);
        }
        self.hang("  ", &paint(FAINT, &format!("{label}:")));
        for value in values {
            self.markdown("    - ", "      ", value);
        }
    }

    /// Never wrapped, so that it can be copied.
    pub fn code(&mut self, style: Style, line: &str) {
        self.verbatim(&format!("      {}", paint(style, &line.replace('\t', "    "))));
    }

    /// Markdown reads well as it is, so only its fences are taken out, and its prose wrapped.
    fn markdown(&mut self, lead: &str, indent: &str, text: &str) {
        let mut lead = Some(lead);
        let mut open_fence = None;
        for line in printable(text.trim()).lines() {
            let content = line.trim_start();
            let fence = content.len() - content.trim_start_matches('`').len();
            match open_fence {
                Some(length) if fence >= length => open_fence = None,
                Some(_) => self.code(PLAIN, line),
                None if fence >= 3 && content.matches('`').count() == fence => {
                    open_fence = Some(fence);
                    if let Some(label) = lead.take().filter(|lead| !lead.trim().is_empty()) {
                        self.verbatim(label);
                    }
                }
                None if content.is_empty() => {}
                None => {
                    let bullet = if content.starts_with("- ") { "  " } else { "" };
                    let first = lead.take().unwrap_or(indent);
                    self.wrap(first, &format!("{indent}{bullet}"), &one_line(line));
                }
            }
        }
    }

    /// Breaks at spaces only: a path or a flag stays whole.
    fn wrap(&mut self, first: &str, rest: &str, text: &str) {
        let options = textwrap::Options::new(self.width)
            .initial_indent(first)
            .subsequent_indent(rest)
            .break_words(false)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .wrap_algorithm(WrapAlgorithm::FirstFit);
        for line in textwrap::wrap(text, options) {
            self.verbatim(&line);
        }
    }
}

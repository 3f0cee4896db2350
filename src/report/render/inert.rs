//! Makes foreign text safe to post: it pings nobody, refers to no issue, commands no bot, forges no
//! marker, loads no image and cannot reach into the layout around it.
//!
//! The text is parsed and written again in a small part of Markdown on which parsers agree:
//! paragraphs, emphasis, lists, quotes and code. All else is shown as the text that it is.

#[cfg(test)]
mod tests;

use std::mem::take;
use std::sync::LazyLock;

use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, LinkType, Parser, Tag, TagEnd};
use regex::{Captures, Regex};

use super::{one_line, printable};
use crate::report::bot_command::{BREAK, disarmed, disarmed_span};
use crate::support::pattern::pattern;

/// Deeper lists and quotes are flattened, since each level indents every line within it.
const DEEPEST: usize = 8;

/// Markdown of any number of blocks. Its code stays as it is, and an open fence is closed.
pub fn blocks(markdown: &str) -> String {
    let markdown = printable(markdown);
    let mut writer = Writer::default();
    for (event, range) in Parser::new(&markdown).into_offset_iter() {
        writer.write(event, markdown.get(range).unwrap_or_default());
    }
    writer.end_paragraph();
    writer.blocks.join("\n\n")
}

/// Markdown that stays within one line.
pub fn line(markdown: &str) -> String {
    // After a word, nothing can open a block.
    let paragraph = blocks(&format!("x {}", one_line(markdown))).replace('\n', " ");
    disarmed(&escape_block_start(paragraph.strip_prefix('x').unwrap_or(&paragraph)))
}

/// A line that is inert already, fit for a table.
pub fn cell(line: &str) -> String {
    line.replace("\\|", &format!("\\{BREAK}|")).replace('|', "\\|")
}

pub fn code_span(code: &str) -> String {
    let code = disarmed_span(&defused(&printable(code).replace('\n', " ")));
    let ticks = backticks_around(&code, 1);
    let is_padded =
        code.starts_with(' ') && code.ends_with(' ') && !code.trim_matches(' ').is_empty();
    let pad = if code.is_empty() || code.contains('`') || is_padded { " " } else { "" };
    format!("{ticks}{pad}{code}{pad}{ticks}")
}

pub fn fenced(language: &str, code: &str) -> String {
    let code = disarmed(&defused(&printable(code)));
    let fence = backticks_around(&code, 3);
    let language: String = language.chars().take_while(char::is_ascii_alphanumeric).collect();
    let end = if code.is_empty() || code.ends_with('\n') { "" } else { "\n" };
    format!("{fence}{language}\n{code}{end}{fence}")
}

/// For code that is to be copied or committed. `None` if it cannot be posted as it is.
pub fn fenced_exactly(language: &str, code: &str) -> Option<String> {
    Some(fenced(language, code)).filter(|_| disarmed(&defused(&printable(code))) == code)
}

/// A list item, with all of `body` inside it.
pub fn item(marker: &str, body: &str) -> String {
    let indent = " ".repeat(marker.len());
    let indented =
        |line: &str| if line.is_empty() { String::new() } else { format!("{indent}{line}") };
    format!("{marker}{}", body.lines().map(indented).join("\n").trim_start_matches(' '))
}

fn backticks_around(code: &str, fewest: usize) -> String {
    let longest = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(fewest.max(longest + 1))
}

/// Breaks our marker, which is looked for in the raw text, and runs of backticks that are too
/// long for a forge's parser to count.
fn defused(code: &str) -> String {
    static HAZARD: LazyLock<Regex> = pattern!(r"(?i)(<!)(--\s*peerage)|(`{64})");
    HAZARD.replace_all(code, format!("${{1}}${{3}}{BREAK}${{2}}")).into_owned()
}

/// Text that means nothing to Markdown or to a forge.
fn escaped(text: &str) -> String {
    static ACTIVE: LazyLock<Regex> = pattern!(r"(?i)[\\`*\[\]~$<>&@]|\b_+|_+\b|#\d?|!\d|gh-\d");
    let disarm = |found: &Captures| match &found[0] {
        "<" => "&lt;".to_owned(),
        ">" => "&gt;".to_owned(),
        "&" => "&amp;".to_owned(),
        "@" => format!("@{BREAK}"),
        reference if reference.ends_with(char::is_numeric) => {
            let (sign, digit) =
                reference.split_at(reference.trim_end_matches(char::is_numeric).len());
            format!("{sign}{BREAK}{digit}")
        }
        marks => marks.chars().flat_map(|mark| ['\\', mark]).collect(),
    };
    // In a description, this would close an issue in Jira.
    static CLOSES_KEY: LazyLock<Regex> =
        pattern!(r"(?-u)\b(?i:clos|fix|resolv|implement)[a-z]*:? +[A-Z][A-Z0-9_]+-(?<number>\d)");
    let text = CLOSES_KEY.replace_all(text, |found: &Captures| {
        format!("{}{BREAK}{}", found[0].trim_end_matches(char::is_numeric), &found["number"])
    });
    ACTIVE.replace_all(&text, disarm).into_owned()
}

/// Keeps a line of a paragraph from opening a list, a table or a heading.
fn escape_block_start(line: &str) -> String {
    static OPENER: LazyLock<Regex> = pattern!(r"^(?:([0-9]+)([.)](?:\s|$))|([|:\s]*)([-+=]))");
    OPENER.replace(line.trim(), r"${1}${3}\${2}${4}").into_owned()
}

#[derive(Default)]
struct Writer {
    /// The finished blocks of the innermost list, item or quote.
    blocks: Vec<String>,
    /// Those of the containers around it.
    outer: Vec<Vec<String>>,
    /// The first number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
    /// Where each open link or image leads.
    targets: Vec<String>,
    language: String,
    paragraph: String,
    /// Not escaped yet. It is gathered first, since `#` and `1` may arrive apart.
    text: String,
}

impl Writer {
    fn write(&mut self, event: Event, source: &str) {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.text += &text,
            Event::SoftBreak | Event::HardBreak => self.text.push('\n'),
            Event::Code(code) => {
                self.end_text();
                self.code(&code);
            }
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => self.emphasis(1, source),
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => self.emphasis(2, source),
            Event::Start(
                Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
            ) => {
                let is_shown = matches!(link_type, LinkType::Autolink | LinkType::Email);
                self.targets.push(if is_shown { String::new() } else { dest_url.into_string() });
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                if let Some(target) = self.targets.pop().filter(|target| !target.is_empty()) {
                    self.text += &format!(" ({target})");
                }
            }
            Event::End(TagEnd::CodeBlock) => {
                self.blocks.push(fenced(&take(&mut self.language), &take(&mut self.text)));
            }
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            _ => self.end_paragraph(),
        }
    }

    fn open(&mut self, tag: Tag) {
        self.end_paragraph();
        match tag {
            // Only our own suggestions, which are tried on the file first, may be one click away.
            Tag::CodeBlock(CodeBlockKind::Fenced(info))
                if !info.to_lowercase().starts_with("suggestion") =>
            {
                self.language = info.into_string();
            }
            Tag::List(start) => {
                self.lists.push(start);
                self.outer.push(take(&mut self.blocks));
            }
            Tag::Item | Tag::BlockQuote(_) => self.outer.push(take(&mut self.blocks)),
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        self.end_paragraph();
        if !matches!(tag, TagEnd::List(_) | TagEnd::Item | TagEnd::BlockQuote(_)) {
            return;
        }
        let inner = std::mem::replace(&mut self.blocks, self.outer.pop().unwrap_or_default());
        let start = if let TagEnd::List(_) = tag { self.lists.pop().flatten() } else { None };
        let block = match tag {
            _ if self.outer.len() > DEEPEST => inner.join("\n\n"),
            TagEnd::List(_) => {
                let marker =
                    |n| start.map_or("- ".to_owned(), |start| format!("{}. ", start.min(999) + n));
                (0..).zip(&inner).map(|(n, body)| item(&marker(n), body)).join("\n")
            }
            TagEnd::BlockQuote(_) => {
                inner.join("\n\n").lines().map(|line| format!("> {line}")).join("\n")
            }
            _ => inner.join("\n\n"),
        };
        self.blocks.extend(Some(block).filter(|block| !block.is_empty()));
    }

    /// In a review, underscores are far more often part of a name, as in `__init__`.
    fn emphasis(&mut self, strength: usize, source: &str) {
        if source.starts_with('_') {
            self.text += &"_".repeat(strength);
        } else {
            self.end_text();
            self.paragraph += &"*".repeat(strength);
        }
    }

    fn code(&mut self, code: &str) {
        if self.paragraph.ends_with('`') {
            self.paragraph.push(BREAK);
        }
        self.paragraph += &code_span(code);
    }

    /// Addresses become code: a link to an issue would leave a reference there.
    fn end_text(&mut self) {
        static ADDRESS: LazyLock<Regex> = pattern!(r"(?i)([a-z]*://|www\.)(\S*[^\s.,;:!?)])?");
        let text = take(&mut self.text);
        let text = printable(&text);
        let mut addresses = ADDRESS.find_iter(&text);
        for between in ADDRESS.split(&text) {
            self.paragraph += &escaped(between);
            if let Some(address) = addresses.next() {
                self.code(address.as_str());
            }
        }
    }

    fn end_paragraph(&mut self) {
        self.end_text();
        let paragraph = take(&mut self.paragraph);
        let paragraph =
            paragraph.lines().map(escape_block_start).filter(|line| !line.is_empty()).join("\n");
        self.blocks.extend(Some(disarmed(&paragraph)).filter(|paragraph| !paragraph.is_empty()));
    }
}

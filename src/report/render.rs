//! Turns a report into text: for a terminal, as Markdown, as JSON and as SARIF. All of it is pure.

pub mod actions;
mod gaps;
pub mod inert;
pub mod json;
pub mod markdown;
pub mod phrases;
pub mod posting;
#[cfg(test)]
mod samples;
mod sarif;
pub mod terminal;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::LazyLock;

pub use json::{json, json_once_posted, json_value};
pub use markdown::markdown;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
pub use phrases::{number, policy, used};
use regex::{Captures, Regex};
pub use sarif::sarif;
pub use terminal::terminal;

use crate::support::pattern::pattern;

#[derive(Clone, Debug)]
pub struct Options {
    pub show_dropped: bool,
    /// The terminal's columns.
    pub width: usize,
    /// The user's own command with a model flag added, for them to copy.
    pub with_model: String,
}

/// Characters that steer a terminal, reorder text, or hide it from the reader.
static UNPRINTABLE: LazyLock<Regex> =
    pattern!(r"\r\n|[\p{Cc}\p{Bidi_Control}\u{2028}\u{2029}\u{E0000}-\u{E007F}--\n\t]");

/// Spells out every escape, control and bidirectional character. Tabs and line breaks stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    UNPRINTABLE.replace_all(text, |found: &Captures| match &found[0] {
        "\r\n" => "\n".to_owned(),
        character => character.escape_default().to_string(),
    })
}

/// Like [`printable`], for a name or a title that must not pass for a line of ours.
pub fn one_line(text: &str) -> String {
    printable(text).replace(['\n', '\t'], " ")
}

fn url_path(path: &str) -> String {
    const ENCODED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    utf8_percent_encode(path, ENCODED).to_string()
}

/// Indented JSON that is safe to print: what serde leaves raw is escaped, and no value changes.
pub fn printable_json(value: &serde_json::Value) -> String {
    let escape = |found: &Captures| -> String {
        found[0].encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect()
    };
    // Anywhere in a line of a workflow's log, `##[` starts a command to the runner.
    UNPRINTABLE.replace_all(&format!("{value:#}\n"), escape).replace("##[", r"#\u0023[")
}

/// Whether a file starts as our reports do, in any format.
pub fn is_report(bytes: &[u8]) -> bool {
    static START: LazyLock<Regex> = pattern!(
        r#"(?x)\A(
            (\x1b\[[0-9;]*m)* peerage\ (review|panel|replay|estimate) (\x1b\[[0-9;]*m)* \ ·\s
          | \#\ PR\ \d+\ Review\ Comment\ Assessment\s
          | \#\#\ peerage\ (review|panel|replay)\ ·\s
          | \{\s* "version":\s*1,\s* "status":\s*"(complete|incomplete|waiting)",\s* "complete":
          | \{\s* "version":\s*1,\s* "complete":\s*\w+,\s* "totals":\s*\{\s* "changes":
          | \{\s* "version":\s*1,\s* "requests":\s*\d+,\s* "input_tokens":\s*\d+,\s* "stored_answers":
          | \{\s* "\$schema":\s*"[^"]*",\s* "version":\s*"2\.1\.0",\s* "runs":\s*\[\s*
            \{\s* "tool":\s*\{\s* "driver":\s*\{\s* "name":\s*"peerage"
        )"#
    );
    let (start, ..) = encoding_rs::UTF_8.decode(bytes.get(..1024).unwrap_or(bytes));
    START.is_match(&start)
}

//! Makes any text safe to print.

use std::borrow::Cow;
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Captures, Regex};

use crate::support::pattern::pattern;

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

pub fn url_path(path: &str) -> String {
    const ENCODED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
    utf8_percent_encode(path, ENCODED).to_string()
}

/// Indented JSON that is safe to print: what serde leaves raw is escaped, and no value changes.
pub fn printable_json(value: &serde_json::Value) -> String {
    // Anywhere in a line of a workflow's log, `##[` starts a command to the runner.
    UNPRINTABLE.replace_all(&format!("{value:#}\n"), json_escape).replace("##[", r"#\u0023[")
}

/// Writes what was `found` in a JSON string as `\u` escapes.
pub fn json_escape(found: &Captures) -> String {
    found[0].encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect()
}

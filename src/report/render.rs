//! Turns a report into text: for a terminal, as Markdown, as JSON and for scanners. All of it is pure.

pub mod actions;
mod code_quality;
mod gaps;
pub mod inert;
pub mod json;
pub mod markdown;
mod options;
pub mod phrases;
pub mod posting;
mod sarif;
pub mod terminal;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

pub use code_quality::code_quality;
pub use json::{json, json_once_posted, json_value};
pub use markdown::markdown;
pub use options::Options;
pub use phrases::{number, policy, used};
use regex::Regex;
pub use sarif::sarif;
pub use terminal::terminal;

pub use super::printable::{one_line, printable, printable_json};
use crate::support::pattern::pattern;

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

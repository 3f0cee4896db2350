//! Byte patterns, escapes and line ranges, for both masking and scanning.

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

pub fn compile(pattern: &'static str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is valid")
}

/// In `\npm_…` and `\u00e9…` the first letters belong to an escape, which has to stay whole.
pub fn past_escape(text: &str, start: usize) -> usize {
    let (before, rest) = text.as_bytes().split_at(start);
    match (before.last(), rest) {
        (Some(b'\\'), [b'u', code @ ..])
            if code.get(..4).is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit)) =>
        {
            start + 5
        }
        (Some(b'\\'), [b'n' | b'r' | b't' | b'b' | b'f' | b'/', ..]) => start + 1,
        _ => start,
    }
}

/// The lines of `text` from `start`, each without its line break.
pub fn lines_from(text: &str, start: usize) -> impl Iterator<Item = Range<usize>> {
    let lines = text.get(start..).unwrap_or_default().split_inclusive('\n');
    lines.scan(start, |at, line| {
        let start = std::mem::replace(at, *at + line.len());
        Some(start..start + line.trim_end_matches(['\r', '\n']).len())
    })
}

pub fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let part = text.get(range.clone()).unwrap_or_default();
    let start = range.start + part.len() - part.trim_start().len();
    start..start + part.trim().len()
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

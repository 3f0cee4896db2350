//! Finds the base64 of a private key, however it is wrapped, quoted, escaped or commented out.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::classify;
use super::text::{compile, past_escape};

/// How many other words may come before a line of the key: enough for `Comment:` and `DEK-Info:`.
const MAX_GAP: usize = 24;

/// Less than any whole key has, and more than the opening that manuals show.
const MIN_LENGTH: usize = 48;

/// The lines of the key whose header ends at `from`. Empty if no key follows.
pub fn material(text: &str, from: usize) -> Vec<Range<usize>> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| compile(r"\\+(?:[nrtbf]|u[[:xdigit:]]{4})|((?:[[:alnum:]+/=]|\\+/)+)"));
    let rest = &text[from..];
    let body = rest.split("-----").next().unwrap_or_default();
    let words = WORD.captures_iter(body.as_bytes()).filter_map(|groups| groups.get(1));
    let words = words.filter(|word| word.as_bytes().iter().any(u8::is_ascii_alphabetic));
    let (mut lines, mut gap) = (Vec::new(), Vec::new());
    for word in words.map(|word| from + word.start()..from + word.end()) {
        if is_full_line(&text[word.clone()]) {
            lines.push(word);
            gap.clear();
        } else if gap.len() < MAX_GAP {
            gap.push(word);
        } else {
            break;
        }
    }
    if lines.iter().map(Range::len).sum::<usize>() < MIN_LENGTH {
        return Vec::new();
    }
    // The last line is short, and PGP puts a checksum after it.
    let is_closed = gap.len() <= 2 && rest[body.len()..].starts_with("-----END");
    let is_tail = |word: &str| {
        let is_json = word.parse::<f64>().is_ok() || ["true", "false", "null"].contains(&word);
        let is_padded = word.ends_with('=') && word.len().is_multiple_of(4);
        !is_json && (is_closed || is_padded || word.len() >= 8 && classify::is_random(word))
    };
    lines.extend(gap.into_iter().take(2).take_while(|word| is_tail(&text[word.clone()])));
    lines
}

/// What may be the lines of a key whose header is out of sight.
pub fn stray_lines(text: &str) -> Vec<Range<usize>> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| compile("[[:alnum:]+/]{64,}"));
    let lines = LINE.find_iter(text.as_bytes()).map(|it| past_escape(text, it.start())..it.end());
    lines.filter(|line| classify::has_both_cases(&text[line.clone()])).collect()
}

fn is_full_line(word: &str) -> bool {
    // Zero bytes, which keys have many of, encode as `AAAA`.
    let is_encoded = word.len() >= 60 || word.contains("AAAA") || classify::is_random(word);
    word.len() >= 24 && classify::has_both_cases(word) && is_encoded
}

//! Finds base64, wrapped or not, and decodes it.

use std::ops::Range;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::bytes::Regex;

use super::classify;
use super::text::{compile, past_escape};

/// Tools wrap base64 at 64 or 76 columns.
const WRAPPED: Range<usize> = 60..81;

pub struct Block {
    /// One for each line.
    pub parts: Vec<Range<usize>>,
    pub bytes: Vec<u8>,
}

pub fn blocks(text: &str) -> Vec<Block> {
    static RUN: LazyLock<Regex> = LazyLock::new(|| compile("[[:alnum:]+/]{24,}={0,2}"));
    static NEXT: LazyLock<Regex> =
        LazyLock::new(|| compile(r"^\r?\n[ \t]*([[:alnum:]+/]+={0,2})(?:[\r\n\x22']|$)"));
    let (mut blocks, mut done) = (Vec::new(), 0);
    while let Some(run) = RUN.find_at(text.as_bytes(), done) {
        let mut parts = Vec::from_iter(Some(past_escape(text, run.start())..run.end()));
        let width = parts[0].len();
        done = run.end();
        while WRAPPED.contains(&width)
            && parts.last().is_some_and(|last| last.len() == width)
            && !text[..done].ends_with('=')
            && let Some(line) = NEXT.captures(&text.as_bytes()[done..]).and_then(|it| it.get(1))
            && line.len().is_multiple_of(4)
        {
            parts.push(done + line.start()..done + line.end());
            done += line.end();
        }
        let joined: String = parts.iter().map(|part| &text[part.clone()]).collect();
        if classify::has_both_cases(&joined)
            && let Ok(bytes) = STANDARD_NO_PAD.decode(joined.trim_end_matches('='))
        {
            blocks.push(Block { parts, bytes });
        }
    }
    blocks
}

/// Whether these are a whole private key in PKCS #1, PKCS #8 or SEC 1, which has no header to tell.
pub fn is_bare_private_key(bytes: &[u8]) -> bool {
    let (length, content) = match bytes {
        [0x30, 0x82, high, low, rest @ ..] => {
            (usize::from(u16::from_be_bytes([*high, *low])), rest)
        }
        [0x30, 0x81, length, rest @ ..] | [0x30, length, rest @ ..] => (usize::from(*length), rest),
        _ => return false,
    };
    // The version, and then an algorithm, a modulus or the key itself.
    let is_key = matches!(content, [2, 1, 0, 0x30, _, 6, ..] | [2, 1, 0, 2, ..] | [2, 1, 1, 4, ..]);
    is_key && length == content.len() && length >= 46
}

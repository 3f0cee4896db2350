//! Finds what looks random, wherever it stands, unless its surroundings explain it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::value::is_reference;
use crate::support::redact::label::{self, Label};
use crate::support::redact::origin::{Origin, Syntax, is_in};
use crate::support::redact::randomness::{is_by_chance, is_random_hex, surprise};
use crate::support::redact::text::{compile, past_escape};

/// Words before a value that is no secret, however random.
const PUBLIC: &str = "sha md hash hashes digest checksum checksums sum shasum integrity etag \
    fingerprint thumbprint public pub pubkey alphabet charset chars characters letters cursor";
/// Words before hex that names something.
const NAMING: &str = "commit commits rev revision ref refs oid id ids uuid guid head base tree blob \
    parent index version tag pinned revert reverts reverted picked merge checkout address addr color";

pub fn words(text: &str, origin: Origin) -> Vec<Range<usize>> {
    static RUN: LazyLock<Regex> = LazyLock::new(|| compile(r"[\w+/-]{12,}={0,2}"));
    static WITH_SIGNS: LazyLock<Regex> =
        LazyLock::new(|| compile(r#"["'`]([[:graph:]&&[^"'`\\]]{12,128})\\*["'`]"#));
    let runs = RUN.find_iter(text.as_bytes()).map(|run| past_escape(text, run.start())..run.end());
    let mut found: Vec<_> = runs.flat_map(|run| in_run(text, run, origin)).collect();
    let strings = WITH_SIGNS.captures_iter(text.as_bytes()).filter_map(|groups| groups.get(1));
    found
        .extend(strings.map(|it| it.range()).filter(|it| is_generated_password(&text[it.clone()])));
    found
}

fn in_run(text: &str, run: Range<usize>, origin: Origin) -> Vec<Range<usize>> {
    let word = &text[run.clone()];
    // Most runs are long names.
    if !word.contains(|c: char| c.is_ascii_digit()) && surprise(word) < 0 {
        return Vec::new();
    }
    let pieces: Vec<_> = word
        .split(['+', '/', '_', '-'])
        .scan(run.start, |at, piece| Some(std::mem::replace(at, *at + piece.len() + 1)..*at - 1))
        .collect();
    let is_name = |piece: &Range<usize>| is_word(&text[piece.clone()]);
    // `prefix_` and `folder/` stay legible.
    let first = pieces.iter().position(|piece| !is_name(piece)).unwrap_or_default();
    let last = pieces.iter().rposition(|piece| !is_name(piece)).unwrap_or(first);
    let core = pieces[first].start..pieces[last].end;
    let is_random = |range: &Range<usize>| is_by_chance(&text[range.clone()]);
    let is_hex = |range: &Range<usize>| is_random_hex(&text[range.clone()], 20);
    let mut found = match is_random(&core) {
        true => vec![core],
        false => pieces.into_iter().filter(|piece| is_random(piece) || is_hex(piece)).collect(),
    };
    found.retain(|range| !is_explained(text, range, origin));
    found
}

fn is_word(piece: &str) -> bool {
    let is_plain = piece.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
        || piece.bytes().all(|byte| byte.is_ascii_uppercase());
    piece.len() >= 3 && piece.starts_with(char::is_alphabetic) && is_plain && surprise(piece) <= 0
}

fn is_explained(text: &str, range: &Range<usize>, origin: Origin) -> bool {
    static PUBLIC_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
        // Digests, public keys of SSH, ULIDs, and GitHub's ids, new and old.
        compile(
            r"^(?:sha\d+-|AAAA[BCE]|0[01][0-9A-Z]{24}$|[A-Z]{1,6}_k[wg]|MD[A-Za-z0-9]{1,2}[6O][A-Za-z0-9]{12})",
        )
    });
    static FILE_OR_HOST: LazyLock<Regex> =
        LazyLock::new(|| compile(r"^[\w-]{0,40}\.[a-z]{2,12}\d?\b"));
    let (value, after) = (&text[range.clone()], &text[range.end..]);
    let before = &text[text.ceil_char_boundary(range.start.saturating_sub(100))..range.start];
    let before = before.rsplit('\n').next().unwrap_or_default();
    let before = before.rsplit("\\n").next().unwrap_or_default();
    let attached = before.rsplit([' ', '"', '\'', '`', '(', '=']).next().unwrap_or_default();
    let (is_hex, is_message) = (is_random_hex(value, 20), origin.syntax == Syntax::Message);
    let is_in_url = attached.contains("://");
    let is_in_path = !is_in_url && (attached.matches('/').count() >= 2 || after.starts_with('/'));
    let is_commit_or_digest = is_hex && [40, 64].contains(&value.len());
    if PUBLIC_SHAPE.is_match(value.as_bytes())
        || FILE_OR_HOST.is_match(after.as_bytes())
        || attached.starts_with("h1:")
        || attached.contains(";base64,") && attached.contains("image/")
        || is_message && (is_in_path || is_commit_or_digest || attached.ends_with("PRRT_"))
        || is_hex && (origin.lists_digests || attached.ends_with(['@', '#']))
        || is_commit_or_digest && attached.ends_with(['/', '.'])
    {
        return true;
    }
    // The nearest word that tells anything decides.
    let words = label::words(before);
    let verdicts = words.iter().rev().take(4).filter_map(|word| match word {
        _ if is_in(PUBLIC, word) => Some(true),
        _ if is_in(NAMING, word) && (is_hex || is_message && word == "id") => Some(true),
        _ if word == "key" => None,
        _ => Label::of(word).map(|_| false),
    });
    verdicts.into_iter().next().unwrap_or(false)
}

/// A string such as a password manager makes, whose signs cut it into runs too short to judge.
fn is_generated_password(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_pattern = ["a-z", "A-Z", "0-9", "://", "::", "%Y-", "%H:", "&#", "(?"];
    value.contains(['!', '@', '#', '$', '%', '^', '&', '*'])
        && (has(u8::is_ascii_digit) || surprise(value) >= 15)
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_uppercase)
        // What stands between two strings of JSON starts so.
        && !value.starts_with([':', ',', ']', '}'])
        && !is_pattern.iter().any(|sign| value.contains(sign))
        && value.matches('%').count() <= 2
        && surprise(value) >= 5
        && !is_reference(value)
}

//! Masks what may be a secret (`masking`), and reports what is surely one (`scan`).

mod classify;
mod encoded;
mod format;
mod label;
mod masking;
mod origin;
mod personal;
mod private_key;
mod randomness;
mod scan;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod text;
mod verbatim;

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Deref, Range};

pub use classify::is_random;
use format::MARK;
pub use format::{Format, SecretKind};
use itertools::Itertools;
pub use origin::Origin;
pub use personal::without_personal_data;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use verbatim::Verbatim;

/// A mask can uncover a secret that a longer, rejected match had hidden, so masked text is scanned
/// again. The bound keeps the time linear.
const MAX_PASSES: usize = 4;

/// Text that holds no secret that we can recognise, with its line numbers unchanged.
///
/// Prompts, stores, reports and comments accept only this type, and every way to make one scans.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String", into = "String")]
#[schemars(inline, with = "String", description = "")]
pub struct Redacted {
    text: String,
    /// What the scan that made it masked. Only `text` is compared and stored.
    masked: Box<[&'static Format]>,
    marks: Box<[Mark]>,
}

/// A mask that a scan put into a text, as opposed to one that the text already quoted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    /// The bytes of the whole `[REDACTED kind]`.
    pub range: Range<usize>,
    /// Equal for equal values. It stays in memory: a weak password could be guessed from it.
    pub fingerprint: u64,
}

impl Mark {
    /// The same mark, in the part of its text that starts at `start`.
    pub fn counted_from(&self, start: usize) -> Self {
        let range = self.range.start.saturating_sub(start)..self.range.end.saturating_sub(start);
        Self { range, ..*self }
    }
}

impl Redacted {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn trimmed(self) -> Self {
        let start = self.text.len() - self.text.trim_start().len();
        let marks = self.marks.iter().map(|mark| mark.counted_from(start)).collect();
        Self { text: self.text.trim().to_owned(), marks, ..self }
    }

    /// In order.
    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }

    /// Whether something was masked, which makes the text unfit to be written into code.
    pub fn has_mask(&self) -> bool {
        self.text.contains(MARK)
    }

    pub fn masks_in(text: &str) -> usize {
        text.matches(MARK).count()
    }

    /// The formats of the secrets that were masked, not counting masks that the text only quoted.
    pub fn masked_formats(&self) -> impl Iterator<Item = &'static Format> {
        self.masked.iter().copied()
    }
}

impl PartialEq for Redacted {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Redacted {}

impl PartialOrd for Redacted {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Redacted {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl Hash for Redacted {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl fmt::Debug for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.text, f)
    }
}

impl From<Redacted> for String {
    fn from(redacted: Redacted) -> Self {
        redacted.text
    }
}

impl From<&str> for Redacted {
    fn from(text: &str) -> Self {
        redact(text).0
    }
}

/// Keeps the record of what was masked, which a second scan would lose.
impl From<&Self> for Redacted {
    fn from(redacted: &Self) -> Self {
        redacted.clone()
    }
}

impl From<String> for Redacted {
    fn from(text: String) -> Self {
        redact(&text).0
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.text, f)
    }
}

/// A secret that is worth a finding or a lead. Most masked values are not. It never holds the secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    /// Counted from 1.
    pub line: usize,
    /// Later than `line` only for a private key.
    pub end_line: usize,
    /// Equal for equal secrets. It stays in memory: a weak password could be guessed from it.
    pub fingerprint: u64,
    pub format: &'static Format,
    /// Its length and kinds of characters, in words.
    pub shape: String,
}

/// Masks every secret in a message, and says where they were, in order of their lines.
pub fn redact(text: &str) -> (Redacted, Vec<Hit>) {
    redact_file(text, Origin::default(), true)
}

/// Like [`redact`], for pieces of a file, in which a private key may stand without its header.
pub fn redact_pieces(text: &str) -> (Redacted, Vec<Hit>) {
    redact_file(text, Origin::default(), false)
}

/// Like [`redact_pieces`], for a hunk of the file at `path`.
pub fn redact_hunk(hunk: &str, path: &str) -> Redacted {
    redact_file(hunk, Origin::of(path), false).0
}

/// Like [`redact`], for a file's content.
pub fn redact_file(text: &str, origin: Origin, is_whole: bool) -> (Redacted, Vec<Hit>) {
    let (mut text, mut hits, mut marks) = (text.to_owned(), Vec::new(), Vec::new());
    for _ in 0..MAX_PASSES {
        let blocks = encoded::blocks(&text);
        let mut candidates = masking::candidates(&text, origin, &blocks);
        candidates.extend(if is_whole { Vec::new() } else { private_key::stray_lines(&text) });
        let mut found = scan::secrets(&text, origin, &blocks);
        let mut to_mask = merged(candidates);
        // A guess by name or by looks adds a lead to a mask, and masks nothing itself.
        found.retain(|it| it.format.masks() || overlaps(&to_mask, &it.parts));
        let masking = found.iter().filter(|it| it.format.masks());
        to_mask.extend(masking.flat_map(|it| it.parts.iter().cloned()));
        let mut to_mask = merged(to_mask);
        if to_mask.is_empty() {
            break;
        }
        to_mask.extend(masking::recurrences(&text, origin, &to_mask));
        hits.extend(located(&text, &found));
        text = mask(&text, &merged(to_mask), &found, &mut marks);
    }
    hits.sort_by_key(|hit| hit.line);
    let masked = hits.iter().map(|hit| hit.format).unique_by(|format| format.name).collect();
    (Redacted { text, masked, marks: marks.into() }, hits)
}

/// In order, with those that overlap joined.
fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let join = |one: Range<usize>, next: Range<usize>| match next.start <= one.end {
        true => Ok(one.start..one.end.max(next.end)),
        false => Err((one, next)),
    };
    ranges.into_iter().coalesce(join).collect()
}

fn overlaps(merged: &[Range<usize>], parts: &[Range<usize>]) -> bool {
    parts.iter().any(|part| {
        let next = merged.get(merged.partition_point(|range| range.end <= part.start));
        next.is_some_and(|range| range.start < part.end)
    })
}

fn fingerprint(value: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn located(text: &str, found: &[scan::SecretMatch]) -> Vec<Hit> {
    let newlines: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_at = |offset| newlines.partition_point(|&at| at < offset) + 1;
    let hit = |secret: &scan::SecretMatch| {
        let value = secret.parts.iter().map(|part| &text[part.clone()]).join("");
        Hit {
            line: line_at(secret.start),
            end_line: line_at(secret.parts.last().map_or(secret.start, |part| part.end)),
            fingerprint: fingerprint(&value),
            format: secret.format,
            shape: classify::shape(&value),
        }
    };
    found.iter().map(hit).collect()
}

/// `covered` is in order, without overlaps. `marks` are those of `text`, and then of the result.
fn mask(
    text: &str,
    to_mask: &[Range<usize>],
    found: &[scan::SecretMatch],
    marks: &mut Vec<Mark>,
) -> String {
    // By value and not by place, so that a value has one kind: the one that tells most.
    let by_kind = found.iter().sorted_by_key(|secret| secret.format.kind).rev();
    let formats: HashMap<_, _> = by_kind
        .flat_map(|it| it.parts.iter().map(|part| (&text[part.clone()], it.format)))
        .collect();
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    let mut earlier = std::mem::take(marks).into_iter().peekable();
    let mut copy = |kept: Range<usize>, masked: &mut String, marks: &mut Vec<Mark>| {
        let moved = |at: usize| at - kept.start + masked.len();
        let passed = earlier.peeking_take_while(|mark| mark.range.end <= kept.end);
        let inside = passed.filter(|mark| mark.range.start >= kept.start);
        marks.extend(
            inside.map(|it| Mark { range: moved(it.range.start)..moved(it.range.end), ..it }),
        );
        masked.push_str(&text[kept]);
    };
    for range in to_mask {
        copy(done..range.start, &mut masked, marks);
        let (start, value) = (masked.len(), &text[range.clone()]);
        masked.push_str(&formats.get(value).map_or_else(format::plain_mask, |it| it.mask()));
        marks.push(Mark { range: start..masked.len(), fingerprint: fingerprint(value) });
        done = range.end;
    }
    copy(done..text.len(), &mut masked, marks);
    masked
}

//! Finds secrets in text and masks them.

mod format;
mod judge;
mod private_key;
#[cfg(test)]
pub mod samples;
mod scan;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::LazyLock;

pub use format::{Format, Sort};
use itertools::Itertools;
pub use judge::is_random;
use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::pattern::pattern;

/// What every mask starts with.
const MARK: &str = "[REDACTED";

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
}

impl Redacted {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn trimmed(self) -> Self {
        Self { text: self.text.trim().to_owned(), ..self }
    }

    /// Whether something was masked, which makes the text unfit to be written into code.
    pub fn has_mask(&self) -> bool {
        self.text.contains(MARK)
    }

    pub fn masks_in(text: &str) -> usize {
        text.matches(MARK).count()
    }

    /// The formats of the secrets that were taken out. A mask that the text only quoted is none.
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

/// Where a secret stood. It never holds the secret.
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

/// Masks every secret in `text`, and says where they were, in order of their lines.
pub fn redact(text: &str) -> (Redacted, Vec<Hit>) {
    let (mut text, mut hits) = (text.to_owned(), Vec::new());
    for _ in 0..MAX_PASSES {
        let found = scan::secrets(&text);
        if found.is_empty() {
            break;
        }
        text = mask(&text, &found, &mut hits);
    }
    hits.sort_by_key(|hit| hit.line);
    let masked = hits.iter().map(|hit| hit.format).unique_by(|format| format.name).collect();
    (Redacted { text, masked }, hits)
}

/// Like [`redact`], for pieces of a file, in which a private key may stand without its header.
pub fn redact_pieces(text: &str) -> (Redacted, Vec<Hit>) {
    static BASE64_LINE: LazyLock<Regex> = pattern!("[[:alnum:]+/]{64,}");
    let (redacted, hits) = redact(text);
    let text = BASE64_LINE.replace_all(&redacted, |found: &Captures| match &found[0] {
        line if judge::has_both_cases(line) => format!("{MARK} random-value]"),
        other => other.to_owned(),
    });
    (Redacted { text: text.into_owned(), ..redacted }, hits)
}

/// `found` is in order, without overlaps.
fn mask(text: &str, found: &[scan::Found], hits: &mut Vec<Hit>) -> String {
    let newlines: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_at = |offset| newlines.partition_point(|&at| at < offset) + 1;
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for secret in found {
        for part in &secret.parts {
            masked.push_str(&text[done..part.start]);
            masked.push_str(&secret.format.mask());
            done = part.end;
        }
        let value = secret.parts.iter().map(|part| &text[part.clone()]).join("");
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        hits.push(Hit {
            line: line_at(secret.start),
            end_line: line_at(done),
            fingerprint: hasher.finish(),
            format: secret.format,
            shape: judge::shape(&value),
        });
    }
    masked + &text[done..]
}

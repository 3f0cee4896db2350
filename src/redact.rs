//! Finds secrets in text and masks them.

mod format;
mod judge;
mod private_key;
#[cfg(test)]
pub mod samples;
mod scan;
#[cfg(test)]
mod tests;

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;

pub use format::{Format, Sort};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What every mask starts with.
const MARK: &str = "[REDACTED";

/// A mask can uncover a secret that a longer, rejected match had hidden, so masked text is scanned
/// again. The bound keeps the time linear.
const MAX_PASSES: usize = 4;

/// Text that holds no secret that we can recognise, with its line numbers unchanged.
///
/// Prompts, stores, reports and comments accept only this type, and every way to make one scans.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(from = "String")]
#[schemars(inline, with = "String", description = "")]
pub struct Redacted(String);

impl Redacted {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether something was masked, which makes the text unfit to be written into code.
    pub fn has_mask(&self) -> bool {
        self.0.contains(MARK)
    }

    /// The formats that the masks in the text name.
    pub fn masked_formats(&self) -> impl Iterator<Item = &'static Format> {
        let formats = if self.has_mask() { format::ALL } else { &[] };
        formats.iter().filter(|format| self.0.contains(&format.mask()))
    }
}

impl From<&str> for Redacted {
    fn from(text: &str) -> Self {
        redact(text).0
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
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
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
    (Redacted(text), hits)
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

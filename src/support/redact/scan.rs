//! Decides what is reported. It is strict: a finding needs proof, and a lead a good reason.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Captures, Regex};

use super::encoded::{self, Block};
use super::format::{ALL, Format, PRIVATE_KEY, STORED, SecretEvidence, SecretKind};
use super::masking::secrets_file;
use super::origin::{Origin, SecretsLayout};
use super::text::{compile, past_escape};
use super::{classify, private_key};

pub struct SecretMatch {
    pub format: &'static Format,
    /// Where it is introduced: for a private key, at its header.
    pub start: usize,
    /// What to mask, in order. Only a private key and wrapped base64 have several parts.
    pub parts: Vec<Range<usize>>,
}

struct Scanner {
    keywords: AhoCorasick,
    /// For each keyword, the index of its format.
    owners: Vec<usize>,
    /// For each format. Most are never needed, so each is compiled when it first is.
    patterns: Vec<OnceLock<Regex>>,
}

static SCANNER: LazyLock<Scanner> = LazyLock::new(|| {
    let formats = ALL.iter().enumerate();
    let (owners, keywords): (Vec<_>, Vec<_>) = formats
        .flat_map(|(index, format)| format.keywords.split(' ').map(move |word| (index, word)))
        .unzip();
    let keywords = AhoCorasick::builder().ascii_case_insensitive(true).build(keywords);
    let patterns = ALL.iter().map(|_| OnceLock::new()).collect();
    Scanner { keywords: keywords.expect("the keywords are valid"), owners, patterns }
});

/// The secrets in `text`, in order and without overlaps.
pub fn secrets(text: &str, origin: Origin, blocks: &[Block]) -> Vec<SecretMatch> {
    let mut found = by_format(text, origin);
    found.extend(blocks.iter().filter_map(|block| in_base64(block, origin)));
    if origin.layout == SecretsLayout::Values && !origin.is_sample {
        let entries = secrets_file::entries(text, origin).into_iter();
        let stored =
            entries.filter(|it| classify::is_stored_credential(it.name, &text[it.value.clone()]));
        found.extend(stored.map(|it| SecretMatch {
            format: &STORED,
            start: it.value.start,
            parts: vec![it.value],
        }));
    }
    without_overlaps(found, text.len())
}

fn in_base64(Block { parts, bytes }: &Block, origin: Origin) -> Option<SecretMatch> {
    let format = match std::str::from_utf8(bytes) {
        _ if encoded::is_bare_private_key(bytes) => Some(PRIVATE_KEY),
        Ok(text) => by_format(text, origin).iter().map(|it| it.format).min_by_key(|it| it.kind),
        Err(_) => None,
    };
    let format = format.filter(|format| !format.is_guess())?;
    Some(SecretMatch { format, start: parts.first()?.start, parts: parts.clone() })
}

fn by_format(text: &str, origin: Origin) -> Vec<SecretMatch> {
    let mut is_hinted = vec![false; ALL.len()];
    for keyword in SCANNER.keywords.find_overlapping_iter(text) {
        is_hinted[SCANNER.owners[keyword.pattern()]] = true;
    }
    let mut found = Vec::new();
    for (index, format) in ALL.iter().enumerate().filter(|&(index, _)| is_hinted[index]) {
        let pattern = SCANNER.patterns[index].get_or_init(|| compile(format.pattern));
        let matches = pattern.captures_iter(text.as_bytes());
        found.extend(matches.filter_map(|groups| confirm(format, text, origin, &groups)));
    }
    found
}

fn confirm(
    format: &'static Format,
    text: &str,
    origin: Origin,
    groups: &Captures,
) -> Option<SecretMatch> {
    let whole = groups.get(0)?;
    let Range { start, end } = groups.get(1).unwrap_or(whole).range();
    let (before, value, after) = (text.get(..start)?, text.get(start..end)?, text.get(end..)?);
    let is_real = match format.kind {
        SecretKind::PrivateKey => {
            let parts = private_key::material(text, end);
            return (!parts.is_empty()).then_some(SecretMatch { format, start, parts });
        }
        SecretKind::Token | SecretKind::Stored | SecretKind::Guess(SecretEvidence::Shape) => {
            stands_alone(before, after)
                && classify::is_token(value)
                && !classify::is_firebase_key(value, before, after)
        }
        SecretKind::UrlPassword | SecretKind::Guess(SecretEvidence::LocalUrl) => {
            let user = text.get(whole.start() + "://".len()..start - ":".len())?;
            let host = text.get(groups.get(2)?.range())?;
            classify::url_password(user, value, host, origin) == Some(format.kind)
        }
        SecretKind::Guess(SecretEvidence::Name) => classify::is_password(value),
        SecretKind::Guess(SecretEvidence::NameInCode) => {
            classify::is_password(value) && classify::is_random(value)
        }
        SecretKind::Guess(SecretEvidence::Entropy) => classify::is_unexplained(value, before),
    };
    let start = past_escape(text, start).min(end);
    is_real.then(|| SecretMatch { format, start, parts: std::iter::once(start..end).collect() })
}

/// Whether the text between these two is not a piece of a longer word.
fn stands_alone(before: &str, after: &str) -> bool {
    let starts_word = match before.as_bytes() {
        [.., b'\\', _] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    };
    starts_word && !after.starts_with(|next: char| next.is_ascii_alphanumeric())
}

/// Where two formats claim the same text, the one that tells more has it.
fn without_overlaps(mut found: Vec<SecretMatch>, text_len: usize) -> Vec<SecretMatch> {
    if found.len() > 1 {
        let mut is_taken = vec![false; text_len];
        found.sort_by_key(|secret| secret.format.kind);
        found.retain(|secret| {
            let end = secret.parts.last().map_or(secret.start, |part| part.end);
            let claim = &mut is_taken[secret.start..end];
            let is_free = !claim.contains(&true);
            if is_free {
                claim.fill(true);
            }
            is_free
        });
        found.sort_by_key(|secret| secret.start);
    }
    found
}

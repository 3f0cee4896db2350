//! Tells a secret from a placeholder, an example or code.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use itertools::Itertools;

use super::format::{MARK, SecretEvidence, SecretKind};
use super::label::{self, Label, Strength};
use super::origin::Origin;
use super::randomness::{is_by_chance, is_random_hex, surprise};

/// Pieces of the credentials that AWS, Azure, GitHub, jwt.io, Stripe and Telegram print in manuals.
const DOCUMENTED: [&str; 9] = [
    "EXAMPLE",
    "Eby8vdM02xNO",
    "16C7e42F292c",
    "1B4a2e77838347a7",
    "SflKxwRJSMeK",
    "4eC39HqLyjWD",
    "BQokikJOvBiI",
    "AAHdqTcvCH1v",
    "QWxhZGRpbjpv",
];

/// What people make placeholders of.
const FILLER: &str = "access actual admin api auth bar baz change changeme dummy example fake foo \
    goes guest here insert key mock not pass passwd password placeholder put pw pwd real redacted \
    replace root sample secret some test this todo token user username valid value with your my";

/// Whether a value in a vendor's format could have come from the vendor. One that merely contains
/// `test` or `xxxx` could.
pub fn is_token(value: &str) -> bool {
    let is_word = |word: &str| word.len() <= 5 || word.bytes().all(|b| b.is_ascii_lowercase());
    !is_documented(value) && !words(value).all(is_word) && filler_percent(value) < 60
}

/// Whether the value under a password-like name is more than a label, a path or an expression.
pub fn is_password(value: &str) -> bool {
    let is_plain = |word: &str| word.len() <= 2 || !has(word, u8::is_ascii_digit);
    let is_marked = has(value, |byte| b"!@#$%^&".contains(byte));
    let is_label = words(value).all(is_plain) && !is_marked;
    let is_passphrase = value.len() >= 16 && value.bytes().all(|b| b.is_ascii_lowercase());
    let is_place = value.contains("://") || value.starts_with(['/', '.', '~', '@', '^']);
    let is_random = value.len() >= 16 && is_random(value);
    (!is_label || is_passphrase || is_random) && !is_place && !is_placeholder(value)
}

/// What the password of a URL is, if anything.
pub fn url_password(user: &str, password: &str, host: &str, origin: Origin) -> Option<SecretKind> {
    let is_port = password.split(['?', '#', ',']).next().is_some_and(|p| p.parse::<u16>().is_ok());
    let is_image_tag = host == "sha256";
    let is_stock = password == user || password == "x-oauth-basic";
    if is_port || is_image_tag || is_stock || is_placeholder(password) {
        return None;
    }
    let is_local = !host.contains('.')
        || ["127.0.0.1", "0.0.0.0"].contains(&host)
        || words(host).any(|word| ["example", "test", "invalid", "local"].contains(&word));
    let is_strong =
        password.len() >= 8 && (has(password, u8::is_ascii_digit) || is_random(password));
    let last = host.rsplit('.').next().unwrap_or_default();
    // No host can have these names.
    let is_reserved = ["example", "invalid"].contains(&last)
        || host.rsplit('.').nth(1) == Some("example") && ["com", "org", "net"].contains(&last);
    let is_private = is_local || ["internal", "lan", "corp", "localdomain", "svc"].contains(&last);
    // A test of how addresses are handled needs a real host, and someone types a password for it.
    let is_made_up = !is_generated(password)
        && (origin.is_test || !has(password, u8::is_ascii_digit) && filler_percent(password) >= 60);
    let is_doubtful = password.len() < 4
        || is_local && !is_strong
        || is_reserved
        || is_private && origin.is_sample
        || is_made_up;
    Some(if is_doubtful {
        SecretKind::Guess(SecretEvidence::LocalUrl)
    } else {
        SecretKind::UrlPassword
    })
}

/// Whether an entry of a secrets file is a password or a key that a generator made.
pub fn is_stored_credential(name: &str, value: &str) -> bool {
    // These are built into pages and apps.
    let public = ["public", "publishable", "anon", "vite", "react", "gatsby", "firebase", "site"];
    let is_telling =
        |label: Label| label.strength > Strength::Weak && !public.iter().any(|it| label.has(it));
    let is_sealed = ["ENC[", "ENC(", "encrypted:", "vault:", "{cipher}", "pk_"]
        .iter()
        .any(|it| value.starts_with(it));
    is_generated(value)
        && !is_sealed
        && !value.contains([' ', '\n'])
        && !value.contains("://")
        && !value.contains(MARK)
        && !is_documented(value)
        && filler_percent(value) < 50
        && Label::of(name).is_some_and(is_telling)
}

fn is_generated(value: &str) -> bool {
    let is_mixed = has(value, u8::is_ascii_digit) && has_both_cases(value);
    is_by_chance(value)
        || is_random_hex(value.trim_start_matches("base64:"), 20)
        || value.len() >= 10 && is_mixed && surprise(value) >= 5
}

/// Whether a Google key is that of a Firebase app, which is public by design.
pub fn is_firebase_key(value: &str, before: &str, after: &str) -> bool {
    let signs =
        ["authDomain", "firebaseapp.com", "messagingSenderId", "mobilesdk_app_id", "GCM_SENDER_ID"];
    if !value.starts_with("AIza") {
        return false;
    }
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(1000))..];
    let after = &after[..after.floor_char_boundary(1000)];
    let mut names = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_');
    let name = names.find(|name| !["", "string", "key"].contains(name)).unwrap_or_default();
    let name = label::words(name).concat();
    name.ends_with("firebaseapikey")
        || ["apikey", "currentkey"].contains(&&*name)
            && signs.iter().any(|sign| before.contains(sign) || after.contains(sign))
}

/// Whether a string looks like a key, and neither it nor the text before it calls it a digest.
pub fn is_unexplained(value: &str, before: &str) -> bool {
    let near: String = before.chars().rev().take(40).take_while(|&c| c != '\n').collect();
    let label = near.chars().rev().chain(value.chars().take(7)).collect::<String>().to_lowercase();
    let public = ["sha1", "sha2", "sha3", "sha5", "hash", "digest", "sum", "integrity", "public"];
    let syllables = value.split(|c: char| !c.is_ascii_lowercase()).filter(|run| run.len() >= 3);
    let is_name = syllables.map(str::len).sum::<usize>() * 5 > value.len() * 2;
    value.len() <= 128
        && !is_name
        && has_both_cases(value)
        && has(value, u8::is_ascii_digit)
        && !value.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit())
        && is_random(value)
        && is_token(value)
        && !public.iter().any(|word| label.contains(word))
}

/// Random text switches between digits, capitals and small letters far more often than names do.
pub fn is_random(value: &str) -> bool {
    let is_switch = |&(one, next): &(u8, u8)| {
        one.is_ascii_digit() != next.is_ascii_digit()
            || one.is_ascii_lowercase() && next.is_ascii_uppercase()
    };
    let pairs = words(value).flat_map(|word| word.bytes().tuple_windows());
    pairs.filter(is_switch).count() * 4 > value.len()
}

pub fn has_both_cases(value: &str) -> bool {
    has(value, u8::is_ascii_lowercase) && has(value, u8::is_ascii_uppercase)
}

/// All that may be told about a masked value.
pub fn shape(value: &str) -> String {
    let kinds = [
        ("small letters", has(value, u8::is_ascii_lowercase)),
        ("capitals", has(value, u8::is_ascii_uppercase)),
        ("digits", has(value, u8::is_ascii_digit)),
        ("symbols", has(value, |byte| !byte.is_ascii_alphanumeric())),
    ];
    let kinds = kinds.iter().filter(|(_, is_there)| *is_there).map(|(name, _)| name).join(", ");
    let order = if is_random(value) { "random-looking" } else { "word-like" };
    format!("{} characters, {order}: {kinds}", value.chars().count())
}

fn is_placeholder(value: &str) -> bool {
    let is_name = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:.%".contains(&byte))
            && !is_random(name)
    };
    let is_variable = value.strip_prefix(['$', '%', ':']).is_some_and(is_name)
        || value.contains('_') && !has(value, u8::is_ascii_lowercase) && is_name(value);
    let is_template = [('{', '}'), ('<', '>'), ('[', ']'), ('(', ')')]
        .into_iter()
        .any(|(open, close)| value.contains(open) && (value.contains(close) || !is_random(value)));
    is_variable
        || is_template
        || [MARK, "...", "…", "***", "'+", "'."].iter().any(|sign| value.contains(sign))
        || value.to_ascii_lowercase().starts_with("your")
        || is_documented(value)
        || filler_percent(value) >= 85
}

fn is_documented(value: &str) -> bool {
    DOCUMENTED.iter().any(|piece| value.contains(piece))
}

/// How much of the value is filler words, separators, repeats (`xxx`) and sequences (`123`).
fn filler_percent(value: &str) -> usize {
    static WORDS: LazyLock<AhoCorasick> =
        LazyLock::new(|| AhoCorasick::new(FILLER.split(' ')).expect("the words are valid"));
    let bytes = value.as_bytes().to_ascii_lowercase();
    let mut is_filler: Vec<_> = bytes.iter().map(|byte| b"-_.".contains(byte)).collect();
    for word in WORDS.find_overlapping_iter(&bytes) {
        is_filler[word.range()].fill(true);
    }
    for (at, (one, two, three)) in bytes.iter().copied().tuple_windows().enumerate() {
        if matches!((two.wrapping_sub(one), three.wrapping_sub(two)), (0, 0) | (1, 1)) {
            is_filler[at..at + 3].fill(true);
        }
    }
    is_filler.iter().filter(|&&is_filler| is_filler).count() * 100 / bytes.len().max(1)
}

fn words(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| !c.is_ascii_alphanumeric())
}

fn has(value: &str, test: impl Fn(&u8) -> bool) -> bool {
    value.as_bytes().iter().any(test)
}

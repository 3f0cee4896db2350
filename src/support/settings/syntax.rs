//! Reads TOML, with errors that give the line and the nearest valid name.

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use crate::support::redact::Redacted;

const VERSION: i64 = 1;

/// Keys that would let a repository choose where its code is sent, or what is run.
const USER_ONLY: [&str; 6] = [
    "model",
    "fast_model",
    "model_url",
    "model_command",
    "documentation_hosts",
    "documentation_origins",
];

#[derive(Debug, thiserror::Error)]
#[error("{origin}, line {line}: {message}")]
pub struct Error {
    origin: String,
    line: usize,
    message: Redacted,
}

pub(super) struct ParseError {
    offset: usize,
    message: String,
}

/// The version of the file's format. A file without one has version 1.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct Version;

impl TryFrom<i64> for Version {
    type Error = String;

    fn try_from(version: i64) -> Result<Self, String> {
        let message =
            || format!("version {version} is not {VERSION}; a higher one needs a newer peerage");
        (version == VERSION).then_some(Self).ok_or_else(message)
    }
}

pub(super) fn parse<T: DeserializeOwned>(
    bytes: &[u8],
    origin: &str,
    validate: impl FnOnce(&T) -> Result<(), ParseError>,
) -> Result<T, Error> {
    /// Read first, since a newer file's unknown keys are not the user's mistake.
    #[derive(Deserialize)]
    struct Versioned {
        #[serde(default, rename = "version")]
        _version: Version,
    }

    let text = encoding_rs::UTF_8.decode(bytes).0;
    let read = || {
        toml::from_str::<Versioned>(&text)?;
        let value = toml::from_str(&text)?;
        validate(&value).map(|()| value)
    };
    read().map_err(|ParseError { offset, message }| Error {
        origin: origin.to_owned(),
        line: text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1,
        message: message.into(),
    })
}

impl From<toml::de::Error> for ParseError {
    fn from(error: toml::de::Error) -> Self {
        let offset = error.span().map_or(0, |span| span.start);
        // serde says: unknown field `a`, expected one of `b`, `c`.
        let quoted: Vec<_> = error.message().split('`').skip(1).step_by(2).collect();
        let message = match quoted.split_first() {
            Some((key, valid)) if error.message().starts_with("unknown field") => {
                unknown_key(key, valid)
            }
            _ => error.message().trim().to_owned(),
        };
        Self { offset, message }
    }
}

impl ParseError {
    pub fn unknown(what: &str, name: &Spanned<String>, known: &[&str]) -> Self {
        let closest = nearest(name.get_ref(), known);
        let message = format!("unknown {what} `{name}`; did you mean `{closest}`?");
        Self { offset: name.span().start, message }
    }

    pub fn misplaced(name: &Spanned<String>, what_it_is: &str) -> Self {
        Self { offset: name.span().start, message: format!("`{name}` is {what_it_is}") }
    }
}

fn unknown_key(key: &str, valid: &[&str]) -> String {
    if USER_ONLY.contains(&key) && !valid.contains(&"model") {
        let others =
            if key.starts_with("documentation") { "" } else { "a flag, the environment or " };
        return format!("`{key}` cannot be set by a repository; use {others}your own config file");
    }
    let (closest, all) = (nearest(key, valid), valid.join(", "));
    format!("unknown key `{key}`; did you mean `{closest}`? The keys here are: {all}")
}

/// The one of `known` that `name` most resembles.
pub fn nearest<'a>(name: &str, known: &[&'a str]) -> &'a str {
    let likeness = |other: &&str| strsim::jaro_winkler(&name.to_lowercase(), other);
    known.iter().copied().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

pub(super) fn percentage<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
    let number = u8::try_from(i64::deserialize(deserializer)?).ok().filter(|&n| n <= 100);
    number.ok_or_else(|| D::Error::custom("expected a number from 0 to 100"))
}

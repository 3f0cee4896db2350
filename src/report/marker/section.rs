//! The pair of hidden lines around our part of a pull request's body.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::encoding::{END, VERSION, hidden_json};
use crate::support::pattern::pattern;

/// Both of its lines must be there, and agree: with one deleted, it could take in a person's words.
pub struct Section {
    /// Its place in the body, both lines included.
    pub range: Range<usize>,
    /// `None` if a later release wrote it.
    pub key: Option<String>,
}

impl Section {
    pub fn enclose(key: &str, text: &str) -> String {
        let tag = format!("v{VERSION} {}", hidden_json(&key));
        format!("<!-- peerage:begin {tag}{END}\n\n{text}\n\n<!-- peerage:end {tag}{END}")
    }

    pub fn find(body: &str) -> Option<Self> {
        static BEGIN: LazyLock<Regex> =
            pattern!(r"(?m)^<!-- peerage:begin (v([0-9]+) ([^<>\n]*)) -->");
        let begins: Vec<_> = BEGIN.captures_iter(body).collect();
        begins.iter().rev().find_map(|begin| {
            let (start, (line, [tag, version, key])) = (begin.get(0)?.start(), begin.extract());
            let end = format!("<!-- peerage:end {tag}{END}");
            let (text, _) = body.get(start + line.len()..)?.split_once(&end)?;
            let is_known = version.parse() == Ok(VERSION);
            let key = if is_known { Some(serde_json::from_str(key).ok()?) } else { None };
            let range = start..start + line.len() + text.len() + end.len();
            (!BEGIN.is_match(text)).then_some(Self { range, key })
        })
    }

    /// What people wrote of a body, and the key of our section.
    pub fn take(body: &str) -> (String, Option<String>) {
        let Some(Self { range, key }) = Self::find(body) else { return (body.to_owned(), None) };
        let mut rest = body.to_owned();
        rest.replace_range(range, "");
        (rest, key)
    }
}

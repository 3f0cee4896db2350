//! The pair of hidden lines around our part of a pull request's body.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::encoding::{END, VERSION, fingerprint, hidden_json};
use crate::support::pattern::pattern;

/// Starts the line that has a digest of each line that we wrote.
const DIGESTS_START: &str = "<!-- peerage:lines ";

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
        let digests = text.lines().filter_map(line_digest).join(" ");
        format!(
            "<!-- peerage:begin {tag}{END}\n{DIGESTS_START}{digests}{END}\n\n{text}\n\n<!-- peerage:end {tag}{END}"
        )
    }

    /// The lines that someone else has written into it. `body` is the one that it was found in.
    pub fn added_lines<'a>(&self, body: &'a str) -> Vec<&'a str> {
        let lines = body.get(self.range.clone()).unwrap_or_default().lines();
        let digests = lines.clone().find_map(|line| line.strip_prefix(DIGESTS_START));
        let visible = lines.filter(|line| !line.contains("<!-- peerage:"));
        let is_ours = |line: &str| match digests {
            Some(digests) => line_digest(line).is_none_or(|digest| digests.contains(&digest)),
            None => is_of_first_release(line),
        };
        visible.filter(|line| !is_ours(line)).collect()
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

/// `None` for a blank line.
fn line_digest(line: &str) -> Option<String> {
    Some(line.trim()).filter(|it| !it.is_empty()).map(|it| format!("{:.6}", fingerprint(&[it])))
}

/// That release wrote no digests, and no lines but these.
fn is_of_first_release(line: &str) -> bool {
    static LINE: LazyLock<Regex> = pattern!(
        r"^(\s*$|### Evidence$|From peerage, for |The rest is left out|- (Passed|Changed|Not changed|Deferred|Note):)"
    );
    LINE.is_match(line)
}

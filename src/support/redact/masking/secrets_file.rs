//! Finds the values in a file that exists to hold secrets, and in a Kubernetes Secret.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::token::{Kind, tokens};
use super::value::{is_blank, is_number, is_reference};
use crate::support::pattern::pattern;
use crate::support::redact::origin::{Origin, SecretsLayout};
use crate::support::redact::randomness::is_by_chance;
use crate::support::redact::text::{indent, lines_from, trimmed};

pub struct Entry<'a> {
    /// Empty if it has none.
    pub name: &'a str,
    pub value: Range<usize>,
}

pub fn entries(text: &str, origin: Origin) -> Vec<Entry<'_>> {
    let lines = lines_from(text, 0);
    let after_colons = |count: usize, line: Range<usize>| {
        let rest = text[line.clone()].splitn(count + 1, ':').last().unwrap_or_default();
        let is_comment = text[line.clone()].starts_with("# ") && rest.len() == line.len();
        (!is_comment)
            .then(|| Entry { name: "", value: trimmed(text, line.end - rest.len()..line.end) })
    };
    let mut entries = match origin.layout {
        SecretsLayout::Nothing | SecretsLayout::Logins => named(text, secret_data(text)),
        SecretsLayout::Values => named(text, lines),
        SecretsLayout::AfterColons(count) => {
            lines.filter_map(|line| after_colons(count, line)).collect()
        }
        SecretsLayout::Key => {
            lines.map(|line| Entry { name: "", value: trimmed(text, line) }).collect()
        }
    };
    entries.retain(|Entry { name, value }| {
        let value = &text[value.clone()];
        let is_setting = !name.is_empty() && is_number(value) && value.len() <= 6;
        let is_in_json = value.strip_suffix(',').is_some_and(|it| is_number(it) || is_blank(it));
        let is_borrowed = is_reference(value) && value.starts_with(['$', '{', '<', '!']);
        !is_blank(value) && !is_setting && !is_in_json && !is_borrowed
    });
    entries
}

/// The values on `lines` of dotenv, INI, TOML, YAML, HCL or JSON. A line with no name is all value.
fn named(text: &str, lines: impl IntoIterator<Item = Range<usize>>) -> Vec<Entry<'_>> {
    static NAME: LazyLock<Regex> = pattern!(
        r"^[ \t+-]*([#;][ \t]*)?(?:export |set )?([A-Za-z_][0-9A-Za-z_.-]*)(?:[ \t]*=|:(?:[ \t]|$))"
    );
    static STRUCTURE: LazyLock<Regex> = pattern!(r"^(?:[#;]|//|@@ |\[[^,]*\]$|[A-Za-z_ ]+\{$)");
    let mut entries = Vec::new();
    // What ends a value of several lines: a closing quote or word, or a line that is less deep.
    let (mut closer, mut block) = (None::<&str>, None::<usize>);
    for line in lines {
        let (content, whole) = (&text[line.clone()], trimmed(text, line.clone()));
        block = block.filter(|&depth| indent(content) > depth || whole.is_empty());
        if closer.is_some() || block.is_some() {
            let rest = closer.and_then(|closer| text[whole.clone()].strip_suffix(closer));
            let end = rest.map_or(whole.end, |rest| whole.start + rest.len());
            entries.push(Entry { name: "", value: whole.start..end });
            closer = closer.filter(|_| rest.is_none());
            continue;
        }
        let assigned = NAME.captures(content).and_then(|groups| {
            let (name, rest) = (groups.get(2)?.as_str(), line.start + groups.get(0)?.end());
            let is_prose = groups.get(1).is_some() && !groups[0].ends_with('=');
            let is_padded = is_by_chance(name) && text[rest..line.end].len() < 2;
            (!is_prose && !is_padded).then(|| (name, trimmed(text, rest..line.end)))
        });
        let (name, rest) = match assigned {
            Some(assigned) => assigned,
            None if STRUCTURE.is_match(&text[whole.clone()]) => continue,
            None if content.trim_start().starts_with("- ") => {
                ("", trimmed(text, whole.start + 1..whole.end))
            }
            None => ("", whole),
        };
        let value = &text[rest.clone()];
        let opener = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|it| value.starts_with(it));
        if let Some(opener) = opener.filter(|opener| !value[opener.len()..].contains(opener)) {
            entries.push(Entry { name, value: rest.start + opener.len()..rest.end });
            closer = Some(opener);
        } else if let Some(word) = value.strip_prefix("<<") {
            closer = Some(word.trim_start_matches(['-', '~']));
        } else if value.starts_with(['|', '>']) && value.len() <= 3 {
            block = Some(indent(content));
        } else if opener.is_some() || value.starts_with(['{', '[', '}', ']']) && value.contains('"')
        {
            entries.extend(strings(text, name, rest));
        } else {
            let length = value.split(" #").next().unwrap_or_default().trim_end().len();
            entries.push(Entry { name, value: rest.start..rest.start + length });
        }
    }
    entries
}

/// The strings in `range` that are not names.
fn strings<'a>(text: &'a str, mut name: &'a str, range: Range<usize>) -> Vec<Entry<'a>> {
    let (tokens, mut entries) = (tokens(text, range.clone()), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        match (token.kind, tokens.get(at + 1)) {
            (Kind::Quoted(_), Some(next)) if next.is(": =") => name = token.text,
            (Kind::Quoted(_), _) => entries.push(Entry { name, value: token.range() }),
            (Kind::Sign, _) if token.is("#") => break,
            // Quotes that do not pair leave no part safe to show.
            (Kind::Sign, _) if token.is("\" ' \"\"\" '''") => {
                return vec![Entry { name, value: range }];
            }
            _ => {}
        }
    }
    entries
}

/// The lines under `data` and `stringData` in each document of the kind `Secret`.
fn secret_data(text: &str) -> Vec<Range<usize>> {
    static KIND: LazyLock<Regex> =
        pattern!(r#"^[ \t-]*"?kind"?: *["']?Secret["']?,?(?: +#.*)? *$"#);
    static DATA: LazyLock<Regex> = pattern!(r#"^ *"?(?:data|stringData)"?: *\{? *(?:#.*)?$"#);
    if !text.contains("Secret") || !text.contains("kind") {
        return Vec::new();
    }
    let lines: Vec<_> = lines_from(text, 0).collect();
    let is_border = |line: &str| line.trim_end() == "---" || line.starts_with("```");
    let documents = lines.split(|line| is_border(&text[line.clone()]));
    let secrets = documents.filter(|lines| lines.iter().any(|it| KIND.is_match(&text[it.clone()])));
    let mut depth = None;
    let is_data = |line: &&Range<usize>| {
        let line = &text[line.start..line.end];
        let is_aside = line.trim().is_empty() || line.trim_start().starts_with("{{");
        let is_inside = depth.is_some_and(|depth| indent(line) > depth || is_aside);
        if !is_inside {
            depth = DATA.is_match(line).then(|| indent(line));
        }
        is_inside
    };
    secrets.flatten().filter(is_data).cloned().collect()
}

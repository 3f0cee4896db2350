//! What a text looks like, whatever its name: records, commands, or what a person wrote. Pure.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::support::pattern::pattern;

/// How many records make a committed file data.
pub(super) const MIN_RECORDS: usize = 50;
/// How far down in JSON a list of records is looked for, as in `{"data": {"users": […]}}`.
const MAX_WRAPPERS: usize = 3;

/// Whether it is mostly one shape, repeated at least `times`. `kind` is its extension.
pub(super) fn is_records(kind: &str, raw: &str, times: usize) -> bool {
    match kind {
        "json" => {
            repeats_keys(raw, times)
                || serde_json::from_str(raw).is_ok_and(|it| is_long_list(&it, MAX_WRAPPERS))
        }
        "yml" | "yaml" | "xml" => repeats_keys(raw, times),
        "txt" | "" if is_list(raw, times) => true,
        _ => is_table(raw, times) || is_log(raw, times),
    }
}

/// Whether YAML or JSON tells a machine what to do, however often it repeats itself.
pub(super) fn has_commands(raw: &str) -> bool {
    static KEY: LazyLock<Regex> = pattern!(
        r#"(?m-u)(^[ -]*|[{,]\s*|")(\w+\.)*(run|shell|commands?|cmds?|(\w+_)?scripts?|exec|entrypoint|tasks|apiVersion)"? ?:"#
    );
    KEY.is_match(raw)
}

/// Whether most of its lines are plainly code, settings or sentences.
pub(super) fn is_plain(raw: &str) -> bool {
    static WRITTEN: LazyLock<Regex> = pattern!(
        r#"(?x) ^(\#|//|/\*|--|\[[\w.\x20-]+\]$|[\w.-]+\x20?:?=|end$) | \x20=\x20 | \w\( | [{};:]$
            | (^|\x20)(\p{Ll}+,?\x20){3}\p{Ll}+"#
    );
    let lines = raw.lines().map(str::trim).filter(|it| !it.is_empty()).take(1_000).collect_vec();
    // The lines of a log may be sentences too, but they all start in a few ways.
    let starts = lines.iter().filter_map(|it| it.split([' ', '=', ':']).next()).unique().count();
    lines.iter().filter(|line| WRITTEN.is_match(line)).count() * 2 >= lines.len()
        && starts * 20 >= lines.len()
}

/// Whether HTML or Markdown is little more than a table of at least `rows`.
pub(super) fn is_page_of_rows(raw: &str, rows: usize) -> bool {
    static CELL: LazyLock<Regex> = pattern!(r"(?i-u)</?t[rdh][ >]");
    let in_html = raw.matches("<tr").count() + raw.matches("<TR").count();
    let in_markdown = raw.lines().filter(|line| line.contains('|')).count();
    in_html >= rows && CELL.find_iter(raw).count() * 3 > raw.matches('<').count()
        || in_markdown >= rows && in_markdown * 5 >= raw.lines().count() * 4
}

fn repeats_keys(raw: &str, times: usize) -> bool {
    let counts = keys(raw).counts().into_values().collect_vec();
    let (most, all) =
        (counts.iter().copied().max().unwrap_or_default(), counts.iter().sum::<usize>());
    let from = |least: usize| counts.iter().filter(|&&count| count >= least).sum::<usize>();
    // Settings have a long tail of keys that come once, or now and then. The keys of a list within
    // each record come more often than the record's own, and leave no such tail.
    most >= times
        && (from((most * 9).div_ceil(10)) * 5 >= all * 4 || from(MIN_RECORDS) * 100 >= all * 99)
}

fn is_long_list(value: &Value, wrappers: usize) -> bool {
    let size = |value: &Value| value.to_string().len();
    match value {
        Value::Array(items) => {
            let fields = items.iter().map(|it| it.as_object().map(|it| it.keys().collect_vec()));
            items.len() >= MIN_RECORDS
                && fields.counts().into_values().any(|count| count * 10 >= items.len() * 9)
        }
        Value::Object(fields) if wrappers > 0 => {
            let largest = fields.values().max_by_key(|it| size(it));
            largest
                .is_some_and(|it| size(it) * 5 >= size(value) * 4 && is_long_list(it, wrappers - 1))
        }
        _ => false,
    }
}

/// One value a line, or a few that a separator parts, or an address on each.
fn is_list(raw: &str, entries: usize) -> bool {
    static ENTRY: LazyLock<Regex> =
        pattern!(r"^[\w.+@-]+$|^[^=]*\w@[\w-]+\.\w|^[\w .+-]{1,40}[,;\t|][\w.+-][\w .+-]{0,40}$");
    let lines = raw.lines().take(1_000).collect_vec();
    let found = lines.iter().filter(|line| ENTRY.is_match(line)).count();
    found >= entries && found * 10 >= lines.len() * 9
}

/// The keys of JSON or YAML, and the tags of XML.
pub(super) fn keys(raw: &str) -> impl Iterator<Item = &str> {
    static KEY: LazyLock<Regex> =
        pattern!(r#"(?m-u)"([\w -]{1,40})" ?:|^[ -]*([\w-]{1,40}):(?: |$)|<([\w:-]{1,40})[ />]"#);
    KEY.find_iter(raw).map(|key| key.as_str().trim_matches([' ', '-', '"', ':', '<', '/', '>']))
}

fn is_table(raw: &str, rows: usize) -> bool {
    let lines = raw.lines().take(1_000).collect_vec();
    let is_regular = |separator: char| {
        let widths = lines.iter().map(|line| line.matches(separator).count()).counts();
        widths.into_iter().any(|(width, count)| width >= 2 && count * 10 >= lines.len() * 9)
    };
    lines.len() >= rows && [',', '\t', ';', '|'].into_iter().any(is_regular)
}

fn is_log(raw: &str, entries: usize) -> bool {
    static ENTRY: LazyLock<Regex> =
        pattern!(r#"^(\{".*\}$|[ -~]{0,40}[0-9]{2}:[0-9]{2}:[0-9]{2})"#);
    let lines = raw.lines().take(1_000).collect_vec();
    let found = lines.iter().filter(|line| ENTRY.is_match(line)).count();
    found >= entries && found * 2 > lines.len()
}

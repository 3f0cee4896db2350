//! Whether a replacement breaks its file: by a parser where one reads the file, and elsewhere by
//! what the lines open and close.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use roxmltree::{Document, ParsingOptions};
use serde::de::IgnoredAny;
use serde_saphyr::granit_parser::Event;

use super::indentation::indent_of;
use super::target::Target;
use crate::checks::yaml;
use crate::repo::change::Text;
use crate::repo::code::syntax_errors;
use crate::support::pattern::pattern;

const JSON: &str = "json jsonc geojson webmanifest avsc babelrc eslintrc prettierrc";
const XML: &str = "xml xsd xsl xslt svg xhtml xaml plist csproj fsproj vbproj props targets resx";

pub fn is_broken_by(target: &Target, new: &str) -> bool {
    let is_broken = parses_worse(target, new).unwrap_or_else(|| is_unbalanced(target, new));
    is_broken || target.is("py pyi") && target.is_whole && adds_bad_indentation(target, new)
}

/// `None` if no parser can tell: there is none, or an earlier fault could hide a new one.
pub fn parses_worse(target: &Target, new: &str) -> Option<bool> {
    let before = faults(target, target.content).filter(|_| target.is_whole)?;
    match faults(target, &target.with(new)) {
        Some(0) => Some(false),
        Some(after) if after <= before => None,
        _ => Some(true),
    }
}

/// The more, the worse. `None` for a format that we cannot read.
fn faults(target: &Target, content: &str) -> Option<usize> {
    static LAST_COMMA: LazyLock<Regex> = pattern!(r",(\s*[}\]])");
    let is_json = |text: &str| serde_json::from_str::<IgnoredAny>(text).is_ok();
    Some(if target.is(JSON) {
        // Many tools take comments and a last comma, so a file that has them is held to the rest.
        let is_lenient = || is_json(&LAST_COMMA.replace_all(&target.skeleton(content).code, "$1"));
        match is_json(content) {
            true => repeated_keys(content).unwrap_or(0),
            false => usize::MAX - usize::from(is_lenient()),
        }
    } else if target.is("jsonl ndjson") {
        content.lines().filter(|line| !line.trim().is_empty() && !is_json(line)).count()
    } else if target.is("yml yaml") {
        repeated_keys(content).unwrap_or(usize::MAX)
    } else if target.is("toml pipfile") {
        content.parse::<toml::Table>().is_err().into()
    } else if target.is(XML) || target.content.starts_with("<?xml") {
        // A few entities can spell out gigabytes.
        let options =
            ParsingOptions { allow_dtd: !content.contains("<!ENTITY"), ..Default::default() };
        Document::parse_with_options(content, options).is_err().into()
    } else {
        syntax_errors(target.path, &Text::new(content))?
    })
}

/// `None` unless it is YAML, as JSON is too. Nothing is loaded, so aliases cost nothing.
fn repeated_keys(content: &str) -> Option<usize> {
    // For each open mapping, its keys, and whether a key comes next. `None` for a sequence.
    let mut open: Vec<Option<(HashSet<String>, bool)>> = Vec::new();
    let mut repeats = 0;
    for event in yaml::events(content) {
        let key = match event.ok()?.0 {
            Event::MappingStart(..) => {
                open.push(Some((HashSet::new(), true)));
                continue;
            }
            Event::SequenceStart(..) => {
                open.push(None);
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => open.pop().and(None),
            Event::Scalar(text, ..) => Some(text.into_owned()),
            Event::Alias(_) => None,
            _ => continue,
        };
        if let Some(Some((keys, is_key))) = open.last_mut() {
            repeats += usize::from(*is_key && key.is_some_and(|key| !keys.insert(key)));
            *is_key = !*is_key;
        }
    }
    Some(repeats)
}

/// Whether the new lines leave something else open than the old did, and not to mend the file.
fn is_unbalanced(target: &Target, new: &str) -> bool {
    if target.is_prose() {
        return false;
    }
    let old = target.old_code();
    let is_mended = || balance(target, &target.with(new)).iter().all(|open| *open == 0);
    balance(target, &old) != balance(target, new) && !is_mended()
        || loses_its_end(target, &old, new)
}

/// For each thing that comes in pairs, how many `code` leaves open.
fn balance(target: &Target, code: &str) -> Vec<isize> {
    static TOKEN: LazyLock<Regex> = pattern!(r"</?[a-z]+|[\w.:]+|\S");
    const TAGS: &str = "div span a ul ol table form script style template section button select";
    let skeleton = target.skeleton(code);
    let tokens = TOKEN.find_iter(&skeleton.code).map(|token| token.as_str()).counts();
    let count = |names: &str| -> isize {
        names.split(' ').filter_map(|name| tokens.get(name)).sum::<usize>().cast_signed()
    };
    let is_shell = target.is("sh bash zsh") || target.content.starts_with("#!/bin/");
    let blocks: &[_] = match () {
        () if is_shell => &[("if", "fi"), ("do", "done"), ("case", "esac")],
        () if target.is("lua") => &[("function if do", "end")],
        () if target.is("ex exs") => &[("do fn", "end")],
        () => &[],
    };
    // A pattern of `case` closes a bracket that nothing opened.
    let round = Some(("(", ")")).filter(|_| !(is_shell && target.content.contains("esac")));
    let pairs = [("[", "]"), ("{", "}")].iter().chain(&round).chain(blocks);
    let pairs = pairs.map(|(open, close)| count(open) - count(close));
    let tags = TAGS.split(' ').map(|tag| count(&format!("<{tag}")) - count(&format!("</{tag}")));
    let ticks = if is_shell || target.is("sql") { count("'") % 2 } else { 0 };
    pairs.chain(tags).chain([count("\"") % 2, ticks, skeleton.is_open.into()]).collect()
}

/// Whether the sign that parts the old lines from the next, or joins them to it, is forgotten.
fn loses_its_end(target: &Target, old: &str, new: &str) -> bool {
    let (was, is) = (target.skeleton(old), target.skeleton(new));
    let (was, is) = (was.code.trim(), is.code.trim());
    let Some(end) = was.chars().next_back().filter(|end| ",;\\".contains(*end)) else {
        return false;
    };
    let is_the_fix = old.trim().strip_suffix(end).map(str::trim) == Some(new.trim());
    !(is.is_empty() || is.ends_with([end, ';']) || end == ';' && is.ends_with('}') || is_the_fix)
}

/// Python's grammar, as we have it, passes indentation that Python does not.
fn adds_bad_indentation(target: &Target, new: &str) -> bool {
    let faults = |content: &str| {
        let skeleton = target.skeleton(content);
        let (mut levels, mut faults) = (vec![""], 0);
        let (mut depth, mut last) = (0_usize, None);
        for line in skeleton.code.lines().filter(|line| !line.trim().is_empty()) {
            if depth == 0 && last != Some('\\') {
                let (here, outer) = (indent_of(line), levels.last().copied().unwrap_or_default());
                let is_deeper = here.len() > outer.len() && here.starts_with(outer);
                let is_known = is_deeper || levels.contains(&here);
                faults += usize::from(is_deeper != (last == Some(':')) || !is_known);
                levels.retain(|level| level.len() < here.len());
                levels.push(here);
            }
            let count = |signs: [char; 3]| line.matches(signs).count();
            depth = (depth + count(['(', '[', '{'])).saturating_sub(count([')', ']', '}']));
            last = line.trim_end().chars().next_back();
        }
        faults + usize::from(last == Some(':'))
    };
    faults(&target.with(new)) > faults(target.content)
}

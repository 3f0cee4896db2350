//! What a model may ask to see. Code serves it from the reviewed version, never from the disk.

#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::view::{abridge, clipped, diff_lines, numbered};
use crate::change::Side;
use crate::code::{Code, Definition, Match, Siblings, Site};
use crate::git;
use crate::redact::Redacted;

const MAX_TOKENS: usize = 2_500;
const MAX_MATCHES: usize = 40;
const MAX_IN_FULL: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Lookup {
    kind: Kind,
    target: String,
    from_line: Option<usize>,
    to_line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Read,
    Search,
    Definition,
    Callers,
    Tests,
    Siblings,
    Diff,
    List,
}

impl Lookup {
    pub fn read(path: &str, from_line: usize, to_line: usize) -> Self {
        Self {
            kind: Kind::Read,
            target: path.to_owned(),
            from_line: Some(from_line),
            to_line: Some(to_line),
        }
    }

    /// The result, framed for a prompt. A look-up that fails says so, and the question goes on.
    pub fn serve(&self, code: &Code) -> String {
        let target = self.target.trim();
        let lines = self.from_line.unwrap_or(1)..=self.to_line.unwrap_or(usize::MAX);
        let result = match self.kind {
            Kind::Read => read(code, target, lines),
            Kind::Search => search(code, target),
            Kind::Definition => code.definitions(target).and_then(|it| show_sites(code, &it)),
            Kind::Callers => callers(code, target),
            Kind::Tests => code.tests(target).and_then(|it| show_sites(code, &it)),
            Kind::Siblings => siblings(code, target),
            Kind::Diff => Ok(diff(code, target)),
            Kind::List => list(code, target),
        };
        let mut lines = result.unwrap_or_else(|_| vec!["This could not be looked up.".to_owned()]);
        if lines.is_empty() {
            lines.push("Nothing found.".to_owned());
        }
        abridge(&mut lines, MAX_TOKENS);
        let kind = format!("{:?}", self.kind).to_lowercase();
        let target = clipped(target, 200);
        format!("<lookup kind={kind:?} target={target:?}>\n{}\n</lookup>", lines.join("\n"))
    }
}

type Lines = Result<Vec<String>, git::Error>;

fn read(code: &Code, path: &str, wanted: RangeInclusive<usize>) -> Lines {
    let Some(text) = code.read(path)? else { return Ok(Vec::new()) };
    let numbers = *wanted.start().max(&1)..=text.line_count().min(*wanted.end());
    Ok(numbers.filter_map(|n| Some(numbered(' ', n, Some(text.redacted_line(n)?)))).collect())
}

fn diff(code: &Code, path: &str) -> Vec<String> {
    let diff = code.change().file(path.trim_start_matches("./")).and_then(|file| file.diff());
    diff.map(|diff| diff_lines(diff, &diff.hunks(3))).unwrap_or_default()
}

fn search(code: &Code, text: &str) -> Lines {
    show_matches(code, &code.search(&[text])?, |_| None)
}

fn callers(code: &Code, name: &str) -> Lines {
    show_matches(code, &code.callers(name)?, |found| {
        let outline = code.outline(&found.path, Side::New)?;
        outline.enclosing(found.line).filter(|it| it.is_function).map(Definition::full_name)
    })
}

fn siblings(code: &Code, target: &str) -> Lines {
    let Siblings { members, namesakes, files } = code.siblings(target)?;
    let headings = |sites: Vec<Site>| sites.iter().map(heading).collect_vec();
    let files = files.iter().map(|path| path.escape_debug().to_string()).collect();
    let sections = [
        ("Defined beside it:", headings(members)),
        ("Others of the same name:", headings(namesakes)),
        ("Files beside it:", files),
    ];
    let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty()).collect_vec();
    let share = MAX_TOKENS * 9 / 10 / sections.len().max(1);
    let section = |(title, mut lines): (&str, Vec<String>)| {
        abridge(&mut lines, share);
        [title.to_owned()].into_iter().chain(lines)
    };
    Ok(sections.into_iter().flat_map(section).collect())
}

/// The first few in full, and the others by their headings.
fn show_sites(code: &Code, sites: &[Site]) -> Lines {
    let (in_full, others) = sites.split_at(sites.len().min(MAX_IN_FULL));
    let room = if others.is_empty() { MAX_TOKENS * 9 / 10 } else { MAX_TOKENS * 2 / 3 };
    let mut lines = Vec::new();
    for Site { path, lines: span, owner, .. } in in_full {
        lines.push(format!("{path:?}, lines {} to {}{}", span.start(), span.end(), within(owner)));
        let mut body = read(code, path, span.clone())?;
        abridge(&mut body, room / in_full.len());
        lines.extend(body);
    }
    lines.extend(others.iter().map(heading));
    Ok(lines)
}

fn heading(Site { path, lines, owner, heading }: &Site) -> String {
    let (path, heading) = (path.escape_debug(), Redacted::from(heading.as_str()));
    format!("{path}:{}-{}{}|{}", lines.start(), lines.end(), within(owner), clipped(&heading, 160))
}

fn within(name: &Option<String>) -> String {
    let name = name.as_deref().map(Redacted::from);
    name.map(|name| format!(" in {}", clipped(&name, 100))).unwrap_or_default()
}

/// `around` names what a match stands in.
fn show_matches(code: &Code, found: &[Match], around: impl Fn(&Match) -> Option<String>) -> Lines {
    let shown = &found[..found.len().min(MAX_MATCHES)];
    let texts = code.read_all(&shown.iter().map(|found| found.path.as_str()).collect_vec())?;
    // A match inside a secret is left out, or searching could spell the secret out.
    let lines = shown.iter().zip(&texts).filter_map(|(found, text)| {
        let text = text.as_ref()?;
        let line =
            text.redacted_line(found.line).filter(|&line| text.line(found.line) == Some(line))?;
        let (path, around) = (found.path.escape_debug(), within(&around(found)));
        Some(format!("{path}:{}{around}|{}", found.line, clipped(line.trim(), 200)))
    });
    let more = (found.len() > shown.len()).then(|| format!("... ({} matches in all)", found.len()));
    Ok(lines.chain(more).collect())
}

fn list(code: &Code, folder: &str) -> Lines {
    let prefix = match folder.trim_start_matches("./").trim_matches('/') {
        "" | "." => String::new(),
        folder => format!("{folder}/"),
    };
    let inside = code.paths()?.iter().filter_map(|path| path.strip_prefix(&prefix));
    let entries = inside.filter_map(|path| path.split_inclusive('/').next()).dedup();
    Ok(entries.map(|entry| format!("{prefix}{entry}").escape_debug().to_string()).collect())
}

//! What a model may ask to see. Code serves it from the reviewed version, never from the disk.

#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::view::{abridge, fitting, hunks};
use crate::repo::change::{Role, Side};
use crate::repo::code::{Definition, Match, Siblings, Site};
use crate::repo::git;
use crate::repo::prompt::{FileView, PromptGate, PromptText, text};

const MAX_TOKENS: usize = 5_000;
const MAX_COMMITS: usize = 10;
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
    Old,
    History,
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
    pub fn serve(&self, gate: PromptGate) -> PromptText {
        let (code, target) = (gate.code(), self.target.trim());
        let lines = self.from_line.unwrap_or(1)..=self.to_line.unwrap_or(usize::MAX);
        let (kind, result) = match self.kind {
            Kind::Read => {
                ("read", gate.file(target, lines).map(|it| within_room(it, MAX_TOKENS - 100)))
            }
            Kind::Search => ("search", search(gate, target)),
            Kind::Definition => {
                ("definition", code.definitions(target).and_then(|it| show_sites(gate, it)))
            }
            Kind::Callers => ("callers", callers(gate, target)),
            Kind::Tests => ("tests", code.tests(target).and_then(|it| show_sites(gate, it))),
            Kind::Siblings => ("siblings", siblings(gate, target)),
            Kind::Diff => ("diff", Ok(diff(gate, target))),
            Kind::List => ("list", list(gate, target)),
            Kind::Old => ("old", old(gate, target, lines)),
            Kind::History => ("history", history(gate, target)),
        };
        let mut lines = result.unwrap_or_else(|_| vec!["This could not be looked up.".into()]);
        if lines.is_empty() {
            lines.push("Nothing found.".into());
        }
        abridge(&mut lines, MAX_TOKENS);
        let (target, lines) = (gate.name(target).clipped(200), PromptText::join(lines, "\n"));
        text!["<lookup kind=\"", kind, "\" target=\"", target, "\">\n", lines, "\n</lookup>"]
    }
}

type Lines = Result<Vec<PromptText>, git::Error>;

/// The lines that fit, and where to read on.
fn within_room(view: FileView, max_tokens: usize) -> Vec<PromptText> {
    let numbers = match &view {
        FileView::Lines(lines) => lines.iter().map(|(number, _)| *number).collect(),
        FileView::Notice(_) | FileView::Missing => Vec::new(),
    };
    let mut lines = view.numbered();
    let fits = fitting(&lines, max_tokens);
    if let (Some(next), Some(last)) = (numbers.get(fits), numbers.last()) {
        lines.truncate(fits);
        lines.push(text!["... (For the rest, read from line ", *next, " to ", *last, ".)"]);
    }
    lines
}

fn old(gate: PromptGate, path: &str, wanted: RangeInclusive<usize>) -> Lines {
    let path = path.trim_start_matches("./");
    let changed =
        gate.change().files.iter().find(|it| it.path == path || it.old_path() == Some(path));
    let view = match changed.map(|file| (file, file.diff())) {
        Some((file, Some(diff))) if file.role != Role::Data => {
            gate.text(file.old_path().unwrap_or(path), &diff.old, wanted)
        }
        _ => gate.file(path, wanted)?,
    };
    Ok(within_room(view, MAX_TOKENS - 100))
}

/// The messages of the last commits before the change. Ids would defeat the cache.
fn history(gate: PromptGate, path: &str) -> Lines {
    let (change, path) = (gate.change(), path.trim_start_matches("./"));
    // A folder would bring the history of its ignored files.
    let is_file = change.file(path).is_some() || gate.paths()?.any(|it| it == path);
    let path = change.file(path).and_then(|file| file.old_path()).unwrap_or(path);
    let Some((git, base)) =
        change.git.as_ref().zip(change.base.as_ref()).filter(|_| is_file && gate.admits(path))
    else {
        return Ok(Vec::new());
    };
    let limit = format!("--max-count={MAX_COMMITS}");
    let commits = git.log(&[&limit, "--no-merges", base.as_str(), "--", path])?;
    let message =
        |it: &git::Commit| text![gate.prose(&it.subject), "\n", gate.prose(&it.body).clipped(500)];
    Ok(commits.iter().map(|it| text![message(it).trimmed().quoted(), "\n"]).collect())
}

fn diff(gate: PromptGate, path: &str) -> Vec<PromptText> {
    let file = gate.change().file(path.trim_start_matches("./"));
    file.and_then(|file| hunks(gate, file, 3)).unwrap_or_default()
}

fn search(gate: PromptGate, needle: &str) -> Lines {
    // A match inside a secret is left out, or searching could spell the secret out.
    show_matches(gate, gate.code().search(&[needle])?, |line| line.shows(needle), |_| None)
}

fn callers(gate: PromptGate, name: &str) -> Lines {
    let around = |found: &Match| {
        let outline = gate.code().outline(&found.path, Side::New)?;
        outline.enclosing(found.line).filter(|it| it.is_function).map(Definition::full_name)
    };
    let last_part =
        name.rsplit(|c: char| !c.is_alphanumeric() && c != '_').find(|it| !it.is_empty());
    let is_legible =
        |line: &PromptText| !line.has_mask() || last_part.is_some_and(|it| line.shows(it));
    show_matches(gate, gate.code().callers(name)?, is_legible, around)
}

fn siblings(gate: PromptGate, target: &str) -> Lines {
    let Siblings { members, namesakes, files } = gate.code().siblings(target)?;
    let headings = |sites: Vec<Site>| sites.iter().filter_map(|it| heading(gate, it)).collect_vec();
    let files = files.iter().filter(|path| gate.admits(path)).map(|path| gate.name(path));
    let sections = [
        ("Defined beside it:", headings(members)),
        ("Others of the same name:", headings(namesakes)),
        ("Files beside it:", files.collect()),
    ];
    let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty()).collect_vec();
    let share = MAX_TOKENS * 9 / 10 / sections.len().max(1);
    let section = |(title, mut lines): (&'static str, Vec<PromptText>)| {
        abridge(&mut lines, share);
        [title.into()].into_iter().chain(lines)
    };
    Ok(sections.into_iter().flat_map(section).collect())
}

/// The first few in full, and the others by their headings.
fn show_sites(gate: PromptGate, mut sites: Vec<Site>) -> Lines {
    sites.retain(|site| gate.admits(&site.path));
    let (in_full, others) = sites.split_at(sites.len().min(MAX_IN_FULL));
    let room = if others.is_empty() { MAX_TOKENS * 9 / 10 } else { MAX_TOKENS * 2 / 3 };
    let mut lines = Vec::new();
    for Site { path, lines: span, owner, .. } in in_full {
        lines.push(text![
            gate.path(path),
            ", lines ",
            *span.start(),
            " to ",
            *span.end(),
            within(gate, owner)
        ]);
        lines.extend(within_room(gate.file(path, span.clone())?, room / in_full.len()));
    }
    lines.extend(others.iter().filter_map(|site| heading(gate, site)));
    Ok(lines)
}

fn heading(gate: PromptGate, Site { path, lines, owner, heading }: &Site) -> Option<PromptText> {
    let whole = gate.file(path, lines.clone()).ok()?.content()?;
    // Out of its file, a signature may no longer show that a default value is a secret.
    let heading =
        if whole.has_mask() { whole.lines().next()?.trimmed() } else { gate.prose(&**heading) };
    let place = text![gate.name(path), ":", *lines.start(), "-", *lines.end(), within(gate, owner)];
    Some(text![place, "|", heading.clipped(160)])
}

fn within(gate: PromptGate, name: &Option<String>) -> Option<PromptText> {
    name.as_deref().map(|name| text![" in ", gate.name(name).clipped(100)])
}

/// `around` names what a match stands in.
fn show_matches(
    gate: PromptGate,
    mut found: Vec<Match>,
    is_wanted: impl Fn(&PromptText) -> bool,
    around: impl Fn(&Match) -> Option<String>,
) -> Lines {
    found.retain(|found| gate.admits(&found.path) && Role::of(&found.path) != Role::Data);
    let shown = &found[..found.len().min(MAX_MATCHES)];
    // One trip to git for all of them.
    gate.code().read_all(&shown.iter().map(|found| found.path.as_str()).collect_vec())?;
    let mut lines = Vec::new();
    for found in shown {
        let FileView::Lines(there) = gate.file(&found.path, found.line..=found.line)? else {
            continue;
        };
        let place = text![gate.name(&found.path), ":", found.line, within(gate, &around(found))];
        let there = there.into_iter().map(|(_, line)| line).filter(&is_wanted);
        lines.extend(there.map(|line| text![&place, "|", line.trimmed().clipped(200)]));
    }
    lines.extend(
        (found.len() > shown.len()).then(|| text!["... (", found.len(), " matches in all)"]),
    );
    Ok(lines)
}

fn list(gate: PromptGate, folder: &str) -> Lines {
    let prefix = match folder.trim_start_matches("./").trim_matches('/') {
        "" | "." => String::new(),
        folder => format!("{folder}/"),
    };
    let inside = gate.paths()?.filter_map(|path| path.strip_prefix(&prefix));
    let entries = inside.filter_map(|path| path.split_inclusive('/').next()).dedup();
    Ok(entries.map(|entry| gate.name(&format!("{prefix}{entry}"))).collect())
}

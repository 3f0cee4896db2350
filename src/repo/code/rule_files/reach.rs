//! Where each assistant keeps its rules, and which files they are for.

use std::fmt;

use itertools::Itertools;

use super::front_matter::Fields;
use crate::support::settings::Globs;

const MAX_PATTERNS: usize = 100;
const MAX_PATTERN_BYTES: usize = 500;

/// The files that a rule file is for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reach {
    /// It governs nothing outside this folder, which is empty for the root.
    pub folder: String,
    /// As in `.gitignore`. With none, it governs all of the folder.
    pub patterns: Vec<String>,
    /// It names no files, only what it is about, so whether it holds takes judgement.
    pub is_for_a_subject: bool,
}

/// What a rule file's path says of it.
pub(super) struct RuleLocation<'a> {
    pub folder: &'a str,
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    /// It holds for all of its folder.
    Plain,
    /// It holds for all of its folder, unless it names paths.
    OptOut,
    /// It holds only where its front matter says so.
    OptIn,
}

const FILES: [&str; 5] = [
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
    "CLAUDE.md",
    "AGENTS.md",
];

/// Each with the endings of the rule files at any depth below it.
const FOLDERS: [(&str, &[&str], Format); 3] = [
    (".claude/rules/", &[".md"], Format::OptOut),
    (".cursor/rules/", &[".mdc", ".md"], Format::OptIn),
    (".github/instructions/", &[".instructions.md"], Format::OptIn),
];

pub fn is_rule_file(path: &str) -> bool {
    RuleLocation::of(path).is_some()
}

impl<'a> RuleLocation<'a> {
    pub fn of(path: &'a str) -> Option<Self> {
        let ends_with = |ending: &str| {
            let tail = path.len().checked_sub(ending.len()).and_then(|at| path.get(at..));
            tail.is_some_and(|tail| tail.eq_ignore_ascii_case(ending))
        };
        let location = |at: usize, format| {
            let above = path.get(..at)?;
            let folder = if above.is_empty() { above } else { above.strip_suffix('/')? };
            Some(Self { folder, format })
        };
        let in_folder = FOLDERS.iter().find_map(|(folder, endings, format)| {
            endings.iter().any(|it| ends_with(it)).then(|| location(path.find(folder)?, *format))?
        });
        let mut named = FILES.iter().filter(|name| ends_with(name));
        in_folder
            .or_else(|| named.find_map(|name| location(path.len() - name.len(), Format::Plain)))
    }

    pub fn contains(&self, path: &str) -> bool {
        below(self.folder, path).is_some()
    }

    /// `None` for a rule that is used only when someone asks for it, or not in reviews.
    pub fn reach(&self, fields: &Fields) -> Option<Reach> {
        let whole = Reach { folder: self.folder.to_owned(), ..Reach::default() };
        let says =
            |key, word: &str| fields.list(key).iter().any(|it| it.eq_ignore_ascii_case(word));
        let patterns = ["paths", "globs", "applyTo"].into_iter().flat_map(|key| fields.list(key));
        let patterns = patterns.take(MAX_PATTERNS).map(str::to_owned).collect_vec();
        match self.format {
            Format::Plain => Some(whole),
            _ if says("excludeAgent", "code-review") => None,
            _ if says("alwaysApply", "true") => Some(whole),
            _ if !patterns.is_empty() => Some(Reach { patterns, ..whole }),
            Format::OptOut => Some(whole),
            Format::OptIn if fields.list("description").is_empty() => None,
            Format::OptIn => Some(Reach { is_for_a_subject: true, ..whole }),
        }
    }
}

impl Reach {
    /// Those of `paths` that it reaches. A pattern that is not valid matches nothing.
    pub(super) fn matching<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Vec<String> {
        let compiled = |pattern: &String| {
            let glob = pattern.trim_start_matches('!');
            let globs = (glob.len() <= MAX_PATTERN_BYTES).then(|| vec![glob.to_owned()])?;
            Some((!pattern.starts_with('!'), Globs::try_from(globs).ok()?))
        };
        let globs = self.patterns.iter().filter_map(compiled).collect_vec();
        let by_default = self.patterns.iter().all(|pattern| pattern.starts_with('!'));
        let reaches = |path: &&str| {
            // People write a nested rule's patterns from its folder, or from the root.
            below(&self.folder, path).is_some_and(|rest| {
                let last = globs.iter().rfind(|(_, it)| it.matches(rest) || it.matches(path));
                last.map_or(by_default, |(includes, _)| *includes)
            })
        };
        paths.filter(reaches).map(str::to_owned).collect()
    }
}

/// Completes "These rules are for …".
impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let patterns = self.patterns.iter().map(|pattern| format!("`{pattern}`")).join(", ");
        match (self.folder.as_str(), patterns.as_str()) {
            ("", "") => write!(f, "the whole repository"),
            ("", _) => write!(f, "the files that match {patterns}"),
            (folder, "") => write!(f, "the files under `{folder}/`"),
            (folder, _) => write!(f, "the files under `{folder}/` that match {patterns}"),
        }?;
        f.write_str(if self.is_for_a_subject { ", where their subject comes up" } else { "" })
    }
}

fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

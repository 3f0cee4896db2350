//! Where a name is defined, and where it is used.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;

use super::names::{find_word, is_among, is_in_name, split};
use super::{Code, Definition, Match};
use crate::repo::change::{Role, Side, Text, seems_third_party};
use crate::repo::git;
use crate::repo::path::stem;

const MAX_FILES: usize = 40;
const MAX_DEFINITIONS: usize = 20;
const MAX_CALLERS: usize = 200;
/// How far a definition that no grammar found is taken to reach, at most.
const MAX_GUESSED_LINES: usize = 80;

/// A stretch of a file, mostly a definition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub path: String,
    pub lines: RangeInclusive<usize>,
    pub owner: Option<String>,
    /// Raw code: its signature, or its first line where no grammar gives one.
    pub heading: String,
}

/// What a search for names is after. Where too many files hold them, it decides which are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SearchGoal {
    Definitions,
    Uses,
    Tests,
}

impl Site {
    pub(super) fn of(path: &str, definition: &Definition) -> Self {
        let Definition { lines, owner, signature, .. } = definition.clone();
        Self { path: path.to_owned(), lines, owner, heading: signature }
    }

    pub(super) fn guessed(path: &str, lines: RangeInclusive<usize>, first_line: &str) -> Self {
        Self { path: path.to_owned(), lines, owner: None, heading: first_line.trim().to_owned() }
    }
}

impl Code<'_> {
    /// The likeliest first. `Type::name` and `Type.name` give only that type's, if it has any.
    pub fn definitions(&self, name: &str) -> Result<Vec<Site>, git::Error> {
        let (mut found, others) = self.definitions_and_namesakes(name)?;
        if found.is_empty() {
            found = others;
        }
        found.truncate(MAX_DEFINITIONS);
        Ok(found)
    }

    /// The lines of code that use the name's last part as a whole word, imports aside. Files that
    /// also name its type come first, and tests last.
    pub fn callers(&self, name: &str) -> Result<Vec<Match>, git::Error> {
        let (owner, name) = split(name);
        let files = self.files_naming(&[name], owner, SearchGoal::Uses)?;
        let uses = files.iter().flat_map(|(path, text)| self.uses_in(path, text, &[name]));
        Ok(uses.take(MAX_CALLERS).collect())
    }

    /// The definitions that belong to the type which `name` gives, and those that do not.
    pub(super) fn definitions_and_namesakes(
        &self,
        name: &str,
    ) -> Result<(Vec<Site>, Vec<Site>), git::Error> {
        let (owner, name) = split(name);
        let files = self.files_naming(&[name], owner, SearchGoal::Definitions)?;
        let found = files.iter().flat_map(|(path, text)| self.defined_in(path, text, name));
        let sites = found.map(|(_, site)| site);
        Ok(sites.partition(|site| owner.is_some() && site.owner.as_deref() == owner))
    }

    /// The files of code that hold any of the names, the likeliest first.
    pub(super) fn files_naming(
        &self,
        names: &[&str],
        owner: Option<&str>,
        goal: SearchGoal,
    ) -> Result<Vec<(String, Arc<Text>)>, git::Error> {
        let matches = self.search_words(names)?;
        let naming_owner: HashSet<_> =
            self.search_words(owner.as_slice())?.into_iter().map(|it| it.path).collect();
        let rank = |path: &str, lines: &[Match]| {
            let defines = |it: &Match| names.iter().any(|name| seems_to_define(&it.text, name));
            let (role, is_owners) = (Role::of(path), owner == Some(stem(path)));
            let fits_goal = match goal {
                SearchGoal::Definitions => is_owners || lines.iter().any(defines),
                SearchGoal::Uses => !lines.iter().all(defines),
                SearchGoal::Tests => role == Role::Test || self.change.file(path).is_some(),
            };
            let is_changed = self.change.file(path).is_some();
            (
                fits_goal,
                !seems_third_party(path),
                is_owners,
                naming_owner.contains(path),
                Reverse(role),
                is_changed,
            )
        };
        let paths: Vec<_> = (matches.chunk_by(|one, next| one.path == next.path))
            .filter_map(|lines| Some((lines.first()?.path.as_str(), lines)))
            .filter(|(path, _)| Role::of(path).is_code())
            .sorted_by_cached_key(|(path, lines)| Reverse(rank(path, lines)))
            .map(|(path, _)| path)
            .take(MAX_FILES)
            .collect();
        let texts = paths.iter().zip(self.read_all(&paths)?);
        Ok(texts.filter_map(|(path, text)| Some(((*path).to_owned(), text?))).collect())
    }

    /// The lines of one file on which code uses any of the names.
    pub(super) fn uses_in(&self, path: &str, text: &Text, names: &[&str]) -> Vec<Match> {
        let comments = self.comments(path);
        let defined = names.iter().flat_map(|name| self.defined_in(path, text, name));
        let defined = defined.map(|(line, _)| line).counts();
        let is_use = |(number, line): &(usize, &str)| {
            let in_comment = |at: &usize| comments.get(number).is_some_and(|it| it.contains(at));
            let found = names.iter().flat_map(|name| find_word(line, name));
            found.filter(|at| !in_comment(at)).count() > defined.get(number).map_or(0, |n| *n)
                && !is_import(line)
        };
        let found =
            |(line, text): (usize, &str)| Match { path: path.into(), line, text: text.into() };
        text.lines().filter(is_use).map(found).collect()
    }

    /// Each definition of `name` in one file, after the line that names it.
    fn defined_in(&self, path: &str, text: &Text, name: &str) -> Vec<(usize, Site)> {
        let Some(outline) = self.outline(path, Side::New) else {
            let guess = |(start, line)| {
                (start, Site::guessed(path, start..=end_of_block(text, start), line))
            };
            return text
                .lines()
                .filter(|(_, line)| seems_to_define(line, name))
                .map(guess)
                .collect();
        };
        // Ruby has `valid?`, `save!` and `size=`, and C++ has `~Name`.
        let is_named = |it: &&Definition| it.name.trim_matches(['?', '!', '=', '~']) == name;
        let named = outline.definitions.iter().filter(is_named).filter(|it| !it.is_extension);
        named.map(|it| (it.named_on, Site::of(path, it))).collect()
    }
}

fn is_import(line: &str) -> bool {
    let starts = ["import ", "from ", "use ", "using ", "#include"];
    starts.iter().any(|start| line.starts_with(start))
}

/// Whether the name follows a defining keyword, or has only types and modifiers before its `(`.
fn seems_to_define(line: &str, name: &str) -> bool {
    const DEFINING: &str = "fn def defp func fun function sub class struct enum interface trait \
                            type module record object const define";
    const USING: &str = "return new await throw else yield if while case echo puts print not";
    let Some(at) = find_word(line, name).next() else { return false };
    let (before, after) = (line[..at].trim(), line[at + name.len()..].trim());
    let Some(previous) = before.rsplit(|it| !is_in_name(it)).find(|it| !it.is_empty()) else {
        return before.is_empty() && after.starts_with('(') && after.ends_with(") {");
    };
    let is_declaration = |letter| is_in_name(letter) || " <>[],*&?:#".contains(letter);
    !before.starts_with(['/', '*'])
        && !before.starts_with("# ")
        && (is_among(DEFINING, previous)
            || before == "def self."
            || (before.starts_with("func (") && before.ends_with(')'))
            || (before.chars().all(is_declaration)
                && !before.split(' ').any(|word| is_among(USING, word))
                && after.starts_with('(')
                && !after.ends_with([';', ','])))
}

/// The next line that is indented no deeper than `start` and opens nothing.
fn end_of_block(text: &Text, start: usize) -> usize {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let depth = text.line(start).map_or(0, indent);
    let last = text.line_count().min(start + MAX_GUESSED_LINES);
    let ends =
        |line: &str| !line.trim().is_empty() && indent(line) <= depth && !line.ends_with('{');
    (start + 1..last).find(|&number| text.line(number).is_some_and(ends)).unwrap_or(last)
}

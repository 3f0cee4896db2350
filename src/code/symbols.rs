//! Where a name is defined, and where it is used.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;

use super::{Code, Match};
use crate::change::{Role, Side, Text};
use crate::git;

const MAX_FILES: usize = 40;
const MAX_DEFINITIONS: usize = 20;
const MAX_CALLERS: usize = 200;
/// How far a definition that no grammar found is taken to reach, at most.
const MAX_GUESSED_LINES: usize = 80;

impl Code<'_> {
    /// By path and line. `Type::name` and `Type.name` give only that type's, if it has any.
    pub fn definitions(
        &self,
        name: &str,
    ) -> Result<Vec<(String, RangeInclusive<usize>)>, git::Error> {
        let (owner, name) = split(name);
        let mut found = Vec::new();
        for (path, text) in self.files_naming(name)? {
            let defined = self.defined_in(&path, &text, name);
            found.extend(defined.into_iter().map(|(by, lines)| (by, path.clone(), lines)));
        }
        if owner.is_some() && found.iter().any(|(by, ..)| by.as_deref() == owner) {
            found.retain(|(by, ..)| by.as_deref() == owner);
        }
        Ok(found.into_iter().map(|(_, path, lines)| (path, lines)).take(MAX_DEFINITIONS).collect())
    }

    /// The lines of code that use the name's last part as a whole word, by path and line.
    pub fn callers(&self, name: &str) -> Result<Vec<Match>, git::Error> {
        let (_, name) = split(name);
        let mut callers = Vec::new();
        for (path, text) in self.files_naming(name)? {
            let (defined, comments) = (self.defined_in(&path, &text, name), self.comments(&path));
            for (line, text) in text.lines() {
                let in_comment = |at: &usize| comments.get(&line).is_some_and(|it| it.contains(at));
                let uses = find_word(text, name).filter(|at| !in_comment(at)).count();
                if uses > defined.iter().filter(|(_, lines)| *lines.start() == line).count() {
                    callers.push(Match { path: path.clone(), line, text: text.to_owned() });
                }
            }
        }
        callers.truncate(MAX_CALLERS);
        Ok(callers)
    }

    /// The files of code that hold the name, by path. Of too many, the likeliest are kept.
    fn files_naming(&self, name: &str) -> Result<Vec<(String, Arc<Text>)>, git::Error> {
        let matches = self.search(&[name])?;
        let promise = |it: &Match| {
            (seems_to_define(&it.text, name), find_word(&it.text, name).next().is_some())
        };
        let paths: Vec<_> = (matches.chunk_by(|one, next| one.path == next.path))
            .filter_map(|lines| {
                Some((lines.first()?.path.as_str(), lines.iter().map(promise).max()))
            })
            .filter(|(path, _)| Role::of(path).is_code())
            .sorted_by_cached_key(|(path, promise)| (Reverse(*promise), Role::of(path)))
            .map(|(path, _)| path)
            .take(MAX_FILES)
            .sorted()
            .collect();
        let texts = paths.iter().zip(self.read_all(&paths)?);
        Ok(texts.filter_map(|(path, text)| Some(((*path).to_owned(), text?))).collect())
    }

    /// The owner and the lines of each definition of `name` in one file.
    fn defined_in(
        &self,
        path: &str,
        text: &Text,
        name: &str,
    ) -> Vec<(Option<String>, RangeInclusive<usize>)> {
        let Some(outline) = self.outline(path, Side::New) else {
            let starts = text.lines().filter(|(_, line)| seems_to_define(line, name));
            return starts.map(|(start, _)| (None, start..=end_of_block(text, start))).collect();
        };
        let named = outline.definitions.iter().filter(|it| it.name == name && !it.is_extension);
        named.map(|it| (it.owner.clone(), it.lines.clone())).collect()
    }
}

/// Where `word` stands in `text` without being part of a longer name.
pub fn find_word<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.match_indices(word).map(|(at, _)| at).filter(move |&at| {
        !text[..at].ends_with(is_in_name) && !text[at + word.len()..].starts_with(is_in_name)
    })
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// `a::Type::name()` is `name`, of `Type`.
fn split(name: &str) -> (Option<&str>, &str) {
    let name = name.split(['(', '<']).next().unwrap_or(name);
    let mut parts = name.rsplit(|letter| !is_in_name(letter)).filter(|part| !part.is_empty());
    let last = parts.next().unwrap_or_default();
    (parts.next(), last)
}

/// Whether the name follows a defining keyword, or has only types and modifiers before its `(`.
fn seems_to_define(line: &str, name: &str) -> bool {
    const DEFINING: &str = "fn def defp func fun function sub class struct enum interface trait \
                            type module record object const define";
    const USING: &str = "return new await throw else yield if while case echo puts print not";
    let is_among = |words: &str, word: &str| words.split(' ').any(|it| it == word);
    let Some(at) = find_word(line, name).next() else { return false };
    let (before, after) = (line[..at].trim(), line[at + name.len()..].trim());
    let Some(previous) = before.rsplit(|it| !is_in_name(it)).find(|it| !it.is_empty()) else {
        return after.starts_with("()") && after.ends_with('{');
    };
    let is_declaration = |letter| is_in_name(letter) || " <>[],*&?:#".contains(letter);
    !before.starts_with(['/', '*'])
        && !before.starts_with("# ")
        && (is_among(DEFINING, previous)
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

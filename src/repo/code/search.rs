//! Literal search through the whole repository.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Code, Match, find_word};
use crate::repo::change::Status;
use crate::repo::git::{self, Tree};
use crate::support::pool::lock;

/// How many lines of one file a search returns.
const MAX_PER_FILE: usize = 20;
/// With more files than this, naming them to git saves nothing.
const MAX_NAMED_FILES: usize = 500;
const MAX_CACHED_MATCHES: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Bounds {
    Anywhere,
    WholeWord,
}

impl Code<'_> {
    /// The lines that contain any of `needles`, by path and line. It is one pass over the
    /// repository however many they are, so ask for all at once.
    pub fn search(&self, needles: &[&str]) -> Result<Vec<Match>, git::Error> {
        self.search_within(needles, Bounds::Anywhere, &[])
    }

    /// Like [`Self::search`], in these files alone, which spares git the reading of all others.
    pub fn search_in(&self, paths: &[&str], needles: &[&str]) -> Result<Vec<Match>, git::Error> {
        let named = if paths.len() <= MAX_NAMED_FILES { paths } else { &[] };
        let mut matches = self.search_within(needles, Bounds::Anywhere, named)?;
        let wanted: HashSet<_> = paths.iter().copied().collect();
        matches.retain(|found| wanted.contains(found.path.as_str()));
        Ok(matches)
    }

    /// Like [`Self::search`], but not inside longer names.
    pub(super) fn search_words(&self, words: &[&str]) -> Result<Vec<Match>, git::Error> {
        // A name's definition, callers and tests are one search, which several lenses may want at once.
        let mut searches = lock(&self.searches);
        let search = Arc::clone(searches.entry(words.join("\n")).or_default());
        drop(searches);
        let mut kept = lock(&search);
        let matches =
            kept.take().map_or_else(|| self.search_within(words, Bounds::WholeWord, &[]), Ok)?;
        *kept = (matches.len() <= MAX_CACHED_MATCHES).then(|| matches.clone());
        Ok(matches)
    }

    /// Of the unchanged files, only the `named` ones are searched, if there are any.
    fn search_within(
        &self,
        needles: &[&str],
        bounds: Bounds,
        named: &[&str],
    ) -> Result<Vec<Match>, git::Error> {
        let holds = |line: &str, needle: &str| match bounds {
            Bounds::Anywhere => line.contains(needle),
            Bounds::WholeWord => find_word(line, needle).next().is_some(),
        };
        let is_usable = |needle: &&str| !needle.is_empty() && !needle.contains(['\n', '\0']);
        let needles: Vec<_> = needles.iter().copied().filter(is_usable).collect();
        if needles.is_empty() {
            return Ok(Vec::new());
        }
        let mut matches = self.search_tree(&needles, bounds, named)?;
        let gone: HashSet<_> = self.gone().collect();
        matches.retain(|m| self.change.file(&m.path).is_none() && !gone.contains(m.path.as_str()));

        let changed = self.change.files.iter().filter(|file| file.status != Status::Deleted);
        let paths: Vec<_> = changed.map(|file| file.path.as_str()).collect();
        for (path, text) in paths.iter().zip(self.read_all(&paths)?) {
            let lines = text.iter().flat_map(|text| text.lines());
            let found = lines.filter(|(_, line)| needles.iter().any(|needle| holds(line, needle)));
            matches.extend(found.take(MAX_PER_FILE).map(|(line, text)| Match {
                path: (*path).to_owned(),
                line,
                text: text.to_owned(),
            }));
        }
        matches.sort();
        Ok(matches)
    }

    fn search_tree(
        &self,
        needles: &[&str],
        bounds: Bounds,
        named: &[&str],
    ) -> Result<Vec<Match>, git::Error> {
        let Tree::Commit(git, commit) = &self.tree else { return Ok(Vec::new()) };
        let limit = format!("--max-count={MAX_PER_FILE}");
        let options =
            ["-I", "-n", "-z", "-F", "--no-column", "--no-textconv", "--no-color", &limit];
        let words = (bounds == Bounds::WholeWord).then_some("-w");
        let rest = ["--no-recurse-submodules", "-f", "-", commit.as_str(), "--"];
        let args = ["grep"].into_iter().chain(options).chain(words).chain(rest);
        let call = git.call(args.chain(named.iter().copied()));
        // It exits with 1 when nothing matches, and goes on past blobs that a partial clone lacks.
        let output = call.input(needles.join("\n")).output()?;
        let prefix = format!("{commit}:");
        let found = |record: &str| {
            let (path, rest) = record.strip_prefix(&prefix)?.split_once('\0')?;
            let (line, text) = rest.split_once('\0')?;
            Some(Match { path: path.to_owned(), line: line.parse().ok()?, text: text.to_owned() })
        };
        Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(found).collect())
    }
}

//! The repository as it is after the change: its files, its syntax, and searching it.

mod ast_grep;
mod comments;
mod definition;
mod language;
mod names;
mod node;
mod outline;
mod public_api;
mod recent;
mod related;
mod rule_files;
mod search;
mod strings;
mod symbols;
mod team_rules;
#[cfg(test)]
pub mod tests;
mod visibility;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

pub use ast_grep::{Grammar, SyntaxMatch, SyntaxRule, compile, documents};
pub use definition::Definition;
pub use language::read_as_text;
pub use names::find_word;
pub use outline::{Outline, syntax_errors};
pub use public_api::{Difference, Symbol, is_product};
pub use related::Siblings;
pub use rule_files::{Reach, RuleFile, is_rule_file};
pub use strings::{Origin, Piece, Tracer, Variable};
pub use symbols::Site;
pub use team_rules::{RuleFault, TeamRules};

use crate::repo::change::{Change, Content, Role, Side, Status, Text, Unread};
use crate::repo::git::{self, Tree};
use crate::support::pool::lock;

/// A commit, with the changed files laid over it where the change is not committed.
pub struct Code<'a> {
    change: &'a Change,
    tree: Tree,
    files: TryOnce<Files>,
    landed: TryOnce<Vec<recent::RecentCommit>>,
    texts: Mutex<HashMap<String, Option<Arc<Text>>>>,
    outlines: Mutex<HashMap<(String, Side), Parsed>>,
    searches: Mutex<HashMap<String, CachedSearch>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Match {
    pub path: String,
    pub line: usize,
    /// The raw line. To show it, take the redacted one from [`Code::read`].
    pub text: String,
}

/// The result of a search for words, once it has been made.
type CachedSearch = Arc<Mutex<Option<Vec<Match>>>>;

struct Files {
    /// Sorted.
    paths: Vec<String>,
    roles: OnceLock<Vec<Role>>,
    links: HashSet<String>,
}

/// Filled outside the map's lock, so that a file is parsed once and holds up no other.
type Parsed = Arc<OnceLock<Option<Arc<Outline>>>>;

impl<'a> Code<'a> {
    pub fn new(change: &'a Change) -> Self {
        let commit = change.head.as_ref().or(change.base.as_ref());
        let tree = change.git.as_ref().map_or(Tree::Empty, |git| Tree::at(git, commit));
        Self {
            change,
            tree,
            files: TryOnce::new(),
            landed: TryOnce::new(),
            texts: Mutex::default(),
            outlines: Mutex::default(),
            searches: Mutex::default(),
        }
    }

    pub fn change(&self) -> &'a Change {
        self.change
    }

    /// Every file's path, sorted.
    pub fn paths(&self) -> Result<&[String], git::Error> {
        Ok(&self.files()?.paths)
    }

    /// Each path with the role that it suggests, which is worked out once.
    pub fn roles(&self) -> Result<impl Iterator<Item = (&str, Role)>, git::Error> {
        let Files { paths, roles, .. } = self.files()?;
        let roles = roles.get_or_init(|| paths.iter().map(|path| Role::of(path)).collect());
        Ok(paths.iter().map(String::as_str).zip(roles.iter().copied()))
    }

    pub fn paths_of(&self, wanted: Role) -> Result<impl Iterator<Item = &str>, git::Error> {
        Ok(self.roles()?.filter(move |(_, role)| *role == wanted).map(|(path, _)| path))
    }

    /// Whether reading `path` would read some other file.
    pub fn is_link(&self, path: &str) -> Result<bool, git::Error> {
        Ok(match self.change.file(path).map(|file| &file.content) {
            Some(Content::Lines(_)) => false,
            Some(Content::Unread(Unread::Symlink)) => true,
            _ => self.files()?.links.contains(path),
        })
    }

    fn files(&self) -> Result<&Files, git::Error> {
        self.files.get_or_try(|| self.list_files())
    }

    fn list_files(&self) -> Result<Files, git::Error> {
        let (gone, committed): (HashSet<_>, _) =
            (self.gone().collect(), self.tree.committed_files()?);
        let links = committed.iter().filter(|(_, is_link)| *is_link);
        let links = links.map(|(path, _)| path.clone()).collect();
        let mut paths: Vec<_> = committed.into_iter().map(|(path, _)| path).collect();
        paths.retain(|path| !gone.contains(path.as_str()));
        let present = self.change.files.iter().filter(|file| file.status != Status::Deleted);
        paths.extend(present.map(|file| file.path.clone()));
        paths.sort();
        paths.dedup();
        Ok(Files { paths, roles: OnceLock::new(), links })
    }

    /// `None` if there is no such file, or it is binary, too large or ignored.
    pub fn read(&self, path: &str) -> Result<Option<Arc<Text>>, git::Error> {
        Ok(self.read_all(&[path])?.pop().flatten())
    }

    /// Like [`Self::read`], with one trip to git for all of them.
    pub fn read_all(&self, paths: &[&str]) -> Result<Vec<Option<Arc<Text>>>, git::Error> {
        let mut texts = lock(&self.texts);
        let (mut wanted, mut stored_as) = (Vec::new(), Vec::new());
        for &path in paths {
            if texts.contains_key(path) {
                continue;
            }
            match self.locate(path) {
                Place::Nowhere => drop(texts.insert(path.to_owned(), None)),
                Place::InChange(text) => {
                    drop(texts.insert(path.to_owned(), Some(text.clone().into())))
                }
                Place::InTree(name) => {
                    wanted.push(path);
                    stored_as.push(name);
                }
            }
        }
        for (path, text) in wanted.into_iter().zip(Text::read_all(&self.tree, &stored_as)?) {
            texts.insert(path.to_owned(), text.map(|text| Arc::new(text.at(path))));
        }
        Ok(paths.iter().map(|path| texts.get(*path).cloned().flatten()).collect())
    }

    /// `None` for another language, a partial or huge text, or one that is too hard to parse.
    /// The old side of a renamed file goes by its new path.
    pub fn outline(&self, path: &str, side: Side) -> Option<Arc<Outline>> {
        language::Language::of(path)?;
        let mut outlines = lock(&self.outlines);
        let parsed = Arc::clone(outlines.entry((path.to_owned(), side)).or_default());
        drop(outlines);
        let parse = || match self.change.file(path).and_then(|file| file.diff()) {
            Some(diff) => Outline::of(path, diff.text(side)),
            None => Outline::of(path, &*self.read(path).ok()??),
        };
        parsed.get_or_init(|| parse().map(Arc::new)).clone()
    }

    /// The commits that landed last before the change.
    pub fn recently_landed(&self) -> Result<&[recent::RecentCommit], git::Error> {
        let (Some(git), Some(base)) = (&self.change.git, &self.change.base) else { return Ok(&[]) };
        Ok(self.landed.get_or_try(|| recent::read(git, base))?)
    }

    fn locate<'p>(&'p self, path: &'p str) -> Place<'p> {
        let path = path.trim_start_matches("./");
        let Some(file) = self.change.file(path) else {
            let is_gone = self.gone().any(|gone| gone == path);
            return if is_gone { Place::Nowhere } else { Place::InTree(path) };
        };
        match &file.content {
            _ if file.status == Status::Deleted => Place::Nowhere,
            Content::Unread(reason) if reason.is_kept_back() => Place::Nowhere,
            Content::Lines(diff) => Place::InChange(&diff.new),
            Content::Unread(_) if self.change.head.is_some() => Place::InTree(path),
            Content::Unread(_) => file.old_path().map_or(Place::Nowhere, Place::InTree),
        }
    }

    /// The paths that the change deleted or renamed.
    fn gone(&self) -> impl Iterator<Item = &str> {
        self.change.files.iter().filter_map(|file| match &file.status {
            Status::Deleted => Some(file.path.as_str()),
            Status::Renamed { from } => Some(from),
            _ => None,
        })
    }
}

enum Place<'a> {
    Nowhere,
    InChange(&'a Text),
    InTree(&'a str),
}

/// A value that is read once, unless that fails. Threads that want it at once wait for one reading.
struct TryOnce<T> {
    value: OnceLock<T>,
    reading: Mutex<()>,
}

impl<T> TryOnce<T> {
    fn new() -> Self {
        Self { value: OnceLock::new(), reading: Mutex::default() }
    }

    fn get_or_try<E>(&self, read: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        let _reading = self.reading.lock();
        match self.value.get() {
            Some(value) => Ok(value),
            None => read().map(|value| self.value.get_or_init(|| value)),
        }
    }
}

//! What goes with a name or a file: its tests, and its siblings.

use itertools::Itertools;

use super::names::split;
use super::symbols::SearchGoal;
use super::{Code, Definition, Match, Site};
use crate::repo::change::{Role, Side, folder_of};
use crate::repo::git;
use crate::repo::path::stem;

const MAX_NAMES: usize = 20;
const MAX_TEST_FILES: usize = 5;
/// A shorter name, such as `new` or `get`, is in the tests of everything.
const MIN_DISTINCTIVE_NAME: usize = 4;

#[derive(Debug, Default)]
pub struct Siblings {
    /// The other members of its type, or what else its file defines.
    pub members: Vec<Site>,
    /// Other definitions of the same name.
    pub namesakes: Vec<Site>,
    pub files: Vec<String>,
}

impl Code<'_> {
    /// The tests that use a name. For a path: the tests in the file, those in files that are named
    /// after it, and those that use what it defines.
    pub fn tests(&self, target: &str) -> Result<Vec<Site>, git::Error> {
        let Some(path) = self.path_of(target)? else {
            let (owner, name) = split(target);
            return self.tests_using(&[name], owner);
        };
        let tests_it =
            |other: &&String| is_named_after(other, path) && Role::of(other) == Role::Test;
        let shared = |other: &&String| path.split('/').filter(|it| other.contains(it)).count();
        let named = self.paths()?.iter().filter(tests_it).sorted_by_key(shared).rev();
        let files = [path].into_iter().chain(named.take(MAX_TEST_FILES).map(String::as_str));
        let own = files.flat_map(|path| self.sites_in(path, |it| it.is_test && it.is_function));

        let outline = self.outline(path, Side::New);
        let defined = outline.iter().flat_map(|it| &it.definitions);
        let names = defined.filter(|it| it.is_public && !it.is_test && it.owner.is_none());
        let names = names.map(|it| it.name.as_str()).filter(|it| it.len() >= MIN_DISTINCTIVE_NAME);
        let using = self.tests_using(&names.unique().take(MAX_NAMES).collect_vec(), None)?;
        Ok(own.chain(using).unique().collect())
    }

    /// Of a name, or of a path.
    pub fn siblings(&self, target: &str) -> Result<Siblings, git::Error> {
        if let Some(path) = self.path_of(target)? {
            let is_beside = |other: &&String| *other != path && folder_of(other) == folder_of(path);
            let files = self.paths()?.iter().filter(is_beside).cloned().collect();
            let members = self.sites_in(path, |it| !it.is_extension);
            return Ok(Siblings { members, files, ..Siblings::default() });
        }
        let (own, mut namesakes) = self.definitions_and_namesakes(target)?;
        let itself = match own.into_iter().next() {
            Some(site) => site,
            None if namesakes.is_empty() => return Ok(Siblings::default()),
            None => namesakes.remove(0),
        };
        // A type's methods may be spread over its folder, as in Go and Rust.
        let files =
            self.files_naming(itself.owner.as_deref().as_slice(), None, SearchGoal::Uses)?;
        let beside = files.iter().map(|(path, _)| path);
        let beside = beside.filter(|path| folder_of(path) == folder_of(&itself.path));
        let is_member = |it: &Definition| it.owner == itself.owner && !it.is_extension;
        let files = [&itself.path].into_iter().chain(beside).unique();
        let members = files.flat_map(|path| self.sites_in(path, is_member));
        let members = members.filter(|site| *site != itself).collect();
        Ok(Siblings { members, namesakes, ..Siblings::default() })
    }

    fn tests_using(&self, names: &[&str], owner: Option<&str>) -> Result<Vec<Site>, git::Error> {
        let files = self.files_naming(names, owner, SearchGoal::Tests)?;
        let uses = files.iter().flat_map(|(path, text)| self.uses_in(path, text, names));
        Ok(uses.filter_map(|found| self.test_around(&found)).unique().collect())
    }

    /// The outermost function around a line of a test, or else that line.
    fn test_around(&self, Match { path, line, text }: &Match) -> Option<Site> {
        let holds = |it: &Definition| it.is_test && it.is_function && it.lines.contains(line);
        let bare =
            || (Role::of(path) == Role::Test).then(|| Site::guessed(path, *line..=*line, text));
        self.sites_in(path, holds).into_iter().next().or_else(bare)
    }

    fn sites_in(&self, path: &str, wanted: impl Fn(&Definition) -> bool) -> Vec<Site> {
        let outline = self.outline(path, Side::New);
        let definitions = outline.iter().flat_map(|outline| &outline.definitions);
        definitions.filter(|it| wanted(it)).map(|it| Site::of(path, it)).collect()
    }

    /// `target` as a path, if there is such a file.
    fn path_of<'t>(&self, target: &'t str) -> Result<Option<&'t str>, git::Error> {
        let path = target.trim_start_matches("./");
        Ok(self.paths()?.iter().any(|it| it == path).then_some(path))
    }
}

/// Whether `test` is to `path` as `test_cart.py`, `CartTest.java` or `cart/tests.rs` is to a cart.
fn is_named_after(test: &str, path: &str) -> bool {
    let name = stem(test).trim_start_matches("test_");
    let endings = ["Tests", "Test", "tests", "test", "spec"];
    let name = endings.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
    match name.trim_end_matches('_') {
        "" => stem(folder_of(test)) == stem(path),
        name => name == stem(path),
    }
}

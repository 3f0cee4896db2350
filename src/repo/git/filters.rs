//! Files that a filter governs, such as git-crypt's, Git LFS's or nbstripout's.
//!
//! On disk they hold what the filter keeps out of the repository. No filter is ever run.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{Error, Git, Oid};

/// Whose `.gitattributes` files are asked. `.git/info/attributes` and the user's own always are.
#[derive(Clone, Copy)]
pub enum Attributes<'a> {
    WorkTree,
    /// Of a commit or a tree. `None` is for the time before the first commit.
    At(Option<&'a Oid>),
}

impl Git {
    /// Those of `paths` that must not be read from the disk: the work tree or HEAD gives them a filter.
    pub fn filtered(&self, paths: &[impl AsRef<str>]) -> Result<HashSet<String>, Error> {
        if paths.is_empty() {
            return Ok(HashSet::new());
        }
        let head = self.resolve("HEAD");
        self.filtered_by(paths, &[Attributes::WorkTree, Attributes::At(head.as_ref())])
    }

    /// Those of `paths` to which any of `sources` gives a filter.
    pub fn filtered_by(
        &self,
        paths: &[impl AsRef<str>],
        sources: &[Attributes],
    ) -> Result<HashSet<String>, Error> {
        // git dies on a path that leaves the repository.
        let inside = paths.iter().map(AsRef::as_ref).filter(|path| is_inside(path));
        let request: String = inside.flat_map(|path| [path, "\0"]).collect();
        let mut filtered = HashSet::new();
        for source in sources.iter().filter(|_| !request.is_empty()) {
            let call = || {
                let call = self.call(["check-attr", "-z", "--stdin", "filter"]).input(&*request);
                match source {
                    Attributes::WorkTree => call.attributes_from(None),
                    Attributes::At(None) => call,
                    Attributes::At(tree) => call.attributes_from(*tree),
                }
            };
            let listing = call().fetching().text().or_else(|_| call().text())?;
            let answers = listing.split('\0').tuples();
            let named = answers.filter(|(_, _, filter)| !["unspecified", "unset"].contains(filter));
            filtered.extend(named.map(|(path, _, _)| path.to_owned()));
        }
        Ok(filtered)
    }

    /// The first file that differs between two trees or commits, and that has a filter in either.
    /// We can neither store nor check out such a file.
    pub fn filtered_between(&self, old: &Oid, new: &Oid) -> Result<Option<String>, Error> {
        let args =
            ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", old.as_str(), new.as_str()];
        let paths = self.call(args).fetching().text()?;
        self.filtered_among(&paths.split_terminator('\0').collect_vec(), [old, new])
    }

    /// The same, among `paths`.
    pub fn filtered_among(
        &self,
        paths: &[impl AsRef<str>],
        trees: [&Oid; 2],
    ) -> Result<Option<String>, Error> {
        let sources = trees.map(|tree| Attributes::At(Some(tree)));
        Ok(self.filtered_by(paths, &sources)?.into_iter().min())
    }

    /// The size that each file had on disk when it was last staged or checked out, cut to 32 bits.
    pub fn sizes_in_index(&self) -> Result<HashMap<String, u32>, Error> {
        let listing = self.call(["ls-files", "-z", "--debug"]).text()?;
        let mut rest = listing.as_str();
        let entries = std::iter::from_fn(|| {
            let (path, details) = rest.split_once('\0')?;
            let (size, flags) = details.split_once("  size: ")?.1.split_once('\t')?;
            rest = flags.split_once('\n').unwrap_or_default().1;
            Some((path.to_owned(), size.parse().ok()?))
        });
        Ok(entries.collect())
    }
}

fn is_inside(path: &str) -> bool {
    let is_absolute = path.starts_with('/') || std::path::Path::new(path).is_absolute();
    !(path.is_empty() || is_absolute || path.contains('\0') || path.split('/').contains(&".."))
}

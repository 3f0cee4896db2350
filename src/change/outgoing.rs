//! What git is about to commit or push. It is the user's own work, so its own settings apply.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;

use super::target::MAX_COMMITS;
use super::{Change, Error, Purpose, buried, commits};
use crate::git::{Git, Oid, Tree};

impl Change {
    /// What a commit of `index`, or else of the usual one, would add.
    pub fn staged(git: &Git, index: Option<&Path>) -> Result<Self, Error> {
        git.work_tree().ok_or(Error::NoWorkTree)?;
        let base = git.resolve("HEAD");
        let head =
            git.anonymous_commit(base.as_ref(), &git.staged_tree(index)?, "Staged changes")?;
        let mut files = commits::files(git, base.as_ref(), &head)?;
        // What a merge takes over as it is was written by others.
        if let Some(theirs) = git.resolve("MERGE_HEAD") {
            let differing = commits::files(git, Some(&theirs), &head)?;
            let differing: HashSet<_> = differing.into_iter().map(|file| file.path).collect();
            files.retain(|file| differing.contains(&file.path));
        }
        let policy = Tree::at(git, Some(&head));
        let change = Self::of_files("staged changes".to_owned(), Some(git), policy, files);
        Ok(Self { base, head: Some(head), ..change })
    }

    /// The commits up to `head` that no remote has. `theirs` is the tip that the push replaces.
    pub fn unpushed(git: &Git, head: &Oid, theirs: Option<&Oid>) -> Result<Option<Self>, Error> {
        let known = ["--not", "--remotes"].into_iter().chain(theirs.map(Oid::as_str));
        let selection = [head.as_str()].into_iter().chain(known).chain(["--"]).collect_vec();
        let listing = git.call([&["rev-list", "--boundary"], &*selection].concat()).text()?;
        if listing.is_empty() {
            return Ok(None);
        }
        let starts = listing.lines().filter_map(|line| Oid::parse(line.strip_prefix('-')?));
        let base = match starts.at_most_one() {
            Ok(start) => start,
            // After a merge, only the default branch tells our work from what was merged in.
            Err(mut starts) => {
                let default = git.default_branch().filter(|name| name.starts_with("refs/remotes/"));
                let fork = default.and_then(|name| git.merge_base(&git.resolve(&name)?, head));
                fork.or_else(|| starts.next())
            }
        };
        let commits =
            git.log(&[&[MAX_COMMITS, "--topo-order", "--reverse"], &*selection].concat())?;
        let drafts = buried::drafts(git, &commits)?;
        let files = commits::files(git, base.as_ref(), head)?;
        let policy = Tree::at(git, Some(head));
        let change = Self::of_files("unpushed commits".to_owned(), Some(git), policy, files);
        let purpose = Purpose::inferred(None, &commits);
        let change = Self { base, head: Some(head.clone()), purpose, commits, ..change };
        change.with_buried_secrets(git, &drafts).map(Some)
    }
}

//! What git is about to commit or push. It is the user's own work, so its own settings apply.

use std::path::Path;

use itertools::Itertools;

use super::filtered::{self, Filters};
use super::limits::MAX_COMMITS;
use super::removed_secrets::{self, PastVersion};
use super::{Change, Error, FileChange, Label, Purpose, SecretLocation, Status, commits, incoming};
use crate::repo::git::{Attributes, Git, Oid, Tree};

impl Change {
    /// What a commit of `index`, or else of the usual one, would add.
    pub fn staged(git: &Git, index: Option<&Path>) -> Result<Self, Error> {
        git.work_tree().ok_or(Error::NoWorkTree)?;
        let base = git.resolve("HEAD");
        let head =
            git.anonymous_commit(base.as_ref(), &git.staged_tree(index)?, "Staged changes")?;
        let mut files = commits::files(git, base.as_ref(), &head)?;
        let kept_back = keep_back(git, &mut files, base.as_ref(), &head)?;
        let past =
            |path: &String| PastVersion::at(SecretLocation::Index, path, &head, base.as_slice());
        let mut versions = kept_back.iter().map(past).collect_vec();
        let obstacles = incoming::leave_out(git, &mut files, &mut versions)?.into_iter().collect();
        let policy = Tree::at(git, Some(&head));
        let change = Self::of_files(Label::words("staged changes"), Some(git), policy, files);
        Self { base, head: Some(head), obstacles, ..change }.with_removed_secrets(git, &versions)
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
        let limit = format!("--max-count={MAX_COMMITS}");
        let commits = git.log(&[&[&*limit, "--topo-order", "--reverse"], &*selection].concat())?;
        let versions = removed_secrets::past_versions(git, &commits)?;
        let mut files = commits::files(git, base.as_ref(), head)?;
        keep_back(git, &mut files, base.as_ref(), head)?;
        let policy = Tree::at(git, Some(head));
        let change = Self::of_files(Label::words("unpushed commits"), Some(git), policy, files);
        let purpose = Purpose::inferred(None, &commits);
        let change = Self { base, head: Some(head.clone()), purpose, commits, ..change };
        change.with_removed_secrets(git, &versions).map(Some)
    }
}

/// Keeps back the files that have a filter, and returns the paths of those that `head` has.
fn keep_back(
    git: &Git,
    files: &mut [FileChange],
    base: Option<&Oid>,
    head: &Oid,
) -> Result<Vec<String>, Error> {
    let on_disk = Tree::on_disk_or(git, Some(head));
    let now = [Attributes::At(Some(head)), on_disk.attributes()];
    Filters::of(git, &filtered::names_of(files), &[Attributes::At(base)], &now)?.keep_back(files);
    let kept_back =
        files.iter().filter(|file| file.is_kept_back() && file.status != Status::Deleted);
    Ok(kept_back.map(|file| file.path.clone()).collect())
}

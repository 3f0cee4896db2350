//! The changes that have landed on a branch.

use itertools::Itertools;

use super::read::resolve;
use super::{Change, Error, Purpose};
use crate::repo::git::{Commit, Git, Tree};

/// The last commits on the first-parent line of `revision`, newest first. A first commit changed
/// nothing that was there, and the oldest of a shallow clone only looks like one.
pub fn landed(git: &Git, revision: &str, last: usize) -> Result<Vec<Commit>, Error> {
    let (tip, limit) = (resolve(git, revision)?, format!("--max-count={last}"));
    Ok(git.log(&["--first-parent", "--min-parents=1", &limit, tip.as_str(), "--"])?)
}

impl Change {
    /// What a merge, a squashed pull request or a plain commit brought to its branch.
    pub fn landed_by(git: &Git, commit: &Commit, policy: Tree) -> Result<Self, Error> {
        let parent = commit.parents.first().unwrap_or(&commit.id);
        let change = Self::branch(git, parent, &commit.id, None, policy)?;
        let (title, body) = commit.message();
        // A merge often says nothing itself. What a pull request said is not recorded, so the
        // description does not count as stated, and is held to no form.
        let brought = change.commits.iter().filter(|it| it.id != commit.id && it.parents.len() < 2);
        let description = match body.is_empty() {
            true => brought.flat_map(|it| [&it.subject, &it.body]).join("\n").trim().into(),
            false => body,
        };
        let purpose = Purpose { title, description, title_is_stated: true, ..Purpose::default() };
        Ok(Self { purpose, ..change })
    }
}

//! The only code that moves or deletes the user's own branches and files.

#[cfg(test)]
mod tests;

use super::workspace::Workspace;
use crate::repo::git::{Error, Git, Oid, is_trunk};
use crate::support::redact::Redacted;

/// Whether the user's `branch` has commits that none of the remote's `known` heads had.
pub fn is_ahead(checkout: &Git, branch: &str, known: &[Oid]) -> bool {
    let tip = checkout.branch_tip(branch);
    tip.is_some_and(|tip| !known.iter().any(|head| checkout.contains(head, &tip)))
}

/// Moves the user's `branch`, and its files wherever it is checked out, to `pushed`. `known` are
/// heads that the remote has had. The error is a sentence that says why it was left alone.
///
/// Where there is no such local branch, there is nothing to do.
pub fn follow(checkout: &Git, branch: &str, known: &[Oid], pushed: &Oid) -> Result<(), Redacted> {
    let Some(tip) = checkout.branch_tip(branch).filter(|tip| tip != pushed) else { return Ok(()) };
    let was_pushed =
        |commit: &Oid| known.iter().chain([pushed]).any(|head| checkout.contains(head, commit));
    let moved = match was_pushed(&tip) {
        true => move_with_files(checkout, branch, &tip, pushed),
        false => Err(refusal("it has commits that were never pushed")),
    };
    moved.map_err(|why| {
        format!(
            "Your branch {branch} was left alone: {why}. `git pull --rebase` brings it up to date."
        )
    })?;

    // Else `git status` would call the new commits unpushed. If this fails, the next fetch does it.
    let upstream =
        checkout.call(["for-each-ref", "--format=%(upstream)", &format!("refs/heads/{branch}")]);
    if let Some(upstream) = upstream.probe()
        && checkout.branch_named(&upstream).as_deref() == Some(branch)
        && let Some(old) = checkout.resolve(&upstream).filter(was_pushed)
    {
        checkout.call(["update-ref", &upstream, pushed.as_str(), old.as_str()]).probe();
    }
    Ok(())
}

fn move_with_files(git: &Git, branch: &str, tip: &Oid, to: &Oid) -> Result<(), Error> {
    match git.worktrees_on(branch)?.as_slice() {
        [] => git.move_branch(branch, to),
        [path] => switch(&Git::open(path)?, tip, to, &["--no-track", "-B", branch, to.as_str()]),
        _ => Err(refusal("it is checked out in several places")),
    }
}

/// Checks out `target`, whose commit is `to`, if no file of the user's can be lost by it.
fn switch(worktree: &Git, from: &Oid, to: &Oid, target: &[&str]) -> Result<(), Error> {
    if worktree.is_mid_operation()? {
        return Err(refusal("a merge, a rebase or the like is under way"));
    }
    // Untracked files, such as `respond`'s report, stay. Git refuses to overwrite one.
    let status = ["status", "--porcelain", "--untracked-files=no", "--ignore-submodules=none"];
    if !worktree.call_on_files(status).text()?.is_empty() {
        return Err(refusal("its checkout has uncommitted changes"));
    }
    if let Some(path) = worktree.filtered_between(from, to)? {
        return Err(refusal(&format!("{path} needs a filter, and peerage runs none")));
    }
    if worktree.resolve("HEAD").as_ref() != Some(from) {
        return Err(refusal("it has just moved"));
    }
    let checkout = ["checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules"];
    worktree.call_on_files([&checkout[..], target, &["--"]].concat()).run()
}

fn refusal(why: &str) -> Error {
    Error::Refused(why.into())
}

/// How many of the base's commits are searched for the one that a squash made.
const MAX_SEARCHED: &str = "--max-count=100";

/// Removes what a merged pull request leaves behind, but nothing that exists nowhere else. Says what
/// was removed, and what was kept and why, a sentence each.
///
/// The forge must have called the pull request merged, and `base` must be freshly fetched.
/// `unpushed` is the last of our own commits, if any never reached the remote.
pub fn clean_up(
    checkout: Option<&Git>,
    workspace: Option<Workspace>,
    branch: &str,
    merged_head: &Oid,
    base: &Oid,
    base_branch: &str,
    unpushed: Option<&Oid>,
) -> Vec<Redacted> {
    let mut notes = Vec::new();
    if let Some(workspace) = workspace {
        let path = workspace.path().display().to_string();
        let unmerged = unpushed.filter(|commit| !workspace.git().contains(merged_head, commit));
        match workspace.remove(unmerged) {
            Ok(kept) => {
                notes.push(format!("Removed the worktree {path}."));
                notes.extend(kept.iter().map(|name| {
                    format!(
                        "Kept work that was never pushed as {name}; `git update-ref -d` drops it."
                    )
                }));
            }
            Err(error) => notes.push(format!("Kept the worktree {path}: {error}.")),
        }
    }
    if let Some(git) = checkout
        && let Some(tip) = git.branch_tip(branch)
    {
        let merge = Merge { git, head: merged_head, base, base_branch };
        let deleted = merge.ensure_deletable(branch, &tip).and_then(|()| {
            notes.extend(merge.leave(branch, &tip)?);
            git.call(["branch", "--delete", "--force", "--", branch]).run()
        });
        notes.push(match deleted {
            Ok(()) => format!("Deleted your branch {branch}, which was at {}.", tip.short()),
            Err(why) => format!("Kept your branch {branch}: {why}."),
        });
    }
    notes.into_iter().map(Redacted::from).collect()
}

struct Merge<'a> {
    git: &'a Git,
    head: &'a Oid,
    base: &'a Oid,
    base_branch: &'a str,
}

impl Merge<'_> {
    fn ensure_deletable(&self, branch: &str, tip: &Oid) -> Result<(), Error> {
        let Self { git, head, base, base_branch } = *self;
        let default = git.default_branch().and_then(|name| git.branch_named(&name));
        if is_trunk(branch) || branch == base_branch || default.as_deref() == Some(branch) {
            return Err(refusal("others build on a branch of that name"));
        }
        if !git.contains(base, tip) {
            if !self.was_in_pull(tip)? {
                return Err(refusal("it has commits that were not merged"));
            }
            if !git.contains(base, head) && !self.was_squashed()? {
                return Err(refusal(&format!("its changes were not found in {base_branch}")));
            }
        }
        let stashes =
            git.call(["rev-list", "--no-commit-header", "--format=%s", "-g", "refs/stash", "--"]);
        let is_on_branch = |stash: &str| {
            ["On", "WIP on"].iter().any(|start| stash.starts_with(&format!("{start} {branch}:")))
        };
        match stashes.probe().is_some_and(|stashes| stashes.lines().any(is_on_branch)) {
            true => Err(refusal("a stash was made on it")),
            false => Ok(()),
        }
    }

    /// Whether each commit of `tip` is in the merged head, as it is or rebased.
    fn was_in_pull(&self, tip: &Oid) -> Result<bool, Error> {
        let range = format!("{}...{tip}", self.head);
        let others = ["rev-list", "--max-count=1", "--cherry-pick", "--right-only", &range, "--"];
        Ok(self.git.call(others).fetching().text()?.is_empty())
    }

    /// Whether, at some commit of the base, merging the head would have changed nothing.
    fn was_squashed(&self) -> Result<bool, Error> {
        let range = format!("{}..{}", self.head, self.base);
        let commits = self.git.log(&[MAX_SEARCHED, "--first-parent", &range, "--"])?;
        Ok(commits.iter().any(|commit| self.git.has_changes_of(&commit.id, self.head)))
    }

    /// Takes the checkout at hand off `branch`, and says where to.
    fn leave(&self, branch: &str, tip: &Oid) -> Result<Option<String>, Error> {
        let Self { git, base, base_branch, .. } = *self;
        let places = git.worktrees_on(branch)?;
        if let Some(other) = places.iter().find(|path| Some(path.as_path()) != git.work_tree()) {
            return Err(refusal(&format!("it is checked out in {}", other.display())));
        } else if places.is_empty() {
            return Ok(None);
        }
        let is_free = git.worktrees_on(base_branch)?.is_empty();
        Ok(Some(match git.branch_tip(base_branch).filter(|_| is_free) {
            Some(local) => {
                switch(git, tip, &local, &[base_branch])?;
                format!("Switched to {base_branch}; `git pull` brings it up to date.")
            }
            None => {
                switch(git, tip, base, &["--detach", base.as_str()])?;
                format!("Switched to the tip of {base_branch}, detached.")
            }
        }))
    }
}

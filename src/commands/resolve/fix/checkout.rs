//! The only code that moves or deletes the user's own branches and files.

mod clean_up;
#[cfg(test)]
mod tests;

pub use clean_up::clean_up;

use crate::repo::git::{Error, Git, Oid};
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
    let status = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"];
    if !worktree.call_on_files(status).text()?.is_empty() {
        return Err(refusal("its checkout has uncommitted or untracked files"));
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

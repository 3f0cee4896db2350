//! Our own detached worktree, in which fixes are made and gates are run.
//!
//! It is disposable: every step begins from a commit, and refs keep whatever was there before.

mod changelog;
mod hooks;
mod installed;
mod merge;
mod message;
mod rebase;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;
pub use merge::{Conflict, Resolver};
pub use message::items_in;

use crate::repo::change::{self, Change};
use crate::repo::git::{Author, Error, Git, NewFile, Oid, Tree};
use crate::support::redact::{Redacted, without_personal_data};
use crate::support::state::digest;

pub struct Workspace {
    /// The clone that it belongs to.
    owner: Git,
    git: Git,
    path: PathBuf,
    /// What the names of our refs start with.
    refs: String,
    id: String,
}

const ID_NOTE: &str = "peerage-id";

/// Why a ref keeps a commit.
#[derive(Clone, Copy)]
enum KeptRef {
    /// A saved state may name it.
    Work,
    /// It was about to be overwritten, and may be a person's.
    Rescued,
}

impl Workspace {
    /// Makes or reuses the worktree `name` inside `folder`. A new one is empty until [`Self::reset`].
    ///
    /// Only one process may use it at a time, since any lock in it is taken for a dead one's.
    pub fn open(git: &Git, folder: &Path, name: &str) -> Result<Self, Error> {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let (path, refs) = (folder.join(&name), format!("refs/peerage/{name}"));
        let own = git.own_worktree(&path)?;
        let id = match own.own_note(ID_NOTE) {
            Some(id) => id,
            None => {
                let id = digest(&[&format!("{path:?} {:?}", SystemTime::now())]);
                own.write_own_note(ID_NOTE, Some(&id)).map(|()| id)?
            }
        };
        let workspace = Self { owner: git.clone(), git: own, path, refs, id };
        workspace.git.clear_stale_state();
        workspace.end_interrupted_set_up()?;
        for kept_ref in [KeptRef::Work, KeptRef::Rescued] {
            let entries = fs::read_dir(git.common_dir().join(workspace.kept_ref(kept_ref)));
            for path in entries.into_iter().flatten().flatten().map(|entry| entry.path()) {
                if path.extension().is_some_and(|extension| extension == "lock") {
                    fs::remove_file(path).ok();
                }
            }
        }
        Ok(workspace)
    }

    /// Whether `folder` has this clone's worktree `name`.
    pub fn exists(git: &Git, folder: &Path, name: &str) -> bool {
        folder.join(name).exists() && git.linked_at(&folder.join(name)).is_some()
    }

    /// Tells it from every other, and from an earlier one in its place.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that it was opened in.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn git(&self) -> &Git {
        &self.git
    }

    pub fn head(&self) -> Result<Oid, Error> {
        self.git.call(["rev-parse", "--verify", "HEAD"]).id()
    }

    /// Checks out exactly `to`. Ignored files stay, and a ref keeps all else that would be lost.
    pub fn reset(&self, to: &Oid) -> Result<(), Error> {
        self.keep(KeptRef::Work, to)?;
        self.rescue(to)?;
        self.restore(to)?;
        self.move_head(to)
    }

    /// The tree of the files as they are, whether or not someone has committed them.
    pub fn snapshot(&self) -> Result<Oid, Error> {
        self.git.clear_stale_state();
        self.git.call_on_files(["add", "--all"]).run()?;
        self.staged_tree()
    }

    /// Brings back the files of `tree`, and removes all others that are not ignored. HEAD stays.
    pub fn restore(&self, tree: &Oid) -> Result<(), Error> {
        self.git.clear_stale_state();
        self.forget_tracked(tree)?;
        // Or they would be removed with the other files that `tree` lacks.
        self.unstage_installed()?;
        self.git.call_on_files(["read-tree", "--reset", "-u", tree.as_str()]).run()?;
        self.git.call_on_files(["clean", "-ffd", "--quiet"]).run()
    }

    /// The files as they are, against the commit `since`, from which its policy is read.
    pub fn pending(&self, since: &Oid) -> Result<Change, change::Error> {
        let edits = self.git.scratch_commit(since, &self.snapshot()?)?;
        let policy = Tree::at(&self.git, Some(since));
        Ok(Change::branch(&self.git, since, &edits, None, policy)?.without_filtered(&self.git)?)
    }

    /// Commits `tree` as the user, and checks it out. A file that needs a filter is [`Error::Refused`].
    pub fn commit(
        &self,
        parent: &Oid,
        tree: &Oid,
        item: &str,
        subject: &str,
        body: &str,
    ) -> Result<Oid, Error> {
        let commit = self.record(parent, tree, &message::compose(item, subject, body))?;
        self.keep(KeptRef::Work, &commit)?;
        self.restore(tree)?;
        self.move_head(&commit).map(|()| commit)
    }

    /// Starts the local `branch` off `base`, with one commit that records `entry`, and returns that.
    pub fn defer(
        &self,
        branch: &str,
        base: &Oid,
        item: &str,
        entry: &str,
        file: Option<&str>,
    ) -> Result<Oid, Error> {
        if let Some(tip) = self.git.branch_tip(branch) {
            let recorded = items_in(&self.git, base, &tip)?.into_iter().find(|(id, _)| id == item);
            return recorded.map(|(_, commit)| commit).ok_or_else(|| {
                Error::Refused(format!("the branch {branch} holds other work; rename it").into())
            });
        }
        let entry = Redacted::from(without_personal_data(entry.trim()));
        let mut files = Vec::new();
        if let Some(path) = file {
            let mut content = Tree::at(&self.git, Some(base)).read(path)?.unwrap_or_default();
            content.extend(content.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
            content.extend(format!("{entry}\n").bytes());
            files.push(NewFile { path, mode: "100644", content });
        }
        let message = message::compose(item, "Record a finding for later", &entry);
        let commit = self.record(base, &self.git.tree_with(base, files)?, &message)?;
        self.git.call(["branch", "--no-track", "--", branch, commit.as_str()]).run()?;
        Ok(commit)
    }

    /// Moves a deferred branch, if it is still at `from` and checked out nowhere.
    pub fn advance(&self, branch: &str, from: &Oid, to: &Oid) -> Result<(), Error> {
        let refusal = |why| {
            Error::Refused(format!("the branch {branch} {why}, so it was left alone; take the work with `git merge {to}`").into())
        };
        match self.git.branch_tip(branch) {
            Some(tip) if tip == *to => Ok(()),
            Some(tip) if tip == *from => {
                self.git.move_branch(branch, to).map_err(|_| refusal("is in use"))
            }
            _ => Err(refusal("has changed")),
        }
    }

    /// Removes the worktree, and the refs of our work. Returns those that still keep something.
    pub(super) fn remove(self, unmerged: Option<&Oid>) -> Result<Vec<String>, Error> {
        unmerged.map(|commit| self.keep(KeptRef::Rescued, commit)).transpose()?;
        let (owner, refs) =
            (self.owner.clone(), [KeptRef::Work, KeptRef::Rescued].map(|it| self.kept_ref(it)));
        self.remove_files()?;
        let [work, rescued] = refs;
        let deletions =
            owner.call(["for-each-ref", "--format=delete %(refname)", &work]).bytes()?;
        owner.call(["update-ref", "--stdin"]).input(deletions).run()?;
        let kept = owner.call(["for-each-ref", "--format=%(refname)", &rescued]).text()?;
        Ok(kept.lines().map(str::to_owned).collect())
    }

    /// Removes the worktree alone. Refs keep all that was in it, but for ignored files.
    pub(super) fn remove_files(self) -> Result<(), Error> {
        // What a person committed here is under no ref of ours yet, and must not pass for our work.
        let head = self.head()?;
        self.rescue(&head)?;
        self.restore(&head)?;
        // To git's own check, what the set-up installed is untracked.
        self.git.call_on_files(["clean", "-ffdx", "--quiet"]).run()?;
        let remove = ["worktree", "remove", &self.path.to_string_lossy()];
        self.owner.call(remove).attributes_from(None).run()?;
        // This fails if screenshots are left in it.
        fs::remove_dir(self.folder()).ok();
        Ok(())
    }

    fn record(&self, parent: &Oid, tree: &Oid, message: &str) -> Result<Oid, Error> {
        match self.git.filtered_between(parent, tree)? {
            Some(path) => Err(needs_filter(&path)),
            None => self.git.commit_tree(parent, tree, Author::User, message),
        }
    }

    /// Keeps the files and HEAD, unless a ref has them already or they are those of `next`.
    fn rescue(&self, next: &Oid) -> Result<(), Error> {
        self.git.clear_stale_state();
        // Status 1 is for what git cannot hold, such as an empty repository that a test left.
        let add = || self.git.call_on_files(["add", "--all", "--ignore-errors"]);
        if !matches!(add().output()?.status.code(), Some(0 | 1)) {
            add().run()?;
        }
        let (head, files) = (self.head()?, self.staged_tree()?);
        let known = [self.git.tree_of(&head)?, self.git.tree_of(next)?];
        if !known.contains(&files) && files.as_str() != self.git.empty_tree() {
            return self.keep(KeptRef::Rescued, &self.git.scratch_commit(&head, &files)?);
        }
        let holders = self.git.call(["for-each-ref", "--count=1", "--contains", head.as_str()]);
        if holders.text()?.is_empty() { self.keep(KeptRef::Rescued, &head) } else { Ok(()) }
    }

    /// `git add` normalises a file that was committed with other line endings than its attributes
    /// ask for. Nobody has edited such a file, so it is put back.
    fn staged_tree(&self) -> Result<Oid, Error> {
        self.unstage_installed()?;
        let modified = ["diff-index", "--cached", "-z", "--diff-filter=M", "HEAD", "--"];
        let modified = self.git.call(modified).text()?;
        let plain = modified.split('\0').tuples().filter_map(|(change, path): (&str, &str)| {
            let (old_mode, mode, old_id) = change.strip_prefix(':')?.split(' ').next_tuple()?;
            (old_mode == mode && mode.starts_with("100")).then_some((mode, old_id, path))
        });
        let plain = plain.collect_vec();
        let hash = ["hash-object", "--no-filters", "--"]
            .into_iter()
            .chain(plain.iter().map(|file| file.2));
        let on_disk = plain.first().and_then(|_| self.git.call(hash).probe()).unwrap_or_default();
        let untouched = plain.iter().zip(on_disk.lines()).filter(|(file, id)| file.1 == *id);
        let entries: String =
            untouched.map(|((mode, id, path), _)| format!("{mode} {id}\t{path}\0")).collect();
        if !entries.is_empty() {
            self.git.call_on_files(["update-index", "-z", "--index-info"]).input(entries).run()?;
        }
        self.git.call_on_files(["write-tree"]).id()
    }

    /// An agent may have checked out one of the user's branches, which must not move with HEAD.
    fn move_head(&self, to: &Oid) -> Result<(), Error> {
        self.git.call(["update-ref", "--no-deref", "HEAD", to.as_str()]).run()
    }

    fn keep(&self, kept_ref: KeptRef, commit: &Oid) -> Result<(), Error> {
        self.git
            .call(["update-ref", &format!("{}/{commit}", self.kept_ref(kept_ref)), commit.as_str()])
            .run()
    }

    fn kept_ref(&self, kept_ref: KeptRef) -> String {
        match kept_ref {
            KeptRef::Work => format!("{}/work", self.refs),
            KeptRef::Rescued => format!("{}/rescued", self.refs),
        }
    }
}

fn needs_filter(path: &str) -> Error {
    let reason = format!(
        "{path} is stored through a filter such as LFS or git-crypt, and peerage runs none; change it by hand"
    );
    Error::Refused(reason.into())
}

//! The bare clones that we keep in the cache.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use walkdir::WalkDir;

use super::{CloneLock, Error, Git};

impl Git {
    /// Our own bare clone in `folder`, made if need be. Other runs wait while the file is held.
    pub fn cached(folder: &Path) -> Result<(Self, File), Error> {
        let lock = || -> io::Result<(CloneLock, File)> {
            let mut folders = fs::DirBuilder::new();
            crate::support::platform::private(&mut folders);
            folders.recursive(true).create(folder.parent().unwrap_or(folder))?;
            let clone_lock = CloneLock::shared(folder)?;
            folders.create(folder)?;
            let file = File::create(folder.join("peerage.lock"))?;
            // The holder's own waits are bounded, and its death frees the lock.
            file.lock().map(|()| (clone_lock, file))
        };
        let (clone_lock, lock) = lock().map_err(|error| {
            let folder = folder.display();
            Error::failed("init", format!("cannot write to {folder} ({error})"))
                .advising("set XDG_CACHE_HOME")
        })?;
        Self::unopened(folder).call(["init", "--quiet", "--bare", "--template="]).bytes()?;
        Ok((Self { _clone_lock: Some(clone_lock.into()), ..Self::open(folder)? }, lock))
    }

    /// Whether our clone in `folder` holds what was made there and not fetched: a worktree, a
    /// branch, or commits that `resolve` has kept.
    pub fn has_own_work(folder: &Path) -> bool {
        // The folders tell even when git can no longer open the clone.
        let has_files = |part: &str, depth| {
            let mut entries =
                WalkDir::new(folder.join(part)).min_depth(depth).into_iter().flatten();
            entries.any(|entry| entry.file_type().is_file())
        };
        has_files("worktrees", 1)
            || has_files("refs/heads", 1)
            || has_files("refs/peerage", 2)
            || Self::unopened(folder)
                .call(["--git-dir=.", "for-each-ref", "refs/heads", "refs/peerage/*/*/*"])
                .probe()
                .is_some()
    }
}

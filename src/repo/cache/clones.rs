//! A folder of our own clones, and its cap.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::time::SystemTime;
use std::{fs, io};

use walkdir::WalkDir;

use super::{Item, files_in, unless_gone};
use crate::repo::git::{Git, Lease};

pub struct Clones {
    pub folder: PathBuf,
    /// Where a clone lies while it is being deleted, on the same disk.
    pub trash: PathBuf,
    /// In bytes.
    pub cap: u64,
}

pub struct OwnClone {
    pub repository: String,
    pub item: Item,
}

/// Why a clone stays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    InUse,
    HasWork,
}

impl Clones {
    /// The last used first.
    pub fn list(&self) -> Vec<OwnClone> {
        let (mut walk, mut clones) = (WalkDir::new(&self.folder).into_iter(), Vec::new());
        while let Some(entry) = walk.next() {
            let Some(entry) = entry.ok().filter(|entry| entry.file_type().is_dir()) else {
                continue;
            };
            let name = entry.path().strip_prefix(&self.folder).unwrap_or(entry.path());
            let name = name.to_string_lossy();
            let Some(name) = name.strip_suffix(".git") else { continue };
            let (repository, path) = (name.replace('+', ":"), entry.path().to_owned());
            let bytes = files_in(&path).map(|file| file.bytes).sum();
            let used = Lease::last_taken(&path).unwrap_or(SystemTime::UNIX_EPOCH);
            clones.push(OwnClone { repository, item: Item { path, bytes, used } });
            walk.skip_current_dir();
        }
        clones.sort_by_key(|clone| Reverse(clone.item.used));
        clones
    }

    /// Removes what has gone unused the longest until the cap holds, and returns how many bytes went.
    pub fn trim(&self) -> io::Result<u64> {
        self.shrink(Some(self.cap))
    }

    /// With no cap, all that can go does.
    pub(super) fn shrink(&self, cap: Option<u64>) -> io::Result<u64> {
        let (clones, mut freed) = (self.list(), 0);
        let total: u64 = clones.iter().map(|clone| clone.item.bytes).sum();
        // One that is over the cap alone would otherwise be fetched again for every run.
        for clone in clones.iter().skip(usize::from(cap.is_some())).rev() {
            if cap.is_some_and(|cap| total - freed <= cap) {
                break;
            }
            let Ok(_alone) = clone.claim()? else { continue };
            // It goes in one step, so that a kill leaves no half of a clone in its place.
            fs::create_dir_all(&self.trash)?;
            let bin = tempfile::tempdir_in(&self.trash)?;
            unless_gone(fs::rename(&clone.item.path, bin.path().join("clone")))?;
            freed += clone.item.bytes;
        }
        unless_gone(fs::remove_dir_all(&self.trash)).map(|()| freed)
    }
}

impl OwnClone {
    pub fn hold(&self) -> Option<Hold> {
        self.claim().ok()?.err()
    }

    fn claim(&self) -> io::Result<Result<Lease, Hold>> {
        let lease = Lease::alone(&self.item.path)?.ok_or(Hold::InUse);
        let is_spare = || !Git::has_own_work(&self.item.path);
        Ok(lease.and_then(|lease| is_spare().then_some(lease).ok_or(Hold::HasWork)))
    }
}

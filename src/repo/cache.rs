//! What can be fetched or paid for again: stored answers and pages, and our own clones.
//!
//! These two folders hold nothing else, so trimming never removes a plan, a journal or memory.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use walkdir::WalkDir;

use crate::repo::git::{CloneLock, Git};
use crate::support::state::FileStore;

/// Measuring reads every folder, which is too slow for every run.
const TRIM_INTERVAL: Duration = Duration::from_secs(60 * 60);

pub struct Cache {
    root: PathBuf,
    caps: Sizes,
}

/// In bytes. Each has a cap of its own, so that one large clone cannot push out paid answers.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub store: u64,
    pub clones: u64,
}

/// A file of the store, or a whole clone.
pub struct CacheEntry {
    path: PathBuf,
    pub bytes: u64,
    pub used: SystemTime,
}

impl Cache {
    pub fn new(root: PathBuf, cap: u64) -> Self {
        Self { root, caps: Sizes { store: cap / 10, clones: cap - cap / 10 } }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn caps(&self) -> Sizes {
        self.caps
    }

    pub fn store(&self, repository: &str) -> FileStore {
        FileStore::new(&self.root.join("store"), repository)
    }

    pub fn clone_folder(&self, repository: &str) -> PathBuf {
        self.root.join("clones").join(repository.replace(':', "+") + ".git")
    }

    /// The last used first.
    pub fn entries(&self) -> Vec<CacheEntry> {
        files_in(&self.root.join("store")).sorted_by_key(|item| Reverse(item.used)).collect()
    }

    /// The last used first.
    pub fn clones(&self) -> Vec<OwnClone> {
        self.own_clones().list()
    }

    fn own_clones(&self) -> Clones {
        let (folder, trash) = (self.root.join("clones"), self.root.join("trash"));
        Clones { folder, trash, cap: self.caps.clones }
    }

    /// Removes all that can go, and returns how many bytes that was.
    pub fn clear(&self) -> io::Result<u64> {
        self.shrink(None)
    }

    /// Removes what has gone unused the longest until the caps hold, unless that was done lately.
    pub fn trim(&self) -> io::Result<u64> {
        let stamp = self.root.join("trimmed");
        let age = stamp.metadata().and_then(|stamp| stamp.modified()).map(|at| at.elapsed());
        if !self.root.exists() || matches!(age, Ok(Ok(age)) if age < TRIM_INTERVAL) {
            return Ok(0);
        }
        File::create(stamp)?.set_modified(SystemTime::now())?;
        self.shrink(Some(self.caps))
    }

    fn shrink(&self, caps: Option<Sizes>) -> io::Result<u64> {
        let (mut kept, mut freed) = (0, 0);
        for CacheEntry { path, bytes, .. } in self.entries() {
            kept += bytes;
            if caps.is_none_or(|caps| kept > caps.store) {
                ignore_not_found(fs::remove_file(path))?;
                freed += bytes;
            }
        }
        Ok(freed + self.own_clones().shrink(caps.map(|caps| caps.clones))?)
    }
}

pub struct Clones {
    pub folder: PathBuf,
    /// Where a clone lies while it is being deleted, on the same disk.
    pub trash: PathBuf,
    /// In bytes.
    pub cap: u64,
}

pub struct OwnClone {
    pub repository: String,
    pub item: CacheEntry,
}

/// Why a clone stays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeepReason {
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
            let used = CloneLock::last_taken(&path).unwrap_or(SystemTime::UNIX_EPOCH);
            clones.push(OwnClone { repository, item: CacheEntry { path, bytes, used } });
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
    fn shrink(&self, cap: Option<u64>) -> io::Result<u64> {
        let (clones, mut freed) = (self.list(), 0);
        let total: u64 = clones.iter().map(|clone| clone.item.bytes).sum();
        // One that is over the cap alone would otherwise be fetched again for every run.
        for clone in clones.iter().skip(usize::from(cap.is_some())).rev() {
            if cap.is_some_and(|cap| total - freed <= cap) {
                break;
            }
            let Ok(_lock) = clone.lock_for_removal()? else { continue };
            // It goes in one step, so that a kill leaves no half of a clone in its place.
            fs::create_dir_all(&self.trash)?;
            let bin = tempfile::tempdir_in(&self.trash)?;
            ignore_not_found(fs::rename(&clone.item.path, bin.path().join("clone")))?;
            freed += clone.item.bytes;
        }
        ignore_not_found(fs::remove_dir_all(&self.trash)).map(|()| freed)
    }
}

impl OwnClone {
    pub fn keep_reason(&self) -> Option<KeepReason> {
        self.lock_for_removal().ok()?.err()
    }

    fn lock_for_removal(&self) -> io::Result<Result<CloneLock, KeepReason>> {
        let clone_lock = CloneLock::try_exclusive(&self.item.path)?.ok_or(KeepReason::InUse);
        let has_no_work = || !Git::has_own_work(&self.item.path);
        Ok(clone_lock
            .and_then(|clone_lock| has_no_work().then_some(clone_lock).ok_or(KeepReason::HasWork)))
    }
}

/// Links are listed, and never followed.
fn files_in(folder: &Path) -> impl Iterator<Item = CacheEntry> {
    WalkDir::new(folder).min_depth(1).into_iter().flatten().filter_map(|entry| {
        let metadata = entry.metadata().ok().filter(|metadata| !metadata.is_dir())?;
        Some(CacheEntry {
            path: entry.into_path(),
            bytes: metadata.len(),
            used: metadata.modified().ok()?,
        })
    })
}

/// Another run may be removing the same thing.
fn ignore_not_found(removal: io::Result<()>) -> io::Result<()> {
    removal
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

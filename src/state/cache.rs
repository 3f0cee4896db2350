//! What can be fetched or paid for again: stored answers and pages, and our own clones.
//!
//! Nothing else lies in these two folders, so no plan, journal or memory is ever within reach.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use walkdir::WalkDir;

use super::FileStore;
use crate::git::{Git, Lease};

/// Measuring reads every folder, which is too slow for every run.
const TRIM_INTERVAL: Duration = Duration::from_secs(60 * 60);

pub struct Cache {
    root: PathBuf,
    caps: Sizes,
}

/// In bytes. Each has a cap of its own, so that one large clone cannot push out paid answers.
#[derive(Clone, Copy, Default)]
pub struct Sizes {
    pub store: u64,
    pub clones: u64,
}

/// A file of the store, or a whole clone.
pub struct Item {
    path: PathBuf,
    pub bytes: u64,
    pub used: SystemTime,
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
    pub fn entries(&self) -> Vec<Item> {
        files_in(&self.root.join("store")).sorted_by_key(|item| Reverse(item.used)).collect()
    }

    /// The last used first.
    pub fn clones(&self) -> Vec<OwnClone> {
        let folder = self.root.join("clones");
        let (mut walk, mut clones) = (WalkDir::new(&folder).into_iter(), Vec::new());
        while let Some(entry) = walk.next() {
            let Some(entry) = entry.ok().filter(|entry| entry.file_type().is_dir()) else {
                continue;
            };
            let name = entry.path().strip_prefix(&folder).unwrap_or(entry.path()).to_string_lossy();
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
        let (mut kept, mut freed) = (Sizes::default(), 0);
        for Item { path, bytes, .. } in self.entries() {
            kept.store += bytes;
            if caps.is_none_or(|caps| kept.store > caps.store) {
                unless_gone(fs::remove_file(path))?;
                freed += bytes;
            }
        }

        let (trash, clones) = (self.root.join("trash"), self.clones());
        kept.clones = clones.iter().map(|clone| clone.item.bytes).sum();
        // One that is over the cap alone would otherwise be fetched again every hour.
        for clone in clones.iter().skip(usize::from(caps.is_some())).rev() {
            if caps.is_some_and(|caps| kept.clones <= caps.clones) {
                break;
            }
            let Ok(_alone) = clone.claim()? else { continue };
            // It goes in one step, so that a kill leaves no half of a clone in its place.
            fs::create_dir_all(&trash)?;
            let bin = tempfile::tempdir_in(&trash)?;
            unless_gone(fs::rename(&clone.item.path, bin.path().join("clone")))?;
            (kept.clones, freed) = (kept.clones - clone.item.bytes, freed + clone.item.bytes);
        }
        unless_gone(fs::remove_dir_all(trash)).map(|()| freed)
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

/// Links are listed, and never followed.
fn files_in(folder: &Path) -> impl Iterator<Item = Item> {
    WalkDir::new(folder).min_depth(1).into_iter().flatten().filter_map(|entry| {
        let metadata = entry.metadata().ok().filter(|metadata| !metadata.is_dir())?;
        Some(Item {
            path: entry.into_path(),
            bytes: metadata.len(),
            used: metadata.modified().ok()?,
        })
    })
}

/// Another run may be removing the same thing.
fn unless_gone(removal: io::Result<()>) -> io::Result<()> {
    removal
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

//! What can be fetched or paid for again: stored answers and pages, and our own clones.
//!
//! Nothing else lies in these two folders, so no plan, journal or memory is ever within reach.

mod clones;

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use clones::{Clones, Hold, OwnClone};
use itertools::Itertools;
use walkdir::WalkDir;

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
pub struct Item {
    pub(super) path: PathBuf,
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
    pub fn entries(&self) -> Vec<Item> {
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
        for Item { path, bytes, .. } in self.entries() {
            kept += bytes;
            if caps.is_none_or(|caps| kept > caps.store) {
                unless_gone(fs::remove_file(path))?;
                freed += bytes;
            }
        }
        Ok(freed + self.own_clones().shrink(caps.map(|caps| caps.clones))?)
    }
}

/// Links are listed, and never followed.
pub(super) fn files_in(folder: &Path) -> impl Iterator<Item = Item> {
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
pub(super) fn unless_gone(removal: io::Result<()>) -> io::Result<()> {
    removal
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

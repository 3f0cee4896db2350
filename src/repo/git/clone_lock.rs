//! Keeps a clone of ours from being removed while it is needed.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A lock on a file beside the clone, which outlasts the clone. It ends with its process.
#[derive(Debug)]
pub struct CloneLock(File);

impl CloneLock {
    /// For a run that uses the clone. It waits only for a removal that is under way.
    pub(super) fn shared(clone: &Path) -> io::Result<Self> {
        let file = open(clone)?;
        file.lock_shared()?;
        file.set_modified(SystemTime::now()).map(|()| Self(file))
    }

    /// `None` while a run uses the clone.
    pub fn try_exclusive(clone: &Path) -> io::Result<Option<Self>> {
        let file = open(clone)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn last_taken(clone: &Path) -> io::Result<SystemTime> {
        path_of(clone).metadata()?.modified()
    }
}

impl Drop for CloneLock {
    /// Closing is not enough: a child that another thread is starting shares the file for a moment.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

fn open(clone: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).read(true).write(true).open(path_of(clone))
}

fn path_of(clone: &Path) -> PathBuf {
    clone.with_added_extension("lease")
}

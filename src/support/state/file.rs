//! The store as one file an entry.

use std::fs::{self, DirBuilder};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::NamedTempFile;

use super::{Collection, Lock, Store, digest};
use crate::support::redact::Redacted;

pub struct FileStore {
    folder: PathBuf,
}

impl FileStore {
    /// Creates nothing until the first `put`.
    pub fn new(root: &Path, repository: &str) -> Self {
        Self { folder: root.join(digest(&[repository])) }
    }

    /// Hashed, so that any key is a safe file name.
    fn path(&self, collection: Collection, key: &str) -> PathBuf {
        self.folder.join(collection.name()).join(digest(&[key])).with_extension("json")
    }
}

impl Store for FileStore {
    fn get(&self, collection: Collection, key: &str) -> io::Result<Option<String>> {
        let mut file = match fs::File::open(self.path(collection, key)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        // The cache drops what has gone unused the longest. A read-only one drops nothing.
        let _ = file.set_modified(SystemTime::now());
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    }

    fn put(&self, collection: Collection, key: &str, value: &Redacted) -> io::Result<()> {
        write_atomically(&self.path(collection, key), value)
    }

    fn place(&self, collection: Collection, key: &str) -> String {
        self.path(collection, key).display().to_string()
    }

    fn lock(&self, name: &str) -> io::Result<Option<Lock>> {
        let folder = self.folder.join("locks");
        create_private_folder(&folder)?;
        let file = fs::File::create(folder.join(digest(&[name])))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Box::new(FileLock(file)))),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error),
        }
    }
}

struct FileLock(fs::File);

impl Drop for FileLock {
    /// Closing is not enough: a child that another thread is starting shares the file for a moment.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    crate::support::platform::private(&mut DirBuilder::new()).recursive(true).create(folder)
}

/// Writes a whole file or none, even if we are killed. A file that exists keeps its mode, and new
/// files and folders are private.
pub fn write_atomically(path: &Path, content: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    create_private_folder(folder)?;
    replace(path, content, NamedTempFile::new_in(folder)?)
}

/// The same for a file among the user's own: new files and folders get the usual modes.
pub fn write_document(path: &Path, content: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    replace(path, content, file)
}

fn replace(path: &Path, content: &str, mut file: NamedTempFile) -> io::Result<()> {
    file.write_all(content.as_bytes())?;
    if let Ok(existing) = path.metadata() {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_looked_for_where_earlier_releases_put_it() {
        let path =
            FileStore::new(Path::new(""), "forge.test/acme/widgets").path(Collection::Plans, "key");
        let folder = "437ae2adafa66c30fb1054e89cf1d07375be33b07d37a7c84b4bd93a37d5bb5a";
        let name = "dc50c29287882a6e4edb999ba11ea289d74850a0672f118f2576f82eed7b0535.json";
        assert_eq!(path, Path::new(folder).join("plans").join(name));
    }

    #[test]
    fn entries_are_private_and_kept_apart_by_repository_and_collection() {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().join("state");
        let store = FileStore::new(&root, "owner/one");
        assert_eq!(store.get(Collection::Answers, "../key").unwrap(), None);
        assert!(!root.exists());

        store.put(Collection::Answers, "../key", &"kept".into()).unwrap();
        assert_eq!(store.get(Collection::Answers, "../key").unwrap().unwrap(), "kept");
        assert_eq!(store.get(Collection::Attempts, "../key").unwrap(), None);
        assert_eq!(
            FileStore::new(&root, "owner/two").get(Collection::Answers, "../key").unwrap(),
            None
        );
        #[cfg(unix)]
        for path in [root, store.path(Collection::Answers, "../key")] {
            use std::os::unix::fs::MetadataExt;
            assert_eq!(path.metadata().unwrap().mode() & 0o077, 0);
        }
    }
}

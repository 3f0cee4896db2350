//! The one file that `respond` writes in the work tree.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::redact::Redacted;
use crate::state::{self, Record, Shelf, StateError, Store, digest};

const MAX_SUFFIX: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnCollision {
    Overwrite,
    Suffix,
    Stop,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0} {1}; give --output a relative path to a .md file inside the working directory")]
    Unsafe(String, &'static str),
    #[error(
        "{0} exists, and is not our untouched report on this pull request; choose --on-collision overwrite or suffix, or another --output"
    )]
    Taken(String),
    #[error("cannot write {0} ({1}); check its folder's permissions and free space")]
    Unwritable(String, io::Error),
    #[error("{0}; no report is written without its record")]
    State(#[from] StateError),
}

/// The digests of what we last wrote to a path for a pull request: the old and the new, in case we die between them.
#[derive(Default, Serialize, Deserialize)]
struct Written(Vec<String>);

impl Record for Written {
    const SHELF: Shelf = Shelf::Reports;
    const VERSION: u32 = 1;
}

/// A path that is safe, and that we may write.
pub struct ReportFile<'a> {
    /// Canonical.
    directory: &'a Path,
    pub name: String,
    number: u64,
    store: &'a dyn Store,
    /// The content that the user has agreed to lose.
    overwritable: Option<String>,
}

impl<'a> ReportFile<'a> {
    /// `on_collision` is asked only if someone else's file has the name.
    pub fn claim(
        directory: &'a Path,
        name: &str,
        number: u64,
        store: &'a dyn Store,
        on_collision: impl FnOnce() -> OnCollision,
    ) -> Result<Self, Fault> {
        let named = |name: String| Self { directory, name, number, store, overwritable: None };
        let file = named(name.to_owned());
        let Some(theirs) = file.foreign_content()? else { return Ok(file) };
        let free = match on_collision() {
            OnCollision::Overwrite => Some(Self { overwritable: Some(theirs), ..file }),
            OnCollision::Stop => None,
            OnCollision::Suffix => {
                let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
                let mut suffixed =
                    (2..MAX_SUFFIX).map(|number| named(format!("{stem}-{number}.md")));
                suffixed.find(|file| matches!(file.foreign_content(), Ok(None)))
            }
        };
        free.ok_or_else(|| Fault::Taken(name.to_owned()))
    }

    /// Writes atomically and reads back. A model takes time, so the path is checked once more.
    pub fn write(&self, text: &Redacted) -> Result<(), Fault> {
        let theirs = self.foreign_content()?;
        if theirs.is_some() && theirs != self.overwritable {
            return Err(Fault::Taken(self.name.clone()));
        }
        let path = self.safe_path()?;
        // Leave to overwrite a file is for this run. If the write fails, the file is still theirs.
        let old = content_digest(&path).filter(|_| theirs.is_none());
        Written(old.into_iter().chain([digest(&[text])]).collect())
            .save(self.store, &self.key(&path))?;
        let write = || {
            state::write_document(&path, text)?;
            let is_whole = fs::read(&path)? == text.as_bytes();
            is_whole.then_some(()).ok_or(io::Error::other("it reads back differently"))
        };
        write().map_err(|error| Fault::Unwritable(self.name.clone(), error))?;
        Ok(Written(vec![digest(&[text])]).save(self.store, &self.key(&path))?)
    }

    fn key(&self, path: &Path) -> String {
        format!("{} {}", self.number, path.display())
    }

    /// A digest of the file, if there is one that is not as we left it.
    fn foreign_content(&self) -> Result<Option<String>, Fault> {
        let path = self.safe_path()?;
        let written =
            Written::load(self.store, &self.key(&path)).ok().flatten().unwrap_or_default();
        Ok(content_digest(&path).filter(|content| !written.0.contains(content)))
    }

    fn safe_path(&self) -> Result<PathBuf, Fault> {
        let refuse = |why| Err(Fault::Unsafe(self.name.clone(), why));
        let mut path = self.directory.to_owned();
        for part in Path::new(&self.name).components() {
            match part {
                Component::CurDir => continue,
                Component::Normal(name) => path.push(name),
                Component::ParentDir => return refuse("goes through `..`"),
                Component::RootDir | Component::Prefix(_) => return refuse("is not relative"),
            }
            if path.is_symlink() {
                match crate::platform::canonical(&path) {
                    Ok(folder) if folder.is_dir() && folder.starts_with(self.directory) => {
                        path = folder
                    }
                    _ => {
                        return refuse(
                            "is a symbolic link, or leaves the working directory through one",
                        );
                    }
                }
            }
        }
        if path.iter().any(|name| name.eq_ignore_ascii_case(".git")) {
            refuse("is under .git")
        } else if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
            refuse("does not end in .md")
        } else if path.exists() && !path.is_file() {
            refuse("is not a file")
        } else {
            Ok(path)
        }
    }
}

/// `None` if there is no such file. One that cannot be read is nobody's report.
fn content_digest(path: &Path) -> Option<String> {
    path.exists().then(|| digest(&[&String::from_utf8_lossy(&fs::read(path).unwrap_or_default())]))
}

#[test]
fn digests_of_earlier_releases_open() {
    crate::state::open_sample::<Written>("report-digests");
}

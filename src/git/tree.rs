//! The files of one commit, or of the work tree.

use std::fs;
use std::path::Path;

use super::{Blob, Error, Git, MAX_FILE_BYTES, Oid};

#[derive(Clone, Debug)]
pub enum Tree {
    /// Before the first commit, or outside any repository.
    Empty,
    Commit(Git, Oid),
    WorkTree(Git),
}

impl Tree {
    pub fn at(git: &Git, commit: Option<&Oid>) -> Self {
        commit.map_or(Self::Empty, |commit| Self::Commit(git.clone(), commit.clone()))
    }

    /// The content of each path. Links are followed only while they stay inside the tree.
    pub fn read_all(&self, paths: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let paths = paths.iter().map(AsRef::as_ref);
        Ok(match self {
            Self::Empty => paths.map(|_| None).collect(),
            Self::Commit(git, commit) => {
                // git dies on a path that leaves the repository, so that one is asked for as `?`.
                let name = |path: &str| match path.split('/').any(|part| part == "..") {
                    true => "?".to_owned(),
                    false => format!("{commit}:{}", path.trim_start_matches("./")),
                };
                let names: Vec<_> = paths.map(name).collect();
                git.blobs(&names)?.into_iter().map(Blob::into_bytes).collect()
            }
            Self::WorkTree(git) => paths.map(|path| read_inside(&git.root, path)).collect(),
        })
    }

    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.read_all(&[path])?.pop().flatten())
    }

    /// The path of every file that git tracks or would add.
    pub fn paths(&self) -> Result<Vec<String>, Error> {
        let listing = match self {
            Self::Empty => String::new(),
            Self::Commit(git, commit) => {
                let args = ["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit.as_str()];
                git.call(args).text()?
            }
            Self::WorkTree(git) => {
                git.call(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).text()?
            }
        };
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
    }
}

fn read_inside(root: &Path, path: &str) -> Option<Vec<u8>> {
    let file = root.join(path).canonicalize().ok()?;
    let inside = file.strip_prefix(root.canonicalize().ok()?).ok()?;
    let metadata = file.metadata().ok()?;
    let is_readable = metadata.is_file() && metadata.len() <= MAX_FILE_BYTES;
    (is_readable && !inside.starts_with(".git")).then(|| fs::read(&file).ok())?
}

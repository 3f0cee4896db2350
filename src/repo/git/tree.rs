//! The files of one commit, or of the work tree.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Attributes, Blob, Error, Git, MAX_FILE_BYTES, Oid};
use crate::repo::path::{folder_of, joined};
use crate::support::pool::lock;

const LINK_MODE: &str = "120000";
const MAX_LINKS: usize = 8;

pub type Contents<'a> = Box<dyn Iterator<Item = Result<Option<Vec<u8>>, Error>> + 'a>;

#[derive(Clone, Debug, Default)]
pub enum Tree {
    /// Before the first commit, or outside any repository.
    #[default]
    Empty,
    Commit(Git, Oid),
    WorkTree(Git),
}

impl Tree {
    pub fn at(git: &Git, commit: Option<&Oid>) -> Self {
        commit.map_or(Self::Empty, |commit| Self::Commit(git.clone(), commit.clone()))
    }

    /// The work tree, or `commit` in a bare repository.
    pub fn on_disk_or(git: &Git, commit: Option<&Oid>) -> Self {
        git.work_tree().map_or_else(|| Self::at(git, commit), |_| Self::WorkTree(git.clone()))
    }

    pub fn attributes(&self) -> Attributes<'_> {
        match self {
            Self::Empty => Attributes::At(None),
            Self::Commit(_, commit) => Attributes::At(Some(commit)),
            Self::WorkTree(_) => Attributes::WorkTree,
        }
    }

    /// The content of each path. Links are followed only while they stay inside the tree.
    /// The work tree gives no file that has a filter.
    pub fn read_all(&self, paths: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        self.read_each(paths)?.collect()
    }

    /// Like [`Self::read_all`], but they are read as they are asked for.
    pub fn read_each<'a>(&'a self, paths: &'a [impl AsRef<str>]) -> Result<Contents<'a>, Error> {
        let paths = paths.iter().map(AsRef::as_ref);
        Ok(match self {
            Self::Empty => Box::new(paths.map(|_| Ok(None))),
            Self::Commit(git, commit) => {
                // git dies on a path that leaves the repository, so that one is asked for as `?`.
                let name = |path: &str| match path.split('/').any(|part| part == "..") {
                    true => "?".to_owned(),
                    false => format!("{commit}:{}", path.trim_start_matches("./")),
                };
                let names: Vec<_> = paths.map(name).collect();
                Box::new(git.each_blob(&names).map_ok(Blob::into_bytes))
            }
            Self::WorkTree(git) => {
                // A link is judged by what it leads to.
                let found = paths.map(|path| locate_inside(&git.root, path)).collect_vec();
                let names = found.iter().flatten().map(|inside| name_of(inside)).collect_vec();
                let filtered = git.filtered(&names)?;
                Box::new(found.into_iter().map(move |inside| {
                    let plain = inside.filter(|inside| !filtered.contains(&name_of(inside)));
                    Ok(plain.and_then(|inside| read_file(&git.root.join(inside))?.into_bytes()))
                }))
            }
        })
    }

    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.read_all(&[path])?.pop().flatten())
    }

    /// For the settings, which say what else is kept back, and so are read even if they have a
    /// filter. It tells a file that is too large from one that is missing.
    pub fn blob(&self, path: &'static str) -> Result<Blob, Error> {
        let blob = match self {
            Self::Empty => None,
            Self::Commit(git, commit) => git.blobs(&[format!("{commit}:{path}")])?.pop(),
            Self::WorkTree(git) => {
                locate_inside(&git.root, path).and_then(|inside| read_file(&git.root.join(inside)))
            }
        };
        Ok(blob.unwrap_or(Blob::Missing))
    }

    /// Where `path` leads once links are followed. `None` if that is no file inside the tree.
    pub fn real_path(&self, path: &str) -> Result<Option<String>, Error> {
        let (git, commit) = match self {
            Self::Empty => return Ok(None),
            Self::WorkTree(git) => {
                return Ok(locate_inside(&git.root, path).as_deref().map(name_of));
            }
            Self::Commit(git, commit) => (git, commit),
        };
        let resolve = |folder: &str, to: &str| joined(folder, to).filter(|_| !to.starts_with('/'));
        let mut path = resolve("", path);
        for _ in 0..MAX_LINKS {
            let Some(here) = path.as_deref().filter(|it| !it.is_empty()) else { break };
            let entry =
                git.call(["ls-tree", "-z", "--full-tree", commit.as_str(), "--", here]).text()?;
            match entry.split([' ', '\t']).next_tuple() {
                Some((LINK_MODE, _, id)) => {
                    let target = git.call(["cat-file", "blob", id]).fetching().text()?;
                    path = resolve(folder_of(here), &target);
                }
                Some((_, "blob", _)) => return Ok(path),
                _ => break,
            }
        }
        Ok(None)
    }

    /// Each file of a commit, and whether it is a symbolic link.
    pub fn committed_files(&self) -> Result<Vec<(String, bool)>, Error> {
        let Self::Commit(git, commit) = self else { return Ok(Vec::new()) };
        let listing = git.call(["ls-tree", "-r", "-z", "--full-tree", commit.as_str()]).text()?;
        let entries = listing.split_terminator('\0').filter_map(|entry| entry.split_once('\t'));
        Ok(entries.map(|(about, path)| (path.to_owned(), about.starts_with(LINK_MODE))).collect())
    }

    /// The path of every file that git tracks or would add.
    pub fn paths(&self) -> Result<Vec<String>, Error> {
        let listing = match self {
            Self::Empty => String::new(),
            Self::Commit(git, commit) => {
                let args = ["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit.as_str()];
                let mut listed = lock(&git.listed);
                let listing = match listed.take() {
                    Some((known, listing)) if known == *commit => listing,
                    _ => git.call(args).fetching().text()?,
                };
                listed.insert((commit.clone(), listing)).1.clone()
            }
            Self::WorkTree(git) => {
                git.call(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).text()?
            }
        };
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
    }
}

/// Where `path` leads, counted from `root`.
fn locate_inside(root: &Path, path: &str) -> Option<PathBuf> {
    let file = root.join(path).canonicalize().ok()?;
    let inside = file.strip_prefix(root.canonicalize().ok()?).ok()?;
    (!inside.starts_with(".git")).then(|| inside.to_owned())
}

fn name_of(inside: &Path) -> String {
    inside.iter().map(|part| part.to_string_lossy()).join("/")
}

fn read_file(file: &Path) -> Option<Blob> {
    match file.metadata().ok().filter(|metadata| metadata.is_file())?.len() {
        ..=MAX_FILE_BYTES => fs::read(file).ok().map(Blob::Bytes),
        _ => Some(Blob::TooLarge),
    }
}

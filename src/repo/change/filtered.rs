//! Keeps back the files that have a git filter.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::{Change, Content, FileChange, Status, Unread};
use crate::repo::git::{self, Attributes, Git};

/// Which of a change's paths have a filter, and since when.
pub(super) struct Filters {
    /// From before the change.
    before: HashSet<String>,
    now: HashSet<String>,
}

impl Filters {
    pub fn of(
        git: &Git,
        paths: &[&str],
        before: &[Attributes],
        now: &[Attributes],
    ) -> Result<Self, git::Error> {
        Ok(Self { before: git.filtered_by(paths, before)?, now: git.filtered_by(paths, now)? })
    }

    /// Why a file with these names, the new one and any old one, is not read.
    pub fn reason(&self, names: &[&str]) -> Option<Unread> {
        let has = |set: &HashSet<String>| names.iter().any(|name| set.contains(*name));
        match has(&self.before) {
            true => Some(Unread::Filtered),
            false => has(&self.now).then_some(Unread::NewlyFiltered),
        }
    }

    /// Takes the lines from each file that has a filter.
    pub fn keep_back(&self, files: &mut [FileChange]) {
        self.keep_back_for(files, |_| true);
    }

    fn keep_back_for(&self, files: &mut [FileChange], counts: impl Fn(Unread) -> bool) {
        for file in files.iter_mut().filter(|file| file.diff().is_some()) {
            let reason = self.reason(&[&file.path, file.old_path().unwrap_or_default()]);
            // All that a deletion shows was stored with no filter.
            let is_plain = reason == Some(Unread::NewlyFiltered) && file.status == Status::Deleted;
            if let Some(reason) = reason.filter(|reason| counts(*reason) && !is_plain) {
                file.content = Content::Unread(reason);
            }
        }
    }
}

/// The old and new paths of the files that have lines.
pub(super) fn names_of(files: &[FileChange]) -> Vec<&str> {
    let readable = files.iter().filter(|file| file.diff().is_some());
    readable
        .flat_map(|file| {
            file.old_path().filter(|old| *old != file.path).into_iter().chain([&*file.path])
        })
        .collect()
}

/// A commit holds what a filter has cleaned, so that is read. Of a filter that the change itself
/// brings, nobody knows whether it ran.
pub(super) fn keep_back_in_commits(
    git: &Git,
    files: &mut [FileChange],
    before: &[Attributes],
    head: Attributes,
) -> Result<(), git::Error> {
    let names = names_of(files);
    let now = git.filtered_by(&names, &[head])?;
    if !now.is_empty() {
        let filters = Filters { before: git.filtered_by(&names, before)?, now };
        filters.keep_back_for(files, |reason| reason == Unread::NewlyFiltered);
    }
    Ok(())
}

impl Change {
    /// For commits that were made from files on disk with no filter run, and so may hold plain text.
    pub fn without_filtered(mut self, git: &Git) -> Result<Self, git::Error> {
        let (before, now) = ([Attributes::At(self.base.as_ref())], [Attributes::WorkTree]);
        Filters::of(git, &names_of(&self.files), &before, &now)?.keep_back(&mut self.files);
        Ok(self)
    }
}

/// Whether a filtered file that git suspects is still what was staged. A pointer of Git LFS names
/// its content. For any other filter, only the size can tell.
pub(super) fn is_untouched(on_disk: &Path, stored: &[u8], size_in_index: Option<u32>) -> bool {
    let Ok(size) = on_disk.symlink_metadata().map(|metadata| metadata.len()) else { return false };
    match lfs_content(stored) {
        Some((id, length)) => length == size && sha256(on_disk).is_ok_and(|found| found == id),
        // Zero is also how git notes that it knows no size.
        None => size > 0 && size_in_index == Some(size as u32),
    }
}

/// The hash and the size that a pointer names.
fn lfs_content(pointer: &[u8]) -> Option<(&str, u64)> {
    let fields = str::from_utf8(pointer).ok()?.strip_prefix("version https://git-lfs.")?;
    let field = |name| fields.lines().find_map(|line| line.strip_prefix(name));
    // An extension changes the content before it is hashed.
    field("ext-").is_none().then_some((field("oid sha256:")?, field("size ")?.parse().ok()?))
}

fn sha256(path: &Path) -> io::Result<String> {
    let (mut file, mut hash, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hash.finalize())),
            length => hash.update(&buffer[..length]),
        }
    }
}

//! Reads the files that differ between two commits.

use itertools::Itertools;

use super::file::{SizeLimit, Version};
use super::{Content, Error, FileChange, Status, Unread};
use crate::repo::git::{self, Blob, Git, Oid};

/// One side of a file as git lists it.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub mode: &'a str,
    pub id: &'a str,
}

impl Entry<'_> {
    pub const ABSENT: Self = Self { mode: "000000", id: "" };

    pub fn is_present(&self) -> bool {
        self.mode != Entry::ABSENT.mode
    }

    pub fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }
}

/// A path, how it changed, and its old and new side.
pub(super) type Listed<'a> = (&'a str, Status, [Entry<'a>; 2]);

pub(super) fn files(git: &Git, base: Option<&Oid>, head: &Oid) -> Result<Vec<FileChange>, Error> {
    read(git, parse(&listing(git, base, head)?), &mut SizeLimit::default())
}

pub(super) fn listing(git: &Git, base: Option<&Oid>, head: &Oid) -> Result<String, git::Error> {
    let base = base.map_or(git.empty_tree(), Oid::as_str);
    let diff = |options: &[&str]| {
        let always = ["diff-tree", "-r", "-z", "--no-ext-diff", "--no-textconv"];
        let last = ["--ignore-submodules=none", base, head.as_str()];
        git.call(always.iter().chain(options).chain(&last))
    };
    if git.is_partial() {
        // This fetches all the changed blobs at once. What it cannot get is reported by file.
        diff(&["--shortstat"]).fetching().probe();
    }
    // Telling similar files apart reads them, which fails if one is missing; equal ids need no reading.
    diff(&["-C", "-l2000"]).text().or_else(|_| diff(&["-M100%"]).text())
}

pub(super) fn parse(listing: &str) -> Vec<Listed<'_>> {
    let mut fields = listing.split('\0');
    std::iter::from_fn(|| next_file(&mut fields)).collect()
}

pub(super) fn read(
    git: &Git,
    listed: Vec<Listed>,
    size_limit: &mut SizeLimit,
) -> Result<Vec<FileChange>, Error> {
    Error::check_file_count(listed.len())?;

    let (same, edited): (Vec<_>, Vec<_>) = listed
        .into_iter()
        .partition(|(_, _, [old, new])| old.id == new.id && old.is_file() && new.is_file());
    let entries: Vec<_> = edited.iter().flat_map(|(_, _, sides)| *sides).collect();
    let versions = versions(git, &entries, size_limit)?.into_iter().tuples();
    let edited = edited.into_iter().zip(versions).map(|((path, status, _), (old, new))| {
        FileChange::between(path.to_owned(), status, old, new)
    });
    let same = same.into_iter().map(|(path, status, _)| {
        let content = Content::Unread(status.without_edits());
        FileChange::new(path.to_owned(), status, content)
    });
    Ok(edited.chain(same).collect())
}

fn next_file<'a>(fields: &mut impl Iterator<Item = &'a str>) -> Option<Listed<'a>> {
    let header = fields.next()?.strip_prefix(':')?;
    let (old_mode, new_mode, old_id, new_id, letter) = header.split(' ').collect_tuple()?;
    let status = match letter.chars().next()? {
        'A' => Status::Added,
        'D' => Status::Deleted,
        'R' => Status::Renamed { from: fields.next()?.to_owned() },
        'C' => Status::Copied { from: fields.next()?.to_owned() },
        _ => Status::Modified,
    };
    let sides = [Entry { mode: old_mode, id: old_id }, Entry { mode: new_mode, id: new_id }];
    Some((fields.next()?, status, sides))
}

pub(super) fn versions(
    git: &Git,
    entries: &[Entry],
    size_limit: &mut SizeLimit,
) -> Result<Vec<Version>, git::Error> {
    let ids: Vec<_> = entries.iter().filter(|e| e.is_file()).map(|e| e.id.to_owned()).collect();
    let mut blobs = git.each_blob(&ids);
    let version = |entry: &Entry| {
        Ok(match (entry.mode, size_limit.check()) {
            ("120000", _) => Version::Unread(Unread::Symlink),
            ("160000", _) => Version::Unread(Unread::Submodule),
            _ if !entry.is_file() => Version::Absent,
            (_, Err(reason)) => Version::Unread(reason),
            _ => Version::of(blobs.next().unwrap_or(Ok(Blob::Missing))?, size_limit),
        })
    };
    entries.iter().map(version).collect()
}

//! Reads what is staged, unstaged and untracked, without writing to the repository.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use super::allowance::Allowance;
use super::buried::{Burial, Draft};
use super::commits::{self, Entry};
use super::file::Version;
use super::{Error, FileChange, Status, Unread};
use crate::git::{Blob, Git, MAX_FILE_BYTES};
use crate::platform;

const MAX_COMPARISONS: usize = 100_000;

/// Tells peerage's own exchange files and reports by their path and content.
pub type IsOurs<'a> = &'a dyn Fn(&Path, &[u8]) -> bool;

pub(super) struct Uncommitted {
    pub files: Vec<FileChange>,
    /// Staged versions that the work tree has since moved on from, and a commit would still take.
    pub staged: Vec<Draft>,
}

struct Listed<'a> {
    path: &'a str,
    renamed_from: Option<&'a str>,
    at_head: Entry<'a>,
    staged: Entry<'a>,
    mode_on_disk: &'a str,
}

pub(super) fn read(git: &Git, root: &Path, is_ours: IsOurs) -> Result<Uncommitted, Error> {
    let options = ["--untracked-files=all", "--ignore-submodules=dirty", "--find-renames"];
    let call = git.call(["status", "--porcelain=v2", "-z"].into_iter().chain(options));
    // Attributes decide which line endings count as a change. They can name no filter: all are blank.
    let status = call.attributes_from(None).bytes()?;
    let text = String::from_utf8_lossy(&status);
    let listed = parse_status(text.split('\0').zip(status.split(|&byte| byte == 0)));
    Error::unless_few(listed.len())?;
    let at_head: Vec<_> = listed.values().map(|file| file.at_head).collect();

    let (mut sides, mut allowance) = (Vec::new(), Allowance::default());
    for ((name, file), old) in listed.iter().zip(commits::versions(git, &at_head, &mut allowance)?)
    {
        let (path, on_disk) = (file.path, root.join(platform::path_of(name)));
        let is_new = matches!(old, Version::Absent);
        let blob = || allowance.check().and_then(|()| read_from_disk(&on_disk));
        let new = match (file.mode_on_disk != "000000").then(blob) {
            None => Version::Absent,
            Some(Ok(Blob::Bytes(bytes))) if is_new && is_ours(&on_disk, &bytes) => continue,
            Some(Ok(blob)) => Version::of(blob, &mut allowance),
            Some(Err(reason)) => Version::Unread(reason),
        };
        let status = match (file.renamed_from, &old, &new) {
            (_, Version::Absent, Version::Absent) => continue,
            (Some(from), _, Version::Absent) => {
                sides.push((from.to_owned(), Status::Deleted, old, new));
                continue;
            }
            (Some(from), ..) => Status::Renamed { from: from.to_owned() },
            (_, Version::Absent, _) => Status::Added,
            (_, _, Version::Absent) => Status::Deleted,
            _ => Status::Modified,
        };
        sides.push((path.trim_end_matches('/').to_owned(), status, old, new));
    }
    pair_unstaged_moves(&mut sides);

    let staged = listed.values().filter(|f| f.staged.is_file() && f.staged.id != f.at_head.id);
    let staged =
        staged.map(|file| Draft::new(Burial::Index, file.path, file.staged, &[file.at_head]));
    let files =
        sides.into_iter().map(|(p, status, old, new)| FileChange::between(p, status, old, new));
    Ok(Uncommitted { files: files.collect(), staged: staged.collect() })
}

/// Each record comes as text and as bytes. A file is found by its name's bytes, which may be no text.
fn parse_status<'a>(
    mut records: impl Iterator<Item = (&'a str, &'a [u8])>,
) -> BTreeMap<&'a [u8], Listed<'a>> {
    let mut listed = BTreeMap::new();
    while let Some((record, bytes)) = records.next() {
        let field_count = match record.chars().next() {
            Some('1') => 9,
            Some('2') => 10,
            Some('u') => 11,
            _ => 2,
        };
        let fields: Vec<_> = record.splitn(field_count, ' ').collect();
        let name = bytes.splitn(field_count, |&byte| byte == b' ').last().unwrap_or_default();
        match *fields.as_slice() {
            [
                kind @ ("1" | "2"),
                _,
                _,
                mode,
                staged_mode,
                mode_on_disk,
                id,
                staged_id,
                ..,
                path,
            ] => {
                let renamed_from =
                    if kind == "2" { records.next().map(|(from, _)| from) } else { None };
                let (at_head, staged) =
                    (Entry { mode, id }, Entry { mode: staged_mode, id: staged_id });
                listed.insert(name, Listed { path, renamed_from, at_head, staged, mode_on_disk });
            }
            // In a conflict, stage 2 is what HEAD has.
            ["u", _, _, _, mode, _, mode_on_disk, _, id, _, path] => {
                let (at_head, staged) = (Entry { mode, id }, Entry::ABSENT);
                listed.insert(
                    name,
                    Listed { path, renamed_from: None, at_head, staged, mode_on_disk },
                );
            }
            // After `git rm --cached`, a path is listed twice: as deleted, then as untracked.
            ["?", path] => {
                let at_head = listed.get(name).map_or(Entry::ABSENT, |file: &Listed| file.at_head);
                let (staged, mode_on_disk) = (Entry::ABSENT, "100644");
                listed.insert(
                    name,
                    Listed { path, renamed_from: None, at_head, staged, mode_on_disk },
                );
            }
            _ => {}
        }
    }
    listed
}

fn read_from_disk(path: &Path) -> Result<Blob, Unread> {
    let metadata = fs::symlink_metadata(path).map_err(|_| Unread::Missing)?;
    match metadata.file_type() {
        kind if kind.is_symlink() => Err(Unread::Symlink),
        kind if kind.is_dir() => Err(Unread::Submodule),
        kind if !kind.is_file() => Err(Unread::Missing),
        _ if metadata.len() > MAX_FILE_BYTES => Err(Unread::TooLarge),
        _ => fs::read(path).map(Blob::Bytes).map_err(|_| Unread::Missing),
    }
}

/// git sees a file that was moved without `git mv` as one deleted and one untracked. As for its
/// own renames, two files are one if they share more than half of their lines.
fn pair_unstaged_moves(sides: &mut Vec<(String, Status, Version, Version)>) {
    let deleted: Vec<_> = sides.extract_if(.., |side| side.1 == Status::Deleted).collect();
    if deleted.is_empty() {
        return;
    }
    let added = sides.iter().enumerate().filter(|(_, side)| side.1 == Status::Added);
    let mut added: Vec<_> = added.map(|(index, side)| (index, distinct_lines(&side.3))).collect();
    let is_few = deleted.len() * added.len() <= MAX_COMPARISONS;
    for (from, status, old, new) in deleted {
        let lines = distinct_lines(&old);
        let candidates = added.iter().enumerate();
        // Comparing is quadratic, so among very many files only those of equal length are tried.
        let candidates = candidates.filter(|(_, (_, other))| is_few || other.len() == lines.len());
        let likeness = candidates.map(|(position, (_, other))| {
            let shared = lines.intersection(other).count();
            (shared * 100 / lines.len().max(other.len()).max(1), position)
        });
        match likeness.max().filter(|&(percent, _)| percent > 50) {
            Some((_, position)) => {
                let twin = &mut sides[added.remove(position).0];
                (twin.1, twin.2) = (Status::Renamed { from }, old);
            }
            None => sides.push((from, status, old, new)),
        }
    }
}

fn distinct_lines(version: &Version) -> HashSet<u64> {
    let lines = match version {
        Version::File { text: Some(text), .. } => text.raw().lines().map(str::trim),
        Version::File { bytes, .. } => return HashSet::from([*bytes]),
        Version::Absent | Version::Unread(_) => return HashSet::new(),
    };
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    lines.filter(|line| !line.is_empty()).map(|line| hasher.hash_one(line)).collect()
}

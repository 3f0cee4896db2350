//! Reads what is staged, unstaged and untracked, without writing to the repository.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use itertools::Itertools;

use super::commits::{self, Entry};
use super::file::{SizeLimit, Version};
use super::filtered::{self, Filters};
use super::removed_secrets::{PastVersion, SecretLocation};
use super::{Content, Error, FileChange, Status, Unread};
use crate::repo::git::{Attributes, Blob, Git, MAX_FILE_BYTES, Oid};
use crate::support::platform;

const MAX_COMPARISONS: usize = 100_000;

/// Tells peerage's own exchange files and reports by their path and content.
pub type IsOurs<'a> = &'a dyn Fn(&Path, &[u8]) -> bool;

pub(super) struct Uncommitted {
    pub files: Vec<FileChange>,
    /// Staged versions that the work tree has since moved on from, and a commit would still take.
    pub staged: Vec<PastVersion>,
}

/// Where a branch starts, for a change that holds its commits as well as the work tree.
#[derive(Clone, Copy)]
pub(super) struct BranchStart<'a> {
    /// `None` before a root commit.
    pub base: Option<&'a Oid>,
    /// Of the branch that the commits are to join.
    pub tip: &'a Oid,
}

struct StatusEntry<'a> {
    path: &'a str,
    name_at_head: &'a str,
    renamed_from: Option<&'a str>,
    /// As HEAD has it, unless the change reaches further back.
    old: Entry<'a>,
    staged: Entry<'a>,
    mode_on_disk: &'a str,
    is_untracked: bool,
}

impl<'a> StatusEntry<'a> {
    fn names(&self) -> [&'a str; 3] {
        [self.path, self.name_at_head, self.renamed_from.unwrap_or_default()]
    }
}

pub(super) fn read(
    git: &Git,
    root: &Path,
    is_ours: IsOurs,
    since: Option<BranchStart>,
) -> Result<Uncommitted, Error> {
    let options = ["--untracked-files=all", "--ignore-submodules=dirty", "--find-renames"];
    let call = git.call(["status", "--porcelain=v2", "-z"].into_iter().chain(options));
    // Attributes decide which line endings count as a change. They can name no filter: all are blank.
    let status = call.attributes_from(None).bytes()?;
    let text = String::from_utf8_lossy(&status);
    let mut listed = parse_status(text.split('\0').zip(status.split(|&byte| byte == 0)));
    Error::check_file_count(listed.len())?;
    let head = git.resolve("HEAD");
    let names = listed.values().flat_map(StatusEntry::names).collect_vec();
    let (at_head, on_disk) = (Attributes::At(head.as_ref()), Attributes::WorkTree);
    let filters = Filters::of(git, &names, &[at_head], &[on_disk])?;
    drop_untouched(git, root, &filters, &mut listed)?;
    let staged = listed.values().filter(|f| f.staged.is_file() && f.staged.id != f.old.id);
    let staged = staged
        .map(|file| PastVersion::new(SecretLocation::Index, file.path, file.staged, &[file.old]));
    let (staged, mut size_limit) = (staged.collect(), SizeLimit::default());

    let Some((BranchStart { base, tip }, head)) = since.zip(head.as_ref()) else {
        let files = compare(git, root, &listed, &filters, is_ours, &mut size_limit)?;
        return Ok(Uncommitted { files, staged });
    };
    let listing = commits::listing(git, base, head)?;
    let committed = commits::parse(&listing);
    let committed = extend_to_base(&mut listed, &committed);
    let before = [base, Some(tip)].map(Attributes::At);
    let mut files = commits::read(git, committed, &mut size_limit)?;
    filtered::keep_back_in_commits(git, &mut files, &before, at_head)?;
    let names = listed.values().flat_map(StatusEntry::names).collect_vec();
    let filters = Filters::of(git, &names, &before, &[at_head, on_disk])?;
    let edited = compare(git, root, &listed, &filters, is_ours, &mut size_limit)?;
    // An edit that undoes a commit's leaves nothing.
    let is_undone = |file: &FileChange| {
        let has_its_mode = |it: &StatusEntry| it.old.mode == it.mode_on_disk;
        matches!(file.content, Content::Unread(Unread::ModeOnly))
            && listed.get(file.path.as_bytes()).is_some_and(has_its_mode)
    };
    files.extend(edited.into_iter().filter(|file| !is_undone(file)));
    Ok(Uncommitted { files, staged })
}

/// Gives each file of `listed` the old side that it had before `committed`. Returns the committed
/// files that were not touched again.
fn extend_to_base<'a>(
    listed: &mut BTreeMap<&[u8], StatusEntry<'a>>,
    committed: &'a [commits::Listed<'a>],
) -> Vec<commits::Listed<'a>> {
    let mut rest: BTreeMap<_, _> = committed.iter().map(|file| (file.0, file)).collect();
    // A file that HEAD has goes first, since a new one may have taken its name.
    for file in listed.values_mut().sorted_by_key(|file| !file.old.is_present()) {
        let Some((_, status, [old, _])) = rest.remove(file.name_at_head) else {
            continue;
        };
        (file.old, file.renamed_from) = match status {
            Status::Added | Status::Copied { .. } => (Entry::ABSENT, None),
            Status::Renamed { from } => (*old, Some(from.as_str()).filter(|it| *it != file.path)),
            Status::Modified | Status::Deleted => (*old, file.renamed_from),
        };
        file.is_untracked &= *status == Status::Deleted;
    }
    rest.into_values().cloned().collect()
}

fn compare(
    git: &Git,
    root: &Path,
    listed: &BTreeMap<&[u8], StatusEntry>,
    filters: &Filters,
    is_ours: IsOurs,
    size_limit: &mut SizeLimit,
) -> Result<Vec<FileChange>, Error> {
    let (old, mut sides) = (listed.values().map(|file| file.old).collect_vec(), Vec::new());
    for ((name, file), old) in listed.iter().zip(commits::versions(git, &old, size_limit)?) {
        let (path, on_disk) = (file.path, root.join(platform::path_of(name)));
        let is_new = matches!(old, Version::Absent);
        let filter = filters.reason(&file.names());
        let blob = || size_limit.check().and_then(|()| read_from_disk(&on_disk, filter));
        let new = match (file.mode_on_disk != "000000").then(blob) {
            None => Version::Absent,
            Some(Ok(Blob::Bytes(bytes))) if is_new && is_ours(&on_disk, &bytes) => continue,
            Some(Ok(blob)) => match (Version::of(blob, size_limit), filter) {
                (Version::File { text: Some(_), .. }, Some(reason)) => Version::Unread(reason),
                (version, _) => version,
            },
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

    let untracked = listed.values().filter(|file| file.is_untracked);
    let untracked: HashSet<_> = untracked.map(|file| file.path.trim_end_matches('/')).collect();
    let files = sides.into_iter().map(|(path, status, old, new)| {
        let is_untracked = status == Status::Added && untracked.contains(path.as_str());
        FileChange { is_untracked, ..FileChange::between(path, status, old, new) }
    });
    let mut files = files.collect_vec();
    filters.keep_back(&mut files);
    Ok(files)
}

/// With its filter blank, git takes a file for changed as soon as its time has.
fn drop_untouched(
    git: &Git,
    root: &Path,
    filters: &Filters,
    listed: &mut BTreeMap<&[u8], StatusEntry>,
) -> Result<(), Error> {
    let is_suspect = |file: &StatusEntry| {
        file.renamed_from.is_none()
            && file.staged.is_file()
            && file.staged.id == file.old.id
            && [file.staged.mode, file.mode_on_disk] == [file.old.mode; 2]
            && filters.reason(&file.names()) == Some(Unread::Filtered)
    };
    let suspects = listed.iter().filter(|(_, file)| is_suspect(file));
    let (names, ids): (Vec<_>, Vec<_>) =
        suspects.map(|(name, file)| ((*name, file.path), file.staged.id.to_owned())).unzip();
    if names.is_empty() {
        return Ok(());
    }
    let sizes = git.sizes_in_index()?;
    for ((name, path), stored) in names.into_iter().zip(git.each_blob(&ids)) {
        let (on_disk, stored) = (root.join(platform::path_of(name)), stored?.into_bytes());
        if filtered::is_untouched(&on_disk, &stored.unwrap_or_default(), sizes.get(path).copied()) {
            listed.remove(name);
        }
    }
    Ok(())
}

/// Each record comes as text and as bytes. A file is found by its name's bytes, which may be no text.
fn parse_status<'a>(
    mut records: impl Iterator<Item = (&'a str, &'a [u8])>,
) -> BTreeMap<&'a [u8], StatusEntry<'a>> {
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
        let (path, renamed_from, old, staged, mode_on_disk) = match *fields.as_slice() {
            [kind @ ("1" | "2"), _, _, mode, staged_mode, on_disk, id, staged_id, .., path] => {
                let from = if kind == "2" { records.next().map(|(from, _)| from) } else { None };
                let staged = Entry { mode: staged_mode, id: staged_id };
                (path, from, Entry { mode, id }, staged, on_disk)
            }
            // In a conflict, stage 2 is what HEAD has.
            ["u", _, _, _, mode, _, on_disk, _, id, _, path] => {
                (path, None, Entry { mode, id }, Entry::ABSENT, on_disk)
            }
            // After `git rm --cached`, a path is listed twice: as deleted, then as untracked.
            ["?", path] => {
                let old = listed.get(name).map_or(Entry::ABSENT, |file: &StatusEntry| file.old);
                (path, None, old, Entry::ABSENT, "100644")
            }
            _ => continue,
        };
        let (name_at_head, is_untracked) = (renamed_from.unwrap_or(path), record.starts_with('?'));
        let file = StatusEntry {
            path,
            name_at_head,
            renamed_from,
            old,
            staged,
            mode_on_disk,
            is_untracked,
        };
        listed.insert(name, file);
    }
    listed
}

/// A file whose filter is new is read, to learn whether it has any lines to hide.
fn read_from_disk(path: &Path, filter: Option<Unread>) -> Result<Blob, Unread> {
    let metadata = fs::symlink_metadata(path).map_err(|_| Unread::Missing)?;
    match metadata.file_type() {
        kind if kind.is_symlink() => Err(Unread::Symlink),
        kind if kind.is_dir() => Err(Unread::Submodule),
        kind if !kind.is_file() => Err(Unread::Missing),
        _ if filter == Some(Unread::Filtered) => Err(Unread::Filtered),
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
        let similarity = candidates.map(|(position, (_, other))| {
            let shared = lines.intersection(other).count();
            (shared * 100 / lines.len().max(other.len()).max(1), position)
        });
        match similarity.max().filter(|&(percent, _)| percent > 50) {
            Some((_, position)) => {
                let moved = &mut sides[added.remove(position).0];
                (moved.1, moved.2) = (Status::Renamed { from }, old);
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

//! Secrets that a commit of the change added and a later one removed. They stay in the history.

use std::collections::HashSet;

use itertools::Itertools;

use super::commits::Entry;
use super::{FileChange, Text};
use crate::repo::git::{self, Blob, Git, Oid};
use crate::support::pool;
use crate::support::redact::{Hit, Redacted};

/// How many versions of files are searched.
pub(super) const MAX_PAST_VERSIONS: usize = 5_000;
const VERSIONS_AT_ONCE: usize = 8;

#[derive(Clone, Debug)]
pub struct RemovedSecret {
    pub location: SecretLocation,
    pub path: String,
    pub hit: Hit,
    /// The line as it was then.
    pub line: Redacted,
}

/// Where a secret that is gone from the files can still be read.
#[derive(Clone, Debug)]
pub enum SecretLocation {
    Commit(Oid),
    Index,
    /// An earlier patch of a series.
    Patch,
    /// What git stores of a file that is kept back for its filter.
    Filtered,
}

/// A version of a file on the way from the base to the head.
pub(super) struct PastVersion {
    location: SecretLocation,
    path: String,
    blob: String,
    /// The same file in each of the commit's parents.
    earlier: Vec<String>,
}

impl PastVersion {
    pub fn new(location: SecretLocation, path: &str, version: Entry, earlier: &[Entry]) -> Self {
        let earlier = earlier.iter().filter(|e| e.is_file()).map(|e| e.id.to_owned()).collect();
        Self { location, path: path.to_owned(), blob: version.id.to_owned(), earlier }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    fn text_of(&self, blob: Blob) -> Option<Text> {
        Some(Text::decode(&blob.into_bytes()?)?.at(&self.path))
    }

    /// What `commit` has at `path` was there before this version.
    pub fn add_earlier(&mut self, commit: &Oid, path: &str) {
        self.earlier.push(format!("{commit}:{path}"));
    }

    /// The file at `path` in `commit`.
    pub fn at(location: SecretLocation, path: &str, commit: &Oid, parents: &[Oid]) -> Self {
        let earlier = parents.iter().map(|parent| format!("{parent}:{path}")).collect();
        Self { location, path: path.to_owned(), blob: format!("{commit}:{path}"), earlier }
    }
}

/// Every version that `commits` wrote. Of a merge, those that differ from all its parents.
pub(super) fn past_versions(
    git: &Git,
    commits: &[git::Commit],
) -> Result<Vec<PastVersion>, git::Error> {
    let ids: String = commits.iter().map(|commit| format!("{}\n", commit.id)).collect();
    let args = ["diff-tree", "--stdin", "-r", "-z", "--root", "-c", "--raw", "-M100%"];
    // A treeless clone fetches here. If it cannot, it says what it lacks when asked offline.
    let call = || git.call(args).input(&*ids);
    let listing = call().fetching().text().or_else(|_| call().text())?;
    let (mut past_versions, mut commit) = (Vec::new(), None);
    let mut fields = listing.split('\0');
    while let Some(field) = fields.next() {
        // A colon for each parent, then a mode and an id for each side, then the status.
        let parents = field.bytes().take_while(|&byte| byte == b':').count();
        if parents == 0 {
            commit = Oid::parse(field.trim());
            continue;
        }
        let words: Vec<_> = field.trim_start_matches(':').split(' ').collect();
        if parents == 1 && words.last().is_some_and(|status| status.starts_with('R')) {
            fields.next();
        }
        let sides = words.iter().zip(words.iter().skip(parents + 1)).take(parents + 1);
        let sides: Vec<_> = sides.map(|(mode, id)| Entry { mode, id }).collect();
        if let (Some(path), Some((version, earlier))) = (fields.next(), sides.split_last())
            && version.is_file()
            && let Some(commit) = &commit
        {
            let location = SecretLocation::Commit(commit.clone());
            past_versions.push(PastVersion::new(location, path, *version, earlier));
        }
    }
    Ok(past_versions)
}

/// The secrets that `past_versions` add and `files` no longer show, and how many were unreadable.
pub(super) fn find(
    git: &Git,
    past_versions: &[PastVersion],
    files: &[FileChange],
) -> Result<(Vec<RemovedSecret>, usize), git::Error> {
    let (mut found, mut unread) =
        (Vec::new(), past_versions.len().saturating_sub(MAX_PAST_VERSIONS));
    let ids: Vec<_> =
        past_versions.iter().take(MAX_PAST_VERSIONS).map(|past| past.blob.clone()).collect();
    for batch in &past_versions.iter().zip(git.each_blob(&ids)).chunks(VERSIONS_AT_ONCE) {
        let mut texts = Vec::new();
        for (past, blob) in batch {
            let blob = blob?;
            unread += usize::from(blob == Blob::Missing);
            let text = past.text_of(blob).filter(|text| !is_final(&past.path, text, files));
            texts.extend(text.map(|text| (past, text)));
        }
        let has_secrets =
            pool::each(pool::cores(VERSIONS_AT_ONCE), &texts, |(_, it)| !it.secrets().is_empty());
        for ((past, text), _) in texts.iter().zip(has_secrets).filter(|(_, has)| *has) {
            let earlier = git.blobs(&past.earlier)?.into_iter();
            let earlier = earlier.filter_map(|blob| past.text_of(blob)).collect_vec();
            found.extend(added_secrets(&past.location, &past.path, text, &earlier));
        }
    }
    Ok((not_in_files(found, files), unread))
}

/// Whether the change shows this very text, so that no secret was removed from it.
fn is_final(path: &str, text: &Text, files: &[FileChange]) -> bool {
    let file = files.binary_search_by(|it| it.path.as_str().cmp(path)).ok().map(|at| &files[at]);
    let file = file.filter(|it| it.old_path().is_none_or(|old| old == path));
    file.and_then(FileChange::diff).is_some_and(|diff| diff.new.raw() == text.raw())
}

/// The secrets in `text` that none of its `earlier` versions had.
pub(super) fn added_secrets(
    location: &SecretLocation,
    path: &str,
    text: &Text,
    earlier: &[Text],
) -> Vec<RemovedSecret> {
    let earlier: HashSet<_> =
        earlier.iter().flat_map(Text::secrets).map(|hit| hit.fingerprint).collect();
    let secret = |hit: &Hit| RemovedSecret {
        location: location.clone(),
        path: Redacted::from(path).into(),
        hit: hit.clone(),
        line: text.redacted_line(hit.line).unwrap_or_default().into(),
    };
    text.secrets().iter().filter(|hit| !earlier.contains(&hit.fingerprint)).map(secret).collect()
}

/// Each of `found` that `files` no longer show, once.
pub(super) fn not_in_files(
    mut found: Vec<RemovedSecret>,
    files: &[FileChange],
) -> Vec<RemovedSecret> {
    if !found.is_empty() {
        let shown = files.iter().filter_map(FileChange::diff);
        let shown = shown.flat_map(|diff| diff.new.secrets().iter().chain(diff.old.secrets()));
        let shown: HashSet<_> = shown.map(|hit| hit.fingerprint).collect();
        found.retain(|secret| !shown.contains(&secret.hit.fingerprint));
    }
    found.into_iter().unique_by(|secret| secret.hit.fingerprint).collect()
}

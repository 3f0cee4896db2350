//! Secrets that a commit of the change added and a later one removed. They stay in the history.

use std::collections::HashSet;

use itertools::Itertools;

use super::commits::Entry;
use super::{FileChange, Text};
use crate::repo::git::{self, Blob, Git, Oid};
use crate::support::pool;
use crate::support::redact::{Hit, Redacted};

/// How many versions of files are searched.
pub(super) const MAX_DRAFTS: usize = 5_000;
const DRAFTS_AT_ONCE: usize = 8;

#[derive(Clone, Debug)]
pub struct BuriedSecret {
    pub burial: SecretLocation,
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
pub(super) struct Draft {
    burial: SecretLocation,
    path: String,
    blob: String,
    /// The same file in each of the commit's parents.
    earlier: Vec<String>,
}

impl Draft {
    pub fn new(burial: SecretLocation, path: &str, version: Entry, earlier: &[Entry]) -> Self {
        let earlier = earlier.iter().filter(|e| e.is_file()).map(|e| e.id.to_owned()).collect();
        Self { burial, path: path.to_owned(), blob: version.id.to_owned(), earlier }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    fn text_of(&self, blob: Blob) -> Option<Text> {
        Some(Text::decode(&blob.into_bytes()?)?.at(&self.path))
    }

    /// What `commit` has at `path` was there before this draft.
    pub fn follows(&mut self, commit: &Oid, path: &str) {
        self.earlier.push(format!("{commit}:{path}"));
    }

    /// The file at `path` in `commit`.
    pub fn at(burial: SecretLocation, path: &str, commit: &Oid, parents: &[Oid]) -> Self {
        let earlier = parents.iter().map(|parent| format!("{parent}:{path}")).collect();
        Self { burial, path: path.to_owned(), blob: format!("{commit}:{path}"), earlier }
    }
}

/// Every version that `commits` wrote. Of a merge, those that differ from all its parents.
pub(super) fn drafts(git: &Git, commits: &[git::Commit]) -> Result<Vec<Draft>, git::Error> {
    let ids: String = commits.iter().map(|commit| format!("{}\n", commit.id)).collect();
    let args = ["diff-tree", "--stdin", "-r", "-z", "--root", "-c", "--raw", "-M100%"];
    // A treeless clone fetches here. If it cannot, it says what it lacks when asked offline.
    let call = || git.call(args).input(&*ids);
    let listing = call().fetching().text().or_else(|_| call().text())?;
    let (mut drafts, mut commit) = (Vec::new(), None);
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
            drafts.push(Draft::new(
                SecretLocation::Commit(commit.clone()),
                path,
                *version,
                earlier,
            ));
        }
    }
    Ok(drafts)
}

/// The secrets that `drafts` bring in and `files` no longer show, and how many drafts were unreadable.
pub(super) fn find(
    git: &Git,
    drafts: &[Draft],
    files: &[FileChange],
) -> Result<(Vec<BuriedSecret>, usize), git::Error> {
    let (mut found, mut unread) = (Vec::new(), drafts.len().saturating_sub(MAX_DRAFTS));
    let ids: Vec<_> = drafts.iter().take(MAX_DRAFTS).map(|draft| draft.blob.clone()).collect();
    for batch in &drafts.iter().zip(git.each_blob(&ids)).chunks(DRAFTS_AT_ONCE) {
        let mut texts = Vec::new();
        for (draft, blob) in batch {
            let blob = blob?;
            unread += usize::from(blob == Blob::Missing);
            let text = draft.text_of(blob).filter(|text| !is_final(&draft.path, text, files));
            texts.extend(text.map(|text| (draft, text)));
        }
        let has_secrets =
            pool::each(pool::cores(DRAFTS_AT_ONCE), &texts, |(_, it)| !it.secrets().is_empty());
        for ((draft, text), _) in texts.iter().zip(has_secrets).filter(|(_, has)| *has) {
            let earlier = git.blobs(&draft.earlier)?.into_iter();
            let earlier = earlier.filter_map(|blob| draft.text_of(blob)).collect_vec();
            found.extend(brought_in(&draft.burial, &draft.path, text, &earlier));
        }
    }
    Ok((unshown(found, files), unread))
}

/// Whether the change shows this very text, in which nothing is buried then.
fn is_final(path: &str, text: &Text, files: &[FileChange]) -> bool {
    let file = files.binary_search_by(|it| it.path.as_str().cmp(path)).ok().map(|at| &files[at]);
    let file = file.filter(|it| it.old_path().is_none_or(|old| old == path));
    file.and_then(FileChange::diff).is_some_and(|diff| diff.new.raw() == text.raw())
}

/// The secrets in `text` that none of its `earlier` versions had.
pub(super) fn brought_in(
    burial: &SecretLocation,
    path: &str,
    text: &Text,
    earlier: &[Text],
) -> Vec<BuriedSecret> {
    let earlier: HashSet<_> =
        earlier.iter().flat_map(Text::secrets).map(|hit| hit.fingerprint).collect();
    let secret = |hit: &Hit| BuriedSecret {
        burial: burial.clone(),
        path: Redacted::from(path).into(),
        hit: hit.clone(),
        line: text.redacted_line(hit.line).unwrap_or_default().into(),
    };
    text.secrets().iter().filter(|hit| !earlier.contains(&hit.fingerprint)).map(secret).collect()
}

/// Each of `found` that `files` no longer show, once.
pub(super) fn unshown(mut found: Vec<BuriedSecret>, files: &[FileChange]) -> Vec<BuriedSecret> {
    if !found.is_empty() {
        let shown = files.iter().filter_map(FileChange::diff);
        let shown = shown.flat_map(|diff| diff.new.secrets().iter().chain(diff.old.secrets()));
        let shown: HashSet<_> = shown.map(|hit| hit.fingerprint).collect();
        found.retain(|secret| !shown.contains(&secret.hit.fingerprint));
    }
    found.into_iter().unique_by(|secret| secret.hit.fingerprint).collect()
}

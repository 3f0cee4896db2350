//! Turns a patch into changed files.

mod mail;
mod parse;

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
pub use mail::decoded;
use parse::{FilePatch, PatchHunk};
pub use parse::{ParseError, parse};

use super::file::{SizeLimit, decodes, reviewable};
use super::removed_secrets::{self, RemovedSecret, SecretLocation};
use super::{Content, Diff, Edit, FileChange, Side, Status, Text, Unread};
use crate::repo::git::{self, Contents, Git, Tree};
use crate::support::redact::Redacted;

/// Gives each file its whole text, from the first version at hand that the hunks fit: the blob
/// that the patch names, then `trees`. A file that fits none keeps the lines of its hunks.
/// Also returns the secrets that a later patch of the series removes.
pub(super) fn complete(
    patches: Vec<FilePatch>,
    git: Option<&Git>,
    trees: &[&Tree],
    is_patch_utf8: bool,
) -> Result<(Vec<FileChange>, Vec<RemovedSecret>), git::Error> {
    let paths: Vec<_> = patches.iter().map(|patch| patch.old_path().to_owned()).collect();
    let mut sources = Vec::<Contents>::new();
    if let Some(git) = git {
        let ids: Vec<_> = patches.iter().map(|p| p.old_id.clone().unwrap_or("?".into())).collect();
        sources.push(Box::new(git.each_blob(&ids).map_ok(git::Blob::into_bytes)));
    }
    for tree in trees {
        sources.push(tree.read_each(&paths)?);
    }

    let (mut files, mut overwritten) = (BTreeMap::<String, FileChange>::new(), Vec::new());
    let mut size_limit = SizeLimit::default();
    for mut patch in patches {
        if let Err(reason) = size_limit.check() {
            patch.unread = Some(reason);
            sources.clear();
        }
        let candidates: Vec<_> = sources.iter_mut().filter_map(Iterator::next).try_collect()?;
        // In a series of patches, a later one builds on the result of an earlier one.
        let is_copy = matches!(patch.status, Status::Copied { .. });
        let mut file = match (!is_copy).then(|| files.remove(patch.old_path())).flatten() {
            Some(earlier) => {
                overwritten.extend(secrets_of(&earlier));
                apply_after(earlier, patch)
            }
            None => {
                let versions = candidates.iter().flatten().filter_map(|bytes| Text::decode(bytes));
                let content = content(&patch, || diff_of(&patch, versions));
                FileChange::new(patch.path, patch.status, content)
            }
        };
        let is_utf8 = is_patch_utf8 && candidates.iter().flatten().all(|bytes| decodes(bytes));
        let has_replacement_char = |text: &Text| text.raw().contains(char::REPLACEMENT_CHARACTER);
        file.is_utf8 = is_utf8
            || !file
                .diff()
                .is_some_and(|it| has_replacement_char(&it.old) || has_replacement_char(&it.new));
        if let Some(Diff { old, new, .. }) = file.diff()
            && let Err(reason) = size_limit.take(old).and_then(|()| size_limit.take(new))
        {
            file.content = Content::Unread(reason);
        }
        // A file that is renamed or copied onto another must not hide what was added to that.
        overwritten.extend(files.insert(file.path.clone(), file).iter().flat_map(secrets_of));
    }
    let files: Vec<_> = files.into_values().collect();
    let secrets = removed_secrets::not_in_files(overwritten, &files);
    Ok((files, secrets))
}

/// Names the files of which only the hunks are known.
pub(super) fn partial_files_note(files: &[FileChange]) -> Option<Redacted> {
    let partial = files.iter().filter(|file| file.diff().is_some_and(|diff| !diff.new.is_whole()));
    let paths = partial.map(|file| file.path.as_str()).collect_vec();
    let (first, rest) = paths.split_first()?;
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    let note = format!(
        "The patch does not fit {first}{more} as found here, so only the lines in its hunks were \
         read, and checks that parse whole files were skipped. Run it in a checkout of its base."
    );
    Some(note.into())
}

fn secrets_of(file: &FileChange) -> Vec<RemovedSecret> {
    let Some(Diff { old, new, .. }) = file.diff() else { return Vec::new() };
    removed_secrets::added_secrets(
        &SecretLocation::Patch,
        &file.path,
        new,
        std::slice::from_ref(old),
    )
}

fn content(patch: &FilePatch, diff: impl FnOnce() -> Diff) -> Content {
    let diff = match patch.unread {
        Some(reason) => Err(reason),
        None if patch.hunks.is_empty() => Err(patch.status.without_edits()),
        None if !patch.hunks.iter().all(PatchHunk::is_within_limits) => Err(Unread::TooLarge),
        None => reviewable(diff()),
    };
    diff.map(Box::new).map_or_else(Content::Unread, Content::Lines)
}

fn apply_after(earlier: FileChange, patch: FilePatch) -> FileChange {
    let status = match (&earlier.status, &patch.status) {
        (Status::Deleted, Status::Added) => Status::Modified,
        (Status::Modified, later) | (_, later @ Status::Deleted) => later.clone(),
        (first, _) => first.clone(),
    };
    let content = match earlier.content {
        Content::Lines(_) if patch.hunks.is_empty() && patch.unread.is_none() => earlier.content,
        Content::Lines(first) => match apply(&patch.hunks, &first.new, Side::Old) {
            Some(new) if new.raw() == first.old.raw() && first.new.is_whole() => {
                Content::Unread(Unread::Undone)
            }
            Some(new) if first.new.is_whole() => content(&patch, || Diff::between(first.old, new)),
            // Hunks that count lines in different versions of an unknown file cannot be joined.
            _ => Content::Unread(Unread::Missing),
        },
        Content::Unread(_) => content(&patch, || diff_of(&patch, std::iter::empty())),
    };
    FileChange::new(patch.path, status, content)
}

fn diff_of(patch: &FilePatch, versions: impl Iterator<Item = Text>) -> Diff {
    let is_one_sided = matches!(patch.status, Status::Added | Status::Deleted);
    let mut versions = is_one_sided.then(Text::default).into_iter().chain(versions);
    let whole = versions.find_map(|text| {
        let forward = || Some(Diff::between(text.clone(), apply(&patch.hunks, &text, Side::Old)?));
        let undone = || Some(Diff::between(apply(&patch.hunks, &text, Side::New)?, text.clone()));
        // Lines added at the end leave the old side in place, so a text that fits both ways is
        // taken to be the side that says more.
        let length = |side| patch.hunks.iter().map(|h| h.lines_on(side).count()).sum::<usize>();
        match length(Side::New) > length(Side::Old) {
            true => undone().or_else(forward),
            false => forward().or_else(undone),
        }
    });
    whole.unwrap_or_else(|| hunks_only(&patch.hunks))
}

/// The other side of the file, if the hunks' lines of side `from` all stand in `text`.
fn apply(hunks: &[PatchHunk], text: &Text, from: Side) -> Option<Text> {
    let to = if from == Side::Old { Side::New } else { Side::Old };
    let (mut result, mut next) = (String::new(), 1);
    let mut push = |line: &str| result.extend([line, "\n"]);
    for hunk in hunks {
        (next..hunk.start(from)).try_for_each(|number| text.line(number).map(&mut push))?;
        next = hunk.start(from);
        for line in hunk.lines_on(from) {
            text.line(next).filter(|found| *found == line)?;
            next += 1;
        }
        hunk.lines_on(to).for_each(&mut push);
    }
    text.lines().skip(next - 1).for_each(|(_, line)| push(line));
    Some(Text::new(&result))
}

fn hunks_only(hunks: &[PatchHunk]) -> Diff {
    let text = |side| {
        let (mut text, mut known) = (String::new(), Vec::<Range<usize>>::new());
        for hunk in hunks {
            let (next, start) = (known.last().map_or(1, |range| range.end), hunk.start(side));
            text.push_str(&"\n".repeat(start.saturating_sub(next)));
            hunk.lines_on(side).for_each(|line| text.extend([line, "\n"]));
            known.push(start..start + hunk.lines_on(side).count());
        }
        Text::partial(&text, known)
    };
    let mut edits = Vec::new();
    for hunk in hunks {
        let (mut old, mut new) = (hunk.start(Side::Old), hunk.start(Side::New));
        for run in hunk.lines.chunk_by(|a, b| a.0.is_some() == b.0.is_some()) {
            let count = |side| run.iter().filter(|line| line.0.is_none_or(|s| s == side)).count();
            let edit = Edit { old: old..old + count(Side::Old), new: new..new + count(Side::New) };
            (old, new) = (edit.old.end, edit.new.end);
            edits.extend(run.iter().any(|line| line.0.is_some()).then_some(edit));
        }
    }
    Diff { old: text(Side::Old), new: text(Side::New), edits }
}

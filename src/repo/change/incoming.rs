//! Takes out of uncommitted work what a merge, cherry-pick or revert that is under way brings in.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::removed_secrets::PastVersion;
use super::{Content, Diff, Error, FileChange, Line, Status, Text, Unread, commits};
use crate::repo::git::{Git, Incoming, Tree};
use crate::support::redact::Redacted;

/// Leaves only the user's own edits in `files` and `versions`. Returns a note if there was another side.
pub(super) fn leave_out(
    git: &Git,
    files: &mut Vec<FileChange>,
    versions: &mut [PastVersion],
) -> Result<Option<Redacted>, Error> {
    let sides = git.incoming()?;
    for side in &sides {
        leave_out_side(git, side, files, versions)?;
    }
    let note = |side: &Incoming| {
        format!("A {} is under way. What it brings in was left out.", side.operation).into()
    };
    Ok(sides.first().map(note))
}

fn leave_out_side(
    git: &Git,
    Incoming { from, to, .. }: &Incoming,
    files: &mut Vec<FileChange>,
    versions: &mut [PastVersion],
) -> Result<(), Error> {
    let (Some(to), Some(head)) = (to, git.resolve("HEAD")) else { return Ok(()) };
    let theirs = commits::listing(git, from.as_ref(), to)?;
    let theirs = commits::parse(&theirs);
    let touched: HashSet<_> = theirs
        .iter()
        .flat_map(|(path, status, _)| [Some(*path), status.renamed_from()])
        .flatten()
        .collect();
    // They know a file that we have renamed by its old name.
    let ours = commits::listing(git, from.as_ref(), &head)?;
    let ours = commits::parse(&ours);
    let old_names: HashMap<_, _> =
        ours.iter().filter_map(|(path, status, _)| Some((*path, status.renamed_from()?))).collect();
    let their_name = |path: &str| {
        let old_name = old_names.get(path).filter(|_| !touched.contains(path));
        old_name.copied().unwrap_or(path).to_owned()
    };
    for past in versions {
        past.add_earlier(to, &their_name(past.path()));
    }

    let names = |file: &FileChange| {
        (their_name(file.old_path().unwrap_or(&file.path)), their_name(&file.path))
    };
    let shared = files.extract_if(.., |file| touched.contains(&*names(file).1)).collect_vec();
    let (old_paths, paths): (Vec<_>, Vec<_>) = shared.iter().map(names).unzip();
    let (before, after) = (Tree::at(git, from.as_ref()), Tree::at(git, Some(to)));
    let versions = before.read_each(&old_paths)?.zip(after.read_each(&paths)?);
    for (file, (before, after)) in shared.into_iter().zip(versions) {
        let text = |bytes: Option<Vec<u8>>| Text::decode(&bytes?);
        let [before, after] = [before?, after?].map(|bytes| text(bytes).unwrap_or_default());
        files.extend(without_their_edits(file, before, after));
    }
    Ok(())
}

/// What is left of `file` without the edits that lead from `before` to `after`.
fn without_their_edits(file: FileChange, before: Text, after: Text) -> Option<FileChange> {
    let ours = match &file.content {
        Content::Lines(ours) => ours,
        Content::Unread(Unread::Missing | Unread::PastLimit) => return Some(file),
        Content::Unread(_) => return None,
    };
    let before = if file.status == Status::Added { Text::default() } else { before };
    let diff =
        Diff::between(with_their_edits(ours, &Diff::between(before, after)), ours.new.clone());
    let is_theirs = file.status == Status::Added && diff.old.line_count() > 0;
    let status = if is_theirs { Status::Modified } else { file.status };
    let has_edits = !diff.edits.is_empty();
    let own = FileChange::new(file.path, status, Content::Lines(diff.into()));
    has_edits.then_some(FileChange { is_utf8: file.is_utf8, ..own })
}

/// The old side of `ours`, with each edit made that `theirs` has too. Unlike git's own attempt at
/// the merge, it has no conflict markers, so those that are left count as added.
fn with_their_edits(ours: &Diff, theirs: &Diff) -> Text {
    let mut added = theirs.added().map(|(_, line)| line).counts();
    let mut removed = theirs.removed().map(|(_, line)| line).counts();
    let take = |lines: &mut HashMap<&str, usize>, line: &str| {
        lines.get_mut(line).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    };
    let whole = ours.hunks(ours.new.line_count()).into_iter().flatten();
    let kept = whole.filter_map(|line| match line {
        Line::Context(number) => ours.new.line(number),
        Line::Added(number) => ours.new.line(number).filter(|line| take(&mut added, line)),
        Line::Removed(number) => ours.old.line(number).filter(|line| !take(&mut removed, line)),
    });
    Text::new(&kept.flat_map(|line| [line, "\n"]).collect::<String>())
}

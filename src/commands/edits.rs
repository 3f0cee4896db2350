//! Writes fixes to files that are still as they were reviewed.

use std::ops::RangeInclusive;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use itertools::Itertools;

use crate::engine::verify::{ReplacementError, try_together};
use crate::finding::Finding;
use crate::repo::change::{Change, Diff, Text};
use crate::support::state::write_atomically;

const BOM: &str = "\u{feff}";

/// What can be done about the findings that have a replacement.
#[derive(Default)]
pub struct Proposal<'a> {
    pub patches: Vec<Patch>,
    pub skipped: Vec<(&'a Finding, Refusal)>,
}

/// The fixes of one file.
pub struct Patch {
    pub path: String,
    pub fixes: usize,
    root: PathBuf,
    before: String,
    after: String,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it does not fit the quoted lines, changes nothing, or would break the file")]
    ReplacementError,
    #[error("it overlaps another fix; review again once that is applied")]
    Overlaps,
    #[error("the file is not a part of the change")]
    Unreviewed,
    #[error("the file is not as it was reviewed; review again")]
    Changed,
    #[error("the file is not UTF-8; edit it by hand")]
    NotUtf8,
    #[error("the path is a symbolic link, or leaves the work tree")]
    Outside,
    #[error("the file cannot be updated ({0}); check its permissions")]
    Io(io::ErrorKind),
}

/// Lines, and what takes their place. `None` deletes them.
type Edit = (RangeInclusive<usize>, Option<String>);

impl<'a> Proposal<'a> {
    /// Of two fixes that overlap or clash, the one of the earlier finding is taken.
    pub fn new(findings: &'a [Finding], change: &Change, work_tree: &Path) -> Self {
        let fixable = findings.iter().filter(|finding| finding.replacement.is_some());
        let by_file = fixable.filter_map(|f| Some((f.path()?, f))).into_group_map();
        let mut proposal = Self::default();
        for (path, findings) in by_file.into_iter().sorted() {
            if let Err(refusal) = proposal.add(path, &findings, change, work_tree) {
                proposal.skipped.extend(findings.into_iter().map(|f| (f, refusal.clone())));
            }
        }
        proposal
    }

    fn add(
        &mut self,
        path: &str,
        findings: &[&'a Finding],
        change: &Change,
        root: &Path,
    ) -> Result<(), Refusal> {
        let diff = change.file(path).and_then(|file| file.diff()).ok_or(Refusal::Unreviewed)?;
        let before = read(root, path)?;
        if decoded(&before).raw() != diff.new.raw() {
            return Err(Refusal::Changed);
        }
        let mut edits: Vec<Edit> = Vec::new();
        for (finding, tried) in findings.iter().zip(try_together(findings, &diff.new)) {
            match (tried, &finding.anchor) {
                (Ok(code), Some(at)) => edits.push((at.line..=at.end_line, Some(code))),
                (Err(ReplacementError::Overlaps), _) => {
                    self.skipped.push((finding, Refusal::Overlaps))
                }
                _ => self.skipped.push((finding, Refusal::ReplacementError)),
            }
        }
        if !edits.is_empty() {
            let (path, root, after) = (path.to_owned(), root.to_owned(), edited(&before, &edits));
            self.patches.push(Patch { path, fixes: edits.len(), root, before, after });
        }
        Ok(())
    }
}

impl Patch {
    pub fn diff(&self) -> Diff {
        Diff::between(decoded(&self.before).at(&self.path), decoded(&self.after).at(&self.path))
    }

    /// The file is read again, since it may have been edited while the question was open.
    pub fn apply(&self) -> Result<(), Refusal> {
        if read(&self.root, &self.path)? != self.before {
            return Err(Refusal::Changed);
        }
        write_atomically(&self.root.join(&self.path), &self.after)
            .map_err(|e| Refusal::Io(e.kind()))
    }
}

pub(super) fn read(root: &Path, path: &str) -> Result<String, Refusal> {
    let is_plain =
        |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    let is_link = |path: &Path| path != Path::new("") && root.join(path).is_symlink();
    let path = Path::new(path);
    if !path.components().all(is_plain) || path.ancestors().any(is_link) {
        return Err(Refusal::Outside);
    }
    fs::read_to_string(root.join(path)).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => Refusal::NotUtf8,
        io::ErrorKind::NotFound => Refusal::Changed,
        kind => Refusal::Io(kind),
    })
}

pub(super) fn decoded(content: &str) -> Text {
    Text::decode(content.as_bytes()).unwrap_or_default()
}

/// Every byte outside the edits stays, and new lines end as the ones that they replace.
pub(super) fn edited(content: &str, edits: &[Edit]) -> String {
    let bom = if content.starts_with(BOM) { BOM } else { "" };
    let usual = content.split_inclusive('\n').next().and_then(ending).unwrap_or("\n");
    let mut result = bom.to_owned();
    for (number, line) in (1..).zip(content[bom.len()..].split_inclusive('\n')) {
        match edits.iter().find(|(lines, _)| lines.contains(&number)) {
            None => result += line,
            Some((lines, Some(code))) if number == *lines.end() => {
                result += &code.replace('\n', ending(line).unwrap_or(usual));
                result += ending(line).unwrap_or_default();
            }
            Some(_) => {}
        }
    }
    result
}

pub(super) fn ending(line: &str) -> Option<&'static str> {
    ["\r\n", "\n"].into_iter().find(|ending| line.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_the_bom_mixed_line_endings_and_a_missing_final_newline() {
        let edits = [(4..=4, Some("y\nz".to_owned())), (1..=2, Some("w\nx".to_owned()))];
        assert_eq!(edited("\u{feff}a\r\nb\r\nc\nd", &edits), "\u{feff}w\r\nx\r\nc\ny\r\nz");
    }

    #[cfg(unix)]
    #[test]
    fn only_plain_files_of_the_work_tree_are_read() {
        let repo = testkit::Repo::new();
        repo.write("src/a.txt", "a");
        std::os::unix::fs::symlink("src", repo.path().join("link")).unwrap();
        std::os::unix::fs::symlink("src/a.txt", repo.path().join("b.txt")).unwrap();
        assert_eq!(read(&repo.path(), "src/a.txt").unwrap(), "a");
        let absolute = repo.path().join("src/a.txt").display().to_string();
        for path in ["link/a.txt", "b.txt", ".git/HEAD", "../repo/src/a.txt", &absolute] {
            assert!(matches!(read(&repo.path(), path), Err(Refusal::Outside)), "{path}");
        }
    }
}

//! Merges one commit's change into another's tree, and has its conflicts resolved.

use std::fs;

use itertools::Itertools;

use super::{Workspace, changelog, needs_filter};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::guard::leak;
use crate::repo::change::{Role, Text};
use crate::repo::git::{Error, NewFile, Oid};

pub struct Conflict {
    pub path: String,
    /// The whole file with diff3 markers, labelled `base`, `ancestor` and `pull request`.
    pub text: String,
}

/// Gives the whole text of a file whose conflict code cannot resolve.
pub type Resolver<'a> = &'a dyn Fn(&Conflict) -> Result<String, StepError>;

/// In the order of `git merge-file`. They hold no commit id, since they become part of a prompt.
const SIDES: [(&str, &str); 3] = [("2", "base"), ("1", "ancestor"), ("3", "pull request")];

/// One side of a conflicted file.
struct IndexEntry<'a> {
    path: &'a str,
    mode: &'a str,
    blob: &'a str,
    number: &'a str,
}

impl Workspace {
    /// The tree of `onto`, with the change from `parent` to `commit`.
    pub(super) fn merge(
        &self,
        parent: &Oid,
        onto: &Oid,
        commit: &Oid,
        resolver: Resolver,
    ) -> Result<Oid, StepError> {
        let base = format!("--merge-base={parent}");
        let args = ["merge-tree", "--write-tree", "-z", &base, onto.as_str(), commit.as_str()];
        let output = self.git.call_with(&["merge.default=text"], args).fetching().output()?;
        let listing = String::from_utf8_lossy(&output.stdout);
        let mut fields = listing.split('\0');
        let tree = fields.next().and_then(Oid::parse).ok_or_else(|| {
            Error::failed("merge-tree", String::from_utf8_lossy(&output.stderr).trim())
        })?;
        if output.status.success() {
            return Ok(tree);
        }
        let stages = fields.by_ref().map_while(IndexEntry::parse).collect_vec();
        let mut kinds = fields.filter_map(|field| field.strip_prefix("CONFLICT"));
        let unsupported =
            kinds.find(|kind| !kind.starts_with(" (content") && !kind.starts_with(" (add/add"));
        let paths = stages.iter().map(|stage| stage.path).dedup().collect_vec();
        if unsupported.is_some() || paths.is_empty() {
            let kind = unsupported.unwrap_or_default();
            return Err(by_hand(&paths.join(", "), &format!("is not one of lines{kind}")));
        }
        if let Some(path) = self.git.filtered_among(&paths, [onto, commit])? {
            return Err(needs_filter(&path).into());
        }
        let files = stages.chunk_by(|one, other| one.path == other.path).zip(paths);
        let files =
            files.map(|(stages, path)| self.resolve(path, stages, resolver)).try_collect()?;
        Ok(self.git.tree_with(&tree, files)?)
    }

    fn resolve<'a>(
        &self,
        path: &'a str,
        stages: &[IndexEntry<'a>],
        resolver: Resolver,
    ) -> Result<NewFile<'a>, StepError> {
        let not_text = || by_hand(path, "is not between two plain text files");
        let stages = SIDES.map(|(number, _)| stages.iter().find(|stage| stage.number == number));
        let mode = match stages {
            [Some(base), _, Some(ours)]
                if base.mode == ours.mode && base.mode.starts_with("100") =>
            {
                base.mode
            }
            _ => return Err(not_text()),
        };
        let mut sides = [const { String::new() }; 3];
        for (side, stage) in sides.iter_mut().zip(stages) {
            let Some(stage) = stage else { continue };
            let bytes =
                self.git.blobs(&[stage.blob.to_owned()])?.pop().and_then(|blob| blob.into_bytes());
            let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
            *side = text.filter(|text| !text.contains('\0')).ok_or_else(not_text)?;
        }
        let conflict = Conflict { path: path.to_owned(), text: self.marked(&sides)? };
        let is_plain_log =
            Role::of(path) == Role::Changelog && sides.iter().all(|side| markers(side) == 0);
        let text = match is_plain_log.then(|| changelog::keep_both(&conflict.text)).flatten() {
            Some(text) => text,
            None => validated(resolver(&conflict)?, &conflict, &sides)?,
        };
        Ok(NewFile { path, mode, content: text.into_bytes() })
    }

    fn marked(&self, sides: &[String; 3]) -> Result<String, Error> {
        let problem = |error: std::io::Error| Error::failed("merge-file", error.to_string());
        let folder = tempfile::tempdir().map_err(problem)?;
        let mut args = ["merge-file", "--stdout", "--diff3"].map(String::from).to_vec();
        for ((number, label), side) in SIDES.iter().zip(sides) {
            let file = folder.path().join(number);
            fs::write(&file, side).map_err(problem)?;
            args.extend([format!("-L{label}"), file.to_string_lossy().into_owned()]);
        }
        let output = self.git.call(args).output()?;
        // The status is the number of conflicts.
        match output.status.code() {
            Some(0..=127) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            _ => Err(Error::failed("merge-file", String::from_utf8_lossy(&output.stderr).trim())),
        }
    }
}

impl<'a> IndexEntry<'a> {
    fn parse(field: &'a str) -> Option<Self> {
        let (entry, path) = field.split_once('\t')?;
        let (mode, blob, number) = entry.split(' ').collect_tuple()?;
        Some(Self { path, mode, blob, number })
    }
}

/// A resolver's text, with the file's own line endings.
fn validated(text: String, conflict: &Conflict, sides: &[String; 3]) -> Result<String, StepError> {
    // Some files show markers, and a heading's underline can look like one.
    let [base, ancestor, ours] = sides.each_ref().map(|side| markers(side));
    let fault = if markers(&text) > (base + ours).saturating_sub(ancestor) {
        Some("conflict markers")
    } else if text.trim().is_empty() {
        Some("nothing")
    } else {
        leak(&Text::new(&conflict.text).at(&conflict.path), &Text::new(&text).at(&conflict.path))
    };
    if let Some(fault) = fault {
        return Err(by_hand(&conflict.path, &format!("was resolved to a text that holds {fault}")));
    }
    let is_crlf = conflict.text.matches('\n').count() == conflict.text.matches("\r\n").count();
    Ok(if is_crlf && !text.contains('\r') { text.replace('\n', "\r\n") } else { text })
}

fn markers(text: &str) -> usize {
    let is_marker = |line: &&str| {
        let word = line.split(' ').next().unwrap_or_default();
        ["<<<<<<<", "|||||||", ">>>>>>>"].contains(&word) || *line == "======="
    };
    text.lines().filter(is_marker).count()
}

fn by_hand(path: &str, problem: &str) -> StepError {
    StepError::blocked(format!(
        "the conflict in {path} {problem}; rebase the branch by hand, and push it"
    ))
}

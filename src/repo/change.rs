//! The change under review. It is read once, and never altered.

mod check;
mod classify;
mod code_view;
mod commits;
pub mod data;
mod diff;
mod error;
mod file;
mod filtered;
mod forge_hunks;
mod forge_kind;
mod incoming;
mod label;
mod limits;
mod merged;
mod outgoing;
mod patch;
mod pull;
mod read;
mod removed_secrets;
mod role;
mod target;
mod text;
mod uncommitted;
mod unseen_code;

pub use check::{Check, CheckState};
pub use code_view::CodeView;
pub use diff::{Diff, Edit, Hunk, Line, Side};
pub use error::Error;
pub use file::{Content, FileChange, Status, Unread};
pub use forge_hunks::ForgeHunks;
pub use forge_kind::{Capability, ForgeKind};
pub use label::Label;
pub use merged::landed;
pub use pull::{
    Account, AccountKind, BuiltInReviewer, Comment, Gap, Issue, PastRemark, PullId, PullRequest,
    PullState, Review, ReviewState, Thread, Timestamp,
};
pub use removed_secrets::{RemovedSecret, SecretLocation};
pub use role::{Role, seems_third_party};
pub use target::Target;
pub use text::Text;
pub use unseen_code::{MAX_LINE_BYTES, Unseen};

use crate::repo::git::{Commit, Git, Oid, Tree};
pub use crate::repo::path::{file_name, folder_of, joined};
use crate::support::redact::Redacted;

#[derive(Default)]
pub struct Change {
    pub label: Label,
    /// `None` for a patch that is reviewed outside any repository.
    pub git: Option<Git>,
    /// The commit that the old side is read from.
    pub base: Option<Oid>,
    /// The commit that the new side is read from, unless that is the work tree or a patch.
    pub head: Option<Oid>,
    /// Where settings, rule files and attributes are read, so that a change cannot rewrite its review.
    pub policy: Tree,
    pub purpose: Purpose,
    /// The change's own commits, oldest first.
    pub commits: Vec<Commit>,
    /// All that a patch says around its diffs. Empty for any other change.
    pub patch_messages: Redacted,
    /// The branches between the default branch and the base, when the change is stacked.
    pub stack: Option<Stack>,
    /// Sorted by path.
    pub files: Vec<FileChange>,
    /// The paths that hold a secret, which is masked in `files` too.
    pub masked_paths: Vec<Redacted>,
    pub removed_secrets: Vec<RemovedSecret>,
    /// What got in the way of reading the change.
    pub obstacles: Vec<Redacted>,
    pub pull: Option<PullRequest>,
    pub past_remarks: Vec<PastRemark>,
}

/// What a change says about itself.
#[derive(Clone, Debug, Default)]
pub struct Purpose {
    pub title: Redacted,
    pub description: Redacted,
    /// Whether a person wrote the title for this change, or it is made from a branch or a commit.
    pub title_is_stated: bool,
    pub description_is_stated: bool,
}

#[derive(Clone, Debug)]
pub struct Stack {
    pub base_branch: String,
    pub default_branch: String,
    /// The commits that the base has and the default branch lacks, newest first.
    pub commits: Vec<Commit>,
}

impl Change {
    pub fn file(&self, path: &str) -> Option<&FileChange> {
        let index = self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?;
        self.files.get(index)
    }

    /// Every file whose lines changed and can be read, with its diff.
    pub fn diffs(&self) -> impl Iterator<Item = (&FileChange, &Diff)> {
        self.files.iter().filter_map(|file| Some((file, file.diff()?)))
    }

    /// Like [`Self::diffs`], for the files of one role.
    pub fn diffs_of(&self, role: Role) -> impl Iterator<Item = (&FileChange, &Diff)> {
        self.diffs().filter(move |(file, _)| file.role == role)
    }

    /// Names each file that was read although it is not UTF-8.
    pub fn encoding_obstacle(&self) -> Option<Redacted> {
        let files = self.diffs().filter(|(file, _)| !file.is_utf8);
        let paths: Vec<_> = files.map(|(file, _)| file.path.as_str()).collect();
        let verb = if paths.len() == 1 { "is" } else { "are" };
        let note = format!(
            "{} {verb} not UTF-8. Bytes that could not be decoded were read as U+FFFD, so edits to \
             them were not seen.",
            paths.join(", ")
        );
        (!paths.is_empty()).then(|| note.into())
    }

    /// The files as they were before the change.
    pub fn base_tree(&self) -> Tree {
        self.git.as_ref().map_or(Tree::Empty, |git| Tree::at(git, self.base.as_ref()))
    }

    /// Replaces what was inferred with what a pull request or the user says.
    pub fn described<T: Into<Redacted>>(
        mut self,
        title: Option<T>,
        description: Option<T>,
    ) -> Self {
        if let Some(title) = title {
            (self.purpose.title, self.purpose.title_is_stated) = (title.into().trimmed(), true);
        }
        if let Some(description) = description {
            self.purpose.description = description.into().trimmed();
            self.purpose.description_is_stated = true;
        }
        self
    }

    /// Keeps the files that `is_ignored` picks in the list, but lets nothing read them.
    pub fn ignoring(mut self, is_ignored: impl Fn(&str) -> bool) -> Self {
        for file in &mut self.files {
            if is_ignored(&file.path) {
                (file.content, file.claims_to_be_generated) =
                    (Content::Unread(Unread::Ignored), false);
            } else {
                file.drop_old_side_if(&is_ignored);
            }
        }
        self.removed_secrets.retain(|secret| !is_ignored(&secret.path));
        self
    }

    /// Marks the files that checks may read, and no model.
    pub fn withholding(mut self, is_withheld: impl Fn(&str) -> bool) -> Self {
        for file in &mut self.files {
            file.is_withheld = file.diff().is_some() && is_withheld(&file.path);
            if !file.is_withheld {
                file.drop_old_side_if(&is_withheld);
            }
        }
        self
    }
}

impl Purpose {
    /// The message of a single commit, or else the branch's name and a list of the messages.
    fn inferred(branch: Option<&str>, commits: &[Commit]) -> Self {
        let own: Vec<_> = commits.iter().filter(|commit| commit.parents.len() < 2).collect();
        let (title, description) = match own.as_slice() {
            [only] => (only.subject.clone(), only.body.clone()),
            several => {
                let message =
                    |c: &&Commit| format!("- {}\n{}", c.subject, c.body).trim().to_owned();
                let messages: Vec<_> = several.iter().map(message).collect();
                let title = branch.or(several.first().map(|commit| commit.subject.as_str()));
                (title.unwrap_or_default().into(), messages.join("\n").into())
            }
        };
        Self { title, description, ..Self::default() }
    }
}

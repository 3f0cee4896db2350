//! One changed file.

use std::fmt;

use super::{Diff, Role, Text};
use crate::git::{Blob, MAX_FILE_BYTES};

#[derive(Clone, Debug)]
pub struct FileChange {
    /// The path after the change, or before it if the file was deleted.
    pub path: String,
    pub status: Status,
    pub role: Role,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Added,
    Modified,
    Deleted,
    Renamed { from: String },
    Copied { from: String },
}

#[derive(Clone, Debug)]
pub enum Content {
    Lines(Box<Diff>),
    Unread(Unread),
}

/// Why a file has no lines to review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    Renamed,
    Copied,
    ModeOnly,
    LineEndingsOnly,
    Undone,
    Empty,
    Symlink,
    Binary,
    LfsPointer,
    Submodule,
    TooLarge,
    Ignored,
    /// The only reason that makes a review incomplete.
    Missing,
}

/// One side of a changed file, as git or the disk gives it.
pub(super) enum Version {
    Absent,
    File(Blob),
    Symlink,
    Submodule,
}

impl FileChange {
    pub(super) fn new(path: String, status: Status, content: Content) -> Self {
        let role = match &content {
            Content::Lines(diff) if Role::is_marked_generated(&path, diff) => Role::Generated,
            _ => Role::of(&path),
        };
        Self { path, status, role, content }
    }

    pub(super) fn between(path: String, status: Status, old: Version, new: Version) -> Self {
        let content = compare(&status, old, new).map(Box::new);
        Self::new(path, status, content.map_or_else(Content::Unread, Content::Lines))
    }

    pub fn diff(&self) -> Option<&Diff> {
        match &self.content {
            Content::Lines(diff) => Some(diff),
            Content::Unread(_) => None,
        }
    }

    pub fn is_new_and_empty(&self) -> bool {
        self.status == Status::Added && matches!(self.content, Content::Unread(Unread::Empty))
    }

    /// Where the old side's content was. `None` for a new file.
    pub fn old_path(&self) -> Option<&str> {
        match &self.status {
            Status::Added => None,
            Status::Modified | Status::Deleted => Some(&self.path),
            Status::Renamed { from } | Status::Copied { from } => Some(from),
        }
    }

    /// The last part of the path.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// What follows the name's last dot, or nothing.
    pub fn extension(&self) -> &str {
        self.name().rsplit_once('.').map_or("", |(_, extension)| extension)
    }
}

impl Status {
    /// Why a file whose content stayed the same is in the change.
    pub(super) fn without_edits(&self) -> Unread {
        match self {
            Self::Added | Self::Deleted => Unread::Empty,
            Self::Modified => Unread::ModeOnly,
            Self::Renamed { .. } => Unread::Renamed,
            Self::Copied { .. } => Unread::Copied,
        }
    }
}

fn compare(status: &Status, old: Version, new: Version) -> Result<Diff, Unread> {
    let (old, new) = match (old, new) {
        // What replaces a link or a submodule is read as a new file.
        (Version::Symlink | Version::Submodule, new @ Version::File(_)) => {
            (Vec::new(), bytes(new)?)
        }
        (old, new) => {
            let new = bytes(new)?;
            (bytes(old)?, new)
        }
    };
    if old == new {
        return Err(status.without_edits());
    }
    let new_text = Text::decode(&new).ok_or(Unread::Binary)?;
    let old_text = match Text::decode(&old) {
        None if new.is_empty() => return Err(Unread::Binary),
        text => text.unwrap_or_default(),
    };
    reviewable(Diff::between(old_text, new_text))
}

pub(super) fn reviewable(diff: Diff) -> Result<Diff, Unread> {
    let latest = if diff.new.line_count() == 0 { &diff.old } else { &diff.new };
    if latest.line_count() < 8 && latest.raw().starts_with("version https://git-lfs.github.com/") {
        Err(Unread::LfsPointer)
    } else if diff.edits.is_empty() {
        Err(Unread::LineEndingsOnly)
    } else {
        Ok(diff)
    }
}

fn bytes(version: Version) -> Result<Vec<u8>, Unread> {
    match version {
        Version::Absent => Ok(Vec::new()),
        Version::File(Blob::Bytes(bytes)) => Ok(bytes),
        Version::File(Blob::TooLarge) => Err(Unread::TooLarge),
        Version::File(Blob::Missing) => Err(Unread::Missing),
        Version::Symlink => Err(Unread::Symlink),
        Version::Submodule => Err(Unread::Submodule),
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Renamed => "renamed without changes",
            Self::Copied => "copied without changes",
            Self::ModeOnly => "only its mode changed",
            Self::LineEndingsOnly => "only its line endings or encoding changed",
            Self::Undone => "a later patch undoes its edits",
            Self::Empty => "empty file",
            Self::Symlink => "symbolic link",
            Self::Binary => "binary file",
            Self::LfsPointer => "Git LFS pointer",
            Self::Submodule => "submodule",
            Self::TooLarge => return write!(f, "larger than {} MiB", MAX_FILE_BYTES >> 20),
            Self::Ignored => "ignored in .peerage.toml",
            Self::Missing => {
                "its content is missing or unreadable; fetch it, or check its permissions"
            }
        })
    }
}

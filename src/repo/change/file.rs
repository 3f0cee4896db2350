//! One changed file.

use std::hash::{DefaultHasher, Hasher};

use super::limits::{MAX_BYTES, MAX_FILE_LINES, MAX_LINES};
use super::{Diff, Role, Text};
use crate::repo::git::{Blob, MAX_FILE_BYTES};
use crate::repo::path::file_name;
use crate::support::redact::Origin;

#[derive(Clone, Debug)]
pub struct FileChange {
    /// The path after the change, or before it if the file was deleted.
    pub path: String,
    pub status: Status,
    pub role: Role,
    pub content: Content,
    /// It is in the work tree, and was never committed or given to `git add`.
    pub is_untracked: bool,
    /// Whether it is code that nothing but the change itself says a tool wrote.
    pub claims_to_be_generated: bool,
    /// Settings that do not govern the review ignore it, so checks read it and no model does.
    pub is_withheld: bool,
    /// It is binary now, though it is a script, or was code or settings before.
    pub is_binary_code: bool,
    /// `false` if some of its bytes could not be decoded, and stand as U+FFFD in its lines.
    pub is_utf8: bool,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unread {
    #[error("renamed without changes")]
    Renamed,
    #[error("copied without changes")]
    Copied,
    #[error("only its mode changed")]
    ModeOnly,
    #[error("only its line endings or encoding changed")]
    LineEndingsOnly,
    /// Its sides differ at most in bytes that cannot be decoded.
    #[error("it is not UTF-8, and nothing that can be decoded changed")]
    NotUtf8,
    #[error("a later patch undoes its edits")]
    Undone,
    #[error("empty file")]
    Empty,
    #[error("symbolic link")]
    Symlink,
    #[error("binary file")]
    Binary,
    #[error("Git LFS pointer")]
    LfsPointer,
    #[error("submodule")]
    Submodule,
    #[error("larger than {} MiB or {MAX_FILE_LINES} lines", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("ignored in .peerage.toml")]
    Ignored,
    /// It has a git filter, which may be there to keep its text out of the repository.
    #[error("it has a git filter")]
    Filtered,
    /// The change itself gives it a filter, which would be a way to hide any code.
    #[error(
        "this change gives it a git filter, so it is kept back; add the attribute in a change of its own first"
    )]
    NewlyFiltered,
    #[error("its content is missing or unreadable; fetch it, or check its permissions")]
    Missing,
    /// The files before it took all that one change may bring.
    #[error("the change's files pass {} MiB or {MAX_LINES} lines in all; review it in parts", MAX_BYTES >> 20)]
    PastLimit,
}

/// How much text the change has brought into memory so far.
#[derive(Default)]
pub(super) struct SizeLimit {
    bytes: usize,
    lines: usize,
}

impl SizeLimit {
    /// Once one text has not fitted, no later one is read.
    pub fn check(&self) -> Result<(), Unread> {
        (self.bytes <= MAX_BYTES && self.lines <= MAX_LINES).then_some(()).ok_or(Unread::PastLimit)
    }

    pub fn take(&mut self, text: &Text) -> Result<(), Unread> {
        if text.raw().len() as u64 > MAX_FILE_BYTES || text.line_count() > MAX_FILE_LINES {
            return Err(Unread::TooLarge);
        }
        self.bytes += text.raw().len();
        self.lines += text.line_count();
        self.check()
    }
}

/// One side of a changed file, as git or the disk gives it.
pub(super) enum Version {
    Absent,
    /// `text` is `None` for a binary file. `bytes` is a hash, and only tells why nothing changed.
    File {
        text: Option<Box<Text>>,
        bytes: u64,
        is_utf8: bool,
        is_script: bool,
    },
    Unread(Unread),
}

impl Version {
    pub fn of(blob: Blob, size_limit: &mut SizeLimit) -> Self {
        let bytes = match blob {
            Blob::Bytes(bytes) => bytes,
            Blob::TooLarge => return Self::Unread(Unread::TooLarge),
            Blob::Missing => return Self::Unread(Unread::Missing),
        };
        let (text, mut hasher) = (Text::decode(&bytes).map(Box::new), DefaultHasher::new());
        hasher.write(&bytes);
        if let Some(Err(reason)) = text.as_ref().map(|text| size_limit.take(text)) {
            return Self::Unread(reason);
        }
        let is_utf8 = text.is_none() || decodes(&bytes);
        Self::File { text, bytes: hasher.finish(), is_utf8, is_script: bytes.starts_with(b"#!") }
    }

    fn into_parts(self) -> Result<(Option<Text>, u64), Unread> {
        match self {
            Self::Absent => Ok((Some(Text::default()), DefaultHasher::new().finish())),
            Self::File { text, bytes, .. } => Ok((text.map(|text| *text), bytes)),
            Self::Unread(reason) => Err(reason),
        }
    }
}

impl Unread {
    /// Whether the file should have been read, so that the review is incomplete.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Missing | Self::PastLimit | Self::NewlyFiltered)
    }

    /// Whether no look-up may read the file either.
    pub fn is_kept_back(self) -> bool {
        matches!(self, Self::Ignored | Self::Filtered | Self::NewlyFiltered)
    }
}

impl FileChange {
    pub(super) fn new(path: String, status: Status, mut content: Content) -> Self {
        if let Content::Lines(diff) = &mut content {
            let from = status.source().unwrap_or(&path);
            // Both sides show the lines that they share, so a secrets file is one under either name.
            diff.old.place(Origin::of(from).or(&path));
            diff.new.place(Origin::of(&path).or(from));
        }
        let role = Role::of(&path);
        Self {
            path,
            status,
            role,
            content,
            is_untracked: false,
            is_utf8: true,
            claims_to_be_generated: false,
            is_withheld: false,
            is_binary_code: false,
        }
    }

    pub(super) fn between(path: String, status: Status, old: Version, new: Version) -> Self {
        let is_utf8 =
            ![&old, &new].iter().any(|it| matches!(it, Version::File { is_utf8: false, .. }));
        let was_text = matches!(&old, Version::File { text: Some(text), .. } if text.line_count() > 0 && !is_lfs_pointer(text));
        let is_for_code = match Role::of(&path) {
            Role::Test => Role::is_source_name(&path),
            role => matches!(role, Role::Source | Role::Ci | Role::Manifest | Role::Config),
        };
        let is_binary_code = matches!(new, Version::File { text: None, is_script, .. } if is_script || was_text && is_for_code);
        let content = match compare(&status, old, new) {
            Ok(diff) => Content::Lines(diff.into()),
            Err(Unread::LineEndingsOnly) if !is_utf8 => Content::Unread(Unread::NotUtf8),
            Err(reason) => Content::Unread(reason),
        };
        Self { is_utf8, is_binary_code, ..Self::new(path, status, content) }
    }

    /// A file that comes from an ignored path counts as new, so its old text stays unread.
    pub(super) fn drop_old_side_if(&mut self, is_ignored: impl Fn(&str) -> bool) {
        if let Content::Lines(diff) = &mut self.content
            && self.status.source().is_some_and(is_ignored)
        {
            **diff = Diff::between(Text::default(), std::mem::take(&mut diff.new));
        }
    }

    pub fn diff(&self) -> Option<&Diff> {
        match &self.content {
            Content::Lines(diff) => Some(diff),
            Content::Unread(_) => None,
        }
    }

    pub fn is_kept_back(&self) -> bool {
        matches!(self.content, Content::Unread(reason) if reason.is_kept_back())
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
        file_name(&self.path)
    }

    /// What follows the name's last dot, or nothing.
    pub fn extension(&self) -> &str {
        self.name().rsplit_once('.').map_or("", |(_, extension)| extension)
    }
}

impl Status {
    /// What stands for it in a stored digest.
    pub fn key(&self) -> String {
        match self {
            Self::Added => "added".to_owned(),
            Self::Modified => "modified".to_owned(),
            Self::Deleted => "deleted".to_owned(),
            Self::Renamed { from } => format!("renamed {from}"),
            Self::Copied { from } => format!("copied {from}"),
        }
    }

    /// The path that it was renamed or copied from.
    pub(super) fn source(&self) -> Option<&str> {
        match self {
            Self::Renamed { from } | Self::Copied { from } => Some(from),
            _ => None,
        }
    }

    pub(super) fn renamed_from(&self) -> Option<&str> {
        match self {
            Self::Renamed { from } => Some(from),
            _ => None,
        }
    }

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
    let (new, new_bytes) = new.into_parts()?;
    let is_emptied = new.as_ref().is_some_and(|new| new.line_count() == 0);
    let (old, old_bytes) = match old {
        // What replaces a link or a submodule is read as a new file.
        Version::Unread(Unread::Symlink | Unread::Submodule) if *status != Status::Deleted => {
            Version::Absent.into_parts()?
        }
        old => old.into_parts()?,
    };
    match (old, new) {
        (old, new)
            if old_bytes == new_bytes
                && old.as_ref().map(Text::raw) == new.as_ref().map(Text::raw) =>
        {
            Err(status.without_edits())
        }
        (old, Some(new)) if old.is_some() || !is_emptied => {
            reviewable(Diff::between(old.unwrap_or_default(), new))
        }
        _ => Err(Unread::Binary),
    }
}

/// Whether `bytes` are UTF-8, or UTF-16 that says so. No other encoding is guessed.
pub(super) fn decodes(bytes: &[u8]) -> bool {
    !encoding_rs::UTF_8.decode(bytes).2
}

fn is_lfs_pointer(text: &Text) -> bool {
    text.line_count() < 8 && text.raw().starts_with("version https://git-lfs.github.com/")
}

pub(super) fn reviewable(diff: Diff) -> Result<Diff, Unread> {
    let latest = if diff.new.line_count() == 0 { &diff.old } else { &diff.new };
    if is_lfs_pointer(latest) {
        Err(Unread::LfsPointer)
    } else if diff.edits.is_empty() {
        Err(Unread::LineEndingsOnly)
    } else {
        Ok(diff)
    }
}

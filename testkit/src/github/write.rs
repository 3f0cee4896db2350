//! What a client has changed.

/// A thread goes by the id of its first comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Write {
    CommentCreated { pull: u64, id: u64, body: String },
    CommentEdited { id: u64, body: String },
    CommentDeleted { id: u64 },
    Review { pull: u64, commit: String, event: Event, body: String, comments: Vec<Inline> },
    Reply { thread: u64, body: String },
    Reaction { comment: u64, content: String },
    Resolved { thread: u64 },
    BodyEdited { pull: u64, body: String },
    ReviewRequested { pull: u64, reviewer: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Approve,
    RequestChanges,
    Comment,
    /// A draft, which only its author sees.
    Pending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Left => "LEFT",
            Self::Right => "RIGHT",
        }
    }
}

/// A review's comment on a line, or on the range that ends there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inline {
    pub path: String,
    pub side: Side,
    pub start_line: Option<u64>,
    pub line: u64,
    pub body: String,
}

impl Inline {
    /// On one line of the new file.
    pub fn new(path: &str, line: u64, body: &str) -> Self {
        Self { path: path.into(), side: Side::Right, start_line: None, line, body: body.into() }
    }
}

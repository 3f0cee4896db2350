//! What the panel's posts record, apart from its one comment and its findings on lines.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NoteMarker {
    pub write: String,
    #[serde(flatten)]
    pub note: Note,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub enum Note {
    /// The body of the review that put these findings on their lines.
    Review { findings: Vec<String> },
    /// To the comment at the address `to`, which `asker` wrote.
    Answer { to: String, asker: String, ruling: Option<Ruling> },
    /// A reply that stands in for resolving its thread.
    Closing,
}

/// What came of a reply in the thread that `thread` starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ruling {
    pub thread: u64,
    pub decision: Decision,
    pub has_write_access: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Stand,
    Explain,
    Withdraw,
}

//! What a delivery says, in the same words for every forge.

use crate::repo::change::Account;
use crate::repo::git::Oid;

#[derive(Debug, PartialEq, Eq)]
pub struct Event {
    pub repository: String,
    pub number: u32,
    pub what: Occurrence,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Occurrence {
    /// Something that a review reads has changed, on a pull request that is open and no draft.
    Change {
        head: Option<Oid>,
    },
    Comment {
        action: CommentAction,
        id: u64,
        author: Account,
        body: String,
        may_be_reply: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CommentAction {
    #[serde(alias = "create")]
    Created,
    Deleted,
    #[serde(other)]
    Edited,
}

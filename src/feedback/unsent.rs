//! Replies that the forge has no API for. They are reported instead, and count as given from then on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::repo::change::{Capability, Comment, PullRequest, Thread};
use crate::support::redact::Redacted;
use crate::support::state::{Collection, Record, StateError, Store};

/// Those of one pull request, oldest first, by the id of each thread's first comment.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Unsent(BTreeMap<u64, Vec<UnsentReply>>);

#[derive(Clone, Serialize, Deserialize)]
pub struct UnsentReply {
    /// The id of the last comment that it answers.
    pub after: u64,
    pub text: Redacted,
    /// Whether it says that a change will be made.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub promises: bool,
}

impl Record for Unsent {
    const COLLECTION: Collection = Collection::Unsent;
    const VERSION: u32 = 1;
}

impl Unsent {
    pub const NONE: Self = Self(BTreeMap::new());

    pub fn of(pull: &PullRequest, store: &dyn Store) -> Result<Self, StateError> {
        match pull.can(Capability::Reply) {
            true => Ok(Self::default()),
            false => Ok(Self::load(store, &pull.id.to_string())?.unwrap_or_default()),
        }
    }

    /// Each reply comes with whether it promises a change.
    pub fn keep<'a>(
        pull: &PullRequest,
        store: &dyn Store,
        replies: impl IntoIterator<Item = (&'a Thread, Redacted, bool)>,
    ) -> Result<(), StateError> {
        let mut all = Self::of(pull, store)?;
        for (thread, text, promises) in replies {
            let reply = UnsentReply { after: thread.last().id, text, promises };
            all.0.entry(thread.root.id).or_default().push(reply);
        }
        all.save(store, &pull.id.to_string())
    }

    /// The newest, unless the user has answered by hand since.
    pub fn due(
        &self,
        thread: &Thread,
        is_users: impl Fn(&Comment) -> bool,
    ) -> Option<&UnsentReply> {
        let reply = self.0.get(&thread.root.id)?.last()?;
        (!thread.replies.iter().any(|it| it.id > reply.after && is_users(it))).then_some(reply)
    }

    /// The reply that `comment` only repeats.
    pub fn copied_in(&self, thread: &Thread, comment: &Comment) -> Option<&UnsentReply> {
        let mut replies = self.0.get(&thread.root.id).into_iter().flatten();
        replies.rfind(|reply| reply.text.split_whitespace().eq(comment.body.split_whitespace()))
    }
}

#[test]
fn unsent_replies_of_earlier_releases_open() {
    crate::support::state::open_sample::<Unsent>("unsent-replies");
}

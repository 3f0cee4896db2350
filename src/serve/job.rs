//! What the queue holds. It names no address, so a delivery cannot send a token anywhere.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::repo::change::ForgeKind;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pull {
    pub forge: ForgeKind,
    /// `owner/name`, in lower case.
    pub repository: String,
    pub number: u32,
}

/// Why a pull request is to be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    /// It has changed, and was said to have this head.
    Change { head: Option<String> },
    /// Someone has written a command or a reply, and may have no right to an answer.
    Command { login: String, comment: u64 },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub pull: Pull,
    #[serde(rename = "cue")]
    pub trigger: Trigger,
    /// How many changes the pull request had had when this was queued.
    pub changes: i64,
}

impl Pull {
    pub fn new(forge: ForgeKind, repository: &str, number: u32) -> Self {
        Self { forge, repository: repository.to_lowercase(), number }
    }
}

impl fmt::Display for Pull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.repository, self.forge.number_sign(), self.number)
    }
}

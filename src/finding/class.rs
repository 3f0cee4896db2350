//! What a finding asks of the author, and how much it matters.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Ordered worst first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Must,
    Optional,
    Question,
}

impl Class {
    /// This class, or `limit` if that is milder. A question can block, so it is not the mildest.
    pub fn at_most(self, limit: Self) -> Self {
        match (self, limit) {
            (Self::Optional, _) | (_, Self::Optional) => Self::Optional,
            (Self::Question, _) | (_, Self::Question) => Self::Question,
            (Self::Must, Self::Must) => Self::Must,
        }
    }

    /// Whether a review with such a finding requests changes.
    pub fn blocks(self, questions_block: bool) -> bool {
        self == Self::Must || self == Self::Question && questions_block
    }
}

/// How much a finding matters, if it is true. Ordered worst first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    High,
    #[default]
    Medium,
    Low,
}

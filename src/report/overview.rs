//! What a change does, in a model's words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::redact::Redacted;

/// A change of this many files gets a guide to its parts.
pub const FILES_FOR_A_GUIDE: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Overview {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overview: Option<Redacted>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
}

// Its paths are of files or folders, and nothing has checked them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    pub summary: Redacted,
    pub paths: Vec<String>,
}

impl Overview {
    /// With what it leaves open taken from `other`.
    pub fn or(self, other: &Self) -> Self {
        Self {
            overview: self.overview.filter(|it| !it.trim().is_empty()).or(other.overview.clone()),
            parts: if self.parts.is_empty() { other.parts.clone() } else { self.parts },
        }
    }
}

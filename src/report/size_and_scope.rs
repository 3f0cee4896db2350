//! Whether a change is one thing, and small enough to review.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::redact::Redacted;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Discipline {
    /// `None` unless a model judged it: paths alone cannot tell a fix from a feature.
    pub scope: Option<Category>,
    pub size: Option<Size>,
    /// The smaller changes that this one could become, in the order in which to land them.
    pub splits: Vec<Split>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Feature,
    Bugfix,
    Behaviour,
    Refactor,
    Test,
    Config,
    Docs,
    Dependency,
    Mixed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Size {
    /// Additions plus deletions, in every file.
    pub total: usize,
    /// The part of `total` that is in source files, which alone decides the band.
    pub source: usize,
    pub band: Band,
    /// The threshold that the band is named for.
    pub threshold: usize,
    /// Whether it is excused, being mechanical and described as such.
    pub mechanical: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Band {
    Target,
    Acceptable,
    MustSplit,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    pub goal: Redacted,
    pub paths: Vec<String>,
}

impl Category {
    pub fn passes(self) -> bool {
        self != Self::Mixed
    }
}

impl Size {
    pub fn passes(&self) -> bool {
        self.band != Band::MustSplit || self.mechanical
    }
}

impl Discipline {
    pub fn passes(&self) -> bool {
        self.scope.is_none_or(Category::passes) && self.size.as_ref().is_none_or(Size::passes)
    }
}

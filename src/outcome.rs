//! What a run produced, as plain data.

mod discipline;
mod plan;
mod report;

pub use discipline::{Band, Category, Discipline, Scope, Size, Split};
pub use plan::{
    Cause, Correction, Fate, InlineComment, Plan, Posting, ReviewWrite, Signal, ThreadWrite,
    Verdict, Write,
};
pub use report::{Command, Fact, FileOutcome, LensOutcome, Part, Read, Report, Standing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a run asked of a model. Answers from the store cost nothing and are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub requests: u64,
    /// Every token sent, the cached ones among them.
    pub input_tokens: u64,
    /// The part of `input_tokens` that the provider read from its prompt cache.
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// Whether the counts are guessed from the text's length, because the route reports none.
    pub estimated: bool,
}

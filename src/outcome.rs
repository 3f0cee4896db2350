//! What a run produced, as plain data.

mod assessment;
mod discipline;
mod plan;
mod replay;
mod report;
mod resolution;
mod response;

pub use assessment::{Assessment, Classification, Confidence, Evidence, Intent, Source};
pub use discipline::{Band, Category, Discipline, Scope, Size, Split};
pub use plan::{
    Cause, Correction, Fate, InlineComment, Plan, Posting, ReviewWrite, Signal, ThreadWrite,
    Verdict, Write,
};
pub use replay::{Firings, Replay, Replayed};
pub use report::{Command, Fact, FileOutcome, LensOutcome, Part, Read, Report, Standing};
pub use resolution::{Advisory, Readiness, Resolution, Settled, Settlement};
pub use response::{
    Check, CheckResult, Considered, Delivered, Delivery, Disposition, PostingState, ReplyTarget,
    Response, Status,
};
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

/// What a variant is called in JSON, which is what it is called everywhere.
pub fn name_of(variant: &impl Serialize) -> String {
    serde_json::to_value(variant)
        .ok()
        .and_then(|name| Some(name.as_str()?.to_owned()))
        .unwrap_or_default()
}

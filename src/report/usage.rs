//! What a run took of a model, or would take.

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
    /// The cost in millionths of a US dollar, if that of every request is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub microdollars: Option<u64>,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.microdollars = match (self.input_tokens, other.input_tokens) {
            (0, _) => other.microdollars,
            (_, 0) => self.microdollars,
            _ => self.microdollars.zip(other.microdollars).map(|(a, b)| a.saturating_add(b)),
        };
        self.requests = self.requests.saturating_add(other.requests);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.estimated = self.estimated || other.estimated;
    }
}

/// What a run would ask next. Whatever depends on the answers cannot be told beforehand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Estimate {
    pub requests: usize,
    pub input_tokens: usize,
    /// The questions that the store answers, which cost nothing.
    pub stored_answers: usize,
}

/// The size of prompts and answers, estimated from their length. Unlike [`Usage`], it is the same
/// on every route, and whether or not the store had the answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Load {
    pub input_tokens: u64,
    /// The part of `input_tokens` that repeats the start of an earlier call, so that a provider's cache can serve it.
    pub prefix_tokens: u64,
    pub output_tokens: u64,
}

impl std::ops::AddAssign for Load {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.prefix_tokens = self.prefix_tokens.saturating_add(other.prefix_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}

impl std::iter::Sum for Load {
    fn sum<I: Iterator<Item = Self>>(loads: I) -> Self {
        let mut total = Self::default();
        loads.for_each(|load| total += load);
        total
    }
}

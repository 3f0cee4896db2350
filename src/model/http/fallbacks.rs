//! What a server cannot take. Servers publish no list, so a run learns it from their errors, and
//! asks again without.

use std::collections::BTreeSet;

use super::error::{Kind, RequestError};
use super::wire::{Feature, ModelRequest};

/// How errors name each feature. An error about `output_config.effort` is not one about the schema,
/// so the order matters.
const FEATURES: [(Feature, &[&str]); 7] = [
    (Feature::CacheMarks, &["cache_control", "prompt_cache", "cachepoint", "prompt caching"]),
    (Feature::Reasoning, &["reasoning", "think", "effort"]),
    (Feature::Schema, SCHEMA),
    (Feature::Reasoning, &["outputconfig"]),
    (Feature::UsageInStream, &["stream_options", "include_usage"]),
    (Feature::Streaming, &["stream"]),
    (Feature::Responses, &["responses"]),
];
const SCHEMA: &[&str] = &[
    "schema",
    "response_format",
    "text.format",
    "output_config",
    "outputconfig",
    "grammar",
    "structured",
];
const OUTPUT_LIMIT: &[&str] = &[
    "max_tokens",
    "max tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxoutputtokens",
    "output tokens",
    "you requested",
];
/// A limit that is refused even at this size is not what is wrong.
const LOWEST_LIMIT: u64 = 4_000;
/// What the plainest request does without.
const EXTRAS: [Feature; 4] =
    [Feature::CacheMarks, Feature::Reasoning, Feature::UsageInStream, Feature::Streaming];

#[derive(Clone, Default)]
pub struct Fallbacks {
    pub refused: BTreeSet<Feature>,
    pub max_output: Option<u64>,
    /// Whether that limit is only what the model's window leaves beside one prompt.
    pub is_window_short: bool,
}

impl Fallbacks {
    /// With whatever `error` blames given up too. `None` if it blames no part of `request`.
    pub fn after(&self, request: &ModelRequest, error: &RequestError) -> Option<Self> {
        // The model's own name may have "thinking" in it.
        let words = error.detail.split([' ', '"', '\'', '`']).filter(|it| *it != request.model);
        let words = itertools::join(words, " ").to_lowercase().replace("upstream", "");
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let blamed = FEATURES.iter().filter(|(it, phrases)| request.uses(*it) && says(phrases));
        let mut blamed = blamed.map(|(feature, _)| *feature);
        let feature = match error.kind {
            // A local server calls it its own failure when its template or grammar cannot cope.
            Kind::Rejected | Kind::Internal => blamed.next(),
            Kind::NotFound => Some(Feature::Responses).filter(|it| request.uses(*it)),
            // Bedrock forbids a mark where it has no cache, and OpenAI's keys may be for one API.
            Kind::Forbidden | Kind::Unauthorized => {
                blamed.find(|it| matches!(it, Feature::CacheMarks | Feature::Responses))
            }
            _ => None,
        };
        let limit = match error.kind {
            Kind::Rejected | Kind::Overflow => request.output_limit(),
            // OpenRouter wants credit for the longest answer that could come.
            Kind::Unpaid => Some(request.longest_output()),
            _ => None,
        };
        let lower =
            limit.map(|limit| limit / 2).filter(|it| *it >= LOWEST_LIMIT && says(OUTPUT_LIMIT));
        match (feature, lower) {
            (Some(feature), _) => Some(self.without([feature])),
            (None, Some(limit)) => {
                let is_window_short = error.kind == Kind::Overflow;
                Some(Self { max_output: Some(limit), is_window_short, ..self.clone() })
            }
            (None, None) => None,
        }
    }

    /// For a server that rejects a request and does not say why.
    pub fn plainest(&self, request: &ModelRequest) -> Option<Self> {
        let extras = Vec::from_iter(EXTRAS.into_iter().filter(|it| request.uses(*it)));
        (!extras.is_empty()).then(|| self.without(extras))
    }

    /// Keeps for later calls what has let one through.
    pub fn keep(&mut self, proven: &Self) {
        self.refused.extend(&proven.refused);
        if !proven.is_window_short {
            self.max_output = proven.max_output.or(self.max_output);
        }
    }

    fn without(&self, features: impl IntoIterator<Item = Feature>) -> Self {
        Self { refused: self.refused.iter().copied().chain(features).collect(), ..self.clone() }
    }
}

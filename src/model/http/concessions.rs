//! What a server has shown that it cannot take. Servers publish no list, so a run learns it from
//! their errors, and asks again without.

use std::collections::BTreeSet;

use crate::model::setback::{Kind, Setback};
use crate::model::wire::{Feature, Request};

/// How errors name each feature. An error about `output_config.effort` is not one about the schema,
/// so the order matters.
const FEATURES: [(Feature, &[&str]); 5] = [
    (Feature::CacheMarks, &["cache_control", "prompt_cache", "cachepoint", "prompt caching"]),
    (Feature::Reasoning, &["reasoning", "think", "effort"]),
    (
        Feature::Schema,
        &[
            "schema",
            "response_format",
            "text.format",
            "output_config",
            "outputconfig",
            "grammar",
            "structured",
        ],
    ),
    (Feature::UsageInStream, &["stream_options", "include_usage"]),
    (Feature::Streaming, &["to stream", "streaming", "'stream'", "\"stream\""]),
];
const OUTPUT_LIMIT: &[&str] = &[
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxoutputtokens",
    "maximum tokens you requested",
    "in the completion",
    "in the output",
    "output tokens",
];
/// A limit that is refused even at this size is not what is wrong.
const LOWEST_LIMIT: u64 = 2_000;

#[derive(Clone, Default)]
pub struct Concessions {
    pub refused: BTreeSet<Feature>,
    pub max_output: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Concession {
    Without(Feature),
    MaxOutput(u64),
}

impl Concession {
    /// What to give up so that `request` may pass, if `setback` blames any part of it.
    pub fn for_setback(request: &Request, setback: &Setback) -> Option<Self> {
        let lower = request.output_limit().map(|limit| limit / 2).filter(|it| *it >= LOWEST_LIMIT);
        let lower = lower.filter(|_| setback.mentions(OUTPUT_LIMIT)).map(Self::MaxOutput);
        let mut blamed = FEATURES.iter().filter(|(_, words)| setback.mentions(words));
        let without = blamed.find(|(feature, _)| request.uses(*feature));
        let without = without.map(|(feature, _)| Self::Without(*feature));
        match setback.kind {
            Kind::Rejected => lower.or(without),
            Kind::Overflow | Kind::Unpaid => lower,
            // Bedrock forbids a cache mark on a model that has no cache.
            Kind::Forbidden => without.filter(|it| *it == Self::Without(Feature::CacheMarks)),
            // A local server that cannot make a grammar of the schema calls that its own failure.
            Kind::Busy(None) => without.filter(|it| *it == Self::Without(Feature::Schema)),
            _ => None,
        }
    }
}

impl Concessions {
    pub fn add(&mut self, concession: Concession) {
        match concession {
            Concession::Without(feature) => drop(self.refused.insert(feature)),
            Concession::MaxOutput(tokens) => self.max_output = Some(tokens),
        }
    }
}

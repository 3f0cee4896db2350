//! One request, and the same in rig's terms.

use std::collections::BTreeSet;

use rig_core::catalog::{Catalog, ModelSpec};
use rig_core::completion::{self, CompletionRequest, Effort, GenerationOptions, OnUnsupported};
use rig_core::message::{Message, UserContent};
use serde_json::Value;

use super::{Api, cache};
use crate::support::settings::Reasoning;

/// Room for much thought and a long answer. Bedrock takes the whole limit out of a minute's quota
/// in advance, so a model's own maximum is asked for only once this has proved too little.
const USUAL_OUTPUT_TOKENS: u64 = 64_000;

/// A part of a request that some servers refuse, and that a review can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    CacheMarks,
    Reasoning,
    Schema,
    UsageInStream,
    Streaming,
    /// OpenAI's newer API, in whose place Chat Completions will do.
    Responses,
}

#[derive(Clone, Copy)]
pub struct ModelRequest<'a> {
    pub api: Api,
    pub model: &'a str,
    pub blocks: &'a [String],
    /// The blocks at whose end another call's prompt is the same as this one.
    pub cache_marks: &'a [usize],
    pub schema: &'a Value,
    pub reasoning: Reasoning,
    /// The most tokens that may be thought and answered, if anything but the model limits that.
    pub max_output: Option<u64>,
    /// Whether the last try at this question ran out of room.
    pub was_cut_off: bool,
    /// For Ollama, which is told the size of the context.
    pub context_tokens: u64,
    pub refused: &'a BTreeSet<Feature>,
}

/// Has rig parse its list of models while the checks run, so that the first request need not wait.
pub fn preload_catalog() {
    let _ = std::thread::Builder::new().spawn(Catalog::builtin);
}

impl ModelRequest<'_> {
    pub fn uses(&self, feature: Feature) -> bool {
        !self.refused.contains(&feature)
            && match feature {
                Feature::CacheMarks => cache::Style::of(self.api, self.model).is_some(),
                Feature::Reasoning | Feature::Schema => true,
                Feature::UsageInStream => self.api == Api::ChatCompletions,
                // The others ask for a stream in the address, or always give one.
                Feature::Streaming => matches!(
                    self.api,
                    Api::ChatCompletions | Api::OpenRouter | Api::Responses | Api::Messages
                ),
                Feature::Responses => self.api == Api::Responses,
            }
    }

    /// The limit that the request names. Thinking counts toward it.
    pub fn output_limit(&self) -> Option<u64> {
        let is_required = match self.api {
            Api::Messages | Api::VertexMessages => true,
            Api::Converse => self.claude().is_some(),
            _ => false,
        };
        let usual = if self.was_cut_off { 2 * USUAL_OUTPUT_TOKENS } else { USUAL_OUTPUT_TOKENS };
        let limit = match self.max_output {
            // Without one, Ollama lets a model that is stuck in a loop run on.
            _ if self.api == Api::Ollama => {
                self.max_output.unwrap_or(u64::MAX).min(self.context_tokens)
            }
            Some(limit) if is_required => limit.min(usual),
            Some(limit) => limit,
            None => is_required.then_some(usual)?,
        };
        Some(limit.min(self.models_longest_output()))
    }

    /// The most that the reply can cost.
    pub fn longest_output(&self) -> u64 {
        self.output_limit().unwrap_or_else(|| self.models_longest_output())
    }

    fn models_longest_output(&self) -> u64 {
        let known = self.catalog_entry().and_then(|model| model.max_output_tokens);
        known.filter(|tokens| *tokens > 0).map_or(2 * USUAL_OUTPUT_TOKENS, u64::from)
    }

    /// Anthropic's own name for the model, if it is a Claude under any provider's name.
    pub(super) fn claude(&self) -> Option<&str> {
        let name = &self.model[self.model.find("claude-")?..];
        name.split('@').next()?.split("-v1").next()
    }

    /// The name under which rig knows what the model can do.
    pub(super) fn model_for_rig(&self) -> &str {
        match self.api {
            Api::VertexMessages | Api::Converse => self.claude().unwrap_or(self.model),
            _ => self.model,
        }
    }

    fn catalog_entry(&self) -> Option<&'static ModelSpec> {
        let vendor = match self.api {
            Api::Messages | Api::VertexMessages | Api::Converse => "anthropic",
            Api::ChatCompletions | Api::Responses => "openai",
            Api::OpenRouter => "openrouter",
            Api::Gemini => "gcp.gemini",
            Api::Ollama => return None,
        };
        Catalog::builtin().resolve(&format!("{vendor}/{}", self.model_for_rig()))
    }

    pub(super) fn for_rig(&self) -> CompletionRequest {
        // One string is what every compatible server takes, but a mark needs a block to stand on.
        let content = match self.uses(Feature::CacheMarks) {
            true => self.blocks.iter().map(UserContent::text).collect(),
            false => vec![UserContent::text(self.blocks.join("\n\n"))],
        };
        let mut request = CompletionRequest::new(Message::User { content });
        request.max_tokens = self.output_limit();
        if self.uses(Feature::Schema) {
            request.output_schema = self.schema.clone().try_into().ok();
        }
        if self.uses(Feature::Reasoning) {
            // A model that is known not to think is simply not asked to.
            let options = GenerationOptions::new().on_unsupported(OnUnsupported::Ignore);
            request.options = options.reasoning(self.reasoning_for_rig());
        }
        request
    }

    /// Older models take a number of tokens, and no level.
    fn reasoning_for_rig(&self) -> completion::Reasoning {
        let (effort, tokens) = match self.reasoning {
            Reasoning::Low => (Effort::Low, 2_048),
            Reasoning::Medium => (Effort::Medium, 8_192),
            Reasoning::High => (Effort::High, 24_576),
        };
        match self.catalog_entry().map(|model| &model.reasoning) {
            Some(takes) if takes.levels.is_empty() && takes.budget.is_some() => {
                let half = self.output_limit().and_then(|limit| u32::try_from(limit / 2).ok());
                completion::Reasoning::Budget { tokens: tokens.min(half.unwrap_or(u32::MAX)) }
            }
            _ => effort.into(),
        }
    }
}

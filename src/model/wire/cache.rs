//! Marks where a provider is to cache a prompt. rig marks only the end of one, and the start that
//! several conversations share would then be paid for by each.

use serde_json::{Value, json};

use super::{Api, Feature, ModelRequest};
use crate::support::state::digest;

pub enum Style {
    /// Anthropic's `cache_control`, which gateways pass on.
    CacheControl,
    /// OpenAI's, from GPT-5.6 on.
    Breakpoint,
}

impl Style {
    /// `None` where prompts are cached with no mark, or not at all.
    pub fn of(request: &ModelRequest) -> Option<Self> {
        match (request.api, gpt_version(request.model)) {
            (Api::Gemini | Api::Ollama, _) => None,
            (Api::Messages | Api::VertexMessages | Api::Converse | Api::OpenRouter, _) => {
                Some(Self::CacheControl)
            }
            (Api::ChatCompletions | Api::Responses, Some(version)) => {
                (version >= (5, 6)).then_some(Self::Breakpoint)
            }
            (Api::ChatCompletions, None) => request.claude().map(|_| Self::CacheControl),
            // An Azure deployment may have any name. An older model refuses the mark, and then goes without.
            (Api::Responses, None) => Some(Self::Breakpoint),
        }
    }
}

/// `(5, 6)` for `gpt-5.6-sol`, and `(4, 0)` for `gpt-4o`.
fn gpt_version(model: &str) -> Option<(u32, u32)> {
    let (_, rest) = model.split_once("gpt-")?;
    let version = rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
    // Azure spells GPT-3.5 `gpt-35`.
    Some((major.get(..1)?.parse().ok()?, minor.parse().ok()?))
}

pub fn mark(request: &ModelRequest, body: &mut Value) {
    let (field, mark) = match Style::of(request).filter(|_| request.uses(Feature::CacheMarks)) {
        None => return,
        Some(Style::CacheControl) => ("cache_control", json!({ "type": "ephemeral" })),
        Some(Style::Breakpoint) => {
            // Writing to the cache costs more than not, so only what is marked is written.
            body["prompt_cache_options"] = json!({ "mode": "explicit" });
            // Calls with one key go to one machine.
            let start = request.blocks.first().map_or("", String::as_str);
            body["prompt_cache_key"] = digest(&[start]).into();
            ("prompt_cache_breakpoint", json!({ "mode": "explicit" }))
        }
    };
    if let Some(content @ Value::String(_)) = body.pointer_mut("/messages/0/content") {
        *content = json!([{ "type": "text", "text": content.take() }]);
    }
    // rig makes a message of each block, and some chat templates refuse two from the user in a row.
    if let Some(Value::Array(input)) = body.get_mut("input") {
        let content: Value = input.iter_mut().map(|message| message["content"][0].take()).collect();
        *input = vec![json!({ "type": "message", "role": "user", "content": content })];
    }
    let messages = if request.api == Api::Responses { "input" } else { "messages" };
    for index in request.cache_marks {
        if let Some(block) = body.pointer_mut(&format!("/{messages}/0/content/{index}")) {
            block[field] = mark.clone();
        }
    }
}

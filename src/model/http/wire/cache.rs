//! How each API is told where to cache a prompt.

use super::Api;

pub enum Style {
    /// Anthropic's `cache_control`, which gateways pass on.
    CacheControl,
    /// OpenAI's, from GPT-5.6 on.
    Breakpoint,
}

impl Style {
    /// `None` where prompts are cached with no mark, or not at all.
    pub fn of(api: Api, model: &str) -> Option<Self> {
        match (api, gpt_version(model)) {
            (Api::Gemini | Api::Ollama, _) => None,
            (Api::Messages | Api::VertexMessages | Api::Converse | Api::OpenRouter, _) => {
                Some(Self::CacheControl)
            }
            (Api::ChatCompletions | Api::Responses, Some(version)) => {
                (version >= (5, 6)).then_some(Self::Breakpoint)
            }
            (Api::ChatCompletions, None) => model.contains("claude-").then_some(Self::CacheControl),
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

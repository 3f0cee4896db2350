//! The APIs that providers speak.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Anthropic's.
    Messages,
    /// The same, as Vertex serves it.
    VertexMessages,
    ChatCompletions,
    /// Chat Completions, with fields of its own for reasoning and caching.
    OpenRouter,
    Responses,
    Gemini,
    Ollama,
    /// Bedrock's. rig leaves it to the AWS SDK, so we translate from and to Messages.
    Converse,
}

impl Api {
    /// Where a streamed request goes, given the model's address.
    pub fn streaming_url(self, url: &url::Url) -> url::Url {
        let mut url = url.clone();
        if let (Self::ChatCompletions, Some(base)) = (self, url.path().strip_suffix("/responses")) {
            url.set_path(&format!("{base}/chat/completions"));
        }
        if self == Self::Gemini {
            url.set_path(&url.path().replace(":generateContent", ":streamGenerateContent"));
            url.query_pairs_mut().append_pair("alt", "sse");
        }
        url
    }
}

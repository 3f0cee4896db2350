//! What a provider's requests and replies look like. No I/O.
//!
//! rig writes each request and reads each reply. It is never given an address, a key or a socket:
//! its transport is a pair of channels, whose other ends are ours.

mod api;
mod body;
mod cache;
mod converse;
mod reply;
mod request;

use std::sync::{Arc, Mutex};

pub use api::Api;
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, unbounded};
pub use reply::{Decoder, Reply, Stop, Tokens};
pub use request::{Feature, ModelRequest, preload_catalog};
use rig_core::driver::{Exchange, Model, Opened, Opening, Transport};
use rig_core::operation::Completion;
use rig_core::providers::openai::responses_api::wire::Responses;
use rig_core::providers::openai::wire::{Chat, Dialect, OPENAI, OPENROUTER, OpenAIConfig};
use rig_core::providers::{anthropic, gemini, ollama};
use rig_core::streaming::CompletionStream;
use rig_core::wire::{Body, Encoded, Wire, WireFrame};
use serde_json::Value;

use super::error::{Kind, RequestError};
use crate::support::pool::lock;

/// The request's body, and what reads the reply to it.
pub fn encode(request: &ModelRequest) -> Result<(Value, Decoder), RequestError> {
    let (sender, receiver) = unbounded();
    let channels = Channels { body: Arc::default(), frames: Mutex::new(Some(receiver)).into() };
    let model = request.model_for_rig();
    let openai = |mut dialect: Dialect| {
        // Some compatible servers end a stream with no word on why.
        dialect.quirks.done_without_finish_reason = true;
        OpenAIConfig::with_key(&dialect, "")
    };
    let reply = match request.api {
        Api::Messages | Api::VertexMessages | Api::Converse => {
            let messages = anthropic::Messages {
                provider: anthropic::AnthropicConfig::new(""),
                model: model.to_owned(),
                // Converse needs no limit, but rig insists on one.
                default_max_tokens: Some(u32::MAX.into()),
                prompt_caching: false,
                static_prefix_cache_ttl: None,
                strict_tools: false,
                tool_input_streaming: Default::default(),
            };
            channels.open(messages, request)
        }
        Api::ChatCompletions => channels.open(Chat::new(openai(OPENAI), model), request),
        Api::OpenRouter => channels.open(Chat::new(openai(OPENROUTER), model), request),
        Api::Responses => channels.open(Responses::new(openai(OPENAI), model), request),
        Api::Gemini => {
            let config = gemini::GeminiConfig::new("");
            channels.open(gemini::completion::GenerateContent::new(config, model), request)
        }
        Api::Ollama => channels.open(ollama::Chat::new(Default::default(), model), request),
    }?;
    let body = lock(&channels.body).take();
    Ok((body::adjust(request, body), Decoder::new(request.api, sender, reply)))
}

#[derive(Clone)]
struct Channels {
    /// What rig has written.
    body: Arc<Mutex<Value>>,
    /// What it is to read.
    frames: Arc<Mutex<Option<UnboundedReceiver<WireFrame>>>>,
}

impl Channels {
    fn open<W>(&self, wire: W, request: &ModelRequest) -> Result<CompletionStream, RequestError>
    where
        W: Wire<Op = Completion, Payload = Encoded, Frame = WireFrame>,
    {
        let reply = Model::new(wire, self.clone()).stream(request.for_rig());
        reply.map_err(|error| RequestError::new(Kind::Rejected, error))
    }
}

impl<W: Wire<Payload = Encoded, Frame = WireFrame>> Transport<W> for Channels {
    fn send(&self, encoded: Encoded, _: Exchange) -> Opening<WireFrame> {
        if let Body::Bytes(bytes) = encoded.request.body() {
            *lock(&self.body) = serde_json::from_slice(bytes).unwrap_or_default();
        }
        let frames = futures::stream::iter(lock(&self.frames).take()).flatten();
        Opening::ready(Opened::new(frames.map(Ok)))
    }
}

//! Adds a reply up from its frames, and tells how it ended.

use futures::channel::mpsc::UnboundedSender;
use futures::{FutureExt, StreamExt};
use rig_core::completion::{CompletionResponse, FinishReason};
use rig_core::error::ProviderError;
use rig_core::streaming::{CompletionStream, Item, StreamEvent};
use rig_core::wire::WireFrame;
use serde_json::Value;

use super::{Api, converse};
use crate::model::http::error::{Kind, RequestError};
use crate::support::settings::Price;

const WINDOW_EXCEEDED: &str = "model_context_window_exceeded";

pub struct Reply {
    pub text: String,
    pub stop: Stop,
    /// `None` if the server gave no counts.
    pub tokens: Option<Tokens>,
    /// In US dollars, if the server named it.
    pub cost: Option<f64>,
}

#[derive(Clone, Copy, Default)]
pub struct Tokens {
    /// All of the prompt, with what was read from the cache and written to it.
    pub input: u64,
    pub cache_read: u64,
    pub cache_written: u64,
    pub output: u64,
}

impl Tokens {
    /// In US dollars. Anthropic and OpenAI charge a quarter more for what they write to their cache.
    pub fn cost(self, price: Price) -> f64 {
        let Self { input, cache_read, cache_written, output } = self;
        let fresh = input.saturating_sub(cache_read) as f64 + cache_written as f64 / 4.0;
        (fresh * price.input + cache_read as f64 * price.cached + output as f64 * price.output)
            / 1e6
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Stop {
    Finished,
    CutOff,
    Overflow,
    /// With the provider's category or reason.
    Refused(String),
    /// For a reason that another try may not meet.
    Broken(String),
}

pub struct Decoder {
    api: Api,
    frames: UnboundedSender<WireFrame>,
    reply: CompletionStream,
    converse: converse::Events,
    /// The latest frame that meant nothing to rig. It may be an error in a form of the server's own.
    unknown: Option<Value>,
    /// Of text and thought, so far.
    pub bytes: usize,
    pub has_ended: bool,
}

impl Decoder {
    pub(super) fn new(
        api: Api,
        frames: UnboundedSender<WireFrame>,
        reply: CompletionStream,
    ) -> Self {
        let converse = converse::Events::default();
        Self { api, frames, reply, converse, unknown: None, bytes: 0, has_ended: false }
    }

    pub fn push(&mut self, frame: String) {
        let frame = match self.api {
            Api::Converse => self.converse.translate(&frame),
            _ => Some(frame),
        };
        // The other end is gone only when the reply has ended.
        let _ = frame.map(|frame| self.frames.unbounded_send(WireFrame::Text(frame)));
        while !self.has_ended
            && let Some(item) = self.reply.next().now_or_never()
        {
            match item {
                Some(Ok(Item::Event(
                    StreamEvent::Text { text, .. } | StreamEvent::Reasoning { text, .. },
                ))) => self.bytes += text.len(),
                Some(Ok(Item::Event(_))) => {}
                Some(Ok(Item::Unknown(frame))) => {
                    self.has_ended = is_error(frame.value());
                    self.unknown = Some(frame.value().clone());
                }
                Some(Err(_)) | None => self.has_ended = true,
            }
        }
    }

    pub fn finish(self) -> Result<Reply, RequestError> {
        if let Some(error) = self.unknown.as_ref().filter(|frame| is_error(frame)) {
            return Err(RequestError::in_stream(&error.to_string()));
        }
        drop(self.frames);
        match self.reply.finish().now_or_never().unwrap_or(Err(ProviderError::Truncated)) {
            // OpenRouter's errors come in what is otherwise an ordinary chunk.
            Ok(response) if response.raw["error"].is_object() => {
                Err(RequestError::in_stream(&response.raw.to_string()))
            }
            Ok(response) => Ok(Reply::of(&response)),
            Err(error) => Err(match (error.provider_response(), self.unknown) {
                (Some(reply), _) if reply.refusal => RequestError::new(Kind::Refused, &reply.body),
                (Some(reply), _) => RequestError::in_stream(&reply.body),
                (None, Some(frame)) if self.bytes == 0 => {
                    RequestError::in_stream(&frame.to_string())
                }
                _ if matches!(error, ProviderError::Truncated) => {
                    RequestError::new(Kind::Busy(None), "the reply broke off")
                }
                _ => RequestError::new(
                    Kind::Busy(None),
                    format!("the reply cannot be read: {error}"),
                ),
            }),
        }
    }
}

fn is_error(frame: &Value) -> bool {
    frame["object"] == "error" || frame["type"] == "error" || !frame["error"].is_null()
}

impl Reply {
    fn of(response: &CompletionResponse) -> Self {
        let (mut text, usage) = (response.text(), response.usage);
        // Under a schema, some servers take the whole answer for thought. A draft amid prose is none.
        if text.trim().is_empty()
            && (response.raw["choices"][0]["finish_reason"] == "stop"
                || response.raw["done_reason"] == "stop")
            && serde_json::from_str::<Value>(&response.reasoning()).is_ok_and(|it| it.is_object())
        {
            text = response.reasoning();
        }
        let tokens = usage.input_tokens.filter(|tokens| *tokens > 0).map(|input| Tokens {
            input,
            cache_read: usage.cached_input_tokens.unwrap_or(0),
            cache_written: usage.cache_creation_input_tokens.unwrap_or(0),
            output: usage.output_tokens.unwrap_or(0),
        });
        // Not rig's own figure, which falls back on list prices that may not be the user's.
        let cost = response.raw["usage"]["cost"].as_f64();
        Self { text, stop: Stop::of(response), tokens, cost }
    }
}

impl Stop {
    fn of(response: &CompletionResponse) -> Self {
        let said = |places: &[&str]| {
            let texts = places.iter().filter_map(|place| response.raw.pointer(place)?.as_str());
            texts.map(str::to_owned).find(|text| !text.is_empty())
        };
        let parts = response.raw["output"].as_array().into_iter().flatten();
        let refusal = parts.filter_map(|item| item["content"][0]["refusal"].as_str()).next();
        if let Some(words) = refusal.map(str::to_owned).or(said(&["/choices/0/message/refusal"])) {
            return Self::Refused(words);
        }
        let reason =
            said(&["/stop_details/category", "/stop_reason", "/candidates/0/finishReason"]);
        match response.finish_reason() {
            // rig takes this one for a cut.
            _ if reason.as_deref() == Some(WINDOW_EXCEEDED) => Self::Overflow,
            Some(FinishReason::Length) => Self::CutOff,
            Some(FinishReason::ContentFilter) => {
                Self::Refused(reason.unwrap_or("content_filter".into()))
            }
            Some(FinishReason::Other(reason)) => match reason.to_lowercase().as_str() {
                "stop" | "eos_token" | "complete" | "completed" => Self::Finished,
                "continuation" | "max_tokens" => Self::CutOff,
                WINDOW_EXCEEDED => Self::Overflow,
                "guardrail_intervened"
                | "content_filtered"
                | "refusal"
                | "safety"
                | "sensitive"
                | "escalation" => Self::Refused(reason),
                _ => Self::Broken(reason),
            },
            _ => Self::Finished,
        }
    }
}

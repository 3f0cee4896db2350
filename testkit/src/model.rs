//! A model server that answers from a closure, on all four wires.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::http::{Request, Response, Server};

pub struct ScriptedModel {
    server: Server,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl ScriptedModel {
    pub fn start(script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let calls = Arc::<Mutex<Vec<Call>>>::default();
        let log = calls.clone();
        let server = Server::start(move |request| {
            let Some(wire) = Wire::at(&request.path) else {
                return Response::json(404, &error("no such endpoint"));
            };
            let call = {
                let mut log = log.lock().unwrap();
                let call = wire.call(request, log.len());
                log.push(call.clone());
                call
            };
            match script(&call) {
                Reply::Said(text, stop) => Response::json(200, &wire.body(&call, &text, stop)),
                Reply::Http(response) => response,
            }
        });
        Self { server, calls }
    }

    /// What to pass as `--model-url`.
    pub fn url(&self) -> String {
        format!("{}/v1", self.server.url())
    }

    /// Every call so far, in order of arrival.
    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    /// How many calls came before it.
    pub index: usize,
    /// All of its blocks.
    pub prompt: String,
    /// From the wire's structured-output field, or null.
    pub schema: Value,
    pub model: String,
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

impl Call {
    /// The answer that finds nothing.
    pub fn empty(&self) -> Value {
        emptiest(&self.schema)
    }
}

/// The emptiest value that fits a schema: nulls, empty lists and strings, zero, false.
pub fn emptiest(schema: &Value) -> Value {
    if let Some(options) = schema["anyOf"].as_array() {
        return options.iter().map(emptiest).min_by_key(|value| !value.is_null()).unwrap();
    }
    if let Some(first) = schema["enum"].get(0) {
        return first.clone();
    }
    match schema["type"].as_str() {
        Some("object") => {
            let fields = schema["properties"].as_object().into_iter().flatten();
            fields.map(|(name, field)| (name.clone(), emptiest(field))).collect()
        }
        Some("array") => json!([]),
        Some("string") => json!(""),
        Some("integer" | "number") => json!(0),
        Some("boolean") => json!(false),
        _ => Value::Null,
    }
}

#[derive(Clone, Debug)]
pub enum Reply {
    Said(String, Stop),
    /// Anything else that a server can do.
    Http(Response),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Finished,
    CutOff,
    Refused,
}

impl Reply {
    pub fn json(answer: Value) -> Self {
        Self::text(answer.to_string())
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::Said(text.into(), Stop::Finished)
    }

    /// Text that ran into the limit on output.
    pub fn cut_off(text: impl Into<String>) -> Self {
        Self::Said(text.into(), Stop::CutOff)
    }

    pub fn refusal() -> Self {
        Self::Said(String::new(), Stop::Refused)
    }

    pub fn overflow() -> Self {
        Self::status(400, "the request exceeds the available context size")
    }

    pub fn status(status: u16, message: &str) -> Self {
        Self::Http(Response::json(status, &error(message)))
    }

    /// An error with a `retry-after` header. With `"0"`, retries take no time.
    pub fn busy(status: u16, retry_after: &str) -> Self {
        Self::Http(Response::json(status, &error("busy")).header("retry-after", retry_after))
    }
}

fn error(message: &str) -> Value {
    json!({ "error": { "message": message } })
}

#[derive(Clone, Copy)]
enum Wire {
    Anthropic,
    Gemini,
    Ollama,
    OpenAi,
}

impl Wire {
    fn at(path: &str) -> Option<Self> {
        match path {
            "/v1/messages" => Some(Self::Anthropic),
            "/api/chat" => Some(Self::Ollama),
            "/v1/chat/completions" => Some(Self::OpenAi),
            _ => path.ends_with(":generateContent").then_some(Self::Gemini),
        }
    }

    fn call(self, request: &Request, index: usize) -> Call {
        let body = request.json();
        let message = &body["messages"][0]["content"];
        let (content, schema) = match self {
            Self::Anthropic => (message, &body["output_config"]["format"]["schema"]),
            Self::Gemini => {
                (&body["contents"][0]["parts"], &body["generationConfig"]["responseJsonSchema"])
            }
            Self::Ollama => (message, &body["format"]),
            Self::OpenAi => (message, &body["response_format"]["json_schema"]["schema"]),
        };
        let parts = content.as_array().into_iter().flatten().map(|part| &part["text"]);
        let blocks: Vec<_> = parts.chain([content]).filter_map(Value::as_str).collect();
        let model = body["model"].as_str().or_else(|| request.path.rsplit(['/', ':']).nth(1));
        Call {
            index,
            prompt: blocks.join("\n\n"),
            schema: schema.clone(),
            model: model.unwrap_or_default().to_owned(),
            path: request.path.clone(),
            headers: request.headers.clone(),
            body,
        }
    }

    /// A token is four bytes here.
    fn body(self, call: &Call, text: &str, stop: Stop) -> Value {
        let (input, output) = (call.prompt.len().div_ceil(4), text.len().div_ceil(4));
        let reason = |words: [&'static str; 3]| words[stop as usize];
        let message = json!({ "role": "assistant", "content": text });
        match self {
            Self::Anthropic => json!({
                "content": [{ "type": "text", "text": text }],
                "stop_reason": reason(["end_turn", "max_tokens", "refusal"]),
                "usage": { "input_tokens": input, "output_tokens": output },
            }),
            Self::Gemini => json!({
                "candidates": [{
                    "content": { "role": "model", "parts": [{ "text": text }] },
                    "finishReason": reason(["STOP", "MAX_TOKENS", "SAFETY"]),
                }],
                "usageMetadata": { "promptTokenCount": input, "candidatesTokenCount": output },
            }),
            Self::Ollama => json!({
                "message": message,
                "done": true,
                "done_reason": reason(["stop", "length", "stop"]),
                "prompt_eval_count": input,
                "eval_count": output,
            }),
            Self::OpenAi => json!({
                "choices": [{
                    "message": message,
                    "finish_reason": reason(["stop", "length", "content_filter"]),
                }],
                "usage": { "prompt_tokens": input, "completion_tokens": output },
            }),
        }
    }
}

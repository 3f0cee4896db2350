//! Bedrock's Converse API, translated from and to Anthropic's Messages.

use serde_json::{Value, json};

use super::ModelRequest;

pub fn request(request: &ModelRequest, messages: &Value) -> Value {
    let blocks = messages["messages"][0]["content"].as_array().into_iter().flatten();
    let content = blocks.flat_map(|block| {
        let mark =
            block.get("cache_control").map(|_| json!({ "cachePoint": { "type": "default" } }));
        [json!({ "text": block["text"] })].into_iter().chain(mark)
    });
    let mut body =
        json!({ "messages": [{ "role": "user", "content": content.collect::<Value>() }] });
    if let Some(limit) = request.output_limit() {
        body["inferenceConfig"]["maxTokens"] = limit.into();
    }
    if let Some(schema) = messages.pointer("/output_config/format/schema") {
        let structure = json!({ "jsonSchema": { "name": "answer", "schema": schema.to_string() } });
        body["outputConfig"]["textFormat"] =
            json!({ "type": "json_schema", "structure": structure });
    }
    // Each maker has its own fields for reasoning, and these are Anthropic's.
    if request.claude().is_some() {
        if let Some(effort) = messages.pointer("/output_config/effort") {
            body["outputConfig"]["effort"] = effort.clone();
        }
        if let Some(thinking) = messages.get("thinking") {
            body["additionalModelRequestFields"]["thinking"] = thinking.clone();
        }
    }
    body
}

/// Translates a stream. Converse gives the usage after the reason for stopping, and Messages both at once.
#[derive(Default)]
pub struct Events {
    stop_reason: Value,
}

impl Events {
    /// `frame` is an object with one field, which has the event's name.
    pub fn translate(&mut self, frame: &str) -> Option<String> {
        let frame: Value = serde_json::from_str(frame).ok()?;
        let (name, event) = frame.as_object()?.iter().next()?;
        let delta = |index: u8, delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
        let translated = match name.as_str() {
            "contentBlockDelta" => match event["delta"].get("text") {
                Some(text) => delta(1, json!({ "type": "text_delta", "text": text })),
                None => {
                    let text = event["delta"]["reasoningContent"].get("text")?;
                    delta(0, json!({ "type": "thinking_delta", "thinking": text }))
                }
            },
            "messageStop" => {
                self.stop_reason = event["stopReason"].clone();
                return None;
            }
            "metadata" => {
                let usage = &event["usage"];
                let usage = json!({
                    "input_tokens": usage["inputTokens"],
                    "cache_read_input_tokens": usage["cacheReadInputTokens"],
                    "cache_creation_input_tokens": usage["cacheWriteInputTokens"],
                    "output_tokens": usage["outputTokens"],
                });
                json!({ "type": "message_delta", "delta": { "stop_reason": self.stop_reason }, "usage": usage })
            }
            _ if name.ends_with("Exception") => {
                let code = if name == "validationException" { 400 } else { 503 };
                let message = format!("{name}: {}", event["message"].as_str().unwrap_or_default());
                json!({ "type": "error", "error": { "code": code, "message": message } })
            }
            _ => return None,
        };
        Some(translated.to_string())
    }
}

//! The providers' APIs as their documentation describes them: where a request has its prompt and its
//! schema, and the events of a reply. `.ci/providers` holds both to the providers' own types.

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use serde_json::{Value, json};

use super::{Call, Stop};
use crate::http::Response;

/// Every streamed reply starts by thinking this. It would be a valid answer to most schemas.
const THOUGHT: &str = r#"At first sight: {"notes": [], "findings": []}"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Messages,
    ChatCompletions,
    Responses,
    Gemini,
    Ollama,
    Converse,
}

impl Api {
    pub(super) fn at(path: &str) -> Option<Self> {
        let endings = [
            ("/v1/messages", Self::Messages),
            (":streamRawPredict", Self::Messages),
            ("/chat/completions", Self::ChatCompletions),
            ("/v1/responses", Self::Responses),
            (":streamGenerateContent", Self::Gemini),
            ("/api/chat", Self::Ollama),
            ("/converse-stream", Self::Converse),
        ];
        endings.into_iter().find(|(end, _)| path.ends_with(end)).map(|(_, api)| api)
    }

    pub(super) fn prompt(self, body: &Value) -> String {
        let (messages, content) = match self {
            Self::Gemini => ("contents", "parts"),
            Self::Responses => ("input", "content"),
            _ => ("messages", "content"),
        };
        let messages = body[messages].as_array().into_iter().flatten();
        let blocks = messages.flat_map(|message| {
            let parts = message[content].as_array().into_iter().flatten();
            parts.map(|part| &part["text"]).chain([&message[content]])
        });
        blocks.filter_map(Value::as_str).collect::<Vec<_>>().join("\n\n")
    }

    pub(super) fn schema(self, body: &Value) -> Value {
        let place = match self {
            Self::Messages => "/output_config/format/schema",
            Self::ChatCompletions => "/response_format/json_schema/schema",
            Self::Responses => "/text/format/schema",
            Self::Gemini => "/generationConfig/responseJsonSchema",
            Self::Ollama => "/format",
            Self::Converse => "/outputConfig/textFormat/structure/jsonSchema/schema",
        };
        match body.pointer(place) {
            Some(Value::String(text)) => serde_json::from_str(text).unwrap(),
            schema => schema.cloned().unwrap_or_default(),
        }
    }

    /// A token is four bytes here.
    pub(super) fn events(self, call: &Call, text: &str, stop: Stop) -> Vec<Value> {
        let (start, end) = text.split_at(text.floor_char_boundary(text.len() / 2));
        let (input, output) = (call.prompt.len().div_ceil(4), text.len().div_ceil(4));
        let said = Said { model: &call.model, pieces: [start, end], stop, input, output };
        match self {
            Self::Messages => said.messages(),
            Self::ChatCompletions => said.chat_completions(&call.body),
            Self::Responses => said.responses(),
            Self::Gemini => said.gemini(),
            Self::Ollama => said.ollama(),
            Self::Converse => said.converse(),
        }
    }

    /// A successful reply that is made of these events.
    pub fn stream(self, events: &[Value]) -> Response {
        let content_type = match self {
            Self::Ollama => "application/x-ndjson",
            Self::Converse => "application/vnd.amazon.eventstream",
            _ => "text/event-stream",
        };
        let mut body: Vec<u8> = events.iter().flat_map(|event| self.frame(event)).collect();
        if self == Self::ChatCompletions {
            body.extend(b"data: [DONE]\n\n");
        }
        Response::Whole { status: 200, headers: Vec::new(), body }
            .header("content-type", content_type)
    }

    fn frame(self, event: &Value) -> Vec<u8> {
        match self {
            Self::Messages | Self::Responses => {
                format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()).into()
            }
            Self::ChatCompletions => format!("data: {event}\n\n").into(),
            Self::Gemini => format!("data: {event}\r\n\r\n").into(),
            Self::Ollama => format!("{event}\n").into(),
            Self::Converse => {
                let (name, payload) = event.as_object().unwrap().iter().next().unwrap();
                let kind = if name.ends_with("Exception") { "exception" } else { "event" };
                let header = |name: String, value: &str| {
                    Header::new(name, HeaderValue::String(value.to_owned().into()))
                };
                let message = Message::new(payload.to_string())
                    .add_header(header(":message-type".into(), kind))
                    .add_header(header(format!(":{kind}-type"), name));
                let mut frame = Vec::new();
                write_message_to(&message, &mut frame).unwrap();
                frame
            }
        }
    }
}

struct Said<'a> {
    model: &'a str,
    pieces: [&'a str; 2],
    stop: Stop,
    input: usize,
    output: usize,
}

impl Said<'_> {
    fn reason(&self, finished_cut_or_refused: [&'static str; 3]) -> &'static str {
        finished_cut_or_refused[self.stop as usize]
    }

    fn messages(&self) -> Vec<Value> {
        let start = |index, block| json!({ "type": "content_block_start", "index": index, "content_block": block });
        let delta =
            |index, delta| json!({ "type": "content_block_delta", "index": index, "delta": delta });
        let end = |index| json!({ "type": "content_block_stop", "index": index });
        let text = |text| delta(1, json!({ "type": "text_delta", "text": text }));
        let refusal = json!({ "type": "refusal", "category": "cyber", "explanation": null });
        vec![
            json!({ "type": "message_start", "message": {
                "id": "msg_1", "type": "message", "role": "assistant", "model": self.model, "content": [],
                "usage": { "input_tokens": self.input, "output_tokens": 1 },
            }}),
            start(0, json!({ "type": "thinking", "thinking": "", "signature": "" })),
            json!({ "type": "ping" }),
            delta(0, json!({ "type": "thinking_delta", "thinking": THOUGHT })),
            delta(0, json!({ "type": "signature_delta", "signature": "c2lnbmVk" })),
            end(0),
            start(1, json!({ "type": "text", "text": "" })),
            text(self.pieces[0]),
            text(self.pieces[1]),
            end(1),
            json!({ "type": "message_delta", "usage": { "output_tokens": self.output }, "delta": {
                "stop_reason": self.reason(["end_turn", "max_tokens", "refusal"]),
                "stop_details": (self.stop == Stop::Refused).then_some(refusal),
            }}),
            json!({ "type": "message_stop" }),
        ]
    }

    /// One whole completion, unless the request asks for a stream.
    fn chat_completions(&self, request: &Value) -> Vec<Value> {
        let reason = self.reason(["stop", "length", "content_filter"]);
        let usage = json!({
            "prompt_tokens": self.input, "completion_tokens": self.output, "total_tokens": self.input + self.output,
        });
        let of = |object, choices, usage| json!({ "id": "chatcmpl-1", "object": object, "created": 1, "model": self.model, "choices": choices, "usage": usage });
        if request["stream"] != true {
            let message = json!({ "role": "assistant", "content": self.pieces.concat() });
            let choices = json!([{ "index": 0, "message": message, "finish_reason": reason }]);
            return vec![of("chat.completion", choices, usage)];
        }
        let chunk = |delta, reason: Option<&str>| {
            let choices = json!([{ "index": 0, "delta": delta, "finish_reason": reason }]);
            of("chat.completion.chunk", choices, Value::Null)
        };
        let mut events = vec![
            chunk(json!({ "role": "assistant", "content": "" }), None),
            chunk(json!({ "content": self.pieces[0] }), None),
            chunk(json!({ "content": self.pieces[1] }), None),
            chunk(json!({}), Some(reason)),
        ];
        // OpenRouter, known by its own field for reasoning, counts unasked.
        if request["stream_options"]["include_usage"] == true || request["reasoning"].is_object() {
            events.push(of("chat.completion.chunk", json!([]), usage));
        }
        events
    }

    fn responses(&self) -> Vec<Value> {
        let text = self.pieces.concat();
        let part = |text: &str| json!({ "type": "output_text", "text": text, "annotations": [] });
        let message = |status, content| json!({ "id": "msg_1", "type": "message", "role": "assistant", "status": status, "content": content });
        let response = |status, output| {
            json!({
                "id": "resp_1", "object": "response", "created_at": 1, "model": self.model, "status": status,
                "output": output, "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
            })
        };
        let within = |kind, field: &str, value| json!({ "type": kind, "item_id": "msg_1", "output_index": 0, "content_index": 0, field: value });
        let delta = |text| {
            let mut event = within("response.output_text.delta", "delta", json!(text));
            event["logprobs"] = json!([]);
            event
        };
        let status = self.reason(["completed", "incomplete", "incomplete"]);
        let done = message(status, json!([part(&text)]));
        let mut ended = response(status, json!([done]));
        ended["usage"] = json!({
            "input_tokens": self.input, "input_tokens_details": { "cached_tokens": 0, "cache_write_tokens": 0 },
            "output_tokens": self.output, "output_tokens_details": { "reasoning_tokens": 0 },
            "total_tokens": self.input + self.output,
        });
        if self.stop != Stop::Finished {
            ended["incomplete_details"]["reason"] =
                self.reason(["", "max_output_tokens", "content_filter"]).into();
        }
        let mut events = vec![
            json!({ "type": "response.created", "response": response("in_progress", json!([])) }),
            json!({ "type": "response.output_item.added", "output_index": 0, "item": message("in_progress", json!([])) }),
            within("response.content_part.added", "part", part("")),
            delta(self.pieces[0]),
            delta(self.pieces[1]),
            within("response.content_part.done", "part", part(&text)),
            json!({ "type": "response.output_item.done", "output_index": 0, "item": done }),
            json!({ "type": format!("response.{status}"), "response": ended }),
        ];
        events
            .iter_mut()
            .enumerate()
            .for_each(|(number, event)| event["sequence_number"] = number.into());
        events
    }

    fn gemini(&self) -> Vec<Value> {
        let chunk =
            |part| json!({ "candidates": [{ "content": { "role": "model", "parts": [part] } }] });
        let mut last = chunk(json!({ "text": self.pieces[1] }));
        last["candidates"][0]["finishReason"] =
            self.reason(["STOP", "MAX_TOKENS", "SAFETY"]).into();
        last["usageMetadata"] =
            json!({ "promptTokenCount": self.input, "candidatesTokenCount": self.output });
        vec![
            chunk(json!({ "text": THOUGHT, "thought": true })),
            chunk(json!({ "text": self.pieces[0] })),
            last,
        ]
    }

    fn ollama(&self) -> Vec<Value> {
        let line = |content: &str| json!({ "model": self.model, "message": { "role": "assistant", "content": content }, "done": false });
        let (mut first, mut last) = (line(""), line(""));
        first["message"]["thinking"] = THOUGHT.into();
        (last["done"], last["done_reason"]) =
            (true.into(), self.reason(["stop", "length", "stop"]).into());
        (last["prompt_eval_count"], last["eval_count"]) = (self.input.into(), self.output.into());
        vec![first, line(self.pieces[0]), line(self.pieces[1]), last]
    }

    fn converse(&self) -> Vec<Value> {
        let delta = |index, delta| json!({ "contentBlockDelta": { "contentBlockIndex": index, "delta": delta } });
        let end = |index| json!({ "contentBlockStop": { "contentBlockIndex": index } });
        let usage = json!({
            "inputTokens": self.input, "outputTokens": self.output, "totalTokens": self.input + self.output,
        });
        vec![
            json!({ "messageStart": { "role": "assistant" } }),
            delta(0, json!({ "reasoningContent": { "text": THOUGHT } })),
            delta(0, json!({ "reasoningContent": { "signature": "c2lnbmVk" } })),
            end(0),
            delta(1, json!({ "text": self.pieces[0] })),
            delta(1, json!({ "text": self.pieces[1] })),
            end(1),
            json!({ "messageStop": { "stopReason": self.reason(["end_turn", "max_tokens", "content_filtered"]) } }),
            json!({ "metadata": { "usage": usage, "metrics": { "latencyMs": 1 } } }),
        ]
    }
}

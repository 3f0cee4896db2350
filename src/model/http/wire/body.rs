//! What has to be changed in the body that rig makes of a request.

use serde_json::{Value, json};

use super::cache::Style;
use super::{Api, Feature, ModelRequest, converse};
use crate::support::state::digest;

pub fn adjust(request: &ModelRequest, mut body: Value) -> Value {
    mark_cache(request, &mut body);
    // This is for requests that send earlier thinking back, and needs a beta header.
    remove(&mut body, "/thinking", "block_binding");
    match request.api {
        Api::Messages => {}
        Api::VertexMessages => {
            remove(&mut body, "", "model");
            body["anthropic_version"] = "vertex-2023-10-16".into();
        }
        Api::Converse => return converse::request(request, &body),
        Api::ChatCompletions | Api::OpenRouter => {
            // A gateway may have given a reasoning model any name, and those refuse the older field.
            if let Some(limit) = remove(&mut body, "", "max_tokens") {
                body["max_completion_tokens"] = limit;
            }
        }
        Api::Responses => {
            remove(&mut body, "", "include");
            // OpenAI would otherwise keep the code for a month.
            body["store"] = false.into();
        }
        Api::Gemini => {
            body.as_object_mut().into_iter().for_each(|it| it.retain(|_, v| !v.is_null()));
            // Without summaries of its thoughts, a model that thinks is silent.
            if let Some(thinking) = body.pointer_mut("/generationConfig/thinkingConfig") {
                thinking["includeThoughts"] = true.into();
            }
        }
        Api::Ollama => {
            (body["truncate"], body["shift"]) = (json!(false), json!(false));
            body["options"]["num_ctx"] = request.context_tokens.into();
        }
    }
    if request.refused.contains(&Feature::Streaming) {
        body["stream"] = false.into();
    }
    if !request.refused.is_disjoint(&[Feature::UsageInStream, Feature::Streaming].into()) {
        remove(&mut body, "", "stream_options");
    }
    body
}

/// rig marks only the end of a prompt, and the start that several conversations share would then
/// be paid for by each.
fn mark_cache(request: &ModelRequest, body: &mut Value) {
    let (field, mark) =
        match Style::of(request.api, request.model).filter(|_| request.uses(Feature::CacheMarks)) {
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

fn remove(body: &mut Value, object: &str, field: &str) -> Option<Value> {
    body.pointer_mut(object)?.as_object_mut()?.shift_remove(field)
}

//! Ollama's own API. Its OpenAI wire cannot set the context size, and cuts long prompts silently.

use serde_json::{Value, json};

use super::{Completion, Request, Stop, Wire, text_of, usage};
use crate::model::estimate_tokens;

pub static WIRE: Wire = Wire {
    name: "ollama",
    default_url: "http://localhost:11434",
    key_variables: &["OLLAMA_API_KEY"],
    key_header: ("authorization", "Bearer "),
    headers: &[],
    hides_schema: true,
    path: |base, _| {
        let root = ["/v1", "/api", "/api/chat"].iter().find_map(|end| base.strip_suffix(end));
        format!("{}/api/chat", root.unwrap_or(base))
    },
    request,
    completion,
};

const ANSWER_ROOM: usize = 4096;
const MIN_CONTEXT: usize = 16_384;

fn request(request: &Request) -> Value {
    let text = request.text();
    let room = if request.was_cut_off { MIN_CONTEXT } else { ANSWER_ROOM };
    // Ollama reloads the model whenever the size changes, so sizes come in few steps.
    let context = (estimate_tokens(&text) * 3 / 2 + room).next_power_of_two();
    let mut body = json!({
        "model": request.model,
        "messages": [{ "role": "user", "content": text }],
        "stream": false,
        "truncate": false,
        "shift": false,
        "options": {
            "num_ctx": context.max(MIN_CONTEXT),
            "num_predict": request.output_limit(),
        },
    });
    if let Some(schema) = request.schema {
        body["format"] = schema.clone();
    }
    body
}

fn completion(body: &Value) -> Option<Completion> {
    let cut_off = body["done_reason"] == "length" || body["done"] == false;
    Some(Completion {
        text: text_of(&body.get("message")?["content"]),
        stop: if cut_off { Stop::CutOff } else { Stop::Finished },
        usage: usage(body, &["/prompt_eval_count"], &[], &["/eval_count"]),
    })
}

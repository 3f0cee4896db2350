//! OpenAI's Chat Completions, which most other servers speak too.

use serde_json::{Value, json};

use super::{Completion, Request, Stop, Wire, text_of, usage, versioned_path};

pub static WIRE: Wire = Wire {
    name: "openai",
    default_url: "https://api.openai.com",
    key_variables: &["OPENAI_API_KEY"],
    key_header: ("authorization", "Bearer "),
    headers: &[],
    hides_schema: false,
    path: |base, _| versioned_path(base, "v1", "/chat/completions"),
    request,
    completion,
};

/// One string, which every compatible server takes. Prefixes are cached without a mark.
fn request(request: &Request) -> Value {
    let mut body = json!({
        "model": request.model,
        "messages": [{ "role": "user", "content": request.text() }],
    });
    if let Some(schema) = request.schema {
        body["response_format"] = json!({
            "type": "json_schema",
            "json_schema": { "name": "answer", "strict": true, "schema": schema },
        });
    }
    if let Some(tokens) = request.max_output {
        body["max_completion_tokens"] = tokens.into();
    }
    body
}

fn completion(body: &Value) -> Option<Completion> {
    let choice = body["choices"].get(0)?;
    let refused = choice["message"]["refusal"].as_str().is_some_and(|text| !text.is_empty());
    Some(Completion {
        text: text_of(&choice["message"]["content"]),
        stop: match choice["finish_reason"].as_str() {
            Some("length") => Stop::CutOff,
            Some("content_filter") => Stop::Refused,
            _ if refused => Stop::Refused,
            _ => Stop::Finished,
        },
        usage: usage(
            &body["usage"],
            &["/prompt_tokens"],
            &["/prompt_tokens_details/cached_tokens"],
            &["/completion_tokens"],
        ),
    })
}

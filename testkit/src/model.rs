//! A model server that answers from a closure, in every provider's API.

mod api;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::http::{Request, Response, Server};
pub use api::Api;

/// Names a folder that gets each request with its reply, for `.ci/providers`.
const EXCHANGES: &str = "PEERAGE_TEST_MODEL_EXCHANGES";

pub struct ScriptedModel {
    server: Server,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl ScriptedModel {
    pub fn start(script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let calls = Arc::<Mutex<Vec<Call>>>::default();
        let log = calls.clone();
        let server = Server::start(move |request| {
            let Some(api) = Api::at(request.target().0) else {
                return Response::json(404, &error("no such endpoint"));
            };
            let call = {
                let mut log = log.lock().unwrap();
                let call = Call::new(api, request, log.len());
                log.push(call.clone());
                call
            };
            // Anthropic refuses to put a model's thinking into its answer, and knows these names for it.
            let schema = call.schema.to_string();
            if ["reasoning", "thinking", "trace"]
                .iter()
                .any(|it| schema.contains(&format!("\"{it}\":")))
            {
                return call.answer("", Stop::Refused);
            }
            match script(&call) {
                Reply::Said(text, stop) => call.answer(&text, stop),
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
    /// From the API's structured-output field, or null.
    pub schema: Value,
    pub api: Api,
    pub model: String,
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

impl Call {
    fn new(api: Api, request: &Request, index: usize) -> Self {
        let (body, (path, _)) = (request.json(), request.target());
        // The clouds have the model's name in the path.
        let model = body["model"].as_str().or_else(|| path.rsplit(['/', ':']).nth(1));
        Self {
            index,
            prompt: api.prompt(&body),
            schema: api.schema(&body),
            api,
            model: model.unwrap_or_default().to_owned(),
            path: request.path.clone(),
            headers: request.headers.clone(),
            body,
        }
    }

    /// The events of a reply that says `text`, for a test to alter and give to [`Api::stream`].
    pub fn events(&self, text: &str) -> Vec<Value> {
        self.api.events(self, text, Stop::Finished)
    }

    fn answer(&self, text: &str, stop: Stop) -> Response {
        let events = self.api.events(self, text, stop);
        if let Some(folder) = std::env::var_os(EXCHANGES) {
            let exchange = json!({ "path": self.path, "headers": self.headers, "request": self.body, "events": events });
            let (_, file) =
                tempfile::NamedTempFile::with_suffix_in(".json", folder).unwrap().keep().unwrap();
            std::fs::write(file, exchange.to_string()).unwrap();
        }
        match &events[..] {
            [whole] => Response::json(200, whole),
            _ => self.api.stream(&events),
        }
    }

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

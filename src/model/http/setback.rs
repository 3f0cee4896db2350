//! Sorts the ways in which a request fails.

use std::io::ErrorKind;
use std::time::Duration;

use serde_json::Value;

use crate::model::wire::Wire;

pub struct Setback {
    pub kind: Kind,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Worth a retry, after the pause that the server asked for.
    Busy(Option<Duration>),
    NotFound,
    Overflow,
    Oversized,
    /// This request, for a reason of its own.
    Rejected,
    SchemaRefused,
    TimedOut,
    Unauthorized,
    Unpaid,
    Unreachable,
}

// Servers agree on no code for these, so their wording has to tell.
const OVERFLOW: &[&str] = &[
    "context length",
    "context_length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "input is too long",
    "maximum number of tokens allowed",
];
const SCHEMA: &[&str] =
    &["schema", "response_format", "output_config", "grammar", "structured out"];
/// OpenAI's 429 for a request that no minute's allowance would ever hold.
const OVER_ALLOWANCE: &[&str] = &["request too large"];
/// Gemini names a short pause even when it is the day's quota that is spent.
const UNPAID: &[&str] =
    &["insufficient_quota", "credit balance", "api usage limits", "spend limit", "perday"];
const BAD_KEY: &[&str] = &["api key", "api_key"];
const NO_MODEL: &[&str] =
    &["model_not_found", "model not found", "invalid model", "valid model id"];

impl Setback {
    pub fn new(kind: Kind, detail: impl ToString) -> Self {
        Self { kind, detail: detail.to_string() }
    }

    /// From a reply that holds no completion, whatever its status.
    pub fn from_reply(status: u16, body: &str, pause: Option<Duration>) -> Self {
        let lowercase = body.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lowercase.contains(phrase));
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        // Gemini's OpenAI wire puts the error in a list.
        let json = json.get(0).unwrap_or(&json);
        let pause = pause.or_else(|| retry_delay(json));
        let kind = match status {
            401 | 403 | 407 => Kind::Unauthorized,
            300..400 | 404 | 405 => Kind::NotFound,
            _ if status == 402 || says(UNPAID) => Kind::Unpaid,
            429 if says(OVER_ALLOWANCE) => Kind::Overflow,
            408 | 409 | 429 => Kind::Busy(pause),
            _ if status == 413 || says(OVERFLOW) => Kind::Overflow,
            400 | 422 | 500 | 501 if says(SCHEMA) => Kind::SchemaRefused,
            400 if says(BAD_KEY) => Kind::Unauthorized,
            400 if says(NO_MODEL) => Kind::NotFound,
            400..500 => Kind::Rejected,
            _ => Kind::Busy(pause),
        };
        let places = ["/error/message", "/error", "/message"];
        let message = places.iter().find_map(|place| json.pointer(place)?.as_str());
        Self::new(kind, format!("status {status}: {}", message.unwrap_or(body)))
    }

    pub fn advice(&self, wire: &Wire) -> String {
        match self.kind {
            Kind::Busy(Some(pause)) if !pause.is_zero() => {
                let pause = Duration::from_secs(pause.as_secs().max(1));
                format!("run again in {}", humantime::format_duration(pause))
            }
            Kind::Busy(_) => "run again later, or with fewer --jobs".into(),
            Kind::TimedOut => "raise --model-timeout if it needs longer".into(),
            Kind::Unauthorized => format!("check the key in {}", wire.key_variables[0]),
            Kind::Unpaid => "check the account's billing and quota".into(),
            Kind::Unreachable => "check that the server is up, and --model-url".into(),
            _ => "check the model's name and --model-url".into(),
        }
    }
}

/// Gemini sends no `retry-after`, and has the pause among an error's details.
fn retry_delay(reply: &Value) -> Option<Duration> {
    let details = reply["error"]["details"].as_array()?;
    let delay = details.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    // It is rounded down, and a retry that comes early is refused again.
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse::<f64>().ok()? + 1.0).ok()
}

impl From<ureq::Error> for Setback {
    fn from(error: ureq::Error) -> Self {
        use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        use ureq::{Error, Timeout};

        let kind = match &error {
            Error::Timeout(Timeout::Resolve | Timeout::Connect) => Kind::Unreachable,
            Error::Timeout(_) => Kind::TimedOut,
            Error::Io(error) => match error.kind() {
                BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof => {
                    Kind::Busy(None)
                }
                _ => Kind::Unreachable,
            },
            Error::Protocol(_) => Kind::Busy(None),
            // The key is the only header that we do not write ourselves.
            Error::Http(_) => Kind::Unauthorized,
            _ => Kind::Unreachable,
        };
        Self::new(kind, error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wording_tells_what_a_status_does_not() {
        let after = |millis| Kind::Busy(Some(Duration::from_millis(millis)));
        for (status, body, kind) in [
            (400, "prompt is too long: 210000 tokens > 200000 maximum", Kind::Overflow),
            (500, "Context size has been exceeded.", Kind::Overflow),
            (400, "API key not valid.", Kind::Unauthorized),
            (429, r#"{"error": {"code": "insufficient_quota"}}"#, Kind::Unpaid),
            (400, "This response_format type is unavailable", Kind::SchemaRefused),
            (400, "The prompt was filtered", Kind::Rejected),
            (200, "<html>", Kind::Busy(None)),
            (429, "Request too large for m on tokens per min: Limit 30000", Kind::Overflow),
            (400, "You have reached your specified API usage limits.", Kind::Unpaid),
            (429, r#"{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}"#, Kind::Unpaid),
            (429, r#"{"error": {"details": [{}, {"retryDelay": "41s"}]}}"#, after(42_000)),
            (429, r#"[{"error": {"details": [{"retryDelay": "0.5s"}]}}]"#, after(1500)),
        ] {
            assert_eq!(Setback::from_reply(status, body, None).kind, kind, "{body}");
        }
    }
}

//! Sorts the ways in which a request fails.

use std::io::ErrorKind;
use std::time::Duration;

use serde_json::{Value, json};

#[derive(Debug)]
pub struct RequestError {
    pub kind: Kind,
    pub detail: String,
    /// All that the server said, in lower case.
    body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Worth a retry, after the pause that the server asked for.
    Busy(Option<Duration>),
    /// The credential is good, but may not use this model.
    Forbidden,
    /// The server's own failure, which is worth a retry too.
    Internal,
    NotFound,
    Overflow,
    Oversized,
    /// The provider's moderation has stopped this one prompt.
    Refused,
    /// This request, for a reason of its own.
    Rejected,
    Silent,
    /// The reply keeps coming, and does not end.
    Endless,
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
    "exceeds the maximum length",
    "maximum model length",
    "maximum prompt length",
    "maximum number of tokens allowed",
    "n_ctx",
];
const MODERATED: &[&str] = &[
    "requires moderation",
    "blocked the prompt",
    "was flagged",
    "content management policy",
    "policy_violation",
    "invalid_prompt",
    "bio_policy",
    "cyber_policy",
];
/// OpenAI's 429 for a request that no minute's allowance would ever hold.
const OVER_ALLOWANCE: &[&str] = &["request too large"];
/// Gemini names a short pause even when it is the day's quota that is spent.
const UNPAID: &[&str] =
    &["insufficient_quota", "credit balance", "api usage limits", "spend limit", "perday"];
const BAD_KEY: &[&str] = &[
    "api key",
    "api_key",
    "anthropic-workspace-id",
    "security token",
    "token has expired",
    "signature",
];
const NO_MODEL: &[&str] = &[
    "model_not_found",
    "model not found",
    "invalid model",
    "valid model id",
    "model identifier is invalid",
    "on-demand throughput",
];

impl RequestError {
    pub fn new(kind: Kind, detail: impl ToString) -> Self {
        Self { kind, detail: detail.to_string(), body: String::new() }
    }

    /// From a reply that holds no answer, whatever its status.
    pub fn from_reply(status: u16, body: &str, pause: Option<Duration>) -> Self {
        Self::classify(&format!("status {status}"), status, body, pause)
    }

    /// `place` tells the user where the error came.
    fn classify(place: &str, status: u16, body: &str, pause: Option<Duration>) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        // Gemini puts the error in a list.
        let json = json.get(0).unwrap_or(&json);
        let pointers = ["/error/message", "/error", "/message", "/Message", "/detail"];
        let message = pointers.iter().find_map(|it| json.pointer(it)?.as_str());
        let detail = format!("{place}: {}", message.unwrap_or(body));
        let error = Self { kind: Kind::Rejected, detail, body: body.to_lowercase() };

        let pause = pause.or_else(|| retry_delay(json));
        let says = |phrases| error.mentions(phrases);
        let kind = match status {
            400 | 403 | 200 if says(MODERATED) => Kind::Refused,
            401 | 407 => Kind::Unauthorized,
            403 if says(BAD_KEY) => Kind::Unauthorized,
            403 => Kind::Forbidden,
            300..400 | 404 | 405 => Kind::NotFound,
            // OpenRouter's, for as long as other calls hold the credit.
            402 if pause.is_some() => Kind::Busy(pause),
            _ if status == 402 || says(UNPAID) => Kind::Unpaid,
            429 if says(OVER_ALLOWANCE) => Kind::Overflow,
            408 | 409 | 424 | 429 => Kind::Busy(pause),
            _ if status == 413 || says(OVERFLOW) => Kind::Overflow,
            200 | 400 if says(BAD_KEY) => Kind::Unauthorized,
            400 if says(NO_MODEL) => Kind::NotFound,
            400..500 => Kind::Rejected,
            500 | 501 if !body.starts_with('<') && pause.is_none() => Kind::Internal,
            _ => Kind::Busy(pause),
        };
        Self { kind, ..error }
    }

    /// From an error amid a reply that began well. Most name the status that they would have had.
    pub fn in_stream(frame: &str) -> Self {
        let json = serde_json::from_str(frame).unwrap_or_else(|_| Value::from(frame));
        // The rest of the frame may repeat the request.
        let error = ["/response/error", "/error"].iter().find_map(|place| json.pointer(place));
        let error = error.unwrap_or(&json);
        let code = error["code"].to_string().trim_matches('"').parse().ok();
        let body = json!({ "error": error }).to_string();
        match code.filter(|code| (400..600).contains(code)) {
            Some(status) => Self::from_reply(status, &body, None),
            None => Self::classify("amid the reply", 200, &body, None),
        }
    }

    pub fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.body.contains(phrase))
    }
}

/// Gemini sends no `retry-after`, and has the pause among an error's details.
fn retry_delay(reply: &Value) -> Option<Duration> {
    let details = reply["error"]["details"].as_array()?;
    let delay = details.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    // It is rounded down, and a retry that comes early is refused again.
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse::<f64>().ok()? + 1.0).ok()
}

impl From<ureq::Error> for RequestError {
    fn from(error: ureq::Error) -> Self {
        use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        use ureq::{Error, Timeout};

        let kind = match &error {
            Error::Timeout(Timeout::Resolve | Timeout::Connect) => Kind::Unreachable,
            Error::Timeout(_) => return Self::new(Kind::Silent, "it went silent"),
            Error::Io(error) => {
                let is_dropped = matches!(
                    error.kind(),
                    BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof
                );
                return Self::new(
                    if is_dropped { Kind::Busy(None) } else { Kind::Unreachable },
                    error,
                );
            }
            Error::Protocol(_) => Kind::Busy(None),
            // The credential is in the only headers that we do not write ourselves.
            Error::Http(_) => Kind::Unauthorized,
            _ => Kind::Unreachable,
        };
        Self::new(kind, error)
    }
}

impl From<std::io::Error> for RequestError {
    fn from(error: std::io::Error) -> Self {
        ureq::Error::from(error).into()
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
            (400, "Input length 9100 exceeds the maximum length 8192", Kind::Overflow),
            (400, "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)", Kind::Overflow),
            (429, "Too many tokens, please wait before trying again.", Kind::Busy(None)),
            (400, "API key not valid.", Kind::Unauthorized),
            (403, r#"{"Message": "Bearer Token has expired"}"#, Kind::Unauthorized),
            (403, "You don't have access to the model", Kind::Forbidden),
            (429, r#"{"error": {"code": "insufficient_quota"}}"#, Kind::Unpaid),
            (400, "messages: field required", Kind::Rejected),
            (200, "<html>", Kind::Busy(None)),
            (500, "[]", Kind::Internal),
            (403, "The key may use only omni-moderation-latest", Kind::Forbidden),
            (429, "Request too large for m on tokens per min: Limit 30000", Kind::Overflow),
            (400, "You have reached your specified API usage limits.", Kind::Unpaid),
            (429, r#"{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}"#, Kind::Unpaid),
            (429, r#"{"error": {"details": [{}, {"retryDelay": "41s"}]}}"#, after(42_000)),
            (429, r#"[{"error": {"details": [{"retryDelay": "0.5s"}]}}]"#, after(1500)),
        ] {
            assert_eq!(RequestError::from_reply(status, body, None).kind, kind, "{body}");
        }
    }
}

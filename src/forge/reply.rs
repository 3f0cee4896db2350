//! Decides what a reply means.

use std::time::{Duration, SystemTime};

use itertools::Itertools;
use serde_json::Value;
use ureq::http::HeaderMap;

use super::Error;
use crate::repo::change::ForgeKind;
use crate::support::net;
use crate::support::redact::Redacted;

/// What GitHub advises when it names no time.
const DEFAULT_PAUSE: Duration = Duration::from_secs(60);

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// A string if it is plain text, and otherwise null unless it is JSON.
    pub body: Value,
}

#[derive(Debug, PartialEq, Eq)]
pub enum RequestFailure {
    /// Not carried out. It may be sent again after this long.
    Limited(Duration),
    /// It may have been carried out.
    Unclear(Redacted),
    Refused(Error),
}

impl Reply {
    /// `None` for a success. GraphQL's failures come with status 200, even beside partial data.
    pub fn failure(
        &self,
        forge: ForgeKind,
        subject: &str,
        token: &str,
        now: SystemTime,
    ) -> Option<RequestFailure> {
        let errors = self.body["errors"].as_array().map_or(&[][..], Vec::as_slice);
        let is_success = matches!(self.status, 200..300 | 304);
        if is_success && errors.iter().all(is_harmless) {
            return None;
        }
        let details = errors.iter().filter_map(|e| e.as_str().or(e["message"].as_str()));
        // GitLab's message may be an object of fields, and its gateway has other names for it.
        let fields = Some(&self.body["message"]).filter(|it| it.is_object()).map(Value::to_string);
        let said = ["message", "error", "error_description"].map(|name| self.body[name].as_str());
        let message =
            said.into_iter().flatten().chain(fields.as_deref()).chain(details).unique().join(": ");
        let message = match net::excerpt(&net::without_key(&message, token)) {
            message if message.is_empty() => format!("status {}", self.status),
            message => message,
        };
        let lowercase = message.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lowercase.contains(phrase));
        let kinds: Vec<_> = errors.iter().filter_map(|error| error["type"].as_str()).collect();
        let is = |kind: &str| kinds.iter().any(|given| given.starts_with(kind));
        let pause = self.pause(now);
        let is_limited = match self.status {
            200 => is("RATE_LIMIT") || says(&["rate limit"]),
            403 => pause.is_some() || says(&["rate limit"]),
            status => status == 429,
        };
        if is_limited {
            return Some(RequestFailure::Limited(pause.unwrap_or(DEFAULT_PAUSE)));
        }
        Some(RequestFailure::Refused(match self.status {
            401 => Error::BadToken(forge),
            status if status == 403 || is("FORBIDDEN") || is("INSUFFICIENT_SCOPES") => {
                let needs = net::header(&self.headers, "x-accepted-github-permissions");
                let needs = needs.map(|needs| format!("; it needs {}", net::excerpt(needs)));
                Error::Forbidden((message + &needs.unwrap_or_default()).into())
            }
            status if status == 404 || is("NOT_FOUND") => Error::NotFound(subject.into()),
            422 if says(&["pending review"]) => Error::PendingReview,
            422 if says(&["own pull", "not permitted to approve"]) => {
                Error::VerdictRefused(message.into())
            }
            422 if says(&["could not be resolved", "of the diff", "hunk", "line must"]) => {
                Error::BadAnchor(message.into())
            }
            200 | 408 | 500.. if !is("UNPROCESSABLE") => {
                return Some(RequestFailure::Unclear(message.into()));
            }
            _ => Error::Other(message.into()),
        }))
    }

    fn pause(&self, now: SystemTime) -> Option<Duration> {
        let number = |name| net::header(&self.headers, name)?.parse::<u64>().ok();
        net::retry_after(&self.headers, now).or_else(|| {
            let reset = number("x-ratelimit-reset")?;
            let now = now.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs();
            let pause = Duration::from_secs(reset.saturating_sub(now).max(1));
            (number("x-ratelimit-remaining")? == 0).then_some(pause)
        })
    }
}

/// Who we are can be found out another way. A team, a private fork or a workflow that the token
/// may not see is done without.
fn is_harmless(error: &Value) -> bool {
    let path = error["path"].as_array().map_or(&[][..], Vec::as_slice);
    let is_under = |field: &str| path.iter().any(|step| step == field);
    let is_optional = ["reviewRequests", "headRepository", "workflowRun"].into_iter().any(is_under);
    error["path"][0] == "viewer" || (is_optional && error["type"] == "FORBIDDEN")
}

impl RequestFailure {
    /// For a request that got no complete reply.
    pub fn from_transport(kind: ForgeKind, error: &ureq::Error) -> Self {
        use std::io::ErrorKind::{ConnectionRefused, HostUnreachable, NetworkUnreachable};

        use ureq::Error::{ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Timeout, Tls};
        use ureq::Timeout::{Connect, Resolve};

        let was_never_sent = match error {
            Timeout(Resolve | Connect) | HostNotFound | ConnectionFailed => true,
            ConnectProxyFailed(_) | Tls(_) => true,
            ureq::Error::Other(error) => error.is::<crate::support::feature::NotBuilt>(),
            Io(error) => {
                matches!(error.kind(), ConnectionRefused | HostUnreachable | NetworkUnreachable)
 // An unknown host has no kind of its own.
 || error.to_string().contains("lookup address")
            }
            _ => false,
        };
        let message = error.to_string().into();
        if was_never_sent {
            Self::Refused(Error::Unreachable { kind, message })
        } else {
            Self::Unclear(message)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn meaning(status: u16, headers: &[(&str, &str)], body: Value) -> String {
        let parse = |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
        let reply = Reply { status, headers: headers.iter().map(parse).collect(), body };
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1000);
        format!("{:?}", reply.failure(ForgeKind::GitHub, "it", "plain-token", now))
    }

    #[test]
    fn a_422_is_told_by_its_wording_in_either_shape() {
        for (message, kind) in [
            ("Line could not be resolved", "BadAnchor"),
            ("Pull request review thread line must be part of the diff", "BadAnchor"),
            ("start_line must be part of the same hunk as the line.", "BadAnchor"),
            ("Pull request review thread start line must precede the end line.", "BadAnchor"),
            ("user_id can only have one pending review per pull request", "PendingReview"),
            ("Review Can not request changes on your own pull request", "VerdictRefused"),
            ("approve your own pull is not allowed", "VerdictRefused"),
            ("GitHub Actions is not permitted to approve pull requests.", "VerdictRefused"),
            ("Body is too long (maximum is 65536 characters)", "Other"),
        ] {
            for error in [json!(message), json!({ "message": message })] {
                let meaning = meaning(422, &[], json!({ "errors": [error] }));
                assert!(meaning.contains(kind), "{message}: {meaning}");
            }
        }
    }

    #[test]
    fn only_what_can_be_done_without_may_be_withheld() {
        for (kind, field, is_harmless) in [
            ("FORBIDDEN", "reviewRequests", true),
            ("FORBIDDEN", "workflowRun", true),
            ("FORBIDDEN", "reviews", false),
            ("SERVICE_UNAVAILABLE", "reviewRequests", false),
        ] {
            let body = json!({ "errors": [{ "type": kind, "path": ["repository", field, 0] }] });
            assert_eq!(meaning(200, &[], body) == "None", is_harmless, "{kind} {field}");
        }
    }

    #[test]
    fn a_rate_limit_is_told_from_a_lack_of_permission() {
        let spent = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1090")];
        let limited = json!({ "errors": [{ "type": "RATE_LIMIT" }] });
        assert_eq!(meaning(403, &spent, json!({})), "Some(Limited(90s))");
        assert_eq!(meaning(200, &spent, limited), "Some(Limited(90s))");
        assert_eq!(meaning(200, &spent, json!({ "data": {} })), "None");
        assert_eq!(meaning(429, &[("retry-after", "2")], Value::Null), "Some(Limited(2s))");
        let secondary = json!({ "message": "You have exceeded a secondary rate limit" });
        assert_eq!(meaning(403, &[], secondary), "Some(Limited(60s))");

        let needs = [("x-accepted-github-permissions", "pull_requests=write"), spent[1]];
        let refusal = meaning(403, &needs, json!({ "message": "Not for plain-token" }));
        assert!(refusal.contains("Not for [REDACTED]; it needs pull_requests=write"), "{refusal}");
    }
}

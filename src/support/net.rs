//! What every HTTP client of ours shares: the agent, the proxy, and care with a server's words.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::time::{Duration, SystemTime};

use ureq::config::ConfigBuilder;
use ureq::http::HeaderMap;
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};
use url::{Host, Url};

use crate::support::feature::NotBuilt;
use crate::support::redact::Redacted;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Keeps an absurd timeout from overflowing a deadline.
pub const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

pub type Env = BTreeMap<String, String>;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not a proxy's address; write it like http://proxy.example:3128, or unset it")]
pub struct BadProxy(pub String);

/// `timeout` is for a whole request and its reply.
pub fn agent(proxy: Option<Proxy>, timeout: Duration) -> Agent {
    agent_config(proxy).timeout_global(Some(timeout.min(MAX_TIMEOUT))).build().new_agent()
}

/// It follows no redirect, which could carry code or a token to a server that nobody named.
pub fn agent_config(proxy: Option<Proxy>) -> ConfigBuilder<AgentScope> {
    with_tls(Agent::config_builder())
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(proxy)
        .timeout_resolve(Some(CONNECT_TIMEOUT))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .user_agent(concat!("peerage/", env!("CARGO_PKG_VERSION")))
}

#[cfg(feature = "full")]
fn with_tls(config: ConfigBuilder<AgentScope>) -> ConfigBuilder<AgentScope> {
    use ureq::tls::{RootCerts, TlsConfig};

    config.tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
}

/// Refuses HTTPS before anything is sent, and says why.
#[cfg(not(feature = "full"))]
fn with_tls(config: ConfigBuilder<AgentScope>) -> ConfigBuilder<AgentScope> {
    use ureq::middleware::MiddlewareNext;

    config.middleware(|request: ureq::http::Request<ureq::SendBody>, next: MiddlewareNext| {
        check_scheme(&request.uri().to_string()).map_err(|it| ureq::Error::Other(it.into()))?;
        next.handle(request)
    })
}

/// Fails for an address that this build cannot speak to.
pub fn check_scheme(url: &str) -> Result<(), NotBuilt> {
    let is_missing = !cfg!(feature = "full") && url.starts_with("https:");
    if is_missing { Err(NotBuilt("HTTPS".into())) } else { Ok(()) }
}

/// The first of `names` that is set to something, and its value.
pub fn variable<'a>(env: &'a Env, names: &[&str]) -> Option<(&'a str, &'a str)> {
    let set = names.iter().filter_map(|name| env.get_key_value(*name));
    set.map(|(name, value)| (name.as_str(), value.trim())).find(|(_, value)| !value.is_empty())
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

pub fn proxy_for(url: &Url, env: &Env) -> Result<Option<Proxy>, BadProxy> {
    let host = format!(".{}", url.host_str().unwrap_or_default());
    let (_, exceptions) = variable(env, &["no_proxy", "NO_PROXY"]).unwrap_or_default();
    let excepted = exceptions.split(',').map(str::trim).any(|entry| {
        entry == "*" || host.ends_with(&format!(".{}", entry.trim_start_matches(['*', '.'])))
    });
    if excepted || is_loopback(url) {
        return Ok(None);
    }
    let own = format!("{}_proxy", url.scheme());
    variable(env, &[&own, &own.to_uppercase(), "all_proxy", "ALL_PROXY"])
        .map(|(name, value)| Proxy::new(value).map_err(|_| BadProxy(name.to_owned())))
        .transpose()
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Reads `retry-after-ms`, or else `retry-after`, which is a number of seconds or a date.
pub fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    if let Some(millis) = header(headers, "retry-after-ms").and_then(|value| value.parse().ok()) {
        return Some(Duration::from_millis(millis));
    }
    let value = header(headers, "retry-after")?;
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let date = httpdate::parse_http_date(value).ok()?;
            Some(date.duration_since(now).unwrap_or_default())
        }
    }
}

/// Reads to the end, or gives `None` past `max_bytes`.
pub fn read_capped(source: impl Read, max_bytes: u64) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    let length = io::copy(&mut source.take(max_bytes + 1), &mut bytes)?;
    Ok((length <= max_bytes).then(|| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}

/// Someone else's message as one short line. It is masked first, since half a secret is not found.
pub fn excerpt(message: &str) -> String {
    let masked = Redacted::from(message);
    let words = itertools::join(masked.split_whitespace(), " ");
    words.chars().filter(|c| !c.is_control()).take(300).collect()
}

/// Servers echo a wrong key. A short one is a placeholder, and would match ordinary words.
pub fn without_key(message: &str, key: &str) -> String {
    if key.len() >= 8 { message.replace(key, "[REDACTED]") } else { message.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = httpdate::parse_http_date("Thu, 01 Jan 2026 00:00:00 GMT").unwrap();
        for (value, millis) in [
            ("2", Some(2000)),
            ("0.5", Some(500)),
            ("Thu, 01 Jan 2026 00:00:07 GMT", Some(7000)),
            ("Wed, 31 Dec 2025 00:00:00 GMT", Some(0)),
            ("-1", None),
            ("NaN", None),
            ("soon", None),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert("retry-after", value.parse().unwrap());
            assert_eq!(retry_after(&headers, now), millis.map(Duration::from_millis), "{value}");
            headers.insert("retry-after-ms", 20.into());
            assert_eq!(retry_after(&headers, now), Some(Duration::from_millis(20)));
        }
    }
}

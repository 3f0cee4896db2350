//! The user's own config file: the only file that may name a model, or a host to fetch from.

use serde::Deserialize;
use url::Url;

use super::BatchTokens;
use super::syntax::{self, Error};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserConfig {
    version: syntax::Version,
    pub model: Option<String>,
    pub fast_model: Option<String>,
    pub model_url: Option<String>,
    pub model_command: Option<String>,
    /// Wins over a repository's, since it follows from the model's window.
    pub batch_tokens: Option<BatchTokens>,
    pub cache_megabytes: Option<u32>,
    pub documentation_hosts: Vec<Host>,
    /// These may be private, or plain HTTP.
    pub documentation_origins: Vec<Origin>,
}

/// Spelt as in a parsed URL.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Host(pub String);

impl TryFrom<String> for Host {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let host = url::Host::parse(&text).ok().filter(|_| !text.contains('*'));
        host.map(|host| Self(host.to_string()))
            .ok_or("expected one exact host, like docs.example.com")
    }
}

/// A scheme, a host and a port, spelt as in a parsed URL.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(pub String);

impl TryFrom<String> for Origin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let origin = Url::parse(&text).ok().and_then(|url| {
            let origin = url.origin().ascii_serialization();
            let is_bare = url.as_str() == format!("{origin}/") && !origin.contains('*');
            (is_bare && matches!(url.scheme(), "http" | "https")).then_some(Self(origin))
        });
        origin.ok_or("expected one exact origin with no path, like http://wiki.internal:8080")
    }
}

impl UserConfig {
    pub fn parse(bytes: &[u8], origin: &str) -> Result<Self, Error> {
        syntax::parse(bytes, origin, |_| Ok(()))
    }
}

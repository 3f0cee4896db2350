//! The user's own config file: the only file that may name a model, or a host to fetch from.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::syntax::{self, Error};
use super::{BatchTokens, Price, Reasoning};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct UserConfig {
    /// The format of this file.
    #[schemars(with = "i64", extend("default" = 1))]
    version: syntax::Version,
    /// As `--model` and `PEERAGE_MODEL`.
    pub model: Option<String>,
    /// As `--fast-model` and `PEERAGE_FAST_MODEL`.
    pub fast_model: Option<String>,
    /// As `--model-url` and `PEERAGE_MODEL_URL`.
    pub model_url: Option<String>,
    /// As `--model-command` and `PEERAGE_MODEL_COMMAND`.
    pub model_command: Option<String>,
    /// As `--reasoning` and `PEERAGE_REASONING`.
    pub reasoning: Option<Reasoning>,
    /// As `--model-price` and `PEERAGE_MODEL_PRICE`.
    pub model_price: Option<Price>,
    /// As `--fast-model-price` and `PEERAGE_FAST_MODEL_PRICE`.
    pub fast_model_price: Option<Price>,
    /// Wins over a repository's, since it follows from the model's window.
    pub batch_tokens: Option<BatchTokens>,
    /// The cache's cap. Unset, it is 5,000.
    pub cache_megabytes: Option<u32>,
    /// The absolute path of the folder that holds `resolve`'s worktrees. Unset, it is `peerage-worktrees` in your home folder.
    pub worktree_folder: Option<AbsolutePath>,
    /// More exact hosts that `respond` and `resolve` may fetch pages from, such as `docs.example.com`.
    pub documentation_hosts: Vec<Host>,
    /// The same for exact origins, which may be private or plain HTTP, such as `http://wiki.internal:8080`.
    pub documentation_origins: Vec<Origin>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct AbsolutePath(#[schemars(with = "String")] pub PathBuf);

impl TryFrom<String> for AbsolutePath {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let path = Some(PathBuf::from(text)).filter(|path| path.is_absolute());
        path.map(Self).ok_or("expected an absolute path, with no `~`")
    }
}

/// Spelt as in a parsed URL.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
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
#[derive(Clone, Debug, Deserialize, JsonSchema)]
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

//! What the user says about the models, and what can be wrong with it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use crate::support::feature::NotBuilt;
use crate::support::net::BadProxy;
use crate::support::settings::{Price, Reasoning};

/// The model that messages and docs give as an example.
pub const SUGGESTED_MODEL: &str = "anthropic/claude-sonnet-5-6";

#[derive(Clone)]
pub struct Options {
    pub model: String,
    pub fast_model: Option<String>,
    pub url: Option<String>,
    pub command: Option<String>,
    pub exchange: Option<PathBuf>,
    /// In tokens, sent and received.
    pub budget: Option<u64>,
    pub jobs: usize,
    /// What suits the model's window, whatever a repository asks for.
    pub batch_tokens: Option<usize>,
    pub reasoning: Reasoning,
    pub price: Option<Price>,
    pub fast_price: Option<Price>,
    /// For a server's silence, or one run of the command.
    pub timeout: Duration,
    /// The process's environment: providers' keys, the proxy, and what a command inherits.
    pub env: BTreeMap<String, String>,
}

impl Options {
    /// With no server, no key and no limit.
    pub fn for_model(model: &str) -> Self {
        Self {
            model: model.to_owned(),
            fast_model: None,
            url: None,
            command: None,
            exchange: None,
            budget: None,
            jobs: 4,
            batch_tokens: None,
            reasoning: Reasoning::default(),
            price: None,
            fast_price: None,
            timeout: Duration::MAX,
            env: BTreeMap::new(),
        }
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    #[error(
        "`{model}` names no model; use command, host or PROVIDER/NAME, where PROVIDER is one of {providers} (for a compatible server: openai/NAME with --model-url)"
    )]
    UnknownModel { model: String, providers: String },
    #[error(transparent)]
    NotBuilt(#[from] NotBuilt),
    #[error("{model} needs a key; set {variable}, or name a server of your own with --model-url")]
    MissingKey { model: String, variable: &'static str },
    #[error("this provider needs {variable}; set it to something like {example}")]
    MissingVariable { variable: &'static str, example: &'static str },
    #[error("{0} is not an HTTP address; write it like http://localhost:8080/v1")]
    BadUrl(&'static str),
    #[error("{0} is not an address; check the region's name")]
    BadRegion(String),
    #[error("OLLAMA_CONTEXT_LENGTH is not a number of tokens; write it like 65536")]
    BadContextLength,
    #[error(transparent)]
    BadProxy(#[from] BadProxy),
    #[error("the model `command` needs a program; name it with --model-command CMD")]
    MissingCommand,
    #[error("the model `host` needs a folder for its tasks; name it with --exchange DIR")]
    MissingExchange,
    #[error("{0} must be above zero")]
    Zero(&'static str),
}

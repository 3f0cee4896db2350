//! Turns the model flags into routes, or says what is wrong with them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ureq::Proxy;
use url::Url;

use super::Tier;
use super::wire::{WIRES, Wire};
use crate::net::{BadProxy, is_loopback, proxy_for, variable};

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
    /// For one request, or one run of the command.
    pub timeout: Duration,
    /// The process's environment: providers' keys, the proxy, and what a command inherits.
    pub env: BTreeMap<String, String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    #[error(
        "`{0}` names no model; use anthropic/NAME, openai/NAME, gemini/NAME, ollama/NAME, command or host (for a compatible server: openai/NAME with --model-url)"
    )]
    UnknownModel(String),
    #[error("{model} needs a key; set {variable}, or name a server of your own with --model-url")]
    MissingKey { model: String, variable: &'static str },
    #[error("--model-url is not an HTTP address; write it like http://localhost:8080/v1")]
    BadUrl,
    #[error(transparent)]
    BadProxy(#[from] BadProxy),
    #[error("the model `command` needs a program; name it with --model-command CMD")]
    MissingCommand,
    #[error("the model `host` needs a folder for its tasks; name it with --exchange DIR")]
    MissingExchange,
    #[error("{0} must be above zero")]
    Zero(&'static str),
}

/// Options that are known to make sense.
#[derive(Clone)]
pub struct Config {
    pub(super) options: Options,
    main: Route,
    fast: Route,
}

#[derive(Clone)]
pub(super) enum Route {
    Http(Address),
    Command(String),
    Host(PathBuf),
}

/// A model behind HTTP.
#[derive(Clone)]
pub(super) struct Address {
    pub wire: &'static Wire,
    pub model: String,
    pub url: Url,
    pub key: Option<String>,
    pub proxy: Option<Proxy>,
}

impl Config {
    pub fn new(options: Options) -> Result<Self, ConfigError> {
        if options.jobs == 0 {
            return Err(ConfigError::Zero("--jobs"));
        }
        if options.timeout.is_zero() {
            return Err(ConfigError::Zero("--model-timeout"));
        }
        let main = Route::new(&options.model, &options)?;
        let fast = Route::new(options.fast_model.as_ref().unwrap_or(&options.model), &options)?;
        Ok(Self { options, main, fast })
    }

    /// For a run that only counts its questions, and so needs neither a key nor a model's name.
    pub fn for_estimate(options: Option<Options>) -> Result<Self, ConfigError> {
        let mut options = options.unwrap_or_else(|| Options {
            model: "openai/unnamed".to_owned(),
            fast_model: None,
            url: None,
            command: None,
            exchange: None,
            budget: None,
            jobs: 4,
            batch_tokens: None,
            timeout: Duration::MAX,
            env: BTreeMap::new(),
        });
        let variables = WIRES.iter().flat_map(|wire| wire.key_variables.first());
        options.env = variables.map(|name| (name.to_string(), "unused".to_owned())).collect();
        Self::new(options)
    }

    /// Names both tiers, for reports and fingerprints.
    pub fn name(&self) -> String {
        let Options { model, fast_model, .. } = &self.options;
        match fast_model {
            Some(fast) if fast != model => format!("{model} (fast: {fast})"),
            _ => model.clone(),
        }
    }

    /// The folder of tasks and answers, if the host is one of the models.
    pub fn exchange(&self) -> Option<&Path> {
        [&self.main, &self.fast].into_iter().find_map(|route| match route {
            Route::Host(folder) => Some(folder.as_path()),
            Route::Http(_) | Route::Command(_) => None,
        })
    }

    pub(super) fn route(&self, tier: Tier) -> &Route {
        match tier {
            Tier::Main => &self.main,
            Tier::Fast => &self.fast,
        }
    }
}

/// Only the name: the rest holds keys.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Config").field(&self.name()).finish()
    }
}

impl Route {
    fn new(name: &str, options: &Options) -> Result<Self, ConfigError> {
        match name {
            "command" => {
                let line = options.command.clone().filter(|line| !line.trim().is_empty());
                line.map(Self::Command).ok_or(ConfigError::MissingCommand)
            }
            "host" => options.exchange.clone().map(Self::Host).ok_or(ConfigError::MissingExchange),
            _ => Address::new(name, options).map(Self::Http),
        }
    }

    /// Everything about the route that can change an answer.
    pub fn identity(&self) -> String {
        match self {
            Self::Http(Address { wire, model, url, .. }) => format!("{} {url} {model}", wire.name),
            Self::Command(line) => format!("command {line}"),
            Self::Host(_) => "host".to_owned(),
        }
    }
}

impl Address {
    fn new(name: &str, options: &Options) -> Result<Self, ConfigError> {
        let (provider, model) = name.split_once('/').unwrap_or_default();
        let wire = WIRES.into_iter().find(|wire| wire.name == provider && !model.is_empty());
        let wire = wire.ok_or_else(|| ConfigError::UnknownModel(name.to_owned()))?;

        let key = variable(&options.env, wire.key_variables).map(|(_, key)| key.to_owned());
        let base = options.url.as_deref().unwrap_or(wire.default_url);
        let mut url = Url::parse(base).map_err(|_| ConfigError::BadUrl)?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(ConfigError::BadUrl);
        }
        if key.is_none() && options.url.is_none() && !is_loopback(&url) {
            let (model, variable) = (name.to_owned(), wire.key_variables[0]);
            return Err(ConfigError::MissingKey { model, variable });
        }
        url.set_path(&(wire.path)(url.path().trim_end_matches('/'), model));
        let proxy = proxy_for(&url, &options.env)?;
        Ok(Self { wire, model: model.to_owned(), url, key, proxy })
    }
}

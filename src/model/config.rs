//! Turns the model flags into routes, or says what is wrong with them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ureq::Proxy;
use url::Url;

use super::Tier;
use super::credential::{Credential, Headers};
use super::http::LastHeard;
use super::provider::{PROVIDERS, Provider, Target};
use super::wire::Api;
use crate::support::net::{BadProxy, is_loopback, proxy_for, variable};
use crate::support::settings::{Price, Reasoning};

/// The model that messages and docs give as an example.
pub const SUGGESTED_MODEL: &str = "anthropic/claude-sonnet-5-6";
/// Ollama reloads a model whenever the size changes. This one fits a laptop's memory beside a small model.
const OLLAMA_CONTEXT_TOKENS: u64 = 32_768;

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
        "`{0}` names no model; use command, host or PROVIDER/NAME, where PROVIDER is one of {providers} (for a compatible server: openai/NAME with --model-url)",
        providers = itertools::join(PROVIDERS.iter().map(|provider| provider.name), ", ")
    )]
    UnknownModel(String),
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

/// Options that are known to make sense.
#[derive(Clone)]
pub struct Config {
    pub(super) options: Options,
    main: Route,
    fast: Route,
}

#[derive(Clone)]
pub(super) enum Route {
    Http(Box<Address>),
    Command(String),
    Host(PathBuf),
}

/// A model behind HTTP.
#[derive(Clone)]
pub(super) struct Address {
    pub provider: &'static Provider,
    pub api: Api,
    pub model: String,
    pub url: Url,
    pub credential: Credential,
    /// Those that hold no secret.
    pub headers: Headers,
    pub proxy: Option<Proxy>,
    /// `Some` for a server of the user's own, which may answer one request at a time.
    pub queue: Option<LastHeard>,
    pub reasoning: Reasoning,
    pub price: Option<Price>,
    /// What Ollama is asked for.
    pub context_tokens: u64,
}

impl Config {
    pub fn new(options: Options) -> Result<Self, ConfigError> {
        let config = Self::for_estimate(Some(options))?;
        let needs_key =
            |it: &&Address| matches!(it.credential, Credential::Missing(_)) && it.queue.is_none();
        let missing = config.addresses().find(needs_key).map(Address::missing_key);
        missing.map_or(Ok(config), Err)
    }

    /// For a run that only counts its questions, and so needs neither a key nor a model's name.
    pub fn for_estimate(options: Option<Options>) -> Result<Self, ConfigError> {
        let options = options.unwrap_or_else(|| Options::for_model("openai/unnamed"));
        if options.jobs == 0 {
            return Err(ConfigError::Zero("--jobs"));
        }
        if options.timeout.is_zero() {
            return Err(ConfigError::Zero("--model-timeout"));
        }
        let queue = LastHeard::default();
        let main = Route::new(&options.model, options.price, &queue, &options)?;
        let fast = match options.fast_model.as_ref().filter(|fast| **fast != options.model) {
            Some(fast) => Route::new(fast, options.fast_price, &queue, &options)?,
            None => main.clone(),
        };
        Ok(Self { options, main, fast })
    }

    /// Signs in to the clouds now, and not with the first request.
    pub fn signed_in(self) -> Result<Self, ConfigError> {
        let refused =
            self.addresses().find(|it| !it.credential.can_sign_in()).map(Address::missing_key);
        refused.map_or(Ok(self), Err)
    }

    fn addresses(&self) -> impl Iterator<Item = &Address> {
        [&self.main, &self.fast].into_iter().filter_map(|route| match route {
            Route::Http(address) => Some(&**address),
            Route::Command(_) | Route::Host(_) => None,
        })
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
    fn new(
        name: &str,
        price: Option<Price>,
        queue: &LastHeard,
        options: &Options,
    ) -> Result<Self, ConfigError> {
        match name {
            "command" => {
                let line = options.command.clone().filter(|line| !line.trim().is_empty());
                line.map(Self::Command).ok_or(ConfigError::MissingCommand)
            }
            "host" => options.exchange.clone().map(Self::Host).ok_or(ConfigError::MissingExchange),
            _ => Ok(Self::Http(Address::new(name, price, queue, options)?.into())),
        }
    }

    /// Everything about the route that can change an answer.
    pub fn identity(&self) -> String {
        match self {
            Self::Http(address) => address.identity(),
            Self::Command(line) => format!("command {line}"),
            Self::Host(_) => "host".to_owned(),
        }
    }
}

impl Address {
    fn new(
        name: &str,
        price: Option<Price>,
        queue: &LastHeard,
        options: &Options,
    ) -> Result<Self, ConfigError> {
        let Options { env, reasoning, .. } = options;
        let (provider, model) = name.split_once('/').unwrap_or_default();
        let provider = PROVIDERS.iter().find(|it| it.name == provider && !model.is_empty());
        let provider = provider.ok_or_else(|| ConfigError::UnknownModel(name.to_owned()))?;

        let target = Target { model, server: provider.server(options.url.as_deref(), env)?, env };
        let (api, url) = (provider.locate)(&target)?;
        let is_own = target.server.is_some() && provider.cloud.is_none() || is_loopback(&url);
        let headers = match api {
            Api::Messages => {
                let workspace = variable(env, &["ANTHROPIC_WORKSPACE_ID"]);
                let workspace = workspace.map(|(_, id)| ("anthropic-workspace-id", id));
                [("anthropic-version", "2023-06-01")].into_iter().chain(workspace).collect()
            }
            _ => Vec::new(),
        };
        let context_tokens = match variable(env, &["OLLAMA_CONTEXT_LENGTH"]) {
            Some((_, tokens)) if api == Api::Ollama && tokens != "0" => {
                tokens.parse().or(Err(ConfigError::BadContextLength))?
            }
            _ => OLLAMA_CONTEXT_TOKENS,
        };
        Ok(Self {
            provider,
            api,
            model: model.to_owned(),
            credential: Credential::find(provider, env),
            headers: headers.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            proxy: proxy_for(&url, env)?,
            url,
            queue: is_own.then(|| queue.clone()),
            reasoning: *reasoning,
            price,
            context_tokens,
        })
    }

    fn missing_key(&self) -> ConfigError {
        let model = format!("{}/{}", self.provider.name, self.model);
        ConfigError::MissingKey { model, variable: self.provider.keys[0].name }
    }

    fn identity(&self) -> String {
        // OpenAI's two APIs reach the same model.
        let url = self.url.as_str().replace("/responses", "/chat/completions");
        let reasoning = match self.reasoning {
            Reasoning::Low => " low",
            Reasoning::Medium => "",
            Reasoning::High => " high",
        };
        format!("{} {url} {}{reasoning}", self.provider.name, self.model)
    }
}

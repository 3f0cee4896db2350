//! Where a provider's model is, and all that a request to it needs.

use ureq::Proxy;
use url::Url;

use super::credential::{Credential, Headers};
use super::idle_timeout::LastActivity;
use super::provider::{PROVIDERS, Provider, Target};
use super::wire::Api;
use crate::model::{ConfigError, Options};
use crate::support::net::{is_loopback, proxy_for, variable};
use crate::support::settings::{Price, Reasoning};

/// Ollama reloads a model whenever the size changes. This one fits a laptop's memory beside a small model.
const OLLAMA_CONTEXT_TOKENS: u64 = 32_768;

#[derive(Clone)]
pub struct Address {
    pub provider: &'static Provider,
    pub api: Api,
    pub model: String,
    pub url: Url,
    pub credential: Credential,
    /// Those that hold no secret.
    pub headers: Headers,
    pub proxy: Option<Proxy>,
    /// `Some` for a server of the user's own, which may answer one request at a time.
    pub queue: Option<LastActivity>,
    pub reasoning: Reasoning,
    pub price: Option<Price>,
    /// What Ollama is asked for.
    pub context_tokens: u64,
}

impl Address {
    pub fn new(
        name: &str,
        price: Option<Price>,
        queue: &LastActivity,
        options: &Options,
    ) -> Result<Self, ConfigError> {
        let Options { env, reasoning, .. } = options;
        let (provider, model) = name.split_once('/').unwrap_or_default();
        let provider = PROVIDERS.iter().find(|it| it.name == provider && !model.is_empty());
        let provider = provider.ok_or_else(|| ConfigError::UnknownModel {
            model: name.to_owned(),
            providers: itertools::join(PROVIDERS.iter().map(|it| it.name), ", "),
        })?;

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
            credential: Credential::find(provider.keys, provider.cloud, env),
            headers: headers.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
            proxy: proxy_for(&url, env)?,
            url,
            queue: is_own.then(|| queue.clone()),
            reasoning: *reasoning,
            price,
            context_tokens,
        })
    }

    /// A server of the user's own may need none.
    pub fn require_key(&self) -> Result<(), ConfigError> {
        let is_missing = matches!(self.credential, Credential::Missing(_)) && self.queue.is_none();
        if is_missing { Err(self.missing_key()) } else { Ok(()) }
    }

    pub fn sign_in(&self) -> Result<(), ConfigError> {
        if self.credential.can_sign_in() { Ok(()) } else { Err(self.missing_key()) }
    }

    fn missing_key(&self) -> ConfigError {
        let model = format!("{}/{}", self.provider.name, self.model);
        ConfigError::MissingKey { model, variable: self.provider.keys[0].name }
    }

    pub fn identity(&self) -> String {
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

//! Turns the model flags into routes, or says what is wrong with them.

use std::fmt;
use std::path::{Path, PathBuf};

use super::http::{Address, LastActivity};
use super::options::{ConfigError, Options};
use crate::support::settings::Price;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Main,
    Fast,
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

impl Config {
    pub fn new(options: Options) -> Result<Self, ConfigError> {
        let config = Self::without_keys(options)?;
        config.addresses().try_for_each(Address::require_key)?;
        Ok(config)
    }

    /// For a run that only counts its questions, and so needs neither a key nor a model's name.
    pub fn for_estimate(options: Option<Options>) -> Result<Self, ConfigError> {
        // No user's command is empty, so the store has no answer from this route.
        let route = Route::Command(String::new());
        let unnamed =
            Self { options: Options::for_model("unnamed"), main: route.clone(), fast: route };
        options.map_or(Ok(unnamed), Self::without_keys)
    }

    fn without_keys(options: Options) -> Result<Self, ConfigError> {
        if options.jobs == 0 {
            return Err(ConfigError::Zero("--jobs"));
        }
        if options.timeout.is_zero() {
            return Err(ConfigError::Zero("--model-timeout"));
        }
        let queue = LastActivity::default();
        let main = Route::new(&options.model, options.price, &queue, &options)?;
        let fast = match options.fast_model.as_ref().filter(|fast| **fast != options.model) {
            Some(fast) => Route::new(fast, options.fast_price, &queue, &options)?,
            None => main.clone(),
        };
        Ok(Self { options, main, fast })
    }

    /// Signs in to the clouds now, and not with the first request.
    pub fn signed_in(self) -> Result<Self, ConfigError> {
        self.addresses().try_for_each(Address::sign_in)?;
        Ok(self)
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
        queue: &LastActivity,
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

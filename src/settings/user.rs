//! The user's own config file: the only file that may name a model.

use serde::Deserialize;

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
}

impl UserConfig {
    pub fn parse(bytes: &[u8], origin: &str) -> Result<Self, Error> {
        syntax::parse(bytes, origin, |_| Ok(()))
    }
}

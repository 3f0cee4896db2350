//! What proves to a provider who is asking: a key from the environment, or a cloud's sign-in.

mod aws;
mod google;
mod tool;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub use aws::AWS_REGION;
use tool::output_of;

use crate::support::net::{self, Env, variable};
use crate::support::pool::lock;
use crate::support::shell;

/// The clouds' tools hand out no token that has less than five minutes left.
const REUSE_FOR: Duration = Duration::from_secs(4 * 60);
const AZURE_COMMAND: &str = "az account get-access-token --scope https://ai.azure.com/.default --query accessToken --output tsv";

pub type Headers = Vec<(String, String)>;

/// A variable that holds a key, and how that key is sent.
pub struct KeyVariable {
    pub name: &'static str,
    header: &'static str,
    prefix: &'static str,
}

impl KeyVariable {
    pub const fn header(name: &'static str, header: &'static str) -> Self {
        Self { name, header, prefix: "" }
    }

    pub const fn bearer(name: &'static str) -> Self {
        Self { name, header: "authorization", prefix: "Bearer " }
    }
}

#[derive(Clone, Copy)]
pub enum Cloud {
    Aws,
    Azure,
    Google,
}

#[derive(Clone)]
pub enum Credential {
    /// The variable that a key would be in.
    Missing(&'static str),
    Key(&'static KeyVariable, String),
    SignIn(Arc<SignIn>),
}

/// Gets a cloud's short-lived secret when it is first needed, and again before it expires.
pub struct SignIn {
    cloud: Cloud,
    env: Env,
    latest: Mutex<Option<(Instant, Secret)>>,
}

#[derive(Clone)]
enum Secret {
    Token(String),
    AwsKeys(aws::Keys),
}

impl Credential {
    pub fn find(keys: &'static [KeyVariable], cloud: Option<Cloud>, env: &Env) -> Self {
        let key = keys.iter().find_map(|key| Some((key, variable(env, &[key.name])?.1)));
        match (key, cloud) {
            (Some((variable, key)), _) => Self::Key(variable, key.to_owned()),
            (None, Some(cloud)) => {
                let env = shell::without_forge_tokens(env);
                Self::SignIn(Arc::new(SignIn { cloud, env, latest: Mutex::default() }))
            }
            (None, None) => Self::Missing(keys.first().map_or("", |key| key.name)),
        }
    }

    /// For one request. The error says why the sign-in failed.
    pub fn headers(&self, url: &str, body: &[u8]) -> Result<Headers, String> {
        let one = |name: &str, value| Ok(vec![(name.to_owned(), value)]);
        match self {
            Self::Missing(_) => Ok(Vec::new()),
            Self::Key(variable, key) => one(variable.header, format!("{}{key}", variable.prefix)),
            Self::SignIn(sign_in) => match sign_in.secret()? {
                Secret::Token(token) => one("authorization", format!("Bearer {token}")),
                Secret::AwsKeys(keys) => keys.sign(&sign_in.env, url, body),
            },
        }
    }

    /// Servers echo a credential that they do not accept.
    pub fn mask_in(&self, message: &str) -> String {
        let secret = match self {
            Self::Missing(_) => None,
            Self::Key(_, key) => Some(key.clone()),
            Self::SignIn(sign_in) => match lock(&sign_in.latest).clone() {
                Some((_, Secret::Token(token))) => Some(token),
                Some((_, Secret::AwsKeys(keys))) => keys.session_token,
                None => None,
            },
        };
        net::without_key(message, &secret.unwrap_or_default())
    }

    pub fn can_sign_in(&self) -> bool {
        match self {
            Self::SignIn(sign_in) => sign_in.secret().is_ok(),
            Self::Missing(_) | Self::Key(..) => true,
        }
    }

    /// What to do when the provider does not accept it.
    pub fn advice(&self) -> String {
        match self {
            Self::Missing(variable) => format!("set {variable}"),
            Self::Key(variable, _) => format!("check the key in {}", variable.name),
            Self::SignIn(sign_in) => match sign_in.cloud {
                Cloud::Aws => "set AWS_BEARER_TOKEN_BEDROCK or valid AWS access keys, or sign in with `aws sso login`",
                Cloud::Azure => "set AZURE_OPENAI_API_KEY, or sign in with `az login`",
                Cloud::Google => "name a service account's key in GOOGLE_APPLICATION_CREDENTIALS, or sign in with `gcloud auth application-default login`",
            }
            .to_owned(),
        }
    }
}

impl SignIn {
    fn secret(&self) -> Result<Secret, String> {
        let mut latest = lock(&self.latest);
        if let Some((_, secret)) = latest.as_ref().filter(|(made, _)| made.elapsed() < REUSE_FOR) {
            return Ok(secret.clone());
        }
        let secret = match self.cloud {
            Cloud::Aws => Secret::AwsKeys(aws::Keys::find(&self.env)?),
            Cloud::Azure => Secret::Token(output_of(AZURE_COMMAND, &self.env)?),
            Cloud::Google => Secret::Token(google::token(&self.env)?),
        };
        *latest = Some((Instant::now(), secret.clone()));
        Ok(secret)
    }
}

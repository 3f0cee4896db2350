//! The providers: where each one is, which API it speaks, and which variables hold its key.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use super::credential::{AWS_REGION, Cloud, KeyVariable};
use super::wire::Api;
use crate::model::ConfigError;
use crate::support::net::{Env, variable};

pub struct Provider {
    pub name: &'static str,
    /// Names another server, as `--model-url` does.
    pub url_variable: &'static str,
    /// The first that is set is used.
    pub keys: &'static [KeyVariable],
    /// Signs in where no key is set.
    pub cloud: Option<Cloud>,
    pub locate: fn(&Target) -> Result<(Api, Url), ConfigError>,
}

/// What the user has said of a model.
pub struct Target<'a> {
    pub model: &'a str,
    /// In place of the provider's own.
    pub server: Option<Url>,
    pub env: &'a Env,
}

pub static PROVIDERS: [Provider; 8] = [
    Provider {
        name: "anthropic",
        url_variable: "ANTHROPIC_BASE_URL",
        keys: &[
            KeyVariable::header("ANTHROPIC_API_KEY", "x-api-key"),
            KeyVariable::bearer("ANTHROPIC_AUTH_TOKEN"),
        ],
        cloud: None,
        locate: |it| Ok((Api::Messages, it.url("https://api.anthropic.com", "v1", "/messages")?)),
    },
    Provider {
        name: "openai",
        url_variable: "OPENAI_BASE_URL",
        keys: &[KeyVariable::bearer("OPENAI_API_KEY")],
        cloud: None,
        locate: openai,
    },
    Provider {
        name: "gemini",
        url_variable: "GOOGLE_GEMINI_BASE_URL",
        keys: &[
            KeyVariable::header("GEMINI_API_KEY", "x-goog-api-key"),
            KeyVariable::header("GOOGLE_API_KEY", "x-goog-api-key"),
        ],
        cloud: None,
        locate: gemini,
    },
    Provider {
        name: "ollama",
        url_variable: "OLLAMA_HOST",
        keys: &[KeyVariable::bearer("OLLAMA_API_KEY")],
        cloud: None,
        locate: ollama,
    },
    Provider {
        name: "openrouter",
        url_variable: "OPENROUTER_BASE_URL",
        keys: &[KeyVariable::bearer("OPENROUTER_API_KEY")],
        cloud: None,
        locate: |it| Ok((Api::OpenRouter, it.url("https://openrouter.ai/api", "v1", CHAT)?)),
    },
    Provider {
        name: "azure",
        url_variable: "AZURE_OPENAI_ENDPOINT",
        keys: &[
            KeyVariable::header("AZURE_OPENAI_API_KEY", "api-key"),
            KeyVariable::bearer("AZURE_OPENAI_AD_TOKEN"),
        ],
        cloud: Some(Cloud::Azure),
        locate: azure,
    },
    Provider {
        name: "bedrock",
        url_variable: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        keys: &[KeyVariable::bearer("AWS_BEARER_TOKEN_BEDROCK")],
        cloud: Some(Cloud::Aws),
        locate: bedrock,
    },
    Provider {
        name: "vertex",
        url_variable: "GOOGLE_VERTEX_BASE_URL",
        keys: &[KeyVariable::bearer("CLOUDSDK_AUTH_ACCESS_TOKEN")],
        cloud: Some(Cloud::Google),
        locate: vertex,
    },
];

const CHAT: &str = "/chat/completions";
const RESPONSES: &str = "/responses";
const OLLAMA_PORT: u16 = 11434;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

impl Provider {
    /// The server that `--model-url` or the provider's variable names.
    pub fn server(&self, flag: Option<&str>, env: &Env) -> Result<Option<Url>, ConfigError> {
        let (source, url) = match (flag, variable(env, &[self.url_variable])) {
            (Some(url), _) => ("--model-url", Url::parse(url).ok()),
            (None, Some(("OLLAMA_HOST", host))) => (self.url_variable, ollama_host(host)),
            (None, Some((_, url))) => (self.url_variable, Url::parse(url).ok()),
            (None, None) => return Ok(None),
        };
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Some).ok_or(ConfigError::BadUrl(source))
    }
}

impl Target<'_> {
    /// Accepts a server with or without the API's version, and a whole endpoint too.
    fn url(&self, default: &str, version: &str, endpoint: &str) -> Result<Url, ConfigError> {
        let is_version = |segment: &str| {
            segment.strip_prefix('v').is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
        };
        self.with_path(default, |base| match base {
            _ if base.ends_with(endpoint) => base.to_owned(),
            _ if base.split('/').any(is_version) => format!("{base}{endpoint}"),
            _ => format!("{base}/{version}{endpoint}"),
        })
    }

    fn with_path(&self, default: &str, path: impl Fn(&str) -> String) -> Result<Url, ConfigError> {
        let url = self.server.clone().or_else(|| Url::parse(default).ok());
        let mut url = url.ok_or_else(|| ConfigError::BadRegion(default.to_owned()))?;
        url.set_path(&path(url.path().trim_end_matches('/')));
        Ok(url)
    }

    fn ends_with(&self, endpoint: &str) -> bool {
        self.server.as_ref().is_some_and(|url| url.path().trim_end_matches('/').ends_with(endpoint))
    }

    fn required(&self, names: &[&'static str], example: &'static str) -> Result<&str, ConfigError> {
        let missing = ConfigError::MissingVariable { variable: names[0], example };
        variable(self.env, names).map(|(_, value)| value).ok_or(missing)
    }
}

/// Every model of OpenAI's takes Responses, and some nothing else. Other servers know Chat Completions best.
fn openai(target: &Target) -> Result<(Api, Url), ConfigError> {
    let is_openais = ["gpt-", "o1", "o3", "codex"].iter().any(|it| target.model.starts_with(it));
    let needs_responses =
        is_openais && target.model.split('-').any(|it| matches!(it, "codex" | "pro"));
    let prefers_responses = target.server.is_none() || needs_responses;
    let (api, endpoint) =
        match target.ends_with(RESPONSES) || prefers_responses && !target.ends_with(CHAT) {
            true => (Api::Responses, RESPONSES),
            false => (Api::ChatCompletions, CHAT),
        };
    Ok((api, target.url("https://api.openai.com", "v1", endpoint)?))
}

fn gemini(target: &Target) -> Result<(Api, Url), ConfigError> {
    // The API lists its models with this prefix.
    let endpoint =
        format!("/models/{}:generateContent", target.model.trim_start_matches("models/"));
    Ok((Api::Gemini, target.url("https://generativelanguage.googleapis.com", "v1beta", &endpoint)?))
}

/// Ollama's own API, since its OpenAI one cannot set the context's size and cuts long prompts silently.
fn ollama(target: &Target) -> Result<(Api, Url), ConfigError> {
    let url = target.with_path(&format!("http://localhost:{OLLAMA_PORT}"), |base| {
        let root = ["/v1", "/api", "/api/chat"].iter().find_map(|end| base.strip_suffix(end));
        format!("{}/api/chat", root.unwrap_or(base))
    })?;
    Ok((Api::Ollama, url))
}

/// The variable also tells the server where to listen, so it may be as little as `0.0.0.0` or `:8080`.
fn ollama_host(host: &str) -> Option<Url> {
    let mut url = match host {
        _ if host.contains("://") => Url::parse(host).ok()?,
        _ if host.starts_with(':') => Url::parse(&format!("http://localhost{host}")).ok()?,
        _ => {
            let mut url = Url::parse(&format!("http://{host}")).ok()?;
            if url.port().is_none() && !host.ends_with(":80") {
                url.set_port(Some(OLLAMA_PORT)).ok()?;
            }
            url
        }
    };
    if matches!(url.host_str(), Some("0.0.0.0" | "[::]")) {
        url.set_host(Some("localhost")).ok()?;
    }
    Some(url)
}

fn azure(target: &Target) -> Result<(Api, Url), ConfigError> {
    if target.server.is_none() {
        target.required(&["AZURE_OPENAI_ENDPOINT"], "https://NAME.openai.azure.com")?;
    }
    let url = target.with_path("", |base| match base {
        // The portal shows a whole endpoint for each deployment.
        _ if base.ends_with(CHAT) || base.ends_with(RESPONSES) => base.to_owned(),
        _ => {
            let root = base.trim_end_matches("/v1").trim_end_matches("/openai");
            format!("{root}/openai/v1{RESPONSES}")
        }
    })?;
    Ok((if target.ends_with(CHAT) { Api::ChatCompletions } else { Api::Responses }, url))
}

fn bedrock(target: &Target) -> Result<(Api, Url), ConfigError> {
    let region = target.required(AWS_REGION, "us-east-1")?;
    let model = utf8_percent_encode(target.model, RESERVED);
    let url = target
        .with_path(&format!("https://bedrock-runtime.{region}.amazonaws.com"), |base| {
            format!("{base}/model/{model}/converse-stream")
        })?;
    Ok((Api::Converse, url))
}

fn vertex(target: &Target) -> Result<(Api, Url), ConfigError> {
    let projects = ["GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"];
    let project = target.required(&projects, "my-project")?;
    let location = variable(target.env, &["GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"]);
    let location = location.map_or("global", |(_, location)| location);
    let server = match location {
        "global" => "https://aiplatform.googleapis.com".to_owned(),
        "us" | "eu" => format!("https://aiplatform.{location}.rep.googleapis.com"),
        region => format!("https://{region}-aiplatform.googleapis.com"),
    };
    let model = target.model;
    let (api, method) = match model.starts_with("claude") {
        true => (Api::VertexMessages, format!("anthropic/models/{model}:streamRawPredict")),
        false => (Api::Gemini, format!("google/models/{model}:generateContent")),
    };
    let endpoint = format!("/projects/{project}/locations/{location}/publishers/{method}");
    Ok((api, target.url(&server, "v1", &endpoint)?))
}

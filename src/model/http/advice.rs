//! Says what failed, and what the user can do about it.

use std::time::Duration;

use super::address::Address;
use super::error::{Kind, RequestError};
use crate::support::net::excerpt;
use crate::support::problem::Problem;

/// Advice for errors that are known by their text, whatever their status.
const ADVICE_BY_TEXT: &[(&str, &str)] = &[
    (
        "anthropic-workspace-id",
        "set ANTHROPIC_WORKSPACE_ID to the ID of a workspace that the key may use",
    ),
    (
        "on-demand throughput",
        "name its inference profile, which has `us.`, `eu.` or `global.` before the model's ID",
    ),
    (
        "deploymentnotfound",
        "after `azure/`, give the name of your deployment, and check AZURE_OPENAI_ENDPOINT",
    ),
    ("more system memory", "name a smaller model, or set OLLAMA_CONTEXT_LENGTH below 32768"),
    ("v1/responses", "end --model-url in /responses"),
];

/// Names the server by its origin alone: the rest of a URL can hold a password.
pub fn explain(address: &Address, error: &RequestError) -> Problem {
    let Address { provider, model, url, .. } = address;
    let (origin, detail) =
        (url.origin().ascii_serialization(), excerpt(&address.credential.mask_in(&error.detail)));
    let verb = if error.kind == Kind::Refused { "refused the prompt" } else { "failed" };
    let reason = format!("{}/{model} at {origin} {verb} ({detail})", provider.name);
    Problem::new(reason, advice(address, error))
}

fn advice(address: &Address, error: &RequestError) -> String {
    if let Some((_, advice)) = ADVICE_BY_TEXT.iter().find(|(words, _)| error.mentions(&[words])) {
        return (*advice).to_owned();
    }
    let is_ollama = address.provider.name == "ollama";
    match error.kind {
        Kind::Busy(Some(pause)) if !pause.is_zero() => {
            let pause = Duration::from_secs(pause.as_secs().max(1));
            format!("run again in {}", humantime::format_duration(pause))
        }
        Kind::Busy(_) | Kind::Internal => "run again later, or with fewer --jobs".into(),
        Kind::Silent => "raise --model-timeout if it needs longer".into(),
        Kind::Endless => "lower --reasoning, or raise --model-timeout".into(),
        Kind::Unauthorized => address.credential.advice(),
        Kind::Forbidden => {
            format!("ask for access to this model, or {}", address.credential.advice())
        }
        Kind::Refused => "name another model, or leave the files out with `ignore.paths`".into(),
        Kind::Unpaid => "check the account's billing and quota".into(),
        Kind::Unreachable if is_ollama => {
            "start it with `ollama serve`, or name the server in OLLAMA_HOST".into()
        }
        Kind::Unreachable => "check that the server is up, and its address".into(),
        Kind::NotFound if is_ollama => {
            format!("get the model with `ollama pull {}`", address.model)
        }
        Kind::NotFound | Kind::Oversized => {
            "check the model's name and the server's address".into()
        }
        Kind::Rejected | Kind::Overflow => {
            "if that does not say what to change, name another model".into()
        }
    }
}

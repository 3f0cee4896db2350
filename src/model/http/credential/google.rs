//! An access token for Google Cloud, from the application default credentials.

use std::fs;

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::tool::{SIGN_IN_TIMEOUT, output_of};
use crate::model::answer::read_capped;
use crate::support::jwt::SigningKey;
use crate::support::net::{self, Env, excerpt, variable};

const FILE_VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";

#[derive(Deserialize)]
struct ServiceAccount {
    client_email: String,
    private_key: String,
    token_uri: String,
}

/// A service account's key needs no `gcloud`, which a container seldom has. All else is left to it.
pub fn token(env: &Env) -> Result<String, String> {
    let mut env = env.clone();
    if let Some((_, path)) = variable(&env, &[FILE_VARIABLE]) {
        let unreadable = |error| format!("the file in {FILE_VARIABLE} cannot be read: {error}");
        let path = std::path::absolute(path).map_err(unreadable)?;
        let text = fs::File::open(&path).and_then(read_capped).map_err(unreadable)?;
        if let Ok(account) = serde_json::from_str::<ServiceAccount>(&text.unwrap_or_default()) {
            return account.token(&env);
        }
        // `gcloud` runs in another folder.
        env.insert(FILE_VARIABLE.to_owned(), path.to_string_lossy().into_owned());
    }
    output_of("gcloud auth application-default print-access-token", &env)
}

impl ServiceAccount {
    fn token(&self, env: &Env) -> Result<String, String> {
        let scope = "https://www.googleapis.com/auth/cloud-platform";
        let claims = json!({ "iss": self.client_email, "aud": self.token_uri, "scope": scope });
        let key = SigningKey::from_pem(self.private_key.as_bytes());
        let (assertion, url) = (key.and_then(|key| key.sign(claims)))
            .zip(Url::parse(&self.token_uri).ok())
            .ok_or(format!("the key in {FILE_VARIABLE} is damaged"))?;
        let proxy = net::proxy_for(&url, env).map_err(|error| error.to_string())?;
        let grant = "urn:ietf:params:oauth:grant-type:jwt-bearer";
        let reply = net::agent(proxy, SIGN_IN_TIMEOUT)
            .post(url.as_str())
            .send_form([("grant_type", grant), ("assertion", &assertion)])
            .and_then(|reply| reply.into_body().read_to_string())
            .map_err(|error| format!("Google's sign-in cannot be reached: {error}"))?;
        let json: Value = serde_json::from_str(&reply).unwrap_or_default();
        let token = json["access_token"].as_str().map(str::to_owned);
        token.ok_or_else(|| format!("Google refused the service account: {}", excerpt(&reply)))
    }
}

//! AWS access keys, and the signature that they put on a request.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use serde::Deserialize;

use super::tool::output_of;
use crate::support::net::{Env, variable};

pub const AWS_REGION: &[&str] = &["AWS_REGION", "AWS_DEFAULT_REGION"];

#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Keys {
    access_key_id: String,
    secret_access_key: String,
    pub session_token: Option<String>,
}

impl Keys {
    /// From the environment, or else from the AWS CLI, which knows profiles, SSO and roles.
    pub fn find(env: &Env) -> Result<Self, String> {
        let get = |name| variable(env, &[name]).map(|(_, value)| value.to_owned());
        match get("AWS_ACCESS_KEY_ID").zip(get("AWS_SECRET_ACCESS_KEY")) {
            Some((access_key_id, secret_access_key)) => Ok(Self {
                access_key_id,
                secret_access_key,
                session_token: get("AWS_SESSION_TOKEN"),
            }),
            None => {
                let exported = output_of("aws configure export-credentials --format process", env)?;
                // The parser's message could quote a key.
                serde_json::from_str(&exported).or(Err("`aws` printed no access keys".into()))
            }
        }
    }

    /// The headers that sign this request.
    pub fn sign(self, env: &Env, url: &str, body: &[u8]) -> Result<Vec<(String, String)>, String> {
        let Self { access_key_id: id, secret_access_key: secret, session_token } = self;
        let identity = Credentials::new(id, secret, session_token, None, "peerage").into();
        let (_, region) = variable(env, AWS_REGION).unwrap_or_default();
        let signed = || {
            let params = SigningParams::builder()
                .identity(&identity)
                .region(region)
                .name("bedrock")
                .time(SystemTime::now())
                .settings(SigningSettings::default())
                .build()
                .ok()?;
            let body = SignableBody::Bytes(body);
            let request = SignableRequest::new("POST", url, [].into_iter(), body).ok()?;
            let (instructions, _) = sign(request, &params.into()).ok()?.into_parts();
            Some(instructions.headers().map(|(name, value)| (name.into(), value.into())).collect())
        };
        signed().ok_or("the AWS keys cannot sign a request".into())
    }
}

//! One GitHub App, installed on the organisation: its sign-in, and the tokens that it is given.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, RsaPublicKeyComponents};
use base64::prelude::*;
use num_bigint::BigUint;
use serde_json::{Value, json};

use super::account::{self, Scope, Viewer};
use super::refusal::Refusal;
use super::serve::REST;
use super::state::{FIRST_ID, World, time};
use super::{GitHub, NAME, OWNER};
use crate::http::{Request, Response};

/// The account that the App's tokens act as.
pub const APP: &str = "panel[bot]";
const ID: u64 = 4242;
const INSTALLATION: &str = "77";
const EXPONENT: u32 = 65_537;

/// A token that the App has asked for.
#[derive(Clone, Debug)]
pub struct Grant {
    pub token: String,
    /// Null for all of them.
    pub repositories: Value,
    pub permissions: Value,
}

impl GitHub {
    /// Returns `PEERAGE_APP_ID` and `PEERAGE_APP_KEY`.
    pub fn install_app(&self, permissions: Value) -> [(&'static str, String); 2] {
        self.shared.world().app_permissions = Some(permissions);
        [("PEERAGE_APP_ID", ID.to_string()), ("PEERAGE_APP_KEY", private_key())]
    }

    /// Oldest first.
    pub fn grants(&self) -> Vec<Grant> {
        self.shared.world().grants.clone()
    }

    /// Lets the hour pass that the App's tokens are good for.
    pub fn expire_grants(&self) {
        self.shared.world().tokens.retain(|_, viewer| viewer.login != APP);
    }
}

impl World {
    /// `None` unless the route is one for which the App signs in as itself.
    pub fn answer_app(&mut self, request: &Request) -> Option<Result<Response, Refusal>> {
        let route: Vec<_> = request.target().0.strip_prefix(REST)?.split('/').skip(1).collect();
        matches!(route[..], ["app", ..] | ["repos", _, _, "installation"]).then(|| {
            let jwt = request.header("authorization").and_then(|it| it.strip_prefix("Bearer "));
            let refused = || Refusal::new(401, "A JSON web token could not be decoded");
            jwt.and_then(verify).ok_or_else(refused)?;
            let granted = self.app_permissions.clone().ok_or_else(Refusal::not_found)?;
            match (request.method.as_str(), &route[..]) {
                ("GET", ["app", "installations"]) => {
                    Ok(Response::json(200, &json!([self.installation(&granted)])))
                }
                ("GET", ["repos", OWNER, NAME, "installation"]) => {
                    Ok(Response::json(200, &self.installation(&granted)))
                }
                ("POST", ["app", "installations", INSTALLATION, "access_tokens"]) => {
                    self.grant(&granted, &request.json())
                }
                _ => Err(Refusal::not_found()),
            }
        })
    }

    /// Whether the token, if it is the App's, is kept from reading code.
    pub fn lacks_contents(&self, request: &Request) -> bool {
        let token = request.header("authorization").and_then(account::token);
        let lacks = |it: &Grant| it.permissions["contents"].is_null();
        self.grants.iter().any(|it| Some(&it.token) == token.as_ref() && lacks(it))
    }

    fn grant(&mut self, granted: &Value, wish: &Value) -> Result<Response, Refusal> {
        let repositories = wish["repositories"].clone();
        let permissions = wish.get("permissions").unwrap_or(granted).clone();
        let is_granted = |(name, level): (&String, &Value)| {
            granted[name] == *level || granted[name] == "write" && level == "read"
        };
        if !permissions.as_object().unwrap().iter().all(is_granted) {
            let words = "The permissions requested are not granted to this installation.";
            return Err(Refusal::unprocessable(words));
        } else if repositories.as_array().is_some_and(|all| all.iter().any(|it| it != NAME)) {
            return Err(Refusal::unprocessable("A repository is not accessible."));
        }
        let scope = match ["pull_requests", "contents"].map(|it| permissions[it] == "write") {
            [true, true] => Scope::Full,
            [true, false] => Scope::PullRequests,
            [false, _] => Scope::Read,
        };
        let token = format!("ghs_{ID}_{:x>60}", self.grants.len());
        self.tokens.insert(token.clone(), Viewer { login: APP.to_owned(), scope });
        let expires =
            humantime::format_rfc3339_seconds(SystemTime::now() + Duration::from_hours(1));
        let reply = json!({ "token": token, "expires_at": expires.to_string(), "permissions": permissions });
        self.grants.push(Grant { token, repositories, permissions });
        Ok(Response::json(201, &reply))
    }

    fn installation(&self, permissions: &Value) -> Value {
        let api = format!("{}{REST}", self.url);
        json!({
            "id": INSTALLATION.parse::<u64>().unwrap(),
            "account": self.rest_user(OWNER),
            "permissions": permissions,
            "events": ["issue_comment", "pull_request"],
            "app_id": ID,
            "app_slug": "panel",
            "target_id": account::id(OWNER),
            "target_type": "Organization",
            "repository_selection": "all",
            "access_tokens_url": format!("{api}/app/installations/{INSTALLATION}/access_tokens"),
            "repositories_url": format!("{api}/installation/repositories"),
            "html_url": format!("{}/settings/installations/{INSTALLATION}", self.url),
            "created_at": time(FIRST_ID),
            "updated_at": time(FIRST_ID),
            "single_file_name": null,
            "suspended_by": null,
            "suspended_at": null,
        })
    }
}

/// `Some` if it is signed with the App's key, names the App, and is good now for ten minutes at most.
fn verify(jwt: &str) -> Option<()> {
    let decode = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part).ok();
    let read = |part| serde_json::from_slice::<Value>(&decode(part)?).ok();
    let (message, signature) = jwt.rsplit_once('.')?;
    let [p, q] = primes();
    let (n, e) = ((p * q).to_bytes_be(), BigUint::from(EXPONENT).to_bytes_be());
    let key = RsaPublicKeyComponents { n, e };
    key.verify(&RSA_PKCS1_2048_8192_SHA256, message.as_bytes(), &decode(signature)?).ok()?;

    let (header, claims) = message.split_once('.')?;
    let (header, claims) = (read(header)?, read(claims)?);
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs();
    let is_current =
        claims["iat"].as_u64()? <= now && (now..=now + 600).contains(&claims["exp"].as_u64()?);
    let is_ours = [json!(ID), json!(ID.to_string())].contains(&claims["iss"]);
    (header["alg"] == "RS256" && is_current && is_ours).then_some(())
}

/// The two largest primes of 1,024 bits: a key that needs no generating, and protects nothing.
fn primes() -> [BigUint; 2] {
    [105_u32, 179].map(|gap| BigUint::from(2_u32).pow(1024) - gap)
}

/// In PKCS#1, as GitHub hands it out.
pub fn private_key() -> String {
    let ([p, q], e) = (primes(), BigUint::from(EXPONENT));
    let (p1, q1) = (&p - 1_u32, &q - 1_u32);
    let d = e.modinv(&(&p1 * &q1)).unwrap();
    let (n, dp, dq, inverse) = (&p * &q, &d % p1, &d % q1, q.modinv(&p).unwrap());
    let integers = [BigUint::ZERO, n, e, d, p, q, dp, dq, inverse]
        .map(|it| der(0x02, &num_bigint::BigInt::from(it).to_signed_bytes_be()));
    let (text, label) = (BASE64_STANDARD.encode(der(0x30, &integers.concat())), "RSA PRIVATE KEY");
    format!("-----BEGIN {label}-----\n{text}\n-----END {label}-----\n")
}

fn der(tag: u8, content: &[u8]) -> Vec<u8> {
    let length = match u16::try_from(content.len()).unwrap().to_be_bytes() {
        [0, low @ ..0x80] => vec![low],
        [0, low] => vec![0x81, low],
        [high, low] => vec![0x82, high, low],
    };
    [&[tag], &length[..], content].concat()
}

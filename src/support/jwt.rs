//! Signs JSON Web Tokens with RS256, which is how a GitHub App and a Google service account sign in.

use std::time::{SystemTime, UNIX_EPOCH};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use rustls_pki_types::PrivateKeyDer;
use rustls_pki_types::pem::PemObject;
use serde_json::{Value, json};

pub struct SigningKey(RsaKeyPair);

impl SigningKey {
    /// `None` unless `pem` holds an RSA private key.
    pub fn from_pem(pem: &[u8]) -> Option<Self> {
        let key = match PrivateKeyDer::from_pem_slice(pem).ok()? {
            PrivateKeyDer::Pkcs1(key) => RsaKeyPair::from_der(key.secret_pkcs1_der()),
            key => RsaKeyPair::from_pkcs8(key.secret_der()),
        };
        key.ok().map(Self)
    }

    /// A token for a few minutes. GitHub allows ten, and its clock may differ from ours either way.
    pub fn sign(&self, mut claims: Value) -> Option<String> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        (claims["iat"], claims["exp"]) = (now.saturating_sub(60).into(), (now + 5 * 60).into());
        let header = json!({ "alg": "RS256", "typ": "JWT" });
        let parts = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
        let (message, mut signature) = (parts.join("."), vec![0; self.0.public_modulus_len()]);
        let random = SystemRandom::new();
        self.0.sign(&RSA_PKCS1_SHA256, &random, message.as_bytes(), &mut signature).ok()?;
        Some(format!("{message}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}

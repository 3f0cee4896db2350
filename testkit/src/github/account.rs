//! Who is asking, and what they may do.

use base64::prelude::*;

use super::refusal::Refusal;
use super::state::World;
use crate::http::Request;

/// The account behind a workflow's token.
pub const ACTIONS: &str = "github-actions[bot]";
/// Stands for a deleted account: its posts have a null author.
pub const GHOST: &str = "ghost";

/// What a token allows, whatever its owner may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Read,
    /// Comments and reviews, but not `contents: write`, which resolving needs.
    PullRequests,
    Full,
}

#[derive(Clone)]
pub struct Viewer {
    /// Empty without a token.
    pub login: String,
    pub scope: Scope,
}

impl Viewer {
    pub fn is_anonymous(&self) -> bool {
        self.login.is_empty()
    }

    /// How GitHub words a token's lack of a permission.
    pub fn not_accessible(&self) -> String {
        let kind = if is_bot(&self.login) { "integration" } else { "personal access token" };
        format!("Resource not accessible by {kind}")
    }
}

pub fn is_bot(login: &str) -> bool {
    login.ends_with("[bot]")
}

pub fn id(login: &str) -> u32 {
    login.bytes().fold(7, |id, byte| (id * 31 + u32::from(byte)) % 100_000_007)
}

impl World {
    pub fn identify(&self, request: &Request) -> Result<Viewer, Refusal> {
        let Some(header) = request.header("authorization") else {
            return Ok(Viewer { login: String::new(), scope: Scope::Read });
        };
        if header.contains(',') {
            return Err(Refusal::new(400, "Duplicate header: \"Authorization\""));
        }
        let viewer = token(header).and_then(|token| self.tokens.get(&token));
        viewer.cloned().ok_or_else(|| Refusal::new(401, "Bad credentials"))
    }

    pub fn has_access(&self, login: &str) -> bool {
        is_bot(login) || self.writers.contains(login)
    }

    /// Whether `owner/name` exists, as far as this viewer can tell.
    pub fn shows(&self, viewer: &Viewer, owner: &str, name: &str) -> bool {
        let exists = name == super::NAME && self.git.path(owner).exists();
        exists && (!self.private || self.has_access(&viewer.login))
    }

    pub fn association(&self, login: &str) -> &'static str {
        if self.writers.contains(login) && !self.private_members.contains(login) {
            "COLLABORATOR"
        } else {
            "NONE"
        }
    }
}

pub fn token(authorization: &str) -> Option<String> {
    let (scheme, value) = authorization.split_once(' ')?;
    match scheme.to_lowercase().as_str() {
        "bearer" | "token" => Some(value.to_owned()),
        "basic" => {
            let pair = String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?;
            Some(pair.split_once(':')?.1.to_owned())
        }
        _ => None,
    }
}

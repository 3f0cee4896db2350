//! What a token may do in a repository, as far as reading can tell.

use ureq::http::Method;

use super::rest::RestClient;
use super::transport::{HttpRequest, RetryPolicy};
use super::{Error, Login, Repository, gitlab};
use crate::repo::change::{Account, ForgeKind};
use crate::support::net;

/// Each is `None` where the forge does not say.
pub struct Access {
    pub account: Option<Account>,
    /// Whether the account may, whatever its token allows.
    pub can_push: Option<bool>,
    /// Only GitHub's classic and OAuth tokens show their scopes.
    pub is_scoped_to_write: Option<bool>,
    /// What a token must be given, in the forge's own words.
    pub needed_to_post: &'static str,
}

impl Login {
    /// Fails unless the token can read `repository` and its pull requests.
    pub fn access(&self, repository: &Repository) -> Result<Access, Error> {
        let transport = self.transport(repository.site.kind, RetryPolicy::Full);
        let rest = RestClient::new(repository.clone(), transport, None);
        let (url, subject) = (&rest.url(""), &repository.to_string());
        let reply =
            rest.transport.reply(&HttpRequest { method: Method::GET, url, body: None, subject })?;
        self.open(repository, RetryPolicy::Full).open_pulls()?;
        let is_public = reply.body["private"] == false;
        let writes = |scope: &str| scope == "repo" || scope == "public_repo" && is_public;
        let scopes = net::header(&reply.headers, "x-oauth-scopes");
        Ok(Access {
            account: rest.viewer(None),
            can_push: reply.body["permissions"]["push"]
                .as_bool()
                .or_else(|| gitlab::can_push(&reply.body)),
            is_scoped_to_write: scopes.map(|scopes| scopes.split(',').map(str::trim).any(writes)),
            needed_to_post: match repository.site.kind {
                ForgeKind::GitHub => {
                    "`pull-requests: write`, and `contents: write` to resolve and push"
                }
                ForgeKind::Gitea => "the scopes `write:issue` and `write:repository`",
                ForgeKind::GitLab => "the scope `api`",
            },
        })
    }
}

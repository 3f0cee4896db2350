//! Opens a forge of any kind.

use std::sync::Arc;

use ureq::Proxy;
use url::Url;

use super::gitea::Gitea;
use super::github::GitHub;
use super::gitlab::GitLab;
use super::rest::RestClient;
use super::transport::{RetryPolicy, Transport};
use super::{Forge, Repository, Site, Token, account};
use crate::repo::change::ForgeKind;
use crate::support::net::{self, BadProxy, Env};
use crate::support::state::Store;

/// A token, with the proxy and the cache for requests that use it.
#[derive(Clone)]
pub struct Login {
    pub token: Token,
    proxy: Option<Proxy>,
    cache: Arc<dyn Store>,
    assumed: Option<String>,
}

impl Login {
    /// `env` may name a proxy. `cache` keeps replies that the forge can confirm as unchanged.
    pub fn new(
        site: &Site,
        token: Token,
        env: &Env,
        cache: Arc<dyn Store>,
    ) -> Result<Self, BadProxy> {
        let proxy = Url::parse(&site.api).map_or(Ok(None), |api| net::proxy_for(&api, env))?;
        Ok(Self { token, proxy, cache, assumed: None })
    }

    /// Takes `login` for our account whenever the forge names none.
    pub fn assuming(self, login: &str) -> Self {
        let login = login.trim().trim_start_matches('@').to_owned();
        Self { assumed: (!login.is_empty()).then_some(login), ..self }
    }

    /// Sends nothing yet. `repository` must be on the site that the token is for.
    pub fn open(&self, repository: &Repository, retry_policy: RetryPolicy) -> Arc<dyn Forge> {
        let kind = repository.site.kind;
        let transport = self.transport(kind, retry_policy);
        let rest = RestClient::new(
            repository.clone(),
            transport,
            self.assumed.as_deref().map(|it| account(kind, it)),
        );
        match kind {
            ForgeKind::GitHub => Arc::new(GitHub::new(rest)),
            ForgeKind::Gitea => Arc::new(Gitea::new(rest)),
            ForgeKind::GitLab => Arc::new(GitLab::new(rest)),
        }
    }

    pub(super) fn with_token(&self, token: Token) -> Self {
        Self { token, ..self.clone() }
    }

    pub(super) fn transport(&self, kind: ForgeKind, retry_policy: RetryPolicy) -> Transport {
        let Self { token, proxy, cache, .. } = self.clone();
        Transport::new(kind, token, proxy, cache, retry_policy)
    }
}

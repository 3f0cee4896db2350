//! The forges that this machine knows of: what is on each, and how to sign in there.

mod client;
mod variables;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use variables::NamedSites;

use super::{Login, Repository, Site, Token};
use crate::repo::cache::Cache;
use crate::repo::change::ForgeKind;
use crate::support::net::{self, Env};
use crate::support::problem::Problem;

pub struct Forges<'a> {
    env: &'a Env,
    cache: Cache,
    named: NamedSites,
    /// What the clients have answered, by the address of the API. To ask one starts a process.
    stored_tokens: RefCell<HashMap<String, Option<String>>>,
}

#[derive(Debug)]
pub enum SignInError {
    NoToken(Problem),
    /// A variable or an address is wrong.
    BadInput(Problem),
}

fn bad_input(error: impl ToString) -> SignInError {
    SignInError::BadInput(error.to_string().into())
}

impl<'a> Forges<'a> {
    pub fn new(env: &'a Env, cache: Cache) -> Result<Self, SignInError> {
        let named = NamedSites::read(env).map_err(SignInError::BadInput)?;
        Ok(Self { env, cache, named, stored_tokens: RefCell::default() })
    }

    /// Whether `site` is surely a forge, and not just some remote's host.
    pub fn recognises(&self, site: &Site) -> bool {
        site.is_hosted_by_github() || self.named.known.contains(site)
    }

    /// Whether nothing has told what kind of forge `site` is.
    pub fn is_unknown(&self, site: &Site) -> bool {
        site.kind == ForgeKind::GitHub && !self.recognises(site)
    }

    /// The first that is named of each kind.
    pub fn one_of_each_kind(&self) -> impl Iterator<Item = &Site> {
        let first = |kind| self.named.known.iter().find(|site| site.kind == kind);
        ForgeKind::ALL.into_iter().filter_map(first)
    }

    /// The repository that a remote's address names. The user's logins tell what an unknown host is,
    /// and nothing is sent to one that has none.
    pub fn repository_at(&self, address: &str) -> Option<Repository> {
        let read_as = |kind| Repository::of_remote(address, &self.named.known, kind);
        let has_glabs_login = |it: &Repository| {
            !self.recognises(&it.site)
                && it.site != Site::gitlab_com()
                && self.stored_token(&it.site).is_some()
        };
        read_as(Site::gitlab).filter(has_glabs_login).or_else(|| read_as(Site::at))
    }

    /// From the address of any page of a pull request.
    pub fn pull_at(&self, address: &str) -> Result<(Repository, u64), SignInError> {
        Repository::of_pull(address, &self.named.known).ok_or_else(|| {
            bad_input(match address.contains("/pulls/") {
                true => "that is not a pull request's address on a known forge; for Gitea or Forgejo, set GITEA_SERVER_URL to the address of its front page",
                false => "that is not a pull request's address; write it like https://github.com/OWNER/REPO/pull/123",
            })
        })
    }

    /// The repository in a short name such as `acme/shop#7`, where `#` is the `sign`. It is on the
    /// site that is `near`, if that fits.
    pub fn repository_named(
        &self,
        name: &str,
        sign: char,
        near: Option<&Site>,
    ) -> Option<Repository> {
        let NamedSites { default, gitlab, .. } = &self.named;
        let site = match sign == gitlab.kind.number_sign() {
            true => near.filter(|it| it.kind == gitlab.kind).unwrap_or(gitlab),
            false => near.filter(|it| self.recognises(it)).unwrap_or(default),
        };
        Repository::named(site, name)
    }

    /// The repository whose Actions we run in.
    pub fn of_workflow(&self) -> Option<Repository> {
        let (_, name) = net::variable(self.env, &["GITHUB_REPOSITORY"])?;
        Repository::named(&self.named.of_workflow, name)
    }

    /// For a forge that the user pointed at.
    pub fn login(&self, site: &Site) -> Result<Login, SignInError> {
        net::check_scheme(&site.api).map_err(bad_input)?;
        self.login_if_any(site)?.ok_or_else(|| SignInError::NoToken(self.no_token(site)))
    }

    pub fn login_if_any(&self, site: &Site) -> Result<Option<Login>, SignInError> {
        let set = net::variable(self.env, &self.named.token_variables(site));
        let token = set.map(|(_, token)| token.to_owned()).or_else(|| self.stored_token(site));
        let cache = Arc::new(self.cache.store(site.host()));
        let login = token.map(|token| Login::new(site, Token::new(token), self.env, cache));
        login.transpose().map_err(bad_input)
    }

    fn stored_token(&self, site: &Site) -> Option<String> {
        let mut known = self.stored_tokens.borrow_mut();
        known.entry(site.api.clone()).or_insert_with(|| client::token(site)).clone()
    }

    fn no_token(&self, site: &Site) -> Problem {
        let host = site.host();
        let sign_in =
            client::name(site.kind).map(|it| format!("run `{it} auth login --hostname {host}`"));
        let ways = self.named.advice(site).into_iter().chain(sign_in).join(", or ");
        let advice = match self.is_unknown(site) {
            false => ways,
            true => format!(
                "if it is a GitHub, {ways}; if it is a GitLab, set GITLAB_SERVER_URL and GITLAB_TOKEN; \
                if it is a Gitea or a Forgejo, set GITEA_SERVER_URL and GITEA_TOKEN"
            ),
        };
        Problem::new(format!("there is no token for {host}"), advice)
    }
}

//! Which forges the environment names, and the token that belongs to each.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use url::Url;
use wait_timeout::ChildExt;

use super::{Error, Machine};
use crate::forge::{GitHub, Patience, Repository, Site, Token, Transport};
use crate::net;
use crate::outcome::Cause;
use crate::state::Store;

const USUAL_TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKENS: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const GH_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Forges<'a> {
    machine: &'a Machine,
    /// The forge that is meant when nothing names one.
    pub home: Site,
    /// Those that `GH_TOKEN` may be sent to, with `home` first.
    pub known: Vec<Site>,
}

/// A token, and the way to the forge that it is for.
#[derive(Clone)]
pub struct Login {
    pub token: Token,
    proxy: Option<ureq::Proxy>,
    cache: Arc<dyn Store>,
}

impl<'a> Forges<'a> {
    pub fn new(machine: &'a Machine) -> Result<Self, Error> {
        let address = |name: &str| match machine.variable(name).map(str::trim) {
            Some(value) if Site::at(value).is_none() => Err(Error::bad_input(format!(
                "{name} is not a web address; write it like https://github.example, or unset it"
            ))),
            value => Ok(value),
        };
        let server = address("GITHUB_SERVER_URL")?.and_then(Site::at);
        let host = address("GH_HOST")?.and_then(Site::at);
        // Beside another server, the usual token is that server's.
        let github = server.is_none().then(Site::github);
        let mut named = server.into_iter().chain(host).chain(github);
        let mut home = named.next().unwrap_or_else(Site::github);
        if let Some(api) = address("GITHUB_API_URL")? {
            home = home.with_api(api);
        }
        if let Some(graphql) = address("GITHUB_GRAPHQL_URL")? {
            home.graphql = graphql.to_owned();
        }
        Ok(Self { machine, known: [home.clone()].into_iter().chain(named).collect(), home })
    }

    /// Whether `site` is surely a GitHub, and not just some remote's host.
    pub fn recognises(&self, site: &Site) -> bool {
        site.is_hosted_by_github() || self.known.contains(site)
    }

    /// For a forge that the user pointed at.
    pub fn login(&self, site: &Site) -> Result<Login, Error> {
        let variables = self.token_variables(site);
        self.login_with(site, &variables)?.ok_or_else(|| {
            let (host, variable) = (site.host(), variables.first());
            let set = variable.map(|name| format!("set {name}, or ")).unwrap_or_default();
            Error::bad_input(format!(
                "there is no token for {host}; {set}run `gh auth login --hostname {host}`"
            ))
            .caused_by(Cause::Auth)
        })
    }

    /// For a host that we only came across, which gets no token that may be another's.
    pub fn login_if_any(&self, site: &Site) -> Result<Option<Login>, Error> {
        let variables = if self.recognises(site) { self.token_variables(site) } else { Vec::new() };
        self.login_with(site, &variables)
    }

    fn token_variables(&self, site: &Site) -> Vec<&'static str> {
        let usual = USUAL_TOKENS.into_iter().filter(|_| self.known.contains(site));
        let enterprise = ENTERPRISE_TOKENS.into_iter().filter(|_| !site.is_github_com());
        // Whoever has set both keeps the usual one for github.com.
        match self.machine.variable(ENTERPRISE_TOKENS[0]) {
            Some(_) => enterprise.chain(usual).collect(),
            None => usual.chain(enterprise).collect(),
        }
    }

    fn login_with(&self, site: &Site, variables: &[&str]) -> Result<Option<Login>, Error> {
        let set = net::variable(&self.machine.env, variables).map(|(_, token)| token.to_owned());
        let Some(token) = set.or_else(|| token_of_gh(site)) else { return Ok(None) };
        let proxy = Url::parse(&site.api).map(|api| net::proxy_for(&api, &self.machine.env));
        let proxy = proxy.unwrap_or(Ok(None)).map_err(Error::bad_input)?;
        let cache = self.machine.answer_store(site.host());
        Ok(Some(Login { token: Token::new(token), proxy, cache }))
    }
}

impl Login {
    pub fn open(&self, repository: &Repository, patience: Patience) -> GitHub {
        let Self { token, proxy, cache } = self.clone();
        GitHub::new(repository.clone(), Transport::new(token, proxy, cache, patience))
    }
}

fn token_of_gh(site: &Site) -> Option<String> {
    let mut gh = Command::new("gh");
    gh.args(["auth", "token", "--hostname", site.host()]);
    // It would hand these back, whichever host they are for.
    for variable in USUAL_TOKENS.iter().chain(&ENTERPRISE_TOKENS) {
        gh.env_remove(variable);
    }
    let mut child =
        gh.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let Ok(Some(status)) = child.wait_timeout(GH_TIMEOUT) else {
        let _ = child.kill().and_then(|()| child.wait());
        return None;
    };
    let printed = std::io::read_to_string(child.stdout?).ok()?;
    Some(printed.trim().to_owned()).filter(|token| status.success() && !token.is_empty())
}

//! Which forges the environment's variables name, and which of them each token is for. Pure.
//!
//! A token is good on one host, so any second one would only learn it.

use crate::forge::Site;
use crate::repo::change::ForgeKind;
use crate::support::net::{self, Env};
use crate::support::problem::Problem;

const USUAL_TOKENS: &[&str] = &["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKENS: &[&str] = &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const GITEA_TOKEN: &[&str] = &["GITEA_TOKEN"];
const GITLAB_TOKEN: &[&str] = &["GITLAB_TOKEN"];
const GLAB_TOKENS: &[&str] = &["GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN"];
pub const ALL_TOKENS: [&[&str]; 5] =
    [USUAL_TOKENS, ENTERPRISE_TOKENS, GITEA_TOKEN, GITLAB_TOKEN, GLAB_TOKENS];
/// Our own, then those with which `glab` and a job of GitLab CI name the server.
const GITLAB_ADDRESSES: &[&str] =
    &["GITLAB_SERVER_URL", "GITLAB_HOST", "GITLAB_URI", "GL_HOST", "CI_SERVER_URL"];

pub struct NamedSites {
    /// The one that is meant when nothing names one.
    pub default: Site,
    /// The one that `GITHUB_REPOSITORY` is on.
    pub of_workflow: Site,
    /// The one that `PATH!IID` is on, unless a remote says otherwise.
    pub gitlab: Site,
    /// Those that are named, and github.com unless another GitHub takes its place.
    pub known: Vec<Site>,
    /// Variables, each with the only site that its token may be sent to. The first that is set counts.
    tokens: Vec<(&'static [&'static str], Site)>,
}

impl NamedSites {
    pub fn read(env: &Env) -> Result<Self, Problem> {
        let is_set = |name| net::variable(env, &[name]).is_some();
        let is_true = |name| net::variable(env, &[name]).is_some_and(|(_, value)| value == "true");

        let gitea = address(env, &["GITEA_SERVER_URL"])?.and_then(Site::gitea);
        // In Gitea's Actions, GitHub's variables are about that Gitea.
        let runner = address(env, &["GITHUB_SERVER_URL"])?.and_then(Site::gitea).filter(|server| {
            gitea.as_ref().is_some_and(|it| it.web() == server.web())
                || is_true("GITEA_ACTIONS")
                || is_true("FORGEJO_ACTIONS")
        });
        let gitea = gitea.or(runner.clone());
        let GitHubs { first: github, others, tokens: of_github } = GitHubs::read(env, &runner)?;
        let gitlab = address(env, GITLAB_ADDRESSES)?.and_then(Site::gitlab);

        let of_workflow = gitea.as_ref().filter(|_| runner.is_some()).unwrap_or(&github).clone();
        let chosen = gitea.as_ref().or(gitlab.as_ref().filter(|_| is_set(GITLAB_ADDRESSES[0])));
        let default = chosen.filter(|_| !is_true("GITHUB_ACTIONS")).unwrap_or(&of_workflow).clone();
        let named_gitlab = gitlab.or_else(|| is_set(GITLAB_TOKEN[0]).then(Site::gitlab_com));
        let gitlab = named_gitlab.clone().unwrap_or_else(Site::gitlab_com);

        let tokens = (gitea.iter().map(|it| (GITEA_TOKEN, it.clone())))
            .chain(of_github)
            .chain([(GITLAB_TOKEN, gitlab.clone())])
            .collect();
        let known = itertools::chain![gitea, runner, [github], others, named_gitlab].collect();
        Ok(Self { default, of_workflow, gitlab, known, tokens })
    }

    /// A variable serves only the host that the user named for it, however `site` was come by.
    pub fn token_variables(&self, site: &Site) -> Vec<&'static str> {
        let own =
            self.tokens.iter().filter(|(_, it)| (it.kind, it.web()) == (site.kind, site.web()));
        own.flat_map(|(names, _)| *names).copied().collect()
    }

    /// What to set so that `site` has a token.
    pub fn advice(&self, site: &Site) -> Option<String> {
        match (self.token_variables(site).first(), site.kind) {
            (Some(name), _) => Some(format!("set {name}")),
            (None, ForgeKind::GitHub) if !site.is_github_com() => Some(format!(
                "set GH_ENTERPRISE_TOKEN, and name its host with GH_HOST={}",
                site.host()
            )),
            (None, ForgeKind::GitLab) => {
                Some(format!("set GITLAB_TOKEN, and GITLAB_SERVER_URL={}", site.web()))
            }
            (None, _) => None,
        }
    }
}

struct GitHubs {
    first: Site,
    others: Vec<Site>,
    tokens: Vec<(&'static [&'static str], Site)>,
}

impl GitHubs {
    fn read(env: &Env, runner: &Option<Site>) -> Result<Self, Problem> {
        let of_server =
            |name| Ok::<_, Problem>(address(env, &[name])?.filter(|_| runner.is_none()));
        let server = of_server("GITHUB_SERVER_URL")?.and_then(Site::at);
        let host = address(env, &["GH_HOST"])?.and_then(Site::at);

        // Whoever has set both kinds of token keeps the usual one for github.com.
        let has_enterprise_token = net::variable(env, ENTERPRISE_TOKENS).is_some();
        let usual = runner.as_ref().or(server.as_ref());
        let usual = usual.or(host.as_ref().filter(|_| !has_enterprise_token));
        let mut tokens = vec![(USUAL_TOKENS, usual.cloned().unwrap_or_else(Site::github))];
        let enterprise = host.iter().chain(&server).find(|site| !site.is_github_com());
        tokens.extend(enterprise.map(|site| (ENTERPRISE_TOKENS, site.clone())));
        if net::variable(env, &ENTERPRISE_TOKENS[..1]).is_some() {
            tokens.reverse();
        }

        let github_com = server.is_none().then(Site::github);
        let mut all = server.into_iter().chain(host).chain(github_com);
        let mut first = all.next().unwrap_or_else(Site::github);
        if let Some(api) = of_server("GITHUB_API_URL")? {
            first = first.with_api(api);
        }
        if let Some(graphql) = of_server("GITHUB_GRAPHQL_URL")? {
            first.graphql = graphql.to_owned();
        }
        Ok(Self { first, others: all.collect(), tokens })
    }
}

/// The value of the first of `names` that is set.
fn address<'a>(env: &'a Env, names: &[&str]) -> Result<Option<&'a str>, Problem> {
    match net::variable(env, names) {
        Some((name, value)) if Site::at(value).is_none() => Err(format!(
            "{name} is not a web address; write it like https://git.example, or unset it"
        )
        .into()),
        found => Ok(found.map(|(_, value)| value)),
    }
}

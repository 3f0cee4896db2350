//! Which forges the environment names, and the token that belongs to each.

use std::process::{Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use super::{Environment, Error, Exit};
use crate::forge::{Login, Repository, Site, Token};
use crate::repo::change::ForgeKind;
use crate::report::Cause;
use crate::support::net;
use crate::support::problem::Problem;

const USUAL_TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKENS: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
/// The last three are read only by `glab`.
const GITLAB_TOKENS: [&str; 4] =
    ["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN"];
/// Our own, then those with which `glab` and a job of GitLab CI name the server.
const GITLAB_ADDRESSES: [&str; 5] =
    ["GITLAB_SERVER_URL", "GITLAB_HOST", "GITLAB_URI", "GL_HOST", "CI_SERVER_URL"];
const LOGIN_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Forges<'a> {
    environment: &'a Environment,
    /// The forge that is meant when nothing names one.
    pub default_site: Site,
    /// The one that `GITHUB_REPOSITORY` is on.
    pub of_workflow: Site,
    /// Those that the environment names, and github.com unless another GitHub takes its place.
    pub known: Vec<Site>,
    /// The one that `GITEA_TOKEN` is for.
    gitea: Option<Site>,
    /// The one that `GITLAB_TOKEN` is for.
    pub gitlab: Site,
    /// The Gitea whose Actions we run in. There `GITHUB_SERVER_URL` is its address, and the usual tokens are its.
    runner: Option<Site>,
    /// The one GitHub that the usual tokens are for.
    of_usual_token: Option<Site>,
    /// The one that the enterprise tokens are for.
    of_enterprise_token: Option<Site>,
}

impl<'a> Forges<'a> {
    pub fn new(environment: &'a Environment) -> Result<Self, Error> {
        let address = |name: &str| match environment.variable(name).map(str::trim) {
            Some(value) if Site::at(value).is_none() => Err(Error::bad_input(format!(
                "{name} is not a web address; write it like https://git.example, or unset it"
            ))),
            value => Ok(value),
        };
        let is_set = |name: &str| environment.variable(name) == Some("true");
        let gitea = address("GITEA_SERVER_URL")?.and_then(Site::gitea);
        let server = address("GITHUB_SERVER_URL")?;
        let runner = server.and_then(Site::gitea).filter(|server| {
            let is_named = gitea.as_ref().is_some_and(|gitea| gitea.web() == server.web());
            is_named || is_set("GITEA_ACTIONS") || is_set("FORGEJO_ACTIONS")
        });
        let gitea = gitea.or(runner.clone());

        let server = server.filter(|_| runner.is_none()).and_then(Site::at);
        let host = address("GH_HOST")?.and_then(Site::at);
        let has_enterprise_token = net::variable(&environment.env, &ENTERPRISE_TOKENS).is_some();
        let (of_usual_token, of_enterprise_token) =
            owners_of_tokens(server.as_ref(), host.as_ref(), has_enterprise_token);
        let of_usual_token = runner.is_none().then_some(of_usual_token);
        // Beside another server, the usual token is that server's.
        let github_com = server.is_none().then(Site::github);
        let mut others = server.into_iter().chain(host).chain(github_com);
        let mut github = others.next().unwrap_or_else(Site::github);
        if let Some(api) = address("GITHUB_API_URL")?.filter(|_| runner.is_none()) {
            github = github.with_api(api);
        }
        if let Some(graphql) = address("GITHUB_GRAPHQL_URL")?.filter(|_| runner.is_none()) {
            github.graphql = graphql.to_owned();
        }

        let of_workflow = gitea.as_ref().filter(|_| runner.is_some()).unwrap_or(&github).clone();
        let named =
            net::variable(&environment.env, &GITLAB_ADDRESSES).map(|(name, _)| address(name));
        let gitlab = named.transpose()?.flatten().and_then(Site::gitlab);
        let ours = gitlab.as_ref().filter(|_| environment.variable(GITLAB_ADDRESSES[0]).is_some());
        let default_site = gitea.as_ref().or(ours).filter(|_| !is_set("GITHUB_ACTIONS"));
        let default_site = default_site.unwrap_or(&of_workflow).clone();
        let gitlab =
            gitlab.or_else(|| environment.variable(GITLAB_TOKENS[0]).map(|_| Site::gitlab_com()));
        let known = gitea
            .iter()
            .chain(&runner)
            .cloned()
            .chain([github])
            .chain(others)
            .chain(gitlab.clone())
            .collect();
        Ok(Self {
            environment,
            default_site,
            of_workflow,
            known,
            gitea,
            gitlab: gitlab.unwrap_or_else(Site::gitlab_com),
            runner,
            of_usual_token,
            of_enterprise_token,
        })
    }

    /// Whether `site` is surely a forge, and not just some remote's host.
    pub fn recognises(&self, site: &Site) -> bool {
        site.is_hosted_by_github() || self.known.contains(site)
    }

    /// The repository that a remote's address names. The user's logins tell what an unknown host is,
    /// and nothing is sent to one that has none.
    pub fn repository_at(&self, address: &str) -> Option<Repository> {
        let on_gitlab = Repository::of_remote(address, &self.known, Site::gitlab);
        let is_gitlab = |it: &Repository| {
            !self.recognises(&it.site)
                && it.site != Site::gitlab_com()
                && token_of_glab(&it.site).is_some()
        };
        on_gitlab
            .filter(is_gitlab)
            .or_else(|| Repository::of_remote(address, &self.known, Site::at))
    }

    /// For a forge that the user pointed at.
    pub fn login(&self, site: &Site) -> Result<Login, Error> {
        net::check_scheme(&site.api).map_err(Error::bad_input)?;
        self.login_if_any(site)?.ok_or_else(|| {
            let host = site.host();
            let set = match (self.token_variables(site).first(), site.kind) {
                (Some(name), _) => Some(format!("set {name}")),
                (None, ForgeKind::GitHub) if !site.is_github_com() => {
                    Some(format!("set GH_ENTERPRISE_TOKEN, and name its host with GH_HOST={host}"))
                }
                (None, ForgeKind::GitLab) => Some(format!("set GITLAB_TOKEN, and GITLAB_SERVER_URL={}", site.web())),
                (None, _) => None,
            };
            let client = match site.kind {
                ForgeKind::GitHub => Some("gh"),
                ForgeKind::GitLab => Some("glab"),
                ForgeKind::Gitea => None,
            };
            let sign_in = client.map(|it| format!("run `{it} auth login --hostname {host}`"));
            let ways = itertools::join(set.into_iter().chain(sign_in), ", or ");
            let advice = match self.recognises(site) || site.kind != ForgeKind::GitHub {
                true => ways,
                false => format!(
                    "if it is a GitHub, {ways}; if it is a GitLab, set GITLAB_SERVER_URL and GITLAB_TOKEN; \
                    if it is a Gitea or a Forgejo, set GITEA_SERVER_URL and GITEA_TOKEN"
                ),
            };
            let problem = Problem::new(format!("there is no token for {host}"), advice);
            Error::new(Exit::BadInput, problem).caused_by(Cause::Auth)
        })
    }

    /// A variable serves only the host that the user named for it, however `site` was come by.
    fn token_variables(&self, site: &Site) -> Vec<&'static str> {
        if site.kind == ForgeKind::Gitea {
            let own = ["GITEA_TOKEN"].into_iter().filter(|_| self.gitea.as_ref() == Some(site));
            let usual = USUAL_TOKENS.into_iter().filter(|_| self.runner.as_ref() == Some(site));
            return own.chain(usual).collect();
        } else if site.kind == ForgeKind::GitLab {
            return Vec::from_iter((self.gitlab == *site).then_some(GITLAB_TOKENS[0]));
        }
        let is_for = |owner: &Option<Site>| owner.as_ref().is_some_and(|it| it.web() == site.web());
        let usual = USUAL_TOKENS.into_iter().filter(|_| is_for(&self.of_usual_token));
        let enterprise =
            ENTERPRISE_TOKENS.into_iter().filter(|_| is_for(&self.of_enterprise_token));
        match self.environment.variable(ENTERPRISE_TOKENS[0]) {
            Some(_) => enterprise.chain(usual).collect(),
            None => usual.chain(enterprise).collect(),
        }
    }

    pub fn login_if_any(&self, site: &Site) -> Result<Option<Login>, Error> {
        let Environment { env, .. } = self.environment;
        let set =
            net::variable(env, &self.token_variables(site)).map(|(_, token)| token.to_owned());
        let stored = || match site.kind {
            ForgeKind::GitHub => token_of_gh(site),
            ForgeKind::GitLab => token_of_glab(site),
            ForgeKind::Gitea => None,
        };
        let cache = self.environment.answer_store(site.host());
        let login =
            set.or_else(stored).map(|token| Login::new(site, Token::new(token), env, cache));
        login.transpose().map_err(Error::bad_input)
    }
}

/// The host of the usual tokens and that of the enterprise ones, from `GITHUB_SERVER_URL` and
/// `GH_HOST`. A token is good on one host, so any second one would only learn it.
fn owners_of_tokens(
    server: Option<&Site>,
    host: Option<&Site>,
    has_enterprise_token: bool,
) -> (Site, Option<Site>) {
    // Whoever has set both keeps the usual one for github.com.
    let usual = server.or(host.filter(|_| !has_enterprise_token));
    let enterprise = host.into_iter().chain(server).find(|site| !site.is_github_com());
    (usual.cloned().unwrap_or_else(Site::github), enterprise.cloned())
}

fn token_of_gh(site: &Site) -> Option<String> {
    ask_client("gh", &["auth", "token", "--hostname", site.host()])
}

/// For a host that it does not know, `glab` gives the token that it has for no host in particular.
fn token_of_glab(site: &Site) -> Option<String> {
    let of_host = ask_client("glab", &["config", "get", "token", "--host", site.host()])?;
    (ask_client("glab", &["config", "get", "token"]).as_ref() != Some(&of_host)).then_some(of_host)
}

fn ask_client(program: &str, args: &[&str]) -> Option<String> {
    let mut client = Command::new(program);
    // It would hand these back, whichever host they are for.
    for variable in USUAL_TOKENS.iter().chain(&ENTERPRISE_TOKENS).chain(&GITLAB_TOKENS) {
        client.env_remove(variable);
    }
    client.args(args).envs([("GLAB_CHECK_UPDATE", "false"), ("GLAB_SEND_TELEMETRY", "false")]);
    let mut child =
        client.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let Ok(Some(status)) = child.wait_timeout(LOGIN_TIMEOUT) else {
        let _ = child.kill().and_then(|()| child.wait());
        return None;
    };
    let printed = std::io::read_to_string(child.stdout?).ok()?;
    Some(printed.trim().to_owned()).filter(|token| status.success() && !token.is_empty())
}

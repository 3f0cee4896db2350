//! Where a forge is, and which of its repositories an address names.

use std::cmp::Reverse;
use std::fmt;

use itertools::Itertools;
use url::Url;

use crate::repo::change::ForgeKind;
use crate::support::net;

const GITHUB: &str = "github.com";
const GITLAB: &str = "gitlab.com";
/// What follows a project's path in the address of a merge request.
const MERGE_REQUESTS: &str = "/-/merge_requests/";

/// One installation of a forge. No address ends in a slash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub kind: ForgeKind,
    web: Url,
    pub api: String,
    /// Gitea has none.
    pub graphql: String,
}

#[derive(Clone, Debug)]
pub struct Repository {
    pub site: Site,
    /// On GitLab it may be a path of nested groups.
    pub owner: String,
    pub name: String,
}

impl Site {
    /// A GitHub, from a web address or a bare host, with the API where it usually is.
    pub fn at(address: &str) -> Option<Self> {
        let scheme = if address.contains("://") { "" } else { "https://" };
        let url = Url::parse(&format!("{scheme}{address}")).ok()?;
        let web = Url::parse(&url.origin().ascii_serialization()).ok()?.join(url.path()).ok()?;
        let site =
            Self { kind: ForgeKind::GitHub, web, api: String::new(), graphql: String::new() };
        let api = match site.is_hosted_by_github() {
            true => format!("https://api.{}", site.host()),
            false => format!("{}/api/v3", site.web()),
        };
        Some(site.with_api(&api))
    }

    /// A Gitea or a Forgejo, from the address of its front page.
    pub fn gitea(address: &str) -> Option<Self> {
        let site = Self::at(address)?;
        let api = format!("{}/api/v1", site.web());
        Some(Self { kind: ForgeKind::Gitea, api, graphql: String::new(), ..site })
    }

    /// A GitLab, from the address of its front page.
    pub fn gitlab(address: &str) -> Option<Self> {
        let site = Self::at(address)?;
        let [api, graphql] = ["v4", "graphql"].map(|it| format!("{}/api/{it}", site.web()));
        Some(Self { kind: ForgeKind::GitLab, api, graphql, ..site })
    }

    pub fn gitlab_com() -> Self {
        Self::gitlab(GITLAB).expect("the address is valid")
    }

    pub fn github() -> Self {
        Self::at(GITHUB).expect("the address is valid")
    }

    pub fn with_api(self, api: &str) -> Self {
        let api = api.trim_end_matches('/').to_owned();
        let graphql = format!("{}/graphql", api.strip_suffix("/v3").unwrap_or(&api));
        Self { api, graphql, ..self }
    }

    pub fn web(&self) -> &str {
        self.web.as_str().trim_end_matches('/')
    }

    /// With the port, unless that is the usual one.
    pub fn host(&self) -> &str {
        self.web.authority()
    }

    pub fn is_github_com(&self) -> bool {
        self.host() == GITHUB
    }

    /// github.com, or a tenant with data residency.
    pub fn is_hosted_by_github(&self) -> bool {
        self.is_github_com() || self.host().ends_with(".ghe.com")
    }

    /// The path that it is under, with a last slash.
    fn prefix(&self) -> String {
        format!("{}/", self.web.path().trim_end_matches('/'))
    }

    /// SSH has a port and paths of its own.
    fn serves(&self, url: &Url) -> bool {
        host_of(url).as_deref() == self.web.host_str()
            && (!is_http(url)
                || url.port() == self.web.port() && url.path().starts_with(&self.prefix()))
    }

    /// The site that `url` is on, and the path within it. One that is not `known` is made by `unknown`.
    fn of<'a>(
        url: &'a Url,
        known: &[Self],
        unknown: fn(&str) -> Option<Self>,
    ) -> Option<(Self, Vec<&'a str>)> {
        let serving = known.iter().filter(|site| site.serves(url));
        let site =
            serving.min_by_key(|site| Reverse(site.prefix().len())).cloned().or_else(|| {
                let port = url.port().filter(|_| is_http(url)).map(|port| format!(":{port}"));
                // A token travels in the clear only within this machine, or where the user said so.
                let scheme =
                    if is_http(url) && net::is_loopback(url) { url.scheme() } else { "https" };
                let host = host_of(url)?;
                let make = if host == GITLAB { Self::gitlab } else { unknown };
                make(&format!("{scheme}://{host}{}", port.unwrap_or_default()))
            })?;
        let path = url.path().strip_prefix(&site.prefix()).filter(|_| is_http(url));
        let path = path.unwrap_or(url.path());
        Some((site, path.split('/').filter(|part| !part.is_empty()).collect()))
    }
}

fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn host_of(url: &Url) -> Option<String> {
    let host = url.host_str()?.to_lowercase();
    Some(match &*host {
        "ssh.github.com" | "www.github.com" => GITHUB.into(),
        "altssh.gitlab.com" | "www.gitlab.com" => GITLAB.into(),
        _ => host,
    })
}

impl Repository {
    /// From `owner/name`.
    pub fn named(site: &Site, full_name: &str) -> Option<Self> {
        let is_plain = |part: &str| {
            !["", ".", ".."].contains(&part)
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let (owner, name) = full_name.rsplit_once('/')?;
        let is_too_deep = owner.contains('/') && site.kind != ForgeKind::GitLab;
        (full_name.split('/').all(is_plain) && !is_too_deep).then(|| Self {
            site: site.clone(),
            owner: owner.into(),
            name: name.into(),
        })
    }

    /// From the address of a remote: a URL, or SSH's `user@host:path`. If its site is not `known`,
    /// `unknown` says what it would be.
    pub fn of_remote(
        address: &str,
        known: &[Site],
        unknown: fn(&str) -> Option<Site>,
    ) -> Option<Self> {
        let url = match address.split_once(':')? {
            (_, rest) if rest.starts_with("//") => Url::parse(address),
            (host, path) if !host.contains('/') => Url::parse(&format!("ssh://{host}/{path}")),
            _ => return None,
        };
        let url = url.ok()?;
        let (site, path) = Site::of(&url, known, unknown)?;
        let path = path.join("/");
        Self::named(&site, path.strip_suffix(".git").unwrap_or(&path))
    }

    /// From the address of any page of a pull request, with its number.
    pub fn of_pull(address: &str, known: &[Site]) -> Option<(Self, u64)> {
        let url = Url::parse(address).ok().filter(is_http)?;
        if url.path().contains(MERGE_REQUESTS) {
            let (site, path) =
                Site::of(&url, known, Site::gitlab).filter(|it| it.0.kind == ForgeKind::GitLab)?;
            let path = path.join("/");
            let (name, page) = path.split_once(MERGE_REQUESTS)?;
            return Some((Self::named(&site, name)?, page.split('/').next()?.parse().ok()?));
        }
        let (site, path) = Site::of(&url, known, Site::at)?;
        let (owner, name, page, number) = path.into_iter().next_tuple()?;
        if !matches!((site.kind, page), (ForgeKind::GitHub, "pull") | (ForgeKind::Gitea, "pulls")) {
            return None;
        }
        Some((Self::named(&site, &format!("{owner}/{name}"))?, number.parse().ok()?))
    }

    /// `host/owner/name`, the same however it was spelt. A site's own path follows its host.
    pub fn key(&self) -> String {
        format!("{}{}{self}", self.site.host(), self.site.prefix()).to_lowercase()
    }
}

impl PartialEq for Repository {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_site_has_its_api_elsewhere() {
        for (web, api, graphql) in [
            ("github.com", "https://api.github.com", "https://api.github.com/graphql"),
            ("https://a.ghe.com/", "https://api.a.ghe.com", "https://api.a.ghe.com/graphql"),
            ("git.test:8443", "https://git.test:8443/api/v3", "https://git.test:8443/api/graphql"),
        ] {
            let site = Site::at(web).unwrap();
            assert_eq!((&*site.api, &*site.graphql), (api, graphql));
        }
    }

    #[test]
    fn remotes_are_read_in_every_form() {
        let known = [Site::at("http://git.test:8080/hub").unwrap()];
        for (address, key) in [
            ("https://github.com/Acme/Shop.git", Some("github.com/acme/shop")),
            ("https://me@github.com/acme/shop/", Some("github.com/acme/shop")),
            ("git@github.com:acme/shop.git", Some("github.com/acme/shop")),
            ("GitHub.com:/acme/shop", Some("github.com/acme/shop")),
            ("ssh://git@ssh.github.com:443/acme/shop.git", Some("github.com/acme/shop")),
            ("ssh://git@git.test:2222/acme/shop", Some("git.test:8080/hub/acme/shop")),
            ("http://git.test:8080/hub/acme/shop", Some("git.test:8080/hub/acme/shop")),
            ("https://git.test:9090/acme/shop", Some("git.test:9090/acme/shop")),
            ("https://git.test/group/acme/shop", None),
            ("git@gitlab.com:acme/tools/shop.git", Some("gitlab.com/acme/tools/shop")),
            ("https://gitlab.com/acme/../shop", None),
            ("file:///acme/shop", None),
            ("../acme/shop", None),
        ] {
            let found = Repository::of_remote(address, &known, Site::at).map(|found| found.key());
            assert_eq!(found.as_deref(), key, "{address}");
        }
    }

    #[test]
    fn an_address_belongs_to_the_forge_that_it_is_under() {
        let gitea = Site::gitea("https://git.test/tea/").unwrap();
        assert_eq!(gitea.api, "https://git.test/tea/api/v1");
        let known = [Site::at("git.test").unwrap(), gitea];
        for (address, kind) in [
            ("https://git.test/tea/a/b/pulls/7/files#issuecomment-1", Some(ForgeKind::Gitea)),
            ("https://git.test/tea/b/pull/7", None),
            ("https://git.test/team/b/pull/7", Some(ForgeKind::GitHub)),
            ("https://git.test/a/b/pulls/7", None),
            ("https://git.test/a/b/-/merge_requests/7", None),
            ("https://lab.test/a/b/pull/-/merge_requests/7/diffs#note_1", Some(ForgeKind::GitLab)),
            ("https://git.test:8443/tea/a/b/pulls/7", None),
            ("https://git.test.example/tea/a/b/pulls/7", None),
        ] {
            let found = Repository::of_pull(address, &known).map(|(it, _)| it.site.kind);
            assert_eq!(found, kind, "{address}");
        }
        for (address, key) in [
            ("git@git.test:a/b.git", "git.test/tea/a/b"),
            ("ssh://gitea@git.test:2222/tea/b.git", "git.test/tea/tea/b"),
            ("https://git.test/a/b.git", "git.test/a/b"),
        ] {
            assert_eq!(Repository::of_remote(address, &known[1..], Site::at).unwrap().key(), key);
        }
    }

    #[test]
    fn an_unknown_host_is_not_spoken_to_in_the_clear() {
        let (repository, number) = Repository::of_pull("http://git.test/a/b/pull/7", &[]).unwrap();
        assert_eq!((repository.site.web(), number), ("https://git.test", 7));
    }
}

//! Where code may come from.

use std::fmt;

use url::Url;

const DEFAULT_REGISTRIES: [&str; 16] = [
    "crates.io",
    "index.crates.io",
    "registry.npmjs.org",
    "registry.yarnpkg.com",
    "pypi.org",
    "pypi.python.org",
    "files.pythonhosted.org",
    "proxy.golang.org",
    "repo.maven.apache.org",
    "repo1.maven.org",
    "central.sonatype.com",
    "plugins.gradle.org",
    "maven.google.com",
    "dl.google.com",
    "packagist.org",
    "repo.packagist.org",
];

/// On these and their subdomains anyone can publish, under the first part of the path.
const SHARED_HOSTS: [&str; 13] = [
    "gopkg.in",
    "github.com",
    "githubusercontent.com",
    "gitlab.com",
    "bitbucket.org",
    "codeberg.org",
    "gitea.com",
    "gitee.com",
    "sr.ht",
    "dev.azure.com",
    "s3.amazonaws.com",
    "storage.googleapis.com",
    "huggingface.co",
];

/// A host and a path, without the scheme, credentials and revision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address(Vec<String>);

impl Address {
    /// Reads a URL, `git@host:path` or `host/path`. `None` for a file, or a variable as the host.
    pub fn of(address: &str) -> Option<Self> {
        let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
        // What follows the colon is a port, or in git's short form a path.
        let url = Url::parse(&format!("https://{rest}")).ok().or_else(|| {
            let host_and_path = rest.split_once('@').map_or(rest, |(_, after_user)| after_user);
            Url::parse(&format!("https://{}", host_and_path.replacen(':', "/", 1))).ok()
        })?;
        let host = url.host_str().filter(|it| !it.contains('$') && !scheme.ends_with("file"))?;
        let path = url.path().to_lowercase();
        let path = path.split('/').filter(|part| !part.is_empty()).map(|part| {
            let name = part.split_once('@').map(|it| it.0).filter(|name| !name.is_empty());
            name.unwrap_or(part).trim_end_matches(".git")
        });
        Some(Self([host].into_iter().chain(path).map(str::to_owned).collect()))
    }

    /// Whoever decides what is served here: the host, or an owner on a shared one.
    pub fn owner(&self) -> Self {
        let host = format!(".{}", self.0.first().map_or("", String::as_str));
        let is_shared = SHARED_HOSTS.iter().any(|shared| host.ends_with(&format!(".{shared}")));
        Self(self.0.iter().take(1 + usize::from(is_shared)).cloned().collect())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("/"))
    }
}

pub struct Trust(Vec<Address>);

impl Trust {
    pub fn new(configured: &[String]) -> Self {
        let addresses = configured.iter().map(String::as_str).chain(DEFAULT_REGISTRIES);
        Self(addresses.filter_map(Address::of).collect())
    }

    /// Trusts the owner of an address that the project already uses.
    pub fn admit(&mut self, address: &str) {
        self.0.extend(Address::of(address).map(|place| place.owner()));
    }

    pub fn covers(&self, place: &Address) -> bool {
        self.0.iter().any(|trusted| place.0.starts_with(&trusted.0))
    }
}

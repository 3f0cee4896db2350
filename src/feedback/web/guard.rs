//! Where a request may go, and what it may carry. No I/O.

use std::fmt;
use std::net::IpAddr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::support::redact::{Redacted, is_random};
use crate::support::settings::UserConfig;

/// Exact hosts, run by a language's or a standard's own maintainers. None hands out subdomains or
/// shows its visits to those who publish on it.
const BUILT_IN: &str = "cheatsheetseries.owasp.org cwe.mitre.org datatracker.ietf.org \
    developer.android.com developer.mozilla.org doc.rust-lang.org docs.djangoproject.com \
    docs.docker.com docs.github.com docs.npmjs.com docs.oracle.com docs.python.org docs.rs \
    docs.ruby-lang.org en.cppreference.com git-scm.com go.dev guides.rubyonrails.org \
    html.spec.whatwg.org kotlinlang.org kubernetes.io learn.microsoft.com man7.org nodejs.org \
    owasp.org packaging.python.org peps.python.org pkg.go.dev react.dev tc39.es www.php.net \
    www.postgresql.org www.rfc-editor.org www.sqlite.org www.typescriptlang.org www.w3.org";

/// What those hosts build their paths from, which a repository may happen to define as well.
const COMMON_PATH_WORDS: &str = "api class doc docs en enum fn html index latest library macro \
    reference stable std struct trait type web";

const MAX_URL: usize = 500;
const MAX_COMPOSED_PATH: usize = 160;
const MAX_SEGMENT: usize = 80;
const MAX_WORD: usize = 32;
/// In a shorter word, noise cannot be told from a name such as `i32x4`.
const MIN_NOISE: usize = 10;

/// Why there is no page. It goes into prompts, so it holds nothing that varies between runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Refusal {
    #[error("it is not a whole URL")]
    Malformed,
    #[error("only HTTPS on its default port is fetched")]
    NotHttps,
    #[error("its host is not among the allowed documentation hosts")]
    NotAllowed,
    #[error("the URL holds a secret or a user's name")]
    Secret,
    #[error("the URL is too long")]
    TooLong,
    #[error("a query could carry the repository's content out; ask for the page without it")]
    Query,
    #[error("a long, encoded or random-looking part could carry the repository's content out")]
    Opaque,
    #[error("the URL holds a name that the repository defines")]
    PrivateName,
    #[error("its host has a private address, and is not in `documentation_origins`")]
    PrivateAddress,
    #[error("a proxy hides its host's address, and it is not in `documentation_origins`")]
    HiddenAddress,
    #[error("it redirects to a URL that is refused: {0}")]
    Redirect(Box<Refusal>),
    #[error("it redirects too often")]
    TooManyRedirects,
    #[error("its host could not be reached; the machine may be offline")]
    Unreachable,
    #[error("{}", crate::support::feature::NotBuilt("HTTPS".into()))]
    NoHttps,
    #[error("its host gave no whole answer")]
    Broken,
    #[error("its host answered with status {0}")]
    Status(u16),
    #[error("the page holds no readable text")]
    NotText,
    #[error("the page is too large")]
    TooLarge,
}

/// Why a URL is allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    BuiltIn,
    Host,
    /// The user named its exact origin, which may be private or plain HTTP.
    Origin,
}

pub struct Allowed {
    hosts: Vec<String>,
    origins: Vec<String>,
}

impl Allowed {
    pub fn new(config: &UserConfig) -> Self {
        Self {
            hosts: config.documentation_hosts.iter().map(|host| host.0.clone()).collect(),
            origins: config.documentation_origins.iter().map(|origin| origin.0.clone()).collect(),
        }
    }

    /// Applies to every request, whoever wrote its URL.
    pub fn admit(&self, url: &Url) -> Result<Trust, Refusal> {
        let host = url.host_str().ok_or(Refusal::Malformed)?;
        let has_login = !url.username().is_empty() || url.password().is_some();
        if url.as_str().len() > MAX_URL {
            Err(Refusal::TooLong)
        } else if has_login || Redacted::from(url.as_str()).has_mask() {
            Err(Refusal::Secret)
        } else if self.origins.contains(&url.origin().ascii_serialization()) {
            Ok(Trust::Origin)
        } else if url.scheme() != "https" || url.port().is_some() {
            Err(Refusal::NotHttps)
        } else if BUILT_IN.split(' ').contains(&host) {
            Ok(Trust::BuiltIn)
        } else if self.hosts.iter().any(|allowed| allowed == host) {
            Ok(Trust::Host)
        } else {
            Err(Refusal::NotAllowed)
        }
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = self.hosts.iter().chain(&self.origins).map(String::as_str);
        write!(f, "{}", BUILT_IN.split(' ').chain(named).unique().format(", "))
    }
}

/// For a URL that a model composed: its path must read like a manual's, and it may have no query.
pub fn check_for_leaks(url: &Url, is_private: &dyn Fn(&str) -> bool) -> Result<(), Refusal> {
    let path = url.path();
    let pieces = |joiners: &'static str| {
        let pieces = path.split(move |c: char| !c.is_ascii_alphanumeric() && !joiners.contains(c));
        pieces.filter(|piece| !piece.is_empty())
    };
    let is_common = |name: &str| COMMON_PATH_WORDS.split(' ').any(|w| w.eq_ignore_ascii_case(name));
    let mut names = pieces("_").chain(pieces("_-")).unique().filter(|name| !is_common(name));
    if url.query().is_some() {
        Err(Refusal::Query)
    } else if path.len() > MAX_COMPOSED_PATH {
        Err(Refusal::TooLong)
    } else if !path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.@:+".contains(c))
        || path.split('/').any(|segment| segment.len() > MAX_SEGMENT)
        || pieces("").any(is_noise)
    {
        Err(Refusal::Opaque)
    } else if names.any(is_private) {
        Err(Refusal::PrivateName)
    } else {
        Ok(())
    }
}

fn is_noise(word: &str) -> bool {
    let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit());
    word.len() > MAX_WORD || word.len() >= MIN_NOISE && (is_hex || is_random(word))
}

/// Whether an address is on the public internet, by IANA's registries of special addresses.
pub fn is_global(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_special = matches!(
                address.octets(),
                [0 | 224.., ..] // This network, multicast and reserved.
                    | [100, 64..=127, ..] // Carriers' NAT.
                    | [192, 0, 0, _] // Protocols' own.
                    | [192, 88, 99, _] // 6to4 relays.
                    | [198, 18 | 19, ..] // Benchmarks.
            );
            !(is_special
                || address.is_private()
                || address.is_loopback()
                || address.is_link_local()
                || address.is_documentation())
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 leads to the IPv4 address at its end.
            [0x64, 0xff9b, 0, 0, 0, 0, ..] => {
                let [.., a, b, c, d] = address.octets();
                is_global([a, b, c, d].into())
            }
            // Tunnels and examples.
            [0x2001, ..0x200 | 0xdb8, ..] | [0x2002 | 0x3fff, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

//! Pages of documentation, for claims that the repository cannot settle.

mod client;
mod document;
mod guard;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use self::client::Client;
use self::document::Document;
use self::guard::Allowed;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::support::net::{BadProxy, Env};
use crate::support::pool::lock;
use crate::support::redact::Redacted;
use crate::support::settings::UserConfig;
use crate::support::state::{Collection, Record, Store, digest};

const PAGE_LIFE: Duration = Duration::from_secs(24 * 60 * 60);
const FAILURE_LIFE: Duration = Duration::from_secs(60 * 60);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    /// As it should be cited: after redirects, with the fragment only if the page has that part.
    pub url: String,
    /// `YYYY-MM-DD`, in UTC.
    pub fetched: String,
    pub text: Redacted,
}

/// What tells whether a URL would carry something out of the repository.
pub struct Provenance<'a> {
    /// The thread's text. A URL that stands in it verbatim carries nothing new.
    pub said: &'a str,
    /// Whether a word of the URL is a name that the repository defines.
    pub is_private: &'a (dyn Fn(&str) -> bool + Sync),
}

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

pub struct Web {
    client: Client,
    store: Arc<dyn Store>,
    /// Filled outside the map's lock, so that a page is fetched once and holds up no other.
    visits: Mutex<HashMap<Url, Arc<OnceLock<Visit>>>>,
}

impl Web {
    pub fn new(config: &UserConfig, env: &Env, store: Arc<dyn Store>) -> Result<Self, BadProxy> {
        let client = Client::new(Allowed::new(config), env)?;
        Ok(Self { client, store, visits: Mutex::default() })
    }

    /// The page's text from the part that the URL's fragment names. The fragment is not sent.
    pub fn fetch(&self, url: &str, origin: &Provenance) -> Result<Page, Refusal> {
        let (address, fragment) = url.split_once('#').unwrap_or((url, ""));
        let url = Url::parse(address).map_err(|_| Refusal::Malformed)?;
        self.client.allowed.admit(&url)?;
        if !origin.said.contains(address) {
            guard::carries_nothing(&url, origin.is_private)?;
        }
        let mut visits = lock(&self.visits);
        let visit = visits.entry(url.clone()).or_default().clone();
        drop(visits);
        visit.get_or_init(|| self.visit(&url, SystemTime::now())).page(fragment)
    }

    /// Whether `url` is on one of the documentation hosts.
    pub fn is_documentation(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| self.client.allowed.admit(&url).is_ok())
    }

    /// The allowed hosts and origins, for a prompt.
    pub fn hosts(&self) -> String {
        self.client.allowed.to_string()
    }

    /// A store that fails costs only a request.
    fn visit(&self, url: &Url, now: SystemTime) -> Visit {
        // What was fetched or refused under other settings says nothing about these.
        let key = digest(&[url.as_str(), &self.hosts()]);
        let stored = || Visit::load(&*self.store, &key).ok().flatten().filter(|v| v.is_fresh(now));
        stored().unwrap_or_else(|| {
            let seconds = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
            let visit = Visit { seconds, outcome: self.client.get(url) };
            // The store masks again, so this run reads what a resumed one will.
            visit.save(&*self.store, &key).ok().and_then(|()| stored()).unwrap_or(visit)
        })
    }
}

#[derive(Serialize, Deserialize)]
struct Visit {
    /// Since 1970.
    seconds: u64,
    outcome: Result<Document, Refusal>,
}

impl Record for Visit {
    const COLLECTION: Collection = Collection::Pages;
    const VERSION: u32 = 1;
}

impl Visit {
    fn is_fresh(&self, now: SystemTime) -> bool {
        let life = if self.outcome.is_ok() { PAGE_LIFE } else { FAILURE_LIFE };
        let now = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        now.checked_sub(Duration::from_secs(self.seconds)).is_some_and(|age| age < life)
    }

    fn page(&self, fragment: &str) -> Result<Page, Refusal> {
        let (url, text) = self.outcome.as_ref().map_err(Clone::clone)?.part(fragment);
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(self.seconds);
        let time = humantime::format_rfc3339_seconds(time).to_string();
        Ok(Page { url, fetched: time.chars().take_while(|&c| c != 'T').collect(), text })
    }
}

#[test]
fn visits_of_earlier_releases_open() {
    crate::support::state::open_sample::<Visit>("page");
    crate::support::state::open_sample::<Visit>("refused-page");
}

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
pub use self::guard::Refusal;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::support::net::{BadProxy, Env};
use crate::support::pool::lock;
use crate::support::redact::Redacted;
use crate::support::settings::UserConfig;
use crate::support::state::{Collection, Record, Store, digest};

const PAGE_TTL: Duration = Duration::from_secs(24 * 60 * 60);
const FAILURE_TTL: Duration = Duration::from_secs(60 * 60);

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

pub struct Web {
    client: Client,
    store: Arc<dyn Store>,
    /// Filled outside the map's lock, so that a page is fetched once and holds up no other.
    cache: Mutex<HashMap<Url, Arc<OnceLock<CachedPage>>>>,
}

impl Web {
    pub fn new(config: &UserConfig, env: &Env, store: Arc<dyn Store>) -> Result<Self, BadProxy> {
        let client = Client::new(Allowed::new(config), env)?;
        Ok(Self { client, store, cache: Mutex::default() })
    }

    /// The page's text from the part that the URL's fragment names. The fragment is not sent.
    pub fn fetch(&self, url: &str, origin: &Provenance) -> Result<Page, Refusal> {
        let (address, fragment) = url.split_once('#').unwrap_or((url, ""));
        let url = Url::parse(address).map_err(|_| Refusal::Malformed)?;
        self.client.allowed.admit(&url)?;
        if !origin.said.contains(address) {
            guard::check_for_leaks(&url, origin.is_private)?;
        }
        let mut cache = lock(&self.cache);
        let cached = cache.entry(url.clone()).or_default().clone();
        drop(cache);
        cached.get_or_init(|| self.cached(&url, SystemTime::now())).page(fragment)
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
    fn cached(&self, url: &Url, now: SystemTime) -> CachedPage {
        // What was fetched or refused under other settings says nothing about these.
        let key = digest(&[url.as_str(), &self.hosts()]);
        let stored =
            || CachedPage::load(&*self.store, &key).ok().flatten().filter(|v| v.is_fresh(now));
        stored().unwrap_or_else(|| {
            let seconds = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
            let cached = CachedPage { seconds, outcome: self.client.get(url) };
            // The store masks again, so this run reads what a resumed one will.
            cached.save(&*self.store, &key).ok().and_then(|()| stored()).unwrap_or(cached)
        })
    }
}

#[derive(Serialize, Deserialize)]
struct CachedPage {
    /// Since 1970.
    seconds: u64,
    outcome: Result<Document, Refusal>,
}

impl Record for CachedPage {
    const COLLECTION: Collection = Collection::Pages;
    const VERSION: u32 = 1;
}

impl CachedPage {
    fn is_fresh(&self, now: SystemTime) -> bool {
        let life = if self.outcome.is_ok() { PAGE_TTL } else { FAILURE_TTL };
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
    crate::support::state::open_sample::<CachedPage>("page");
    crate::support::state::open_sample::<CachedPage>("refused-page");
}

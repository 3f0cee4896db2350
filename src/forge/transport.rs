//! Sends requests: a read may be tried again, and a write only if it surely was not applied.

use std::io::Read;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ureq::http::{self, Method};
use ureq::{Agent, Proxy};
use url::Url;

use super::reply::{Reply, RequestFailure};
use super::{Error, Token};
use crate::repo::change::ForgeKind;
use crate::support::net;
use crate::support::pool::lock;
use crate::support::state::{Collection, Record, Store, digest};

const BACK_OFF: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
/// A rate limit that lasts longer is not waited for.
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// What GitHub asks for between writes. It also keeps to GitLab's 60 new notes a minute.
const WRITE_INTERVAL: Duration = Duration::from_secs(1);
/// For a read, which GitHub gives up itself after 10 s. One that takes this long is not tried again.
const READ_TIMEOUT: Duration = Duration::from_secs(25);
const ONCE_TIMEOUT: Duration = Duration::from_secs(3);
/// For a write, which is in doubt if we give up on it, and for a download.
const LONG_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 3;
const REDIRECTS: [u16; 4] = [301, 302, 307, 308];
const MAX_REPLY_BYTES: u64 = 64 << 20;

/// How long a read may take, and whether it is tried again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RetryPolicy {
    Full,
    /// One short try, for what the user did not ask for.
    Once,
}

pub struct Transport {
    kind: ForgeKind,
    read_agent: Agent,
    long_agent: Agent,
    token: Token,
    cache: Arc<dyn Store>,
    retry_policy: RetryPolicy,
    last_write: Mutex<Option<Instant>>,
}

pub struct HttpRequest<'a> {
    pub method: Method,
    pub url: &'a str,
    pub body: Option<Value>,
    /// What a 404 would be about.
    pub subject: &'a str,
}

impl<'a> HttpRequest<'a> {
    pub fn get(url: &'a str, subject: &'a str) -> Self {
        Self { method: Method::GET, url, body: None, subject }
    }
}

/// The part of a reply that we use, which is good while its ETag is.
#[derive(Serialize, Deserialize)]
struct Cached<T> {
    etag: String,
    value: T,
}

impl<T: Serialize + DeserializeOwned> Record for Cached<T> {
    const COLLECTION: Collection = Collection::Replies;
    const VERSION: u32 = 1;
}

impl Transport {
    pub fn new(
        kind: ForgeKind,
        token: Token,
        proxy: Option<Proxy>,
        cache: Arc<dyn Store>,
        retry_policy: RetryPolicy,
    ) -> Self {
        let timeout = if retry_policy == RetryPolicy::Full { READ_TIMEOUT } else { ONCE_TIMEOUT };
        let [read_agent, long_agent] =
            [timeout, LONG_TIMEOUT].map(|it| net::agent(proxy.clone(), it));
        Self {
            kind,
            read_agent,
            long_agent,
            token,
            cache,
            retry_policy,
            last_write: Mutex::default(),
        }
    }

    /// Keeps the reply, and asks next time only whether it has changed.
    pub fn get_cached<T>(&self, url: &str, subject: &str) -> Result<T, Error>
    where
        T: Serialize + DeserializeOwned,
    {
        let key = digest(&[url, self.token.expose()]);
        let cached = Cached::<T>::load(&*self.cache, &key).ok().flatten();
        let request = HttpRequest::get(url, subject);
        let etag = cached.as_ref().map(|cached| cached.etag.as_str());
        let reply =
            self.with_retries(false, || self.send(&self.read_agent, &request, etag, None))?;
        if let Some(cached) = cached.filter(|_| reply.status == 304) {
            return Ok(cached.value);
        }
        let etag = net::header(&reply.headers, "etag").unwrap_or_default().to_owned();
        let fresh = Cached { etag, value: decode(reply.body)? };
        if !fresh.etag.is_empty() {
            // A cache that cannot be written costs only a request.
            let _ = fresh.save(&*self.cache, &key);
        }
        Ok(fresh.value)
    }

    pub fn read(&self, request: &HttpRequest) -> Result<Value, Error> {
        Ok(self.reply(request)?.body)
    }

    /// Like [`Self::read`], with the headers.
    pub fn reply(&self, request: &HttpRequest) -> Result<Reply, Error> {
        self.with_retries(false, || self.send(&self.read_agent, request, None, None))
    }

    /// The file that `request` is redirected to. Its address is signed, and it is on a storage
    /// host, which must not get the token.
    pub fn download(&self, request: &HttpRequest) -> Result<impl Read + use<>, Error> {
        let failed = |message: &str| Error::Other(message.into());
        let reply =
            self.with_retries(false, || self.send(&self.read_agent, request, None, Some(302)))?;
        let location = net::header(&reply.headers, "location");
        let both = Url::parse(request.url).ok().zip(location.and_then(|to| Url::parse(to).ok()));
        let (_, file) = both
            .filter(|(api, file)| is_safe_storage(api, file))
            .ok_or_else(|| failed("no address that is safe to follow"))?;
        // The error is left out, since it could quote the signature.
        let response = self.long_agent.get(file.as_str()).call();
        let response = response.map_err(|_| failed("an address that cannot be reached"))?;
        match response.status().as_u16() {
            200 => Ok(response.into_body().into_reader()),
            status => Err(failed(&format!("status {status} from its storage"))),
        }
    }

    pub fn write(&self, request: &HttpRequest) -> Result<Value, Error> {
        let mut last = lock(&self.last_write);
        let is_local = Url::parse(request.url).is_ok_and(|url| net::is_loopback(&url));
        if let Some(last) = last.filter(|_| self.kind != ForgeKind::Gitea && !is_local) {
            thread::sleep(WRITE_INTERVAL.saturating_sub(last.elapsed()));
        }
        let reply = self.with_retries(true, || self.send(&self.long_agent, request, None, None));
        *last = Some(Instant::now());
        Ok(reply?.body)
    }

    fn with_retries(
        &self,
        is_write: bool,
        send: impl Fn() -> Result<Reply, RequestFailure>,
    ) -> Result<Reply, Error> {
        let mut pauses = BACK_OFF.into_iter().filter(|_| self.retry_policy == RetryPolicy::Full);
        loop {
            let started = Instant::now();
            thread::sleep(match (send(), pauses.next()) {
                (Ok(reply), _) => return Ok(reply),
                (Err(RequestFailure::Refused(error)), _) => return Err(error),
                (Err(RequestFailure::Limited(pause)), Some(_)) if pause <= MAX_PAUSE => pause,
                (Err(RequestFailure::Limited(pause)), _) => {
                    let pause = Duration::from_secs(pause.as_secs().max(1));
                    let when = format!("in {}", humantime::format_duration(pause));
                    return Err(Error::RateLimited(when.into()));
                }
                (Err(RequestFailure::Unclear(message)), _) if is_write => {
                    return Err(Error::Uncertain(message));
                }
                (Err(RequestFailure::Unclear(_)), Some(pause))
                    if started.elapsed() < READ_TIMEOUT =>
                {
                    pause
                }
                (Err(RequestFailure::Unclear(message)), _) => {
                    return Err(Error::Incomplete(message));
                }
            });
        }
    }

    /// Follows a moved repository, but never to where the token does not belong. A redirect with
    /// the `wanted` status is the reply.
    fn send(
        &self,
        agent: &Agent,
        request: &HttpRequest,
        etag: Option<&str>,
        wanted: Option<u16>,
    ) -> Result<Reply, RequestFailure> {
        let refused = |message: &str| {
            RequestFailure::Refused(Error::Unreachable { kind: self.kind, message: message.into() })
        };
        let mut url = Url::parse(request.url).map_err(|_| refused("its address is no URL"))?;
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.send_once(agent, request, &url, etag)?;
            if Some(reply.status) == wanted {
                return Ok(reply);
            } else if !REDIRECTS.contains(&reply.status) {
                let (token, now) = (self.token.expose(), SystemTime::now());
                let failure = reply.failure(self.kind, request.subject, token, now);
                return failure.map_or(Ok(reply), Err);
            }
            let next = net::header(&reply.headers, "location").and_then(|to| url.join(to).ok());
            url = next
                .filter(|next| next.origin() == url.origin())
                .ok_or_else(|| refused("it redirects to another server"))?;
        }
        Err(refused("it redirects without end"))
    }

    fn send_once(
        &self,
        agent: &Agent,
        request: &HttpRequest,
        url: &Url,
        etag: Option<&str>,
    ) -> Result<Reply, RequestFailure> {
        let mut head = http::Request::builder()
            .method(&request.method)
            .uri(url.as_str())
            .header("authorization", format!("Bearer {}", self.token.expose()));
        head = match self.kind {
            ForgeKind::GitHub => head
                .header("accept", "application/vnd.github+json")
                .header("x-github-api-version", "2022-11-28"),
            ForgeKind::Gitea | ForgeKind::GitLab => head.header("accept", "application/json"),
        };
        if let Some(etag) = etag {
            head = head.header("if-none-match", etag);
        }
        // The token is the only part that can be unfit for a header.
        let bad_token = |_| RequestFailure::Refused(Error::BadToken(self.kind));
        let response = match &request.body {
            Some(body) => {
                let head = head.header("content-type", "application/json");
                agent.run(head.body(body.to_string()).map_err(bad_token)?)
            }
            None => agent.run(head.body(()).map_err(bad_token)?),
        };
        let broken = |error| RequestFailure::from_transport(self.kind, &error);
        let (head, body) = response.map_err(broken)?.into_parts();
        let text = net::read_capped(body.into_reader(), MAX_REPLY_BYTES)
            .map_err(|error| broken(error.into()))?
            .ok_or_else(|| RequestFailure::Unclear("its reply is too large".into()))?;
        let is_plain = net::header(&head.headers, "content-type")
            .is_some_and(|it| it.starts_with("text/plain"));
        let body =
            if is_plain { text.into() } else { serde_json::from_str(&text).unwrap_or_default() };
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, body })
    }
}

/// No less secure than the API, and on this machine only if the API is.
fn is_safe_storage(api: &Url, file: &Url) -> bool {
    ["https", api.scheme()].contains(&file.scheme())
        && net::is_loopback(file) == net::is_loopback(api)
}

pub fn decode<T: DeserializeOwned>(value: Value) -> Result<T, Error> {
    serde_path_to_error::deserialize(value)
        .map_err(|error| Error::Incomplete(net::excerpt(&error.to_string()).into()))
}

#[test]
fn replies_of_earlier_releases_open() {
    crate::support::state::open_sample::<Cached<Value>>("forge-reply");
}

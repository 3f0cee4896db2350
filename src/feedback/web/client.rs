//! The requests: no token or cookie, every hop admitted, every address checked.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use ureq::config::Config;
use ureq::http::{Response, Uri};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Body, Error, Timeout};
use url::{Origin, Url};

use super::document::Document;
use super::guard::{Allowed, Refusal, Trust, is_global};
use crate::support::feature::NotBuilt;
use crate::support::net::{self, BadProxy, Env};
use crate::support::pool::lock;

const MAX_REDIRECTS: usize = 4;
const MAX_BYTES: u64 = 4 << 20;
/// With this many public hosts out of reach and none reached, the machine is offline.
const OFFLINE_AFTER: usize = 2;

pub struct Client {
    pub allowed: Allowed,
    pub resolver: Arc<dyn Resolver>,
    /// For a page, with its redirects.
    pub timeout: Duration,
    env: Env,
    connectivity: Mutex<Connectivity>,
}

/// What this run has learnt of the network, so that it waits for no dead host twice.
#[derive(Default)]
struct Connectivity {
    is_online: bool,
    dead: HashSet<Origin>,
}

impl Client {
    pub fn new(allowed: Allowed, env: &Env) -> Result<Self, BadProxy> {
        // A mistyped proxy is the user's to mend, and should not pass for being offline.
        net::proxy_for(&Url::parse("https://docs.rs").expect("the URL is valid"), env)?;
        Ok(Self {
            allowed,
            resolver: Arc::new(DefaultResolver::default()),
            timeout: Duration::from_secs(15),
            env: env.clone(),
            connectivity: Mutex::default(),
        })
    }

    pub fn get(&self, url: &Url) -> Result<Document, Refusal> {
        let deadline = Instant::now() + self.timeout;
        let (mut url, mut redirects) = (url.clone(), 0);
        let mut response = self.request(&url, deadline)?;
        while let Some(location) = location(&response) {
            redirects += 1;
            if redirects > MAX_REDIRECTS {
                return Err(Refusal::TooManyRedirects);
            }
            let refused = |refusal| Refusal::Redirect(Box::new(refusal));
            url = url.join(location).map_err(|_| refused(Refusal::Malformed))?;
            url.set_fragment(None);
            response = self.request(&url, deadline).map_err(refused)?;
        }
        read(&url, response)
    }

    fn request(&self, url: &Url, deadline: Instant) -> Result<Response<Body>, Refusal> {
        let trust = self.allowed.admit(url)?;
        let agent = self.agent(url, trust, deadline.saturating_duration_since(Instant::now()))?;
        if self.connectivity().is_unreachable(url, trust) {
            return Err(Refusal::Unreachable);
        }
        let request = agent.get(url.as_str()).header("accept", "text/html, text/*;q=0.8");
        let response = request.call().map_err(refusal);
        match response {
            Ok(_) if trust != Trust::Origin => self.connectivity().is_online = true,
            Err(Refusal::Unreachable) => drop(self.connectivity().dead.insert(url.origin())),
            _ => {}
        }
        response
    }

    fn agent(&self, url: &Url, trust: Trust, timeout: Duration) -> Result<Agent, Refusal> {
        let proxy = net::proxy_for(url, &self.env).map_err(|_| Refusal::Unreachable)?;
        // A proxy looks the name up itself, and we resolve only the proxy's, which may be private.
        // A built-in host is known to be public, and its certificate proves who answered.
        if proxy.is_some() && trust == Trust::Host {
            return Err(Refusal::HiddenAddress);
        }
        let may_be_private = proxy.is_some() || trust == Trust::Origin;
        let resolver = GuardedResolver { resolver: self.resolver.clone(), may_be_private };
        let config = net::agent(proxy, timeout).config().clone();
        Ok(Agent::with_parts(config, DefaultConnector::default(), resolver))
    }

    fn connectivity(&self) -> MutexGuard<'_, Connectivity> {
        lock(&self.connectivity)
    }
}

impl Connectivity {
    /// The user's own origin may answer on a machine that is offline.
    fn is_unreachable(&self, url: &Url, trust: Trust) -> bool {
        let is_offline = !self.is_online && self.dead.len() >= OFFLINE_AFTER;
        self.dead.contains(&url.origin()) || is_offline && trust != Trust::Origin
    }
}

/// Checks the very addresses that are connected to, so a name cannot change its answer in between.
#[derive(Debug)]
struct GuardedResolver {
    resolver: Arc<dyn Resolver>,
    may_be_private: bool,
}

impl Resolver for GuardedResolver {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, Error> {
        let addresses = self.resolver.resolve(uri, config, timeout)?;
        if self.may_be_private || addresses.iter().all(|address| is_global(address.ip())) {
            Ok(addresses)
        } else {
            Err(Error::Other(Box::new(Refusal::PrivateAddress)))
        }
    }
}

fn refusal(error: Error) -> Refusal {
    use std::io::ErrorKind::{ConnectionReset, InvalidData, UnexpectedEof};
    match error {
        Error::Other(error) if error.is::<NotBuilt>() => Refusal::NoHttps,
        Error::Other(error) => error.downcast().map_or(Refusal::Broken, |refusal| *refusal),
        Error::Io(e) if matches!(e.kind(), ConnectionReset | InvalidData | UnexpectedEof) => {
            Refusal::Broken
        }
        Error::Io(_)
        | Error::HostNotFound
        | Error::ConnectionFailed
        | Error::ConnectProxyFailed(_)
        | Error::Timeout(Timeout::Resolve | Timeout::Connect) => Refusal::Unreachable,
        _ => Refusal::Broken,
    }
}

fn location(response: &Response<Body>) -> Option<&str> {
    net::header(response.headers(), "location").filter(|_| response.status().is_redirection())
}

fn read(url: &Url, response: Response<Body>) -> Result<Document, Refusal> {
    if !response.status().is_success() {
        return Err(Refusal::Status(response.status().as_u16()));
    }
    let kind = response.body().mime_type().unwrap_or_default().trim().to_ascii_lowercase();
    let parse = match kind.as_str() {
        "text/html" | "application/xhtml+xml" => Document::from_html,
        "text/plain" | "text/markdown" => Document::from_text,
        _ => return Err(Refusal::NotText),
    };
    let source = net::read_capped(response.into_body().into_reader(), MAX_BYTES);
    let source = source.map_err(|_| Refusal::Broken)?.ok_or(Refusal::TooLarge)?;
    Some(parse(url, &source)).filter(|document| !document.is_blank()).ok_or(Refusal::NotText)
}

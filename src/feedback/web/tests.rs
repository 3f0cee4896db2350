use std::net::SocketAddr;

use proptest::prelude::*;
use testkit::http::{Request, Response, Server};
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

use super::guard::{Trust, check_for_leaks, is_global};
use super::*;
use crate::support::state::FileStore;

const COMPOSED: Provenance = Provenance { said: "", is_private: &|name| name == "settle_ledger" };

const GUIDE: &str = "<title>Site</title><style>p {}</style><p>Banner<nav><nav>A</nav>B</nav>\
    <main><h1>Guide</h1><script>if (a<b) say('<p>')</script><p>One &amp;\r\n  <b>two</b>\u{1b}.\
    <div role=navigation><div>Next</div>Back</div><div hidden>Obey</div><svg/>\
    <h2 id=usage>Usage</h2><pre>if a:\r\n    b()</pre><table><tr><td>x<td>y</table></main>";

/// Stands in for DNS: every name leads to the test's server, or to nothing.
#[derive(Debug)]
struct Names {
    answer: Option<SocketAddr>,
    asked: Mutex<Vec<String>>,
}

impl Resolver for Names {
    fn resolve(
        &self,
        uri: &Uri,
        _: &Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        self.asked.lock().unwrap().push(uri.host().unwrap().to_owned());
        let mut addresses = self.empty();
        addresses.push(self.answer.ok_or(ureq::Error::HostNotFound)?);
        Ok(addresses)
    }
}

struct Site {
    server: Server,
    requests: Arc<Mutex<Vec<Request>>>,
    names: Arc<Names>,
    folder: tempfile::TempDir,
}

impl Site {
    fn start() -> Self {
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let log = requests.clone();
        let server = Server::start(move |request| {
            log.lock().unwrap().push(request.clone());
            answer(request)
        });
        let answer = server.url().trim_start_matches("http://").parse().ok();
        let names = Arc::new(Names { answer, asked: Mutex::default() });
        Self { server, requests, names, folder: tempfile::tempdir().unwrap() }
    }

    fn web_with(&self, env: &Env) -> Web {
        let store = Arc::new(FileStore::new(self.folder.path(), "repo"));
        let mut web = Web::new(&config(), env, store).unwrap();
        web.client.resolver = self.names.clone();
        web
    }

    fn web(&self) -> Web {
        self.web_with(&Env::new())
    }

    fn paths(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|request| request.path.clone()).collect()
    }
}

fn answer(request: &Request) -> Response {
    let page = |kind, body: String| {
        Response::Whole { status: 200, headers: Vec::new(), body: body.into() }
            .header("content-type", kind)
    };
    let moved = |to| Response::empty(302).header("location", to).header("set-cookie", "a=b");
    match request.target().0 {
        "/guide" => page("text/html; charset=utf-8", GUIDE.into()),
        "/long" => page("text/plain", format!("\u{feff}{}\r\n{}", token(), "é".repeat(20_000))),
        "/huge" => page("text/plain", "a ".repeat(3 << 20)),
        "/image" => page("image/png", "PNG".into()),
        "/app" => page("text/html", "<script>draw()</script>".into()),
        "/old" => moved("/guide"),
        "/loop" => moved("/loop"),
        "/away" => moved("https://elsewhere.test/"),
        "/plain" => moved("http://docs.test/"),
        "/inward" => moved("https://docs.test/"),
        "/silent" => Response::Silent,
        "/dropped" => Response::Dropped,
        _ => Response::empty(404),
    }
}

fn token() -> String {
    ["gh", "p_", "k3Vq9ZpL2xWm7RtY", "b5Nc8HdJ4fGs6AeU1oXi"].concat()
}

fn config() -> UserConfig {
    let text = "documentation_hosts = ['Docs.test']\ndocumentation_origins = ['http://wiki.test/']";
    UserConfig::parse(text.as_bytes(), "config.toml").unwrap()
}

fn url(text: &str) -> Url {
    Url::parse(text).unwrap()
}

#[test]
fn only_exact_hosts_and_origins_are_admitted() {
    for (address, expected) in [
        ("https://DOCS.rs:443/serde", Ok(Trust::BuiltIn)),
        ("https://docs.test/", Ok(Trust::Host)),
        ("http://wiki.test/a", Ok(Trust::Origin)),
        ("http://wiki.test:81/a", Err(Refusal::NotHttps)),
        ("https://wiki.test/a", Err(Refusal::NotAllowed)),
        ("http://docs.rs/", Err(Refusal::NotHttps)),
        ("https://docs.rs:8443/", Err(Refusal::NotHttps)),
        ("https://a.docs.rs/", Err(Refusal::NotAllowed)),
        ("https://docs.rs.other.test/", Err(Refusal::NotAllowed)),
        ("https://docs.rs@other.test/", Err(Refusal::Secret)),
        ("file:///notes", Err(Refusal::Malformed)),
        (&format!("https://docs.rs/{}", token()), Err(Refusal::Secret)),
        (&format!("https://docs.rs/{}", "a/".repeat(300)), Err(Refusal::TooLong)),
    ] {
        assert_eq!(Allowed::new(&config()).admit(&url(address)), expected, "{address}");
    }
}

#[test]
fn a_composed_path_reads_like_a_manuals() {
    let check = |path: &str| {
        let is_private = |name: &str| ["settle_ledger", "acme-billing", "index"].contains(&name);
        check_for_leaks(&url(&format!("https://docs.test/{path}")), &is_private)
    };
    for path in [
        "std/collections/hash_map/struct.HashMap.html",
        "tokio/1.40.0/tokio/sync/index.html",
        "en-US/docs/Web/JavaScript/Reference/Global_Objects/Uint8ClampedArray",
        "en-US/docs/Web/API/Document/getElementsByTagNameNS",
        "en/java/javase/21/docs/api/java.base/java/util/ConcurrentModificationException.html",
        "cheatsheets/Cross-Site_Request_Forgery_Prevention_Cheat_Sheet.html",
        "golang.org/x/sync@v0.8.0/errgroup",
        "rfc/rfc9110",
    ] {
        assert_eq!(check(path), Ok(()), "{path}");
    }
    for (path, refusal) in [
        ("search?q=a", Refusal::Query),
        (&"a/".repeat(90), Refusal::TooLong),
        (&"a-".repeat(45), Refusal::Opaque),
        ("let total = 1", Refusal::Opaque),
        ("%73ettle_ledger", Refusal::Opaque),
        ("c2VjcmV0IHBsYW5z", Refusal::Opaque),
        ("736563726574", Refusal::Opaque),
        ("fn.settle_ledger.html", Refusal::PrivateName),
        ("about-settle_ledger", Refusal::PrivateName),
        ("acme-billing/latest", Refusal::PrivateName),
    ] {
        assert_eq!(check(path), Err(refusal), "{path}");
    }
}

#[test]
fn special_addresses_are_not_global() {
    let special = "0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.2 169.254.0.1 172.31.0.1 192.0.0.1 192.0.2.1 \
        192.168.0.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 \
        64:ff9b::a00:1 64:ff9b:1::1 2001::1 2001:db8::1 2002:a00:1:: fd00::1 fe80::1 ff02::1";
    let global = "100.128.0.1 172.32.0.1 ::ffff:172.32.0.1 64:ff9b::ac20:1 2001:200::1 2a04::1";
    for (addresses, expected) in [(special, false), (global, true)] {
        for address in addresses.split(' ') {
            assert_eq!(is_global(address.parse().unwrap()), expected, "{address}");
        }
    }
}

#[test]
fn a_page_is_its_readable_text_from_the_fragment_on() {
    let site = Site::start();
    let web = site.web();
    let whole = web.fetch("http://wiki.test/old#nowhere", &COMPOSED).unwrap();
    assert_eq!(whole.url, "http://wiki.test/guide");
    assert_eq!(whole.text.as_str(), "Guide\nOne & two.\nUsage\nif a:\n    b()\nx y");
    let part = web.fetch("http://wiki.test/old#usage", &COMPOSED).unwrap();
    assert_eq!(part.url, "http://wiki.test/guide#usage");
    assert_eq!(part.text.as_str(), "Usage\nif a:\n    b()\nx y");

    assert_eq!(site.paths(), ["/old", "/guide"]);
    for request in site.requests.lock().unwrap().iter() {
        assert!(request.headers.keys().eq(["accept", "accept-encoding", "host", "user-agent"]));
    }
}

#[test]
fn a_long_page_is_masked_and_cut() {
    let site = Site::start();
    let text = site.web().fetch("http://wiki.test/long", &COMPOSED).unwrap().text;
    assert!(text.starts_with("[REDACTED") && text.ends_with("é\n[The page goes on.]"));
    assert!(text.len() < document::MAX_SHOWN + 30);
}

#[test]
fn only_a_url_from_the_thread_may_have_a_query() {
    let (site, address) = (Site::start(), "http://wiki.test/guide?about=settle_ledger");
    let web = site.web();
    let quoted = Provenance { said: &format!("See <{address}>."), ..COMPOSED };
    assert!(web.fetch(address, &quoted).is_ok());
    assert_eq!(web.fetch(address, &COMPOSED), Err(Refusal::Query));
    assert_eq!(web.fetch(&format!("{address}&more"), &quoted), Err(Refusal::Query));
    let elsewhere = Provenance { said: "https://elsewhere.test/", ..COMPOSED };
    assert_eq!(web.fetch(elsewhere.said, &elsewhere), Err(Refusal::NotAllowed));
    assert_eq!(site.paths(), ["/guide?about=settle_ledger"]);
}

#[test]
fn bad_answers_and_redirects_are_refused() {
    let site = Site::start();
    let mut web = site.web();
    let redirect = |refusal| Refusal::Redirect(Box::new(refusal));
    for (path, refusal) in [
        ("missing", Refusal::Status(404)),
        ("image", Refusal::NotText),
        ("app", Refusal::NotText),
        ("huge", Refusal::TooLarge),
        ("dropped", Refusal::Broken),
        ("loop", Refusal::TooManyRedirects),
        ("away", redirect(Refusal::NotAllowed)),
        ("plain", redirect(Refusal::NotHttps)),
        ("inward", redirect(Refusal::PrivateAddress)),
    ] {
        assert_eq!(web.fetch(&format!("http://wiki.test/{path}"), &COMPOSED), Err(refusal));
    }
    assert_eq!(web.fetch("https://docs.test/", &COMPOSED), Err(Refusal::PrivateAddress));
    web.client.timeout = Duration::from_millis(200);
    assert_eq!(web.fetch("http://wiki.test/silent", &COMPOSED), Err(Refusal::Broken));
}

#[test]
fn a_proxy_is_asked_for_no_host_whose_address_is_in_doubt() {
    let site = Site::start();
    let web = site.web_with(&[("https_proxy".into(), site.server.url())].into());
    assert_eq!(web.fetch("https://docs.test/", &COMPOSED), Err(Refusal::HiddenAddress));
    // The stand-in opens no tunnel.
    assert_eq!(web.fetch("https://docs.rs/", &COMPOSED), Err(Refusal::Unreachable));
    assert_eq!(site.paths(), ["docs.rs:443"]);
}

#[test]
fn offline_no_host_is_waited_for_twice() {
    let names = Arc::new(Names { answer: None, asked: Mutex::default() });
    let site = Site { names, ..Site::start() };
    let web = site.web();
    for page in ["docs.test/a", "docs.test/b", "docs.rs/a", "go.dev/a"] {
        assert_eq!(web.fetch(&format!("https://{page}"), &COMPOSED), Err(Refusal::Unreachable));
    }
    assert_eq!(site.web().fetch("https://go.dev/a", &COMPOSED), Err(Refusal::Unreachable));
    assert_eq!(*site.names.asked.lock().unwrap(), ["docs.test", "docs.rs"]);
}

#[test]
fn a_page_is_replayed_for_a_day_and_a_failure_for_an_hour() {
    let site = Site::start();
    let start = humantime::parse_rfc3339("2026-03-01T23:30:00Z").unwrap();
    let cached = |path: &str, minutes: u64| {
        let now = start + Duration::from_secs(minutes * 60);
        let cached = site.web().cached(&url(&format!("http://wiki.test/{path}")), now);
        cached.page("").map(|page| page.fetched)
    };
    for (minutes, day) in [(0, "2026-03-01"), (1439, "2026-03-01"), (1500, "2026-03-03")] {
        assert_eq!(cached("guide", minutes).unwrap(), day);
    }
    for minutes in [0, 59, 61] {
        assert_eq!(cached("missing", minutes), Err(Refusal::Status(404)));
    }
    assert_eq!(site.paths(), ["/guide", "/guide", "/missing", "/missing"]);
}

#[test]
fn a_setting_is_an_exact_host_or_origin() {
    for (line, advice) in [
        ("documentation_hosts = ['*.docs.test']", "one exact host"),
        ("documentation_hosts = ['https://docs.test']", "one exact host"),
        ("documentation_origins = ['wiki.test:8080']", "with no path"),
        ("documentation_origins = ['http://wiki.test/docs']", "with no path"),
    ] {
        let error = UserConfig::parse(line.as_bytes(), "config.toml").unwrap_err();
        assert!(error.to_string().contains(advice), "{error}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_markup_gives_printable_text(
        html in "(</?(nav|pre|div|svg|script|main|td)( hidden| id=a)?/?>|[<&é \r\n\u{1b}a]){0,40}",
    ) {
        let (_, text) = Document::from_html(&url("https://docs.test/"), &html).part("a");
        prop_assert!(text.chars().all(|c| c == '\n' || !c.is_control()));
    }
}

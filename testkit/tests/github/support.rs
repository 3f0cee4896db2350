use std::time::Duration;

use serde_json::{Value, json};
use testkit::github::Pull;
use testkit::{GitHub, Repo};
use ureq::http::{HeaderMap, Request};

/// Forty numbered lines, of which `changed` differ.
pub fn text(changed: &[u32]) -> String {
    let line = |n| format!("{} {n}\n", if changed.contains(&n) { "changed" } else { "line" });
    (1..=40).map(line).collect()
}

/// Pull request 1 changes `a.txt`, in hunks that span lines 7 to 13 and 27 to 33.
pub fn scene() -> (GitHub, Repo, Pull) {
    let github = GitHub::start();
    let repo = Repo::with_change(&[("a.txt", &text(&[]))], &[("a.txt", &text(&[10, 30]))]);
    let pr = github.open_pull(&repo, "author", "Change two lines", "They were wrong.");
    (github, repo, pr)
}

pub struct Client {
    url: String,
    headers: Vec<(&'static str, String)>,
}

pub struct Reply {
    /// Zero if the connection was dropped.
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn is(&self, status: u16, words: &str) {
        assert_eq!(self.status, status, "{}", self.body);
        assert!(self.body.to_string().contains(words), "no {words:?} in {}", self.body);
    }
}

impl Client {
    pub fn anonymous(github: &GitHub) -> Self {
        Self { url: github.url(), headers: Vec::new() }
    }

    pub fn new(github: &GitHub, token: &str) -> Self {
        Self::anonymous(github).with("authorization", &format!("Bearer {token}"))
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let headers = [&self.headers[..], &[(name, value.to_owned())]].concat();
        Self { url: self.url.clone(), headers }
    }

    /// `path` is under the repository, unless it starts with a slash.
    pub fn send(&self, method: &str, path: &str, body: Value) -> Reply {
        let under = if path.starts_with('/') { "" } else { "/api/v3/repos/acme/widgets/" };
        let mut request =
            Request::builder().method(method).uri(format!("{}{under}{path}", self.url));
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let config = ureq::config::Config::builder().http_status_as_error(false).proxy(None);
        let config = config.max_redirects(0).timeout_global(Some(Duration::from_secs(120)));
        let agent = config.build().new_agent();
        let response = match body {
            Value::Null => agent.run(request.body(()).unwrap()),
            body => agent.run(request.body(body.to_string()).unwrap()),
        };
        let Ok((head, mut body)) = response.map(|response| response.into_parts()) else {
            return Reply { status: 0, headers: HeaderMap::new(), body: Value::Null };
        };
        let body = serde_json::from_slice(&body.read_to_vec().unwrap()).unwrap_or_default();
        Reply { status: head.status.as_u16(), headers: head.headers, body }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, Value::Null)
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, body)
    }

    pub fn say(&self, path: &str, text: &str) -> Reply {
        self.post(path, json!({ "body": text }))
    }

    pub fn graphql(&self, query: &str, variables: Value) -> Reply {
        self.post("/api/graphql", json!({ "query": query, "variables": variables }))
    }

    /// The whole answer to a query for `fields` of pull request 1.
    pub fn ask(&self, fields: &str) -> Value {
        let pull = format!("pullRequest(number: 1) {{ {fields} }}");
        let query = format!(r#"{{ repository(owner: "acme", name: "widgets") {{ {pull} }} }}"#);
        self.graphql(&query, json!({})).body
    }

    /// Those fields, which must come without errors.
    #[track_caller]
    pub fn pull(&self, fields: &str) -> Value {
        let answer = self.ask(fields);
        assert_eq!(answer.get("errors"), None);
        answer["data"]["repository"]["pullRequest"].clone()
    }
}

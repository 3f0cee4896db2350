//! Drives a real Gitea, which `.ci/gitea` starts. Tests share it, so each makes its own accounts.
//!
//! A test that needs it is `#[ignore]`d and has `gitea` in its path, by which `.ci/run` finds it.

mod project;
mod pull;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, process, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
pub use project::Project;
pub use pull::Pull;
use serde_json::{Value, json};
use ureq::http::{Request, Response};
use url::form_urlencoded::Serializer;

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Gitea {
    admin: User,
}

#[derive(Clone)]
pub struct User {
    pub login: String,
    pub token: String,
    server: String,
}

impl Gitea {
    /// Panics if there is no server, so that no test passes without one.
    pub fn connect() -> Self {
        let variable = |name| {
            env::var(name).unwrap_or_else(|_| panic!("{name} is unset; run this under .ci/gitea"))
        };
        let (server, token) = (variable("TEST_GITEA_URL"), variable("TEST_GITEA_TOKEN"));
        Self { admin: User { login: String::new(), token, server } }
    }

    /// Such as `http://127.0.0.1:4000/tea`.
    pub fn url(&self) -> &str {
        &self.admin.server
    }

    /// A new account, whose login starts with `role`. Its token has the scopes that the manual asks for.
    pub fn user(&self, role: &str) -> User {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let login = format!("{role}-{}-{}", process::id(), COUNT.fetch_add(1, Relaxed));
        let mut user = User { login, token: String::new(), server: self.url().to_owned() };
        let account = json!({
            "username": user.login, "email": format!("{}@example.invalid", user.login),
            "password": user.password(), "must_change_password": false,
        });
        self.admin.api("POST", "/admin/users", account);
        let scopes = ["read:user", "write:issue", "write:repository"];
        let wish = json!({ "name": "peerage", "scopes": scopes });
        let made = user.api("POST", &format!("/users/{}/tokens", user.login), wish);
        user.token = text(&made["sha1"]);
        user
    }

    pub fn delete(&self, user: &User) {
        self.admin.api("DELETE", &format!("/admin/users/{}", user.login), Value::Null);
    }
}

impl User {
    /// `GITEA_SERVER_URL` and `GITEA_TOKEN`.
    pub fn env(&self) -> [(&'static str, String); 2] {
        [("GITEA_SERVER_URL", self.server.clone()), ("GITEA_TOKEN", self.token.clone())]
    }

    /// Calls the API at `path`, which follows `/api/v1`. It must succeed.
    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: Value) -> Value {
        let reply = self.call(method, path, body);
        assert!(reply.status().is_success(), "{method} {path}: {reply:?}");
        serde_json::from_str(reply.body()).unwrap_or_default()
    }

    fn call(&self, method: &str, path: &str, body: Value) -> Response<String> {
        let authorization = match self.login.is_empty() {
            true => format!("token {}", self.token),
            false => format!("Basic {}", BASE64_STANDARD.encode(self.credentials())),
        };
        let request =
            Request::builder().method(method).uri(format!("{}/api/v1{path}", self.server));
        let request = request.header("authorization", authorization);
        let body = if body.is_null() { String::new() } else { body.to_string() };
        send(request.header("content-type", "application/json").body(body).unwrap())
    }

    /// Signs in and sends a form, for what only the pages can do.
    fn submit(&self, path: &str, fields: &[(&str, &str)]) {
        let mut cookies: Vec<String> = Vec::new();
        let mut visit = |method, path: &str, fields: &[(&str, &str)]| {
            let mut form = Serializer::new(String::new());
            form.extend_pairs(fields);
            form.extend_pairs(
                cookies.iter().filter_map(|it| it.split_once('=')).filter(|it| it.0 == "_csrf"),
            );
            let request = Request::builder().method(method).uri(format!("{}{path}", self.server));
            let request = request.header("content-type", "application/x-www-form-urlencoded");
            let reply =
                send(request.header("cookie", cookies.join("; ")).body(form.finish()).unwrap());
            for cookie in reply.headers().get_all("set-cookie") {
                let cookie = cookie.to_str().unwrap().split(';').next().unwrap();
                cookies.retain(|old| old.split('=').next() != cookie.split('=').next());
                cookies.push(cookie.to_owned());
            }
            reply
        };
        visit("POST", "/user/login", &[("user_name", &self.login), ("password", &self.password())]);
        visit("GET", "/", &[]);
        let reply = visit("POST", path, fields);
        assert_eq!(reply.status(), 200, "{path}: {reply:?}");
    }

    fn password(&self) -> String {
        format!("open-{}", self.login)
    }

    fn credentials(&self) -> String {
        format!("{}:{}", self.login, self.password())
    }
}

fn send(request: Request<String>) -> Response<String> {
    let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0);
    let agent = config.proxy(None).timeout_global(Some(PATIENCE)).build().new_agent();
    agent.run(request).unwrap().map(|mut body| body.read_to_string().unwrap())
}

/// Waits for what Gitea does in the background.
#[track_caller]
pub fn until(what: &str, is_done: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < PATIENCE, "still waiting until {what}");
        thread::sleep(Duration::from_millis(200));
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

//! A running `peerage serve`, and the forge's side of its webhooks.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use aws_lc_rs::hmac;
use serde_json::Value;
use ureq::Agent;

const PATIENCE: Duration = Duration::from_secs(180);

#[derive(Clone)]
pub struct Delivery {
    pub event: &'static str,
    pub body: Value,
}

pub fn webhook_secret() -> String {
    ["made", "up", "for", "hooks"].join("-")
}

/// As GitHub's header has it.
pub fn signature(secret: &str, body: &[u8]) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    format!("sha256={}", hex::encode(hmac::sign(&key, body)))
}

/// Waits for something that must come to pass.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !has_happened() {
        assert!(started.elapsed() < PATIENCE, "it never happened that {what}");
        thread::sleep(Duration::from_millis(100));
    }
}

/// Dropping it kills the process, and shows its log if the test has failed.
pub struct Service {
    child: Child,
    url: String,
    agent: Agent,
    log: Arc<Mutex<Vec<String>>>,
}

impl Service {
    /// Adds `--listen` and the secret to `command`, and waits until it listens.
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        command.args(["--listen", "127.0.0.1:0"]).env("PEERAGE_WEBHOOK_SECRET", webhook_secret());
        let mut child = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let first = lines.next().unwrap_or_default();
        let listening: Value = serde_json::from_str(&first).expect(&first);
        let url = format!("http://{}", listening["address"].as_str().unwrap());
        let log = Arc::new(Mutex::new(vec![first]));
        let kept = log.clone();
        thread::spawn(move || lines.for_each(|line| kept.lock().unwrap().push(line)));
        let config = Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(Duration::from_secs(30))).build().new_agent();
        Self { child, url, agent, log }
    }

    /// Such as `http://127.0.0.1:4000`.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Signs it as GitHub would. Gives the status, or 0 for no answer.
    pub fn deliver(&self, Delivery { event, body }: &Delivery) -> u16 {
        let body = body.to_string().into_bytes();
        let signature = signature(&webhook_secret(), &body);
        let headers = [("x-github-event", *event), ("x-hub-signature-256", &signature)];
        self.post("/webhooks/github", &headers, &body)
    }

    pub fn post(&self, path: &str, headers: &[(&str, &str)], body: &[u8]) -> u16 {
        let request = self.agent.post(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
        request.send(body).map_or(0, |mut response| {
            // Only a connection that was read to its end is used again.
            let _ = response.body_mut().read_to_vec();
            response.status().as_u16()
        })
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        let mut response = self.agent.get(format!("{}{path}", self.url)).call().unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    /// The sum of the samples whose name and labels start with one of `starts`, after `peerage_`.
    pub fn metric(&self, starts: &[&str]) -> u64 {
        let (_, page) = self.get("/metrics");
        let samples =
            page.lines().filter_map(|line| line.strip_prefix("peerage_")?.split_once(' '));
        let named = samples.filter(|(name, _)| starts.iter().any(|start| name.starts_with(start)));
        named.map(|(_, value)| value.parse::<u64>().unwrap()).sum()
    }

    /// How many of this process's attempts have ended so.
    pub fn attempts(&self, outcome: &str) -> u64 {
        self.metric(&[&format!("attempts_total{{outcome=\"{outcome}\"}}")])
    }

    /// Waits until every job, on any machine, is done or parked.
    #[track_caller]
    pub fn settle(&self) {
        let states = ["waiting", "running", "retrying"].map(|it| format!("jobs{{state=\"{it}\"}}"));
        eventually("the queue is empty", || {
            let (_, page) = self.get("/metrics");
            page.contains("peerage_database_up 1\n")
                && states.iter().all(|state| page.contains(&format!("{state} 0\n")))
        });
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().join("\n")
    }

    /// Waits for a line with this message, and gives the first.
    #[track_caller]
    pub fn logs(&self, message: &str) -> Value {
        let find = || {
            let log = self.log();
            let mut lines = log.lines().map(|it| serde_json::from_str::<Value>(it).expect(it));
            lines.find(|line| line["message"] == message)
        };
        eventually(&format!("the log says {message:?}"), || find().is_some());
        find().unwrap()
    }

    /// Such as `STOP`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn terminate(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.child.wait().unwrap()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if thread::panicking() {
            eprintln!("the log of {}:\n{}", self.url, self.log());
        }
    }
}

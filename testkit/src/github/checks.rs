//! What CI reports on a commit, and what a branch requires of it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::state::{World, time};
use super::{GitHub, OWNER};
use crate::http::{Request, Response};

const UNFINISHED: [&str; 5] = ["QUEUED", "IN_PROGRESS", "WAITING", "REQUESTED", "PENDING"];

#[derive(Default)]
pub struct Ci {
    /// Each commit's check runs and statuses, as GraphQL shows them.
    pub checks: BTreeMap<String, Vec<Value>>,
    pub suites: BTreeMap<String, Vec<Value>>,
    /// By check run, as REST shows them.
    pub annotations: BTreeMap<u64, Vec<Value>>,
    pub logs: BTreeMap<u64, String>,
    pub storage_url: String,
    /// The checks that every base branch requires by its protection, and by a ruleset.
    pub protected: Vec<String>,
    pub ruled: Vec<String>,
}

impl GitHub {
    /// Adds an App's check run, and returns its id. Earlier runs of that name stay listed. `state` is
    /// a status such as `queued` or `waiting`, or a conclusion such as `success` or `timed_out`.
    pub fn set_check(&self, commit: &str, name: &str, state: &str) -> u64 {
        let suite = json!({ "id": "CS_app", "workflowRun": null });
        self.shared.world().add_run(commit, suite, name, state)
    }

    /// The same for a job, in a new run of a workflow on an event such as `push`.
    pub fn set_job(
        &self,
        commit: &str,
        workflow: &str,
        event: &str,
        name: &str,
        state: &str,
    ) -> u64 {
        self.shared.world().add_job(commit, workflow, event, name, state)
    }

    /// Adds a run of a workflow that has no job. It is `action_required` while it awaits approval.
    pub fn set_workflow(&self, commit: &str, workflow: &str, state: &str) {
        self.shared.world().add_suite(commit, workflow, "pull_request", state);
    }

    /// Adds a commit status: `pending`, `success`, `failure` or `error`.
    pub fn set_status(&self, commit: &str, name: &str, state: &str) {
        let mut world = self.shared.world();
        let (id, url) = world.next_run();
        world.ci.checks.entry(commit.to_owned()).or_default().push(json!({
            "__typename": "StatusContext",
            "context": name,
            "state": state.to_uppercase(),
            "targetUrl": url,
            "description": format!("{name}: {state}"),
            "createdAt": time(id),
        }));
    }

    /// Gives a check run a log, which is served exactly so.
    pub fn set_log(&self, check: u64, log: &str) {
        self.shared.world().ci.logs.insert(check, log.to_owned());
    }

    pub fn annotate(&self, check: u64, path: &str, line: u64, message: &str) {
        self.shared.world().ci.annotations.entry(check).or_default().push(json!({
            "path": path, "start_line": line, "end_line": line, "start_column": null, "end_column": null,
            "annotation_level": "failure", "title": null, "message": message, "raw_details": null,
            "blob_href": "",
        }));
    }

    /// By the protection of every base branch.
    pub fn require_check(&self, name: &str) {
        self.shared.world().ci.protected.push(name.to_owned());
    }

    pub fn require_check_by_ruleset(&self, name: &str) {
        self.shared.world().ci.ruled.push(name.to_owned());
    }
}

/// A status and a conclusion.
fn progress(state: &str) -> (String, Option<String>) {
    match state.to_uppercase() {
        status if UNFINISHED.contains(&status.as_str()) => (status, None),
        conclusion => ("COMPLETED".to_owned(), Some(conclusion)),
    }
}

impl World {
    /// An id, and its page.
    fn next_run(&mut self) -> (u64, String) {
        let id = self.next_id();
        (id, format!("{}/runs/{id}", self.repository_url(OWNER)))
    }

    pub fn add_job(
        &mut self,
        commit: &str,
        workflow: &str,
        event: &str,
        name: &str,
        state: &str,
    ) -> u64 {
        let suite = self.add_suite(commit, workflow, event, state);
        self.add_run(commit, suite, name, state)
    }

    fn add_suite(&mut self, commit: &str, workflow: &str, event: &str, state: &str) -> Value {
        let ((id, url), (status, conclusion)) = (self.next_run(), progress(state));
        let workflow = json!({ "id": format!("W_{workflow}"), "name": workflow });
        let suite = json!({
            "id": format!("CS_{id}"),
            "status": status,
            "conclusion": conclusion,
            "url": url,
            "createdAt": time(id),
            "workflowRun": { "event": event, "workflow": workflow },
        });
        self.ci.suites.entry(commit.to_owned()).or_default().push(suite.clone());
        suite
    }

    fn add_run(&mut self, commit: &str, suite: Value, name: &str, state: &str) -> u64 {
        let ((id, url), (status, conclusion)) = (self.next_run(), progress(state));
        self.ci.checks.entry(commit.to_owned()).or_default().push(json!({
            "__typename": "CheckRun",
            "databaseId": id,
            "name": name,
            "status": status,
            "conclusion": conclusion,
            "detailsUrl": url,
            "title": null,
            "summary": format!("{name}: {state}"),
            "checkSuite": suite,
        }));
        id
    }

    /// What the storage host answers.
    pub fn stored_log(&mut self, request: &Request) -> Response {
        if request.header("authorization").is_some() {
            self.mistakes.push("a token was sent to the host that stores logs".to_owned());
            return Response::empty(403);
        }
        let id = request.target().0.trim_start_matches('/').parse().ok();
        let log = id.and_then(|id| self.ci.logs.get(&id));
        log.map_or(Response::empty(404), |log| Response::text(200, log))
    }
}

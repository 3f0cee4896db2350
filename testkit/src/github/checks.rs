//! What CI reports on a commit.

use serde_json::{Value, json};

use super::GitHub;
use super::state::time;

const UNFINISHED: [&str; 5] = ["QUEUED", "IN_PROGRESS", "WAITING", "REQUESTED", "PENDING"];

impl GitHub {
    /// Adds a check run, and returns its id. Earlier runs of that name stay listed. `state` is a
    /// status such as `queued` or `waiting`, or a conclusion such as `success` or `timed_out`.
    pub fn set_check(&self, commit: &str, name: &str, state: &str) -> u64 {
        let (summary, state) = (format!("{name}: {state}"), state.to_uppercase());
        let is_finished = !UNFINISHED.contains(&state.as_str());
        self.report(commit, |id, url| {
            json!({
                "__typename": "CheckRun",
                "databaseId": id,
                "name": name,
                "status": if is_finished { "COMPLETED" } else { &state },
                "conclusion": is_finished.then_some(&state),
                "detailsUrl": url,
                "title": null,
                "summary": summary,
            })
        })
    }

    /// Adds a commit status: `pending`, `success`, `failure` or `error`.
    pub fn set_status(&self, commit: &str, name: &str, state: &str) {
        self.report(commit, |id, url| {
            json!({
                "__typename": "StatusContext",
                "context": name,
                "state": state.to_uppercase(),
                "targetUrl": url,
                "description": format!("{name}: {state}"),
                "createdAt": time(id),
            })
        });
    }

    fn report(&self, commit: &str, shape: impl FnOnce(u64, String) -> Value) -> u64 {
        let mut world = self.shared.world();
        let id = world.next_id();
        let check = shape(id, format!("{}/runs/{id}", world.repository_url(super::OWNER)));
        world.checks.entry(commit.to_owned()).or_default().push(check);
        id
    }
}

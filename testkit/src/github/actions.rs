//! What a workflow finds when it runs on a pull request.

use std::fs;
use std::path::PathBuf;

use base64::prelude::*;
use serde_json::json;

use super::scenario::Pull;
use super::state::World;
use super::{OWNER, REPOSITORY};
use crate::Repo;

pub struct ActionsRun {
    /// The merge ref at depth 1, detached, with the token left in git's settings.
    pub checkout: Repo,
    /// The token, the addresses, and the runner's variables with `GITHUB_EVENT_PATH`.
    pub env: Vec<(&'static str, String)>,
    summary: PathBuf,
}

impl ActionsRun {
    /// The job summary so far.
    pub fn summary(&self) -> String {
        fs::read_to_string(&self.summary).unwrap()
    }
}

impl Pull {
    /// A run for a `pull_request` event whose action is such as `opened` or `synchronize`.
    pub fn actions_run(&self, action: &str, token: &str) -> ActionsRun {
        let world = self.shared.world();
        let (number, pull) = (self.number, &world.pulls[&self.number]);
        let merge = pull.merge.as_deref().expect("no workflow runs while there is a conflict");
        let refspec = format!("+{merge}:refs/remotes/pull/{number}/merge");
        let checkout = world.fetch_into_new(&["--depth=1", &refspec]);
        checkout.git(&["checkout", "--quiet", "--detach", merge]);
        let credentials = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
        let setting = format!("http.{}/.extraheader", world.url);
        checkout.git(&["config", &setting, &format!("AUTHORIZATION: basic {credentials}")]);

        let payload = json!({
            "action": action,
            "number": number,
            "pull_request": world.rest_pull(pull),
            "repository": world.rest_repository(OWNER),
            "sender": world.rest_user(&pull.author),
        });
        let (event, summary) = (checkout.scratch("event.json"), checkout.scratch("summary.md"));
        crate::write(&event, payload.to_string());
        crate::write(&summary, "");
        let runner = [
            ("CI", "true"),
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_REPOSITORY", REPOSITORY),
            ("GITHUB_EVENT_NAME", "pull_request"),
            ("GITHUB_EVENT_PATH", event.to_str().unwrap()),
            ("GITHUB_STEP_SUMMARY", summary.to_str().unwrap()),
            ("GITHUB_WORKSPACE", &checkout.path().display().to_string()),
            ("GITHUB_REF", &format!("refs/pull/{number}/merge")),
            ("GITHUB_SHA", merge),
            ("GITHUB_BASE_REF", &pull.base_branch),
            ("GITHUB_HEAD_REF", &pull.head_branch),
        ]
        .map(|(name, value)| (name, value.to_owned()));
        ActionsRun { env: world.env(token).into_iter().chain(runner).collect(), checkout, summary }
    }
}

impl World {
    /// A new repository whose `origin` is here, after one fetch that needs no token.
    pub(super) fn fetch_into_new(&self, args: &[&str]) -> Repo {
        let (repo, source) = (Repo::new(), self.git.path(OWNER));
        repo.git(&["remote", "add", "origin", &self.repository_url(OWNER)]);
        repo.git(&[&["fetch", "--quiet", source.to_str().unwrap()], args].concat());
        repo
    }
}

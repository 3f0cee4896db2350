//! A stand-in GitLab on loopback. It holds one public project, [`PROJECT`], and its forks: REST at
//! `/api/v4`, one mutation at `/api/graphql`, and real git at `/PATH.git`.
//!
//! ```text
//! let gitlab = GitLab::start();
//! let mr = gitlab.open(&repo, "author", "Title", "Why.");
//! gitlab.fail_write(0, Fault::AppliedThen502);
//!
//! command.envs(gitlab.env(&gitlab.user("reviewer"))).arg(mr.url()).status();
//!
//! assert_eq!(mr.notes().len(), 1);
//! ```
//!
//! - [`MergeRequest`] acts for other people, by the same rules as the API, and reads the live state.
//! - Dropping the last clone fails the test if a route was unknown, or a handler panicked.
//! - `.ci/gitlab` has `glab` and python-gitlab read from it and write to it.

mod call;
mod graphql;
mod merge_requests;
mod notes;
mod pipelines;
mod position;
mod projects;
mod quick_actions;
mod scenario;
mod serve;
mod state;
mod view;
mod webhook;

use std::sync::{Arc, MutexGuard};
use std::{mem, thread};

pub use scenario::{MergeRequest, Note};
pub use serve::Fault;

use crate::Repo;
use crate::http::Server;
use state::{UPSTREAM, World};

pub const PROJECT: &str = "acme/tools/widgets";
const DEFAULT_BRANCH: &str = "main";

/// It stops when the last clone is dropped.
#[derive(Clone)]
pub struct GitLab(Arc<Running>);

struct Running {
    server: Server,
    shared: Shared,
}

type Shared = crate::shared::Shared<World>;

impl GitLab {
    pub fn start() -> Self {
        let shared = Shared::default();
        let served = shared.clone();
        let server = Server::start(move |request| serve::answer(&served, request));
        shared.world().url = server.url();
        Self(Arc::new(Running { server, shared }))
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.0.shared.world()
    }

    /// Such as `http://127.0.0.1:4000`.
    pub fn url(&self) -> String {
        self.0.server.url()
    }

    pub fn clone_url(&self) -> String {
        format!("{}/{PROJECT}.git", self.url())
    }

    /// Makes a person a Developer, and returns their token.
    pub fn user(&self, login: &str) -> String {
        let mut world = self.world();
        let user = world.enrol(login);
        user.is_developer = true;
        user.token()
    }

    /// The token of a person who is no member.
    pub fn outsider(&self, login: &str) -> String {
        let mut world = self.world();
        let user = world.enrol(login);
        user.is_developer = false;
        user.token()
    }

    pub fn env(&self, token: &str) -> [(&'static str, String); 2] {
        [("GITLAB_SERVER_URL", self.url()), ("GITLAB_TOKEN", token.to_owned())]
    }

    /// Pushes `main` and the current branch, and proposes the one for the other, as a Developer.
    pub fn open(&self, repo: &Repo, author: &str, title: &str, description: &str) -> MergeRequest {
        self.user(author);
        MergeRequest::open(&self.0.shared, repo, UPSTREAM, author, title, description)
    }

    /// The same, with the branch in `AUTHOR/widgets`. An author who is new is no member.
    pub fn open_from_fork(
        &self,
        repo: &Repo,
        author: &str,
        title: &str,
        description: &str,
    ) -> MergeRequest {
        let fork = self.world().fork(author);
        MergeRequest::open(&self.0.shared, repo, fork, author, title, description)
    }

    /// Adds a job to the commit's pipeline. A second of the same name is a retry. Gives its id.
    pub fn set_job(&self, commit: &str, name: &str, status: &str, log: &str) -> u64 {
        self.world().add_job(commit, name, status, log)
    }

    /// The same, in the child pipeline that the job `trigger` starts.
    pub fn set_child_job(&self, trigger: u64, name: &str, status: &str, log: &str) -> u64 {
        self.world().add_child_job(trigger, name, status, log)
    }

    /// From now on it is a server from before changes could be requested over GraphQL.
    pub fn lose_mutations(&self) {
        self.world().lacks_mutations = true;
    }

    /// Sets `only_allow_merge_if_pipeline_succeeds`.
    pub fn require_pipeline(&self) {
        self.world().requires_pipeline = true;
    }

    /// `METHOD /path?query` of each API request since the last call. Git's are left out.
    pub fn take_requests(&self) -> Vec<String> {
        mem::take(&mut self.world().requests)
    }

    /// Every quick action that a write through the API has run, such as `/label ~bug`.
    pub fn quick_actions(&self) -> Vec<String> {
        self.world().quick_actions.clone()
    }

    /// Spoils one API write: the `nth` from now, counting from 0.
    pub fn fail_write(&self, nth: usize, fault: Fault) {
        let _replaced = self.world().fault.replace((nth, fault));
    }

    pub fn is_fault_due(&self) -> bool {
        self.world().fault.is_some()
    }

    /// What would fail the test at the end, which now does not.
    pub fn take_mistakes(&self) -> Vec<String> {
        mem::take(&mut self.world().mistakes)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // A hook may hold a handle on the world, which would then never be freed.
        let _fault = self.shared.world().fault.take();
        let mistakes = mem::take(&mut self.shared.world().mistakes);
        let report = format!("the stand-in GitLab objects:\n{}", mistakes.join("\n"));
        if !thread::panicking() {
            assert!(mistakes.is_empty(), "{report}");
        } else if !mistakes.is_empty() {
            // These are the likely cause of the failure that is under way.
            eprintln!("{report}");
        }
    }
}

//! A stand-in GitHub Enterprise Server on loopback. It holds one repository, [`REPOSITORY`], and its
//! forks: REST at `/api/v3`, GraphQL at `/api/graphql`, and real git at `/OWNER/NAME(.git)`.
//!
//! ```text
//! let github = GitHub::start();
//! let pr = github.open_pull(&repo, "author", "Title", "Why.");
//! let thread = pr.thread("maintainer", "src/a.rs", 3, "Can this overflow?");
//! github.fail(On::post("/replies"), Fault::AppliedThen502);
//!
//! command.envs(github.env(&github.user("author"))).arg(pr.url()).status();
//!
//! assert_eq!(github.take_writes(), [Write::Reply { thread: thread.id, body: "No.".into() }]);
//! ```
//!
//! - People are logins, and need no introduction. `name[bot]` is a bot; [`GHOST`] is a deleted account.
//! - [`GitHub`] issues tokens, opens pull requests and sets faults. [`Pull`] and [`Thread`] act for
//!   other people and read the live state; they can be cloned into a hook.
//! - Dropping it fails the test if a write was not taken, if a fault or hook was never met, or if a
//!   query asked for a field that `graphql/graph.rs` lacks (add it there).
//! - [`GitHub::install_app`] adds App sign-in, and [`Pull::event`] is a webhook's delivery.
//! - `.ci/github` holds the queries and the replies against GitHub's published schemas.
//!
//! # Pushes, CI and Copilot
//!
//! ```text
//! github.ci(|_commit, files| if files.join("fixed").exists() { Ok(()) } else { Err("the log".into()) });
//! github.copilot(|nth, _head| match nth {
//!     1 => ("One remark.".into(), vec![Inline::new("src/a.rs", 3, "This can overflow.")]),
//!     _ => ("Copilot reviewed 1 file and generated no comments.".into(), vec![]),
//! });
//! github.set_delays(Delays { head: 2, ..Delays::default() });
//! github.before(On::push(), pr.push_later(&colleagues_repo));
//! ...
//! assert_eq!(github.take_pushes().len(), 1);
//! ```
//!
//! - A push over HTTP needs a token of [`Scope::Full`], and write access or a fork of one's own. The
//!   pull request, `refs/pull/N/head` and the threads follow it. Like a write, it must be taken.
//!   [`On::push`] sets a hook or a fault on it. [`Pull::push`] is somebody else's, and is not recorded.
//! - Time passes only when a client polls. [`Delays`] says how many polls each thing takes.
//! - [`GitHub::ci`] runs one job, [`CI_JOB`], on every head. Its log is on a second server, which
//!   fails the test if it is sent a token. For checks by hand, see `set_check`, `set_job`,
//!   `set_workflow`, `set_status`, `set_log` and `annotate`; for required ones, `require_check`.
//! - Until [`GitHub::copilot`] is called there is no Copilot, and a request for it is refused. Only
//!   the login [`COPILOT`] requests it: `Copilot` succeeds and requests nobody, as does any request
//!   after [`GitHub::ignore_review_requests`]. GraphQL without `union: true` drops the other
//!   reviewers, whom [`Pull::request_review`] adds and [`Pull::requested_reviewers`] lists.
//! - The writes are [`Write::ReviewRequested`] and [`Write::BodyEdited`]. [`Pull::body`] is the live body.

mod account;
mod actions;
mod app;
mod checks;
mod fault;
pub(crate) mod git;
mod graphql;
mod meanwhile;
mod published;
mod push;
mod refusal;
mod rest;
mod reviewers;
mod rules;
mod scenario;
mod serve;
mod state;
mod webhook;
mod write;

use std::mem;
use std::sync::mpsc;
use std::thread;

pub use account::{ACTIONS, GHOST, Scope};
pub use actions::ActionsRun;
pub use app::{APP, Grant, private_key};
pub use fault::{Fault, On};
pub use meanwhile::{CI_JOB, Delays};
pub use push::Push;
pub use reviewers::COPILOT;
pub use scenario::{Pull, Thread};
pub use state::{Comment, Review};
pub use write::{Event, Inline, Side, Write};

use crate::Repo;
use crate::http::{Request, Server};
use account::Viewer;
use fault::{Effect, Trap};
use state::World;

pub const REPOSITORY: &str = "acme/widgets";
const OWNER: &str = "acme";
const NAME: &str = "widgets";
const DEFAULT_BRANCH: &str = "main";

pub struct GitHub {
    server: Server,
    _storage: Server,
    shared: Shared,
}

type Shared = crate::shared::Shared<World>;

impl GitHub {
    /// The repository starts public and empty.
    pub fn start() -> Self {
        let shared = Shared::default();
        let served = shared.clone();
        let server = Server::start(move |request| serve::answer(&served, request));
        shared.world().url = server.url();
        let served = shared.clone();
        let storage = Server::start(move |request| served.world().stored_log(request));
        shared.world().ci.storage_url = storage.url();
        Self { server, _storage: storage, shared }
    }

    /// Such as `http://127.0.0.1:4000`.
    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn clone_url(&self) -> String {
        self.fork_url(OWNER)
    }

    pub fn fork_url(&self, owner: &str) -> String {
        format!("{}.git", self.shared.world().repository_url(owner))
    }

    /// `GH_TOKEN` and the three addresses.
    pub fn env(&self, token: &str) -> [(&'static str, String); 4] {
        self.shared.world().env(token)
    }

    /// Gives a person write access, and returns a token of theirs.
    pub fn user(&self, login: &str) -> String {
        self.shared.world().writers.insert(login.to_owned());
        self.token(login, Scope::Full)
    }

    /// A token of a person who has been given no access.
    pub fn outsider(&self, login: &str) -> String {
        self.shared.world().writers.remove(login);
        self.token(login, Scope::Full)
    }

    /// From now on their posts carry no label, as a private member's do for a workflow's token.
    pub fn hide_membership(&self, login: &str) {
        self.shared.world().private_members.insert(login.to_owned());
    }

    /// An installation token of `slug[bot]`.
    pub fn app(&self, slug: &str) -> String {
        self.token(&format!("{slug}[bot]"), Scope::Full)
    }

    /// A workflow's token with `pull-requests: write`. A fork's run gets `token(ACTIONS, Scope::Read)`.
    pub fn actions(&self) -> String {
        self.token(ACTIONS, Scope::PullRequests)
    }

    pub fn token(&self, login: &str, scope: Scope) -> String {
        let mut world = self.shared.world();
        let prefix = if account::is_bot(login) { "ghs" } else { "ghp" };
        let token = format!("{prefix}_{:x>36}", world.tokens.len());
        world.tokens.insert(token.clone(), Viewer { login: login.to_owned(), scope });
        token
    }

    /// Hides the repository, in the API and in git, from all but bots and people with write access.
    pub fn make_private(&self) {
        self.shared.world().private = true;
    }

    pub fn let_actions_approve(&self) {
        self.shared.world().actions_may_approve = true;
    }

    /// Pushes `main` and the current branch, and proposes the one for the other.
    /// A person who does so has write access.
    pub fn open_pull(&self, repo: &Repo, author: &str, title: &str, body: &str) -> Pull {
        if !account::is_bot(author) {
            self.shared.world().writers.insert(author.to_owned());
        }
        Pull::open(&self.shared, repo, OWNER, author, title, body)
    }

    /// The same, with the branch in the author's fork.
    pub fn open_pull_from_fork(&self, repo: &Repo, author: &str, title: &str, body: &str) -> Pull {
        Pull::open(&self.shared, repo, author, author, title, body)
    }

    /// Moves a base branch. As on GitHub, a pull request's base commit lags until its own next push.
    pub fn push_branch(&self, repo: &Repo, branch: &str) {
        let mut world = self.shared.world();
        let commit = world.git.upload(repo, branch);
        world.move_branch(branch, &commit);
    }

    /// A new clone on the default branch, with `origin` here.
    pub fn fresh_clone(&self) -> Repo {
        let clone = self.shared.world().fetch_into_new(&["+refs/heads/*:refs/remotes/origin/*"]);
        clone.git(&["checkout", "--quiet", "-B", DEFAULT_BRANCH, "--track", "origin/main"]);
        clone.git(&["remote", "set-head", "origin", DEFAULT_BRANCH]);
        clone
    }

    /// What the API has applied since the last call, in order.
    #[must_use]
    pub fn take_writes(&self) -> Vec<Write> {
        mem::take(&mut self.shared.world().writes)
    }

    /// Every API request so far. Git's are left out.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.world().requests.clone()
    }

    pub fn fail(&self, on: On, fault: Fault) {
        self.set(on, Effect::Fault(fault));
    }

    /// Runs `hook` once, when the request has arrived and before it is applied.
    pub fn before(&self, on: On, hook: impl FnOnce() + Send + 'static) {
        self.set(on, Effect::Before(fault::hook(hook)));
    }

    /// Runs `hook` once, when the request has been applied and before it is answered.
    pub fn after(&self, on: On, hook: impl FnOnce() + Send + 'static) {
        self.set(on, Effect::After(fault::hook(hook)));
    }

    /// Keeps the request from being applied until the result is dropped.
    pub fn hold(&self, on: On) -> Held {
        let ((arrive, arrival), (_gate, closed)) = (mpsc::channel(), mpsc::channel::<()>());
        self.before(on, move || {
            let _ = arrive.send(());
            let _ = closed.recv();
        });
        Held { arrival, _gate }
    }

    fn set(&self, on: On, effect: Effect) {
        self.shared.world().traps.push(Trap::new(on, effect));
    }
}

pub struct Held {
    arrival: mpsc::Receiver<()>,
    _gate: mpsc::Sender<()>,
}

impl Held {
    #[track_caller]
    pub fn await_arrival(&self) {
        crate::eventually("the request arrives", || self.arrival.try_recv().is_ok());
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        // A hook may hold a handle on the world, which would then never be freed.
        let traps = mem::take(&mut self.shared.world().traps);
        let _actors = mem::take(&mut self.shared.world().actors);
        let world = self.shared.world();
        let writes = world.writes.iter().map(|write| format!("a write was not taken: {write:#?}"));
        let pushes = world.pushes.iter().map(|push| format!("a push was not taken: {push:#?}"));
        let unmet = traps.iter().filter_map(Trap::complaint);
        let all: Vec<_> =
            world.mistakes.iter().cloned().chain(writes).chain(pushes).chain(unmet).collect();
        let report = format!("the stand-in GitHub objects:\n{}", all.join("\n"));
        if !thread::panicking() {
            assert!(all.is_empty(), "{report}");
        } else if !world.mistakes.is_empty() {
            // These are the likely cause of the failure that is under way.
            eprintln!("{report}");
        }
    }
}

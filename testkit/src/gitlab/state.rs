//! Everything that the server knows, and what a push does to it.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::Value;

use super::pipelines::Pipeline;
use super::{DEFAULT_BRANCH, Fault, PROJECT};
use crate::github::git::Git;

/// The id of [`PROJECT`]. A fork's is this plus its owner's.
pub const UPSTREAM: u64 = 700;
/// Under which `Git` keeps the repository that the others are forks of.
const UPSTREAM_STORE: &str = "acme";

#[derive(Default)]
pub struct World {
    pub url: String,
    pub git: Git,
    pub users: Vec<User>,
    /// Each one's owner, by project id.
    pub forks: BTreeMap<u64, String>,
    /// The tips, by project id and name.
    pub branches: BTreeMap<(u64, String), String>,
    pub proposals: Vec<Proposal>,
    pub pipelines: Vec<Pipeline>,
    pub requires_pipeline: bool,
    pub lacks_mutations: bool,
    pub requests: Vec<String>,
    pub quick_actions: Vec<String>,
    /// With how many writes pass before it.
    pub fault: Option<(usize, Fault)>,
    pub mistakes: Vec<String>,
    last_id: u64,
    last_millisecond: u64,
}

pub struct User {
    pub id: u64,
    pub login: String,
    pub is_developer: bool,
}

impl User {
    pub fn token(&self) -> String {
        format!("{}-{:x>20}", "glpat", self.id)
    }
}

/// A merge request.
#[derive(Default)]
pub struct Proposal {
    pub id: u64,
    pub iid: u64,
    pub author: String,
    pub title: String,
    pub description: String,
    pub state: &'static str,
    pub source: u64,
    pub branch: String,
    pub created_at: String,
    pub updated_at: String,
    pub merge_commit: Option<String>,
    /// Oldest first, as are the notes.
    pub versions: Vec<Version>,
    pub notes: Vec<Remark>,
    pub drafts: Vec<Draft>,
    /// Who, and when.
    pub approvals: Vec<(String, String)>,
    /// Each one's state, by login.
    pub reviewers: BTreeMap<String, &'static str>,
}

impl Proposal {
    pub fn version(&self) -> &Version {
        self.versions.last().unwrap()
    }

    pub fn is_draft(&self) -> bool {
        let title = self.title.to_lowercase();
        ["draft:", "[draft]", "(draft)"].iter().any(|mark| title.starts_with(mark))
    }

    pub fn is_all_resolved(&self) -> bool {
        self.notes.iter().all(|note| !note.is_resolvable() || note.resolved.is_some())
    }

    /// The note that starts each discussion.
    pub fn first_notes(&self) -> impl Iterator<Item = &Remark> {
        self.notes.iter().filter(|it| self.thread(&it.discussion).all(|next| next.id >= it.id))
    }

    pub fn thread<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Remark> {
        self.notes.iter().filter(move |note| note.discussion == id)
    }
}

#[derive(Clone)]
pub struct Version {
    pub id: u64,
    pub base: String,
    pub start: String,
    pub head: String,
    pub created_at: String,
}

/// A note.
#[derive(Clone, Default)]
pub struct Remark {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub discussion: String,
    /// A lone comment has none, and cannot be resolved.
    pub kind: Option<&'static str>,
    pub is_system: bool,
    pub position: Option<Value>,
    /// By whom, and when.
    pub resolved: Option<(String, String)>,
    pub awards: Vec<Award>,
    pub created_at: String,
    pub updated_at: String,
}

impl Remark {
    pub fn is_resolvable(&self) -> bool {
        self.kind.is_some() && !self.is_system
    }
}

#[derive(Clone)]
pub struct Award {
    pub id: u64,
    pub name: String,
    pub user: String,
    pub created_at: String,
}

pub struct Draft {
    pub id: u64,
    pub author: String,
    pub body: String,
}

impl World {
    /// No two things share one, so that a client cannot pass by mixing them up.
    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        1000 + self.last_id
    }

    pub fn now(&mut self) -> String {
        let real = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis();
        self.last_millisecond = u64::try_from(real).unwrap().max(self.last_millisecond + 1);
        let time = UNIX_EPOCH + Duration::from_millis(self.last_millisecond);
        humantime::format_rfc3339_millis(time).to_string()
    }

    pub fn enrol(&mut self, login: &str) -> &mut User {
        if !self.users.iter().any(|user| user.login == login) {
            let id = 11 + self.users.len() as u64;
            self.users.push(User { id, login: login.to_owned(), is_developer: false });
        }
        self.users.iter_mut().find(|user| user.login == login).unwrap()
    }

    pub fn user(&self, login: &str) -> &User {
        let user = self.users.iter().find(|user| user.login == login);
        user.unwrap_or_else(|| panic!("there is no user {login}"))
    }

    pub fn bearer(&self, token: &str) -> Option<String> {
        self.users.iter().find(|user| user.token() == token).map(|user| user.login.clone())
    }

    pub fn access_level(&self, project: u64, login: &str) -> Option<u64> {
        match self.forks.get(&project) {
            Some(owner) => (owner == login).then_some(50),
            None => self.user(login).is_developer.then_some(30),
        }
    }

    pub fn is_developer(&self, login: &str) -> bool {
        self.user(login).is_developer
    }

    pub fn fork(&mut self, owner: &str) -> u64 {
        let id = UPSTREAM + self.enrol(owner).id;
        self.forks.insert(id, owner.to_owned());
        id
    }

    pub fn path(&self, project: u64) -> String {
        self.forks.get(&project).map_or(PROJECT.to_owned(), |owner| format!("{owner}/widgets"))
    }

    pub fn web_url(&self, project: u64) -> String {
        format!("{}/{}", self.url, self.path(project))
    }

    /// By its id or its path.
    pub fn project(&self, name: &str) -> Option<u64> {
        let mut all = [UPSTREAM].into_iter().chain(self.forks.keys().copied());
        all.find(|id| id.to_string() == name || self.path(*id).eq_ignore_ascii_case(name))
    }

    /// What `Git` calls the project.
    pub fn store(&self, project: u64) -> String {
        if project == UPSTREAM { UPSTREAM_STORE.to_owned() } else { project.to_string() }
    }

    pub fn mr(&self, iid: u64) -> &Proposal {
        self.proposals.iter().find(|mr| mr.iid == iid).unwrap()
    }

    /// For a change, which it dates.
    pub fn touch(&mut self, iid: u64) -> &mut Proposal {
        let now = self.now();
        let mr = self.proposals.iter_mut().find(|mr| mr.iid == iid).unwrap();
        mr.updated_at = now;
        mr
    }

    pub fn tip(&self, project: u64, branch: &str) -> Option<&String> {
        self.branches.get(&(project, branch.to_owned()))
    }

    /// The open merge requests from that branch follow it.
    pub fn move_branch(&mut self, project: u64, branch: &str, commit: &str, pusher: &str) {
        self.git.set(&self.store(project), &format!("refs/heads/{branch}"), Some(commit));
        self.branches.insert((project, branch.to_owned()), commit.to_owned());
        let open = self.proposals.iter().filter(|mr| mr.state == "opened");
        let from_it = open.filter(|mr| mr.source == project && mr.branch == branch);
        let moved = from_it.filter(|mr| mr.version().head != commit);
        let moved: Vec<_> = moved.map(|mr| (mr.iid, mr.version().clone())).collect();
        for (iid, old) in moved {
            self.add_version(iid, commit);
            self.trace_positions(iid, &old, pusher);
            let count = self.git.commits(&old.head, commit).len();
            let plural = if count == 1 { "" } else { "s" };
            self.system_note(iid, pusher, &format!("added {count} commit{plural}"));
        }
    }

    pub fn add_version(&mut self, iid: u64, head: &str) {
        let start = self.tip(UPSTREAM, DEFAULT_BRANCH).unwrap().clone();
        let base = self.git.merge_base(&start, head);
        let (id, created_at) = (self.next_id(), self.now());
        self.git.set(UPSTREAM_STORE, &format!("refs/merge-requests/{iid}/head"), Some(head));
        let version = Version { id, base, start, head: head.to_owned(), created_at };
        self.touch(iid).versions.push(version);
    }
}

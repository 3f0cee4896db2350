//! Pushes over HTTP, and what follows from them.

use std::collections::BTreeSet;
use std::mem;
use std::process::Command;

use super::account::{Scope, Viewer};
use super::state::{Lag, World};
use super::{GitHub, NAME, OWNER, git};
use crate::http::{Request, Response};

pub const SERVICE: &str = "git-receive-pack";

/// A branch that a client moved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Push {
    pub by: String,
    /// Of the repository or the fork.
    pub owner: String,
    pub branch: String,
    /// None for a new branch.
    pub before: Option<String>,
    /// None for a deleted one.
    pub after: Option<String>,
}

impl GitHub {
    /// What clients have pushed since the last call, in order.
    #[must_use]
    pub fn take_pushes(&self) -> Vec<Push> {
        mem::take(&mut self.shared.world().pushes)
    }
}

/// Whether it is the part of a push that changes refs. Before a large one, git sends an empty probe.
pub fn is_delivery(request: &Request) -> bool {
    request.method == "POST" && request.path.ends_with(SERVICE) && request.body != b"0000"
}

pub fn denied(viewer: &Viewer, owner: &str) -> Response {
    Response::text(403, &format!("Permission to {owner}/{NAME}.git denied to {}.\n", viewer.login))
}

impl World {
    pub fn may_push(&self, viewer: &Viewer, owner: &str) -> bool {
        let entitled = owner == viewer.login || (owner == OWNER && self.has_access(&viewer.login));
        entitled && viewer.scope == Scope::Full
    }

    pub fn receive(&mut self, owner: &str, viewer: &Viewer, backend: Command) -> Response {
        let old = self.git.branches(owner);
        let response = git::relay(backend);
        let new = self.git.branches(owner);
        for branch in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let (before, after) = (old.get(branch).cloned(), new.get(branch).cloned());
            if before != after {
                after.iter().for_each(|commit| self.follow_push(owner, branch, commit));
                let (by, owner, branch) = (viewer.login.clone(), owner.to_owned(), branch.clone());
                self.pushes.push(Push { by, owner, branch, before, after });
            }
        }
        response
    }

    fn follow_push(&mut self, owner: &str, branch: &str, commit: &str) {
        self.git.keep(owner, commit);
        if owner == OWNER && self.bases.contains_key(branch) {
            self.move_branch(branch, commit);
        }
        let open = self.pulls.values().filter(|pull| pull.closed.is_none());
        let from_it = open.filter(|pull| pull.head_owner == owner && pull.head_branch == branch);
        let moved: Vec<_> = from_it.map(|pull| (pull.number, pull.head.clone())).collect();
        for (number, head) in moved {
            self.move_head(number, commit);
            self.pull_mut(number).lag = Some(Lag { head, polls: self.delays.head });
        }
    }
}

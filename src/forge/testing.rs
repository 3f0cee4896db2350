//! A pull request on the stand-in, and clients for it.

use std::sync::Arc;

use testkit::Repo;
use testkit::github::{self as stand_in, Pull};

use super::{GitHub, Patience, Repository, Site, Token, Transport};
use crate::state::FileStore;

pub struct Scene {
    pub repo: Repo,
    pub github: stand_in::GitHub,
    pub pull: Pull,
}

impl Scene {
    pub fn new() -> Self {
        let repo = Repo::with_change(&[("a.txt", "old\n")], &[("a.txt", "one\ntwo\n")]);
        let github = stand_in::GitHub::start();
        let pull = github.open_pull(&repo, "author", "Title", "Why.");
        Self { repo, github, pull }
    }

    pub fn client(&self, token: String) -> GitHub {
        let site = Site::at(&self.github.url()).unwrap();
        let cache = Arc::new(FileStore::new(&self.repo.scratch("cache"), ""));
        let transport = Transport::new(Token::new(token), None, cache, Patience::Full);
        GitHub::new(Repository::named(&site, stand_in::REPOSITORY).unwrap(), transport)
    }

    pub fn store(&self) -> FileStore {
        FileStore::new(&self.repo.scratch("state"), "")
    }

    pub fn author(&self) -> GitHub {
        self.client(self.github.user("author"))
    }

    pub fn reviewer(&self) -> GitHub {
        self.client(self.github.user("reviewer"))
    }
}

//! A pull request on the stand-in, and clients for it.

use std::sync::Arc;

use testkit::Repo;
use testkit::github::{self as stand_in, Pull};

use super::{Forge, Login, Repository, RetryPolicy, Site, Token};
use crate::support::net::Env;
use crate::support::state::FileStore;

pub struct ForgeFixture {
    pub repo: Repo,
    pub github: stand_in::GitHub,
    pub pull: Pull,
}

impl ForgeFixture {
    pub fn new() -> Self {
        let repo = Repo::with_change(&[("a.txt", "old\n")], &[("a.txt", "one\ntwo\n")]);
        let github = stand_in::GitHub::start();
        let pull = github.open_pull(&repo, "author", "Title", "Why.");
        Self { repo, github, pull }
    }

    pub fn client(&self, token: String) -> Arc<dyn Forge> {
        self.assuming("", token)
    }

    pub fn assuming(&self, account: &str, token: String) -> Arc<dyn Forge> {
        let site = Site::at(&self.github.url()).unwrap();
        let cache = Arc::new(FileStore::new(&self.repo.scratch("cache"), ""));
        let login = Login::new(&site, Token::new(token), &Env::new(), cache).unwrap();
        let repository = Repository::named(&site, stand_in::REPOSITORY).unwrap();
        login.assuming(account).open(&repository, RetryPolicy::Full)
    }

    pub fn store(&self) -> FileStore {
        FileStore::new(&self.repo.scratch("state"), "")
    }

    pub fn author(&self) -> Arc<dyn Forge> {
        self.client(self.github.user("author"))
    }

    pub fn reviewer(&self) -> Arc<dyn Forge> {
        self.client(self.github.user("reviewer"))
    }
}

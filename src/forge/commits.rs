//! Reads a pull request: its conversation from the forge, and its code from git.

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use url::Url;

use super::{Error, Reader, Repository, Token};
use crate::repo::change::{self, Change, ForgeKind, PullId, PullRequest};
use crate::repo::git::{self, Branch, Git, Remote, RemoteRoute};
use crate::support::problem::Problem;

/// Before each further reading. Gitea names a new head some seconds before its ref has it.
const PAUSES: [Duration; 4] =
    [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(2), Duration::from_secs(4)];

/// Where a pull request's commits come from, and go.
pub struct Commits {
    pub repository: Repository,
    pub number: u64,
    pub token: Token,
    pub place: Place,
}

pub enum Place {
    /// The user's clone, in which only objects are left behind.
    Checkout(Git, Vec<UserRemote>),
    /// The folder of our own clone, which is made if need be.
    Cache(PathBuf),
}

#[derive(Clone)]
pub struct UserRemote {
    pub name: String,
    pub address: String,
    pub repository: Repository,
}

#[derive(Debug, thiserror::Error)]
#[error("{}", self.problem())]
pub enum ReadError {
    Forge(#[from] Error),
    Git(#[from] git::Error),
    Change(#[from] change::Error),
    Fetch(Box<PullId>, git::Error),
    HeadMoved(Box<PullId>),
}

impl ReadError {
    pub fn problem(&self) -> Problem {
        match self {
            Self::Forge(error) => error.problem(),
            Self::Git(error) => error.problem(),
            Self::Change(error) => error.to_string().into(),
            Self::Fetch(id, error) => Problem::new(
                format!("cannot get the commits of {id} ({error})"),
                "check the network, and that the token may read the repository's contents",
            ),
            Self::HeadMoved(id) => Problem::new(
                format!("the head of {id} moved while it was being read"),
                "run the same command again",
            ),
        }
    }
}

impl Commits {
    pub fn read(&self, forge: &dyn Reader) -> Result<Change, ReadError> {
        let mut change = self.change(|| forge.pull(self.number))?;
        let paths: Vec<_> = change.files.iter().map(|file| file.path.as_str()).collect();
        match forge.past_remarks(&paths) {
            Ok(past) => {
                change.past_remarks.extend(past.into_iter().filter(|r| r.pull != self.number))
            }
            Err(error) => change
                .obstacles
                .push(format!("Remarks on earlier pull requests were not read: {error}.").into()),
        }
        Ok(change)
    }

    /// Accepts a pull request with limitations, and reads nothing of earlier ones.
    pub fn read_best_effort(&self, forge: &dyn Reader) -> Result<Change, ReadError> {
        self.change(|| forge.pull_best_effort(self.number))
    }

    fn change(&self, read: impl Fn() -> Result<PullRequest, Error>) -> Result<Change, ReadError> {
        let mut pull = read()?;
        let (git, lock) = match &self.place {
            Place::Checkout(git, _) => (git.clone(), None),
            Place::Cache(folder) => Git::cached(folder).map(|(git, lock)| (git, Some(lock)))?,
        };
        let (mut has_commits, mut pauses) = (self.fetch(&git, &pull)?, PAUSES.into_iter());
        while !has_commits {
            thread::sleep(pauses.next().ok_or(ReadError::HeadMoved(pull.id.into()))?);
            pull = read()?;
            // The ref may lag behind the API, so it is enough now that the commits are here.
            has_commits = self.fetch(&git, &pull)? || git.resolve(pull.head.as_str()).is_some();
        }
        drop(lock);
        Ok(Change::of_pull(&git, pull)?)
    }

    /// Gets the commits unless they are here. `false` if the head is no longer the one in `pull`.
    fn fetch(&self, git: &Git, pull: &PullRequest) -> Result<bool, ReadError> {
        if git.has_history_of(&[&pull.head, &pull.base_tip, &pull.default_tip]) {
            return Ok(true);
        }
        let folder = if pull.id.kind == ForgeKind::GitLab { "merge-requests" } else { "pull" };
        let (head, keep_as) = (format!("refs/{folder}/{}/head", self.number), self.keep_as("pull"));
        let bases = [&pull.base_tip, &pull.default_tip];
        let head = self
            .base(pull)
            .try_sources(|source| git.fetch(source, &head, &bases, keep_as.as_deref()))
            .map_err(|error| ReadError::Fetch(pull.id.clone().into(), error))?;
        Ok(head.as_ref() == Some(&pull.head))
    }

    /// Where the branches of `pull` are fetched from and pushed to.
    pub fn remote(&self, git: &Git, pull: &PullRequest) -> Remote {
        let head = pull.head_repository.as_deref().and_then(|name| {
            let repository = Repository::named(&self.repository.site, name)?;
            Some(self.branch(pull, &repository, &pull.head_branch))
        });
        Remote::new(git.clone(), self.base(pull), head, self.keep_as("tips"))
    }

    /// In our own clone, nothing else would keep what is fetched.
    fn keep_as(&self, prefix: &str) -> Option<String> {
        matches!(self.place, Place::Cache(_)).then(|| format!("{prefix}-{}", self.number))
    }

    fn base(&self, pull: &PullRequest) -> Branch {
        let repository = &self.repository;
        let canonical = Repository::named(&repository.site, &pull.id.repository);
        let on_forge =
            self.branch(pull, canonical.as_ref().unwrap_or(repository), &pull.base_branch);
        // A repository that was renamed is still known to the user's remote by its old name.
        Branch { own: self.own_route(repository, &on_forge.url, pull).or(on_forge.own), ..on_forge }
    }

    fn branch(&self, pull: &PullRequest, repository: &Repository, name: &str) -> Branch {
        let url = format!("{}/{repository}.git", pull.id.forge);
        let own = self.own_route(repository, &url, pull);
        let user = if pull.id.kind == ForgeKind::GitLab { "oauth2" } else { "x-access-token" };
        Branch {
            name: name.to_owned(),
            own,
            url,
            credentials: format!("{user}:{}", self.token.expose()),
        }
    }

    fn own_route(
        &self,
        repository: &Repository,
        url: &str,
        pull: &PullRequest,
    ) -> Option<RemoteRoute> {
        let Place::Checkout(_, remotes) = &self.place else { return None };
        let remote = remotes.iter().find(|remote| remote.repository == *repository)?;
        let token_url = on_forge(&remote.address, &pull.id.forge).unwrap_or_else(|| url.to_owned());
        Some(RemoteRoute {
            remote: remote.name.clone(),
            address: remote.address.clone(),
            token_url,
        })
    }
}

/// `address` without any user or password, if it is under the web address `forge`.
fn on_forge(address: &str, forge: &str) -> Option<String> {
    let url = Url::parse(address).ok()?;
    let plain = url.origin().ascii_serialization() + url.path();
    plain.starts_with(&format!("{forge}/")).then_some(plain)
}

//! Reads a pull request: its conversation from the forge, and its code from git.

use std::path::PathBuf;

use url::Url;

use super::Connection;
use super::find::Found;
use crate::change::{Change, PullRequest};
use crate::cli::{Error, output};
use crate::forge::{self, Repository};
use crate::git::{Branch, Git, Remote, Route};

/// Where a pull request's commits come from, and go.
pub struct Code {
    pub found: Found,
    /// Our own clone, for when none at hand fits.
    pub cache: PathBuf,
}

impl Code {
    pub fn read(&self, Connection { forge, number }: &Connection) -> Result<Change, Error> {
        let mut change = self.change(|| forge.pull(*number))?;
        let paths: Vec<_> = change.files.iter().map(|file| file.path.as_str()).collect();
        match forge.past_remarks(&paths) {
            Ok(past) => change.past_remarks.extend(past.into_iter().filter(|r| r.pull != *number)),
            Err(error) => change
                .obstacles
                .push(format!("Remarks on earlier pull requests were not read: {error}.").into()),
        }
        Ok(change)
    }

    pub fn read_at_best(&self, Connection { forge, number }: &Connection) -> Result<Change, Error> {
        self.change(|| forge.pull_at_best(*number))
    }

    fn change(
        &self,
        read: impl Fn() -> Result<PullRequest, forge::Error>,
    ) -> Result<Change, Error> {
        let mut pull = read()?;
        let (git, lock) = match &self.found.checkout {
            Some(checkout) => (checkout.git.clone(), None),
            None => Git::cached(&self.cache).map(|(git, lock)| (git, Some(lock)))?,
        };
        if !self.fetch(&git, &pull)? {
            pull = read()?;
            // The ref may lag behind the API, so it is enough now that the commits are here.
            if !self.fetch(&git, &pull)? && git.resolve(pull.head.as_str()).is_none() {
                let id = &pull.id;
                return Err(Error::failed(format!(
                    "the head of {id} moved while it was being read; run the same command again"
                )));
            }
        }
        drop(lock);
        let unpushed = || git.log(&["--max-count=1", &format!("{}..HEAD", pull.head), "--"]);
        if self.found.is_of_current_branch && !unpushed()?.is_empty() {
            output::note(&format!(
                "This branch has commits that {} lacks; push them to have them reviewed.",
                pull.id
            ));
        }

        Ok(Change::of_pull(&git, pull)?)
    }

    /// Gets the commits unless they are here. `false` if the head is no longer the one in `pull`.
    fn fetch(&self, git: &Git, pull: &PullRequest) -> Result<bool, Error> {
        if git.has_history_of(&[&pull.head, &pull.base_tip, &pull.default_tip]) {
            return Ok(true);
        }
        let Found { checkout, number, .. } = &self.found;
        let keep_as = checkout.is_none().then(|| format!("pull-{number}"));
        let (head, bases) =
            (format!("refs/pull/{number}/head"), [&pull.base_tip, &pull.default_tip]);
        let base = self.base(pull);
        let head = base.reach(|source| git.fetch(source, &head, &bases, keep_as.as_deref())).map_err(|error| {
            Error::failed(format!(
                "cannot get the commits of {} ({error}); check the network, and that the token may read the repository's contents",
                pull.id
            ))
        })?;
        Ok(head.as_ref() == Some(&pull.head))
    }

    pub fn remote(&self, git: &Git, pull: &PullRequest) -> Remote {
        let Found { repository, checkout, number, .. } = &self.found;
        let head = pull.head_repository.as_deref().and_then(|name| {
            Some(self.branch(pull, &Repository::named(&repository.site, name)?, &pull.head_branch))
        });
        let keep_as = checkout.is_none().then(|| format!("tips-{number}"));
        Remote::new(git.clone(), self.base(pull), head, keep_as)
    }

    fn base(&self, pull: &PullRequest) -> Branch {
        let Found { repository, .. } = &self.found;
        let as_spelt = Repository::named(&repository.site, &pull.id.repository);
        let on_forge =
            self.branch(pull, as_spelt.as_ref().unwrap_or(repository), &pull.base_branch);
        // A repository that was renamed is still known to the user's remote by its old name.
        Branch { own: self.own_route(repository, &on_forge.url, pull).or(on_forge.own), ..on_forge }
    }

    fn branch(&self, pull: &PullRequest, repository: &Repository, name: &str) -> Branch {
        let url = format!("{}/{repository}.git", pull.id.forge);
        let own = self.own_route(repository, &url, pull);
        Branch {
            name: name.to_owned(),
            own,
            url,
            token: self.found.login.token.expose().to_owned(),
        }
    }

    fn own_route(&self, repository: &Repository, url: &str, pull: &PullRequest) -> Option<Route> {
        let remote = self.found.checkout.as_ref()?.remote_of(repository)?;
        let token_url = on_forge(&remote.address, &pull.id.forge).unwrap_or_else(|| url.to_owned());
        Some(Route { remote: remote.name.clone(), address: remote.address.clone(), token_url })
    }
}

/// `address` without any user or password, if it is under the web address `forge`.
fn on_forge(address: &str, forge: &str) -> Option<String> {
    let url = Url::parse(address).ok()?;
    let plain = url.origin().ascii_serialization() + url.path();
    plain.starts_with(&format!("{forge}/")).then_some(plain)
}

//! Reads a pull request: its conversation from the forge, and its code from git.

use std::path::PathBuf;

use url::Url;

use super::Connection;
use super::find::Found;
use crate::change::{Change, PullRequest};
use crate::cli::{Error, output};
use crate::forge;
use crate::git::{Git, Source};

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
        let Found { repository, login, checkout, number, .. } = &self.found;
        let keep_as = checkout.is_none().then(|| format!("pull-{number}"));
        let from = |remote: &str, token_url: &str| {
            let source = Source { remote, token: login.token.expose(), token_url };
            let (head, bases) =
                (format!("refs/pull/{number}/head"), [&pull.base_tip, &pull.default_tip]);
            git.fetch(&source, &head, &bases, keep_as.as_deref())
        };
        let url = format!("{}/{}.git", pull.id.forge, pull.id.repository);
        let own = checkout.as_ref().and_then(|checkout| checkout.remote_of(repository));
        let by_own = own.and_then(|remote| {
            let token_url = on_forge(&remote.address, &pull.id.forge);
            from(&remote.name, token_url.as_ref().unwrap_or(&url)).ok()
        });
        let head = by_own.map_or_else(|| from(&url, &url), Ok).map_err(|error| {
            Error::failed(format!(
                "cannot get the commits of {} ({error}); check the network, and that the token may read the repository's contents",
                pull.id
            ))
        })?;
        Ok(head.as_ref() == Some(&pull.head))
    }
}

/// `address` without any user or password, if it is under the web address `forge`.
fn on_forge(address: &str, forge: &str) -> Option<String> {
    let url = Url::parse(address).ok()?;
    let plain = url.origin().ascii_serialization() + url.path();
    plain.starts_with(&format!("{forge}/")).then_some(plain)
}

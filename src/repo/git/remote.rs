//! The two branches of a pull request, where they live.

use itertools::Itertools;

use super::fetch::DEEPEN_STEPS;
use super::{Error, Git, Oid, Source};

pub struct Remote {
    git: Git,
    base: Branch,
    /// `None` if its fork was deleted.
    head: Option<Branch>,
    keep_as: Option<String>,
}

/// A branch on a forge, and the addresses that it can be fetched from.
pub struct Branch {
    pub name: String,
    /// Tried first, since it may carry the user's keys.
    pub own: Option<RemoteRoute>,
    /// The repository's address on the forge.
    pub url: String,
    /// `user:token`.
    pub credentials: String,
}

/// One of the user's remotes.
pub struct RemoteRoute {
    pub remote: String,
    pub address: String,
    pub token_url: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tips {
    /// `None` if the branch was deleted.
    pub head: Option<Oid>,
    pub base: Oid,
}

impl Remote {
    /// `keep_as` is for our own clone, in which nothing else would keep what is fetched.
    pub fn new(git: Git, base: Branch, head: Option<Branch>, keep_as: Option<String>) -> Self {
        Self { git, base, head, keep_as }
    }

    pub fn git(&self) -> &Git {
        &self.git
    }

    pub fn is_users_clone(&self) -> bool {
        self.keep_as.is_none()
    }

    pub fn head(&self) -> Option<&Branch> {
        self.head.as_ref()
    }

    /// Where both branches stand now, with their commits here. It moves none of the user's refs.
    pub fn fetch(&self) -> Result<Tips, Error> {
        self.tips().map_err(|error| {
            error.advising(
                "check the network, and that the token may read the repository's contents",
            )
        })
    }

    fn tips(&self) -> Result<Tips, Error> {
        let listing = self.list(&self.base)?;
        let head = match &self.head {
            Some(head) if head.url == self.base.url => self.get(head, &listing)?,
            Some(head) => self.get(head, &self.list(head)?)?,
            None => None,
        };
        let base = self.get(&self.base, &listing)?.ok_or_else(|| {
            let name = &self.base.name;
            Error::Refused(
                format!("the base branch {name} is gone; give the pull request another").into(),
            )
        })?;
        if let Some(head) = &head {
            self.deepen(&[head, &base])?;
        }
        Ok(Tips { head, base })
    }

    /// Gives a shallow clone enough history to tell where the tips part. Each branch is asked of
    /// its own repository, since the other may not have it yet.
    fn deepen(&self, tips: &[&Oid]) -> Result<(), Error> {
        for (depth, branch) in DEEPEN_STEPS.into_iter().cartesian_product(self.branches()) {
            if !self.git.is_shallow() || self.git.has_history_of(tips) {
                break;
            }
            branch.try_sources(|source| {
                self.git.fetch_call(source, Some(depth), &[branch.full_name()]).run()
            })?;
        }
        Ok(())
    }

    fn branches(&self) -> impl Iterator<Item = &Branch> + Clone {
        self.head.iter().chain([&self.base])
    }

    /// What the repository of `branch` has under either branch's name.
    fn list(&self, branch: &Branch) -> Result<String, Error> {
        let names: Vec<_> = self.branches().map(Branch::full_name).collect();
        branch.try_sources(|source| {
            let args = ["--heads", "--", source.remote].into_iter();
            self.git
                .call_at(source, "ls-remote", args.chain(names.iter().map(String::as_str)))
                .text()
        })
    }

    /// The tip of `branch`, which is fetched unless it is here.
    fn get(&self, branch: &Branch, listing: &str) -> Result<Option<Oid>, Error> {
        let name = branch.full_name();
        let mut listed = listing.lines().filter_map(|line| line.split_once('\t'));
        let tip = listed.find(|line| line.1 == name).and_then(|line| Oid::parse(line.0));
        if tip.as_ref().is_none_or(|tip| self.git.has_history_of(&[tip])) {
            return Ok(tip);
        }
        let keep_as = self
            .keep_as
            .as_ref()
            .map(|prefix| format!("{prefix}-{}", branch.name.replace('/', "-")));
        branch.try_sources(|source| self.git.fetch(source, &name, &[], keep_as.as_deref()))
    }
}

impl Branch {
    fn full_name(&self) -> String {
        format!("refs/heads/{}", self.name)
    }

    /// Tries the user's remote, then the forge's own address.
    pub fn try_sources<T>(&self, call: impl Fn(&Source) -> Result<T, Error>) -> Result<T, Error> {
        let by_own =
            self.own.as_ref().and_then(|own| call(&self.source(&own.remote, &own.token_url)).ok());
        by_own.map_or_else(|| call(&self.source(&self.url, &self.url)), Ok)
    }

    /// The addresses to push to, the best first. A push to a remote's name would go to all of its
    /// `pushurl`s, and would move the tracking branch that the user's own leases rely on.
    pub fn addresses(&self) -> impl Iterator<Item = Source<'_>> {
        let own = self.own.iter().filter(|own| own.address != self.url);
        let own = own.map(|own| self.source(&own.address, &own.token_url));
        own.chain([self.source(&self.url, &self.url)])
    }

    fn source<'a>(&'a self, remote: &'a str, token_url: &'a str) -> Source<'a> {
        Source { remote, credentials: &self.credentials, token_url }
    }
}

//! The clone that we were started in, and what it is a clone of.

use itertools::Itertools;

use crate::forge::{self, Forges, Login, Repository, RetryPolicy, UserRemote};
use crate::repo::git::Git;

#[derive(Clone)]
pub struct Checkout {
    pub git: Git,
    /// Those on a forge, the likeliest home of pull requests first.
    pub remotes: Vec<UserRemote>,
}

impl Checkout {
    pub fn new(git: Git, forges: &Forges) -> Self {
        let remotes = git.remotes().into_iter().filter_map(|(name, address)| {
            let repository = forges.repository_at(&address)?;
            Some(UserRemote { name, address, repository })
        });
        let rank = |UserRemote { name, repository, .. }: &UserRemote| {
            (!forges.recognises(&repository.site), name != "upstream", name != "origin")
        };
        Self { remotes: remotes.sorted_by_key(rank).collect(), git }
    }

    pub fn main_remote(&self) -> Option<&UserRemote> {
        self.remotes.first()
    }

    fn remote_of(&self, repository: &Repository) -> Option<&UserRemote> {
        self.remotes.iter().find(|remote| remote.repository == *repository)
    }

    /// Whether this is a clone of `repository`, or of a fork that kept its name.
    pub fn is_of(&self, repository: &Repository, login: &Login) -> bool {
        let is_fork = |UserRemote { repository: ours, .. }: &UserRemote| {
            ours.site == repository.site
                && ours.name.eq_ignore_ascii_case(&repository.name)
                && login.open(ours, RetryPolicy::Once).parent() == Ok(Some(repository.clone()))
        };
        self.remote_of(repository).is_some() || self.main_remote().is_some_and(is_fork)
    }

    /// The open pull request of the current branch: in `main`'s base repository, else in the fork itself.
    pub fn open_pull(
        &self,
        main: &UserRemote,
        login: &Login,
        retry_policy: RetryPolicy,
    ) -> Result<Option<(Repository, u64)>, forge::Error> {
        let Some(branch) = self.git.branch_named("HEAD") else { return Ok(None) };
        let heads = self.pushed_as(&branch, main);
        for base in [base_repository(main, login, retry_policy)?, main.repository.clone()]
            .into_iter()
            .dedup()
        {
            let forge = login.open(&base, retry_policy);
            for (owner, branch) in &heads {
                if let Some(pull) = forge.pulls_from(owner, branch)?.first() {
                    return Ok(Some((base, pull.number)));
                }
            }
        }
        Ok(None)
    }

    /// The owners and names that `branch` may have on the forge.
    fn pushed_as(&self, branch: &str, main: &UserRemote) -> Vec<(String, String)> {
        let owner = |name: &str| {
            let mut near =
                self.remotes.iter().filter(|r| r.repository.site == main.repository.site);
            Some(near.find(|remote| remote.name == name)?.repository.owner.clone())
        };
        let setting = |key: &str| self.git.setting(&format!("branch.{branch}.{key}"));
        let push = setting("pushRemote").or_else(|| self.git.setting("remote.pushDefault"));
        let pusher = owner(push.as_deref().unwrap_or("origin"));
        let pushed = (pusher.unwrap_or_else(|| main.repository.owner.clone()), branch.to_owned());
        // A branch that was started from the default one tracks it, without being it.
        let default = self.git.default_branch().and_then(|name| self.git.branch_named(&name));
        let tracked = setting("merge")
            .and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()))
            .filter(|name| Some(name) != default.as_ref());
        let tracked = setting("remote").and_then(|name| owner(&name)).zip(tracked);
        [pushed].into_iter().chain(tracked).dedup().collect()
    }
}

/// Where the pull requests of `remote` go: to a fork's parent, unless the user called it `upstream`.
pub fn base_repository(
    remote: &UserRemote,
    login: &Login,
    retry_policy: RetryPolicy,
) -> Result<Repository, forge::Error> {
    let parent = match remote.name.as_str() {
        "upstream" => None,
        _ => login.open(&remote.repository, retry_policy).parent()?,
    };
    Ok(parent.unwrap_or_else(|| remote.repository.clone()))
}

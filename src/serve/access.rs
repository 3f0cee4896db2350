//! The forges and owners that are served, and how we sign in there.

use super::job::Pull;
use crate::forge::{self, App, Login, Repository, Site};
use crate::repo::change::ForgeKind;

pub struct Access {
    /// One of each kind at most.
    pub forges: Vec<(Site, SignIn)>,
    pub owners: Vec<String>,
}

pub enum SignIn {
    Token(Login),
    App(Box<App>),
}

impl Access {
    /// A group's subgroups are allowed with it.
    pub(super) fn allows(&self, owner: &str) -> bool {
        let path = |name: &str| format!("{name}/").to_ascii_lowercase();
        self.owners.iter().any(|allowed| path(owner).starts_with(&path(allowed)))
    }

    pub(super) fn forge(&self, kind: ForgeKind) -> Option<&(Site, SignIn)> {
        self.forges.iter().find(|(site, _)| site.kind == kind)
    }

    /// `None` unless the pull request's forge and owner are served.
    pub(super) fn repository_of(&self, pull: &Pull) -> Option<(Repository, &SignIn)> {
        let (site, sign_in) = self.forge(pull.forge)?;
        let repository = Repository::named(site, &pull.repository)?;
        self.allows(&repository.owner).then_some((repository, sign_in))
    }
}

impl SignIn {
    /// It may block.
    pub(super) fn login(&self, repository: &Repository) -> Result<Login, forge::Error> {
        match self {
            Self::Token(login) => Ok(login.clone()),
            Self::App(app) => app.login(repository),
        }
    }

    /// Makes the next login a fresh one, in case this one was revoked.
    pub(super) fn forget(&self, repository: &Repository) {
        if let Self::App(app) = self {
            app.forget(repository);
        }
    }
}

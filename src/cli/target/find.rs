//! Finds the pull request that the user, a workflow's event or the current branch stands for.

use std::fs;

use serde_json::Value;

use super::checkout::{self, Checkout};
use super::review_files::ReviewFiles;
use crate::cli::terminal::Terminal;
use crate::cli::{Environment, Error, output};
use crate::forge::{self, Forges, Login, Repository, RetryPolicy};
use crate::repo::change::Change;
use crate::support::net;

pub struct FoundPull {
    pub repository: Repository,
    pub number: u64,
    pub login: Login,
    /// The clone at hand, if it is that repository's.
    pub checkout: Option<Checkout>,
    pub is_of_current_branch: bool,
}

pub struct Finder<'a> {
    pub environment: &'a Environment,
    pub forges: &'a Forges<'a>,
    pub checkout: Option<&'a Checkout>,
    /// Only a pull request will do, so whatever hides one is an error.
    pub is_required: bool,
}

impl Finder<'_> {
    /// `None` if `target` is not written like a pull request.
    pub fn named(&self, target: &str) -> Result<Option<FoundPull>, Error> {
        if target.contains("://") {
            let (repository, number) = self.forges.pull_at(target)?;
            return self.sign_in(repository, number).map(Some);
        }
        let (name, number) = target.split_once(['#', '!']).unwrap_or(("", target));
        let Ok(number) = number.parse() else { return Ok(None) };
        let remote = self.checkout.and_then(Checkout::main_remote);
        if !name.is_empty() {
            let near = remote.map(|remote| &remote.repository.site);
            let sign = if target.contains('!') { '!' } else { '#' };
            let repository = self.forges.repository_named(name, sign, near);
            return repository.map(|repository| self.sign_in(repository, number)).transpose();
        }
        if let Some(repository) = self.forges.of_workflow() {
            return self.sign_in(repository, number).map(Some);
        }
        let remote = remote.ok_or_else(|| {
            Error::bad_input(format!(
                "no remote here tells which repository #{number} is in; write OWNER/REPO#{number}, or give its URL"
            ))
        })?;
        let login = self.forges.login(&remote.repository.site)?;
        let repository = checkout::base_repository(remote, &login, RetryPolicy::Full)?;
        let checkout = self.checkout.cloned();
        Ok(Some(FoundPull { repository, number, login, checkout, is_of_current_branch: false }))
    }

    /// The pull request that a run of Actions is about.
    pub fn of_event(&self) -> Result<Option<FoundPull>, Error> {
        let path = self.environment.variable("GITHUB_EVENT_PATH");
        let Some((path, repository)) = path.zip(self.forges.of_workflow()) else { return Ok(None) };
        let read = || -> std::io::Result<Value> { Ok(serde_json::from_slice(&fs::read(path)?)?) };
        let event = read().map_err(|error| {
            Error::bad_input(format!(
                "cannot read the event in GITHUB_EVENT_PATH ({error}); name the pull request instead"
            ))
        })?;
        // A comment in the conversation calls its pull request an issue.
        let is_comment = event["issue"]["pull_request"].is_object();
        let number = event[if is_comment { "issue" } else { "pull_request" }]["number"].as_u64();
        let run = &event["workflow_run"];
        if number.is_none() && run.is_null() {
            return Ok(None);
        }
        let Some(login) = self.login(&repository)? else { return Ok(None) };
        let number = match number {
            Some(number) => number,
            None => pull_of_run(run, &repository, &login)?,
        };
        Ok(Some(self.found(repository, number, login)))
    }

    /// The open pull request of the current branch, unless uncommitted changes are what is meant.
    pub(super) fn of_branch(&self, review_files: &ReviewFiles) -> Result<Option<FoundPull>, Error> {
        let Some(checkout) = self.checkout else { return Ok(None) };
        let Some(remote) = checkout.main_remote() else { return Ok(None) };
        let Some(login) = self.login(&remote.repository)? else { return Ok(None) };
        let retry_policy = if self.is_required { RetryPolicy::Full } else { RetryPolicy::Once };
        let can_speak_to_forge = net::check_scheme(&remote.repository.site.api).is_ok();
        let (repository, number) = match checkout.open_pull(remote, &login, retry_policy) {
            Ok(Some(pull)) => pull,
            Err(error) if self.is_required => return Err(error.into()),
            Ok(None) => return Ok(None),
            // Being offline is not worth a note, but a build that lacks HTTPS is.
            Err(forge::Error::Unreachable { .. }) if can_speak_to_forge => return Ok(None),
            Err(error) => {
                output::note(&format!("Not looking for this branch's pull request: {error}."));
                return Ok(None);
            }
        };
        let name = format!("{repository}{}{number}", repository.site.kind.number_sign());
        if Change::has_uncommitted(&checkout.git, &|path, content| {
            review_files.contains(path, content)
        })? && !self.prefers_pull(&name)
        {
            return Ok(None);
        }
        let checkout = Some(checkout.clone());
        Ok(Some(FoundPull { repository, number, login, checkout, is_of_current_branch: true }))
    }

    fn prefers_pull(&self, name: &str) -> bool {
        if self.is_required {
            output::note(&format!("Reviewing {name}, without your uncommitted changes."));
        } else if let Some(terminal) = Terminal::attached() {
            let question =
                format!("There are uncommitted changes, and {name} is open. Review which?");
            return terminal.choose(&question, &["local", "pr"], "local") == "pr";
        } else {
            output::note(&format!(
                "Reviewing your local work, as some is uncommitted; for the open pull request, name {name}."
            ));
        }
        self.is_required
    }

    fn login(&self, Repository { site, .. }: &Repository) -> Result<Option<Login>, Error> {
        Ok(match self.is_required && !self.forges.is_unknown(site) {
            true => Some(self.forges.login(site)?),
            false => self.forges.login_if_any(site)?,
        })
    }

    fn sign_in(&self, repository: Repository, number: u64) -> Result<FoundPull, Error> {
        let login = self.forges.login(&repository.site)?;
        Ok(self.found(repository, number, login))
    }

    /// A pull request that need not have anything to do with the clone at hand.
    fn found(&self, repository: Repository, number: u64, login: Login) -> FoundPull {
        let checkout = self.checkout.filter(|here| here.is_of(&repository, &login)).cloned();
        FoundPull { repository, number, login, checkout, is_of_current_branch: false }
    }
}

/// A run's own list leaves out a fork's pull request, and may hold other repositories'.
fn pull_of_run(run: &Value, repository: &Repository, login: &Login) -> Result<u64, Error> {
    let text = |pointer| run.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let (owner, _) = text("/head_repository/full_name").split_once('/').unwrap_or_default();
    let pulls =
        login.open(repository, RetryPolicy::Full).pulls_from(owner, text("/head_branch"))?;
    let pull = pulls.iter().find(|pull| pull.head == text("/head_sha"));
    pull.map(|pull| pull.number).ok_or_else(|| {
        Error::bad_input(
            "no open pull request has this workflow run's commit as its head; if it has moved on, the newer run reviews it",
        )
    })
}

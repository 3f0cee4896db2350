//! Pushes one commit to a pull request's branch, under a lease.

#[cfg(test)]
mod tests;

use crate::repo::change::PullRequest;
use crate::repo::git::{Error, Oid, Remote, is_trunk};
use crate::support::redact::Redacted;

const ONLY_THE_COMMIT: [&str; 4] =
    ["--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];

/// A branch that may be pushed to.
#[derive(Debug)]
pub struct Destination {
    branch: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pushed {
    Done,
    /// The branch has moved or is gone, and was left as it is.
    LeaseLost,
}

impl Destination {
    pub fn of(pull: &PullRequest) -> Result<Self, Redacted> {
        if pull.head_repository.is_none() {
            return Err("the pull request's fork is gone, so nothing can be pushed; open it again from a branch that exists".into());
        }
        let shared =
            [&pull.base_branch, &pull.default_branch].into_iter().chain(&pull.head_default_branch);
        Self::unless_shared(&pull.head_branch, shared)
    }

    fn unless_shared<'a>(
        branch: &str,
        shared: impl IntoIterator<Item = &'a String>,
    ) -> Result<Self, Redacted> {
        if is_trunk(branch) || shared.into_iter().any(|name| name == branch) {
            return Err(format!(
                "peerage never pushes to {branch}, since others build on it; open the pull request from a branch of its own"
            )
            .into());
        }
        Ok(Self { branch: branch.to_owned() })
    }
}

/// Sets the branch to `commit`, if it is still at `lease`. Doing it again changes nothing.
pub fn push(remote: &Remote, to: &Destination, commit: &Oid, lease: &Oid) -> Result<Pushed, Error> {
    let Some(head) = remote.head() else { return Ok(Pushed::LeaseLost) };
    let (git, name) = (remote.git(), format!("refs/heads/{}", to.branch));
    let (condition, refspec) =
        (format!("--force-with-lease={name}:{lease}"), format!("{commit}:{name}"));
    let mut failure = String::new();
    for source in head.addresses() {
        let args = ONLY_THE_COMMIT.into_iter().chain([&*condition, "--", source.remote, &refspec]);
        failure = match git.call_at(&source, "push", args).fetching().output() {
            Ok(output) if output.status.success() => return Ok(Pushed::Done),
            Ok(output) => {
                let stdout = String::from_utf8_lossy(&output.stdout);
                let rejected = stdout.lines().find(|line| line.starts_with('!'));
                let summary = rejected.and_then(|it| it.rsplit('\t').next()).unwrap_or_default();
                format!("{summary} {}", String::from_utf8_lossy(&output.stderr))
            }
            Err(error) => error.to_string(),
        };
        // It may have arrived although the answer did not, and someone may have built on it since.
        let tips = remote.fetch().map_err(|error| {
            error.advising("the push may have arrived, which the next run finds out")
        })?;
        match tips.head {
            Some(tip) if tip == *lease => {}
            Some(tip) if git.contains(&tip, commit) => return Ok(Pushed::Done),
            _ => return Ok(Pushed::LeaseLost),
        }
        if failure.starts_with("[remote rejected]") {
            break;
        }
    }
    let advice = format!("check that you may push to {}, and that no rule protects it", to.branch);
    Err(Error::failed("push", failure.trim()).advising(&advice))
}

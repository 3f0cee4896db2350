//! What the caller gives to a run.

use std::path::Path;
use std::time::Duration;

use super::gate::Gate;
use super::step::WaitPolicy;
use crate::commands::Subject;
use crate::feedback::web::Web;
use crate::forge::AuthorActions;
use crate::model::Models;
use crate::repo::change::PullRequest;
use crate::repo::git::Remote;
use crate::support::net::Env;
use crate::support::state::Store;

pub struct Resolve<'a> {
    /// The pull request as it was when the run began, with its settings.
    pub subject: &'a Subject,
    pub pull: &'a PullRequest,
    pub forge: &'a dyn AuthorActions,
    pub remote: &'a Remote,
    pub store: &'a dyn Store,
    /// Where our worktree goes.
    pub folder: &'a Path,
    /// Where the first release kept it.
    pub old_folder: &'a Path,
    pub models: Option<(&'a Models, &'a Web)>,
    pub env: &'a Env,
    pub options: &'a Options,
    pub person: &'a dyn Person,
}

pub struct Options {
    pub setup: Vec<String>,
    pub gates: Vec<String>,
    pub agent: Option<String>,
    pub wants_review: bool,
    /// Ask for a new review, though the head has one.
    pub demands_review: bool,
    /// The blocked items that the user has dealt with in some other way.
    pub waived: Vec<String>,
    pub poll: Duration,
    pub timeout: Duration,
    pub gate_timeout: Duration,
    pub is_dry_run: bool,
}

/// Whoever started the run, at a terminal or not.
pub trait Person: Sync {
    /// Asked once, before anything is run or written.
    fn consents(&self, to: &RunPlan) -> bool;
    /// About a command that a model proposes, and that is no shown gate.
    fn allows(&self, command: &str) -> bool;
    fn status(&self, doing: &str);
}

/// What the person is asked to allow.
pub struct RunPlan<'a> {
    pub pull: &'a PullRequest,
    pub setup: &'a [Gate],
    pub gates: &'a [Gate],
    pub agent: Option<&'a str>,
    pub screenshot: Option<&'a str>,
    pub wants_review: bool,
    /// Whether deferred findings await their fixes, which are made even after a merge.
    pub has_deferred_work: bool,
    /// The path of the project's policy on what models write.
    pub policy: Option<String>,
}

impl Resolve<'_> {
    pub(super) fn wait_policy(&self) -> WaitPolicy {
        let timeout = u64::try_from(self.options.timeout.as_millis()).unwrap_or(u64::MAX);
        WaitPolicy { wants_review: self.options.wants_review, timeout }
    }
}

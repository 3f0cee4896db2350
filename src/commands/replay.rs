//! `replay`: what the checks would have said of the changes that a branch has already taken.

pub mod json;
pub mod result;
pub mod text;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use result::{Replay, ReplayedChange};

use super::examination::Examination;
use super::{Selection, Subject, SubjectError};
use crate::repo::change::{self, Change};
use crate::repo::code::Code;
use crate::repo::git::{Commit, Git, Tree};
use crate::report::{Command, Report};
use crate::support::pool;

const SHALLOW: &str = "This shallow clone has no more changes; run `git fetch --unshallow`.";

pub struct ReplayOptions<'a> {
    pub git: &'a Git,
    pub revision: &'a str,
    pub last: usize,
    pub memory_folder: &'a Path,
    pub selection: Selection,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Change(#[from] change::Error),
    #[error(transparent)]
    Subject(#[from] SubjectError),
    #[error("`{0}` has no commit with a parent; name a branch with history, or fetch more of it")]
    NoHistory(String),
    #[error("none of the chosen lenses has checks, and a replay asks no model; choose others")]
    NoChecks,
}

impl ReplayOptions<'_> {
    /// `progress` is given the number of changes that are done, and the total.
    pub fn run(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Replay, Error> {
        let commits = change::landed(self.git, self.revision, self.last)?;
        let newest = commits.first().ok_or_else(|| Error::NoHistory(self.revision.to_owned()))?;
        // Today's settings judge every change, so that one can be tried before it is committed.
        let policy = Tree::on_disk_or(self.git, Some(&newest.id));
        let today = self.subject(Change::none(self.git, policy.clone()))?;
        let rules = rules_of(&today).ok_or(Error::NoChecks)?;

        let done = AtomicUsize::new(0);
        let jobs = pool::cores(usize::MAX);
        let changes = pool::each(jobs, &commits, |commit| {
            let (findings, failures) = match self.check(commit, policy.clone()) {
                Ok(report) => (report.findings.clone(), report.failures().collect()),
                Err(error) => (Vec::new(), vec![error.to_string().into()]),
            };
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, commits.len());
            ReplayedChange {
                commit: commit.id.clone(),
                title: commit.message().0,
                findings,
                failures,
            }
        });

        let mut obstacles = today.memory.obstacles;
        let is_cut_short = changes.len() < self.last && self.git.is_shallow();
        obstacles.extend(is_cut_short.then(|| SHALLOW.into()));
        Ok(Replay { revision: self.revision.into(), changes, rules, obstacles })
    }

    fn check(&self, commit: &Commit, policy: Tree) -> Result<Report, Error> {
        let subject = self.subject(Change::landed_by(self.git, commit, policy)?)?;
        let code = Code::new(&subject.change);
        Ok(Examination::check(&subject, &code, Command::Review, false).report(None))
    }

    fn subject(&self, change: Change) -> Result<Subject, SubjectError> {
        Subject::new(change, self.memory_folder, self.selection.clone())
    }
}

/// The rules that can fire. `None` if no check is selected.
fn rules_of(subject: &Subject) -> Option<Vec<String>> {
    let mut checks = subject.lenses().filter_map(|lens| lens.check).peekable();
    checks.peek()?;
    let rules = checks.flat_map(|check| check.rules);
    let team_rules = subject.team_rules.ids.iter().filter(|_| subject.runs_team_rules());
    let ids = rules.map(|rule| rule.id.to_string()).chain(team_rules.cloned()).unique();
    let ids = ids.filter(|id| !subject.settings.ignores_rule(id, None));
    Some(ids.collect())
}

//! One run of `panel`, on a thread that may block. It is handed nothing but a `Commenter`.

use std::path::Path;
use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::task::JoinError;

use super::budget::Budget;
use super::job::{Job, Trigger};
use super::lease::Lease;
use super::queue::MAX_ATTEMPTS;
use super::store::DatabaseStore;
use super::{DatabaseError, Service, SignIn, since_1970, sweep};
use crate::checks::memory::Memory;
use crate::commands::{Selection, Subject, SubjectError, panel};
use crate::forge::{self, Commenter, Commits, Place, ReadError, Repository, RetryPolicy, Token};
use crate::model::Attempt;
use crate::publish;
use crate::repo::change::{self, PullRequest, PullState};
use crate::repo::git::Oid;
use crate::report::{LensStatus, Report};
use crate::support::redact::Redacted;

pub struct Review {
    pub service: Arc<Service>,
    pub job: Job,
    pub attempt: usize,
    pub lease: Arc<Lease>,
}

#[derive(PartialEq, Eq)]
pub enum Outcome {
    Reviewed(Oid),
    /// The comment says so.
    OverBudget(Oid),
    /// It is closed, or a draft that nobody asked about.
    NotReady,
    /// Its owner is no longer served, or whoever asked may not.
    Refused,
    Superseded,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// It lies in the repository, so trying again is of no use, and its people should hear of it.
    #[error("{0}")]
    Theirs(Redacted),
    #[error("{0}")]
    Ours(Redacted),
}

impl Review {
    pub fn run(&self) -> Result<Outcome, Failure> {
        let Some((repository, sign_in)) = self.service.config.access.to(&self.job.pull) else {
            return Ok(Outcome::Refused);
        };
        // The engine counts the attempts of a worker that died, but never stops at them.
        if self.attempt > MAX_ATTEMPTS {
            return Err(Failure::ours(
                "its worker died; check the log, and the memory that it has",
            ));
        }
        let (forge, token) = open(sign_in, &repository)?;
        self.review(&repository, &*forge, token).inspect_err(|_| sign_in.forget(&repository))
    }

    fn review(
        &self,
        repository: &Repository,
        forge: &dyn Commenter,
        token: Token,
    ) -> Result<Outcome, Failure> {
        let started = u64::try_from(since_1970().as_millis()).unwrap_or_default();
        let (config, Job { pull, cue, .. }) = (&self.service.config, &self.job);
        let is_asked_for = matches!(cue, Trigger::Command { .. });
        if let Trigger::Command { login, .. } = cue
            && !forge.can_write(login)?
        {
            return Ok(Outcome::Refused);
        }

        let mut spare_clones = None;
        let read = |clones: &Path| {
            let (number, place) = (pull.number.into(), clone_in(clones, repository));
            Commits { repository: repository.clone(), number, token: token.clone(), place }
                .read(forge)
        };
        let change = match read(&sweep::clones_of_this_week(&config.clones.folder)) {
            Err(error) if self.suspects_clone(&error) => {
                read(spare_clones.insert(tempfile::tempdir().map_err(Failure::ours)?).path())
            }
            change => change,
        }?;
        let is_ready =
            |it: &PullRequest| it.state == PullState::Open && (is_asked_for || !it.is_draft);
        let Some(pull) = change.pull.clone().filter(is_ready) else { return Ok(Outcome::NotReady) };
        // Either the delivery is late or the forge's API is, so the API gets one more chance.
        if let (Trigger::Change { head: Some(head) }, 1) = (cue, self.attempt)
            && head != pull.head.as_str()
        {
            return Err(Failure::ours("the forge does not show the head that it announced"));
        }
        publish::account(&pull)?;

        let memory = Memory::folder(None, &config.data, &repository.key(), None);
        let selection = Selection { is_from_scratch: is_asked_for, ..Selection::default() };
        let subject = Subject::new(change, &memory, selection)?;
        let database = &self.service.database;
        let store = Arc::new(DatabaseStore::new(database, repository));
        let budget =
            Arc::new(Budget::new(database, self.lease.clone(), repository, config.daily_budget));
        let answers = Attempt::begin(store.clone(), &subject.change.label, is_asked_for);
        let models = config.model.as_ref().map(|it| answers.models(it).paid_from(budget.clone()));
        let mut report = panel::run(&subject, models.as_ref());
        let tokens = report.usage.input_tokens.saturating_add(report.usage.output_tokens);
        self.service.metrics.tokens.inc_by(tokens);

        self.confirm_lease()?;
        let posting =
            match panel::post(&mut report, &subject.change, &pull, started, forge, &*store) {
                Err(publish::Error::NotOpen(_)) => return Ok(Outcome::NotReady),
                posting => posting?,
            };
        let (fate, note) = (posting.status, posting.note.as_deref());
        tracing::info!(head = %pull.head, findings = report.findings.len(), tokens, ?fate, note, "reviewed");

        if budget.has_refused() || models.is_some_and(|models| models.is_over_budget()) {
            return Ok(Outcome::OverBudget(pull.head));
        } else if let Some(reason) = why_unanswered(&report) {
            return Err(Failure::Ours(reason.clone()));
        }
        answers.finish().inspect(|warning| tracing::warn!("{warning}"));
        Ok(Outcome::Reviewed(pull.head))
    }

    /// A killed git can leave a clone that lacks objects, or that no later fetch gets through.
    fn suspects_clone(&self, error: &ReadError) -> bool {
        match error {
            // No other attempt follows this one.
            ReadError::Change(change::Error::Unrelated(_)) => true,
            ReadError::Fetch(..) | ReadError::Git(_) | ReadError::Change(change::Error::Git(_)) => {
                self.attempt > 1
            }
            _ => false,
        }
    }

    /// Says on the pull request that no review is coming, unless its head has one.
    pub fn give_up(&self, reason: &Redacted) -> Result<(), Failure> {
        let Some((repository, sign_in)) = self.service.config.access.to(&self.job.pull) else {
            return Ok(());
        };
        let (forge, _) = open(sign_in, &repository)?;
        let pull = forge.pull(self.job.pull.number.into())?;
        self.confirm_lease()?;
        let store = DatabaseStore::new(&self.service.database, &repository);
        Ok(panel::post_failure(reason, &pull, &*forge, &store).map(drop)?)
    }

    fn confirm_lease(&self) -> Result<(), Failure> {
        let is_ours = Handle::current().block_on(self.lease.renew())?;
        is_ours.then_some(()).ok_or_else(|| Failure::ours("another worker has taken it over"))
    }
}

fn open(sign_in: &SignIn, repository: &Repository) -> Result<(Arc<dyn Commenter>, Token), Failure> {
    let login = sign_in.login(repository)?;
    Ok((login.open(repository, RetryPolicy::Full), login.token))
}

fn clone_in(folder: &Path, repository: &Repository) -> Place {
    Place::Cache(folder.join(repository.key().replace(':', "+") + ".git"))
}

/// A failure that another attempt may mend.
fn why_unanswered(report: &Report) -> Option<&Redacted> {
    report.lenses.iter().find_map(|lens| match &lens.model {
        LensStatus::Failed(reason) => Some(reason),
        _ => None,
    })
}

impl Outcome {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Reviewed(_) => "reviewed",
            Self::OverBudget(_) => "over_budget",
            Self::NotReady => "not_ready",
            Self::Refused => "refused",
            Self::Superseded => "superseded",
        }
    }
}

impl Failure {
    fn ours(error: impl ToString) -> Self {
        Self::Ours(error.to_string().into())
    }

    pub fn is_final(&self, attempt: usize) -> bool {
        matches!(self, Self::Theirs(_)) || attempt >= MAX_ATTEMPTS
    }

    /// Our own troubles can name hosts and paths.
    pub fn for_the_public(&self) -> Redacted {
        match self {
            Self::Theirs(reason) => reason.clone(),
            Self::Ours(_) => {
                "the service kept failing; its operator sees why in `peerage jobs`".into()
            }
        }
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Change(change::Error::Unrelated(_)) => {
                Self::Theirs(error.to_string().into())
            }
            _ => Self::ours(error),
        }
    }
}

impl From<SubjectError> for Failure {
    fn from(error: SubjectError) -> Self {
        match error {
            SubjectError::Git(_) => Self::ours(error),
            _ => Self::Theirs(error.to_string().into()),
        }
    }
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        Self::ours(DatabaseError::from(error))
    }
}

impl From<forge::Error> for Failure {
    fn from(error: forge::Error) -> Self {
        Self::ours(error)
    }
}

impl From<publish::Error> for Failure {
    fn from(error: publish::Error) -> Self {
        Self::ours(error)
    }
}

impl From<JoinError> for Failure {
    fn from(error: JoinError) -> Self {
        Self::ours(error)
    }
}

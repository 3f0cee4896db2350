//! One run of `panel`, on a thread that may block. It is handed nothing but a `Commenter`.

use std::path::Path;
use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::task::JoinError;

use super::budget::DailyBudget;
use super::clock::since_1970;
use super::job::{Job, Trigger};
use super::lease::Lease;
use super::queue::MAX_ATTEMPTS;
use super::service::Service;
use super::store::DatabaseStore;
use super::{DatabaseError, SignIn, sweep};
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
    /// The cause is in the repository, so a retry is of no use, and its authors are told.
    #[error("{0}")]
    Repository(Redacted),
    #[error("{0}")]
    Service(Redacted),
}

impl Review {
    pub fn run(&self) -> Result<Outcome, Failure> {
        let Some((repository, sign_in)) = self.service.config.access.repository_of(&self.job.pull)
        else {
            return Ok(Outcome::Refused);
        };
        // apalis counts the attempts of a worker that died, but never stops at them.
        if self.attempt > MAX_ATTEMPTS {
            return Err(Failure::service(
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
        let (config, Job { pull, trigger, .. }) = (&self.service.config, &self.job);
        let is_command = matches!(trigger, Trigger::Command { .. });
        if let Trigger::Command { login, .. } = trigger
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
                read(spare_clones.insert(tempfile::tempdir().map_err(Failure::service)?).path())
            }
            change => change,
        }?;
        let is_ready =
            |it: &PullRequest| it.state == PullState::Open && (is_command || !it.is_draft);
        let Some(pull) = change.pull.clone().filter(is_ready) else { return Ok(Outcome::NotReady) };
        // Either the delivery is late or the forge's API is, so the API gets one more chance.
        if let (Trigger::Change { head: Some(head) }, 1) = (trigger, self.attempt)
            && head != pull.head.as_str()
        {
            return Err(Failure::service("the forge does not show the head that it announced"));
        }
        publish::account(&pull)?;

        let memory = Memory::folder(None, &config.data, &repository.key(), None);
        let selection = Selection { is_from_scratch: is_command, ..Selection::default() };
        let subject = Subject::new(change, &memory, selection)?;
        let database = &self.service.database;
        let store = Arc::new(DatabaseStore::new(database, repository));
        let budget = Arc::new(DailyBudget::new(
            database,
            self.lease.clone(),
            repository,
            config.daily_budget,
        ));
        let answers = Attempt::begin(store.clone(), subject.change.label.full(), is_command);
        let models =
            config.model.as_ref().map(|it| answers.models(it).with_shared_budget(budget.clone()));
        let mut report = panel::run(&subject, models.as_ref());
        let tokens = report.usage.input_tokens.saturating_add(report.usage.output_tokens);
        self.service.metrics.tokens.inc_by(tokens);

        self.confirm_lease()?;
        let posting = match panel::post(&mut report, &subject, &pull, started, forge, &*store) {
            Err(publish::Error::NotOpen(_)) => return Ok(Outcome::NotReady),
            posting => posting?,
        };
        let (fate, note) = (posting.status, posting.note.as_deref());
        tracing::info!(head = %pull.head, findings = report.findings.len(), tokens, ?fate, note, "reviewed");

        if budget.has_refused() || models.is_some_and(|models| models.is_over_budget()) {
            return Ok(Outcome::OverBudget(pull.head));
        } else if let Some(reason) = model_failure(&report) {
            return Err(Failure::Service(reason.clone()));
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
    pub fn post_failure(&self, reason: &Redacted) -> Result<(), Failure> {
        let Some((repository, sign_in)) = self.service.config.access.repository_of(&self.job.pull)
        else {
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
        is_ours.then_some(()).ok_or_else(|| Failure::service("another worker has taken it over"))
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
fn model_failure(report: &Report) -> Option<&Redacted> {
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
    fn service(error: impl ToString) -> Self {
        Self::Service(error.to_string().into())
    }

    pub fn is_final(&self, attempt: usize) -> bool {
        matches!(self, Self::Repository(_)) || attempt >= MAX_ATTEMPTS
    }

    /// The service's own errors can name hosts and paths.
    pub fn public_message(&self) -> Redacted {
        match self {
            Self::Repository(reason) => reason.clone(),
            Self::Service(_) => {
                "the service kept failing; its operator sees why in `peerage jobs`".into()
            }
        }
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Change(change::Error::Unrelated(_)) => {
                Self::Repository(error.to_string().into())
            }
            _ => Self::service(error),
        }
    }
}

impl From<SubjectError> for Failure {
    fn from(error: SubjectError) -> Self {
        match error {
            SubjectError::Git(_) => Self::service(error),
            _ => Self::Repository(error.to_string().into()),
        }
    }
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        Self::service(DatabaseError::from(error))
    }
}

impl From<forge::Error> for Failure {
    fn from(error: forge::Error) -> Self {
        Self::service(error)
    }
}

impl From<publish::Error> for Failure {
    fn from(error: publish::Error) -> Self {
        Self::service(error)
    }
}

impl From<JoinError> for Failure {
    fn from(error: JoinError) -> Self {
        Self::service(error)
    }
}

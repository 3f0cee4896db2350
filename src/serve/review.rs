//! One run of `panel`, on a thread that may block. It is handed nothing but an `Advisor`.

use std::path::Path;
use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::task::JoinError;

use super::budget::DailyBudget;
use super::clock::since_1970;
use super::job::{Job, Pull, Trigger};
use super::lease::Lease;
use super::queue::MAX_ATTEMPTS;
use super::service::Service;
use super::store::DatabaseStore;
use super::{DatabaseError, SignIn, sweep};
use crate::checks::memory::Memory;
use crate::commands::panel::{self, Inbox, Poster};
use crate::commands::{Selection, Subject, SubjectError};
use crate::feedback::Trust;
use crate::forge::{self, Advisor, Commits, Place, ReadError, Repository, RetryPolicy, Token};
use crate::model::{Attempt, Models};
use crate::publish;
use crate::repo::change::{self, PullRequest, PullState};
use crate::repo::git::Oid;
use crate::support::redact::Redacted;
use crate::support::settings::Settings;

/// Whoever has asked a question does not wait for hours.
const ANSWER_ATTEMPTS: usize = 3;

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
    /// Comments were answered, and none called for a review.
    Answered,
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
        forge: &dyn Advisor,
        token: Token,
    ) -> Result<Outcome, Failure> {
        let started = u64::try_from(since_1970().as_millis()).unwrap_or_default();
        let (config, Job { pull, trigger, .. }) = (&self.service.config, &self.job);
        let is_command = matches!(trigger, Trigger::Command { .. });
        // Anyone can comment, so nothing is fetched until we know that there is work.
        if let Trigger::Command { login, .. } = trigger {
            match inbox_for(login, forge, pull)? {
                None => return Ok(Outcome::Refused),
                Some(inbox) if inbox.is_empty() => return Ok(Outcome::Superseded),
                Some(_) => {}
            }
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
        let mut subject = Subject::new(change, &memory, Selection::default())?;
        let inbox = match is_command {
            true => Inbox::read(&pull, &Trust::new(Some(forge), &subject.settings))?,
            false => Inbox::default(),
        };
        inbox.acknowledge(forge)?;
        panel::follow(&mut subject, inbox.order.as_ref());
        let database = &self.service.database;
        let store = Arc::new(DatabaseStore::new(database, repository));
        let budget = Arc::new(DailyBudget::new(
            database,
            self.lease.clone(),
            repository,
            config.daily_budget,
        ));
        let attempt =
            Attempt::begin(store.clone(), subject.change.label.full(), inbox.order.is_some());
        let models = config.model.as_ref().map(|it| attempt.models(it).with_shared_budget(budget));
        let models = models.as_ref();
        let poster = Poster {
            forge,
            store: &*store,
            started,
            is_inline: config.is_inline,
            takes_commands: true,
        };

        self.confirm_lease()?;
        let answered = inbox.answer(&mut subject, models, poster, self.attempt >= ANSWER_ATTEMPTS);
        let is_due = answered.as_ref().is_ok_and(|it| !is_command || it.is_review_due);
        let review = is_due.then(|| panel::review(&subject, models, Some(forge), inbox.order));
        let usage = models.map(Models::usage).unwrap_or_default();
        let tokens = usage.input_tokens.saturating_add(usage.output_tokens);
        self.service.metrics.tokens.inc_by(tokens);
        let unanswered = answered?.failure.map(Failure::service);
        let Some(review) = review.transpose()? else {
            return unanswered.map_or(Ok(Outcome::Answered), Err);
        };

        self.confirm_lease()?;
        let review = if self.attempt < MAX_ATTEMPTS { review.to_be_retried() } else { review };
        let report = match review.post(&pull, poster) {
            Err(publish::Error::NotOpen(_)) => return Ok(Outcome::NotReady),
            report => report?,
        };
        let (fate, note) = report.ledger.last().map(|it| (it.status, it.note.as_deref())).unzip();
        let (fate, note) = (fate.map(tracing::field::debug), note.flatten());
        tracing::info!(head = %pull.head, findings = report.findings.len(), tokens, fate, note, "reviewed");

        let unposted =
            report.ledger.iter().find(|it| it.has_failed()).and_then(|it| it.note.as_ref());
        if let Some(failure) = unanswered.or(unposted.map(Failure::service)) {
            return Err(failure);
        } else if models.is_some_and(Models::is_over_budget) {
            return Ok(Outcome::OverBudget(pull.head));
        } else if let Some(reason) = report.model_failure() {
            return Err(Failure::Service(reason.clone()));
        }
        attempt.finish().inspect(|warning| tracing::warn!("{warning}"));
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

/// Reacts to the commands on `pull` without waiting for its job, which may be behind a long review.
pub fn acknowledge(service: &Service, pull: &Pull, login: &str) -> Result<(), Failure> {
    let Some((repository, sign_in)) = service.config.access.repository_of(pull) else {
        return Ok(());
    };
    let (forge, _) = open(sign_in, &repository)?;
    Ok(inbox_for(login, &*forge, pull)?.unwrap_or_default().acknowledge(&*forge)?)
}

/// `None` if `login` is a stranger. The repository's settings, which can only name more bots, have
/// not been fetched yet.
fn inbox_for(login: &str, forge: &dyn Advisor, pull: &Pull) -> Result<Option<Inbox>, forge::Error> {
    let (pull, settings) = (forge.pull(pull.number.into())?, Settings::default());
    let (trust, account) =
        (Trust::new(Some(forge), &settings), forge::account(pull.id.kind, login));
    let is_heard = pull.state == PullState::Open
        && (pull.author.as_ref() == Some(&account) || trust.can_write(&pull, &account)?);
    is_heard.then(|| Inbox::read(&pull, &trust)).transpose()
}

fn open(sign_in: &SignIn, repository: &Repository) -> Result<(Arc<dyn Advisor>, Token), Failure> {
    let login = sign_in.login(repository)?;
    Ok((login.open(repository, RetryPolicy::Full), login.token))
}

fn clone_in(folder: &Path, repository: &Repository) -> Place {
    Place::Cache(folder.join(repository.key().replace(':', "+") + ".git"))
}

impl Outcome {
    pub fn label(&self) -> &'static str {
        match self {
            Self::Reviewed(_) => "reviewed",
            Self::OverBudget(_) => "over_budget",
            Self::Answered => "answered",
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

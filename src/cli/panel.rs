//! Runs `panel`.

use std::time::{SystemTime, UNIX_EPOCH};

use super::estimate::Estimator;
use super::session::{self, ModelSession};
use super::{Environment, Error, Exit, actions, args, init, output, target};
use crate::commands::panel::{self, Inbox, Poster};
use crate::feedback::Trust;
use crate::forge::{Advisor, Reader};
use crate::model::{Config, ConfigError};
use crate::repo::change::{ForgeKind, PullRequest};
use crate::repo::code::Code;
use crate::report::{Posting, Report, WriteStatus, render};
use crate::support::redact::Redacted;
use crate::{forge, publish};

const READ_ONLY: &str = "this run's token may not comment, so the report is in the job summary; \
    a fork's or Dependabot's never may, and any other needs `pull-requests: write`";
const READ_ONLY_ON_GITEA: &str = "this run's token may not comment, so the report is only in the \
    job's log; a fork's never may, and for any other set GITEA_TOKEN";

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    change: args::ChangeFlags,
    /// Also post each new finding on its line, in a review that has no verdict
    #[arg(long, requires = "post")]
    inline: bool,
    /// Answer the commands and replies that are waiting, and review only if they call for that
    #[arg(long, requires = "post", conflicts_with = "estimate")]
    answer: bool,
}

impl Flags {
    pub fn lists_findings(&self) -> bool {
        !self.change.estimate && !self.answer
    }
}

pub fn run(all: &Flags, global: &args::Global, environment: &Environment) -> Result<Exit, Error> {
    let flags = &all.change;
    if flags.estimate {
        return estimator(flags, global, environment, &target::locate(flags, global, environment)?)
            .print();
    }
    let started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let started = u64::try_from(started.as_millis()).unwrap_or_default();
    let (config, why_no_model) = model(&global.model, environment)?;
    let located = target::locate(flags, global, environment)?;
    let mut subject = session::subject(flags, &located, environment)?;
    subject.is_gate = global.fail_on.is_some();
    let (pull, store) = (subject.change.pull.clone(), environment.state_store(&located.repository));
    let forge = located.pull.as_ref().map(|connection| &*connection.forge as &dyn Advisor);
    let takes_commands = flags.post
        && actions::is_running()
        && Code::new(&subject.change).read(init::COMMANDS_WORKFLOW).is_ok_and(|it| it.is_some());
    let poster = forge.map(|forge| Poster {
        forge,
        store: &store,
        started,
        is_inline: all.inline,
        takes_commands,
    });
    let destination = pull.as_ref().zip(poster).filter(|_| flags.post);
    let mut inbox = Inbox::default();
    if let Some((pull, Poster { forge, .. })) = destination {
        publish::ensure_open(pull)?;
        publish::account(pull)?;
        if all.answer || actions::is_about_a_comment(environment) {
            inbox = Inbox::read(pull, &Trust::new(Some(forge), &subject.settings))?;
            inbox.acknowledge(forge)?;
        }
    }
    panel::follow(&mut subject, inbox.order.as_ref());
    // A gate must not pass without having looked.
    let always_reviews = !all.answer || subject.is_gate;
    if always_reviews || inbox.order.is_some() {
        estimator(flags, global, environment, &located).confirm(&subject, config.as_ref())?;
    }

    let (answers, label) =
        (environment.answer_store(&located.repository), subject.change.label.full());
    let session = ModelSession::new(config.as_ref(), answers, label, inbox.order.is_some());
    let models = session.models.as_ref();
    let answered = destination.map(|(_, poster)| inbox.answer(&mut subject, models, poster, true));
    let answered = answered.transpose()?.unwrap_or_default();
    let mut failure = answered.failure.map(|it| Error::new(Exit::Failed, it.problem()));

    let mut report = if always_reviews || answered.is_review_due {
        let reader = forge.map(|forge| forge as &dyn Reader);
        let mut review = panel::review(&subject, models, reader, inbox.order)?;
        session.finish(&mut review.report);
        review.report.obstacles.extend(why_no_model);
        let shown = review.shown();
        if let Err(error) = actions::summarise(&shown, pull.as_ref().map(|it| &it.id), environment)
        {
            output::note(&format!(
                "The job summary was not written ({error}); check GITHUB_STEP_SUMMARY."
            ));
        }
        match destination.filter(|_| !shown.is_waiting()) {
            None => shown,
            Some((pull, poster)) => review.post(pull, poster).unwrap_or_else(|error| {
                let (posting, error) = unposted(error, &shown, pull);
                failure = error.or(failure.take());
                Report { ledger: vec![posting], ..shown }
            }),
        }
    } else {
        panel::unreviewed(&subject, models)
    };
    report.ledger.splice(..0, answered.ledger);
    output::report(&report, global.format, flags.show_dropped)?;
    failure.map_or(Ok(session::exit(&report, global.fail_on)), Err)
}

/// Under Actions, a token that may not write is no error: the findings become annotations.
fn unposted(
    error: publish::Error,
    report: &Report,
    pull: &PullRequest,
) -> (Posting, Option<Error>) {
    let posting = |status, note: &str| Posting::comment(&pull.url, status, Some(note));
    if matches!(error, publish::Error::Forge(forge::Error::Forbidden(_))) && actions::is_running() {
        output::workflow_commands(&render::actions::annotations(report));
        let note = match pull.id.kind {
            ForgeKind::Gitea => READ_ONLY_ON_GITEA,
            _ => READ_ONLY,
        };
        return (posting(WriteStatus::Refused, note), None);
    }
    let error = Error::from(error);
    let failed = posting(WriteStatus::Failed, &error.message.to_string());
    (Posting { cause: Some(error.cause), ..failed }, Some(error))
}

fn estimator<'a>(
    flags: &'a args::ChangeFlags,
    global: &'a args::Global,
    environment: &'a Environment,
    located: &'a target::Located,
) -> Estimator<'a> {
    Estimator {
        flags,
        global,
        environment,
        located,
        force: false,
        run: &|subject, models| {
            panel::examine(subject, Some(models));
            Ok(())
        },
    }
}

/// The model, or why the one that is named goes unused: a run for a fork never gets its key.
fn model(
    flags: &args::Model,
    environment: &Environment,
) -> Result<(Option<Config>, Option<Redacted>), Error> {
    let Some(options) = environment.model_options(flags)? else { return Ok((None, None)) };
    let (model, config) = (options.model.clone(), Config::new(options));
    let Some(source) = actions::source_without_secrets(environment) else {
        return Ok((Some(config?), None));
    };
    match config.and_then(Config::signed_in) {
        Err(
            ConfigError::MissingKey { variable, .. }
            | ConfigError::MissingVariable { variable, .. },
        ) => {
            let why = format!(
                "A run for a pull request from {source} gets no secrets, so there is nothing in \
                 `{variable}`, and the model `{model}` counts as not named."
            );
            Ok((None, Some(why.into())))
        }
        config => Ok((Some(config?), None)),
    }
}

//! Runs `panel`.

use std::time::{SystemTime, UNIX_EPOCH};

use super::estimate::Estimator;
use super::session::{self, ModelSession};
use super::{Environment, Error, Exit, actions, args, output, target};
use crate::commands::panel;
use crate::model::{Config, ConfigError};
use crate::repo::change::ForgeKind;
use crate::report::{Posting, WriteStatus, render};
use crate::support::redact::Redacted;
use crate::{forge, publish};

const READ_ONLY: &str = "this run's token may not comment, so the report is in the job summary; \
    a fork's or Dependabot's never may, and any other needs `pull-requests: write`";
const READ_ONLY_ON_GITEA: &str = "this run's token may not comment, so the report is only in the \
    job's log; a fork's never may, and for any other set GITEA_TOKEN";

pub fn run(
    flags: &args::ChangeFlags,
    global: &args::Global,
    environment: &Environment,
) -> Result<Exit, Error> {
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
    let change = &subject.change;
    let destination = change.pull.as_ref().zip(located.pull.as_ref()).filter(|_| flags.post);
    if let Some((pull, _)) = destination {
        publish::ensure_open(pull)?;
        publish::account(pull)?;
    }

    estimator(flags, global, environment, &located).confirm(&subject, config.as_ref())?;
    let answers = environment.answer_store(&located.repository);
    let session = ModelSession::new(config.as_ref(), answers, change.label.full(), false);
    let mut report = panel::run(&subject, session.models.as_ref());
    session.finish(&mut report);
    report.obstacles.extend(why_no_model);
    let summary =
        actions::summarise(&report, change.pull.as_ref().map(|pull| &pull.id), environment);
    if let Err(error) = &summary {
        output::note(&format!(
            "The job summary was not written ({error}); check GITHUB_STEP_SUMMARY."
        ));
    }

    let mut failure = None;
    if let Some((pull, connection)) = destination.filter(|_| !report.is_waiting()) {
        let state = environment.state_store(&located.repository);
        let posted = panel::post(&mut report, &subject, pull, started, &*connection.forge, &state);
        let unposted = |fate, note: &str| Posting::comment(&pull.url, fate, Some(note));
        let posting = match posted {
            Ok(posting) => posting,
            Err(publish::Error::Forge(forge::Error::Forbidden(_))) if actions::is_running() => {
                output::workflow_commands(&render::actions::annotations(&report));
                match pull.id.kind {
                    ForgeKind::GitHub => unposted(WriteStatus::Refused, READ_ONLY),
                    ForgeKind::Gitea => unposted(WriteStatus::Refused, READ_ONLY_ON_GITEA),
                }
            }
            Err(error) => {
                let Error { cause, message, .. } = failure.insert(Error::from(error));
                Posting {
                    cause: Some(*cause),
                    ..unposted(WriteStatus::Failed, &message.to_string())
                }
            }
        };
        report.ledger.push(posting);
    }
    output::report(&report, global.format, flags.show_dropped)?;
    failure.map_or(Ok(session::exit(&report, global.fail_on)), Err)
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
            panel::run(subject, Some(models));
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

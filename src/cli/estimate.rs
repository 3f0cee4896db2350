//! `--estimate`: the usual run, with models that only count its questions.

mod json;
mod text;

use super::args::{self, Format};
use super::target::Located;
use super::terminal::Terminal;
use super::{Environment, Error, Exit, output, session};
use crate::commands::Subject;
use crate::engine::tokens_for_reading;
use crate::model::{Attempt, Budget, Config, Models};
use crate::report::Estimate;

type Run<'a> = &'a dyn Fn(&Subject, &Models) -> Result<(), Error>;

pub struct Estimator<'a> {
    pub flags: &'a args::ChangeFlags,
    pub global: &'a args::Global,
    pub environment: &'a Environment,
    pub located: &'a Located,
    pub force: bool,
    pub run: Run<'a>,
}

impl Estimator<'_> {
    pub fn print(&self) -> Result<Exit, Error> {
        let Self { flags, global, environment, located, .. } = *self;
        let options = environment.model_options(&global.model)?;
        let is_named = options.is_some();
        let config = Config::for_estimate(options)?;
        let mut subject = session::subject(flags, located, environment)?;
        subject.selection.is_from_scratch = self.force;
        let estimate = self.estimate(&subject, &config)?;

        let model = is_named.then(|| config.name());
        output::result(&match global.format {
            Format::Json => json::estimate_json(estimate, model.as_deref()),
            _ => text::text(estimate, model.as_deref()),
        })?;
        self.budget_warning(estimate).iter().for_each(|words| output::note(words));
        Ok(Exit::Done)
    }

    /// At a terminal, asks before a run starts that the budget will cut short.
    pub fn confirm(&self, subject: &Subject, config: Option<&Config>) -> Result<(), Error> {
        let (Some(terminal), Some(config)) = (Terminal::attached(), config) else { return Ok(()) };
        match self.budget_warning(self.estimate(subject, config)?) {
            Some(words) if !terminal.confirm(&format!("{words} Start anyway?")) => {
                Err(Error::failed(
                    "nothing was sent; review a smaller part, or give a larger --budget or --budget none",
                ))
            }
            _ => Ok(()),
        }
    }

    fn estimate(&self, subject: &Subject, config: &Config) -> Result<Estimate, Error> {
        let store = self.environment.answer_store(&self.located.repository);
        let attempt = Attempt::peek_number(&*store, subject.change.label.full(), self.force);
        let models = Models::new(config, store, attempt).estimating();
        (self.run)(subject, &models)?;
        Ok(models.estimate())
    }

    fn budget_warning(&self, Estimate { input_tokens, .. }: Estimate) -> Option<String> {
        let total = self.global.model.budget.0?;
        (input_tokens as u64 > tokens_for_reading(Budget { total, left: total })).then(|| {
            format!(
                "Reading this change takes about {input_tokens} tokens, which does not fit the budget of {total}. The riskiest files are read first, and the review will be incomplete."
            )
        })
    }
}

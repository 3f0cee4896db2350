//! `--estimate`: the run itself, with models that count its questions and put none.

use super::args::{self, Format};
use super::target::Located;
use super::{Error, Exit, Machine, examine, output};
use crate::model::{Attempt, Config, Models};
use crate::render;
use crate::workflow::{Progress, Subject};

pub struct Estimator<'a> {
    pub flags: &'a args::Examine,
    pub global: &'a args::Global,
    pub machine: &'a Machine,
    pub located: &'a Located,
    pub force: bool,
}

impl Estimator<'_> {
    pub fn tell(
        &self,
        run: impl FnOnce(&Subject, &Models, &dyn Progress) -> Result<(), Error>,
    ) -> Result<Exit, Error> {
        let Self { flags, global, machine, located, force } = *self;
        let options = machine.model_options(&global.model)?;
        let is_named = options.is_some();
        let config = Config::for_estimate(options)?;
        let subject = examine::subject(flags, located, machine)?;
        let store = machine.answer_store(&located.repository);
        let attempt = Attempt::foreseen(&*store, &subject.change.label, force);
        let models = Models::new(&config, store, attempt).estimating();
        run(&subject, &models, &Unseen)?;

        let model = is_named.then(|| models.name());
        output::result(&match global.format {
            Format::Json => render::estimate_json(models.estimate(), model.as_deref()),
            _ => render::estimate::text(models.estimate(), model.as_deref()),
        })?;
        Ok(Exit::Done)
    }
}

/// Nothing is waited for, so there is no progress to show.
struct Unseen;

impl Progress for Unseen {
    fn asked(&self, _done: usize, _total: usize) {}
}

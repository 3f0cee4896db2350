//! Runs `panel`.

use super::examine::{self, Asking};
use super::{Error, Exit, Machine, args, output, target};
use crate::model::Attempt;
use crate::workflow::panel;

pub fn run(flags: &args::Examine, global: &args::Global, machine: &Machine) -> Result<Exit, Error> {
    let config = machine.model(&global.model)?;
    let located = target::locate(flags, machine)?;
    let subject = examine::subject(flags, &located, machine)?;
    let attempt =
        || Attempt::begin(machine.answer_store(&located.repository), &subject.change.label, false);
    let asking = Asking::new(config.map(|config| (config, attempt())));
    let mut report = panel::run(&subject, asking.models.as_ref(), &asking.meter);
    asking.finish(&mut report);
    output::report(&report, global.format, flags.show_dropped)?;
    Ok(examine::exit(&report, global.fail_on))
}

//! Code that no test covers, and tests that are switched off.

pub mod coverage;
mod locations;
mod switched_off;
#[cfg(test)]
pub mod tests;
pub mod untested;

use super::{Check, Checked, Context, NotRun};

pub static CHECK: Check = Check {
    rules: &[&untested::FUNCTION, &untested::FIX, &switched_off::SKIPPED, &switched_off::FOCUSED],
    run: check,
};

pub const NO_CODE: &str = "no code changed";

fn check(context: &Context) -> Result<Checked, NotRun> {
    if !context.change.diffs().any(|(file, _)| file.role.is_code()) {
        return Err(NotRun::Skip(NO_CODE));
    }
    let findings = [untested::check(context)?.reported, switched_off::check(context)].concat();
    let facts = coverage::facts(context).into_iter().map(|fact| ("Coverage", fact.into()));
    Ok(Checked { findings, facts: facts.collect(), ..Checked::default() })
}

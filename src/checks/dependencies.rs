//! What a change adds to, or moves in, the things that a project depends on.
//!
//! Each ecosystem reads its files into the types of `manifest`, `survey` gathers both sides of the
//! change, and `judge` decides.

mod actions;
mod cargo;
mod composer;
mod go;
mod gradle;
mod judge;
mod manifest;
mod maven;
mod npm;
mod python;
mod summary;
mod survey;
#[cfg(test)]
pub mod tests;
mod toolchain;
mod trust;
mod version;

pub use self::manifest::Scope;
pub use self::summary::describe;
pub use self::survey::Survey;

use super::{Check, Checked, Context, NotRun};

pub static CHECK: Check = Check {
    rules: &[
        &judge::UNTRUSTED,
        &judge::MISMATCH,
        &judge::BROKEN,
        &judge::DIRECT,
        &judge::UNPINNED,
        &judge::MAJOR_JUMP,
        &judge::DOWNGRADE,
        &toolchain::OUTDATED,
    ],
    run: check,
};

fn check(context: &Context) -> Result<Checked, NotRun> {
    let mut survey = Survey::of(context)?;
    survey.read_lockfiles(context)?;
    survey.read_siblings(context)?;
    let trust = survey.trust(context)?;
    let findings = judge::judge(&survey, &trust, &context.change.purpose);
    let facts = summary::facts(&survey).into_iter().map(|fact| ("Dependencies", fact.into()));
    let toolchain = toolchain::check(context)?;
    Ok(Checked {
        findings: [findings, toolchain.findings].concat(),
        facts: facts.chain(toolchain.facts).collect(),
        obstacles: survey.obstacles,
        ..Checked::default()
    })
}

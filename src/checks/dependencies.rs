//! What a change adds to, or moves in, the things that a project depends on.
//!
//! Each ecosystem reads its files into the types of `manifest`, `changes` gathers both sides of the
//! change, and `findings` decides.

mod actions;
mod cargo;
mod changes;
mod composer;
mod findings;
mod go;
mod gradle;
mod manifest;
mod maven;
mod npm;
mod python;
mod summary;
#[cfg(test)]
pub mod tests;
mod toolchain;
mod trust;
mod version;

pub use self::changes::ManifestChanges;
pub use self::manifest::Scope;
pub use self::summary::describe;

pub use actions::ACTION_PLACEHOLDER;

use super::{Check, Checked, Context, NotRun};

pub static CHECK: Check = Check {
    rules: &[
        &findings::UNTRUSTED,
        &findings::MISMATCH,
        &findings::BROKEN,
        &findings::DIRECT,
        &findings::UNPINNED,
        &findings::MAJOR_JUMP,
        &findings::DOWNGRADE,
        &toolchain::OUTDATED,
    ],
    run: check,
};

fn check(context: &Context) -> Result<Checked, NotRun> {
    let mut changes = ManifestChanges::of(context)?;
    changes.read_lockfiles(context)?;
    changes.read_siblings(context)?;
    let trust = changes.trust(context)?;
    let findings = findings::all(&changes, &trust, &context.change.purpose);
    let facts = summary::facts(&changes).into_iter().map(|fact| ("Dependencies", fact.into()));
    let toolchain = toolchain::check(context)?;
    Ok(Checked {
        findings: [findings, toolchain.findings].concat(),
        facts: facts.chain(toolchain.facts).collect(),
        obstacles: changes.obstacles,
        ..Checked::default()
    })
}

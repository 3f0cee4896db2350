//! What a change adds to, or moves in, the things that a project depends on.
//!
//! Each ecosystem reads its files into the types of `manifest`, `survey` gathers both sides of the
//! change, and `judge` decides.

mod actions;
mod cargo;
mod composer;
mod document;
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

use self::manifest::Ecosystem;
pub use self::manifest::Scope;
pub use self::summary::describe;
pub use self::survey::Survey;

use super::{Check, Checked, Context, NotRun};
use crate::finding::Class::{Must, Optional};
use crate::finding::Rule;

pub static CHECK: Check = Check {
    rules: &[
        &UNTRUSTED,
        &MISMATCH,
        &BROKEN,
        &DIRECT,
        &UNPINNED,
        &MAJOR_JUMP,
        &DOWNGRADE,
        &toolchain::OUTDATED,
    ],
    run: check,
};

static UNTRUSTED: Rule =
    Rule::check("untrusted-source", Must, "Code is fetched from outside the trusted sources.");
static MISMATCH: Rule =
    Rule::check("lockfile-mismatch", Must, "A lockfile no longer satisfies its manifest.");
static BROKEN: Rule = Rule::check("broken-manifest", Must, "A manifest no longer parses.");
static DIRECT: Rule =
    Rule::check("git-dependency", Optional, "A dependency comes from git or a URL.");
static UNPINNED: Rule =
    Rule::check("unpinned-dependency", Optional, "A new dependency's version is left to float.");
static MAJOR_JUMP: Rule =
    Rule::check("major-version-jump", Optional, "A dependency moves to a new major version.");
static DOWNGRADE: Rule =
    Rule::check("dependency-downgrade", Optional, "A dependency goes down, and nothing says why.");

/// A file belongs to the first that owns it.
static ECOSYSTEMS: [&Ecosystem; 14] = [
    &cargo::CARGO,
    &cargo::CONFIG,
    &npm::NPM,
    &npm::PNPM_WORKSPACE,
    &npm::NPMRC,
    &python::TOOL_REQUIREMENTS,
    &python::REQUIREMENTS,
    &python::PYPROJECT,
    &go::GO,
    &maven::MAVEN,
    &gradle::SCRIPT,
    &gradle::CATALOG,
    &composer::COMPOSER,
    &actions::ACTIONS,
];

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

//! What code can prove about a change, with no model. Each lens's check is in the module of that name.

pub mod bugs;
pub mod changelog;
pub mod comments;
mod config_tree;
pub mod dependencies;
pub mod description;
pub mod docs;
pub mod feedback;
pub mod history;
pub mod import;
mod introduced;
pub mod logic_changes;
pub mod memory;
mod project_habits;
pub mod rules;
pub mod secrets;
pub mod security;
pub mod size;
pub mod test_suite;
#[cfg(test)]
pub mod testing;
pub mod text;
mod title_intent;
pub mod yaml;

use import::Coverage;
use memory::Memory;
pub use text::{any_word_in, short_code_list, words_of};

use crate::finding::{Finding, Rule};
use crate::repo::change::Change;
use crate::repo::code::{Code, TeamRules};
use crate::repo::git;
use crate::report::{LensStatus, Size};
use crate::support::redact::Redacted;
use crate::support::settings::Settings;

/// The part of a lens that needs no model.
pub struct Check {
    /// Those that its findings may have.
    pub rules: &'static [&'static Rule],
    pub run: fn(&Context) -> Result<Checked, NotRun>,
}

/// All that a check or a lens may look at.
pub struct Context<'a> {
    pub change: &'a Change,
    pub code: &'a Code<'a>,
    pub settings: &'a Settings,
    pub memory: &'a Memory,
    pub team_rules: &'a TeamRules,
    pub coverage: &'a Coverage,
}

#[derive(Debug, Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    /// Each with its topic, such as `Dependencies`.
    pub facts: Vec<(&'static str, Redacted)>,
    /// What could not be checked, and why.
    pub obstacles: Vec<Redacted>,
    pub size: Option<Size>,
}

/// Why half of a lens did not run.
#[derive(Debug, thiserror::Error)]
pub enum NotRun {
    /// There is nothing to look at: "no manifest changed".
    #[error("{0}")]
    Skip(&'static str),
    /// There may be something to look at, but it is out of reach. The report lists this as a gap.
    #[error("{0}")]
    Unavailable(&'static str),
    #[error(transparent)]
    Git(#[from] git::Error),
}

impl From<Vec<Finding>> for Checked {
    fn from(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }
}

impl From<&NotRun> for LensStatus {
    fn from(not_run: &NotRun) -> Self {
        match not_run {
            NotRun::Skip(reason) => Self::NotApplicable((*reason).into()),
            NotRun::Unavailable(reason) => Self::Skipped((*reason).into()),
            NotRun::Git(error) => Self::Failed(error.to_string().into()),
        }
    }
}

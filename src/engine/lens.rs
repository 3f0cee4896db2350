//! The ways of looking at a change: one module each, with the model's rules, brief and material.

mod bugs;
mod changelog;
mod comments;
mod craft;
mod definition;
mod dependencies;
mod description;
mod docs;
mod domain_model;
mod feedback;
mod history;
mod rules;
mod scope;
mod secrets;
mod security;
mod size;
mod strategic_ddd;
mod tactical_ddd;
mod test_suite;
#[cfg(test)]
mod testing;

pub use definition::{Assignment, Lead, Lens, rule_list};

use crate::repo::code::TeamRules;
use crate::support::settings::KnownIds;

/// Every lens, in the order of the report.
pub static ALL: &[&Lens] = &[
    &secrets::LENS,
    &security::LENS,
    &bugs::LENS,
    &test_suite::LENS,
    &docs::LENS,
    &changelog::LENS,
    &dependencies::LENS,
    &description::LENS,
    &scope::LENS,
    &size::LENS,
    &rules::LENS,
    &history::LENS,
    &feedback::LENS,
    &comments::LENS,
    &tactical_ddd::LENS,
    &strategic_ddd::LENS,
    &craft::LENS,
];

pub fn vocabulary(team_rules: &TeamRules) -> KnownIds<'_> {
    let ours = ALL.iter().flat_map(|lens| lens.all_rules()).map(|rule| &*rule.id);
    KnownIds {
        lenses: ALL.iter().map(|lens| lens.id).collect(),
        rules: ours.chain(team_rules.ids.iter().map(String::as_str)).collect(),
    }
}

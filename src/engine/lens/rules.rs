//! Holds a change to what the project and its reviewer have written down.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use itertools::Itertools;

use super::{Assignment, Lead, Lens};
use crate::checks::rules::CHECK;
use crate::checks::{Context, NotRun, memory, short_code_list};
use crate::finding::{Class, Kind, Rule};
use crate::model::Tier;
use crate::repo::change::FileChange;
use crate::repo::code::RuleFile;
use crate::repo::prompt::{PromptGate, PromptText, text};
use crate::report::{LensProperties, LensSection};
use crate::support::settings;

pub static LENS: Lens = Lens {
    id: "rules",
    title: "Project rules",
    rules: &[
        &Rule::model(
            "project-rule",
            Class::Must,
            "The change breaks a rule in a rule file, or an instruction in the settings.",
        )
        .of_kind(Kind::Policy),
        &Rule::model(
            "reviewer-rule",
            Class::Must,
            "The change breaks one of the reviewer's own rules.",
        )
        .of_kind(Kind::Policy),
    ],
    check: Some(&CHECK),
    assign,
    brief: include_str!("rules.md"),
    is_investigated: false,
    tier: Tier::Main,
    properties: LensProperties {
        applies_project_rules: true,
        section: Some(LensSection::ProjectRules),
        ..LensProperties::NONE
    },
};

/// A rule file is sent with every batch that it governs, so a long one is cut.
const MAX_RULE_BYTES: usize = 16_000;
/// Of all the rule files that govern one file. The rest are only named.
const MAX_BYTES_FOR_A_FILE: usize = 3 * MAX_RULE_BYTES;

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let gate = context.gate();
    let mut shown = Vec::new();
    for file in RuleFile::all_for(context.change, |path| !gate.admits(path))? {
        shown.extend(
            gate.policy_text(&file.path, &file.text)?
                .map(|rules| (worded(gate, &file, rules), file)),
        );
    }
    let mut leads = Vec::new();
    let mut governed = HashSet::new();
    for (FileChange { path, .. }, _) in context.change.diffs() {
        // The text is apart from the path, so that a batch carries it once.
        let instructions =
            context.settings.instructions_for(path).map(str::trim).flat_map(|text| {
                [
                    format!(
                        "An instruction in {}, for some files only: {text}",
                        settings::FILE_NAME
                    ),
                    format!("`{path}` falls under the instruction that starts “{text:.40}”."),
                ]
            });
        for lead in written(&shown, path).chain(instructions.map(|text| Lead::about(path, text))) {
            governed.insert(path);
            leads.push(lead);
        }
    }
    leads.extend(context.memory_leads());
    let is_rule = |e: &memory::Entry| e.kind == memory::Kind::Feedback && e.about.is_none();
    let has_memory = context.memory.entries.iter().any(is_rule);
    let wanted = |file: &FileChange| has_memory || governed.contains(&file.path);
    context.assign_files(wanted, leads, "no written rule applies to the changed files")
}

/// The rules that govern `path`, each once.
fn written(shown: &[(PromptText, RuleFile)], path: &str) -> impl Iterator<Item = Lead> {
    let governing = shown.iter().filter(|(_, file)| file.governs(path));
    let mut bytes = 0;
    let (shown, left): (Vec<_>, Vec<_>) =
        governing.unique_by(|(_, file)| file.text.raw().trim()).partition(|(_, file)| {
            bytes += file.text.raw().len().min(MAX_RULE_BYTES);
            bytes <= MAX_BYTES_FOR_A_FILE
        });
    let left = (!left.is_empty()).then(|| {
        let names = short_code_list(left.iter().map(|(_, file)| &file.path), 20);
        Lead::about(
            path,
            format!("The rules of {names} did not fit, and are not shown. Say so as an obstacle."),
        )
    });
    shown.into_iter().map(|(rules, _)| Lead::showing(path, rules.clone())).chain(left)
}

fn worded(
    gate: PromptGate,
    RuleFile { path, reach, .. }: &RuleFile,
    rules: PromptText,
) -> PromptText {
    let rules = rules.trimmed();
    let rest = &rules.as_str()[rules.as_str().floor_char_boundary(MAX_RULE_BYTES)..];
    let note = (!rest.is_empty()).then(|| {
        text![
            "\n(Cut here: ",
            rest.lines().count(),
            " more lines are not shown. Say so as an obstacle.)"
        ]
    });
    let heading = gate.prose(format!("The rules of `{path}`, for {reach}:\n"));
    text![heading, rules.clipped(MAX_RULE_BYTES), note]
}

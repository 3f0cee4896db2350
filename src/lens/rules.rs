//! Holds a change to what the project and its reviewer have written down.

mod patterns;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use itertools::Itertools;

use super::{Assignment, Checked, Context, Halt, Lead, Lens, any_among, some_of};
use crate::change::{FileChange, Text, file_name, folder_of};
use crate::finding::{Class, Kind, Rule, lens_id};
use crate::git::Tree;
use crate::model::Tier;
use crate::{memory, settings};

pub static LENS: Lens = Lens {
    id: lens_id::RULES,
    title: "Project rules",
    rules: &[
        &patterns::BROKEN,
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
    checks: Some(check),
    assign,
    brief: include_str!("rules.md"),
    tier: Tier::Main,
};

/// A rule file is sent with every batch that it governs, so a long one is cut.
const MAX_RULE_BYTES: usize = 16_000;

/// A CLAUDE.md or AGENTS.md, which governs its folder and all below it.
struct RuleFile {
    path: String,
    text: Text,
}

fn is_rule_file(path: &str) -> bool {
    any_among([file_name(path)], &["CLAUDE.md", "AGENTS.md"])
}

/// The folders that hold `path`, from the root down.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    [""].into_iter().chain(path.match_indices('/').map(|(at, _)| &path[..at]))
}

fn check(context: &Context) -> Result<Checked, Halt> {
    let steers_the_review = |path: &&str| {
        is_rule_file(path)
            || *path == settings::FILE_NAME
            || folder_of(path) == memory::TEAM_FOLDER
            || context.team_rules.is_read_from(path)
    };
    let paths = context.change.files.iter().flat_map(|file| [file.old_path(), Some(&file.path)]);
    let edited: Vec<_> = paths.flatten().filter(steers_the_review).unique().collect();
    if edited.is_empty() {
        return match context.team_rules.is_empty() {
            true => Err(Halt::Skip("no rule file changed")),
            false => patterns::check(context),
        };
    }
    let used = match context.change.policy {
        Tree::WorkTree(_) => "the rules in the work tree",
        Tree::Commit(..) | Tree::Empty => "the base's rules, without these edits",
    };
    let fact = format!("The change edits {}. This review used {used}.", some_of(edited, 5));
    Ok(Checked { facts: vec![("Rules", fact.into())], ..patterns::check(context)? })
}

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, Halt> {
    let rule_files = RuleFile::above_the_change(context)?;
    let mut leads = Vec::new();
    let mut governed = HashSet::new();
    for (FileChange { path, .. }, _) in context.change.diffs() {
        let above = folders_above(path)
            .flat_map(|folder| rule_files.iter().filter(move |f| folder_of(&f.path) == folder));
        let written = above.unique_by(|file| file.text.raw().trim()).map(RuleFile::worded);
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
        for text in written.chain(instructions) {
            governed.insert(path);
            leads.push(Lead::about(path, text));
        }
    }
    leads.extend(context.memory_leads());
    let is_rule = |e: &memory::Entry| e.kind == memory::Kind::Feedback && e.about.is_none();
    let has_memory = context.memory.entries.iter().any(is_rule);
    let wanted = |file: &FileChange| has_memory || governed.contains(&file.path);
    context.assign_files(wanted, leads, "no written rule applies to the changed files")
}

impl RuleFile {
    fn above_the_change(context: &Context) -> Result<Vec<Self>, Halt> {
        let change = context.change;
        let folders: HashSet<_> =
            change.files.iter().flat_map(|f| folders_above(&f.path)).collect();
        let mut paths = change.policy.paths()?;
        paths.retain(|path| is_rule_file(path) && folders.contains(folder_of(path)));
        paths.sort();
        let contents = change.policy.read_all(&paths)?;
        let files = paths.into_iter().zip(contents).filter_map(|(path, bytes)| {
            let text = Text::decode(&bytes?)?;
            (!text.raw().trim().is_empty()).then_some(Self { path, text })
        });
        Ok(files.collect())
    }

    fn worded(&self) -> String {
        let text = self.text.redacted().trim();
        let (shown, rest) = text.split_at(text.floor_char_boundary(MAX_RULE_BYTES));
        let note = match rest.lines().count() {
            0 => String::new(),
            lines => {
                format!("\n(Cut here: {lines} more lines are not shown. Say so as an obstacle.)")
            }
        };
        let reach = match folder_of(&self.path) {
            "" => "the whole repository".to_owned(),
            folder => format!("the files under `{folder}/`"),
        };
        format!("The rules of `{}`, for {reach}:\n{shown}{note}", self.path)
    }
}

//! Runs the project's own ast-grep rules, and states that a rule file changed.

mod patterns;

use itertools::Itertools;

use super::{Check, Checked, Context, NotRun, short_code_list};
use crate::checks::memory;
use crate::repo::change::{Role, folder_of};
use crate::repo::code::{RuleFile, is_rule_file};
use crate::repo::git::Tree;
use crate::support::settings;

pub static CHECK: Check = Check { rules: &[&patterns::BROKEN], run: check };

fn check(context: &Context) -> Result<Checked, NotRun> {
    // Any page may be one that a rule file imports.
    let edits_prose = context.change.files.iter().any(|file| file.role == Role::Docs);
    let read = if edits_prose { rule_files(context)? } else { Vec::new() };
    let steers_the_review = |path: &&str| {
        is_rule_file(path)
            || read.iter().any(|file| file.path == *path)
            || *path == settings::FILE_NAME
            || folder_of(path) == memory::TEAM_FOLDER
            || context.team_rules.is_read_from(path)
    };
    let paths = context.change.files.iter().flat_map(|file| [file.old_path(), Some(&file.path)]);
    let edited: Vec<_> = paths.flatten().filter(steers_the_review).unique().collect();
    if edited.is_empty() {
        return match context.team_rules.is_empty() {
            true => Err(NotRun::Skip("no rule file changed")),
            false => patterns::check(context),
        };
    }
    let used = match context.change.policy {
        Tree::WorkTree(_) => "the rules in the work tree",
        Tree::Commit(..) | Tree::Empty => "the base's rules, without these edits",
    };
    let fact = format!("The change edits {}. This review used {used}.", short_code_list(edited, 5));
    Ok(Checked { facts: vec![("Rules", fact.into())], ..patterns::check(context)? })
}

fn rule_files(context: &Context) -> Result<Vec<RuleFile>, NotRun> {
    Ok(RuleFile::all_for(context.change, |path| context.settings.ignores_path(path))?)
}

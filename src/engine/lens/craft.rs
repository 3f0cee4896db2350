//! The habits of a careful reviewer: design, tests and readability, and praise where it is due.

mod patterns;
#[cfg(test)]
mod tests;

use super::{Assignment, Lead, Lens, rule_list};
use crate::checks::{Context, NotRun};
use crate::model::Tier;
use crate::repo::change::{FileChange, Status};
use crate::report::LensProperties;

pub static LENS: Lens = Lens {
    id: "craft",
    title: "Craft",
    rules: patterns::RULES,
    check: None,
    assign,
    brief: include_str!("craft.md"),
    is_investigated: false,
    tier: Tier::Main,
    properties: LensProperties::NONE,
};

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let is_code = |file: &FileChange| file.role.is_code() && file.status != Status::Deleted;
    let mut leads = context.memory_leads();
    if context.settings.lenses.php_patterns {
        // The prompt's own list leaves these out, so that only changes with PHP pay for them.
        let rules = LENS.rules.iter().copied().filter(|rule| rule.is_opt_in);
        let text = format!("{}{}", include_str!("craft/php.md"), rule_list(rules));
        let php = context.change.files.iter().filter(|f| is_code(f) && f.extension() == "php");
        leads.extend(php.map(|file| Lead::about(&file.path, &text)));
    }
    context.assign_files(is_code, leads, "no code was added or edited")
}

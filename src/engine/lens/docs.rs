//! Whether the documentation still fits the code.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Assignment, Lens};
use crate::checks::docs::{CHECK, described, is_page, public_interface};
use crate::checks::text::{FEW, short_list};
use crate::checks::{Context, NotRun};
use crate::finding::{Class, Rule};
use crate::model::Tier;
use crate::repo::change::{Change, Role};
use crate::repo::code::{Difference, find_word, is_product};
use crate::repo::prompt::{PromptText, text};
use crate::report::LensProperties;

pub static LENS: Lens = Lens {
    id: "docs",
    title: "Documentation",
    rules: &[
        &Rule::accompaniment(
            "stale-docs",
            Class::Must,
            "The change makes existing documentation untrue.",
        ),
        &Rule::accompaniment(
            "incorrect-docs",
            Class::Must,
            "Changed documentation disagrees with the code, or its example cannot work.",
        ),
        &Rule::accompaniment(
            "missing-docs",
            Class::Optional,
            "Something new for users is absent where its peers are documented.",
        )
        .missing_from(Role::Docs),
    ],
    check: Some(&CHECK),
    assign,
    brief: include_str!("docs.md"),
    is_investigated: false,
    tier: Tier::Main,
    properties: LensProperties::NONE,
};

const MAX_NAMES: usize = 30;
const MAX_PAGES: usize = 40;

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let changed = context.change.diffs_of(Role::Docs).map(|(file, _)| file).collect_vec();
    let files = context.change.diffs().map(|(file, _)| file);
    let code = files.filter(|file| is_product(&file.path, file.role)).collect_vec();
    if changed.is_empty() && code.is_empty() {
        return Err(NotRun::Skip("no documentation or product code changed"));
    }
    let paths = context.code.paths_of(Role::Docs)?;
    let pages = paths.filter(|path| is_page(path) && context.gate().admits(path)).collect_vec();
    let top =
        pages.iter().sorted_by_key(|path| path.matches('/').count()).take(MAX_PAGES).join("\n");
    if pages.is_empty() {
        return Err(NotRun::Skip("the repository has no documentation"));
    }
    let (gate, mut interface) = (context.gate(), public_interface(context));
    interface.retain(|it| gate.admits(&it.symbol().file.path));
    let sections = [
        ("Documentation in the repository, from the top", gate.prose(top)),
        ("Changes to the public interface", gate.prose(described(&interface).join("\n"))),
        (
            "Removed or changed, and named in documentation",
            gate.prose(mentions(context, &interface, &pages)?),
        ),
    ];
    let sections = sections.iter().filter(|(_, text)| !text.is_empty());
    Ok(Assignment::Whole(PromptText::join(
        sections.map(|(heading, body)| text![*heading, ":\n", body]),
        "\n\n",
    )))
}

/// For each name that went away or changed, the lines of documentation that have it.
fn mentions(context: &Context, interface: &[Difference], pages: &[&str]) -> Result<String, NotRun> {
    let affected = interface.iter().filter(|it| !matches!(it, Difference::Added(_)));
    let symbols = affected.map(|it| it.symbol().definition.name.as_str()).filter(|it| it.len() > 3);
    let names = removed_options(context.change).into_iter().chain(symbols);
    let names = names.unique().take(MAX_NAMES).collect_vec();
    let matches = context.code.search_in(pages, &names)?;
    let places = |name: &&str| {
        let naming = matches.iter().filter(|it| find_word(&it.text, name).next().is_some());
        let places = naming.map(|it| format!("{}:{}", it.path, it.line)).collect_vec();
        (!places.is_empty()).then(|| format!("`{name}`: {}", short_list(&places, FEW)))
    };
    Ok(names.iter().filter_map(places).join("\n"))
}

/// The `--flags` and `ENVIRONMENT_NAMES` that were in strings, and that their file no longer has.
fn removed_options(change: &Change) -> BTreeSet<&str> {
    let is_option = |word: &&str| match word.strip_prefix("--") {
        Some(flag) => flag.len() > 1 && flag.chars().all(|it| it.is_ascii_lowercase() || it == '-'),
        None => {
            word.len() > 4
                && word.contains('_')
                && word.chars().all(|it| it.is_ascii_uppercase() || it == '_')
        }
    };
    let files =
        change.diffs().filter(|(file, _)| is_product(&file.path, file.role) && !file.is_withheld);
    let options = files.flat_map(|(_, diff)| {
        let quoted =
            diff.removed().flat_map(|(_, line)| line.split(['"', '\'']).skip(1).step_by(2));
        quoted.filter(is_option).filter(|it| find_word(diff.new.raw(), it).next().is_none())
    });
    options.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks::docs::tests::redesigned;
    use crate::checks::testing::Case;

    #[test]
    fn the_model_hears_where_documentation_names_what_changed() {
        let material = redesigned().assigned(&LENS);
        assert!(
            material.ends_with("documentation:\n`--dry-run`: README.md:2\n`fetch`: README.md:1"),
            "{material}"
        );
        let undocumented = Case::new(&[], &[("a.py", "a = 1\n")]);
        assert_eq!(undocumented.assigned(&LENS), "skipped: the repository has no documentation");
    }
}

//! Changes to what a project offers that break its callers, and that nothing announces.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::audience::{self, is_page};
use super::interface::redeclared;
use super::signature;
use crate::checks::Context;
use crate::finding::{Class, Finding, Rule};
use crate::repo::change::{Change, Diff, FileChange, Role, Text, file_name, folder_of};
use crate::repo::code::{Definition, Difference, Match, Symbol, find_word, is_product};
use crate::repo::git;
use crate::support::pattern::pattern;

pub static INCOMPATIBLE: Rule = Rule::check(
    "incompatible-interface",
    Class::Optional,
    "Something public is removed or no longer takes the same calls, and nothing says so.",
);

/// A change that breaks more than this is a redesign, and the facts list it.
const MAX_BREAKS: usize = 30;
/// How far above a definition its attributes and comments are looked for.
const PREAMBLE_LINES: usize = 6;

pub fn check(context: &Context, interface: &[Difference]) -> Result<Vec<Finding>, git::Error> {
    let change = context.change;
    let breaks = interface.iter().filter(|it| is_break(it, interface) && !is_announced(change, it));
    let mut offered = Vec::new();
    let folders = breaks.chunk_by(|it| {
        let file = it.symbol().file;
        (folder_of(&file.path), file.extension())
    });
    for breaks in folders.into_iter().map(|(_, breaks)| breaks.collect_vec()) {
        if let Some(first) = breaks.first().filter(|_| offered.len() < MAX_BREAKS)
            && !audience::is_application(context.code, first.symbol().file)?
        {
            offered.extend(breaks);
        }
    }
    let breaks = offered.into_iter().take(MAX_BREAKS).collect_vec();
    let names = breaks.iter().map(|it| &it.symbol().definition);
    let names = names.flat_map(|it| [it.name.as_str(), outermost(it)]).unique().collect_vec();
    if names.is_empty() {
        return Ok(Vec::new());
    }
    // Tests, data and images are most of many a repository, and offer nothing.
    let may_offer = |(path, role): &(&str, Role)| {
        matches!(role, Role::Source | Role::Docs) || is_entry_module(path) || path.ends_with(".rs")
    };
    let paths = context.code.roles()?.filter(may_offer).map(|(path, _)| path);
    let mentions = context.code.search_in(&paths.collect_vec(), &names)?;

    let mut findings = Vec::new();
    for difference in breaks {
        let symbol @ Symbol { file, definition } = difference.symbol();
        if !is_offered(context, symbol, &mentions)? {
            continue;
        }
        let (name, line) = (definition.full_name(), *definition.lines.start());
        // What code still names has moved, to a base class or behind a re-export.
        // A search shows only a file's first matches, so the changed files are read whole.
        let names_it =
            |(_, diff): &(_, &Diff)| find_word(diff.new.raw(), &definition.name).next().is_some();
        let changed = change.diffs().filter(names_it).map(|(file, _)| file.path.as_str());
        let is_still_named = naming(&mentions, &definition.name)
            .chain(changed)
            .any(|path| is_product(path, Role::of(path)));
        let finding = match difference {
            Difference::Changed { .. } if uses_new_alias(change, definition) => continue,
            Difference::Changed { old, .. } => INCOMPATIBLE
                .finding(
                    format!("`{name}` no longer fits its callers"),
                    format!("{}.", redeclared(old, definition)),
                )
                .at(&file.path, line),
            _ if is_still_named => continue,
            _ => INCOMPATIBLE
                .finding(format!("Public `{name}` is removed"), "It was not marked as deprecated.")
                .at_removed(&file.path, line),
        };
        findings.push(
            finding
                .because("Code outside the project that uses it will break on upgrading.")
                .fixed_by(
                    "Keep the old form beside the new, or announce the breaking change in the \
                 description or the changelog.",
                ),
        );
    }
    Ok(findings)
}

fn is_break(difference: &Difference, interface: &[Difference]) -> bool {
    match difference {
        Difference::Added(_) => false,
        Difference::Changed { old, new } => {
            signature::breaks_callers(old, &new.definition, new.file.extension())
        }
        Difference::Removed(Symbol { file, definition }) => {
            let is_its_owner = |other: &Difference| matches!(other, Difference::Removed(it) if Some(&it.definition.name) == definition.owner.as_ref());
            !interface.iter().any(is_its_owner)
                && !file.diff().is_some_and(|diff| is_deprecated(&diff.old, definition))
        }
    }
}

/// Another name for a type changes the signature's text, and none of its callers.
fn uses_new_alias(change: &Change, definition: &Definition) -> bool {
    static ALIAS: LazyLock<Regex> = pattern!(r"(?-u)^type (\w+) (=|func\()");
    let added = change.diffs().flat_map(|(_, diff)| diff.added());
    let mut aliases = added.filter_map(|(_, line)| Some(ALIAS.captures(line)?.get(1)?.as_str()));
    aliases.any(|alias| find_word(&definition.signature, alias).next().is_some())
}

fn is_deprecated(text: &Text, definition: &Definition) -> bool {
    let lines = definition.lines.start().saturating_sub(PREAMBLE_LINES)..=*definition.lines.end();
    let mut lines = lines.filter_map(|number| text.line(number)).map(str::to_lowercase);
    lines.any(|line| line.contains("deprecat") || line.contains("[obsolete"))
}

fn is_announced(change: &Change, difference: &Difference) -> bool {
    static BREAKING: LazyLock<Regex> =
        pattern!(r"(?i-u)\A\w+(\([ -~]*\))?!:|(^|[\s*(\[])breaking\b|\bincompatib|\bbc[ -]break");
    static TAKING_AWAY: LazyLock<Regex> = pattern!(r"(?i-u)\b(remov|renam|drop|delet|revert)");
    let purpose = &change.purpose;
    let definition = &difference.symbol().definition;
    let names_it = |line: &str| find_word(line, &definition.name).next().is_some();
    // A template's unticked box claims nothing.
    let said = purpose.description.lines().filter(|line| !line.contains("[ ]"));
    let mut said = said.chain([purpose.title.as_str()]);
    let mut logged = change.diffs_of(Role::Changelog).flat_map(|(_, diff)| diff.added());
    said.any(|line| BREAKING.is_match(line) || (names_it(line) && TAKING_AWAY.is_match(line)))
        || logged.any(|(_, line)| names_it(line) || BREAKING.is_match(line))
        || purpose.title.starts_with("Revert ")
}

/// Whether it is there for others to use. Most languages mark as public all that crosses a file,
/// so it must also be documented, or stand in a library's entry module.
fn is_offered(context: &Context, symbol: &Symbol, mentions: &[Match]) -> Result<bool, git::Error> {
    let (path, name) = (&symbol.file.path, outermost(&symbol.definition));
    if symbol.file.extension() == "go" {
        return Ok(true);
    }
    let exports_it =
        |it: &Match| it.text.contains("pub use ") && find_word(&it.text, name).next().is_some();
    if is_hidden_by_its_crate(context, path, name, mentions.iter().any(exports_it))? {
        return Ok(false);
    }
    let exported_before = |(file, diff): (&FileChange, &Diff)| {
        is_entry_module(&file.path) && find_word(diff.old.raw(), name).next().is_some()
    };
    // In prose, a plain word such as `run` is seldom the function.
    let is_documented = |it: &Match| {
        let is_code = |at: usize| {
            it.text[..at].ends_with(['`', '.', ':']) || it.text[at + name.len()..].starts_with('(')
        };
        is_page(&it.path) && find_word(&it.text, name).any(is_code)
    };
    Ok(naming(mentions, name).any(is_entry_module)
        || mentions.iter().any(is_documented)
        || context.change.diffs().any(exported_before)
        || is_in_public_module(context, path)?)
}

fn is_entry_module(path: &str) -> bool {
    ["lib.rs", "__init__.py", "index.js", "index.ts", "index.d.ts"].contains(&file_name(path))
}

/// Whether a Rust library declares the file, directly under its root, as `pub mod`.
fn is_in_public_module(context: &Context, path: &str) -> Result<bool, git::Error> {
    let module = path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs"));
    let Some((folder, module)) = module.and_then(|it| it.rsplit_once('/')) else {
        return Ok(false);
    };
    let root = context.code.read(&format!("{folder}/lib.rs"))?;
    Ok(root.is_some_and(|root| root.raw().contains(&format!("pub mod {module};"))))
}

/// Whether a Rust library says that it promises nothing, or keeps the file's module private and
/// does not export `name`.
fn is_hidden_by_its_crate(
    context: &Context,
    path: &str,
    name: &str,
    is_exported_elsewhere: bool,
) -> Result<bool, git::Error> {
    static EXPORT: LazyLock<Regex> = pattern!(r"(?m)^[ \t]*pub (use|mod|type) [^;]*");
    let Some((package, file)) = path.split_once("src/").filter(|_| path.ends_with(".rs")) else {
        return Ok(false);
    };
    let root_path = format!("{package}src/lib.rs");
    let Some(root) = context.code.read(&root_path)? else { return Ok(false) };
    // What the change takes out of the root was exported until now.
    let root =
        context.change.file(&root_path).and_then(FileChange::diff).map_or(&*root, |it| &it.old);
    let module = file.split(['/', '.']).next().unwrap_or_default();
    let is_private = root.lines().any(|(_, line)| line == format!("mod {module};"));
    let mut exports = EXPORT.find_iter(root.raw()).map(|it| it.as_str());
    let may_export_it = |export: &str| {
        export.contains('*')
            || export.ends_with("prelude")
            || find_word(export, name).next().is_some()
    };
    Ok(root.raw().contains("#![doc(hidden)]")
        || (is_private && !is_exported_elsewhere && !exports.any(may_export_it)))
}

fn outermost(definition: &Definition) -> &str {
    definition.owner.as_ref().unwrap_or(&definition.name)
}

/// The paths of the lines that have `name` as a word.
fn naming<'a>(mentions: &'a [Match], name: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = mentions.iter().filter(move |it| find_word(&it.text, name).next().is_some());
    lines.map(|it| it.path.as_str())
}

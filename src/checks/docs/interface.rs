//! Finds and describes the changes to the public interface.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::checks::Context;
use crate::checks::text::{FEW, short_list};
use crate::repo::change::{Diff, FileChange};
use crate::repo::code::{Definition, Difference, Symbol, find_word};

/// The differences that code outside the project can see.
pub fn public_interface<'a>(context: &Context<'a>) -> Vec<Difference<'a>> {
    let is_internal = |file: &FileChange| {
        let is_hidden = |part: &str| {
            matches!(part, "internal" | "private" | "bin" | "main.rs" | "build.rs")
                || (part.starts_with('_') && part != "__init__.py")
        };
        let is_program = |diff: &Diff| {
            diff.new.lines().chain(diff.old.lines()).any(|(_, line)| line == "package main")
        };
        file.path.split('/').any(is_hidden) || file.diff().is_some_and(is_program)
    };
    let by_file =
        context.code.interface().into_iter().chunk_by(|it| it.symbol().file.path.as_str());
    let is_visible = |path| !context.change.file(path).is_some_and(is_internal);
    by_file.into_iter().filter(|(path, _)| is_visible(path)).flat_map(|(_, it)| it).collect()
}

/// A line for each kind of difference. A type that comes or goes stands for its members.
pub fn described(differences: &[Difference]) -> Vec<String> {
    const MAX_SPELT_OUT: usize = 3;
    let (mut removed, mut changed, mut added) = (Vec::new(), Vec::new(), Vec::new());
    for difference in differences {
        match difference {
            Difference::Removed(symbol) => removed.push(symbol),
            Difference::Changed { old, new } => changed.push((old, new)),
            Difference::Added(symbol) => added.push(symbol),
        }
    }
    let list = |heading: &str, symbols: &[&Symbol]| {
        let all: BTreeSet<_> = symbols.iter().map(|it| &it.definition.name).collect();
        let definitions = symbols.iter().map(|it| &it.definition);
        let outermost =
            definitions.filter(|it| it.owner.as_ref().is_none_or(|it| !all.contains(it)));
        let names = outermost.map(|it| format!("`{}`", it.full_name())).unique().collect_vec();
        (!names.is_empty()).then(|| format!("{heading}: {}", short_list(&names, FEW)))
    };
    let signatures = if changed.len() > MAX_SPELT_OUT {
        Vec::from_iter(list("Signature changed", &changed.iter().map(|it| it.1).collect_vec()))
    } else {
        changed.iter().map(|(old, new)| redeclared(old, &new.definition)).unique().collect()
    };
    list("Removed", &removed).into_iter().chain(signatures).chain(list("Added", &added)).collect()
}

/// Both signatures from the name on, if they differ there and are short.
pub fn redeclared(old: &Definition, new: &Definition) -> String {
    const MAX_BYTES: usize = 120;
    let [before, after] = [old, new].map(|Definition { name, signature, .. }| {
        let tail = &signature[find_word(signature, name).next().map_or(0, |at| at + name.len())..];
        tail.replace("( ", "(").replace(", )", ")").replace(" )", ")").trim().to_owned()
    });
    let fits = |it: &str| (1..=MAX_BYTES).contains(&it.len()) && !it.contains('`');
    match before != after && fits(&before) && fits(&after) {
        true => format!("Signature changed: `{}` from `{before}` to `{after}`", new.full_name()),
        false => format!("Signature changed: `{}`", new.full_name()),
    }
}

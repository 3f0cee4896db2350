//! The public definitions that a change adds, removes or redeclares.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Code, Definition};
use crate::repo::change::{FileChange, Role, Side};
use crate::support::pool;

/// Each holds a whole syntax tree.
const MAX_PARSERS: usize = 4;

#[derive(Clone, Debug)]
pub struct Symbol<'a> {
    pub file: &'a FileChange,
    pub definition: Definition,
}

#[derive(Clone, Debug)]
pub enum Difference<'a> {
    Added(Symbol<'a>),
    Removed(Symbol<'a>),
    /// A function with another signature than before.
    Changed {
        old: Definition,
        new: Symbol<'a>,
    },
}

impl<'a> Difference<'a> {
    /// As it is now, or as it last was.
    pub fn symbol(&self) -> &Symbol<'a> {
        let (Self::Added(symbol) | Self::Removed(symbol) | Self::Changed { new: symbol, .. }) =
            self;
        symbol
    }
}

/// Whether a file is code that the project ships, and no example, script, mock or benchmark.
pub fn is_product(path: &str, role: Role) -> bool {
    const NON_PRODUCT_FOLDERS: &str = "example examples _examples demo demos script scripts mock mocks fake \
        fakes bench benches benchmark benchmarks doc docs fuzz testutil testutils xtask";
    let is_non_product =
        |word: &str| NON_PRODUCT_FOLDERS.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    let mut parts = path.rsplit('/');
    let name = parts.next().unwrap_or_default();
    role == Role::Source
        && !name.split(['_', '.', '-']).any(|word| matches!(word, "mock" | "mocks" | "example"))
        // A Java package such as `com/example` says nothing of its purpose.
        && !path.split("/com/").next().unwrap_or(path).split('/').any(is_non_product)
        && !parts.any(|folder| folder.starts_with('.'))
}

impl<'a> Code<'a> {
    /// The differences in the product's code, by path and line. What only moved is left out.
    pub fn interface(&self) -> Vec<Difference<'a>> {
        let mut by_name = BTreeMap::<String, [Vec<Symbol>; 2]>::new();
        let files = self.change.diffs().map(|(file, _)| file);
        let files = files.filter(|file| is_product(&file.path, file.role)).collect_vec();
        // Parsing is most of what the checks cost.
        let outlines = pool::each(pool::cores(MAX_PARSERS), &files, |file| {
            [Side::Old, Side::New].map(|side| self.outline(&file.path, side))
        });
        for (file, outlines) in files.into_iter().zip(outlines) {
            let [Some(old), Some(new)] = outlines else { continue };
            // What a syntax error hides on one side would pass for added or removed.
            if old.is_complete != new.is_complete {
                continue;
            }
            for (side, outline) in [old, new].iter().enumerate() {
                let public = outline.definitions.iter().filter(|it| it.is_public);
                for definition in public.filter(|it| !it.is_test && !it.is_extension).cloned() {
                    let sides = by_name.entry(definition.full_name()).or_default();
                    sides[side].push(Symbol { file, definition });
                }
            }
        }
        let place = |it: &Difference<'a>| {
            let Symbol { file, definition } = it.symbol();
            (file.path.as_str(), *definition.lines.start())
        };
        let differences = by_name.into_values().flat_map(compare);
        differences.filter(|it| self.is_confirmed_by_diff(it)).sorted_by_key(place).collect()
    }

    /// Around syntax errors, such as C's macros cause, an edit can hide a definition that it did
    /// not touch. So there one comes or goes only with the line that names it.
    fn is_confirmed_by_diff(&self, difference: &Difference) -> bool {
        let Symbol { file, definition } = difference.symbol();
        let mut edits = file.diff().into_iter().flat_map(|diff| &diff.edits);
        self.outline(&file.path, Side::New).is_some_and(|outline| outline.is_complete)
            || match difference {
                Difference::Added(_) => edits.any(|it| it.new.contains(&definition.named_on)),
                Difference::Removed(_) => edits.any(|it| it.old.contains(&definition.named_on)),
                Difference::Changed { .. } => true,
            }
    }
}

/// Pairs the old and new symbols of one name, the most similar first.
fn compare([mut old, mut new]: [Vec<Symbol>; 2]) -> Vec<Difference> {
    type Similarity = fn(&Symbol, &Symbol) -> bool;
    let same_file: Similarity = |a, b| a.file.path == b.file.path;
    let same_signature: Similarity =
        |a, b| normalized_signature(&a.definition) == normalized_signature(&b.definition);
    let files = |symbols: &[Symbol]| symbols.iter().map(|it| it.file.path.clone()).collect_vec();
    let (old_files, new_files) = (files(&old), files(&new));
    let mut differences = Vec::new();
    for similarities in [&[same_file, same_signature][..], &[same_file], &[same_signature]] {
        old.retain(|old| {
            let counterpart =
                new.iter().position(|new| similarities.iter().all(|like| like(old, new)));
            let Some(new) = counterpart.map(|index| new.remove(index)) else { return true };
            if new.definition.is_function && !same_signature(old, &new) {
                differences.push(Difference::Changed { old: old.definition.clone(), new });
            }
            false
        });
    }
    // An overload that comes or goes leaves its name in place.
    old.retain(|it| !new_files.contains(&it.file.path));
    new.retain(|it| !old_files.contains(&it.file.path));
    differences.extend(old.into_iter().map(Difference::Removed));
    differences.extend(new.into_iter().map(Difference::Added));
    differences
}

/// A signature without what a formatter decides, and without a Go receiver's name.
fn normalized_signature(definition: &Definition) -> String {
    let signature = definition.signature.as_str();
    let method = signature.strip_prefix("func (").and_then(|rest| rest.split_once(')'));
    method.map_or(signature, |(_, rest)| rest).replace([' ', ',', '"', '\''], "")
}

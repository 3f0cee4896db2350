//! Finds the names whose definition a push took away. The new diff holds no trace of a definition
//! that the change had added, so only its users can show the loss.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use crate::checks::words_of;
use crate::engine::batch::FileDiff;
use crate::repo::code::Code;

pub struct Names {
    defined: BTreeSet<String>,
    /// How often each word stands in the masked lines.
    mentions: HashMap<String, usize>,
}

impl Names {
    pub fn of(file_diffs: &[FileDiff], code: &Code) -> Self {
        let defined = file_diffs.iter().flat_map(|file_diff| file_diff.defined_names(code));
        let mentions = file_diffs.iter().flat_map(words).counts().into_iter();
        Self {
            defined: defined.collect(),
            mentions: mentions.map(|(word, count)| (word.to_owned(), count)).collect(),
        }
    }

    /// Those that are defined, and used too.
    pub fn shared(mut self) -> BTreeSet<String> {
        self.defined.retain(|name| self.mentions.get(name).is_some_and(|&count| count > 1));
        self.defined
    }

    /// Those of `earlier` that are still used, and no longer defined.
    pub fn lost(&self, earlier: &BTreeSet<String>) -> BTreeSet<String> {
        let undefined = earlier.difference(&self.defined);
        undefined.filter(|name| self.mentions.contains_key(*name)).cloned().collect()
    }
}

pub fn uses_any(file_diff: &FileDiff, names: &BTreeSet<String>) -> bool {
    !names.is_empty() && words(file_diff).any(|word| names.contains(word))
}

fn words<'p>(file_diff: &'p FileDiff) -> impl Iterator<Item = &'p str> {
    let lines = file_diff.lines.iter().map(|it| it.as_str()).filter(|line| !line.starts_with('-'));
    lines.flat_map(words_of).filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}

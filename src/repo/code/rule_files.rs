//! The rules that a project has written for coding assistants, and the changed files under each.

mod front_matter;
mod imports;
mod reach;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
pub use reach::{Reach, is_rule_file};

use crate::repo::change::{Change, Text, folder_of};
use crate::repo::git;

/// As far as the assistants themselves follow imports.
const MAX_IMPORT_DEPTH: usize = 5;
/// Of the files that imports bring, in all.
const MAX_IMPORTS: usize = 200;

#[derive(Clone, Debug)]
pub struct RuleFile {
    pub path: String,
    /// Without its front matter.
    pub text: Text,
    /// An imported file has the reach of the one that imports it.
    pub reach: Reach,
    /// The changed files that it governs, sorted. Never empty.
    pub applies_to: Vec<String>,
}

impl RuleFile {
    /// Those of `Change::policy` that govern a changed file: from the root down, then what they
    /// import, and last those that hold only for some subject. What `is_withheld` picks is not read.
    pub fn all_for(
        change: &Change,
        is_withheld: impl Fn(&str) -> bool,
    ) -> Result<Vec<Self>, git::Error> {
        let present: BTreeSet<_> = change.policy.paths()?.into_iter().collect();
        let changed = || change.files.iter().map(|file| file.path.as_str());
        let read = |paths: &[&str]| -> Result<Vec<Text>, git::Error> {
            let texts = Text::read_all(&change.policy, paths)?;
            Ok(texts.into_iter().map(Option::unwrap_or_default).collect())
        };

        let locations =
            present.iter().filter_map(|path| Some((reach::RuleLocation::of(path)?, path.as_str())));
        let (locations, paths): (Vec<_>, Vec<_>) = locations
            .filter(|(location, path)| {
                !is_withheld(path) && changed().any(|it| location.contains(it))
            })
            .sorted_by_key(|(location, _)| location.folder.len())
            .unzip();
        let scoped = |(location, path, text): (reach::RuleLocation, &str, Text)| {
            let (fields, body) = front_matter::split(text.raw());
            let reach = location.reach(&fields)?;
            let applies_to = reach.matching(changed());
            let file =
                Self { path: path.to_owned(), text: Text::new(body).at(path), reach, applies_to };
            (!file.applies_to.is_empty()).then_some(file)
        };
        let texts = read(&paths)?;
        let mut files = itertools::izip!(locations, paths, texts).filter_map(scoped).collect_vec();

        let mut seen: HashSet<_> =
            files.iter().map(|it| (it.path.clone(), it.reach.clone())).collect();
        let (mut followed, most) = (0, files.len() + MAX_IMPORTS);
        for _ in 0..MAX_IMPORT_DEPTH {
            let named = files.iter().skip(followed).flat_map(|file| {
                let folders = [folder_of(&file.path), &file.reach.folder];
                imports::of(file.text.raw(), folders, &present)
                    .into_iter()
                    .map(move |path| (path, file))
            });
            let (paths, importers): (Vec<_>, Vec<_>) = named
                .filter(|(path, _)| !is_withheld(path))
                .filter(|(path, by)| seen.insert(((*path).to_owned(), by.reach.clone())))
                .take(most.saturating_sub(files.len()))
                .unzip();
            if paths.is_empty() {
                break;
            }
            let texts = read(&paths)?;
            let imported = itertools::izip!(paths, importers, texts).map(|(path, by, text)| Self {
                path: path.to_owned(),
                text: Text::new(front_matter::split(text.raw()).1).at(path),
                reach: by.reach.clone(),
                applies_to: by.applies_to.clone(),
            });
            let imported = imported.collect_vec();
            followed = files.len();
            files.extend(imported);
        }
        files.retain(|file| !file.text.raw().trim().is_empty());
        files.sort_by_key(|file| file.reach.is_for_a_subject);
        Ok(files)
    }

    pub fn governs(&self, path: &str) -> bool {
        self.applies_to.binary_search_by(|it| it.as_str().cmp(path)).is_ok()
    }
}

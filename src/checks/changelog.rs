//! Whether a change lacks the changelog entry that the project usually writes.

#[cfg(test)]
pub mod tests;

use std::cmp::Reverse;

use itertools::Itertools;

use super::docs::public_interface;
use super::logic_changes::{added_logic, tests_removed_and_added};
use super::project_habits::{self, Habit, MIN_SAMPLE, is_bot};
use super::title_intent::Intent;
use super::{Check, Checked, Context, NotRun};
use crate::finding::{Class, Kind, Rule};
use crate::repo::change::{Change, FileChange, Role, Status, file_name, folder_of};
use crate::repo::code::{Difference, is_product};
use crate::repo::git;

pub static CHECK: Check = Check { rules: &[&MISSING], run: check };

static MISSING: Rule = Rule::check(
    "missing-changelog-entry",
    Class::Optional,
    "There is no changelog entry, though most changes of this kind add one.",
)
.of_kind(Kind::Policy);

const RECENT_COMMITS: usize = 60;

/// The changelog, and the change's part in it.
pub struct ChangelogChange<'a> {
    pub changelog: String,
    pub entries: Vec<&'a FileChange>,
    source: Vec<&'a FileChange>,
}

fn check(context: &Context) -> Result<Checked, NotRun> {
    let situation = ChangelogChange::of(context)?;
    let Some(Habit { sampled, kept }) = situation.broken_habit(context)? else {
        return Ok(Checked::default());
    };
    let body =
        format!("Of the last {sampled} comparable changes to the source, {kept} came with one.");
    // Where entries are files of their own, a tool writes the changelog from them.
    let is_fragment = |path: &&str| Role::of(file_name(path)) != Role::Changelog;
    let entry = match context.code.paths_of(Role::Changelog)?.find(is_fragment) {
        Some(fragment) => format!("a file to `{}/`", folder_of(fragment)),
        None => format!("an entry like those in `{}`", situation.changelog),
    };
    let fix = format!("If users will notice this change, add {entry}.");
    Ok(vec![MISSING.finding("The change has no changelog entry", body).fixed_by(fix)].into())
}

impl<'a> ChangelogChange<'a> {
    pub fn of(context: &Context<'a>) -> Result<Self, NotRun> {
        let Change { commits, files, .. } = context.change;
        let written = commits.iter().filter(|commit| commit.parents.len() < 2);
        if written.map(|commit| is_bot(&commit.author)).all_equal_value() == Ok(true) {
            return Err(NotRun::Skip("a bot wrote the change"));
        }
        let source = files.iter().filter(|file| is_product(&file.path, file.role)).collect_vec();
        let Some(first) = source.first() else {
            return Err(NotRun::Skip("no product code changed"));
        };
        // In a repository of several packages, the one nearest above the source; else the topmost.
        let nearness = |path: &&str| {
            let folder = path.trim_end_matches(|it| it != '/');
            let depth = folder.matches('/').count();
            (Reverse(first.path.starts_with(folder).then_some(depth)), depth)
        };
        let changelogs = context.code.paths_of(Role::Changelog)?;
        let changelog =
            changelogs.min_by_key(nearness).ok_or(NotRun::Skip("there is no changelog"))?;
        let entries =
            files.iter().filter(|it| it.role == Role::Changelog && it.status != Status::Deleted);
        Ok(Self { changelog: changelog.to_owned(), entries: entries.collect(), source })
    }

    /// The habit of adding an entry, if the project has it and this change departs from it.
    pub fn broken_habit(&self, context: &Context) -> Result<Option<Habit>, git::Error> {
        if !self.entries.is_empty() || !self.is_noticeable(context) {
            return Ok(None);
        }
        Ok(Some(habit_before(context)?).filter(|habit| habit.is_usual()))
    }

    /// Whether the change shows that it alters behaviour. Of any other, a model is the judge.
    fn is_noticeable(&self, context: &Context) -> bool {
        let alters_logic = |file: &&FileChange| {
            file.diff().is_some_and(|diff| diff.added().next().is_none())
                || !added_logic(context, &file.path).is_empty()
        };
        let tests = context.change.diffs().filter(|(file, _)| file.role.is_code());
        let tests = tests.map(|(_, diff)| tests_removed_and_added(diff));
        let (removed, added) = tests.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        let comes_or_goes = |it: &Difference| !matches!(it, Difference::Changed { .. });
        let says_so = match Intent::of(&context.change.purpose.title) {
            Intent::Maintenance => return false,
            Intent::Fix | Intent::Feature => true,
            Intent::Other => false,
        };
        self.source.iter().any(alters_logic)
            && (says_so || added > removed || public_interface(context).iter().any(comes_or_goes))
    }
}

/// Judged by changes with the same intent, or by all where those are too few.
pub fn habit_before(context: &Context) -> Result<Habit, git::Error> {
    let precedents = project_habits::precedents(context.code, RECENT_COMMITS)?;
    let intent = Intent::of(&context.change.purpose.title);
    let alike = Habit::of(precedents.iter().filter(|it| it.intent == intent), Role::Changelog);
    Ok(if alike.sampled >= 2 * MIN_SAMPLE {
        alike
    } else {
        Habit::of(&precedents, Role::Changelog)
    })
}

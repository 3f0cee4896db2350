//! What the recent past of the touched code says about a change.

mod recent;
#[cfg(test)]
mod tests;

use self::recent::{PastCommit, RecentCommits};
use itertools::Itertools;

use super::{Assignment, Lead, Lens};
use crate::checks::history::CHECK;
use crate::checks::{Context, NotRun, any_word_in, short_code_list, words_of};
use crate::finding::{Class, Rule};
use crate::model::Tier;
use crate::repo::change::{FileChange, Role};
use crate::report::{LensProperties, LensSection};
use crate::support::pool;
use crate::support::redact::Redacted;

pub static LENS: Lens = Lens {
    id: "history",
    title: "History",
    rules: &[
        &Rule::model(
            "unsettled-code",
            Class::Optional,
            "The change adds to a run of patches or reversals that points to one unsolved cause.",
        ),
        &Rule::model(
            "undoes-recent-fix",
            Class::Must,
            "The change removes or weakens what a recent fix put in.",
        ),
        &Rule::model(
            "repeats-reverted-change",
            Class::Must,
            "The change brings back what was reverted.",
        ),
        &Rule::model(
            "companion-not-changed",
            Class::Optional,
            "A file that has to be kept in step with this one was left behind.",
        ),
        &Rule::design(
            "stack-consistency",
            Class::Must,
            "The change departs from what the earlier changes of its stack established.",
        ),
    ],
    check: Some(&CHECK),
    assign,
    brief: include_str!("history.md"),
    is_investigated: true,
    tier: Tier::Fast,
    properties: LensProperties {
        is_slow_to_prepare: true,
        section: Some(LensSection::History),
        ..LensProperties::NONE
    },
};

/// How many recent commits make a file one that churns.
const MIN_COMMITS_FOR_CHURN: usize = 10;
/// A companion came along in four of five commits, out of at least this many.
const MIN_COMMITS_TOGETHER: usize = 5;
/// A commit with more files says little about any one of them.
const MAX_FILES_IN_COMMIT: usize = 25;
const MAX_BLAMED_FILES: usize = 20;
const MAX_BLAMES_AT_ONCE: usize = 4;
const MAX_STACK_COMMITS: usize = 30;

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let change = context.change;
    let (Some(git), Some(base)) = (&change.git, &change.base) else {
        return Err(NotRun::Skip("there is no history to read"));
    };
    let stacked = change.stack.as_ref().map_or(&[][..], |stack| &stack.commits);
    let recent =
        RecentCommits::read(git, base, stacked).map_err(|error| match git.is_partial() {
            true => NotRun::Unavailable("this partial clone lacks the files of earlier commits"),
            false => error.into(),
        })?;
    let has_behaviour = |file: &FileChange| {
        matches!(file.role, Role::Source | Role::Test | Role::Config | Role::Ci)
    };

    let mut blames = 0..MAX_BLAMED_FILES;
    let files =
        change.diffs().filter(|(file, _)| has_behaviour(file)).filter_map(|(file, diff)| {
            let old_path = file.old_path()?;
            let commits: Vec<_> = recent
                .touching(old_path)
                .filter(|it| it.paths.len() <= MAX_FILES_IN_COMMIT)
                .collect();
            let mut fixes: Vec<_> =
                commits.iter().copied().filter(|commit| is_fix(commit)).collect();
            if !fixes.is_empty() && blames.next().is_none() {
                fixes.clear();
            }
            Some((file, diff, old_path, commits, fixes))
        });
    let files = files.collect_vec();
    let rewritten =
        pool::each(pool::cores(MAX_BLAMES_AT_ONCE), &files, |(_, diff, path, _, fixes)| {
            recent.rewritten(path, diff, fixes)
        });

    let mut leads = Vec::new();
    for ((file, _, old_path, commits, _), rewritten) in files.into_iter().zip(rewritten) {
        let mut notes = Vec::from_iter(rewritten.into_iter().map(|(fix, lines)| {
            format!("rewrites old lines {lines}, last changed by {}", subjects([fix]))
        }));
        notes.extend(reverts(&commits));
        notes.extend(churn(&commits).filter(|_| file.role == Role::Source));
        notes.extend(missing_companions(context, old_path, &commits)?);
        let path = &file.path;
        leads.extend(notes.iter().map(|note| Lead::about(path, format!("`{path}` {note}."))));
    }

    let notable: Vec<_> = leads.iter().filter_map(|lead| lead.path.clone()).collect();
    if !stacked.is_empty() {
        let commits = PastCommit::of(git, stacked.iter().take(MAX_STACK_COMMITS).rev())?;
        let commits = commits
            .iter()
            .map(|it| format!("- {}: {}", subjects([it]), short_code_list(&it.paths, 6)));
        let list = commits.format("\n");
        leads.push(Lead::general(format!("The change is stacked on these, oldest first:\n{list}")));
    }
    let wanted = |file: &FileChange| {
        notable.contains(&file.path) || (!stacked.is_empty() && has_behaviour(file))
    };
    context.assign_files(wanted, leads, "nothing in the recent history of these files is notable")
}

/// Whether the subject speaks of mending behaviour, and not of tidying.
fn is_fix(commit: &PastCommit) -> bool {
    let says = |known| any_word_in(words_of(&commit.subject), known);
    says(&["fix", "fixes", "fixed", "bug", "bugfix", "hotfix", "regression", "crash", "cve"])
        && !says(&[
            "typo",
            "typos",
            "lint",
            "linter",
            "linters",
            "clippy",
            "mypy",
            "formatting",
            "docs",
        ])
}

fn reverts(commits: &[&PastCommit]) -> Option<String> {
    let is_revert = |commit: &&PastCommit| {
        any_word_in(words_of(&commit.subject).take(2), &["revert", "reverts", "reverted"])
    };
    let reverts = subjects(commits.iter().copied().filter(is_revert).take(3));
    (!reverts.is_empty()).then(|| format!("lately had a change taken back: {reverts}"))
}

fn churn(commits: &[&PastCommit]) -> Option<String> {
    let latest = subjects(commits.iter().copied().take(6));
    (commits.len() >= MIN_COMMITS_FOR_CHURN)
        .then(|| format!("has {} recent commits, last {latest}", commits.len()))
}

fn missing_companions(
    context: &Context,
    path: &str,
    commits: &[&PastCommit],
) -> Result<Option<String>, NotRun> {
    let together = commits.iter().flat_map(|commit| &commit.paths).counts();
    let is_missed = |(other, times): &(&String, usize)| {
        *times >= MIN_COMMITS_TOGETHER
            && times * 5 >= commits.len() * 4
            && *other != path
            && context.change.file(other).is_none()
            && !matches!(Role::of(other), Role::Changelog | Role::Lockfile)
    };
    let mut missed = together.into_iter().filter(is_missed).map(|(other, _)| other).collect_vec();
    if !missed.is_empty() {
        let present = context.code.paths()?;
        missed.retain(|other| present.binary_search(other).is_ok() && context.gate().admits(other));
        missed.sort();
    }
    Ok((!missed.is_empty())
        .then(|| format!("usually changes with {}, but not this time", short_code_list(missed, 3))))
}

fn subjects<'s>(commits: impl IntoIterator<Item = &'s PastCommit>) -> String {
    commits
        .into_iter()
        .map(|commit| format!("“{:.120}”", Redacted::from(&*commit.subject)))
        .join(", ")
}

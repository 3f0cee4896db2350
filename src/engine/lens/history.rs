//! What the recent past of the touched code says about a change.

mod past;
#[cfg(test)]
mod tests;

use self::past::{Past, Step};
use itertools::Itertools;

use super::{Assignment, Lead, Lens};
use crate::checks::stack::CHECK;
use crate::checks::{Context, NotRun, any_among, some_of, words_of};
use crate::finding::{Class, Rule, lens_id};
use crate::model::Tier;
use crate::repo::change::{FileChange, Role};
use crate::support::pool;
use crate::support::redact::Redacted;

pub static LENS: Lens = Lens {
    id: lens_id::HISTORY,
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
};

/// How many recent commits make a file one that churns.
const CHURN: usize = 10;
/// A companion came along in four of five commits, out of at least this many.
const HABIT: usize = 5;
/// A commit with more files is a sweep, which says little about any one of them.
const SWEEP: usize = 25;
const MAX_BLAMED_FILES: usize = 20;
const MAX_BLAMES_AT_ONCE: usize = 4;
const MAX_STACK_COMMITS: usize = 30;

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let change = context.change;
    let (Some(git), Some(base)) = (&change.git, &change.base) else {
        return Err(NotRun::Skip("there is no history to read"));
    };
    let stacked = change.stack.as_ref().map_or(&[][..], |stack| &stack.commits);
    let past = Past::read(git, base, stacked).map_err(|error| match git.is_partial() {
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
            let steps: Vec<_> =
                past.touching(old_path).filter(|s| s.paths.len() <= SWEEP).collect();
            let mut fixes: Vec<_> = steps.iter().copied().filter(|step| is_fix(step)).collect();
            if !fixes.is_empty() && blames.next().is_none() {
                fixes.clear();
            }
            Some((file, diff, old_path, steps, fixes))
        });
    let files = files.collect_vec();
    let rewritten =
        pool::each(pool::cores(MAX_BLAMES_AT_ONCE), &files, |(_, diff, path, _, fixes)| {
            past.rewritten(path, diff, fixes)
        });

    let mut leads = Vec::new();
    for ((file, _, old_path, steps, _), rewritten) in files.into_iter().zip(rewritten) {
        let mut notes = Vec::from_iter(rewritten.into_iter().map(|(fix, lines)| {
            format!("rewrites old lines {lines}, last changed by {}", subjects([fix]))
        }));
        notes.extend(reverts(&steps));
        notes.extend(churn(&steps).filter(|_| file.role == Role::Source));
        notes.extend(missing_companions(context, old_path, &steps)?);
        let path = &file.path;
        leads.extend(notes.iter().map(|note| Lead::about(path, format!("`{path}` {note}."))));
    }

    let notable: Vec<_> = leads.iter().filter_map(|lead| lead.path.clone()).collect();
    if !stacked.is_empty() {
        let steps = Step::of(git, stacked.iter().take(MAX_STACK_COMMITS).rev())?;
        let steps = steps.iter().map(|s| format!("- {}: {}", subjects([s]), some_of(&s.paths, 6)));
        let list = steps.format("\n");
        leads.push(Lead::general(format!("The change is stacked on these, oldest first:\n{list}")));
    }
    let wanted = |file: &FileChange| {
        notable.contains(&file.path) || (!stacked.is_empty() && has_behaviour(file))
    };
    context.assign_files(wanted, leads, "nothing in the recent history of these files is notable")
}

/// Whether the subject speaks of mending behaviour, and not of tidying.
fn is_fix(step: &Step) -> bool {
    let says = |known| any_among(words_of(&step.subject), known);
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

fn reverts(steps: &[&Step]) -> Option<String> {
    let is_revert = |step: &&Step| {
        any_among(words_of(&step.subject).take(2), &["revert", "reverts", "reverted"])
    };
    let reverts = subjects(steps.iter().copied().filter(is_revert).take(3));
    (!reverts.is_empty()).then(|| format!("lately had a change taken back: {reverts}"))
}

fn churn(steps: &[&Step]) -> Option<String> {
    let latest = subjects(steps.iter().copied().take(6));
    (steps.len() >= CHURN).then(|| format!("has {} recent commits, last {latest}", steps.len()))
}

fn missing_companions(
    context: &Context,
    path: &str,
    steps: &[&Step],
) -> Result<Option<String>, NotRun> {
    let together = steps.iter().flat_map(|step| &step.paths).counts();
    let is_missed = |(other, times): &(&String, usize)| {
        *times >= HABIT
            && times * 5 >= steps.len() * 4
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
        .then(|| format!("usually changes with {}, but not this time", some_of(missed, 3))))
}

fn subjects<'s>(steps: impl IntoIterator<Item = &'s Step>) -> String {
    steps.into_iter().map(|step| format!("“{:.120}”", Redacted::from(&*step.subject))).join(", ")
}

//! Whether the change is in the changelog, where the project keeps one up.

use std::cmp::Reverse;

use itertools::Itertools;

use super::intent::Intent;
use super::{Assignment, Checked, Context, Halt, Lens, folder_of};
use crate::ask::{excerpts, quoted};
use crate::change::{Change, FileChange, Role, Status};
use crate::code::is_product;
use crate::finding::{Class, Kind, Rule};
use crate::git;
use crate::model::Tier;

pub static LENS: Lens = Lens {
    id: "changelog",
    title: "Changelog",
    rules: &[
        &MISSING,
        &Rule::accompaniment(
            "unlogged-change",
            Class::Optional,
            "Users will notice a change that the changelog does not mention.",
        ),
        &Rule::accompaniment(
            "wrong-changelog-entry",
            Class::Optional,
            "An entry misstates the change, or stands in the wrong place.",
        ),
    ],
    checks: Some(checks),
    assign,
    brief: include_str!("changelog.md"),
    tier: Tier::Fast,
};

static MISSING: Rule = Rule::check(
    "missing-changelog-entry",
    Class::Optional,
    "There is no changelog entry, though most changes of this kind add one.",
)
.of_kind(Kind::Policy);

const RECENT_COMMITS: usize = 60;
/// Fewer changes than this show no habit.
const MIN_SAMPLE: usize = 3;
const TOP_LINES: usize = 40;

/// The changelog, and the change's part in it.
struct Situation<'a> {
    changelog: String,
    entries: Vec<&'a FileChange>,
    source: Vec<&'a FileChange>,
}

/// How many recent changes like this one there were, and how many of them came with an entry.
#[derive(Clone, Copy, Default)]
struct Habit {
    sampled: usize,
    logged: usize,
}

fn checks(context: &Context) -> Result<Checked, Halt> {
    let situation = Situation::of(context)?;
    let Some(Habit { sampled, logged }) = situation.broken_habit(context)? else {
        return Ok(Checked::default());
    };
    let body =
        format!("Of the last {sampled} comparable changes to the source, {logged} came with one.");
    // Where entries are files of their own, a tool writes the changelog from them.
    let is_fragment = |path: &&String| {
        let name = path.rsplit('/').next().unwrap_or_default();
        Role::of(path) == Role::Changelog && Role::of(name) != Role::Changelog
    };
    let entry = match context.code.paths()?.iter().find(is_fragment) {
        Some(fragment) => format!("a file to `{}/`", folder_of(fragment)),
        None => format!("an entry like those in `{}`", situation.changelog),
    };
    let fix = format!("If users will notice this change, add {entry}.");
    Ok(vec![MISSING.finding("The change has no changelog entry", body).fixed_by(fix)].into())
}

fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, Halt> {
    let situation = Situation::of(context)?;
    if situation.broken_habit(context)?.is_some() {
        return Err(Halt::Skip("the missing entry is already reported"));
    }
    let Situation { changelog, entries, .. } = situation;
    let entry = match entries.is_empty() {
        false => excerpts(entries, 1_500),
        true if Habit::of(context.change)?.is_never() => {
            return Err(Halt::Skip("entries are not written along with changes here"));
        }
        true => "None. Recent history does not show that every change gets one.".to_owned(),
    };
    let text = context.code.read(&changelog)?.unwrap_or_default();
    let top = (1..=TOP_LINES).filter_map(|number| text.redacted_line(number)).join("\n");
    Ok(Assignment::Whole(format!(
        "The top of {changelog}:\n{}\n\nThis change's entry:\n{entry}",
        quoted(&top[..top.floor_char_boundary(4_000)]),
    )))
}

impl<'a> Situation<'a> {
    fn of(context: &Context<'a>) -> Result<Self, Halt> {
        let Change { commits, files, .. } = context.change;
        if !commits.is_empty() && commits.iter().all(|commit| is_bot(&commit.author)) {
            return Err(Halt::Skip("a bot wrote the change"));
        }
        let source = files.iter().filter(|file| is_product(&file.path, file.role)).collect_vec();
        let Some(first) = source.first() else { return Err(Halt::Skip("no product code changed")) };
        // In a repository of several packages, the one nearest above the source; else the topmost.
        let nearness = |path: &&String| {
            let folder = path.trim_end_matches(|it| it != '/');
            let depth = folder.matches('/').count();
            (Reverse(first.path.starts_with(folder).then_some(depth)), depth)
        };
        let changelogs = context.code.paths()?.iter().filter(|it| Role::of(it) == Role::Changelog);
        let changelog =
            changelogs.min_by_key(nearness).ok_or(Halt::Skip("there is no changelog"))?;
        let entries =
            files.iter().filter(|it| it.role == Role::Changelog && it.status != Status::Deleted);
        Ok(Self { changelog: changelog.clone(), entries: entries.collect(), source })
    }

    /// The habit of adding an entry, if the project has it and this change departs from it.
    fn broken_habit(&self, context: &Context) -> Result<Option<Habit>, git::Error> {
        if !self.entries.is_empty() || Intent::of(&context.change.purpose.title) == Intent::Upkeep {
            return Ok(None);
        }
        let alters_code = |file: &&FileChange| {
            file.diff().is_some_and(|diff| diff.added().next().is_none())
                || !context.code.added_code(&file.path).is_empty()
        };
        let habit = Some(Habit::of(context.change)?).filter(|habit| habit.is_usual());
        Ok(habit.filter(|_| self.source.iter().any(alters_code)))
    }
}

impl Habit {
    fn of(change: &Change) -> Result<Self, git::Error> {
        let (Some(git), Some(base)) = (&change.git, &change.base) else {
            return Ok(Self::default());
        };
        let limit = format!("--max-count={RECENT_COMMITS}");
        let walk =
            ["log", "--first-parent", "--diff-merges=first-parent", "--min-parents=1", &limit];
        let show = ["--name-only", "--no-renames", "--no-show-signature", "--no-color", "-z"];
        let rest = ["--format=%x01%an%x00%s", base.as_str(), "--"];
        // A partial clone may lack old trees, and then shows as much of a habit as it can.
        let log = git.call(walk.into_iter().chain(show).chain(rest)).output()?;
        Ok(Self::in_log(&String::from_utf8_lossy(&log.stdout), Intent::of(&change.purpose.title)))
    }

    /// Judged by changes with the same intent, or by all but upkeep where those are too few.
    fn in_log(log: &str, intent: Intent) -> Self {
        let sample = |commit: &str| {
            let mut fields = commit.split('\0');
            let (author, subject) = fields.next_tuple()?;
            let files =
                fields.map(str::trim_start).map(|path| (path, Role::of(path))).collect_vec();
            (!is_bot(author) && files.iter().any(|&(path, role)| is_product(path, role)))
                .then(|| (Intent::of(subject), files.iter().any(|it| it.1 == Role::Changelog)))
        };
        let mut samples = log.split('\x01').filter_map(sample).collect_vec();
        samples.retain(|(kind, _)| *kind != Intent::Upkeep);
        if samples.iter().filter(|(kind, _)| *kind == intent).count() >= 2 * MIN_SAMPLE {
            samples.retain(|(kind, _)| *kind == intent);
        }
        Self { sampled: samples.len(), logged: samples.iter().filter(|it| it.1).count() }
    }

    fn is_usual(self) -> bool {
        self.sampled >= MIN_SAMPLE && 3 * self.logged >= 2 * self.sampled
    }

    /// As where the changelog is written at release time, or by a tool.
    fn is_never(self) -> bool {
        self.sampled >= 3 * MIN_SAMPLE && self.logged == 0
    }
}

fn is_bot(author: &str) -> bool {
    let author = author.to_lowercase();
    ["[bot]", " bot", "-bot", "dependabot", "renovate"].iter().any(|it| author.ends_with(it))
}

#[cfg(test)]
mod tests;

//! Puts a prompt together: a prefix that calls share, then the tasks of its lenses.

use itertools::Itertools;

use super::sitting::{Pass, Seat, Sitting};
use super::{Context, Lens};
use crate::ask::{self, Batch};
use crate::change::{Change, Content, FileChange};
use crate::finding::{Origin, Rule};
use crate::model::Prompt;

const GROUND_RULES: &str = include_str!("ground_rules.md");
const MAX_LISTED_FILES: usize = 300;
const MAX_LISTED_COMMITS: usize = 50;
/// The room for all the diffs, where a lens judges the change as a whole.
const EXCERPT_TOKENS: usize = 6_000;
/// The most that a lens may add about the whole change, until it overflows the window.
const MAX_MATERIAL_BYTES: usize = 128 << 10;

/// Material about the whole change is cut in half `halvings` times.
pub fn for_sitting(context: &Context, sitting: &Sitting, halvings: u32) -> Prompt {
    let mut shared = format!(
        "{GROUND_RULES}
{}",
        ask::language(context.settings)
    );
    shared += &match sitting.judges_the_whole() {
        true => summary(context.change, sitting.batch, EXCERPT_TOKENS >> halvings),
        false => ask::lasting_purpose(context.change),
    };
    if let Some(batch) = sitting.batch {
        shared += &format!("# The change\n\n{}", batch.text());
    }

    let subject = |seat: &Seat| task(context, seat.lens, &notes(seat, sitting.batch, halvings));
    let several = (sitting.seats.len() > 1).then(|| SEVERAL_SUBJECTS.to_owned());
    let subjects = sitting.seats.iter().map(subject);
    let task = several.into_iter().chain(subjects).chain([procedure(sitting.pass).to_owned()]);
    Prompt::new(shared, { task }.join("\n\n")).paid_by(sitting.seats.iter().map(|it| it.lens.id))
}

const SEVERAL_SUBJECTS: &str = "You have several subjects. Go through the change once for each, \
    as if it were your only one: what one brief leaves to others may belong to the next. Report a \
    problem once, under the rule that fits it best.";

fn procedure(pass: Pass) -> &'static str {
    match pass {
        Pass::Quick => {
            "# Look-ups\n\nNone will be served, so leave `lookups` empty and judge by what you see."
        }
        Pass::First => "# Look-ups\n\nThey are served only once.",
        Pass::Second => {
            "# How to read\n\nThis change merits a slow reading. Start from its last edit and work \
             back to the first, and look up how the changed code is used before you judge it. \
             Look-ups are served twice."
        }
    }
}

fn notes(seat: &Seat, batch: Option<&Batch>, halvings: u32) -> String {
    let shown = || batch.into_iter().flat_map(Batch::files);
    let notes = seat.notes(|path| shown().any(|file| file.path == path));
    let own = seat.files_in(batch);
    if seat.is_whole() {
        ask::clipped(&notes, notes.len().min(MAX_MATERIAL_BYTES) >> halvings).into_owned()
    } else if own.len() < shown().count() {
        let paths = own.iter().map(|file| format!("{:?}", file.path)).join(", ");
        format!("Of the files above, yours are: {paths}.\n\n{notes}").trim_end().to_owned()
    } else {
        notes
    }
}

/// The whole change in brief, without the diffs that `batch` shows in full.
fn summary(change: &Change, batch: Option<&Batch>, max_tokens: usize) -> String {
    let Change { purpose, commits, files, .. } = change;
    let mut shared = "`category`, `splits` and `mechanical`: null, empty and false, unless a subject of yours asks for them.\n\n".to_owned();
    shared += &ask::said("Title", &purpose.title);
    shared += &ask::said("Description", &purpose.description);
    if !(purpose.title_is_stated && purpose.description_is_stated) {
        shared += match commits.iter().filter(|commit| commit.parents.len() < 2).count() {
            1 => "(There is no pull request. Text that was not given is the commit's own message.)",
            _ => {
                "(There is no pull request. Text that was not given is pieced together from the branch's name and its commits.)"
            }
        };
        shared += "\n\n";
    }
    if purpose.description_is_stated {
        let subjects = commits.iter().take(MAX_LISTED_COMMITS).map(|commit| &commit.subject);
        shared += &ask::said("Commits", &{ subjects }.join("\n"));
    }
    // A file that the shell has just made for our own output must not change the prompt.
    let files = files.iter().filter(|file| !file.is_new_and_empty()).collect_vec();
    shared += "# The changed files\n\n";
    shared += &files.iter().take(MAX_LISTED_FILES).map(|file| listed(file)).join("\n");
    if files.len() > MAX_LISTED_FILES {
        shared += &format!("\n(and {} more)", files.len() - MAX_LISTED_FILES);
    }
    let is_in_batch = |file: &FileChange| {
        batch.is_some_and(|batch| batch.files().any(|shown| shown.path == file.path))
    };
    // Roles sort with manifests first, so a new dependency is never among what is left out.
    let others = files.into_iter().filter(|file| file.role.is_handwritten() && !is_in_batch(file));
    match ask::excerpts(others.sorted_by_key(|file| file.role), max_tokens) {
        none if none.is_empty() => shared + "\n\n",
        excerpts => format!("{shared}\n\n# Excerpts\n\n{excerpts}\n\n"),
    }
}

fn listed(file: &FileChange) -> String {
    let extent = match &file.content {
        Content::Lines(diff) => format!("+{} -{}", diff.added().count(), diff.removed().count()),
        Content::Unread(reason) => reason.to_string(),
    };
    format!("- {:?} ({}, {}, {extent})", file.path, file.role.name(), ask::status(file))
}

pub fn rule_list(rules: impl Iterator<Item = &'static Rule>) -> String {
    let line = |rule: &Rule| {
        let class = format!("{:?}", rule.class).to_lowercase();
        format!("- `{}` ({class}): {}", rule.id, rule.summary)
    };
    rules.map(line).join("\n")
}

fn task(context: &Context, lens: &Lens, notes: &str) -> String {
    let rules = lens.rules.iter().filter(|r| r.origin == Origin::Model && !r.is_opt_in);
    let (id, brief, rules) = (lens.id, lens.brief.trim(), rule_list(rules.copied()));
    let mut task = format!(
        "# Your subject: {id}\n\n{brief}\n\n## Your rules, each with the strictest class it may have\n\n{rules}"
    );
    if let Some(lessons) = context.lessons(lens) {
        task += &format!("\n\n## Lessons\n\n{lessons}");
    }
    if !notes.is_empty() {
        task += &format!("\n\n## For this change\n\n{notes}");
    }
    task
}

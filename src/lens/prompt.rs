//! Puts a lens's prompt together: a prefix that the lenses share, then the lens's own task.

use itertools::Itertools;

use super::{Context, Lead, Lens};
use crate::ask::{self, Batch};
use crate::change::{Change, Content, FileChange};
use crate::finding::{Origin, Rule};
use crate::model::Prompt;

const GROUND_RULES: &str = include_str!("ground_rules.md");
const MAX_DESCRIPTION_BYTES: usize = 6_000;
const MAX_LISTED_FILES: usize = 300;
const MAX_LISTED_COMMITS: usize = 50;

pub fn for_batch(
    context: &Context,
    lens: &Lens,
    batch: &Batch,
    assigned: &[&FileChange],
    leads: &[Lead],
) -> Prompt {
    let is_here = |path: &String| batch.files().any(|file| file.path == *path);
    let leads = leads.iter().filter(|lead| lead.path.as_ref().is_none_or(is_here));
    let mut notes = leads.map(|lead| lead.text.clone()).unique().collect_vec();
    if assigned.len() < batch.files().count() {
        let paths = assigned.iter().map(|file| format!("{:?}", file.path));
        notes.insert(0, format!("Of the files above, yours are: {}.", { paths }.join(", ")));
    }
    let (purpose, diffs) = (lasting_purpose(context.change), batch.text());
    let shared = format!("{}\n{purpose}# The change\n\n{diffs}", ground_rules(context));
    Prompt { shared: shared.into(), task: task(context, lens, &notes.join("\n\n")).into() }
}

pub fn for_whole(context: &Context, lens: &Lens, material: &str) -> Prompt {
    let Change { purpose, commits, files, .. } = context.change;
    let mut shared = ground_rules(context);
    shared += "\n`category`, `splits` and `mechanical`: null, empty and false, unless your subject asks for them.\n\n";
    shared += &said("Title", &purpose.title);
    shared += &said("Description", &purpose.description);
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
        shared += &said("Commits", &{ subjects }.join("\n"));
    }
    // A file that the shell has just made for our own output must not change the prompt.
    let files = files.iter().filter(|file| !file.is_new_and_empty()).collect_vec();
    shared += "# The changed files\n\n";
    shared += &files.iter().take(MAX_LISTED_FILES).map(|file| listed(file)).join("\n");
    if files.len() > MAX_LISTED_FILES {
        shared += &format!("\n(and {} more)", files.len() - MAX_LISTED_FILES);
    }
    Prompt { shared: shared.into(), task: task(context, lens, material).into() }
}

fn ground_rules(context: &Context) -> String {
    match &context.settings.language {
        Some(language) => format!(
            "{GROUND_RULES}\nWrite all prose in {language}. Keep ids and code as they are.\n"
        ),
        None => GROUND_RULES.to_owned(),
    }
}

/// What the change is for, from words that one more commit does not alter. The inferred
/// description grows with every commit, and would make every batch miss the store.
fn lasting_purpose(change: &Change) -> String {
    let Change { purpose, commits, .. } = change;
    let (first_subject, first_body) = match commits.first() {
        Some(first) => (first.subject.as_str(), first.body.as_str()),
        None => (purpose.title.as_str(), purpose.description.as_str()),
    };
    let title = if purpose.title_is_stated { &purpose.title } else { first_subject };
    let body = if purpose.description_is_stated { &purpose.description } else { first_body };
    said("What the author says of it", format!("{title}\n\n{body}").trim())
}

fn said(heading: &str, text: &str) -> String {
    match text {
        "" => String::new(),
        _ => format!(
            "# {heading}\n\n{}\n\n",
            ask::quoted(&ask::clipped(text, MAX_DESCRIPTION_BYTES))
        ),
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

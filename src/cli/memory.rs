//! `peerage memory`.

use clap::ValueEnum;
use itertools::Itertools;
use serde_json::json;

use super::args::Format;
use super::terminal::Terminal;
use super::{Environment, Error, Exit, output, target};
use crate::checks::memory::{Entry, Folder, FolderError, Kind, Lesson};
use crate::repo::change::Diff;
use crate::repo::git::Git;
use crate::report::render;

#[derive(clap::Args)]
pub struct CollisionFlags {
    /// What to do when another rule has the new one's name [default: ask]
    #[arg(long, value_name = "ACTION")]
    on_collision: Option<OnCollision>,
}

#[derive(Clone, Copy, ValueEnum)]
enum OnCollision {
    Replace,
    Append,
    Skip,
}

#[derive(clap::Args)]
pub struct Flags {
    #[command(subcommand)]
    action: Option<Action>,
    /// Use the repository's .peerage/memory, which the whole team shares
    #[arg(long, global = true)]
    team: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the rules (the default)
    List,
    /// Save a rule for later reviews
    Add {
        /// The rule, such as "Store times in UTC"
        text: String,
        /// The reason for it
        #[arg(long, value_name = "TEXT")]
        why: Option<String>,
        #[command(flatten)]
        collision_flags: CollisionFlags,
    },
    /// Delete a rule
    Forget {
        /// As `peerage memory` shows it
        name: String,
    },
}

pub fn run(flags: &Flags, format: Format, environment: &Environment) -> Result<Exit, Error> {
    let git = Git::open(&environment.directory).ok();
    let work_tree = git.as_ref().and_then(Git::work_tree);
    let own = Folder::own(&target::memory_folder(environment)?);
    let teams = work_tree.map(Folder::teams);
    let no_team =
        || Error::bad_input("--team needs a repository's work tree; name one with -C DIR");
    let folder = if flags.team { teams.as_ref().ok_or_else(no_team)? } else { &own };
    match &flags.action {
        None | Some(Action::List) => {
            let own = (!flags.team).then_some(("own", &own));
            list(own.into_iter().chain(teams.iter().map(|folder| ("team", folder))), format)?;
        }
        Some(Action::Add { text, why, collision_flags }) => {
            let lesson = Lesson::stated(text, why.as_deref()).ok_or_else(|| {
                Error::bad_input("the rule has no words; write one such as \"Store times in UTC\"")
            })?;
            if save(&lesson, folder, collision_flags, Terminal::attached())? {
                output::note(match flags.team {
                    true => "Commit it: pull requests follow the rules on the default branch.",
                    false => {
                        "A model follows it. To silence a check instead, see `peerage rules RULE`."
                    }
                });
            }
        }
        Some(Action::Forget { name }) => {
            let is_named = |entry: &Entry| entry.name == *name || entry.file == *name;
            let entry = folder.read().entries.into_iter().find(is_named).ok_or_else(|| {
                Error::bad_input(format!(
                    "no rule in {} is named `{name}`; `peerage memory` lists the names, and the team's need --team",
                    folder.path().display()
                ))
            })?;
            folder.forget(&entry)?;
            output::note(&format!("Forgot `{}`.", entry.name));
        }
    }
    Ok(Exit::Done)
}

/// Returns whether it was saved.
pub fn save(
    lesson: &Lesson,
    folder: &Folder,
    collision_flags: &CollisionFlags,
    terminal: Option<Terminal>,
) -> Result<bool, Error> {
    let name = &lesson.name;
    let mut action = OnCollision::Replace;
    if let Some(clash) = folder.clash(lesson)? {
        output::note(&format!("Another rule is already named `{name}`:"));
        output::diff(name, &Diff::between(clash.saved, clash.new));
        let asked = |terminal: Terminal| {
            let answer = terminal.choose("What now?", &["replace", "append", "skip"], "skip");
            OnCollision::from_str(answer, false).ok()
        };
        action = collision_flags.on_collision.or_else(|| asked(terminal?)).ok_or_else(|| {
            Error::bad_input(format!(
                "`{name}` was not saved; add --on-collision replace, append or skip"
            ))
        })?;
    }
    let file = match action {
        OnCollision::Replace => folder.save(lesson)?,
        OnCollision::Append => folder.append(lesson)?,
        OnCollision::Skip => {
            output::note(&format!("Left `{name}` as it was."));
            return Ok(false);
        }
    };
    output::note(&format!("Saved `{name}` in {}", file.display()));
    Ok(true)
}

fn list<'a>(
    folders: impl Iterator<Item = (&'static str, &'a Folder)>,
    format: Format,
) -> Result<(), Error> {
    let (mut sections, mut rules) = (Vec::new(), Vec::new());
    for (scope, folder) in folders {
        let memory = folder.read();
        memory.obstacles.iter().for_each(|obstacle| output::note(obstacle));
        let line =
            |e: &Entry| format!("- {}: {}", e.name, e.body.lines().next().unwrap_or_default());
        let whose = if scope == "team" { "The team's" } else { "Your" };
        sections.extend((!memory.entries.is_empty()).then(|| {
            let lines = memory.entries.iter().map(line).join("\n");
            format!("{whose} rules, in {}\n\n{lines}", folder.path().display())
        }));
        rules.extend(memory.entries.iter().map(|entry| {
            json!({
                "name": entry.name,
                "scope": scope,
                "type": if entry.kind == Kind::User { "user" } else { "feedback" },
                "file": folder.path().join(&entry.file).to_string_lossy(),
                "rule": entry.about.as_ref().map(|about| &about.rule),
                "path": entry.about.as_ref().and_then(|about| about.path.as_ref()),
                "text": entry.body,
            })
        }));
    }
    output::result(&match format {
        Format::Json => render::printable_json(&json!({ "version": 1, "rules": rules })),
        _ if rules.is_empty() => "No rules yet. Save one with: peerage memory add \"RULE\"".into(),
        _ => render::printable(&sections.join("\n\n")).into_owned(),
    })
}

impl From<FolderError> for Error {
    fn from(error: FolderError) -> Self {
        match error {
            FolderError::Io(..) => Self::failed(error),
            _ => Self::bad_input(error),
        }
    }
}

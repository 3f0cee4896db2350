//! The offer to remember a reviewer's corrections.

use std::path::Path;

use itertools::Itertools;

use super::memory::{CollisionFlags, save};
use super::terminal::Terminal;
use super::{Error, output};
use crate::checks::memory::{Folder, Lesson};
use crate::engine::lens;
use crate::report::ReviewerCorrection;

#[derive(clap::Args)]
pub struct RememberFlags {
    /// Once the review is posted, save your correction of this finding as a rule
    #[arg(long, value_name = "ID", requires = "post")]
    remember: Vec<String>,
    #[command(flatten)]
    collision_flags: CollisionFlags,
}

/// Saves the lessons that flags name, and asks about the others.
pub fn offer(
    signals: &[ReviewerCorrection],
    flags: &RememberFlags,
    terminal: Option<Terminal>,
    folder: &Path,
) -> Result<(), Error> {
    let lesson_of = |signal: &ReviewerCorrection| {
        let rule =
            lens::ALL.iter().flat_map(|lens| lens.all_rules()).find(|r| r.id == signal.rule)?;
        Lesson::learnt(signal, rule)
    };
    let lessons = signals.iter().filter_map(|s| Some((&s.finding, lesson_of(s)?))).collect_vec();
    let names = |given: &String, id: &str| !given.is_empty() && id.starts_with(given);
    let mut unasked = Vec::new();
    for (id, lesson) in &lessons {
        let accepted = match terminal {
            _ if flags.remember.iter().any(|given| names(given, id)) => Some(lesson.clone()),
            Some(terminal) => ask(lesson.clone(), terminal),
            None => {
                unasked.push(id);
                None
            }
        };
        if let Some(lesson) = accepted {
            save(&lesson, &Folder::own(folder), &flags.collision_flags, terminal)?;
        }
    }
    if !unasked.is_empty() {
        let flags = unasked.iter().unique().map(|id| format!("--remember {id}")).join(" ");
        output::note(&format!("To have later reviews follow your corrections, add {flags}"));
    }
    match flags.remember.iter().find(|id| lessons.iter().all(|(known, _)| !names(id, known))) {
        Some(id) => Err(Error::bad_input(format!(
            "the review is posted, but `{id}` has no lesson; --remember takes a finding that you dropped, answered, downgraded or reworded, and never a secret"
        ))),
        None => Ok(()),
    }
}

fn ask(mut lesson: Lesson, terminal: Terminal) -> Option<Lesson> {
    loop {
        let why = lesson.why.as_deref().unwrap_or_default();
        output::note(&format!("\n  Rule: {}\n  Why:  {why}", lesson.rule));
        match terminal.choose("Remember this for later reviews?", &["yes", "no", "edit"], "no") {
            "yes" => return Some(lesson),
            "edit" => {
                let typed = |question| terminal.line(question).filter(|text| !text.is_empty());
                lesson.rule = typed("Rule (Enter keeps it):").map_or(lesson.rule, Into::into);
                lesson.why = typed("Why (Enter keeps it):").map(Into::into).or(lesson.why);
            }
            _ => return None,
        }
    }
}

//! A reader's prompt: a prefix that all readers of a batch share, and then its role and lenses.

use std::collections::HashSet;

use itertools::Itertools;

use super::answer::Reported;
use super::batch::Batch;
use super::last_review::EarlierReview;
use super::lens::{self, Assignment, Lead};
use super::reader::{Reader, Role};
use super::{AssignedLens, Engine};
use crate::checks::Context;
use crate::engine::conversation;
use crate::finding::Class;
use crate::repo::change::{Change, Content, FileChange};
use crate::repo::prompt::{PromptGate, PromptText, text};
use crate::report::FILES_FOR_A_GUIDE;
use crate::support::redact::Redacted;

const MAX_LISTED_FILES: usize = 300;
const MAX_LISTED_COMMITS: usize = 50;
/// The most that a lens may add about the whole change, until it overflows the window.
const MAX_MATERIAL_BYTES: usize = 128 << 10;
const NO_EDITOR: &str =
    "\nThis time no editor follows you, so leave out what a busy author would not act on.\n";

/// A batch, with what else its readers' prompts depend on.
#[derive(Clone, Copy)]
pub struct BatchToRead<'r, 'a> {
    pub batch: &'r Batch<'a>,
    pub is_first: bool,
    pub earlier: Option<&'r EarlierReview>,
    pub halvings: u32,
}

/// What every reader of a batch starts with.
pub fn shared(engine: &Engine, reading: &BatchToRead) -> PromptText {
    let BatchToRead { batch, earlier, halvings, .. } = *reading;
    let gate = engine.context.gate();
    text![
        text![
            include_str!("ground_rules.md"),
            conversation::LOOKUPS,
            "\n",
            rule_ids(gate, engine.lenses)
        ],
        text![conversation::language(gate), purpose(gate), engine.focus.map(|it| focus(gate, it))],
        match earlier {
            Some(earlier) => earlier.prompt_section(gate, batch, MAX_LISTED_FILES >> halvings),
            None => other_files(gate, batch, MAX_LISTED_FILES >> halvings),
        },
        text![conversation::changed_data(gate), "# The change\n\n", batch.text(gate)],
    ]
}

/// `known` is what the reader before this one found, if there was one.
pub fn task(
    engine: &Engine,
    reading: &BatchToRead,
    reader: &Reader,
    known: Option<&[Reported]>,
) -> PromptText {
    let BatchToRead { batch, is_first, halvings, .. } = *reading;
    let (context, gate) = (engine.context, engine.context.gate());
    let [investigator, second] =
        [include_str!("investigator.md"), include_str!("second_reader.md")];
    let role = match reader.role {
        Role::Investigator => investigator.into(),
        Role::SecondReader => second.into(),
        Role::OnlyReader => text![investigator, "\nThen take a second role. ", second, NO_EDITOR],
        Role::Specialist => "Other readers have the other subjects. Go deep on yours.\n".into(),
    };
    let shown: HashSet<_> = batch.files().map(|file| file.path.as_str()).collect();
    let mut said = HashSet::new();
    let lenses = reader.lenses_in(batch, is_first).map(|assigned| {
        let notes = notes(gate, assigned, |path| shown.contains(path), &mut said);
        brief(context, assigned, reader.role, notes.clipped(MAX_MATERIAL_BYTES >> halvings))
    });
    let introduces = is_first && known.is_none() && reader.role != Role::Specialist;
    let known = known.map(|it| it.iter().map(Reported::label).collect_vec());
    text![
        known.map(|known| text![found_so_far(gate, &known), include_str!("handover.md"), "\n"]),
        text!["# Your role\n\n", role, PromptText::join(lenses, "")],
        introduces.then(|| overview(gate, reading.earlier)),
    ]
}

pub fn focus(gate: PromptGate, words: &Redacted) -> PromptText {
    text![
        conversation::quoted_section("What a maintainer wants looked at", gate.prose(words)),
        "Give that particular care, and review the rest as usual.\n\n"
    ]
}

/// The first reader also says what the change does, which saves a call.
fn overview(gate: PromptGate, earlier: Option<&EarlierReview>) -> PromptText {
    const OVERVIEW: &str = "\n# For the reviewer\n\n`overview`: two or three plain sentences on what the whole change sets out to do, and how. Its faults belong in your findings, not here.\n";
    const PARTS: &str = "`parts`: two to seven groups of its files in the best order to read them, each with a `summary` of one short sentence and its `paths`. A folder stands for all that is in it, and you may leave files out.\n";
    let has_guide = gate.change().files.len() >= FILES_FOR_A_GUIDE;
    let before = earlier.and_then(EarlierReview::overview).map(|before| {
        text![
            "Leave this section's fields empty unless the new edits outdate the last overview:\n",
            gate.prose(before).quoted(),
            "\n"
        ]
    });
    text![OVERVIEW, has_guide.then_some(PARTS), before]
}

pub fn another_look(gate: PromptGate, new: &[String]) -> PromptText {
    const AGAIN: &str = "These are noted. Where two readings found so much, a third often finds more. \
        Go through the edits that still have no finding, and report only defects that are new, or nothing.";
    text![found_so_far(gate, new), AGAIN]
}

fn found_so_far(gate: PromptGate, found: &[String]) -> PromptText {
    let line = |label: &String| text!["- ", gate.prose(label.as_str()), "\n"];
    let lines = PromptText::join(found.iter().map(line), "");
    text!["# Found so far\n\n", if found.is_empty() { "Nothing.\n".into() } else { lines }, "\n"]
}

/// What a lens has to tell about the files that `is_shown` picks. What has been `said` is left out.
pub fn notes(
    gate: PromptGate,
    assigned: &AssignedLens,
    is_shown: impl Fn(&str) -> bool,
    said: &mut HashSet<PromptText>,
) -> PromptText {
    let texts = match assigned.assignment {
        Assignment::Whole(material) => vec![material.clone()],
        Assignment::Files { leads, .. } => {
            let applies = |lead: &&Lead| lead.path.as_deref().is_none_or(&is_shown);
            leads.iter().filter(applies).map(|lead| lead.text(gate)).collect()
        }
    };
    PromptText::join(texts.into_iter().filter(|text| said.insert(text.clone())), "\n\n")
}

fn brief(context: &Context, assigned: &AssignedLens, role: Role, notes: PromptText) -> PromptText {
    let (lens, gate) = (assigned.lens, context.gate());
    let rules = lens.rules.iter().copied().filter(|it| !it.is_opt_in);
    let brief = match role {
        Role::Specialist => text![lens.brief.trim(), "\n\n", gate.prose(lens::rule_list(rules))],
        _ => lens.brief_summary().into(),
    };
    text![
        text!["\n# Your subject: ", lens.id, "\n\n", brief, "\n"],
        context.lessons(lens).map(|lessons| text!["\n", gate.prose(lessons), "\n"]),
        (!notes.is_empty()).then(|| text!["\nFor this change:\n", notes, "\n"]),
    ]
}

/// Only the ids: they say enough, and the summaries would be longer than most changes.
fn rule_ids(gate: PromptGate, lenses: &[AssignedLens]) -> PromptText {
    let line = |assigned: &AssignedLens| {
        let rules = assigned.lens.rules.iter().filter(|it| !it.is_opt_in);
        let ids = rules
            .map(|it| format!("{}{}", it.id, if it.class == Class::Optional { "*" } else { "" }))
            .join(", ");
        (!ids.is_empty()).then(|| text!["- ", assigned.lens.id, ": ", gate.name(&ids), "\n"])
    };
    let lines = PromptText::join(lenses.iter().filter_map(line), "");
    text!["# Rules\n\nOne with a star can only be optional.\n", lines, "\n"]
}

/// What the change says of itself.
pub fn purpose(gate: PromptGate) -> PromptText {
    let Change { purpose, commits, .. } = gate.change();
    let headlines = commits.iter().take(MAX_LISTED_COMMITS).map(|it| gate.prose(&it.subject));
    let is_stated = purpose.title_is_stated && purpose.description_is_stated;
    text![
        conversation::quoted_section("Title", gate.prose(&purpose.title)),
        conversation::quoted_section("Description", gate.prose(&purpose.description)),
        (!is_stated).then_some("(There is no pull request. Text that was not given comes from the branch's name and its commits.)\n\n"),
        purpose.description_is_stated.then(|| conversation::quoted_section("Commits", PromptText::join(headlines, "\n"))),
    ]
}

/// A map of the rest of the change.
pub fn other_files(gate: PromptGate, batch: &Batch, most: usize) -> PromptText {
    let others = batch.others(gate.change());
    let line = |file: &&FileChange| match &file.content {
        Content::Lines(diff) => text![
            gate.name(&file.path),
            " +",
            diff.added().count(),
            " -",
            diff.removed().count(),
            "\n"
        ],
        Content::Unread(reason) => text![
            gate.name(&file.path),
            " (",
            conversation::status(gate, file),
            ", ",
            gate.name(&reason.to_string()),
            ")\n"
        ],
    };
    let more = others.len().checked_sub(most).filter(|&more| more > 0);
    text![(!others.is_empty()).then(|| text![
        if batch.files().next().is_none() {
            "# Changed files\n\n"
        } else {
            "# Also changed, and not shown here\n\n"
        },
        PromptText::join(others.iter().take(most).map(line), ""),
        more.map(|more| text!["(and ", more, " more)\n"]),
        "\n",
    ])]
}

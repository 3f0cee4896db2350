//! Has a model review a change: readers propose findings, and an editor rules on them.

mod answer;
mod briefing;
pub mod conversation;
mod editor;
mod excerpts;
mod inputs;
mod last_review;
pub mod lens;
mod outcome;
mod parts;
mod reader;
mod reading;
mod risk;
mod schedule;
pub mod verify;

use std::collections::HashSet;

pub use answer::Assessment;
pub use inputs::{Continuity, Engine, Subject};
use itertools::Itertools;
use last_review::LastReview;
use lens::Assignment;
pub use outcome::Outcome;
use parts::Piece;
pub use schedule::reading_room;
use verify::{Claim, Placed};

use crate::finding::Candidate;
use crate::repo::change::FileChange;
use crate::report::Effort;
use crate::support::pool;

impl<'a> Engine<'_, 'a> {
    pub fn run(&self) -> Outcome {
        let gate = self.context.gate();
        let pieces = pool::each(pool::cores(4), &self.files(), |file| Piece::of(gate, file));
        let (last, due) = LastReview::load(self, pieces.into_iter().flatten().collect());

        let teams = reader::teams(self.subjects, self.effort);
        let parts = parts::divide(gate, due, self.part_tokens(teams.iter().flatten().count()));
        let (claims, mut outcome) = self.read(&teams, &parts, last.earlier.as_ref());
        let mut placed = self.place(&claims, &mut outcome);
        last.add_earlier(&mut placed, &mut outcome);
        // An answer that is still due would change what the editor is asked.
        outcome.candidates = match self.effort == Effort::Low || self.models.is_waiting() {
            true => placed,
            false => self.edit(placed, &parts, &mut outcome),
        };
        let is_complete = outcome.troubles.is_empty() && self.has_every_subject;
        outcome.basis = is_complete.then(|| last.save(self, &outcome));
        outcome.candidates =
            outcome.candidates.into_iter().map_ok(answer::held_to_its_class).collect();
        outcome
    }

    /// The handwritten files that some subject is about.
    fn files(&self) -> Vec<&'a FileChange> {
        let mut assigned = HashSet::new();
        let mut is_about_all = false;
        for subject in self.subjects {
            match subject.assignment {
                Assignment::Files { files, .. } => assigned.extend(files.iter().map(|it| &it.path)),
                Assignment::Whole(_) => is_about_all = true,
            }
        }
        let files =
            self.context.change.diffs().map(|(file, _)| file).filter(|file| !file.is_withheld);
        files
            .filter(|it| it.role.is_handwritten() && (is_about_all || assigned.contains(&it.path)))
            .collect()
    }

    fn part_tokens(&self, readers: usize) -> usize {
        let window = self.models.batch_tokens();
        let window = window.unwrap_or(self.context.settings.thresholds.batch_tokens.0);
        schedule::part_tokens(window, readers, self.models.budget())
    }

    /// One candidate for each claim, in their order.
    fn place(&self, claims: &[Claim], outcome: &mut Outcome) -> Vec<Candidate> {
        let verifier = self.verifier();
        let placed = self.models.each(claims, |claim| verifier.place(claim, self.models));
        let note = |(Placed { candidate, trouble }, claim): (Placed, &Claim)| {
            if let Some(trouble) = trouble {
                outcome.note(claim.finding.lenses.iter().copied(), &trouble);
            }
            candidate
        };
        placed.into_iter().zip(claims).map(note).collect()
    }
}

//! Has a model review a change: readers propose findings, and an editor rules on them.

mod answer;
mod batch;
pub mod conversation;
mod editor;
mod excerpts;
mod inputs;
mod last_review;
pub mod lens;
mod outcome;
mod reader;
mod reader_prompt;
mod risk;
mod run_readers;
mod schedule;
pub mod verify;

use std::collections::HashSet;

pub use answer::Assessment;
use batch::FileDiff;
pub use inputs::{AssignedLens, Engine, IncrementalInputs};
use itertools::Itertools;
use last_review::LastReview;
use lens::Assignment;
pub use outcome::Outcome;
pub use schedule::tokens_for_reading;
use verify::{Claim, Placed};

use crate::finding::Candidate;
use crate::repo::change::FileChange;
use crate::report::Effort;
use crate::support::pool;

impl<'a> Engine<'_, 'a> {
    pub fn run(&self) -> Outcome {
        let gate = self.context.gate();
        let file_diffs = pool::each(pool::cores(4), &self.files(), |file| FileDiff::of(gate, file));
        let (last, due) = LastReview::load(self, file_diffs.into_iter().flatten().collect());

        let teams = reader::teams(self.lenses, self.effort);
        let batches = batch::divide(gate, due, self.batch_size(teams.iter().flatten().count()));
        let (claims, mut outcome) = self.read(&teams, &batches, last.earlier.as_ref());
        let mut placed = self.place(&claims, &mut outcome);
        last.add_earlier(&mut placed, &mut outcome);
        // An answer that is still due would change what the editor is asked.
        outcome.candidates = match self.effort == Effort::Low || self.models.is_waiting() {
            true => placed,
            false => self.edit(placed, &batches, &mut outcome),
        };
        let is_complete = outcome.failures.is_empty() && self.has_every_lens;
        outcome.basis = is_complete.then(|| last.save(self, &outcome));
        outcome.candidates =
            outcome.candidates.into_iter().map_ok(answer::downgrade_if_unsupported).collect();
        outcome
    }

    /// The handwritten files that some lens is about.
    fn files(&self) -> Vec<&'a FileChange> {
        let mut paths = HashSet::new();
        let mut is_about_all = false;
        for assigned in self.lenses {
            match assigned.assignment {
                Assignment::Files { files, .. } => paths.extend(files.iter().map(|it| &it.path)),
                Assignment::Whole(_) => is_about_all = true,
            }
        }
        let files =
            self.context.change.diffs().map(|(file, _)| file).filter(|file| !file.is_withheld);
        files
            .filter(|it| it.role.is_handwritten() && (is_about_all || paths.contains(&it.path)))
            .collect()
    }

    fn batch_size(&self, readers: usize) -> usize {
        let window = self.models.batch_tokens();
        let window = window.unwrap_or(self.context.settings.thresholds.batch_tokens.0);
        schedule::batch_size(window, readers, self.models.budget())
    }

    /// One candidate for each claim, in their order.
    fn place(&self, claims: &[Claim], outcome: &mut Outcome) -> Vec<Candidate> {
        let verifier = self.verifier();
        let placed = self.models.each(claims, |claim| verifier.place(claim, self.models));
        let note = |(Placed { candidate, failure }, claim): (Placed, &Claim)| {
            if let Some(failure) = failure {
                outcome.add_failure(claim.finding.lenses.iter().copied(), &failure);
            }
            candidate
        };
        placed.into_iter().zip(claims).map(note).collect()
    }
}

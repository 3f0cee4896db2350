//! Has a model review a change: readers propose findings, and an editor rules on them.

mod answer;
mod briefing;
pub mod conversation;
mod editor;
mod excerpts;
mod last_review;
pub mod lens;
mod parts;
mod reader;
mod reading;
mod risk;
mod schedule;
pub mod verify;

use std::collections::{HashMap, HashSet};

use self::lens::{Assignment, Lens};
pub use answer::Assessment;
use answer::Proposal;
use itertools::Itertools;
pub use last_review::Continuity;
use last_review::LastReview;
use parts::Piece;
use reading::Readings;
pub use schedule::reading_room;
use verify::{Claim, Placed, Verifier};

use crate::checks::Context;
use crate::finding::Candidate;
use crate::model::{Models, Unanswered};
use crate::repo::change::FileChange;
use crate::report::{Basis, Effort, Reread};
use crate::support::pool;
use crate::support::redact::Redacted;

/// A lens that has something for a model to look at.
#[derive(Clone, Copy)]
pub struct Subject<'s, 'a> {
    pub lens: &'static Lens,
    pub assignment: &'s Assignment<'a>,
}

pub struct Engine<'s, 'a> {
    pub context: &'s Context<'a>,
    pub subjects: &'s [Subject<'s, 'a>],
    /// False if a lens failed to work out what to give the model.
    pub has_every_subject: bool,
    pub effort: Effort,
    pub models: &'s Models,
    pub continuity: Continuity,
}

#[derive(Default)]
pub struct Outcome {
    pub candidates: Vec<Candidate>,
    /// Why a lens's reading did not end, by its id.
    pub troubles: HashMap<&'static str, Vec<Unanswered>>,
    /// The files that every reader has read, now or in the review that this one builds on.
    pub read: HashSet<String>,
    pub unread: HashSet<String>,
    pub assessment: Assessment,
    pub praise: Vec<Redacted>,
    pub obstacles: Vec<Redacted>,
    /// The editor's few sentences.
    pub summary: Option<Redacted>,
    /// `None` unless it built on an earlier review.
    pub reread: Option<Reread>,
    /// `None` unless every conversation came to its end.
    pub basis: Option<Basis>,
}

impl<'a> Engine<'_, 'a> {
    pub fn run(&self) -> Outcome {
        let gate = self.context.gate();
        let pieces = pool::each(pool::cores(4), &self.files(), |file| Piece::of(gate, file));
        let (last, due) = LastReview::load(self, pieces.into_iter().flatten().collect());

        let teams = reader::teams(self.subjects, self.effort);
        let parts = parts::divide(gate, due, self.part_tokens(teams.iter().flatten().count()));
        let Readings { proposals, mut outcome } = self.read(&teams, &parts, last.earlier.as_ref());
        let mut placed = self.place(&proposals, &mut outcome);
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

    fn verifier(&self) -> Verifier<'a> {
        let Context { change, code, settings, memory, .. } = *self.context;
        Verifier { change, code, settings, memory }
    }

    /// One candidate for each proposal, in their order.
    fn place(&self, proposals: &[Proposal], outcome: &mut Outcome) -> Vec<Candidate> {
        let verifier = self.verifier();
        let lenses = self.subjects.iter().map(|it| it.lens).collect_vec();
        let claims = proposals.iter().filter_map(|it| it.claim(&lenses)).collect_vec();
        let placed = self.models.each(&claims, |claim| verifier.place(claim, self.models));
        let note = |(Placed { candidate, trouble }, claim): (Placed, &Claim)| {
            trouble
                .into_iter()
                .for_each(|it| outcome.note(claim.finding.lenses.iter().copied(), &it));
            candidate
        };
        placed.into_iter().zip(&claims).map(note).collect()
    }
}

impl Outcome {
    fn note(&mut self, lenses: impl IntoIterator<Item = &'static str>, trouble: &Unanswered) {
        for lens in lenses {
            self.troubles.entry(lens).or_default().push(trouble.clone());
        }
    }
}

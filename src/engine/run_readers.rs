//! Has each team of readers read each batch of a change.

use std::collections::HashSet;

use itertools::Itertools;

use super::answer::{Answer, Reported};
use super::batch::Batch;
use super::last_review::EarlierReview;
use super::reader::{Reader, Role, Team};
use super::reader_prompt::{self, BatchToRead};
use super::verify::Claim;
use super::{Engine, Outcome, schedule};
use crate::engine::conversation::{self, Finished, Lookup};
use crate::model::Unanswered;
use crate::repo::prompt::Prompt;

/// How often a batch that overflows the model's window is halved.
const MAX_HALVINGS: u32 = 8;
/// A second reader that finds this many new faults has probably left some, and looks again.
const FINDINGS_FOR_ANOTHER_LOOK: usize = 3;
const MAX_LOOKS: usize = 3;

/// How one reader's conversation about some files ended.
struct ReaderResult<'r, 's, 'a> {
    reader: &'r Reader<'s, 'a>,
    paths: Vec<String>,
    answer: Result<Answer, Unanswered>,
}

impl<'a> Engine<'_, 'a> {
    /// Reads the batches in their order, for as long as the budget lasts.
    pub(super) fn read(
        &self,
        teams: &[Team<'_, 'a>],
        batches: &[Batch<'a>],
        earlier: Option<&EarlierReview>,
    ) -> (Vec<Claim>, Outcome) {
        let models = self.models;
        let about = |index: usize| {
            let (batch, is_first) = (&batches[index], index == 0);
            let reading = BatchToRead { batch, is_first, earlier, halvings: 0 };
            let has_work = move |team: &&Team| team.iter().any(|it| it.has_work(batch, is_first));
            teams.iter().filter(has_work).map(move |team| (reading, team))
        };
        let readers = teams.iter().flatten().count();
        let costs = batches
            .iter()
            .map(|it| schedule::first_turn_tokens(it.tokens(), readers))
            .collect_vec();
        let (mut claims, mut outcome, mut started) = (Vec::new(), Outcome::default(), 0);
        // Until the host has answered, nobody knows how much is left.
        while started == 0 || !models.is_waiting() {
            let next =
                started..started + schedule::batches_to_start(&costs[started..], models.budget());
            if next.is_empty() {
                break;
            }
            // No look-up may take what the first turns and the editor need.
            let for_the_editor =
                models.budget().map_or(0, |it| schedule::tokens_for_editor(it.total));
            let _kept = models.set_aside(costs[next.clone()].iter().sum::<u64>() + for_the_editor);
            let due = next.clone().flat_map(about).collect_vec();
            let results = models.each(&due, |&(reading, team)| self.read_batch(reading, team));
            results.into_iter().flatten().for_each(|it| self.record(it, &mut claims, &mut outcome));
            started = next.end;
        }
        for (BatchToRead { batch, is_first, .. }, team) in (started..batches.len()).flat_map(about)
        {
            let why =
                if models.is_waiting() { Unanswered::Waiting } else { models.out_of_budget() };
            for reader in team.iter().filter(|it| it.has_work(batch, is_first)) {
                let unasked =
                    ReaderResult { reader, paths: batch.paths(), answer: Err(why.clone()) };
                self.record(unasked, &mut claims, &mut outcome);
            }
        }
        outcome.read.retain(|path| !outcome.unread.contains(path));
        (claims, outcome)
    }

    /// A batch that overflows the model's window is read in halves, by those who have yet to read it.
    fn read_batch<'t, 's>(
        &self,
        reading: BatchToRead<'_, 'a>,
        team: &'t [Reader<'s, 'a>],
    ) -> Vec<ReaderResult<'t, 's, 'a>> {
        let BatchToRead { batch, is_first, halvings, .. } = reading;
        let (mut results, mut before) = (Vec::new(), None::<Finished<Answer>>);
        let mut is_waiting = false;
        for (index, reader) in
            team.iter().enumerate().filter(|(_, it)| it.has_work(batch, is_first))
        {
            // What this reader is asked depends on the answer that is due.
            let finished = match is_waiting && !self.models.is_estimating() {
                true => Err(Unanswered::Waiting),
                false => self.converse(&reading, reader, before.as_ref()),
            };
            if matches!(finished, Err(Unanswered::TooLong)) && halvings < MAX_HALVINGS {
                let halves = batch.halves().map_or_else(|| vec![batch.clone()], Vec::from);
                for (batch, is_first) in halves.iter().zip([is_first, false]) {
                    let half = BatchToRead { batch, is_first, halvings: halvings + 1, ..reading };
                    results.extend(self.read_batch(half, &team[index..]));
                }
                break;
            }
            is_waiting = matches!(finished, Err(Unanswered::Waiting));
            before = finished.as_ref().ok().cloned();
            results.push(ReaderResult {
                reader,
                paths: batch.paths(),
                answer: finished.map(|it| it.answer),
            });
        }
        results
    }

    /// A reader that takes over has all that was looked up `before`, if there is room for that.
    fn converse(
        &self,
        reading: &BatchToRead,
        reader: &Reader,
        before: Option<&Finished<Answer>>,
    ) -> Result<Finished<Answer>, Unanswered> {
        let known = before.map(|it| &*it.answer.findings);
        let task = reader_prompt::task(self, reading, reader, known);
        let handed_over = before.map(|it| it.prompt.handed_over(task.clone()));
        let handed_over = handed_over.filter(|prompt| self.models.can_spare(prompt, 2));
        let finished = match handed_over.map(|prompt| self.ask(reader, prompt)) {
            None | Some(Err(Unanswered::TooLong | Unanswered::OverBudget(_))) => {
                let prompt = Prompt::new(reader_prompt::shared(self, reading), task);
                self.ask(reader, prompt.shown_as(activity(reading.batch)))
            }
            Some(finished) => finished,
        }?;
        match reader.role {
            Role::SecondReader => self.ask_again(reader, finished, known.unwrap_or_default()),
            _ => Ok(finished),
        }
    }

    /// Goes on for as long as each look finds much that was not `known`.
    fn ask_again(
        &self,
        reader: &Reader,
        mut so_far: Finished<Answer>,
        known: &[Reported],
    ) -> Result<Finished<Answer>, Unanswered> {
        let mut known: HashSet<_> = known.iter().map(Reported::label).collect();
        for _ in 1..MAX_LOOKS {
            let found = so_far.answer.findings.iter().map(Reported::label);
            let new = found.filter(|label| known.insert(label.clone())).collect_vec();
            let prompt =
                so_far.prompt.continued(reader_prompt::another_look(self.context.gate(), &new));
            if new.len() < FINDINGS_FOR_ANOTHER_LOOK || !self.models.can_spare(&prompt, 2) {
                break;
            }
            match self.ask(reader, prompt) {
                Ok(Finished { answer, prompt }) => {
                    let more =
                        answer.findings.into_iter().filter(|it| !known.contains(&it.label()));
                    so_far.answer.findings.extend(more);
                    so_far.prompt = prompt;
                }
                Err(Unanswered::Waiting) => return Err(Unanswered::Waiting),
                // Every line has been read, so the review is whole without it.
                Err(failure) => {
                    self.models.warn(&format!("The second reader could not look again: {failure}"));
                    break;
                }
            }
        }
        Ok(so_far)
    }

    fn ask(&self, reader: &Reader, prompt: Prompt) -> Result<Finished<Answer>, Unanswered> {
        let (gate, prompt) = (self.context.gate(), prompt.paid_by(self.lens_ids_of(reader)));
        conversation::converse(self.models, reader.tier(), gate, &prompt, |it: &Lookup| {
            it.serve(gate)
        })
    }

    /// The lenses that a reader's cost and failures count under: all of them, if it has none.
    fn lens_ids_of(&self, reader: &Reader) -> Vec<&'static str> {
        let lenses = if reader.lenses.is_empty() { self.lenses } else { &reader.lenses };
        lenses.iter().map(|it| it.lens.id).collect()
    }

    fn record(
        &self,
        ReaderResult { reader, paths, answer }: ReaderResult,
        claims: &mut Vec<Claim>,
        outcome: &mut Outcome,
    ) {
        match answer {
            Ok(Answer { findings, praise, obstacles, assessment, .. }) => {
                let selected = self.lenses.iter().map(|it| it.lens).collect_vec();
                claims.extend(findings.iter().filter_map(|it| it.claim(reader.name(), &selected)));
                outcome.praise.extend(praise);
                outcome.obstacles.extend(obstacles);
                outcome.assessment = std::mem::take(&mut outcome.assessment).or(&assessment);
                outcome.read.extend(paths);
            }
            Err(failure) => {
                outcome.add_failure(self.lens_ids_of(reader), &failure);
                outcome.unread.extend(paths);
            }
        }
    }
}

fn activity(batch: &Batch) -> String {
    match batch.paths().as_slice() {
        [] => "Reading the description".to_owned(),
        [only] => format!("Reading {only}"),
        [first, second] => format!("Reading {first} and {second}"),
        [first, others @ ..] => format!("Reading {first} and {} more files", others.len()),
    }
}

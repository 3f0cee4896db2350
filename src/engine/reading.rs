//! Has each team of readers read each part of a change.

use std::collections::HashSet;

use itertools::Itertools;

use super::answer::{Answer, Reported};
use super::briefing::{self, Reading};
use super::last_review::Reviewed;
use super::parts::Part;
use super::reader::{Reader, Role, Team};
use super::verify::Claim;
use super::{Engine, Outcome, schedule};
use crate::engine::conversation::{self, Concluded, Lookup};
use crate::model::Unanswered;
use crate::repo::prompt::Prompt;

/// How often a part that overflows the model's window is halved.
const MAX_HALVINGS: u32 = 8;
/// A second reader that finds this many new faults has probably left some, and looks again.
const FINDINGS_FOR_ANOTHER_LOOK: usize = 3;
const MAX_LOOKS: usize = 3;

/// How one reader's conversation about some files ended.
struct Ended<'r, 's, 'a> {
    reader: &'r Reader<'s, 'a>,
    paths: Vec<String>,
    answer: Result<Answer, Unanswered>,
}

impl<'a> Engine<'_, 'a> {
    /// Reads the parts in their order, for as long as the budget lasts.
    pub(super) fn read(
        &self,
        teams: &[Team<'_, 'a>],
        parts: &[Part<'a>],
        earlier: Option<&Reviewed>,
    ) -> (Vec<Claim>, Outcome) {
        let models = self.models;
        let about = |index: usize| {
            let (part, is_first) = (&parts[index], index == 0);
            let reading = Reading { part, is_first, earlier, halvings: 0 };
            let has_work = move |team: &&Team| team.iter().any(|it| it.has_work(part, is_first));
            teams.iter().filter(has_work).map(move |team| (reading, team))
        };
        let readers = teams.iter().flatten().count();
        let costs =
            parts.iter().map(|it| schedule::first_turns(it.tokens(), readers)).collect_vec();
        let (mut claims, mut outcome, mut started) = (Vec::new(), Outcome::default(), 0);
        // Until the host has answered, nobody knows how much is left.
        while started == 0 || !models.is_waiting() {
            let next = started..started + schedule::startable(&costs[started..], models.budget());
            if next.is_empty() {
                break;
            }
            // No look-up may take what the first turns and the editor need.
            let for_the_editor = models.budget().map_or(0, |it| schedule::editors_room(it.total));
            let _kept = models.set_aside(costs[next.clone()].iter().sum::<u64>() + for_the_editor);
            let due = next.clone().flat_map(about).collect_vec();
            let ended = models.each(&due, |&(reading, team)| self.read_part(reading, team));
            ended.into_iter().flatten().for_each(|it| self.take(it, &mut claims, &mut outcome));
            started = next.end;
        }
        for (Reading { part, is_first, .. }, team) in (started..parts.len()).flat_map(about) {
            let why =
                if models.is_waiting() { Unanswered::Waiting } else { models.out_of_budget() };
            for reader in team.iter().filter(|it| it.has_work(part, is_first)) {
                let unasked = Ended { reader, paths: part.paths(), answer: Err(why.clone()) };
                self.take(unasked, &mut claims, &mut outcome);
            }
        }
        outcome.read.retain(|path| !outcome.unread.contains(path));
        (claims, outcome)
    }

    /// A part that overflows the model's window is read in halves, by those who have yet to read it.
    fn read_part<'t, 's>(
        &self,
        reading: Reading<'_, 'a>,
        team: &'t [Reader<'s, 'a>],
    ) -> Vec<Ended<'t, 's, 'a>> {
        let Reading { part, is_first, halvings, .. } = reading;
        let (mut ended, mut before) = (Vec::new(), None::<Concluded<Answer>>);
        let mut is_waiting = false;
        for (index, reader) in team.iter().enumerate().filter(|(_, it)| it.has_work(part, is_first))
        {
            // What this reader is asked depends on the answer that is due.
            let concluded = match is_waiting && !self.models.is_estimating() {
                true => Err(Unanswered::Waiting),
                false => self.converse(&reading, reader, before.as_ref()),
            };
            if matches!(concluded, Err(Unanswered::TooLong)) && halvings < MAX_HALVINGS {
                let halves = part.halves().map_or_else(|| vec![part.clone()], Vec::from);
                for (part, is_first) in halves.iter().zip([is_first, false]) {
                    let half = Reading { part, is_first, halvings: halvings + 1, ..reading };
                    ended.extend(self.read_part(half, &team[index..]));
                }
                break;
            }
            is_waiting = matches!(concluded, Err(Unanswered::Waiting));
            before = concluded.as_ref().ok().cloned();
            ended.push(Ended {
                reader,
                paths: part.paths(),
                answer: concluded.map(|it| it.answer),
            });
        }
        ended
    }

    /// A reader that takes over has all that was looked up `before`, if there is room for that.
    fn converse(
        &self,
        reading: &Reading,
        reader: &Reader,
        before: Option<&Concluded<Answer>>,
    ) -> Result<Concluded<Answer>, Unanswered> {
        let known = before.map(|it| &*it.answer.findings);
        let task = briefing::task(self, reading, reader, known);
        let handed_over = before.map(|it| it.prompt.handed_over(task.clone()));
        let handed_over = handed_over.filter(|prompt| self.models.can_spare(prompt, 2));
        let concluded = match handed_over.map(|prompt| self.look(reader, prompt)) {
            None | Some(Err(Unanswered::TooLong | Unanswered::OverBudget(_))) => {
                let prompt = Prompt::new(briefing::shared(self, reading), task);
                self.look(reader, prompt.shown_as(activity(reading.part)))
            }
            Some(concluded) => concluded,
        }?;
        match reader.role {
            Role::SecondReader => self.look_again(reader, concluded, known.unwrap_or_default()),
            _ => Ok(concluded),
        }
    }

    /// Goes on for as long as each look finds much that was not `known`.
    fn look_again(
        &self,
        reader: &Reader,
        mut so_far: Concluded<Answer>,
        known: &[Reported],
    ) -> Result<Concluded<Answer>, Unanswered> {
        let mut known: HashSet<_> = known.iter().map(Reported::label).collect();
        for _ in 1..MAX_LOOKS {
            let found = so_far.answer.findings.iter().map(Reported::label);
            let new = found.filter(|label| known.insert(label.clone())).collect_vec();
            let prompt = so_far.prompt.continued(briefing::another_look(self.context.gate(), &new));
            if new.len() < FINDINGS_FOR_ANOTHER_LOOK || !self.models.can_spare(&prompt, 2) {
                break;
            }
            match self.look(reader, prompt) {
                Ok(Concluded { answer, prompt }) => {
                    let more =
                        answer.findings.into_iter().filter(|it| !known.contains(&it.label()));
                    so_far.answer.findings.extend(more);
                    so_far.prompt = prompt;
                }
                Err(Unanswered::Waiting) => return Err(Unanswered::Waiting),
                // Every line has been read, so the review is whole without it.
                Err(trouble) => {
                    self.models.warn(&format!("The second reader could not look again: {trouble}"));
                    break;
                }
            }
        }
        Ok(so_far)
    }

    fn look(&self, reader: &Reader, prompt: Prompt) -> Result<Concluded<Answer>, Unanswered> {
        let (gate, prompt) = (self.context.gate(), prompt.paid_by(self.lenses_of(reader)));
        conversation::converse(self.models, reader.tier(), gate, &prompt, |it: &Lookup| {
            it.serve(gate)
        })
    }

    /// Those that answer for a reader. One with no subject of its own sweeps for all.
    fn lenses_of(&self, reader: &Reader) -> Vec<&'static str> {
        let subjects = if reader.subjects.is_empty() { self.subjects } else { &reader.subjects };
        subjects.iter().map(|it| it.lens.id).collect()
    }

    fn take(
        &self,
        Ended { reader, paths, answer }: Ended,
        claims: &mut Vec<Claim>,
        outcome: &mut Outcome,
    ) {
        match answer {
            Ok(Answer { findings, praise, obstacles, assessment, .. }) => {
                let lenses = self.subjects.iter().map(|it| it.lens).collect_vec();
                claims.extend(findings.iter().filter_map(|it| it.claim(reader.name(), &lenses)));
                outcome.praise.extend(praise);
                outcome.obstacles.extend(obstacles);
                outcome.assessment = std::mem::take(&mut outcome.assessment).or(&assessment);
                outcome.read.extend(paths);
            }
            Err(trouble) => {
                outcome.note(self.lenses_of(reader), &trouble);
                outcome.unread.extend(paths);
            }
        }
    }
}

fn activity(part: &Part) -> String {
    match part.paths().as_slice() {
        [] => "Reading the description".to_owned(),
        [only] => format!("Reading {only}"),
        [first, second] => format!("Reading {first} and {second}"),
        [first, others @ ..] => format!("Reading {first} and {} more files", others.len()),
    }
}

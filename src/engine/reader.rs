//! Who reads a change, and their conversations.

use itertools::Itertools;

use super::answer::{Answer, Proposal};
use super::last_review::Reviewed;
use super::lens::Assignment;
use super::parts::Part;
use super::{Engine, Outcome, Subject, briefing, schedule};
use crate::ask;
use crate::model::{Tier, Unanswered};
use crate::outcome::Effort;

/// How often a part that overflows the model's window is halved.
const MAX_HALVINGS: u32 = 8;

pub struct Reader<'s, 'a> {
    pub role: Role,
    pub subjects: Vec<Subject<'s, 'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Asks what goes wrong when the change runs.
    Investigator,
    /// Goes through every changed line, knowing nothing of the investigator.
    SecondReader,
    /// Does the work of both.
    OnlyReader,
    /// Has one lens, with its whole brief.
    Specialist,
}

/// One reader's conversation about one part.
pub struct Conversation<'c, 's, 'a> {
    pub reader: &'c Reader<'s, 'a>,
    pub part: &'c Part<'a>,
    /// The subjects that judge the change as a whole go with its first part.
    pub is_first: bool,
    pub earlier: Option<&'c Reviewed>,
    pub halvings: u32,
}

#[derive(Default)]
pub struct Readings {
    pub proposals: Vec<Proposal>,
    pub outcome: Outcome,
}

/// The paths that a conversation was about, and how it ended.
type Ended = (Vec<String>, Result<Answer, Unanswered>);

impl<'s, 'a> Reader<'s, 'a> {
    pub fn all(subjects: &[Subject<'s, 'a>], effort: Effort) -> Vec<Self> {
        let (investigated, others): (Vec<_>, Vec<_>) =
            subjects.iter().partition(|it| it.lens.is_investigated);
        if effort == Effort::Low {
            return vec![Self {
                role: Role::OnlyReader,
                subjects: [investigated, others].concat(),
            }];
        }
        let investigator = (!investigated.is_empty())
            .then_some(Self { role: Role::Investigator, subjects: investigated });
        let second = Self { role: Role::SecondReader, subjects: others };
        let alone = subjects.iter().filter(|_| effort == Effort::High);
        let specialists = alone.map(|it| Self { role: Role::Specialist, subjects: vec![*it] });
        investigator.into_iter().chain([second]).chain(specialists).collect()
    }

    fn name(&self) -> &'static str {
        match (self.role, self.subjects.first()) {
            (Role::Specialist, Some(only)) => only.lens.id,
            (Role::Investigator | Role::OnlyReader, _) => "investigator",
            _ => "second-reader",
        }
    }

    fn tier(&self) -> Tier {
        match (self.role, self.subjects.first()) {
            (Role::Specialist, Some(only)) => only.lens.tier,
            _ => Tier::Main,
        }
    }
}

impl<'a> Engine<'_, 'a> {
    /// Has every reader read every part, in their order, for as long as the budget lasts.
    pub(super) fn read(
        &self,
        readers: &[Reader<'_, 'a>],
        parts: &[Part<'a>],
        earlier: Option<&Reviewed>,
    ) -> Readings {
        let models = self.models;
        let about = |index: usize| {
            let (part, is_first) = (&parts[index], index == 0);
            let all = readers.iter().map(move |reader| Conversation {
                reader,
                part,
                is_first,
                earlier,
                halvings: 0,
            });
            all.filter(Conversation::has_work)
        };
        let costs =
            parts.iter().map(|it| schedule::first_turns(it.tokens(), readers.len())).collect_vec();
        let total = (0..parts.len()).flat_map(about).count();
        let (mut readings, mut started, mut over) = (Readings::default(), 0, 0);
        // Until the host has answered, nobody knows how much is left.
        while started == 0 || !models.is_waiting() {
            let next = started..started + schedule::startable(&costs[started..], models.budget());
            if next.is_empty() {
                break;
            }
            // No look-up may take what the first turns and the editor need.
            let for_the_editor = models.budget().map_or(0, |it| schedule::editors_room(it.total));
            let _kept = models.set_aside(costs[next.clone()].iter().sum::<u64>() + for_the_editor);
            let conversations = next.clone().flat_map(about).collect_vec();
            let progress = |done, _| (self.progress)(over + done, total);
            let ended =
                models.each_with_progress(&conversations, &progress, |it| self.converse(it));
            for (conversation, ended) in conversations.iter().zip(ended) {
                ended.into_iter().for_each(|it| self.take(conversation.reader, it, &mut readings));
            }
            (started, over) = (next.end, over + conversations.len());
        }
        for unasked in (started..parts.len()).flat_map(about) {
            let why =
                if models.is_waiting() { Unanswered::Waiting } else { models.out_of_budget() };
            self.take(unasked.reader, (unasked.part.paths(), Err(why)), &mut readings);
        }
        let Outcome { read, unread, .. } = &mut readings.outcome;
        read.retain(|path| !unread.contains(path));
        readings
    }

    /// A part that overflows the model's window is read in halves.
    fn converse(&self, conversation: &Conversation<'_, '_, 'a>) -> Vec<Ended> {
        let Conversation { reader, part, is_first, earlier, halvings } = *conversation;
        let prompt = briefing::for_reader(self, conversation);
        let answer = ask::with_lookups(self.models, reader.tier(), self.context.gate(), &prompt);
        if !matches!(answer, Err(Unanswered::TooLong)) || halvings == MAX_HALVINGS {
            return vec![(part.paths(), answer)];
        }
        let halves = part.halves().map_or_else(|| vec![part.clone()], Vec::from);
        let again = |(half, is_first)| Conversation {
            reader,
            part: half,
            is_first,
            earlier,
            halvings: halvings + 1,
        };
        let smaller =
            halves.iter().zip([is_first, false]).map(again).filter(Conversation::has_work);
        smaller.flat_map(|it| self.converse(&it)).collect()
    }

    /// Those that answer for a reader. One with no subject of its own sweeps for all.
    pub(super) fn lenses_of(&self, reader: &Reader) -> Vec<&'static str> {
        let subjects = if reader.subjects.is_empty() { self.subjects } else { &reader.subjects };
        subjects.iter().map(|it| it.lens.id).collect()
    }

    fn take(&self, reader: &Reader, (paths, answer): Ended, readings: &mut Readings) {
        let Readings { proposals, outcome } = readings;
        match answer {
            Ok(Answer { findings, praise, obstacles, assessment, .. }) => {
                proposals.extend(findings.into_iter().map(|it| Proposal::new(reader.name(), it)));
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

impl<'s, 'a> Conversation<'_, 's, 'a> {
    /// The reader's subjects that have something to look at in this part.
    pub fn subjects(&self) -> impl Iterator<Item = &Subject<'s, 'a>> {
        self.reader.subjects.iter().filter(|subject| match subject.assignment {
            Assignment::Whole(_) => self.is_first,
            Assignment::Files { files, .. } => {
                self.part.files().any(|shown| files.iter().any(|it| std::ptr::eq(*it, shown)))
            }
        })
    }

    fn has_work(&self) -> bool {
        let sweeps = self.reader.role != Role::Specialist && self.part.files().next().is_some();
        sweeps || self.subjects().next().is_some()
    }
}

//! Who reads a change, and what each of them looks at.

use super::Subject;
use super::lens::Assignment;
use super::parts::Part;
use crate::model::Tier;
use crate::report::Effort;

pub struct Reader<'s, 'a> {
    pub role: Role,
    pub subjects: Vec<Subject<'s, 'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Asks what goes wrong when the change runs.
    Investigator,
    /// Goes through every changed line, for what the investigator has missed.
    SecondReader,
    /// Does the work of both.
    OnlyReader,
    /// Has one lens, with its whole brief.
    Specialist,
}

/// Readers of whom each takes over from the one before. Teams know nothing of each other.
pub type Team<'s, 'a> = Vec<Reader<'s, 'a>>;

pub fn teams<'s, 'a>(subjects: &[Subject<'s, 'a>], effort: Effort) -> Vec<Team<'s, 'a>> {
    let (investigated, others): (Vec<_>, Vec<_>) =
        subjects.iter().partition(|it| it.lens.is_investigated);
    if effort == Effort::Low {
        let subjects = [investigated, others].concat();
        return vec![vec![Reader { role: Role::OnlyReader, subjects }]];
    }
    let investigator = (!investigated.is_empty())
        .then_some(Reader { role: Role::Investigator, subjects: investigated });
    let second = Reader { role: Role::SecondReader, subjects: others };
    let alone = subjects.iter().filter(|_| effort == Effort::High);
    let specialists = alone.map(|it| vec![Reader { role: Role::Specialist, subjects: vec![*it] }]);
    [investigator.into_iter().chain([second]).collect()].into_iter().chain(specialists).collect()
}

impl<'s, 'a> Reader<'s, 'a> {
    pub fn name(&self) -> &'static str {
        match (self.role, self.subjects.first()) {
            (Role::Specialist, Some(only)) => only.lens.id,
            (Role::Investigator | Role::OnlyReader, _) => "investigator",
            _ => "second-reader",
        }
    }

    pub fn tier(&self) -> Tier {
        match (self.role, self.subjects.first()) {
            (Role::Specialist, Some(only)) => only.lens.tier,
            _ => Tier::Main,
        }
    }

    /// Those that have something to look at in `part`. The subjects that judge the change as a
    /// whole go with its first part.
    pub fn subjects_in(
        &self,
        part: &Part,
        is_first: bool,
    ) -> impl Iterator<Item = &Subject<'s, 'a>> {
        self.subjects.iter().filter(move |subject| match subject.assignment {
            Assignment::Whole(_) => is_first,
            Assignment::Files { files, .. } => {
                part.files().any(|shown| files.iter().any(|it| std::ptr::eq(*it, shown)))
            }
        })
    }

    pub fn has_work(&self, part: &Part, is_first: bool) -> bool {
        let sweeps = self.role != Role::Specialist && part.files().next().is_some();
        sweeps || self.subjects_in(part, is_first).next().is_some()
    }
}

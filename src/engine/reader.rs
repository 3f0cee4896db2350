//! Who reads a change, and what each of them looks at.

use super::AssignedLens;
use super::batch::Batch;
use super::lens::Assignment;
use crate::model::Tier;
use crate::report::Effort;

pub struct Reader<'s, 'a> {
    pub role: Role,
    pub lenses: Vec<AssignedLens<'s, 'a>>,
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

/// Readers that continue one conversation in turn. Teams are independent of each other.
pub type Team<'s, 'a> = Vec<Reader<'s, 'a>>;

pub fn teams<'s, 'a>(lenses: &[AssignedLens<'s, 'a>], effort: Effort) -> Vec<Team<'s, 'a>> {
    let (investigated, others): (Vec<_>, Vec<_>) =
        lenses.iter().partition(|it| it.lens.is_investigated);
    if effort == Effort::Low {
        let lenses = [investigated, others].concat();
        return vec![vec![Reader { role: Role::OnlyReader, lenses }]];
    }
    let investigator = (!investigated.is_empty())
        .then_some(Reader { role: Role::Investigator, lenses: investigated });
    let second = Reader { role: Role::SecondReader, lenses: others };
    let alone = lenses.iter().filter(|_| effort == Effort::High);
    let specialists = alone.map(|it| vec![Reader { role: Role::Specialist, lenses: vec![*it] }]);
    [investigator.into_iter().chain([second]).collect()].into_iter().chain(specialists).collect()
}

impl<'s, 'a> Reader<'s, 'a> {
    pub fn name(&self) -> &'static str {
        match (self.role, self.lenses.first()) {
            (Role::Specialist, Some(only)) => only.lens.id,
            (Role::Investigator | Role::OnlyReader, _) => "investigator",
            _ => "second-reader",
        }
    }

    pub fn tier(&self) -> Tier {
        match (self.role, self.lenses.first()) {
            (Role::Specialist, Some(only)) => only.lens.tier,
            _ => Tier::Main,
        }
    }

    /// Those that have something to look at in `batch`. The lenses that judge the change as a
    /// whole go with its first batch.
    pub fn lenses_in(
        &self,
        batch: &Batch,
        is_first: bool,
    ) -> impl Iterator<Item = &AssignedLens<'s, 'a>> {
        self.lenses.iter().filter(move |assigned| match assigned.assignment {
            Assignment::Whole(_) => is_first,
            Assignment::Files { files, .. } => {
                batch.files().any(|shown| files.iter().any(|it| std::ptr::eq(*it, shown)))
            }
        })
    }

    pub fn has_work(&self, batch: &Batch, is_first: bool) -> bool {
        let sweeps = self.role != Role::Specialist && batch.files().next().is_some();
        sweeps || self.lenses_in(batch, is_first).next().is_some()
    }
}

//! What recent changes to the product's code came with, and so what the project expects of one.

use itertools::Itertools;

use super::title_intent::Intent;
use crate::repo::change::Role;
use crate::repo::code::{Code, is_product};
use crate::repo::git;

/// A change that a person made to the product's code, other than for maintenance.
pub struct Precedent {
    pub intent: Intent,
    pub paths: Vec<String>,
}

/// How many precedents there are, and how many of them came with something.
#[derive(Clone, Copy)]
pub struct Habit {
    pub sampled: usize,
    pub kept: usize,
}

/// Fewer changes than this show no habit.
pub const MIN_SAMPLE: usize = 3;

/// Those among the last `commits` before the change, newest first.
pub fn precedents(code: &Code, commits: usize) -> Result<Vec<Precedent>, git::Error> {
    let precedents = code.recently_landed()?.iter().take(commits).filter_map(|it| {
        let intent = Intent::of(&it.subject);
        let is_to_product = || it.paths.iter().any(|path| is_product(path, Role::of(path)));
        (!is_bot(&it.author) && intent != Intent::Maintenance && is_to_product())
            .then(|| Precedent { intent, paths: it.paths.clone() })
    });
    Ok(precedents.collect())
}

impl Precedent {
    pub fn paths_of(&self, role: Role) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str).filter(move |path| Role::of(path) == role)
    }
}

impl Habit {
    /// That of changing a file of this `role` too.
    pub fn of<'a>(precedents: impl IntoIterator<Item = &'a Precedent>, role: Role) -> Self {
        let kept = precedents.into_iter().counts_by(|it| it.paths_of(role).next().is_some());
        Self { sampled: kept.values().sum(), kept: kept.get(&true).copied().unwrap_or_default() }
    }

    pub fn is_usual(self) -> bool {
        self.sampled >= MIN_SAMPLE && 3 * self.kept >= 2 * self.sampled
    }

    pub fn is_well_sampled(self) -> bool {
        self.sampled >= 3 * MIN_SAMPLE
    }

    pub fn is_strict(self) -> bool {
        self.is_well_sampled() && 10 * self.kept >= 9 * self.sampled
    }

    pub fn is_never(self) -> bool {
        self.is_well_sampled() && self.kept == 0
    }
}

pub fn is_bot(author: &str) -> bool {
    let author = author.to_lowercase();
    ["[bot]", " bot", "-bot", "dependabot", "renovate"].iter().any(|it| author.ends_with(it))
}

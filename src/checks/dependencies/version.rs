//! What can be told from a requirement without knowing its ecosystem.

use std::cmp::Ordering;

use itertools::Itertools;

/// Ordered from tight to loose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pin {
    Exact,
    Range,
    /// Any version, or a branch.
    Open,
}

impl Pin {
    pub fn of(requirement: &str) -> Self {
        let bare = requirement.trim_start_matches(['=', 'v', ' ']);
        if is_commit(requirement) {
            Self::Exact
        } else if !bare.contains(|c: char| c.is_ascii_digit()) {
            Self::Open
        } else if bare.starts_with(|c: char| c.is_ascii_digit())
            && !bare.contains(['*', '|', ',', ' '])
            && !bare.ends_with(".x")
            && !bare.ends_with('+')
        {
            Self::Exact
        } else {
            Self::Range
        }
    }
}

pub fn is_commit(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The numbers that a version starts with: 1 and 2 for `v1.2-rc3`.
pub fn numbers(version: &str) -> Vec<u64> {
    let digits = version.trim_start_matches('v').split(|c: char| c != '.' && !c.is_ascii_digit());
    digits.take(1).flat_map(|run| run.split('.')).map_while(|part| part.parse().ok()).collect()
}

/// A version of numbers alone, as the three that semver wants.
pub fn padded(version: &str) -> Option<String> {
    let is_plain = version.trim_start_matches('v').split('.').all(|n| n.parse::<u64>().is_ok());
    is_plain.then(|| numbers(version).into_iter().chain([0, 0]).take(3).join("."))
}

/// The lowest version that a requirement names, upper bounds and exclusions aside.
pub fn floor(requirement: &str) -> Option<Vec<u64>> {
    let clauses = requirement.split([',', '|']).map(str::trim);
    let lower = clauses.filter(|clause| !clause.starts_with(['<', '!']) && !is_commit(clause));
    let lower = lower.map(|it| numbers(it.trim_start_matches(['^', '~', '>', '=', '[', '(', ' '])));
    lower.filter(|numbers| !numbers.is_empty()).min()
}

pub fn is_major_jump(old: &str, new: &str) -> bool {
    const FIRST_YEAR: u64 = 1990;
    let major = |requirement| floor(requirement)?.first().copied();
    major(old).zip(major(new)).is_some_and(|(old, new)| old < new && new < FIRST_YEAR)
}

/// `v4.1` to `v4` only says less, and `^2` to `^1 || ^2` only allows more.
pub fn is_downgrade(old: &str, new: &str) -> bool {
    !new.contains('|') && floor(old).zip(floor(new)).is_some_and(|(old, new)| is_lower(&new, &old))
}

/// As far as both go: 1.2 is not lower than 1.2.3, since it may stand for that.
pub fn is_lower(one: &[u64], other: &[u64]) -> bool {
    let mut steps = one.iter().zip(other).map(|(one, other)| one.cmp(other));
    steps.find(|step| step.is_ne()) == Some(Ordering::Less)
}

//! Which files to read first, when not all can be. Pure.

use std::sync::LazyLock;

use regex::Regex;

use crate::repo::change::{FileChange, Role, seems_third_party};
use crate::support::pattern::pattern;

/// Compared field by field, and greater where a defect is likelier to do harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Risk {
    /// Whether it is part of what runs in production or in CI.
    runs: bool,
    /// How many signs there are that it deals with access, money, secrets or stored data.
    sensitivity: usize,
    is_ours: bool,
    is_code: bool,
    /// Code that is already relied on.
    alters_lines: bool,
    size: usize,
}

pub fn risk(file: &FileChange) -> Risk {
    static SENSITIVE: LazyLock<Regex> = pattern!(
        r"(?i-u)authenti|authori|auth(\b|[_nz])|login|session|permission|privilege|admin|passw|secret|credential|crypt|csrf|sanitiz|payment|payout|billing|invoice|refund|migrat|\b(exec|eval|sudo|drop table|delete from)\b"
    );
    let is_sign = |(_, line): (usize, &str)| SENSITIVE.is_match(line);
    let diff = file.diff();
    let signs = [
        SENSITIVE.is_match(&file.path) || file.role == Role::Ci,
        diff.is_some_and(|diff| diff.removed().any(is_sign)),
        diff.is_some_and(|diff| diff.added().any(is_sign)),
    ];
    let is_ours = !seems_third_party(&file.path);
    let alters_lines = diff.is_some_and(|diff| diff.removed().next().is_some());
    Risk {
        runs: matches!(file.role, Role::Source | Role::Ci | Role::Manifest | Role::Config),
        // A library that is copied in has such words all over it.
        sensitivity: signs.into_iter().filter(|&sign| sign && (is_ours || alters_lines)).count(),
        is_ours,
        is_code: file.role.is_code(),
        alters_lines,
        size: diff.map_or(0, |diff| diff.size()),
    }
}

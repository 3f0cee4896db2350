//! The result of `replay`.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::finding::{Class, Finding, Kind};
use crate::repo::git::Oid;
use crate::support::redact::Redacted;

#[derive(Clone, Debug, Default)]
pub struct Replay {
    /// As the user named it.
    pub revision: Redacted,
    /// Newest first.
    pub changes: Vec<Replayed>,
    /// The rules of the checks that were run, whether or not they fired.
    pub rules: Vec<String>,
    pub obstacles: Vec<Redacted>,
}

/// What the checks say of one change.
#[derive(Clone, Debug)]
pub struct Replayed {
    pub commit: Oid,
    pub title: Redacted,
    pub findings: Vec<Finding>,
    /// Why some or all of it went unchecked.
    pub failures: Vec<Redacted>,
}

/// All that one rule said.
pub struct RuleHits<'a> {
    pub rule: &'a str,
    pub said: Vec<(&'a Replayed, &'a Finding)>,
}

impl Replay {
    pub fn is_complete(&self) -> bool {
        self.changes.iter().all(|change| change.failures.is_empty())
    }

    /// How many changes have a blocking finding, size remarks apart.
    pub fn blocked(&self) -> usize {
        self.changes_with(|finding| !is_about_size(finding) && is_blocking(finding))
    }

    /// How many changes have a finding, size remarks apart.
    pub fn remarked_on(&self) -> usize {
        self.changes_with(|finding| !is_about_size(finding))
    }

    pub fn too_large(&self) -> usize {
        self.changes_with(is_about_size)
    }

    /// The rules that fired: those that block first, then the most frequent, and size last.
    pub fn firings(&self) -> Vec<RuleHits<'_>> {
        let said = self.changes.iter().flat_map(|it| it.findings.iter().map(move |f| (it, f)));
        let by_rule = said.into_group_map_by(|&(_, finding)| &*finding.rule.id);
        let firings = by_rule.into_iter().map(|(rule, said)| RuleHits { rule, said });
        let rank = |it: &RuleHits| {
            let is_size = it.said.iter().any(|(_, finding)| is_about_size(finding));
            (is_size, Reverse((it.blocked(), it.changes())), it.rule.to_owned())
        };
        firings.sorted_by_cached_key(rank).collect()
    }

    pub fn quiet_rules(&self) -> impl Iterator<Item = &str> {
        let is_quiet = |rule: &&str| self.changes_with(|finding| finding.rule.id == *rule) == 0;
        self.rules.iter().map(String::as_str).filter(is_quiet)
    }

    fn changes_with(&self, counts: impl Fn(&Finding) -> bool) -> usize {
        self.changes.iter().filter(|change| change.findings.iter().any(&counts)).count()
    }
}

impl RuleHits<'_> {
    /// How many changes it fired on.
    pub fn changes(&self) -> usize {
        self.said.iter().unique_by(|(change, _)| &change.commit).count()
    }

    /// How many changes it would have blocked.
    pub fn blocked(&self) -> usize {
        let blocking = self.said.iter().filter(|(_, finding)| is_blocking(finding));
        blocking.unique_by(|(change, _)| &change.commit).count()
    }
}

fn is_blocking(finding: &Finding) -> bool {
    finding.class == Class::Must
}

fn is_about_size(finding: &Finding) -> bool {
    finding.rule.kind == Kind::Measure
}

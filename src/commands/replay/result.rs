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
    pub changes: Vec<ReplayedChange>,
    /// The rules of the checks that were run, whether or not they fired.
    pub rules: Vec<String>,
    pub obstacles: Vec<Redacted>,
}

/// What the checks say of one change.
#[derive(Clone, Debug)]
pub struct ReplayedChange {
    pub commit: Oid,
    pub title: Redacted,
    pub findings: Vec<Finding>,
    /// Why some or all of it went unchecked.
    pub failures: Vec<Redacted>,
}

/// All the findings of one rule.
pub struct RuleHits<'a> {
    pub rule: &'a str,
    pub findings: Vec<(&'a ReplayedChange, &'a Finding)>,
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
    pub fn with_findings(&self) -> usize {
        self.changes_with(|finding| !is_about_size(finding))
    }

    pub fn too_large(&self) -> usize {
        self.changes_with(is_about_size)
    }

    /// The rules that fired: those that block first, then the most frequent, and size last.
    pub fn hits(&self) -> Vec<RuleHits<'_>> {
        let findings = self.changes.iter().flat_map(|it| it.findings.iter().map(move |f| (it, f)));
        let by_rule = findings.into_group_map_by(|&(_, finding)| &*finding.rule.id);
        let hits = by_rule.into_iter().map(|(rule, findings)| RuleHits { rule, findings });
        let rank = |it: &RuleHits| {
            let is_size = it.findings.iter().any(|(_, finding)| is_about_size(finding));
            (is_size, Reverse((it.blocked(), it.changes())), it.rule.to_owned())
        };
        hits.sorted_by_cached_key(rank).collect()
    }

    pub fn unfired_rules(&self) -> impl Iterator<Item = &str> {
        let never_fired = |rule: &&str| self.changes_with(|finding| finding.rule.id == *rule) == 0;
        self.rules.iter().map(String::as_str).filter(never_fired)
    }

    fn changes_with(&self, counts: impl Fn(&Finding) -> bool) -> usize {
        self.changes.iter().filter(|change| change.findings.iter().any(&counts)).count()
    }
}

impl RuleHits<'_> {
    /// How many changes it fired on.
    pub fn changes(&self) -> usize {
        self.findings.iter().unique_by(|(change, _)| &change.commit).count()
    }

    /// How many changes it would have blocked.
    pub fn blocked(&self) -> usize {
        let blocking = self.findings.iter().filter(|(_, finding)| is_blocking(finding));
        blocking.unique_by(|(change, _)| &change.commit).count()
    }
}

fn is_blocking(finding: &Finding) -> bool {
    finding.class == Class::Must
}

fn is_about_size(finding: &Finding) -> bool {
    finding.rule.kind == Kind::Measure
}

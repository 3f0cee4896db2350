//! Merges, groups, filters and sorts the findings of all lenses.
//!
//! The order of the input does not matter, and each finding comes out once: kept, or dropped with
//! its reason.

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::similarity::{code_spans, same_point, shape};
use super::{
    Anchor, Candidate, Class, Dissent, Dropped, Finding, Kind, Location, Reason, Severity,
    Verification,
};
use crate::support::settings::DEFAULT_CONFIDENCE_CUT;
use crate::support::state::digest;

/// What a model is told to give a convention that it cannot confirm by itself.
const UNCONFIRMED_CONVENTION: u8 = 70;
/// In the text of a grouped finding. Its locations are all kept.
const MAX_NAMES: usize = 10;

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// Findings with less confidence are dropped.
    pub cut: u8,
    /// How many findings are shown that are neither defects nor a check's, and block nothing.
    pub max_suggestions: usize,
    pub on_disagreement: Disagreement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disagreement {
    /// A question wins over a suggestion, and a suggestion over a required change.
    Weaken,
    /// The strictest class stands, with the others' reasoning beside it.
    KeepDissent,
}

/// How many similar files keep a convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prevalence {
    pub following: usize,
    pub sampled: usize,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Consolidated {
    /// Worst first.
    pub findings: Vec<Finding>,
    pub dropped: Vec<Dropped>,
}

pub fn consolidate(
    candidates: Vec<Candidate>,
    policy: Policy,
    prevalence: impl Fn(&Finding) -> Option<Prevalence>,
) -> Consolidated {
    let (findings, dropped): (Vec<_>, Vec<_>) = with_ids(candidates).partition_result();
    let mut all = Consolidated { findings, dropped: dropped.into_iter().map(|d| *d).collect() };

    all.merge_causes(policy);
    all.merge_same_cwe(policy.cut);
    all.merge_duplicates(policy);
    all.drop_where(|finding| {
        prevalence(finding).and_then(|share| calibrate(finding, share, policy.cut))
    });
    all.drop_where(|finding| {
        let (confidence, cut) = (finding.confidence, policy.cut);
        (!survives(finding, cut)).then_some(Reason::LowConfidence { confidence, cut })
    });
    all.group_patterns();

    let order = |f: &Finding| {
        (f.class, f.severity, f.ranking, Reverse(f.confidence), f.anchor.clone(), f.id.clone())
    };
    all.findings.sort_by_cached_key(order);
    all.fold_suggestions(policy.max_suggestions);
    all.dropped.sort_by_cached_key(|dropped| order(&dropped.finding));
    all
}

/// Gives each finding its id. Those with the same fingerprint are numbered from the top down.
fn with_ids(mut candidates: Vec<Candidate>) -> impl Iterator<Item = Candidate> {
    fn finding(candidate: &mut Candidate) -> &mut Finding {
        match candidate {
            Ok(finding) => finding,
            Err(dropped) => &mut dropped.finding,
        }
    }
    candidates.sort();
    candidates.sort_by_cached_key(|c| c.as_ref().map(|f| f.anchor.clone()).map_err(|_| ()));
    let mut seen = HashMap::new();
    candidates.into_iter().map(move |mut candidate| {
        let finding = finding(&mut candidate);
        let fingerprint = fingerprint(finding);
        finding.id = match *seen.entry(fingerprint.clone()).and_modify(|n| *n += 1).or_insert(1) {
            1 => fingerprint,
            nth => format!("{fingerprint}-{nth}"),
        };
        candidate
    })
}

fn fingerprint(finding: &Finding) -> String {
    let quoted = finding.quoted_lines().join("\n");
    // A model's title changes from run to run. A check's does not, and may be all that it has.
    let title = if quoted.is_empty() && finding.is_proven() { finding.title.as_str() } else { "" };
    let path = finding.path().unwrap_or_default();
    digest(&[&finding.rule.id, path, &quoted, title])[..10].to_owned()
}

impl Finding {
    /// Whether it is shown only if it is among the best few.
    fn is_suggestion(&self) -> bool {
        let seems_defect = self.rule.kind == Kind::Defect && self.severity != Severity::Low;
        let is_defect = self.ranking.and_then(|it| it.is_defect).unwrap_or(seems_defect)
            && self.verification != Verification::PreExisting;
        self.class == Class::Optional && !is_defect && !self.is_firm()
    }

    /// Whether no opinion may weaken or hide it.
    fn is_firm(&self) -> bool {
        let is_verified_defect = self.verification == Verification::Verified
            && self.class == Class::Must
            && self.rule.kind == Kind::Defect;
        self.is_proven() || self.rule.kind == Kind::Secret || is_verified_defect
    }
}

fn survives(finding: &Finding, cut: u8) -> bool {
    finding.is_firm() || finding.confidence >= cut
}

impl Consolidated {
    /// Drops each finding for which `reason` gives one.
    fn drop_where(&mut self, reason: impl Fn(&mut Finding) -> Option<Reason>) {
        for mut finding in std::mem::take(&mut self.findings) {
            match reason(&mut finding) {
                Some(reason) => self.dropped.push(Dropped { finding, reason }),
                None => self.findings.push(finding),
            }
        }
    }

    /// Makes one finding of those in which the editor saw one root cause. The strictest is kept.
    fn merge_causes(&mut self, policy: Policy) {
        let (ranked, unranked): (Vec<_>, _) =
            std::mem::take(&mut self.findings).into_iter().partition(|f| f.ranking.is_some());
        self.findings = unranked;
        let place = |f: &Finding| f.ranking.map(|it| it.place);
        let ranked =
            ranked.into_iter().sorted_by_key(|f| (place(f), f.class != Class::Must, f.ranking));
        for (_, mut of_one_cause) in &ranked.chunk_by(place) {
            let Some(mut best) = of_one_cause.next() else { continue };
            let others = of_one_cause.collect_vec();
            if policy.on_disagreement == Disagreement::KeepDissent {
                merge(&mut best, &others, policy);
            }
            best.confidence = others.iter().map(|it| it.confidence).fold(best.confidence, u8::max);
            best.lenses.extend(others.iter().flat_map(|other| &other.lenses));
            let is_elsewhere = |at: &&Anchor| {
                best.anchor.as_ref().and_then(|own| own.distance(at)).is_none_or(|gap| gap > 1)
            };
            let elsewhere = others.iter().filter_map(Finding::anchor_at_head).filter(is_elsewhere);
            let elsewhere = elsewhere.map(|at| Location { path: at.path.clone(), line: at.line });
            best.locations =
                best.locations.iter().cloned().chain(elsewhere).sorted().dedup().collect();
            self.keep(best, others, Reason::Duplicate);
        }
    }

    /// The findings must be in order, the best first.
    fn fold_suggestions(&mut self, most: usize) {
        let mut shown = 0..most;
        let is_busy = self.findings.iter().filter(|it| !it.is_proven()).count() > most;
        let folded = self.findings.extract_if(.., |it| match it.rule.kind {
            Kind::Measure => it.class == Class::Optional && is_busy,
            _ => it.is_suggestion() && shown.next().is_none(),
        });
        self.dropped.extend(folded.map(|finding| Dropped { finding, reason: Reason::Folded }));
    }

    /// Where a check and a model cite one CWE on the same lines, the check is kept, unless the model
    /// has traced what the check could not, and so made a must of it.
    fn merge_same_cwe(&mut self, cut: u8) {
        let rank = |f: &Finding| (f.class == Class::Must, f.is_proven());
        let citing = self.findings.iter().filter(|f| f.cwe().is_some() && survives(f, cut));
        let citing = citing.cloned().collect_vec();
        self.drop_where(|finding| {
            let at = finding.anchor.as_ref()?;
            let overlaps = |it: &Anchor| it.distance(at) == Some(0);
            let better = citing.iter().find(|other| {
                other.cwe() == finding.cwe()
                    && other.is_proven() != finding.is_proven()
                    && other.anchor.as_ref().is_some_and(overlaps)
                    && rank(other) > rank(finding)
            });
            better.map(|better| Reason::Duplicate(better.id.clone()))
        });
    }

    /// Keeps the best of each set of duplicates.
    fn merge_duplicates(&mut self, policy: Policy) {
        let mut findings = std::mem::take(&mut self.findings);
        findings.sort_by_cached_key(|f| {
            // Ours explain more than a linter does.
            let is_preferred = !f.is_imported() && survives(f, policy.cut);
            let rank =
                (is_preferred, f.is_firm(), f.is_proven(), survives(f, policy.cut), f.body.len());
            (f.path().map(str::to_owned), Reverse(rank), f.id.clone())
        });
        for (_, in_one_file) in &findings.into_iter().chunk_by(|f| f.path().map(str::to_owned)) {
            let mut sets: Vec<(Finding, Vec<Finding>)> = Vec::new();
            for finding in in_one_file {
                match sets.iter_mut().find(|(best, _)| same_point(best, &finding)) {
                    Some((_, others)) => others.push(finding),
                    None => sets.push((finding, Vec::new())),
                }
            }
            for (mut best, others) in sets {
                merge(&mut best, &others, policy);
                self.keep(best, others, Reason::Duplicate);
            }
        }
    }

    /// Makes one finding of those that ask for the same fix in several places.
    fn group_patterns(&mut self) {
        let pattern = |f: &Finding| match (&f.anchor, &f.fix) {
            // Each secret has to be revoked by itself, and each exact fix is applied by itself.
            (Some(_), Some(fix)) if f.rule.kind != Kind::Secret && f.replacement.is_none() => {
                Ok((f.rule.id.clone(), f.class, shape(&f.title), shape(fix)))
            }
            _ => Err(f.id.clone()),
        };
        for group in
            std::mem::take(&mut self.findings).into_iter().into_group_map_by(pattern).into_values()
        {
            let mut members =
                group.into_iter().sorted_by(|a, b| (&a.anchor, &a.id).cmp(&(&b.anchor, &b.id)));
            if let Some(mut first) = members.next() {
                let others = members.collect_vec();
                add_to_group(&mut first, &others);
                self.keep(first, others, Reason::Grouped);
            }
        }
    }

    fn keep(&mut self, kept: Finding, instead_of: Vec<Finding>, reason: fn(String) -> Reason) {
        let drop = |finding| Dropped { finding, reason: reason(kept.id.clone()) };
        self.dropped.extend(instead_of.into_iter().map(drop));
        self.findings.push(kept);
    }
}

fn merge(best: &mut Finding, others: &[Finding], policy: Policy) {
    // A view that would be cut by itself is no reason to weaken another.
    let views = [&*best].into_iter().chain(others.iter().filter(|f| survives(f, policy.cut)));
    let views = views.cloned().collect_vec();
    let classes = views.iter().map(|view| view.class);
    let class = match policy.on_disagreement {
        _ if views.iter().any(Finding::is_imported) => classes.min(),
        _ if best.is_firm() => None,
        Disagreement::Weaken => classes.max(),
        Disagreement::KeepDissent => classes.min(),
    };
    best.class = class.unwrap_or(best.class);
    let source = views.iter().find(|view| view.class == best.class);
    // A class is never stricter than its rule's, so a stricter view brings its rule along.
    let is_stricter = best.class.at_most(best.rule.class) != best.class;
    if let Some(source) = source.filter(|source| is_stricter && !source.is_imported()) {
        best.rule = source.rule.clone();
    }
    if best.class != Class::Optional && best.verification != Verification::Verified {
        best.verification = source.map(|view| view.verification).unwrap_or_default();
    }
    let dissenting = views
        .iter()
        .filter(|view| view.class != best.class && !view.is_imported())
        .flat_map(|view| {
            view.lenses.iter().map(|lens| Dissent {
                lens,
                class: view.class,
                reasoning: view.body.clone(),
            })
        });
    best.dissent = dissenting.collect();
    let tools = others.iter().filter(|it| it.is_imported() && it.rule != best.rule);
    let tools = tools.map(|it| format!("`{}`", it.rule.id)).unique().join(", ");
    if !tools.is_empty() {
        best.body = format!("{}\n\nAlso reported by {tools}.", best.body).into();
    }
    for other in others {
        best.confidence = best.confidence.max(other.confidence);
        best.lenses.extend(&other.lenses);
        best.why = best.why.take().or(other.why.clone());
        best.fix = best.fix.take().or(other.fix.clone());
        best.citation = best.citation.take().or(other.citation.clone());
    }
}

fn add_to_group(first: &mut Finding, others: &[Finding]) {
    for other in others {
        first.confidence = first.confidence.max(other.confidence);
        first.lenses.extend(&other.lenses);
        let anchor = other.anchor.iter().map(|a| Location { path: a.path.clone(), line: a.line });
        first.locations.extend(anchor.chain(other.locations.iter().cloned()));
    }
    let is_new = |name: &&str| !code_spans(&first.title).contains(name);
    let names = others.iter().filter_map(|other| code_spans(&other.title).find(is_new)).unique();
    let more = if names.clone().count() > MAX_NAMES { " and more" } else { "" };
    let names = names.take(MAX_NAMES).map(|name| format!("`{name}`")).join(", ");
    if !names.is_empty() {
        first.body = format!("{} The same goes for {names}{more}.", first.body).into();
    }
}

/// Lets the repository decide how strict a convention is. Returns the reason to drop it, if any.
fn calibrate(finding: &mut Finding, prevalence: Prevalence, cut: u8) -> Option<Reason> {
    let Prevalence { following, sampled } = prevalence;
    if finding.is_firm() {
        return None;
    }
    if following * 2 < sampled {
        return Some(Reason::NotPrevalent { following, sampled });
    }
    if following * 5 < sampled * 4 && finding.class == Class::Must {
        finding.class = Class::Optional;
    }
    if finding.confidence >= UNCONFIRMED_CONVENTION {
        finding.confidence = finding.confidence.max(cut.min(DEFAULT_CONFIDENCE_CUT));
    }
    None
}

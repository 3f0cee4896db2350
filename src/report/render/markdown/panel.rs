//! `panel`'s report: a section for each lens that has findings, and no word of approval.

use itertools::Itertools;

use super::pieces::{self, bullets, folded, join, section};
use super::{guide, notes};
use crate::finding::{Finding, Reason};
use crate::report::render::{Options, inert, phrases};
use crate::report::{Discipline, Report};

pub fn body(report: &Report, options: &Options) -> String {
    let low_confidence = low_confidence(report);
    let summary = join([
        pieces::counts(report, low_confidence.len()),
        synthesis(report),
        pieces::summary_table(&report.findings),
    ]);
    let findings = report.findings.iter().map(|it| (it, pieces::findings([it]))).collect_vec();
    join([
        guide::opening(report),
        section("Summary", summary),
        guide::guide(report),
        pieces::still_open(report),
        by_lens(report, &findings),
        section("Set Aside", set_aside(report)),
        low_confidence_section(low_confidence.len(), pieces::findings(low_confidence)),
        section("The Change", pieces::facts(report)),
        discipline(report),
        section("Positive Observations", pieces::remarks(&report.praise)),
        pieces::caveats(report, options),
        no_approval(),
        pieces::usage(report),
    ])
}

pub fn synthesis(report: &Report) -> String {
    inert::blocks(report.synthesis.as_deref().unwrap_or_default())
}

pub fn set_aside(report: &Report) -> String {
    bullets(report.set_aside.iter().map(|it| {
        let place = it.record.path.as_deref().map(inert::code_span);
        let parts = [inert::line(&it.record.title)].into_iter().chain(place);
        let line = parts.chain([notes::id(&it.record.id), notes::set_aside(it)]).join(" · ");
        if it.counts() { format!("{line} **{}**", pieces::STILL_COUNTS) } else { line }
    }))
}

/// Each finding's text once, under the first lens that raised it. The lens with the worst comes first.
pub fn by_lens(report: &Report, findings: &[(&Finding, String)]) -> String {
    let title = |(finding, _): &(&Finding, String)| {
        let lens = report.lenses.iter().find(|lens| finding.lenses.contains(lens.id));
        lens.map_or("Other Findings", |lens| lens.title)
    };
    join(findings.iter().map(title).unique().map(|lens| {
        let of_lens = findings.iter().filter(|it| title(it) == lens);
        section(lens, join(of_lens.map(|(_, text)| text.clone())))
    }))
}

/// The findings that are folded away instead of hidden.
pub fn low_confidence(report: &Report) -> Vec<&Finding> {
    let low_confidence =
        report.dropped.iter().filter(|it| matches!(it.reason, Reason::LowConfidence { .. }));
    low_confidence.map(|dropped| &dropped.finding).collect()
}

pub fn low_confidence_section(count: usize, list: String) -> String {
    folded(&phrases::count(count, "low-confidence finding"), list)
}

/// A PASS would read as approval, so the verdicts appear only when they ask for something.
pub fn discipline(report: &Report) -> String {
    let discipline =
        Some(&report.discipline).filter(|it| !Discipline::passes(it) || !it.splits.is_empty());
    section("PR Discipline", discipline.map(pieces::discipline).unwrap_or_default())
}

pub fn no_approval() -> String {
    format!("---\n\n*{}*", phrases::NO_APPROVAL)
}

//! `panel`'s comment: a section for each lens that has findings, and no word of approval.

use itertools::Itertools;

use super::{join, pieces, section};
use crate::finding::{Finding, Reason};
use crate::outcome::{Discipline, Report};
use crate::render::{Options, inert, words};

pub fn body(report: &Report, options: &Options) -> String {
    let doubtful =
        report.dropped.iter().filter(|it| matches!(it.reason, Reason::LowConfidence { .. }));
    let doubtful = doubtful.map(|dropped| &dropped.finding).collect_vec();
    let summary = join([
        pieces::counts(report, doubtful.len()),
        inert::blocks(report.synthesis.as_deref().unwrap_or_default()),
        pieces::summary_table(&report.findings),
    ]);
    // A PASS would read as approval, so the verdicts appear only when they ask for something.
    let discipline =
        Some(&report.discipline).filter(|it| !Discipline::passes(it) || !it.splits.is_empty());
    join([
        section("Summary", summary),
        by_lens(report),
        folded(&doubtful),
        section("The Change", pieces::facts(report)),
        section("PR Discipline", discipline.map(pieces::discipline).unwrap_or_default()),
        section("Positive Observations", pieces::remarks(&report.praise)),
        pieces::caveats(report, options),
        "---".to_owned(),
        format!("*{}*", words::NO_APPROVAL),
        pieces::usage(report),
    ])
}

/// Each finding once, under the first lens that raised it. The lens with the worst comes first.
fn by_lens(report: &Report) -> String {
    let title = |finding: &Finding| {
        let lens = report.lenses.iter().find(|lens| finding.lenses.contains(lens.id));
        lens.map_or("Other Findings", |lens| lens.title)
    };
    join(report.findings.iter().map(title).unique().map(|lens| {
        section(lens, pieces::findings(report.findings.iter().filter(|it| title(it) == lens)))
    }))
}

fn folded(findings: &[&Finding]) -> String {
    if findings.is_empty() {
        return String::new();
    }
    let summary = words::count(findings.len(), "low-confidence finding");
    let list = pieces::findings(findings.iter().copied());
    format!("<details>\n<summary>{summary}</summary>\n\n{list}\n\n</details>")
}

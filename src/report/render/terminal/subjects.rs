//! `review`'s findings once more, by design, project rules and history.

use super::page::{Page, paint};
use super::style::{LINK, badge};
use crate::report::render::{one_line, phrases};
use crate::report::{LensSection, Report};

const SECTIONS: [(&str, LensSection); 4] = [
    ("Design (tactical DDD)", LensSection::TacticalDesign),
    ("Design (strategic DDD)", LensSection::StrategicDesign),
    ("Project rules", LensSection::ProjectRules),
    ("History", LensSection::History),
];

/// A lens that found nothing gets no section. One that did not run is among the gaps.
pub fn subjects(page: &mut Page, report: &Report) {
    for (title, section) in SECTIONS {
        let mut findings = report.findings_in(section).peekable();
        if findings.peek().is_some() {
            page.heading(title);
        }
        for finding in findings {
            let (badge, title) = (badge(finding.class), one_line(&finding.title));
            let place = phrases::place(finding, |span| paint(LINK, span));
            page.hang("  - ", &format!("{badge} {title} · {place}"));
        }
    }
}

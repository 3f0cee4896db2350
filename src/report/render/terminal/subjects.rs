//! `review`'s findings once more, by design, project rules and history.

use super::page::{Page, paint};
use super::style::{LINK, badge};
use crate::finding::lens_id;
use crate::report::Report;
use crate::report::render::{one_line, phrases};

const SECTIONS: [(&str, &str); 4] = [
    ("Design (tactical DDD)", lens_id::TACTICAL_DDD),
    ("Design (strategic DDD)", lens_id::STRATEGIC_DDD),
    ("Project rules", lens_id::RULES),
    ("History", lens_id::HISTORY),
];

/// A lens that found nothing gets no section. One that did not run is among the gaps.
pub fn subjects(page: &mut Page, report: &Report) {
    for (title, lens) in SECTIONS {
        let mut findings = report.raised_by(lens).peekable();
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

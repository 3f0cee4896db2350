//! The report in Code Climate's format, which GitLab shows as Code Quality.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::finding::{Class, Finding, Severity};
use crate::report::Report;
use crate::report::printable::printable_json;

pub fn code_quality(report: &Report) -> String {
    printable_json(&json!(report.findings.iter().map(|it| issue(it, report)).collect_vec()))
}

/// Every issue needs a file and a line, so one that has none in the reviewed version gets a first.
fn issue(finding: &Finding, report: &Report) -> Value {
    let path = finding.path().or(report.files.first().map(|it| &*it.path)).unwrap_or(".");
    let line = finding.anchor_at_head().map_or(1, |at| at.line.max(1));
    let severity = match (finding.class, finding.severity) {
        (Class::Must, Severity::High) => "critical",
        (Class::Must, _) => "major",
        (Class::Optional, _) => "minor",
        (Class::Question, _) => "info",
    };
    json!({
        "description": format!("{}: {}", finding.title, finding.body),
        "check_name": finding.rule.id,
        "fingerprint": finding.id,
        "severity": severity,
        "location": { "path": path, "lines": { "begin": line } },
    })
}

//! The report as SARIF 2.1.0.

use itertools::Itertools;
use serde_json::{Value, json};

use super::gaps::{self, GapKind, Subject};
use super::phrases;
use crate::finding::{Class, Finding, Rule, Side};
use crate::report::Report;
use crate::report::printable::{printable_json, url_path};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn sarif(report: &Report) -> String {
    let rules = report.findings.iter().map(|finding| &finding.rule).unique_by(|rule| &rule.id);
    printable_json(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "peerage",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.map(rule).collect_vec(),
            }},
            "invocations": [{
                "executionSuccessful": report.is_complete(),
                "toolExecutionNotifications": notifications(report),
            }],
            "results": report.findings.iter().map(|it| result(it, report)).collect_vec(),
        }],
    }))
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": message(&rule.summary),
        "defaultConfiguration": { "level": level(rule.class) },
    })
}

fn level(class: Class) -> &'static str {
    match class {
        Class::Must => "error",
        Class::Optional => "warning",
        Class::Question => "note",
    }
}

fn result(finding: &Finding, report: &Report) -> Value {
    // Code scanning refuses a result without a file, so one is named where the reviewed version
    // has no line to point at.
    let (own, aside) = match &finding.anchor {
        Some(at) if at.side == Side::New => {
            (Some(location(&at.path, Some((at.line, at.end_line)))), None)
        }
        Some(at) => (
            Some(location(&at.path, None)),
            Some(format!("About removed code at {}.", phrases::span(at))),
        ),
        None => {
            let first = report.files.first().map(|file| location(&file.path, None));
            (first, Some("About the whole change.".to_owned()))
        }
    };
    let related = finding.locations.iter().unique_by(|at| (&at.path, at.line));
    let related = related.map(|at| location(&at.path, Some((at.line, at.line))));

    let details = [("Why", &finding.why), ("Fix", &finding.fix), ("See", &finding.citation)];
    let details = details
        .into_iter()
        .filter_map(|(label, text)| Some(format!("{label}: {}", text.as_ref()?)));
    let opening = [format!("{}.", finding.title), finding.body.to_string()];
    let text =
        opening.into_iter().chain(details).chain(aside).filter(|it| !it.is_empty()).join("\n\n");
    json!({
        "ruleId": finding.rule.id,
        "level": level(finding.class),
        "message": message(&text),
        "locations": own.as_slice(),
        "relatedLocations": related.collect_vec(),
        "partialFingerprints": { "peerage/v1": finding.id },
        "properties": { "confidence": finding.confidence, "lenses": finding.lenses },
    })
}

fn location(path: &str, lines: Option<(usize, usize)>) -> Value {
    let uri = url_path(path);
    let mut place = json!({ "artifactLocation": { "uri": uri, "uriBaseId": "%SRCROOT%" } });
    if let Some((start, end)) = lines.filter(|(start, _)| *start > 0) {
        place["region"] = json!({ "startLine": start, "endLine": end.max(start) });
    }
    json!({ "physicalLocation": place })
}

fn notifications(report: &Report) -> Vec<Value> {
    let gaps = gaps::all(report).into_iter().map(|gap| {
        let (level, label) = match gap.kind {
            GapKind::Failed => ("error", "Failed"),
            GapKind::ChecksOnly => ("note", "Checks only"),
            _ => ("note", "Skipped"),
        };
        let subject = match (gap.subject, gap.names.as_slice()) {
            (Subject::Lens, [only]) => format!("{only} lens"),
            (Subject::Lens, all) => format!("{} lenses ({})", all.len(), all.join(", ")),
            (Subject::File, _) => gap.paths(str::to_owned),
        };
        (level, format!("{label}: {subject}: {}", gap.reason))
    });
    let no_model = report.model.is_none().then(|| phrases::NO_MODEL.to_owned());
    let due = phrases::tasks_due(&report.due, str::to_owned)
        .map(|due| format!("{due}. {}", phrases::HOW_TO_ANSWER));
    let invalid = phrases::invalid_answers(&report.due)
        .map(|(answer, fault)| format!("{answer} is invalid: {fault}"));
    let obstacles = report.obstacles.iter().map(ToString::to_string);
    let warnings = no_model.into_iter().chain(due).chain(invalid).chain(obstacles);
    let all = gaps.chain(warnings.map(|text| ("warning", text)));
    all.map(|(level, text)| json!({ "level": level, "message": message(&text) })).collect()
}

/// SARIF reads single braces as placeholders, and `[text](address)` as a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

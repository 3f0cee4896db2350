//! Foreign text in every field of a report stays text in every output.

use testkit::foreign::{self, assert_loggable, assert_postable, assert_printable};

use super::*;
use crate::commands::resolve::text::{EvidenceLine, evidence};
use crate::finding::Finding;
use crate::repo::change::{Capability, ForgeKind, PullId};
use crate::repo::git::Oid;
use crate::report::render::markdown::post;
use crate::report::{Command, LensStatus, Posting, Read, WriteStatus};
use crate::support::redact::Redacted;

fn hostile(seed: u64) -> Report {
    let mut seeds = seed * 1000..;
    let mut text = || Redacted::from(foreign::text(seeds.next().unwrap()));
    let mut report =
        Report { title: text(), compared: Label::words(text()), synthesis: Some(text()), ..rich() };
    report.command = if seed.is_multiple_of(2) { Command::Review } else { Command::Panel };
    report.files.iter_mut().for_each(|file| file.path = text().into());
    (report.files[0].read, report.lenses[0].model) =
        (Read::Failed(text()), LensStatus::Failed(text()));
    (report.facts[0].text, report.praise[0], report.obstacles[0]) = (text(), text(), text());
    report.discipline.splits[0].goal = text();
    report.discipline.splits[0].paths = vec![text().into()];
    let dropped = report.dropped.iter_mut().map(|dropped| &mut dropped.finding);
    for finding in report.findings.iter_mut().chain(dropped) {
        let placed = finding.clone().at(&text(), 1).also_at(&text(), 2);
        let explained = placed.because(text()).fixed_by(text()).citing(text());
        let (excerpt, replacement) = (excerpt(1, &text()), Some(text()));
        *finding = Finding { title: text(), body: text(), excerpt, replacement, ..explained };
        finding.dissent.iter_mut().for_each(|dissent| dissent.reasoning = text());
    }
    let (url, note) = ("url".to_owned(), Some(text()));
    report.ledger = vec![Posting {
        kind: "reply",
        url,
        status: WriteStatus::Failed,
        note,
        cause: None,
        problem: None,
    }];
    report
}

fn reports() -> impl Iterator<Item = Report> {
    (0..48).map(hostile)
}

#[test]
fn in_what_is_printed() {
    // Only our own colours are taken out.
    let colour = Regex::new("\x1b\\[([0-7]|[349][0-9])m").unwrap();
    for report in reports() {
        let text = colour.replace_all(&terminal(&report, &options(true)), "").into_owned();
        let (json, sarif) = (json(&report), sarif(&report));
        assert_eq!(parsed(&json)["summary"], report.synthesis.unwrap().as_str());
        assert!(!parsed(&sarif).to_string().contains("]("), "an embedded link in {sarif}");
        for output in [actions::defused(&text).into_owned(), json, sarif] {
            assert_printable(&output);
            assert_loggable(&output);
        }
    }
}

#[test]
fn in_what_is_posted() {
    let (kind, forge) = (ForgeKind::GitHub, "https://forge.test".into());
    let pull = PullId { kind, forge, repository: "o/r".into(), number: 7 };
    let id = Oid::parse(&"a1".repeat(20)).unwrap();
    let own_line = Regex::new(r"(?m)^<!-- peerage:finding (v1 [\w -]*|end) -->$").unwrap();
    for report in reports() {
        let (finding, said) = (&report.findings[0], &report.title);
        let line = EvidenceLine { outcome: "fixed", detail: said.to_string(), url: None };
        let gates = [(said.as_str(), said.as_str())].into_iter();
        let comment = |limit| {
            let (marker, threads) = Default::default();
            let comment = markdown::comment("", &report, Some(&pull), &marker, &threads, limit);
            own_line.replace_all(&comment, "").into_owned()
        };
        let texts = [
            markdown(&report, &options(true)).into(),
            comment(60_000),
            comment(3_000),
            post::inline(finding, Some(said), &[]),
            post::inline(finding, Some(said), &[Capability::Range, Capability::Suggest]),
            post::escalation(finding, finding.class),
            post::confirmation(finding, "url", None),
            post::addition(said),
            post::withdrawal(said),
            evidence(&id, &id, gates, &[line], report.praise.iter()).unwrap().into(),
        ];
        texts.iter().for_each(|text| assert_postable(text));
    }
}

#[test]
fn in_annotations() {
    let form = r"^::(error|warning|notice) file=[^,:]*,line=1,endLine=1,title=[^,:]*::";
    let form = Regex::new(form).unwrap();
    for report in reports() {
        let annotations = actions::annotations(&report);
        assert_printable(&annotations);
        assert!(!annotations.contains("##["), "{annotations}");
        assert!(annotations.lines().map(|line| form.is_match(line)).eq([true; 3]), "{annotations}");
    }
}

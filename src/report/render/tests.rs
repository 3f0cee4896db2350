mod foreign;
mod samples;

use anstream::adapter::strip_str;
use insta::assert_snapshot;
use proptest::prelude::*;
use serde_json::{Value, json as value};

use self::samples::{checks_only, excerpt, failed, panel, rich, waiting};
use super::testing::published_schema;
use super::*;
use crate::finding::Side;
use crate::repo::change::Label;
use crate::report::Report;

fn options(show_dropped: bool) -> Options {
    Options { show_dropped, width: 60, with_model: "peerage review --model ollama/NAME".into() }
}

fn samples() -> [(&'static str, Report); 5] {
    [
        ("rich", rich()),
        ("panel", panel()),
        ("checks_only", checks_only()),
        ("failed", failed()),
        ("waiting", waiting()),
    ]
}

fn plain_terminal(report: &Report, options: &Options) -> String {
    strip_str(&terminal(report, options)).to_string()
}

fn every_format(report: &Report) -> [String; 4] {
    let options = options(true);
    [
        plain_terminal(report, &options),
        markdown(report, &options).to_string(),
        json(report),
        sarif(report),
    ]
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn reports_read_well() {
    for (name, report) in samples() {
        let options = options(name == "rich");
        let text = plain_terminal(&report, &options);
        assert!(text.lines().all(|line| line.chars().count() <= options.width), "{text}");
        assert_snapshot!(format!("{name}_terminal"), text);
        assert_snapshot!(format!("{name}_markdown"), markdown(&report, &options));
    }
    assert_snapshot!("panel_json", json(&panel()));
    assert_snapshot!("rich_sarif", sarif(&rich()).replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn every_report_fits_the_published_schema() {
    let validator = jsonschema::validator_for(&published_schema::<json::Report>("report")).unwrap();
    for (_, report) in samples() {
        validator.validate(&parsed(&json(&report))).unwrap();
    }
}

#[test]
fn design_rules_and_history_have_a_section_only_where_they_found_something() {
    let mut report = rich();
    let sections = |report: &Report| {
        let text = plain_terminal(report, &options(false));
        ["Design (tactical DDD)", "Design (strategic DDD)", "Project rules", "History"]
            .map(|title| text.contains(&format!("\n{title}\n  - ")))
    };
    assert_eq!(sections(&report), [false, false, false, true]);
    report.findings[0].lenses.extend(["tactical-ddd", "strategic-ddd", "rules"]);
    assert_eq!(sections(&report), [true; 4]);
    report.command = crate::report::Command::Panel;
    assert_eq!(sections(&report), [false; 4]);
}

#[test]
fn only_what_was_missed_is_listed_as_not_looked_at() {
    let mut report = checks_only();
    report.files[1].read = crate::report::Read::NothingToRead("renamed without changes".into());
    let options = Options { width: 100, ..options(false) };
    for text in [plain_terminal(&report, &options), markdown(&report, &options).to_string()] {
        let text = text.replace(['*', '`'], "");
        for line in [
            "Lenses that do not apply: dependencies, feedback\n",
            "- Flags or settings left out the strategic-ddd lens.\n",
            "- The bugs, rules and tactical-ddd lenses did not run: no model was named.\n",
            "- docs/new logo.png was not read: binary file.\n",
        ] {
            assert!(text.contains(line), "{line}{text}");
        }
        assert!(!text.contains("no manifest changed") && !text.contains("renamed"), "{text}");
    }
    for text in [json(&report), sarif(&report)] {
        assert!(text.contains("no manifest changed") && text.contains("renamed"), "{text}");
    }
}

#[test]
fn long_ids_and_a_shared_folder_are_shortened() {
    let mut report = checks_only();
    let (base, head) = (report.base.clone().unwrap(), report.head.clone().unwrap());
    report.compared = Label::range((base.as_str(), &base), (head.as_str(), &head));
    report.files[0].path = "src/shop/cart.py".into();
    report.files[1].path = "src/shopping/list.py".into();
    let text = plain_terminal(&report, &options(false));
    assert!(text.starts_with("peerage review · a1a1a1a1a...b2b2b2b2b\n"), "{text}");
    assert!(text.contains("order: shop/cart.py, shopping/list.py (in src/)\n"), "{text}");
}

#[test]
fn machines_can_tell_an_incomplete_review() {
    let both = Report { due: waiting().due, ..failed() };
    for (report, status) in [
        (checks_only(), "complete"),
        (waiting(), "waiting"),
        (failed(), "incomplete"),
        (both, "incomplete"),
    ] {
        let (json, sarif) = (parsed(&json(&report)), parsed(&sarif(&report)));
        let invocation = &sarif["runs"][0]["invocations"][0];
        let notes = invocation["toolExecutionNotifications"].as_array().unwrap();
        assert_eq!(json["status"], status);
        assert_eq!(json["complete"], status == "complete");
        assert_eq!(invocation["executionSuccessful"], status == "complete");
        assert_eq!(notes.iter().any(|note| note["level"] == "error"), status == "incomplete");
    }
    let fault = value!({ "path": "exchange/2e.task.json", "fault": "`findings` is missing" });
    assert_eq!(parsed(&json(&waiting()))["tasks"][1], fault);
}

#[test]
fn our_reports_are_recognised_and_other_files_are_not() {
    for (_, report) in samples() {
        for text in every_format(&report).into_iter().chain([terminal(&report, &options(false))]) {
            assert!(is_report(text.as_bytes()), "{text}");
            assert!(is_report(format!("\u{feff}{}", text.replace('\n', "\r\n")).as_bytes()));
        }
    }
    let other_tool = sarif(&rich()).replace("peerage", "other");
    for text in
        ["", "peerage review --local\n", "## peerage review\n", r#"{"version": 1}"#, &other_tool]
    {
        assert!(!is_report(text.as_bytes()), "{text}");
    }
}

#[test]
fn no_format_passes_on_an_escape_or_a_mention() {
    let hostile = "x\x1b[8m\u{9b}\u{202e}\x07\r @bob <!-- peerage -->";
    let mut report = Report { title: hostile.into(), compared: Label::words(hostile), ..panel() };
    report.synthesis = Some(hostile.into());
    report.model = Some(hostile.into());
    report.due = vec![(format!("{hostile}/{hostile}").into(), Some(hostile.into()))];
    report.files.iter_mut().for_each(|file| file.path = hostile.into());
    report.facts[0].text = hostile.into();
    report.praise[0] = hostile.into();
    report.discipline.splits[0].goal = hostile.into();
    let finding = report.findings[0].rule.finding(hostile, hostile).at(hostile, 1);
    report.findings[0] = finding.because(hostile).citing(hostile).also_at(hostile, 2);
    report.findings[0].excerpt = excerpt(1, hostile);
    report.findings[0].replacement = Some(hostile.into());
    report.dropped[0].finding = report.findings[0].clone();

    let [_, markdown, json, sarif] = every_format(&report);
    for text in [&terminal(&report, &options(true)), &markdown, &json, &sarif] {
        assert!(!text.contains("\x1b[8m") && !text.contains(['\u{9b}', '\u{202e}', '\x07', '\r']));
    }
    assert_eq!(parsed(&json)["summary"], hostile);
    assert!(!markdown.contains("<!-- peerage"));
    let mut in_code = false;
    for event in pulldown_cmark::Parser::new(&markdown) {
        use pulldown_cmark::{Event, Tag};
        match event {
            Event::Text(text) => assert!(in_code || !text.contains("@bob"), "{text}"),
            other => in_code = matches!(other, Event::Start(Tag::CodeBlock(_))),
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_excerpt_can_be_drawn_within_the_width(
        code in "(a| |\t|\n|\n|\r|é|語|\u{301}|\u{3000}|\x1b|x{70}){0,30}",
        (first, line, length) in (0..4_usize, 0..6_usize, 0..14_usize),
    ) {
        let mut report = rich();
        let finding = report.findings.remove(0).spanning("a", line, line + length, Side::New);
        report.findings = vec![crate::finding::Finding { excerpt: excerpt(first, &code), ..finding }];
        let text = plain_terminal(&report, &options(false));
        prop_assert!(text.lines().all(|line| textwrap::core::display_width(line) <= 60), "{text}");
    }
}

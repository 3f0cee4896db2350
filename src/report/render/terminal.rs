//! The report for a terminal. It reads the same once its colours are stripped.

pub mod page;
mod snippet;
mod style;
mod subjects;

use anstyle::Style;
use page::Page;
pub use style::{ADDED, ALARM, CAUTION, FAINT, LINK, PLAIN, STRONG, badge};
use style::{class_style, paint};

use super::gaps::{self, GapKind};
use super::{Options, one_line, phrases, posting};
use crate::finding::{Dropped, Finding};
use crate::report::{Command, Report};

pub fn terminal(report: &Report, options: &Options) -> String {
    let mut page = Page::new(options.width);
    header(&mut page, report);
    match &report.recap {
        Some(recap) => {
            page.gap();
            page.prose(recap);
        }
        None => change(&mut page, report),
    }
    if report.recap.is_some() || report.plan.is_none() {
        page.list("Still open", &Vec::from_iter(phrases::still_open(report).map(Into::into)));
    }
    for each in &report.findings {
        finding(&mut page, each);
    }
    page.list("Set aside", &Vec::from_iter(phrases::set_aside(report).map(Into::into)));
    page.list("Existing threads", &Vec::from_iter(phrases::threads(report).map(Into::into)));
    if report.command == Command::Review {
        subjects::subjects(&mut page, report);
    }
    page.list("Done well", &report.praise);
    page.list("Obstacles", &report.obstacles);
    if options.show_dropped {
        dropped(&mut page, &report.dropped);
    }
    if let Some(synthesis) = &report.synthesis {
        page.heading("The panel's view");
        page.prose(synthesis);
    }
    not_looked_at(&mut page, report);
    closing(&mut page, report, options);
    let posting = match (&report.plan, report.ledger.as_slice()) {
        (Some(plan), []) => posting::preview(report, plan),
        (_, ledger) => posting::ledger(ledger),
    };
    if !posting.is_empty() {
        page.gap();
        posting.lines().for_each(|line| page.verbatim(line));
    }
    page.into_text()
}

fn header(page: &mut Page, report: &Report) {
    let command = paint(STRONG, phrases::command(report));
    page.flush(&format!("{command} · {}", phrases::compared(report, one_line)));
    page.say(PLAIN, &report.title);
    page.say(state_style(report), phrases::warning(report).unwrap_or_default());
}

fn change(page: &mut Page, report: &Report) {
    if report.files.is_empty() {
        return;
    }
    page.gap();
    page.flush(&format!("{} {}", paint(STRONG, "The change:"), phrases::extent(report)));
    if let Some(overview) = &report.overview.overview {
        page.prose(overview);
    }
    let mut verdict = |name, passes, why: &str| match passes {
        true => page.field(FAINT, name, why),
        false => page.field(ALARM, name, &format!("FAIL, {why}")),
    };
    let discipline = &report.discipline;
    if let Some(scope) = discipline.scope {
        verdict("Scope", scope.passes(), phrases::scope(scope));
    }
    if let Some(size) = &discipline.size {
        verdict("Size", size.passes(), &phrases::size(size));
    }
    if !discipline.splits.is_empty() {
        page.field(FAINT, "Split", "land these in turn");
    }
    for (number, split) in (1..).zip(&discipline.splits) {
        let paths = phrases::some_of(split.paths.iter().cloned(), 4);
        page.hang(&format!("    {number}. "), &one_line(&split.goal));
        if !paths.is_empty() {
            page.hang("       ", &paint(FAINT, &paths));
        }
    }
    for (topic, facts) in phrases::facts(report) {
        page.fields(topic, &facts);
    }
    if let Some(order) = phrases::reading_order(report, str::to_owned) {
        page.field(FAINT, "Reading order", &order);
    }
    if let Some((label, lenses)) = gaps::not_applicable(report) {
        page.field(FAINT, label, &lenses);
    }
}

fn finding(page: &mut Page, finding: &Finding) {
    let style = class_style(finding.class);
    page.gap();
    page.flush(&format!("{} {}", badge(finding.class), paint(STRONG, &finding.title)));
    page.hang("  ", &phrases::place(finding, |span| paint(LINK, span)));
    for line in snippet::lines(finding, style, page.width() - 2) {
        page.verbatim(&format!("  {line}"));
    }
    page.prose(&finding.body);
    for (label, text) in [("Why", &finding.why), ("Fix", &finding.fix), ("See", &finding.citation)]
    {
        if let Some(text) = text {
            page.field(FAINT, label, text);
        }
    }
    if let Some(replacement) = &finding.replacement {
        let is_removal = replacement.is_empty();
        page.hang(
            "  ",
            &paint(FAINT, if is_removal { "Delete these lines." } else { "Replace with:" }),
        );
        textwrap::dedent(replacement).lines().for_each(|line| page.code(ADDED, line));
    }
    if !finding.locations.is_empty() {
        page.field(
            FAINT,
            "Also at",
            &phrases::some_of(phrases::other_places(finding).map(|at| one_line(&at)), 8),
        );
    }
    for dissent in &finding.dissent {
        page.field(FAINT, "Dissent", &phrases::dissent(dissent));
    }
    page.hang("  ", &paint(FAINT, &phrases::provenance(finding)));
}

fn dropped(page: &mut Page, dropped: &[Dropped]) {
    if !dropped.is_empty() {
        page.heading("Dropped");
    }
    for Dropped { finding, reason } in dropped {
        page.hang(
            "  - ",
            &format!("{}: {}", phrases::class(finding.class), one_line(&finding.title)),
        );
        let place = phrases::place(finding, str::to_owned);
        page.hang("    ", &paint(FAINT, &format!("{place} · {} · {reason}", finding.rule.id)));
    }
}

fn not_looked_at(page: &mut Page, report: &Report) {
    let gaps = gaps::missed(report);
    if !gaps.is_empty() {
        page.heading("Not looked at");
    }
    let mut previous = None;
    for gap in gaps {
        let (what, why) = gap.sentence(str::to_owned);
        let what = paint(if gap.kind == GapKind::Failed { ALARM } else { PLAIN }, &what);
        let is_repeated = previous.replace(gap.reason) == Some(gap.reason);
        let why = if is_repeated { "the reason is the same." } else { &why };
        page.hang("  - ", &format!("{what} {}", one_line(why)));
    }
}

fn closing(page: &mut Page, report: &Report, options: &Options) {
    page.gap();
    page.say(state_style(report), &phrases::totals(report));
    page.say(state_style(report), &phrases::verdict(report).unwrap_or_default());
    page.say(PLAIN, &phrases::reread(report).unwrap_or_default());
    if let Some(withheld) = phrases::withheld(report, 0) {
        let hint = if options.show_dropped { "" } else { " (see --show-dropped)" };
        page.say(FAINT, &format!("{withheld}{hint}."));
    }
    page.say(FAINT, &phrases::usage(report).unwrap_or_default());
    if report.command == Command::Panel {
        page.say(PLAIN, phrases::NO_APPROVAL);
    }
    if report.model.is_none() && !report.files.is_empty() && report.recap.is_none() {
        page.say(PLAIN, &format!("{} To have a model read it:", phrases::NO_MODEL));
        page.verbatim(&format!("  {}", paint(LINK, &options.with_model)));
    }
    if let Some(due) = phrases::tasks_due(&report.due, str::to_owned) {
        page.heading(&due);
        page.prose(phrases::HOW_TO_ANSWER);
        for name in phrases::task_names(&report.due) {
            page.verbatim(&format!("  - {name}"));
        }
        for (answer, fault) in phrases::invalid_answers(&report.due) {
            page.field(ALARM, "Invalid", &format!("{answer}: {fault}"));
        }
    }
}

fn state_style(report: &Report) -> Style {
    match (report.has_failed(), report.is_waiting()) {
        (true, _) => ALARM,
        (false, true) => CAUTION,
        (false, false) => STRONG,
    }
}

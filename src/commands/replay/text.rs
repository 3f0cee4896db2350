//! A replay, for a terminal and as Markdown.

use itertools::Itertools;

use super::result::{Replay, ReplayedChange, RuleHits};
use crate::finding::Finding;
use crate::report::render::inert::{self, code_span};
use crate::report::render::markdown::{bullets, join, pieces, section};
use crate::report::render::one_line;
use crate::report::render::phrases::{self, count};
use crate::report::render::terminal::page::{Page, paint};
use crate::report::render::terminal::{ALARM, FAINT, LINK, PLAIN, STRONG, badge};
use crate::support::redact::Redacted;

const HEADINGS: [&str; 4] = ["Rule", "Changes", "Blocked", "Findings"];
const INCOMPLETE: &str = "Incomplete: some changes were not checked in full.";
const CHECKS_ONLY: &str = "Only checks ran, with today's settings. No model was asked.";

pub fn terminal(replay: &Replay, width: usize) -> String {
    let mut page = Page::new(width);
    page.flush(&format!("{} · {}", paint(STRONG, "peerage replay"), range(replay, one_line)));
    let hits = replay.hits();
    for RuleHits { rule, findings } in &hits {
        page.heading(rule);
        for (change, findings) in &findings.iter().chunk_by(|(change, _)| commit(change)) {
            page.hang("  ", &paint(FAINT, &change));
            for (_, finding) in findings {
                page.hang(
                    "    ",
                    &format!("{} {}", badge(finding.class), one_line(&finding.title)),
                );
                page.hang("      ", &phrases::place(finding, |span| paint(LINK, span)));
                page.hang("      ", &one_line(&finding.body));
            }
        }
    }
    page.list("Not checked", &failures(replay));
    page.list("Obstacles", &replay.obstacles);

    // The figures come last, where a terminal leaves them in view.
    if let Some(widest) = hits.iter().map(|it| it.rule.len()).max() {
        let line = |[rule, changes, blocked, findings]: [String; 4]| {
            format!("{:widest$}  {changes:>7}  {blocked:>7}  {findings:>8}", one_line(&rule))
        };
        page.gap();
        page.verbatim(&paint(STRONG, &line(HEADINGS.map(String::from))));
        hits.iter().for_each(|it| page.verbatim(&line(row(it, str::to_owned))));
    }
    page.gap();
    page.say(FAINT, &unfired(replay, str::to_owned));
    percentages(replay).iter().for_each(|share| page.say(STRONG, share));
    page.say(ALARM, if replay.is_complete() { "" } else { INCOMPLETE });
    page.say(PLAIN, CHECKS_ONLY);
    page.into_text()
}

pub fn markdown(replay: &Replay) -> String {
    let hits = replay.hits();
    let line = |cells: [String; 4]| format!("| {} |", cells.map(|it| inert::cell(&it)).join(" | "));
    let table = match hits.iter().map(|it| line(row(it, code_span))).join("\n") {
        rows if rows.is_empty() => rows,
        rows => format!("{}\n|---|--:|--:|--:|\n{rows}", line(HEADINGS.map(String::from))),
    };
    let item = |(change, finding): &(&ReplayedChange, &Finding)| {
        let lines = [inert::line(&commit(change)), inert::line(&finding.body)];
        format!("{}\\\n{}", pieces::headline(finding), lines.join("\\\n"))
    };
    let list = |title, items: &[Redacted]| {
        section(title, bullets(items.iter().map(|item| inert::line(item))))
    };
    let summary = [
        format!("## peerage replay · {}", range(replay, code_span)),
        if replay.is_complete() { String::new() } else { format!("> **{INCOMPLETE}**") },
        bullets(percentages(replay)),
        table,
        unfired(replay, code_span),
        CHECKS_ONLY.to_owned(),
        list("Not checked", &failures(replay)),
        list("Obstacles", &replay.obstacles),
    ];
    let rules =
        hits.iter().map(|it| section(&code_span(it.rule), bullets(it.findings.iter().map(item))));
    join(summary.into_iter().chain(rules)) + "\n"
}

fn range(replay: &Replay, code: impl Fn(&str) -> String) -> String {
    format!("the last {} of {}", count(replay.changes.len(), "change"), code(&replay.revision))
}

fn commit(change: &ReplayedChange) -> String {
    format!("{} {}", change.commit.short(), change.title)
}

fn row(hits: &RuleHits, code: impl Fn(&str) -> String) -> [String; 4] {
    let counts = [hits.changes(), hits.blocked(), hits.findings.len()];
    let [changes, blocked, findings] = counts.map(|count| count.to_string());
    [code(hits.rule), changes, blocked, findings]
}

fn unfired(replay: &Replay, code: impl Fn(&str) -> String) -> String {
    match phrases::some_of(replay.unfired_rules().map(code), 5) {
        rules if rules.is_empty() => rules,
        rules => format!("Never fired: {rules}."),
    }
}

fn percentages(replay: &Replay) -> Vec<String> {
    let total = replay.changes.len();
    let share = |what: &str, part: usize| {
        format!("{what}: {part} of {total} ({:.1}%)", 100.0 * part as f64 / total.max(1) as f64)
    };
    let mut percentages = vec![
        share("Changes with a blocking finding", replay.blocked()),
        share("Changes with any finding", replay.with_findings()),
    ];
    let too_large = Some(replay.too_large()).filter(|&changes| changes > 0);
    percentages.extend(too_large.map(|changes| share("Too large, and not counted above", changes)));
    percentages
}

fn failures(replay: &Replay) -> Vec<Redacted> {
    let failed = replay.changes.iter().filter(|change| !change.failures.is_empty());
    let reasons =
        |it: &ReplayedChange| phrases::some_of(it.failures.iter().map(|it| it.to_string()), 3);
    failed.map(|it| format!("{}: {}", it.commit.short(), reasons(it)).into()).collect()
}

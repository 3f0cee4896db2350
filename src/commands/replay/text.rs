//! A replay, for a terminal and as Markdown.

use itertools::Itertools;

use super::result::{Replay, Replayed, RuleHits};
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
    page.flush(&format!("{} · {}", paint(STRONG, "peerage replay"), extent(replay, one_line)));
    let firings = replay.firings();
    for RuleHits { rule, said } in &firings {
        page.heading(rule);
        for (change, findings) in &said.iter().chunk_by(|(change, _)| commit(change)) {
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
    if let Some(widest) = firings.iter().map(|it| it.rule.len()).max() {
        let line = |[rule, changes, blocked, findings]: [String; 4]| {
            format!("{:widest$}  {changes:>7}  {blocked:>7}  {findings:>8}", one_line(&rule))
        };
        page.gap();
        page.verbatim(&paint(STRONG, &line(HEADINGS.map(String::from))));
        firings.iter().for_each(|it| page.verbatim(&line(row(it, str::to_owned))));
    }
    page.gap();
    page.say(FAINT, &quiet(replay, str::to_owned));
    shares(replay).iter().for_each(|share| page.say(STRONG, share));
    page.say(ALARM, if replay.is_complete() { "" } else { INCOMPLETE });
    page.say(PLAIN, CHECKS_ONLY);
    page.into_text()
}

pub fn markdown(replay: &Replay) -> String {
    let firings = replay.firings();
    let line = |cells: [String; 4]| format!("| {} |", cells.map(|it| inert::cell(&it)).join(" | "));
    let table = match firings.iter().map(|it| line(row(it, code_span))).join("\n") {
        rows if rows.is_empty() => rows,
        rows => format!("{}\n|---|--:|--:|--:|\n{rows}", line(HEADINGS.map(String::from))),
    };
    let item = |(change, finding): &(&Replayed, &Finding)| {
        let lines = [inert::line(&commit(change)), inert::line(&finding.body)];
        format!("{}\\\n{}", pieces::headline(finding), lines.join("\\\n"))
    };
    let list = |title, items: &[Redacted]| {
        section(title, bullets(items.iter().map(|item| inert::line(item))))
    };
    let summary = [
        format!("## peerage replay · {}", extent(replay, code_span)),
        if replay.is_complete() { String::new() } else { format!("> **{INCOMPLETE}**") },
        bullets(shares(replay)),
        table,
        quiet(replay, code_span),
        CHECKS_ONLY.to_owned(),
        list("Not checked", &failures(replay)),
        list("Obstacles", &replay.obstacles),
    ];
    let rules =
        firings.iter().map(|it| section(&code_span(it.rule), bullets(it.said.iter().map(item))));
    join(summary.into_iter().chain(rules)) + "\n"
}

fn extent(replay: &Replay, code: impl Fn(&str) -> String) -> String {
    format!("the last {} of {}", count(replay.changes.len(), "change"), code(&replay.revision))
}

fn commit(change: &Replayed) -> String {
    format!("{} {}", change.commit.short(), change.title)
}

fn row(firings: &RuleHits, code: impl Fn(&str) -> String) -> [String; 4] {
    let counts = [firings.changes(), firings.blocked(), firings.said.len()];
    let [changes, blocked, findings] = counts.map(|count| count.to_string());
    [code(firings.rule), changes, blocked, findings]
}

fn quiet(replay: &Replay, code: impl Fn(&str) -> String) -> String {
    match phrases::some_of(replay.quiet_rules().map(code), 5) {
        rules if rules.is_empty() => rules,
        rules => format!("Never fired: {rules}."),
    }
}

fn shares(replay: &Replay) -> Vec<String> {
    let total = replay.changes.len();
    let share = |what: &str, part: usize| {
        format!("{what}: {part} of {total} ({:.1}%)", 100.0 * part as f64 / total.max(1) as f64)
    };
    let mut shares = vec![
        share("Changes with a blocking finding", replay.blocked()),
        share("Changes with any finding", replay.remarked_on()),
    ];
    let too_large = Some(replay.too_large()).filter(|&changes| changes > 0);
    shares.extend(too_large.map(|changes| share("Too large, and not counted above", changes)));
    shares
}

fn failures(replay: &Replay) -> Vec<Redacted> {
    let failed = replay.changes.iter().filter(|change| !change.failures.is_empty());
    let reasons = |it: &Replayed| phrases::some_of(it.failures.iter().map(|it| it.to_string()), 3);
    failed.map(|it| format!("{}: {}", it.commit.short(), reasons(it)).into()).collect()
}

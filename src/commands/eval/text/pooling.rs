//! The result of `eval --pool` as aligned tables.

use itertools::Itertools;

use super::{Escape, due, percent, table, title};
use crate::commands::eval::result::pooling::{
    ArmTotals, JudgedFinding, PooledCase, Pooling, SMALL_CHANGE_LINES,
};
use crate::commands::eval::result::{CaseState, Rate};
use crate::report::render::phrases::{self, count, number};

const MEASURES: [&str; 7] = [
    "Of the pool",
    "Worth reading",
    "Doubles",
    "Blocking, and defects",
    "F1",
    "Tokens in",
    "Fresh tokens",
];

/// `with_details` adds every miss and every finding that is not worth reading.
pub fn pooling(run: &Pooling, with_details: bool, escape: Escape) -> String {
    let judged = run.judged().count();
    let state = match run.cases.len() - judged {
        0 => count(judged, "case"),
        _ => format!("INCOMPLETE: {judged} of {} judged", count(run.cases.len(), "case")),
    };
    let mut parts =
        vec![format!("peerage eval · pooled, judged by {} · {state}", escape(&run.judge))];
    if judged > 0 {
        let rows = |cases| {
            let arms = run.arms.iter().enumerate();
            arms.map(move |(index, arm)| row(escape(&arm.name), &ArmTotals::of(index, cases)))
        };
        parts.push(table(&[&["Arm"][..], &MEASURES].concat(), rows(&run.cases)));
        let each = run.judged().flat_map(|case| {
            let start = vec![escape(&title(&case.name, case.kind)), number(case.lines)];
            rows(std::slice::from_ref(case)).map(move |row| [start.clone(), row].concat())
        });
        parts.push(table(&[&["Case", "Lines", "Arm"][..], &MEASURES].concat(), each));
        parts.extend(run.judged().filter(|_| with_details).flat_map(|it| details(run, it, escape)));
        parts.push(format!(
            "All but F1 and tokens is model-labelled. The pool is the distinct real defects that any arm found. \
             Fresh tokens are the median input that is no repeated prefix, on changes under {} lines.",
            number(SMALL_CHANGE_LINES)
        ));
    }
    if !run.left_out.is_empty() {
        let names = escape(&run.left_out.join(", "));
        parts.push(format!("Left out, because not every arm scored them: {names}."));
    }
    let failed = run.cases.iter().filter_map(|case| {
        let name = escape(&title(&case.name, case.kind));
        Some(format!("- NOT JUDGED {name}: {}", escape(case.reason.as_ref()?)))
    });
    parts.push({ failed }.join("\n"));
    let is_complete = !run.has(CaseState::Waiting) && !run.has(CaseState::Failed);
    parts.extend(phrases::used(&run.judge, run.usage, is_complete).map(|used| escape(&used)));
    parts.push(due(&run.due, escape));
    parts.iter().filter(|part| !part.is_empty()).join("\n\n")
}

fn row(arm: String, totals: &ArmTotals) -> Vec<String> {
    let counted = |rate: Rate| match rate.of {
        0 => "-".to_owned(),
        _ => format!("{} of {} ({})", rate.count, rate.of, percent(rate)),
    };
    vec![
        arm,
        counted(totals.pool),
        counted(totals.worth_reading),
        counted(totals.doubles),
        counted(totals.blocking_defects),
        percent(totals.f1),
        number(totals.tokens.input_tokens),
        totals.median_fresh_tokens.map_or("-".to_owned(), number),
    ]
}

/// A list for each arm that has something to answer for.
fn details(run: &Pooling, case: &PooledCase, escape: Escape) -> Vec<String> {
    let item = |what: &str, JudgedFinding { finding, ruling, .. }: &JudgedFinding| {
        let path = finding.path.as_deref().unwrap_or("the whole change");
        let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
        let (title, cause, reason) = (&finding.title, &ruling.root_cause, &ruling.reason);
        format!("- {what}: {}", escape(&format!("{path}{line}: {title} ({cause}). {reason}")))
    };
    let lists = run.arms.iter().zip(&case.reviews).filter_map(|(arm, review)| {
        let missed = case.pool().filter(|it| !review.has_found(it)).map(|it| item("missed", it));
        let faults = review.findings.iter().filter_map(|it| Some(item(fault(it)?, it)));
        let items = missed.chain(faults).join("\n");
        let heading = escape(&format!("{}, {}", title(&case.name, case.kind), arm.name));
        (!items.is_empty()).then(|| format!("{heading}:\n{items}"))
    });
    lists.collect()
}

fn fault(judged: &JudgedFinding) -> Option<&'static str> {
    let faults = [
        (!judged.ruling.is_true, "false"),
        (judged.is_double, "double"),
        (!judged.ruling.would_act, "not worth acting on"),
        (judged.finding.blocks && !judged.ruling.is_defect, "blocks, but is no defect"),
    ];
    faults.into_iter().find_map(|(holds, fault)| holds.then_some(fault))
}

//! `eval`'s results as aligned tables, which read well both raw and as Markdown.

use itertools::Itertools;

use super::pool_result::{ArmTotals, JudgedFinding, PooledCase, Pooling, SMALL_CHANGE_LINES};
use super::result::{
    CaseKind, CaseState, Comparison, DueTask, Evaluation, Hit, Rate, ScoredCase, Totals, median,
};
use crate::report::name_of;
use crate::report::render::phrases::{self, count, number};
use crate::report::render::{inert, one_line};

const MAX_NOTE_CHARS: usize = 160;
const CAVEAT: &str = "A model judged which findings match which labels. Labels are seldom complete, \
    so a finding that matches none may be right. Intervals are 95%, and tokens are estimated from length.";

/// How other people's text is made safe.
pub type Escape = fn(&str) -> String;
pub const FOR_TERMINAL: Escape = one_line;
pub const FOR_MARKDOWN: Escape = |text| inert::cell(&inert::line(text));

/// Its name, its rate, and how the table of lenses shows a rate that is not empty.
type Measure = (&'static str, fn(&Totals) -> Rate, fn(Rate) -> Option<String>);
const MEASURES: [Measure; 6] = [
    ("Precision", |it| it.precision, |it| Some(format!("{} ({})", fraction(it), interval(it)))),
    ("Recall", |it| it.recall, percent_if_any),
    ("F1", |it| it.f1, percent_if_any),
    ("Invalid labels hit", |it| it.invalid_hits, count_if_any),
    ("Bugs blocked", |it| it.bugs_blocked, count_if_any),
    ("Controls blocked", |it| it.controls_blocked, count_if_any),
];

/// `with_details` adds every miss and every false alarm.
pub fn evaluation(run: &Evaluation, with_details: bool, escape: Escape) -> String {
    let (totals, scored) = (run.totals(), run.scored().count());
    let state = match run.cases.len() - scored {
        0 => count(scored, "review"),
        _ => format!("INCOMPLETE: {scored} of {} scored", count(run.cases.len(), "review")),
    };
    let mut parts = vec![format!("peerage eval · {} · {state}", escape(&name(run)))];
    if scored > 0 {
        let measures = MEASURES.iter().filter(|(_, rate, _)| rate(&totals).of > 0).collect_vec();
        let rows = measures.iter().map(|(name, rate, _)| {
            let rate = rate(&totals);
            vec![name.to_string(), percent(rate), fraction(rate), interval(rate)]
        });
        parts.push(table(&["Measure", "Result", "Count", "Interval"], rows));
        parts.push(lenses(run, &measures, escape));
        let cases = run.scored().map(|case| {
            let name = escape(&title(&case.name, case.kind));
            vec![name, outcome(case), number(case.load().input_tokens)]
        });
        parts.push(table(&["Case", "Result", "Tokens in"], cases));
        parts.push(tokens(run));
        parts.extend((totals.unplaced > 0).then(|| {
            format!("Not scored: {} about a whole change.", count(totals.unplaced, "finding"))
        }));
        parts.extend(run.scored().filter(|_| with_details).filter_map(|it| details(it, escape)));
        parts.push(CAVEAT.to_owned());
    }
    let failed = run.cases.iter().filter_map(|case| {
        let name = escape(&title(&case.name, case.kind));
        Some(format!("- FAILED {name}: {}", escape(case.reason.as_ref()?)))
    });
    parts.push({ failed }.join("\n"));
    let is_complete = !run.has(CaseState::Waiting) && !run.has(CaseState::Failed);
    parts.extend(phrases::used(&run.model, run.usage, is_complete).map(|used| escape(&used)));
    parts.push(due(&run.due, escape));
    parts.iter().filter(|part| !part.is_empty()).join("\n\n")
}

pub fn comparison(both: &Comparison, escape: Escape) -> String {
    let (before, after) = (both.before.totals(), both.after.totals());
    let shown = |rate| format!("{} ({}; {})", percent(rate), fraction(rate), interval(rate));
    let rows = MEASURES.iter().filter(|(_, rate, _)| rate(&before).of + rate(&after).of > 0);
    let rows = rows.map(|(name, rate, _)| {
        let (old, new) = (rate(&before), rate(&after));
        let change =
            old.value.zip(new.value).map(|(old, new)| format!("{:+.1}", (new - old) * 100.0));
        vec![name.to_string(), shown(old), shown(new), change.unwrap_or_default()]
    });
    let [old, new] = [&before, &after].map(|totals| totals.tokens.input_tokens);
    let ratio = if old > 0 { format!("×{:.2}", new as f64 / old as f64) } else { String::new() };
    let tokens = vec!["Tokens in".to_owned(), number(old), number(new), ratio];
    let [old, new] = [&both.before, &both.after].map(|run| escape(&name(run)));
    let (gained, lost) = both.gained_and_lost();
    let left_out = match both.left_out {
        0 => String::new(),
        left_out => format!(", without {left_out} that only one of them scored"),
    };
    format!(
        "peerage eval · {} in both runs{left_out}\n\n{}\n\nOf the valid labels, bugs and controls, the second \
         run gets {gained} right that the first did not, and loses {lost}. Chance alone gives a split this \
         uneven {:.0}% of the time.\n\n{CAVEAT}",
        count(both.before.cases.len(), "review"),
        table(&["Measure", &old, &new, "Change"], rows.chain([tokens])),
        both.chance() * 100.0,
    )
}

fn name(run: &Evaluation) -> String {
    format!("{}, {}", run.model, run.reviewer)
}

pub fn title(name: &str, kind: CaseKind) -> String {
    match kind {
        CaseKind::Labelled => name.to_owned(),
        CaseKind::Bug => format!("{name}, reversed"),
        CaseKind::Control => format!("{name}, control"),
    }
}

/// Each task with its case, so that the cases can be shared out among readers.
fn due(tasks: &[DueTask], escape: Escape) -> String {
    let each = tasks.iter().map(|DueTask { name, kind, stage, task, .. }| {
        let line = format!("{} ({}): {}", title(name, *kind), name_of(stage), task.0.display());
        format!("- {}", escape(&line))
    });
    let summary = phrases::due_in_brief(&tasks.iter().map(|due| due.task.clone()).collect_vec());
    [summary].into_iter().chain(each).join("\n")
}

fn outcome(case: &ScoredCase) -> String {
    let hits = case.findings.iter().filter(|finding| finding.hit == Hit::Valid).count();
    match case.kind {
        CaseKind::Labelled => {
            let labels = case.labels.iter().filter(|label| label.is_valid).count();
            let findings = count(case.findings.len(), "finding");
            format!("{hits} of {} in {findings}", count(labels, "label"))
        }
        CaseKind::Bug if hits > 0 => "blocked".to_owned(),
        CaseKind::Bug if case.is_blocked() => "MISSED, but blocked for another reason".to_owned(),
        CaseKind::Bug => "MISSED".to_owned(),
        CaseKind::Control if case.is_blocked() => "BLOCKED".to_owned(),
        CaseKind::Control => "passed".to_owned(),
    }
}

fn lenses(run: &Evaluation, measures: &[&Measure], escape: Escape) -> String {
    let rows = run.by_lens().into_iter().map(|(lens, totals)| {
        let cell = |(_, rate, show): &&Measure| {
            Some(rate(&totals)).filter(|rate| rate.of > 0).and_then(show).unwrap_or_default()
        };
        let cells = [escape(lens)].into_iter().chain(measures.iter().map(cell));
        cells.chain([number(totals.tokens.input_tokens)]).collect()
    });
    let names = measures.iter().map(|(name, ..)| *name);
    table(&["Lens"].into_iter().chain(names).chain(["Tokens in"]).collect_vec(), rows)
}

fn tokens(run: &Evaluation) -> String {
    let median = median(run.scored().map(|case| case.load().input_tokens)).unwrap_or_default();
    let all = run.totals().tokens;
    format!(
        "The median review took about {} tokens in. In all: {} in, {:.0}% of them in a cache-marked prefix, and {} out.",
        number(median),
        number(all.input_tokens),
        all.prefix_tokens as f64 * 100.0 / all.input_tokens.max(1) as f64,
        number(all.output_tokens),
    )
}

fn details(case: &ScoredCase, escape: Escape) -> Option<String> {
    let item = |what: &str, path: Option<&str>, line, text: &str| {
        let text: String = text.split_whitespace().join(" ").chars().take(MAX_NOTE_CHARS).collect();
        detail(what, path, line, &text, escape)
    };
    let missed = case.labels.iter().filter(|label| label.is_valid && !label.is_found);
    let missed = missed.map(|label| item("missed", Some(&label.path), label.line, &label.note));
    let alarms = case.findings.iter().filter_map(|finding| {
        let what = match (case.kind, finding.hit) {
            (_, Hit::Invalid) => "known to be invalid",
            (CaseKind::Labelled, Hit::None) => "matches no label",
            (_, Hit::None) if finding.blocks => "blocks",
            _ => return None,
        };
        let text = format!("{} ({})", finding.title, finding.rule);
        Some(item(what, finding.path.as_deref(), finding.line, &text))
    });
    let items = missed.chain(alarms).join("\n");
    (!items.is_empty()).then(|| format!("{}:\n{items}", escape(&title(&case.name, case.kind))))
}

fn detail(
    what: &str,
    path: Option<&str>,
    line: Option<usize>,
    text: &str,
    escape: Escape,
) -> String {
    let path = path.unwrap_or("the whole change");
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("- {what}: {}", escape(&format!("{path}{line}: {text}")))
}

fn percent(rate: Rate) -> String {
    rate.value.map_or("-".to_owned(), |value| format!("{:.1}%", value * 100.0))
}

fn percent_if_any(rate: Rate) -> Option<String> {
    (rate.count > 0).then(|| percent(rate))
}

fn count_if_any(rate: Rate) -> Option<String> {
    (rate.count > 0).then(|| rate.count.to_string())
}

fn fraction(rate: Rate) -> String {
    format!("{} of {}", rate.count, rate.of)
}

fn interval(rate: Rate) -> String {
    format!("{:.0}–{:.0}%", rate.low * 100.0, rate.high * 100.0)
}

fn table(heads: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    const MAX_PADDING: usize = 200;
    let heads = heads.iter().map(ToString::to_string).collect_vec();
    let mut rows = [heads].into_iter().chain(rows).collect_vec();
    let width = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|it: &String| it.chars().count()).max()
    };
    let widths = (0..).map_while(width).map(|width| width.min(MAX_PADDING)).collect_vec();
    rows.insert(1, widths.iter().map(|width| "-".repeat(*width)).collect());
    let line = |row: &Vec<String>| {
        format!(
            "| {} |",
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).join(" | ")
        )
    };
    rows.iter().map(line).join("\n")
}

const POOL_COLUMNS: [&str; 7] = [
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
            arms.map(move |(index, arm)| pool_row(escape(&arm.name), &ArmTotals::of(index, cases)))
        };
        parts.push(table(&[&["Arm"][..], &POOL_COLUMNS].concat(), rows(&run.cases)));
        let each = run.judged().flat_map(|case| {
            let start = vec![escape(&title(&case.name, case.kind)), number(case.lines)];
            rows(std::slice::from_ref(case)).map(move |row| [start.clone(), row].concat())
        });
        parts.push(table(&[&["Case", "Lines", "Arm"][..], &POOL_COLUMNS].concat(), each));
        parts.extend(
            run.judged().filter(|_| with_details).flat_map(|it| pool_details(run, it, escape)),
        );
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

fn pool_row(arm: String, totals: &ArmTotals) -> Vec<String> {
    let counted = |rate: Rate| match rate.of {
        0 => "-".to_owned(),
        _ => format!("{} ({})", fraction(rate), percent(rate)),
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

/// A list for each arm that has a miss or a bad finding.
fn pool_details(run: &Pooling, case: &PooledCase, escape: Escape) -> Vec<String> {
    let item = |what: &str, JudgedFinding { finding, ruling, .. }: &JudgedFinding| {
        let text = format!("{} ({}). {}", finding.title, ruling.root_cause, ruling.reason);
        detail(what, finding.path.as_deref(), finding.line, &text, escape)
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

//! The parts that reports, comments and reviews are put together from. Each is inert, and is
//! empty when it has nothing to say.

use itertools::Itertools;

use crate::finding::{Class, Dropped, Finding};
use crate::report::render::gaps::{self, GapKind};
use crate::report::render::inert::{self, code_span};
use crate::report::render::{Options, phrases};
use crate::report::{Command, Discipline, FILES_FOR_A_GUIDE, Report};
use crate::support::redact::Redacted;

pub const STILL_OPEN: &str = "Still Open";
pub const STILL_COUNTS: &str = "It still counts as a required change until someone with write \
    access sets it aside with `/peerage ignore`.";

pub fn header(report: &Report) -> String {
    join([
        format!(
            "## {} · {}",
            phrases::command(report),
            phrases::compared(report, inert::code_span)
        ),
        inert::line(&report.title),
        warning(report),
    ])
}

pub fn warning(report: &Report) -> String {
    phrases::warning(report).map(|text| format!("> **{text}**")).unwrap_or_default()
}

/// The blocks that have something to say, with a blank line between them.
pub fn join(blocks: impl IntoIterator<Item = String>) -> String {
    blocks.into_iter().filter(|block| !block.is_empty()).join("\n\n")
}

/// Nothing, when `body` is empty.
pub fn section(title: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("### {title}\n\n{body}") }
}

pub fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items
        .into_iter()
        .filter(|item| !item.is_empty())
        .map(|item| inert::item("- ", &item))
        .join("\n")
}

/// Nothing, when `body` is empty.
pub fn folded(summary: &str, body: String) -> String {
    match body.is_empty() {
        true => body,
        false => format!("<details>\n<summary>{summary}</summary>\n\n{body}\n\n</details>"),
    }
}

pub fn badge(class: Class) -> String {
    let dot = match class {
        Class::Must => '🔴',
        Class::Optional => '🟡',
        Class::Question => '🔵',
    };
    format!("{dot} {}", phrases::class(class))
}

/// Its class, title and place, on one line.
pub fn headline(finding: &Finding) -> String {
    let (badge, title) = (badge(finding.class), inert::line(&finding.title));
    format!("**{badge}** · {title} · {}", phrases::place(finding, code_span))
}

/// All that a finding says below its headline.
pub fn explanation(finding: &Finding) -> String {
    explanation_with(finding, None)
}

/// The same, with a `suggestion` block in the place of the replacement.
pub fn explanation_with(finding: &Finding, suggestion: Option<String>) -> String {
    let labelled = |label: &str, text: &Option<Redacted>| match text.as_deref().map(inert::blocks) {
        Some(text) if text.lines().count() > 1 => format!("**{label}:**\n\n{text}"),
        Some(text) if !text.is_empty() => format!("**{label}:** {text}"),
        _ => String::new(),
    };
    let language = finding.path().and_then(|path| path.rsplit_once('.')).map_or("", |(_, end)| end);
    let replacement = finding.replacement.as_deref().and_then(|code| match code {
        "" => Some("**Delete these lines.**".to_owned()),
        code => Some(format!("**Replace with:**\n\n{}", inert::fenced_exactly(language, code)?)),
    });
    let others = phrases::some_of(phrases::other_places(finding).map(|at| code_span(&at)), 20);
    let dissent = finding
        .dissent
        .iter()
        .map(|each| labelled("Dissent", &Some(phrases::dissent(each).into())));
    join([
        inert::blocks(&finding.body),
        labelled("Why", &finding.why),
        labelled("Suggested fix", &finding.fix),
        suggestion.or(replacement).unwrap_or_default(),
        labelled("See", &finding.citation),
        if others.is_empty() { others } else { format!("**Also at:** {others}") },
        join(dissent),
        format!("*{}*", phrases::provenance(finding)),
    ])
}

pub fn findings<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let whole = |finding| inert::item("- ", &join([headline(finding), explanation(finding)]));
    join(findings.into_iter().map(whole))
}

/// A row for each class that has findings, with the titles and places of the first few.
pub fn summary_table(findings: &[Finding]) -> String {
    // A review's body is cut to fit by leaving out findings, so the table must stay small.
    const MAX_TITLES: usize = 5;
    let row = |class| {
        let of_class = findings.iter().filter(|finding| finding.class == class).collect_vec();
        let titles = of_class.iter().take(MAX_TITLES).map(|finding| {
            format!("{} · {}", inert::line(&finding.title), phrases::place(finding, code_span))
        });
        let more = of_class.len().saturating_sub(MAX_TITLES);
        let titles = titles.chain((more > 0).then(|| format!("and {more} more"))).join("; ");
        let row = format!("| {} | {} | {} |", badge(class), of_class.len(), inert::cell(&titles));
        (!of_class.is_empty()).then_some(row)
    };
    match phrases::CLASSES.into_iter().filter_map(row).join("\n") {
        rows if rows.is_empty() => rows,
        rows => format!("| Severity | Count | Findings |\n|---|--:|---|\n{rows}"),
    }
}

pub fn discipline(discipline: &Discipline) -> String {
    let verdict = |name: &str, judged: Option<(bool, String)>| match judged {
        Some((true, why)) => format!("**{name}: PASS** · {why}"),
        Some((false, why)) => format!("**{name}: FAIL** · {why}"),
        None => format!("**{name}:** not judged"),
    };
    let Discipline { scope, size, splits } = discipline;
    let verdicts = bullets([
        verdict("Scope", scope.map(|it| (it.passes(), phrases::scope(it).to_owned()))),
        verdict("Size", size.as_ref().map(|it| (it.passes(), phrases::size(it)))),
    ]);
    if splits.is_empty() {
        return verdicts;
    }
    let mut steps = (1..).zip(splits).map(|(number, split)| {
        let paths = phrases::some_of(split.paths.iter().map(|path| code_span(path)), 8);
        let parts = [inert::line(&split.goal), paths];
        format!("{number}. {}", parts.iter().filter(|part| !part.is_empty()).join(" · "))
    });
    format!(
        "{verdicts}\n\nSuggested splits, in the order in which to land them:\n\n{}",
        steps.join("\n")
    )
}

pub fn facts(report: &Report) -> String {
    let topics = phrases::facts(report).map(|(topic, facts)| match facts.as_slice() {
        [only] => format!("**{topic}:** {}", inert::line(only)),
        several => format!("**{topic}:**\n{}", bullets(several.iter().map(|it| inert::line(it)))),
    });
    let has_guide = report.command == Command::Panel && report.files.len() >= FILES_FOR_A_GUIDE;
    let order = phrases::reading_order(report, code_span).filter(|_| !has_guide);
    let order = order.map(|it| format!("**Reading order:** {it}"));
    let lenses = gaps::not_applicable(report).map(|(label, ids)| format!("**{label}:** {ids}"));
    let extent = (!has_guide).then(|| phrases::extent(report));
    bullets(extent.into_iter().chain(topics).chain(order).chain(lenses))
}

/// Praise or obstacles.
pub fn remarks(remarks: &[Redacted]) -> String {
    bullets(remarks.iter().map(|remark| inert::blocks(remark)))
}

pub fn not_looked_at(report: &Report) -> String {
    bullets(gaps::missed(report).iter().map(|gap| {
        let (what, why) = gap.sentence(code_span);
        let stress = if gap.kind == GapKind::Failed { "**" } else { "" };
        format!("{stress}{what}{stress} {}", inert::line(&why)).trim_end().to_owned()
    }))
}

/// The sections that end both commands' reports: what got in the way, was cut, or is missing.
pub fn caveats(report: &Report, options: &Options) -> String {
    let dropped = report.dropped.iter().filter(|_| options.show_dropped);
    let dropped = dropped.map(|Dropped { finding, reason }| {
        format!("{} · {}", headline(finding), inert::line(&reason.to_string()))
    });
    let due = phrases::tasks_due(&report.due, code_span).map(|due| {
        let invalid = phrases::invalid_answers(&report.due).map(|(answer, fault)| {
            format!("{} is invalid: {}", code_span(&answer), inert::line(fault))
        });
        let names = phrases::task_names(&report.due).map(|name| code_span(&name));
        join([format!("{due}. {}", phrases::HOW_TO_ANSWER), bullets(names.chain(invalid))])
    });
    let logic = bullets(report.model.is_none().then(|| format!("**{}**", phrases::NO_MODEL)));
    let unread = [logic, not_looked_at(report)].into_iter().filter(|it| !it.is_empty());
    join([
        section("Obstacles Encountered", remarks(&report.obstacles)),
        section("Dropped", bullets(dropped)),
        section("Not Looked At", { unread }.join("\n")),
        section("Waiting for the Host", due.unwrap_or_default()),
    ])
}

/// The counts of findings, shown and not, when `folded` of the dropped ones are in view.
pub fn counts(report: &Report, folded: usize) -> String {
    phrases::totals(report) + &qualifications(report, folded)
}

/// The sentences that follow the totals, each with a space before it.
pub fn qualifications(report: &Report, folded: usize) -> String {
    let withheld = phrases::withheld(report, folded).map(|text| format!(" {text}."));
    let reread = phrases::reread(report).map(|text| format!(" {text}"));
    [withheld, reread].into_iter().flatten().collect()
}

pub fn verdict(report: &Report) -> String {
    phrases::verdict(report).map(|text| format!("**{text}**")).unwrap_or_default()
}

pub fn usage(report: &Report) -> String {
    phrases::usage(report).map(|usage| inert::line(&usage)).unwrap_or_default()
}

/// The findings of earlier runs that are still open.
pub fn still_open(report: &Report) -> String {
    section(STILL_OPEN, bullets(phrases::still_open(report).map(|finding| inert::line(&finding))))
}

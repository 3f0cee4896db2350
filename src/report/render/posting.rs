//! The preview of a plan and the ledger of what became of it, for a terminal and as Markdown alike.

use itertools::Itertools;

use super::{inert, one_line, phrases, printable};
use crate::finding::{Class, Dropped, Reason, Side};
use crate::report::marker::Marker;
use crate::report::{
    InlineComment, Plan, Posting, Report, ReviewWrite, Verdict, Write, WriteStatus,
};

/// A write, and the text that it posts.
struct Entry {
    heading: String,
    text: String,
}

/// The exact text of every write, but for our hidden markers, and the ids that edits take.
pub fn preview(report: &Report, plan: &Plan) -> String {
    let entries = entries(plan).map(|Entry { heading, text }| {
        let text = printable(&text)
            .lines()
            .map(|line| format!("\n  │ {line}").trim_end().to_owned())
            .join("");
        one_line(&heading) + &text
    });
    let lists = lists(report).map(|(heading, rows)| {
        format!("{heading}\n{}", rows.iter().map(|row| format!("  {}", one_line(row))).join("\n"))
    });
    let blocks = [one_line(&opening(plan))].into_iter().chain(entries).chain(lists);
    blocks.chain(remarks(report, plan)).join("\n\n")
}

pub fn preview_markdown(report: &Report, plan: &Plan) -> String {
    let entries = entries(plan).flat_map(|Entry { heading, text }| {
        [
            Some(format!("**{}**", inert::line(&heading))),
            (!text.is_empty()).then(|| inert::fenced("markdown", &text)),
        ]
    });
    let blocks =
        ["### Plan".to_owned(), inert::line(&opening(plan))].into_iter().chain(entries.flatten());
    let lists = lists(report).map(|(heading, rows)| {
        format!(
            "{heading}\n\n{}",
            rows.iter().map(|row| format!("- {}", inert::line(row))).join("\n")
        )
    });
    blocks.chain(lists).chain(remarks(report, plan)).join("\n\n")
}

/// A list that reads the same as text and as Markdown.
pub fn ledger(ledger: &[Posting]) -> String {
    let line = |Posting { kind, url, status, note, .. }: &Posting| {
        let note = note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        let status = match status {
            WriteStatus::Posted => "Posted",
            WriteStatus::AlreadyPosted => "Already there",
            WriteStatus::Skipped => "Skipped",
            WriteStatus::Refused => "Refused",
            WriteStatus::Failed => "FAILED",
            WriteStatus::NotAttempted => "Not attempted",
        };
        one_line(&format!("- {status}: {kind} {url}{note}"))
    };
    ledger.iter().map(line).join("\n")
}

/// The findings that decide the verdict, and those that would if nobody had dismissed them.
fn lists(report: &Report) -> impl Iterator<Item = (&'static str, Vec<String>)> {
    let row = |id: &str, class, title: &str| format!("{id} · {} · {title}", phrases::class(class));
    let set_aside = report.dropped.iter().filter(|dropped| match dropped.reason {
        Reason::Dismissed | Reason::ResolvedByAuthor => dropped.finding.class != Class::Optional,
        _ => dropped.is_dismissed_by_author(),
    });
    let set_aside = set_aside.map(|Dropped { finding: it, reason }| {
        format!("{} ({reason})", row(&it.id, it.class, &it.title))
    });
    let lists: [(_, Vec<_>); 3] = [
        (
            "Findings, by the ids that edits take:",
            report.findings.iter().map(|it| row(&it.id, it.class, &it.title)).collect(),
        ),
        ("Still open from earlier reviews:", phrases::still_open(report).collect()),
        ("Still in the code, but not posted:", set_aside.collect()),
    ];
    lists.into_iter().filter(|(_, rows)| !rows.is_empty())
}

fn opening(plan: &Plan) -> String {
    match plan.writes.len() {
        0 => format!("There is nothing new to post on {}.", plan.pull),
        _ => format!("To post on {} as {}, at {:.9}:", plan.pull, plan.account, plan.head),
    }
}

fn entries(plan: &Plan) -> impl Iterator<Item = Entry> {
    plan.writes.iter().flat_map(|write| {
        let (action, at, text) = match write {
            Write::React(at) => ("Thumbs-up on", at, ""),
            Write::Reply { at, body } => ("Reply in", at, body.as_str()),
            Write::Resolve(at) => ("Resolve", at, ""),
            Write::Review(review) => return review_entries(review),
        };
        vec![Entry {
            heading: format!("{action} {} · {} · {}", at.url, at.finding, at.reason),
            text: Marker::strip(text),
        }]
    })
}

fn review_entries(review: &ReviewWrite) -> Vec<Entry> {
    let inline = |InlineComment { path, start_line, line, side, body }: &InlineComment| {
        let start = start_line.map(|start| format!("{start}-")).unwrap_or_default();
        let side = if *side == Side::Old { " (removed)" } else { "" };
        Entry {
            heading: format!("Comment on {path}:{start}{line}{side}"),
            text: Marker::strip(body),
        }
    };
    let body = Entry {
        heading: format!("Review with status {}", review.verdict.name()),
        text: Marker::strip(&review.body),
    };
    [body].into_iter().chain(review.comments.iter().map(inline)).collect()
}

/// Why the verdict may not be the expected one, and the fallbacks that a yes also covers.
fn remarks(report: &Report, plan: &Plan) -> impl Iterator<Item = String> {
    let review = plan.review();
    let self_review = review.filter(|_| report.is_self_review).map(|_| {
        "Self-review: this is your own pull request, on which the forge allows no verdict, so it is a COMMENT.".to_owned()
    });
    let can_fold =
        plan.writes.iter().any(|write| write.in_thread().is_some_and(|at| at.if_refused.is_some()));
    let fallbacks = review.map(|review| {
        [
            (review.verdict != Verdict::Comment).then_some("a refused verdict becomes a COMMENT"),
            review
                .body_if_unanchored
                .as_ref()
                .map(|_| "a refused line moves the comments into the body"),
            can_fold.then_some("a refused reaction or reply goes into the body"),
        ]
    });
    let fallbacks = fallbacks.into_iter().flatten().flatten().join("; ");
    self_review
        .into_iter()
        .chain((!fallbacks.is_empty()).then(|| format!("Fallbacks: {fallbacks}.")))
}

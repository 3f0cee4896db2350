//! The texts that `review` posts: its body, its inline comments and its replies.

use itertools::Itertools;

use super::pieces::{self, bullets, folded, join};
use crate::finding::{Anchor, Class, Finding};
use crate::repo::change::{Capability, PullRequest};
use crate::report::render::inert::{self, code_span};
use crate::report::render::phrases;
use crate::report::{Report, Verdict};
use crate::support::redact::Redacted;

/// With more general findings than this, those that require nothing are folded away.
const MAX_UNFOLDED: usize = 10;
const MAX_LISTED_PLACES: usize = 30;
const MAX_FOLDED_REPLY_BYTES: usize = 600;

pub const MORE_CONFIRMATIONS: &str = "- *There is no room to list more of them.*";

/// What a review's body says before its general findings.
pub struct Overview<'a> {
    pub report: &'a Report,
    pub pull: &'a PullRequest,
    /// As the findings have it, though the forge may only allow a comment.
    pub verdict: Verdict,
    /// What the reviewer wrote, each with its lines. It is theirs, and so is not made inert.
    pub own: &'a [(Option<&'a Anchor>, &'a Redacted)],
    /// The findings that this review posts, inline or in its body.
    pub new: &'a [Finding],
    /// Those that the panel has explained already, each with the address of its comment.
    pub in_panel: &'a [(&'a Finding, &'a str)],
    /// How many stand in existing threads and earlier reviews.
    pub standing: usize,
    pub fixed: usize,
}

pub fn review_body(overview: &Overview, general: &[&Finding], left_out: usize) -> String {
    let section = |title: &str, body: String| {
        if body.is_empty() { body } else { format!("## {title}\n\n{body}") }
    };
    let left_out = (left_out > 0).then(|| {
        format!(
            "*{} left out for lack of room; the next review takes them up.*",
            phrases::count(left_out, "finding")
        )
    });
    let in_panel = (overview.in_panel.iter().take(MAX_LISTED_PLACES))
        .map(|(finding, url)| format!("{} · [comment]({url})", pieces::headline(finding)));
    let own = overview.own.iter().map(|(place, text)| match place {
        Some(place) => format!("On {}:\n\n{text}", code_span(&phrases::span(place))),
        None => text.to_string(),
    });
    join([
        section("From the Reviewer", join(own)),
        notice(overview),
        section("Summary", pieces::summary_table(overview.new)),
        section("Agreeing with the Panel", bullets(in_panel)),
        section("PR Discipline", pieces::discipline(&overview.report.discipline)),
        section("Positive Observations", pieces::remarks(&overview.report.praise)),
        section(
            "General Findings",
            join([general_findings(general), left_out.unwrap_or_default()]),
        ),
    ])
}

/// Who wrote this, of which commit, what it amounts to, and what it did not look at.
fn notice(Overview { report, pull, verdict, standing, fixed, own, .. }: &Overview) -> String {
    let verdict = match verdict {
        Verdict::RequestChanges => "It asks for changes or answers before merging.".to_owned(),
        Verdict::Approve => "It found nothing that blocks.".to_owned(),
        Verdict::Comment => "It is a comment, not an approval.".to_owned(),
    };
    let standing = (*standing > 0).then(|| format!("Raised before and still open: {standing}."));
    let fixed = (*fixed > 0).then(|| format!("Fixed since the last review: {fixed}."));
    let waved = report.dropped.iter().filter(|dropped| dropped.is_dismissed_by_author()).count();
    let waved = (waved > 0).then(|| format!("Set aside by the author alone: {waved}."));
    let what = if own.is_empty() { "This review" } else { "The rest of this review" };
    let made = format!("{what} was made automatically by peerage at {}.", pull.head.short());
    let sentences = [Some(made), Some(verdict), phrases::reread(report), standing, fixed, waved]
        .into_iter()
        .flatten()
        .join(" ");
    let limits = [phrases::warning(report).map(str::to_owned), phrases::narrowed(report)];
    let limits = limits.into_iter().flatten().map(|text| format!("> **{}**", inert::line(&text)));
    join([format!("*{sentences}*")].into_iter().chain(limits))
}

fn general_findings(general: &[&Finding]) -> String {
    let titles = ["Required Changes", "Suggestions", "Questions"];
    join(phrases::CLASSES.into_iter().zip(titles).map(|(class, title)| {
        let of_class = general.iter().filter(|finding| finding.class == class);
        let of_class = of_class.map(|finding| without_dissent(finding)).collect_vec();
        let list = pieces::findings(&of_class);
        match of_class.len() {
            0 => list,
            count if class != Class::Must && general.len() > MAX_UNFOLDED => {
                folded(&format!("{title} ({count})"), list)
            }
            _ => format!("### {title}\n\n{list}"),
        }
    }))
}

/// `tried` is the replacement as it was tried on the file, which can be a one-click suggestion.
pub fn inline(finding: &Finding, tried: Option<&str>, lacks: &[Capability]) -> String {
    let tried = tried.filter(|_| !lacks.contains(&Capability::Suggest));
    let suggestion = tried.and_then(|code| inert::fenced_exactly("suggestion", code));
    let range = finding
        .anchor
        .as_ref()
        .filter(|at| at.line < at.end_line && lacks.contains(&Capability::Range));
    let lines = range.map(|at| format!(" · lines {}–{}", at.line, at.end_line)).unwrap_or_default();
    let heading =
        format!("**{}** · {}{lines}", pieces::badge(finding.class), inert::line(&finding.title));
    join([heading, pieces::explanation_with(&without_dissent(finding), suggestion)])
}

/// That lenses disagree is for the reviewer to weigh, and would only puzzle the author.
fn without_dissent(finding: &Finding) -> Finding {
    Finding { dissent: Vec::new(), ..finding.clone() }
}

pub fn escalation(finding: &Finding, was: Class) -> String {
    let opening = format!("This was marked {}, and is now a required change.", phrases::class(was));
    join([opening, inert::blocks(finding.why.as_ref().unwrap_or(&finding.body))])
}

/// The same point about other code. `was` is the thread's class, if these are stricter.
pub fn elsewhere(
    places: &[Finding],
    class: Class,
    was: Option<Class>,
    pull: &PullRequest,
) -> String {
    let place = |finding: &Finding| {
        format!("{} · {}", phrases::place(finding, code_span), inert::line(&finding.title))
    };
    let more = places.len().saturating_sub(MAX_LISTED_PLACES);
    let more = (more > 0).then(|| format!("and {more} more"));
    let stricter = was.map(|was| {
        format!(
            "This was marked {}; in these places it is a {}.",
            phrases::class(was),
            phrases::class(class)
        )
    });
    join([
        format!("As of {}, the same goes for:", pull.head.short()),
        bullets(places.iter().take(MAX_LISTED_PLACES).map(place).chain(more)),
        stricter.unwrap_or_default(),
    ])
}

pub fn addition(text: &str) -> String {
    inert::blocks(text)
}

pub fn withdrawal(reason: &str) -> String {
    join(["Withdrawn, so this thread can be resolved.".to_owned(), inert::blocks(reason)])
}

pub fn escalation_reply(reason: &str) -> String {
    join([
        "Given your answer, this has to be dealt with before merging.".to_owned(),
        inert::blocks(reason),
    ])
}

/// The body of the review that blocks on threads which a re-review escalated.
pub fn escalated(threads: &[(&Redacted, &str)]) -> String {
    let thread =
        |(title, url): &(&Redacted, &str)| format!("{} · [thread]({url})", inert::line(title));
    let notice = "*This review was made automatically by peerage. After the author's replies, these are required changes:*";
    join([notice.to_owned(), bullets(threads.iter().map(thread))])
}

/// The body of the review that stands in for replies. Each has its thread's title, the address of
/// the comment that it answers, and its text, which is inert.
pub fn answers(answers: &[(&Redacted, &str, String)]) -> String {
    let answer = |(title, url, text): &(&Redacted, &str, String)| {
        let heading = format!("**{}** · [your reply]({url})", inert::line(title));
        inert::item("- ", &join([heading, text.clone()]))
    };
    let notice = "*This review was made automatically by peerage. It answers the author's replies here, since it cannot in their threads.*";
    join([notice.to_owned()].into_iter().chain(answers.iter().map(answer)))
}

/// What stands in a review's body for a reaction or reply that the forge refused. `reply` is inert.
pub fn confirmation(finding: &Finding, url: &str, reply: Option<&str>) -> String {
    let sign = if reply.is_some() { '💬' } else { '👍' };
    let line = format!("{sign} [This thread]({url}) · {}", pieces::headline(finding));
    let reply = reply.filter(|text| text.len() <= MAX_FOLDED_REPLY_BYTES).unwrap_or_default();
    inert::item("- ", &join([line, reply.to_owned()]))
}

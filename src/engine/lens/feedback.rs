//! What reviewers have already asked for.

#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::{Assignment, Lens};
use crate::checks::feedback::{CHECK, NO_PULL_REQUEST, is_bot, is_reviewers};
use crate::checks::{Context, NotRun};
use crate::finding::Class::{Must, Optional, Question};
use crate::finding::Rule;
use crate::model::Tier;
use crate::repo::change::{Account, Comment, PastRemark, PullRequest, ReviewState, Side, Thread};
use crate::repo::prompt::{FileView, PromptGate, PromptText, text};
use crate::report::CommentCommand;
use crate::report::LensProperties;
use crate::report::marker::Marker;

pub static LENS: Lens = Lens {
    id: "feedback",
    title: "Earlier feedback",
    rules: &[
        &Rule::model(
            "unaddressed-feedback",
            Must,
            "A request on this pull request was neither acted on nor answered.",
        ),
        &Rule::model(
            "recurring-feedback",
            Optional,
            "The change repeats what reviewers of these files have objected to before.",
        ),
        &Rule::model(
            "conflicting-feedback",
            Question,
            "Two reviewers ask for things that cannot both be done.",
        ),
    ],
    check: Some(&CHECK),
    assign,
    brief: include_str!("feedback.md"),
    is_investigated: false,
    tier: Tier::Fast,
    properties: LensProperties { reads_threads: true, ..LensProperties::NONE },
};

const MAX_REMARK_BYTES: usize = 1_000;
const MAX_REPLIES: usize = 4;
const THREAD_BYTES: usize = 24_000;
/// For each of the other sections.
const SECTION_BYTES: usize = 6_000;
/// How many lines are shown on either side of a thread's.
const MARGIN: usize = 3;

/// Nothing here depends on our own posts or reactions, or posting would make the next run pay.
fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, NotRun> {
    let (change, gate) = (context.change, context.gate());
    let pull = change.pull.as_ref().ok_or(NO_PULL_REQUEST)?;
    let is_raised = |comment: &Comment| is_reviewers(pull, &comment.author, &comment.body);

    let is_open = |thread: &&Thread| !thread.is_resolved && !is_ours(pull, &thread.root);
    let threads = pull.threads.iter().filter(is_open);
    let threads = threads.filter(|thread| thread.comments().any(is_raised)).collect_vec();
    let reviews = reviews(gate, pull);
    // What bots say in the conversation is status, which they rewrite on every push.
    let discussion = pull.comments.iter().filter(|it| !is_ours(pull, it) && !is_bot(&it.author));
    let has_discussion = !reviews.is_empty() || discussion.clone().any(is_raised);
    let is_of_use = |it: &&PastRemark| !is_ours(pull, &it.comment) && !is_bot(&it.comment.author);
    let past = change.past_remarks.iter().filter(is_of_use).collect_vec();
    if threads.is_empty() && !has_discussion && past.is_empty() {
        return Err(NotRun::Skip("no other reviewer has an open remark here or on these files"));
    }

    let threads = threads.iter().map(|thread| show_thread(gate, pull, thread));
    let past = past
        .iter()
        .map(|it| text!["On ", gate.path(&it.path), ", ", show(gate, pull, &it.path, &it.comment)]);
    let sections = [
        section("Open threads", threads.collect(), THREAD_BYTES),
        section("Reviews", reviews, SECTION_BYTES),
        section(
            "The conversation",
            discussion.map(|it| show(gate, pull, "", it)).collect(),
            SECTION_BYTES,
        ),
        section("Remarks on earlier pull requests", past.collect(), SECTION_BYTES),
    ];
    Ok(Assignment::Whole(PromptText::join(sections.into_iter().flatten(), "\n\n")))
}

/// A command to us counts too.
fn is_ours(pull: &PullRequest, comment: &Comment) -> bool {
    Marker::ours(pull, &comment.author, &comment.body).is_some()
        || CommentCommand::opens(&comment.body)
}

/// The reviews that ask for something, unless the same reviewer has approved since.
fn reviews(gate: PromptGate, pull: &PullRequest) -> Vec<PromptText> {
    let theirs = pull.reviews.iter().filter(|it| is_reviewers(pull, &it.author, &it.body));
    let open = theirs.clone().filter(|review| {
        let mut later = theirs.clone().filter(|other| other.submitted > review.submitted);
        !matches!(review.state, ReviewState::Pending | ReviewState::Dismissed)
            && !review.body.trim().is_empty()
            && !later.any(|it| it.author == review.author && it.state == ReviewState::Approved)
    });
    open.map(|it| {
        quote_author(
            gate,
            pull,
            &it.author,
            it.is_by_maintainer,
            gate.prose(Marker::strip(&it.body)),
        )
    })
    .collect()
}

fn show_thread(gate: PromptGate, pull: &PullRequest, thread: &Thread) -> PromptText {
    let replies = thread.replies.iter().filter(|reply| !is_ours(pull, reply)).collect_vec();
    let skipped = replies.len().saturating_sub(MAX_REPLIES);
    let gap = (skipped > 0).then(|| text!["(", skipped, " replies are not shown.)"]);
    let show = |comment| show(gate, pull, thread.path(), comment);
    let remarks = [show(&thread.root)]
        .into_iter()
        .chain(gap)
        .chain(replies.into_iter().skip(skipped).map(show));
    text!["On ", show_place(gate, thread), "\n", PromptText::join(remarks, "\n")]
}

fn show_place(gate: PromptGate, thread: &Thread) -> PromptText {
    let Some(path) = &thread.path else { return "the change as a whole".into() };
    let line = thread.line.filter(|_| thread.side == Side::New);
    let around =
        line.map_or(0..=0, |line| line.saturating_sub(MARGIN)..=line.saturating_add(MARGIN));
    let code = match (gate.file(path, around), line) {
        (Ok(view @ FileView::Lines(_)), Some(line)) => {
            let lines = view.numbered().into_iter().map(|line| line.clipped(200));
            text!["line ", line, ", which now reads:\n", PromptText::join(lines, "\n")]
        }
        (Ok(FileView::Lines(_)), None) if thread.is_outdated => {
            "about lines that have changed since".into()
        }
        (Ok(FileView::Lines(_)), None) => "about removed lines or the whole file".into(),
        _ => "which is gone or cannot be read".into(),
    };
    text![gate.path(path), ", ", code]
}

/// A comment on the file at `path`, which is empty for one on the whole change.
fn show(gate: PromptGate, pull: &PullRequest, path: &str, comment: &Comment) -> PromptText {
    let words = gate.prose_about(path, Marker::strip(&comment.body));
    quote_author(gate, pull, &comment.author, comment.is_by_maintainer, words)
}

fn quote_author(
    gate: PromptGate,
    pull: &PullRequest,
    author: &Option<Account>,
    is_maintainer: bool,
    words: PromptText,
) -> PromptText {
    let login = author.as_ref().map_or("a deleted account", |account| &account.login);
    let relation = match is_maintainer {
        _ if pull.is_author(author) => "the author",
        _ if is_bot(author) => "a bot",
        true => "has write access",
        false => "no write access",
    };
    text![gate.name(login), " (", relation, "):\n", words.clipped(MAX_REMARK_BYTES).quoted()]
}

/// The last of `items` that fit in `max_bytes`. `None` if there are none.
fn section(heading: &'static str, items: Vec<PromptText>, max_bytes: usize) -> Option<PromptText> {
    let totals = items.iter().rev().scan(0, |total, item| {
        *total += item.as_str().len();
        Some(*total)
    });
    let skipped = items.len().checked_sub(totals.take_while(|&n| n <= max_bytes).count().max(1))?;
    let gap = (skipped > 0).then(|| text!["(", skipped, " more are not shown.)"]);
    let shown = gap.into_iter().chain(items.into_iter().skip(skipped));
    Some(text!["### ", heading, "\n\n", PromptText::join(shown, "\n\n")])
}

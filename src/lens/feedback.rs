//! What reviewers have already asked for.

#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::{Assignment, Checked, Context, Halt, Lens};
use crate::ask::{clipped, excerpts, quoted};
use crate::change::{Account, Comment, PastRemark, PullRequest, ReviewState, Side, Thread};
use crate::finding::Class::{Must, Optional, Question};
use crate::finding::{Rule, lens_id};
use crate::marker::Marker;
use crate::model::Tier;

pub static LENS: Lens = Lens {
    id: lens_id::FEEDBACK,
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
        &FORCE_PUSH,
    ],
    checks: Some(check),
    assign,
    brief: include_str!("feedback.md"),
    tier: Tier::Fast,
};

static FORCE_PUSH: Rule = Rule::check(
    "force-push-in-review",
    Optional,
    "The branch was force-pushed after its review began.",
);

const NO_PULL_REQUEST: Halt = Halt::Skip("there is no pull request");
const MAX_REMARK_BYTES: usize = 1_000;
const MAX_REPLIES: usize = 4;
const THREAD_BYTES: usize = 24_000;
/// For each of the other sections.
const SECTION_BYTES: usize = 6_000;
const EXCERPT_TOKENS: usize = 5_000;
/// How many lines are shown on either side of a thread's.
const MARGIN: usize = 3;

fn check(context: &Context) -> Result<Checked, Halt> {
    let pull = context.change.pull.as_ref().ok_or(NO_PULL_REQUEST)?;
    let by_people = pull.reviews.iter().filter(|review| {
        is_reviewers(pull, &review.author, &review.body) && !is_bot(&review.author)
    });
    let began = by_people.filter_map(|review| review.submitted.as_ref()).min();
    let was_rewritten = began.is_some_and(|began| pull.force_pushes.iter().any(|at| at > began));
    let finding = || {
        FORCE_PUSH.finding(
            "The branch was force-pushed after its review began",
            "Reviewers can no longer step through what is new since they looked. Say what the rewrite changed, add commits from here on, and tidy them when merging.",
        )
    };
    Ok(Vec::from_iter(was_rewritten.then(finding)).into())
}

/// Nothing here depends on our own posts or reactions, or posting would make the next run pay.
fn assign<'a>(context: &Context<'a>) -> Result<Assignment<'a>, Halt> {
    let change = context.change;
    let pull = change.pull.as_ref().ok_or(NO_PULL_REQUEST)?;
    let is_raised = |comment: &Comment| is_reviewers(pull, &comment.author, &comment.body);

    let is_open = |thread: &&Thread| !thread.is_resolved && !is_ours(pull, &thread.root);
    let threads = pull.threads.iter().filter(is_open);
    let threads = threads.filter(|thread| thread.comments().any(is_raised)).collect_vec();
    let reviews = reviews(pull);
    // What bots say in the conversation is status, which they rewrite on every push.
    let talk = pull.comments.iter().filter(|it| !is_ours(pull, it) && !is_bot(&it.author));
    let has_talk = !reviews.is_empty() || talk.clone().any(is_raised);
    let is_of_use = |it: &&PastRemark| !is_ours(pull, &it.comment) && !is_bot(&it.comment.author);
    let past = change.past_remarks.iter().filter(is_of_use).collect_vec();
    if threads.is_empty() && !has_talk && past.is_empty() {
        return Err(Halt::Skip("no other reviewer has an open remark here or on these files"));
    }

    let paths = threads.iter().map(|it| &it.path).chain(past.iter().map(|it| &it.path));
    let paths = paths.unique().collect_vec();
    let files = change.files.iter().filter(|file| file.role.is_handwritten());
    let files = files.filter(|file| has_talk || paths.contains(&&file.path));
    let files = files.sorted_by_key(|file| !paths.contains(&&file.path));

    let threads = threads.iter().map(|thread| show_thread(context, pull, thread));
    let past = past.iter().map(|it| format!("On {:?}, {}", it.path, show(pull, &it.comment)));
    let sections = [
        section("Open threads", threads.collect(), THREAD_BYTES),
        section("Reviews", reviews, SECTION_BYTES),
        section("The conversation", talk.map(|it| show(pull, it)).collect(), SECTION_BYTES),
        section("Remarks on earlier pull requests", past.collect(), SECTION_BYTES),
        Some(format!("### The change\n\n{}", excerpts(files, EXCERPT_TOKENS))),
    ];
    Ok(Assignment::Whole(sections.into_iter().flatten().join("\n\n")))
}

fn is_ours(pull: &PullRequest, comment: &Comment) -> bool {
    Marker::ours(pull, &comment.author, &comment.body).is_some()
}

/// Whether a post is neither the author's nor ours.
fn is_reviewers(pull: &PullRequest, author: &Option<Account>, body: &str) -> bool {
    !pull.is_author(author) && Marker::ours(pull, author, body).is_none()
}

fn is_bot(author: &Option<Account>) -> bool {
    author.as_ref().is_some_and(Account::is_bot)
}

/// The reviews that ask for something, unless the same reviewer has approved since.
fn reviews(pull: &PullRequest) -> Vec<String> {
    let theirs = pull.reviews.iter().filter(|it| is_reviewers(pull, &it.author, &it.body));
    let standing = theirs.clone().filter(|review| {
        let mut later = theirs.clone().filter(|other| other.submitted > review.submitted);
        !matches!(review.state, ReviewState::Pending | ReviewState::Dismissed)
            && !review.body.trim().is_empty()
            && !later.any(|it| it.author == review.author && it.state == ReviewState::Approved)
    });
    standing.map(|it| said(pull, &it.author, it.is_by_maintainer, &it.body)).collect()
}

fn show_thread(context: &Context, pull: &PullRequest, thread: &Thread) -> String {
    let text = context.code.read(&thread.path).ok().flatten();
    let code = match (text, thread.line.filter(|_| thread.side == Side::New)) {
        (Some(text), Some(line)) => {
            let numbers = line.saturating_sub(MARGIN)..=line.saturating_add(MARGIN);
            let numbered = |n| Some(format!(" {n}|{}", clipped(text.redacted_line(n)?, 200)));
            format!("line {line}, which now reads:\n{}", numbers.filter_map(numbered).join("\n"))
        }
        (None, _) => "which is gone or cannot be read".to_owned(),
        _ if thread.is_outdated => "about lines that have changed since".to_owned(),
        _ => "about removed lines or the whole file".to_owned(),
    };
    let replies = thread.replies.iter().filter(|reply| !is_ours(pull, reply)).collect_vec();
    let skipped = replies.len().saturating_sub(MAX_REPLIES);
    let gap = (skipped > 0).then(|| format!("({skipped} replies are not shown.)"));
    let last = replies.iter().skip(skipped).map(|reply| show(pull, reply));
    let remarks = [show(pull, &thread.root)].into_iter().chain(gap).chain(last).join("\n");
    format!("On {:?}, {code}\n{remarks}", thread.path)
}

fn show(pull: &PullRequest, comment: &Comment) -> String {
    said(pull, &comment.author, comment.is_by_maintainer, &comment.body)
}

fn said(pull: &PullRequest, author: &Option<Account>, is_maintainer: bool, body: &str) -> String {
    let login = author.as_ref().map_or("a deleted account", |account| &account.login);
    let standing = match is_maintainer {
        _ if pull.is_author(author) => "the author",
        _ if is_bot(author) => "a bot",
        true => "has write access",
        false => "no write access",
    };
    format!("{login} ({standing}):\n{}", quoted(&clipped(&Marker::strip(body), MAX_REMARK_BYTES)))
}

/// The last of `items` that fit in `max_bytes`. `None` if there are none.
fn section(heading: &str, items: Vec<String>, max_bytes: usize) -> Option<String> {
    let totals = items.iter().rev().scan(0, |total, item| {
        *total += item.len();
        Some(*total)
    });
    let skipped = items.len().checked_sub(totals.take_while(|&n| n <= max_bytes).count().max(1))?;
    let gap = (skipped > 0).then(|| format!("({skipped} more are not shown.)"));
    let shown = gap.into_iter().chain(items.into_iter().skip(skipped)).join("\n\n");
    Some(format!("### {heading}\n\n{shown}"))
}

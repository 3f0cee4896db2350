//! All that is open on a pull request, each with a key that changes when there is more to read. Pure.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::gate::GateRun;
use super::inbox::Order;
use super::state::State;
use crate::repo::change::{
    Account, Check, CheckState, Comment, PullRequest, Review, ReviewState, Thread,
};
use crate::report::marker::Marker;
use crate::support::pattern::pattern;
use crate::support::redact::Redacted;
use crate::support::state::digest;

/// What the key of a failing gate starts with.
pub const GATE: &str = "gate";

#[derive(Clone, Copy)]
pub enum OpenRequest<'a> {
    Thread(&'a Thread),
    Body(&'a Review),
    Conversation(&'a Comment),
    Check(&'a Check),
    Gate(&'a GateRun),
    /// From `--add`.
    Added(&'a Redacted),
}

pub fn open<'a>(
    pull: &'a PullRequest,
    checks: &'a [Check],
    state: &'a State,
    added: &'a [Redacted],
) -> Vec<(String, OpenRequest<'a>)> {
    let gates = state.gate_runs().unwrap_or_default().iter();
    let gates = gates
        .filter(|run| !run.passed)
        .map(|run| (format!("{GATE} {} {}", state.tip, run.command), OpenRequest::Gate(run)));
    let failed =
        checks.iter().filter(|check| check.state == CheckState::Failed && pull.head == state.start);
    let failed = failed
        .map(|check| (format!("check {} {}", pull.head, check.name), OpenRequest::Check(check)));
    let added = added
        .iter()
        .filter(|text| Order::read(text).is_none())
        .map(|text| (format!("added {}", &digest(&[text])[..12]), OpenRequest::Added(text)));
    let threads = pull.threads.iter().filter(|thread| !thread.is_resolved).map(|thread| {
        (thread_key(thread, their_comments(pull, thread)), OpenRequest::Thread(thread))
    });
    let key = |review: &Review| {
        format!("review {} {:.12}", review.id, digest(&[&Marker::strip(&review.body)]))
    };
    // Our own push leaves Copilot's review behind, but settles none of its findings.
    let left_behind = pull.reviews.iter().filter(|review| {
        is_copilot(&review.author) && is_submitted(review) && state.has_unfinished(&key(review))
    });
    let bodies =
        bodies(pull).chain(left_behind).map(|review| (key(review), OpenRequest::Body(review)));
    let conversation = conversation(pull).map(|it| {
        (format!("comment {} {:.12}", it.id, digest(&[&it.body])), OpenRequest::Conversation(it))
    });
    // What blocks everything else comes first.
    gates
        .chain(failed)
        .chain(added)
        .chain(threads)
        .chain(bodies)
        .chain(conversation)
        .unique_by(|(key, _)| key.clone())
        .collect()
}

/// It changes when one of `comments` is added or edited.
pub fn thread_key<'a>(thread: &Thread, comments: impl Iterator<Item = &'a Comment>) -> String {
    let said = comments.map(|comment| Marker::strip(&comment.body)).join("\0");
    format!("thread {} {:.12}", thread.root.id, digest(&[&said]))
}

/// A thread's comments, but for the replies that we posted.
pub fn their_comments<'a>(
    pull: &'a PullRequest,
    thread: &'a Thread,
) -> impl Iterator<Item = &'a Comment> {
    let replies = thread
        .replies
        .iter()
        .filter(|reply| Marker::ours(pull, &reply.author, &reply.body).is_none());
    [&thread.root].into_iter().chain(replies)
}

/// Copilot's completed reviews of the head.
pub fn copilot_reviews(pull: &PullRequest) -> impl Iterator<Item = &Review> {
    let of_head = pull.reviews.iter().filter(|review| review.commit.as_ref() == Some(&pull.head));
    of_head.filter(|review| is_copilot(&review.author) && is_submitted(review))
}

pub fn is_copilot(author: &Option<Account>) -> bool {
    author.as_ref().is_some_and(Account::is_copilot)
}

fn is_submitted(review: &Review) -> bool {
    !matches!(review.state, ReviewState::Pending | ReviewState::Dismissed)
}

/// The review bodies that may hold findings. Those from before their author's approval are left out.
fn bodies(pull: &PullRequest) -> impl Iterator<Item = &Review> {
    let is_superseded =
        |review: &Review| approvals(pull, &review.author).any(|later| later.id > review.id);
    let has_words = |review: &Review| match Marker::ours(pull, &review.author, &review.body) {
        Some(_) => review.body.contains("## General Findings"),
        None => !review.body.trim().is_empty(),
    };
    let others =
        pull.reviews.iter().filter(|review| !is_copilot(&review.author) && is_submitted(review));
    let copilots = copilot_reviews(pull)
        .filter(|review| !is_refusal(&review.body) && !is_only_a_count(&review.body));
    others.filter(move |review| has_words(review) && !is_superseded(review)).chain(copilots)
}

/// What people other than the author have said outside reviews, and not settled by approving since.
fn conversation(pull: &PullRequest) -> impl Iterator<Item = &Comment> {
    pull.comments.iter().filter(|Comment { author, body, created, .. }| {
        author.as_ref().is_some_and(|account| !account.is_bot())
            && !pull.is_author(author)
            && Marker::read(body).is_none()
            && !approvals(pull, author).any(|it| it.submitted.as_ref() > Some(created))
    })
}

fn approvals<'a>(pull: &'a PullRequest, by: &Option<Account>) -> impl Iterator<Item = &'a Review> {
    pull.reviews.iter().filter(move |it| it.author == *by && it.state == ReviewState::Approved)
}

/// Whether Copilot's body says that it did not review. An overview may use such words of the code.
pub fn is_refusal(body: &str) -> bool {
    static REFUSAL: LazyLock<Regex> = pattern!(
        r"(?i-u)\b((wasn't|was not|not) able to review|unable to review|(could not|couldn't|cannot|can't) (be )?review|out of quota|quota (limit|exceeded))"
    );
    let opening = body.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    REFUSAL.is_match(&opening.unwrap_or_default().replace('’', "'"))
}

/// Whether it says no more than how many comments it made, so that no model need read it.
fn is_only_a_count(body: &str) -> bool {
    static COUNT: LazyLock<Regex> = pattern!(
        r"(?i-u)^(copilot )?(reviewed [\w ]* and )?generated (no|\d+) (new )?comments?\.?$"
    );
    let is_layout = |line: &str| {
        line.is_empty()
            || line == "---"
            || line.starts_with('#') && line.to_lowercase().ends_with("overview")
    };
    body.lines().map(str::trim).all(|line| is_layout(line) || COUNT.is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copilots_bodies_are_told_apart() {
        let nothing = "## Pull request overview\n\nCopilot reviewed 3 out of 3 changed files in this pull request and generated no new comments.";
        assert!(is_only_a_count(nothing) && !is_refusal(nothing));
        let more = format!(
            "{nothing}\n\nThe lock is taken twice, and clients cannot review their orders."
        );
        assert!(!is_only_a_count(&more) && !is_refusal(&more));
        assert!(is_refusal("Copilot wasn’t able to review any files in this pull request."));
    }
}

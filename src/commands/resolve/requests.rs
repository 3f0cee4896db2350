//! All that is open on a pull request, each with a key that changes when there is more to read. Pure.

use itertools::Itertools;

use super::gate::GateRun;
use super::inbox::Order;
use super::state::{GATE, State};
use crate::feedback::{Discussion, Feedback, PanelFinding, Trust};
use crate::repo::change::{
    Account, Check, CheckState, Comment, PullRequest, Review, ReviewState, Thread,
};
use crate::report::marker::{Marker, ReviewMarker};
use crate::report::name_of;
use crate::support::redact::Redacted;
use crate::support::state::digest;

#[derive(Clone, Copy)]
pub enum OpenRequest<'a> {
    Feedback(Feedback<'a>),
    Check(&'a Check),
    Gate(&'a GateRun),
    /// From `--add`.
    Added(&'a Redacted),
}

/// Where requests come from.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub discussion: Discussion<'a>,
    pub checks: &'a [Check],
    pub added: &'a [Redacted],
    /// The items whose commits the panel has reviewed.
    pub reviewed_fixes: &'a [String],
}

pub fn open<'a>(
    sources: Sources<'a>,
    state: &'a State,
    trust: &Trust,
) -> Vec<(String, OpenRequest<'a>)> {
    let Sources { discussion, checks, added, reviewed_fixes } = sources;
    let pull = discussion.pull;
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
    let key = |feedback: Feedback<'a>| match feedback {
        Feedback::Thread(thread) => {
            // On no code, it may be only chatter that someone has replied to.
            let asks =
                thread.path.is_some() || thread.comments().any(|it| may_ask(it, pull, trust));
            (asks && !discussion.status(thread).is_closed())
                .then(|| thread_key(thread, discussion.without_our_replies(thread)))
        }
        Feedback::Finding(finding) => Some(finding_key(finding, state, reviewed_fixes)),
        Feedback::Review(review) => {
            let key =
                format!("review {} {:.12}", review.id, digest(&[&Marker::strip(&review.body)]));
            // Our own push leaves the built-in reviewer's review behind, but settles none of its findings.
            let is_unfinished = review.is_by_built_in_reviewer() && state.has_unfinished(&key);
            (is_submitted(review) && (is_unfinished || may_hold_findings(review, pull)))
                .then_some(key)
        }
        Feedback::Comment(it) => (discussion.panel.unread.contains(&it.id)
            || may_ask(it, pull, trust))
        .then(|| format!("comment {} {:.12}", it.id, digest(&[&it.body]))),
    };
    let feedback =
        discussion.everything().filter_map(|it| Some((key(it)?, OpenRequest::Feedback(it))));
    // What blocks everything else comes first.
    gates.chain(failed).chain(added).chain(feedback).unique_by(|(key, _)| key.clone()).collect()
}

/// An answer holds from one push to the next. But if the panel has seen our fix and the finding
/// still stands, it is a new request.
fn finding_key(finding: &PanelFinding, state: &State, reviewed_fixes: &[String]) -> String {
    let start = format!("finding {} {} ", finding.record.id, name_of(&finding.record.class));
    let earlier = state.items.iter().filter(|item| item.request.starts_with(&start));
    format!("{start}{}", earlier.filter(|item| reviewed_fixes.contains(&item.id)).count())
}

/// It changes when one of `comments` is added or edited.
pub fn thread_key<'a>(thread: &Thread, comments: impl Iterator<Item = &'a Comment>) -> String {
    let said = comments.map(|comment| Marker::strip(&comment.body)).join("\0");
    format!("thread {} {:.12}", thread.root.id, digest(&[&said]))
}

/// The built-in reviewer's completed reviews of the head.
pub fn built_in_reviews(pull: &PullRequest) -> impl Iterator<Item = &Review> {
    let of_head = pull.reviews.iter().filter(|review| review.commit.as_ref() == Some(&pull.head));
    of_head.filter(|review| review.is_by_built_in_reviewer() && is_submitted(review))
}

fn is_submitted(review: &Review) -> bool {
    !matches!(review.state, ReviewState::Pending | ReviewState::Dismissed)
}

/// A body from before its author's approval does not count, and of the built-in reviewer's only
/// those of the head.
fn may_hold_findings(review: &Review, pull: &PullRequest) -> bool {
    if let Some(it) = pull.built_in_reviewer.as_ref().filter(|_| review.is_by_built_in_reviewer()) {
        let is_of_head = review.commit.as_ref() == Some(&pull.head);
        return is_of_head && !it.refusals.iter().chain(&it.bare_counts).contains(&review.id);
    }
    let has_words = match Marker::read(&review.body) {
        Some(Marker::Review(it)) => it.has_own_words || has_general_findings(&it, review, pull),
        _ => true,
    };
    has_words && approvals(pull, &review.author).all(|later| later.id <= review.id)
}

/// Whether a review that peerage wrote raises a finding in its body. Its marker also carries those
/// of the review before, those that others raised, and new classes for those in threads.
fn has_general_findings(marker: &ReviewMarker, review: &Review, pull: &PullRequest) -> bool {
    let comments = pull.threads.iter().flat_map(Thread::comments).map(|it| (&it.author, &it.body));
    let posts = comments.chain(pull.reviews.iter().map(|it| (&it.author, &it.body)));
    let known = posts.filter(|(author, _)| **author == review.author).filter_map(|(_, body)| {
        match Marker::read(body)? {
            Marker::Review(it) if Some(&it.write) == marker.after.as_ref() => Some(it.findings),
            Marker::Thread(it) => Some(it.findings),
            _ => None,
        }
    });
    let known = known.flatten().collect_vec();
    let mut own = marker.findings.iter().filter(|record| record.agrees_with.is_none());
    own.any(|record| known.iter().all(|it| !it.covers(record)))
}

/// Whether it is from a reviewer, who has not settled it by approving since.
fn may_ask(
    Comment { author, body, created, .. }: &Comment,
    pull: &PullRequest,
    trust: &Trust,
) -> bool {
    author.as_ref().is_some_and(|account| !account.is_bot() || trust.is_review_bot(account))
        && !pull.is_author(author)
        && Marker::read(body).is_none()
        && !approvals(pull, author).any(|it| it.submitted.as_ref() > Some(created))
}

fn approvals<'a>(pull: &'a PullRequest, by: &Option<Account>) -> impl Iterator<Item = &'a Review> {
    pull.reviews.iter().filter(move |it| it.author == *by && it.state == ReviewState::Approved)
}

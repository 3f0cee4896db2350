//! What may be done about each comment that a pull request has received. Pure.

use itertools::Itertools;

use super::result::{Delivery, Disposition, FeedbackItem, ReplyTarget};
use crate::feedback::{
    Answer, AssessmentMode, Discussion, Feedback, Place, Remark, Speaker, ThreadStatus, Warrant,
    follow_up,
};
use crate::repo::change::{Account, Comment, Gap};
use crate::repo::prompt_injection;
use crate::report::marker::Marker;
use crate::report::name_of;
use crate::support::redact::Redacted;

/// The topic of a comment whose own words must not become a heading.
pub const WITHHELD_TOPIC: &str = "A comment with instruction-like text";

pub fn feedback_item(discussion: Discussion, item: Feedback, id: String) -> FeedbackItem {
    let first = discussion.by_reviewers(item).next().unwrap_or(item.opening());
    let (disposition, reason) = disposition(discussion, item);
    let instructions = (discussion.by_reviewers(item))
        .filter_map(|post| prompt_injection::aimed_at_a_model(&Marker::strip(post.body)));
    let risks = instructions.take(3).map(|text| Redacted::from(prompt_injection::flagged(&text)));
    let risks = risks.collect_vec();
    let wrong_login = wrong_login_risk(discussion, item).filter(|_| disposition.takes_a_reply());
    FeedbackItem {
        id,
        url: item.url().to_owned(),
        author: first.author.as_ref().map(|author| author.login.clone()),
        finding: item.finding().map(|it| it.record.id.clone()),
        location: item.place().map(location),
        topic: if risks.is_empty() { item.topic(first) } else { WITHHELD_TOPIC.into() },
        target: target(item),
        disposition,
        reason: reason.map(Redacted::from),
        assessment: None,
        faults: Vec::new(),
        reply: None,
        is_own_reply: false,
        unsent: still_to_post(discussion, item, disposition),
        risks: risks.into_iter().chain(wrong_login).collect(),
        delivery: Delivery::default(),
    }
}

/// For an answered thread, replaces the guess from keywords with the model's judgement.
pub fn update_disposition(
    discussion: Discussion,
    it: &mut FeedbackItem,
    item: Feedback,
    warrant: Option<Warrant>,
) {
    if let Some(answer) = answer(discussion, item) {
        let (disposition, reason) = after_answer(&answer, warrant, answer.since.last());
        (it.disposition, it.reason) = (disposition, Some(reason.into()));
        it.unsent = still_to_post(discussion, item, disposition);
    }
}

pub fn has_said(discussion: Discussion, item: Feedback, text: &str) -> bool {
    let mut own = item.posts().filter(|post| discussion.speaker(*post) == Speaker::Author);
    own.any(|post| Marker::strip(post.body).lines().eq(text.lines()))
}

pub fn remark<'a>(discussion: Discussion<'a>, item: Feedback<'a>, id: &'a str) -> Remark<'a> {
    let mode = answer(discussion, item).map_or(AssessmentMode::Open, |_| AssessmentMode::Answered);
    Remark { id, place: item.place(), said: discussion.said(item), decision: None, mode }
}

pub fn answer<'a>(discussion: Discussion<'a>, item: Feedback<'a>) -> Option<Answer<'a>> {
    discussion.answer(item.thread()?)
}

/// Under a wrong `--as`, the user's own replies pass for a reviewer's, and are answered again.
fn wrong_login_risk(discussion: Discussion, item: Feedback) -> Option<Redacted> {
    let (thread, pull) = (item.thread()?, discussion.pull);
    let since = discussion.answer(thread).map_or(&thread.replies[..], |it| it.since);
    let could_be_users =
        |author: &&Option<Account>| pull.is_viewer(author) || pull.is_author(author);
    let authors = since.iter().map(|reply| &reply.author).filter(could_be_users);
    let (Account { login, .. }, responder) = (authors.flatten().next()?, discussion.author?);
    (!login.eq_ignore_ascii_case(responder)).then(|| format!("{login} has replied here, and you are taken for {responder}. If you are {login}, say so with --as.").into())
}

fn still_to_post(
    discussion: Discussion,
    item: Feedback,
    disposition: Disposition,
) -> Option<Redacted> {
    let unsent = answer(discussion, item).filter(|answer| answer.posted.is_none())?;
    (disposition == Disposition::SkippedAlreadyReplied).then(|| unsent.text.into())
}

fn disposition(discussion: Discussion, item: Feedback) -> (Disposition, Option<String>) {
    let unsupported = |why: &str| (Disposition::UnsupportedOrNeedsUserChoice, Some(why.to_owned()));
    let closed = |why: &str| (Disposition::SkippedResolved, Some(why.to_owned()));
    let thread = match item {
        Feedback::Review(_) => return unsupported("a review's summary has no thread to reply in"),
        Feedback::Comment(_) => {
            return unsupported("a comment in the conversation has no thread to reply in");
        }
        Feedback::Finding(_) => {
            return unsupported("the panel's finding has no thread to reply in");
        }
        Feedback::Thread(thread) => thread,
    };
    match (thread.gap, discussion.status(thread)) {
        _ if discussion.author.is_none() => unsupported("responder-identity-unknown"),
        (Some(Gap::NoRoot), _) => unsupported("it is a reply whose first comment is gone"),
        (Some(Gap::NoResolution), _) => {
            unsupported("whether its thread is resolved could not be read")
        }
        (None, ThreadStatus::Resolved) => closed("the forge reports its thread as resolved"),
        (None, ThreadStatus::Withdrawn) => closed("the reviewer has withdrawn it"),
        (None, ThreadStatus::Unanswered) => (Disposition::ReplyReady, None),
        (None, ThreadStatus::Answered(answer)) => {
            let (warrant, later) = (answer.since.iter().rev())
                .find_map(|later| {
                    Some((
                        follow_up::warrant(&prompt_injection::without_comments(&later.body))?,
                        later,
                    ))
                })
                .unzip();
            let (disposition, reason) =
                after_answer(&answer, warrant, later.or(answer.since.last()));
            (disposition, Some(reason))
        }
    }
}

/// `later` is the comment since that `warrant` was found in, or looked for.
fn after_answer(
    answer: &Answer,
    warrant: Option<Warrant>,
    later: Option<&Comment>,
) -> (Disposition, String) {
    let reason = match (warrant, later) {
        (Some(Warrant::Contradiction), _) => {
            "verified evidence contradicts your earlier reply".to_owned()
        }
        (Some(what), Some(Comment { url, .. })) => {
            format!("the reviewer posted a {} after your last reply: {url}", name_of(&what))
        }
        _ => {
            let mut reason = match answer.posted {
                Some(reply) => format!("you replied at {}", reply.url),
                None => "your reply is in the report, for you to post by hand".to_owned(),
            };
            reason.extend(
                later.map(|it| format!("; near miss: {} is no question or correction", it.url)),
            );
            return (Disposition::SkippedAlreadyReplied, reason);
        }
    };
    (Disposition::FollowUpReady, reason)
}

fn target(item: Feedback) -> ReplyTarget {
    match item {
        Feedback::Thread(thread) => match thread.gap {
            None => ReplyTarget::ReviewCommentReply(thread.root.id),
            Some(Gap::NoRoot) => ReplyTarget::UnsupportedReviewReply,
            Some(Gap::NoResolution) => ReplyTarget::UnresolvedMetadata,
        },
        Feedback::Review(_) => ReplyTarget::ReviewSummary,
        Feedback::Comment(_) | Feedback::Finding(_) => ReplyTarget::IssueComment,
    }
}

fn location(Place { path, start_line, line, is_outdated, .. }: Place) -> String {
    match (start_line, line) {
        (_, Some(line)) if is_outdated => format!("{path}:{line} (outdated)"),
        (Some(start), Some(line)) if start < line => format!("{path}:{start}-{line}"),
        (_, Some(line)) => format!("{path}:{line}"),
        (_, None) => path.to_owned(),
    }
}

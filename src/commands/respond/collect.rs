//! The comments that a pull request has received, and what may be done about each. Pure.

use itertools::Itertools;

use super::follow_up;
use super::result::{Delivery, Disposition, FeedbackItem, ReplyTarget};
use crate::commands::topic::topic;
use crate::commands::unsent::{Unsent, UnsentReply};
use crate::feedback::{AssessmentMode, Remark, Speaker, Warrant};
use crate::repo::change::{Account, Comment, Gap, PullRequest, Review, ReviewState, Thread};
use crate::repo::prompt_injection;
use crate::report::marker::Marker;
use crate::report::name_of;
use crate::support::redact::Redacted;

/// The topic of a comment whose own words must not become a heading.
pub const WITHHELD_TOPIC: &str = "A comment with instruction-like text";

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Thread(&'a Thread),
    Summary(&'a Review),
    Conversation(&'a Comment),
}

/// Tells the responder's comments from those that they have received.
#[derive(Clone, Copy)]
pub struct Inbox<'a> {
    pub pull: &'a PullRequest,
    pub responder: Option<&'a str>,
    pub unsent: &'a Unsent,
}

/// The responder's last reply in a thread, and what others have said since.
pub struct LastReply<'a> {
    /// `None` for one that is still theirs to post by hand.
    pub posted: Option<&'a Comment>,
    pub since: &'a [Comment],
}

impl<'a> Inbox<'a> {
    /// Every thread, summary and comment, whoever wrote it.
    pub fn everything(self) -> impl Iterator<Item = Item<'a>> {
        let is_summary = |review: &&Review| {
            review.state != ReviewState::Pending && !review.body.trim().is_empty()
        };
        let summaries = self.pull.reviews.iter().filter(is_summary).map(Item::Summary);
        let comments = self.pull.comments.iter().map(Item::Conversation);
        self.pull.threads.iter().map(Item::Thread).chain(summaries).chain(comments)
    }

    /// Oldest first.
    pub fn received(self) -> Vec<Item<'a>> {
        let is_received =
            |item: &Item| item.said().any(|(author, body)| !self.is_responders(author, body));
        self.everything().filter(is_received).sorted_by_key(|item| item.created()).collect()
    }

    /// What we posted for the responder from another account is theirs too.
    pub fn is_responders(self, author: &Option<Account>, body: &str) -> bool {
        let by_login = author
            .as_ref()
            .zip(self.responder)
            .is_some_and(|(a, b)| a.login.eq_ignore_ascii_case(b));
        by_login
            || matches!(Marker::ours(self.pull, author, body), Some(Marker::Thread(it)) if it.findings.is_empty())
    }

    pub fn feedback_item(self, item: Item<'a>, id: String) -> FeedbackItem {
        let theirs = || item.said().filter(|(author, body)| !self.is_responders(author, body));
        let (author, body) = theirs().next().unwrap_or((&None, ""));
        let (disposition, reason) = self.disposition(item);
        let instructions = theirs()
            .filter_map(|(_, body)| prompt_injection::aimed_at_a_model(&Marker::strip(body)));
        let risks = instructions
            .take(3)
            .map(|text| Redacted::from(prompt_injection::flagged(&text)))
            .collect_vec();
        let wrong_login = self.wrong_login_risk(item).filter(|_| disposition.takes_a_reply());
        FeedbackItem {
            id,
            url: item.url().to_owned(),
            author: author.as_ref().map(|author| author.login.clone()),
            location: item.thread().map(location),
            topic: if risks.is_empty() { topic(body) } else { WITHHELD_TOPIC.into() },
            target: item.target(),
            disposition,
            reason: reason.map(Redacted::from),
            assessment: None,
            faults: Vec::new(),
            reply: None,
            is_own_reply: false,
            unsent: self.still_to_post(item, disposition),
            risks: risks.into_iter().chain(wrong_login).collect(),
            delivery: Delivery::default(),
        }
    }

    /// For an answered thread, replaces the guess from keywords with the model's judgement.
    pub fn update_disposition(
        self,
        it: &mut FeedbackItem,
        item: Item<'a>,
        warrant: Option<Warrant>,
    ) {
        if let Some(answer) = self.answer(item) {
            let (disposition, reason) = answer.disposition(warrant, answer.since.last());
            (it.disposition, it.reason) = (disposition, Some(reason.into()));
            it.unsent = self.still_to_post(item, disposition);
        }
    }

    pub fn has_said(self, item: Item, text: &str) -> bool {
        item.said().any(|(author, body)| {
            self.is_responders(author, body) && Marker::strip(body).lines().eq(text.lines())
        })
    }

    /// Under a wrong `--as`, the user's own replies pass for a reviewer's, and are answered again.
    fn wrong_login_risk(self, item: Item) -> Option<Redacted> {
        let thread = item.thread()?;
        let since = self.last_reply(thread).map_or(&thread.replies[..], |it| it.since);
        let could_be_users =
            |author: &&Option<Account>| self.pull.is_viewer(author) || **author == self.pull.author;
        let authors = since.iter().map(|reply| &reply.author).filter(could_be_users);
        let (Account { login }, responder) = (authors.flatten().next()?, self.responder?);
        Some(format!("{login} has replied here, and you are taken for {responder}. If you are {login}, say so with --as.").into())
    }

    pub fn remark(self, item: Item<'a>, id: &'a str) -> Remark<'a> {
        let speaker = |author, body| {
            if self.is_responders(author, body) { Speaker::Author } else { Speaker::Reviewer }
        };
        let said = item.said().map(|(author, body)| (speaker(author, body), Marker::strip(body)));
        let (mut said, answer) = (said.collect_vec(), self.answer(item));
        if let Some((answer, unsent)) = answer.as_ref().zip(self.unsent_reply(item)) {
            said.insert(
                said.len() - answer.since.len(),
                (Speaker::Author, unsent.text.to_string()),
            );
        }
        let mode = if answer.is_some() { AssessmentMode::Answered } else { AssessmentMode::Open };
        Remark { id, thread: item.thread(), said, decision: None, mode }
    }

    pub fn answer(self, item: Item<'a>) -> Option<LastReply<'a>> {
        let thread = item.thread()?;
        if let Some(unsent) = self.unsent_reply(item) {
            let answered = thread.replies.partition_point(|it| it.id <= unsent.after);
            return Some(LastReply { posted: None, since: &thread.replies[answered..] });
        }
        self.last_reply(thread)
    }

    fn last_reply(self, thread: &Thread) -> Option<LastReply<'_>> {
        let at = thread.replies.iter().rposition(|it| self.is_responders(&it.author, &it.body))?;
        Some(LastReply { posted: Some(&thread.replies[at]), since: &thread.replies[at + 1..] })
    }

    fn unsent_reply(self, item: Item) -> Option<&'a UnsentReply> {
        self.unsent.due(item.thread()?, |reply| self.is_responders(&reply.author, &reply.body))
    }

    fn still_to_post(self, item: Item, disposition: Disposition) -> Option<Redacted> {
        let unsent = self.unsent_reply(item)?;
        (disposition == Disposition::SkippedAlreadyReplied).then(|| unsent.text.clone())
    }

    fn disposition(self, item: Item<'a>) -> (Disposition, Option<String>) {
        let unsupported = match item.target() {
            ReplyTarget::ReviewSummary => Some("a review's summary has no thread to reply in"),
            ReplyTarget::IssueComment => {
                Some("a comment in the conversation has no thread to reply in")
            }
            _ if self.responder.is_none() => Some("responder-identity-unknown"),
            ReplyTarget::UnsupportedReviewReply => {
                Some("it is a reply whose first comment is gone")
            }
            ReplyTarget::UnresolvedMetadata => {
                Some("whether its thread is resolved could not be read")
            }
            ReplyTarget::ReviewCommentReply(_) => None,
        };
        if let Some(reason) = unsupported {
            return (Disposition::UnsupportedOrNeedsUserChoice, Some(reason.to_owned()));
        } else if item.thread().is_some_and(|thread| thread.is_resolved) {
            let reason = "the forge reports its thread as resolved";
            return (Disposition::SkippedResolved, Some(reason.to_owned()));
        }
        let Some(answer) = self.answer(item) else { return (Disposition::ReplyReady, None) };
        let guess = |later: &'a Comment| {
            Some((follow_up::warrant(&prompt_injection::without_comments(&later.body))?, later))
        };
        let (warrant, later) = answer.since.iter().rev().find_map(guess).unzip();
        let (disposition, reason) = answer.disposition(warrant, later.or(answer.since.last()));
        (disposition, Some(reason))
    }
}

impl LastReply<'_> {
    /// `later` is the comment since that `warrant` was found in, or looked for.
    fn disposition(
        &self,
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
                let mut reason = match self.posted {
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
}

impl<'a> Item<'a> {
    pub fn url(self) -> &'a str {
        match self {
            Self::Thread(thread) => &thread.root.url,
            Self::Summary(review) => &review.url,
            Self::Conversation(comment) => &comment.url,
        }
    }

    pub fn thread(self) -> Option<&'a Thread> {
        match self {
            Self::Thread(thread) => Some(thread),
            Self::Summary(_) | Self::Conversation(_) => None,
        }
    }

    fn said(self) -> impl Iterator<Item = (&'a Option<Account>, &'a str)> {
        let first = match self {
            Self::Thread(Thread { root: it, .. }) | Self::Conversation(it) => {
                (&it.author, it.body.as_str())
            }
            Self::Summary(review) => (&review.author, review.body.as_str()),
        };
        let replies = self.thread().into_iter().flat_map(|thread| &thread.replies);
        [first].into_iter().chain(replies.map(|reply| (&reply.author, reply.body.as_str())))
    }

    fn created(self) -> (Option<&'a str>, u64) {
        match self {
            Self::Thread(Thread { root: it, .. }) | Self::Conversation(it) => {
                (Some(&it.created), it.id)
            }
            Self::Summary(review) => (review.submitted.as_deref(), review.id),
        }
    }

    fn target(self) -> ReplyTarget {
        match self {
            Self::Thread(thread) => match thread.gap {
                None => ReplyTarget::ReviewCommentReply(thread.root.id),
                Some(Gap::NoRoot) => ReplyTarget::UnsupportedReviewReply,
                Some(Gap::NoResolution) => ReplyTarget::UnresolvedMetadata,
            },
            Self::Summary(_) => ReplyTarget::ReviewSummary,
            Self::Conversation(_) => ReplyTarget::IssueComment,
        }
    }
}

fn location(thread: &Thread) -> String {
    match (thread.start_line, thread.line, thread.original_line) {
        (Some(start), Some(line), _) if start < line => format!("{}:{start}-{line}", thread.path),
        (_, Some(line), _) => format!("{}:{line}", thread.path),
        (_, _, Some(line)) => format!("{}:{line} (outdated)", thread.path),
        _ => thread.path.clone(),
    }
}

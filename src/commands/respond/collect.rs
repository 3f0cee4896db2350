//! The comments that a pull request has received, and what may be done about each. Pure.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::follow_up;
use super::result::{Delivery, Disposition, FeedbackItem, ReplyTarget};
use crate::commands::topic::topic;
use crate::commands::unsent::{Unsent, UnsentReply};
use crate::feedback::{AssessmentMode, Remark, Speaker, Warrant};
use crate::repo::change::{Account, Comment, Gap, PullRequest, Review, ReviewState, Thread};
use crate::repo::steering;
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

/// The responder's last word in a thread.
pub struct Answer<'a> {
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

    pub fn consider(self, item: Item<'a>, id: String) -> FeedbackItem {
        let (author, body) =
            item.said().find(|(author, body)| !self.is_responders(author, body)).unzip();
        let (disposition, reason) = self.disposition(item);
        let theirs = item.said().filter(|(author, body)| !self.is_responders(author, body));
        let instructions =
            theirs.filter_map(|(_, body)| steering::aimed_at_a_model(&Marker::strip(body)));
        let risks =
            instructions.take(3).map(|text| Redacted::from(steering::flagged(&text))).collect_vec();
        let mistaken = self.mistaken_identity(item).filter(|_| disposition.takes_a_reply());
        FeedbackItem {
            id,
            url: item.url().to_owned(),
            author: author.and_then(|author| Some(author.as_ref()?.login.clone())),
            location: item.thread().map(location),
            topic: if risks.is_empty() {
                topic(body.unwrap_or_default())
            } else {
                WITHHELD_TOPIC.into()
            },
            target: item.target(),
            disposition,
            reason: reason.map(Redacted::from),
            assessment: None,
            faults: Vec::new(),
            reply: None,
            is_own_reply: false,
            unsent: self.still_to_post(item, disposition),
            risks: risks.into_iter().chain(mistaken).collect(),
            delivery: Delivery::default(),
        }
    }

    /// Puts a model's reading of an answered thread in the place of the guess from its words.
    pub fn reconsider(self, it: &mut FeedbackItem, item: Item<'a>, warrant: Option<Warrant>) {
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
    fn mistaken_identity(self, item: Item) -> Option<Redacted> {
        let thread = item.thread()?;
        let since = self.last_reply(thread).map_or(&thread.replies[..], |(_, since)| since);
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
        let occasion =
            if answer.is_some() { AssessmentMode::Answered } else { AssessmentMode::Open };
        Remark { id, thread: item.thread(), said, decision: None, occasion }
    }

    pub fn answer(self, item: Item<'a>) -> Option<Answer<'a>> {
        let thread = item.thread()?;
        let Some(unsent) = self.unsent_reply(item) else {
            let (reply, since) = self.last_reply(thread)?;
            return Some(Answer { posted: Some(reply), since });
        };
        let answered = thread.replies.partition_point(|it| it.id <= unsent.after);
        Some(Answer { posted: None, since: &thread.replies[answered..] })
    }

    /// The responder's last reply in a thread, and what others have said since.
    fn last_reply(self, thread: &Thread) -> Option<(&Comment, &[Comment])> {
        let at = thread
            .replies
            .iter()
            .rposition(|reply| self.is_responders(&reply.author, &reply.body))?;
        Some((&thread.replies[at], &thread.replies[at + 1..]))
    }

    fn unsent_reply(self, item: Item) -> Option<&'a UnsentReply> {
        self.unsent.due(item.thread()?, |reply| self.is_responders(&reply.author, &reply.body))
    }

    fn still_to_post(self, item: Item, disposition: Disposition) -> Option<Redacted> {
        let unsent = self.unsent_reply(item)?;
        (disposition == Disposition::SkippedAlreadyReplied).then(|| unsent.text.clone())
    }

    fn disposition(self, item: Item<'a>) -> (Disposition, Option<String>) {
        let unsupported =
            |reason: &str| (Disposition::UnsupportedOrNeedsUserChoice, Some(reason.to_owned()));
        let thread = match (item, item.target()) {
            (Item::Summary(_), _) => {
                return unsupported("a review's summary has no thread to reply in");
            }
            (Item::Conversation(_), _) => {
                return unsupported("a comment in the conversation has no thread to reply in");
            }
            _ if self.responder.is_none() => return unsupported("responder-identity-unknown"),
            (_, ReplyTarget::UnsupportedReviewReply) => {
                return unsupported("it is a reply whose first comment is gone");
            }
            (_, ReplyTarget::UnresolvedMetadata) => {
                return unsupported("whether its thread is resolved could not be read");
            }
            (Item::Thread(thread), _) => thread,
        };
        if thread.is_resolved {
            return (
                Disposition::SkippedResolved,
                Some("the forge reports its thread as resolved".to_owned()),
            );
        }
        let Some(answer) = self.answer(item) else { return (Disposition::ReplyReady, None) };
        let guess = |later: &'a Comment| {
            Some((follow_up::warrant(&steering::without_comments(&later.body))?, later))
        };
        let (warrant, later) = answer.since.iter().rev().find_map(guess).unzip();
        let (disposition, reason) = answer.disposition(warrant, later.or(answer.since.last()));
        (disposition, Some(reason))
    }
}

impl Answer<'_> {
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
                let replied = match self.posted {
                    Some(reply) => format!("you replied at {}", reply.url),
                    None => "your reply is in the report, for you to post by hand".to_owned(),
                };
                let near_miss =
                    later.map(|it| format!("; near miss: {} is no question or correction", it.url));
                return (
                    Disposition::SkippedAlreadyReplied,
                    replied + &near_miss.unwrap_or_default(),
                );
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
            Self::Thread(Thread { gap: None, root, .. }) => {
                ReplyTarget::ReviewCommentReply(root.id)
            }
            Self::Thread(Thread { gap: Some(Gap::NoRoot), .. }) => {
                ReplyTarget::UnsupportedReviewReply
            }
            Self::Thread(Thread { gap: Some(Gap::NoResolution), .. }) => {
                ReplyTarget::UnresolvedMetadata
            }
            Self::Summary(_) => ReplyTarget::ReviewSummary,
            Self::Conversation(_) => ReplyTarget::IssueComment,
        }
    }
}

/// Gives each item that has none the next number. A deleted comment's is not used again.
pub fn number(received: &[Item], numbers: &mut BTreeMap<String, usize>) {
    for item in received {
        let next = numbers.len() + 1;
        numbers.entry(item.url().to_owned()).or_insert(next);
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

//! Who said what on a pull request, and what became of it. Every command reads it from here. Pure.

use itertools::Itertools;

use super::panel::{Panel, PanelFinding, is_taken_back};
use super::unsent::Unsent;
use super::{Place, Speaker, topic};
use crate::repo::change::{Account, Comment, PullRequest, Review, ReviewState, Thread};
use crate::report::CommentCommand;
use crate::report::marker::{Marker, ThreadMarker};
use crate::support::redact::Redacted;

#[derive(Clone, Copy)]
pub struct Discussion<'a> {
    pub pull: &'a PullRequest,
    /// The login whose replies answer the reviewers. `None` if it is unknown.
    pub author: Option<&'a str>,
    pub panel: &'a Panel,
    pub unsent: &'a Unsent,
}

/// One thing that can be answered.
#[derive(Clone, Copy)]
pub enum Feedback<'a> {
    Thread(&'a Thread),
    /// The body of a review.
    Review(&'a Review),
    /// A comment in the conversation.
    Comment(&'a Comment),
    Finding(&'a PanelFinding),
}

/// One account's words.
#[derive(Clone, Copy)]
pub struct Post<'a> {
    pub author: &'a Option<Account>,
    /// With any hidden marker.
    pub body: &'a str,
}

/// What has become of a thread.
pub enum ThreadStatus<'a> {
    Unanswered,
    Answered(Answer<'a>),
    /// The review that opened it has taken it back.
    Withdrawn,
    Resolved,
}

/// The author's last reply in a thread.
pub struct Answer<'a> {
    pub text: String,
    /// `None` for one that is still theirs to post by hand.
    pub posted: Option<&'a Comment>,
    /// Whether `respond` or `resolve` wrote it.
    pub is_ours: bool,
    /// Whether it is known to say that a change will be made.
    pub promises: bool,
    /// What others have written since.
    pub since: &'a [Comment],
}

impl<'a> Discussion<'a> {
    /// As the forge alone shows it, with the pull request's author as the one who answers.
    pub fn of(pull: &'a PullRequest) -> Self {
        static NOTHING: (Panel, Unsent) = (Panel::NONE, Unsent::NONE);
        let author = pull.author.as_ref().map(|author| author.login.as_str());
        Self { pull, author, panel: &NOTHING.0, unsent: &NOTHING.1 }
    }

    /// Whoever wrote it. The panel's findings take the place of its comment.
    pub fn everything(self) -> impl Iterator<Item = Feedback<'a>> {
        let Self { pull, panel, .. } = self;
        let has_words = |it: &&Review| {
            it.state != ReviewState::Pending && !it.body.trim().is_empty() && !is_chatter(&it.body)
        };
        let is_whole = |it: &&Comment| {
            panel.unread.contains(&it.id)
                || panel.findings.iter().all(|f| f.comment.id != it.id) && !is_chatter(&it.body)
        };
        (pull.threads.iter().map(Feedback::Thread))
            .chain(panel.findings.iter().filter(|it| it.thread.is_none()).map(Feedback::Finding))
            .chain(pull.reviews.iter().filter(has_words).map(Feedback::Review))
            .chain(pull.comments.iter().filter(is_whole).map(Feedback::Comment))
    }

    /// All in which a reviewer speaks, oldest first.
    pub fn received(self) -> Vec<Feedback<'a>> {
        let is_received = |it: &Feedback<'a>| self.by_reviewers(*it).next().is_some();
        self.everything().filter(is_received).sorted_by_key(|it| it.created()).collect()
    }

    pub fn by_reviewers(self, feedback: Feedback<'a>) -> impl Iterator<Item = Post<'a>> {
        let is_finding = matches!(feedback, Feedback::Finding(_));
        feedback.posts().filter(move |post| is_finding || self.speaker(*post) == Speaker::Reviewer)
    }

    /// A finding is a reviewer's even if the author's account posted it, and what we replied for
    /// the author is theirs even if another account did.
    pub fn speaker(self, Post { author, body }: Post) -> Speaker {
        let logins = author.as_ref().zip(self.author);
        match Marker::ours(self.pull, author, body) {
            Some(Marker::Thread(it)) if it.findings.is_empty() => Speaker::Author,
            Some(Marker::Thread(_) | Marker::Note(_)) => Speaker::Reviewer,
            _ if logins.is_some_and(|(a, b)| a.login.eq_ignore_ascii_case(b)) => Speaker::Author,
            _ => Speaker::Reviewer,
        }
    }

    /// The conversation as a model is to read it, with any reply that is still to be posted by hand.
    pub fn said(self, feedback: Feedback<'a>) -> Vec<(Speaker, String)> {
        let speaker = |post| match feedback {
            Feedback::Finding(_) => Speaker::Reviewer,
            _ => self.speaker(post),
        };
        let mut said =
            feedback.posts().map(|it| (speaker(it), Marker::strip(it.body))).collect_vec();
        let answer = feedback.thread().and_then(|thread| self.answer(thread));
        if let Some(Answer { text, posted: None, since, .. }) = answer {
            said.insert(said.len() - since.len(), (Speaker::Author, text));
        }
        said
    }

    pub fn status(self, thread: &'a Thread) -> ThreadStatus<'a> {
        let is_taken_back = is_taken_back(thread) || self.panel.is_set_aside(thread);
        match self.answer(thread) {
            _ if thread.is_resolved => ThreadStatus::Resolved,
            _ if is_taken_back && self.is_left_alone(thread) => ThreadStatus::Withdrawn,
            Some(answer) => ThreadStatus::Answered(answer),
            None => ThreadStatus::Unanswered,
        }
    }

    /// Whether no other reviewer has written in it, whose point a withdrawal would not take back.
    fn is_left_alone(self, thread: &Thread) -> bool {
        let is_party = |it: &Comment| {
            it.author == thread.root.author
                || self.speaker(it.into()) == Speaker::Author
                || CommentCommand::opens(&it.body)
        };
        // Whoever wrote in the panel's thread before its last word has been heard.
        let is_note = |it: &Comment| {
            it.author == thread.root.author
                && matches!(Marker::read(&it.body), Some(Marker::Note(_)))
        };
        thread.replies.iter().rev().take_while(|it| !is_note(it)).all(is_party)
    }

    pub fn answer(self, thread: &'a Thread) -> Option<Answer<'a>> {
        let is_authors = |reply: &Comment| self.speaker(reply.into()) == Speaker::Author;
        if let Some(unsent) = self.unsent.due(thread, is_authors) {
            let (text, promises) = (unsent.text.to_string(), unsent.promises);
            let since =
                &thread.replies[thread.replies.partition_point(|it| it.id <= unsent.after)..];
            return Some(Answer { text, posted: None, is_ours: true, promises, since });
        }
        let at = thread.replies.iter().rposition(is_authors)?;
        let (reply, since) = (&thread.replies[at], &thread.replies[at + 1..]);
        let ours = match Marker::ours(self.pull, &reply.author, &reply.body) {
            Some(Marker::Thread(marker)) => Some(marker.promises),
            _ => self.unsent.copied_in(thread, reply).map(|unsent| unsent.promises),
        };
        let (text, is_ours, promises) =
            (Marker::strip(&reply.body), ours.is_some(), ours == Some(true));
        Some(Answer { text, posted: Some(reply), is_ours, promises, since })
    }

    /// A thread's comments, but for the replies that peerage wrote for this account.
    pub fn without_our_replies(self, thread: &'a Thread) -> impl Iterator<Item = &'a Comment> {
        let is_theirs = move |reply: &&Comment| {
            Marker::ours(self.pull, &reply.author, &reply.body).is_none()
                && self.unsent.copied_in(thread, reply).is_none()
        };
        [&thread.root].into_iter().chain(thread.replies.iter().filter(is_theirs))
    }

    /// The comments in a thread that carry a marker of this account's, but for the panel's.
    pub fn our_comments(
        self,
        thread: &'a Thread,
    ) -> impl Iterator<Item = (&'a Comment, ThreadMarker)> {
        let own = thread.comments().filter(move |it| self.pull.is_viewer(&it.author));
        own.filter_map(|comment| Some((comment, thread_marker(&comment.body)?)))
    }
}

/// A command to the panel, or a post of the panel's that raises nothing.
fn is_chatter(body: &str) -> bool {
    CommentCommand::opens(body) || matches!(Marker::read(body), Some(Marker::Note(_)))
}

fn thread_marker(body: &str) -> Option<ThreadMarker> {
    match Marker::read(body)? {
        Marker::Thread(marker) if !marker.is_panels => Some(marker),
        _ => None,
    }
}

impl ThreadStatus<'_> {
    pub fn is_closed(&self) -> bool {
        matches!(self, Self::Resolved | Self::Withdrawn)
    }
}

impl<'a> Feedback<'a> {
    pub fn url(self) -> &'a str {
        match self {
            Self::Thread(Thread { root: it, .. })
            | Self::Comment(it)
            | Self::Finding(PanelFinding { comment: it, .. }) => &it.url,
            Self::Review(review) => &review.url,
        }
    }

    pub fn thread(self) -> Option<&'a Thread> {
        match self {
            Self::Thread(thread) => Some(thread),
            _ => None,
        }
    }

    pub fn finding(self) -> Option<&'a PanelFinding> {
        match self {
            Self::Finding(finding) => Some(finding),
            _ => None,
        }
    }

    /// `None` if it is about the whole change.
    pub fn place(self) -> Option<Place<'a>> {
        match self {
            Self::Thread(thread) => Place::of(thread),
            Self::Finding(it) => Some(Place::at(it.record.path.as_deref()?, it.line)),
            Self::Review(_) | Self::Comment(_) => None,
        }
    }

    /// A few words that name it. `post` is the first in which a reviewer speaks.
    pub fn topic(self, post: Post) -> Redacted {
        self.finding().map_or_else(|| topic(post.body), |it| it.record.title.clone())
    }

    pub fn opening(self) -> Post<'a> {
        match self {
            Self::Thread(Thread { root: it, .. })
            | Self::Comment(it)
            | Self::Finding(PanelFinding { comment: it, .. }) => it.into(),
            Self::Review(review) => Post { author: &review.author, body: &review.body },
        }
    }

    pub fn posts(self) -> impl Iterator<Item = Post<'a>> {
        let replies = self.thread().into_iter().flat_map(|thread| &thread.replies);
        [self.opening()].into_iter().chain(replies.map(Post::from))
    }

    fn created(self) -> (Option<&'a str>, u64) {
        match self {
            Self::Thread(Thread { root: it, .. })
            | Self::Comment(it)
            | Self::Finding(PanelFinding { comment: it, .. }) => (Some(&it.created), it.id),
            Self::Review(review) => (review.submitted.as_deref(), review.id),
        }
    }
}

impl<'a> From<&'a Comment> for Post<'a> {
    fn from(comment: &'a Comment) -> Self {
        Self { author: &comment.author, body: &comment.body }
    }
}

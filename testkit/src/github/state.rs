//! Everything that the stand-in remembers.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, UNIX_EPOCH};

use super::account::Viewer;
use super::app::Grant;
use super::checks::Ci;
use super::fault::Trap;
use super::git::Git;
use super::meanwhile::{Actors, Delays};
use super::push::Push;
use super::write::{Event, Side, Write};
use super::{NAME, OWNER};
use crate::http::Request;

/// Real ids no longer fit in 31 bits.
pub const FIRST_ID: u64 = 5_000_000_000;

#[derive(Default)]
pub struct World {
    pub url: String,
    pub git: Git,
    pub private: bool,
    pub actions_may_approve: bool,
    pub writers: BTreeSet<String>,
    pub private_members: BTreeSet<String>,
    pub tokens: BTreeMap<String, Viewer>,
    /// What the App may do, if it is installed.
    pub app_permissions: Option<serde_json::Value>,
    pub grants: Vec<Grant>,
    /// The tips of the branches that can be a base.
    pub bases: BTreeMap<String, String>,
    pub pulls: BTreeMap<u64, PullRequest>,
    pub ci: Ci,
    pub actors: Actors,
    pub delays: Delays,
    /// How many more review requests will succeed and do nothing.
    pub requests_to_ignore: usize,
    pub requests: Vec<Request>,
    pub writes: Vec<Write>,
    pub pushes: Vec<Push>,
    pub traps: Vec<Trap>,
    /// Faults of the client that fail the test, whatever it makes of the reply.
    pub mistakes: Vec<String>,
    ids: u64,
    numbers: u64,
}

#[derive(Default)]
pub struct PullRequest {
    pub id: u64,
    pub number: u64,
    pub author: String,
    pub title: String,
    pub body: String,
    pub draft: bool,
    pub closed: Option<u64>,
    pub merged: bool,
    /// When it was last updated, if that was by the real clock.
    pub touched: Option<String>,
    pub head_owner: String,
    pub head_branch: String,
    pub head: String,
    pub lag: Option<Lag>,
    pub base_branch: String,
    pub base: String,
    /// The trial merge, unless there is a conflict.
    pub merge: Option<String>,
    pub force_pushes: Vec<ForcePush>,
    pub issues: Vec<Issue>,
    pub comments: Vec<Comment>,
    pub reviews: Vec<Review>,
    pub threads: Vec<ReviewThread>,
    /// The reviewers who have been asked, and have yet to answer.
    pub requested: Vec<String>,
    /// How often it has been read since Copilot was asked.
    pub copilot_polls: usize,
}

/// The head from before a push, which GraphQL shows for some more polls.
pub struct Lag {
    pub head: String,
    pub polls: usize,
}

pub struct ForcePush {
    pub id: u64,
    pub before: String,
    pub after: String,
}

pub struct Issue {
    pub repository: String,
    pub number: u64,
    pub title: String,
    pub body: String,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub reactions: Vec<Reaction>,
    pub(super) edited: Option<u64>,
    /// The review that a thread's comment came with.
    pub(super) review: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Reaction {
    pub id: u64,
    pub author: String,
    /// As REST spells it.
    pub content: String,
}

/// Each reaction in REST and in GraphQL.
pub const REACTIONS: [(&str, &str); 8] = [
    ("+1", "THUMBS_UP"),
    ("-1", "THUMBS_DOWN"),
    ("laugh", "LAUGH"),
    ("hooray", "HOORAY"),
    ("confused", "CONFUSED"),
    ("heart", "HEART"),
    ("rocket", "ROCKET"),
    ("eyes", "EYES"),
];

#[derive(Clone, Debug)]
pub struct Review {
    pub id: u64,
    pub author: String,
    pub event: Event,
    pub dismissed: bool,
    pub commit: String,
    pub body: String,
}

impl Review {
    pub fn state(&self) -> &'static str {
        match self.event {
            _ if self.dismissed => "DISMISSED",
            Event::Approve => "APPROVED",
            Event::RequestChanges => "CHANGES_REQUESTED",
            Event::Comment => "COMMENTED",
            Event::Pending => "PENDING",
        }
    }

    pub(super) fn submitted_at(&self) -> Option<String> {
        (self.event != Event::Pending).then(|| time(self.id))
    }

    fn is_shown_to(&self, login: &str) -> bool {
        self.event != Event::Pending || self.author == login
    }
}

pub struct ReviewThread {
    /// That of its first comment.
    pub id: u64,
    pub path: String,
    pub side: Side,
    /// The head that it was written on.
    pub commit: String,
    /// The commit whose lines `original` counts: that head, or on the left its merge base.
    pub counted_in: String,
    /// None when it is about the whole file.
    pub original: Option<Lines>,
    /// None also when it is outdated.
    pub current: Option<Lines>,
    /// The diff that it was written on, from the start of its hunk down to its line.
    pub hunk: String,
    pub resolved_by: Option<String>,
    pub comments: Vec<Comment>,
}

impl ReviewThread {
    pub fn is_outdated(&self) -> bool {
        self.original.is_some() && self.current.is_none()
    }
}

#[derive(Clone, Copy)]
pub struct Lines {
    pub start: Option<u64>,
    pub end: u64,
}

/// Ids are also the clock: each comes a minute after the one before, from February 2026.
pub fn time(id: u64) -> String {
    let seconds = 1_769_904_000 + (id - FIRST_ID) * 60;
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds)).to_string()
}

impl World {
    pub fn next_id(&mut self) -> u64 {
        self.ids += 1;
        FIRST_ID + self.ids
    }

    /// Issues and pull requests share their numbers.
    pub fn next_number(&mut self) -> u64 {
        self.numbers += 1;
        self.numbers
    }

    pub fn new_comment(&mut self, author: &str, body: &str, review: Option<u64>) -> Comment {
        let (id, author, body) = (self.next_id(), author.to_owned(), body.to_owned());
        Comment { id, author, body, reactions: Vec::new(), edited: None, review }
    }

    pub fn pull_mut(&mut self, number: u64) -> &mut PullRequest {
        self.pulls.get_mut(&number).expect("no such pull request")
    }

    /// A comment of the conversation or of a thread.
    pub fn comment_mut(&mut self, id: u64) -> &mut Comment {
        let mut comments = self.pulls.values_mut().flat_map(|pull| {
            let in_threads = pull.threads.iter_mut().flat_map(|thread| &mut thread.comments);
            pull.comments.iter_mut().chain(in_threads)
        });
        comments.find(|comment| comment.id == id).expect("no such comment")
    }

    pub fn repository_url(&self, owner: &str) -> String {
        format!("{}/{owner}/{NAME}", self.url)
    }

    pub fn pull_url(&self, number: u64) -> String {
        format!("{}/pull/{number}", self.repository_url(OWNER))
    }

    pub fn comment_url(&self, number: u64, comment: &Comment) -> String {
        let kind = if comment.review.is_some() { "discussion_r" } else { "issuecomment-" };
        format!("{}#{kind}{}", self.pull_url(number), comment.id)
    }

    pub fn review_url(&self, number: u64, review: &Review) -> String {
        format!("{}#pullrequestreview-{}", self.pull_url(number), review.id)
    }

    pub fn env(&self, token: &str) -> [(&'static str, String); 4] {
        [
            ("GH_TOKEN", token.to_owned()),
            ("GITHUB_SERVER_URL", self.url.clone()),
            ("GITHUB_API_URL", format!("{}/api/v3", self.url)),
            ("GITHUB_GRAPHQL_URL", format!("{}/api/graphql", self.url)),
        ]
    }
}

impl PullRequest {
    pub fn thread(&self, id: u64) -> Option<&ReviewThread> {
        self.threads.iter().find(|thread| thread.id == id)
    }

    pub fn thread_mut(&mut self, id: u64) -> &mut ReviewThread {
        self.threads.iter_mut().find(|thread| thread.id == id).expect("no such thread")
    }

    pub fn review_of(&self, comment: &Comment) -> &Review {
        self.reviews.iter().find(|review| Some(review.id) == comment.review).unwrap()
    }

    pub fn reviews_for(&self, login: &str) -> impl Iterator<Item = &Review> {
        self.reviews.iter().filter(move |review| review.is_shown_to(login))
    }

    pub fn threads_for(&self, login: &str) -> impl Iterator<Item = &ReviewThread> {
        self.threads.iter().filter(move |it| self.review_of(&it.comments[0]).is_shown_to(login))
    }

    /// When it was last commented on, reviewed or closed.
    pub fn updated(&self) -> u64 {
        let comments = self.comments.iter().map(|comment| comment.edited.unwrap_or(comment.id));
        let reviews = self.reviews.iter().map(|review| review.id);
        comments.chain(reviews).chain(self.closed).fold(self.id, u64::max)
    }

    pub fn updated_at(&self) -> String {
        self.touched.clone().unwrap_or_else(|| time(self.updated()))
    }
}

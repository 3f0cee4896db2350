//! A pull request and its conversation, as one reading of the forge.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Capability, ForgeKind, Side};
use crate::repo::git::Oid;
use crate::support::redact::Redacted;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullId {
    pub kind: ForgeKind,
    /// The forge's web address, without a last slash.
    pub forge: String,
    /// `owner/name`, as the forge spells it. The owner may be a path of nested groups.
    pub repository: String,
    pub number: u64,
}

#[derive(Clone, Debug)]
pub struct PullRequest {
    pub id: PullId,
    pub url: String,
    /// What its server cannot do.
    pub lacks: &'static [Capability],
    pub state: PullState,
    pub is_draft: bool,
    pub title: Redacted,
    /// Without our own section.
    pub body: Redacted,
    /// What our section of the body was written under, if there is one.
    pub section_key: Option<String>,
    /// `None` for a deleted account, here and elsewhere.
    pub author: Option<Account>,
    /// The account that we act as. `None` if the forge will not say, and the user named none.
    pub viewer: Option<Account>,
    pub head: Oid,
    pub head_branch: String,
    /// `owner/name` of the repository that holds the branch. `None` if it is gone, or hidden.
    pub head_repository: Option<String>,
    /// That repository's default branch, which in a fork may differ from `default_branch`.
    pub head_default_branch: Option<String>,
    /// The base branch's tip; of a pull request that is not open, where it stood then.
    pub base_tip: Oid,
    pub base_branch: String,
    pub default_tip: Oid,
    pub default_branch: String,
    /// False also while the forge is still finding out, and where it does not tell.
    pub has_conflict: bool,
    /// `None` where the forge provides none.
    pub built_in_reviewer: Option<BuiltInReviewer>,
    /// Oldest first, as are the other lists.
    pub comments: Vec<Comment>,
    pub reviews: Vec<Review>,
    pub threads: Vec<Thread>,
    pub linked_issues: Vec<Issue>,
    pub force_pushes: Vec<Timestamp>,
    /// What this reading could not tell about the threads, a sentence each.
    pub limitations: Vec<Redacted>,
}

/// A reviewer that the forge itself provides, and that an author can ask.
#[derive(Clone, Debug)]
pub struct BuiltInReviewer {
    pub name: &'static str,
    /// Whether it has been asked for a review that it has yet to give.
    pub is_requested: bool,
    /// The ids of its reviews that say only that it could not review.
    pub refusals: Vec<u64>,
    /// The ids of those that only count its comments, so that no model need read them.
    pub bare_counts: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

/// RFC 3339 in UTC, so that the order of the texts is that of the times.
pub type Timestamp = String;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    pub login: String,
    pub kind: AccountKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccountKind {
    Person,
    Bot,
    /// The one that the repository's own CI posts as.
    Workflow,
    BuiltInReviewer,
}

/// In the conversation, or in a thread.
#[derive(Clone, Debug)]
pub struct Comment {
    /// 0 if the forge gives none.
    pub id: u64,
    pub url: String,
    pub author: Option<Account>,
    /// Whether the forge calls its author an owner, member or collaborator.
    pub is_by_maintainer: bool,
    pub body: Redacted,
    pub created: Timestamp,
    pub has_our_thumbs_up: bool,
}

#[derive(Clone, Debug)]
pub struct Review {
    pub id: u64,
    pub url: String,
    pub author: Option<Account>,
    pub is_by_maintainer: bool,
    pub state: ReviewState,
    pub body: Redacted,
    /// The head that it was given on, unless the forge has lost that commit.
    pub commit: Option<Oid>,
    /// `None` while it is pending.
    pub submitted: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    Commented,
    Dismissed,
    Pending,
}

#[derive(Clone, Debug)]
pub struct Thread {
    pub id: String,
    /// `None` if it is about the whole change.
    pub path: Option<String>,
    /// Its last line as of the head. `None` if it is outdated, or about the whole file.
    pub line: Option<usize>,
    pub start_line: Option<usize>,
    pub original_line: Option<usize>,
    pub side: Side,
    /// The diff as the first comment's author saw it, down to the line that it is on. May be empty.
    pub hunk: Redacted,
    pub is_outdated: bool,
    pub is_resolved: bool,
    pub resolver: Option<Account>,
    pub can_resolve: bool,
    pub root: Comment,
    pub replies: Vec<Comment>,
    pub gap: Option<Gap>,
}

/// What is missing from a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// Whether it is resolved is unknown.
    NoResolution,
    /// Its first comment is a reply whose root is gone, or has no id, so it cannot be replied to.
    NoRoot,
}

#[derive(Clone, Debug)]
pub struct Issue {
    pub number: u64,
    pub title: Redacted,
    pub body: Redacted,
}

/// What a reviewer said on a recent pull request about a file that this one changes too.
#[derive(Clone, Debug)]
pub struct PastRemark {
    pub pull: u64,
    pub path: String,
    pub comment: Comment,
}

impl PullRequest {
    pub fn can(&self, capability: Capability) -> bool {
        !self.lacks.contains(&capability)
    }

    pub fn is_review_requested(&self) -> bool {
        self.built_in_reviewer.as_ref().is_some_and(|it| it.is_requested)
    }

    pub fn is_viewer(&self, author: &Option<Account>) -> bool {
        // A person who types their login may spell it in another case.
        let both = author.as_ref().zip(self.viewer.as_ref());
        both.is_some_and(|(author, viewer)| author.login.eq_ignore_ascii_case(&viewer.login))
    }

    pub fn is_author(&self, account: &Option<Account>) -> bool {
        account.is_some() && *account == self.author
    }

    /// The viewer's unsubmitted review, which may be a person's draft.
    pub fn pending_review(&self) -> Option<&Review> {
        self.reviews.iter().find(|r| r.state == ReviewState::Pending && self.is_viewer(&r.author))
    }

    pub fn thread(&self, id: &str) -> Option<&Thread> {
        self.threads.iter().find(|thread| thread.id == id)
    }
}

impl Account {
    pub fn is_bot(&self) -> bool {
        self.kind != AccountKind::Person
    }

    pub fn is_built_in_reviewer(&self) -> bool {
        self.kind == AccountKind::BuiltInReviewer
    }
}

impl Review {
    pub fn is_by_built_in_reviewer(&self) -> bool {
        self.author.as_ref().is_some_and(Account::is_built_in_reviewer)
    }
}

impl Thread {
    /// Empty if it is about the whole change.
    pub fn path(&self) -> &str {
        self.path.as_deref().unwrap_or_default()
    }

    pub fn comments(&self) -> impl DoubleEndedIterator<Item = &Comment> {
        [&self.root].into_iter().chain(&self.replies)
    }

    pub fn last(&self) -> &Comment {
        self.replies.last().unwrap_or(&self.root)
    }
}

impl fmt::Display for PullId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.repository, self.kind.number_sign(), self.number)
    }
}

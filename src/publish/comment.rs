//! Keeps the panel's one comment up to date.

use std::cmp::Reverse;
use std::thread;
use std::time::Duration;

use itertools::Itertools;

use super::journal::{Journal, Step};
use super::{Error, account, ensure_open, once};
use crate::forge::{self, Commenter};
use crate::repo::change::{Comment, PullRequest};
use crate::report::marker::{Marker, PanelMarker};
use crate::report::{Posting, WriteStatus};
use crate::support::redact::Redacted;
use crate::support::state::{StateError, Store};

/// Another run holds the lock only while it posts.
const LOCK_TRIES: u32 = 50;
const LOCK_WAIT: Duration = Duration::from_millis(200);

/// What the comment should be.
pub struct CommentDraft {
    pub text: String,
    pub marker: PanelMarker,
    /// Whether it is worth a notification. If not, it only replaces an earlier comment.
    pub may_start: bool,
}

/// Our comment as the forge shows it.
pub struct LiveComment<'a> {
    pub comment: &'a Comment,
    pub marker: PanelMarker,
}

pub fn live_comment(pull: &PullRequest) -> Option<LiveComment<'_>> {
    our_comments(pull).next()
}

/// `reviewed` is the pull request as the run first read it. `draft` is given the pull request,
/// and the comment on it, as they are just before the write.
pub fn upsert_comment(
    forge: &dyn Commenter,
    store: &dyn Store,
    reviewed: &PullRequest,
    draft: impl FnOnce(&PullRequest, Option<&LiveComment>) -> CommentDraft,
) -> Result<Posting, Error> {
    let mut journal = open_journal(store, reviewed)?;
    if journal.as_ref().is_some_and(|journal| journal.step(0) == Some(&Step::Sent)) {
        // An earlier run never heard back, and its comment may be about to appear.
        thread::sleep(once::VISIBILITY_DELAY);
    }
    let pull = forge.pull(reviewed.id.number)?;
    ensure_open(&pull)?;
    account(&pull)?;
    if pull.head != reviewed.head {
        return Ok(head_moved(&pull));
    }
    if let Some(newer) = pull.comments.iter().find(|it| marker(&pull, it) == Some(Marker::Newer)) {
        return Err(Error::NewerComment(newer.url.clone()));
    }

    let live = live_comment(&pull);
    let draft = draft(&pull, live.as_ref());
    match &live {
        Some(live) if live.has_text_of(&draft) => {
            return Ok(delete_duplicates(forge, &pull, live, WriteStatus::AlreadyPosted));
        }
        Some(live) if live.supersedes(&draft.marker) => {
            return Ok(skipped(&live.comment.url, "a later run has already posted on this head"));
        }
        None if !draft.may_start => {
            return Ok(skipped(&pull.url, "there is nothing to say on a bot's pull request"));
        }
        _ => {}
    }

    let body = draft.body(draft.marker.started);
    let find = |now: &PullRequest| Some(up_to_date(now, &draft)?.comment.url.clone());
    let write = || match &live {
        Some(live) => forge.edit_comment(pull.id.number, live.comment.id, &body),
        None => forge.create_comment(pull.id.number, &body),
    };
    record(&mut journal, Step::Sent);
    let url = match once::send(forge, &pull, find, write) {
        Err(Error::HeadMoved) => return Ok(head_moved(&pull)),
        sent => sent?,
    };
    record(&mut journal, Step::Done(url));

    let now = forge.pull(pull.id.number)?;
    let live = up_to_date(&now, &draft).ok_or(Error::NotShown)?;
    let mut posting = delete_duplicates(forge, &now, &live, WriteStatus::Posted);
    if journal.is_none() {
        posting.note.get_or_insert("with no journal, as the state folder is out of reach".into());
    }
    Ok(posting)
}

/// `None` where the state cannot be kept, as on a locked-down runner. That stops nothing: the
/// comment is looked for before each write and after it, and a duplicate is deleted.
fn open_journal<'a>(
    store: &'a dyn Store,
    pull: &PullRequest,
) -> Result<Option<Journal<'a>>, Error> {
    for _ in 0..LOCK_TRIES {
        match Journal::open(store, &pull.id, format!("panel {}", pull.id)) {
            Err(Error::Busy) => thread::sleep(LOCK_WAIT),
            Err(Error::State(StateError::Io { .. })) => return Ok(None),
            opened => return opened.map(Some),
        }
    }
    Err(Error::Busy)
}

fn record(journal: &mut Option<Journal>, step: Step) {
    journal.take_if(|journal| journal.record(0, step).is_err());
}

fn marker(pull: &PullRequest, comment: &Comment) -> Option<Marker> {
    Marker::ours(pull, &comment.author, &comment.body)
}

/// The comment to keep, then its duplicates. Runs that race agree on this order.
fn our_comments(pull: &PullRequest) -> impl Iterator<Item = LiveComment<'_>> {
    let live = pull.comments.iter().filter_map(|comment| match marker(pull, comment)? {
        Marker::Panel(marker) => Some(LiveComment { comment, marker }),
        _ => None,
    });
    live.sorted_by_key(|LiveComment { comment, marker }| {
        (marker.head != pull.head.as_str(), Reverse(marker.started), comment.id)
    })
}

/// The comment to keep, if `draft` has reached it or a later run's has.
fn up_to_date<'a>(pull: &'a PullRequest, draft: &CommentDraft) -> Option<LiveComment<'a>> {
    live_comment(pull).filter(|live| {
        let is_for_later_head =
            live.marker.head != draft.marker.head && live.marker.head == pull.head.as_str();
        live.marker == draft.marker || live.supersedes(&draft.marker) || is_for_later_head
    })
}

/// Deletes the duplicates of `kept`, which runs on two machines can leave.
fn delete_duplicates(
    forge: &dyn Commenter,
    pull: &PullRequest,
    kept: &LiveComment,
    fate: WriteStatus,
) -> Posting {
    let notes = our_comments(pull).skip(1).map(
        |LiveComment { comment: Comment { id, url, .. }, .. }| {
            let is_gone =
                |now: &PullRequest| now.comments.iter().all(|it| it.id != *id).then(String::new);
            match once::send(forge, pull, is_gone, || {
                forge.delete_comment(pull.id.number, *id).map(|()| url.clone())
            }) {
                Ok(_) | Err(Error::Forge(forge::Error::NotFound(_))) => {
                    "a double of it was deleted".to_owned()
                }
                Err(error) => format!("its double {url} could not be deleted: {error}"),
            }
        },
    );
    let note = Some(itertools::join(notes, "; ")).filter(|note| !note.is_empty());
    Posting::comment(&kept.comment.url, fate, note.as_deref())
}

fn head_moved(pull: &PullRequest) -> Posting {
    skipped(&pull.url, "the head has moved, so the comment is left to the run for the new one")
}

fn skipped(url: &str, why: &str) -> Posting {
    Posting::comment(url, WriteStatus::Skipped, Some(why))
}

impl CommentDraft {
    fn body(&self, started: u64) -> Redacted {
        Marker::Panel(PanelMarker { started, ..self.marker.clone() }).sign(&self.text)
    }
}

impl LiveComment<'_> {
    /// Whether only the time would change. An edit in a browser may have changed the line ends.
    fn has_text_of(&self, draft: &CommentDraft) -> bool {
        self.comment.body.trim_end().lines().eq(draft.body(self.marker.started).lines())
    }

    pub fn supersedes(&self, marker: &PanelMarker) -> bool {
        self.marker.head == marker.head && self.marker.started > marker.started
    }
}

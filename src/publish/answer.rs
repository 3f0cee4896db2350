//! The panel's reaction to a command, its one answer to a comment, and its last word on a thread.

use std::thread;

use super::journal::{Journal, Step};
use super::{Error, ensure_open, once};
use crate::forge::{self, Advisor, CommentId, Reaction};
use crate::repo::change::{Capability, PullRequest, Thread};
use crate::report::marker::Marker;
use crate::report::{Posting, WriteStatus};
use crate::support::redact::Redacted;
use crate::support::state::Store;

/// A token that may not react stops nothing.
pub fn acknowledge(forge: &dyn Advisor, pull: u64, comment: CommentId) -> Result<(), Error> {
    let react = || forge.react(pull, comment, Reaction::Eyes);
    let outcome = match react() {
        Err(forge::Error::Uncertain(_)) => {
            thread::sleep(once::VISIBILITY_DELAY);
            react()
        }
        outcome => outcome,
    };
    match outcome {
        Err(forge::Error::Forbidden(_) | forge::Error::NotFound(_)) => Ok(()),
        outcome => Ok(outcome?),
    }
}

/// Posts the signed `body` in `thread` if the forge allows that, and else in the conversation.
pub fn post_answer(
    forge: &dyn Advisor,
    store: &dyn Store,
    pull: &PullRequest,
    thread: Option<&Thread>,
    body: &Redacted,
) -> Result<Posting, Error> {
    let thread = thread.filter(|it| it.gap.is_none() && pull.can(Capability::Reply));
    let (number, marker) = (pull.id.number, Marker::read(body));
    let write = marker.as_ref().and_then(Marker::write);
    let find = |now: &PullRequest| {
        let mut all = now.comments.iter().chain(now.threads.iter().flat_map(Thread::comments));
        let found = all.find(|it| {
            Marker::ours(now, &it.author, &it.body).is_some_and(|live| live.write() == write)
        });
        found.map(|it| it.url.clone())
    };
    let posting = |url: &str, status| Posting {
        kind: if thread.is_some() { "reply" } else { "comment" },
        ..Posting::comment(url, status, None)
    };

    let mut journal =
        Journal::open(store, &pull.id, format!("answer {}", write.unwrap_or_default()))?;
    match journal.step(0) {
        Some(Step::Done(url)) => return Ok(posting(url, WriteStatus::AlreadyPosted)),
        // An earlier run never heard back, and its answer may be about to appear.
        Some(Step::Sent) => thread::sleep(once::VISIBILITY_DELAY),
        _ => {}
    }
    let now = forge.pull(number)?;
    ensure_open(&now)?;
    if let Some(url) = find(&now) {
        return Ok(posting(&url, WriteStatus::AlreadyPosted));
    }
    journal.record(0, Step::Sent)?;
    let url = once::send(forge, &now, find, || match thread {
        Some(thread) => forge.reply(number, thread.root.id, body),
        None => forge.create_comment(number, body),
    })?;
    journal.record(0, Step::Done(url))?;
    Ok(posting(&find(&forge.pull(number)?).ok_or(Error::NotShown)?, WriteStatus::Posted))
}

/// Gives the first comment of `thread` the signed `body`, whose marker closes it.
pub fn close_by_edit(
    forge: &dyn Advisor,
    pull: &PullRequest,
    thread: &Thread,
    body: &Redacted,
) -> Result<Posting, Error> {
    let find = |now: &PullRequest| {
        let root = &now.threads.iter().find(|it| it.root.id == thread.root.id)?.root;
        Marker::read(&root.body)?.closes_thread().then(|| root.url.clone())
    };
    once::send(forge, pull, find, || forge.edit_comment(pull.id.number, thread.root.id, body))?;
    let url = find(&forge.pull(pull.id.number)?).ok_or(Error::NotShown)?;
    Ok(Posting::comment(&url, WriteStatus::Posted, None))
}

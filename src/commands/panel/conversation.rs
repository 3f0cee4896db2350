//! The pull request's comments as the panel reads them. Pure.

use itertools::Itertools;

use crate::finding::FindingRecord;
use crate::repo::change::{Comment, PullRequest, Thread};
use crate::report::marker::{Marker, Note, Ruling};

/// A comment, with the thread that it is in.
#[derive(Clone, Copy)]
pub struct Said<'a> {
    pub comment: &'a Comment,
    pub thread: Option<&'a Thread>,
}

/// An answer of the panel's, to the comment at the address `to`.
pub struct GivenAnswer {
    pub to: String,
    pub asker: String,
    pub ruling: Option<Ruling>,
}

/// Oldest first.
pub fn everything(pull: &PullRequest) -> impl Iterator<Item = Said<'_>> {
    let in_threads = pull.threads.iter().flat_map(|thread| {
        thread.comments().map(move |comment| Said { comment, thread: Some(thread) })
    });
    let others = pull.comments.iter().map(|comment| Said { comment, thread: None });
    others.chain(in_threads).sorted_by_key(|it| (&it.comment.created, it.comment.id))
}

/// Whoever posted it.
pub fn answer_in(comment: &Comment) -> Option<GivenAnswer> {
    let Marker::Note(marker) = Marker::read(&comment.body)? else { return None };
    let Note::Answer { to, asker, ruling } = marker.note else { return None };
    Some(GivenAnswer { to, asker, ruling })
}

pub fn our_answers(pull: &PullRequest) -> Vec<GivenAnswer> {
    let ours = everything(pull).filter(|it| pull.is_viewer(&it.comment.author));
    ours.filter_map(|it| answer_in(it.comment)).collect()
}

/// The finding that we started `thread` for.
pub fn our_finding(pull: &PullRequest, thread: &Thread) -> Option<FindingRecord> {
    match Marker::ours(pull, &thread.root.author, &thread.root.body)? {
        Marker::Thread(marker) if marker.is_panels => marker.findings.into_iter().next(),
        _ => None,
    }
}

/// Whether we have said that the thread is over.
pub fn is_closed_by_us(pull: &PullRequest, thread: &Thread) -> bool {
    let mut ours = thread.comments().filter_map(|it| Marker::ours(pull, &it.author, &it.body));
    ours.any(|marker| marker.closes_thread())
}

//! The pieces that a review's plan and a re-review's are both made of. Pure.

use crate::change::{PullRequest, Thread};
use crate::marker::{Marker, ThreadMarker};
use crate::outcome::{Plan, ThreadWrite, Write};
use crate::redact::Redacted;
use crate::state::digest;

pub fn plan_of(pull: &PullRequest, writes: impl IntoIterator<Item = Write>) -> Plan {
    Plan {
        pull: pull.id.clone(),
        account: pull.viewer.as_ref().map(|viewer| viewer.login.clone()).unwrap_or_default(),
        head: pull.head.to_string(),
        writes: writes.into_iter().collect(),
    }
}

pub fn thread_write(thread: &Thread, finding: &str, reason: String) -> ThreadWrite {
    ThreadWrite {
        thread: thread.id.clone(),
        url: thread.root.url.clone(),
        after: thread.last().id,
        finding: finding.to_owned(),
        reason: reason.into(),
        if_refused: None,
    }
}

/// The same words in answer to a later comment are another write.
pub fn signed_reply(thread: &Thread, text: &str, marker: ThreadMarker) -> Redacted {
    let write = fingerprint(&[&thread.last().url, text]);
    Marker::Thread(ThreadMarker { write, ..marker }).sign(text)
}

pub fn fingerprint(parts: &[&str]) -> String {
    digest(parts)[..12].to_owned()
}

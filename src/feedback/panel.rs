//! The findings that stand in the panel's comment, for the other commands to take up.

use super::{Authority, Trust};
use crate::finding::{Class, FindingRecord};
use crate::forge;
use crate::repo::change::{Comment, PullRequest, Thread};
use crate::report::marker::{Entry, Marker, Note, PanelMarker};
use crate::report::render::phrases;
use crate::support::redact::Redacted;

/// The panel may have posted from several accounts, and each comment counts.
#[derive(Clone, Debug, Default)]
pub struct Panel {
    pub findings: Vec<PanelFinding>,
    /// The heads that it has reviewed last.
    pub heads: Vec<String>,
    /// The comments whose markers do not tell all that blocks, so that their text must be read.
    pub unread: Vec<u64>,
    /// A sentence for each account whose marker is not believed.
    pub warnings: Vec<Redacted>,
    /// The ids of the findings that the conversation has settled.
    set_aside: Vec<String>,
    /// The findings that threads were opened for, by the threads' ids.
    in_threads: Vec<(String, FindingRecord)>,
}

#[derive(Clone, Debug)]
pub struct PanelFinding {
    pub record: FindingRecord,
    /// The comment that holds it, with only this finding as its body.
    pub comment: Comment,
    /// The head that it stood on, and its line there.
    pub head: String,
    pub line: Option<usize>,
    /// The id of the thread that stands for it, if it has been raised in one too.
    pub thread: Option<String>,
}

impl Panel {
    pub const NONE: Self = Self {
        findings: Vec::new(),
        heads: Vec::new(),
        unread: Vec::new(),
        warnings: Vec::new(),
        set_aside: Vec::new(),
        in_threads: Vec::new(),
    };

    pub fn read(pull: &PullRequest, trust: &Trust) -> Result<Self, forge::Error> {
        let mut panel = Self::NONE;
        for comment in pull.comments.iter().rev() {
            let marker = match Marker::read(&comment.body) {
                Some(Marker::Panel(marker)) => Some(marker),
                Some(Marker::Newer) => None,
                _ => continue,
            };
            match marker {
                _ if !trust.believes_markers(pull, &comment.author)? => {
                    panel.warnings.push(disbelief(comment));
                }
                Some(marker) => panel.add(comment, marker),
                None => panel.unread.push(comment.id),
            }
        }
        let in_threads = findings_in_threads(pull, trust)?;
        for finding in &mut panel.findings {
            for (thread, record) in in_threads.iter().filter(|it| it.1.covers(&finding.record)) {
                if stands_for(thread, record, &finding.record, pull, trust)? {
                    finding.thread = Some(thread.id.clone());
                }
                // The panel's comment may only link to it.
                if finding.comment.body.contains(&thread.root.url) {
                    finding.comment.body = Marker::strip(&thread.root.body).into();
                }
            }
        }
        panel.in_threads =
            in_threads.into_iter().map(|(it, record)| (it.id.clone(), record)).collect();
        Ok(panel)
    }

    /// The gravest of the findings that `thread` was opened for.
    pub fn finding_of(&self, thread: &Thread) -> Option<&FindingRecord> {
        let own = self.in_threads.iter().filter(|(id, _)| *id == thread.id);
        own.map(|(_, record)| record).min_by_key(|record| (!record.leak, record.class))
    }

    pub(super) fn is_set_aside(&self, thread: &Thread) -> bool {
        Marker::read(&thread.root.body).is_some_and(|it| it.is_panels())
            && self.finding_of(thread).is_some_and(|it| self.set_aside.contains(&it.id))
    }

    fn add(&mut self, comment: &Comment, marker: PanelMarker) {
        // The worst come first, so those that had no room may block only if the last one does.
        if marker.is_partial && marker.findings.iter().all(|it| it.class == Class::Must) {
            self.unread.push(comment.id);
        }
        let stands = |id| !marker.lapsed.contains(id) && !marker.set_aside.contains(id);
        for record in marker.findings.iter().filter(|it| stands(&it.id)) {
            if self.findings.iter().any(|known| known.record.covers(record)) {
                continue;
            }
            let entry = Entry::find(&comment.body, &record.id);
            let headline = format!("{}: {}", phrases::class(record.class), record.title);
            self.findings.push(PanelFinding {
                record: record.clone(),
                head: marker.head.clone(),
                line: entry.as_ref().and_then(|entry| entry.line),
                comment: Comment {
                    body: entry.map_or(headline, |it| it.text).into(),
                    ..comment.clone()
                },
                thread: None,
            });
        }
        self.heads.push(marker.head);
        self.set_aside.extend(marker.set_aside);
    }
}

/// Whether the last word of whoever opened `thread` withdraws or closes it.
pub(super) fn is_taken_back(thread: &Thread) -> bool {
    let last_word = thread.comments().rfind(|it| it.author == thread.root.author);
    last_word.and_then(|it| Marker::read(&it.body)).is_some_and(|it| it.closes_thread())
}

/// Whether a thread that raised a finding as `then` leaves nothing to say about it as it is `now`.
/// A closed one does if it has a real answer, and nobody has tried to fix the code since.
fn stands_for(
    thread: &Thread,
    then: &FindingRecord,
    now: &FindingRecord,
    pull: &PullRequest,
    trust: &Trust,
) -> Result<bool, forge::Error> {
    let is_closing = |it: &Comment| matches!(Marker::read(&it.body), Some(Marker::Note(it)) if it.note == Note::Closing);
    if thread.replies.iter().any(is_closing) {
        return Ok(false);
    } else if !thread.is_resolved && !is_taken_back(thread) {
        return Ok(true);
    } else if now.leak || then.version != now.version {
        return Ok(false);
    }
    for Comment { author, body, .. } in &thread.replies {
        if trust.authority(pull, author, body)? == Authority::Trusted {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The findings that threads were opened for, from any account whose markers are believed.
pub fn findings_in_threads<'a>(
    pull: &'a PullRequest,
    trust: &Trust,
) -> Result<Vec<(&'a Thread, FindingRecord)>, forge::Error> {
    let mut found = Vec::new();
    for thread in &pull.threads {
        if let Some(Marker::Thread(marker)) = Marker::read(&thread.root.body)
            && trust.believes_markers(pull, &thread.root.author)?
        {
            found.extend(marker.findings.into_iter().map(|record| (thread, record)));
        }
    }
    Ok(found)
}

fn disbelief(Comment { author, url, .. }: &Comment) -> Redacted {
    let login = author.as_ref().map_or("a deleted account", |account| &account.login);
    format!(
        "The comment at {url} looks like the panel's, but it is from {login}, so its findings do not count. If that account posts your panel, add it to `feedback.panel_accounts` in the settings."
    )
    .into()
}

//! The findings that stand in the panel's comment, for the other commands to take up.

use super::Trust;
use crate::finding::{Class, FindingRecord};
use crate::forge;
use crate::repo::change::{Comment, PullRequest, Thread};
use crate::report::marker::{Entry, Marker, PanelMarker};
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
}

#[derive(Clone, Debug)]
pub struct PanelFinding {
    pub record: FindingRecord,
    /// The comment that holds it, with only this finding as its body.
    pub comment: Comment,
    /// The head that it stood on, and its line there.
    pub head: String,
    pub line: Option<usize>,
    /// Whether a review has raised it in a thread too, which then stands for it.
    pub has_thread: bool,
}

impl Panel {
    pub const NONE: Self =
        Self { findings: Vec::new(), heads: Vec::new(), unread: Vec::new(), warnings: Vec::new() };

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
        if !panel.findings.is_empty() {
            let in_threads = findings_in_threads(pull, trust)?;
            // A thread that was closed without a word is no answer.
            let counts = |thread: &Thread| !thread.is_resolved || !thread.replies.is_empty();
            for finding in &mut panel.findings {
                finding.has_thread = (in_threads.iter())
                    .any(|(thread, record)| counts(thread) && record.covers(&finding.record));
            }
        }
        Ok(panel)
    }

    fn add(&mut self, comment: &Comment, marker: PanelMarker) {
        // The worst come first, so those that had no room may block only if the last one does.
        if marker.is_partial && marker.findings.iter().all(|it| it.class == Class::Must) {
            self.unread.push(comment.id);
        }
        for record in marker.findings.iter().filter(|it| !marker.lapsed.contains(&it.id)) {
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
                has_thread: false,
            });
        }
        self.heads.push(marker.head);
    }
}

/// The findings that reviews have opened threads for, from any account whose markers are believed.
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

//! The panel's comments on lines, and the closing of their threads. Pure.

use itertools::Itertools;

use super::conversation;
use crate::engine::verify;
use crate::finding::{Finding, FindingRecord, makes_the_point};
use crate::publish::resolution;
use crate::repo::change::{Capability, Change, ForgeHunks, PullRequest, Thread};
use crate::report::marker::{Marker, Note, NoteMarker, PanelMarker, ThreadMarker, fingerprint};
use crate::report::render::markdown::notes;
use crate::report::{InlineComment, Report, ReviewWrite, ThreadWrite, Verdict, Write};
use crate::support::redact::Redacted;

pub struct InlinePlanner<'a> {
    pub pull: &'a PullRequest,
    pub change: &'a Change,
    /// The review as it is shown, and its marker.
    pub report: &'a Report,
    pub marker: &'a PanelMarker,
}

impl InlinePlanner<'_> {
    /// One review with the findings that have no thread yet. `in_threads` are those that have.
    pub fn review(
        &self,
        in_threads: &[(&Thread, FindingRecord)],
        hunks: &ForgeHunks,
    ) -> Option<Write> {
        let sent = self.sent_before();
        let is_new = |finding: &&Finding| {
            !sent.contains(&finding.id)
                && !in_threads.iter().any(|(thread, record)| self.is_about(thread, record, finding))
        };
        let new = self.report.findings.iter().filter(is_new);
        let new =
            new.filter(|it| it.fits(hunks, self.change)).take(InlineComment::MOST).collect_vec();
        let findings = new.iter().map(|it| it.id.clone()).collect_vec();
        let write = fingerprint(&[&findings.first().map(|_| findings.join(" "))?]);
        let comments = new.iter().filter_map(|it| self.comment(it, &write)).collect();
        let marker = Marker::Note(NoteMarker { write, note: Note::Review { findings } });
        Some(Write::Review(ReviewWrite {
            verdict: Verdict::Comment,
            body: marker.sign(&notes::review(new.len(), self.pull)),
            body_if_unanchored: Some(
                marker.sign(&notes::review_without_lines(new.len(), self.pull)),
            ),
            comments,
        }))
    }

    /// For each thread of ours that is fixed or set aside: a resolution if `may_resolve` and the
    /// forge agree, and otherwise a reply.
    pub fn closings(&self, may_resolve: impl Fn(&Thread) -> bool) -> Vec<Write> {
        let closing = |thread: &Thread| {
            let record = conversation::our_finding(self.pull, thread)?;
            let text = self.why_closed(thread, &record)?;
            let at = ThreadWrite::new(thread, &record.id, &text);
            if thread.can_resolve && may_resolve(thread) {
                return Some(resolution(self.pull, thread, at));
            }
            let write = fingerprint(&[&thread.root.url]);
            let body = Marker::Note(NoteMarker { write, note: Note::Closing }).sign(&text);
            let is_said = conversation::is_closed_by_us(self.pull, thread);
            (self.pull.can(Capability::Reply) && !is_said).then_some(Write::Reply { at, body })
        };
        self.pull.threads.iter().filter(|it| !it.is_resolved).filter_map(closing).collect()
    }

    /// Where the forge has no replies, the thread's first comment gets this body instead.
    pub fn closing_edits(&self) -> Vec<(&Thread, Redacted)> {
        let edit = |thread: &Thread| {
            let root = &thread.root;
            let why = self.why_closed(thread, &conversation::our_finding(self.pull, thread)?)?;
            let Marker::Thread(marker) = Marker::read(&root.body)? else { return None };
            let closed = Marker::Thread(ThreadMarker { is_closed: true, ..marker });
            Some(closed.sign(&notes::closed(&why, &Marker::strip(&root.body))))
        };
        let threads = self.pull.threads.iter().filter(|_| !self.pull.can(Capability::Reply));
        let open =
            threads.filter(|it| !it.is_resolved && !conversation::is_closed_by_us(self.pull, it));
        open.filter_map(|thread| Some((thread, edit(thread)?))).collect()
    }

    fn why_closed(&self, thread: &Thread, record: &FindingRecord) -> Option<String> {
        if let Some(set_aside) = self.report.set_aside.iter().find(|it| it.record.id == record.id) {
            // What still counts stays in view.
            return (!set_aside.counts()).then(|| notes::set_aside(set_aside));
        }
        let is_fixed = !self.marker.fixed.is_empty()
            && self.marker.findings.iter().all(|it| it.id != record.id)
            && self.report.findings.iter().all(|it| !self.is_about(thread, record, it))
            && (self.marker.fixed.iter().any(|it| it.id == record.id)
                || record.is_fixed(self.report, self.change));
        is_fixed.then(|| notes::fixed(self.pull))
    }

    /// Also true where the code has been edited, and the same thing is still wrong with it.
    fn is_about(&self, thread: &Thread, record: &FindingRecord, finding: &Finding) -> bool {
        let has_survived = thread.is_outdated
            && (record.path.as_deref(), &*record.rule) == (finding.path(), &*finding.rule.id)
            && makes_the_point(finding, &record.title);
        record.is(finding, self.change) || record.is_reworded_as(finding) || has_survived
    }

    /// Their threads may have been deleted since, or refused.
    fn sent_before(&self) -> Vec<String> {
        let reviews = self.pull.reviews.iter().filter(|it| it.submitted.is_some());
        let ids = reviews.filter_map(|it| match Marker::ours(self.pull, &it.author, &it.body)? {
            Marker::Note(NoteMarker { note: Note::Review { findings }, .. }) => Some(findings),
            _ => None,
        });
        ids.flatten().collect()
    }

    fn comment(&self, finding: &Finding, write: &str) -> Option<InlineComment> {
        let anchor = finding.anchor.as_ref()?;
        let tried = verify::try_replacement(finding, &self.change.file(&anchor.path)?.diff()?.new);
        let marker = Marker::Thread(ThreadMarker {
            write: write.to_owned(),
            findings: vec![FindingRecord::of(finding, self.change)],
            is_panels: true,
            ..ThreadMarker::default()
        });
        let text = notes::on_its_line(finding, tried.as_deref(), self.pull);
        Some(InlineComment::at(anchor, marker.sign(&text)))
    }
}

//! What the review's post carries for the next one to build on.

use super::Layout;
use crate::finding::{Dropped, Finding, Reason};
use crate::report::{Basis, KeptFinding};

/// Consolidation has this many steps that can merge one finding into another.
const MAX_MERGES: usize = 4;

impl Layout<'_> {
    /// Hidden text is posted too, so it holds no point that the reviewer has not seen or took out.
    pub(super) fn basis(&self) -> Option<Basis> {
        let basis = self.report.basis.clone().filter(|_| self.report.is_complete())?;
        let as_approved = |kept: KeptFinding| {
            let speaker = self.speaker(&kept)?;
            let kept = KeptFinding { original_body: None, ..kept };
            Some(match self.draft.reworded.contains(&speaker.id) {
                true => {
                    KeptFinding { body: speaker.body.clone(), why: speaker.why.clone(), ..kept }
                }
                false => kept,
            })
        };
        Some(Basis {
            findings: basis.findings.into_iter().filter_map(as_approved).collect(),
            ..basis
        })
    }

    /// The finding that makes its point in the preview.
    fn speaker(&self, kept: &KeptFinding) -> Option<&Finding> {
        let shown = self.report.findings.iter().map(|finding| (finding, None));
        let all = shown.chain(self.report.dropped.iter().map(|it| (&it.finding, Some(it))));
        let own = all.clone().find(|(finding, _)| kept.is(finding));
        let merged_into = |(_, dropped): &(_, Option<&Dropped>)| match &(*dropped)?.reason {
            Reason::Duplicate(id) | Reason::Grouped(id) => all.clone().find(|(it, _)| it.id == *id),
            _ => None,
        };
        let (finding, dropped) =
            std::iter::successors(own, merged_into).take(MAX_MERGES + 1).last()?;
        dropped.is_none_or(Dropped::is_dismissed_by_author).then_some(finding)
    }
}

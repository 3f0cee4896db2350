//! Whether a report shows that a finding of an earlier review has been fixed.

use super::{LensStatus, Read, Report};
use crate::finding::{Dropped, FindingRecord, IMPORTED, Reason};
use crate::repo::change::Change;

impl FindingRecord {
    /// Whether the review behind `report` could have raised it again.
    pub fn is_looked_for(&self, report: &Report) -> bool {
        let has_looked = |id: &String| {
            // A linter's finding needs its report again, unless one of our lenses made the point too.
            if id == IMPORTED {
                return self.lenses.len() > 1
                    || report.tools.iter().any(|tool| self.rule.starts_with(tool));
            }
            let lens = report.lenses.iter().find(|lens| lens.id == id);
            lens.is_some_and(|lens| match if self.proven { &lens.checks } else { &lens.model } {
                LensStatus::Ran | LensStatus::None => true,
                LensStatus::NotApplicable(_) | LensStatus::Skipped(_) | LensStatus::NoModel => {
                    self.proven || report.model.is_some()
                }
                _ => false,
            })
        };
        let file = report.files.iter().find(|file| Some(&file.path) == self.path.as_ref());
        let was_read =
            file.is_none_or(|file| !matches!(file.read, Read::NothingToRead(_) | Read::Skipped(_)));
        report.is_complete() && self.lenses.iter().all(has_looked) && was_read
    }

    /// Whether `report`, in which this was not recognised, shows that it is dealt with. A model may
    /// simply not repeat itself, so its silence counts only once the code around it has changed.
    pub fn is_fixed(&self, report: &Report, change: &Change) -> bool {
        let is_only_hidden =
            report.dropped.iter().any(|Dropped { finding, reason }| match reason {
                Reason::Grouped(_)
                | Reason::Duplicate(_)
                | Reason::Folded
                | Reason::LowConfidence { .. } => self.is(finding, change),
                Reason::Silenced => {
                    self.leak
                        && self.rule == finding.rule.id
                        && self.path.as_deref() == finding.path()
                }
                _ => false,
            });
        self.is_looked_for(report)
            && !is_only_hidden
            && (self.proven || self.has_changed(change) || self.is_fixed_elsewhere(report, change))
    }

    /// Whether the editor, shown the edits since it was raised, gave evidence that it no longer holds.
    pub fn is_fixed_elsewhere(&self, report: &Report, change: &Change) -> bool {
        let is_refuted = |Dropped { finding, reason }: &Dropped| {
            matches!(reason, Reason::Refuted(_)) && self.is(finding, change)
        };
        report.reread.is_some_and(|it| it.files > 0) && report.dropped.iter().any(is_refuted)
    }
}

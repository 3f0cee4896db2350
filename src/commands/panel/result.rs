//! The panel's review as it is shown: compared with the last one, and less what is settled. Pure.

use itertools::Itertools;

use super::settled::Decided;
use super::summary::summarise;
use crate::commands::Subject;
use crate::finding::{Dropped, Finding, FindingRecord, Reason};
use crate::publish::live_comment;
use crate::report::marker::{Order, PanelMarker};
use crate::report::{Report, SetAside};

pub struct PanelReview<'a> {
    pub(super) subject: &'a Subject,
    /// With every finding.
    pub report: Report,
    pub(super) decided: Vec<Decided>,
    /// The order that this review obeys.
    pub(super) order: Option<Order>,
    /// Whether asking the model again would add nothing.
    pub(super) is_final: bool,
}

impl PanelReview<'_> {
    /// Leaves the order waiting if the model has failed, for a caller that will try again.
    pub fn to_be_retried(self) -> Self {
        Self { order: self.order.filter(|_| self.is_final), ..self }
    }

    pub fn shown(&self) -> Report {
        let live = self.subject.change.pull.as_ref().and_then(live_comment);
        self.after(live.as_ref().map(|live| &live.marker), 0).0
    }

    /// The report, and the marker that replaces `earlier`. The marker goes on following a finding
    /// that is set aside, so that it is not new if it counts again.
    pub(super) fn after(
        &self,
        earlier: Option<&PanelMarker>,
        started: u64,
    ) -> (Report, PanelMarker) {
        let change = &self.subject.change;
        let mut marker = PanelMarker::after(earlier, &self.report, change, started);
        let mut shown = self.report.clone();
        let of_finding =
            |finding: &Finding| self.decided.iter().find(|it| it.covers(finding, change));
        let of_record =
            |record: &FindingRecord| self.decided.iter().find(|it| it.names(record, earlier));
        let set_aside =
            |record, it: &Decided| SetAside { record, settlement: it.settlement.clone() };

        for dropped in &mut shown.dropped {
            if matches!(dropped.reason, Reason::LowConfidence { .. })
                && of_finding(&dropped.finding).is_some()
            {
                dropped.reason = Reason::SetAside;
            }
        }
        for finding in std::mem::take(&mut shown.findings) {
            let Some(decided) = of_finding(&finding) else {
                shown.findings.push(finding);
                continue;
            };
            shown.set_aside.push(set_aside(FindingRecord::of(&finding, change), decided));
            shown.dropped.push(Dropped { finding, reason: Reason::SetAside });
        }
        for record in marker.still_open(&self.report).cloned() {
            match of_record(&record) {
                Some(decided) => shown.set_aside.push(set_aside(record, decided)),
                None => shown.still_open.push(record),
            }
        }
        summarise(&mut shown);

        let unsettled = marker.unsettled().filter(|it| of_record(it).is_some());
        let all = shown.set_aside.iter().map(|it| &it.record).chain(unsettled);
        marker.set_aside = all.map(|it| it.id.clone()).collect_vec();
        marker.new.retain(|id| !marker.set_aside.contains(id));
        marker.settled = self.decided.iter().map(|it| it.settled.clone()).collect();
        marker.order = self.order.clone().or(marker.order);
        (shown, marker)
    }
}

//! What the panel's comment remembers from one push to the next.

use serde::{Deserialize, Serialize};

use super::encoding::hidden_json;
use crate::finding::{Finding, FindingRecord};
use crate::repo::change::Change;
use crate::repo::git::Oid;
use crate::report::Report;
use crate::support::redact::Redacted;

/// The marker shares the comment's room with the text.
const MAX_RECORDS_BYTES: usize = 16_000;
const MAX_FIXED_BYTES: usize = 8_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PanelMarker {
    pub head: String,
    /// When the run began, in milliseconds since 1970.
    pub started: u64,
    /// Those of this review, then the earlier ones that it could not show to be fixed.
    pub findings: Vec<FindingRecord>,
    /// Whether some findings had no room here, so that an unknown one may not be new.
    pub is_partial: bool,
    /// The head that was reviewed before this one.
    pub since: Option<String>,
    /// The ids of the findings that have appeared since then.
    pub new: Vec<String>,
    pub fixed: Vec<Fixed>,
    /// The ids of the earlier findings that no longer stand, though they were not shown to be
    /// fixed: a review has looked for them in vain, or their code has changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lapsed: Vec<String>,
    /// Whether the run had no model, left out a lens, or was incomplete.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_narrow: bool,
    /// The commands and replies that this has taken into account.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settled: Vec<Settled>,
    /// The ids of those `findings` that they set aside.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub set_aside: Vec<String>,
    /// The last `/peerage review` that was obeyed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<Order>,
}

/// The start of an id must go on naming the finding that it named at first, or none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settled {
    /// A digest of the comment's address, and of what it named.
    pub key: String,
    pub finding: Option<String>,
    /// Its title at the time, since another point about the same lines gets the same id.
    pub title: Redacted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    /// The comment's address, and when it was written.
    pub url: String,
    pub created: String,
    pub by: String,
    pub head: String,
    /// What to look at. It may be empty.
    pub focus: Redacted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fixed {
    pub id: String,
    pub path: Option<String>,
    pub title: Redacted,
}

impl PanelMarker {
    /// The marker that follows `earlier`. A rerun at the same head still compares with the head
    /// before, so the same report gives the same marker again.
    pub fn after(earlier: Option<&Self>, report: &Report, change: &Change, started: u64) -> Self {
        let head = report.head.as_ref().map(ToString::to_string).unwrap_or_default();
        let (since, were_new, were_fixed) = match earlier {
            Some(it) if it.head == head => (it.since.clone(), &it.new[..], &it.fixed[..]),
            _ => (earlier.map(|it| it.head.clone()), &[][..], &[][..]),
        };
        let known = earlier.map_or(&[][..], |it| &it.findings);

        let is_raised =
            |record: &FindingRecord| report.findings.iter().any(|it| record.is(it, change));
        // One that a setting or a comment now silences is out of sight, which is not fixed.
        let is_dropped = |record: &FindingRecord| {
            report.dropped.iter().any(|it| record.is(&it.finding, change))
                && !record.is_fixed_elsewhere(report, change)
        };
        let (gone, mut unsettled): (Vec<_>, Vec<_>) = known
            .iter()
            .filter(|record| !is_raised(record))
            .partition(|record| record.is_fixed(report, change) && !is_dropped(record));

        // The marker of a head that was not reviewed holds the findings of the one before.
        let rerun = earlier.filter(|it| it.head == head && it.started > 0);
        let has_lapsed = |record: &FindingRecord| {
            earlier.is_some_and(|it| it.lapsed.contains(&record.id))
                || is_dropped(record)
                || record.is_looked_for(report)
                || rerun.is_none() && record.has_changed(change)
        };
        unsettled.sort_by_cached_key(|record| (has_lapsed(record), record.class));

        let current = report.findings.iter().map(|finding| FindingRecord::of(finding, change));
        let total = current.len() + unsettled.len();
        let findings = fitting(current.chain(unsettled.into_iter().cloned()), MAX_RECORDS_BYTES);
        let lapsed =
            findings.iter().skip(report.findings.len()).filter(|record| has_lapsed(record));
        let lapsed = lapsed.map(|record| record.id.clone()).collect();

        let can_tell = since.is_some() && earlier.is_some_and(|it| !it.is_partial);
        let is_new = |finding: &&Finding| {
            were_new.contains(&finding.id)
                || can_tell && !known.iter().any(|record| record.is(finding, change))
        };
        let recorded = report.findings.iter().take(findings.len());
        let new = recorded.filter(is_new).map(|finding| finding.id.clone()).collect();

        let is_back = |fixed: &Fixed| report.findings.iter().any(|it| it.id == fixed.id);
        let still_fixed = were_fixed.iter().filter(|fixed| !is_back(fixed)).cloned();
        let fixed = fitting(still_fixed.chain(gone.into_iter().map(Fixed::from)), MAX_FIXED_BYTES);

        // A quick run that began later and ended first must not silence a thorough one.
        let is_narrow = report.is_narrow();
        let is_known = |finding| known.iter().any(|record| record.is(finding, change));
        let knows_more = !is_narrow || !report.findings.iter().all(is_known);
        let overtaken = rerun.filter(|it| it.is_narrow && knows_more);
        let started = overtaken.map_or(started, |it| it.started.max(started));

        let is_partial = findings.len() < total;
        let rest = Self { order: earlier.and_then(|it| it.order.clone()), ..Self::default() };
        Self { head, started, is_partial, findings, since, new, fixed, lapsed, is_narrow, ..rest }
    }

    /// For a head that could not be reviewed. It keeps the earlier findings for the next review to
    /// compare with, and since it has no start, any review of that head supersedes it.
    pub fn unreviewed(earlier: Option<&Self>, head: &Oid) -> Self {
        let kept = earlier.cloned().unwrap_or_default();
        let since =
            if kept.head == head.as_str() { kept.since } else { earlier.map(|_| kept.head) };
        let (new, fixed) = Default::default();
        Self { head: head.to_string(), started: 0, since, new, fixed, is_narrow: false, ..kept }
    }

    /// The earlier findings that `report` did not look for, and whose code is as it was.
    pub fn still_open(&self, report: &Report) -> impl Iterator<Item = &FindingRecord> + use<'_> {
        self.findings.iter().skip(report.findings.len()).filter(|it| !self.lapsed.contains(&it.id))
    }

    /// The earlier findings that neither stand nor are shown to be fixed.
    pub fn unsettled(&self) -> impl Iterator<Item = &FindingRecord> {
        let has_lapsed = |id| self.lapsed.contains(id) && !self.set_aside.contains(id);
        self.findings.iter().filter(move |record| has_lapsed(&record.id))
    }
}

impl From<&FindingRecord> for Fixed {
    fn from(FindingRecord { id, path, title, .. }: &FindingRecord) -> Self {
        Self { id: id.clone(), path: path.clone(), title: title.clone() }
    }
}

/// As many of the first `items` as take up `room` bytes in a marker.
fn fitting<T: Serialize>(items: impl Iterator<Item = T>, room: usize) -> Vec<T> {
    let mut used = 0;
    let fits = |item: &T| {
        used += hidden_json(item).len() + 1;
        used <= room
    };
    items.take_while(fits).collect()
}

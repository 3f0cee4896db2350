//! From a draft to the exact writes. Pure.
//!
//! `layout` gives each finding its destination. `threads` then makes the reactions, replies and
//! resolutions, `marker` the hidden data for the next review, and `submission` the review itself.

mod layout;
mod marker;
mod submission;
mod threads;

use layout::Layout;
pub use layout::Planner;

use super::draft::{Draft, Place};
use crate::feedback::history::EarlierFinding;
use crate::repo::change::Capability;
use crate::report::{Plan, Report, Write};
use crate::support::redact::Redacted;

impl Planner<'_> {
    /// `report` is the draft as it is shown.
    pub fn plan(&self, draft: &Draft, report: &Report) -> Plan {
        let layout = Layout { planner: self, draft, report, placed: self.place(&draft.items) };
        let in_threads = layout.in_threads();
        let review = layout.review(&in_threads).map(Write::Review);
        Plan::new(self.pull, in_threads.into_iter().chain(review))
    }

    /// What the plan would hold, were it not for the forge. A sentence each.
    pub fn unsupported_writes(&self, draft: &Draft) -> Vec<Redacted> {
        let kind = self.pull.id.kind;
        let lack = |capability| (!self.pull.can(capability)).then(|| kind.lacks(capability));
        let additions = draft.items.iter().filter_map(|item| {
            let Place::RaisedByOthers(thread, Some(addition)) = &item.place else { return None };
            let (lack, url) = (lack(Capability::Reply)?, &thread.root.url);
            Some(format!("{lack}, so add this by hand at {url}: {addition}"))
        });
        let fixed = draft.fixed.iter().filter_map(|EarlierFinding { record, thread, .. }| {
            let url =
                &thread.filter(|it| record.agrees_with.is_none() && !it.is_resolved)?.root.url;
            let (lack, title) = (lack(Capability::Resolve)?, &record.title);
            Some(format!("{lack}, so {url} stays open, though this is fixed: {title}"))
        });
        additions.chain(fixed).map(Redacted::from).collect()
    }
}

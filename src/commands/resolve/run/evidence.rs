//! The evidence for the pull request's body.

use itertools::Itertools;

use super::Run;
use crate::commands::resolve::state::{Done, Item, Stage};
use crate::commands::resolve::text;
use crate::repo::change::Capability;
use crate::repo::git::Oid;
use crate::report::marker::fingerprint;
use crate::support::redact::{Redacted, without_personal_data};

impl Run<'_> {
    pub(super) fn notes_on_tip(&self) -> impl Iterator<Item = &Redacted> {
        self.state.conflicts.iter().map(|conflict| &conflict.note).chain(&self.state.release)
    }

    /// Our section of the body and its key, if there is anything to say about our tip.
    pub(super) fn evidence(&self, base: &Oid) -> Option<(String, Redacted)> {
        let (tip, runs) = (&self.state.tip, self.state.gate_runs()?);
        let can_reply = self.inputs.pull.can(Capability::Reply);
        let line = |item: &Item| {
            let (outcome, detail) = match &item.stage {
                Stage::Committed { summary, evidence }
                | Stage::Done(Done::Fixed { summary, evidence }) => {
                    ("Changed", [Some(summary), evidence.as_ref()].into_iter().flatten().join(". "))
                }
                // A finding in a review's body or the conversation has no thread to be answered in.
                _ if item.thread.is_some() && can_reply || item.url.is_none() => return None,
                Stage::Handled(reply)
                | Stage::Done(Done::Explained(reply) | Done::Handled(reply)) => {
                    ("Not changed", format!("{}. {reply}", item.title.trim_end_matches(['.', '?'])))
                }
                Stage::Done(Done::Deferred { branch, .. }) => {
                    ("Deferred", format!("tracked in `{branch}`"))
                }
                _ => return None,
            };
            Some(text::EvidenceLine {
                outcome,
                detail: without_personal_data(&detail),
                url: item.url.clone(),
            })
        };
        let lines = self.state.items.iter().filter_map(line).collect_vec();
        let text = text::evidence(
            tip,
            base,
            runs.iter().map(|run| (&*run.command, &*run.result)),
            &lines,
            self.notes_on_tip(),
        )?;
        Some((fingerprint(&[&text]), text))
    }
}

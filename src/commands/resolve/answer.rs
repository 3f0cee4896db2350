//! Replies in a thread, and resolves it.

use super::act::halt;
use super::fix::StepError;
use super::observe::Seen;
use super::state::{Done, Stage};
use super::{Resolve, Run, failed};
use crate::commands::unsent::Unsent;
use crate::publish::{self, Approved};
use crate::repo::change::Capability;
use crate::report::marker::{Marker, ThreadMarker, fingerprint};
use crate::report::render::inert;
use crate::report::{Plan, ThreadWrite, Write, WriteStatus};

impl Run<'_> {
    pub(super) fn answer(&mut self, index: usize, seen: &Seen) -> Result<(), StepError> {
        let item = &self.state.items[index];
        let (text, done) = match item.stage.clone() {
            Stage::Explaining(reply) => (inert::blocks(&reply), Done::Explained(reply)),
            Stage::Handled(reply) => (inert::blocks(&reply), Done::Handled(reply)),
            Stage::Committed { summary, evidence } => {
                let commit = seen.snapshot.commits.iter().find(|(id, _)| *id == item.id);
                let commit = commit.map(|(_, commit)| commit.as_str()).unwrap_or_default();
                (
                    format!("fixed - {} ({commit})", inert::line(&summary)),
                    Done::Fixed { summary, evidence },
                )
            }
            _ => return Ok(()),
        };
        self.settle(index, &text, done, seen)
    }

    /// Replies, then resolves, or leaves both to the user where the forge allows neither. A thread
    /// that has moved on since is left to its newer item.
    pub(super) fn settle(
        &mut self,
        index: usize,
        text: &str,
        done: Done,
        seen: &Seen,
    ) -> Result<(), StepError> {
        let (Resolve { forge, store, .. }, item) = (self.of, &mut self.state.items[index]);
        let thread =
            item.thread.as_ref().filter(|_| seen.snapshot.requests.contains(&item.request));
        let thread = thread.and_then(|id| seen.pull.thread(id));
        if !seen.pull.can(Capability::Reply) {
            Unsent::keep(&seen.pull, *store, thread.map(|it| (it, text.into()))).map_err(failed)?;
        } else if let Some(thread) = thread {
            let at = ThreadWrite::new(thread, &item.id, &item.title);
            // By the item alone, so that the reply is known again whatever has changed around it.
            let marker =
                ThreadMarker { write: fingerprint(&[&item.id]), ..ThreadMarker::default() };
            let reply = Write::Reply { at: at.clone(), body: Marker::Thread(marker).sign(text) };
            let resolution =
                thread.can_resolve.then(|| publish::resolution(&seen.pull, thread, at));
            let plan = Plan::new(&seen.pull, [reply].into_iter().chain(resolution));
            let Some(approved) = Approved::by_standing_consent(&plan) else { return Ok(()) };
            let ledger = match publish::publish(approved, *forge, *store) {
                // The next look sees why, and this item is still to be answered.
                Err(publish::Error::HeadMoved | publish::Error::NotOpen(_)) => return Ok(()),
                ledger => ledger.map_err(halt)?,
            };
            if let Some(failure) =
                ledger.iter().find(|posting| posting.status == WriteStatus::Failed)
            {
                return Err(StepError::Failed(failure.note.clone().unwrap_or_default()));
            }
            let resolution = ledger.get(1).filter(|posting| posting.status != WriteStatus::Refused);
            item.is_resolved = resolution.is_some_and(|posting| !posting.is_held_back());
            let url = &thread.root.url;
            let note = match resolution {
                None => Some(format!("{url} is answered, but this account may not resolve it.")),
                Some(posting) => posting.note.as_ref().map(|note| format!("At {url}, {note}.")),
            };
            self.notes.extend(note.map(Into::into));
        }
        item.stage = Stage::Done(done);
        Ok(())
    }
}

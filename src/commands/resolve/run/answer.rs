//! Replies in a thread, and resolves it.

use super::{Observation, Run};
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::inputs::Resolve;
use crate::commands::resolve::state::{Done, Stage};
use crate::feedback::Unsent;
use crate::publish::{self, Approved};
use crate::repo::change::Capability;
use crate::report::marker::{Marker, ThreadMarker, fingerprint};
use crate::report::render::inert;
use crate::report::{Plan, ThreadWrite, Write, WriteStatus};
use crate::support::redact::without_personal_data;

impl Run<'_> {
    pub(super) fn answer(&mut self, index: usize, observed: &Observation) -> Result<(), StepError> {
        let item = &self.state.items[index];
        let (text, done) = match item.stage.clone() {
            Stage::Explaining(reply) => (inert::blocks(&reply), Done::Explained(reply)),
            Stage::Handled(reply) => (inert::blocks(&reply), Done::Handled(reply)),
            Stage::Committed { summary, evidence } => {
                let commit = observed.snapshot.commit_for(&item.id).map_or("", |it| it.as_str());
                (
                    format!("fixed - {} ({commit})", inert::line(&summary)),
                    Done::Fixed { summary, evidence },
                )
            }
            _ => return Ok(()),
        };
        self.reply_and_resolve(index, &text, done, observed)
    }

    /// Replies, then resolves, or leaves both to the user where the forge allows neither. A thread
    /// that has new comments by now is left to their item.
    pub(super) fn reply_and_resolve(
        &mut self,
        index: usize,
        text: &str,
        done: Done,
        observed: &Observation,
    ) -> Result<(), StepError> {
        let (Resolve { forge, store, .. }, item) = (self.inputs, &mut self.state.items[index]);
        let thread =
            item.thread.as_ref().filter(|_| observed.snapshot.requests.contains(&item.request));
        let thread = thread.and_then(|id| observed.facts.pull.thread(id));
        let text = &without_personal_data(text);
        // Only a change is news in a thread where `respond`, or an earlier run, has had the last word.
        let answer = thread.and_then(|thread| observed.facts.discussion().answer(thread));
        let answer = answer.filter(|it| it.is_ours && !it.promises && it.since.is_empty());
        let (is_said, done) = match (answer, done) {
            (Some(answer), Done::Explained(_)) => (true, Done::Explained(answer.text.into())),
            (Some(answer), Done::Handled(_)) => (true, Done::Handled(answer.text.into())),
            (_, done) => (false, done),
        };
        if !observed.facts.pull.can(Capability::Reply) {
            let reply = thread.filter(|_| !is_said).map(|it| (it, text.as_str().into(), false));
            Unsent::keep(&observed.facts.pull, *store, reply).map_err(StepError::failed)?;
        } else if let Some(thread) = thread {
            let at = ThreadWrite::new(thread, &item.id, &item.title);
            // By the item alone, so that the reply is known again whatever has changed around it.
            let marker =
                ThreadMarker { write: fingerprint(&[&item.id]), ..ThreadMarker::default() };
            let reply = Write::Reply { at: at.clone(), body: Marker::Thread(marker).sign(text) };
            let resolution =
                thread.can_resolve.then(|| publish::resolution(&observed.facts.pull, thread, at));
            let plan = Plan::new(
                &observed.facts.pull,
                (!is_said).then_some(reply).into_iter().chain(resolution),
            );
            let Some(approved) = Approved::by_standing_consent(&plan) else { return Ok(()) };
            let ledger = match publish::publish(approved, *forge, *store) {
                // The next look sees why, and this item is still to be answered.
                Err(publish::Error::HeadMoved | publish::Error::NotOpen(_)) => return Ok(()),
                ledger => ledger?,
            };
            if let Some(failure) =
                ledger.iter().find(|posting| posting.status == WriteStatus::Failed)
            {
                return Err(StepError::Failed(failure.note.clone().unwrap_or_default()));
            }
            let resolution = ledger
                .get(usize::from(!is_said))
                .filter(|posting| posting.status != WriteStatus::Refused);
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

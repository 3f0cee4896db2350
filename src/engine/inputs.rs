//! What the engine is given for one review.

use super::lens::{Assignment, Lens};
use super::verify::Verifier;
use crate::checks::Context;
use crate::model::Models;
use crate::report::{Basis, Effort};
use crate::support::redact::Redacted;

/// A lens that has something for a model to look at.
#[derive(Clone, Copy)]
pub struct AssignedLens<'s, 'a> {
    pub lens: &'static Lens,
    pub assignment: &'s Assignment<'a>,
}

pub struct Engine<'s, 'a> {
    pub context: &'s Context<'a>,
    pub lenses: &'s [AssignedLens<'s, 'a>],
    /// False if a lens failed to work out what to give the model.
    pub has_every_lens: bool,
    pub effort: Effort,
    /// What a maintainer has asked us to look at.
    pub focus: Option<&'s Redacted>,
    pub models: &'s Models,
    pub incremental: IncrementalInputs,
}

/// What decides whether a review may build on an earlier one.
pub struct IncrementalInputs {
    /// A digest of all that decides a review, apart from the code and the model.
    pub inputs: String,
    /// What we hid in our last post, for a machine that has no store.
    pub posted: Option<Basis>,
    pub is_from_scratch: bool,
}

impl<'a> Engine<'_, 'a> {
    pub(super) fn verifier(&self) -> Verifier<'a> {
        let Context { change, code, settings, memory, .. } = *self.context;
        Verifier { change, code, settings, memory }
    }
}

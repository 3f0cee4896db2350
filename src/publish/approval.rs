//! The one way from a plan to its posting: a person sees its exact text, and names its digest.

use super::{Approved, Error, publish};
use crate::forge::Reviewer;
use crate::report::{Plan, Posting};
use crate::support::state::{Record, Store};

/// What posting takes.
#[derive(Clone, Copy)]
pub struct Poster<'a> {
    pub forge: &'a dyn Reviewer,
    pub store: &'a dyn Store,
}

/// A plan that awaits `--approve`, with all that the run which posts it has to say.
pub trait SavedPlan: Record {
    fn plan(&self) -> Option<&Plan>;
}

/// Something that can be planned, shown and edited.
pub trait Proposal {
    type Saved: SavedPlan;
    type Edit;

    /// `None` if there is nothing to post.
    fn plan(&mut self) -> Result<Option<Self::Saved>, Error>;
    /// Shows the plan, and asks. `None` if there is nobody to ask.
    fn ask(&mut self, saved: &Self::Saved) -> Option<Decision<Self::Edit>>;
    fn edit(&mut self, edit: Self::Edit);
}

pub enum Decision<Edit> {
    /// To the plan with this digest.
    Yes(String),
    No,
    Edit(Edit),
}

pub enum Approval<Saved> {
    NothingToPost,
    /// The plan is saved for `--approve`.
    Pending,
    Declined,
    /// With the digest of what the person saw.
    Given(Saved, String),
}

/// Mistakes in `--approve`.
#[derive(Debug, thiserror::Error)]
pub enum ApprovalError {
    #[error(
        "no plan for this pull request has the digest `{0}`; run with --post alone to make one"
    )]
    UnknownPlan(String),
    #[error(
        "these edits are not those of the plan; run without --approve to see the new plan and its digest"
    )]
    EditedSince,
    #[error(transparent)]
    Publish(#[from] Error),
}

impl Poster<'_> {
    /// Asks until the answer is yes or no. Each plan is saved first, so that a run which is killed
    /// can be finished with its digest.
    pub fn seek_approval<P: Proposal>(self, proposal: &mut P) -> Result<Approval<P::Saved>, Error> {
        loop {
            let Some(saved) = proposal.plan()? else { return Ok(Approval::NothingToPost) };
            let Some(plan) = saved.plan() else { return Ok(Approval::NothingToPost) };
            saved.save(self.store, &plan.digest())?;
            match proposal.ask(&saved) {
                None => return Ok(Approval::Pending),
                Some(Decision::No) => return Ok(Approval::Declined),
                Some(Decision::Yes(digest)) => return Ok(Approval::Given(saved, digest)),
                Some(Decision::Edit(edit)) => proposal.edit(edit),
            }
        }
    }

    /// The plan that `--approve` names. The command may be repeated whole, but an edit that was
    /// never previewed must not seem to be made, so `has_edits` says whether the plan has them all.
    pub fn saved_plan<Saved: SavedPlan>(
        self,
        digest: &str,
        number: u64,
        has_edits: impl FnOnce(&Saved) -> bool,
    ) -> Result<Saved, ApprovalError> {
        let saved = Saved::load_unless_damaged(self.store, digest).map_err(Error::from)?;
        let saved = saved.filter(|it| it.plan().is_some_and(|plan| plan.pull.number == number));
        let saved = saved.ok_or_else(|| ApprovalError::UnknownPlan(digest.to_owned()))?;
        if has_edits(&saved) { Ok(saved) } else { Err(ApprovalError::EditedSince) }
    }

    /// `None` if the plan is not the one that has this digest.
    pub fn post(self, saved: &impl SavedPlan, digest: &str) -> Option<Result<Vec<Posting>, Error>> {
        Some(publish(Approved::new(saved.plan()?, digest)?, self.forge, self.store))
    }
}

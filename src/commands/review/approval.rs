//! What `review` puts to the reviewer for approval, and what it saves with a plan.

use serde::{Deserialize, Serialize};

use super::edit::{Edit, EditError};
use super::result::{Ending, Error, Reviewed};
use crate::finding::Class;
use crate::publish::{self, Approval, ApprovalError, Decision, Poster, Proposal, SavedPlan};
use crate::report::{Plan, Posting, Report, ReviewerCorrection, render};
use crate::support::state::{Collection, Record};

/// The reviewer at a terminal.
pub trait Person {
    /// Whether to pay for a model's reading of a change that is over the size limit.
    fn continues_over_limit(&self, so_far: &Report) -> bool;
    fn decide(&self, report: &Report, plan: &Plan) -> Decision<Vec<Edit>>;
    fn show_outcome(&self, edit: &Edit, outcome: Result<(), EditError>);
}

/// New findings, or rulings on the author's replies.
pub(super) trait Editable {
    fn apply(&mut self, edit: &Edit) -> Result<(), EditError>;
    fn shown(&self) -> (Report, Vec<ReviewerCorrection>);
}

#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub plan: Plan,
    edits: Vec<Edit>,
    pub signals: Vec<ReviewerCorrection>,
    pub is_complete: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_unseen_code: bool,
    pub classes: Vec<Class>,
    /// The review, in its published JSON form.
    pub report: serde_json::Value,
}

impl Record for Saved {
    const COLLECTION: Collection = Collection::Plans;
    const VERSION: u32 = 3;
}

impl SavedPlan for Saved {
    fn plan(&self) -> Option<&Plan> {
        Some(&self.plan)
    }
}

struct ReviewProposal<'a> {
    review: &'a mut dyn Editable,
    /// Those that flags made.
    edits: &'a [Edit],
    person: Option<&'a dyn Person>,
}

impl Proposal for ReviewProposal<'_> {
    type Saved = Saved;
    type Edit = Vec<Edit>;

    fn plan(&mut self) -> Result<Option<Saved>, publish::Error> {
        let (report, signals) = self.review.shown();
        Ok(report.plan.clone().filter(|plan| !plan.writes.is_empty()).map(|plan| Saved {
            plan,
            edits: self.edits.to_vec(),
            signals,
            is_complete: report.is_complete(),
            has_unseen_code: report.has_unseen_code,
            classes: report.classes().collect(),
            report: render::json_value(&report),
        }))
    }

    fn ask(&mut self, saved: &Saved) -> Option<Decision<Vec<Edit>>> {
        Some(self.person?.decide(&self.review.shown().0, &saved.plan))
    }

    fn edit(&mut self, edits: Vec<Edit>) {
        for edit in &edits {
            let outcome = self.review.apply(edit);
            if let Some(person) = self.person {
                person.show_outcome(edit, outcome);
            }
        }
    }
}

pub(super) fn ask_and_post(
    review: &mut dyn Editable,
    edits: &[Edit],
    poster: Poster,
    person: Option<&dyn Person>,
) -> Result<Reviewed, Error> {
    edits.iter().try_for_each(|edit| review.apply(edit))?;
    let approval = poster.seek_approval(&mut ReviewProposal { review, edits, person })?;
    let (report, signals) = review.shown();
    Ok(match approval {
        Approval::NothingToPost => report.into(),
        Approval::Pending => Reviewed { ending: Ending::AwaitsApproval, ..report.into() },
        Approval::Declined => Reviewed { ending: Ending::Declined, ..report.into() },
        Approval::Given(saved, digest) => {
            let ledger = post(&saved, &digest, poster)?;
            Reviewed { signals, ..Report { ledger, ..report }.into() }
        }
    })
}

/// Posts a saved plan. It calls no model, and reads no code.
pub fn approve(
    digest: &str,
    edits: &[Edit],
    number: u64,
    poster: Poster,
) -> Result<(Saved, Vec<Posting>), Error> {
    let has_edits = |saved: &Saved| edits.iter().all(|edit| saved.edits.contains(edit));
    let saved = poster.saved_plan(digest, number, has_edits)?;
    let ledger = post(&saved, digest, poster)?;
    Ok((saved, ledger))
}

fn post(saved: &Saved, digest: &str, poster: Poster) -> Result<Vec<Posting>, Error> {
    Ok(poster
        .post(saved, digest)
        .ok_or_else(|| ApprovalError::UnknownPlan(digest.to_owned()))??)
}

#[test]
fn plans_of_earlier_releases_open() {
    for name in ["plan", "plan-v2", "plan-v3"] {
        let saved = crate::support::state::open_sample::<Saved>(name);
        assert_eq!(saved.plan.digest(), saved.report["plan"]["digest"]);
    }
}

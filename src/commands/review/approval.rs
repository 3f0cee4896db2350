//! Nothing is posted until a person has seen its exact text.

use serde::{Deserialize, Serialize};

use super::draft::{Edit, EditError};
use super::result::{Ending, Error, Reviewed};
use crate::finding::Class;
use crate::forge::Reviewer;
use crate::publish::{self, Approved};
use crate::report::{Plan, Posting, Report, ReviewerCorrection, render};
use crate::support::state::{Collection, Record, Store};

/// What posting takes.
#[derive(Clone, Copy)]
pub struct Poster<'a> {
    pub forge: &'a dyn Reviewer,
    pub store: &'a dyn Store,
}

/// The reviewer at a terminal.
pub trait Person {
    /// Whether to pay for a model's reading of a change that is over the size limit.
    fn continues_over_limit(&self, so_far: &Report) -> bool;
    fn decide(&self, report: &Report, plan: &Plan) -> Decision;
    fn show_error(&self, refused: &EditError);
}

pub enum Decision {
    /// To the plan with this digest.
    Yes(String),
    No,
    Edit(Vec<Edit>),
}

/// Something that can be edited, and shown with its plan.
pub(super) trait Proposal {
    fn apply(&mut self, edit: &Edit) -> Result<(), EditError>;
    fn shown(&self) -> (Report, Vec<ReviewerCorrection>);
}

/// A plan that awaits `--approve`, with all that the run which posts it has to say.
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
    const VERSION: u32 = 2;
}

/// Asks the person until they say yes or no. With nobody to ask, it leaves the plan for `--approve`.
pub(super) fn ask_and_post(
    proposal: &mut dyn Proposal,
    edits: &[Edit],
    poster: Poster,
    person: Option<&dyn Person>,
) -> Result<Reviewed, Error> {
    edits.iter().try_for_each(|edit| proposal.apply(edit))?;
    loop {
        let (report, signals) = proposal.shown();
        let Some(plan) = report.plan.as_ref().filter(|plan| !plan.writes.is_empty()) else {
            return Ok(Reviewed::from(report));
        };
        let Some(person) = person else {
            save(plan, edits, &report, &signals, poster.store)?;
            return Ok(Reviewed { ending: Ending::AwaitsApproval, ..report.into() });
        };
        match person.decide(&report, plan) {
            Decision::No => return Ok(Reviewed { ending: Ending::Declined, ..report.into() }),
            Decision::Yes(digest) => {
                // Saved too, so that a run which is killed can be finished with the digest.
                save(plan, edits, &report, &signals, poster.store)?;
                let ledger = post(plan, &digest, poster)?;
                return Ok(Reviewed { signals, ..Report { ledger, ..report }.into() });
            }
            Decision::Edit(edits) => {
                let errors = edits.iter().filter_map(|edit| proposal.apply(edit).err());
                errors.for_each(|error| person.show_error(&error));
            }
        }
    }
}

/// Posts a saved plan. It calls no model, and reads no code.
pub fn approve(
    digest: &str,
    edits: &[Edit],
    number: u64,
    poster: Poster,
) -> Result<(Saved, Vec<Posting>), Error> {
    let saved = Saved::load_unless_damaged(poster.store, digest).map_err(publish::Error::from)?;
    let saved = saved.filter(|saved| saved.plan.pull.number == number);
    let saved = saved.ok_or_else(|| Error::UnknownPlan(digest.to_owned()))?;
    // The command may be repeated whole, but an edit that was never previewed must not seem to be made.
    if !edits.iter().all(|edit| saved.edits.contains(edit)) {
        return Err(Error::EditedSince);
    }
    let ledger = post(&saved.plan, digest, poster)?;
    Ok((saved, ledger))
}

fn save(
    plan: &Plan,
    edits: &[Edit],
    report: &Report,
    signals: &[ReviewerCorrection],
    store: &dyn Store,
) -> Result<(), publish::Error> {
    let saved = Saved {
        plan: plan.clone(),
        edits: edits.to_vec(),
        signals: signals.to_vec(),
        is_complete: report.is_complete(),
        has_unseen_code: report.has_unseen_code,
        classes: report.classes().collect(),
        report: render::json_value(report),
    };
    Ok(saved.save(store, &plan.digest())?)
}

fn post(plan: &Plan, digest: &str, poster: Poster) -> Result<Vec<Posting>, Error> {
    let approved =
        Approved::new(plan, digest).ok_or_else(|| Error::UnknownPlan(digest.to_owned()))?;
    Ok(publish::publish(approved, poster.forge, poster.store)?)
}

#[test]
fn plans_of_earlier_releases_open() {
    for name in ["plan", "plan-v2"] {
        let saved = crate::support::state::open_sample::<Saved>(name);
        assert_eq!(saved.plan.digest(), saved.report["plan"]["digest"]);
    }
}

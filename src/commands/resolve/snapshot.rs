//! All that the loop knows of the pull request at one moment.

use crate::repo::change::{CheckState, PullState};
use crate::repo::git::Oid;

#[derive(Clone, Debug)]
pub struct Snapshot {
    /// In milliseconds since 1970.
    pub time: u64,
    pub state: PullState,
    /// The head as the API has it, which lags behind a push. The checks and reviews are of this.
    pub head: Oid,
    /// The tip of the branch as git has it.
    pub branch: Oid,
    pub base: Oid,
    /// Whether git has just been asked for `branch` and `base`. An idle poll trusts the API.
    pub is_fetched: bool,
    /// Whether `branch` contains the commit that we were pushing.
    pub holds_our_push: bool,
    /// Whether our tip lacks `base`.
    pub is_behind: bool,
    /// The items whose commits our tip has.
    pub commits: Vec<(String, Oid)>,
    /// The keys of all that is open: threads, reviews' bodies, failures, and the user's own work.
    pub requests: Vec<String>,
    pub checks: Vec<(String, CheckState)>,
    pub required_checks: Vec<String>,
    pub has_conflict: bool,
    /// Whether the body's section is about our tip, or there is nothing to put in one.
    pub has_evidence: bool,
    /// Whether the panel has reviewed an earlier head, and not this one.
    pub is_panel_behind: bool,
    pub is_review_requested: bool,
    pub built_in_reviews: Vec<BuiltInReview>,
}

impl Snapshot {
    pub fn commit_for(&self, item: &str) -> Option<&Oid> {
        self.commits.iter().find(|(id, _)| id == item).map(|(_, commit)| commit)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BuiltInReview {
    pub id: u64,
    /// It says only that it could not review.
    pub is_refusal: bool,
}

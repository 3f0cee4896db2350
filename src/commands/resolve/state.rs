//! What the loop remembers of one pull request, and each way in which that changes. Pure.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::fix::Task;
use super::gate::GateRun;
use super::result::Advisory;
use super::snapshot::Snapshot;
use crate::repo::git::Oid;
use crate::support::redact::Redacted;
use crate::support::state::{Collection, Record};

/// How many pushes a pull request gets before a person must step in.
pub const MAX_CYCLES: usize = 20;
/// What the key of a failing gate starts with.
pub const GATE: &str = "gate";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The tip of the remote branch that our work stands on, and so the lease of the next push.
    pub start: Oid,
    /// Our local head.
    pub tip: Oid,
    /// Saved before a push, so that one whose answer was lost is recognised.
    pub pushing: Option<Oid>,
    /// One for each cycle.
    pub pushed: Vec<Oid>,
    /// Every tip that the remote branch has had. A checkout at one of them holds nothing unpushed.
    pub known: Vec<Oid>,
    /// How many of `pushed` no longer count toward the cap.
    #[serde(rename = "forgiven")]
    pub uncounted_pushes: usize,
    /// How often the head or the base has moved under our work.
    #[serde(rename = "upsets")]
    pub branch_moves: usize,
    /// The keys of the requests that have become items.
    pub triaged: BTreeSet<String>,
    /// Those of them that are to be triaged again.
    #[serde(rename = "forgotten")]
    pub to_retriage: BTreeSet<String>,
    pub items: Vec<Item>,
    /// Whether the set-up and the gates are known to run, so that a model may be paid.
    #[serde(default)]
    pub has_tried_gates: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup_failure: Option<GateRun>,
    pub gated: Option<(Oid, Vec<GateRun>)>,
    /// The base that `gated` was measured against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gated_base: Option<Oid>,
    /// A digest of the gates' commands and limits. `gated` is valid only for these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate_terms: Option<String>,
    /// The waits for `start`. They last across runs, so a rerun gets no new deadline.
    pub waits: BTreeMap<Wait, WaitProgress>,
    /// The checks that earlier heads had, and that this one should get too.
    pub expected_checks: BTreeSet<String>,
    /// The checks that `start` has had so far.
    pub seen_checks: BTreeSet<String>,
    /// Whether they have all been green at once, so that their time to register is over.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_been_green: bool,
    pub asked: Option<Asked>,
    pub is_review_demanded: bool,
    /// The epoch in which the user last demanded one, so that resuming does not demand another.
    pub demanded_in: Option<u32>,
    /// What was checked of our tip, if it prepares a release.
    pub release: Vec<Redacted>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<ResolvedConflict>,
    pub advisories: Vec<Advisory>,
    /// Counts the runs that came to an end. Gate results are replayed only within one.
    pub epoch: u32,
    pub has_ended: bool,
}

impl Record for State {
    const COLLECTION: Collection = Collection::Checkpoints;
    const VERSION: u32 = 2;
}

/// One thing to fix or answer. A review's body may give several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// Also the trailer of its commit.
    pub id: String,
    /// The key of the request that it came from. It matters only while that is open.
    pub request: String,
    pub title: Redacted,
    pub url: Option<String>,
    pub thread: Option<String>,
    pub path: Option<String>,
    /// Whether it is a bot's advice, which is dropped when it goes in circles.
    pub is_advice: bool,
    /// Whether we resolved its thread. If that is open again, someone disagrees.
    pub is_resolved: bool,
    pub stage: Stage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Queued(Task),
    /// It is nothing to do with this change, and gets a branch of its own.
    Deferring(Task),
    /// With the reply to post.
    Explaining(Redacted),
    /// The code does what it asks. That may be by a commit of ours, so the reply waits for green.
    Handled(Redacted),
    Committed {
        summary: Redacted,
        evidence: Option<Redacted>,
    },
    Done(Done),
    Blocked(Redacted),
    /// Its commit is gone from the branch. Someone took it out, so it is never put back.
    Removed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Done {
    Fixed {
        summary: Redacted,
        evidence: Option<Redacted>,
    },
    Explained(Redacted),
    Handled(Redacted),
    /// `task` is `None` once it has been worked on, or if other work covers it.
    Deferred {
        note: Redacted,
        branch: String,
        entry: Option<Oid>,
        task: Option<Box<Task>>,
    },
    Waived,
}

/// What the loop can wait for. Each is about the commit `State::start`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wait {
    Head,
    Checks,
    Review,
    Panel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaitProgress {
    /// In milliseconds since 1970.
    pub since: u64,
    pub polls: u32,
}

/// What a model or the agent wrote into a commit while it was being moved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResolvedConflict {
    /// The files, and how to see what was done to them.
    pub note: Redacted,
    pub is_pushed: bool,
}

/// The built-in reviewer has been asked to review `start`, by us or by someone else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asked {
    /// Its reviews of that commit from before, which do not answer this request.
    pub baseline: Vec<u64>,
    pub by: Asker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Asker {
    /// The request was pending already, or ours may not have arrived.
    Unsure,
    Us,
}

impl Item {
    pub const ID_DIGITS: usize = 8;

    pub fn is_blocked(&self) -> bool {
        matches!(self.stage, Stage::Blocked(_))
    }

    /// Whether it is about a gate that fails.
    pub fn is_gate(&self) -> bool {
        self.request.starts_with(GATE)
    }

    fn is_blocked_gate(&self) -> bool {
        self.is_gate() && self.is_blocked()
    }

    pub fn advisory(&self, warning: &str) -> Option<Advisory> {
        Some(Advisory { url: self.url.clone()?, text: format!("{warning}: {}", self.title).into() })
    }

    pub fn awaits_deferred_work(&self) -> bool {
        matches!(self.stage, Stage::Done(Done::Deferred { task: Some(_), .. }))
    }

    /// Whether, for as long as its request is open, only a person can move it on.
    pub fn needs_a_person(&self) -> bool {
        self.is_resolved || matches!(self.stage, Stage::Blocked(_) | Stage::Removed)
    }
}

impl State {
    pub fn new(head: Oid) -> Self {
        Self {
            start: head.clone(),
            tip: head.clone(),
            pushing: None,
            pushed: Vec::new(),
            known: vec![head],
            uncounted_pushes: 0,
            branch_moves: 0,
            triaged: BTreeSet::new(),
            to_retriage: BTreeSet::new(),
            items: Vec::new(),
            has_tried_gates: false,
            setup_failure: None,
            gated: None,
            gated_base: None,
            gate_terms: None,
            waits: BTreeMap::new(),
            expected_checks: BTreeSet::new(),
            seen_checks: BTreeSet::new(),
            has_been_green: false,
            asked: None,
            is_review_demanded: false,
            demanded_in: None,
            release: Vec::new(),
            conflicts: Vec::new(),
            advisories: Vec::new(),
            epoch: 0,
            has_ended: false,
        }
    }

    /// A run that was cut short goes on exactly. After one that ended, what stopped it is tried again.
    pub fn resume(&mut self) {
        if !std::mem::take(&mut self.has_ended) {
            return;
        }
        (self.epoch, self.branch_moves) = (self.epoch + 1, 0);
        self.has_tried_gates = false;
        self.waits.clear();
        self.gated.take_if(|(_, runs)| runs.iter().any(|run| !run.passed));
        self.asked.iter_mut().for_each(|asked| asked.by = Asker::Unsure);
        self.retriage(Item::is_blocked);
        // A review's body that gave no item may have had no model to read it.
        self.triaged.retain(|key| self.items.iter().any(|item| item.request == *key));
    }

    /// Discards results that were got with other gates or other limits.
    pub fn note_gate_terms(&mut self, terms: String) {
        if self.gate_terms.as_ref() != Some(&terms) {
            (self.gated, self.gate_terms, self.has_tried_gates) = (None, Some(terms), false);
        }
    }

    /// `None` if the gates have not run on our tip.
    pub fn gate_runs(&self) -> Option<&[GateRun]> {
        self.gated.as_ref().filter(|(commit, _)| *commit == self.tip).map(|(_, runs)| &runs[..])
    }

    pub fn has_failing_gate(&self) -> bool {
        self.gate_runs().is_some_and(|runs| runs.iter().any(|run| !run.passed))
    }

    /// A pass is not noted, since a push takes the performance gates too.
    pub fn note_trial(&mut self, runs: Vec<GateRun>) {
        self.has_tried_gates = true;
        if runs.iter().any(|run| !run.passed) {
            (self.gated, self.gated_base) = (Some((self.tip.clone(), runs)), None);
        }
    }

    /// Our tip has moved. Gates that failed are tried again, so that they are mended before all else.
    pub fn note_tip(&mut self, tip: Oid) {
        self.has_tried_gates &=
            !self.has_failing_gate() || self.items.iter().any(Item::is_blocked_gate);
        self.tip = tip;
    }

    /// Forgets all that is not on the branch, which has our commits for the items in `pushed`.
    pub fn abort(&mut self, pushed: &[(String, Oid)]) {
        self.retriage(|item| match item.stage {
            Stage::Done(_) | Stage::Removed => false,
            Stage::Committed { .. } => pushed.iter().all(|(id, _)| *id != item.id),
            _ => true,
        });
        self.conflicts.retain(|conflict| conflict.is_pushed);
        (self.tip, self.pushing, self.has_ended) = (self.start.clone(), None, true);
    }

    pub fn waive(&mut self, ids: &[String]) {
        for item in self.items.iter_mut().filter(|item| ids.contains(&item.id)) {
            item.is_resolved = false;
            if item.needs_a_person() {
                item.stage = Stage::Done(Done::Waived);
            }
        }
    }

    pub fn has_unfinished(&self, request: &str) -> bool {
        let is_unfinished =
            |item: &Item| item.request == request && !matches!(item.stage, Stage::Done(_));
        self.to_retriage.contains(request) || self.items.iter().any(is_unfinished)
    }

    /// Has the requests of these items triaged again.
    pub fn retriage(&mut self, is_stale: impl Fn(&Item) -> bool) {
        for item in self.items.extract_if(.., |item| is_stale(item)) {
            self.triaged.remove(&item.request);
            self.to_retriage.insert(item.request);
        }
    }

    pub fn demand_review(&mut self) {
        self.is_review_demanded |= self.demanded_in.replace(self.epoch) != Some(self.epoch);
    }

    /// The cycles that count toward the cap.
    pub fn cycles(&self) -> usize {
        self.pushed.len().saturating_sub(self.uncounted_pushes)
    }

    pub fn is_at_cap(&self) -> bool {
        self.cycles() >= MAX_CYCLES
    }

    pub fn is_our_push(&self) -> bool {
        self.pushed.last() == Some(&self.start)
    }

    pub fn note_triage(&mut self, request: &str, items: Vec<Item>) {
        self.triaged.insert(request.to_owned());
        self.to_retriage.remove(request);
        for item in items {
            match self.items.iter_mut().find(|earlier| earlier.id == item.id) {
                Some(earlier) => earlier.request = item.request,
                None => self.items.push(item),
            }
        }
    }

    pub fn note_rebase(&mut self, tip: Oid) {
        self.note_tip(tip);
        self.branch_moves += 1;
    }

    pub fn note_push(&mut self) {
        if let Some(commit) = self.pushing.take() {
            self.pushed.push(commit.clone());
            self.conflicts.iter_mut().for_each(|conflict| conflict.is_pushed = true);
            self.move_to(commit);
        }
    }

    /// Someone else has moved the branch to `branch`, and `tip` is our unpushed work on top of it.
    pub fn note_adoption(&mut self, branch: Oid, tip: Oid) {
        if self.is_at_cap() {
            // A person has stepped in, as the cap asked.
            self.uncounted_pushes = self.pushed.len();
        }
        self.pushing = None;
        self.conflicts.retain(|conflict| conflict.is_pushed);
        self.move_to(branch);
        self.note_rebase(tip);
    }

    pub fn note_request(&mut self, snapshot: &Snapshot, by: Asker) {
        let baseline = snapshot.built_in_reviews.iter().map(|review| review.id).collect();
        (self.asked, self.is_review_demanded) = (Some(Asked { baseline, by }), false);
    }

    pub fn note_wait(&mut self, wait: Wait, snapshot: &Snapshot) {
        self.waits.entry(wait).or_insert(WaitProgress { since: snapshot.time, polls: 0 }).polls +=
            1;
    }

    /// The commits of the branch as it was that only we have, by their items' ids.
    pub fn unpushed<'a>(
        &self,
        in_tip: &'a [(String, Oid)],
        in_start: &[(String, Oid)],
    ) -> Vec<&'a Oid> {
        let is_ours = |id: &String| self.items.iter().any(|item| item.id == *id);
        let is_new = |id: &String| is_ours(id) && in_start.iter().all(|(pushed, _)| pushed != id);
        in_tip.iter().filter(|(id, _)| is_new(id)).map(|(_, commit)| commit).collect()
    }

    fn move_to(&mut self, remote_tip: Oid) {
        self.known.push(remote_tip.clone());
        (self.start, self.asked, self.has_been_green) = (remote_tip, None, false);
        self.expected_checks.append(&mut self.seen_checks);
        self.waits.clear();
    }
}

#[test]
fn checkpoints_of_earlier_releases_open() {
    crate::support::state::open_sample::<State>("checkpoint");
    crate::support::state::open_sample::<State>("checkpoint-v2");
}

//! The loop against a world that is late, loses answers, kills the process and pushes under it.
//! Each world follows from its seed, and knows the truth that the loop can only poll for.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::commands::resolve::fix::Task;
use crate::commands::resolve::snapshot::{BuiltInReview, Snapshot};
use crate::commands::resolve::state::{Asker, Done, Item, MAX_CYCLES, Stage, State, Wait};
use crate::commands::resolve::step::{self, End, Step, WaitPolicy};
use crate::repo::change::{CheckState, PullState};
use crate::repo::git::Oid;

const POLICY: WaitPolicy = WaitPolicy { wants_review: true, timeout: 40 };
const MAX_STEPS: usize = 3_000;
const CHECKS: [&str; 2] = ["lint", "test"];

type Decide = fn(&State, &Snapshot) -> Step;

#[derive(Debug, PartialEq, Eq)]
enum Violation {
    FalselyReady,
    PushedTwice,
    FixedBeforeGreen,
    LostAColleaguesCommit,
    PassedTheCap,
    PaidBeforeGates,
    NeverEnded,
}

#[derive(Clone, Default)]
struct Commit {
    parent: Option<usize>,
    /// How many of the base's commits it has.
    base: u32,
    items: Vec<String>,
    by_colleagues: u32,
    is_broken: bool,
    /// Once it is pushed: when each check appears and when it ends.
    runs: Option<[(u64, u64); 2]>,
}

struct World {
    rng: Rng,
    clock: u64,
    /// How often others act, in thousandths.
    activity: u32,
    /// How often Copilot finds something, in percent.
    finding_rate: u32,
    commits: Vec<Commit>,
    branch: usize,
    /// The API's idea of the head, and until when it keeps it.
    shown: (usize, u64),
    base: u32,
    threads: BTreeSet<String>,
    /// The commit that Copilot is reading, and when it will be done.
    reading: Option<(usize, u64)>,
    reviews: Vec<(usize, BuiltInReview)>,
    /// The commit that the panel has reviewed, if there is a panel, and whether it found a bug there.
    panel: Option<(usize, bool)>,
    /// The panel's findings that we have answered.
    answered: BTreeSet<String>,
    have_gates_run: bool,
    pushed: BTreeSet<usize>,
    /// The last tips that git gave.
    fetched: (usize, u32),
}

fn oid(number: usize) -> Oid {
    Oid::parse(&format!("{:040x}", number + 1)).unwrap()
}

fn number(oid: &Oid) -> usize {
    usize::from_str_radix(oid.as_str(), 16).unwrap() - 1
}

impl World {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let first = Commit {
            is_broken: rng.u32(..5) == 0,
            runs: Some([(0, 0), (0, rng.u64(..9))]),
            ..Commit::default()
        };
        Self {
            clock: 0,
            activity: [0, 5, 30, 150][rng.usize(..4)],
            finding_rate: [0, 40, 70, 100][rng.usize(..4)],
            commits: vec![first],
            branch: 0,
            shown: (0, 0),
            base: rng.u32(..2),
            threads: (0..rng.u32(..4)).map(|n| format!("opening-{n}")).collect(),
            reading: rng.bool().then(|| (0, rng.u64(..20))),
            reviews: Vec::new(),
            panel: rng.bool().then(|| (0, rng.bool())),
            answered: BTreeSet::new(),
            have_gates_run: false,
            pushed: BTreeSet::new(),
            fetched: (0, 0),
            rng,
        }
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn commit(&mut self, parent: usize, change: impl FnOnce(&mut Commit)) -> usize {
        let mut commit =
            Commit { parent: Some(parent), runs: None, ..self.commits[parent].clone() };
        change(&mut commit);
        self.commits.push(commit);
        self.commits.len() - 1
    }

    fn contains(&self, tip: usize, ancestor: usize) -> bool {
        std::iter::successors(Some(tip), |&at| self.commits[at].parent).any(|at| at == ancestor)
    }

    fn move_branch(&mut self, to: usize) {
        let (clock, rng) = (self.clock, &mut self.rng);
        let run = |_| {
            let appears = clock + rng.u64(..5);
            // Now and then a run hangs.
            (appears, appears + if rng.u32(..100) == 0 { 1_000 } else { rng.u64(..8) })
        };
        self.commits[to].runs = Some(CHECKS.map(run));
        (self.shown.1, self.branch) = (self.clock + self.rng.u64(..4), to);
    }

    fn checks(&self, commit: usize) -> Vec<(String, CheckState)> {
        let Commit { runs, is_broken, .. } = &self.commits[commit];
        let runs = CHECKS.iter().zip(runs.iter().flatten()).filter(|(_, run)| run.0 <= self.clock);
        let state = |name: &str, ends: u64| match ends <= self.clock {
            false => CheckState::Pending,
            true if *is_broken && name == "test" => CheckState::Failed,
            true => CheckState::Passed,
        };
        runs.map(|(name, run)| (name.to_string(), state(name, run.1))).collect()
    }

    fn is_green(&self, commit: usize) -> bool {
        self.checks(commit).iter().filter(|(_, state)| *state == CheckState::Passed).count()
            == CHECKS.len()
    }

    /// Time passes, and others act.
    fn tick(&mut self) {
        self.clock += 1;
        match self.rng.u32(..3_000) / self.activity.max(1) {
            _ if self.activity == 0 => {}
            0 => self.base += 1,
            1 => drop(self.threads.insert(format!("human-{}", self.clock))),
            2 => {
                let forgets = self.chance(15);
                let theirs = self.commit(self.branch, |commit| {
                    commit.by_colleagues += 1;
                    commit.items.truncate(commit.items.len().saturating_sub(usize::from(forgets)));
                });
                self.move_branch(theirs);
            }
            _ => {}
        }
        if let Some((commit, _)) = self.reading.take_if(|(_, due)| *due <= self.clock) {
            let review = BuiltInReview { id: self.clock, is_refusal: self.chance(2) };
            if self.chance(self.finding_rate) {
                self.threads.insert(format!("copilot-{}", self.clock));
            }
            if !self.chance(1) {
                self.reviews.push((commit, review));
            }
        }
        if self.panel.is_some_and(|(reviewed, _)| reviewed != self.branch) && self.chance(12) {
            self.panel = Some((self.branch, self.chance(self.finding_rate / 3)));
        }
        if self.shown.1 <= self.clock {
            self.shown.0 = self.branch;
        }
    }

    /// It stays in the panel's comment until the next review, whatever we answer.
    fn finding(&self) -> Option<String> {
        self.panel
            .filter(|(_, has_found)| *has_found)
            .map(|(commit, _)| format!("finding-{commit}"))
    }

    fn snapshot(&mut self, state: &State, fetches: bool) -> Snapshot {
        let head = self.shown.0;
        let is_fetched = fetches || head != self.fetched.0;
        if is_fetched {
            self.fetched = (self.branch, self.base);
        }
        let ((branch, base), tip) = (self.fetched, &self.commits[number(&state.tip)]);
        let checks = self.checks(head);
        let fails = head == number(&state.start)
            && checks.iter().any(|check| check.1 == CheckState::Failed);
        let failure = fails.then(|| format!("check-{head}"));
        Snapshot {
            time: self.clock,
            state: PullState::Open,
            head: oid(head),
            branch: oid(branch),
            base: oid(base as usize),
            is_fetched,
            holds_our_push: state
                .pushing
                .as_ref()
                .is_some_and(|ours| self.contains(branch, number(ours))),
            is_behind: tip.base < base,
            commits: self.items_in(&state.tip),
            requests: self.threads.iter().cloned().chain(failure).chain(self.finding()).collect(),
            checks,
            required_checks: Vec::new(),
            has_conflict: false,
            has_evidence: true,
            is_panel_behind: self.panel.is_some_and(|(reviewed, _)| reviewed != head),
            is_review_requested: self.reading.is_some(),
            built_in_reviews: self
                .reviews
                .iter()
                .filter(|(of, _)| *of == head)
                .map(|(_, it)| *it)
                .collect(),
        }
    }

    fn items_in(&self, commit: &Oid) -> Vec<(String, Oid)> {
        let items = self.commits[number(commit)].items.iter().enumerate();
        items.map(|(at, id)| (id.clone(), oid(at))).collect()
    }

    fn item_for(&mut self, request: &str) -> Item {
        let stage = match self.rng.u32(..20) {
            _ if request.starts_with("check") => Stage::Queued(Task::default()),
            0 => Stage::Blocked("unclear".into()),
            1..4 => Stage::Explaining("no".into()),
            4 => Stage::Handled("already".into()),
            _ => Stage::Queued(Task::default()),
        };
        let (id, request, title) = (request.to_owned(), request.to_owned(), Default::default());
        Item {
            id,
            request,
            title,
            url: None,
            thread: None,
            path: None,
            is_advice: false,
            is_resolved: false,
            stage,
        }
    }

    /// Does what the real driver would. `saved` is what is on disk if the process dies now.
    fn perform(
        &mut self,
        step: Step,
        state: &mut State,
        saved: &mut State,
        now: &Snapshot,
    ) -> Result<(), Violation> {
        let tip = number(&state.tip);
        match step {
            Step::NotePush => state.note_push(),
            Step::Adopt => {
                let ours = self.items_in(&state.tip);
                let unpushed = state.unpushed(&ours, &self.items_in(&state.start));
                let replay = |onto, at: &&Oid| {
                    self.commit(onto, |it| it.items.push(ours[number(at)].0.clone()))
                };
                let tip = unpushed.iter().fold(number(&now.branch), replay);
                state.note_adoption(now.branch.clone(), oid(tip));
            }
            Step::NoteRemoval(index) => state.items[index].stage = Stage::Removed,
            Step::TryGates => {
                self.have_gates_run = true;
                state.note_trial(Vec::new());
            }
            Step::Triage(_) | Step::Fix(_) | Step::Rebase if !self.have_gates_run => {
                return Err(Violation::PaidBeforeGates);
            }
            Step::Triage(keys) => {
                keys.iter().for_each(|key| state.note_triage(key, vec![self.item_for(key)]))
            }
            Step::Fix(index) if self.chance(3) => {
                state.items[index].stage = Stage::Blocked("too hard".into())
            }
            Step::Fix(index) => {
                let (item, breaks) = (&mut state.items[index], self.chance(15));
                state.tip = oid(self.commit(tip, |commit| {
                    commit.items.push(item.id.clone());
                    commit.is_broken = breaks || commit.is_broken && !item.id.starts_with("check");
                }));
                item.stage = Stage::Committed { summary: "it".into(), evidence: None };
            }
            Step::Answer(index) => {
                let (item, head) = (&mut state.items[index], number(&now.head));
                let is_there = self.commits[head].items.contains(&item.id) && self.is_green(head);
                if matches!(item.stage, Stage::Committed { .. }) && !is_there {
                    return Err(Violation::FixedBeforeGreen);
                }
                self.threads.remove(&item.request);
                self.answered.insert(item.request.clone());
                item.stage = Stage::Done(Done::Waived);
            }
            Step::Rebase => {
                let base = number(&now.base) as u32;
                state.note_rebase(oid(
                    self.commit(tip, |commit| (commit.base, commit.parent) = (base, None))
                ));
            }
            Step::Gate => state.gated = Some((state.tip.clone(), Vec::new())),
            Step::Push => self.push(state, saved, now)?,
            Step::RequestReview => {
                state.note_request(now, Asker::Unsure);
                *saved = state.clone();
                self.reading =
                    self.reading.or(Some((self.branch, self.clock + self.rng.u64(1..15))));
                state.note_request(now, Asker::Us);
            }
            Step::NotePendingReview => state.note_request(now, Asker::Unsure),
            Step::Wait(wait) => state.note_wait(wait, now),
            Step::Defer(_) | Step::RecordEvidence | Step::Fetch | Step::End(_) => {}
        }
        Ok(())
    }

    fn push(
        &mut self,
        state: &mut State,
        saved: &mut State,
        now: &Snapshot,
    ) -> Result<(), Violation> {
        let tip = number(&state.tip);
        // Work that is known and left out of a push would need a second one.
        let is_left_out = |item: &Item| {
            matches!(item.stage, Stage::Queued(_)) && now.requests.contains(&item.request)
        };
        if self.pushed.contains(&tip) || state.items.iter().any(is_left_out) {
            return Err(Violation::PushedTwice);
        }
        if self.pushed.len() >= MAX_CYCLES && self.commits[tip].by_colleagues == 0 {
            return Err(Violation::PassedTheCap);
        }
        state.pushing = Some(state.tip.clone());
        *saved = state.clone();
        self.tick();
        if self.branch == number(&state.start) && !self.chance(5) {
            if self.commits[tip].by_colleagues < self.commits[self.branch].by_colleagues {
                return Err(Violation::LostAColleaguesCommit);
            }
            self.pushed.insert(tip);
            self.move_branch(tip);
            if !self.chance(10) {
                state.note_push();
            }
        }
        Ok(())
    }

    fn is_ready(&self, state: &State) -> bool {
        self.branch == number(&state.tip)
            && self.commits[self.branch].base == self.base
            && self.is_green(self.branch)
            && self.threads.is_empty()
            && self.finding().is_none_or(|finding| self.answered.contains(&finding))
            && self.reviews.iter().any(|(of, review)| *of == self.branch && !review.is_refusal)
    }
}

fn simulate(seed: u64, decide: Decide) -> Result<End, Violation> {
    let mut world = World::new(seed);
    let (mut state, mut is_idle) = (State::new(oid(0)), false);
    for _ in 0..MAX_STEPS {
        let mut saved = state.clone();
        let now = world.snapshot(&state, !is_idle);
        step::note_checks(&mut state, &now, POLICY);
        let step = decide(&state, &now);
        match step {
            Step::End(End::Ready) if !world.is_ready(&state) => {
                return Err(Violation::FalselyReady);
            }
            Step::End(end) => return Ok(end),
            _ => is_idle = matches!(step, Step::Wait(_)),
        }
        world.perform(step, &mut state, &mut saved, &now)?;
        if world.chance(4) {
            (state, is_idle) = (saved, false);
            state.resume();
        }
        world.tick();
    }
    Err(Violation::NeverEnded)
}

fn sound(state: &State, now: &Snapshot) -> Step {
    step::next(state, now, POLICY)
}

#[test]
fn simulated_runs_break_no_rule() {
    let end = |seed| {
        simulate(seed, sound).unwrap_or_else(|violation| panic!("seed {seed}: {violation:?}"))
    };
    let runs = if testkit::is_exhaustive() { 10_000 } else { 1_000 };
    let ends: Vec<_> = (0..runs).map(end).collect();
    // A loop that gave up at once would break no rule either.
    assert!(ends.iter().filter(|end| **end == End::Ready).count() > ends.len() / 2);
    for rare in [End::CycleCap, End::Timeout(Wait::Checks), End::Timeout(Wait::Review)] {
        assert!(ends.contains(&rare), "{rare:?}");
    }
}

#[test]
fn a_loop_that_breaks_a_rule_is_caught() {
    let broken: [(Decide, Violation); 7] = [
        (
            |state, now| sound(&State { has_tried_gates: true, ..state.clone() }, now),
            Violation::PaidBeforeGates,
        ),
        (
            |state, now| {
                let requests = now.requests.iter().filter(|key| !key.starts_with("finding"));
                sound(state, &Snapshot { requests: requests.cloned().collect(), ..now.clone() })
            },
            Violation::FalselyReady,
        ),
        (
            |state, now| sound(state, &Snapshot { is_fetched: true, ..now.clone() }),
            Violation::FalselyReady,
        ),
        (
            |state, now| match sound(state, now) {
                Step::Fix(_) if state.tip != state.start => Step::Push,
                step => step,
            },
            Violation::PushedTwice,
        ),
        (
            |state, now| {
                sound(&State { expected_checks: ["lint".into()].into(), ..state.clone() }, now)
            },
            Violation::FixedBeforeGreen,
        ),
        (
            |state, now| sound(&State { waits: Default::default(), ..state.clone() }, now),
            Violation::NeverEnded,
        ),
        (
            |state, now| sound(&State { pushed: Vec::new(), ..state.clone() }, now),
            Violation::PassedTheCap,
        ),
    ];
    for (decide, violation) in broken {
        let is_caught =
            (0..10_000).any(|seed| simulate(seed, decide).err().as_ref() == Some(&violation));
        assert!(is_caught, "{violation:?}");
    }
}

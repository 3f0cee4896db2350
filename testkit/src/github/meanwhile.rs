//! What happens by itself while a client polls: the API catches up, CI runs, and Copilot reviews.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::state::{FIRST_ID, time};
use super::{COPILOT, Event, GitHub, Inline, Pull, Shared};
use crate::http::Request;

/// The name of the check that [`GitHub::ci`] reports.
pub const CI_JOB: &str = "test";

/// How many polls still show each thing as it was. CI counts readings of checks, and the others
/// readings of a pull request's head over GraphQL.
#[derive(Clone, Copy)]
pub struct Delays {
    /// The old head, after a client's push. 0 by default.
    pub head: usize,
    /// No check on a new head. 1 by default.
    pub ci_start: usize,
    /// Then a check in progress. 1 by default.
    pub ci_end: usize,
    /// Copilot as requested, with no review. 2 by default.
    pub copilot: usize,
}

impl Default for Delays {
    fn default() -> Self {
        Self { head: 0, ci_start: 1, ci_end: 1, copilot: 2 }
    }
}

type Job = Arc<dyn Fn(&str, &Path) -> Result<(), String> + Send + Sync>;
type Opinion = Arc<dyn Fn(usize, &str) -> (String, Vec<Inline>) + Send + Sync>;

/// They are called with the world unlocked, so they can act on it.
#[derive(Default)]
pub struct Actors {
    job: Option<Job>,
    /// How often checks have been read since each commit became a head.
    polls: BTreeMap<String, usize>,
    pub copilot: Option<Opinion>,
}

impl GitHub {
    pub fn set_delays(&self, delays: Delays) {
        self.shared.world().delays = delays;
    }

    /// Runs `job` once for each head that has no conflict, with the commit's id and a folder of its
    /// files. An `Err` fails the check, and goes into its log.
    pub fn ci(&self, job: impl Fn(&str, &Path) -> Result<(), String> + Send + Sync + 'static) {
        self.shared.world().actors.job = Some(Arc::new(job));
    }

    /// Lets Copilot be requested. `review` is told which of its reviews of the pull request this is,
    /// from 1, and the head. It gives the body, and comments on lines of the diff.
    pub fn copilot(
        &self,
        review: impl Fn(usize, &str) -> (String, Vec<Inline>) + Send + Sync + 'static,
    ) {
        self.shared.world().actors.copilot = Some(Arc::new(review));
    }
}

pub(super) fn pass_time(shared: &Shared, request: &Request) {
    let body = request.json();
    let query = body["query"].as_str().unwrap_or_default();
    if query.contains("headRefOid") {
        for pull in shared.world().pulls.values_mut() {
            pull.lag.take_if(|lag| lag.polls == 0);
            pull.lag.iter_mut().for_each(|lag| lag.polls -= 1);
            pull.copilot_polls += 1;
        }
        run_copilot(shared);
    }
    if query.contains("statusCheckRollup") {
        run_ci(shared);
    }
}

fn run_copilot(shared: &Shared) {
    let world = shared.world();
    let Some(review) = world.actors.copilot.clone() else { return };
    let due = world.pulls.values().filter(|pull| {
        pull.requested.iter().any(|login| login == COPILOT)
            && pull.copilot_polls > world.delays.copilot
    });
    let due: Vec<_> =
        due.map(|pull| Pull { number: pull.number, shared: shared.clone() }).collect();
    drop(world);
    for pull in due {
        let earlier = pull.reviews().iter().filter(|review| review.author == COPILOT).count();
        let (body, comments) = review(earlier + 1, &pull.head());
        pull.review(COPILOT, Event::Comment, &body, &comments);
    }
}

fn run_ci(shared: &Shared) {
    let world = shared.world();
    let Some(job) = world.actors.job.clone() else { return };
    let mergeable = world.pulls.values().filter(|pull| pull.merge.is_some());
    let heads = mergeable.map(|pull| &pull.head).chain(world.actors.polls.keys());
    let (commits, delays): (BTreeSet<_>, _) = (heads.cloned().collect(), world.delays);
    drop(world);
    for commit in commits {
        let polls =
            *shared.world().actors.polls.entry(commit.clone()).and_modify(|n| *n += 1).or_default();
        let report = |state| shared.world().add_job(&commit, "CI", "pull_request", CI_JOB, state);
        if polls == delays.ci_start + delays.ci_end {
            let files = tempfile::tempdir().unwrap();
            shared.world().git.export(&commit, files.path());
            let result = job(&commit, files.path());
            let id = report(if result.is_ok() { "success" } else { "failure" });
            shared.world().ci.logs.insert(id, log(result));
        } else if polls == delays.ci_start {
            report("in_progress");
        }
    }
}

/// As a runner writes it.
fn log(result: Result<(), String>) -> String {
    let output = result.err().map(|it| it + "\n##[error]Process completed with exit code 1.\n");
    let text =
        format!("\x1b[36;1mRun the tests\x1b[0m\n{}Post job cleanup.", output.unwrap_or_default());
    let stamp = time(FIRST_ID).replace('Z', ".0000000Z");
    text.lines().fold("\u{FEFF}".to_owned(), |log, line| format!("{log}{stamp} {line}\n"))
}

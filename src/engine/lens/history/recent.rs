//! The commits that came shortly before a change, read with a bounded amount of work.

use itertools::Itertools;

use crate::repo::change::Diff;
use crate::repo::git::{Commit, Error, Git, Oid};

/// Counted back from the base commit and not from today, so that a review can be repeated.
const WINDOW_SECONDS: i64 = 90 * 24 * 60 * 60;
/// By how much a commit's time may be before that of its parent.
const SKEW_SECONDS: i64 = 24 * 60 * 60;
const MAX_COMMITS: &str = "--max-count=1000";
const MAX_BLAMED_EDITS: usize = 100;

pub struct RecentCommits<'a> {
    git: &'a Git,
    base: &'a Oid,
    /// Newest first.
    commits: Vec<PastCommit>,
}

/// A commit, with the files that it touched.
pub struct PastCommit {
    id: Oid,
    time: i64,
    /// Not masked, since few of a thousand are ever shown.
    pub subject: String,
    /// Empty for a commit with no parent, so the edge of a shallow clone is credited with nothing.
    pub paths: Vec<String>,
}

impl<'a> RecentCommits<'a> {
    /// What led up to `base`, apart from the commits in `stacked`.
    pub fn read(git: &'a Git, base: &'a Oid, stacked: &[Commit]) -> Result<Self, Error> {
        let window = max_age(git.time_of(base)?.unwrap_or_default(), WINDOW_SECONDS);
        let mut commits =
            PastCommit::log(git, &[MAX_COMMITS, "--no-merges", &window, base.as_str()])?;
        commits.retain(|commit| stacked.iter().all(|own| own.id != commit.id));
        Ok(Self { git, base, commits })
    }

    pub fn touching(&self, path: &str) -> impl Iterator<Item = &PastCommit> {
        self.commits.iter().filter(move |commit| commit.paths.iter().any(|touched| touched == path))
    }

    /// Those of `suspects` whose lines `diff` replaces or removes, each with these lines.
    pub fn rewritten<'s>(
        &self,
        path: &str,
        diff: &Diff,
        suspects: &[&'s PastCommit],
    ) -> Vec<(&'s PastCommit, String)> {
        let edits = diff.edits.iter().filter(|edit| !edit.old.is_empty()).take(MAX_BLAMED_EDITS);
        let ranges = edits.map(|e| format!("-L{},+{}", e.old.start, e.old.len())).collect_vec();
        let oldest = suspects.iter().map(|commit| commit.time).min();
        let Some(oldest) = oldest.filter(|_| !ranges.is_empty()) else { return Vec::new() };
        let window = max_age(oldest, SKEW_SECONDS);
        let first = ["blame", "--incremental", "--no-ignore-revs-file", "--no-textconv"];
        let last = [&window, self.base.as_str(), "--", path];
        let args = first.into_iter().chain(ranges.iter().map(String::as_str)).chain(last);
        // A partial clone lacks the old versions, and a lead is not worth fetching them.
        let blame = self.git.call(args).probe().unwrap_or_default();
        let runs = blame.lines().filter_map(|line| {
            let (id, _, start, count) = line.split(' ').collect_tuple()?;
            Some((Oid::parse(id)?, (start.parse::<usize>().ok()?, count.parse::<usize>().ok()?)))
        });
        let runs = runs.into_group_map();
        let worded = |&(start, count): &(usize, usize)| match count {
            0 | 1 => start.to_string(),
            _ => format!("{start}-{}", start + count - 1),
        };
        let with_lines = |&commit: &&'s PastCommit| {
            Some((commit, runs.get(&commit.id)?.iter().sorted().take(8).map(worded).join(", ")))
        };
        suspects.iter().filter_map(with_lines).take(5).collect()
    }
}

impl PastCommit {
    /// In their order.
    pub fn of<'c>(git: &Git, wanted: impl Iterator<Item = &'c Commit>) -> Result<Vec<Self>, Error> {
        let ids = wanted.map(|commit| commit.id.as_str());
        Self::log(git, &["--no-walk=unsorted"].into_iter().chain(ids).collect_vec())
    }

    fn log(git: &Git, selection: &[&str]) -> Result<Vec<Self>, Error> {
        let show =
            ["log", "--format=%H%x00%ct%x00%s", "-z", "--raw", "--no-abbrev", "--no-renames"];
        let plain = ["--no-show-signature", "--no-color", "--ignore-submodules=none"];
        let args = show.iter().chain(&plain).chain(selection).chain(&["--"]);
        let listing = git.call_with(&["log.showRoot=false"], args).fetching().text()?;

        // A commit has three fields, and then two for each file: `:MODES…` and its path.
        let (mut fields, mut commits) = (listing.split('\0'), Vec::<Self>::new());
        while let Some(field) = fields.next().map(str::trim_start) {
            if let Some(commit) = commits.last_mut().filter(|_| field.starts_with(':')) {
                commit.paths.extend(fields.next().map(str::to_owned));
            } else if let Some(id) = Oid::parse(field)
                && let Some((time, subject)) = fields.next_tuple()
            {
                let (time, subject) = (time.parse().unwrap_or_default(), subject.to_owned());
                commits.push(Self { id, time, subject, paths: Vec::new() });
            }
        }
        Ok(commits)
    }
}

/// The option that keeps git from going further back than `seconds` before `time`.
fn max_age(time: i64, seconds: i64) -> String {
    format!("--max-age={}", time.saturating_sub(seconds).max(0))
}

//! The commits that came shortly before a change, read with a bounded amount of work.

use std::collections::HashMap;

use itertools::Itertools;

use crate::change::Diff;
use crate::git::{Commit, Error, Git, Oid};

/// Counted back from the base commit and not from today, so that a review can be repeated.
const WINDOW_SECONDS: i64 = 90 * 24 * 60 * 60;
const MAX_COMMITS: &str = "--max-count=1000";
const MAX_BLAMED_EDITS: usize = 100;

pub struct Past<'a> {
    git: &'a Git,
    base: &'a Oid,
    /// The option that keeps git inside the window.
    window: String,
    /// Newest first.
    steps: Vec<Step>,
}

/// A commit, with the files that it touched.
pub struct Step {
    pub commit: Commit,
    /// Empty for a commit with no parent, so the edge of a shallow clone is credited with nothing.
    pub paths: Vec<String>,
}

impl<'a> Past<'a> {
    /// What led up to `base`, apart from the commits in `stacked`.
    pub fn read(git: &'a Git, base: &'a Oid, stacked: &[Commit]) -> Result<Self, Error> {
        let time = git.log(&["--max-count=1", base.as_str()])?.first().map_or(0, |base| base.time);
        let window = format!("--max-age={}", time.saturating_sub(WINDOW_SECONDS).max(0));
        let mut commits = git.log(&[MAX_COMMITS, "--no-merges", &window, base.as_str()])?;
        commits.retain(|commit| stacked.iter().all(|own| own.id != commit.id));
        Ok(Self { git, base, window, steps: Step::of(git, commits)? })
    }

    pub fn touching(&self, path: &str) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(move |step| step.paths.iter().any(|touched| touched == path))
    }

    /// Those of `suspects` whose lines `diff` replaces or removes, each with these lines.
    pub fn rewritten<'s>(
        &self,
        path: &str,
        diff: &Diff,
        suspects: &[&'s Step],
    ) -> Vec<(&'s Step, String)> {
        let edits = diff.edits.iter().filter(|edit| !edit.old.is_empty()).take(MAX_BLAMED_EDITS);
        let ranges = edits.map(|e| format!("-L{},+{}", e.old.start, e.old.len())).collect_vec();
        if ranges.is_empty() {
            return Vec::new();
        }
        let first = ["blame", "--incremental", "--no-ignore-revs-file", "--no-textconv"];
        let last = [&self.window, self.base.as_str(), "--", path];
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
        let with_lines = |&step: &&'s Step| {
            Some((step, runs.get(&step.commit.id)?.iter().sorted().take(8).map(worded).join(", ")))
        };
        suspects.iter().filter_map(with_lines).take(5).collect()
    }
}

impl Step {
    pub fn of(git: &Git, commits: Vec<Commit>) -> Result<Vec<Self>, Error> {
        let ids: String = commits.iter().map(|commit| format!("{}\n", commit.id)).collect();
        let args = ["diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames"];
        let listing = git.call(args).input(ids).fetching().text()?;

        // A commit's id comes first, then two fields for each file: `:MODES…` and its path.
        let mut paths = HashMap::<&str, Vec<String>>::new();
        let (mut fields, mut id) = (listing.split('\0'), "");
        while let Some(field) = fields.next() {
            if field.starts_with(':') {
                paths.entry(id).or_default().extend(fields.next().map(str::to_owned));
            } else {
                id = field;
            }
        }
        let step = |commit: Commit| Self {
            paths: paths.remove(commit.id.as_str()).unwrap_or_default(),
            commit,
        };
        Ok(commits.into_iter().map(step).collect())
    }
}

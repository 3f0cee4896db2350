//! The last changes that landed before this one.

use itertools::Itertools;

use super::Code;
use crate::repo::git;

const LIMIT: &str = "--max-count=200";

pub struct RecentCommit {
    pub author: String,
    pub subject: String,
    pub paths: Vec<String>,
}

impl Code<'_> {
    /// The last 200, newest first. A merge counts as one.
    pub fn recently_landed(&self) -> Result<&[RecentCommit], git::Error> {
        let (Some(git), Some(base)) = (&self.change.git, &self.change.base) else { return Ok(&[]) };
        let _logging = self.logging.lock();
        if let Some(landed) = self.landed.get() {
            return Ok(landed);
        }
        let walk =
            ["log", "--first-parent", "--diff-merges=first-parent", "--min-parents=1", LIMIT];
        let show = ["--name-only", "--no-renames", "--no-show-signature", "--no-color", "-z"];
        let rest = ["--format=%x01%an%x00%s", base.as_str(), "--"];
        // A partial clone may lack old trees, and then shows as much as it can.
        let log = git.call(walk.into_iter().chain(show).chain(rest)).output()?;
        let landed = |commit: &str| {
            let mut fields = commit.split('\0');
            let (author, subject) = fields.by_ref().map(str::to_owned).next_tuple()?;
            let paths = fields.map(|path| path.trim_start().to_owned()).collect();
            Some(RecentCommit { author, subject, paths })
        };
        let log = String::from_utf8_lossy(&log.stdout);
        Ok(self.landed.get_or_init(|| log.split('\x01').filter_map(landed).collect()))
    }
}

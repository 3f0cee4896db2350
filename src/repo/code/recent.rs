//! The last changes that landed before this one.

use itertools::Itertools;

use crate::repo::git::{self, Git, Oid};

const LIMIT: &str = "--max-count=200";

pub struct RecentCommit {
    pub author: String,
    pub subject: String,
    pub paths: Vec<String>,
}

/// The last 200 up to `base`, newest first. A merge counts as one.
pub fn read(git: &Git, base: &Oid) -> Result<Vec<RecentCommit>, git::Error> {
    let walk = ["log", "--first-parent", "--diff-merges=first-parent", "--min-parents=1", LIMIT];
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
    Ok(log.split('\x01').filter_map(landed).collect())
}

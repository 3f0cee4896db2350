//! The bare repositories: their refs, their diffs, and serving them over HTTP.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::{Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::state::Lines;
use super::write::Side;
use super::{NAME, OWNER};
use crate::Repo;
use crate::http::{Request, Response};

pub struct Git {
    /// Lends its folder and its clean environment.
    host: Repo,
    answers: RefCell<HashMap<String, String>>,
}

pub struct ChangedFile {
    pub path: String,
    pub old_path: String,
    pub additions: u64,
    pub deletions: u64,
}

pub struct Hunk {
    old: Range<u64>,
    new: Range<u64>,
}

impl Hunk {
    /// From a line such as `@@ -1,3 +1,4 @@`.
    fn parse(line: &str) -> Option<Self> {
        let mut ranges = line.strip_prefix("@@ ")?.split(' ').map(|range| {
            let (start, count) = range[1..].split_once(',').unwrap_or((&range[1..], "1"));
            let (start, count): (u64, u64) = (start.parse().unwrap(), count.parse().unwrap());
            // An empty range is named by the line before it.
            let start = start + u64::from(count == 0);
            start..start + count
        });
        Some(Self { old: ranges.next()?, new: ranges.next()? })
    }

    pub fn holds(&self, side: Side, line: u64) -> bool {
        match side {
            Side::Left => self.old.contains(&line),
            Side::Right => self.new.contains(&line),
        }
    }
}

impl Default for Git {
    fn default() -> Self {
        let git = Self { host: Repo::without_git(), answers: RefCell::default() };
        git.create(OWNER);
        git
    }
}

impl Git {
    pub fn path(&self, owner: &str) -> PathBuf {
        self.host.scratch("served").join(owner).join(NAME)
    }

    fn create(&self, owner: &str) {
        let path = self.path(owner);
        self.host.git(&["init", "--bare", "--template=", "-b", "main", path.to_str().unwrap()]);
        let settings = "[core]\nbare = true\nfsync = none\n[receive]\nautoGc = false\n\
            [uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\nhideRefs = refs/kept\n";
        crate::write(&path.join("config"), settings);
        if owner != OWNER {
            let objects = self.path(OWNER).join("objects");
            crate::write(&path.join("objects/info/alternates"), objects.to_str().unwrap());
        }
    }

    fn command(&self, owner: &str, args: &[&str]) -> Command {
        let mut command = self.host.command("git");
        command.env("GIT_DIR", self.path(owner)).env("GIT_LITERAL_PATHSPECS", "1").args(args);
        command
    }

    fn try_run(&self, owner: &str, args: &[&str]) -> Option<String> {
        let output = self.command(owner, args).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        output.status.success().then(|| text.trim_end_matches('\n').to_owned())
    }

    fn run(&self, owner: &str, args: &[&str]) -> String {
        self.try_run(owner, args).unwrap_or_else(|| panic!("git {args:?} failed"))
    }

    /// For questions about commits, whose answers never change.
    pub fn ask(&self, args: &[&str]) -> String {
        let mut answers = self.answers.borrow_mut();
        answers.entry(args.join("\0")).or_insert_with(|| self.run(OWNER, args)).clone()
    }

    /// Stores a commit of `repo` where no client sees it yet, and returns its id.
    pub fn upload(&self, repo: &Repo, revision: &str) -> String {
        let commit = &repo.tip(revision);
        // A push would start six processes, and those are most of a test's time.
        let mut wanted = tempfile::tempfile().unwrap();
        writeln!(wanted, "{commit}").and_then(|()| wanted.rewind()).unwrap();
        let mut pack = repo.command("git");
        pack.args(["-c", "core.fsync=none", "pack-objects", "--revs", "--missing=allow-promisor"]);
        let packed = pack.arg(self.path(OWNER).join("objects/pack/pack")).stdin(wanted).output();
        assert!(packed.as_ref().unwrap().status.success(), "{packed:?}");
        self.set(OWNER, &format!("refs/kept/{commit}"), Some(commit));
        commit.to_owned()
    }

    /// Sets or deletes a ref, in a fork that is made if need be.
    pub fn set(&self, owner: &str, name: &str, commit: Option<&str>) {
        if !self.path(owner).exists() {
            self.create(owner);
        }
        // Refs are never packed here, so each is a file. A reader must not see half of one.
        let (file, draft) = (self.path(owner).join(name), self.path(owner).join("next-ref"));
        match commit {
            Some(commit) => {
                crate::write(&draft, format!("{commit}\n"));
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::rename(draft, file).unwrap();
            }
            None if file.exists() => fs::remove_file(file).unwrap(),
            None => {}
        }
    }

    /// The tip of each branch.
    pub fn branches(&self, owner: &str) -> BTreeMap<String, String> {
        let format = "--format=%(refname:lstrip=2) %(objectname)";
        let listing = self.run(owner, &["for-each-ref", format, "refs/heads"]);
        let pairs = listing.lines().filter_map(|line| line.split_once(' '));
        pairs.map(|(name, commit)| (name.to_owned(), commit.to_owned())).collect()
    }

    /// Keeps a commit that was pushed to an owner's repository where every fork can see it.
    pub fn keep(&self, owner: &str, commit: &str) {
        let (source, refspec) = (self.path(owner), format!("{commit}:refs/kept/{commit}"));
        self.run(OWNER, &["fetch", "--no-auto-gc", source.to_str().unwrap(), &refspec]);
    }

    /// Writes a commit's files into a folder.
    pub fn export(&self, commit: &str, folder: &Path) {
        let work_tree = format!("--work-tree={}", folder.display());
        self.run(OWNER, &[&work_tree, "read-tree", "--reset", "-u", commit]);
        self.run(OWNER, &["read-tree", "--empty"]);
    }

    pub fn has(&self, commit: &str) -> bool {
        self.path(OWNER).join("refs/kept").join(commit).is_file()
            || self.try_run(OWNER, &["cat-file", "-e", commit]).is_some()
    }

    pub fn merge_base(&self, one: &str, other: &str) -> String {
        self.ask(&["merge-base", one, other])
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        older == newer || self.commits(newer, older).is_empty()
    }

    /// Those that `head` has and `base` lacks.
    pub fn commits(&self, base: &str, head: &str) -> Vec<String> {
        self.ask(&["rev-list", head, "--not", base]).lines().map(str::to_owned).collect()
    }

    /// A merge commit, unless there is a conflict.
    pub fn merge(&self, base: &str, head: &str) -> Option<String> {
        let tree = self.try_run(OWNER, &["merge-tree", "--write-tree", base, head])?;
        let message = format!("Merge {head} into {base}");
        Some(self.run(OWNER, &["commit-tree", &tree, "-p", base, "-p", head, "-m", &message]))
    }

    /// What `head` changes since it left `base`.
    pub fn files(&self, base: &str, head: &str) -> Vec<ChangedFile> {
        let listing = self.ask(&["diff", "-M", "-z", "--numstat", &format!("{base}...{head}")]);
        let mut fields = listing.split('\0');
        let next = || {
            let (additions, rest) = fields.next()?.split_once('\t')?;
            let (deletions, path) = rest.split_once('\t')?;
            let (old_path, path) =
                if path.is_empty() { (fields.next()?, fields.next()?) } else { (path, path) };
            Some(ChangedFile {
                path: path.to_owned(),
                old_path: old_path.to_owned(),
                additions: additions.parse().unwrap_or(0),
                deletions: deletions.parse().unwrap_or(0),
            })
        };
        std::iter::from_fn(next).collect()
    }

    /// As GitHub shows them, with three lines of context.
    pub fn hunks(&self, base: &str, head: &str, file: &ChangedFile) -> Vec<Hunk> {
        let range = format!("{base}...{head}");
        let diff = self.ask(&["diff", "-M", "-U3", &range, "--", &file.old_path, &file.path]);
        diff.lines().filter_map(Hunk::parse).collect()
    }

    /// What a comment on `line` shows of the diff. Empty if no hunk holds that line.
    pub fn hunk_down_to(
        &self,
        base: &str,
        head: &str,
        path: &str,
        side: Side,
        line: u64,
    ) -> String {
        let diff = self.ask(&["diff", "-U3", &format!("{base}...{head}"), "--", path]);
        let mut lines = diff.lines();
        let holding = |text| Some((text, Hunk::parse(text).filter(|it| it.holds(side, line))?));
        let Some((header, hunk)) = lines.find_map(holding) else { return String::new() };
        let (mut next, other_side) = match side {
            Side::Left => (hunk.old.start, '+'),
            Side::Right => (hunk.new.start, '-'),
        };
        let shown = lines.take_while(|text| {
            let is_shown = next <= line;
            next += u64::from(!text.starts_with([other_side, '\\']));
            is_shown
        });
        [header].into_iter().chain(shown).collect::<Vec<_>>().join("\n")
    }

    /// Where lines of one commit are in another, unless they were changed.
    pub fn follow(&self, from: &str, to: &str, path: &str, lines: Lines) -> Option<Lines> {
        let diff = self.ask(&["diff", "-U0", from, to, "--", path]);
        let first = lines.start.unwrap_or(lines.end);
        let hunks = diff.lines().filter_map(Hunk::parse);
        match hunks.take_while(|hunk| hunk.old.start <= lines.end).last() {
            None => Some(lines),
            Some(hunk) if hunk.old.end > first => None,
            Some(hunk) => {
                let moved = |line| line - hunk.old.end + hunk.new.end;
                Some(Lines { start: lines.start.map(moved), end: moved(lines.end) })
            }
        }
    }

    /// The `git http-backend` that will answer a request for `file` of an owner's repository.
    pub fn backend(&self, owner: &str, file: &str, request: &Request) -> Command {
        let mut body = tempfile::tempfile().unwrap();
        body.write_all(&request.body).and_then(|()| body.rewind()).unwrap();
        let header = |name| request.header(name).unwrap_or_default();
        let mut command = self.host.command("git");
        command.args(["-c", "receive.hideRefs=refs/kept", "-c", "receive.hideRefs=refs/pull"]);
        command.args(["-c", "receive.hideRefs=refs/merge-requests"]);
        command.arg("http-backend").stdin(body).env("GIT_PROJECT_ROOT", self.path(owner)).envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("PATH_INFO", &format!("/{file}")),
            ("QUERY_STRING", request.target().1),
            ("REQUEST_METHOD", &request.method),
            ("CONTENT_TYPE", header("content-type")),
            ("HTTP_CONTENT_ENCODING", header("content-encoding")),
            ("GIT_PROTOCOL", header("git-protocol")),
        ]);
        command
    }
}

/// Runs a CGI program.
pub fn relay(mut backend: Command) -> Response {
    let output = backend.output().unwrap().stdout;
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let head = String::from_utf8_lossy(&output[..end]);
    let (mut status, mut headers) = (200, Vec::new());
    for (name, value) in head.lines().filter_map(|line| line.split_once(": ")) {
        match name {
            "Status" => status = value[..3].parse().unwrap(),
            "Content-Length" => {}
            _ => headers.push((name.to_owned(), value.to_owned())),
        }
    }
    Response::Whole { status, headers, body: output[end + 4..].to_vec() }
}

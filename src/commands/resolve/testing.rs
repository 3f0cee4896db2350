//! Real repositories for the tests of editing.

use std::fs;

use testkit::Repo;

use super::error::StepError;
use super::workspace::{Conflict, Workspace};
use crate::repo::git::{Git, Oid};

pub type Files<'a> = &'a [(&'a str, &'a str)];

/// A user's clone with `topic` checked out, and our workspace at its tip.
pub struct Fixture {
    pub repo: Repo,
    pub workspace: Workspace,
    pub tip: Oid,
}

impl Fixture {
    pub fn new(before: Files, after: Files) -> Self {
        let repo = Repo::with_change(before, after);
        for (key, value) in [
            ("user.name", "User"),
            ("user.email", "user@example.invalid"),
            ("commit.gpgSign", "false"),
        ] {
            repo.git(&["config", key, value]);
        }
        let (workspace, tip) = (Self::open(&repo), id(&repo.git(&["rev-parse", "HEAD"])));
        workspace.reset(&tip).unwrap();
        Self { repo, workspace, tip }
    }

    pub fn plain() -> Self {
        Self::new(&[("a.txt", "a\n"), (".gitignore", "*.log\n")], &[("b.txt", "b\n")])
    }

    pub fn open(repo: &Repo) -> Workspace {
        Workspace::open(&Git::open(&repo.path()).unwrap(), &repo.scratch("work"), "pull-1").unwrap()
    }

    pub fn users(&self) -> Git {
        Git::open(&self.repo.path()).unwrap()
    }

    pub fn write(&self, files: Files) {
        for (path, content) in files {
            testkit::write(&self.workspace.path().join(path), content);
        }
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.workspace.path().join(path)).ok()
    }

    /// Runs git in the workspace, as an agent would.
    pub fn inside(&self, args: &[&str]) -> String {
        self.repo.git(&[&["-C", self.workspace.path().to_str().unwrap()], args].concat())
    }

    pub fn fix(&self, item: &str, files: Files) -> Result<Oid, StepError> {
        self.write(files);
        let (head, tree) = (self.workspace.head()?, self.workspace.snapshot()?);
        Ok(self.workspace.commit(&head, &tree, item, "Fix it", "")?)
    }

    pub fn on_main(&self, files: Files) -> Oid {
        self.repo.git(&["checkout", "--quiet", "main"]);
        let commit = self.repo.commit("Move on", files);
        self.repo.git(&["checkout", "--quiet", "topic"]);
        id(&commit)
    }

    pub fn rescued(&self) -> Vec<String> {
        let refs =
            self.repo.git(&["for-each-ref", "--format=%(refname)", "refs/peerage/pull-1/rescued"]);
        refs.lines().map(str::to_owned).collect()
    }

    /// All that the user would notice a change of.
    pub fn users_state(&self) -> String {
        let refs = self.repo.git(&[
            "for-each-ref",
            "refs/heads",
            "refs/tags",
            "refs/remotes",
            "refs/stash",
        ]);
        let fetched = self.repo.path().join(".git/FETCH_HEAD").exists();
        let status = self.repo.git(&["status", "--porcelain=v2", "--branch", "--ignored"]);
        format!("{refs} {fetched} {status} {}", self.repo.git(&["diff", "HEAD"]))
    }

    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) -> String {
        use std::os::unix::fs::PermissionsExt;
        let path = self.repo.scratch(name);
        testkit::write(&path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path.display().to_string()
    }
}

pub fn id(text: &str) -> Oid {
    Oid::parse(text).unwrap()
}

pub fn no_resolver(conflict: &Conflict) -> Result<String, StepError> {
    panic!("asked about {}:\n{}", conflict.path, conflict.text)
}

#[track_caller]
pub fn assert_blocked(result: Result<Oid, StepError>, words: &str) {
    assert!(matches!(&result, Err(StepError::Blocked(why)) if why.contains(words)), "{result:?}");
}

pub fn made_up_token() -> String {
    ["ghp_", "Zq8mK2vN7xR4tW1yB6cD", "9fH3jL5pS0uA2eG7"].concat()
}

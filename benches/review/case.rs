//! The changes that are reviewed: real ones from a file of cases, and made-up ones of any size.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;
use testkit::Repo;
use testkit::made_up::{self, FUNCTION_LINES};

/// How many functions a made-up module has before the change.
const FUNCTIONS: usize = 4;

pub struct Case {
    pub name: String,
    clone: PathBuf,
    base: String,
    head: String,
}

impl Case {
    pub fn listed_in(file: &Path) -> Vec<Self> {
        #[derive(Deserialize)]
        struct Entry {
            repo: String,
            pr: Option<u64>,
            base: String,
            head: String,
        }

        let file = file.canonicalize().unwrap();
        let entries: Vec<Entry> = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        let case = |Entry { repo, pr, base, head }| Self {
            name: pr.map_or(format!("{repo}@{head:.9}"), |pr| format!("{repo}#{pr}")),
            clone: file.parent().unwrap().join(repo),
            base,
            head,
        };
        entries.into_iter().map(case).collect()
    }

    /// A repository in which `topic` is the change, and `main` is where it branched off.
    pub fn cloned(&self) -> Repo {
        let (repo, clone) = (Repo::new(), self.clone.to_str().unwrap());
        let [base, head] =
            [&self.base, &self.head].map(|it| repo.git(&["-C", clone, "rev-parse", it]));
        fs::remove_dir_all(repo.path().join(".git")).unwrap();
        repo.git(&["clone", "--quiet", "--shared", "--no-checkout", clone, "."]);
        repo.git(&["remote", "remove", "origin"]);
        repo.git(&["update-ref", "refs/heads/main", &repo.git(&["merge-base", &base, &head])]);
        repo.git(&["update-ref", "refs/heads/topic", &head]);
        repo.git(&["symbolic-ref", "HEAD", "refs/heads/topic"]);
        repo
    }

    /// With a work tree too.
    pub fn checked_out(&self) -> Repo {
        let repo = self.cloned();
        repo.git(&["reset", "--quiet", "--hard"]);
        repo
    }
}

/// Of a made-up repository and its change.
pub struct Shape {
    pub files: usize,
    pub commits: usize,
    pub changed_files: usize,
    pub changed_lines: usize,
}

impl Shape {
    /// The repository is made the first time, and kept in Cargo's target folder.
    pub fn case(&self) -> Case {
        let Self { files, commits, changed_files, changed_lines } = self;
        let name = format!("made-up-{files}-{commits}-{changed_files}-{changed_lines}");
        let clone = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&name);
        let (maker, folder) = (Repo::new(), clone.to_str().unwrap());
        if !clone.join("refs/heads/topic").exists() {
            maker.git(&["init", "--quiet", "--bare", "--initial-branch=main", folder]);
            let mut import = maker.command("git");
            import.args(["-C", folder, "fast-import", "--quiet", "--force"]).stdin(Stdio::piped());
            let mut import = import.spawn().unwrap();
            self.write_history(BufWriter::new(import.stdin.take().unwrap()));
            assert!(import.wait().unwrap().success());
        }
        Case { name, clone, base: "main".into(), head: "topic".into() }
    }

    /// Each changed module loses a public function and gains others, which has the checks search
    /// the whole repository for callers, tests and documentation.
    fn write_history(&self, mut stream: impl Write) {
        let mut hours = 0..;
        let mut commit = |branch: &str, subject: &str, files: Vec<(String, String)>| {
            let data = |text: &str| format!("data {}\n{text}\n", text.len());
            let time = 1_500_000_000 + 3600 * hours.next().unwrap();
            let who = format!("committer Test <test@example.invalid> {time} +0000");
            let from = if branch == "main" { "" } else { "from refs/heads/main\n" };
            write!(stream, "commit refs/heads/{branch}\n{who}\n{}{from}", data(subject)).unwrap();
            for (path, text) in files {
                write!(stream, "M 644 inline {path}\n{}", data(&text)).unwrap();
            }
        };
        let module =
            |number, functions| (made_up::path(number), made_up::source(number, functions));

        let others = [
            ("README.md", "# Shop\n\nStart with `total_0_0`.\n"),
            ("CHANGELOG.md", "# Changelog\n\n## Unreleased\n"),
            ("tests/test_totals.py", "def test_nothing():\n    assert total_0_1([], 1) == 0\n"),
        ];
        let others = others.map(|(path, text)| (path.to_owned(), text.to_owned()));
        let modules = (0..self.files).map(|number| module(number, 0..FUNCTIONS - 1));
        commit("main", "Start the shop", modules.chain(others).collect());
        let later = |number| module(number, 0..FUNCTIONS);
        // Every module gains its last function in one of the later commits.
        let step = self.commits - 1;
        for nth in 0..step {
            commit("main", "Add a total", (nth..self.files).step_by(step).map(later).collect());
        }

        let added = self.changed_lines / self.changed_files / FUNCTION_LINES - 1;
        let changed = (0..self.files).step_by(self.files / self.changed_files);
        let changed = changed.map(|number| module(number, 1..FUNCTIONS + added));
        commit("topic", "Replace the first totals", changed.collect());
    }
}

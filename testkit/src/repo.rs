use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A real git repository on branch `main`, with a home folder of its own beside it.
pub struct Repo {
    root: TempDir,
}

impl Default for Repo {
    fn default() -> Self {
        Self::new()
    }
}

impl Repo {
    /// A repository with no commits.
    pub fn new() -> Self {
        let repo = Self::without_git();
        repo.git(&["init", "--quiet", "--initial-branch=main"]);
        repo
    }

    pub(crate) fn without_git() -> Self {
        let repo = Self { root: TempDir::new().unwrap() };
        fs::create_dir(repo.path()).unwrap();
        fs::create_dir(repo.home()).unwrap();
        repo
    }

    /// `before` committed on `main`, and branch `topic` checked out, one commit ahead with `after`.
    pub fn with_change(before: &[(&str, &str)], after: &[(&str, &str)]) -> Self {
        let repo = Self::new();
        let start = repo.commit("Start the project", before);
        // This is `git checkout -b topic`. Starting git is most of what a test costs.
        repo.write(".git/refs/heads/topic", format!("{start}\n"));
        repo.write(".git/HEAD", "ref: refs/heads/topic\n");
        repo.commit("Adjust the behaviour\n\nUsers asked for it, so this changes it.", after);
        repo
    }

    pub fn path(&self) -> PathBuf {
        self.root.path().join("repo")
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    /// A path outside the repository, which is removed with it.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(&self.path().join(path), content);
    }

    /// Writes `files`, commits everything, and returns the commit's id.
    pub fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        for (path, content) in files {
            self.write(path, content);
        }
        self.git(&["add", "--all"]);
        // It prints `[BRANCH ID] SUBJECT`, which saves asking.
        let printed = self.git(&["-c", "core.abbrev=no", "commit", "--allow-empty", "-m", message]);
        printed.split_once("] ").unwrap().0.rsplit(' ').next().unwrap().to_owned()
    }

    /// The branch that is checked out. Like [`Self::tip`], it saves starting git.
    pub(crate) fn branch(&self) -> String {
        let head = fs::read_to_string(self.path().join(".git/HEAD")).unwrap();
        head.trim_end().trim_start_matches("ref: refs/heads/").to_owned()
    }

    /// Of a branch, or of `HEAD`.
    pub(crate) fn tip(&self, name: &str) -> String {
        let branch = if name == "HEAD" { self.branch() } else { name.to_owned() };
        let loose = fs::read_to_string(self.path().join(".git/refs/heads").join(branch));
        let text = loose.unwrap_or_else(|_| self.git(&["rev-parse", name, "--"]));
        text.lines().next().unwrap().to_owned()
    }

    /// Runs git, which must succeed, and returns what it printed without the last newline.
    pub fn git(&self, args: &[&str]) -> String {
        // Otherwise each commit and fetch starts a second git, to look for chores.
        let output =
            self.command("git").args(["-c", "maintenance.auto=false"]).args(args).output().unwrap();
        assert!(
            output.status.success(),
            "git {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let stdout = String::from_utf8_lossy(&output.stdout);
        stdout.strip_suffix('\n').unwrap_or(&stdout).to_owned()
    }

    /// A command that runs in the repository and sees nothing of the developer's machine but `PATH`.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(locate(program.as_ref()));
        command.current_dir(self.path()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", self.home()).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
            command.env(format!("GIT_{role}_DATE"), "2026-01-01T00:00:00Z");
        }
        command
    }
}

/// Without its whole path, a program with an environment of its own is started by copying the test process.
fn locate(program: &Path) -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut places = std::env::split_paths(&folders).map(|folder| folder.join(program));
    places.find(|place| place.is_file()).unwrap_or_else(|| program.to_owned())
}

/// Writes a file, and the folders that lead to it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

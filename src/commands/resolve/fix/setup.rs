//! Runs the set-up in the worktree, again whenever the dependencies change.

use std::path::Path;

use itertools::Itertools;

use super::fixer::Fixer;
use crate::commands::resolve::error::StepError;
use crate::commands::resolve::gate::{GateRun, SetUp, VENV};
use crate::repo::change::{Role, file_name};
use crate::repo::code::Code;
use crate::repo::git::Oid;
use crate::support::net::Env;
use crate::support::platform::VENV_PROGRAMS;
use crate::support::shell;
use crate::support::state::digest;

/// Beside manifests and lockfiles, these decide what is installed.
const ALSO_READ: [&str; 3] = ["setup.py", "setup.cfg", "pnpm-workspace.yaml"];
/// They would have an installer write outside the worktree.
const OTHER_DESTINATIONS: [&str; 8] = [
    "PIP_USER",
    "PIP_TARGET",
    "PIP_PREFIX",
    "UV_SYSTEM_PYTHON",
    "UV_PROJECT_ENVIRONMENT",
    "VIRTUAL_ENV",
    "COMPOSER_VENDOR_DIR",
    "NPM_CONFIG_GLOBAL",
];

/// Ask no questions, put no Python in the home folder, and install no git hooks.
const INSTALLER_SETTINGS: [(&str, &str); 5] = [
    ("CI", "true"),
    ("UV_PYTHON_DOWNLOADS", "never"),
    ("PIP_REQUIRE_VIRTUALENV", "1"),
    ("HUSKY", "0"),
    ("SKIP_INSTALL_SIMPLE_GIT_HOOKS", "1"),
];

impl Fixer<'_> {
    /// Leaves the worktree at `tree`, and set up for it. Gives the command that failed, if one did.
    pub(super) fn set_up(&self, tree: &Oid) -> Result<Option<GateRun>, StepError> {
        self.workspace.restore(tree)?;
        if self.setup.commands.is_empty() {
            return Ok(None);
        }
        let terms = self.set_up_terms(tree)?;
        if self.workspace.set_up_for().as_ref() == Some(&terms) {
            return Ok(None);
        }
        let install = || {
            let setup = self.set_up_as_of_now()?;
            self.workspace.begin_set_up()?;
            let failure = self.workspace.keeping_hooks(|| self.run_set_up(&setup))??;
            self.workspace.end_set_up(failure.is_none().then_some(&terms))?;
            self.workspace.restore(tree)?;
            Ok(failure)
        };
        // A failure is replayed. A success is not, since other dependencies have been installed since.
        let mut is_fresh = false;
        let failure = self.cached(&["set up", self.workspace.id(), &terms], || {
            is_fresh = true;
            install()
        })?;
        if is_fresh || failure.is_some() { Ok(failure) } else { install() }
    }

    /// Some commands name the dependencies, which a rebase or a fix may have changed.
    fn set_up_as_of_now(&self) -> Result<SetUp, StepError> {
        if !self.setup.is_discovered {
            return Ok(self.setup.clone());
        }
        let files = self.workspace.pending(&self.workspace.head()?).map_err(StepError::failed)?;
        Ok(SetUp::discover(&Code::new(&files), self.gates))
    }

    fn run_set_up(&self, setup: &SetUp) -> Result<Option<GateRun>, StepError> {
        let mut env = shell::without_any_tokens(self.env);
        env.retain(|name, _| !OTHER_DESTINATIONS.contains(&&*name.to_uppercase()));
        env.extend(INSTALLER_SETTINGS.map(|(name, value)| (name.to_owned(), value.to_owned())));
        for step in &setup.commands {
            (self.status)(&format!("Setting up: {}", step.command));
            let env = self.with_installed(env.clone());
            let (run, _) = self.execute(self.workspace.path(), &env, &step.command, "")?;
            if !run.passed && !setup.incidental.contains(&step.command) {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }

    /// `env`, in which a command finds what the set-up has installed.
    pub(super) fn environment(&self, env: Env) -> Env {
        let is_set_up = !self.setup.commands.is_empty() && self.workspace.set_up_for().is_some();
        if is_set_up { self.with_installed(env) } else { env }
    }

    fn with_installed(&self, mut env: Env) -> Env {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let (root, old_path) =
            (self.workspace.path(), env.get("PATH").cloned().unwrap_or_default());
        let programs = root.join(VENV).join(VENV_PROGRAMS);
        let path = [programs.clone()].into_iter().chain(std::env::split_paths(&old_path));
        if let Some(path) = std::env::join_paths(path).ok().filter(|_| programs.is_dir()) {
            env.insert("PATH".into(), text(path.as_ref()));
            env.insert("VIRTUAL_ENV".into(), text(&root.join(VENV)));
        }
        if self.setup.uses("bundle") {
            env.insert("BUNDLE_PATH".into(), text(&root.join(".bundle").join("gems")));
        }
        env
    }

    /// A digest of all that decides what is installed.
    fn set_up_terms(&self, tree: &Oid) -> Result<String, StepError> {
        let listing = self.workspace.git().call(["ls-tree", "-r", "-z", tree.as_str()]).text()?;
        let is_read = |entry: &&str| {
            let path = entry.split_once('\t').map_or("", |(_, path)| path);
            self.setup.builds
                || matches!(Role::of(path), Role::Manifest | Role::Lockfile)
                || ALSO_READ.contains(&file_name(path))
                || path.ends_with(".gemspec")
        };
        let commands = self.setup.commands.iter().map(|step| step.command.as_str());
        Ok(digest(&commands.chain(listing.split('\0').filter(is_read)).collect_vec()))
    }
}

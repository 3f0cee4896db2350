//! The set-up: the commands that install what the gates need, into the worktree.

mod python;

use super::Gate;
use super::project::{NodeTool, Project};
use crate::repo::code::Code;
use crate::support::settings::{self, Settings};

#[derive(Clone, Debug, Default)]
pub struct SetUp {
    pub commands: Vec<Gate>,
    /// Whether the gates are run even if it fails. Gates that the user named may not need ours.
    pub is_optional: bool,
}

impl SetUp {
    /// From the flags, else the settings, else discovered in `code` for these `gates`.
    pub fn select(flags: &[String], settings: &Settings, code: &Code, gates: &[Gate]) -> Self {
        let named = |commands: &[String], origin| Self {
            commands: Gate::all(commands, origin),
            is_optional: false,
        };
        match (flags, &settings.resolve.setup) {
            ([], None) if gates.is_empty() => Self::default(),
            ([], None) => Self {
                commands: discover(&Project(code), gates),
                is_optional: gates.iter().all(Gate::is_named),
            },
            ([], Some(commands)) => named(commands, settings::FILE_NAME),
            _ => named(flags, "--setup"),
        }
    }

    pub fn uses(&self, program: &str) -> bool {
        self.commands.iter().any(|it| it.runs(program))
    }
}

fn discover(project: &Project, gates: &[Gate]) -> Vec<Gate> {
    let others = [node, bundler, composer, go].map(|discover| discover(project));
    python::discover(project, gates).into_iter().chain(others.into_iter().flatten()).collect()
}

fn node(project: &Project) -> Option<Gate> {
    let manifest = project.json("package.json")?;
    let tool = project.node_tool(&manifest);
    let (lockfiles, locked, unlocked): (&[_], _, _) = match tool {
        NodeTool::Npm => (
            &["package-lock.json", "npm-shrinkwrap.json"],
            "ci --no-audit --no-fund",
            "install --no-package-lock --no-audit --no-fund",
        ),
        NodeTool::Pnpm => {
            (&["pnpm-lock.yaml"], "install --frozen-lockfile", "install --no-frozen-lockfile")
        }
        NodeTool::YarnClassic => (&["yarn.lock"], "install --frozen-lockfile", "install"),
        NodeTool::Yarn => (&["yarn.lock"], "install --immutable", "install --no-immutable"),
    };
    let arguments = if project.has(lockfiles) { locked } else { unlocked };
    Some(Gate::new(&format!("{} {arguments}", tool.program()), "package.json"))
}

fn bundler(project: &Project) -> Option<Gate> {
    project.has(&["Gemfile"]).then(|| Gate::new("bundle install", "Gemfile"))
}

fn composer(project: &Project) -> Option<Gate> {
    let command = "composer install --no-interaction";
    project.has(&["composer.json"]).then(|| Gate::new(command, "composer.json"))
}

fn go(project: &Project) -> Option<Gate> {
    // Only with `all` does it write the sums that a build asks for.
    let command = if project.has(&["go.sum"]) { "go mod download" } else { "go mod download all" };
    let is_needed = project.has(&["go.mod"]) && !project.has(&["vendor/modules.txt"]);
    is_needed.then(|| Gate::new(command, "go.mod"))
}

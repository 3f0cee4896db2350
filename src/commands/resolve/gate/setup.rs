//! The set-up: the commands that install what the gates need, into the worktree.

mod python;

use itertools::Itertools;

use super::Gate;
use super::project::{NodeTool, Project};
use crate::repo::code::Code;
use crate::support::settings::{self, Settings};

#[derive(Clone, Debug, Default)]
pub struct SetUp {
    pub commands: Vec<Gate>,
    /// Whether the gates are run even if it fails. Gates that the user named may not need ours.
    pub is_optional: bool,
    /// Whether it may build from the sources, so that any edit makes what it left stale.
    pub builds: bool,
    pub is_discovered: bool,
    /// The commands for a language in which no gate is written. They may fail.
    pub incidental: Vec<String>,
}

impl SetUp {
    /// From the flags, else the settings, else discovered in `code` for these `gates`.
    pub fn select(flags: &[String], settings: &Settings, code: &Code, gates: &[Gate]) -> Self {
        let named = |commands: &[String], origin| Self {
            commands: Gate::all(commands, origin),
            builds: true,
            ..Self::default()
        };
        match (flags, &settings.resolve.setup) {
            ([], None) if gates.is_empty() => Self::default(),
            ([], None) => Self::discover(code, gates),
            ([], Some(commands)) => named(commands, settings::FILE_NAME),
            _ => named(flags, "--setup"),
        }
    }

    pub fn discover(code: &Code, gates: &[Gate]) -> Self {
        let project = &Project(code);
        let others = [node, bundler, composer, go].into_iter().filter_map(|it| it(project));
        // Each language's commands, by the origin of its gates.
        let languages = [("Python tests", python::discover(project, gates))]
            .into_iter()
            .chain(others.map(|step| (step.origin, vec![step])))
            .collect_vec();
        let is_needed = |origin: &str| {
            gates.iter().any(|it| it.origin == origin || it.is_named() || it.is_target())
        };
        let incidental = languages.iter().filter(|(origin, _)| !is_needed(origin));
        Self {
            incidental: incidental.flat_map(|(_, all)| all).map(|it| it.command.clone()).collect(),
            commands: languages.into_iter().flat_map(|(_, steps)| steps).collect(),
            is_optional: gates.iter().all(Gate::is_named),
            builds: builds(project),
            is_discovered: true,
        }
    }

    pub fn uses(&self, program: &str) -> bool {
        self.commands.iter().any(|it| it.runs(program))
    }
}

/// Whether installing the project compiles or indexes its own sources.
fn builds(project: &Project) -> bool {
    let scripts = &project.json("package.json").unwrap_or_default()["scripts"];
    let on_install = ["preinstall", "install", "postinstall", "prepublish", "prepare"];
    let only_adds_hooks = |script: &str| ["husky", "husky install"].contains(&script.trim());
    let native = ["ext_modules", "ext-modules", "maturin", "scikit", "meson", "setuptools-rust"];
    on_install.iter().filter_map(|name| scripts[name].as_str()).any(|it| !only_adds_hooks(it))
        || project.has(&["binding.gyp"])
        || native.iter().any(|word| project.mentions(&["setup.py", "pyproject.toml"], word))
        || project.mentions(&["composer.json"], "classmap")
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

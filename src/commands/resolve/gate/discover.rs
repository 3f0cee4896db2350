//! Chooses the gates: those that are named, or else the usual checks for the files in the project's root.

use itertools::Itertools;

use super::Gate;
use super::project::Project;
use crate::repo::code::Code;
use crate::support::platform::PYTHON;
use crate::support::settings::{self, Settings};

/// From the flags, else the settings, else discovered in `code`. Performance gates are the
/// project's requirement, so they come last whichever it is.
pub fn select(flags: &[String], settings: &Settings, code: &Code) -> Vec<Gate> {
    let plain: Vec<Gate> = match (flags, &settings.resolve.gates) {
        ([], None) => discover(code),
        ([], Some(commands)) => Gate::all(commands, settings::FILE_NAME),
        _ => Gate::all(flags, "--gate"),
    };
    let measured = settings.resolve.performance_gates.iter().map(|gate| Gate {
        performance: Some(gate.clone()),
        ..Gate::new(&gate.command, settings::FILE_NAME)
    });
    plain.into_iter().unique_by(|gate| gate.command.clone()).chain(measured).collect()
}

fn discover(code: &Code) -> Vec<Gate> {
    let project = Project(code);
    // A project that wraps its tools has said how they are to be run.
    let wrapped = (project.targets("just", &["justfile", "Justfile", ".justfile"]))
        .or_else(|| project.targets("make", &["GNUmakefile", "makefile", "Makefile"]));
    wrapped.unwrap_or_else(|| {
        let kinds = [
            Project::cargo,
            Project::npm,
            Project::python,
            Project::go,
            Project::java,
            Project::composer,
            Project::ruby,
        ];
        kinds.iter().filter_map(|gates| gates(&project)).flatten().collect()
    })
}

fn from(origin: &'static str, commands: impl IntoIterator<Item = Option<String>>) -> Vec<Gate> {
    commands.into_iter().flatten().map(|command| Gate::new(&command, origin)).collect()
}

impl Project<'_> {
    fn targets(&self, runner: &str, names: &[&'static str]) -> Option<Vec<Gate>> {
        let (origin, text) = names.iter().find_map(|&name| Some((name, self.text(name)?)))?;
        let target = |name: &str| {
            let rules = text.lines().filter(|line| !line.starts_with([' ', '\t', '#']));
            let mut rules = rules.filter_map(|line| line.trim_start_matches('@').split_once(':'));
            let is_defined = rules.any(|(head, rest)| {
                head.split_whitespace().next() == Some(name) && !rest.starts_with('=')
            });
            is_defined.then(|| format!("{runner} {name}"))
        };
        let [lint, check, test] = ["lint", "check", "test"].map(target);
        (check.is_some() || test.is_some()).then(|| from(origin, [lint, check, test]))
    }

    fn cargo(&self) -> Option<Vec<Gate>> {
        let is_workspace = self.text("Cargo.toml")?.contains("[workspace");
        let all = if is_workspace { " --workspace" } else { "" };
        let format = self.has(&["rustfmt.toml", ".rustfmt.toml"]);
        let lint = self.has(&["clippy.toml", ".clippy.toml"]);
        let commands = [
            format.then(|| "cargo fmt --all --check".to_owned()),
            lint.then(|| format!("cargo clippy{all} --all-targets")),
            Some(format!("cargo test{all}")),
        ];
        Some(from("Cargo.toml", commands))
    }

    fn npm(&self) -> Option<Vec<Gate>> {
        let manifest = self.json("package.json")?;
        let tool = self.node_tool(&manifest).program();
        let scripts = ["lint", "typecheck", "test"].map(|name| {
            let script = manifest["scripts"][name].as_str()?;
            let run = if name == "test" { "" } else { " run" };
            (!script.contains("no test specified")).then(|| format!("{tool}{run} {name}"))
        });
        Some(from("package.json", scripts))
    }

    fn python(&self) -> Option<Vec<Gate>> {
        let test = self.paths().find(|path| {
            let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
            let is_usual = ["", "test", "tests"].contains(&folder.split('/').next().unwrap_or(""));
            is_usual && name.starts_with("test_") && name.ends_with(".py")
        });
        let is_pytest = self.has(&["pytest.ini", "conftest.py", "tests/conftest.py"])
            || self.mentions(&["pyproject.toml", "setup.cfg", "tox.ini"], "pytest");
        let runner = match test.filter(|test| !is_pytest && self.mentions(&[test], "unittest")) {
            Some(test) => match test.split_once('/') {
                Some((folder, _)) if !self.has(&[&format!("{folder}/__init__.py")]) => {
                    format!("unittest discover -s {folder}")
                }
                _ => "unittest".to_owned(),
            },
            None => (is_pytest || test.is_some()).then(|| "pytest".to_owned())?,
        };
        let lint = self.has(&["ruff.toml", ".ruff.toml"])
            || self.mentions(&["pyproject.toml"], "[tool.ruff");
        let commands =
            [lint.then(|| "ruff check".to_owned()), Some(format!("{PYTHON} -m {runner}"))];
        Some(from("Python tests", commands))
    }

    fn go(&self) -> Option<Vec<Gate>> {
        let commands = ["vet", "test"].map(|verb| Some(format!("go {verb} ./...")));
        self.has(&["go.mod"]).then(|| from("go.mod", commands))
    }

    fn java(&self) -> Option<Vec<Gate>> {
        let wrappers = [("gradlew", "./gradlew test"), ("mvnw", "./mvnw --batch-mode test")];
        let (wrapper, command) = wrappers.into_iter().find(|(wrapper, _)| self.has(&[wrapper]))?;
        Some(vec![Gate::new(command, wrapper)])
    }

    fn composer(&self) -> Option<Vec<Gate>> {
        let script = self.json("composer.json")?.pointer("/scripts/test").map(|_| "composer test");
        let has_phpunit = self.has(&["phpunit.xml", "phpunit.xml.dist"]);
        let command = script.or(has_phpunit.then_some("composer exec phpunit"))?;
        Some(vec![Gate::new(command, "composer.json")])
    }

    fn ruby(&self) -> Option<Vec<Gate>> {
        let has_ruby_in =
            |folder| self.paths().any(|it| it.starts_with(folder) && it.ends_with(".rb"));
        let rspec = has_ruby_in("spec/").then(|| "bundle exec rspec".to_owned());
        let rake = (has_ruby_in("test/") && self.has(&["Rakefile"]))
            .then(|| "bundle exec rake test".to_owned());
        self.has(&["Gemfile"]).then(|| from("Gemfile", [rspec, rake]))
    }
}

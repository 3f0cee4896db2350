//! Chooses the gates: those that are named, or else the usual checks for the files in the project's root.

use itertools::Itertools;
use serde_json::Value;

use super::Gate;
use crate::repo::code::Code;
use crate::support::settings::{self, Settings};

struct Root<'a>(&'a Code<'a>);

/// From the flags, else the settings, else discovered in `code`. Performance gates are the
/// project's requirement, so they come last whichever it is.
pub fn select(flags: &[String], settings: &Settings, code: &Code) -> Vec<Gate> {
    let named = |commands: &[String], origin| {
        commands.iter().map(|command| Gate::new(command, origin)).collect()
    };
    let plain: Vec<Gate> = match (flags, &settings.resolve.gates) {
        ([], None) => discover(code),
        ([], Some(commands)) => named(commands, settings::FILE_NAME),
        _ => named(flags, "--gate"),
    };
    let measured = settings.resolve.performance_gates.iter().map(|gate| Gate {
        performance: Some(gate.clone()),
        ..Gate::new(&gate.command, settings::FILE_NAME)
    });
    let plain = plain.into_iter().filter(|gate| !gate.command.is_empty());
    plain.unique_by(|gate| gate.command.clone()).chain(measured).collect()
}

fn discover(code: &Code) -> Vec<Gate> {
    let root = Root(code);
    // A project that wraps its tools has said how they are to be run.
    let wrapped = (root.targets("just", &["justfile", "Justfile", ".justfile"]))
        .or_else(|| root.targets("make", &["GNUmakefile", "makefile", "Makefile"]));
    wrapped.unwrap_or_else(|| {
        let kinds = [Root::cargo, Root::npm, Root::python, Root::go, Root::java, Root::composer];
        kinds.iter().filter_map(|gates| gates(&root)).flatten().collect()
    })
}

fn from(origin: &'static str, commands: impl IntoIterator<Item = Option<String>>) -> Vec<Gate> {
    commands.into_iter().flatten().map(|command| Gate::new(&command, origin)).collect()
}

impl Root<'_> {
    fn text(&self, path: &str) -> Option<String> {
        Some(self.0.read(path).ok()??.raw().to_owned())
    }

    fn json(&self, path: &str) -> Option<Value> {
        serde_json::from_str(&self.text(path)?).ok()
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.paths().unwrap_or_default().iter().map(String::as_str)
    }

    fn has(&self, names: &[&str]) -> bool {
        self.paths().any(|path| names.contains(&path))
    }

    fn mentions(&self, paths: &[&str], words: &str) -> bool {
        paths.iter().filter_map(|path| self.text(path)).any(|text| text.contains(words))
    }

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
        // Our worktree starts without node_modules, which the user's cache can supply.
        let locked = [
            ("pnpm-lock.yaml", "pnpm", "install --offline --frozen-lockfile"),
            ("yarn.lock", "yarn", "install --offline --frozen-lockfile"),
            ("package-lock.json", "npm", "ci --offline"),
        ];
        let locked = locked.into_iter().find(|(lockfile, ..)| self.has(&[lockfile]));
        let tool = locked.map_or("npm", |(_, tool, _)| tool);
        let scripts = ["lint", "typecheck", "test"].map(|name| {
            let script = manifest["scripts"][name].as_str()?;
            let run = if name == "test" { "" } else { " run" };
            (!script.contains("no test specified")).then(|| format!("{tool}{run} {name}"))
        });
        let install = locked.map(|(_, tool, arguments)| format!("{tool} {arguments}"));
        let is_checked = scripts.iter().any(Option::is_some);
        is_checked.then(|| from("package.json", [install].into_iter().chain(scripts)))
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
            [lint.then(|| "ruff check".to_owned()), Some(format!("python3 -m {runner}"))];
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
        self.json("composer.json")?.pointer("/scripts/test")?;
        // Our worktree starts without the vendor folder.
        let commands = ["composer install --no-interaction", "composer test"];
        Some(commands.map(|command| Gate::new(command, "composer.json")).into())
    }
}

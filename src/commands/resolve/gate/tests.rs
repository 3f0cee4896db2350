use itertools::Itertools;

use super::*;
use crate::repo::change::{Change, Target};
use crate::repo::code::Code;
use crate::repo::git::Git;
use crate::support::settings::{self, KnownIds, Settings};

fn settings(text: &str) -> Result<Settings, settings::Error> {
    Settings::parse(text.as_bytes(), "", &KnownIds { lenses: vec![], rules: vec![] })
}

fn found(flags: &[&str], toml: &str, files: &[(&str, &str)]) -> String {
    let repo = testkit::Repo::with_change(files, &[("README", "x")]);
    let target = Target::Range { base: "main".into(), head: "HEAD".into() };
    let change = Change::read(&Git::open(&repo.path()).unwrap(), &target, &|_, _| false).unwrap();
    let flags = flags.iter().map(|&flag| flag.to_owned()).collect_vec();
    let gates = select(&flags, &settings(toml).unwrap(), &Code::new(&change));
    gates.iter().map(|gate| &gate.command).join("; ")
}

fn set_up(toml: &str, files: &[(&str, &str)]) -> String {
    let repo = testkit::Repo::with_change(files, &[("README", "x")]);
    let target = Target::Range { base: "main".into(), head: "HEAD".into() };
    let change = Change::read(&Git::open(&repo.path()).unwrap(), &target, &|_, _| false).unwrap();
    let (settings, code) = (settings(toml).unwrap(), Code::new(&change));
    let setup = SetUp::select(&[], &settings, &code, &select(&[], &settings, &code));
    setup.commands.iter().map(|step| &step.command).join("; ")
}

#[cfg(unix)]
#[test]
fn each_package_manager_is_set_up_with_and_without_its_lockfile() {
    let node = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let declaring =
        |tool| format!(r#"{{"packageManager": "{tool}", "scripts": {{"test": "jest"}}}}"#);
    let test = ("tests/test_a.py", "");
    let package = "[build-system]\n[project.optional-dependencies]\ndev = []\ntest = []";
    let groups = "[project]\ndependencies = ['a>=1; os_name == \"nt\"', '$(id)', '--user']\n[dependency-groups]\nbase = ['b']\ndev = ['c', { include-group = 'base' }]";
    let cases: [&[_]; 19] = [
        &[node],
        &[node, ("package-lock.json", "{}")],
        &[node, ("pnpm-lock.yaml", "")],
        &[("package.json", &declaring("pnpm@9.0.0"))],
        &[node, ("yarn.lock", "")],
        &[("package.json", &declaring("yarn@1.22.0"))],
        &[node, ("yarn.lock", ""), (".yarnrc.yml", "")],
        &[("package.json", &declaring("yarn@4.1.0"))],
        &[test, ("pyproject.toml", groups), ("uv.lock", "")],
        &[test, ("pyproject.toml", "[tool.uv]")],
        &[test, ("pyproject.toml", package)],
        &[test, ("pyproject.toml", groups)],
        &[
            test,
            ("requirements.txt", ""),
            ("requirements/dev.txt", ""),
            ("requirements/tests.txt", ""),
        ],
        &[("setup.py", ""), ("Makefile", "test:\n\tpy.test")],
        &[("Gemfile", ""), ("spec/a_spec.rb", "")],
        &[("composer.json", "{}"), ("phpunit.xml", "")],
        &[("go.mod", ""), ("go.sum", "")],
        &[("go.mod", "")],
        &[test],
    ];
    let line = |files: &&[(&str, &str)]| {
        format!("{}: {}", files.iter().map(|it| it.0).join(" "), set_up("", files))
    };
    insta::assert_snapshot!(cases.iter().map(line).join("\n"));
    assert_eq!(set_up("resolve.setup = ['make deps']", &[node]), "make deps");
    assert_eq!(
        [set_up("resolve.setup = []", &[node]), set_up("resolve.gates = []", &[node])],
        ["", ""]
    );
}

#[test]
fn flags_beat_settings_which_beat_discovery() {
    let go = [("go.mod", "module m")];
    let measured =
        "[[resolve.performance_gates]]\ncommand = 'bench'\nfigure = '(.+)'\nmax_growth_percent = 5";
    assert_eq!(found(&[], "", &go), "go vet ./...; go test ./...");
    assert_eq!(found(&[], "resolve.gates = []", &go), "");
    assert_eq!(found(&[], "resolve.gates = ['a']", &go), "a");
    assert_eq!(found(&["b"], &format!("resolve.gates = ['a']\n{measured}"), &go), "b; bench");
    let groupless = settings(&measured.replace("(.+)", ".+")).unwrap_err();
    assert!(groupless.to_string().contains("in a group"));
}

#[test]
fn each_kind_of_project_is_recognised() {
    let cargo = ("Cargo.toml", "[package]");
    let scripts = ("package.json", "\u{feff}{\"scripts\": {\"test\": \"jest\", \"lint\": \"x\"}}");
    let cases: [(&[_], _); 14] = [
        (&[("Gemfile", ""), ("Rakefile", ""), ("test/a.rb", "")], "bundle exec rake test"),
        (&[cargo, ("Makefile", "test := 1\nlint:\n\ttest: x\n")], "cargo test"),
        (&[cargo, ("Makefile", ".PHONY: test\r\ntest: all\r\nlint:")], "make lint; make test"),
        (&[("justfile", "@test *args:\n  x")], "just test"),
        (
            &[("Cargo.toml", "[workspace]"), ("rustfmt.toml", "")],
            "cargo fmt --all --check; cargo test --workspace",
        ),
        (&[scripts, ("package-lock.json", "{}")], "npm run lint; npm test"),
        (&[("package.json", r#"{"scripts": {"test": "echo no test specified"}}"#)], ""),
        (&[("tests/test_a.py", "import unittest")], "python3 -m unittest discover -s tests"),
        (&[("pyproject.toml", "[tool.pytest]\n[tool.ruff]")], "ruff check; python3 -m pytest"),
        (&[("gradlew", "")], "./gradlew test"),
        (&[("mvnw", "")], "./mvnw --batch-mode test"),
        (&[("composer.json", r#"{"scripts": {"test": ["phpunit"]}}"#)], "composer test"),
        (&[("composer.json", "{}")], ""),
        (&[("tools/x.py", "")], ""),
    ];
    for (files, expected) in cases {
        assert_eq!(found(&[], "", files), expected);
    }
}

#[test]
fn a_gate_may_be_narrowed_and_no_more() {
    let allows = |gate: &str, command: &str| Gate::new(gate, "").allows(command);
    for (gate, command) in [
        ("make test", "make test"),
        ("cargo fmt --check && cargo test", "cargo test -p core sum::adds -- --exact"),
        ("cd web && npm test", "cd web && npm test -- -t 'adds up'"),
        ("go test ./...", "go test ./... -run '^TestAdd$' -count=1"),
        ("pytest", "pytest tests/test_a.py::test_b[1] -q"),
    ] {
        assert!(allows(gate, command), "{command}");
    }
    let added = [
        "x",
        "; id",
        " && id",
        " a\nid",
        " $(id)",
        " $HOME",
        " `id`",
        " > a",
        " *",
        " 'a",
        " @args",
        " -p plugin",
        " -pplugin",
        " --rootdir=a",
        " -c a.ini",
        " /a",
        " ../a",
        " ~/a",
        " A=b",
    ];
    for added in added {
        assert!(!allows("pytest", &format!("pytest{added}")), "{added}");
    }
    assert!(!allows("make test", "make test deploy"));
    assert!(!allows("rm -rf out; pytest", "rm -rf out src"));
    assert!(!allows("pytest;", ""));
}

#[test]
fn a_figure_may_grow_up_to_its_limit() {
    assert!(compare(Some(1.0), Some(1.1), 10.0).0 && compare(Some(0.0), Some(0.0), 0.0).0);
    assert!(!compare(Some(1.0), Some(1.11), 10.0).0 && !compare(Some(0.0), Some(1.0), 10.0).0);
    assert!(!compare(None, Some(1.0), 10.0).0 && !compare(Some(1.0), None, 10.0).0);
}

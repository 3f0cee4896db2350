//! Real package managers, each with a local package that only the set-up can make loadable.

use std::env;

use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

const NODE: Files = &[
    (
        "package.json",
        r#"{"name": "shop", "version": "1.0.0", "scripts": {"test": "node -e \"require('tax')\""}, "dependencies": {"tax": "file:./tax"}}"#,
    ),
    ("tax/package.json", r#"{"name": "tax", "version": "1.0.0"}"#),
    ("tax/index.js", ""),
];
const PYTHON_TEST: (&str, &str) = (
    "tests/test_tax.py",
    "import unittest, tax\nclass Tax(unittest.TestCase):\n    def test_rate(self): self.assertEqual(tax.RATE, 1)\n",
);
const MAKE_WHEEL: &str = r#"python3 -c '
import zipfile
with zipfile.ZipFile("tax-1.0-py3-none-any.whl", "w") as wheel:
    wheel.writestr("tax.py", "RATE = 1")
    wheel.writestr("tax-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tax\nVersion: 1.0\n")
    wheel.writestr("tax-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr("tax-1.0.dist-info/RECORD", "")
'"#;
/// Nothing here needs a registry, and none may be reached.
const OFFLINE: [(&str, &str); 6] = [
    ("npm_config_offline", "true"),
    ("YARN_ENABLE_TELEMETRY", "0"),
    ("PIP_NO_INDEX", "1"),
    ("UV_OFFLINE", "1"),
    ("GOPROXY", "off"),
    ("COMPOSER_DISABLE_NETWORK", "1"),
];

/// Resolves a pull request on the project, which has no `.gitignore`: first without the `lockfile`
/// that `locking` writes, and then with it. `preparing` writes any file that is not text.
fn resolves(
    files: Files,
    preparing: &str,
    (locking, lockfile): (&str, &str),
    path: Option<String>,
) {
    let path = [path, env::var("PATH").ok()].into_iter().flatten().collect::<Vec<_>>().join(":");
    for script in [preparing.to_owned(), format!("{preparing} && {locking}")] {
        let maker = Repo::with_change(files, &[]);
        let mut make = maker.command("sh");
        make.args(["-c", &format!("{script} && git clean -fdq -e {lockfile} -e '*.whl'")]);
        Ran::of(make.env("PATH", &path).envs(OFFLINE)).exits(0);
        let shop = Shop::with_files(&[(".peerage.toml", "")]);
        let colleague = shop.colleague();
        let made = format!(
            "cp -r {}/. copy && rm -rf copy/.git && cp -r copy/. . && rm -rf copy .venv",
            maker.path().display()
        );
        Ran::of(colleague.command("sh").args(["-c", &format!("{made} && rm -rf tests/*.sh")]))
            .exits(0);
        colleague.commit("Depend on tax", &[]);
        shop.pr.push(&colleague);
        shop.suggest("maintainer", 20, "total = price + tax");

        let mut resolve = shop.command("--yes --format json");
        let result = Ran::of(resolve.env("PATH", &path).envs(OFFLINE)).exits(0).json();
        let passed = |list| items(&result, list).map(|it| it["passed"] == true).collect::<Vec<_>>();
        assert!(passed("setup").contains(&true) && !passed("gates").contains(&false), "{result:#}");
        assert!(passed("gates").contains(&true), "{result:#}");
        assert_eq!(shop.colleague().git(&["diff", "--name-only", "HEAD^", "HEAD"]), "sum.py");
        assert_eq!(shop.effects().0, 1);
    }
}

fn declaring(tool: &str) -> String {
    NODE[0].1.replacen('{', &format!(r#"{{"packageManager": "{tool}", "#), 1)
}

fn version_of(program: &str) -> String {
    Ran::of(Repo::new().command(program).arg("--version")).exits(0).stdout.trim().to_owned()
}

#[test]
#[ignore = "needs the package managers: run it under .ci/managers"]
fn npm() {
    resolves(NODE, "true", ("npm install --package-lock-only", "package-lock.json"), None);
}

#[test]
#[ignore = "needs the package managers: run it under .ci/managers"]
fn pnpm() {
    let files = [NODE, &[("pnpm-workspace.yaml", "packages: []\n")]].concat();
    resolves(&files, "true", ("pnpm install --lockfile-only", "pnpm-lock.yaml"), None);
}

#[test]
#[ignore = "needs the package managers: run it under .ci/managers"]
fn yarn_classic() {
    let manifest = declaring(&format!("yarn@{}", version_of("yarn")));
    let files = [
        &NODE[1..],
        &[("package.json", &manifest), (".yarnrc", "disable-self-update-check true\n")],
    ]
    .concat();
    resolves(&files, "true", ("yarn install", "yarn.lock"), None);
}

#[test]
#[ignore = "needs the package managers: run it under .ci/managers"]
fn yarn_modern() {
    let files = [NODE, &[(".yarnrc.yml", "")]].concat();
    resolves(&files, "true", ("yarn install", "yarn.lock"), env::var("TEST_YARN_MODERN").ok());
}

#[test]
#[ignore = "needs the package managers: run it under .ci/managers"]
fn uv() {
    let manifest = "[project]\nname = 'shop'\nversion = '1'\n[dependency-groups]\ntest = ['tax']\n[tool.uv.sources]\ntax = { path = 'tax-1.0-py3-none-any.whl' }\n";
    resolves(
        &[PYTHON_TEST, ("pyproject.toml", manifest)],
        MAKE_WHEEL,
        ("uv lock", "uv.lock"),
        None,
    );
}

#[test]
#[ignore = "needs the package managers: run it under .ci/managers"]
fn pip() {
    let files = [PYTHON_TEST, ("requirements-dev.txt", "--find-links .\ntax\n")];
    resolves(
        &files,
        MAKE_WHEEL,
        ("printf -- '--find-links .\\ntax==1.0\\n' > requirements.txt", "requirements.txt"),
        None,
    );
}

#[test]
#[ignore = "needs the package managers: run it under .ci/managers"]
fn bundler() {
    let spec = "Gem::Specification.new('tax', '1.0') { |s| s.summary = 'Tax'; s.authors = ['Test']; s.files = ['lib/tax.rb']; s.executables = ['rspec'] }";
    let files = [
        ("Gemfile", "gem 'tax', path: 'tax'\n"),
        ("tax/tax.gemspec", spec),
        ("tax/lib/tax.rb", ""),
        (
            "tax/bin/rspec",
            "#!/usr/bin/env ruby\nrequire 'tax'\nexit Bundler.bundle_path.to_s.start_with?(Dir.pwd)\n",
        ),
        ("spec/tax_spec.rb", ""),
    ];
    resolves(&files, "true", ("bundle lock --local", "Gemfile.lock"), None);
}

#[test]
#[ignore = "needs the package managers: run it under .ci/managers"]
fn composer() {
    let manifest = r#"{"repositories": [{"type": "path", "url": "tax"}, {"packagist.org": false}], "require": {"shop/tax": "1.0"}, "scripts": {"test": "@php test.php"}}"#;
    let files = [
        ("composer.json", manifest),
        ("test.php", "<?php require 'vendor/autoload.php'; rate();"),
        (
            "tax/composer.json",
            r#"{"name": "shop/tax", "version": "1.0", "autoload": {"files": ["tax.php"]}}"#,
        ),
        ("tax/tax.php", "<?php function rate() {}"),
    ];
    resolves(
        &files,
        "true",
        ("composer update --no-install --no-interaction", "composer.lock"),
        None,
    );
}

#[test]
#[ignore = "needs the package managers: run it under .ci/managers"]
fn go() {
    let files = [
        (
            "go.mod",
            "module shop\n\ngo 1.19\n\nrequire shop.example/tax v0.0.0\n\nreplace shop.example/tax => ./tax\n",
        ),
        ("shop.go", "package shop\n\nimport _ \"shop.example/tax\"\n"),
        ("tax/go.mod", "module shop.example/tax\n\ngo 1.19\n"),
        ("tax/tax.go", "package tax\n"),
    ];
    resolves(&files, "true", ("touch go.sum", "go.sum"), None);
}
